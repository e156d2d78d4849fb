//! A GPU with a bare program, for tests.

use std::sync::Arc;

use gcnsim_isa::Target;
use gcnsim_memory::{AddressSpace, Backing, Permission};

use crate::{ComputeState, Dispatch, FunctionalLaunch, Fusion, Gpu, Hardware, Simd, Stop, Worker};

const CODE: u64 = 0x1000;
/// Zeroed memory, whose address is in s[0:1]. s2 is the group's number.
const DATA: u64 = 0x10_0000;
const DATA_BYTES: usize = 1 << 20;

pub(crate) struct Rig {
    pub hardware: Arc<Hardware>,
    pub state: ComputeState,
}

impl Rig {
    /// A gfx900 of four compute units, and a launch of so many work-items in groups of `group`.
    pub fn new(text: &str, [items, group]: [u32; 2], simd: Simd, fusion: Fusion) -> Self {
        let words = gcnsim_isa::asm::assemble(text, Some(Target::Gfx900)).unwrap().code;
        let gpu = Gpu::from_toml("version = 1\nbase = 'gfx900'\ncompute_units = 4").unwrap();
        let space = Arc::new(AddressSpace::new());
        space.map(CODE, Backing::zeroed(1 << 16).unwrap(), Permission::ReadWrite).unwrap();
        space
            .map(DATA, Backing::zeroed(DATA_BYTES as u64).unwrap(), Permission::ReadWrite)
            .unwrap();
        space.write(CODE, &words).unwrap();
        let state = ComputeState {
            lds_bytes: 8192,
            user_data: vec![DATA as u32, 0],
            ..ComputeState::new(CODE, [items, 1, 1], [group, 1, 1])
        };
        Self { hardware: Arc::new(Hardware::new(gpu, space, simd).with_fusion(fusion)), state }
    }

    pub fn dispatch(&self) -> Dispatch {
        Dispatch::from_state(&self.hardware.gpu, &self.state).unwrap()
    }

    /// Runs it in the functional engine, so many instructions at a time.
    pub fn run(&self, budget: u64) -> Worker {
        let launch = FunctionalLaunch::new(Arc::clone(&self.hardware), self.dispatch());
        let mut worker = Worker::new(&self.hardware);
        loop {
            match launch.run(&mut worker, budget, None) {
                Stop::BudgetSpent => {}
                Stop::Done => return worker,
                Stop::Fault(fault) => panic!("{fault:?}"),
            }
        }
    }

    pub fn data(&self) -> Vec<u32> {
        let mut dwords = vec![0; DATA_BYTES / 4];
        self.hardware.memory.read(DATA, bytemuck::cast_slice_mut(&mut dwords)).unwrap();
        dwords
    }
}
