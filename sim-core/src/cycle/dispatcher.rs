//! Which workgroup starts next, and when.
//!
//! Groups go to the dies in turn, whatever those are doing. Within a die the next group takes the
//! room of the one that has just ended, as quickly as its shader engine can start waves.

use crate::{Dispatch, Gpu};

/// Times are kept in thousandths of a cycle.
const FINE: u64 = 1000;

/// The groups of a launch that are yet to start.
#[derive(Clone, Debug)]
pub(crate) struct Groups {
    groups: u64,
    /// For each die, its next group.
    next_groups: Vec<u64>,
    /// The dies that get work.
    dies_used: u64,
}

impl Groups {
    /// For a launch whose first groups go to these units.
    pub fn new(gpu: &Gpu, dispatch: &Dispatch, units: &[u32]) -> Self {
        let (mut next_groups, mut dies_used) = (vec![u64::MAX; gpu.dies as usize], 0);
        for unit in units {
            let next = &mut next_groups[(unit % gpu.dies) as usize];
            if *next == u64::MAX {
                *next = dies_used;
                dies_used += 1;
            }
        }
        Self { groups: dispatch.groups(), next_groups, dies_used }
    }

    /// The number of a unit's next group, if there is one.
    pub fn take(&mut self, unit: u32) -> Option<u64> {
        let dies = self.next_groups.len();
        let next = &mut self.next_groups[unit as usize % dies];
        (*next < self.groups).then(|| std::mem::replace(next, *next + self.dies_used))
    }
}

/// For each shader engine, when it can start another wave.
#[derive(Clone, Debug)]
pub(super) struct ShaderEngines(Vec<u64>);

impl ShaderEngines {
    pub fn new(gpu: &Gpu) -> Self {
        Self(vec![0; gpu.shader_engines as usize])
    }

    /// The cycles at which the waves of a group start, for which a unit has room at `now`.
    pub fn start_waves(
        &mut self,
        gpu: &Gpu,
        unit: u32,
        waves: u64,
        [reached, now]: [u64; 2],
    ) -> impl Iterator<Item = u64> + use<> {
        let free_at = &mut self.0[(unit % gpu.shader_engines) as usize];
        // As at the memory channels, the queue is joined at the cycle that all units have reached.
        let queued = (reached * FINE).max(*free_at);
        let per_wave = FINE * 1000 / u64::from(gpu.dispatch.waves_per_kilocycle);
        *free_at = queued + (waves * per_wave).max(FINE * u64::from(gpu.dispatch.group_cycles));
        let start = queued.max(now * FINE);
        let latency = u64::from(gpu.latency.group_start);
        (1..=waves).map(move |wave| (start + wave * per_wave) / FINE + latency)
    }
}
