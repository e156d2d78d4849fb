//! The host's SIMD levels, and the few steps that a compiler does not vectorise well by itself.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
pub(super) mod x86;

use std::fmt;
use std::str::FromStr;

use gcnsim_memory::{LANES, Portable, Vectors};

use crate::wave::{AlignedLanes, Lanes};

/// Which lane drivers run. All give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Simd {
    /// One lane at a time, with no quick path: the reference for the others.
    Plain,
    /// What every host of its architecture has: SSE2, NEON, or wasm's.
    Baseline,
    /// AVX2 with FMA and BMI.
    Avx2,
    /// AVX-512 with its BW, CD, DQ and VL parts.
    Avx512,
}

impl Simd {
    const ALL: [Self; 4] = [Self::Avx512, Self::Avx2, Self::Baseline, Self::Plain];

    /// The levels that this host can run, quickest first.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|level| level.is_available())
    }

    /// The quickest level that this host can run.
    pub fn best() -> Self {
        Self::available().next().unwrap_or(Self::Baseline)
    }

    /// Whether this host can run the level.
    #[inline]
    pub fn is_available(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        macro_rules! has {
            ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        #[cfg(not(target_arch = "x86_64"))]
        macro_rules! has {
            ($($feature:tt)*) => {
                false
            };
        }
        match self {
            Self::Plain | Self::Baseline => true,
            Self::Avx2 => has!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt"),
            Self::Avx512 => {
                Self::Avx2.is_available()
                    && has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl")
            }
        }
    }

    /// The name in lower case, such as `avx2`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Baseline => "baseline",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that is no [`Simd`] level's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown SIMD level `{0}`; the levels are avx512, avx2, baseline and plain")]
pub struct UnknownSimd(String);

impl FromStr for Simd {
    type Err = UnknownSimd;

    fn from_str(name: &str) -> Result<Self, UnknownSimd> {
        let named = |level: &Self| level.name().eq_ignore_ascii_case(name);
        Self::ALL.into_iter().find(named).ok_or_else(|| UnknownSimd(name.to_owned()))
    }
}

/// A SIMD level that code is compiled for.
pub(crate) trait Level {
    /// Whether common instructions get drivers that keep a scalar source in a host register.
    const SPECIALISES: bool = true;

    /// For whole-wave accesses to memory.
    fn vectors() -> impl Vectors;

    /// Runs code that is compiled for this level once, however many callers it has.
    fn outlined<R>(code: impl FnOnce() -> R) -> R;

    /// Each lane's bit, as all ones or all zeros.
    #[inline(always)]
    fn expand(mask: u64) -> Lanes {
        let mut flags = [0; LANES];
        for half in 0..2 {
            let bits = (mask >> (32 * half)) as u32;
            for bit in 0..32 {
                flags[32 * half + bit] = if bits & 1 << bit != 0 { u32::MAX } else { 0 };
            }
        }
        flags
    }

    /// The inverse of [`Level::expand`].
    #[inline(always)]
    fn pack(flags: &Lanes) -> u64 {
        let mut halves = [0u32; 2];
        for half in 0..2 {
            for bit in 0..32 {
                halves[half] |= flags[32 * half + bit] & 1 << bit;
            }
        }
        u64::from(halves[0]) | u64::from(halves[1]) << 32
    }

    /// Adds `factor` times `values` to `sums`, with one rounding. It is for loops that the compiler
    /// would vectorise the wrong way round.
    #[inline(always)]
    fn multiply_add(factor: f32, values: [f32; 16], sums: [f32; 16]) -> [f32; 16] {
        std::array::from_fn(|lane| factor.mul_add(values[lane], sums[lane]))
    }

    /// Puts `nan` in the place of every NaN.
    #[inline(always)]
    fn replace_nans(values: [f32; 16], nan: f32) -> [f32; 16] {
        values.map(|value| if value.is_nan() { nan } else { value })
    }

    /// Copies the lanes whose bits are set.
    #[inline(always)]
    fn merge(to: &mut AlignedLanes, from: &Lanes, mask: u64) {
        let flags = Self::expand(mask);
        for lane in 0..LANES {
            to.0[lane] ^= (to.0[lane] ^ from[lane]) & flags[lane];
        }
    }
}

/// Runs code that is inlined into it with AVX2 if the host has that. It is for bookkeeping, which
/// is the same at every level.
#[inline(always)]
pub(crate) fn widely<R>(code: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if Simd::Avx2.is_available() {
        return x86::Avx2::outlined(code);
    }
    Baseline::outlined(code)
}

pub(crate) struct Baseline;

impl Level for Baseline {
    // Few x86 hosts lack AVX2, so there the build time is better spent elsewhere.
    const SPECIALISES: bool = !cfg!(target_arch = "x86_64");

    #[inline(always)]
    fn vectors() -> impl Vectors {
        Portable
    }

    #[inline(never)]
    fn outlined<R>(code: impl FnOnce() -> R) -> R {
        code()
    }
}
