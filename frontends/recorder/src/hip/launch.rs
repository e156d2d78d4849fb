//! Records one HIP launch: waits for the device, saves, launches, waits and saves again.

use std::cell::Cell;
use std::slice;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use gcnsim_difftest::model::{Argument, End, Launch};
use gcnsim_difftest::recording::Appender;
use gcnsim_runtime::object::{Kernel, ValueKind};

use super::device::{self, Device};
use super::modules::{self, Module};
use super::{SUCCESS, memory, real};
use crate::interpose::{Call, Handle};
use crate::session::{Problem, Session, omit, session};
use crate::snapshot::{self, Area};

/// A kernel that shares memory with the host may be waiting for it.
const SHARING_PATIENCE: Duration = Duration::from_secs(5);
const BUSY: &str =
    "the device did not finish in time, and may be waiting for the program (--patience)";

/// Streams that are being captured into graphs. A wait would spoil them.
pub static CAPTURES: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// A runtime may make one of its calls by way of another.
    static IS_LAUNCHING: Cell<bool> = const { Cell::new(false) };
}

/// A launch as the program asks for it.
#[derive(Clone, Copy, Default)]
pub struct Request {
    pub function: Handle,
    pub grid: [u64; 3],
    pub group: [u32; 3],
    pub lds: u64,
    pub stream: Handle,
    /// `kernelParams`: null, or a pointer to each argument.
    pub values: usize,
    /// Null, or keys and values that give a block of arguments.
    pub extra: usize,
    pub cooperative: bool,
}

/// Where the bytes of an area come from.
pub enum Source {
    Device(u64),
    /// The variable through which kernels find managed memory holds this.
    Pointer(u64),
}

impl From<u64> for Source {
    fn from(address: u64) -> Self {
        Self::Device(address)
    }
}

fn read(source: &Source, offset: u64, bytes: &mut [u8]) -> Result<(), String> {
    match *source {
        Source::Device(address) => return device::read(address + offset, bytes),
        Source::Pointer(address) => bytes.copy_from_slice(&address.to_le_bytes()),
    }
    Ok(())
}

/// A launch whose start is in the capture.
struct Started {
    record: u64,
    areas: Vec<Area<Source>>,
    shares_memory: bool,
    events: Option<[Handle; 2]>,
}

impl Request {
    fn block(&self) -> Option<&[u8]> {
        let (mut start, mut size, mut entry) = (0, None, self.extra as *const usize);
        // SAFETY: each key but the last has a value after it: the block, or where its size is.
        // Programs get away with an `int` for that, so only its low half is read.
        unsafe {
            loop {
                match entry.as_ref()? {
                    1 => start = entry.add(1).read(),
                    2 => size = (entry.add(1).read() as *const u32).as_ref(),
                    _ => break,
                }
                entry = entry.add(2);
            }
            size.filter(|_| start != 0)
                .map(|&size| slice::from_raw_parts(start as *const u8, size as usize))
        }
    }

    fn value(&self, index: usize, size: u32) -> Option<&[u8]> {
        // SAFETY: the list has a pointer for each argument, to a value of the argument's type.
        unsafe {
            let start =
                (self.values != 0).then(|| (self.values as *const *const u8).add(index).read());
            start
                .filter(|start| !start.is_null())
                .map(|start| slice::from_raw_parts(start, size as usize))
        }
    }

    fn arguments(&self, kernel: &Kernel) -> Option<Vec<Argument>> {
        let parameters = || kernel.metadata.iter().flat_map(|about| about.explicit_arguments());
        let values: Option<Vec<&[u8]>> = match self.block() {
            Some(block) if parameters().next().is_none() && !block.is_empty() => {
                return Some(vec![Argument::Block(block.into())]);
            }
            Some(block) => parameters()
                .map(|p| block.get(p.offset as usize..)?.get(..p.size as usize))
                .collect(),
            None => parameters().enumerate().map(|(index, p)| self.value(index, p.size)).collect(),
        };
        Some(values?.into_iter().map(|value| Argument::Value(value.into())).collect())
    }

