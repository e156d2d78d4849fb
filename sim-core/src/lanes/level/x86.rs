//! The levels of x86-64. They are named only by code that has checked the host first.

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
                let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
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
                let merged = _mm256_blendv_ps(old, new, _mm256_castsi256_ps(signs(mask, group)));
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
            for (quarter, part) in transmute::<Lanes, [__m512i; 4]>(*flags).into_iter().enumerate()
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
            transmute::<__m512, [f32; 16]>(_mm512_fmadd_ps(_mm512_set1_ps(factor), values, sums))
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
