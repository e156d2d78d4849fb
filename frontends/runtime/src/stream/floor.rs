//! The launches that share a device's cycle engine. Whichever of their threads is free drives it.

use std::mem;
use std::sync::Arc;

use gcnsim_core::{
    CycleEngine, CycleHelper, Dispatch, Hardware, LaunchId, Observer, Stop, TimedLaunch, Worker,
};

use super::Scheduler;
use super::scheduler::State;
use crate::{lock, pool};

pub(super) struct Floor {
    /// Missing while a thread drives it.
    engine: Option<Box<CycleEngine>>,
    /// In the order of their coming, which is that of their admission.
    entrants: Vec<Entrant>,
    tickets: u64,
    /// Threads that need the engine to take their launch out.
    leavers: usize,
    busy_cycles: u64,
    idle_cycles: u64,
}

struct Entrant {
    ticket: u64,
    /// It has an observer, which is to see no other launch.
    is_alone: bool,
    /// It may use a second thread.
    has_threads: bool,
    /// Keeps its offer to that thread open.
    helper: Option<Arc<CycleHelper>>,
    /// The command that launched it.
    command: Option<u64>,
    progress: (u64, u64),
    stage: Stage,
}

enum Stage {
    Waiting(Box<(Dispatch, Worker)>),
    Running(LaunchId),
    Over(Stop, Box<TimedLaunch>),
}

impl Floor {
    pub fn new(hardware: &Arc<Hardware>) -> Self {
        Self {
            engine: Some(Box::new(CycleEngine::new(Arc::clone(hardware)))),
            entrants: Vec::new(),
            tickets: 0,
            leavers: 0,
            busy_cycles: 0,
            idle_cycles: 0,
        }
    }

    /// Whether there are launches, and nobody drives the engine.
    pub fn is_stalled(&self) -> bool {
        self.engine.is_some() && !self.entrants.is_empty()
    }

    fn place(&self, ticket: u64) -> usize {
        self.entrants.partition_point(|entrant| entrant.ticket < ticket)
    }

    /// Lets launches in, and lends the engine if the holder of this ticket may drive it.
    fn lend(&mut self, ticket: u64) -> Option<Box<CycleEngine>> {
        let engine = self.engine.as_mut().filter(|_| self.leavers == 0)?;
        let mut driver = ticket;
        for index in 0..self.entrants.len() {
            let Entrant { is_alone, stage, .. } = &self.entrants[index];
            match stage {
                Stage::Waiting(_) if *is_alone && !engine.is_idle() => break,
                Stage::Over(..) => continue,
                _ => {}
            }
            let mut entrant = self.entrants.remove(index);
            if let Stage::Waiting(launch) = entrant.stage {
                let (id, helper) = match entrant.is_alone {
                    true => (engine.add(launch.0, launch.1), None),
                    false => engine.add_unwatched(launch.0, launch.1),
                };
                entrant.stage = Stage::Running(id);
                entrant.helper = helper.filter(|_| entrant.has_threads).map(Arc::new);
                entrant.helper.iter().for_each(|helper| pool::offer(helper, 1));
            }
            self.entrants.insert(index, entrant);
            if self.entrants[index].is_alone {
                driver = self.entrants[index].ticket;
                break;
            }
        }
        self.engine.take_if(|_| driver == ticket)
    }
}

impl pool::Shared for CycleHelper {
    fn help(&self) {
        CycleHelper::help(self);
    }
}

impl State {
    fn take_engine_back(&mut self, mut engine: Box<CycleEngine>, ended: Option<(LaunchId, Stop)>) {
        let mut resumed = None;
        for entrant in &mut self.floor.entrants {
            let Stage::Running(id) = entrant.stage else { continue };
            entrant.progress = engine.progress(id);
            if let Some((_, stop)) = ended.as_ref().filter(|(ended, _)| *ended == id) {
                entrant.stage = Stage::Over(stop.clone(), Box::new(engine.remove(id)));
                resumed = entrant.command;
            }
        }
        // What follows a launch happens at the cycle of its end.
        resumed.inspect(|&command| self.take_turn(command));
        self.floor.busy_cycles = engine.elapsed();
        self.floor.engine = Some(engine);
    }
}

