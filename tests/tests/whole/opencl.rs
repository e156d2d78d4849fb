//! The OpenCL driver, as C programs meet it through the ICD loader under `gcnsim exec`.
//! The checks themselves are in `tests/programs/opencl`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use gcnsim_tests::product::gcnsim;
use gcnsim_tests::tools::{Tool, run, try_run, workspace_root};

const GCC: Tool = Tool { name: "gcc", package: "gcc" };
const HEADERS: Tool = Tool { name: "/usr/include/CL/cl.h", package: "ocl-icd-opencl-dev" };
const CLINFO: Tool = Tool { name: "clinfo", package: "clinfo" };

fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// A command that runs the C tests of these names.
fn cases(options: &[&str], names: &[&str]) -> Command {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
        HEADERS.path();
        let folder = fs::read_dir(workspace_root().join("tests/programs/opencl")).unwrap();
        let files = folder.map(|entry| entry.unwrap().path());
        let sources = files.filter(|path| path.extension().is_some_and(|ending| ending == "c"));
        let program = scratch("opencl-tests");
        run(GCC.command().args(sources).args(["-pthread", "-lOpenCL", "-o"]).arg(&program));
        program
    });
    let mut command = gcnsim();
    command.arg("exec").args(options).arg("--").arg(&*PROGRAM).args(names);
    command
}

fn stderr_of(mut command: Command) -> String {
    let output = try_run(&mut command).unwrap_or_else(|message| panic!("{message}"));
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn the_device_is_the_chosen_card() {
    for (gpu, description) in [
        ("hd7970", "gfx600, OpenCL 1.2 gcnsim, 32 CUs, 32 KiB, images 1, SVM 0\n"),
        ("vega64", "gfx900, OpenCL 3.0 gcnsim, 64 CUs, 64 KiB, images 1, SVM 11\n"),
        ("mi300x", "gfx942, OpenCL 3.0 gcnsim, 304 CUs, 64 KiB, images 0, SVM 11\n"),
    ] {
        assert_eq!(run(&mut cases(&["--gpu", gpu], &["describe_device"])), description);
    }
}

#[test]
fn clinfo_gets_every_answer() {
    for gpu in ["hd7970", "vega64"] {
        let text = run(gcnsim().args(["exec", "--gpu", gpu, "--"]).arg(CLINFO.path()));
        assert!(text.contains("Radeon"), "{text}");
        assert!(!text.contains(": error") && !text.contains("size mismatch"), "{text}");
    }
}

#[test]
fn asm4gcn_blocks_build_on_hd7970_alone() {
    assert_eq!(stderr_of(cases(&["--gpu", "hd7970"], &["asm4gcn_programs"])), "");
    run(&mut cases(&[], &["asm4gcn_on_another_gpu"]));
}

#[test]
fn a_write_to_read_only_host_memory_is_a_fault() {
    let report = stderr_of(cases(&[], &["read_only_host_memory_is_not_written"]));
    assert!(report.contains("read-only"), "{report}");
}

#[test]
fn memory_objects() {
    let names = ["copies_and_fills", "maps", "host_memory_needs_no_map", "images"];
    for options in [["--gpu", "gfx600"], ["--gpu", "gfx900"], ["--gpu=gfx90a", "--timing"]] {
        assert_eq!(stderr_of(cases(&options, &names)), "");
    }
}

#[test]
fn a_kernel_polls_shared_memory_while_the_host_goes_on() {
    for options in [&["--threads", "1"][..], &["--timing"]] {
        run(&mut cases(options, &["a_kernel_and_the_host_take_turns"]));
    }
}

#[test]
fn queues_events_and_threads() {
    let names = ["commands_keep_their_order", "callbacks_and_profiling", "many_threads"];
    assert_eq!(stderr_of(cases(&[], &names)), "");
}

#[test]
fn profiling_tells_simulated_time() {
    let file = scratch("opencl-stats.json");
    let options = ["--timing", "--stats", file.to_str().unwrap()];
    let nanoseconds: f64 =
        run(&mut cases(&options, &["callbacks_and_profiling"])).trim().parse().unwrap();
    let stats: serde_json::Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    let seconds = stats["kernels"][0]["simulated_seconds"].as_f64().unwrap();
    assert!(
        seconds > 0.0 && (nanoseconds - seconds * 1e9).abs() <= 1.0,
        "{nanoseconds}, {seconds}"
    );
}

#[test]
fn programs_and_kernels() {
    run(&mut cases(&[], &["builds_and_binaries", "compiling_and_linking", "ranges_and_arguments"]));
    run(&mut cases(&[], &["mended_builtins"]));
    for gpu in ["gfx701", "gfx942"] {
        run(&mut cases(&["--gpu", gpu], &["language_2_features"]));
    }
}

#[test]
fn printf_keeps_its_place_in_the_output() {
    for gpu in ["gfx600", "gfx900"] {
        let output = run(&mut cases(&["--gpu", gpu], &["printing"]));
        assert_eq!(output, "before\ndevice 7 1.0,2.5\nafter\n");
    }
}

#[test]
fn failed_kernels_are_reported_and_the_program_goes_on() {
    let report = stderr_of(cases(&[], &["a_fault_fails_only_its_command"]));
    assert!(report.matches("gcnsim: error:").count() == 2 && report.contains("stray"), "{report}");
    let options = ["--max-instructions", "10000"];
    let report = stderr_of(cases(&options, &["an_endless_kernel_meets_the_limit"]));
    assert!(report.contains("--max-instructions"), "{report}");
}

#[test]
fn bad_calls_get_their_errors() {
    let messages = stderr_of(cases(&[], &["bad_handles", "bad_sizes"]));
    assert_eq!(messages, "gcnsim: error: argument 0 of kernel `append` has been released\n");
    let log = run(cases(&[], &["a_build_without_clang"]).env("GCNSIM_CLANG", scratch("no-clang")));
    assert!(log.contains("install"), "{log}");
}

#[test]
fn device_queues_and_pipes() {
    assert_eq!(stderr_of(cases(&[], &["device_queues", "pipes"])), "");
    run(&mut cases(&["--gpu", "gfx600"], &["no_device_queues_or_pipes"]));
}
