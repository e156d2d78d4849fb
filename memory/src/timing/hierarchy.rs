//! The caches that are near a compute unit, and the way of an access through them.

use super::cache::{Cache, Translations, spread};
use super::coalesce::TAG_BANKS;
use super::record::{Part, Vector, block_shift};
use super::shared::{BLOCK_BYTES, Request, Shared};
use super::{Kind, Lanes, LdsCycles, LdsPatterns, MemorySystem, Recorder, Traffic};

/// Code is looked up by its virtual address. This keeps it apart from physical ones in the L2.
const CODE_SPACE: u64 = 1 << 36;

/// Who asks, and when.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    /// The compute unit.
    pub unit: u32,
    /// A cycle that all units have reached. It never goes back.
    pub now: u64,
    /// The cycle of the request, which is no earlier.
    pub cycle: u64,
}

/// What an access's cache bits ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reuse {
    /// A load goes to the L2 even if the L1 has its line.
    pub skips_l1: bool,
    /// Its lines are the first to leave the L2.
    pub streams: bool,
}

/// What the parts of an instruction's access add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Served {
    /// When the last part that went to memory completes.
    pub done: Option<u64>,
    /// For how long the others keep the LDS.
    pub lds: LdsCycles,
}

/// A compute unit's way to memory.
#[derive(Clone, Debug)]
struct VectorCache {
    tags: Cache,
    translations: Translations,
    free_at: u64,
    /// Loads return in order, so a hit waits for the misses before it.
    latest_return: u64,
    /// Its last load did, so the next is likely to.
    has_just_missed: bool,
}

/// The state of a GPU's caches and memory channels. It lasts from one launch to the next.
#[derive(Clone, Debug)]
pub struct Hierarchy {
    system: MemorySystem,
    l1s: Vec<VectorCache>,
    /// For each unit, the number of its scalar and its instruction cache.
    neighbourhoods: Vec<u32>,
    scalar_caches: Vec<Cache>,
    instruction_caches: Vec<Cache>,
    shared: Shared,
    /// What is known of accesses to the LDS.
    pub lds_patterns: LdsPatterns,
    /// What has happened so far.
    pub traffic: Traffic,
}

impl Hierarchy {
    /// Empty caches.
    pub fn new(system: MemorySystem) -> Self {
        let MemorySystem { arrays, compute_units, units_per_scalar_cache: sharing, .. } = system;
        let neighbourhood = |unit| unit / arrays / sharing * arrays + unit % arrays;
        let neighbourhoods: Vec<u32> = (0..compute_units).map(neighbourhood).collect();
        let count = neighbourhoods.iter().max().map_or(0, |last| last + 1);
        let caches =
            |bytes: u32| (0..count).map(|_| Cache::new(bytes.into(), BLOCK_BYTES)).collect();
        let l1 = |_| VectorCache {
            tags: Cache::new(system.l1_bytes.into(), system.l1_line),
            translations: Translations::default(),
            free_at: 0,
            latest_return: 0,
            has_just_missed: false,
        };
        Self {
            l1s: (0..compute_units).map(l1).collect(),
            neighbourhoods,
            scalar_caches: caches(system.scalar_bytes),
            instruction_caches: caches(system.instruction_bytes),
            shared: Shared::new(&system),
            lds_patterns: LdsPatterns::default(),
            traffic: Traffic::default(),
            system,
        }
    }

    /// Ends a launch, whose writes the next must see. Says when that is done.
    pub fn release(&mut self, cycle: u64) -> u64 {
        self.l1s.iter_mut().for_each(|l1| l1.tags.invalidate());
        self.scalar_caches.iter_mut().for_each(Cache::invalidate);
        self.shared.synchronise(cycle, &mut self.traffic)
    }

    /// Empties a unit's L1.
    pub fn invalidate_l1(&mut self, unit: u32) {
        self.l1s[unit as usize].tags.invalidate();
    }

    /// Empties a unit's scalar cache.
    pub fn invalidate_scalar_cache(&mut self, unit: u32) {
        self.scalar_caches[self.neighbourhoods[unit as usize] as usize].invalidate();
    }