impl Scheduler {
    /// The simulated cycles so far. If the device is idle, `taking` more pass.
    pub fn cycles(&self, taking: u64) -> u64 {
        let floor = &mut lock(&self.state).floor;
        let now = floor.busy_cycles + floor.idle_cycles;
        floor.idle_cycles += if floor.entrants.is_empty() { taking } else { 0 };
        now
    }
}

/// A launch in the cycle engine, or in line for it.
pub(crate) struct Seat {
    scheduler: Arc<Scheduler>,
    ticket: u64,
    /// Its groups that have ended, and its wave instructions.
    pub progress: (u64, u64),
    has_left: bool,
}

/// Gives the engine back, also after a panic.
struct Loan<'a> {
    scheduler: &'a Scheduler,
    engine: Option<Box<CycleEngine>>,
    ended: Option<(LaunchId, Stop)>,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.scheduler.state);
        if let Some(engine) = self.engine.take() {
            state.take_engine_back(engine, self.ended.take());
        }
        self.scheduler.wake_sleepers(&state);
    }
}

impl Seat {
    pub fn take(
        scheduler: &Arc<Scheduler>,
        dispatch: Dispatch,
        worker: Worker,
        is_alone: bool,
        threads: usize,
    ) -> Self {
        let (mut state, command) = (lock(&scheduler.state), scheduler.current());
        match command {
            Some(command) => state.give_up_turn(command),
            None => state.wanted += 1,
        }
        state.floor.tickets += 1;
        let (ticket, stage) = (state.floor.tickets, Stage::Waiting(Box::new((dispatch, worker))));
        let (has_threads, helper, progress) = (threads > 1, None, (0, 0));
        let entrant = Entrant { ticket, is_alone, has_threads, helper, command, progress, stage };
        state.floor.entrants.push(entrant);
        Self { scheduler: Arc::clone(scheduler), ticket, progress: (0, 0), has_left: false }
    }

    /// Drives the engine for a while, or waits a while for whoever does.
    pub fn run(&mut self, budget: u64, observer: Option<&mut dyn Observer>) -> Stop {
        let (scheduler, ticket) = (&self.scheduler, self.ticket);
        let mut state = lock(&scheduler.state);
        if !matches!(state.floor.entrants[state.floor.place(ticket)].stage, Stage::Over(..)) {
            if let Some(engine) = state.may_advance().then(|| state.floor.lend(ticket)).flatten() {
                drop(state);
                let mut loan = Loan { scheduler, engine: Some(engine), ended: None };
                loan.ended = loan.engine.as_mut().and_then(|engine| engine.run(budget, observer));
                drop(loan);
                state = lock(&scheduler.state);
            } else {
                scheduler.call_for_commands(&mut state);
                state = scheduler.sleep(state);
            }
        }
        let entrant = &state.floor.entrants[state.floor.place(ticket)];
        self.progress = entrant.progress;
        match &entrant.stage {
            Stage::Over(stop, _) => stop.clone(),
            _ => Stop::BudgetSpent,
        }
    }

    /// Takes the launch out, whether it has ended or not. It gives nothing if it never got in.
    pub fn leave(&mut self) -> Option<TimedLaunch> {
        if mem::replace(&mut self.has_left, true) {
            return None;
        }
        let mut state = lock(&self.scheduler.state);
        state.floor.leavers += 1;
        while state.floor.engine.is_none()
            && matches!(
                state.floor.entrants[state.floor.place(self.ticket)].stage,
                Stage::Running(_)
            )
        {
            state = self.scheduler.sleep(state);
        }
        state.floor.leavers -= 1;
        let place = state.floor.place(self.ticket);
        let Entrant { command, stage, progress, .. } = state.floor.entrants.remove(place);
        self.progress = progress;
        match (command, &stage) {
            (Some(_), Stage::Over(..)) => {}
            (Some(command), _) => state.take_turn(command),
            (None, _) => state.wanted -= 1,
        }
        let launch = match stage {
            Stage::Waiting(_) => None,
            Stage::Running(id) => state.floor.engine.as_mut().map(|engine| engine.remove(id)),
            Stage::Over(_, launch) => Some(*launch),
        };
        self.scheduler.announce(&mut state);
        launch
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.leave();
    }
}
