//! How an L1 takes the lanes of one access: in how many cycles, and as which blocks of memory.
//!
//! It takes four lanes in a cycle, or sixteen if each four of them ask for dwords in a row or for
//! the same one. Lanes that are taken together collide in the banks of the tags and of the data.
//! These rules follow the strided loads that gpu-benches measured on an MI210.

use std::ops::Range;

use super::{Kind, Lanes};
use crate::{LANES, lanes_of};

/// An L1's tags are in this many banks, by the low bits of a line's number.
pub(super) const TAG_BANKS: u64 = 4;
const ROW: usize = 16;

/// An access, with what is known of each sixteen of its lanes.
pub(super) struct Coalesced<'a> {
    lanes: Lanes<'a>,
    /// All are active, and their elements follow each other.
    is_run: [bool; LANES / ROW],
}

impl<'a> Coalesced<'a> {
    #[inline(always)]
    pub fn new(lanes: Lanes<'a>) -> Self {
        let mut is_run = [false; LANES / ROW];
        for (row, offsets) in lanes.offsets.as_chunks::<ROW>().0.iter().enumerate() {
            let mut off_run = 0;
            for (lane, offset) in (0..).zip(offsets) {
                off_run |= offset.wrapping_sub(lane * lanes.bytes) ^ offsets[0];
            }
            is_run[row] = off_run == 0
                && offsets[0] < offsets[ROW - 1]
                && (lanes.active >> (ROW * row)) as u16 == u16::MAX;
        }
        Self { lanes, is_run }
    }

    /// For how long the access keeps the L1, with its conflicts and without them.
    #[inline(always)]
    pub fn cycles(&self, line_shift: u32) -> [u32; 2] {
        let unavoidable = if self.lanes.bytes <= 4 { 1 } else { 4 };
        let (mut total, mut least) = (0, 0);
        for (row, is_run) in self.is_run.into_iter().enumerate() {
            let cycles = if is_run { unavoidable } else { self.row_cycles(row, line_shift) };
            (total, least) = (total + cycles, least + cycles.min(unavoidable));
        }
        [total, least]
    }

    #[inline(always)]
    fn row_cycles(&self, row: usize, line_shift: u32) -> u32 {
        let Lanes { base, offsets, active, bytes, .. } = self.lanes;
        let active = (active >> (ROW * row)) as u16;
        let mut quads = [[0; 4]; 4];
        for (to, offset) in quads.as_flattened_mut().iter_mut().zip(&offsets[ROW * row..]) {
            *to = offset.wrapping_add(base as u32);
        }
        let steps_by = |step: u32| {
            let off = |quad: &[u32; 4]| {
                (1..4).fold(0, |off, lane| {
                    off | quad[lane].wrapping_sub(lane as u32 * step) ^ quad[0]
                })
            };
            quads.iter().fold(0, |all, quad| all | off(quad)) == 0
        };
        if bytes <= 4 && (steps_by(bytes) || steps_by(0)) && active != 0 {
            let first = active.trailing_zeros() as usize / 4;
            let line = |quad: usize| {
                quads[if active >> (4 * quad) & 15 != 0 { quad } else { first }][0] >> line_shift
            };
            return collisions([line(0), line(1), line(2), line(3)], TAG_BANKS as u32);
        }
        let (shift, banks) = match bytes {
            ..=4 => (2, 4),
            5..=8 => (3, 8),
            _ => (4, 4),
        };
        let mut total = 0;
        for (number, quad) in quads.iter().enumerate() {
            let active = active >> (4 * number) & 15;
            let first = active.trailing_zeros() as usize % 4;
            let at = |lane: usize| quad[if active >> lane & 1 != 0 { lane } else { first }];
            let [a, b, c, d] = [at(0), at(1), at(2), at(3)];
            let collide = |shift: u32, banks| {
                collisions([a >> shift, b >> shift, c >> shift, d >> shift], banks)
            };
            total += u32::from(active != 0)
                * collide(line_shift, TAG_BANKS as u32).max(collide(shift, banks));
        }
        total.max(1)
    }

    /// Visits the blocks of `1 << shift` bytes that the access touches, in runs, each with the lanes
    /// that may be in it. Neighbouring lanes share a block's visit, and others do not.
    #[inline(always)]
    pub fn for_runs(&self, shift: u32, mut visit: impl FnMut(Range<u64>, u64)) {
        let Lanes { base, offsets, mut active, bytes, kind } = self.lanes;
        let address = |lane: usize| base.wrapping_add(offsets[lane % LANES].into());
        let last_block = |address: u64| address.wrapping_add(u64::from(bytes) - 1) >> shift;
        let follows = |row: usize| {
            self.is_run[row]
                && address(ROW * row) == address(0) + (ROW * row) as u64 * u64::from(bytes)
        };
        if kind != Kind::Atomic && (0..LANES / ROW).all(follows) {
            return visit(address(0) >> shift..last_block(address(LANES - 1)) + 1, active);
        }
        let mut latest = u64::MAX;
        while active != 0 {
            let lane = active.trailing_zeros() as usize % LANES;
            let first = address(lane) >> shift;
            let (mut together, mut end) = (0, 0);
            if self.is_run[lane / ROW] && lane.is_multiple_of(ROW) {
                (together, end) = (0xffff << lane, address(lane + ROW - 1));
            } else {
                for lane in lanes_of(active).take_while(|&lane| address(lane) >> shift == first) {
                    together |= 1 << lane;
                    end = end.max(address(lane));
                }
            }
            let blocks = first + u64::from(first == latest)..last_block(end) + 1;
            (active, latest) = (active & !together, blocks.end - 1);
            if !blocks.is_empty() {
                visit(blocks, together);
            }
        }
    }

    /// The most of some lanes that have one dword of a block.
    pub fn depth(&self, lanes: u64) -> u32 {
        let mut counts = [0; 32];
        lanes_of(lanes)
            .for_each(|lane| counts[(self.lanes.offsets[lane] / 4) as usize % counts.len()] += 1);
        counts.into_iter().fold(1, u32::max)
    }
}

/// The most different items of four that are in one of `banks`, a power of two.
#[inline(always)]
fn collisions([a, b, c, d]: [u32; 4], banks: u32) -> u32 {
    let shares = |x: u32, y: u32| u32::from((x ^ y) & (banks - 1) == 0);
    let (new_b, new_c) = (u32::from(b != a), u32::from((c != a) & (c != b)));
    let new_d = u32::from((d != a) & (d != b) & (d != c));
    let with_a = (shares(a, b) & new_b) + (shares(a, c) & new_c) + (shares(a, d) & new_d);
    let with_b = (shares(b, c) & new_b & new_c) + (shares(b, d) & new_b & new_d);
    1 + with_a.max(with_b).max(shares(c, d) & new_c & new_d)
}
