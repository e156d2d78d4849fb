//! A resident workgroup: its waves, its LDS and its barrier.

use gcnsim_memory::LANES;
use serde::{Deserialize, Serialize};

use crate::code::Cursor;
use crate::hardware::lock;
use crate::lanes::widely;
use crate::launch::Launch;
use crate::wave::{Activity, AlignedLanes, Control, Reg, Wave};
use crate::{Dispatch, WaveId, WavePosition};

/// Room for one workgroup, which is used again for later ones.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    /// Which of the launch's resident groups this is. It decides where the scratch is.
    pub slot: u32,
    pub waves: Vec<Wave>,
    lds: Box<[AlignedLanes]>,
}

/// A group for a file.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedGroup {
    slot: u32,
    waves: Vec<SavedWave>,
    lds: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
struct SavedWave {
    control: Control,
    scc: bool,
    scalars: Vec<u32>,
    vectors: Vec<u32>,
}

/// Weeks of simulated time. The cycle engine can count on from a file's clock in thousandths.
pub(crate) const LATEST_CLOCK: u64 = 1 << 52;
/// The scalar registers that outlive an instruction.
const SCALARS: usize = 128;

impl Group {
    /// Takes room that an earlier launch left if it fits, since fresh pages are slow to touch.
    pub fn new(launch: &Launch, slot: u32) -> Self {
        let dispatch = &launch.dispatch;
        let (waves, lds_rows) =
            (dispatch.waves_per_group(), dispatch.lds_bytes as usize / (4 * LANES));
        let mut retired = lock(&launch.hardware.retired_groups);
        if let Some(group) = retired.pop()
            && (group.waves.len(), group.lds.len()) == (waves as usize, lds_rows)
            && group.waves[0].layout == dispatch.layout
        {
            return Self { slot, ..group };
        }
        retired.clear();
        let waves = (0..waves).map(|_| Wave::new(dispatch.layout)).collect();
        Self { slot, waves, lds: bytemuck::zeroed_slice_box(lds_rows) }
    }

    /// Leaves the room to later launches.
    pub fn retire(self, launch: &Launch) {
        lock(&launch.hardware.retired_groups).push(self);
    }

    /// Becomes the workgroup with this number. Hardware leaves old values in registers and LDS;
    /// zeros keep results the same however groups are scheduled.
    pub fn start(&mut self, dispatch: &Dispatch, number: u64, clock: u64) {
        self.lds.fill(bytemuck::Zeroable::zeroed());
        let first = self.slot * dispatch.waves_per_group();
        (first..).zip(&mut self.waves).for_each(|(room, wave)| wave.room = room);
        widely(
            #[inline(always)]
            || dispatch.start_waves(&mut self.waves, number, self.slot, clock),
        );
    }

    #[inline(always)]
    pub fn waves_and_lds(&mut self) -> (&mut [Wave], &mut [u8]) {
        (&mut self.waves, bytemuck::must_cast_slice_mut(&mut self.lds))
    }

    #[inline(always)]
    pub fn wave_and_lds(&mut self, wave: usize) -> (&mut Wave, &mut [u8]) {
        let (waves, lds) = self.waves_and_lds();
        (&mut waves[wave], lds)
    }

    /// Forgets the waves' places in one worker's decoded code, as another may run them next.
    pub fn leave_worker(&mut self) {
        self.waves.iter_mut().for_each(|wave| wave.control.cursor = Cursor::default());
    }

    pub fn has(&self, activity: Activity) -> bool {
        self.waves.iter().any(|wave| wave.control.activity == activity)
    }

    /// Opens the barrier if every wave that has not ended is at it.
    #[inline]
    pub fn open_barrier(&mut self) -> bool {
        let (mut waiting, mut latest) = (false, 0);
        for Wave { control, .. } in &self.waves {
            match control.activity {
                Activity::Ready => return false,
                Activity::AtBarrier => (waiting, latest) = (true, control.clock.max(latest)),
                Activity::Ended => {}
            }
        }
        for Wave { control, .. } in &mut self.waves {
            if control.activity == Activity::AtBarrier {
                (control.activity, control.clock) = (Activity::Ready, latest);
            }
        }
        waiting
    }

    /// The waves that it has started, each with the LDS.
    pub fn members(&self) -> impl Iterator<Item = (&Wave, &[u8])> {
        let started = (0..).zip(&self.waves).take_while(|(index, wave)| wave.id().wave == *index);
        started.map(|(_, wave)| (wave, bytemuck::must_cast_slice(&self.lds)))
    }

    /// About how much host memory it takes.
    pub fn bytes(&self) -> u64 {
        let wave = |wave: &Wave| size_of::<Wave>() + wave.vector_bytes();
        (size_of_val(&*self.lds) + self.waves.iter().map(wave).sum::<usize>()) as u64
    }

    pub fn save(&self) -> SavedGroup {
        let wave = |wave: &Wave| SavedWave {
            control: wave.control,
            scc: wave.scc,
            scalars: wave.scalar[..SCALARS].to_vec(),
            vectors: wave.rows(Reg(0), wave.layout.total.into()).as_flattened().to_vec(),
        };
        let lds = bytemuck::cast_slice(&self.lds).to_vec();
        SavedGroup { slot: self.slot, waves: self.waves.iter().map(wave).collect(), lds }
    }

    /// None if it is no group of this launch.
    pub fn load(launch: &Launch, saved: SavedGroup) -> Option<Self> {
        let copy = |to: &mut [u32], from: &[u32]| {
            (to.len() == from.len()).then(|| to.copy_from_slice(from))
        };
        let mut group = Self::new(launch, saved.slot);
        if saved.slot >= launch.dispatch.resident_groups || saved.waves.len() != group.waves.len() {
            return None;
        }
        let id = saved.waves[0].control.id.group;
        let belongs = |(index, SavedWave { control, .. }): (u32, &SavedWave)| {
            let is_member =
                control.id == WaveId { group: id, wave: index } && launch.dispatch.has_group(id);
            (is_member || control.activity == Activity::Ended) && control.clock <= LATEST_CLOCK
        };
        if !(0..).zip(&saved.waves).all(belongs) {
            return None;
        }
        copy(bytemuck::cast_slice_mut(&mut group.lds), &saved.lds)?;
        let rooms = saved.slot * launch.dispatch.waves_per_group()..;
        for ((room, wave), saved) in rooms.zip(&mut group.waves).zip(saved.waves) {
            (wave.room, wave.control, wave.scc) = (room, saved.control, saved.scc);
            wave.written_rows = u64::MAX;
            copy(&mut wave.scalar[..SCALARS], &saved.scalars)?;
            let rows = wave.rows_mut(Reg(0), launch.dispatch.layout.total.into());
            copy(rows.as_flattened_mut(), &saved.vectors)?;
        }
        Some(group)
    }

    pub fn positions(&self) -> impl Iterator<Item = WavePosition> {
        let alive = self.waves.iter().filter(|wave| wave.control.activity != Activity::Ended);
        alive.map(|wave| WavePosition {
            wave: wave.id(),
            pc: wave.pc(),
            at_barrier: wave.control.activity == Activity::AtBarrier,
        })
    }
}
