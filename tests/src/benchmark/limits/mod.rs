//! Special kernels beside the host doing the same work as quickly as it can.

mod host;

use std::process::Command;
use std::time::Instant;

use gcnsim_runtime::toolchain::{BuildOptions, Language, Source, Toolchain};
use gcnsim_runtime::{Device, Module};

use super::report::{Bound, Limit};
use crate::own_memory;
use crate::random::Random;
use crate::simulation::{Simulation, text};
use crate::tools::{try_run, workspace_root};

struct Bench {
    simulation: Simulation,
    device: Device,
    module: Module,
    runs: usize,
}

pub(super) fn measure(simulation: &Simulation, runs: usize) -> Result<Vec<Limit>, String> {
    let simulation = Simulation { gpu: "mi300x".into(), ..simulation.clone() };
    let source = Source::text(Language::OpenCl, "limits.cl", include_str!("limits.cl"));
    let options = BuildOptions::new(simulation.gpu()?.target);
    let code = Toolchain::find().map_err(text)?.compile(&source, &options).map_err(text)?;
    let device = simulation.device()?;
    let bench = Bench { module: device.load(&code.bytes).map_err(text)?, simulation, device, runs };
    let limit = |subject, figure, bound| Limit { subject, figure, bound };
    let [of_memcpy, of_tenth, added] = bench.copy()?;
    Ok(vec![
        limit(
            "simple instructions' time, in times a bare loop's",
            bench.stream()?,
            Bound::AtMost(1.5),
        ),
        limit("a copy's speed, in times memcpy's", of_memcpy, Bound::AtLeast(0.5)),
        limit("its time, in times that of a tenth of the grid", of_tenth, Bound::AtMost(11.0)),
        limit(
            "the memory that it takes besides its buffers, in percent of those",
            added,
            Bound::AtMost(1.0),
        ),
        limit("an MFMA product's speed, in times OpenBLAS's", bench.gemm()?, Bound::AtLeast(0.25)),
        limit(
            "milliseconds of `gcnsim run examples/saxpy.toml`",
            bench.start_up()?,
            Bound::AtMost(20.0),
        ),
    ])
}

fn same<T: PartialEq>(ours: &[T], theirs: &[T], kernel: &str) -> Result<(), String> {
    (ours == theirs).then_some(()).ok_or_else(|| format!("`{kernel}` differs from the host"))
}

impl Bench {
    /// The seconds of the best run after a warm-up.
    fn best<T, E: ToString>(&self, mut work: impl FnMut() -> Result<T, E>) -> Result<f64, String> {
        let mut timed = |_| {
            let start = Instant::now();
            work().map(|_| start.elapsed().as_secs_f64()).map_err(|error| error.to_string())
        };
        (0..=self.runs).map(&mut timed).try_fold(f64::MAX, |best, time| Ok(best.min(time?)))
    }

    fn best_on_host(&self, mut work: impl FnMut()) -> Result<f64, String> {
        self.best(|| {
            work();
            Ok::<_, String>(())
        })
    }

    fn stream(&self) -> Result<f64, String> {
        let (rounds, mut random) = (100_000u32, Random::new(1));
        let mut registers = host::Registers([[0; 64]; 8].map(|row| row.map(|_| random.u32())));
        let values = self.device.upload(registers.0.as_flattened()).map_err(text)?;
        let kernel = self.module.kernel("stream").map_err(text)?;
        let ours = self
            .best(|| kernel.launch([64, 1, 1], [64, 1, 1]).value(rounds).buffer(&values).run())?;
        let theirs =
            self.best_on_host(|| host::stream(self.simulation.simd, rounds, &mut registers))?;
        same(&values.to_vec::<u32>().map_err(text)?, registers.0.as_flattened(), "stream")?;
        Ok(ours / theirs)
    }

    /// Also gives its time over that of a tenth, and the memory that it adds. Both copies are far
    /// larger than the host's caches.
    fn copy(&self) -> Result<[f64; 3], String> {
        let count = 160 << 20;
        let (words, mut copied) = (Vec::from_iter(0..count), vec![1; count as usize]);
        let [from, to] = [&words, &copied].map(|values| self.device.upload(values).map_err(text));
        let (from, to, kernel) = (from?, to?, self.module.kernel("copy").map_err(text)?);
        own_memory::forget_peak()?;
        let before = own_memory::peak_kib()?;
        let [tenth, ours] = [count / 10, count].map(|count| {
            self.best(|| kernel.launch([count, 1, 1], [256, 1, 1]).buffer(&from).buffer(&to).run())
        });
        let added = (1024 * (own_memory::peak_kib()? - before)) as f64
            / (2 * size_of_val(&words[..])) as f64;
        let theirs = self.best_on_host(|| copied.copy_from_slice(&words))?;
        same(&to.to_vec::<u32>().map_err(text)?, &copied, "copy")?;
        let ours = ours?;
        Ok([theirs / ours, ours / tenth?, 100.0 * added])
    }

    /// Small whole numbers make every sum exact, whatever its order.
    fn gemm(&self) -> Result<f64, String> {
        let (side, mut random, blas) = (768, Random::new(1), host::Blas::open()?);
        let [a, b, mut c] =
            [(); 3].map(|()| Vec::from_iter((0..side * side).map(|_| random.below(16) as f32)));
        let buffers = [&a, &b, &c].map(|values| self.device.upload(values).map_err(text));
        let buffers = buffers.into_iter().collect::<Result<Vec<_>, _>>()?;
        let (kernel, n) = (self.module.kernel("gemm").map_err(text)?, side as u32);
        let ours = self.best(|| {
            let launch = kernel.launch([n, n / 64, 1], [64, 1, 1]).value(n);
            buffers.iter().fold(launch, |launch, buffer| launch.buffer(buffer)).run()
        })?;
        let theirs = self.best_on_host(|| blas.multiply(side, &a, &b, &mut c))?;
        same(&buffers[2].to_vec::<f32>().map_err(text)?, &c, "gemm")?;
        Ok(theirs / ours)
    }

    fn start_up(&self) -> Result<f64, String> {
        let mut run = Command::new(std::env::current_exe().map_err(text)?.with_file_name("gcnsim"));
        run.arg("run").arg(workspace_root().join("examples/saxpy.toml"));
        Ok(1e3 * self.best(|| try_run(&mut run))?)
    }
}
