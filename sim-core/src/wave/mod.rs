//! The state of one wavefront.

mod layout;
mod mode;

use bytemuck::{Pod, Zeroable};
use gcnsim_isa::{ScalarReg, VectorReg};
use gcnsim_memory::{LANES, prefetch};
use serde::{Deserialize, Serialize};

pub(crate) use self::layout::{Reg, RegisterLayout, Slot};
pub(crate) use self::mode::Mode;
use crate::code::Cursor;
use crate::lanes::Level;

/// One dword for each lane.
pub(crate) type Lanes = [u32; LANES];

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct AlignedLanes(pub Lanes);

/// Which wave of a launch this is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WaveId {
    /// The workgroup's id.
    pub group: [u32; 3],
    /// The wave's number in its workgroup.
    pub wave: u32,
}

/// Where a wave sits on the chip, as its hardware registers tell it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Placement {
    pub die: u8,
    pub engine: u8,
    pub array: u8,
    pub compute_unit: u8,
    pub simd: u8,
    pub slot: u8,
    pub group_slot: u8,
    pub vgpr_base: u16,
    pub sgpr_base: u16,
    pub lds_base: u32,
}

/// Why a wave runs or does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Activity {
    Ready,
    AtBarrier,
    #[default]
    Ended,
}

/// The state that is not in a register file. Checkpoints hold its fields by name.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Control {
    pub id: WaveId,
    /// How many waves of the launch come before this one.
    pub order: u64,
    pub placement: Placement,
    pub activity: Activity,
    pub pc: u64,
    /// Where the PC is in the decoded code of the worker that runs the wave.
    #[serde(skip)]
    pub cursor: Cursor,
    pub mode: Mode,
    pub privileged: bool,
    pub priority: u8,
    /// The bits of STATUS that only hold what a trap handler wrote.
    pub status: u32,
    pub trap_status: u32,
    /// Exceptions of the current instruction that must trap.
    pub pending_exceptions: u32,
    /// TBA and TMA, from gfx9.
    pub trap_addresses: [u64; 2],
    /// The shader clock as the wave sees it.
    pub clock: u64,
    /// Outstanding vector memory, export and other operations, as IB_STS shows them.
    pub outstanding: [u8; 3],
    /// What the wave holds while it waits at a global wave sync.
    pub sync_ticket: Option<u64>,
}

/// A wavefront: its registers, and where it stands.
#[derive(Clone, Debug)]
pub struct Wave {
    vector: Box<[AlignedLanes]>,
    /// Long enough that a tuple at any [`Slot`] needs no bounds check.
    pub(crate) scalar: [u32; 256 + 16],
    pub(crate) scc: bool,
    pub(crate) layout: RegisterLayout,
    pub(crate) control: Control,
    pub(crate) room: u32,
    /// The [bits](Reg::bit) of the rows that may have been written since it started.
    pub(crate) written_rows: u64,
}

impl Wave {
    pub(crate) fn new(layout: RegisterLayout) -> Self {
        let rows = layout.total + RegisterLayout::TEMPORARIES;
        let vector = bytemuck::zeroed_slice_box(rows.into());
        let (control, written_rows) = (Control::default(), u64::MAX);
        Self { vector, scalar: [0; _], scc: false, layout, control, room: 0, written_rows }
    }

    /// Which wave this is.
    #[inline]
    pub fn id(&self) -> WaveId {
        self.control.id
    }

    /// How many waves of the launch come before this one.
    #[inline]
    pub fn number(&self) -> u64 {
        self.control.order
    }

    /// A small number that no other resident wave of the launch has. Those of a workgroup are
    /// consecutive, from a multiple of the waves in a full one.
    #[inline]
    pub fn room(&self) -> usize {
        self.room as usize
    }

    /// Whether it runs its trap handler.
    #[inline]
    pub fn is_privileged(&self) -> bool {
        self.control.privileged
    }

    /// Whether MODE has GPR indexing on.
    pub fn indexes_registers(&self) -> bool {
        self.control.mode.has(Mode::GPR_INDEXING)
    }

    /// Whether MODE has it skip vector instructions.
    pub fn skips_vectors(&self) -> bool {
        self.control.mode.has(Mode::VSKIP)
    }

    /// The address of the next instruction.
    pub fn pc(&self) -> u64 {
        self.control.pc
    }

    /// The mask of active lanes.
    #[inline(always)]
    pub fn exec(&self) -> u64 {
        self.pair(Slot::EXEC)
    }

    /// Whether it has run its last instruction.
    pub fn has_ended(&self) -> bool {
        self.control.activity == Activity::Ended
    }

