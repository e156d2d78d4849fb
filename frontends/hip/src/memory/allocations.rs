//! The blocks of memory that the program owns, by address.

use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard};

use gcnsim_boundary::lock;
use gcnsim_runtime::isa::Generation;
use gcnsim_runtime::{Buffer, Error};
use memmap2::{MmapMut, MmapRaw};

use super::managed::Hints;
use super::pool::Charge;
use crate::boundary::{given, refusal};
use crate::cards::Card;
use crate::handles::new_handle;
use crate::status::{Result, Status};
use crate::stream;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Device,
    Pinned,
    Registered,
    Managed,
    /// A `__managed__` variable, which only unloading frees.
    ManagedVariable,
    /// A part of a reserved range.
    Mapped,
}

pub struct Allocation {
    pub kind: Kind,
    pub card: &'static Card,
    /// The pointer that the program has. On gfx6 kernels know host memory by another.
    pub start: u64,
    pub bytes: u64,
    pub flags: u32,
    pub id: u64,
    pub(super) hints: Mutex<Hints>,
    pub(super) charge: Option<Charge>,
    buffer: Buffer,
    /// What `buffer` borrows, so it must come after it.
    _pages: Option<Arc<MmapRaw>>,
}

impl Kind {
    pub fn is_on_device(self) -> bool {
        matches!(self, Self::Device | Self::Mapped)
    }

    pub fn is_managed(self) -> bool {
        matches!(self, Self::Managed | Self::ManagedVariable)
    }
}

/// Whether kernels can use the host's addresses, for which gfx6 has too few bits.
pub fn shares_addresses(card: &Card) -> bool {
    card.gpu().target.generation() != Generation::Gfx6
}

/// Zeroed pages of the host.
pub fn host_pages(bytes: u64) -> Result<Arc<MmapRaw>> {
    let pages = MmapMut::map_anon(bytes.max(1) as usize).map_err(|_| Status::OutOfMemory)?;
    Ok(Arc::new(pages.into()))
}

fn too_few_bits() -> Status {
    refusal(Status::NotSupported, "gfx6 has 40-bit addresses, too few to share the host's")
}

impl Allocation {
    fn new(kind: Kind, card: &'static Card, buffer: Buffer) -> Self {
        let (start, bytes, id) = (buffer.address(), buffer.size(), new_handle());
        let hints = Mutex::default();
        Self { kind, card, start, bytes, flags: 0, id, hints, charge: None, buffer, _pages: None }
    }

    pub fn on_device(card: &'static Card, bytes: u64) -> Result<Self> {
        let buffer = match card.device.allocate_unwritten(bytes) {
            // Frees that wait in streams may make room.
            Err(Error::OutOfMemory { .. })
                if bytes <= card.gpu().memory_bytes && super::pool::is_freeing(card) =>
            {
                stream::finish(card)?;
                card.device.allocate_unwritten(bytes)
            }
            outcome => outcome,
        };
        Ok(Self::new(Kind::Device, card, buffer?))
    }

    /// Pinned or managed memory.
    pub fn on_host(kind: Kind, card: &'static Card, bytes: u64) -> Result<Self> {
        // The host promises any amount, so that an absurd one would fail only when it is used.
        // SAFETY: `sysconf` has no conditions.
        let [pages, page] =
            [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
        let on_card = if kind.is_managed() { card.gpu().memory_bytes } else { 0 };
        Status::OutOfMemory.unless(bytes <= (pages * page) as u64 + on_card)?;
        if shares_addresses(card) {
            return Ok(Self::new(kind, card, card.device.allocate_shared(bytes)?));
        }
        Self::of_pages(kind, card, host_pages(bytes)?)
    }

    pub fn of_pages(kind: Kind, card: &'static Card, pages: Arc<MmapRaw>) -> Result<Self> {
        // SAFETY: the allocation keeps the pages, and is dropped only when no kernel runs.
        let lent = unsafe { Self::lent(kind, card, pages.as_ptr() as u64, pages.len() as u64) }?;
        Ok(Self { _pages: Some(pages), ..lent })
    }

    /// # Safety
    /// The bytes must stay valid until it is dropped and the kernels that ran by then have ended.
    pub unsafe fn lent(kind: Kind, card: &'static Card, start: u64, bytes: u64) -> Result<Self> {
        let pointer = given(NonNull::new(start as *mut u8))?;
        // SAFETY: as the caller promises.
        let buffer = unsafe {
            match kind {
                Kind::Registered => {
                    card.device.lend_as_protected(pointer, bytes, shares_addresses(card))?
                }
                _ if shares_addresses(card) => card.device.lend_in_place(pointer, bytes)?,
                Kind::Pinned => card.device.lend(pointer, bytes)?,
                _ => return Err(too_few_bits()),
            }
        };
        Ok(Self { start, ..Self::new(kind, card, buffer) })
    }

    /// What kernels call the byte that the program calls `address`.
    pub fn device_address(&self, address: u64) -> u64 {
        self.buffer.address() + (address - self.start)
    }

    pub fn with_flags(self, flags: u32) -> Self {
        Self { flags, ..self }
    }

    pub(super) fn charged(self, charge: Charge) -> Self {
        Self { charge: Some(charge), ..self }
    }
}

fn owned() -> MutexGuard<'static, BTreeMap<u64, Arc<Allocation>>> {
    static OWNED: Mutex<BTreeMap<u64, Arc<Allocation>>> = Mutex::new(BTreeMap::new());
    lock(&OWNED)
}

/// Gives an allocation to the program, and returns its pointer.
pub fn adopt(allocation: impl Into<Arc<Allocation>>) -> u64 {
    let allocation = allocation.into();
    allocation.charge.iter().for_each(|charge| charge.set_used(true));
    let start = allocation.start;
    owned().insert(start, allocation);
    start
}

/// Takes it back. Its memory is freed when no command or graph holds it.
pub fn disown(allocation: &Allocation) {
    allocation.charge.iter().for_each(|charge| charge.set_used(false));
    owned().remove(&allocation.start);
}

/// The last allocation that has any of these bytes.
pub fn overlapping(address: u64, bytes: u64) -> Option<Arc<Allocation>> {
    let owned = owned();
    let (_, last) = owned.range(..address.saturating_add(bytes)).next_back()?;
    (last.start + last.bytes > address).then(|| Arc::clone(last))
}

pub fn containing(address: u64) -> Option<Arc<Allocation>> {
    overlapping(address, 1)
}

pub fn starting_at(address: u64) -> Option<Arc<Allocation>> {
    owned().get(&address).cloned()
}

pub(super) fn reset(card: &Card) {
    let stays = |kind| matches!(kind, Kind::ManagedVariable | Kind::Mapped);
    let doomed: Vec<_> =
        owned().values().filter(|it| it.card == card && !stays(it.kind)).cloned().collect();
    doomed.iter().for_each(|allocation| disown(allocation));
}
