//! Waves, instruction semantics and the two engines of gcnsim.
//!
//! [`Hardware`] is a GPU with its memory. A [`Dispatch`] is what the compute registers say about
//! one kernel launch. It runs as a [`FunctionalLaunch`] or in a [`CycleEngine`], on [`Worker`]s
//! that the caller gives threads to, for as many instructions at a time as the caller likes.

mod code;
mod context;
mod cycle;
mod dispatch;
mod fault;
mod float;
mod functional;
mod fuse;
mod gpu;
mod group;
mod hardware;
mod lanes;
mod launch;
mod observer;
#[cfg(test)]
mod rig;
mod semantics;
mod services;
mod stepped;
mod timing;
mod trap;
mod wave;

pub use cycle::{CycleEngine, CycleHelper, LaunchId, TimedLaunch};
pub use dispatch::{ComputeState, Dispatch, DispatchError, Grant, Occupancy, Packet, ScratchRing};
pub use fault::{Fault, FaultKind};
pub use functional::FunctionalLaunch;
pub use fuse::Fusion;
pub use gcnsim_memory::timing::{Kind as AccessKind, Traffic};
pub use gpu::{DispatchRates, Gpu, GpuError, Latencies};
pub use hardware::{Hardware, PRIVATE_APERTURE, SHARED_APERTURE};
pub use lanes::{Simd, UnknownSimd};
pub use launch::{Export, Output, OutputLog, Stop, WavePosition, Worker};
pub use observer::{Executed, Issued, MemoryAccess, Observer, Registers, Space, Stall, Upcoming};
pub use semantics::Approximation;
pub use services::Host;
pub use stepped::{SavedLaunch, Snapshot, SteppedLaunch, count_unwaited};
pub use timing::Unit;
pub use wave::{Wave, WaveId};
