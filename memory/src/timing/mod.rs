//! When accesses complete: the caches, the memory behind them, and LDS banks.
//!
//! Only tags and times are kept here. The bytes are always in the address space.

mod cache;
mod coalesce;
mod hierarchy;
mod lds;
mod parameters;
mod port;
mod record;
mod shared;
#[cfg(test)]
mod tests;
mod traffic;

pub use hierarchy::{Hierarchy, Moment, Reuse, Served};
pub use lds::{LdsCycles, LdsPatterns, groups as lds_groups, lds_cycles};
pub use parameters::{Indexing, MemorySystem};
pub use record::Recorder;
pub use traffic::Traffic;

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It reads.
    Load,
    /// It writes.
    Store,
    /// It reads and writes in one step.
    Atomic,
}

/// One element for each of some lanes.
#[derive(Clone, Copy, Debug)]
pub struct Lanes<'a> {
    /// A lane's address is this plus its offset.
    pub base: u64,
    /// The offsets.
    pub offsets: &'a [u32; crate::LANES],
    /// The lanes that take part.
    pub active: u64,
    /// The size of an element, at most 16.
    pub bytes: u32,
    /// What is done to it.
    pub kind: Kind,
}
