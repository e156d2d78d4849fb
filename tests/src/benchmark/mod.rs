//! Plain OpenCL C kernels, checked against the host and timed on gcnsim, PoCL and Oclgrind.

mod implementations;
mod kernels;
mod limits;
mod opencl;
mod report;
mod simulator;
mod workload;

use gcnsim_runtime::{Checks, Fusion, Simd};

pub use self::implementations::Environment;
use self::implementations::{GCNSIM, OCLGRIND, POCL};
pub use self::kernels::BENCHMARKS;
use self::opencl::OpenCl;
use self::report::Column;
pub use self::report::{Limit, Report, Row};
pub use self::workload::{Benchmark, Measurement, Size, Workload};
use crate::simulation::Simulation;

/// Something to set beside gcnsim's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Comparison {
    /// PoCL, on as many threads.
    Pocl,
    /// Oclgrind, on as many threads, with both at the reduced size.
    Oclgrind,
    /// Two threads against one.
    Threads,
    /// The cycle engine against the functional one, on one thread.
    Cycle,
    /// Each SIMD level that the host has, and no fused code.
    Simd,
    /// The host's own limits: a bare loop, `memcpy`, OpenBLAS, and starting a process.
    Host,
    /// Nothing: gcnsim alone.
    None,
}

/// What to measure for each kernel.
pub struct Plan {
    simulation: Simulation,
    size: Size,
    runs: usize,
    comparisons: Vec<Comparison>,
    gcnsim: OpenCl,
    pocl: Option<OpenCl>,
    oclgrind: Option<OpenCl>,
}

impl Plan {
    /// Loads our OpenCL driver, and the other implementations that `comparisons` names.
    pub fn new(
        simulation: Simulation,
        size: Size,
        runs: usize,
        comparisons: &[Comparison],
    ) -> Result<Self, String> {
        let open = |comparison, implementation| {
            comparisons.contains(&comparison).then(|| OpenCl::open(implementation)).transpose()
        };
        let (pocl, oclgrind) =
            (open(Comparison::Pocl, &POCL)?, open(Comparison::Oclgrind, &OCLGRIND)?);
        let (gcnsim, comparisons) = (OpenCl::open(&GCNSIM)?, comparisons.to_vec());
        Ok(Self { simulation, size, runs, comparisons, gcnsim, pocl, oclgrind })
    }

    /// A report with no rows yet, which says what is measured and where.
    pub fn report(&self) -> Report {
        let others = [&self.pocl, &self.oclgrind].into_iter().flatten();
        Report::new(
            &self.simulation,
            self.size,
            others.map(|opencl| opencl.version.clone()).collect(),
        )
    }

    /// Measures a launch that does nothing: alone, and as one of many.
    pub fn measure_empty_launch(&self) -> Result<Vec<Row>, String> {
        let ours = self.gcnsim.empty_launch(self.runs)?;
        let pocl = self.pocl.as_ref().map(|pocl| pocl.empty_launch(self.runs)).transpose()?;
        let row = |(index, name): (usize, &'static str)| {
            let mut figures = vec![(Column::LaunchTime, ours[index] * 1e6)];
            if let Some(pocl) = pocl {
                figures.push((Column::PoclLaunchTime, pocl[index] * 1e6));
                figures.push((Column::OverPocl, ours[index] / pocl[index]));
            }
            Row { name, figures }
        };
        Ok(["waited for", "one of many"].into_iter().enumerate().map(row).collect())
    }

    /// Measures how near to the host's own limits some special kernels come, on one thread.
    pub fn measure_limits(&self) -> Result<Vec<Limit>, String> {
        limits::measure(&Simulation { threads: 1, ..self.simulation.clone() }, self.runs)
    }

