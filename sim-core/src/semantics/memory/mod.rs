//! Memory instructions. Each says where its lanes' bytes are, as an [`Address`], and what
//! happens to them; the families differ in nothing else.

mod address;
pub(super) mod atomic;
mod data_share;
mod footprint;
mod formatted;
mod fused;
mod global_share;
mod quick;
mod route;
mod scalar;
mod transfer;

use std::sync::atomic::{Ordering, fence};

use address::{Address, BufferAddress};
pub(super) use data_share::lower as lower_data_share;
pub(crate) use data_share::read_lds_direct;
pub(crate) use footprint::Access;
use gcnsim_isa::{
    CachePolicy, Effect, Feature, Flag, Flat, Generation, Mubuf, Segment, Target, Type, VectorReg,
};
use gcnsim_memory::timing::Kind;
use gcnsim_memory::{BufferRules, lanes_of, read_share, write_share};
pub(crate) use global_share::{GlobalShare, SyncResource};
pub(super) use scalar::lower as lower_scalar;

use crate::code::{Lowered, Lowering};
use crate::lanes::Flow;
use crate::wave::{Reg, Slot};

/// The temporary rows: data on its way to or from a part of a register or LDS, lane offsets, and
/// four for a load that is merged under EXEC.
const STAGED_DATA: u16 = 0;
const OFFSETS: u16 = 4;
const LOADED: u16 = 8;

pub(crate) fn buffer_rules(target: Target) -> BufferRules {
    match target.generation() {
        Generation::Gfx6 | Generation::Gfx7 => BufferRules::Gfx6,
        Generation::Gfx8 => BufferRules::Gfx8,
        Generation::Gfx9 if target.has(Feature::Cdna2) => BufferRules::Gfx90a,
        Generation::Gfx9 => BufferRules::Gfx9,
    }
}

/// Whether an access must see, or be seen by, other compute units at once. `glc` with `slc` only
/// asks for streaming.
pub(crate) fn is_coherent(cache: CachePolicy) -> bool {
    cache.scc || cache.glc && !cache.slc
}

/// What a cache invalidation or write-back does here.
fn host_fence(lowering: &mut Lowering) {
    lowering.on_wave(|_| fence(Ordering::SeqCst));
}

fn needed(register: Option<VectorReg>) -> Lowered<VectorReg> {
    register.ok_or_else(|| "a vector register is missing".into())
}

pub(super) fn lower_buffer(
    mubuf: &Mubuf,
    format: Option<(u8, u8)>,
    lowering: &mut Lowering,
) -> Lowered {
    let row = mubuf.op.row();
    let (Some(descriptor), Some(soffset), false) =
        (mubuf.srsrc, mubuf.soffset, row.has(Flag::NoAddress))
    else {
        host_fence(lowering);
        return Ok(());
    };
    let dwords = if mubuf.addr64 { 2 } else { u8::from(mubuf.idxen) + u8::from(mubuf.offen) };
    let vaddr = if dwords > 0 { lowering.vector(needed(mubuf.vaddr)?, dwords) } else { Reg(0) };
    let soffset = lowering.scalar(soffset, Type::U32)?;
    let buffer = BufferAddress {
        descriptor: Slot(descriptor.0),
        vaddr,
        indexed: mubuf.idxen && !mubuf.addr64,
        has_offset: mubuf.offen && !mubuf.addr64,
        wide: mubuf.addr64,
        soffset: (soffset.slot, soffset.constant as u32),
        offset: mubuf.offset,
        formatted: matches!(row.effect, Effect::LoadFormat(_) | Effect::StoreFormat(_)),
        rules: buffer_rules(lowering.target),
    };
    let uses_lds = mubuf.lds || row.has(Flag::Lds);
    let data = if uses_lds {
        Data::Lds(mubuf.offset.into())
    } else {
        Data::Registers(mubuf.vdata, mubuf.vdata)
    };
    if let Effect::LoadFormat(components) | Effect::StoreFormat(components) = row.effect {
        // The L1 works by the registers that an access moves, whatever the format.
        let kind = if row.dst.is_some() { Kind::Load } else { Kind::Store };
        let bytes = 4 * formatted::dwords(components, lowering.target);
        lowering.access = Some(Access::of_lanes(kind, Address::Buffer(buffer), bytes, 0, None));
    }
    let returned = match (row.effect, data) {
        (Effect::LoadFormat(components), _) => {
            let dwords = formatted::dwords(components, lowering.target);
            data.loaded(dwords, lowering, |to, lowering| {
                formatted::load(buffer, format, components, to, lowering)
            })?;
            dwords
        }
        (Effect::StoreFormat(components), _) => {
            let from = data.stored(formatted::dwords(components, lowering.target), lowering)?;
            formatted::store(buffer, format, components, from, lowering);
            0
        }
        (effect, _) => access(Address::Buffer(buffer), effect, data, mubuf.cache, lowering)?,
    };
    // No page here is ever absent, so the status is always zero.
    if let (true, 1.., Some(VectorReg::Vgpr(first))) = (mubuf.tfe, returned, mubuf.vdata) {
        let status = lowering.vector_result(VectorReg::Vgpr(first.saturating_add(returned)), 1);
        lowering.on_wave(move |wave| {
            lanes_of(wave.exec()).for_each(|lane| wave.row_mut(status)[lane] = 0)
        });
    }
    poll_after(row.effect, mubuf.cache, lowering);
    Ok(())
}

