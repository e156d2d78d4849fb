//! A wave's counters of outstanding operations, for `s_waitcnt`.

use crate::Stall;

/// The counters, in the order of [`crate::timing::Counting::Wait`].
pub(super) const VECTOR_MEMORY: usize = 0;
pub(super) const EXPORT: usize = 1;
pub(super) const OTHER: usize = 2;

/// The largest value of any counter.
const MOST: usize = 63;

/// When an operation completes, above what a wave that waits for it waits for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Completion(u64);

impl Completion {
    #[inline(always)]
    pub fn new(cycle: u64, stall: Stall) -> Self {
        Self(cycle << 3 | stall as u64)
    }

    #[inline(always)]
    pub fn cycle(self) -> u64 {
        self.0 >> 3
    }

    pub fn stall(self) -> Stall {
        use Stall::*;
        let all = [Fetch, ScalarMemory, DataShare, VectorMemory, Export, Barrier];
        all.into_iter().find(|&stall| stall as u64 == self.0 & 7).unwrap_or(None)
    }
}

/// The outstanding operations of each kind. Thousands of waves have these, so they are kept small.
#[derive(Clone, Debug, Default)]
#[repr(C)]
pub(super) struct Counters {
    counts: [u8; 3],
    latest: [Completion; 3],
    /// The others, earliest first.
    earlier: Vec<[Completion; 3]>,
}

impl Counters {
    /// Counts an operation that is issued at `now`. Only those of vector memory keep their order.
    #[inline(always)]
    pub fn add(&mut self, kind: usize, now: u64, completion: Completion) {
        let previous = self.latest[kind];
        self.latest[kind] = previous.max(completion);
        if previous.cycle() <= now {
            self.counts[kind] = 1;
            return;
        }
        let mut place = usize::from(self.counts[kind]) - 1;
        if place >= self.earlier.len().min(MOST - 1) {
            place = self.make_room(kind, now);
        }
        self.counts[kind] = place as u8 + 2;
        if kind == VECTOR_MEMORY || completion >= previous {
            return self.earlier[place][kind] = previous;
        }
        while place > 0 && self.earlier[place - 1][kind] > completion {
            self.earlier[place][kind] = self.earlier[place - 1][kind];
            place -= 1;
        }
        self.earlier[place][kind] = completion;
    }

    /// At the largest count, forgets what has completed, or else the earliest. Gives a free place.
    #[cold]
    fn make_room(&mut self, kind: usize, now: u64) -> usize {
        let count = self.earlier.len();
        if count < MOST - 1 {
            self.earlier.push(Default::default());
            return count;
        }
        let done = self.earlier.partition_point(|other| other[kind].cycle() <= now).max(1);
        for place in done..count {
            self.earlier[place - done][kind] = self.earlier[place][kind];
        }
        count - done
    }

    /// The operation after which at most `count` are outstanding.
    #[inline(always)]
    pub fn down_to(&self, kind: usize, count: u8) -> Completion {
        match self.counts[kind].checked_sub(count + 1) {
            _ if count == 0 => self.latest[kind],
            Some(place) => self.earlier[usize::from(place)][kind],
            None => Completion::default(),
        }
    }

    pub fn outstanding(&self, now: u64) -> [u8; 3] {
        std::array::from_fn(|kind| {
            (0..self.counts[kind]).filter(|&after| self.down_to(kind, after).cycle() > now).count()
                as u8
        })
    }

    pub fn clear(&mut self) {
        (self.counts, self.latest) = Default::default();
    }
}
