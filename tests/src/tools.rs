//! The outside programs and files that tests need. A missing one is a failure that names its package.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// A program or file that comes from a system package.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tool {
    /// A name to look up on `PATH`, or an absolute path.
    pub name: &'static str,
    /// The Debian package that installs it.
    pub package: &'static str,
}

/// The newest clang that gcnsim is tested with.
pub const CLANG: Tool = Tool { name: "clang-22", package: "clang-22" };
/// The clang of ROCm 5, which writes code object v4.
pub const OLD_CLANG: Tool = Tool { name: "clang-15", package: "clang-15" };
/// LLVM's assembler and disassembler of single instructions.
pub const LLVM_MC: Tool = Tool { name: "llvm-mc-22", package: "llvm-22" };
/// LLVM's disassembler of code objects.
pub const LLVM_OBJDUMP: Tool = Tool { name: "llvm-objdump-22", package: "llvm-22" };
/// The library behind LLVM's tools.
pub const LLVM_LIBRARY: Tool =
    Tool { name: "/usr/lib/x86_64-linux-gnu/libLLVM.so.22.1", package: "libllvm22" };
/// LLVM's ELF reader.
pub const LLVM_READELF: Tool = Tool { name: "llvm-readelf-22", package: "llvm-22" };
/// The HIP compiler driver.
pub const HIPCC: Tool = Tool { name: "hipcc", package: "hipcc" };
/// The browser that opens reports.
pub const CHROMIUM: Tool = Tool { name: "chromium", package: "chromium" };
/// A library of real kernels for gfx803 to gfx90a.
pub const ROCRAND: Tool =
    Tool { name: "/usr/lib/x86_64-linux-gnu/librocrand.so.1", package: "librocrand1" };
/// A much larger one, which only the full comparison with LLVM needs.
pub const ROCSPARSE: Tool =
    Tool { name: "/usr/lib/x86_64-linux-gnu/librocsparse.so.0", package: "librocsparse0" };

impl Tool {
    /// Where the tool is, or a message that says what to install.
    pub fn find(self) -> Result<PathBuf, String> {
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        // Joining an absolute name yields that name.
        std::env::split_paths(&search_path)
            .map(|directory| directory.join(self.name))
            .find(|path| path.is_file())
            .ok_or_else(|| {
                format!("{} is missing: install the package {}", self.name, self.package)
            })
    }

    /// Where the tool is.
    ///
    /// # Panics
    /// If it is missing, which fails the calling test.
    #[track_caller]
    pub fn path(self) -> PathBuf {
        match self.find() {
            Ok(path) => path,
            Err(message) => panic!("{message}"),
        }
    }

    /// A command that starts the tool. Panics as [`Tool::path`] does.
    #[track_caller]
    pub fn command(self) -> Command {
        Command::new(self.path())
    }
}

/// Runs `command` to its end. A failure to start or a failing exit status becomes a message with its stderr.
pub fn try_run(command: &mut Command) -> Result<Output, String> {
    let output = command.output().map_err(|error| format!("cannot start {command:?}: {error}"))?;
    if output.status.success() {
        Ok(output)
    } else {
        Err(format!(
            "{command:?} ended with {}:\n{}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        ))
    }
}

/// Runs `command` and returns its standard output.
///
/// # Panics
/// Where [`try_run`] fails.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    match try_run(command) {
        Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
        Err(message) => panic!("{message}"),
    }
}

/// The root of the source tree.
pub fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate lies inside the workspace")
}
