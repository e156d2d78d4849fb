//! Drives either engine a slice at a time, until the launch ends or must be ended.

use std::fmt::Display;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gcnsim_core::{
    Dispatch, FunctionalLaunch, Observer, OutputLog, Stop, Traffic, WavePosition, Worker,
};

use super::team::{SpareWorkers, Team};
use super::trace::Tracer;
use super::watch::Watcher;
use super::{Ending, Hooks, Progress, Subject};
use crate::check::CheckedLaunch;
use crate::clock::Instant;
use crate::debug::{About, Session};
use crate::device::DeviceState;
use crate::profile::{Profile, memory_counters};
use crate::stream::Seat;
use crate::{Error, LaunchStats, Result, Schedule, StopCause, lock, pool};

/// Wave instructions between two looks at the limit and the clock: some milliseconds.
const SLICE: u64 = 1 << 19;
/// A launch that ends within this many is over before another thread could wake.
const SOLO_SLICE: u64 = 1 << 11;
/// The deadlock check takes a step after each slice.
pub(crate) const CHECKED_SLICE: u64 = 1 << 16;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);

/// Held by the launch that is being debugged.
static DEBUGGED: Mutex<()> = Mutex::new(());

/// The workers of one queue.
#[derive(Default)]
pub(crate) struct Workers {
    /// That of the thread which launches, between launches.
    own: Option<Box<Worker>>,
    spare: SpareWorkers,
}

enum Engine {
    Cycle(Seat),
    Stepped(Box<Session>),
    Functional {
        worker: Option<Box<Worker>>,
        team: Arc<Team>,
        /// Threads that are yet to be asked for help.
        helpers: usize,
    },
}

/// The next slice, unless the limit is passed.
pub(super) fn budget(limit: Option<u64>, executed: u64) -> Option<u64> {
    Some(limit.unwrap_or(u64::MAX).checked_sub(executed)?.min(SLICE - 1) + 1)
}

/// What an engine leaves of a launch.
#[derive(Default)]
pub(crate) struct Remains {
    /// In the cycle engine.
    pub timing: Option<(u64, Traffic)>,
    pub positions: Vec<WavePosition>,
    pub outputs: OutputLog,
}

impl Engine {
    fn new(
        device: &DeviceState,
        timed: bool,
        mut dispatch: Dispatch,
        workers: &mut Workers,
        is_watched: bool,
        limit: Option<u64>,
    ) -> Self {
        let hardware = &device.hardware;
        let worker = workers.own.take().unwrap_or_else(|| Box::new(Worker::new(hardware)));
        if timed {
            if let Schedule::Random(seed) = device.schedule {
                dispatch.stagger(seed);
            }
            let seat = Seat::take(&device.scheduler, dispatch, *worker, is_watched, device.threads);
            return Self::Cycle(seat);
        }
        let threads =
            if is_watched || device.schedule != Schedule::Default { 1 } else { device.threads };
        let helpers = (threads as u64).min(dispatch.groups()) as usize - 1;
        let mut launch = FunctionalLaunch::new(Arc::clone(hardware), dispatch);
        if let Schedule::Random(seed) = device.schedule {
            launch.shuffle(seed);
        }
        let team = Team::new(launch, hardware, &workers.spare, limit);
        Self::Functional { worker: Some(worker), team: Arc::new(team), helpers }
    }

    fn run(&mut self, budget: u64, observer: Option<&mut dyn Observer>) -> Stop {
        let (worker, team, helpers) = match self {
            Self::Cycle(seat) => return seat.run(budget, observer),
            Self::Stepped(session) => return session.run_slice(budget, observer),
            Self::Functional { worker: None, .. } => return Stop::Done,
            Self::Functional { worker: Some(worker), team, helpers } => {
                (worker, team, std::mem::take(helpers))
            }
        };
        let budget = if helpers > 0 { budget.min(SOLO_SLICE) } else { budget };
        let stop = match team.launch.run(worker, budget, observer) {
            Stop::Done => team.wait(PROGRESS_INTERVAL),
            stop => stop,
        };
        if helpers > 0 && stop == Stop::BudgetSpent {
            pool::offer(team, helpers);
        }
        team.take_fault().map_or(stop, Stop::Fault)
    }

    /// Whether another workgroup can start before one ends.
    fn can_start_more(&self) -> bool {
        matches!(self, Self::Functional { team, .. } if team.launch.can_start_more())
    }

    fn progress(&self, groups: u64) -> Progress {
        let (groups_done, wave_instructions) = match self {
            Self::Cycle(seat) => seat.progress,
            Self::Stepped(session) => return session.progress(),
            Self::Functional { team, .. } => {
                (team.launch.groups_done(), team.launch.instructions())
            }
        };
        Progress { groups_done, groups, wave_instructions }
    }

