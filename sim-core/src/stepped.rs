//! A launch that stops before any instruction, and can be copied there: what a debugger stands on.
//!
//! In either engine the order of its instructions is the same wherever it is stopped.

use std::sync::Arc;

use gcnsim_isa::{Class, Instruction, WaitCounts};
use gcnsim_memory::timing::{Hierarchy, Traffic};
use serde::{Deserialize, Serialize};

use crate::code::Surroundings;
use crate::dispatch::SavedDispatch;
use crate::functional::{SavedTurns, Turns};
use crate::group::{Group, LATEST_CLOCK};
use crate::hardware::lock;
use crate::launch::Launch;
use crate::semantics::{GlobalShare, read_hardware_register};
use crate::timing::{Counting, Timing};
use crate::{
    CycleEngine, Dispatch, DispatchError, Executed, Gpu, Hardware, LaunchId, MemoryAccess,
    Observer, OutputLog, Stop, Upcoming, Wave, WaveId, WavePosition, Worker,
};

/// A cache's model takes about this fraction of the cache's size.
const CACHE_BYTES_PER_BYTE: u64 = 8;

/// A launch on one thread, which asks [`Observer::stops_before`] for each instruction.
pub struct SteppedLaunch {
    engine: Engine,
    /// No earlier launch has left anything in the caches.
    started_cold: bool,
}

#[derive(Clone)]
enum Engine {
    Functional(Box<Turns>),
    Cycle(Box<CycleEngine>, LaunchId),
}

/// All of a [`SteppedLaunch`] at one moment, but for device memory.
pub struct Snapshot {
    engine: Engine,
    global_share: GlobalShare,
    caches: Option<Hierarchy>,
}

/// A [`Snapshot`] for a file. Its fields' names are part of the format of checkpoints.
#[derive(Serialize, Deserialize)]
pub struct SavedLaunch {
    dispatch: SavedDispatch,
    start_clock: u64,
    global_share: GlobalShare,
    /// None in the cycle engine, which starts afresh.
    turns: Option<SavedTurns>,
}

impl Engine {
    fn launch(&self) -> &Launch {
        match self {
            Self::Functional(turns) => turns.launch(),
            Self::Cycle(engine, id) => &engine.tenant(*id).launch,
        }
    }

    fn parts(&mut self) -> (&Launch, &mut Worker) {
        match self {
            Self::Functional(turns) => turns.parts(),
            Self::Cycle(engine, _) => engine.parts(),
        }
    }

    fn groups(&self) -> Vec<&Group> {
        match self {
            Self::Functional(turns) => turns.groups().collect(),
            Self::Cycle(engine, id) => engine.groups(*id).collect(),
        }
    }
}

impl SteppedLaunch {
    /// In the functional engine; with a seed, in the order of [`FunctionalLaunch::shuffle`](crate::FunctionalLaunch::shuffle).
    pub fn functional(
        hardware: Arc<Hardware>,
        dispatch: Dispatch,
        worker: Worker,
        seed: Option<u64>,
    ) -> Self {
        let turns = Turns::new(hardware, dispatch, worker, seed);
        Self { engine: Engine::Functional(turns.into()), started_cold: true }
    }

    /// In a cycle engine of its own.
    pub fn timed(hardware: Arc<Hardware>, dispatch: Dispatch, worker: Worker) -> Self {
        let started_cold = lock(&hardware.caches).is_none();
        let mut engine = CycleEngine::new(hardware);
        let id = engine.add(dispatch, worker);
        Self { engine: Engine::Cycle(engine.into(), id), started_cold }
    }

    /// The launch that was saved, on hardware that has run nothing. `amend` can give it a host.
    pub fn load(
        hardware: Arc<Hardware>,
        saved: SavedLaunch,
        amend: impl FnOnce(&mut Dispatch),
    ) -> Result<Self, DispatchError> {
        let mut dispatch = Dispatch::load(&hardware.gpu, saved.dispatch)?;
        amend(&mut dispatch);
        if saved.start_clock > LATEST_CLOCK {
            return Err(DispatchError::Impossible("its clock is impossibly late".into()));
        }
        hardware.advance_clock(saved.start_clock);
        *lock(&hardware.global_share) = saved.global_share;
        let worker = Worker::new(&hardware);
        let Some(saved) = saved.turns else { return Ok(Self::timed(hardware, dispatch, worker)) };
        let misfit = || DispatchError::Impossible("its waves do not fit its launch".into());
        let turns = Turns::new(hardware, dispatch, worker, None).load(saved).ok_or_else(misfit)?;
        Ok(Self { engine: Engine::Functional(turns.into()), started_cold: true })
    }

    /// A snapshot of this launch for a file. Of the cycle engine only the start is kept, and that
    /// only if the caches were empty.
    pub fn save(&self, snapshot: &Snapshot) -> Option<SavedLaunch> {
        let launch = snapshot.engine.launch();
        self.started_cold.then(|| SavedLaunch {
            dispatch: launch.dispatch.save(),
            start_clock: launch.start_clock,
            global_share: snapshot.global_share.clone(),
            turns: match &snapshot.engine {
                Engine::Functional(turns) => Some(turns.save()),
                Engine::Cycle(..) => None,
            },
        })
    }

    /// Runs until the observer stops it, which gives [`Stop::BudgetSpent`]. After any other
    /// answer it must not run again before it is [restored](Self::restore).
    pub fn run(&mut self, observer: &mut dyn Observer) -> Stop {
        match &mut self.engine {
            Engine::Functional(turns) => turns.run(observer),
            Engine::Cycle(engine, _) => {
                engine.run_stepped(observer).map_or(Stop::BudgetSpent, |(_, stop)| stop)
            }
        }
    }

