//! The MODE register.

use gcnsim_isa::{Generation, Target};
use serde::{Deserialize, Serialize};

use crate::float::FloatMode;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Mode(pub u32);

impl Mode {
    pub const LOD_CLAMPED: u32 = 1 << 10;
    pub const DEBUG: u32 = 1 << 11;
    pub const EXCEPTIONS_SHIFT: u32 = 12;
    pub const FP16_OVERFLOW: u32 = 1 << 23;
    pub const GPR_INDEXING: u32 = 1 << 27;
    pub const VSKIP: u32 = 1 << 28;
    pub const STACK_SHIFT: u32 = 29;

    /// The bits that exist on a target.
    pub fn writable(target: Target) -> u32 {
        let everywhere = 0x7_ffff | Self::VSKIP | 7 << Self::STACK_SHIFT;
        let more_exceptions = 3 << 19;
        everywhere
            | match target.generation() {
                Generation::Gfx6 => 0,
                Generation::Gfx7 => more_exceptions,
                Generation::Gfx8 => more_exceptions | Self::GPR_INDEXING,
                Generation::Gfx9 => {
                    more_exceptions | Self::GPR_INDEXING | (0xf * Self::FP16_OVERFLOW)
                }
            }
    }

    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }

    pub fn set(&mut self, bit: u32, on: bool) {
        self.0 = if on { self.0 | bit } else { self.0 & !bit };
    }

    /// The exceptions that trap, as bits of TRAPSTS.
    pub fn enabled_exceptions(self) -> u32 {
        self.0 >> Self::EXCEPTIONS_SHIFT & 0x1ff
    }

    pub fn float(self) -> FloatMode {
        let overflow = if self.has(Self::FP16_OVERFLOW) { FloatMode::FP16_OVERFLOW } else { 0 };
        FloatMode(self.0 as u16 & 0x3ff | overflow)
    }
}
