//! Whether what a kernel does can depend on when its waves run.
//!
//! If it cannot, the cycle engine runs the waves ahead of their time. The answer errs towards "it
//! can", but takes a kernel to be free of data races.

use gcnsim_isa::{
    CachePolicy, Class, Effect, Flat, Generation, HardwareField, Instruction, Mtbuf, Opcode,
    Operand, ScalarReg, Segment, VectorReg, Vop1,
};
use gcnsim_memory::MemoryView;

use super::reachable::{Reached, reachable};
use super::{Code, Flavour};
use crate::semantics::{is_coherent, is_fixed_field};
use crate::wave::Mode;
use crate::{Dispatch, Registers};

/// Longer kernels are not looked at.
const MOST_INSTRUCTIONS: usize = 1 << 15;
/// A longer loop is not taken to be waiting for another wave.
const LONGEST_SPIN: usize = 64;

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
        // On gfx6 a program can install its own.
        let may_call_handler = |reached: &Reached| {
            dispatch.target.generation() == Generation::Gfx6
                && reached.instruction.opcode() == Opcode::s_trap
        };
        let is_independent = code.len() < MOST_INSTRUCTIONS
            && !code.iter().any(may_call_handler)
            && !code.iter().any(|reached| reached.jumps() || can_tell_time(&reached.instruction))
            && !short_loops(&code).any(|body| self.may_spin(body, flavour, memory));
        *self.independent.entry(key).or_insert(is_independent)
    }

    /// Within a group, a wave can wait for another with plain loads: of one address again and again.
    fn may_spin(&mut self, body: &[Reached], flavour: Flavour, memory: &mut MemoryView) -> bool {
        if body.iter().any(|reached| reached.instruction.opcode() == Opcode::s_barrier) {
            return false;
        }
        let mut writes = Vec::new();
        for Reached { pc, instruction, .. } in body {
            let step = self.step_at(*pc, flavour, memory);
            writes.extend(self.listings[step as usize].writes.iter().map(|&to| (instruction, to)));
        }
        let is_written = |register| writes.iter().any(|&(_, to)| overlap(to, register));
        let is_renewed = |instruction: &Instruction| match *instruction {
            Instruction::Vop1(Vop1 { op: Opcode::v_mov_b32, src0: Some(src0), .. }) => match src0 {
                Operand::Scalar(from) => !is_written(Registers::Scalar(from, 1)),
                _ => !matches!(src0, Operand::Vector(_)),
            },
            _ => false,
        };
        let changes = |register| {
            writes
                .iter()
                .any(|&(instruction, to)| overlap(to, register) && !is_renewed(instruction))
        };
        let mut loads = body.iter().filter_map(|reached| address_of_load(&reached.instruction));
        loads.any(|address| !address.into_iter().flatten().any(changes))
    }
}

fn short_loops(code: &[Reached]) -> impl Iterator<Item = &[Reached]> {
    code.iter().enumerate().filter_map(|(last, branch)| {
        let first = code.binary_search_by_key(&branch.branches_to?, |reached| reached.pc).ok()?;
        code.get(first..=last).filter(|body| body.len() <= LONGEST_SPIN)
    })
}

/// Whether it reads a clock, its place or what others write meanwhile, or has an output.
fn can_tell_time(instruction: &Instruction) -> bool {
    use Opcode::*;
    let row = instruction.opcode().row();
    let is_atomic = matches!(row.effect, Effect::Atomic(_) | Effect::ExchangePair(_));
    let sees_others = |cache: CachePolicy| {
        if is_atomic { cache.glc } else { row.dst.is_some() && is_coherent(cache) }
    };
    match *instruction {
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

/// The registers with the address of a vector load from memory that other waves can write.
fn address_of_load(instruction: &Instruction) -> Option<[Option<Registers>; 3]> {
    let effect = instruction.opcode().row().effect;
    if !matches!(effect, Effect::Load(_) | Effect::LoadPair(_) | Effect::LoadFormat(_)) {
        return None;
    }
    let vector = |first: VectorReg, count| Some(Registers::Vector(first, count));
    let scalar = |first: Option<ScalarReg>| first.map(|first| Registers::Scalar(first, 1));
    match *instruction {
        Instruction::Ds(ds) => Some([vector(ds.addr?, 1), None, None]),
        Instruction::Flat(Flat { segment: Segment::Scratch, .. }) => None,
        Instruction::Flat(flat) => Some([vector(flat.vaddr?, 1), scalar(flat.saddr), None]),
        Instruction::Mubuf(mubuf) | Instruction::Mtbuf(Mtbuf { access: mubuf, .. }) => {
            let soffset = match mubuf.soffset {
                Some(Operand::Scalar(register)) => Some(register),
                _ => None,
            };
            let count = 1 + u8::from(mubuf.idxen && mubuf.offen);
            Some([vector(mubuf.vaddr?, count), scalar(mubuf.srsrc), scalar(soffset)])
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