    /// Stops the launch, and gives its worker back.
    fn halt(&mut self, workers: &mut Workers, stats: &mut LaunchStats) -> Result<Remains> {
        Ok(match self {
            Self::Stepped(session) => session.conclude(stats)?,
            Self::Cycle(seat) => seat.leave().map_or_else(Remains::default, |launch| {
                workers.own = Some(Box::new(launch.worker));
                let timing = Some((launch.cycles, launch.traffic));
                Remains { timing, positions: launch.positions, outputs: launch.outputs }
            }),
            Self::Functional { worker, team, .. } => {
                team.dismiss();
                workers.own = worker.take();
                let (positions, outputs) = (team.launch.positions(), team.launch.take_outputs());
                Remains { timing: None, positions, outputs }
            }
        })
    }
}

impl Drop for Engine {
    /// A callback that panics must not leave helpers running.
    fn drop(&mut self) {
        if let Self::Functional { team, .. } = self {
            team.dismiss();
        }
    }
}

/// Runs a dispatch to its end, and records its statistics.
pub(crate) fn run(
    subject: &Subject,
    hooks: &mut Hooks,
    dispatch: Dispatch,
    workers: &mut Workers,
) -> Result<LaunchStats> {
    Run::start(subject, hooks, dispatch, workers)?.finish()
}

/// A launch of the host's, with the kernels that it has enqueued so far. They share its limit and
/// its statistics.
pub(crate) struct Run<'a> {
    device: &'a DeviceState,
    stats: LaunchStats,
    /// The workgroups of the kernels that have ended.
    groups: u64,
    started: Instant,
    last_report: Instant,
    failure: Option<(StopCause, String)>,
}

impl<'a> Run<'a> {
    /// Runs the first kernel.
    pub fn start(
        subject: &Subject<'a>,
        hooks: &mut Hooks,
        dispatch: Dispatch,
        workers: &mut Workers,
    ) -> Result<Self> {
        let (device, [grid, group]) = (&*subject.device.0, dispatch.sizes());
        let stats = LaunchStats {
            name: subject.name.to_owned(),
            wave_instructions: 0,
            cycles: None,
            simulated_seconds: None,
            estimated: false,
            host_seconds: 0.0,
            grid,
            group,
            waves: 0,
            child_launches: 0,
            gpu: device.gpu.name.clone(),
            completed: false,
            counters: Default::default(),
            bottleneck: None,
        };
        let started = Instant::now();
        let mut this =
            Self { device, stats, groups: 0, started, last_report: started, failure: None };
        if let Some(log) = &mut hooks.outputs {
            **log = OutputLog::default();
        }
        this.drive(subject, hooks, dispatch, workers).map(|()| this)
    }

    pub fn add_child(
        &mut self,
        subject: &Subject,
        hooks: &mut Hooks,
        dispatch: Dispatch,
        workers: &mut Workers,
    ) -> Result<()> {
        self.stats.child_launches += 1;
        self.drive(subject, hooks, dispatch, workers)?;
        if let Some((_, report)) = &mut self.failure {
            let LaunchStats { name, child_launches, .. } = &self.stats;
            *report += &format!("\n  it is child launch {child_launches} of kernel `{name}`");
        }
        Ok(())
    }

