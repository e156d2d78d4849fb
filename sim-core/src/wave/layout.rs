//! Where a wave's registers are in its storage.

use gcnsim_isa::{Feature, ScalarReg, Target, VectorReg};

/// A row of a wave's vector storage: VGPRs, then AGPRs, then [`RegisterLayout::temporary`] ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reg(pub u16);

impl Reg {
    #[inline(always)]
    pub fn plus(self, offset: usize) -> Self {
        Self(self.0 + offset as u16)
    }

    /// Its place in a set of rows. The last bit stands for all later ones too.
    #[inline(always)]
    pub fn bit(self) -> u64 {
        1 << self.0.min(63)
    }

    #[inline(always)]
    pub(super) fn range(self, count: usize) -> std::ops::Range<usize> {
        usize::from(self.0)..usize::from(self.0) + count
    }
}

/// An entry of a wave's scalar storage: the 128 operand codes, then some of our own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot(pub u8);

impl Slot {
    pub const VCC: Self = Self(ScalarReg::VCC.0);
    pub const M0: Self = Self(ScalarReg::M0.0);
    pub const EXEC: Self = Self(ScalarReg::EXEC.0);
    /// TBA and TMA, before gfx9.
    pub const TRAP_BASE: Self = Self(108);
    pub const TRAP_MEMORY: Self = Self(110);
    /// A pair that stays zero, for constants.
    pub const ZERO: Self = Self(128);
    /// Three pairs, for sources that are worked out just before their instruction.
    pub const STAGED: Self = Self(130);
    /// EXEC, while DPP narrows it.
    pub const SAVED_EXEC: Self = Self(136);
    /// Sixteen entries that take the writes that hardware ignores.
    pub const SINK: Self = Self(138);
    /// Three pairs, for scalar sources after their modifiers.
    pub const MODIFIED: Self = Self(154);

    #[inline(always)]
    pub fn plus(self, offset: usize) -> Self {
        Self(self.0 + offset as u8)
    }
}

/// How many vector registers a wave has, and where its AGPRs are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct RegisterLayout {
    pub vgprs: u16,
    pub first_agpr: u16,
    pub total: u16,
}

impl RegisterLayout {
    pub(super) const TEMPORARIES: u16 = 16;

    /// What the wave takes of its SIMD's file. gfx908's AGPRs are in a second file.
    pub fn allocation(self, target: Target) -> u32 {
        u32::from(if target.has(Feature::UnifiedRegisters) { self.total } else { self.vgprs })
    }

    /// The first row of a tuple, if the wave has all of it.
    #[inline]
    pub fn find(self, register: VectorReg, dwords: usize) -> Option<Reg> {
        let (first, end) = match register {
            VectorReg::Vgpr(number) => (u16::from(number), self.vgprs),
            VectorReg::Agpr(number) => (self.first_agpr + u16::from(number), self.total),
        };
        (usize::from(first) + dwords <= usize::from(end)).then_some(Reg(first))
    }

    /// A row for values that pass between the operations of one instruction.
    pub fn temporary(self, number: u16) -> Reg {
        debug_assert!(number < Self::TEMPORARIES);
        Reg(self.total + number)
    }
}
