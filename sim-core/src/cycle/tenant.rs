//! The launches that share the cycle engine's GPU, and what each has had of it.

use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use gcnsim_memory::timing::{Hierarchy, Traffic};

use super::ahead::Feed;
use super::crew::Crew;
use super::dispatcher::Groups;
use crate::dispatch::confinement::array_of;
use crate::group::Group;
use crate::launch::Launch;
use crate::{Dispatch, Hardware, OutputLog, WavePosition, Worker};

/// Names a launch of a [`CycleEngine`](super::CycleEngine) until it is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LaunchId(u32);

/// A launch that has left the cycle engine.
#[non_exhaustive]
pub struct TimedLaunch {
    /// Shader cycles from its submission to the end of the last group that has ended.
    pub cycles: u64,
    /// What the memory system has done for it.
    pub traffic: Traffic,
    /// Where the waves stood that had started and not ended.
    pub positions: Vec<WavePosition>,
    /// Its exports and messages.
    pub outputs: OutputLog,
    /// The worker that it came with.
    pub worker: Worker,
}

/// A launch of fewer waves gains nothing by running ahead.
const FEWEST_AHEAD: u64 = 64;

/// When a launch's instructions run.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a tenant is boxed")]
pub(crate) enum Execution {
    /// Each at its cycle. `spare` is the room of groups that have ended.
    Live {
        worker: Worker,
        groups: Groups,
        spare: Vec<Group>,
    },
    Ahead(Feed),
}

impl Execution {
    fn choose(launch: &Launch, groups: Groups, mut worker: Worker, is_watched: bool) -> Self {
        let dispatch = &launch.dispatch;
        // A random schedule is there to show races.
        if !is_watched && dispatch.stagger.is_none() && dispatch.waves() >= FEWEST_AHEAD {
            worker.prepare(launch);
            if worker.code.is_independent(dispatch, &mut worker.memory) {
                return Self::Ahead(Feed::new(launch, worker, groups));
            }
        }
        Self::Live { worker, groups, spare: Vec::new() }
    }
}

#[derive(Clone)]
pub(crate) struct Tenant {
    pub launch: Launch,
    pub execution: Execution,
    /// The units that its first groups go to on an idle GPU.
    pub places: Arc<[u32]>,
    pub has_arrived: bool,
    pub resident: u32,
    pub groups_done: u64,
    pub end_clock: u64,
    /// Its groups in each shader array.
    in_arrays: Vec<u32>,
    pub traffic: Traffic,
}

impl Tenant {
    pub fn new(
        hardware: &Arc<Hardware>,
        dispatch: Dispatch,
        (worker, is_watched): (Worker, bool),
        [submitted, arrival]: [u64; 2],
    ) -> Self {
        let gpu = &hardware.gpu;
        // Other launches may hold the first places of a small one, so it knows all the units.
        let first = dispatch.resident_groups as usize;
        let places = dispatch.idle_places(gpu).take(first.max(dispatch.units.len()));
        let places: Arc<[u32]> = places.map(|(unit, _)| unit).collect();
        let groups = Groups::new(gpu, &dispatch, &places[..first.min(places.len())]);
        let mut launch = Launch::new(Arc::clone(hardware), dispatch);
        launch.start_clock = submitted;
        Self {
            execution: Execution::choose(&launch, groups, worker, is_watched),
            launch,
            places,
            has_arrived: false,
            resident: 0,
            groups_done: 0,
            end_clock: arrival,
            in_arrays: vec![0; (gpu.shader_engines * gpu.arrays_per_engine) as usize],
            traffic: Traffic::default(),
        }
    }

    pub fn is_done(&self) -> bool {
        self.groups_done == self.launch.dispatch.groups()
    }

    pub fn is_far_from_end(&self) -> bool {
        let dispatch = &self.launch.dispatch;
        let resident = u64::from(dispatch.resident_groups);
        (2 * resident..dispatch.groups().saturating_sub(3 * resident)).contains(&self.groups_done)
    }

    pub fn wants_room(&self) -> bool {
        let dispatch = &self.launch.dispatch;
        self.has_arrived
            && self.resident < dispatch.resident_groups
            && self.groups_done + u64::from(self.resident) < dispatch.groups()
    }

    /// Whether its own masks and limits allow one more group on this unit.
    pub fn may_use(&self, unit: u32) -> bool {
        let (gpu, dispatch) = (&self.launch.hardware.gpu, &self.launch.dispatch);
        self.wants_room()
            && self.in_arrays[array_of(gpu, unit)] < dispatch.groups_per_array
            && dispatch.units.binary_search(&unit).is_ok()
    }

