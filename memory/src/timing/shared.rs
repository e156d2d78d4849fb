//! What compute units share: each die's L2, the last-level cache and DRAM.

use super::cache::Cache;
use super::port::{Channels, cost, cycles};
use super::{Indexing, MemorySystem, Moment, Traffic};

/// What a cache above asks of the L2.
#[derive(Clone, Copy, Debug)]
pub(super) enum Request {
    Read {
        bytes: u32,
    },
    Write,
    /// With the most lanes that update one dword.
    Atomic {
        depth: u32,
    },
}

/// The unit in which stores and atomics travel.
pub(super) const BLOCK_BYTES: u32 = 64;

#[derive(Clone, Debug)]
struct Die {
    l2: Cache,
    channels: Channels,
}

/// What lies beyond the L2s.
#[derive(Clone, Debug)]
struct Beyond {
    llc: Option<Cache>,
    /// From each die to the last-level cache.
    links: Vec<Channels>,
    dram: Channels,
    link_cost: u64,
    dram_costs: [u64; 2],
    line_bytes: u64,
    requests_per_line: u64,
    /// What each level adds to a hit in the L2.
    llc_latency: u64,
    dram_latency: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Shared {
    dies: Vec<Die>,
    beyond: Beyond,
    line_shift: u32,
    indexing: Indexing,
    latency: u64,
    block_cost: u64,
    atomic_cycles: u64,
}

impl Shared {
    pub fn new(system: &MemorySystem) -> Self {
        let &MemorySystem { dies, l2_line: line, l2_channels, .. } = system;
        let per_cycle = |gb_per_s: u32| f64::from(gb_per_s) * 1000.0 / f64::from(system.clock_mhz);
        let dram_cost = |percent: u32| {
            cost(line, l2_channels, per_cycle(system.dram_gb_per_s) * f64::from(percent) / 100.0)
        };
        let die = |_| Die {
            l2: Cache::new(system.l2_bytes / u64::from(dies), line),
            channels: Channels::new(l2_channels / dies, system.l2_loaded_latency),
        };
        let beyond_l2 = |latency: u32| u64::from(latency.saturating_sub(system.l2_latency));
        Self {
            dies: (0..dies).map(die).collect(),
            beyond: Beyond {
                llc: (system.llc_bytes > 0).then(|| Cache::new(system.llc_bytes, line)),
                links: (0..dies).map(|_| Channels::new(1, system.llc_loaded_latency)).collect(),
                dram: Channels::new(l2_channels, system.dram_loaded_latency),
                link_cost: cost(line, dies, per_cycle(system.llc_gb_per_s)),
                dram_costs: [system.dram_read_efficiency, system.dram_write_efficiency]
                    .map(dram_cost),
                line_bytes: line.into(),
                requests_per_line: (line / system.l1_line).into(),
                llc_latency: beyond_l2(system.llc_latency),
                dram_latency: beyond_l2(system.dram_latency),
            },
            line_shift: line.trailing_zeros(),
            indexing: system.l2_indexing,
            latency: system.l2_latency.into(),
            block_cost: cost(BLOCK_BYTES, 1, system.l2_channel_bytes.into()),
            atomic_cycles: system.atomic_cycles.into(),
        }
    }

    /// Has the host fetch what [`serve`](Self::serve) will look at.
    #[inline(always)]
    pub fn expect(&mut self, address: u64, unit: u32) {
        let (line, number) = (address >> self.line_shift, self.die_of(unit));
        let l2 = &mut self.dies[number].l2;
        l2.prefetch(l2.set_of(line, self.indexing));
        self.beyond.llc.iter_mut().for_each(|llc| llc.prefetch(llc.set_of(line, Indexing::Even)));
    }

    #[inline(always)]
    fn die_of(&self, unit: u32) -> usize {
        if self.dies.len() == 1 { 0 } else { (unit % self.dies.len() as u32) as usize }
    }

    /// The cycle at which a request's answer reaches its wave.
    #[inline(always)]
    pub fn serve(
        &mut self,
        request: Request,
        (address, streams): (u64, bool),
        Moment { unit, now, cycle }: Moment,
        traffic: &mut Traffic,
    ) -> u64 {
        let (line, has_peers) = (address >> self.line_shift, self.dies.len() > 1);
        let number = self.die_of(unit);
        let Die { l2, channels } = &mut self.dies[number];
        let (bytes, cost) = match request {
            Request::Read { bytes } => (bytes, self.block_cost * u64::from(bytes / BLOCK_BYTES)),
            Request::Write => (BLOCK_BYTES, self.block_cost),
            Request::Atomic { depth } => {
                (BLOCK_BYTES, self.block_cost.max(cycles(self.atomic_cycles * u64::from(depth))))
            }
        };
        traffic.l2_bytes += u64::from(bytes);
        let cycle = cycle + channels.wait(line, cost, now, cycle);
        let (at, answer) = ((number, now, cycle), cycle + self.latency + channels.delay());
        // No L2 is coherent with another die's, so atomics go on to where all dies meet.
        if has_peers && matches!(request, Request::Atomic { .. }) {
            traffic.l2_misses += 1;
            return answer + self.beyond.read(line, at, traffic);
        }

        let writes = !matches!(request, Request::Read { .. });
        let mut held = l2.hold(l2.set_of(line, self.indexing), line, writes, streams);
        if held.was_held {
            let is_pending = held.ready() > answer && !matches!(request, Request::Write);
            *if is_pending { &mut traffic.l2_pending_hits } else { &mut traffic.l2_hits } += 1;
            return if matches!(request, Request::Write) {
                answer
            } else {
                answer.max(held.ready().min(cycle + self.latency + self.beyond.longest_read()))
            };
        }
        traffic.l2_misses += 1;
        let for_room = held.written_back.map_or(0, |victim| self.beyond.write(victim, at, traffic));
        let for_data = match request {
            Request::Write => 0,
            _ => self.beyond.read(line, at, traffic),
        };
        held.arrive_at(answer + for_room.max(for_data))
    }

