//! What the host does at its best, without a simulator.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::hint::black_box;

use gcnsim_runtime::Simd;
use libloading::Library;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Registers(pub [[u32; 64]; 8]);

/// The instructions of the kernel `stream`, each as 64 lanes of loads, an operation and stores.
pub fn stream(simd: Simd, rounds: u32, registers: &mut Registers) {
    #[inline(always)]
    fn run(rounds: u32, registers: &mut Registers) {
        for _ in 0..rounds {
            for step in 0..64 {
                let Registers(rows) = black_box(&mut *registers);
                let [to, from] =
                    rows.get_disjoint_mut([step % 8, (step + 3) % 8]).expect("they differ");
                if step % 3 == 0 {
                    (0..64).for_each(|lane| to[lane] ^= from[lane]);
                } else {
                    (0..64).for_each(|lane| to[lane] = to[lane].wrapping_add(from[lane]));
                }
            }
        }
    }
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2")]
        fn avx2(rounds: u32, registers: &mut Registers) {
            run(rounds, registers);
        }
        #[target_feature(enable = "avx512f")]
        fn avx512(rounds: u32, registers: &mut Registers) {
            run(rounds, registers);
        }
        match simd {
            // SAFETY: the host has the level.
            Simd::Avx512 if simd.is_available() => return unsafe { avx512(rounds, registers) },
            // SAFETY: as above.
            Simd::Avx2 if simd.is_available() => return unsafe { avx2(rounds, registers) },
            _ => {}
        }
    }
    _ = simd;
    run(rounds, registers);
}

#[rustfmt::skip]
type Sgemm = unsafe extern "C" fn(c_int, c_int, c_int, c_int, c_int, c_int, f32, *const f32, c_int, *const f32, c_int, f32, *mut f32, c_int);

/// OpenBLAS, on one thread.
pub struct Blas(Sgemm);

impl Blas {
    pub fn open() -> Result<Self, String> {
        let missing =
            |error| format!("{error}: install libopenblas0, or leave `host` out of --with");
        // SAFETY: the library is OpenBLAS, whose functions have these types, and it stays loaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new("libopenblas.so.0").map_err(missing)?));
            library
                .get::<unsafe extern "C" fn(c_int)>(b"openblas_set_num_threads")
                .map_err(missing)?(1);
            Ok(Self(*library.get(b"cblas_sgemm").map_err(missing)?))
        }
    }

    /// `c = a' * b`, for square matrices by rows.
    pub fn multiply(&self, side: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
        const BY_ROWS: c_int = 101;
        const AS_IT_IS: c_int = 111;
        const TRANSPOSED: c_int = 112;
        assert_eq!([a.len(), b.len(), c.len()], [side * side; 3]);
        let (n, a, b, c) = (side as c_int, a.as_ptr(), b.as_ptr(), c.as_mut_ptr());
        // SAFETY: the matrices have that size.
        unsafe { self.0(BY_ROWS, TRANSPOSED, AS_IT_IS, n, n, n, 1.0, a, n, b, n, 0.0, c, n) }
    }
}