    /// The cycle at which the line of code at `pc` is there.
    #[inline]
    pub fn fetch(&mut self, pc: u32, at: Moment) -> u64 {
        let cache = &mut self.instruction_caches[self.neighbourhoods[at.unit as usize] as usize];
        let line = u64::from(pc / BLOCK_BYTES);
        let mut held = cache.hold_again(line);
        let traffic = &mut self.traffic;
        *if held.was_held { &mut traffic.fetch_hits } else { &mut traffic.fetch_misses } += 1;
        if !held.was_held {
            let read = Request::Read { bytes: BLOCK_BYTES };
            held.arrive_at(self.shared.serve_rarely(read, CODE_SPACE + u64::from(pc), at, traffic));
        }
        at.cycle.max(self.shared.no_later_than_a_miss(held.ready(), at.cycle))
    }

    /// The cycle at which a scalar access of at most 64 bytes completes.
    #[inline(always)]
    pub fn scalar(
        &mut self,
        address: u64,
        bytes: u32,
        kind: Kind,
        reuse: Reuse,
        at: Moment,
    ) -> u64 {
        let cache = &mut self.scalar_caches[self.neighbourhoods[at.unit as usize] as usize];
        let traffic = &mut self.traffic;
        let mut done = at.cycle + u64::from(self.system.scalar_latency);
        let block = u64::from(BLOCK_BYTES);
        for line in address / block..=(address + u64::from(bytes) - 1) / block {
            let mut held = cache.hold_again(line);
            let hits = held.was_held && !reuse.skips_l1 && kind != Kind::Atomic;
            *if hits { &mut traffic.scalar_hits } else { &mut traffic.scalar_misses } += 1;
            if !hits {
                let request = match kind {
                    Kind::Atomic => Request::Atomic { depth: 1 },
                    Kind::Load | Kind::Store => Request::Read { bytes: BLOCK_BYTES },
                };
                held.arrive_at(self.shared.serve_rarely(request, line * block, at, traffic));
            }
            done = done.max(self.shared.no_later_than_a_miss(held.ready(), at.cycle));
        }
        done
    }

    /// The cycle at which an access completes that keeps the L1 for `cycles` and hits in it.
    pub fn vector_hit(&mut self, cycles: u32, at: Moment) -> u64 {
        let l1 = &mut self.l1s[at.unit as usize];
        let start = l1.occupy(cycles, at.cycle, &mut self.traffic);
        l1.returned(start + u64::from(self.system.l1_latency))
    }

    /// The cycle at which a vector access to physical addresses completes.
    pub fn vector(&mut self, lanes: Lanes, reuse: Reuse, at: Moment) -> u64 {
        let mut words = Vec::new();
        let mut recorder = Recorder::new(&mut words);
        recorder.vector(lanes, self.system.l1_line);
        recorder.finish();
        self.serve(&mut &words[..], reuse, at).done.unwrap_or(at.cycle)
    }

    /// Has the host fetch the tags of a unit's L1.
    #[inline(always)]
    pub fn expect_unit(&self, unit: u32) {
        self.l1s[unit as usize].tags.prefetch_all();
    }

    /// Has the host fetch what the L2 will look at, if a unit sends the record that `words` start with.
    #[inline(always)]
    pub fn expect(&mut self, mut words: &[u64], unit: u32) {
        if let (Part::Vector(access), _) = Part::take(&mut words) {
            self.expect_blocks(&access, unit);
        }
    }

    #[inline(always)]
    fn expect_blocks(&mut self, access: &Vector, unit: u32) {
        if access.kind != Kind::Load || self.l1s[unit as usize].has_just_missed {
            let shift = block_shift(access.kind, self.system.l1_line);
            access.for_blocks(
                #[inline(always)]
                |block, _| self.shared.expect(block << shift, unit),
            );
        }
    }