    /// The next group for a unit's die, if there is one.
    pub fn start_group(&mut self, unit: u32, now: u64) -> Option<Crew> {
        let Self { launch, resident, .. } = self;
        let crew = match &mut self.execution {
            Execution::Live { groups, spare, .. } => {
                let number = groups.take(unit)?;
                let mut group = spare.pop().unwrap_or_else(|| Group::new(launch, *resident));
                group.start(&launch.dispatch, number, now);
                Crew::Live(group)
            }
            Execution::Ahead(feed) => {
                Crew::Taped(feed.start_group(unit, *resident, &launch.dispatch)?)
            }
        };
        self.resident += 1;
        self.in_arrays[array_of(&self.launch.hardware.gpu, unit)] += 1;
        Some(crew)
    }

    pub fn end_group(&mut self, crew: Crew, unit: u32, now: u64) {
        match (crew, &mut self.execution) {
            (Crew::Live(group), Execution::Live { spare, .. }) => spare.push(group),
            (Crew::Taped(reel), Execution::Ahead(feed)) => feed.end_group(reel),
            _ => unreachable!("a group runs as its launch does"),
        }
        self.resident -= 1;
        self.in_arrays[array_of(&self.launch.hardware.gpu, unit)] -= 1;
        self.groups_done += 1;
        self.end_clock = self.end_clock.max(now);
    }

    /// `evicted` are its groups that had not ended.
    pub fn leave(self, evicted: Vec<Crew>) -> TimedLaunch {
        let mut positions = Vec::new();
        evicted.iter().for_each(|crew| crew.add_positions(&mut positions));
        let Self { launch, execution, traffic, end_clock, .. } = self;
        let worker = match execution {
            Execution::Live { worker, spare, .. } => {
                spare.into_iter().for_each(|group| group.retire(&launch));
                worker
            }
            Execution::Ahead(feed) => feed.leave(),
        };
        TimedLaunch {
            cycles: end_clock - launch.start_clock,
            traffic,
            positions,
            outputs: launch.take_outputs(),
            worker,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Tenants {
    slots: Vec<Option<Box<Tenant>>>,
    count: usize,
    /// The one whose traffic the caches count, and the run's instructions before its turn.
    selected: Option<(LaunchId, u64)>,
}

impl Tenants {
    pub fn add(&mut self, tenant: Tenant) -> LaunchId {
        if let (1, Some(only)) = (self.count, self.slots.iter_mut().flatten().next())
            && let Execution::Ahead(feed) = &mut only.execution
        {
            feed.go_on_alone();
        }
        let slot = self.slots.iter().position(Option::is_none).unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[slot] = Some(Box::new(tenant));
        self.count += 1;
        LaunchId(slot as u32)
    }

    pub fn remove(&mut self, id: LaunchId) -> Tenant {
        self.count -= 1;
        self.selected = None;
        *self.slots[id.0 as usize].take().expect("a launch is removed once")
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn only(&self) -> Option<&Tenant> {
        self.slots.iter().find_map(Option::as_deref).filter(|_| self.count == 1)
    }

    /// All of them, in a circle that ends with `last`.
    pub fn ids_after(&self, last: LaunchId) -> Vec<LaunchId> {
        let slots = self.slots.len() as u32;
        let circle = (1..=slots).map(|ahead| (last.0 + ahead) % slots);
        circle.filter(|&slot| self.slots[slot as usize].is_some()).map(LaunchId).collect()
    }

    pub fn resume(&mut self) {
        self.live_workers().for_each(|(launch, worker)| worker.prepare(launch));
    }

    pub fn pause(&mut self, caches: &Hierarchy, executed: u64) {
        self.settle_account(caches, executed);
        self.live_workers().for_each(|(_, worker)| worker.rest());
    }

    pub fn live_workers(&mut self) -> impl Iterator<Item = (&Launch, &mut Worker)> {
        self.slots.iter_mut().flatten().filter_map(|tenant| match &mut tenant.execution {
            Execution::Live { worker, .. } => Some((&tenant.launch, worker)),
            Execution::Ahead(_) => None,
        })
    }

    /// Charges instructions and traffic to this launch from now on.
    #[inline(always)]
    pub fn select(&mut self, id: LaunchId, caches: &mut Hierarchy, executed: u64) -> &mut Tenant {
        if self.selected.is_none_or(|(selected, _)| selected != id) {
            self.settle_account(caches, executed);
            caches.traffic = self[id].traffic;
            self.selected = Some((id, executed));
        }
        &mut self[id]
    }

    #[cold]
    fn settle_account(&mut self, caches: &Hierarchy, executed: u64) {
        if let Some((id, before)) = self.selected.take() {
            self[id].traffic = caches.traffic;
            self[id].launch.instructions.fetch_add(executed - before, Ordering::Relaxed);
        }
    }
}

impl Index<LaunchId> for Tenants {
    type Output = Tenant;

    fn index(&self, id: LaunchId) -> &Tenant {
        self.slots[id.0 as usize].as_ref().expect("the launch has not been removed")
    }
}

impl IndexMut<LaunchId> for Tenants {
    #[inline(always)]
    fn index_mut(&mut self, id: LaunchId) -> &mut Tenant {
        self.slots[id.0 as usize].as_mut().expect("the launch has not been removed")
    }
}
