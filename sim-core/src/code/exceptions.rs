//! Whether a kernel can see the float exception flags.
//!
//! Hardware always keeps them. That needs software arithmetic, so we do it only for code that
//! could read them.

use gcnsim_isa::{Target, decode};
use gcnsim_memory::MemoryView;

use super::reachable::reachable;
use crate::semantics::reads_exception_bits;

/// A bound on the search, far above any real kernel's length.
const MOST_INSTRUCTIONS: usize = 1 << 20;

/// Follows the branches from `roots`. Calls go to addresses in registers, so where there is one,
/// any word of the same mapping may be code.
pub(super) fn reads_exception_flags(
    target: Target,
    memory: &mut MemoryView,
    roots: [u64; 2],
) -> bool {
    let mut calls = false;
    for reached in reachable(target, memory, &roots).take(MOST_INSTRUCTIONS) {
        if reads_exception_bits(&reached.instruction) {
            return true;
        }
        calls |= reached.jumps();
    }
    calls && mapping_reads_flags(target, memory, roots[0])
}

fn mapping_reads_flags(target: Target, memory: &MemoryView, inside: u64) -> bool {
    const BLOCK: usize = 4096;
    let Some(mapping) = memory.space().mapping_at(inside) else { return false };
    let reads = |word| decode(target, &[word]).is_ok_and(|(found, _)| reads_exception_bits(&found));
    let mut block = [0u32; BLOCK];
    (0..mapping.bytes / 4).step_by(BLOCK).any(|first| {
        let words = &mut block[..(mapping.bytes / 4 - first).min(BLOCK as u64) as usize];
        let read = memory.space().read(mapping.base + 4 * first, bytemuck::cast_slice_mut(words));
        // Only SOPK words, which start 1011, are worth decoding.
        read.is_ok() && words.iter().any(|&word| word >> 28 == 0xb && reads(word))
    })
}