    /// Takes the first of a [`Recorder`]'s records off `words`, and sends its parts on their way.
    #[inline(always)]
    pub fn serve(&mut self, words: &mut &[u64], reuse: Reuse, at: Moment) -> Served {
        let mut served = Served::default();
        loop {
            let (part, is_last) = Part::take(words);
            match part {
                Part::Nothing => {}
                Part::Scalar { address, bytes, kind } => {
                    served.done = Some(self.scalar(address, bytes, kind, reuse, at));
                }
                Part::Vector(access) => {
                    served.done = served.done.max(Some(self.through_l1(&access, reuse, at)));
                }
                Part::Lds(cycles) => {
                    served.lds.total += cycles.total;
                    served.lds.least += cycles.least;
                }
            }
            if is_last {
                return served;
            }
        }
    }

    #[inline(never)]
    fn through_l1(&mut self, access: &Vector, reuse: Reuse, at: Moment) -> u64 {
        self.expect_blocks(access, at.unit);
        let &Vector { kind, cycles: [cycles, least], lane_bytes, .. } = access;
        let Self { system, shared, traffic, .. } = self;
        let l1 = &mut self.l1s[at.unit as usize];
        traffic.lane_bytes += lane_bytes;
        traffic.l1_conflict_cycles += u64::from(cycles - least);
        let start = l1.occupy(cycles, at.cycle, traffic);

        let shift = block_shift(kind, system.l1_line);
        let (mut done, mut page, mut cycle) =
            (start + u64::from(system.l1_latency), u64::MAX, start);
        let misses_before = traffic.l1_misses;
        access.for_blocks(
            #[inline(always)]
            |block, depth| {
                let address = block << shift;
                let own_page = address >> system.page_bytes.trailing_zeros();
                if std::mem::replace(&mut page, own_page) != own_page
                    && !l1.translations.hold(page, system.translations)
                {
                    traffic.translation_misses += 1;
                    cycle = start + u64::from(system.translation_latency);
                }
                let (place, at) = ((address, reuse.streams), Moment { cycle, ..at });
                done = done.max(match kind {
                    Kind::Load => {
                        let mut held =
                            l1.tags.hold(l1_set(block, l1.tags.sets()), block, false, false);
                        let hits = held.was_held && !reuse.skips_l1;
                        *if hits { &mut traffic.l1_hits } else { &mut traffic.l1_misses } += 1;
                        if !hits {
                            // A line cannot be replaced before its data has come.
                            l1.free_at = l1.free_at.max(held.ready() * u64::from(!held.was_held));
                            let at = Moment {
                                cycle: if held.was_held { cycle } else { cycle.max(held.ready()) },
                                ..at
                            };
                            let read = Request::Read { bytes: system.l1_line };
                            held.arrive_at(shared.serve(read, place, at, traffic));
                        }
                        held.ready()
                    }
                    Kind::Store => {
                        traffic.l1_writes += 1;
                        shared.serve(Request::Write, place, at, traffic)
                            + u64::from(system.store_latency)
                    }
                    Kind::Atomic => {
                        traffic.l1_atomics += 1;
                        shared.serve(Request::Atomic { depth }, place, at, traffic)
                    }
                });
            },
        );
        if kind != Kind::Load {
            return done;
        }
        l1.has_just_missed = traffic.l1_misses > misses_before;
        l1.returned(done)
    }
}

impl VectorCache {
    /// Takes the pipeline, and gives the cycle from which the access's latency counts.
    #[inline(always)]
    fn occupy(&mut self, cycles: u32, cycle: u64, traffic: &mut Traffic) -> u64 {
        /// The latencies are those of the shortest access.
        const SHORTEST: u64 = 4;
        let cycles = u64::from(cycles).max(SHORTEST);
        traffic.l1_cycles += cycles;
        self.free_at = self.free_at.max(cycle) + cycles;
        self.free_at - SHORTEST
    }

    #[inline(always)]
    fn returned(&mut self, cycle: u64) -> u64 {
        self.latest_return = self.latest_return.max(cycle);
        self.latest_return
    }
}

/// Each bank of tags acts as one large set.
#[inline(always)]
fn l1_set(line: u64, sets: u64) -> u64 {
    match sets / TAG_BANKS {
        0 => line % sets,
        in_bank => spread(line / TAG_BANKS, in_bank) * TAG_BANKS + line % TAG_BANKS,
    }
}
