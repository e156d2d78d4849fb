//! The registers that a wave starts with.

use std::hint::black_box;

use gcnsim_isa::{Feature, Generation, Target};
use gcnsim_memory::{LANES, lanes_of};

use super::{Dispatch, field};
use crate::WaveId;
use crate::wave::{Activity, Control, Lanes, Mode, Reg, Slot, Wave};

/// The first three VGPRs of a wave in a group of this size.
pub(super) fn item_ids(target: Target, size: [u32; 3], wave: u32) -> [Lanes; 3] {
    let first = wave * LANES as u32;
    let mut id = [first % size[0], first / size[0] % size[1], first / size[0] / size[1]];
    let mut rows = [[0; LANES]; 3];
    #[expect(clippy::needless_range_loop, reason = "a lane is a column of all three rows")]
    for lane in 0..LANES.min((size.iter().product::<u32>() - first) as usize) {
        if target.has(Feature::PackedWorkItemIds) {
            rows[0][lane] = id[0] | id[1] << 10 | id[2] << 20;
        } else {
            [rows[0][lane], rows[1][lane], rows[2][lane]] = id;
        }
        id[0] += 1;
        for axis in 0..2 {
            if id[axis] == size[axis] {
                id[axis] = 0;
                id[axis + 1] += 1;
            }
        }
    }
    rows
}

impl Dispatch {
    /// Makes `waves` those of the workgroup with this number. A partial group leaves some ended.
    #[inline(always)]
    pub(crate) fn start_waves(&self, waves: &mut [Wave], number: u64, group_slot: u32, clock: u64) {
        let group = self.group_id(number);
        let size = self.group_size(group);
        let items: u32 = size.iter().product();
        let count = items.div_ceil(LANES as u32);
        let (first_order, mode) = (self.waves_before(group), self.mode());
        let group = self.visible_id(group);
        let control = Control {
            activity: Activity::Ready,
            pc: self.entry,
            mode,
            privileged: field(self.resources[0], 20, 1) != 0,
            trap_addresses: self.trap_addresses,
            clock,
            ..Control::default()
        };
        let mut user_data = [0; 32];
        let count_of_user_data =
            (field(self.resources[1], 1, 5) as usize).min(self.user_data.len());
        user_data[..count_of_user_data].copy_from_slice(&self.user_data[..count_of_user_data]);
        for (index, wave) in (0..).zip(waves) {
            if index >= count {
                wave.control = Control { placement: wave.control.placement, ..Control::default() };
                continue;
            }
            wave.control = Control {
                id: WaveId { group, wave: index },
                order: first_order + u64::from(index),
                placement: wave.control.placement,
                ..control
            };
            let scratch_offset =
                (group_slot * self.waves_per_group() + index) * self.scratch.wave_bytes;
            wave.scalar[..32].copy_from_slice(&user_data);
            wave.scalar[32..128].copy_from_slice(&[0; 96]);
            self.start_scalars(wave, count, scratch_offset);
            let lanes = (items - index * LANES as u32).min(LANES as u32);
            wave.set_pair(Slot::EXEC, u64::MAX >> (LANES as u32 - lanes));
            if size == self.group {
                self.start_vectors(wave, &self.item_ids[index as usize]);
            } else {
                self.start_vectors(wave, &item_ids(self.target, size, index));
            }
        }
    }

    /// The id of the workgroup with this number, and how many waves it has.
    pub(crate) fn id_and_waves(&self, number: u64) -> ([u32; 3], u32) {
        let group = self.group_id(number);
        (self.visible_id(group), self.waves_in(group))
    }

    /// The id that a group's waves see.
    #[inline(always)]
    fn visible_id(&self, group: [u32; 3]) -> [u32; 3] {
        std::array::from_fn(|axis| self.first_group[axis] + group[axis])
    }

    #[inline(always)]
    fn group_size(&self, group: [u32; 3]) -> [u32; 3] {
        std::array::from_fn(|axis| self.extent(axis, group[axis]))
    }

    pub(super) fn waves_in(&self, group: [u32; 3]) -> u32 {
        self.group_size(group).iter().product::<u32>().div_ceil(LANES as u32)
    }

    fn group_id(&self, number: u64) -> [u32; 3] {
        let [width, height, _] = self.group_counts.map(u64::from);
        if number < width {
            return [number as u32, 0, 0];
        }
        let row = number / width;
        [number % width, row % height, row / height].map(|id| id as u32)
    }

