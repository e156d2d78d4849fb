//! What a compute unit holds of a workgroup.

use super::ahead::Reel;
use crate::WavePosition;
use crate::group::Group;

#[derive(Clone, Debug)]
pub(crate) enum Crew {
    /// The waves themselves.
    Live(Group),
    /// What they have done, ahead of their time.
    Taped(Reel),
}

impl Crew {
    /// How many waves it has, before any has ended.
    pub(super) fn waves(&self) -> usize {
        match self {
            Self::Live(group) => group.positions().count(),
            Self::Taped(reel) => reel.waves(),
        }
    }

    pub(super) fn group(&self) -> Option<&Group> {
        match self {
            Self::Live(group) => Some(group),
            Self::Taped(_) => None,
        }
    }

    pub(super) fn reel(&self) -> Option<&Reel> {
        match self {
            Self::Live(_) => None,
            Self::Taped(reel) => Some(reel),
        }
    }

    /// All its waves that have not ended are at the barrier.
    pub(super) fn open_barrier(&mut self) {
        match self {
            Self::Live(group) => drop(group.open_barrier()),
            Self::Taped(reel) => reel.open_barrier(),
        }
    }

    pub(super) fn add_positions(&self, to: &mut Vec<WavePosition>) {
        match self {
            Self::Live(group) => to.extend(group.positions()),
            Self::Taped(reel) => to.extend(reel.positions()),
        }
    }
}
