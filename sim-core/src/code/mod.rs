//! Decoded code: each instruction is lowered once, to operations with their operands resolved.

mod exceptions;
mod fusing;
mod independence;
mod lowering;
mod reachable;
mod run;

use std::cell::Cell;

use gcnsim_isa::{DecodeError, Instruction, Target, decode};
use gcnsim_memory::MemoryView;
pub(crate) use lowering::{Illegal, Lowered, Lowering, Scalar};
pub(crate) use run::{Pause, Surroundings};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::Routine;
use crate::fuse::{Block, Caution, Fused, Fusion, Purpose};
use crate::lanes::{Flow, Op};
use crate::semantics::Access;
use crate::timing::Timing;
use crate::wave::{Control, Mode, RegisterLayout, Wave};
use crate::{Dispatch, FaultKind, Gpu, Registers, Simd, semantics};

/// Instructions decoded in one go. A budget is looked at no less often than this.
const RUN_LENGTH: usize = 512;
/// Beyond this many instructions, about 25 MB, the cache starts afresh.
const CAPACITY: usize = 1 << 16;
/// No kernel that [runs ahead](Code::is_independent) has so many, unless it writes over its code.
const PINNED_CAPACITY: usize = 3 * CAPACITY;
const UNKNOWN: u32 = u32::MAX;

/// Everything besides its words that decides how an instruction is lowered. When a wave changes
/// any of it, the wave goes on in other code, so that no handler has to look at it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Flavour {
    pub layout: RegisterLayout,
    pub mode: Mode,
    pub privileged: bool,
    pub traps_enabled: bool,
    /// The program can read the exception flags, so they must be kept.
    pub keeps_flags: bool,
    pub unaligned: bool,
}

/// A place in a [`Code`], which is good until that starts afresh.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cursor {
    step: u32,
    /// 0 is no code's generation.
    generation: u32,
}

/// One instruction.
struct Step {
    pc: u64,
    ops: [u32; 2],
    /// The steps that follow it and that it branches to, once they are known.
    links: [u32; 2],
    /// From `pc` to those two.
    distances: [i32; 2],
    /// For each [`Purpose`]: how often a wave has entered the code here until that is fused, and
    /// the operation at which one that is not watched enters.
    heat: [Cell<u16>; 2],
    entries: [u32; 2],
}

impl Step {
    fn next_pc(&self) -> u64 {
        self.pc.wrapping_add_signed(self.distances[0].into())
    }
}

/// What reports, observers, fusing and the cycle engine want to know of a step.
struct Listing {
    instruction: Option<Instruction>,
    writes: Box<[Registers]>,
    access: Option<Access>,
    flavour: Flavour,
    caution: Caution,
    /// The next step is not its neighbour.
    is_last: bool,
    /// The fused run that its block starts with.
    run: Option<u32>,
}

/// One worker's decoded code.
pub(crate) struct Code {
    gpu: Gpu,
    simd: Simd,
    fusion: Fusion,
    fused: Fused,
    /// What may yet be spent on fusing.
    credit: i64,
    /// For each fused run.
    joints: Vec<fusing::Joint>,
    /// For a step, the joints whose links depend on it.
    joints_at: FxHashMap<u32, FxHashSet<u32>>,
    ops: Vec<Op>,
    routines: Vec<Routine>,
    steps: Vec<Step>,
    timings: Vec<Timing>,
    listings: Vec<Listing>,
    index: FxHashMap<(u64, Flavour), u32>,
    /// The latest look-up for a PC, mode and privilege, which the next wave to start is likely to repeat.
    latest: Option<((u64, Mode, bool), u32)>,
    /// For each kernel and trap handler, whether they read the exception flags.
    flag_readers: FxHashMap<[u64; 2], bool>,
    /// For each kernel, whether its waves [cannot tell the time](Code::is_independent).
    independent: FxHashMap<(u64, Flavour), bool>,
    /// What the current launch contributes to every flavour.
    launch_flavour: Flavour,
    /// Nothing drops it for now, so it must not grow without bound.
    pub is_pinned: bool,
    code_version: u64,
    generation: u32,
}