    /// The size along an axis of the groups with this id there.
    pub(super) fn extent(&self, axis: usize, id: u32) -> u32 {
        self.group[axis].min(self.grid[axis] - id * self.group[axis])
    }

    /// How many waves the groups before this one have, partial groups included.
    pub(super) fn waves_before(&self, [x, y, z]: [u32; 3]) -> u64 {
        let [last_x, last_y, _] = self.group_counts.map(|count| count - 1);
        let waves = |items: u32| u64::from(items.div_ceil(LANES as u32));
        let row = |across| {
            u64::from(last_x) * waves(self.group[0] * across)
                + waves(self.extent(0, last_x) * across)
        };
        let plane = |deep| {
            u64::from(last_y) * row(self.group[1] * deep) + row(self.extent(1, last_y) * deep)
        };
        u64::from(z) * plane(self.group[2])
            + u64::from(y) * row(self.group[1] * self.extent(2, z))
            + u64::from(x) * waves(self.group[0] * self.extent(1, y) * self.extent(2, z))
    }

    pub(crate) fn mode(&self) -> Mode {
        let [rsrc1, rsrc2] = self.resources;
        let exceptions = field(rsrc2, 24, 7) | field(rsrc2, 13, 2) << 7;
        let mut mode = Mode(field(rsrc1, 12, 8) | exceptions << Mode::EXCEPTIONS_SHIFT);
        mode.0 |= field(rsrc1, 21, 1) << 8 | field(rsrc1, 23, 1) << 9;
        mode.set(Mode::DEBUG, field(rsrc1, 22, 1) != 0);
        mode.set(Mode::FP16_OVERFLOW, field(rsrc1, 26, 1) != 0);
        Mode(mode.0 & Mode::writable(self.target))
    }

    #[inline(always)]
    fn start_scalars(&self, wave: &mut Wave, waves_in_group: u32, scratch_offset: u32) {
        let rsrc2 = self.resources[1];
        let Control { id, order, .. } = wave.control;
        wave.scc = false;
        let mut next = field(rsrc2, 1, 5) as usize;

        let architected = self.target.has(Feature::ArchitectedFlatScratch);
        let place_in_group = if architected { id.wave << 20 } else { (order as u32 & 0x7ff) << 6 };
        let group_info = u32::from(id.wave == 0) << 31 | place_in_group | waves_in_group;
        let system = [
            (7, id.group[0]),
            (8, id.group[1]),
            (9, id.group[2]),
            (10, group_info),
            (0, scratch_offset),
        ];
        for (bit, value) in system {
            if field(rsrc2, bit, 1) != 0 && !(bit == 0 && architected) {
                wave.scalar[next] = value;
                next += 1;
            }
        }
        if let Some(flat_scratch) = self.target.flat_scratch().filter(|_| architected) {
            wave.set_pair(Slot(flat_scratch.0), self.scratch.base + u64::from(scratch_offset));
        }
        if self.target.generation() < Generation::Gfx9 {
            wave.set_pair(Slot::TRAP_BASE, self.trap_addresses[0]);
            wave.set_pair(Slot::TRAP_MEMORY, self.trap_addresses[1]);
        } else {
            // For trap handlers: ttmp8 to ttmp11 say which wave this is.
            let ([x, y, z], ttmp8) = (id.group, usize::from(self.target.ttmp_base()) + 8);
            wave.scalar[ttmp8..][..4].copy_from_slice(&[x, y, z, id.wave]);
        }
    }

    #[inline(always)]
    fn start_vectors(&self, wave: &mut Wave, ids: &[Lanes; 3]) {
        let wanted = 1 + field(self.resources[1], 11, 2).min(2) as usize;
        let kept =
            if self.target.has(Feature::PackedWorkItemIds) { !(!0 << (10 * wanted)) } else { !0 };
        let id_rows = (1 << wanted) - 1;
        let written = std::mem::replace(&mut wave.written_rows, id_rows);
        let rows = wave.rows_mut(Reg(0), self.layout.total.into());
        for (row, ids) in rows.iter_mut().zip(&ids[..wanted]) {
            (0..LANES).for_each(|lane| row[lane] = ids[lane] & kept);
        }
        // Row by row, as calls of `memset` would take longer than a short kernel.
        let end = if written == u64::MAX { 0 } else { rows.len().min(63) };
        for index in lanes_of(written & !id_rows & !(u64::MAX << end)) {
            *black_box(&mut rows[index]) = [0; LANES];
        }
        if written >> 63 != 0 {
            rows[end.max(wanted)..].iter_mut().for_each(|row| *black_box(row) = [0; LANES]);
        }
    }
}
