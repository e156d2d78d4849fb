//! 100,000 launches from 8 threads, each with a buffer of its own, leave resident memory flat.

use std::process::Command;
use std::sync::Barrier;
use std::{env, thread};

use gcnsim_client::{hip, opencl};
use gcnsim_runtime::toolchain::{BuildOptions, Language, Source, Toolchain};
use gcnsim_runtime::{Device, Options, Target};
use gcnsim_tests::own_memory::resident_kib;
use gcnsim_tests::product::FOLDER;
use gcnsim_tests::tools::{run, workspace_root};

const THREADS: u32 = 8;
const LAUNCHES: u32 = 100_000;
/// Those before the first measurement, in which pools fill, such as that of OpenCL's old handles.
const EARLY: u32 = 40_000;
/// 17 bytes for each later launch, which is about half of the smallest allocation.
const MOST_GROWTH_KIB: i64 = 1024;
/// Has the folder of the libraries, in the process that measures.
const CHILD: &str = "LEAK_TEST_LIBRARIES";

/// Memory is the whole process's, so the test runs again in one of its own. There this gives the
/// kernel, which stores its second argument in its first, and the libraries' folder.
fn alone() -> Option<(Vec<u8>, std::path::PathBuf)> {
    let Some(folder) = env::var_os(CHILD) else {
        let name = thread::current().name().unwrap().to_owned();
        let mut test = Command::new(env::current_exe().unwrap());
        test.args(["--exact", &name, "--nocapture"])
            .env(CHILD, &*FOLDER)
            .current_dir(workspace_root());
        let report = run(&mut test);
        println!("{}", report.lines().find(|line| line.contains("resident")).expect(&report));
        return None;
    };
    let text = "kernel void put(global uint *out, uint value) { *out = value; }";
    let source = Source::text(Language::OpenCl, "put.cl", text);
    let build = Toolchain::find().unwrap().compile(&source, &BuildOptions::new(Target::Gfx900));
    Some((build.unwrap().bytes, folder.into()))
}

/// Each thread calls `start`, which gives it a function that launches with a number and returns what
/// the kernel stored.
fn assert_flat<F: FnMut(u32, usize) -> u32>(start: impl Fn() -> F + Sync) {
    let barrier = Barrier::new(THREADS as usize);
    let work = || {
        let mut launch = start();
        [0..EARLY / THREADS, EARLY / THREADS..LAUNCHES / THREADS].map(|numbers| {
            for number in numbers {
                let bytes = 4 << (number % 15);
                assert_eq!(launch(number, bytes), number);
            }
            barrier.wait();
            let resident = resident_kib().unwrap();
            barrier.wait();
            resident
        })
    };
    // The other threads would wait at the barrier for one that has panicked.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(1)
    }));
    let [early, late] = thread::scope(|scope| {
        (1..THREADS).for_each(|_| drop(scope.spawn(work)));
        work()
    });
    println!("resident: {early} KiB after {EARLY} launches, {late} KiB after {LAUNCHES}");
    assert!(late - early < MOST_GROWTH_KIB, "resident memory grew from {early} to {late} KiB");
}

#[test]
fn through_the_rust_api() {
    let Some((code, _)) = alone() else { return };
    let device = &Device::new(Options::default()).unwrap();
    let module = device.load(&code).unwrap();
    assert_flat(|| {
        let kernel = module.kernel("put").unwrap();
        move |number, bytes| {
            let (out, mut stored) = (device.allocate(bytes as u64).unwrap(), [0]);
            kernel.launch([1; 3], [1; 3]).buffer(&out).value(number).run().unwrap();
            out.read(0, &mut stored).unwrap();
            stored[0]
        }
    });
}

#[test]
fn through_hip() {
    let Some((code, folder)) = alone() else { return };
    assert_flat(|| {
        let device = hip::Device::open(&folder.join("libamdhip64.so"), 0).unwrap();
        let kernel = device.load(&code).unwrap().kernel("put").unwrap();
        move |number, bytes| {
            let (out, mut stored) = (device.allocate(bytes).unwrap(), [0]);
            let arguments = [&out.address().to_le_bytes()[..], &number.to_le_bytes()].concat();
            kernel.launch([1; 3], [1; 3], 0, &arguments).unwrap();
            let _event = device.event().unwrap();
            out.read(0, &mut stored).unwrap();
            stored[0]
        }
    });
}

#[test]
fn through_opencl() {
    let Some((code, folder)) = alone() else { return };
    assert_flat(|| {
        let queue =
            opencl::devices(&folder.join("libgcnsim_opencl.so")).unwrap()[0].queue().unwrap();
        let kernel = queue.load(&code).unwrap().kernel("put").unwrap();
        move |number, bytes| {
            let (out, mut stored) = (queue.allocate(bytes).unwrap(), [0]);
            kernel.set_buffer(0, &out).unwrap();
            kernel.set_value(1, &number.to_le_bytes()).unwrap();
            let _event = queue.launch_timed(&kernel, [1; 3], [1; 3]).unwrap();
            queue.read(&out, 0, &mut stored).unwrap();
            stored[0]
        }
    });
}
