//! The cost of several instructions in a row, so that a SIMD can issue them in one step.

use super::{LINE_BYTES, Timing, Unit};

/// Private instructions in one line of code, of which only the last can be a branch.
///
/// The last one issues when the wave's own delays allow it, or when a unit's queue does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stride {
    /// 0 if the first cannot be in a stride.
    pub length: u8,
    /// From the first one's issue to the last one's, if none queues.
    pub span: u16,
    /// For each of [`Stride::UNITS`], the work that they give it.
    pub busy: [u16; 3],
    /// If that is any: from the end of the unit's queue to the last one's issue.
    pub lag: [u16; 3],
}

impl Stride {
    pub const NONE: Self = Self { length: 0, span: 0, busy: [0; 3], lag: [0; 3] };
    pub const UNITS: [Unit; 3] = [Unit::Vector, Unit::Scalar, Unit::Branch];

    /// The longest that starts with `first`, which `next` may follow.
    pub(super) fn of(first: &Timing, next: Option<&Timing>) -> Self {
        let joins = |next: &&Timing| {
            first.unit != Unit::Branch && next.pc / LINE_BYTES == first.pc / LINE_BYTES
        };
        let rest = next.filter(joins).map_or(Self::NONE, |next| next.stride);
        rest.after(first).unwrap_or(Self::NONE)
    }

    fn after(mut self, first: &Timing) -> Option<Self> {
        if self.length > 0 {
            self.span = self.span.checked_add(first.delay)?;
        }
        self.length += 1;
        if first.unit != Unit::Internal {
            let unit = Self::UNITS.iter().position(|&unit| unit == first.unit)?;
            let behind = if self.busy[unit] > 0 { first.busy } else { 0 };
            self.lag[unit] = self.lag[unit].checked_add(behind)?.max(self.span);
            self.busy[unit] = self.busy[unit].checked_add(first.busy).filter(|&busy| busy > 0)?;
        }
        Some(self)
    }
}