    /// Ends the launch for a fault in what it enqueued.
    pub fn fail(&mut self, problem: impl Display) {
        let report = format!("kernel `{}` stopped in what it enqueued: {problem}", self.stats.name);
        self.failure.get_or_insert((StopCause::Enqueue, report));
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// The time since the start: simulated in the cycle engine, and otherwise the host's.
    pub fn nanoseconds(&self) -> u64 {
        match self.stats.cycles {
            Some(cycles) => cycles.saturating_mul(1000) / u64::from(self.device.gpu.clock_mhz),
            None => self.started.elapsed().as_nanos() as u64,
        }
    }

    /// Records the statistics.
    pub fn finish(self) -> Result<LaunchStats> {
        let Self { device, mut stats, failure, .. } = self;
        let hertz = f64::from(device.gpu.clock_mhz) * 1e6;
        stats.simulated_seconds = stats.cycles.map(|cycles| cycles as f64 / hertz);
        stats.estimated = stats.cycles.is_some() && device.gpu.has_estimated_latencies();
        stats.host_seconds = self.started.elapsed().as_secs_f64();
        stats.completed = failure.is_none();
        tracing::debug!("{stats:?}");
        let recorded = device.stats.as_ref().map_or(Ok(()), |file| file.add(&stats));
        match failure {
            Some((cause, report)) => Err(Error::Stopped { cause, report, stats: stats.into() }),
            None => recorded.map(|()| stats),
        }
    }

    fn drive(
        &mut self,
        subject: &Subject,
        hooks: &mut Hooks,
        dispatch: Dispatch,
        workers: &mut Workers,
    ) -> Result<()> {
        let (device, groups) = (self.device, dispatch.groups());
        self.stats.waves = self.stats.waves.saturating_add(dispatch.waves());
        let limit =
            device.max_instructions.map(|most| most.saturating_sub(self.stats.wave_instructions));
        let mut tracer = hooks.trace.as_mut().map(|out| Tracer::new(out, subject));
        let mut watcher = hooks.watch.as_deref_mut().map(|watch| Watcher::new(watch, subject));
        let timed = device.times(&self.stats.name);
        let profiler = device.profiler.as_ref().filter(|_| timed);
        let report = hooks.profile.as_deref_mut().filter(|report| timed && report.is_none());
        let mut profile = match report {
            Some(_) => Some(Profile::without_files(subject, &dispatch)),
            None => profiler.map_or(Ok(None), |profiler| profiler.start(subject, &dispatch))?,
        };
        let debugger = device.debugger.as_ref().filter(|debugger| debugger.wants(subject.name));
        let _turn = debugger.map(|_| lock(&DEBUGGED));
        let is_stepped = debugger.is_some() || hooks.session.is_some();
        let mut checked = (!is_stepped).then(|| CheckedLaunch::new(subject, &dispatch)).flatten();
        let is_watched =
            tracer.is_some() || profile.is_some() || watcher.is_some() || checked.is_some();
        let mut engine = match hooks.session.take() {
            Some(session) => Engine::Stepped(session),
            None if is_stepped => {
                let services = hooks.services.as_deref().cloned().unwrap_or_default();
                let (about, worker) = (About::new(subject, None), workers.own.take().map(|it| *it));
                Engine::Stepped(Session::start(about, services, dispatch, worker, limit)?.into())
            }
            None => Engine::new(device, timed, dispatch, workers, is_watched, limit),
        };
        let mut is_abandoned = false;
        if let Engine::Stepped(session) = &mut engine {
            is_abandoned = debugger.is_some_and(|debugger| debugger.debug(session).is_break());
            session.let_go(is_watched && !is_abandoned);
        }

        let mut stop = Stop::BudgetSpent;
        let ending = loop {
            let progress = engine.progress(groups);
            let budget = match (stop, budget(limit, progress.wave_instructions)) {
                _ if is_abandoned => break Ending::Interrupted,
                (Stop::Fault(fault), _) => break Ending::Fault(fault),
                (_, None) => break Ending::Limit,
                (Stop::BudgetSpent, Some(budget)) if checked.is_some() => budget.min(CHECKED_SLICE),
                (Stop::BudgetSpent, Some(budget)) => budget,
                _ => break Ending::Done,
            };
            if let Some(callback) = &mut hooks.on_progress
                && self.last_report.elapsed() >= PROGRESS_INTERVAL
            {
                self.last_report = Instant::now();
                if callback(self.after_earlier_kernels(progress)).is_break() {
                    break Ending::Interrupted;
                }
            }
            let mut observers: Vec<&mut dyn Observer> = Vec::new();
            observers.extend(tracer.as_mut().map(|tracer| tracer as _));
            observers.extend(profile.as_mut().map(|profile| &mut profile.collector as _));
            observers.extend(watcher.as_mut().map(|watcher| watcher as _));
            observers.extend(checked.as_mut().map(|checked| &mut checked.checker as _));
            stop = match &mut observers[..] {
                [] => engine.run(budget, None),
                [only] => engine.run(budget, Some(*only)),
                _ => engine.run(budget, Some(&mut observers)),
            };
            tracer.as_mut().map_or(Ok(()), Tracer::flush).map_err(Error::Trace)?;
            if let (Some(checked), Stop::BudgetSpent) = (&mut checked, &stop)
                && checked.review(engine.can_start_more())?
            {
                break Ending::Deadlock;
            }
            if matches!(&engine, Engine::Stepped(session) if session.is_in_deadlock()) {
                break Ending::Deadlock;
            }
        };

        let Remains { timing, positions, outputs } = engine.halt(workers, &mut self.stats)?;
        checked.map_or(Ok(()), |checked| checked.finish(&mut self.stats))?;
        let cycles = timing.map(|(cycles, _)| cycles);
        if let Some(log) = &mut hooks.outputs {
            let room = OutputLog::LIMIT - log.outputs.len();
            log.dropped += outputs.dropped + outputs.outputs.len().saturating_sub(room) as u64;
            log.outputs.extend(outputs.outputs.into_iter().take(room));
        }
        let progress = self.after_earlier_kernels(engine.progress(groups));
        (self.groups, self.stats.wave_instructions) = (progress.groups, progress.wave_instructions);
        self.stats.cycles = cycles.map(|cycles| cycles + self.stats.cycles.unwrap_or(0));
        if let Some((_, traffic)) = &timing {
            memory_counters(traffic, &mut self.stats.counters);
        }
        if let (Some(profile), Some(cycles), Ending::Done) = (profile, cycles, &ending) {
            profile.finish(subject, cycles, &mut self.stats, report)?;
        }
        self.failure = ending.report(subject, progress, positions);
        Ok(())
    }

    fn after_earlier_kernels(&self, progress: Progress) -> Progress {
        Progress {
            groups_done: progress.groups_done.saturating_add(self.groups),
            groups: progress.groups.saturating_add(self.groups),
            wave_instructions: progress.wave_instructions + self.stats.wave_instructions,
        }
    }
}
