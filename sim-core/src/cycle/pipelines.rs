//! Sends a compute unit's accesses on their way, and works out when they complete.

use gcnsim_memory::timing::{Hierarchy, LdsCycles, Moment, Reuse, Served};

use super::counters::{Completion, Counters, EXPORT, OTHER, VECTOR_MEMORY};
use super::resident::Supply;
use crate::Stall;
use crate::timing::Counting;

/// The pipelines that are not part of the [`Hierarchy`].
#[derive(Clone, Debug, Default)]
pub(super) struct Pipelines {
    lds_free_at: u64,
}

impl Pipelines {
    /// Starts an instruction's accesses, and counts them as outstanding. All waves of the unit have
    /// reached the cycle `began`.
    #[inline(never)]
    pub fn start(
        &mut self,
        counting: Counting,
        words: &mut &[u64],
        (at, began): (Moment, u64),
        Supply { caches, latency, .. }: &mut Supply,
        to: &mut Counters,
    ) {
        let after = |latency: u32, stall| Completion::new(at.cycle + u64::from(latency), stall);
        let served = match counting {
            Counting::ScalarMemory(reuse)
            | Counting::VectorMemory(reuse)
            | Counting::Flat(reuse) => caches.serve(words, reuse, at),
            Counting::DataShare(_) => caches.serve(words, Reuse::default(), at),
            _ => Served::default(),
        };
        let mut through_lds = |least: u32, caches: &mut Hierarchy| {
            let start = self.occupy_lds(served.lds, least, [began, at.cycle], caches);
            Completion::new(start + u64::from(latency.lds), Stall::DataShare)
        };
        let (kind, completion) = match counting {
            Counting::None | Counting::Wait(_) | Counting::Inspect => return,
            Counting::ScalarMemory(_) | Counting::ScalarControl { .. } => {
                if counting == (Counting::ScalarControl { invalidates: true }) {
                    caches.invalidate_scalar_cache(at.unit);
                }
                let done = served.done.map(|done| Completion::new(done, Stall::ScalarMemory));
                (OTHER, done.unwrap_or(after(latency.scalar_memory, Stall::ScalarMemory)))
            }
            Counting::DataShare(least) => (OTHER, through_lds(least.into(), caches)),
            Counting::Export => (EXPORT, after(latency.lds, Stall::Export)),
            Counting::Image(cycles) => {
                let done = caches.vector_hit(cycles.into(), at);
                (VECTOR_MEMORY, Completion::new(done, Stall::VectorMemory))
            }
            Counting::InvalidateL1 => {
                caches.invalidate_l1(at.unit);
                (VECTOR_MEMORY, Completion::new(caches.vector_hit(0, at), Stall::VectorMemory))
            }
            Counting::VectorMemory(_) | Counting::Flat(_) => {
                let in_lds = (served.lds.total > 0).then(|| through_lds(0, caches));
                if matches!(counting, Counting::Flat(_)) {
                    let nothing = after(latency.lds, Stall::VectorMemory);
                    to.add(OTHER, at.cycle, in_lds.unwrap_or(nothing));
                }
                let in_memory = served.done.map(|done| Completion::new(done, Stall::VectorMemory));
                let nowhere = after(latency.vector_memory, Stall::VectorMemory);
                (VECTOR_MEMORY, in_memory.max(in_lds).unwrap_or(nowhere))
            }
        };
        to.add(kind, at.cycle, completion);
    }

    /// Gives the cycle from which the access's latency counts.
    #[inline(always)]
    fn occupy_lds(
        &mut self,
        asked: LdsCycles,
        least: u32,
        [began, cycle]: [u64; 2],
        caches: &mut Hierarchy,
    ) -> u64 {
        /// The latency is that of the shortest access.
        const SHORTEST: u64 = 2;
        let cycles = asked.total.max(least);
        caches.traffic.lds_cycles += u64::from(cycles);
        caches.traffic.lds_conflict_cycles +=
            u64::from(cycles.saturating_sub(least.max(asked.least)));
        // The queue is joined as those of the SIMDs are.
        let (cycles, queued) = (u64::from(cycles).max(SHORTEST), self.lds_free_at.max(began));
        self.lds_free_at = queued + cycles;
        queued.max(cycle) + cycles - SHORTEST
    }
}
