//! The unit of decoded code: a handler compiled for the host's SIMD level, and its operands.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::MaybeUninit;

#[cfg(target_arch = "x86_64")]
use super::level::x86::{Avx2, Avx512};
use super::level::{Baseline, Level, Simd};
use crate::context::Context;
use crate::fuse::Trace;
use crate::wave::Wave;

/// What happens after an operation. Any but `Next` ends its instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    Next,
    /// Go to the instruction's own branch target.
    Branch,
    /// Go on with the next instruction, which is decoded elsewhere.
    Continue,
    /// Go to the wave's PC, under a mode that may be new.
    Jump,
    /// Let other waves run, then go on.
    Yield,
    /// Let other waves run, then try the instruction again.
    Retry,
    Barrier,
    End,
    /// The context holds the reason.
    Fault,
    /// A fused block ends, and the next step starts another.
    Onward,
    /// Fused code has run, and the context has where it returned.
    Landed,
}

impl Flow {
    /// Whether the wave goes on anywhere but at the next instruction.
    #[inline(always)]
    pub fn leaves(self) -> bool {
        matches!(self, Self::Branch | Self::Jump)
    }
}

/// A step of an instruction. `run` must be `#[inline(always)]` to be compiled for each level.
pub(crate) trait Action<const VARIANT: u8 = 0> {
    type Data: Copy + Send;

    fn run<L: Level>(data: &Self::Data, wave: &mut Wave, cx: &mut Context) -> Flow;

    /// Does the same to a trace, if it can be fused.
    fn trace(_: &Self::Data, _: &mut Trace) -> Option<()> {
        None
    }
}

type Payload = MaybeUninit<[u64; 6]>;
type Entry = unsafe fn(&Payload, &mut Wave, &mut Context) -> Flow;

macro_rules! entry_points {
    ($($(#[$attribute:meta])* $name:ident: $level:ty;)*) => {
        /// Methods, so that each is compiled with its action's module and not all in one unit.
        trait EntryPoints<const VARIANT: u8>: Action<VARIANT> {
            $(
                /// # Safety
                /// The payload holds the action's data, and the host has the level.
                $(#[$attribute])*
                unsafe fn $name(payload: &Payload, wave: &mut Wave, cx: &mut Context) -> Flow {
                    // SAFETY: the caller's promise.
                    Self::run::<$level>(unsafe { &*payload.as_ptr().cast() }, wave, cx)
                }
            )*
        }
    };
}

entry_points! {
    baseline: Baseline;
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    avx2: Avx2;
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,bmi1,bmi2,lzcnt,popcnt")]
    avx512: Avx512;
}

impl<A: Action<VARIANT>, const VARIANT: u8> EntryPoints<VARIANT> for A {}

/// An action's code, which this host can run, and which takes a `Data`.
pub(crate) struct Handler<Data>(Entry, PhantomData<Data>);

impl<Data: Copy + Send> Handler<Data> {
    /// The action compiled once, for those that gain nothing from SIMD.
    pub fn portable<A: Action<Data = Data>>() -> Self {
        Self(A::baseline, PhantomData)
    }

    /// The action compiled for `simd`.
    pub fn at<A: Action<VARIANT, Data = Data>, const VARIANT: u8>(simd: Simd) -> Self {
        Self::specialised::<A, VARIANT>(simd).unwrap_or(Self(A::baseline, PhantomData))
    }

    /// The same, or `None` at a level that does without specialised drivers.
    pub fn specialised<A: Action<VARIANT, Data = Data>, const VARIANT: u8>(
        simd: Simd,
    ) -> Option<Self> {
        let entry: Entry = match simd {
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 if simd.is_available() => A::avx2,
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 if simd.is_available() => A::avx512,
            _ if Baseline::SPECIALISES => A::baseline,
            _ => return None,
        };
        Some(Self(entry, PhantomData))
    }
}

/// A handler with its data, in one cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Op {
    payload: Payload,
    entry: Entry,
    /// The instruction that the operation belongs to.
    pub step: u32,
}

impl Op {
    pub fn new<Data: Copy + Send>(handler: Handler<Data>, data: Data, step: u32) -> Self {
        const {
            assert!(size_of::<Data>() <= size_of::<Payload>());
            assert!(align_of::<Data>() <= align_of::<Payload>());
        }
        let mut payload = Payload::uninit();
        // SAFETY: the data fits, as just checked.
        unsafe { payload.as_mut_ptr().cast::<Data>().write(data) };
        Self { payload, entry: handler.0, step }
    }

    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, cx: &mut Context) -> Flow {
        // SAFETY: `new` paired the entry with data of its type, and `Handler` checked the host.
        unsafe { (self.entry)(&self.payload, wave, cx) }
    }
}