    /// A copy of its present state.
    pub fn snapshot(&self) -> Snapshot {
        let hardware = &self.engine.launch().hardware;
        Snapshot {
            engine: self.engine.clone(),
            global_share: lock(&hardware.global_share).clone(),
            caches: self.is_timed().then(|| lock(&hardware.caches).clone()).flatten(),
        }
    }

    /// Goes back to one of its own snapshots.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        let mut engine = snapshot.engine.clone();
        let (launch, worker) = engine.parts();
        // The waves' cursors point into the code that this worker has decoded.
        std::mem::swap(worker, self.engine.parts().1);
        lock(&launch.hardware.global_share).clone_from(&snapshot.global_share);
        if snapshot.caches.is_some() {
            lock(&launch.hardware.caches).clone_from(&snapshot.caches);
        }
        self.engine = engine;
    }

    /// About how much host memory a snapshot would take now.
    pub fn snapshot_bytes(&self) -> u64 {
        let gpu = &self.engine.launch().hardware.gpu;
        let caches = (gpu.l2_bytes() + gpu.llc_bytes()) / CACHE_BYTES_PER_BYTE;
        let groups: u64 = self.engine.groups().iter().map(|group| group.bytes()).sum();
        groups + if self.is_timed() { caches } else { 0 }
    }

    /// What is launched.
    pub fn dispatch(&self) -> &Dispatch {
        &self.engine.launch().dispatch
    }

    /// Whether it is in the cycle engine.
    pub fn is_timed(&self) -> bool {
        matches!(self.engine, Engine::Cycle(..))
    }

    /// The shader clock at its submission.
    pub fn start_clock(&self) -> u64 {
        self.engine.launch().start_clock
    }

    /// In the cycle engine: the cycles until the last group that has ended did, and the traffic.
    pub fn timing(&self) -> Option<(u64, Traffic)> {
        let Engine::Cycle(engine, id) = &self.engine else { return None };
        let tenant = engine.tenant(*id);
        Some((tenant.end_clock - self.start_clock(), tenant.traffic))
    }

    /// How many workgroups have ended.
    pub fn groups_done(&self) -> u64 {
        match &self.engine {
            Engine::Functional(turns) => turns.groups_done(),
            Engine::Cycle(engine, id) => engine.progress(*id).0,
        }
    }

    /// Whether another workgroup can start before one ends.
    pub fn can_start_more(&self) -> bool {
        matches!(&self.engine, Engine::Functional(turns) if turns.can_start_more())
    }

    /// The waves that have started, each with its LDS. One that has ended stays until its room is
    /// used again.
    pub fn waves(&self) -> impl Iterator<Item = (&Wave, &[u8])> {
        self.engine.groups().into_iter().flat_map(Group::members)
    }

    /// Where those stand that have not ended.
    pub fn positions(&self) -> Vec<WavePosition> {
        self.engine.groups().into_iter().flat_map(Group::positions).collect()
    }

    /// The accesses that a wave's next instruction will make.
    pub fn accesses(&mut self, id: WaveId) -> Vec<MemoryAccess> {
        struct Lister(Vec<MemoryAccess>);
        impl Observer for Lister {
            fn upcoming(&mut self, event: &Upcoming<'_>) -> bool {
                event.list_accesses(&mut self.0);
                false
            }

            fn executed(&mut self, _: &Executed<'_>) {}
        }

        let found = self.waves().find(|(wave, _)| wave.id() == id && !wave.has_ended());
        let mut lister = Lister(Vec::new());
        if let Some((mut wave, mut lds)) = found.map(|(wave, lds)| (wave.clone(), lds.to_vec())) {
            let (launch, worker) = self.engine.parts();
            worker.prepare(launch);
            let (memory, lds) = (&mut worker.memory, &mut lds[..]);
            let mut around = Surroundings { launch, memory, lds, executed: 0, polls: 0 };
            worker.code.preview(&mut wave, &mut around, &mut lister);
            worker.rest();
        }
        lister.0
    }

    /// Takes the exports and messages so far.
    pub fn take_outputs(&self) -> OutputLog {
        self.engine.launch().take_outputs()
    }
}

impl Dispatch {
    /// What `s_getreg` would give a wave of this launch.
    pub fn hardware_register(&self, wave: &Wave, id: u8) -> u32 {
        read_hardware_register(id, wave, self)
    }
}

/// Brings a wave's counts of the operations that it has not waited for past an instruction.
#[inline]
pub fn count_unwaited(gpu: &Gpu, instruction: &Instruction, counts: &mut [u8; 3]) {
    let class = instruction.opcode().row().class;
    if class != Class::Internal && Timing::is_private(instruction) {
        return;
    }
    let added = match Timing::of(gpu, Some(instruction), 0, 4).counting {
        Counting::None | Counting::Inspect => return,
        Counting::Wait(most) => {
            return *counts = std::array::from_fn(|kind| counts[kind].min(most[kind]));
        }
        Counting::VectorMemory(_) | Counting::Image(_) | Counting::InvalidateL1 => [1, 0, 0],
        Counting::Flat(_) => [1, 0, 1],
        Counting::Export => [0, 1, 0],
        Counting::ScalarMemory(_) | Counting::ScalarControl { .. } | Counting::DataShare(_) => {
            [0, 0, 1]
        }
    };
    let WaitCounts { vm, exp, lgkm } = WaitCounts::limits(gpu.target);
    let most = [vm, exp, lgkm];
    *counts = std::array::from_fn(|kind| counts[kind].saturating_add(added[kind]).min(most[kind]));
}
