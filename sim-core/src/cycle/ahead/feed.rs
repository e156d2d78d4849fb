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
const WAVES_AHEAD: u32 = 1024;
/// A wave's [share](Order::share) of a take. The groups that start first begin with short takes,
/// as the engine has nothing to do until it has them all.
const SHARES: RangeInclusive<usize> = 48..=192;
/// Orders for new groups that are posted together.
const BATCH: usize = 8;

pub(crate) struct Feed {
    studio: Arc<Studio>,
    /// By the steps that tapes name.
    pub(super) timings: Vec<Timing>,
    mail: Mail,
    /// For each die, the groups that are ordered and not started: their numbers and reels.
    ordered: Vec<VecDeque<(u64, usize)>>,
    most_ordered: usize,
    /// By reel, the take that has come for it.
    arrived: Vec<Option<Take>>,
    free_reels: Vec<usize>,
    /// The reels of groups that have ended.
    spare: Vec<Reel>,
}

impl Feed {
    /// The worker must be prepared for the launch.
    pub(in crate::cycle) fn new(launch: &Launch, worker: Worker) -> Self {
        let (dispatch, dies) = (&launch.dispatch, launch.hardware.gpu.dies);
        // A group's scratch is known only once it has its slot.
        let ahead = if dispatch.scratch.wave_bytes > 0 { 0 } else { WAVES_AHEAD };
        Self {
            studio: Arc::new(Studio::new(Performer::new(launch.clone(), worker))),
            timings: Vec::new(),
            mail: Mail::default(),
            ordered: vec![VecDeque::new(); dies as usize],
            most_ordered: 1 + (ahead / dispatch.waves_per_group() / dies) as usize,
            arrived: Vec::new(),
            free_reels: Vec::new(),
            spare: Vec::new(),
        }
    }

    pub(in crate::cycle) fn helper(&self) -> CycleHelper {
        CycleHelper(Arc::clone(&self.studio))
    }

    /// From now on no helper decides how far it is ahead of another launch.
    pub(in crate::cycle) fn go_on_alone(&mut self) {
        self.studio.go_on_alone(&mut self.mail);
        self.sort_mail();
    }

    /// The next group for a unit's die, if there is one. So many are `resident`.
    pub(in crate::cycle) fn start_group(
        &mut self,
        (groups, unit): (&mut Groups, u32),
        resident: u32,
        dispatch: &Dispatch,
    ) -> Option<Reel> {
        let (die, slot) =
            (unit as usize % self.ordered.len(), self.spare.last().map_or(resident, Reel::slot));
        while self.ordered[die].len() < self.most_ordered
            && let Some(number) = groups.take(unit)
        {
            let reel = self.free_reels.pop().unwrap_or_else(|| {
                self.arrived.push(None);
                self.arrived.len() - 1
            });
            let waves = u64::MAX >> (u64::BITS - dispatch.waves_per_group());
            let is_first = number < dispatch.resident_groups.into();
            let share = *if is_first { SHARES.start() } else { SHARES.end() };
            self.mail.orders.push_back(Order { reel, start: Some((number, slot)), waves, share });
            self.ordered[die].push_back((number, reel));
        }
        let (number, name) = self.ordered[die].pop_front()?;
        if self.mail.orders.len() >= BATCH.min(self.most_ordered) {
            self.exchange();
        }
        let mut reel = self.spare.pop().unwrap_or_else(|| Reel::new(slot));
        reel.start(name, number, dispatch);
        Some(reel)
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
            self.studio.wait_for_take(&mut self.mail);
            self.sort_mail();
        };
        let waves = reel.wanting(*SHARES.end());
        reel.add(&take.words, take.faults);
        self.mail.empties.push(take.words);
        if !take.is_last {
            let share = (2 * take.share).min(*SHARES.end());
            self.mail.orders.push_back(Order { reel: reel.name(), start: None, waves, share });
            self.exchange();
        }
    }

    /// `is_whole` says that the launch has ended. If not, the same work is done as with a helper.
    pub(in crate::cycle) fn leave(mut self, is_whole: bool) -> Worker {
        if !is_whole {
            self.go_on_alone();
        }
        self.studio.retire().expect("a launch leaves once")
    }

    fn exchange(&mut self) {
        self.studio.exchange(&mut self.mail);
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

impl Clone for Feed {
    fn clone(&self) -> Self {
        Self {
            studio: Arc::new(self.studio.duplicate()),
            timings: self.timings.clone(),
            mail: self.mail.clone(),
            ordered: self.ordered.clone(),
            most_ordered: self.most_ordered,
            arrived: self.arrived.clone(),
            free_reels: self.free_reels.clone(),
            spare: self.spare.clone(),
        }
    }
}

impl Drop for Feed {
    /// A helper must not touch memory that the launch no longer has.
    fn drop(&mut self) {
        self.studio.retire();
    }
}
