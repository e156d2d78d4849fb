//! The order in which a compute unit's waves run.

use super::resident::Resident;
use super::simd::SLOTS;
use crate::dispatch::SIMDS;
use crate::timing::ISSUE_PERIOD;

const PLACES: usize = SIMDS as usize * SLOTS;
const NOBODY: u64 = u64::MAX;

/// A tournament among the waves that are to run, by their cycle, priority and slot. Unlike a heap,
/// it has no branch that the host could guess wrong.
#[derive(Clone, Debug)]
pub(super) struct Agenda([u64; 2 * PLACES]);

/// A wave's turn.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub cycle: u64,
    pub simd: usize,
    pub slot: usize,
}

impl Default for Agenda {
    fn default() -> Self {
        Self([NOBODY; _])
    }
}

impl Agenda {
    /// Takes the place of the wave's earlier turn. A cycle belongs to one SIMD.
    #[inline(always)]
    pub fn book(&mut self, wave: &Resident, slot: usize) {
        let key = wave.ready_at << 6 | u64::from(!wave.priority & 3) << 4 | slot as u64;
        self.enter((wave.ready_at % ISSUE_PERIOD) as usize, slot, key);
    }

    #[inline(always)]
    pub fn cancel(&mut self, simd: usize, slot: usize) {
        self.enter(simd, slot, NOBODY);
    }

    #[inline(always)]
    pub fn first(&self) -> Option<Turn> {
        let (key, cycle) = (self.0[1], self.0[1] >> 6);
        let simd = (cycle % ISSUE_PERIOD) as usize;
        (key != NOBODY).then_some(Turn { cycle, simd, slot: key as usize % SLOTS })
    }

    #[inline(always)]
    fn enter(&mut self, simd: usize, slot: usize, mut key: u64) {
        let mut node = PLACES + (simd * SLOTS + slot) % PLACES;
        for _ in 0..PLACES.ilog2() {
            self.0[node] = key;
            key = key.min(self.0[node ^ 1]);
            node /= 2;
        }
        self.0[1] = key;
    }
}
