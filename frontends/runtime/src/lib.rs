//! The Rust API of gcnsim: devices, modules, buffers and launches.
//!
//! ```
//! use gcnsim_runtime::toolchain::{Language, Source, assemble};
//! use gcnsim_runtime::{Device, Options};
//!
//! let text = include_str!("../../../examples/saxpy.s");
//! let code = assemble(&Source::text(Language::Assembly, "saxpy.s", text), None)?;
//!
//! let device = Device::new(Options::default())?;
//! let saxpy = device.load(&code.bytes)?.kernel("saxpy")?;
//! let x = device.upload(&[1.0f32, 2.0, 3.0])?;
//! let y = device.upload(&[0.5f32; 3])?;
//! saxpy.launch([3, 1, 1], [256, 1, 1]).buffer(&x).buffer(&y).value(2.0f32).run()?;
//! assert_eq!(y.to_vec::<f32>()?, [2.5, 4.5, 6.5]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod addresses;
mod buffer;
mod check;
mod clock;
pub mod debug;
mod device;
mod draft;
mod enqueue;
mod error;
mod heap;
mod host_float;
mod host_pages;
mod hostcall;
mod image;
mod input;
mod launch;
mod lend;
mod log;
mod module;
pub mod object;
mod options;
mod placed;
mod pool;
mod printf;
mod profile;
mod raw;
mod selection;
mod stats;
mod stream;
#[cfg(test)]
mod tests;
pub mod toolchain;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use buffer::Buffer;
pub use bytemuck::Pod;
pub use check::{
    Finding, FindingsFile, Location, Neighbour, Note, SourceLine, has_printed_findings,
};
pub use device::Device;
#[doc(hidden)]
pub use draft::Draft;
pub use enqueue::DeviceQueue;
pub use error::{Error, Result, StopCause};
pub use gcnsim_check::{Check, Checks, UnknownCheck};
pub use gcnsim_core::{
    Approximation, ComputeState, DispatchRates, Export, Fusion, Gpu, GpuError, Latencies, Output,
    OutputLog, ScratchRing, Simd, WaveId,
};
pub use gcnsim_isa::{self as isa, Target};
pub use image::{Addressing, ImageFormat, ImageShape};
#[doc(hidden)]
pub use input::decode_text;
pub use input::{read_input, read_text};
pub use launch::{GridSet, Launch, Progress, WriteWatch, Writer};
pub use log::log_from_env;
pub use module::{Kernel, Module};
pub use options::{Options, Schedule, find_gpu};
pub use profile::ProfileReport;
pub use raw::RawLaunch;
pub use selection::warn_if_nothing_was_timed;
pub use stats::LaunchStats;
pub use stream::{Event, Gate, Stream};

/// What our locks guard is whole between any two statements, so poison means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