    /// Measures one kernel. A wrong result from any implementation is an error.
    pub fn measure(&self, benchmark: &Benchmark) -> Result<Row, String> {
        let base = &self.simulation;
        let code = benchmark.compile(base, &[])?;
        let workload = benchmark.workload(self.size);
        // The driver has one device, so other settings go through the Rust API.
        let simulate = |simulation: &Simulation, runs: usize| {
            let measurement = workload.simulate(&code, &simulation.device()?, runs);
            measurement.map_err(|error| format!("gcnsim ({simulation}): {error}"))
        };
        let milliseconds_in = |opencl: &OpenCl, workload: &Workload| {
            let measurement = opencl.measure(benchmark.source, workload, self.runs);
            measurement
                .map(|m| m.seconds * 1e3)
                .map_err(|error| format!("{}: {error}", opencl.version))
        };

        let wave_instructions =
            simulate(&Simulation { timing: false, check: Checks::default(), ..base.clone() }, 0)?
                .wave_instructions;
        let seconds = milliseconds_in(&self.gcnsim, &workload)? / 1e3;
        let mut known: Vec<(Simulation, f64)> = Vec::new();
        let mut milliseconds = |simulation: Simulation| -> Result<f64, String> {
            if let Some((_, time)) = known.iter().find(|(other, _)| *other == simulation) {
                return Ok(*time);
            }
            let time = simulate(&simulation, self.runs)?.seconds * 1e3;
            known.push((simulation, time));
            Ok(time)
        };
        let (fusion, check) = (Fusion::Never, Checks::default());
        let unfused = Simulation { threads: 1, timing: false, fusion, check, ..base.clone() };
        let mut figures = vec![
            (Column::WaveInstructions, wave_instructions as f64),
            (Column::Time, seconds * 1e3),
            (Column::Rate, wave_instructions as f64 / seconds / 1e6),
        ];
        if let Some(pocl) = &self.pocl {
            let time = milliseconds_in(pocl, &workload)?;
            figures.extend([(Column::PoclTime, time), (Column::OverPocl, seconds * 1e3 / time)]);
        }
        if self.comparisons.contains(&Comparison::Threads) {
            let one = milliseconds(Simulation { threads: 1, ..base.clone() })?;
            let two = milliseconds(Simulation { threads: 2, ..base.clone() })?;
            figures.extend([(Column::OneThreadTime, one), (Column::TwoThreadGain, one / two)]);
        }
        if self.comparisons.contains(&Comparison::Cycle) {
            let functional =
                milliseconds(Simulation { threads: 1, timing: false, ..base.clone() })?;
            let cycle = milliseconds(Simulation { threads: 1, timing: true, ..base.clone() })?;
            figures.extend([(Column::CycleTime, cycle), (Column::CycleCost, cycle / functional)]);
            figures.push((Column::CycleOverUnfused, cycle / milliseconds(unfused.clone())?));
            if self.comparisons.contains(&Comparison::Threads) {
                let two = milliseconds(Simulation { threads: 2, timing: true, ..base.clone() })?;
                figures.push((Column::CycleTwoThreadGain, cycle / two));
            }
        }
        if !base.check.is_empty() {
            let checked = Simulation { threads: 1, ..base.clone() };
            let unchecked =
                milliseconds(Simulation { check: Checks::default(), ..checked.clone() })?;
            let checked = milliseconds(checked)?;
            figures.push((Column::CheckCost, checked / unchecked));
            figures.push((Column::CheckOverUnfused, checked / milliseconds(unfused)?));
        }
        if self.comparisons.contains(&Comparison::Simd) {
            for simd in Simd::available().filter(|&simd| simd != Simd::Plain) {
                figures.push((
                    Column::SimdTime(simd),
                    milliseconds(Simulation { simd, ..base.clone() })?,
                ));
            }
            figures
                .push((Column::UnfusedTime, milliseconds(Simulation { fusion, ..base.clone() })?));
        }
        if let Some(oclgrind) = &self.oclgrind {
            let reduced = benchmark.workload(self.size.min(Size::Reduced));
            let (ours, theirs) =
                (milliseconds_in(&self.gcnsim, &reduced)?, milliseconds_in(oclgrind, &reduced)?);
            figures.extend([(Column::ReducedTime, ours), (Column::OclgrindTime, theirs)]);
            figures.push((Column::OclgrindOver, theirs / ours));
        }
        Ok(Row { name: benchmark.name, figures })
    }
}
