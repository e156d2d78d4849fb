//! Which compute unit gets which launch's next workgroup.

use std::cmp::Reverse;
use std::sync::Arc;

use super::compute_unit::ComputeUnit;
use super::{CycleEngine, Due, LaunchId};
use crate::functional::Dice;

/// In a random schedule, a wave starts up to this many cycles late.
const LONGEST_STAGGER: u64 = 2048;

impl CycleEngine {
    pub(super) fn arrive(&mut self, id: LaunchId, now: u64) {
        self.latest_arrival = now;
        self.tenants[id].has_arrived = true;
        self.fill(id, now);
    }

    /// Starts groups of a launch round robin, wherever there is room.
    pub(super) fn fill(&mut self, id: LaunchId, now: u64) {
        for number in Arc::clone(&self.tenants[id].places).iter() {
            if !self.tenants[id].wants_room() {
                break;
            }
            let index = *self.unit_indices[*number as usize].get_or_insert_with(|| {
                self.units.push(ComputeUnit::new(*number, &self.hardware.gpu));
                self.units.len() as u32 - 1
            });
            self.offer(id, index as usize, [now; 2]);
        }
    }

    /// Gives away the room of a unit's group that has ended. If that was the last of its launch,
    /// says which. All units have `reached` a cycle, and this one is at `now`.
    pub(super) fn replace_ended_group(
        &mut self,
        unit: usize,
        [reached, now]: [u64; 2],
    ) -> Option<LaunchId> {
        let (id, crew) = self.units[unit].ended.take()?;
        self.tenants[id].end_group(crew, self.units[unit].number, now);
        if self.tenants.count() == 1 {
            // The next group takes the very room of the one that ended, so all limits still hold.
            self.start_group(id, unit, [reached, now]);
        } else {
            // The launches take turns, and the one that had the room comes last.
            let turns = self.tenants.ids_after(id);
            while turns.iter().filter(|&&id| self.offer(id, unit, [reached, now])).count() > 0 {}
        }
        if self.tenants[id].resident == 0 {
            self.fill(id, now);
        }
        self.tenants[id].is_done().then_some(id)
    }

    /// Starts a group on a unit if both have room for that.
    fn offer(&mut self, id: LaunchId, unit: usize, times: [u64; 2]) -> bool {
        let (tenant, host) = (&self.tenants[id], &self.units[unit]);
        tenant.may_use(host.number)
            && host.has_room(id, &tenant.launch.dispatch, &self.hardware.gpu)
            && self.start_group(id, unit, times)
    }

    /// Starts a launch's next group, if it has one for that unit's die.
    fn start_group(&mut self, id: LaunchId, index: usize, [reached, now]: [u64; 2]) -> bool {
        let (gpu, unit, tenant) =
            (&self.hardware.gpu, &mut self.units[index], &mut self.tenants[id]);
        let Some(crew) = tenant.start_group(unit.number, now) else { return false };
        let (dispatch, waves) = (&tenant.launch.dispatch, crew.waves() as u64);
        let first = crew.group().map_or(0, |group| group.waves[0].number());
        let starts = self.shader_engines.start_waves(gpu, unit.number, waves, [reached, now]);
        let staggered = starts.zip(first..).map(|(start, wave)| {
            let delay = |seed| Dice(Dice(seed).below(u64::MAX) ^ wave).below(LONGEST_STAGGER);
            start + dispatch.stagger.map_or(0, delay)
        });
        unit.admit((id, crew), staggered, gpu, dispatch);
        if unit.ended.is_none() && unit.due.is_none_or(|due| due > now) {
            unit.due = Some(now);
            self.events.push(Reverse((now, Due::Unit(index as u32))));
        }
        true
    }
}
