//! The OpenCL implementations that are timed, and the environment in which they are found.

use std::ffi::OsString;
use std::fs;

use gcnsim_runtime::Simd;
use tempfile::TempDir;

use crate::product;
use crate::simulation::{Simulation, text};

const LOADER: &[&str] = &["libOpenCL.so.1"];
const SYSTEM_DRIVERS: &str = "/etc/OpenCL/vendors";

/// Where to find an OpenCL implementation.
pub struct Implementation {
    /// A word of its platform's version string.
    pub name: &'static str,
    pub libraries: &'static [&'static str],
    pub remedy: &'static str,
    /// All the cost of a launch counts against it, not only the profiling interval.
    pub is_timed_from_outside: bool,
}

/// Our own driver.
pub const GCNSIM: Implementation = Implementation {
    name: "gcnsim",
    libraries: LOADER,
    remedy: "install ocl-icd-libopencl1",
    is_timed_from_outside: true,
};

/// PoCL, which compiles kernels for the host's CPU.
pub const POCL: Implementation = Implementation {
    name: "PoCL",
    libraries: LOADER,
    remedy: "install pocl-opencl-icd, or leave it out with --with",
    is_timed_from_outside: false,
};

/// Oclgrind, which interprets LLVM IR.
pub const OCLGRIND: Implementation = Implementation {
    name: "Oclgrind",
    libraries: &["liboclgrind-rt.so", "/usr/lib/oclgrind/liboclgrind-rt.so"],
    remedy: "install oclgrind, or leave it out with --with",
    is_timed_from_outside: false,
};

/// The variables that give the ICD loader our driver, and set up every implementation.
pub struct Environment {
    /// They must be set before a [`Plan`](super::Plan) is made.
    pub variables: Vec<(&'static str, OsString)>,
    _drivers: TempDir,
}

impl Environment {
    /// Our driver simulates as `simulation` says. The system's drivers are loaded only if wanted.
    pub fn new(simulation: &Simulation, with_system_drivers: bool) -> Result<Self, String> {
        simulation.gpu()?;
        let drivers = tempfile::tempdir().map_err(text)?;
        let ours = format!("{}\n", product::opencl_driver()?.display());
        fs::write(drivers.path().join("gcnsim.icd"), ours).map_err(text)?;
        let system = fs::read_dir(SYSTEM_DRIVERS).into_iter().flatten().flatten();
        for file in system.filter(|file| with_system_drivers && file.file_name() != "gcnsim.icd") {
            fs::copy(file.path(), drivers.path().join(file.file_name())).map_err(text)?;
        }
        let threads = OsString::from(simulation.threads.to_string());
        let mut variables = vec![
            ("OCL_ICD_VENDORS", drivers.path().join("").into()),
            ("GCNSIM_GPU", (&simulation.gpu).into()),
            ("GCNSIM_TIMING", simulation.timing.to_string().into()),
            ("GCNSIM_SIMD", simulation.simd.to_string().into()),
            ("GCNSIM_FUSION", simulation.fusion.to_string().into()),
            ("GCNSIM_THREADS", threads.clone()),
            ("POCL_MAX_PTHREAD_COUNT", threads.clone()),
            ("OCLGRIND_NUM_THREADS", threads),
        ];
        if Simd::Avx512.is_available() {
            // It takes a processor that is newer than itself to have only AVX2.
            variables.push(("OPENBLAS_CORETYPE", "SkylakeX".into()));
        }
        if !simulation.check.is_empty() {
            variables.extend([("GCNSIM_CHECK", "1".into()), ("OCLGRIND_DATA_RACES", "1".into())]);
        }
        Ok(Self { variables, _drivers: drivers })
    }
}
