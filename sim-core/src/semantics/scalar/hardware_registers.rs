//! `s_getreg`, `s_setreg`, and the other instructions that change MODE.

use gcnsim_isa::{Feature, Generation, HardwareField, Instruction, Opcode, Target};

use super::Operands;
use crate::code::{Illegal, Lowered, Lowering};
use crate::lanes::{Flow, Value};
use crate::trap;
use crate::wave::{Mode, Slot, Wave};
use crate::{Dispatch, FaultKind, PRIVATE_APERTURE, SHARED_APERTURE};

const MODE: u8 = 1;
const STATUS: u8 = 2;
const TRAPSTS: u8 = 3;
const HW_ID: u8 = 4;
const GPR_ALLOC: u8 = 5;
const LDS_ALLOC: u8 = 6;
const IB_STS: u8 = 7;
const SH_MEM_BASES: u8 = 15;
const TBA_LO: u8 = 16;
const TMA_HI: u8 = 19;
const XCC_ID: u8 = 20;

/// Bits of STATUS that hold what a trap handler writes.
pub(super) const HALT: u32 = 1 << 13;
pub(in crate::semantics) const SKIP_EXPORT: u32 = 1 << 18;
pub(super) const DEBUG_USER: u32 = 1 << 20;
pub(super) const DEBUG_SYSTEM: u32 = 1 << 21;

/// From gfx9, TBA and TMA hold their addresses without this many low bits.
const TRAP_ADDRESS_SHIFT: u32 = 8;

/// The bits of TRAPSTS that arithmetic sets.
pub(in crate::semantics) const ALU_EXCEPTIONS: u32 = 0x7f;

/// Whether an instruction reads the flags that arithmetic sets.
pub(crate) fn reads_exception_bits(instruction: &Instruction) -> bool {
    let Instruction::Sopk(sopk) = instruction else { return false };
    let field = HardwareField::from_simm16(sopk.simm16);
    sopk.op == Opcode::s_getreg_b32 && field.id == TRAPSTS && field.mask() & ALU_EXCEPTIONS != 0
}

/// Whether a field is the same whenever and wherever a wave runs, and has few values: the denormal
/// modes and the apertures, which compilers use.
pub(crate) fn is_fixed_field(field: HardwareField) -> bool {
    field.id == MODE && field.mask() & !0xf0 == 0 || field.id == SH_MEM_BASES
}

