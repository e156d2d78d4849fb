//! The host's SIMD levels, and the few steps that a compiler does not vectorise well by itself.
#![allow(unsafe_code)]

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

/// These types are named only by the entry points in `op`, which check the host first.
#[cfg(target_arch = "x86_64")]
pub(super) mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use bytemuck::must_cast;

    use super::{AlignedLanes, Lanes, Level, Vectors};

    /// For each group of eight lanes in a half of a mask, the shifts that make their bits signs.
    const TO_SIGNS: [__m256i; 4] = {
        let (mut shifts, mut lane) = ([0; 32], 0);
        while lane < 32 {
            shifts[lane] = 31 - lane as u32;
            lane += 1;
        }
        must_cast(shifts)
    };

    /// A group's bits of a mask, as the signs of its lanes.
    ///
    /// # Safety
    /// The host has AVX2.
    #[inline(always)]
    unsafe fn signs(mask: u64, group: usize) -> __m256i {
        // SAFETY: the caller's promise.
        unsafe {
            let half = _mm256_set1_epi32((mask >> (group / 4 * 32)) as i32);
            _mm256_sllv_epi32(half, TO_SIGNS[group % 4])
        }
    }

    pub struct Avx2;

    impl Level for Avx2 {
        #[inline(always)]
        fn vectors() -> impl Vectors {
            // SAFETY: the host has AVX2.
            unsafe { gcnsim_memory::Avx2::assumed() }
        }

        #[inline(always)]
        fn outlined<R>(code: impl FnOnce() -> R) -> R {
            #[inline(never)]
            #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
            fn call<R>(code: impl FnOnce() -> R) -> R {
                code()
            }
            // SAFETY: the host has the level.
            unsafe { call(code) }
        }

        #[inline(always)]
        fn expand(mask: u64) -> Lanes {
            // SAFETY: the host has AVX2, and the arrays are plain integers of one size.
            unsafe {
                let mut parts = [_mm256_setzero_si256(); 8];
                for (group, part) in parts.iter_mut().enumerate() {
                    *part = _mm256_srai_epi32::<31>(signs(mask, group));
                }
                transmute::<[__m256i; 8], Lanes>(parts)
            }
        }

        #[inline(always)]
        fn pack(flags: &Lanes) -> u64 {
            // SAFETY: the host has AVX2, and the arrays are plain integers of one size.
            unsafe {
                let parts = transmute::<Lanes, [[__m256i; 4]; 2]>(*flags);
                let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
                let mut mask = 0;
                for (half, [a, b, c, d]) in parts.into_iter().enumerate() {
                    let bytes =
                        _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
                    let bits = _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, order));
                    mask |= u64::from(bits as u32) << (32 * half);
                }
                mask
            }
        }

        #[inline(always)]
        fn multiply_add(factor: f32, values: [f32; 16], sums: [f32; 16]) -> [f32; 16] {
            let (values, sums): ([__m256; 2], [__m256; 2]) = (must_cast(values), must_cast(sums));
            // SAFETY: the level has FMA.
            must_cast(unsafe {
                let factor = _mm256_set1_ps(factor);
                [
                    _mm256_fmadd_ps(factor, values[0], sums[0]),
                    _mm256_fmadd_ps(factor, values[1], sums[1]),
                ]
            })
        }

        #[inline(always)]
        fn replace_nans(values: [f32; 16], nan: f32) -> [f32; 16] {
            let mut halves: [__m256; 2] = must_cast(values);
            for half in &mut halves {
                // SAFETY: the host has AVX2.
                *half = unsafe {
                    let are_nans = _mm256_cmp_ps::<_CMP_UNORD_Q>(*half, *half);
                    _mm256_blendv_ps(*half, _mm256_set1_ps(nan), are_nans)
                };
            }
            must_cast(halves)
        }

        #[inline(always)]
        fn merge(to: &mut AlignedLanes, from: &Lanes, mask: u64) {
            // SAFETY: the host has AVX2, the arrays are of one size, and the row is aligned.
            unsafe {
                let to = (&raw mut *to).cast::<__m256>();
                for (group, new) in transmute::<Lanes, [__m256; 8]>(*from).into_iter().enumerate() {
                    // Volatile, or the compiler makes a masked store, which is slow on AMD's hosts.
                    let old = to.add(group).read_volatile();
                    let merged =
                        _mm256_blendv_ps(old, new, _mm256_castsi256_ps(signs(mask, group)));
                    to.add(group).write(merged);
                }
            }
        }
    }

    pub struct Avx512;

    impl Level for Avx512 {
        #[inline(always)]
        fn vectors() -> impl Vectors {
            Avx2::vectors()
        }

        #[inline(always)]
        fn outlined<R>(code: impl FnOnce() -> R) -> R {
            #[inline(never)]
            #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,bmi1,bmi2")]
            fn call<R>(code: impl FnOnce() -> R) -> R {
                code()
            }
            // SAFETY: the host has the level.
            unsafe { call(code) }
        }

        #[inline(always)]
        fn expand(mask: u64) -> Lanes {
            // SAFETY: the host has AVX-512, and the arrays are plain integers of one size.
            unsafe {
                let mut parts = [_mm512_setzero_si512(); 4];
                for (quarter, part) in parts.iter_mut().enumerate() {
                    *part = _mm512_movm_epi32((mask >> (16 * quarter)) as u16);
                }
                transmute::<[__m512i; 4], Lanes>(parts)
            }
        }

        #[inline(always)]
        fn pack(flags: &Lanes) -> u64 {
            // SAFETY: as above.
            unsafe {
                let mut mask = 0;
                for (quarter, part) in
                    transmute::<Lanes, [__m512i; 4]>(*flags).into_iter().enumerate()
                {
                    mask |= u64::from(_mm512_movepi32_mask(part)) << (16 * quarter);
                }
                mask
            }
        }

        #[inline(always)]
        fn multiply_add(factor: f32, values: [f32; 16], sums: [f32; 16]) -> [f32; 16] {
            // SAFETY: the host has AVX-512, and the arrays are plain floats of a vector's size.
            unsafe {
                let [values, sums] = transmute::<[[f32; 16]; 2], [__m512; 2]>([values, sums]);
                transmute::<__m512, [f32; 16]>(_mm512_fmadd_ps(
                    _mm512_set1_ps(factor),
                    values,
                    sums,
                ))
            }
        }

        #[inline(always)]
        fn replace_nans(values: [f32; 16], nan: f32) -> [f32; 16] {
            // SAFETY: as above.
            unsafe {
                let values = transmute::<[f32; 16], __m512>(values);
                let are_nans = _mm512_cmp_ps_mask::<_CMP_UNORD_Q>(values, values);
                transmute::<__m512, [f32; 16]>(_mm512_mask_mov_ps(
                    values,
                    are_nans,
                    _mm512_set1_ps(nan),
                ))
            }
        }
    }
}
