//! The cycle engine: the same operations as the functional one, each at the cycle of its issue.
//!
//! The compute unit that is furthest behind runs next, and runs ahead on its own for a while. So
//! does each wave within its unit. Launches share the units as far as those have room.

mod agenda;
mod ahead;
mod burst;
mod compute_unit;
mod counters;
mod crew;
mod dispatcher;
mod live;
mod pipelines;
mod placing;
mod resident;
mod simd;
mod tenant;
mod topology;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

pub use ahead::CycleHelper;
use compute_unit::{ComputeUnit, Halt, Run, Window};
use dispatcher::ShaderEngines;
use gcnsim_memory::timing::Hierarchy;
use tenant::{Execution, Tenant, Tenants};
pub use tenant::{LaunchId, TimedLaunch};
pub(crate) use topology::placement;

use crate::group::Group;
use crate::hardware::lock;
use crate::launch::Launch;
use crate::timing::Exposure;
use crate::{Dispatch, Hardware, Observer, Stop, Worker};

/// How many L2 latencies a unit runs ahead at most with plain accesses, and with none.
const SHARED_REACH: u64 = 8;
const PRIVATE_REACH: u64 = 256;
/// Plain accesses are out of order by at most this fraction of the launch's time so far.
const AGE_PER_REACH: u64 = 32;

/// What is due at some cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Due {
    /// A launch reaches the dispatcher.
    Arrival(LaunchId),
    /// The unit with this index goes on.
    Unit(u32),
}

/// The cycle engine, with the launches that are in flight. The same launches, added between the
/// same ends of others, take the same cycles on every run.
#[derive(Clone)]
pub struct CycleEngine {
    hardware: Arc<Hardware>,
    tenants: Tenants,
    /// Those that have got a group since the GPU was idle.
    units: Vec<ComputeUnit>,
    /// For each unit's number, its index there.
    unit_indices: Vec<Option<u32>>,
    shader_engines: ShaderEngines,
    events: BinaryHeap<Reverse<(u64, Due)>>,
    /// The unit that a spent budget interrupted, and the cycle at which it began.
    interrupted: Option<(u64, Due)>,
    latest_arrival: u64,
    /// The shader clock at which the last run returned.
    present: u64,
    elapsed: u64,
}

impl CycleEngine {
    /// An idle GPU.
    pub fn new(hardware: Arc<Hardware>) -> Self {
        Self {
            tenants: Tenants::default(),
            units: Vec::new(),
            unit_indices: vec![None; hardware.gpu.compute_units as usize],
            shader_engines: ShaderEngines::new(&hardware.gpu),
            events: BinaryHeap::new(),
            interrupted: None,
            latest_arrival: 0,
            present: 0,
            elapsed: 0,
            hardware,
        }
    }

    /// Submits a launch at the present cycle. [`remove`](Self::remove) gives the worker back.
    pub fn add(&mut self, dispatch: Dispatch, worker: Worker) -> LaunchId {
        self.submit(dispatch, worker, true)
    }

    /// The same for a launch whose waves no observer is to see, which may run them ahead of their
    /// time. That takes the same cycles, unless a data race decides what they do. Also gives the
    /// part that a second thread can take, if there is one.
    pub fn add_unwatched(
        &mut self,
        dispatch: Dispatch,
        worker: Worker,
    ) -> (LaunchId, Option<CycleHelper>) {
        let id = self.submit(dispatch, worker, false);
        match self.tenants.only().map(|tenant| &tenant.execution) {
            Some(Execution::Ahead(feed)) => (id, Some(feed.helper())),
            _ => (id, None),
        }
    }

    fn submit(&mut self, dispatch: Dispatch, worker: Worker, is_watched: bool) -> LaunchId {
        if self.is_idle() {
            self.present = self.present.max(self.hardware.clock());
        }
        let arrival = self.present + u64::from(self.hardware.gpu.latency.launch);
        let tenant =
            Tenant::new(&self.hardware, dispatch, (worker, is_watched), [self.present, arrival]);
        let id = self.tenants.add(tenant);
        self.events.push(Reverse((arrival, Due::Arrival(id))));
        id
    }

    /// Whether it has no launch.
    pub fn is_idle(&self) -> bool {
        self.tenants.count() == 0
    }

    /// Runs about `budget` instructions at most. If a launch ends or faults, gives that one, which
    /// must be removed before the next run. The observer sees the waves of all launches
    /// that came by [`add`](Self::add).
    pub fn run(
        &mut self,
        budget: u64,
        observer: Option<&mut dyn Observer>,
    ) -> Option<(LaunchId, Stop)> {
        self.advance::<false>(budget, observer)
    }

    /// The same, until [`Observer::stops_before`] says so.
    pub(crate) fn run_stepped(&mut self, observer: &mut dyn Observer) -> Option<(LaunchId, Stop)> {
        self.advance::<true>(u64::MAX, Some(observer))
    }

    pub(crate) fn tenant(&self, id: LaunchId) -> &Tenant {
        &self.tenants[id]
    }

    /// Of its only launch, which is watched.
    pub(crate) fn parts(&mut self) -> (&Launch, &mut Worker) {
        self.tenants.live_workers().next().expect("there is such a launch")
    }

