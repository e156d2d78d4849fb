//! A device's memory, and what is allocated in it.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use gcnsim_core::Gpu;
use gcnsim_isa::Generation;
use gcnsim_memory::{AddressSpace, Backing, PAGE_BYTES, Permission};

use crate::addresses::{Addresses, device_range};
use crate::check::Ledger;
use crate::{Buffer, Error, Result, lock};

/// Blocks of this size or more are whole pages of the host.
const HOST_PAGED_BYTES: u64 = 64 << 10;

/// What an allocation is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Pool {
    /// The user's data, which counts against the card's memory.
    Card,
    /// Code, arguments and scratch.
    Runtime,
    /// Host memory that kernels see at the same address.
    Shared,
}

#[derive(Debug)]
pub(crate) struct Heap {
    pub space: Arc<AddressSpace>,
    addresses: Arc<Mutex<Addresses>>,
    pub ledger: Arc<Mutex<Ledger>>,
    card_bytes_free: Mutex<u64>,
    /// Programs for gfx6 keep addresses in 32 bits, so its buffers lie below 4 GiB while they fit.
    prefers_low: bool,
}

/// The whole pages that hold `bytes`.
fn mapped_size(bytes: u64) -> u64 {
    bytes.max(1).checked_next_multiple_of(PAGE_BYTES).unwrap_or(u64::MAX)
}

impl Heap {
    pub fn new(gpu: &Gpu) -> Arc<Self> {
        Arc::new(Self {
            space: Arc::default(),
            addresses: Arc::new(Addresses::new(device_range(gpu.target)).into()),
            ledger: Arc::default(),
            card_bytes_free: Mutex::new(gpu.memory_bytes),
            prefers_low: gpu.target.generation() == Generation::Gfx6,
        })
    }

    /// Another card's memory in the same address space.
    pub fn sibling(&self, gpu: &Gpu) -> Arc<Self> {
        Arc::new(Self {
            space: Arc::clone(&self.space),
            addresses: Arc::clone(&self.addresses),
            ledger: Arc::clone(&self.ledger),
            card_bytes_free: Mutex::new(gpu.memory_bytes),
            prefers_low: self.prefers_low,
        })
    }

    pub fn allocate(self: &Arc<Self>, bytes: u64, pool: Pool) -> Result<Buffer> {
        let buffer = self.allocate_cut(bytes, pool, &[])?;
        lock(&self.ledger).enter(buffer.address(), pool);
        Ok(buffer)
    }

    /// Allocates one buffer as several mappings, which meet at the page offsets in `cuts`.
    pub fn allocate_cut(self: &Arc<Self>, bytes: u64, pool: Pool, cuts: &[u64]) -> Result<Buffer> {
        let no_room = |reason: String| Error::OutOfMemory { bytes, reason };
        let mut free = lock(&self.card_bytes_free);
        let (mapped, charged) = match pool {
            Pool::Card => (mapped_size(bytes), mapped_size(bytes)),
            Pool::Runtime => (mapped_size(bytes), 0),
            Pool::Shared => (mapped_size(bytes).max(HOST_PAGED_BYTES), 0),
        };
        if charged > *free {
            return Err(no_room(format!("the GPU has {free} bytes free")));
        }
        let mut edges: Vec<u64> =
            [0, mapped].iter().chain(cuts).map(|&edge| edge.min(mapped)).collect();
        edges.sort_unstable();
        edges.dedup();
        let backings = edges.windows(2).map(|piece| Backing::zeroed(piece[1] - piece[0]));
        let backings: Vec<_> =
            backings.collect::<Result<_, _>>().map_err(|e| no_room(e.to_string()))?;
        let base = if pool == Pool::Shared {
            let base = backings[0].host_address() as u64;
            self.addresses().insert(base, bytes);
            base
        } else {
            let mut addresses = self.addresses();
            let low = pool == Pool::Card && self.prefers_low;
            let base = low.then(|| addresses.take_low(bytes, 0)).flatten();
            let base = base.or_else(|| addresses.take(bytes));
            base.ok_or_else(|| no_room("the GPU has no more addresses".into()))?
        };
        for (backing, offset) in backings.into_iter().zip(edges) {
            if let Err(error) = self.space.map(base + offset, backing, Permission::ReadWrite) {
                self.unmap(base..base + offset);
                return Err(no_room(error.to_string()));
            }
        }
        *free -= charged;
        // A module's variables are the user's data.
        lock(&self.ledger).enter(base, Pool::Card);
        tracing::trace!("allocated {bytes} bytes at {base:#x} ({pool:?})");
        Ok(Buffer::new(Arc::clone(self), base..base + mapped, bytes, charged))
    }

    /// Maps memory that the host owns.
    pub fn adopt(
        self: &Arc<Self>,
        backing: Backing,
        bytes: u64,
        permission: Permission,
    ) -> Result<Buffer> {
        let no_room = |reason: String| Error::OutOfMemory { bytes, reason };
        // An aligned word of the device must be one of the host, for atomics.
        let skew = backing.host_address() as u64 % 8;
        let base = self.prefers_low.then(|| self.addresses().take_low(bytes, skew)).flatten();
        let base = base.or_else(|| self.addresses().take_skewed(bytes, skew));
        let base = base.ok_or_else(|| no_room("the GPU has no more addresses".into()))?;
        if let Err(error) = self.space.map(base, backing, permission) {
            self.addresses().release(base);
            return Err(no_room(error.to_string()));
        }
        Ok(Buffer::new(Arc::clone(self), base..base + bytes, bytes, 0))
    }

    /// The same at the host's own address.
    pub fn adopt_in_place(
        self: &Arc<Self>,
        backing: Backing,
        bytes: u64,
        permission: Permission,
    ) -> Result<Buffer> {
        let base = backing.host_address() as u64;
        let mapped = self.space.map(base, backing, permission);
        mapped.map_err(|error| Error::OutOfMemory { bytes, reason: error.to_string() })?;
        self.addresses().insert(base, bytes);
        Ok(Buffer::new(Arc::clone(self), base..base + bytes, bytes, 0))
    }

    pub fn release(&self, mapped: Range<u64>, charged: u64) {
        // Holding this keeps the host from giving a shared block's address to another meanwhile.
        let mut free = lock(&self.card_bytes_free);
        let allocation = self.allocation_at(mapped.start).unwrap_or(mapped.start..mapped.start);
        lock(&self.ledger).strike(allocation);
        self.unmap(mapped);
        *free += charged;
    }

    fn unmap(&self, mut mapped: Range<u64>) {
        self.addresses().release(mapped.start);
        while !mapped.is_empty() {
            mapped.start += self.space.unmap(mapped.start).expect("a live buffer is mapped").bytes;
        }
    }

    pub fn card_bytes_free(&self) -> u64 {
        *lock(&self.card_bytes_free)
    }

    pub fn addresses(&self) -> MutexGuard<'_, Addresses> {
        lock(&self.addresses)
    }

    pub fn allocation_at(&self, address: u64) -> Option<Range<u64>> {
        let [below, _] = self.addresses().around(address);
        below.filter(|allocation| allocation.contains(&address))
    }

    /// Runs `access` if the range lies within one allocation, to the byte.
    pub fn checked<E>(
        &self,
        address: u64,
        bytes: u64,
        access: impl FnOnce(&AddressSpace) -> Result<(), E>,
    ) -> Result<()> {
        let fits = || self.allocation_at(address).is_some_and(|found| bytes <= found.end - address);
        if bytes == 0 || (fits() && access(&self.space).is_ok()) {
            return Ok(());
        }
        Err(Error::OutOfBounds { address, bytes })
    }
}
