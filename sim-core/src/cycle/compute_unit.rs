//! A compute unit: four SIMDs that take turns to issue, and the workgroups that they hold.

use gcnsim_isa::WaitCounts;
use gcnsim_memory::timing::Hierarchy;
use gcnsim_memory::{lanes_of, prefetch};

use super::agenda::{Agenda, Turn};
use super::ahead::{Reel, Replay};
use super::burst::{Burst, Outcome, Progress};
use super::counters::Completion;
use super::crew::Crew;
use super::live::Live;
use super::pipelines::Pipelines;
use super::placement;
use super::resident::{Resident, Supply, turn};
use super::simd::{SLOTS, Simd};
use super::tenant::{Execution, LaunchId, Tenant, Tenants};
use crate::code::Surroundings;
use crate::dispatch::{Resources, SIMDS};
use crate::group::Group;
use crate::timing::{Exposure, ISSUE_PERIOD};
use crate::wave::{Activity, Wave};
use crate::{Dispatch, Fault, Gpu, Latencies, Observer, Stall, Worker};

/// What one call of [`super::CycleEngine::run`] brings along.
pub(super) struct Run<'a> {
    pub observer: Option<&'a mut dyn Observer>,
    pub latency: Latencies,
    /// Room for the record of one access.
    pub words: Vec<u64>,
    pub executed: u64,
    pub budget: u64,
}

/// How far a unit may run.
#[derive(Clone, Copy)]
pub(super) struct Window {
    /// The cycle that all units have reached.
    pub now: u64,
    /// For each [`Exposure`], the cycle at which such an instruction must wait for the other units.
    pub ends: [u64; Exposure::COUNT],
}

/// Why a unit stopped running ahead.
pub(super) enum Halt {
    Idle,
    /// Its next instruction is ready at this cycle.
    Ahead(u64),
    /// [`ComputeUnit::ended`] has a group.
    GroupEnded(u64),
    BudgetSpent,
    Fault(LaunchId, Box<Fault>),
}

/// A workgroup on a unit.
#[derive(Clone, Debug)]
struct Lodger {
    launch: LaunchId,
    crew: Crew,
    holds: Resources,
    /// For each SIMD, the slots of its waves that have not ended.
    slots: [u16; SIMDS as usize],
    /// Those waves, less the ones at the barrier.
    running: u32,
    /// The latest cycle at which a wave came to the barrier or ended.
    settled_at: u64,
}

#[derive(Clone, Debug)]
pub(super) struct ComputeUnit {
    pub number: u32,
    agenda: Agenda,
    simds: [Simd; SIMDS as usize],
    lodgers: Vec<Option<Lodger>>,
    /// A group that has just ended, until the dispatcher takes it.
    pub ended: Option<(LaunchId, Crew)>,
    /// The cycle of its next turn, unless it is idle.
    pub due: Option<u64>,
    next_simd: usize,
    /// Runs of waves in its last turn.
    bursts: u32,
    /// The largest values of the wait counters.
    most: WaitCounts,
    pipelines: Pipelines,
    /// In a stepped launch, how far the first wave of the agenda had come when it was stopped.
    paused: Option<Progress>,
}

impl ComputeUnit {
    pub fn new(number: u32, gpu: &Gpu) -> Self {
        Self {
            number,
            agenda: Agenda::default(),
            simds: Default::default(),
            lodgers: Vec::new(),
            ended: None,
            due: None,
            next_simd: 0,
            bursts: 0,
            most: WaitCounts::limits(gpu.target),
            pipelines: Pipelines::default(),
            paused: None,
        }
    }

