//! The tapes of a group's waves, and playing one.

use std::mem;

use gcnsim_memory::prefetch;
use gcnsim_memory::timing::Hierarchy;

use super::Feed;
use super::tape::{Sequel, Span};
use crate::cycle::burst::{Advance, Burst, Source};
use crate::timing::{Timing, Unit};
use crate::wave::Activity;
use crate::{Dispatch, Fault, WaveId, WavePosition};

/// Room for one workgroup's tapes, which is used again for later ones.
#[derive(Clone, Debug)]
pub(crate) struct Reel {
    tapes: Vec<Tape>,
    waves: usize,
    /// What orders and takes call it.
    name: usize,
    slot: u32,
    group: [u32; 3],
    entry: u64,
    faults: Vec<Fault>,
}

#[derive(Clone, Debug, Default)]
#[repr(align(64))]
struct Tape {
    words: Vec<u64>,
    played: usize,
    /// What is left of the span that is being played.
    span: Span,
    activity: Activity,
    /// The low half of the wave's PC.
    pc: u32,
}

impl Reel {
    pub(super) fn new(slot: u32) -> Self {
        let (tapes, waves, name, group, entry, faults) = Default::default();
        Self { tapes, waves, name, slot, group, entry, faults }
    }

    /// Becomes the workgroup with this number.
    pub(super) fn start(&mut self, name: usize, number: u64, dispatch: &Dispatch) {
        let (group, waves) = dispatch.id_and_waves(number);
        (self.name, self.group, self.waves, self.entry) =
            (name, group, waves as usize, dispatch.entry);
        self.tapes.resize(dispatch.waves_per_group() as usize, Tape::default());
        for tape in &mut self.tapes {
            tape.words.clear();
            (tape.played, tape.span) = (0, Span::default());
            (tape.activity, tape.pc) = (Activity::Ready, dispatch.entry as u32);
        }
    }

    pub(super) fn name(&self) -> usize {
        self.name
    }

    pub(super) fn slot(&self) -> u32 {
        self.slot
    }

    pub fn waves(&self) -> usize {
        self.waves
    }

    /// The waves that have no more than so many words left.
    pub(super) fn wanting(&self, words: usize) -> u64 {
        let is_short = |tape: &Tape| tape.words.len() - tape.played <= words;
        (0..).zip(&self.tapes).map(|(wave, tape)| u64::from(is_short(tape)) << wave).sum()
    }

    /// Adds what a take has.
    pub(super) fn add(&mut self, mut words: &[u64], faults: Vec<Fault>) {
        self.faults.extend(faults);
        for tape in &mut self.tapes {
            let (own, others) = words[1..].split_at(words[0] as usize);
            tape.words.drain(..mem::take(&mut tape.played));
            tape.words.extend_from_slice(own);
            words = others;
        }
    }

    /// Finds a wave's next span that is not empty.
    #[inline(never)]
    fn wind(&mut self, wave: usize, feed: &mut Feed) {
        while self.tapes[wave].span.length == 0 {
            let tape = &mut self.tapes[wave];
            if tape.played < tape.words.len() {
                tape.next_span();
            } else {
                feed.refill(self);
            }
        }
    }

    #[cold]
    fn fault(&mut self, wave: usize) -> Box<Fault> {
        let own = self.faults.iter().find(|fault| fault.wave.wave as usize == wave);
        let fault = own.expect("a take has its waves' faults").clone();
        self.tapes[wave].pc = fault.pc as u32;
        Box::new(fault)
    }

    #[inline(always)]
    pub fn prefetch_tapes(&self) {
        prefetch(&self.tapes[..]);
    }

    #[inline(always)]
    pub fn prefetch_words(&self) {
        for Tape { words, played, .. } in &self.tapes {
            prefetch(&words[*played..words.len().min(played + 16)]);
        }
    }

    pub fn open_barrier(&mut self) {
        let waiting = self.tapes.iter_mut().filter(|tape| tape.activity == Activity::AtBarrier);
        waiting.for_each(|tape| tape.activity = Activity::Ready);
    }