impl Code {
    pub fn new(gpu: Gpu, simd: Simd, fusion: Fusion) -> Self {
        Self {
            gpu,
            simd,
            fusion: if Fusion::is_available(simd) { fusion } else { Fusion::Never },
            fused: Fused::default(),
            credit: fusing::FIRST_CREDIT,
            joints: Vec::new(),
            joints_at: FxHashMap::default(),
            ops: Vec::new(),
            routines: Vec::new(),
            steps: Vec::new(),
            timings: Vec::new(),
            listings: Vec::new(),
            index: FxHashMap::default(),
            latest: None,
            flag_readers: FxHashMap::default(),
            independent: FxHashMap::default(),
            launch_flavour: Flavour::default(),
            is_pinned: false,
            code_version: 0,
            generation: 1,
        }
    }

    /// One for the same GPU that has decoded nothing.
    pub fn blank(&self) -> Self {
        Self::new(self.gpu.clone(), self.simd, self.fusion)
    }

    /// Takes notice of changes to memory. Drops everything if any was to code.
    #[inline]
    pub fn refresh(&mut self, memory: &mut MemoryView) {
        memory.refresh();
        let version = memory.space().code_version();
        if version != self.code_version || self.steps.len() > CAPACITY {
            self.code_version = version;
            self.clear();
        }
    }

    #[cold]
    fn clear(&mut self) {
        self.ops.clear();
        (self.fused, self.joints, self.joints_at) = Default::default();
        self.routines.clear();
        self.steps.clear();
        self.timings.clear();
        self.listings.clear();
        self.index.clear();
        self.latest = None;
        self.flag_readers.clear();
        self.independent.clear();
        self.generation = self.generation.checked_add(1).unwrap_or(1);
    }

    /// Gets ready for the waves of a dispatch.
    pub fn prepare(&mut self, dispatch: &Dispatch, memory: &mut MemoryView) {
        self.refresh(memory);
        let roots = [dispatch.entry, dispatch.trap_addresses[0]];
        let reads_flags = || exceptions::reads_exception_flags(dispatch.target, memory, roots);
        self.latest = None;
        self.launch_flavour = Flavour {
            layout: dispatch.layout,
            traps_enabled: dispatch.traps_enabled(),
            keeps_flags: *self.flag_readers.entry(roots).or_insert_with(reads_flags),
            unaligned: dispatch.unaligned,
            ..Flavour::default()
        };
    }

    /// The step at the wave's PC.
    #[inline(always)]
    fn locate(&mut self, wave: &mut Wave, memory: &mut MemoryView) -> u32 {
        if wave.control.cursor.generation != self.generation {
            let step = self.find(wave.pc(), wave, memory);
            wave.control.cursor = Cursor { step, generation: self.generation };
        }
        wave.control.cursor.step
    }

    #[inline(always)]
    fn find(&mut self, pc: u64, wave: &Wave, memory: &mut MemoryView) -> u32 {
        match self.latest {
            Some((key, step)) if key == (pc, wave.control.mode, wave.control.privileged) => step,
            _ => self.search(pc, wave, memory),
        }
    }

    #[inline(never)]
    fn search(&mut self, pc: u64, wave: &Wave, memory: &mut MemoryView) -> u32 {
        let Control { mode, privileged, .. } = wave.control;
        let step = self.step_at(pc, self.flavour(mode, privileged), memory);
        self.latest = Some(((pc, mode, privileged), step));
        self.fuse_if_eager(Block { first: step, purpose: Purpose::Whole }, wave);
        step
    }

    #[inline(always)]
    fn flavour(&self, mode: Mode, privileged: bool) -> Flavour {
        let mode = Mode(mode.0 & !(7 << Mode::STACK_SHIFT | Mode::LOD_CLAMPED));
        Flavour { mode, privileged, ..self.launch_flavour }
    }

    fn step_at(&mut self, pc: u64, flavour: Flavour, memory: &mut MemoryView) -> u32 {
        let known = self.index.get(&(pc, flavour)).copied();
        known.unwrap_or_else(|| self.decode_run(pc, flavour, memory))
    }

    /// The step that follows `from` (link 0), or that it branches to (link 1).
    #[inline(always)]
    fn follow(&mut self, from: u32, link: usize, wave: &Wave, memory: &mut MemoryView) -> u32 {
        let step = &self.steps[from as usize];
        if step.links[link] == UNKNOWN {
            let to =
                self.search(step.pc.wrapping_add_signed(step.distances[link].into()), wave, memory);
            self.steps[from as usize].links[link] = to;
            self.relink(from);
        }
        self.steps[from as usize].links[link]
    }

