//! The run loop.

use gcnsim_isa::Instruction;
use gcnsim_memory::MemoryView;
use gcnsim_memory::timing::{LdsPatterns, Recorder};

use super::{Code, Cursor, UNKNOWN};
use crate::context::Context;
use crate::fuse::{Block, Landing, Purpose};
use crate::hardware::lock;
use crate::lanes::{Flow, widely};
use crate::launch::Launch;
use crate::timing::{ISSUE_PERIOD, Timing};
use crate::trap::{self, Site};
use crate::wave::{Activity, Mode, Wave};
use crate::{Executed, Fault, FaultKind, Issued, Observer, Upcoming};

/// What a wave runs in.
pub(crate) struct Surroundings<'a> {
    pub launch: &'a Launch,
    pub memory: &'a mut MemoryView,
    pub lds: &'a mut [u8],
    /// Counts instructions.
    pub executed: u64,
    pub polls: u32,
}

/// Why a wave that could go on gave way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pause {
    /// It has had its turn, or its activity has changed.
    Turn,
    /// It seems to wait for another wave.
    Waiting,
}

impl Pause {
    #[inline(always)]
    fn after(flow: Flow, around: &Surroundings, limit: u64) -> Option<Self> {
        match flow {
            Flow::Yield | Flow::Retry => Some(Self::Waiting),
            Flow::Barrier | Flow::End => Some(Self::Turn),
            _ => (around.executed >= limit).then_some(Self::Turn),
        }
    }
}

type Outcome<T> = Result<T, Box<Fault>>;

