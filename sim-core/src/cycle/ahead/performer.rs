//! Runs groups a piece at a time, and tapes their waves.

use gcnsim_memory::lanes_of;
use gcnsim_memory::timing::LdsPatterns;

use super::tape::{Sequel, Span};
use crate::code::{Code, Surroundings};
use crate::group::Group;
use crate::launch::Launch;
use crate::timing::Timing;
use crate::wave::{Activity, Wave};
use crate::{Fault, Worker};

/// For each word of its share, a wave may do about the work of so many plain instructions. So takes
/// are all about as quick to make, and the engine soon hears of a limit or an interrupt.
const WORK_PER_WORD: usize = 10;

/// A piece of work.
#[derive(Clone, Copy, Debug)]
pub(super) struct Order {
    /// Names the group until its last take has been used.
    pub reel: usize,
    /// If the group is new: its number, and its slot among those that are resident.
    pub start: Option<(u64, u32)>,
    /// The waves that are to run.
    pub waves: u64,
    /// About how many words each may fill.
    pub share: usize,
}

/// What an [`Order`] has come to.
#[derive(Clone, Debug)]
pub(super) struct Take {
    pub reel: usize,
    pub share: usize,
    /// For each wave, a count, and so many more words of its tape.
    pub words: Vec<u64>,
    pub faults: Vec<Fault>,
    /// All waves have ended.
    pub is_last: bool,
}

#[derive(Clone)]
pub(super) struct Performer {
    launch: Launch,
    worker: Worker,
    /// By reel, the groups that have not ended, each with its waves that have faulted.
    paused: Vec<Option<(Group, u64)>>,
    spare: Vec<Group>,
    /// For each wave, the work that it has done for this order, and its new words.
    tapes: Vec<(usize, Vec<u64>)>,
    patterns: LdsPatterns,
    /// The steps of the tapes are those of the worker's code plus this.
    first_step: u32,
    /// How many of the worker's steps have been announced.
    announced: usize,
}

impl Performer {
    /// The worker must be prepared for the launch.
    pub fn new(launch: Launch, mut worker: Worker) -> Self {
        worker.code.is_pinned = true;
        Self {
            tapes: vec![Default::default(); launch.dispatch.waves_per_group() as usize],
            launch,
            worker,
            paused: Vec::new(),
            spare: Vec::new(),
            patterns: LdsPatterns::default(),
            first_step: 0,
            announced: 0,
        }
    }

    /// A copy that goes on as this one would.
    pub fn duplicate(&self) -> Self {
        // A worker's copy has decoded nothing.
        let first_step = self.first_step + self.announced as u32;
        let mut copy = Self { first_step, announced: 0, ..self.clone() };
        copy.paused.iter_mut().flatten().for_each(|(group, _)| group.leave_worker());
        copy.worker.prepare(&copy.launch);
        copy.worker.code.is_pinned = true;
        copy
    }

    /// The costs of the steps that tapes may now name besides those announced before.
    pub fn announce(&mut self) -> &[Timing] {
        let timings = self.worker.code.timings();
        &timings[std::mem::replace(&mut self.announced, timings.len())..]
    }

    /// `words` is room for the take. As in an instruction cache, what has been decoded stays,
    /// whatever is written over it.
    pub fn perform(&mut self, order: Order, mut words: Vec<u64>) -> Take {
        let Order { reel, start, waves, share } = order;
        self.worker.memory.refresh();
        if reel >= self.paused.len() {
            self.paused.resize(reel + 1, None);
        }
        let (mut group, mut faulted) = match start {
            Some((number, slot)) => (self.start(number, slot), 0),
            None => self.paused[reel].take().expect("a group is ordered until it ends"),
        };
        for (work, tape) in &mut self.tapes {
            *work = 0;
            tape.clear();
        }
        let mut faults = Vec::new();
        loop {
            let (members, lds) = group.waves_and_lds();
            let Worker { code, memory } = &mut self.worker;
            let launch = &self.launch;
            let around = &mut Surroundings { launch, memory, lds, executed: 0, polls: 0 };
            for index in lanes_of(waves & !faulted) {
                let (wave, (work, tape)) = (&mut members[index], &mut self.tapes[index]);
                let (patterns, first_step) = (&mut self.patterns, self.first_step);
                let mut taping = Taping { code, around, patterns, tape, work, share, first_step };
                if let Err(fault) = taping.run(wave) {
                    faulted |= 1 << index;
                    faults.push(*fault);
                }
            }
            if !group.open_barrier() {
                break;
            }
        }
        words.clear();
        for (_, tape) in &self.tapes {
            words.push(tape.len() as u64);
            words.extend_from_slice(tape);
        }
        let is_last = group.positions().next().is_none();
        if is_last {
            self.spare.push(group);
        } else {
            self.paused[reel] = Some((group, faulted));
        }
        Take { reel, share, words, faults, is_last }
    }

