//! The commands of the docs that the ordinary tests cannot run as they stand.

/// What the ordinary tests do with such a command.
pub enum Meanwhile {
    Nothing,
    /// They run it with this text before and after it.
    Wrapped(&'static str, &'static str),
    /// They run this in its place.
    Instead(&'static str),
    /// It starts one of `tests/src/bin`, which must know its options.
    Options,
    /// Its packages must be among those of `tests/install-tools`.
    Packages,
}

pub struct Exception {
    /// How the commands start.
    pub commands: &'static [&'static str],
    pub reason: &'static str,
    /// The longer command that runs them.
    pub run_by: &'static str,
    pub meanwhile: Meanwhile,
}

use Meanwhile::*;

pub const SLOW: &str = "cargo test --release --workspace --test whole docs::slow -- --ignored";
pub const CARD: &str = "cargo test --release --workspace --test whole docs::card -- --ignored";
/// The command is a test, and `docs/testing.md` lists it.
pub const ITSELF: &str = "itself";

/// Makes gcnsim's own library the machine's card.
const AS_CARD: &str = "GCNSIM_GPU=mi210 LD_LIBRARY_PATH=target/release ";

const fn except(
    commands: &'static [&'static str],
    reason: &'static str,
    run_by: &'static str,
    meanwhile: Meanwhile,
) -> Exception {
    Exception { commands, reason, run_by, meanwhile }
}

/// The first that fits a command counts.
pub const EXCEPTIONS: &[Exception] = &[
    except(
        &["cargo run --release -- run examples/saxpy.toml"],
        "a release build takes minutes",
        "tests/installs",
        Instead("gcnsim run examples/saxpy.toml"),
    ),
    except(
        &["pip install .", "frontends/python/build-wheel"],
        "it makes a release build and installs it",
        "tests/installs",
        Nothing,
    ),
    except(
        &["cargo build --release && install"],
        "it makes a release build and installs it",
        "tests/installs",
        Instead(
            "install -D -t bin target/release/gcnsim && install -D -t lib/gcnsim target/release/*.so \
             && bin/gcnsim exec -- ./app",
        ),
    ),
    except(
        &["tests/run", "cargo test --workspace --test "],
        "it runs these very tests",
        "tests/run",
        Nothing,
    ),
    except(&["cargo run --release -p gcnsim-tests --bin "], "it takes minutes", ITSELF, Options),
    except(
        &[
            "sudo apt-get install piglit",
            "gcnsim exec --gpu gfx900 -- piglit",
            "OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd piglit",
            "piglit summary",
        ],
        "piglit is large",
        SLOW,
        Nothing,
    ),
    except(
        &[
            "sudo apt-get install clang-22 lld-22 rocm-device-libs pocl-opencl-icd oclgrind",
            "perf record",
        ],
        "it needs tools that only the benchmark uses",
        SLOW,
        Nothing,
    ),
    except(
        &["apt install", "sudo apt-get install"],
        "it installs packages",
        "tests/install-tools",
        Packages,
    ),
    except(
        &["frontends/web/build", "gcnsim playground"],
        "it needs Node.js and wasm32, and serves until it is stopped",
        "frontends/web/test",
        Nothing,
    ),
    except(&["tests/fuzz/run"], "it takes minutes", "tests/fuzz/run", Nothing),
    except(&["gcnsim sweep"], "it needs the Python package", "frontends/python/test", Nothing),
    except(
        &[
            "pip install numpy triton",
            "pip install tinygrad",
            "gcnsim exec --gpu mi300x -- python",
            "DEV=HIP gcnsim exec",
            "tests/ecosystem/cupy-stand-ins",
            "LD_LIBRARY_PATH=stand-ins",
        ],
        "it needs a gigabyte from PyPI",
        "tests/ecosystem/run",
        Nothing,
    ),
    except(&["gcnsim record"], "it needs a card", CARD, Wrapped("gcnsim exec --gpu mi210 -- ", "")),
    except(
        &["gcnsim fuzz --reference /opt/rocm"],
        "it needs a card",
        CARD,
        Instead("gcnsim fuzz --reference target/release/libamdhip64.so --seconds 1"),
    ),
    except(
        &["gcnsim fuzz --record", "gcnsim fuzz --pack"],
        "it needs a card",
        CARD,
        Wrapped(AS_CARD, ""),
    ),
    except(
        &["gcnsim probe --hip"],
        "it needs a card",
        CARD,
        Wrapped(AS_CARD, " latency --footprints 16K"),
    ),
    except(&["gcnsim fuzz --gpu all"], "it takes minutes", SLOW, Wrapped("", " --count 2")),
    except(&["gcnsim probe --gpu mi210"], "it takes minutes", SLOW, Wrapped("", " launch")),
];

/// What a reader does before a command, by page and by the command's start.
pub const PREPARATIONS: &[(&str, &str, &str)] = &[
    ("docs/course.md", "gcnsim course check", "cp \"$ROOT/course/01-lanes/solution.s\" kernel.s"),
    (
        "docs/debugger.md",
        "gcnsim debug run.gcap",
        "gcnsim exec --gpu mi210 -- gcnsim record -o run.gcap -- ./app",
    ),
    (
        "docs/opencl.md",
        "gcnsim exec --timing",
        "mv program app; echo 'kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }' >twice.cl",
    ),
];
