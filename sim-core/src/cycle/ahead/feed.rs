//! Orders a launch's groups in good time, and puts their takes on their reels.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::performer::{Order, Performer, Take};
use super::reel::Reel;
use super::studio::{CycleHelper, Mail, Studio};
use crate::cycle::dispatcher::Groups;
use crate::launch::Launch;
use crate::timing::Timing;
use crate::{Dispatch, Worker};

/// About how many waves are ordered before the GPU has room for them.
const WAVES_AHEAD: u32 = 2048;
/// That lead grows by a group after so many takes.
const TAKES_PER_GROUP_AHEAD: usize = 3;
/// A wave's [share](Order::share) of a take. The groups that start first begin with short takes,
/// as the engine has nothing to do until it has them all.
const SHARES: RangeInclusive<usize> = 48..=192;
/// Orders for new groups that are posted together.
const BATCH: usize = 8;

#[derive(Clone)]
pub(crate) struct Feed {
    studio: Lease,
    /// By the steps that tapes name.
    pub(super) timings: Vec<Timing>,
    mail: Mail,
    /// For each die, the groups that are ordered and not started: their numbers and reels.
    ordered: Vec<VecDeque<(u64, usize)>>,
    groups: Groups,
    /// A bit for each wave of a group.
    all_waves: u64,
    /// How many groups the GPU starts with.
    first_groups: u64,
    /// How many groups are ordered and not started for each die. It grows slowly to `most_ahead`,
    /// so that their orders do not hold up those of the groups that have started.
    ahead: usize,
    most_ahead: usize,
    takes_used: usize,
    /// By reel, the take that has come for it.
    arrived: Vec<Option<Take>>,
    free_reels: Vec<usize>,
    /// The reels of groups that have ended.
    spare: Vec<Reel>,
}

impl Feed {
    /// The worker must be prepared for the launch.
    pub(in crate::cycle) fn new(launch: &Launch, worker: Worker, groups: Groups) -> Self {
        let (dispatch, dies) = (&launch.dispatch, launch.hardware.gpu.dies);
        // A group's scratch is known only once it has its slot.
        let ahead = if dispatch.scratch.wave_bytes > 0 { 0 } else { WAVES_AHEAD };
        Self {
            studio: Lease(Arc::new(Studio::new(Performer::new(launch.clone(), worker)))),
            timings: Vec::new(),
            mail: Mail::default(),
            ordered: vec![VecDeque::new(); dies as usize],
            groups,
            all_waves: u64::MAX >> (u64::BITS - dispatch.waves_per_group()),
            first_groups: dispatch.resident_groups.into(),
            ahead: 0,
            most_ahead: (ahead / dispatch.waves_per_group() / dies) as usize,
            takes_used: 0,
            arrived: Vec::new(),
            free_reels: Vec::new(),
            spare: Vec::new(),
        }
    }

    pub(in crate::cycle) fn helper(&self) -> CycleHelper {
        CycleHelper(Arc::clone(&self.studio.0))
    }

    /// From now on no helper decides how far it is ahead of another launch.
    pub(in crate::cycle) fn go_on_alone(&mut self) {
        self.studio.0.go_on_alone(&mut self.mail);
        self.sort_mail();
    }

    /// The next group for a unit's die, if there is one. So many are `resident`.
    pub(in crate::cycle) fn start_group(
        &mut self,
        unit: u32,
        resident: u32,
        dispatch: &Dispatch,
    ) -> Option<Reel> {
        let (die, slot) =
            (unit as usize % self.ordered.len(), self.spare.last().map_or(resident, Reel::slot));
        self.order_group(die, slot);
        let (number, name) = self.ordered[die].pop_front()?;
        if self.mail.orders.len() > BATCH.min(self.most_ahead) {
            self.exchange();
        }
        let mut reel = self.spare.pop().unwrap_or_else(|| Reel::new(slot));
        reel.start(name, number, dispatch);
        Some(reel)
    }

    /// The slot matters only to a group with scratch, which is ordered as it starts.
    fn order_group(&mut self, die: usize, slot: u32) {
        let Some(number) = self.groups.take(die as u32) else { return };
        let reel = self.free_reels.pop().unwrap_or_else(|| {
            self.arrived.push(None);
            self.arrived.len() - 1
        });
        let share = *if number < self.first_groups { SHARES.start() } else { SHARES.end() };
        let (start, waves) = (Some((number, slot)), self.all_waves);
        self.mail.orders.push_back(Order { reel, start, waves, share });
        self.ordered[die].push_back((number, reel));
    }

    pub(in crate::cycle) fn end_group(&mut self, reel: Reel) {
        self.free_reels.push(reel.name());
        self.spare.push(reel);
    }

    /// Puts a reel's next take on it, and orders the one after that.
    #[inline(never)]
    pub(super) fn refill(&mut self, reel: &mut Reel) {
        let take = loop {
            if let Some(take) = self.arrived[reel.name()].take() {
                break take;
            }
            self.studio.0.wait_for_take(&mut self.mail);
            self.sort_mail();
        };
        let waves = reel.wanting(*SHARES.end());
        reel.add(&take.words, take.faults);
        self.mail.empties.push(take.words);
        self.takes_used += 1;
        if self.ahead
            < self.most_ahead.min(self.takes_used / (TAKES_PER_GROUP_AHEAD * self.ordered.len()))
        {
            self.ahead += 1;
            (0..self.ordered.len()).for_each(|die| self.order_group(die, 0));
        }
        if !take.is_last {
            let share = (2 * take.share).min(*SHARES.end());
            self.mail.orders.push_back(Order { reel: reel.name(), start: None, waves, share });
            self.exchange();
        }
    }

    pub(in crate::cycle) fn leave(self) -> Worker {
        self.studio.0.retire().expect("a launch leaves once")
    }

    fn exchange(&mut self) {
        self.studio.0.exchange(&mut self.mail);
        self.sort_mail();
    }

    fn sort_mail(&mut self) {
        self.timings.append(&mut self.mail.timings);
        for take in self.mail.takes.drain(..) {
            let reel = take.reel;
            self.arrived[reel] = Some(take);
        }
    }
}

/// The engine's hold on its studio.
struct Lease(Arc<Studio>);

impl Clone for Lease {
    fn clone(&self) -> Self {
        Self(Arc::new(self.0.duplicate()))
    }
}

impl Drop for Lease {
    /// A helper must not touch memory that the launch no longer has.
    fn drop(&mut self) {
        self.0.retire();
    }
}
