//! Which bytes an instruction is about to touch, for those who time it.

mod exact;

use gcnsim_memory::timing::{Kind, Lanes, LdsCycles, LdsPatterns, Recorder};
use gcnsim_memory::{LANES, lanes_of};

use super::address::{Address, Piece, Place, lds_limit};
use super::route::{self, Extent, Route};
use super::scalar::ScalarAddress;
use crate::Simd;
use crate::context::Context;
use crate::lanes::Baseline;
use crate::wave::Wave;

/// How a memory instruction finds its bytes.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    kind: Kind,
    bytes: u32,
    source: Source,
}

#[derive(Clone, Copy)]
enum Source {
    /// With the displacements of each lane's one or two elements.
    Lanes(Address, u32, Option<u32>),
    Scalar(ScalarAddress),
}

/// Some lanes of an access: in memory from a base, or in the LDS.
struct Part {
    base: Option<u64>,
    offsets: [u32; LANES],
    active: u64,
    bytes: u32,
}

impl Access {
    pub(super) fn of_lanes(
        kind: Kind,
        address: Address,
        bytes: u8,
        first: u32,
        second: Option<u32>,
    ) -> Self {
        Self { kind, bytes: bytes.into(), source: Source::Lanes(address, first, second) }
    }

    pub(super) fn of_scalar(kind: Kind, address: ScalarAddress, bytes: u8) -> Self {
        Self { kind, bytes: bytes.into(), source: Source::Scalar(address) }
    }

    /// Records the access's parts, before the instruction at `pc` runs.
    #[inline(always)]
    pub fn record(
        &self,
        wave: &mut Wave,
        cx: &mut Context,
        (pc, patterns): (u32, &mut LdsPatterns),
        to: &mut Recorder,
    ) {
        let (address, first, second) = match self.source {
            Source::Scalar(address) => {
                let address = address.of(wave, 0, self.bytes as u8);
                if let Some(physical) = address.and_then(|address| cx.memory.physical(address)) {
                    to.scalar(physical, self.bytes, self.kind);
                }
                return;
            }
            Source::Lanes(..) if wave.exec() == 0 => return,
            Source::Lanes(address, first, second) => (address, first, second),
        };
        match self.route(address, [first, second.unwrap_or(0)], wave, cx) {
            Some(Route::Memory { base, offsets }) => {
                record_in_memory(self.lanes(base, wave.row(offsets), wave.exec()), cx, to);
            }
            Some(Route::Lds { bias, offsets, .. }) => {
                let LdsCycles { total, least } =
                    patterns.cycles(pc, self.lanes(bias.into(), wave.row(offsets), wave.exec()));
                // A lane's two elements lie alike in the banks.
                let elements = 1 + u32::from(second.is_some());
                to.lds(LdsCycles { total: elements * total, least: elements * least });
            }
            None => {
                let parts = self.parts(address, std::iter::once(first).chain(second), wave, cx);
                self.record_parts(&parts, cx, (pc, patterns), to);
            }
        }
    }

    #[inline(never)]
    fn record_parts(
        &self,
        parts: &[Part],
        cx: &mut Context,
        (pc, patterns): (u32, &mut LdsPatterns),
        to: &mut Recorder,
    ) {
        for &Part { base, ref offsets, active, bytes } in parts {
            let lanes = Lanes { bytes, ..self.lanes(base.unwrap_or(0), offsets, active) };
            match base {
                Some(_) => record_in_memory(lanes, cx, to),
                None => to.lds(patterns.cycles(pc, lanes)),
            }
        }
    }

    #[inline(always)]
    fn lanes<'a>(&self, base: u64, offsets: &'a [u32; LANES], active: u64) -> Lanes<'a> {
        Lanes { base, offsets, active, bytes: self.bytes, kind: self.kind }
    }

    /// The common forms need no look at each lane's place.
    #[inline(always)]
    fn route(
        &self,
        address: Address,
        displacements: [u32; 2],
        wave: &mut Wave,
        cx: &Context,
    ) -> Option<Route> {
        let active = wave.exec();
        match address {
            Address::Share { vaddr: Some(offsets), offset, global: false } => {
                let (bias, limit) = (
                    u32::from(offset) + displacements[0].max(displacements[1]),
                    lds_limit(wave, cx),
                );
                let fits = all_active(wave.row(offsets), active, |offset| {
                    offset.wrapping_add(bias) < limit
                });
                fits.then_some(Route::Lds { limit, bias, offsets })
            }
            _ if !route::exists(address, Simd::Baseline) => None,
            _ => Extent { address, nearest: 0, span: self.bytes }
                .route::<Baseline>(wave, cx, active, self.bytes)
                .filter(|route| matches!(route, Route::Memory { .. })),
        }
    }

    #[inline(never)]
    fn parts(
        &self,
        address: Address,
        displacements: impl Iterator<Item = u32>,
        wave: &Wave,
        cx: &Context,
    ) -> Vec<Part> {
        let mut parts = Vec::new();
        for displacement in displacements {
            let mut piece =
                Piece { bytes: self.bytes.min(4), ..Piece::whole(displacement, self.bytes) };
            while piece.start < self.bytes {
                piece.start += Self::add_places(address, piece, wave, cx, &mut parts);
            }
        }
        parts
    }

    /// Takes whole elements, or one dword of each if their dwords lie apart. Says how many bytes.
    fn add_places(
        address: Address,
        piece: Piece,
        wave: &Wave,
        cx: &Context,
        parts: &mut Vec<Part>,
    ) -> u32 {
        let (mut offsets, mut highs) = ([0; LANES], [0; LANES]);
        let (mut in_memory, mut in_lds, mut bytes) = (0u64, 0, piece.element);
        for lane in lanes_of(wave.exec()) {
            let place = address.place(wave, cx, lane, piece);
            if matches!(place, Place::Interleaved(_)) {
                bytes = piece.bytes;
            }
            let (lanes, at) = match place {
                Place::Memory(at) | Place::Interleaved(at) => (&mut in_memory, at),
                Place::Lds(at) => (&mut in_lds, at.into()),
                Place::Gds(_) | Place::Outside | Place::Violation => continue,
            };
            *lanes |= 1 << lane;
            (offsets[lane], highs[lane]) = (at as u32, (at >> 32) as u32);
        }
        if in_lds != 0 {
            parts.push(Part { base: None, offsets, active: in_lds, bytes });
        }
        while let Some(high) = lanes_of(in_memory).next().map(|first| highs[first]) {
            let alike =
                lanes_of(in_memory).map(|lane| u64::from(highs[lane] == high) << lane).sum();
            parts.push(Part { base: Some(u64::from(high) << 32), offsets, active: alike, bytes });
            in_memory &= !alike;
        }
        bytes
    }
}

#[inline(always)]
fn record_in_memory(mut lanes: Lanes, cx: &mut Context, to: &mut Recorder) {
    while let Some(mapped) = cx.memory.take_physical(&mut lanes) {
        to.vector(mapped, cx.launch.hardware.gpu.memory.l1_line);
    }
}

/// Inactive lanes usually pass too, and a test of all lanes is quicker.
#[inline(always)]
fn all_active(row: &[u32; LANES], active: u64, test: impl Fn(u32) -> bool) -> bool {
    row.iter().fold(0, |failed, &value| failed | u32::from(!test(value))) == 0
        || lanes_of(active).all(|lane| test(row[lane]))
}
