//! Whether what a kernel does can depend on when its waves run.
//!
//! If it cannot, the cycle engine runs the waves ahead of their time. The answer errs towards "it
//! can", but takes a kernel to be free of data races.

use gcnsim_isa::{
    Atomic, AtomicOp, CachePolicy, Class, Effect, Flat, Generation, HardwareField, Instruction,
    Mtbuf, Opcode, Operand, ScalarReg, Segment, VectorReg, Vop1,
};
use gcnsim_memory::MemoryView;

use super::reachable::{Reached, reachable};
use super::{Code, Flavour};
use crate::semantics::{is_coherent, is_fixed_field};
use crate::wave::{Mode, Slot};
use crate::{Dispatch, Registers};

/// Longer kernels are not looked at.
const MOST_INSTRUCTIONS: usize = 1 << 15;
/// A longer loop is not taken to be waiting for another wave.
const LONGEST_SPIN: usize = 64;
const TBA: Registers = Registers::Scalar(ScalarReg(Slot::TRAP_BASE.0), 2);

impl Code {
    /// The dispatch must be the one that the code is prepared for.
    pub fn is_independent(&mut self, dispatch: &Dispatch, memory: &mut MemoryView) -> bool {
        if dispatch.trap_addresses[0] != 0 || dispatch.mode().has(Mode::DEBUG) {
            return false;
        }
        let key @ (entry, flavour) = (dispatch.entry, self.flavour(dispatch.mode(), false));
        if let Some(&known) = self.independent.get(&key) {
            return known;
        }
        let mut code: Vec<_> =
            reachable(dispatch.target, memory, &[entry]).take(MOST_INSTRUCTIONS).collect();
        code.sort_unstable_by_key(|reached| reached.pc);
        let may_install_handler = dispatch.target.generation() == Generation::Gfx6;
        let depends = code.len() == MOST_INSTRUCTIONS
            || code.iter().any(|reached| reached.jumps() || can_tell_time(&reached.instruction))
            || short_loops(&code).any(|body| may_spin(body, &self.writes(body, flavour, memory)))
            || may_install_handler
                && self.writes(&code, flavour, memory).iter().any(|write| overlap(write.to, TBA));
        *self.independent.entry(key).or_insert(!depends)
    }

    fn writes(
        &mut self,
        code: &[Reached],
        flavour: Flavour,
        memory: &mut MemoryView,
    ) -> Vec<Write> {
        let mut writes = Vec::new();
        for (by, reached) in code.iter().enumerate() {
            let step = self.step_at(reached.pc, flavour, memory);
            writes.extend(self.listings[step as usize].writes.iter().map(|&to| Write { by, to }));
        }
        writes
    }
}

/// Registers that the instruction at some place in a list writes.
struct Write {
    by: usize,
    to: Registers,
}

/// Within a group, a wave can wait for another with plain loads: of one address again and again.
fn may_spin(body: &[Reached], writes: &[Write]) -> bool {
    let last_write = |register, before: usize| {
        let to_it = writes.iter().filter(|write| overlap(write.to, register));
        to_it.max_by_key(|write| (write.by < before, write.by))
    };
    let writes_the_same = |write: &Write| match body[write.by].instruction {
        Instruction::Vop1(Vop1 { op: Opcode::v_mov_b32, src0: Some(from), .. }) => match from {
            Operand::Scalar(from) => last_write(Registers::Scalar(from, 1), 0).is_none(),
            _ => !matches!(from, Operand::Vector(_)),
        },
        _ => false,
    };
    let repeats = |(place, reached): (usize, &Reached)| {
        address_of_load(&reached.instruction).is_some_and(|address| {
            let mut registers = address.into_iter().flatten();
            registers.all(|register| last_write(register, place).is_none_or(writes_the_same))
        })
    };
    body.iter().enumerate().any(repeats)
        && body.iter().all(|reached| reached.instruction.opcode() != Opcode::s_barrier)
}