impl Code {
    /// Runs a wave until it stops or `around.executed` reaches `limit`.
    #[inline(always)]
    pub fn run(
        &mut self,
        wave: &mut Wave,
        around: &mut Surroundings,
        limit: u64,
        observer: Option<&mut (dyn Observer + '_)>,
    ) -> Outcome<Pause> {
        while observer.is_none() && !wave.control.mode.has(Mode::DEBUG) {
            let flow = self.run_quickly(wave, around, limit)?;
            if let Some(pause) = Pause::after(flow, around, limit) {
                return Ok(pause);
            }
        }
        self.run_stepwise(wave, around, limit, observer)
    }

    /// The same, one instruction at a time, so that it stops at the very limit.
    #[inline(never)]
    pub fn run_stepwise(
        &mut self,
        wave: &mut Wave,
        around: &mut Surroundings,
        limit: u64,
        mut observer: Option<&mut (dyn Observer + '_)>,
    ) -> Outcome<Pause> {
        loop {
            wave.control.clock += ISSUE_PERIOD;
            let flow = self.step(wave, around, observer.as_deref_mut(), None)?;
            if let Some(pause) = Pause::after(flow, around, limit) {
                return Ok(pause);
            }
        }
    }

    /// Runs from one taken branch to the next without looking up, until anything else happens.
    #[inline(always)]
    fn run_quickly(
        &mut self,
        wave: &mut Wave,
        around: &mut Surroundings,
        limit: u64,
    ) -> Outcome<Flow> {
        let first = self.locate(wave, around.memory);
        if self.fused.has_lessons.get() {
            self.apply_lessons(wave);
        }
        let fuel = limit.saturating_sub(around.executed).min(u32::MAX.into()) as i64;
        let mut cx = self.context(around, Some(fuel), -fuel - i64::from(first));
        let (mut ops, mut is_all_fused) = (self.enter(first, Purpose::Whole), true);
        let (last, flow) = loop {
            let op = ops.next().expect("every run of code ends in an operation that leaves it");
            let (mut flow, mut last) = (op.run(wave, &mut cx), op.step);
            if flow == Flow::Next {
                is_all_fused = false;
                continue;
            }
            if flow == Flow::Landed {
                (flow, last) = (cx.landing.flow, cx.landing.step);
            }
            if flow == Flow::Branch {
                let (to, beyond) =
                    (self.steps[last as usize].links[1], cx.balance + i64::from(last) + 1);
                if to == UNKNOWN || beyond >= 0 {
                    break (last, flow);
                }
                (cx.balance, ops) = (beyond - i64::from(to), self.enter(to, Purpose::Whole));
            } else if flow == Flow::Next {
                ops = self.ops[cx.landing.op as usize..].iter();
            } else if flow == Flow::Onward {
                ops = self.enter(last + 1, Purpose::Whole);
            } else {
                break (last, flow);
            }
        };
        // Only fused code keeps count of the rows that it writes.
        if !is_all_fused || matches!(flow, Flow::Yield | Flow::Retry | Flow::Jump | Flow::Fault) {
            wave.written_rows = u64::MAX;
        }
        let (executed, Context { polls, fault, .. }) = (cx.uncounted(last), cx);
        around.polls = polls;
        around.executed += executed;
        self.credit += executed as i64;
        wave.control.clock += ISSUE_PERIOD * executed;
        self.leave(last, flow, fault, wave, around)
    }

    /// Runs one instruction.
    #[inline(always)]
    pub fn step(
        &mut self,
        wave: &mut Wave,
        around: &mut Surroundings,
        observer: Option<&mut (dyn Observer + '_)>,
        issued: Option<&Issued>,
    ) -> Outcome<Flow> {
        let step = self.locate(wave, around.memory);
        let single_steps = wave.control.mode.has(Mode::DEBUG) && !wave.control.privileged;
        let exec = wave.exec();
        wave.written_rows = u64::MAX;
        let [first, end] = self.steps[step as usize].ops;
        let mut cx = self.context(around, None, 0);
        let observer = observer
            .and_then(|observer| self.announce(step, wave, &cx, observer).then_some(observer));
        let mut flow = Flow::Next;
        for op in &self.ops[first as usize..end as usize] {
            flow = op.run(wave, &mut cx);
            if flow != Flow::Next {
                break;
            }
        }
        let Context { polls, fault, .. } = cx;
        around.polls = polls;
        around.executed += 1;
        let flow = self.leave(step, flow, fault, wave, around)?;
        if let Some(observer) = observer.filter(|_| flow != Flow::Retry) {
            self.report(step, wave, around, exec, issued, observer);
        }
        if single_steps
            && !matches!(flow, Flow::End | Flow::Retry)
            && !wave.control.privileged
            && self.launch_flavour.traps_enabled
        {
            self.trap(step, FaultKind::SingleStep, wave.pc(), wave, around.launch)?;
        }
        Ok(flow)
    }

    /// Announces the wave's next instruction, and does not run it.
    pub fn preview(&mut self, wave: &mut Wave, around: &mut Surroundings, to: &mut dyn Observer) {
        let step = self.locate(wave, around.memory);
        self.announce(step, wave, &self.context(around, None, 0), to);
    }

    /// The number of the wave's next step, which is its place in [`Code::timings`].
    #[inline(always)]
    pub fn upcoming(&mut self, wave: &mut Wave, memory: &mut MemoryView) -> usize {
        self.locate(wave, memory) as usize
    }

    /// The cost of each step. It only grows, until [`Code::refresh`] drops it.
    #[inline(always)]
    pub fn timings(&self) -> &[Timing] {
        &self.timings
    }

    /// Runs the [private](Timing::is_private) instructions that are next, or up to one that
    /// branches. Gives their costs, and where the last one went.
    #[inline(always)]
    pub fn run_private(
        &mut self,
        wave: &mut Wave,
        around: &mut Surroundings,
    ) -> Outcome<(&[Timing], Flow)> {
        let first = self.locate(wave, around.memory);
        self.fuse_if_eager(Block { first, purpose: Purpose::Private }, wave);
        if self.fused.has_lessons.get() {
            self.apply_lessons(wave);
        }
        wave.written_rows = u64::MAX;
        let end = first + u32::from(self.timings[first as usize].private);
        let (mut cx, mut ops) =
            (self.context(around, None, 0), self.enter(first, Purpose::Private));
        let (last, flow) = loop {
            let Some(op) = ops.next().filter(|op| op.step < end) else {
                break (end - 1, Flow::Next);
            };
            match op.run(wave, &mut cx) {
                Flow::Next => {}
                Flow::Landed if cx.landing.flow == Flow::Next => {
                    ops = self.ops[cx.landing.op as usize..].iter()
                }
                Flow::Landed => break (cx.landing.step, cx.landing.flow),
                Flow::Onward | Flow::Continue => break (op.step, Flow::Next),
                flow => break (op.step, flow),
            }
        };
        around.executed += u64::from(last + 1 - first);
        self.credit += i64::from(last + 1 - first);
        let flow = self.leave(last, flow, None, wave, around)?;
        Ok((&self.timings[first as usize..=last as usize], flow))
    }

    /// Adds to `words` the record of what the wave's next instruction will touch.
    #[inline(never)]
    pub fn record(
        &mut self,
        wave: &mut Wave,
        around: &mut Surroundings,
        patterns: &mut LdsPatterns,
        words: &mut Vec<u64>,
    ) {
        let step = self.locate(wave, around.memory) as usize;
        let (mut to, pc) = (Recorder::new(words), self.timings[step].pc);
        if let Some(access) = &self.listings[step].access {
            let cx = &mut self.context(around, None, 0);
            widely(
                #[inline(always)]
                || access.record(wave, cx, (pc, patterns), &mut to),
            );
        }
        to.finish();
    }

    #[inline(always)]
    fn context<'a>(
        &'a self,
        around: &'a mut Surroundings,
        fuel: Option<i64>,
        balance: i64,
    ) -> Context<'a> {
        let Surroundings { launch, memory, lds, polls, .. } = around;
        let Self { routines, fused, .. } = self;
        let (polls, landing) = (*polls, Landing { flow: Flow::Next, step: 0, op: 0 });
        Context { launch, memory, lds, routines, fused, polls, fault: None, fuel, balance, landing }
    }

    /// Moves the wave to where `flow` sends it from the step `from`.
    #[inline(always)]
    fn leave(
        &mut self,
        from: u32,
        flow: Flow,
        fault: Option<Box<FaultKind>>,
        wave: &mut Wave,
        around: &mut Surroundings,
    ) -> Outcome<Flow> {
        let step = match flow {
            Flow::Branch => self.follow(from, 1, wave, around.memory),
            Flow::Next | Flow::Continue | Flow::Yield => self.follow(from, 0, wave, around.memory),
            Flow::Barrier => {
                wave.control.activity = Activity::AtBarrier;
                self.follow(from, 0, wave, around.memory)
            }
            Flow::Retry => from,
            Flow::Onward | Flow::Landed => unreachable!("a fused block goes on by itself"),
            Flow::End => {
                wave.control.activity = Activity::Ended;
                from
            }
            Flow::Jump | Flow::Fault => {
                wave.control.cursor = Cursor::default();
                if let Some(kind) = fault {
                    let next_pc = self.steps[from as usize].next_pc();
                    self.trap(from, *kind, next_pc, wave, around.launch)?;
                }
                return Ok(Flow::Jump);
            }
        };
        wave.control.cursor.step = step;
        wave.control.pc = self.steps[step as usize].pc;
        Ok(flow)
    }

    #[cold]
    fn trap(
        &self,
        step: u32,
        kind: FaultKind,
        next_pc: u64,
        wave: &mut Wave,
        launch: &Launch,
    ) -> Outcome<()> {
        let pc = self.steps[step as usize].pc;
        wave.control.cursor = Cursor::default();
        trap::take(kind, Site { pc, next_pc }, wave, &launch.dispatch, self.gpu.target).map_err(
            |kind| {
                wave.control.pc = pc;
                let instruction = self.listings[step as usize].instruction;
                Box::new(Fault { kind, wave: wave.id(), pc, instruction })
            },
        )
    }

    /// Says whether the observer wants a report too.
    #[inline(always)]
    fn announce(&self, step: u32, wave: &Wave, cx: &Context, observer: &mut dyn Observer) -> bool {
        let (number, numbering) = (step as usize, self.generation);
        let (listing, pc) = (&self.listings[number], self.steps[number].pc);
        let access = listing.access.as_ref();
        listing.instruction.as_ref().is_some_and(|instruction| {
            observer.upcoming(&Upcoming { wave, pc, instruction, number, numbering, access, cx })
        })
    }

    #[inline(never)]
    fn report(
        &self,
        step: u32,
        wave: &Wave,
        around: &Surroundings,
        exec: u64,
        issued: Option<&Issued>,
        observer: &mut dyn Observer,
    ) {
        let listing = &self.listings[step as usize];
        if let Some(instruction) = &listing.instruction {
            let sends = matches!(instruction, Instruction::Exp(_) | Instruction::Sopp(_));
            let output = sends.then(|| lock(&around.launch.log).latest.take()).flatten();
            let (pc, writes) = (self.steps[step as usize].pc, &*listing.writes);
            observer.executed(&Executed {
                wave,
                pc,
                instruction,
                exec,
                writes,
                issued,
                lds: around.lds,
                output: output.as_ref(),
            });
        }
    }
}