    pub fn positions(&self) -> impl Iterator<Item = WavePosition> {
        let started = (0..).zip(&self.tapes[..self.waves]);
        started.filter(|(_, tape)| tape.activity != Activity::Ended).map(|(wave, tape)| {
            let from_entry = tape.pc.wrapping_sub(self.entry as u32) as i32;
            WavePosition {
                wave: WaveId { group: self.group, wave },
                pc: self.entry.wrapping_add_signed(from_entry.into()),
                at_barrier: tape.activity == Activity::AtBarrier,
            }
        })
    }
}

/// A wave whose instructions come from its tape.
pub(in crate::cycle) struct Replay<'a> {
    feed: &'a mut Feed,
    reel: &'a mut Reel,
    wave: usize,
    /// Counts instructions.
    pub executed: u64,
}

impl<'a> Replay<'a> {
    #[inline(always)]
    pub fn new(feed: &'a mut Feed, reel: &'a mut Reel, wave: usize, executed: u64) -> Self {
        if reel.tapes[wave].span.length == 0 {
            reel.wind(wave, feed);
        }
        let Tape { words, played, .. } = &reel.tapes[wave];
        words.get(played + 16).inspect(|&later| prefetch(later));
        Self { feed, reel, wave, executed }
    }

    /// Has the host fetch what the next instruction will look up, while other waves run.
    #[inline(always)]
    pub fn expect_access(&self, caches: &mut Hierarchy, unit: u32) {
        let Tape { words, played, span, .. } = &self.reel.tapes[self.wave];
        let timing = &self.feed.timings[span.first as usize];
        if timing.unit == Unit::VectorMemory && timing.has_record() && span.length > 0 {
            caches.expect(&words[*played..], unit);
        }
    }
}

impl Tape {
    #[inline(always)]
    fn next_span(&mut self) {
        self.span = Span::of_word(self.words[self.played]);
        self.played += 1;
    }
}

impl Source for Replay<'_> {
    #[inline(always)]
    fn upcoming(&mut self) -> &Timing {
        let tape = &mut self.reel.tapes[self.wave];
        let timing = &self.feed.timings[tape.span.first as usize];
        tape.pc = timing.pc;
        timing
    }

    #[inline(always)]
    fn advance(&mut self, burst: &mut Burst, most: u8) -> Result<Option<Advance>, Box<Fault>> {
        if self.reel.tapes[self.wave].span.length == 0 {
            self.reel.wind(self.wave, self.feed);
        }
        let tape = &mut self.reel.tapes[self.wave];
        let timings = &self.feed.timings[tape.span.first as usize..];
        let private = u32::from(timings[0].private.min(most)).min(tape.span.length);
        let cycle = if private > 0 {
            burst.issue_private(&timings[..private as usize])
        } else {
            let (cycle, mut words) = (burst.issue(&timings[0]), &tape.words[tape.played..]);
            burst.send(&timings[0], cycle, &mut words);
            tape.played = tape.words.len() - words.len();
            cycle
        };
        let count = private.max(1);
        self.executed += u64::from(count);
        tape.span.first += count;
        tape.span.length -= count;
        let leaves = tape.span.length == 0 && tape.span.leaves;
        if tape.span.length == 0 {
            burst.resident.priority = tape.span.priority;
            tape.activity = match tape.span.sequel {
                Sequel::Ready => Activity::Ready,
                Sequel::AtBarrier => Activity::AtBarrier,
                Sequel::Ended => Activity::Ended,
                Sequel::Faulted => return Err(self.reel.fault(self.wave)),
            };
            if tape.activity != Activity::Ended {
                tape.next_span();
            }
        }
        Ok(Some(Advance {
            cycle,
            delay: timings[count as usize - 1].delay_after(leaves),
            private: (private > 0 && !leaves).then_some(private as u8),
            activity: tape.activity,
        }))
    }
}
