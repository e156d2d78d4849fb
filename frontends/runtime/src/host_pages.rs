//! What the host lets this process do with its memory.

use std::fs;
use std::ops::Range;

/// Whether Linux lists some of these addresses as ones that cannot be written.
pub(crate) fn has_read_only(addresses: Range<u64>) -> bool {
    let maps = fs::read("/proc/self/maps").unwrap_or_default();
    let is_closed = |line: &str| {
        let (range, rights) = line.split_once(' ')?;
        let (start, end) = range.split_once('-')?;
        let [start, end] = [start, end].map(|edge| u64::from_str_radix(edge, 16).ok());
        Some(start? < addresses.end && addresses.start < end? && !rights.starts_with("rw"))
    };
    String::from_utf8_lossy(&maps).lines().any(|line| is_closed(line) == Some(true))
}