    /// Runs on the recorder's thread, while the program's waits and keeps its pointers valid.
    fn start(
        &self,
        out: &mut Appender,
        session: &Session,
        device: Device,
        (module, name): (&Module, &str),
    ) -> Result<Started, Problem> {
        let mut launch = Launch::default();
        launch.origin = device.origin();
        let code = module.code(launch.origin.target.as_deref().unwrap_or_default())?;
        let kernel = code.object.kernel(name).map_err(|error| error.to_string())?;
        launch.arguments =
            self.arguments(kernel).ok_or("its arguments are incomplete".to_owned())?;
        (launch.kernel, launch.cooperative) = (kernel.name.clone(), self.cooperative);
        (launch.grid, launch.group) = (self.grid, Some(self.group));
        launch.lds = self.lds.try_into().unwrap_or(u32::MAX);
        launch.stack = kernel.uses_dynamic_stack.then(device::stack_bytes).flatten();

        let mut allocations = memory::allocations().clone();
        let (base, mut areas) = module.variables(&code.object);
        for (address, size) in module.managed() {
            allocations.insert(address, size, true);
        }
        // Memory from another process or API is known only to the runtime.
        let parameters = kernel.metadata.iter().flat_map(|about| about.explicit_arguments());
        for (argument, parameter) in launch.arguments.iter().zip(parameters) {
            if let (Argument::Value(bytes), ValueKind::GlobalBuffer) = (argument, parameter.kind)
                && let Ok(address @ 1..) = bytes[..].try_into().map(u64::from_le_bytes)
                && allocations.holding(address).is_none()
                && base.is_none_or(|base| address.wrapping_sub(base) >= code.object.image_size())
                && let Some(range) = device::allocation_at(address)
            {
                allocations.insert(range.start, range.end - range.start, false);
            }
        }
        (launch.code.object, launch.code.address) = (Some(out.bytes(&code.bytes)?), base);
        let (reachable, all) = (allocations.clone(), session.settings.all_memory);
        launch.regions =
            snapshot::before(out, &mut areas, &launch.arguments, reachable, all, &mut read)?;

        let holder = |area: &Area<_>| allocations.holding(area.address?);
        let shares_memory = areas.iter().filter_map(holder).any(|(_, is_shared)| is_shared);
        let record = out.launch(&launch)?;
        let mut events = [0; 2];
        let has_events = events.iter_mut().all(|event| real::hipEventCreate(event) == SUCCESS);
        Ok(Started { record, areas, shares_memory, events: has_events.then_some(events) })
    }
}

impl Started {
    /// `status` is that of the wait for the kernel, or `None` if the runtime refused it.
    fn finish(self, out: &mut Appender, status: Option<i32>, mut end: End) -> Result<(), Problem> {
        if let Some([start, stop]) = self.events {
            let mut milliseconds = 0.0;
            if status.is_some()
                && real::hipEventElapsedTime(&mut milliseconds, start, stop) == SUCCESS
            {
                (end.nanoseconds, end.device_clock) =
                    ((f64::from(milliseconds) * 1e6).round() as u64, true);
            }
            real::hipEventDestroy(start);
            real::hipEventDestroy(stop);
        }
        match status {
            None => end.refused = true,
            Some(SUCCESS) => end.after = snapshot::after(out, &self.areas, &mut read)?,
            Some(failure) => end.failure = Some(device::error_name(failure)),
        }
        Ok(out.end(self.record, end)?)
    }
}

pub fn record(call: &Call<i32>, request: Request) -> i32 {
    let Some(session) = session().filter(|_| !IS_LAUNCHING.replace(true)) else {
        return call.make();
    };
    match modules::function(request.function) {
        Some((module, name)) if session.chooses(&name) => {
            if let Err(reason) = record_chosen(session, call, request, module, &name) {
                omit(&name, reason);
            }
        }
        // It must not start while another thread's launch is being recorded.
        Some(_) => {
            let _turn = session.turn(session.patience(Some(SHARING_PATIENCE)));
            call.make();
        }
        None if call.make() == SUCCESS => {
            omit("a kernel", "its code was loaded by a call that the recorder does not follow");
        }
        None => {}
    }
    let status = call.make();
    IS_LAUNCHING.set(false);
    status
}

fn record_chosen(
    session: &'static Session,
    call: &Call<i32>,
    request: Request,
    module: Arc<Module>,
    name: &str,
) -> Result<(), &'static str> {
    if CAPTURES.load(Ordering::Relaxed) > 0 {
        return Err("a stream was being captured into a graph");
    }
    let _turn = session.turn(session.patience(None)).ok_or(BUSY)?;
    let device = Device::current();
    // If an earlier kernel has failed, the device may be of use still.
    device.wait(session.patience(None)).ok_or(BUSY)?;
    let own_name = name.to_owned();
    let started = device.aside(move || {
        session.append(&own_name, |out| request.start(out, session, device, (&module, &own_name)))
    });
    let Some(started) = started.ok_or("the recorder's thread failed")? else { return Ok(()) };

    // These calls are on the program's thread, to which a stream may belong. None follows a
    // refused launch, whose error must stay the last.
    let mark =
        |which: usize| started.events.map(|e| real::hipEventRecord(e[which], request.stream));
    let clock = Instant::now();
    mark(0);
    let mut status = None;
    if call.make() == SUCCESS {
        mark(1);
        let patience = session.patience(started.shares_memory.then_some(SHARING_PATIENCE));
        status = Some(device.wait(patience).ok_or(BUSY)?);
    }
    let mut end = End::default();
    end.nanoseconds = clock.elapsed().as_nanos() as u64;
    let own_name = name.to_owned();
    device.aside(move || session.append(&own_name, |out| started.finish(out, status, end)));
    Ok(())
}
