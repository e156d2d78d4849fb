//! The benchmark's kernels give the host's results however they are built and run.

use gcnsim_runtime::Fusion;
use gcnsim_tests::MAIN_TARGETS;
use gcnsim_tests::benchmark::{BENCHMARKS, Size};
use gcnsim_tests::simulation::Simulation;
use gcnsim_tests::tools::CLANG;

/// `simulations` all have one GPU.
fn check_every_kernel(simulations: &[Simulation]) {
    CLANG.path();
    let mut failures = Vec::new();
    for benchmark in BENCHMARKS {
        let workload = benchmark.workload(Size::Test);
        for level in ["-O0", "-O2"] {
            let code = benchmark.compile(&simulations[0], &[level]).unwrap();
            for simulation in simulations {
                if let Err(error) = workload.simulate(&code, &simulation.device().unwrap(), 0) {
                    failures.push(format!("{} {level} on {simulation}: {error}", benchmark.name));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn two_threads(target: &str) -> Simulation {
    let max_instructions = Some(100_000_000);
    Simulation { threads: 2, max_instructions, fusion: Fusion::Always, ..Simulation::of(target) }
}

#[test]
fn kernels_equal_the_host_in_both_engines_at_every_simd_level() {
    let levels = two_threads("gfx900").at_every_level();
    let timed = levels.iter().map(|level| Simulation { timing: true, ..level.clone() });
    check_every_kernel(&timed.chain(levels.clone()).collect::<Vec<_>>());
}

#[test]
fn kernels_equal_the_host_on_the_other_targets() {
    for target in MAIN_TARGETS.into_iter().filter(|&target| target != "gfx900") {
        check_every_kernel(&[two_threads(target)]);
    }
}

/// A trace makes waves run each instruction at its cycle. Without one, most kernels run ahead.
#[test]
fn kernels_take_the_same_time_with_a_trace_and_on_two_threads() {
    CLANG.path();
    for (benchmark, target) in BENCHMARKS.iter().zip(MAIN_TARGETS.into_iter().cycle()) {
        let timed = |threads| Simulation { timing: true, threads, ..Simulation::of(target) };
        let (code, workload) =
            (benchmark.compile(&timed(1), &[]).unwrap(), benchmark.workload(Size::Reduced));
        let [traced, one, two] = [(1, true), (1, false), (2, false)].map(|(threads, traces)| {
            let device = timed(threads).device().unwrap();
            workload.run_once(&code, &device, traces.then_some(&mut Vec::new())).unwrap();
            device.simulated_time().unwrap()
        });
        assert_eq!([one, two], [traced; 2], "{} on {target}", benchmark.name);
    }
}
