//! MFMA and SMFMAC. They ignore EXEC and the rounding mode.

mod exceptions;
mod operands;
mod plain_singles;
mod product;
mod sums;
mod widen;

use gcnsim_isa::{Effect, Feature, Matrix, MatrixElement, Operand, Type};

use self::operands::{Addend, Flush, Product, register_counts};
use self::plain_singles::PlainSingle;
use self::product::item_counts;
use self::sums::{Double, Single};
use crate::Simd;
use crate::code::{Lowered, Lowering};
use crate::float::FloatMode;
use crate::lanes::{Handler, Op};
use crate::wave::Reg;

pub(super) fn lower(instruction: &Matrix, to: &mut Lowering) -> Lowered {
    let Effect::Matrix(shape) = instruction.op.row().effect else {
        return Err("the instruction is no matrix product".into());
    };
    let Matrix { src: [a, b, third], cbsz, abid, blgp, .. } = *instruction;
    let [a_count, b_count, d_count] = register_counts(shape).map(|count| count as u8);
    let (is_double, is_cdna3) = (shape.a == MatrixElement::F64, to.target.has(Feature::Cdna3));
    let d = to.vector_result(instruction.vdst, d_count);
    let mut product = Product {
        shape,
        a: registers(a, a_count, to)?,
        b: registers(b, b_count, to)?,
        c: Addend::Registers(d),
        d,
        places: (Reg(0), 0),
        broadcast: (0, 0),
        b_pattern: 0,
        negate: 0,
        flush: flush(shape.a, to),
        saturates: is_cdna3 && to.float_mode().has(FloatMode::FP16_OVERFLOW),
    };
    if shape.sparse {
        let set = if cbsz & 3 == 0 { abid } else { 0 };
        let set_bits = 2 * item_counts(shape)[0];
        product.places = (registers(third, 1, to)?, (usize::from(set) * set_bits % 32) as u8);
    } else {
        product.c = addend(third, d_count, is_double, to)?;
        if is_double {
            product.negate = if is_cdna3 { blgp } else { 0 };
        } else {
            let in_set = ((1u16 << cbsz).min(shape.blocks.into()) - 1) as u8;
            product.broadcast = (in_set * shape.m, (abid & in_set) * shape.m);
            product.b_pattern = blgp;
        }
    }
    if is_double && is_cdna3 && to.float_mode().has(FloatMode::FLAGS) {
        to.on_wave(move |wave| wave.raise(exceptions::of_doubles(&product, wave)));
    }
    let plain = match shape.m {
        _ if !plain_singles::suits(&product) || to.simd == Simd::Plain => None,
        16 => Handler::specialised::<PlainSingle<16, 4>, 0>(to.simd),
        32 => Handler::specialised::<PlainSingle<32, 2>, 0>(to.simd),
        _ => None,
    };
    let handler = plain.unwrap_or_else(|| match is_double {
        true => Handler::at::<Double, 0>(to.simd),
        false => Handler::at::<Single, 0>(to.simd),
    });
    to.push(Op::new(handler, product, to.step()));
    Ok(())
}

fn registers(operand: Operand, count: u8, to: &mut Lowering) -> Lowered<Reg> {
    match operand {
        Operand::Vector(first) => Ok(to.vector(first, count)),
        _ => Err("a matrix must be in vector registers".into()),
    }
}

fn addend(operand: Operand, count: u8, is_double: bool, to: &mut Lowering) -> Lowered<Addend> {
    if !matches!(operand, Operand::Int(_) | Operand::Float(_)) {
        return registers(operand, count, to).map(Addend::Registers);
    }
    let bits = to.scalar(operand, if is_double { Type::F64 } else { Type::F32 })?.constant;
    Ok(Addend::Constant(
        [bits, if is_double { bits >> 32 } else { bits }].map(|dword| dword as u32),
    ))
}

fn flush(element: MatrixElement, to: &Lowering) -> Flush {
    let (mode, is_cdna3) = (to.float_mode(), to.target.has(Feature::Cdna3));
    let (inputs, outputs) = (mode.flushes_inputs::<f32>(), mode.flushes_outputs::<f32>());
    let [factors, addend, result] = match element {
        MatrixElement::F32 if is_cdna3 => [inputs, false, false],
        MatrixElement::F32 => [inputs, inputs, outputs],
        MatrixElement::F16 | MatrixElement::Bf16 => [to.target.has(Feature::Cdna2) && !is_cdna3; 3],
        _ => [false; 3],
    };
    Flush { factors, addend, result }
}
