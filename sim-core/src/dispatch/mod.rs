//! One launch as the compute registers describe it.

pub(crate) mod confinement;
mod grant;
mod occupancy;
mod packet;
mod saved;
mod sizes;
mod start;
mod state;

use gcnsim_isa::{Feature, Generation, Target};
use gcnsim_memory::MemoryFault;
pub use grant::Grant;
pub use occupancy::Occupancy;
pub(crate) use occupancy::{Resources, SIMDS};
pub use packet::Packet;
pub(crate) use saved::SavedDispatch;
use sizes::Shape;
pub use state::{ComputeState, ScratchRing};

use crate::services::Services;
use crate::wave::{Lanes, RegisterLayout};

const MAX_GROUP_ITEMS: u64 = 1024;
const MAX_USER_SGPRS: usize = 16;

/// Why a launch was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DispatchError {
    /// The packet, the kernel descriptor or the arguments cannot be read.
    #[error("cannot read the {0}: {1}")]
    Unreadable(&'static str, MemoryFault),
    /// The sizes, or what the kernel asks for, are beyond this GPU.
    #[error("{0}")]
    Impossible(String),
}

fn impossible<T>(reason: String) -> Result<T, DispatchError> {
    Err(DispatchError::Impossible(reason))
}

/// A kernel, a grid, and what each wave starts with.
#[derive(Clone, Debug)]
pub struct Dispatch {
    pub(crate) target: Target,
    pub(crate) entry: u64,
    /// COMPUTE_PGM_RSRC1 and RSRC2.
    resources: [u32; 2],
    user_data: Vec<u32>,
    /// In work-items.
    grid: [u32; 3],
    group: [u32; 3],
    first_group: [u32; 3],
    group_counts: [u32; 3],
    /// For each wave of a full group, the three work-item ids as its first VGPRs hold them.
    item_ids: Vec<[Lanes; 3]>,
    pub(crate) layout: RegisterLayout,
    pub(crate) sgprs: u32,
    pub(crate) lds_bytes: u32,
    pub(crate) scratch: Scratch,
    /// A workgroup's LDS and a lane's private memory, before they were rounded up.
    asked: [u32; 2],
    /// The seed of the delays with which waves start in the cycle engine.
    pub(crate) stagger: Option<u64>,
    /// TBA and TMA.
    pub(crate) trap_addresses: [u64; 2],
    /// Accesses use the low bits of their addresses, and need no alignment.
    pub(crate) unaligned: bool,
    pub(crate) occupancy: Occupancy,
    /// The compute units that may get work, in the order in which they get it. Never empty.
    pub(crate) units: Vec<u32>,
    /// The most groups in one shader array at once.
    pub(crate) groups_per_array: u32,
    /// How many groups the GPU holds at once, within all those limits.
    pub(crate) resident_groups: u32,
    pub(crate) services: Services,
}

/// The ring of private memory, with a part for each resident wave.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scratch {
    pub base: u64,
    pub wave_bytes: u32,
}

/// A field of a register.
pub(crate) fn field(register: u32, first: u32, width: u32) -> u32 {
    register >> first & ((1 << width) - 1)
}

impl Dispatch {
    /// Installs a trap handler at `base` (TBA), and gives it the address `memory` (TMA).
    pub fn set_trap_handler(&mut self, base: u64, memory: u64) {
        self.trap_addresses = [base, memory];
    }

    /// In the cycle engine, starts each wave after a delay that is drawn from `seed`.
    pub fn stagger(&mut self, seed: u64) {
        self.stagger = Some(seed);
    }

    /// Replaces the user data. A wave gets as many of the words as RSRC2 asks for.
    pub fn set_user_data(&mut self, words: &[u32]) {
        self.user_data = words.to_vec();
    }

    /// How many workgroups there are.
    pub fn groups(&self) -> u64 {
        self.group_counts.iter().map(|&count| u64::from(count)).product()
    }

    /// How many waves a full workgroup has.
    pub fn waves_per_group(&self) -> u32 {
        self.item_ids.len() as u32
    }

    /// How many waves there are.
    pub fn waves(&self) -> u64 {
        let last = self.group_counts.map(|count| count - 1);
        self.waves_before(last) + u64::from(self.waves_in(last))
    }

    /// The grid and a full workgroup, in work-items.
    pub fn sizes(&self) -> [[u32; 3]; 2] {
        [self.grid, self.group]
    }

    /// How much of the launch a compute unit holds at once.
    pub fn occupancy(&self) -> Occupancy {
        self.occupancy
    }

    pub(crate) fn traps_enabled(&self) -> bool {
        field(self.resources[1], 6, 1) != 0
    }

    /// The priority that the launch gives its waves.
    pub(crate) fn priority(&self) -> u32 {
        field(self.resources[0], 10, 2)
    }

    /// The register allocation that RSRC1 and RSRC3 ask for.
    fn registers(target: Target, rsrc1: u32, rsrc3: u32) -> (RegisterLayout, u32) {
        let granules = field(rsrc1, 0, 6) as u16 + 1;
        let layout = if target.has(Feature::UnifiedRegisters) {
            let first_agpr = 4 * (field(rsrc3, 0, 6) as u16 + 1);
            RegisterLayout { vgprs: (8 * granules).min(256), first_agpr, total: 8 * granules }
        } else {
            let files = 1 + u16::from(target.has(Feature::AccumulationRegisters));
            RegisterLayout {
                vgprs: 4 * granules,
                first_agpr: 4 * granules,
                total: 4 * granules * files,
            }
        };
        let granule = if target.generation() >= Generation::Gfx8 { 16 } else { 8 };
        (layout, (8 * (field(rsrc1, 6, 4) + 1)).next_multiple_of(granule))
    }
}
