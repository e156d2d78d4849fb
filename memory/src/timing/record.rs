//! What the caches need to know of an instruction's accesses, as a few words.
//!
//! Writing them takes no state of the caches, so it can happen earlier, or on another thread.
//! Each part of an access is a word, which for vector memory is followed by its runs of blocks.

use super::coalesce::Coalesced;
use super::shared::BLOCK_BYTES;
use super::{Kind, Lanes, LdsCycles};

const SORT: u64 = 3;
const IS_LAST: u64 = 4;
const NOTHING: u64 = 0;
const SCALAR: u64 = 1;
const VECTOR: u64 = 2;
const LDS: u64 = 3;

/// Writes the record of one instruction.
pub struct Recorder<'a> {
    words: &'a mut Vec<u64>,
    /// Where the latest part starts.
    latest: Option<usize>,
}

impl<'a> Recorder<'a> {
    /// The record goes after the words that are there.
    #[inline(always)]
    pub fn new(words: &'a mut Vec<u64>) -> Self {
        Self { words, latest: None }
    }

    #[inline(always)]
    fn begin(&mut self, word: u64) -> usize {
        let place = *self.latest.insert(self.words.len());
        self.words.push(word);
        place
    }

    /// Adds a scalar access of at most 64 bytes, at a physical address.
    #[inline(always)]
    pub fn scalar(&mut self, address: u64, bytes: u32, kind: Kind) {
        self.begin(SCALAR | (kind as u64) << 3 | u64::from(bytes) << 5 | address << 12);
    }

    /// Adds an access to the LDS.
    #[inline(always)]
    pub fn lds(&mut self, LdsCycles { total, least }: LdsCycles) {
        self.begin(LDS | u64::from(least) << 8 | u64::from(total) << 32);
    }

    /// Adds a vector access to physical addresses, for an L1 with lines of `line_bytes`.
    #[inline(always)]
    pub fn vector(&mut self, lanes: Lanes, line_bytes: u32) {
        let (Lanes { active, bytes, kind, .. }, access) = (lanes, Coalesced::new(lanes));
        let [cycles, least] = access.cycles(line_bytes.trailing_zeros()).map(u64::from);
        let lane_bytes = u64::from(active.count_ones() * bytes);
        let head = self.begin(VECTOR | (kind as u64) << 3 | cycles << 8 | least << 20);
        access.for_runs(
            block_shift(kind, line_bytes),
            #[inline(always)]
            |blocks, lanes| {
                let depth = if kind == Kind::Atomic { access.depth(lanes) } else { 0 };
                let count = blocks.end - blocks.start;
                self.words.push(count | u64::from(depth) << 8 | blocks.start << 16);
            },
        );
        let runs = (self.words.len() - head - 1) as u64;
        self.words[head] |= lane_bytes << 32 | runs << 48;
    }

    /// Ends the record.
    #[inline(always)]
    pub fn finish(self) {
        match self.latest {
            Some(place) => self.words[place] |= IS_LAST,
            None => self.words.push(NOTHING | IS_LAST),
        }
    }
}

/// Loads travel as lines of the L1, and other accesses in blocks of their own size.
#[inline(always)]
pub(super) fn block_shift(kind: Kind, line_bytes: u32) -> u32 {
    if kind == Kind::Load { line_bytes } else { BLOCK_BYTES }.trailing_zeros()
}

pub(super) enum Part<'a> {
    Nothing,
    Scalar { address: u64, bytes: u32, kind: Kind },
    Vector(Vector<'a>),
    Lds(LdsCycles),
}

pub(super) struct Vector<'a> {
    pub kind: Kind,
    /// For how long it keeps the L1, with its conflicts and without them.
    pub cycles: [u32; 2],
    pub lane_bytes: u64,
    runs: &'a [u64],
}

impl Vector<'_> {
    /// Each with the most lanes of an atomic that have one dword of it.
    #[inline(always)]
    pub fn for_blocks(&self, mut visit: impl FnMut(u64, u32)) {
        for &run in self.runs {
            for block in run >> 16..(run >> 16) + (run & 0xff) {
                visit(block, u32::from((run >> 8) as u8));
            }
        }
    }
}

impl<'a> Part<'a> {
    /// Takes the first part off `words`, and says whether it is its record's last.
    #[inline(always)]
    pub fn take(words: &mut &'a [u64]) -> (Self, bool) {
        let word = *words.split_off_first().expect("a record ends with its last part");
        let field = |first: u32, width: u32| (word >> first) as u32 & ((1 << width) - 1);
        let kind = match field(3, 2) {
            0 => Kind::Load,
            1 => Kind::Store,
            _ => Kind::Atomic,
        };
        let part = match word & SORT {
            NOTHING => Self::Nothing,
            SCALAR => Self::Scalar { address: word >> 12, bytes: field(5, 7), kind },
            VECTOR => Self::Vector(Vector {
                kind,
                cycles: [field(8, 12), field(20, 12)],
                lane_bytes: field(32, 16).into(),
                runs: words.split_off(..(word >> 48) as usize).expect("the runs follow"),
            }),
            _ => Self::Lds(LdsCycles { total: field(32, 24), least: field(8, 24) }),
        };
        (part, word & IS_LAST != 0)
    }
}
