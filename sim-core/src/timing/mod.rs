//! What an instruction costs: which unit it takes, for how long, and what it waits for.
//!
//! The rules of single waves before CDNA are those that CLRX documents, and those of gfx942 were
//! measured on hardware by pyhip.

mod rates;
mod stride;

use gcnsim_isa::{
    CachePolicy, Class, Effect, Feature, Flag, Generation, Instruction, Opcode, Row, Segment, Sopp,
    Target, Type, WaitCounts,
};
use gcnsim_memory::timing::Reuse;

pub(crate) use self::stride::Stride;
use crate::Gpu;

/// A SIMD gets its turn to issue once in this many cycles.
pub(crate) const ISSUE_PERIOD: u64 = 4;
/// What a taken branch adds, to refill the instruction buffer.
const BRANCH_PENALTY: u16 = 16;
/// Code is fetched in lines of this size.
pub(crate) const LINE_BYTES: u32 = 64;
/// The most private instructions that a wave issues before it looks whether others must catch up.
pub(crate) const MOST_PRIVATE: u8 = 48;

/// The kinds of instruction of which a SIMD issues one each in a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unit {
    /// The vector ALU.
    Vector,
    /// Matrix products, which share the vector ALU's issue.
    Matrix,
    /// The scalar ALU and scalar memory.
    Scalar,
    /// Buffer, image, flat, global and scratch accesses.
    VectorMemory,
    /// LDS and GDS.
    DataShare,
    /// Exports.
    Export,
    /// Branches.
    Branch,
    /// Waits, barriers and others that need no unit, so any number of waves can issue one.
    Internal,
}

impl Unit {
    pub(crate) const COUNT: usize = 8;
}

/// What an instruction does with the wait counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counting {
    None,
    ScalarMemory(Reuse),
    /// Reads a clock, or acts on the scalar cache as a whole.
    ScalarControl {
        invalidates: bool,
    },
    VectorMemory(Reuse),
    Flat(Reuse),
    /// An access that is not looked up, and keeps the L1 this long.
    Image(u8),
    InvalidateL1,
    /// Keeps the LDS at least this long.
    DataShare(u8),
    Export,
    /// Issues once the vector memory, export and other counts are down to these.
    Wait([u8; 3]),
    /// Can read the counters.
    Inspect,
}

/// How much others can tell of when an instruction ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Exposure {
    #[default]
    Private,
    /// It takes its share of the caches and of memory's bandwidth.
    Shared,
    /// The waves of its unit see it at once.
    Ordered,
    /// Units can talk to each other through it.
    Coherent,
}

impl Exposure {
    pub const COUNT: usize = 4;

