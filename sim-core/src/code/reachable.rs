//! Finds the instructions that a kernel can come to, without running it.

use gcnsim_isa::{Immediate, Instruction, Opcode, Sopk, Sopp, Target};
use gcnsim_memory::MemoryView;
use rustc_hash::FxHashSet;

use super::fetch;

pub(super) struct Reached {
    pub pc: u64,
    pub instruction: Instruction,
    pub branches_to: Option<u64>,
}

impl Reached {
    /// Whether it goes to an address in registers, which the search cannot follow.
    pub fn jumps(&self) -> bool {
        use Opcode::*;
        matches!(self.instruction.opcode(), s_swappc_b64 | s_setpc_b64 | s_cbranch_g_fork)
    }
}

/// Follows the branches from `roots`, and gives each instruction once.
pub(super) fn reachable(
    target: Target,
    memory: &mut MemoryView,
    roots: &[u64],
) -> impl Iterator<Item = Reached> {
    use Opcode::*;
    let (mut pending, mut seen) = (roots.to_vec(), FxHashSet::default());
    std::iter::from_fn(move || {
        let (pc, fetched) = std::iter::from_fn(|| pending.pop())
            .filter(|&pc| seen.insert(pc))
            .find_map(|pc| Some((pc, fetch(target, memory, pc).ok()?)))?;
        let (op, next) = (fetched.instruction.opcode(), pc.wrapping_add(fetched.bytes));
        let branches_to = match fetched.instruction {
            Instruction::Sopp(Sopp { simm16, .. }) | Instruction::Sopk(Sopk { simm16, .. })
                if op.row().immediate == Immediate::Branch =>
            {
                Some(next.wrapping_add_signed(4 * i64::from(simm16 as i16)))
            }
            _ => None,
        };
        pending.extend(branches_to);
        if !matches!(op, s_endpgm | s_branch | s_setpc_b64 | s_rfe_b64) {
            pending.push(next);
        }
        Some(Reached { pc, instruction: fetched.instruction, branches_to })
    })
}