pub(super) fn lower_flat(flat: &Flat, lowering: &mut Lowering) -> Lowered {
    let row = flat.op.row();
    let offset = flat.offset;
    let base = flat.saddr.map(|register| Slot(register.0));
    let address = match (flat.segment, base) {
        (Segment::Scratch, _) => {
            let vaddr = flat.vaddr.map(|register| lowering.vector(register, 1));
            Address::Scratch { vaddr, saddr: base.unwrap_or(Slot::ZERO), offset }
        }
        (Segment::Global, Some(base)) => {
            Address::Based { base, vaddr: lowering.vector(needed(flat.vaddr)?, 1), offset }
        }
        (segment, _) => Address::Wide {
            vaddr: lowering.vector(needed(flat.vaddr)?, 2),
            offset,
            flat: segment == Segment::Flat,
        },
    };
    let uses_lds = flat.lds || row.has(Flag::Lds);
    let data =
        if uses_lds { Data::Lds(offset.into()) } else { Data::Registers(flat.vdata, flat.vdst) };
    access(address, row.effect, data, flat.cache, lowering)?;
    poll_after(row.effect, flat.cache, lowering);
    Ok(())
}

/// A load, store or atomic. Gives how many registers it returns.
fn access(
    address: Address,
    effect: Effect,
    data: Data,
    cache: CachePolicy,
    lowering: &mut Lowering,
) -> Lowered<u8> {
    let coherent = is_coherent(cache);
    match (effect, data) {
        (Effect::Load(element), _) => {
            let dwords = element.bytes.div_ceil(4);
            data.loaded(dwords, lowering, |to, lowering| {
                transfer::load(address, element, to, coherent, lowering)
            })?;
            Ok(dwords)
        }
        (Effect::Store(element), _) => {
            let from = data.stored(element.bytes.div_ceil(4), lowering)?;
            transfer::store(address, element, from, coherent, lowering);
            Ok(0)
        }
        (Effect::Atomic(atomic), Data::Registers(vdata, vdst)) => {
            let dwords = atomic.bytes / 4;
            let compares = atomic::compares(atomic.op);
            let first = lowering.vector(needed(vdata)?, dwords << u8::from(compares));
            let second = if compares { first.plus(dwords.into()) } else { first };
            let result =
                vdst.filter(|_| cache.glc).map(|register| lowering.vector_result(register, dwords));
            atomic::lower(address, atomic, [first, second], result, lowering);
            Ok(if result.is_some() { dwords } else { 0 })
        }
        _ => Err("the instruction cannot move data this way".into()),
    }
}

/// Counts the accesses by which a wave can wait for another.
fn poll_after(effect: Effect, cache: CachePolicy, lowering: &mut Lowering) {
    let polls = match effect {
        Effect::Load(_) => is_coherent(cache),
        Effect::Atomic(_) => cache.glc,
        _ => false,
    };
    if polls {
        lowering.general(|_, cx| Ok(cx.poll()));
    }
}

/// Where an instruction's data comes from and goes.
#[derive(Clone, Copy)]
enum Data {
    Registers(Option<VectorReg>, Option<VectorReg>),
    /// A dword for each lane, at M0 plus this offset.
    Lds(i32),
}

impl Data {
    /// Calls `load` with the row that it must fill.
    fn loaded(
        self,
        dwords: u8,
        lowering: &mut Lowering,
        load: impl FnOnce(Reg, &mut Lowering),
    ) -> Lowered {
        match self {
            Self::Registers(_, vdst) => {
                load(lowering.vector_result(needed(vdst)?, dwords), lowering)
            }
            Self::Lds(_) if dwords > 1 => return Err("only one dword a lane can go to LDS".into()),
            Self::Lds(offset) => {
                let staged = lowering.temporary(STAGED_DATA);
                load(staged, lowering);
                lowering.general(move |wave, cx| {
                    for lane in lanes_of(wave.exec()) {
                        let address = data_share::lane_address(wave, offset, lane);
                        write_share(cx.lds, address, &wave.row(staged)[lane].to_le_bytes());
                    }
                    Ok(Flow::Next)
                });
            }
        }
        Ok(())
    }

    /// The row that holds what is stored.
    fn stored(self, dwords: u8, lowering: &mut Lowering) -> Lowered<Reg> {
        match self {
            Self::Registers(vdata, _) => Ok(lowering.vector(needed(vdata)?, dwords)),
            Self::Lds(offset) => {
                let staged = lowering.temporary(STAGED_DATA);
                lowering.general(move |wave, cx| {
                    for lane in lanes_of(wave.exec()) {
                        let address = data_share::lane_address(wave, offset, lane);
                        read_share(
                            cx.lds,
                            address,
                            bytemuck::bytes_of_mut(&mut wave.row_mut(staged)[lane]),
                        );
                    }
                    Ok(Flow::Next)
                });
                Ok(staged)
            }
        }
    }
}
