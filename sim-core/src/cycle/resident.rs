//! A wave in its slot, and what its next instruction waits for.

use gcnsim_isa::WaitCounts;
use gcnsim_memory::timing::{Hierarchy, Moment};

use super::counters::{Completion, Counters, EXPORT, OTHER, VECTOR_MEMORY};
use crate::timing::{Counting, Exposure, ISSUE_PERIOD, LINE_BYTES, Timing};
use crate::{Latencies, Stall};

#[derive(Clone, Debug, Default)]
#[repr(C, align(128))]
pub(super) struct Resident {
    /// When the next instruction is ready.
    pub ready_at: u64,
    /// When it could have been, but for `cause`.
    pub earliest: u64,
    pub cause: Completion,
    /// When the wave's last matrix product is done.
    pub matrix_free_at: u64,
    /// The line of code that the wave has fetched.
    line: u32,
    /// That of the next instruction.
    pub exposure: Exposure,
    pub priority: u8,
    pub group: u8,
    pub wave: u8,
    pub counters: Counters,
}

/// What decides whether a wave can go on, besides its own state.
pub(super) struct Supply<'a> {
    pub caches: &'a mut Hierarchy,
    pub latency: &'a Latencies,
    pub unit: u32,
    /// The cycle that all units have reached.
    pub now: u64,
    /// The largest values of the counters.
    pub most: WaitCounts,
}

impl Resident {
    pub fn start(&mut self, group: u8, wave: u8, ready_at: u64) {
        (self.group, self.wave, self.priority) = (group, wave, 0);
        (self.ready_at, self.earliest, self.matrix_free_at) = (ready_at, ready_at, 0);
        (self.line, self.exposure) = (u32::MAX, Exposure::Private);
        self.counters.clear();
    }

    /// Whether the wave is yet to fetch its first instruction.
    pub fn is_new(&self) -> bool {
        self.line == u32::MAX
    }

    /// Finds the turn, from `earliest` on, in which an instruction is fetched and the counters let
    /// it issue.
    #[inline(always)]
    pub fn unblock(&mut self, next: &Timing, earliest: u64, supply: &mut Supply) {
        self.fetch(next.pc, earliest, supply);
        self.exposure = next.exposure;
        self.wait_for(self.counted_down(next.counting, supply.most));
    }

    /// The same, for an instruction that has nothing to do with the counters.
    #[inline(always)]
    pub fn fetch(&mut self, pc: u32, earliest: u64, supply: &mut Supply) {
        (self.ready_at, self.earliest) = (earliest, earliest);
        if self.line != pc / LINE_BYTES {
            self.line = pc / LINE_BYTES;
            let at = Moment { unit: supply.unit, now: supply.now, cycle: earliest };
            self.wait_for(Completion::new(supply.caches.fetch(pc, at), Stall::Fetch));
        }
    }

    #[inline(always)]
    pub fn wait_for(&mut self, completion: Completion) {
        if completion.cycle() > self.ready_at {
            (self.ready_at, self.cause) =
                (turn(self.ready_at as usize, completion.cycle()), completion);
        }
    }

    /// A counter at its largest value holds back what would add to it.
    #[inline(always)]
    fn counted_down(&self, counting: Counting, most: WaitCounts) -> Completion {
        use Counting::*;
        let (kind, count) = match counting {
            None | Inspect => return Completion::default(),
            Wait(counts) => {
                let of = |kind: usize| self.counters.down_to(kind, counts[kind]);
                return of(VECTOR_MEMORY).max(of(EXPORT)).max(of(OTHER));
            }
            VectorMemory(_) | Flat(_) | Image(_) | InvalidateL1 => (VECTOR_MEMORY, most.vm),
            ScalarMemory(_) | ScalarControl { .. } | DataShare(_) => (OTHER, most.lgkm),
            Export => (EXPORT, most.exp),
        };
        self.counters.down_to(kind, count - 1)
    }
}

/// The first turn of a SIMD at or after `cycle`.
#[inline(always)]
pub(super) fn turn(simd: usize, cycle: u64) -> u64 {
    cycle + (simd as u64).wrapping_sub(cycle) % ISSUE_PERIOD
}