    fn of(row: &Row, counting: Counting, shared: bool) -> Self {
        use Counting::*;
        let is_atomic = matches!(row.effect, Effect::Atomic(_));
        match counting {
            _ if !shared && is_atomic => Self::Ordered,
            _ if !shared => Self::Private,
            _ if is_atomic => Self::Coherent,
            ScalarMemory(reuse) | VectorMemory(reuse) | Flat(reuse) if !reuse.skips_l1 => {
                Self::Shared
            }
            Image(_) => Self::Shared,
            _ => Self::Coherent,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    /// The low half of the instruction's address.
    pub pc: u32,
    pub unit: Unit,
    /// Until the unit takes another instruction.
    pub busy: u16,
    /// For how long a matrix product keeps the vector ALU from taking one.
    pub blocks_vector: u16,
    /// Until the wave issues its next one.
    pub delay: u16,
    pub counting: Counting,
    pub exposure: Exposure,
    /// How many neighbouring steps from this one on are [private](Timing::is_private), with no
    /// wait but this.
    pub private: u8,
    /// Those of them that can be timed at once.
    pub stride: Stride,
    /// About how many plain instructions the host runs in the time of the slowest of them.
    pub weight: u8,
}

impl Timing {
    const NOTHING: Self = Self {
        pc: 0,
        unit: Unit::Internal,
        busy: 0,
        blocks_vector: 0,
        delay: 4,
        counting: Counting::None,
        exposure: Exposure::Private,
        private: 0,
        stride: Stride::NONE,
        weight: 1,
    };

    /// The cost of the instruction of `bytes` bytes at `pc`, if there is a valid one.
    pub fn of(gpu: &Gpu, instruction: Option<&Instruction>, pc: u64, bytes: u64) -> Self {
        let timing = instruction.map_or(Self::NOTHING, |found| Self::anywhere(gpu, found));
        // Code comes in blocks of 32 bytes, and some chips are slow to read long instructions there.
        let is_late = bytes > 4
            && match gpu.target.generation() {
                Generation::Gfx6 | Generation::Gfx7 => pc % 32 > 12,
                _ => gpu.target.has(Feature::Cdna3) && pc % 32 == 28,
            };
        Self { pc: pc as u32, delay: timing.delay.max(if is_late { 8 } else { 0 }), ..timing }
    }

    fn anywhere(gpu: &Gpu, instruction: &Instruction) -> Self {
        let (op, target) = (instruction.opcode(), gpu.target);
        let row = op.row();
        let cycles = gpu.issue_cycles(row) as u16;
        let on = |unit, counting, shared| {
            let exposure = Exposure::of(row, counting, shared);
            Self { unit, busy: 4, counting, exposure, ..Self::NOTHING }
        };
        let vector_memory = |counting| on(Unit::VectorMemory, counting, true);
        match (row.class, instruction) {
            (_, Instruction::Sopp(sopp)) => Self::of_control(target, row, sopp),
            (Class::Scalar, _) => {
                let inspects = op == Opcode::s_getreg_b32;
                let counting = if inspects { Counting::Inspect } else { Counting::None };
                let is_slow = row.has(Flag::WritesExec)
                    || matches!(op, Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32);
                Self { delay: if is_slow { 8 } else { 4 }, ..on(Unit::Scalar, counting, false) }
            }
            (Class::Branch, _) => on(Unit::Branch, Counting::None, false),
            (Class::Internal, _) => Self::NOTHING,
            (_, Instruction::Smem(_)) if row.effect == Effect::Own => {
                let invalidates = matches!(op, Opcode::s_dcache_inv | Opcode::s_dcache_inv_vol);
                on(Unit::Scalar, Counting::ScalarControl { invalidates }, invalidates)
            }
            (_, Instruction::Smem(smem)) => {
                let counting = Counting::ScalarMemory(Reuse { skips_l1: smem.glc, streams: false });
                let delay = row.dst.map_or(0, Type::dwords).max(4).into();
                Self { delay, ..on(Unit::Scalar, counting, true) }
            }
            (_, Instruction::Ds(ds)) => {
                // Addresses and data travel at a register in two cycles, each way.
                let sent = 1 + row.sources.iter().map(|data| data.dwords()).sum::<u8>();
                let registers = sent.max(row.dst.map_or(0, Type::dwords));
                let timing = on(Unit::DataShare, Counting::DataShare(2 * registers), ds.gds);
                Self { delay: 4 * u16::from(registers), ..timing }
            }
            (Class::VectorMemory, _) if row.has(Flag::NoAddress) && op != Opcode::buffer_wbl2 => {
                vector_memory(Counting::InvalidateL1)
            }
            (_, Instruction::Flat(flat)) => vector_memory(match flat.segment {
                Segment::Flat => Counting::Flat(reuse(target, flat.cache)),
                _ => Counting::VectorMemory(reuse(target, flat.cache)),
            }),
            (_, Instruction::Mubuf(mubuf)) => {
                vector_memory(Counting::VectorMemory(reuse(target, mubuf.cache)))
            }
            (_, Instruction::Mtbuf(mtbuf)) => {
                vector_memory(Counting::VectorMemory(reuse(target, mtbuf.access.cache)))
            }
            (Class::VectorMemory, _) => vector_memory(Counting::Image(16)),
            (Class::Export, _) => on(Unit::Export, Counting::Export, true),
            _ => Self::of_arithmetic(target, row, cycles),
        }
    }

    fn of_arithmetic(target: Target, row: &Row, cycles: u16) -> Self {
        let whole = Self { busy: cycles, delay: cycles, ..Self::NOTHING };
        match row.effect {
            Effect::Matrix(shape) => {
                let issue = rates::matrix_issue_cycles(target, shape).unwrap_or(cycles).min(cycles);
                Self { unit: Unit::Matrix, blocks_vector: issue, delay: issue, ..whole }
            }
            _ => Self { unit: Unit::Vector, ..whole },
        }
    }

    /// Adds the stall between two neighbouring instructions, of which this is the first.
    pub fn add_stall(
        &mut self,
        target: Target,
        [this, next]: [&Instruction; 2],
        writes_scalar: bool,
    ) {
        use Opcode::*;
        if target.has(Feature::Cdna1) {
            return;
        }
        let (row, next) = (this.opcode().row(), next.opcode());
        let is_compare = matches!(row.effect, Effect::Compare { .. });
        let least = match next {
            s_cbranch_scc0 | s_cbranch_scc1 if row.has(Flag::WritesScc) => 8,
            s_cbranch_vccz | s_cbranch_vccnz if is_compare => 8,
            s_cbranch_execz | s_cbranch_execnz if row.has(Flag::WritesExec) => self.delay + 4,
            _ if self.unit == Unit::Vector
                && writes_scalar
                && !is_compare
                && next.row().class == Class::Scalar =>
            {
                16
            }
            _ => 0,
        };
        self.delay = self.delay.max(least);
    }

    /// Makes it a private instruction, before this neighbour.
    pub fn make_private(&mut self, next: Option<&Self>) {
        let next = next.filter(|next| next.continues_private());
        self.private = (1 + next.map_or(0, |next| next.private)).min(MOST_PRIVATE);
        self.stride = Stride::of(self, next);
        let own = if self.unit == Unit::Matrix { (self.busy / 4).clamp(1, 16) as u8 } else { 1 };
        self.weight = own.max(next.map_or(0, |next| next.weight));
    }

    /// Whether a wave goes on to it from a private instruction without a look at anything else.
    #[inline(always)]
    pub fn continues_private(&self) -> bool {
        self.private > 0 && matches!(self.counting, Counting::None)
    }

    /// Whether it has accesses to [record](gcnsim_memory::timing::Recorder).
    #[inline(always)]
    pub fn has_record(&self) -> bool {
        use Counting::*;
        matches!(self.counting, ScalarMemory(_) | VectorMemory(_) | Flat(_) | DataShare(_))
    }

    /// Until the wave issues its next instruction, once it is known whether this one has left for another place.
    #[inline(always)]
    pub fn delay_after(&self, has_left: bool) -> u16 {
        self.delay + if has_left && self.unit == Unit::Branch { BRANCH_PENALTY } else { 0 }
    }

    /// Whether nothing but the wave's registers can tell when the instruction ran, unless it faults.
    pub fn is_private(instruction: &Instruction) -> bool {
        match instruction.opcode().row().class {
            Class::Internal => matches!(instruction.opcode(), Opcode::s_waitcnt | Opcode::s_nop),
            Class::ScalarMemory | Class::DataShare | Class::VectorMemory | Class::Export => false,
            _ => true,
        }
    }

    fn of_control(target: Target, row: &Row, sopp: &Sopp) -> Self {
        match sopp.op {
            Opcode::s_waitcnt => {
                let WaitCounts { vm, exp, lgkm } = WaitCounts::from_simm16(target, sopp.simm16);
                Self { counting: Counting::Wait([vm, exp, lgkm]), ..Self::NOTHING }
            }
            Opcode::s_endpgm
            | Opcode::s_endpgm_saved
            | Opcode::s_endpgm_ordered_ps_done
            | Opcode::s_trap => Self {
                counting: Counting::Wait([0; 3]),
                exposure: Exposure::Ordered,
                ..Self::NOTHING
            },
            Opcode::s_nop => {
                let repeats = if target.generation() >= Generation::Gfx8 { 0xf } else { 7 };
                Self { delay: 4 * (1 + (sopp.simm16 & repeats)), ..Self::NOTHING }
            }
            Opcode::s_sleep => Self { delay: 4 + 64 * (sopp.simm16 & 0x7f), ..Self::NOTHING },
            _ if row.class == Class::Branch => {
                Self { unit: Unit::Branch, busy: 4, ..Self::NOTHING }
            }
            _ => Self::NOTHING,
        }
    }
}

/// On gfx942 the bits give a scope, and only one wider than the workgroup passes the L1 by.
fn reuse(target: Target, CachePolicy { glc, slc, scc }: CachePolicy) -> Reuse {
    Reuse { skips_l1: scc || glc && !target.has(Feature::ScopeCacheBits), streams: slc }
}
