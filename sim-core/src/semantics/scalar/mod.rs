//! The scalar formats: arithmetic, program control and the hardware registers.

mod arithmetic;
mod control;
mod driver;
mod hardware_registers;

pub(super) use driver::{Apply, ScalarFunction, scalar_functions};
use gcnsim_isa::{Flag, Immediate, Instruction, Opcode, Operand, ScalarReg, Type};
pub(super) use hardware_registers::{ALU_EXCEPTIONS, SKIP_EXPORT};
pub(crate) use hardware_registers::{
    is_fixed_field, read as read_hardware_register, reads_exception_bits,
};

use crate::code::{Lowered, Lowering, Scalar};
use crate::wave::{Slot, Wave};

/// A scalar instruction of any format, with its operands resolved.
#[derive(Clone, Copy)]
pub(crate) struct Operands {
    result: Slot,
    /// A SOPK instruction's second source is its immediate.
    sources: [Scalar; 2],
    simm16: u16,
}

pub(super) fn lower(instruction: &Instruction, lowering: &mut Lowering) -> Lowered {
    let op = instruction.opcode();
    let row = op.row();
    let (sdst, mut sources, simm16) = match *instruction {
        Instruction::Sop2(sop2) => (sop2.sdst, [Some(sop2.ssrc0), Some(sop2.ssrc1)], 0),
        Instruction::Sop1(sop1) => (sop1.sdst, [sop1.ssrc0, sop1.sdst.map(Operand::Scalar)], 0),
        Instruction::Sopc(sopc) => (None, [Some(sopc.ssrc0), Some(sopc.ssrc1)], 0),
        Instruction::Sopk(sopk) => {
            let signed = row.immediate == Immediate::Signed;
            let immediate = if signed { sopk.simm16 as i16 as u32 } else { sopk.simm16.into() };
            let first = sopk.literal.map(Operand::Literal).or(sopk.sdst.map(Operand::Scalar));
            (sopk.sdst, [first, Some(Operand::Literal(immediate))], sopk.simm16)
        }
        Instruction::Sopp(sopp) => (None, [None, None], sopp.simm16),
        _ => return super::unsupported(instruction, lowering),
    };
    if matches!(op, Opcode::s_movk_i32 | Opcode::s_cmovk_i32) {
        sources.reverse();
    }
    let mut operands = Operands { result: Slot::SINK, sources: [Scalar::constant(0); 2], simm16 };
    for (index, source) in sources.into_iter().enumerate() {
        if let Some(source) = source {
            operands.sources[index] =
                lowering.scalar(source, *row.sources.get(index).unwrap_or(&Type::B32))?;
        }
    }
    if let Some((sdst, kind)) = sdst.zip(row.dst) {
        operands.result = lowering.scalar_result(sdst, kind.dwords());
    }
    if row.has(Flag::WritesExec) {
        lowering.scalar_result(ScalarReg::EXEC, 2);
    }
    if row.has(Flag::WritesM0) {
        lowering.scalar_result(ScalarReg::M0, 1);
    }

    let lowered = super::common::on_host::scalar::lower(op, operands, lowering)
        || arithmetic::lower(op, operands, lowering)
        || arithmetic::lower_on_exec(op, operands, lowering)
        || relative_move(op, operands, lowering)
        || control::lower(op, operands, lowering)
        || hardware_registers::lower(op, operands, lowering)?;
    if lowered { Ok(()) } else { super::unsupported(instruction, lowering) }
}

/// `s_movrels` and `s_movreld`. Past the SGPRs, a source is `s0` and a destination is nothing.
fn relative_move(
    op: Opcode,
    Operands { result, sources: [source, _], .. }: Operands,
    lowering: &mut Lowering,
) -> bool {
    use Opcode::*;
    let dwords = if matches!(op, s_movrels_b64 | s_movreld_b64) { 2 } else { 1 };
    let sgprs = u64::from(lowering.target.addressable_sgprs());
    let moved = move |slot: Slot, wave: &Wave| {
        let moved = u64::from(slot.0) + u64::from(wave.dword(Slot::M0));
        (moved == u64::from(slot.0) || moved + dwords <= sgprs).then_some(Slot(moved as u8))
    };
    let write = move |wave: &mut Wave, slot, value: u64| {
        if dwords == 2 { wave.set_pair(slot, value) } else { wave.set_dword(slot, value as u32) }
    };
    match op {
        s_movrels_b32 | s_movrels_b64 => lowering.on_wave(move |wave| {
            write(wave, result, wave.pair(moved(source.slot, wave).unwrap_or(Slot(0))));
        }),
        s_movreld_b32 | s_movreld_b64 => lowering.on_wave(move |wave| {
            write(wave, moved(result, wave).unwrap_or(Slot::SINK), source.pair(wave));
        }),
        _ => return false,
    }
    true
}
