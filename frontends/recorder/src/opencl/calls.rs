//! The calls that launch an OpenCL kernel, and what each launch is made of.

use std::cell::Cell;

use gcnsim_boundary::List;
use gcnsim_difftest::model::{Argument, Launch, Origin};

use super::launch::{self, Enqueue, Plan};
use super::objects::{Value, objects};
use super::programs::Sources;
use super::{RUNTIME, SUCCESS, memory, number, real, text};
use crate::interpose::{Call, Handle, Place};
use crate::session::{self, omit, session};

const DEVICE_NAME: u32 = 0x102b;
const DRIVER_VERSION: u32 = 0x102d;
const DEVICE_BOARD_NAME_AMD: u32 = 0x4038;
const QUEUE_CONTEXT: u32 = 0x1090;
const QUEUE_DEVICE: u32 = 0x1091;
const KERNEL_FUNCTION_NAME: u32 = 0x1190;
const KERNEL_NUM_ARGS: u32 = 0x1191;
const KERNEL_PROGRAM: u32 = 0x1194;

thread_local! {
    /// The runtime may run nothing else until an event's callback returns.
    pub static IS_IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

type Callback = extern "C" fn(Handle, i32, usize);

extern "C" fn call_back(event: Handle, status: i32, boxed: usize) {
    // SAFETY: it was boxed for this callback, which the runtime calls once.
    let (callback, data) = *unsafe { Box::from_raw(boxed as *mut (Callback, usize)) };
    let was_in_callback = IS_IN_CALLBACK.replace(true);
    callback(event, status, data);
    IS_IN_CALLBACK.set(was_in_callback);
}

/// AMD's driver names a device by its target.
fn origin(device: Handle) -> Origin {
    let about = |key| text(real::clGetDeviceInfo, device, key);
    let (mut origin, name) = (session::origin("OpenCL"), about(DEVICE_NAME).unwrap_or_default());
    origin.target = name.starts_with("gfx").then(|| name.clone());
    origin.device =
        origin.target.as_ref().and_then(|_| about(DEVICE_BOARD_NAME_AMD)).unwrap_or(name);
    origin.driver = about(DRIVER_VERSION).unwrap_or_default();
    origin
}

/// Takes all that the program may change once its call returns.
fn plan(queue: Handle, kernel: Handle, mut launch: Launch) -> Result<Plan, String> {
    let unknown = || "its queue or its kernel cannot be queried".to_owned();
    let of_queue = |key| number(real::clGetCommandQueueInfo, queue, key).ok_or_else(unknown);
    let of_kernel = |key| number(real::clGetKernelInfo, kernel, key).ok_or_else(unknown);
    let (context, device) = (of_queue(QUEUE_CONTEXT)?, of_queue(QUEUE_DEVICE)?);
    launch.origin = origin(device);
    let sources = Sources::of(of_kernel(KERNEL_PROGRAM)?, device, launch.origin.target.is_some())?;

    let values = objects().arguments.get(&kernel).cloned().unwrap_or_default();
    let allocations = objects().allocations.clone();
    let (mut areas, mut seen) = (Vec::new(), Vec::<(Handle, Argument)>::new());
    for index in 0..of_kernel(KERNEL_NUM_ARGS)? as u32 {
        let unfollowed = || format!("argument {index} was set by a call that is not followed");
        launch.arguments.push(match *values.get(&index).ok_or_else(unfollowed)? {
            Value::Plain(ref argument) => argument.clone(),
            Value::Shared(address @ 1..) if allocations.holding(address).is_none() => {
                return Err(format!(
                    "argument {index} points to memory that clSVMAlloc did not give"
                ));
            }
            Value::Shared(address) => Argument::Value(address.to_le_bytes().into()),
            Value::Memory(handle) if !objects().memory.contains(&handle) => {
                return Err(format!("argument {index} has been released"));
            }
            Value::Memory(handle) => match seen.iter().find(|(other, _)| *other == handle) {
                Some((_, argument)) => argument.clone(),
                None => {
                    let (area, argument) = memory::describe(handle, areas.len())?;
                    areas.push(area);
                    seen.push((handle, argument.clone()));
                    argument
                }
            },
        });
    }
    Ok(Plan { launch, context, device, sources, areas, allocations })
}

/// `shape` is `None` if the range is empty or invalid, and so runs nothing.
fn record(call: &Call<i32>, kernel: Handle, shape: Option<Launch>, enqueue: Enqueue) -> i32 {
    let name = || text(real::clGetKernelInfo, kernel, KERNEL_FUNCTION_NAME);
    if let Some((session, mut launch)) = session().zip(shape)
        && let Some(name) = name().filter(|name| session.chooses(name))
    {
        launch.kernel = name.clone();
        let recorded = plan(enqueue.queue, kernel, launch)
            .and_then(|plan| launch::record(session, call, plan, enqueue));
        if let Some(reason) = recorded.err().filter(|_| call.make() == SUCCESS) {
            omit(&name, &reason);
        }
        return call.make();
    }
    // It must not be enqueued while another thread's launch is being recorded.
    let _turn = session().and_then(|session| session.turn(launch::patience(session)));
    call.make()
}

fn shape(dimensions: u32, [offset, grid, group]: [*const u64; 3]) -> Option<Launch> {
    (1..=3).contains(&dimensions).then_some(())?;
    let triple = |list: *const u64, unused| {
        let at = |axis| {
            // SAFETY: a list that is not null has a value for each dimension.
            if axis < dimensions as usize { unsafe { list.add(axis).read() } } else { unused }
        };
        (!list.is_null()).then(|| [0, 1, 2].map(at))
    };
    let mut launch = Launch::default();
    launch.dimensions = Some(dimensions);
    launch.offset = triple(offset, 0).unwrap_or_default();
    launch.grid = triple(grid, 1).filter(|grid| !grid.contains(&0))?;
    launch.group = triple(group, 1).map(|group| group.map(|size| size as u32));
    Some(launch)
}

/// The events that a launch waits for, unless the list contradicts its length.
fn awaited(events: &List<Handle>, count: u32) -> Option<&[Handle]> {
    (events.is_null() == (count == 0)).then(|| events.take(count).unwrap_or_default())
}

hooks! {
    fn clEnqueueNDRangeKernel(
        queue: Handle, kernel: Handle, dimensions: u32, offset: *const u64, grid: *const u64,
        group: *const u64, count: u32, events: List<Handle>, event: Place<Handle>,
    ) -> i32 = |call| {
        let Some(awaited) = awaited(&events, count) else { return call.make() };
        let make = &|count, events, event| {
            real::clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, grid, group, count, events, event)
        };
        record(call, kernel, shape(dimensions, [offset, grid, group]), Enqueue { queue, awaited, event, make })
    };
    fn clEnqueueTask(queue: Handle, kernel: Handle, count: u32, events: List<Handle>, event: Place<Handle>) -> i32 = |call| {
        let Some(awaited) = awaited(&events, count) else { return call.make() };
        let make = &|count, events, event| real::clEnqueueTask(queue, kernel, count, events, event);
        record(call, kernel, shape(1, [&0, &1, &1]), Enqueue { queue, awaited, event, make })
    };

    fn clSetEventCallback(event: Handle, status: i32, callback: Option<Callback>, data: usize) -> i32 = |call| {
        let Some(callback) = callback else { return call.make() };
        let boxed = Box::into_raw(Box::new((callback, data))) as usize;
        call.make_as(|| real::clSetEventCallback(event, status, call_back, boxed))
    };
}
