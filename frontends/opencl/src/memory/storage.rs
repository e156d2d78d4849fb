//! The bytes behind a memory object and its parts.

use std::ptr::NonNull;
use std::sync::{Arc, OnceLock};

use gcnsim_runtime::Buffer;
use memmap2::{MmapOptions, MmapRaw};

use super::flags::Flags;
use crate::constants::*;
use crate::context::Context;
use crate::device::device;
use crate::status::{Result, Status};

/// The fields are dropped in this order, so lent memory outlives its mapping.
pub struct Storage {
    buffer: Arc<Buffer>,
    host: Host,
    /// Where the bytes are on the device.
    pub address: u64,
}

/// Where the host sees the bytes.
enum Host {
    /// In the program's own memory, which the device uses directly.
    Lent(u64),
    /// At the device's address, in an SVM allocation.
    Shared,
    /// In memory of ours, which the device uses directly.
    Pinned(MmapRaw),
    /// In a copy that maps and unmaps keep up to date, made at the first map.
    Staged(OnceLock<MmapRaw>),
}

/// Zeroed pages that cost nothing until they are touched.
fn pages(bytes: u64) -> Result<MmapRaw> {
    let pages = MmapOptions::new().len(bytes as usize).no_reserve_swap().map_anon();
    pages.map(MmapRaw::from).or(Err(Status::OutOfHostMemory))
}

impl Storage {
    /// With `CL_MEM_USE_HOST_PTR`, the program vouches for `bytes` bytes at `pointer`.
    pub fn new(context: &Context, flags: Flags, bytes: u64, pointer: u64) -> Result<Arc<Self>> {
        let lend = |start: u64, is_ours: bool| -> Result<Buffer> {
            let start = NonNull::new(start as *mut u8).ok_or(Status::InvalidHostPtr)?;
            // SAFETY: the memory stays until the storage goes, which no command that uses it allows.
            Ok(unsafe {
                match is_ours {
                    true => device().lend(start, bytes),
                    false => device().lend_as_protected(start, bytes, false),
                }
            }?)
        };
        let (buffer, host) = if flags.has(CL_MEM_USE_HOST_PTR) {
            if let Some(buffer) = context.shared.around(pointer) {
                let room = buffer.address() + buffer.size() - pointer;
                Status::InvalidBufferSize.unless(bytes <= room)?;
                return Ok(Arc::new(Self { buffer, host: Host::Shared, address: pointer }));
            }
            (lend(pointer, false)?, Host::Lent(pointer))
        } else if flags.has(CL_MEM_ALLOC_HOST_PTR) {
            let pages = pages(bytes)?;
            (lend(pages.as_mut_ptr() as u64, true)?, Host::Pinned(pages))
        } else {
            return Ok(Self::on_card(device().allocate_unwritten(bytes)?));
        };
        Ok(Arc::new(Self { address: buffer.address(), buffer: Arc::new(buffer), host }))
    }

    pub fn on_card(buffer: Buffer) -> Arc<Self> {
        let host = Host::Staged(OnceLock::new());
        Arc::new(Self { address: buffer.address(), buffer: Arc::new(buffer), host })
    }

    pub fn host_address(&self) -> Result<u64> {
        Ok(match &self.host {
            Host::Lent(pointer) => *pointer,
            Host::Shared => self.address,
            Host::Pinned(pages) => pages.as_mut_ptr() as u64,
            Host::Staged(copy) => match copy.get() {
                Some(pages) => pages.as_mut_ptr() as u64,
                None => {
                    let new = pages(self.buffer.size())?;
                    copy.get_or_init(|| new).as_mut_ptr() as u64
                }
            },
        })
    }

    pub fn is_staged(&self) -> bool {
        matches!(self.host, Host::Staged(_))
    }

    pub fn is_shared(&self) -> bool {
        matches!(self.host, Host::Shared)
    }
}
