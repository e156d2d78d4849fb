//! How much memory this process has, as Linux counts it.

use std::fs;

use crate::simulation::text;

/// What is resident now.
pub fn resident_kib() -> Result<i64, String> {
    status_kib("VmRSS:")
}

/// The most that has been resident since the process began, or since [`forget_peak`].
pub fn peak_kib() -> Result<i64, String> {
    status_kib("VmHWM:")
}

/// Starts the peak afresh.
pub fn forget_peak() -> Result<(), String> {
    fs::write("/proc/self/clear_refs", "5").map_err(text)
}

fn status_kib(field: &str) -> Result<i64, String> {
    let status = fs::read_to_string("/proc/self/status").map_err(text)?;
    let kib = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
    kib.ok_or_else(|| format!("the process's status has no {field}"))?.trim().parse().map_err(text)
}
