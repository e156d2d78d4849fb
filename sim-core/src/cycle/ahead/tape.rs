//! What a wave has done, as words.
//!
//! A tape is a list of spans. Each is followed by the [records](gcnsim_memory::timing::Recorder) of
//! its instructions that have one. Unless the wave is over, the last span is empty, and only says
//! where the wave stands.

use crate::wave::Activity;

/// Instructions whose steps are neighbours.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub first: u32,
    pub length: u32,
    /// The last one branches or jumps.
    pub leaves: bool,
    /// The wave after the last one.
    pub sequel: Sequel,
    pub priority: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Sequel {
    #[default]
    Ready,
    AtBarrier,
    Ended,
    Faulted,
}

impl From<Activity> for Sequel {
    fn from(activity: Activity) -> Self {
        match activity {
            Activity::Ready => Self::Ready,
            Activity::AtBarrier => Self::AtBarrier,
            Activity::Ended => Self::Ended,
        }
    }
}

impl Span {
    #[inline(always)]
    pub fn word(self) -> u64 {
        let Self { first, length, leaves, sequel, priority } = self;
        debug_assert!(length <= u16::MAX.into());
        let ending = u64::from(leaves) | (sequel as u64) << 1 | u64::from(priority) << 8;
        u64::from(first) | u64::from(length) << 32 | ending << 48
    }

    #[inline(always)]
    pub fn of_word(word: u64) -> Self {
        Self {
            first: word as u32,
            length: u32::from((word >> 32) as u16),
            leaves: word >> 48 & 1 != 0,
            sequel: match word >> 49 & 3 {
                0 => Sequel::Ready,
                1 => Sequel::AtBarrier,
                2 => Sequel::Ended,
                _ => Sequel::Faulted,
            },
            priority: (word >> 56) as u8,
        }
    }
}
