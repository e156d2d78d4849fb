//! The host memory behind device addresses: the only code that touches device bytes.
//!
//! Host threads share these bytes as a GPU's compute units do, so no Rust reference to them is
//! ever made, other than to an atomic. A kernel's data race gives unspecified values, as on a GPU.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
mod backing;
mod vectors;
mod window;

#[cfg(target_arch = "x86_64")]
pub use avx2::Avx2;
pub use backing::Backing;
pub use vectors::{Portable, Scalar, Vectors};
pub use window::{Reach, Window};

/// A bit for each of the values that equals `wanted`. Compilers do not find the host's way to it.
#[inline(always)]
pub(crate) fn matches(values: &[u32; 16], wanted: u32) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE2.
    unsafe {
        use std::arch::x86_64::*;
        let ([a, b, c, d], wanted): ([__m128i; 4], _) =
            (bytemuck::must_cast(*values), _mm_set1_epi32(wanted as i32));
        let pair = |low, high| {
            _mm_packs_epi32(_mm_cmpeq_epi32(low, wanted), _mm_cmpeq_epi32(high, wanted))
        };
        _mm_movemask_epi8(_mm_packs_epi16(pair(a, b), pair(c, d))) as u32
    }
    #[cfg(not(target_arch = "x86_64"))]
    (0..).zip(values).map(|(place, &value)| u32::from(value == wanted) << place).sum()
}

/// Asks the host to bring a value into its caches, so that its misses overlap with other work.
#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of_val(value)).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        let line = std::ptr::from_ref(value).cast::<i8>().wrapping_add(offset);
        // SAFETY: every x86-64 has SSE, and a prefetch reads nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(line) };
    }
    let _ = value;
}
