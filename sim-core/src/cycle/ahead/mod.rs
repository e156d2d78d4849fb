//! Runs a launch's waves ahead of their time, and times them from tapes.
//!
//! A GPU holds thousands of waves, whose registers do not fit the host's caches. So if a kernel
//! [cannot tell the time](crate::code::Code::is_independent), a *performer* runs its groups one
//! after another, and tapes which instructions each wave ran and what they touched. The compute
//! units then get the same as they would from the waves themselves.
//!
//! The engine orders each piece of that work, and orders are carried out in turn, whether by the
//! engine's own thread or by a helper. So threads change no result, even of a kernel with a race.

mod feed;
mod performer;
mod reel;
mod studio;
mod tape;
#[cfg(test)]
mod tests;

pub(crate) use feed::Feed;
pub(crate) use reel::Reel;
pub(super) use reel::Replay;
pub use studio::CycleHelper;
