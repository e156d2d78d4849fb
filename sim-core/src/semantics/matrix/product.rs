//! The one matrix product behind every MFMA and SMFMAC, done in the registers' own layout.
//!
//! An *item* is one element in each lane. A lane of A holds consecutive k of one row, and a lane
//! of B consecutive k of one column. Lanes count through rows (or columns), then blocks, then
//! the groups into which k is split.

use gcnsim_isa::MatrixShape;
use gcnsim_memory::LANES;

use crate::float::Float;
use crate::wave::Lanes;

pub(super) type Item<T> = [T; LANES];

/// The factors of one instruction, widened.
#[derive(Clone, Copy)]
pub(super) struct Factors<'a, T> {
    pub shape: MatrixShape,
    pub a: &'a [Item<T>],
    pub b: &'a [Item<T>],
    /// If A is sparse: two bits for each of a lane's items, its place in its group of four k.
    pub places: &'a Lanes,
}

/// How many items hold A, B and D.
pub(super) fn item_counts(shape: MatrixShape) -> [usize; 3] {
    let [side, k, blocks] = [shape.m, shape.k, shape.blocks].map(usize::from);
    let dense = side * k * blocks / LANES;
    [dense >> u8::from(shape.sparse), dense, side * side * blocks / LANES]
}

impl Factors<'_, f32> {
    /// Adds A times B to `sums`.
    #[inline(always)]
    pub fn accumulate(&self, sums: &mut [Item<f32>]) {
        match (self.shape.m, self.shape.sparse) {
            (4, _) => self.tiles::<4, 4, 4, false>(sums),
            (16, false) => self.tiles::<16, 4, 16, false>(sums),
            (16, true) => self.tiles::<16, 4, 16, true>(sums),
            (_, false) => self.tiles::<32, 4, 16, false>(sums),
            (_, true) => self.tiles::<32, 4, 16, true>(sums),
        }
    }
}

impl Factors<'_, f64> {
    /// Adds A times B to `sums`.
    #[inline(always)]
    pub fn accumulate(&self, sums: &mut [Item<f64>]) {
        match self.shape.m {
            4 => self.tiles::<4, 1, 4, false>(sums),
            _ => self.tiles::<16, 4, 8, false>(sums),
        }
    }
}

/// The block and the row of D in an item and lane. The column is `lane % SIDE`.
#[inline(always)]
pub(super) fn output_position<T: Float, const SIDE: usize>(
    item: usize,
    lane: usize,
) -> (usize, usize) {
    // A lane holds runs of consecutive rows. The lanes beyond the first `SIDE` take further
    // blocks if one block cannot fill them, and then further runs.
    let run = if T::BITS == 64 { 1 } else { 4 };
    let blocks_across = (LANES * run).div_ceil(SIDE * SIDE);
    let runs_across = LANES / SIDE / blocks_across;
    let runs_down = SIDE / run / runs_across;
    let (down, across) = (item / run, lane / SIDE);
    let block = down / runs_down * blocks_across + across % blocks_across;
    (block, (down % runs_down * runs_across + across / blocks_across) * run + item % run)
}

impl<T: Float> Factors<'_, T> {
    /// Works through D in tiles of `HEIGHT` items by `WIDTH` lanes, which stay in host registers.
    /// Each element is a chain of fused multiply-adds in rising k, whatever the host's width.
    #[inline(always)]
    fn tiles<const SIDE: usize, const HEIGHT: usize, const WIDTH: usize, const SPARSE: bool>(
        &self,
        sums: &mut [Item<T>],
    ) {
        let group_lanes = SIDE * usize::from(self.shape.blocks);
        for (band, items) in sums.as_chunks_mut::<HEIGHT>().0.iter_mut().enumerate() {
            for lane in (0..LANES).step_by(WIDTH) {
                let (block, _) = output_position::<T, SIDE>(band * HEIGHT, lane);
                let mut tile = [[T::ZERO; WIDTH]; HEIGHT];
                for (row, item) in tile.iter_mut().zip(&*items) {
                    *row = part(item, lane);
                }
                let mut first = block * SIDE;
                while first < LANES {
                    for (index, (a, dense)) in self.a.iter().zip(self.b).enumerate() {
                        for (height, row) in tile.iter_mut().enumerate() {
                            let (_, i) = output_position::<T, SIDE>(band * HEIGHT + height, lane);
                            let a_lane = (first + i) % LANES;
                            let place = self.places[a_lane] as usize >> (2 * index) & 3;
                            let b = if SPARSE { &self.b[index / 2 * 4 + place] } else { dense };
                            let b: [T; WIDTH] = part(b, first + lane % SIDE);
                            for column in 0..WIDTH {
                                row[column] = a[a_lane].fused(b[column], row[column]);
                            }
                        }
                    }
                    first += group_lanes;
                }
                for (row, item) in tile.iter().zip(&mut *items) {
                    let to: &mut [T; WIDTH] = &mut item.as_chunks_mut().0[lane / WIDTH];
                    for column in 0..WIDTH {
                        // Hosts differ in the NaN that they make and pass on.
                        to[column] =
                            if row[column].is_nan() { T::DEFAULT_NAN } else { row[column] };
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn part<T: Copy, const WIDTH: usize>(item: &Item<T>, lane: usize) -> [T; WIDTH] {
    item.as_chunks().0[lane % LANES / WIDTH]
}
