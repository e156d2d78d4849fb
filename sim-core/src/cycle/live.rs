//! A wave that runs each instruction when its cycle has come.

use super::burst::{Advance, Burst, Source};
use crate::code::{Code, Surroundings};
use crate::lanes::Flow;
use crate::timing::{Counting, ISSUE_PERIOD, Timing};
use crate::wave::{Mode, Wave};
use crate::{Fault, Issued, Observer, Stall};

/// If `STEPPED`, the observer can stop it before any instruction.
pub(super) struct Live<'a, 'b, const STEPPED: bool> {
    pub wave: &'a mut Wave,
    pub slot: u8,
    pub code: &'a mut Code,
    pub around: Surroundings<'a>,
    pub observer: Option<&'a mut (dyn Observer + 'b)>,
    /// Room for the record of one access.
    pub words: &'a mut Vec<u64>,
}

impl<const STEPPED: bool> Source for Live<'_, '_, STEPPED> {
    #[inline(always)]
    fn upcoming(&mut self) -> &Timing {
        let step = self.code.upcoming(self.wave, self.around.memory);
        &self.code.timings()[step]
    }

    #[inline(always)]
    fn advance(&mut self, burst: &mut Burst, most: u8) -> Result<Option<Advance>, Box<Fault>> {
        if STEPPED && let Some(observer) = self.observer.as_deref_mut() {
            if observer.stops_before(self.wave, self.around.lds) {
                return Ok(None);
            }
            // A write to code takes effect at once, and so at the same point in every replay.
            self.code.refresh(self.around.memory);
        }
        let is_watched = self.observer.is_some() || self.wave.control.mode.has(Mode::DEBUG);
        if is_watched || !(1..=most).contains(&self.upcoming().private) {
            return self.step(burst).map(Some);
        }
        let (timings, flow) = self.code.run_private(self.wave, &mut self.around)?;
        let cycle = burst.issue_private(timings);
        Ok(Some(advance(timings, cycle, flow, self.wave)))
    }
}

impl<const STEPPED: bool> Live<'_, '_, STEPPED> {
    #[inline(always)]
    fn step(&mut self, burst: &mut Burst) -> Result<Advance, Box<Fault>> {
        let timing = *self.upcoming();
        let Self { wave, code, around, observer, words, .. } = self;
        let cycle = burst.issue(&timing);
        wave.control.clock = cycle;
        words.clear();
        if timing.has_record() {
            code.record(wave, around, &mut burst.supply.caches.lds_patterns, words);
        } else if timing.counting == Counting::Inspect {
            wave.control.outstanding = burst.resident.counters.outstanding(cycle);
        }
        burst.send(&timing, cycle, &mut &words[..]);

        let Burst { resident, supply, .. } = burst;
        let stalled = resident.ready_at - resident.earliest;
        let issued = observer.is_some().then(|| Issued {
            cycle,
            compute_unit: supply.unit,
            simd: (cycle % ISSUE_PERIOD) as u8,
            slot: self.slot,
            unit: timing.unit,
            busy: timing.busy.into(),
            stall: if stalled > 0 { resident.cause.stall() } else { Stall::None },
            stalled,
            queued: cycle - resident.ready_at,
            traffic: &supply.caches.traffic,
        });
        let flow = code.step(wave, around, observer.as_deref_mut(), issued.as_ref())?;
        resident.priority = wave.control.priority;
        if flow == Flow::Yield {
            code.refresh(around.memory);
        }
        Ok(advance(&[timing], cycle, flow, wave))
    }
}

#[inline(always)]
fn advance(timings: &[Timing], cycle: u64, flow: Flow, wave: &Wave) -> Advance {
    let last = &timings[timings.len() - 1];
    Advance {
        cycle,
        delay: last.delay_after(flow.leaves()),
        private: (last.private > 0 && !flow.leaves()).then_some(timings.len() as u8),
        activity: wave.control.activity,
    }
}
