//! One SIMD's wave slots, and the queues for its units.
//!
//! A SIMD issues one instruction of each [`Unit`] in four cycles. Waves are served by priority,
//! and then in the order in which they became ready, each for a run of instructions. A run joins
//! the queues at its start, so the units' throughput is exact, and so is a lone wave's timing.

use std::hint::select_unpredictable;

use super::resident::Resident;
use crate::timing::{Stride, Timing, Unit};

/// HW_ID has four bits for a wave's slot.
pub(super) const SLOTS: usize = 16;

#[derive(Clone, Debug, Default)]
pub(super) struct Simd {
    pub queues: Queues,
    /// The slots that hold a wave.
    pub taken: u16,
    pub residents: Vec<Resident>,
}

impl Simd {
    /// Gives a wave the lowest free slot.
    pub fn admit(&mut self, group: u8, wave: u8, ready_at: u64) -> usize {
        let slot = self.taken.trailing_ones() as usize % SLOTS;
        self.taken |= 1 << slot;
        if slot == self.residents.len() {
            self.residents.push(Resident::default());
        }
        self.residents[slot].start(group, wave, ready_at);
        slot
    }

    pub fn waves(&self) -> u32 {
        self.taken.count_ones()
    }
}

/// For each priority, when each unit has done all work of that priority or a higher one.
#[derive(Clone, Debug, Default)]
pub(super) struct Queues([[u64; Unit::COUNT]; 4]);

impl Queues {
    /// The cycle of an instruction's issue, in a run that began at `began`.
    #[inline(always)]
    pub fn issue(&mut self, timing: &Timing, began: u64, wave: &mut Resident) -> u64 {
        if timing.unit == Unit::Internal {
            return wave.ready_at;
        }
        let (unit, priority) = (timing.unit as usize, usize::from(wave.priority % 4));
        let mut cycle = wave.ready_at.max(self.0[priority][unit]);
        if timing.unit == Unit::Matrix {
            cycle = cycle.max(self.0[priority][Unit::Vector as usize]).max(wave.matrix_free_at);
            wave.matrix_free_at = cycle + u64::from(timing.busy);
            self.join(Unit::Vector as usize, timing.blocks_vector, began, priority);
        }
        self.join(unit, timing.busy, began, priority);
        cycle
    }

    /// The same for a stride at the lowest priority. Its last instruction would issue at `cycle`
    /// if none queued.
    #[inline(always)]
    pub fn issue_stride(&mut self, stride: &Stride, began: u64, mut cycle: u64) -> u64 {
        for (index, unit) in Stride::UNITS.into_iter().enumerate() {
            let (free_at, busy) = (&mut self.0[0][unit as usize], u64::from(stride.busy[index]));
            let if_used = |cycle: u64| select_unpredictable(busy > 0, cycle, 0);
            *free_at = if_used(began).max(*free_at);
            cycle = cycle.max(if_used(*free_at + u64::from(stride.lag[index])));
            *free_at += busy;
        }
        cycle
    }

    #[inline(always)]
    fn join(&mut self, unit: usize, busy: u16, began: u64, priority: usize) {
        let mut join =
            |level: usize| self.0[level][unit] = self.0[level][unit].max(began) + u64::from(busy);
        join(0);
        (1..priority + 1).for_each(join);
    }
}