fn short_loops(code: &[Reached]) -> impl Iterator<Item = &[Reached]> {
    code.iter().enumerate().filter_map(|(last, branch)| {
        let first = code.binary_search_by_key(&branch.branches_to?, |reached| reached.pc).ok()?;
        code.get(first..=last).filter(|body| body.len() <= LONGEST_SPIN)
    })
}

/// Whether it reads a clock, its place or what others write meanwhile, or leaves something that
/// depends on the order of waves.
fn can_tell_time(instruction: &Instruction) -> bool {
    use Opcode::*;
    let row = instruction.opcode().row();
    let is_atomic = matches!(
        row.effect,
        Effect::Atomic(_) | Effect::ExchangePair(_) | Effect::AtomicFromMemory(_)
    );
    let sees_others = |cache: CachePolicy| {
        if is_atomic { cache.glc } else { row.dst.is_some() && is_coherent(cache) }
    };
    match *instruction {
        _ if is_atomic && !commutes(row.effect) => true,
        Instruction::Smem(smem) => smem.glc || row.effect == Effect::Own,
        Instruction::Ds(ds) => {
            ds.gds || is_atomic && row.dst.is_some() || matches!(ds.op, ds_append | ds_consume)
        }
        Instruction::Mubuf(mubuf) | Instruction::Mtbuf(Mtbuf { access: mubuf, .. }) => {
            sees_others(mubuf.cache)
        }
        Instruction::Flat(flat) => sees_others(flat.cache),
        Instruction::Mimg(mimg) => mimg.cache.glc || mimg.cache.scc,
        Instruction::Sopk(sopk)
            if matches!(sopk.op, s_getreg_b32 | s_setreg_b32 | s_setreg_imm32_b32) =>
        {
            !is_fixed_field(HardwareField::from_simm16(sopk.simm16))
        }
        _ if row.class == Class::Export => true,
        _ => matches!(
            instruction.opcode(),
            s_sleep | s_sendmsg | s_sendmsghalt | s_icache_inv | s_rfe_b64 | s_rfe_restore_b64
        ),
    }
}

fn commutes(effect: Effect) -> bool {
    use AtomicOp::*;
    let Effect::Atomic(Atomic { op, .. }) = effect else { return false };
    matches!(op, Add | Sub | Smin | Umin | Smax | Umax | And | Or | Xor | Inc | Dec)
}

/// The registers with the address of a vector load from memory that other waves can write.
fn address_of_load(instruction: &Instruction) -> Option<[Option<Registers>; 3]> {
    let effect = instruction.opcode().row().effect;
    if !matches!(effect, Effect::Load(_) | Effect::LoadPair(_) | Effect::LoadFormat(_)) {
        return None;
    }
    let vector =
        |first: Option<VectorReg>, count| first.map(|first| Registers::Vector(first, count));
    let scalar = |first: Option<ScalarReg>| first.map(|first| Registers::Scalar(first, 1));
    match *instruction {
        Instruction::Ds(ds) => Some([vector(ds.addr, 1), None, None]),
        Instruction::Flat(Flat { segment: Segment::Scratch, .. }) => None,
        Instruction::Flat(flat) => Some([vector(flat.vaddr, 1), scalar(flat.saddr), None]),
        Instruction::Mubuf(mubuf) | Instruction::Mtbuf(Mtbuf { access: mubuf, .. }) => {
            let soffset = match mubuf.soffset {
                Some(Operand::Scalar(register)) => Some(register),
                _ => None,
            };
            let count = 1 + u8::from(mubuf.idxen && mubuf.offen);
            Some([vector(mubuf.vaddr, count), scalar(mubuf.srsrc), scalar(soffset)])
        }
        _ => None,
    }
}

fn overlap(first: Registers, second: Registers) -> bool {
    let span = |registers| match registers {
        Registers::Scalar(ScalarReg(first), count) => (u16::from(first), count),
        Registers::Vector(VectorReg::Vgpr(first), count) => (1024 + u16::from(first), count),
        Registers::Vector(VectorReg::Agpr(first), count) => (2048 + u16::from(first), count),
    };
    let [(a, a_count), (b, b_count)] = [first, second].map(span);
    a < b + u16::from(b_count) && b < a + u16::from(a_count)
}
