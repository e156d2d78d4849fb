//! The tags of a 16-way cache that replaces its least recently used line.

use bytemuck::{Pod, Zeroable};

use super::Indexing;
use crate::host::matches;
use crate::{lanes_of, prefetch};

pub(super) const WAYS: u64 = 16;
/// The ways in their first order, as nibbles.
const FIRST_ORDER: u64 = 0xfedc_ba98_7654_3210;
const SET_WORDS: usize = size_of::<Set>() / 8;
const NIBBLES: u64 = 0x1111_1111_1111_1111;

/// All zeros is an empty set, so a large cache costs the host nothing until it is used. It fills
/// two of the host's own lines, whose misses are most of what a look-up costs.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Set {
    /// A line's number plus one.
    tags: [u32; WAYS as usize],
    /// The ways from the most recently used one up, XOR [`FIRST_ORDER`].
    order: u64,
    /// The latest cycle at which some line's data arrives.
    latest: u64,
    /// How much earlier each line's does, as far as that fits.
    leads: [u16; WAYS as usize],
    dirty: u32,
    /// 1 if it is in [`Cache::changed`].
    listed: u32,
    padding: u64,
}

impl Set {
    #[inline(always)]
    fn find(&self, tag: u32) -> Option<usize> {
        let found = matches(&self.tags, tag);
        (found != 0).then_some(found.trailing_zeros() as usize % WAYS as usize)
    }

    #[inline(always)]
    fn touch(&mut self, way: usize) {
        let order = self.order ^ FIRST_ORDER;
        let others = order ^ (way as u64 * NIBBLES);
        // The lowest nibble that is zero.
        let shift = (others.wrapping_sub(NIBBLES) & !others & NIBBLES << 3).trailing_zeros() & 60;
        let (newer, older) = (order & !(u64::MAX << shift), order & u64::MAX << shift << 4);
        self.order = (older | newer << 4 | way as u64) ^ FIRST_ORDER;
    }
}

/// A line that a cache holds now.
pub(super) struct Line<'a> {
    pub was_held: bool,
    /// The dirty line that made room for it.
    pub written_back: Option<u64>,
    set: &'a mut Set,
    way: usize,
}

impl Line<'_> {
    /// When its data arrives; before [`arrive_at`](Self::arrive_at), that of the line it replaced.
    #[inline(always)]
    pub fn ready(&self) -> u64 {
        match self.set.leads[self.way] {
            u16::MAX => 0,
            lead => self.set.latest - u64::from(lead),
        }
    }

    #[inline(always)]
    pub fn arrive_at(&mut self, cycle: u64) -> u64 {
        let narrow = |cycles: u64| cycles.min(u16::MAX.into()) as u16;
        let later = narrow(cycle.saturating_sub(self.set.latest));
        for lead in &mut self.set.leads {
            *lead = lead.saturating_add(later);
        }
        self.set.latest = self.set.latest.max(cycle);
        self.set.leads[self.way] = narrow(self.set.latest - cycle);
        cycle
    }
}

#[derive(Clone, Debug)]
pub(super) struct Cache {
    /// The sets, from the word `first` on, which is aligned. An aligned allocation would be touched
    /// all over to zero it.
    words: Box<[u64]>,
    first: usize,
    sets: u64,
    /// The sets that changed since the last sweep, so that one costs no more than the changes did.
    changed: Vec<u32>,
}

impl Cache {
    pub fn new(bytes: u64, line: u32) -> Self {
        let sets = (bytes / u64::from(line) / WAYS).max(1);
        let words: Box<[u64]> = bytemuck::zeroed_slice_box((sets as usize + 1) * SET_WORDS);
        let first = words.as_ptr().align_offset(size_of::<Set>()) % SET_WORDS;
        Self { words, first, sets, changed: Vec::new() }
    }

    #[inline(always)]
    pub fn sets(&self) -> u64 {
        self.sets
    }

    #[inline(always)]
    pub fn prefetch(&mut self, set: u64) {
        prefetch(set_in(&mut self.words, self.first, set));
    }

    #[inline(always)]
    pub fn prefetch_all(&self) {
        prefetch(&self.words[self.first..][..self.sets.min(64) as usize * SET_WORDS]);
    }

    #[inline(always)]
    pub fn set_of(&self, line: u64, indexing: Indexing) -> u64 {
        match indexing {
            Indexing::Even => spread(line, self.sets()),
            Indexing::Scattered => scatter(line, self.sets()),
        }
    }

