//! Buffers whose bytes the host program owns.

#![allow(unsafe_code, reason = "maps host memory")]

use std::ptr::NonNull;

use gcnsim_memory::{Backing, Permission};

use crate::{Buffer, Device, Result, host_pages};

impl Device {
    /// Lets kernels use the host's memory in place, at a device address. That is a multiple of
    /// 2 MiB if `start` is one of 8. Loans may overlap, and take none of the card's memory.
    ///
    /// # Safety
    /// The bytes must stay valid until the buffer is dropped and the launches that began before
    /// then have ended. They must be writable if anything writes to the buffer.
    pub unsafe fn lend(&self, start: NonNull<u8>, bytes: u64) -> Result<Buffer> {
        // SAFETY: the caller promises it.
        unsafe { self.map_lent(start, bytes, false, Permission::ReadWrite) }
    }

    /// The same at the host's own address, so no two such loans may overlap. Not on gfx6.
    ///
    /// # Safety
    /// As for [`lend`](Self::lend).
    pub unsafe fn lend_in_place(&self, start: NonNull<u8>, bytes: u64) -> Result<Buffer> {
        // SAFETY: as above.
        unsafe { self.map_lent(start, bytes, true, Permission::ReadWrite) }
    }

    /// [`lend`](Self::lend), or `in_place` [`lend_in_place`](Self::lend_in_place), for memory that
    /// may be read-only. If Linux says that any of it is, every write to the buffer is refused.
    ///
    /// # Safety
    /// The bytes must stay valid as for those, and stay writable if they are.
    pub unsafe fn lend_as_protected(
        &self,
        start: NonNull<u8>,
        bytes: u64,
        in_place: bool,
    ) -> Result<Buffer> {
        let first = start.addr().get() as u64;
        let is_read_only = host_pages::has_read_only(first..first.saturating_add(bytes));
        let permission = if is_read_only { Permission::ReadOnly } else { Permission::ReadWrite };
        // SAFETY: as above, and what is read-only is mapped so.
        unsafe { self.map_lent(start, bytes, in_place, permission) }
    }

    /// # Safety
    /// As for [`lend`](Self::lend), but read-only bytes need not be writable.
    unsafe fn map_lent(
        &self,
        start: NonNull<u8>,
        bytes: u64,
        in_place: bool,
        permission: Permission,
    ) -> Result<Buffer> {
        // SAFETY: the caller promises it, and dropping the buffer unmaps the bytes.
        let backing = unsafe { Backing::lent(start, bytes as usize) };
        if !in_place {
            return self.0.heap.adopt(backing, bytes, permission);
        }
        self.check_shares_addresses(bytes)?;
        self.0.heap.adopt_in_place(backing, bytes, permission)
    }
}
