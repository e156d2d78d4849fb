//! The registers of a wave, before or after a test's program.

use std::array;
use std::sync::LazyLock;

use super::{Outcome, expect_eq, expect_slice};
use crate::random::Random;

/// The lanes of a wave.
pub const LANES: usize = 64;
/// One vector register.
pub type Row = [u32; LANES];

pub(super) const SCALARS: usize = 32;

/// What a test sets and sees of a wave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Registers {
    /// `s0` to `s31`.
    pub s: [u32; SCALARS],
    /// The first vector registers: eight, or as many as were set, up to 248.
    pub v: Vec<Row>,
    /// The first accumulation registers: as many as were set.
    pub a: Vec<Row>,
    /// VCC.
    pub vcc: u64,
    /// EXEC.
    pub exec: u64,
    /// M0.
    pub m0: u32,
    /// MODE.
    pub mode: u32,
    /// SCC.
    pub scc: bool,
}

/// Bits that no test expects, so that a read or a write of the wrong register shows.
fn decoy(seed: usize) -> Row {
    let mut random = Random::new(0xdec0 + seed as u64);
    array::from_fn(|_| random.u32())
}

fn grow(rows: &mut Vec<Row>, count: usize, seed: usize) {
    rows.extend((rows.len()..count).map(|index| decoy(seed + index)));
}

impl Default for Registers {
    fn default() -> Self {
        Self::new()
    }
}

impl Registers {
    /// Round to nearest even, keep all denormals, DX10_CLAMP and IEEE.
    pub const DEFAULT_MODE: u32 = 0x3f0;

    /// All lanes active, M0 all ones, SCC clear, the default MODE, and decoys everywhere else.
    pub fn new() -> Self {
        static FRESH: LazyLock<Registers> = LazyLock::new(|| Registers {
            s: array::from_fn(|index| decoy(512)[index]),
            v: (0..8).map(decoy).collect(),
            a: Vec::new(),
            vcc: 0x5a3c_96e1_0ff0_c3a5,
            exec: u64::MAX,
            m0: u32::MAX,
            mode: Registers::DEFAULT_MODE,
            scc: false,
        });
        FRESH.clone()
    }

    /// Sets scalar registers from `first` on.
    pub fn with_scalars(mut self, first: usize, values: &[u32]) -> Self {
        self.s[first..first + values.len()].copy_from_slice(values);
        self
    }

    /// Sets a pair of scalar registers.
    pub fn with_scalar_pair(self, first: usize, value: u64) -> Self {
        self.with_scalars(first, &[value as u32, (value >> 32) as u32])
    }

    /// Has at least this many vector and accumulation registers; new ones hold decoys.
    pub fn with_rows(mut self, vectors: usize, accumulators: usize) -> Self {
        grow(&mut self.v, vectors, 0);
        grow(&mut self.a, accumulators, 256);
        self
    }

    /// Sets a vector register in all lanes, from the number of each.
    pub fn with_vector(mut self, index: usize, mut value: impl FnMut(u32) -> u32) -> Self {
        self = self.with_rows(index + 1, 0);
        self.v[index] = array::from_fn(|lane| value(lane as u32));
        self
    }

    /// Sets a pair of vector registers in all lanes.
    pub fn with_vector_pair(self, first: usize, mut value: impl FnMut(u32) -> u64) -> Self {
        let values: [u64; LANES] = array::from_fn(|lane| value(lane as u32));
        self.with_vector(first, |lane| values[lane as usize] as u32)
            .with_vector(first + 1, |lane| (values[lane as usize] >> 32) as u32)
    }

    /// Sets a vector register in the active lanes only, as an instruction would.
    pub fn with_active(mut self, index: usize, mut value: impl FnMut(u32) -> u32) -> Self {
        for lane in self.active_lanes() {
            self.v[index][lane] = value(lane as u32);
        }
        self
    }

    /// Sets EXEC.
    pub fn with_exec(self, exec: u64) -> Self {
        Self { exec, ..self }
    }

    /// Sets VCC.
    pub fn with_vcc(self, vcc: u64) -> Self {
        Self { vcc, ..self }
    }

    /// Sets M0.
    pub fn with_m0(self, m0: u32) -> Self {
        Self { m0, ..self }
    }

    /// Sets MODE.
    pub fn with_mode(self, mode: u32) -> Self {
        Self { mode, ..self }
    }

    /// Sets SCC.
    pub fn with_scc(self, scc: bool) -> Self {
        Self { scc, ..self }
    }

    /// The lanes of EXEC, from the lowest.
    pub fn active_lanes(&self) -> impl Iterator<Item = usize> + use<> {
        let exec = self.exec;
        (0..LANES).filter(move |lane| exec >> lane & 1 != 0)
    }

    /// A pair of scalar registers.
    pub fn scalar_pair(&self, first: usize) -> u64 {
        u64::from(self.s[first]) | u64::from(self.s[first + 1]) << 32
    }

    /// One lane of a pair of vector registers.
    pub fn vector_pair(&self, first: usize, lane: usize) -> u64 {
        u64::from(self.v[first][lane]) | u64::from(self.v[first + 1][lane]) << 32
    }

    /// Compares every register, and names the first that differs.
    pub fn expect(&self, expected: &Self) -> Outcome {
        if self == expected {
            return Ok(());
        }
        for (file, found, expected) in [('v', &self.v, &expected.v), ('a', &self.a, &expected.a)] {
            for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
                expect_slice(&format!("{file}{index}"), found, expected)?;
            }
            expect_eq(&format!("the number of {file} registers"), found.len(), expected.len())?;
        }
        expect_slice("s", &self.s, &expected.s)?;
        expect_eq("VCC", self.vcc, expected.vcc)?;
        expect_eq("EXEC", self.exec, expected.exec)?;
        expect_eq("M0", self.m0, expected.m0)?;
        expect_eq("MODE", self.mode, expected.mode)?;
        expect_eq("SCC", self.scc, expected.scc)
    }

    /// Appends the registers as the program's frame reads them: a row of the scalars, then the other rows.
    pub(super) fn pack(&self, rows: &mut Vec<Row>) {
        let halves = |pair: u64| [pair as u32, (pair >> 32) as u32];
        let special =
            [halves(self.vcc), halves(self.exec), [self.m0, self.mode], [self.scc.into(), 0]];
        let mut scalars = [0; LANES];
        scalars[..SCALARS].copy_from_slice(&self.s);
        scalars[SCALARS..SCALARS + 8].copy_from_slice(special.as_flattened());
        rows.push(scalars);
        rows.extend(&self.v);
        rows.extend(&self.a);
    }

    /// The reverse of [`Self::pack`], unless the wave did not reach the end of the frame.
    pub(super) fn unpack(rows: &[Row], vectors: usize) -> Option<Self> {
        let special = &rows[0][SCALARS..];
        let pair = |index: usize| u64::from(special[index]) | u64::from(special[index + 1]) << 32;
        (special[7] != 0).then(|| Self {
            s: array::from_fn(|index| rows[0][index]),
            v: rows[1..=vectors].to_vec(),
            a: rows[1 + vectors..].to_vec(),
            vcc: pair(0),
            exec: pair(2),
            m0: special[4],
            mode: special[5],
            scc: special[6] != 0,
        })
    }
}