    /// Finds a line or makes room for it. One that `streams` is the next to go.
    #[inline(always)]
    pub fn hold(&mut self, set: u64, line: u64, writes: bool, streams: bool) -> Line<'_> {
        let (tag, number) = (tag(line), set as u32);
        let set = set_in(&mut self.words, self.first, set);
        let found = set.find(tag);
        let way = found.unwrap_or(((set.order ^ FIRST_ORDER) >> 60) as usize);
        let mut written_back = None;
        if found.is_none() {
            written_back = (set.dirty >> way & 1 != 0).then(|| u64::from(set.tags[way] - 1));
            set.tags[way] = tag;
            set.dirty &= !(1 << way);
        }
        if (found.is_none() || writes) && std::mem::replace(&mut set.listed, 1) == 0 {
            self.changed.push(number);
        }
        set.dirty |= u32::from(writes) << way;
        if !streams {
            set.touch(way);
        }
        Line { was_held: found.is_some(), written_back, set, way }
    }

    /// The same for a read in a cache that mostly holds one line in a set, or few.
    #[inline(always)]
    pub fn hold_again(&mut self, line: u64) -> Line<'_> {
        let number = spread(line, self.sets);
        let set = set_in(&mut self.words, self.first, number);
        let way = (set.order ^ FIRST_ORDER) as usize % WAYS as usize;
        if set.tags[way] != tag(line) {
            return self.hold_rarely(number, line);
        }
        let set = set_in(&mut self.words, self.first, number);
        Line { was_held: true, written_back: None, set, way }
    }

    #[inline(never)]
    fn hold_rarely(&mut self, set: u64, line: u64) -> Line<'_> {
        self.hold(set, line, false, false)
    }

    /// Drops a line unless it is dirty, and says whether it did.
    pub fn drop_clean(&mut self, set: u64, line: u64) -> bool {
        let set = set_in(&mut self.words, self.first, set);
        let way = set.find(tag(line)).filter(|way| set.dirty >> way & 1 == 0);
        way.inspect(|&way| set.tags[way] = 0).is_some()
    }

    /// Empties a cache that is never written and never cleaned.
    pub fn invalidate(&mut self) {
        for number in self.changed.drain(..) {
            *set_in(&mut self.words, self.first, number.into()) = Set::zeroed();
        }
    }

    /// Names the dirty lines, which stay as clean ones.
    pub fn clean(&mut self, mut write_back: impl FnMut(u64)) {
        for number in self.changed.drain(..) {
            let set = set_in(&mut self.words, self.first, number.into());
            lanes_of(set.dirty.into()).for_each(|way| write_back((set.tags[way] - 1).into()));
            (set.dirty, set.listed) = (0, 0);
        }
    }
}

#[inline(always)]
fn set_in(words: &mut [u64], first: usize, set: u64) -> &mut Set {
    let start = first + set as usize * SET_WORDS;
    let words: &mut [u64; SET_WORDS] = (&mut words[start..start + SET_WORDS]).try_into().unwrap();
    bytemuck::must_cast_mut(words)
}

/// Lines that are 2³¹ apart share a tag, which costs only a rare false hit.
#[inline(always)]
fn tag(line: u64) -> u32 {
    (line as u32 & u32::MAX >> 1) + 1
}

/// One of `places`, evenly for consecutive numbers and for those a power of two apart.
#[inline(always)]
pub(super) fn spread(mut number: u64, places: u64) -> u64 {
    if !places.is_power_of_two() {
        return (number + number / places + number / places / places) % places;
    }
    let mut shift = places.trailing_zeros();
    while (1..40).contains(&shift) {
        number ^= number >> shift;
        shift *= 2;
    }
    number & (places - 1)
}

/// One of `places`, as if at random.
#[inline(always)]
fn scatter(number: u64, places: u64) -> u64 {
    let mixed = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    ((mixed >> 32) * places) >> 32
}

/// The pages whose translations a unit holds. The one that was used longest ago is replaced.
#[derive(Clone, Debug, Default)]
pub(super) struct Translations {
    /// Each with the count of its last use.
    pages: Vec<(u64, u64)>,
    uses: u64,
    /// By a page's low bits, where it may be.
    guesses: [u16; 32],
}

impl Translations {
    /// Says whether the page was held.
    #[inline(always)]
    pub fn hold(&mut self, page: u64, most: u32) -> bool {
        self.uses += 1;
        match self.pages.get_mut(usize::from(self.guesses[page as usize % 32])) {
            Some((held, used)) if *held == page => *used = self.uses,
            _ => return self.search(page, most as usize),
        }
        true
    }

    #[inline(never)]
    fn search(&mut self, page: u64, most: usize) -> bool {
        let found = self.pages.iter().position(|&(held, _)| held == page);
        if found.is_none() && self.pages.len() < most {
            self.pages.push((page, 0));
        }
        let oldest = || (0..self.pages.len()).min_by_key(|&place| self.pages[place].1);
        if let Some(place) = found.or_else(oldest) {
            self.pages[place] = (page, self.uses);
            self.guesses[page as usize % 32] = place as u16;
        }
        found.is_some()
    }
}