    /// The groups of that launch, with those that have ended and left their room.
    pub(crate) fn groups(&self, id: LaunchId) -> impl Iterator<Item = &Group> {
        let spare = match &self.tenants[id].execution {
            Execution::Live { spare, .. } => &spare[..],
            Execution::Ahead(_) => &[],
        };
        self.units.iter().flat_map(ComputeUnit::groups).chain(spare)
    }

    fn advance<const STEPPED: bool>(
        &mut self,
        budget: u64,
        observer: Option<&mut dyn Observer>,
    ) -> Option<(LaunchId, Stop)> {
        let hardware = Arc::clone(&self.hardware);
        let mut caches = lock(&hardware.caches);
        let caches = caches.get_or_insert_with(|| Hierarchy::new(hardware.gpu.memory.clone()));
        let (latency, words) = (hardware.gpu.latency, Vec::new());
        let mut run = Run { observer, latency, words, executed: 0, budget };
        self.tenants.resume();
        let (mut now, ended) = self.run_units::<STEPPED>(caches, &mut run);
        if let Some((id, Stop::Done)) = ended {
            let tenant = self.tenants.select(id, caches, run.executed);
            tenant.end_clock = caches.release(tenant.end_clock);
            now = tenant.end_clock;
        }
        self.tenants.pause(caches, run.executed);
        self.elapsed += now.saturating_sub(self.present);
        self.present = self.present.max(now);
        hardware.advance_clock(now);
        ended
    }

    /// The cycles in which there has been a launch.
    pub fn elapsed(&self) -> u64 {
        self.elapsed
    }

    /// How many workgroups of a launch have ended, and how many wave instructions it has run.
    pub fn progress(&self, id: LaunchId) -> (u64, u64) {
        let tenant = &self.tenants[id];
        (tenant.groups_done, tenant.launch.instructions())
    }

    /// Takes a launch off the GPU, whether it has ended or not.
    pub fn remove(&mut self, id: LaunchId) -> TimedLaunch {
        let evicted: Vec<_> = self.units.iter_mut().flat_map(|unit| unit.evict(id)).collect();
        let launch = self.tenants.remove(id).leave(evicted);
        self.events.retain(|event| event.0.1 != Due::Arrival(id));
        if self.is_idle() {
            self.units.drain(..).for_each(|unit| self.unit_indices[unit.number as usize] = None);
            self.events.clear();
            self.interrupted = None;
        }
        for id in self.tenants.ids_after(id) {
            self.fill(id, self.present);
        }
        launch
    }

    /// Gives the cycle that all units have reached, and the launch that stopped the run.
    fn run_units<const STEPPED: bool>(
        &mut self,
        caches: &mut Hierarchy,
        run: &mut Run,
    ) -> (u64, Option<(LaunchId, Stop)>) {
        while let Some((now, due)) = self.interrupted.take().or_else(|| Some(self.events.pop()?.0))
        {
            let unit = match due {
                Due::Arrival(id) => {
                    self.arrive(id, now);
                    continue;
                }
                // A unit that got new waves has had its turn sooner.
                Due::Unit(unit) if self.units[unit as usize].due != Some(now) => continue,
                Due::Unit(unit) => unit as usize,
            };
            if let Some(id) = self.replace_ended_group(unit, [now; 2]) {
                self.interrupted = Some((now, due));
                return (now, Some((id, Stop::Done)));
            }
            let window = self.window(now);
            let next = loop {
                match self.units[unit].run_ahead::<STEPPED>(window, &mut self.tenants, caches, run)
                {
                    Halt::Idle => break None,
                    // Far from the end of the grid, it matters little which unit gets which group.
                    Halt::GroupEnded(cycle)
                        if cycle < window.ends[Exposure::Shared as usize]
                            && self.tenants.only().is_some_and(Tenant::is_far_from_end) =>
                    {
                        self.replace_ended_group(unit, [now, cycle]);
                    }
                    Halt::Ahead(cycle) | Halt::GroupEnded(cycle) => break Some(cycle),
                    Halt::BudgetSpent => {
                        self.interrupted = Some((now, due));
                        return (now, None);
                    }
                    Halt::Fault(id, fault) => {
                        self.interrupted = Some((now, due));
                        return (now, Some((id, Stop::Fault(fault))));
                    }
                }
            };
            self.units[unit].due = next;
            self.events.extend(next.map(|cycle| Reverse((cycle, due))));
        }
        assert!(self.is_idle(), "a launch that has not ended has work on some unit");
        (self.present, None)
    }

    /// No unit can see another's coherent access out of its order, as that takes an L2 latency.
    /// Plain ones may be further apart, since staying on a unit keeps its waves in the host's caches.
    /// Among several launches a unit stays as near, since it may get another's group at any time.
    fn window(&self, now: u64) -> Window {
        let latency = u64::from(self.hardware.gpu.memory.l2_latency);
        let age = now.saturating_sub(self.latest_arrival);
        let shared = (age / AGE_PER_REACH).clamp(latency, SHARED_REACH * latency);
        let private = if self.tenants.count() == 1 { PRIVATE_REACH * latency } else { shared };
        Window { now, ends: [private, shared, shared, latency].map(|reach| now + reach) }
    }
}
