//! The f32 products that libraries use: one block, with nothing moved between lanes or flushed.
//!
//! They are so short that preparing for the general product would take longer than they do.

use gcnsim_isa::MatrixElement;
use gcnsim_memory::LANES;

use super::operands::{Flush, Product};
use super::product::{Item, output_position};
use crate::context::Context;
use crate::float::Float;
use crate::lanes::{Action, Flow, Level};
use crate::wave::Wave;

const WIDTH: usize = 16;

pub(super) fn suits(product: &Product) -> bool {
    let &Product { shape, broadcast, b_pattern, flush, saturates, .. } = product;
    let Flush { factors, addend, result } = flush;
    (shape.a, shape.blocks, broadcast.0, b_pattern) == (MatrixElement::F32, 1, 0, 0)
        && !(factors || addend || result || saturates)
}

/// A square of `SIDE`, with `K` products for each element.
pub(super) struct PlainSingle<const SIDE: usize, const K: usize>;

impl<const SIDE: usize, const K: usize> Action for PlainSingle<SIDE, K> {
    type Data = Product;

    #[inline(always)]
    fn run<L: Level>(product: &Product, wave: &mut Wave, _: &mut Context) -> Flow {
        let a: Item<f32> = bytemuck::must_cast(*wave.row(product.a));
        let b: [[f32; WIDTH]; LANES / WIDTH] = bytemuck::must_cast(*wave.row(product.b));
        let sums: &mut [[[f32; WIDTH]; LANES / WIDTH]] =
            bytemuck::must_cast_slice_mut(product.start_sums(wave, SIDE * SIDE / LANES));
        for (band, items) in
            sums.as_chunks_mut::<4>().0.iter_mut().enumerate().take(SIDE * SIDE / LANES / 4)
        {
            // Each part apart, so that every index but the band's is a constant.
            Self::add_part::<L, 0>(&a, &b, band, items);
            Self::add_part::<L, 1>(&a, &b, band, items);
            Self::add_part::<L, 2>(&a, &b, band, items);
            Self::add_part::<L, 3>(&a, &b, band, items);
        }
        Flow::Next
    }
}

impl<const SIDE: usize, const K: usize> PlainSingle<SIDE, K> {
    #[inline(always)]
    fn add_part<L: Level, const PART: usize>(
        a: &Item<f32>,
        b: &[[f32; WIDTH]; LANES / WIDTH],
        band: usize,
        items: &mut [[[f32; WIDTH]; LANES / WIDTH]; 4],
    ) {
        let (_, top) = output_position::<f32, SIDE>(4 * band, WIDTH * PART);
        for (height, item) in items.iter_mut().enumerate() {
            let mut sums = item[PART];
            for k in 0..K {
                let values = b[(k * SIDE + WIDTH * PART % SIDE) / WIDTH];
                sums = L::multiply_add(a[k * SIDE + top + height], values, sums);
            }
            item[PART] = L::replace_nans(sums, f32::DEFAULT_NAN);
        }
    }
}