    /// The same, for the caches that seldom miss.
    #[inline(never)]
    pub fn serve_rarely(
        &mut self,
        request: Request,
        address: u64,
        at: Moment,
        traffic: &mut Traffic,
    ) -> u64 {
        self.serve(request, (address, false), at, traffic)
    }

    /// When a line that another unit asked for is there for this one. That unit may have run far
    /// ahead, and must not make this one wait longer than a miss of its own would.
    #[inline(always)]
    pub fn no_later_than_a_miss(&self, ready: u64, cycle: u64) -> u64 {
        ready.min(cycle + self.latency + self.beyond.longest_read())
    }

    /// Makes the dies see each other's writes, and says when that is done. Each dirty line is written
    /// back, and a probe over their links drops the other dies' copies.
    pub fn synchronise(&mut self, cycle: u64, traffic: &mut Traffic) -> u64 {
        if self.dies.len() == 1 {
            return cycle;
        }
        let mut written = Vec::new();
        for writer in 0..self.dies.len() {
            written.clear();
            self.dies[writer].l2.clean(|line| written.push(line));
            for &line in &written {
                self.beyond.write(line, (writer, cycle, cycle), traffic);
            }
            for (other, Die { l2, .. }) in self.dies.iter_mut().enumerate() {
                for &line in written.iter().filter(|_| other != writer) {
                    if l2.drop_clean(l2.set_of(line, self.indexing), line) {
                        self.beyond.links[other].wait(0, self.beyond.link_cost, cycle, cycle);
                    }
                }
            }
        }
        let queues = self.beyond.links.iter().chain([&self.beyond.dram]);
        queues.map(Channels::drained_at).fold(cycle, u64::max)
    }
}

/// A die, the cycle that all units have reached, and that of a request.
type Origin = (usize, u64, u64);

impl Beyond {
    #[inline(always)]
    fn longest_read(&self) -> u64 {
        self.dram_latency + self.dram.delay()
    }

    /// How much later than a hit in the L2 a line arrives.
    #[inline(always)]
    fn read(&mut self, line: u64, (die, now, cycle): Origin, traffic: &mut Traffic) -> u64 {
        traffic.l2_fill_bytes += self.line_bytes;
        traffic.l2_fill_requests += self.requests_per_line;
        let mut from_dram = |dram: &mut Channels, cycle| {
            traffic.dram_read_bytes += self.line_bytes;
            self.dram_latency + dram.wait(line, self.dram_costs[0], now, cycle) + dram.delay()
        };
        let Some(llc) = &mut self.llc else { return from_dram(&mut self.dram, cycle) };
        let link = &mut self.links[die];
        let waited = link.wait(0, self.link_cost, now, cycle);
        let mut held = llc.hold(llc.set_of(line, Indexing::Even), line, false, false);
        if !held.was_held {
            held.arrive_at(cycle + waited + from_dram(&mut self.dram, cycle + waited));
        }
        *if held.was_held { &mut traffic.llc_hits } else { &mut traffic.llc_misses } += 1;
        let late = held.ready().saturating_sub(cycle).max(waited + self.llc_latency) + link.delay();
        if let Some(victim) = held.written_back {
            self.write_dram(victim, now, cycle, traffic);
        }
        late
    }

    /// How long a line waits to leave the L2.
    #[inline(always)]
    fn write(&mut self, line: u64, (die, now, cycle): Origin, traffic: &mut Traffic) -> u64 {
        traffic.l2_write_back_bytes += self.line_bytes;
        let Some(llc) = &mut self.llc else { return self.write_dram(line, now, cycle, traffic) };
        let waited = self.links[die].wait(0, self.link_cost, now, cycle);
        let mut held = llc.hold(llc.set_of(line, Indexing::Even), line, true, false);
        held.arrive_at(0);
        let victim = held.written_back;
        let for_room =
            victim.map_or(0, |victim| self.write_dram(victim, now, cycle + waited, traffic));
        waited + self.links[die].delay() + for_room
    }

    #[inline(always)]
    fn write_dram(&mut self, line: u64, now: u64, cycle: u64, traffic: &mut Traffic) -> u64 {
        traffic.dram_write_bytes += self.line_bytes;
        self.dram.wait(line, self.dram_costs[1], now, cycle) + self.dram.delay()
    }
}