    /// Has the host fetch the waves of an order that is soon to come.
    pub fn expect(&self, order: &Order) {
        if let Some(Some((group, _))) = self.paused.get(order.reel) {
            group.waves.iter().for_each(Wave::prefetch_scalars);
        }
    }

    fn start(&mut self, number: u64, slot: u32) -> Group {
        let mut group = self.spare.pop().unwrap_or_else(|| Group::new(&self.launch, slot));
        group.slot = slot;
        group.start(&self.launch.dispatch, number, self.launch.start_clock);
        group
    }

    pub fn retire(self) -> Worker {
        let Self { launch, mut worker, spare, .. } = self;
        spare.into_iter().for_each(|group| group.retire(&launch));
        worker.code.is_pinned = false;
        worker.rest();
        worker
    }
}

struct Taping<'a, 'b> {
    code: &'a mut Code,
    around: &'a mut Surroundings<'b>,
    patterns: &'a mut LdsPatterns,
    tape: &'a mut Vec<u64>,
    work: &'a mut usize,
    share: usize,
    first_step: u32,
}

impl Taping<'_, '_> {
    /// Runs a wave until it comes to a barrier, ends, or has had its share.
    #[inline(always)]
    fn run(&mut self, wave: &mut Wave) -> Result<(), Box<Fault>> {
        if wave.control.activity != Activity::Ready {
            return Ok(());
        }
        // The empty span that the tape ends with is the one to fill.
        self.tape.pop();
        while wave.control.activity != Activity::Ended {
            let first = self.code.upcoming(wave, self.around.memory);
            let (place, span) = (
                self.tape.len(),
                Span { first: self.first_step + first as u32, ..Span::default() },
            );
            self.tape.push(span.word());
            if self.has_had_share() || wave.control.activity == Activity::AtBarrier {
                break;
            }
            let before = self.around.executed;
            let outcome = self.run_span(wave, first);
            self.tape[place] = Span {
                length: (self.around.executed - before) as u32,
                leaves: matches!(outcome, Ok(true)),
                sequel: if outcome.is_ok() {
                    wave.control.activity.into()
                } else {
                    Sequel::Faulted
                },
                priority: wave.control.priority,
                ..span
            }
            .word();
            outcome?;
        }
        Ok(())
    }

    #[inline(always)]
    fn has_had_share(&self) -> bool {
        self.tape.len().max(*self.work / WORK_PER_WORD) >= self.share
    }

    /// Runs neighbouring steps, and says whether the last one has left for another place.
    #[inline(always)]
    fn run_span(&mut self, wave: &mut Wave, first: usize) -> Result<bool, Box<Fault>> {
        let (mut step, priority) = (first, wave.control.priority);
        loop {
            let Self { code, around, patterns, tape, work, .. } = self;
            let (timing, before) = (&code.timings()[step], around.executed);
            let flow = if timing.private > 0 {
                let (timings, flow) = code.run_private(wave, around)?;
                **work += timings.len() * usize::from(timings[0].weight);
                flow
            } else {
                **work += 1;
                if timing.has_record() {
                    code.record(wave, around, patterns, tape);
                }
                code.step(wave, around, None, None)?
            };
            let neighbour = step + (around.executed - before) as usize;
            let has_changed =
                wave.control.activity != Activity::Ready || wave.control.priority != priority;
            if flow.leaves() || has_changed || self.has_had_share() {
                return Ok(flow.leaves());
            }
            step = self.code.upcoming(wave, self.around.memory);
            if step != neighbour {
                return Ok(false);
            }
        }
    }
}