    /// Decodes from `pc` to the first instruction that never goes on to its neighbour.
    #[cold]
    fn decode_run(&mut self, mut pc: u64, flavour: Flavour, memory: &mut MemoryView) -> u32 {
        let first = self.steps.len();
        let mut fetched = fetch(self.gpu.target, memory, pc);
        if let (true, PINNED_CAPACITY.., Ok(Fetched { word, .. })) =
            (self.is_pinned, first, &fetched)
        {
            let reason = "the kernel has written over its code, and has no s_icache_inv".into();
            fetched = Err(FaultKind::IllegalInstruction { word: *word, reason });
        }
        loop {
            let number = self.steps.len() as u32;
            self.index.insert((pc, flavour), number);
            let falls_through = self.add_step(pc, flavour, fetched);
            pc = self.steps[number as usize].next_pc();
            // Even where the run ends, so that times do not depend on what was decoded first.
            let next = falls_through.then(|| fetch(self.gpu.target, memory, pc));
            let Listing { instruction, writes, is_last, .. } = &mut self.listings[number as usize];
            if let (Some(this), Some(Ok(next))) = (instruction, &next) {
                let writes_scalar = writes.iter().any(|to| matches!(to, Registers::Scalar(..)));
                let timing = &mut self.timings[number as usize];
                timing.add_stall(self.gpu.target, [this, &next.instruction], writes_scalar);
            }
            let has_room = self.steps.len() - first < RUN_LENGTH;
            match next.filter(|_| has_room && !self.index.contains_key(&(pc, flavour))) {
                Some(next) => fetched = next,
                None => break *is_last = true,
            }
        }
        self.ops.push(lowering::constant_op(Flow::Continue, self.steps.len() as u32 - 1));
        let mut next = None;
        for timing in self.timings[first..].iter_mut().rev() {
            if timing.private > 0 {
                timing.make_private(next.as_ref());
            }
            next = Some(*timing);
        }
        first as u32
    }

    /// Says whether the instruction can go on to its neighbour.
    fn add_step(&mut self, pc: u64, flavour: Flavour, fetched: Result<Fetched, FaultKind>) -> bool {
        let size = fetched.as_ref().map_or(4, |fetched| fetched.bytes);
        let instruction = fetched.as_ref().ok().map(|fetched| fetched.instruction);
        let first_op = self.ops.len() as u32;
        let mut lowering = Lowering::new(self, flavour, pc.wrapping_add(size));
        match fetched {
            Ok(Fetched { instruction, word, .. }) => {
                lowering.instruction(word, |lowering| semantics::lower(&instruction, lowering));
            }
            Err(fault) => lowering.fail(fault),
        }
        let Lowering { falls_through, reaches_out, branch, writes, access, .. } = lowering;
        self.steps.push(Step {
            pc,
            ops: [first_op, self.ops.len() as u32],
            links: [UNKNOWN; 2],
            distances: [size as i32, size as i32 + branch],
            heat: Default::default(),
            entries: [first_op; 2],
        });
        let private = (!reaches_out && instruction.as_ref().is_some_and(Timing::is_private)).into();
        self.timings
            .push(Timing { private, ..Timing::of(&self.gpu, instruction.as_ref(), pc, size) });
        self.listings.push(Listing {
            instruction,
            writes: writes.into(),
            access,
            flavour,
            caution: Caution::default(),
            is_last: false,
            run: None,
        });
        falls_through
    }
}

struct Fetched {
    instruction: Instruction,
    word: u32,
    bytes: u64,
}

fn fetch(target: Target, memory: &mut MemoryView, pc: u64) -> Result<Fetched, FaultKind> {
    let word = memory.fetch(pc).map_err(FaultKind::Fetch)?;
    let decoded = match decode(target, &[word]) {
        Err(DecodeError::Truncated) => {
            decode(target, &[word, memory.fetch(pc.wrapping_add(4)).map_err(FaultKind::Fetch)?])
        }
        decoded => decoded,
    };
    match decoded {
        Ok((instruction, words)) => Ok(Fetched { instruction, word, bytes: 4 * words as u64 }),
        Err(error) => Err(FaultKind::IllegalInstruction { word, reason: error.to_string() }),
    }
}