    /// Whether it waits for the rest of its group.
    pub fn is_at_barrier(&self) -> bool {
        self.control.activity == Activity::AtBarrier
    }

    /// The scalar condition code.
    #[inline]
    pub fn scc(&self) -> bool {
        self.scc
    }

    /// A scalar register.
    #[inline]
    pub fn scalar_register(&self, register: ScalarReg) -> u32 {
        self.dword(Slot(register.0 & 127))
    }

    /// A vector register, if the wave has it.
    #[inline]
    pub fn vector_register(&self, register: VectorReg) -> Option<&[u32; LANES]> {
        self.layout.find(register, 1).map(|row| self.row(row))
    }

    #[inline(always)]
    pub(crate) fn dword(&self, slot: Slot) -> u32 {
        self.scalar[usize::from(slot.0)]
    }

    #[inline(always)]
    pub(crate) fn set_dword(&mut self, slot: Slot, value: u32) {
        self.scalar[usize::from(slot.0)] = value;
    }

    #[inline(always)]
    pub(crate) fn dwords<const N: usize>(&self, slot: Slot) -> [u32; N] {
        std::array::from_fn(|offset| self.scalar[usize::from(slot.0) + offset])
    }

    #[inline(always)]
    pub(crate) fn pair(&self, slot: Slot) -> u64 {
        let [low, high] = self.dwords(slot);
        u64::from(low) | u64::from(high) << 32
    }

    #[inline(always)]
    pub(crate) fn set_pair(&mut self, slot: Slot, value: u64) {
        self.scalar[usize::from(slot.0)..][..2].copy_from_slice(bytemuck::cast_slice(&[value]));
    }

    #[inline(always)]
    pub(crate) fn row(&self, reg: Reg) -> &Lanes {
        &self.vector[usize::from(reg.0)].0
    }

    #[inline(always)]
    pub(crate) fn row_mut(&mut self, reg: Reg) -> &mut Lanes {
        &mut self.vector[usize::from(reg.0)].0
    }

    /// Writes the lanes of a row that are set in `exec`.
    #[inline(always)]
    pub(crate) fn write_row<L: Level>(&mut self, reg: Reg, values: &Lanes, exec: u64) {
        let row = &mut self.vector[usize::from(reg.0)];
        if exec == u64::MAX {
            row.0 = *values;
        } else {
            L::merge(row, values, exec);
        }
    }

    #[inline(always)]
    pub(crate) fn rows(&self, first: Reg, count: usize) -> &[Lanes] {
        bytemuck::must_cast_slice(&self.vector[first.range(count)])
    }

    /// Has the host fetch what nearly every instruction looks at.
    #[inline(always)]
    pub(crate) fn prefetch_scalars(&self) {
        prefetch(&self.vector);
        prefetch(&self.control);
        prefetch(&self.scalar[..32]);
        prefetch(&self.scalar[96..128]);
    }

    /// The same for the first vector registers, which are the most used.
    #[inline(always)]
    pub(crate) fn prefetch_vectors(&self) {
        prefetch(&self.vector[..self.vector.len().min(8)]);
    }

    #[inline(always)]
    pub(crate) fn rows_mut(&mut self, first: Reg, count: usize) -> &mut [Lanes] {
        bytemuck::cast_slice_mut(&mut self.vector[first.range(count)])
    }

    #[inline(always)]
    pub(crate) fn tuple_mut<const N: usize>(&mut self, first: Reg) -> &mut [Lanes; N] {
        self.rows_mut(first, N).try_into().expect("there are N rows")
    }

    pub(crate) fn vector_bytes(&self) -> usize {
        size_of_val(&*self.vector)
    }

    /// One lane of `dwords` (1 or 2) registers.
    pub(crate) fn lane(&self, first: Reg, dwords: usize, lane: usize) -> u64 {
        self.rows(first, dwords).iter().rev().fold(0, |bits, row| bits << 32 | u64::from(row[lane]))
    }

    pub(crate) fn set_lane(&mut self, first: Reg, dwords: usize, lane: usize, bits: u64) {
        for (part, row) in self.rows_mut(first, dwords).iter_mut().enumerate() {
            row[lane] = (bits >> (32 * part)) as u32;
        }
    }

    /// Records exceptions in TRAPSTS, and which of them must trap.
    pub(crate) fn raise(&mut self, exceptions: u32) {
        self.control.trap_status |= exceptions;
        self.control.pending_exceptions |= exceptions & self.control.mode.enabled_exceptions();
    }
}
