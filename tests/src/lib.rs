//! Whole-program tests and the benchmark of gcnsim.
//!
//! This library holds what the integration tests in `tests/whole` and the commands in `src/bin` share.

pub mod accuracy;
pub mod benchmark;
pub mod deletions;
pub mod faulty;
pub mod instructions;
pub mod llvm;
pub mod own_memory;
pub mod product;
pub mod random;
pub mod random_programs;
pub mod simulation;
pub mod tools;

/// One target of each family of generations, from Southern Islands to CDNA3.
pub const MAIN_TARGETS: [&str; 8] =
    ["gfx600", "gfx701", "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942"];

/// How a command ends: an error goes to stderr, with a failing status.
pub fn exit_code(result: Result<(), String>) -> std::process::ExitCode {
    match result {
        Ok(()) => std::process::ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            std::process::ExitCode::FAILURE
        }
    }
}
