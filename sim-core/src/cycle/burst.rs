//! One wave's run of instructions, from the moment that it is ready until it must let others catch up.

use gcnsim_memory::timing::Moment;

use super::pipelines::Pipelines;
use super::resident::{Resident, Supply};
use super::simd::Queues;
use crate::Fault;
use crate::timing::{Counting, Exposure, MOST_PRIVATE, Timing, Unit};
use crate::wave::Activity;

/// A wave goes on for this many cycles of its own, less what it queues for units.
const QUANTUM: u64 = 192;
/// The L1 works in order, so a vector access goes ahead of the other waves by no more than this.
const VECTOR_MEMORY_LEAD: u64 = 32;

/// Where a wave's instructions come from: from running them now, or from a tape.
pub(super) trait Source {
    /// The cost of the next instruction.
    fn upcoming(&mut self) -> &Timing;

    /// Takes and times the next instruction, or some private ones but no more than `most`. Gives
    /// nothing if an observer stops the wave before it.
    fn advance(&mut self, burst: &mut Burst, most: u8) -> Result<Option<Advance>, Box<Fault>>;
}

/// What some instructions have come to.
pub(super) struct Advance {
    /// The last one's cycle, and the delay after it.
    pub cycle: u64,
    pub delay: u16,
    /// How many they were, if they were private and the wave goes on with their neighbour.
    pub private: Option<u8>,
    pub activity: Activity,
}

/// How far a burst has come.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    /// Cycles that the wave has waited for units.
    pub queued: u64,
    /// Private instructions since it last looked whether it may go on.
    private: u8,
}

/// Why a burst has ended.
pub(super) enum Outcome {
    /// The next instruction must wait its turn, which [`Resident::ready_at`] has.
    Waits,
    /// The wave has come to a barrier or ended, at this cycle.
    Settles(Activity, u64),
    Stopped(Progress),
}

pub(super) struct Burst<'a, 'b> {
    pub resident: &'a mut Resident,
    pub queues: &'a mut Queues,
    pub pipelines: &'a mut Pipelines,
    pub supply: &'a mut Supply<'b>,
    /// The cycle that all waves of the unit have reached.
    pub began: u64,
    pub progress: Progress,
}

impl Burst<'_, '_> {
    #[inline(always)]
    pub fn run(
        &mut self,
        source: &mut impl Source,
        window_ends: &[u64; Exposure::COUNT],
    ) -> Result<Outcome, Box<Fault>> {
        if self.resident.is_new() {
            let next = source.upcoming();
            self.resident.unblock(next, self.began, self.supply);
            if !self.may_go_on(next, window_ends) {
                return Ok(Outcome::Waits);
            }
        }
        loop {
            let most = MOST_PRIVATE - self.progress.private;
            let Some(Advance { cycle, delay, private, activity }) = source.advance(self, most)?
            else {
                return Ok(Outcome::Stopped(self.progress));
            };
            if activity == Activity::Ended {
                return Ok(Outcome::Settles(activity, cycle));
            }
            let (next, earliest) = (source.upcoming(), cycle + u64::from(delay));
            // Sources take private instructions in portions of their own, which must not show.
            if let Some(count) = private.filter(|&count| count < most && next.continues_private()) {
                self.progress.private += count;
                self.resident.fetch(next.pc, earliest, self.supply);
                continue;
            }
            self.progress.private = 0;
            self.resident.unblock(next, earliest, self.supply);
            if activity == Activity::AtBarrier {
                return Ok(Outcome::Settles(activity, cycle));
            }
            if !self.may_go_on(next, window_ends) {
                return Ok(Outcome::Waits);
            }
        }
    }

    #[inline(always)]
    fn may_go_on(&self, next: &Timing, window_ends: &[u64; Exposure::COUNT]) -> bool {
        let ready_at = self.resident.ready_at;
        let lead = match next.exposure {
            Exposure::Coherent | Exposure::Ordered => 0,
            Exposure::Shared if next.unit == Unit::VectorMemory => VECTOR_MEMORY_LEAD,
            Exposure::Shared | Exposure::Private => QUANTUM + self.progress.queued,
        };
        ready_at <= self.began + lead && ready_at < window_ends[next.exposure as usize]
    }

    /// Gives the cycle of the next instruction.
    #[inline(always)]
    pub fn issue(&mut self, timing: &Timing) -> u64 {
        let cycle = self.queues.issue(timing, self.began, self.resident);
        self.progress.queued += cycle - self.resident.ready_at;
        cycle
    }

    /// The same for private instructions in a row. Gives the cycle of the last.
    #[inline(always)]
    pub fn issue_private(&mut self, mut timings: &[Timing]) -> u64 {
        loop {
            let first @ Timing { stride, .. } = &timings[0];
            let mut length = usize::from(stride.length);
            let cycle = if (1..=timings.len()).contains(&length) && self.resident.priority == 0 {
                let unqueued = self.resident.ready_at + u64::from(stride.span);
                let cycle = self.queues.issue_stride(stride, self.began, unqueued);
                self.progress.queued += cycle - unqueued;
                cycle
            } else {
                length = 1;
                self.issue(first)
            };
            let Some(next) = timings.get(length) else { return cycle };
            self.resident.fetch(next.pc, cycle + u64::from(timings[length - 1].delay), self.supply);
            timings = &timings[length..];
        }
    }

    /// Starts what an instruction that issues at `cycle` leaves outstanding. If it
    /// [has a record](Timing::has_record), takes that off `words`.
    #[inline(always)]
    pub fn send(&mut self, timing: &Timing, cycle: u64, words: &mut &[u64]) {
        if !matches!(timing.counting, Counting::None | Counting::Wait(_) | Counting::Inspect) {
            let at = Moment { unit: self.supply.unit, now: self.supply.now, cycle };
            let to = &mut self.resident.counters;
            self.pipelines.start(timing.counting, words, (at, self.began), self.supply, to);
        }
    }
}
