//! What each instruction means, as the operations that it is lowered to.

pub(crate) mod common;
mod export;
mod image;
mod matrix;
mod memory;
mod scalar;
mod vector;

use gcnsim_isa::{Class, Instruction};
pub(crate) use memory::{
    Access, GlobalShare, SyncResource, buffer_rules, is_coherent, read_lds_direct,
};
pub(crate) use scalar::{is_fixed_field, read_hardware_register, reads_exception_bits};
pub use vector::Approximation;

use crate::FaultKind;
use crate::code::{Lowered, Lowering};
use crate::lanes::Flow;
use crate::wave::Mode;

pub(crate) fn lower(instruction: &Instruction, lowering: &mut Lowering) -> Lowered {
    use Instruction::*;
    let class = instruction.opcode().row().class;
    let is_scalar =
        matches!(class, Class::Scalar | Class::Branch | Class::Internal | Class::ScalarMemory);
    if lowering.flavour.mode.has(Mode::VSKIP) && !is_scalar {
        return Ok(());
    }
    match instruction {
        Sop2(_) | Sopk(_) | Sop1(_) | Sopc(_) | Sopp(_) => scalar::lower(instruction, lowering),
        Vop2(_) | Vop1(_) | Vopc(_) | Vop3(_) | Vop3p(_) => vector::lower(instruction, lowering),
        Smem(smem) => memory::lower_scalar(smem, lowering),
        Ds(ds) => memory::lower_data_share(ds, lowering),
        Mubuf(mubuf) => memory::lower_buffer(mubuf, None, lowering),
        Mtbuf(mtbuf) => {
            memory::lower_buffer(&mtbuf.access, Some((mtbuf.dfmt, mtbuf.nfmt)), lowering)
        }
        Flat(flat) => memory::lower_flat(flat, lowering),
        Matrix(matrix) => matrix::lower(matrix, lowering),
        Vintrp(vintrp) => vector::lower_interpolation(vintrp, lowering),
        Mimg(mimg) => image::lower(mimg, lowering),
        Exp(exp) => export::lower(exp, lowering),
    }?;
    if !is_scalar && lowering.flavour.mode.enabled_exceptions() != 0 {
        trap_on_exceptions(lowering);
    }
    Ok(())
}

/// For an instruction that has a row and no meaning.
fn unsupported(instruction: &Instruction, lowering: &mut Lowering) -> Lowered {
    let name = instruction.opcode().mnemonic(lowering.target);
    lowering.fail(FaultKind::Unsupported(format!("the instruction {name}")));
    Ok(())
}

fn trap_on_exceptions(lowering: &mut Lowering) {
    let traps = lowering.flavour.traps_enabled && !lowering.flavour.privileged;
    lowering.general(move |wave, _| match std::mem::take(&mut wave.control.pending_exceptions) {
        exceptions @ 1.. if traps => Err(FaultKind::Exception(exceptions)),
        _ => Ok(Flow::Next),
    });
}