pub(super) fn lower(op: Opcode, operands: Operands, lowering: &mut Lowering) -> Lowered<bool> {
    use Opcode::*;
    let Operands { result, sources: [first, second], simm16 } = operands;
    let (target, field) = (lowering.target, HardwareField::from_simm16(simm16));
    if matches!(op, s_getreg_b32 | s_setreg_b32 | s_setreg_imm32_b32) && !exists(field, target) {
        return Err(Illegal(format!("{target} has no hardware register {}", field.id)));
    }
    match op {
        s_getreg_b32 => lowering.general(move |wave, cx| {
            let value = read(field.id, wave, &cx.launch.dispatch);
            wave.set_dword(result, (value & field.mask()) >> field.offset);
            Ok(Flow::Next)
        }),
        s_setreg_b32 | s_setreg_imm32_b32 if field.id == MODE => {
            change_mode(lowering, move |wave| {
                let (mask, mode) = (field.mask() & Mode::writable(target), wave.control.mode.0);
                wave.control.mode.0 = replaced(mode, mask, first.dword(wave) << field.offset);
            })
        }
        s_setreg_b32 | s_setreg_imm32_b32 => lowering.general(move |wave, cx| {
            write(field, first.dword(wave) << field.offset, wave, &cx.launch.dispatch)?;
            Ok(Flow::Next)
        }),
        s_setvskip => change_mode(lowering, move |wave| {
            let skip = first.dword(wave).wrapping_shr(second.dword(wave)) & 1 != 0;
            wave.control.mode.set(Mode::VSKIP, skip);
        }),
        s_set_gpr_idx_on => change_mode(lowering, move |wave| {
            set_m0(wave, 0xf0ff, second.dword(wave) << 12 | first.dword(wave) & 0xff);
            wave.control.mode.set(Mode::GPR_INDEXING, true);
        }),
        s_set_gpr_idx_off => {
            change_mode(lowering, |wave| wave.control.mode.set(Mode::GPR_INDEXING, false))
        }
        s_set_gpr_idx_idx => lowering.on_wave(move |wave| set_m0(wave, 0xff, first.dword(wave))),
        s_set_gpr_idx_mode => {
            lowering.on_wave(move |wave| set_m0(wave, 0xf000, u32::from(simm16) << 12))
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Numbers 8 to 14 are debug registers (the PC, the instruction word and buffer state), which
/// the syntax has no names for.
fn exists(field: HardwareField, target: Target) -> bool {
    field.register_name(target).is_some() || (8..15).contains(&field.id)
}

/// The wave goes on in code that was lowered for its new mode.
fn change_mode(lowering: &mut Lowering, change: impl Fn(&mut Wave) + Send + 'static) {
    let next_pc = lowering.next_pc;
    lowering.general(move |wave, _| {
        change(wave);
        wave.control.pc = next_pc;
        Ok(Flow::Jump)
    });
    lowering.ends_run();
}

fn replaced(old: u32, mask: u32, new: u32) -> u32 {
    old & !mask | new & mask
}

fn set_m0(wave: &mut Wave, mask: u32, bits: u32) {
    wave.set_dword(Slot::M0, replaced(wave.dword(Slot::M0), mask, bits));
}

/// A register from its fields: first bit, width and value.
fn pack<const N: usize>(fields: [(u32, u32, u32); N]) -> u32 {
    fields.into_iter().map(|(first, width, value)| (value & ((1 << width) - 1)) << first).sum()
}

pub(crate) fn read(id: u8, wave: &Wave, dispatch: &Dispatch) -> u32 {
    let (control, place, target) = (&wave.control, wave.control.placement, dispatch.target);
    let vgprs = wave.layout.allocation(target);
    let (vgpr_base, sgpr_base) = (u32::from(place.vgpr_base), u32::from(place.sgpr_base));
    match id {
        MODE => control.mode.0,
        STATUS => {
            control.status
                | pack([
                    (0, 1, wave.scc.into()),
                    (1, 2, dispatch.priority()),
                    (3, 2, control.priority.into()),
                    (5, 1, control.privileged.into()),
                    (6, 1, dispatch.traps_enabled().into()),
                    (9, 1, (wave.exec() == 0).into()),
                    (10, 1, (wave.pair(Slot::VCC) == 0).into()),
                    (11, 1, (dispatch.waves_per_group() > 1).into()),
                    (16, 1, 1),
                ])
        }
        TRAPSTS => control.trap_status,
        HW_ID => pack([
            (0, 4, place.slot.into()),
            (4, 2, place.simd.into()),
            (8, 4, place.compute_unit.into()),
            (12, 1, place.array.into()),
            (13, 3, place.engine.into()),
            (16, 4, place.group_slot.into()),
        ]),
        GPR_ALLOC if target.has(Feature::UnifiedRegisters) => pack([
            (0, 6, vgpr_base / 8),
            (6, 6, vgprs / 8 - 1),
            (12, 6, u32::from(wave.layout.first_agpr) / 4 - 1),
            (18, 6, sgpr_base / 16),
            (24, 4, dispatch.sgprs / 16 - 1),
        ]),
        GPR_ALLOC => {
            let granule = if target.generation() >= Generation::Gfx8 { 16 } else { 8 };
            pack([
                (0, 6, vgpr_base / 4),
                (8, 6, vgprs / 4 - 1),
                (16, 6, sgpr_base / granule),
                (24, 4, dispatch.sgprs / granule - 1),
            ])
        }
        LDS_ALLOC => pack([(0, 8, place.lds_base / 256), (12, 9, dispatch.lds_bytes / 256)]),
        IB_STS => {
            let [vector, export, other] = control.outstanding.map(u32::from);
            pack([(0, 4, vector), (4, 3, export), (8, 4, other), (22, 2, vector >> 4)])
        }
        SH_MEM_BASES => (SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48) as u32,
        TBA_LO..=TMA_HI => {
            let index = usize::from(id - TBA_LO);
            (control.trap_addresses[index / 2] >> TRAP_ADDRESS_SHIFT).dwords()[index % 2]
        }
        XCC_ID => place.die.into(),
        // Debug state and performance snapshots, which nothing here fills.
        _ => 0,
    }
}

/// Writes any register but MODE. `bits` is in the field's place. What is read-only stays as it is.
fn write(
    field: HardwareField,
    bits: u32,
    wave: &mut Wave,
    dispatch: &Dispatch,
) -> Result<(), FaultKind> {
    let (control, mask) = (&mut wave.control, field.mask());
    match field.id {
        TRAPSTS => {
            let mask = mask & trap::status_bits(dispatch.target);
            control.trap_status = replaced(control.trap_status, mask, bits);
            if mask & bits & trap::SAVE_CONTEXT != 0
                && dispatch.traps_enabled()
                && !control.privileged
            {
                return Err(FaultKind::Exception(trap::SAVE_CONTEXT));
            }
        }
        // This is how a handler puts SCC and the priority back.
        STATUS if control.privileged => {
            let old = u32::from(wave.scc) | u32::from(control.priority) << 3 | control.status;
            let status = replaced(old, mask, bits);
            (wave.scc, control.priority) = (status & 1 != 0, (status >> 3 & 3) as u8);
            control.status = status & (HALT | SKIP_EXPORT | DEBUG_USER | DEBUG_SYSTEM);
        }
        _ => {}
    }
    Ok(())
}
