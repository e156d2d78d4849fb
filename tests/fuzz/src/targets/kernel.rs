//! Eight bytes of settings, and then any words, run as a kernel that has memory to reach.

use std::io;

use anyhow::{Context, Result};
use gcnsim_job::words;
use gcnsim_runtime::isa::syntax::NoSymbols;
use gcnsim_runtime::isa::{Feature, asm, parse};
use gcnsim_runtime::{
    Buffer, ComputeState, Device, Gpu, Options, OutputLog, ScratchRing, Simd, Target,
};

use super::decoder::{instructions, target_of};
use super::{assembler, options};

const DATA_BYTES: u32 = 16 << 10;
/// Gives operands something to be: addresses in `v[2:3]`, offsets in `v1`, and floats in `v4`.
const PROLOGUE: [&str; 6] = [
    "s_mov_b32 m0, -1",
    "v_lshlrev_b32 v1, 4, v0",
    "v_or_b32 v2, s0, v1",
    "v_mov_b32 v3, s1",
    "v_cvt_f32_u32 v4, v0",
    "v_mul_lo_u32 v5, v2, v2",
];
/// Leaves the first registers in memory.
const EPILOGUE: [&str; 5] = [
    "s_mov_b64 exec, -1",
    "buffer_store_dwordx4 v[0:3], v1, s[12:15], 0 offen",
    "buffer_store_dwordx4 v[4:7], v1, s[12:15], 0 offen offset:2048",
    "s_waitcnt 0",
    "s_endpgm",
];

pub fn run(input: &[u8]) -> Result<()> {
    let (settings, code) = input.split_first_chunk().context("it is too short")?;
    let mut options = options(settings[1].into());
    options.simd = Simd::available().nth(usize::from(settings[1] >> 4 & 3));
    let mut bench = Bench::new(*settings, code, options)?;
    if settings[7] & 1 != 0 {
        // The cycle engine may run so many waves ahead of their time.
        (bench.state.grid[0], bench.state.trap_handler) = (64 * bench.state.group[0], 0);
    }
    let (mut log, is_traced) = (OutputLog::default(), settings[1] >> 6 == 3);
    let launch = bench.device.dispatch(&bench.state).outputs(&mut log);
    if is_traced { launch.trace(io::sink()) } else { launch }.run()?;
    Ok(())
}

pub struct Bench {
    pub device: Device,
    pub state: ComputeState,
    pub data: Buffer,
    _others: [Buffer; 2],
}

impl Bench {
    pub fn new(settings: [u8; 8], code: &[u8], mut options: Options) -> Result<Self> {
        let [target, _, shape, registers, float_mode, flags, exceptions, _] = settings;
        let (target, flag) = (target_of(target), |bit: u8| flags >> bit & 1 != 0);
        options.gpu = Some(gpu(target));
        let device = Device::new(options)?;
        let all =
            [assembled(target, &PROLOGUE), words::from_bytes(code), assembled(target, &EPILOGUE)];
        let code = device.upload(&all.concat())?;
        let noise =
            (0..DATA_BYTES / 4).map(|index| index.wrapping_mul(0x9e37_79b9) >> (index % 32));
        let (data, scratch) = (device.upload(&Vec::from_iter(noise))?, device.allocate(64 << 10)?);

        let items = [64, 1, 37, 130][usize::from(shape & 3)];
        let grid = [items * u32::from(1 + (shape >> 2 & 1)), 1, 1];
        let mut state = ComputeState::new(code.address(), grid, [items, 1, 1]);
        let [low, high] = [data.address() as u32, (data.address() >> 32) as u32];
        state.user_data = [low, high, DATA_BYTES, 0x2_7fac].repeat(4);
        state.lds_bytes = [4096, 0, 100, 32 << 10][usize::from(shape >> 3 & 3)];
        state.vgprs = [64, 8, 13, 256][usize::from(registers & 3)];
        state.sgprs = [104, 24, 48, 96][usize::from(registers >> 2 & 3)];
        if target.has(Feature::AccumulationRegisters) {
            state.agprs = [64, 0, 5, 256][usize::from(registers >> 4 & 3)];
        }
        (state.float_mode, state.exceptions) = (float_mode, u32::from(exceptions & 0x7f));
        (state.dx10_clamp, state.ieee_mode, state.privileged) = (flag(0), flag(1), flag(2));
        (state.traps, state.debug_mode) = (flag(3), flag(4));
        (state.trap_handler, state.trap_memory) = (code.address(), data.address());
        let ring = ScratchRing { address: scratch.address(), waves: 8, wave_bytes: 8 << 10 };
        state.scratch = flag(5).then_some(ring);
        Ok(Self { device, state, data, _others: [code, scratch] })
    }
}

/// Reading a description would take longer than the run.
fn gpu(target: Target) -> Gpu {
    thread_local!(static ALL: Vec<Gpu> = Target::ALL.iter().copied().map(Gpu::of_target).collect());
    ALL.with(|all| all.iter().find(|gpu| gpu.target == target).unwrap().clone())
}

fn assembled(target: Target, lines: &[&str]) -> Vec<u32> {
    lines.iter().flat_map(|line| parse(target, line, &NoSymbols).unwrap().words.to_vec()).collect()
}

pub fn seeds() -> Vec<Vec<u8>> {
    let program = |text: String| {
        let assembly = asm::assemble(&text, None).ok()?;
        let choice = Target::ALL.iter().position(|&target| target == assembly.target.target())?;
        Some((choice as u8, assembly.code))
    };
    let programs = assembler::sources().into_iter().filter_map(program);
    let seed = |(index, (choice, code)): (usize, (u8, Vec<u8>))| {
        [vec![choice, (index % 251) as u8, 0, 0, 0xf0, 0x23, 0, u8::from(index % 7 == 0)], code]
            .concat()
    };
    instructions().into_iter().chain(programs).enumerate().map(seed).collect()
}