    /// Whether one more group of a launch fits beside those that are here.
    pub fn has_room(&self, launch: LaunchId, dispatch: &Dispatch, gpu: &Gpu) -> bool {
        let lodgers = self.lodgers.iter().flatten();
        let own = lodgers.clone().filter(|lodger| lodger.launch == launch).count();
        let held = lodgers.fold(dispatch.group_resources(), |sum, lodger| sum + lodger.holds);
        self.ended.is_none()
            && own < dispatch.occupancy.groups_per_cu as usize
            && held.fit(Resources::of_unit(gpu))
    }

    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        let lodged = self.lodgers.iter().flatten().map(|lodger| &lodger.crew);
        lodged.chain(self.ended.iter().map(|(_, crew)| crew)).filter_map(Crew::group)
    }

    /// Takes out the groups of a launch, wherever their waves stand.
    pub fn evict(&mut self, launch: LaunchId) -> Vec<Crew> {
        self.ended.take_if(|(owner, _)| *owner == launch);
        let is_own = |lodger: &mut Lodger| lodger.launch == launch;
        let evicted: Vec<_> =
            self.lodgers.iter_mut().filter_map(|place| place.take_if(is_own)).collect();
        for (simd, slots) in evicted.iter().flat_map(|lodger| lodger.slots.into_iter().enumerate())
        {
            self.simds[simd].taken &= !slots;
            lanes_of(slots.into()).for_each(|slot| self.agenda.cancel(simd, slot));
        }
        evicted.into_iter().map(|lodger| lodger.crew).collect()
    }

    /// Gives each wave of a group a slot on the SIMD with the fewest waves, from its cycle in `starts`.
    pub fn admit(
        &mut self,
        (launch, mut crew): (LaunchId, Crew),
        starts: impl Iterator<Item = u64>,
        gpu: &Gpu,
        dispatch: &Dispatch,
    ) {
        let place = self.lodgers.iter().position(Option::is_none).unwrap_or_else(|| {
            self.lodgers.push(None);
            self.lodgers.len() - 1
        });
        let (mut slots, mut running) = ([0; _], 0);
        let on_unit = placement(gpu, dispatch, self.number, place as u32);
        for start in starts {
            let in_turn = (0..self.simds.len()).map(|ahead| (self.next_simd + ahead) % 4);
            let simd = in_turn.min_by_key(|&simd| self.simds[simd].waves()).unwrap_or(0);
            self.next_simd = simd + 1;
            let slot = self.simds[simd].admit(place as u8, running as u8, turn(simd, start));
            if let Crew::Live(group) = &mut crew {
                let control = &mut group.waves[running as usize].control;
                (control.clock, control.placement) = (start, on_unit(simd as u32, slot as u32));
            }
            self.agenda.book(&self.simds[simd].residents[slot], slot);
            slots[simd] |= 1 << slot;
            running += 1;
        }
        let holds = dispatch.group_resources();
        self.lodgers[place] = Some(Lodger { launch, crew, holds, slots, running, settled_at: 0 });
    }

    /// Runs waves in the order in which they become ready.
    pub fn run_ahead<const STEPPED: bool>(
        &mut self,
        window: Window,
        tenants: &mut Tenants,
        caches: &mut Hierarchy,
        Run { observer, latency, words, executed, budget }: &mut Run,
    ) -> Halt {
        let (unit, now) = (self.number, window.now);
        let supply = &mut Supply { caches, latency, unit, now, most: self.most };
        let mut refreshed = None;
        let mut cold = self.prefetch_waves(supply.caches);
        while let Some(Turn { cycle: began, simd, slot }) = self.agenda.first() {
            let paused = if STEPPED { self.paused.take() } else { None };
            let exposure = self.simds[simd].residents[slot].exposure;
            if paused.is_none() && began >= window.ends[exposure as usize] {
                return Halt::Ahead(began);
            }
            if executed >= budget {
                return Halt::BudgetSpent;
            }
            self.bursts += 1;
            if !STEPPED && cold != 0 {
                self.agenda.cancel(simd, slot);
                self.prefetch_next_wave(&mut cold);
            }
            let Simd { queues, residents, .. } = &mut self.simds[simd];
            let resident = &mut residents[slot];
            let (place, wave) = (usize::from(resident.group), usize::from(resident.wave));
            let lodger = self.lodgers[place].as_mut().expect("a wave has a group");
            let Tenant { launch, execution, .. } =
                tenants.select(lodger.launch, supply.caches, *executed);
            let (pipelines, progress) = (&mut self.pipelines, paused.unwrap_or_default());
            let mut burst = Burst { resident, queues, pipelines, supply, began, progress };
            let outcome = match (&mut lodger.crew, execution) {
                (Crew::Taped(reel), Execution::Ahead(feed)) if !STEPPED => {
                    let mut source = Replay::new(feed, reel, wave, *executed);
                    let outcome = burst.run(&mut source, &window.ends);
                    *executed = source.executed;
                    if matches!(outcome, Ok(Outcome::Waits)) {
                        source.expect_access(supply.caches, unit);
                    }
                    outcome
                }
                (Crew::Live(group), Execution::Live { worker: Worker { code, memory }, .. }) => {
                    if refreshed.replace(lodger.launch) != Some(lodger.launch) {
                        code.refresh(memory);
                    }
                    let (wave, lds) = group.wave_and_lds(wave);
                    let around =
                        Surroundings { launch, memory, lds, executed: *executed, polls: 0 };
                    let (observer, slot) = (observer.as_deref_mut(), slot as u8);
                    let mut source = Live::<STEPPED> { wave, slot, code, around, observer, words };
                    let outcome = burst.run(&mut source, &window.ends);
                    *executed = source.around.executed;
                    outcome
                }
                _ => unreachable!("a group runs as its launch does"),
            };
            match outcome {
                Ok(Outcome::Waits) => self.agenda.book(resident, slot),
                Ok(Outcome::Settles(activity, cycle)) => {
                    self.agenda.cancel(simd, slot);
                    if activity == Activity::Ended {
                        self.simds[simd].taken &= !(1 << slot);
                        lodger.slots[simd] &= !(1 << slot);
                    }
                    if let Some(ended_at) = self.settle(place, cycle) {
                        return Halt::GroupEnded(ended_at);
                    }
                }
                Ok(Outcome::Stopped(progress)) => {
                    self.paused = Some(progress);
                    return Halt::BudgetSpent;
                }
                Err(fault) => return Halt::Fault(lodger.launch, fault),
            }
        }
        Halt::Idle
    }

    /// The other units have pushed this one out of the host's caches. If it is likely to run many of
    /// its waves, brings in the heads of them all. Gives the waves whose registers are worth a prefetch.
    fn prefetch_waves(&mut self, caches: &Hierarchy) -> u64 {
        let waves: u32 = self.simds.iter().map(Simd::waves).sum();
        let bursts = std::mem::take(&mut self.bursts);
        if 4 * bursts < waves.max(8) {
            return 0;
        }
        prefetch(&self.agenda);
        prefetch(&self.lodgers[..]);
        self.simds.iter().for_each(|simd| prefetch(&simd.residents[..]));
        caches.expect_unit(self.number);
        let crews = self.lodgers.iter().flatten().map(|lodger| &lodger.crew);
        crews.clone().filter_map(Crew::reel).for_each(Reel::prefetch_tapes);
        crews.clone().filter_map(Crew::reel).for_each(Reel::prefetch_words);
        let mut groups = crews.filter_map(Crew::group).peekable();
        if bursts < waves || groups.peek().is_none() {
            return 0;
        }
        groups.flat_map(|group| &group.waves).for_each(Wave::prefetch_scalars);
        u64::MAX
    }

    #[inline(always)]
    fn prefetch_next_wave(&self, cold: &mut u64) {
        let Some(Turn { simd, slot, .. }) = self.agenda.first() else { return };
        let bit = 1 << (SLOTS * simd + slot);
        if *cold & bit != 0 {
            *cold &= !bit;
            let Resident { group, wave, .. } = self.simds[simd].residents[slot];
            let lodger = self.lodgers[usize::from(group)].as_ref();
            let group = lodger.and_then(|lodger| lodger.crew.group());
            group.inspect(|group| group.waves[usize::from(wave)].prefetch_vectors());
        }
    }

    /// Takes note that a wave of a group has come to the barrier or ended. If it was the last,
    /// opens the barrier, or takes the group out and says when it ended.
    fn settle(&mut self, place: usize, cycle: u64) -> Option<u64> {
        let lodger = self.lodgers[place].as_mut()?;
        lodger.running -= 1;
        lodger.settled_at = lodger.settled_at.max(cycle);
        let settled_at = lodger.settled_at;
        if lodger.running > 0 {
            return None;
        }
        if lodger.slots == [0; _] {
            self.ended = self.lodgers[place].take().map(|lodger| (lodger.launch, lodger.crew));
            return Some(settled_at);
        }
        lodger.crew.open_barrier();
        for (simd, slots) in self.simds.iter_mut().zip(lodger.slots) {
            for slot in lanes_of(slots.into()) {
                let resident = &mut simd.residents[slot];
                resident.wait_for(Completion::new(settled_at + ISSUE_PERIOD, Stall::Barrier));
                self.agenda.book(resident, slot);
                lodger.running += 1;
            }
        }
        None
    }
}
