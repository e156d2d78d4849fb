//! Waves that run ahead of their time against those that run at it.

use std::sync::Arc;
use std::thread;

use crate::rig::Rig;
use crate::{CycleEngine, Fusion, Simd, Stop, Traffic, WavePosition, Worker};

/// v1 is the work-item's own offset in memory, v2 that in the LDS, and s3 the wave's number.
const START: &str = "v_lshlrev_b32 v2, 2, v0
    s_lshl_b32 s4, s2, 10
    v_add_u32 v1, s4, v2
    v_readfirstlane_b32 s3, v0
    s_lshr_b32 s3, s3, 6
    s_mov_b32 s9, 0";
/// More groups than the GPU holds, of which the last is partial.
const GRID: [u32; 2] = [256 * 70 + 100, 256];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Live,
    Alone,
    Helped,
    /// A copy of the engine takes over on the way.
    Copied,
}

#[derive(Debug, PartialEq)]
struct Ending {
    stop: Stop,
    cycles: u64,
    traffic: Traffic,
    instructions: u64,
    positions: Vec<WavePosition>,
}

fn rig(body: &str) -> Rig {
    Rig::new(&format!("{START}\n{body}\ns_endpgm"), GRID, Simd::best(), Fusion::Hot)
}

/// Stops after `most` instructions, and also gives the memory.
fn run(body: &str, way: Way, most: u64) -> (Ending, Vec<u32>) {
    let rig = rig(body);
    let (mut engine, worker) =
        (CycleEngine::new(Arc::clone(&rig.hardware)), Worker::new(&rig.hardware));
    let (id, helper) = match way {
        Way::Live => (engine.add(rig.dispatch(), worker), None),
        _ => engine.add_unwatched(rig.dispatch(), worker),
    };
    assert_eq!(helper.is_none(), way == Way::Live, "{body}");
    let helper = helper.filter(|_| way == Way::Helped).map(|it| thread::spawn(move || it.help()));
    let stop = loop {
        match engine.run(5000, None) {
            Some((_, stop)) => break stop,
            None if engine.progress(id).1 >= most => break Stop::BudgetSpent,
            None if way == Way::Copied => engine = engine.clone(),
            None => {}
        }
    };
    let (instructions, launch) = (engine.progress(id).1, engine.remove(id));
    helper.into_iter().for_each(|helper| helper.join().unwrap());
    let (cycles, traffic, positions) = (launch.cycles, launch.traffic, launch.positions);
    (Ending { stop, cycles, traffic, instructions, positions }, rig.data())
}

fn repeated(times: &str, body: &str) -> String {
    format!("again:\n{body}\ns_addk_i32 s9, 1\ns_cmp_lt_u32 s9, {times}\ns_cbranch_scc1 again")
}

const UPDATE: &str = "v_xor_b32 v1, 0x20000, v1
    global_load_dword v3, v1, s[0:1]
    s_waitcnt vmcnt(0)
    v_add3_u32 v3, v3, v0, s9
    global_store_dword v1, v3, s[0:1]";

#[test]
fn tapes_take_the_cycles_of_the_waves_themselves() {
    let exchange = "ds_write_b32 v2, v3\ns_waitcnt lgkmcnt(0)\ns_barrier
        v_xor_b32 v4, 256, v2\nds_read_b32 v5, v4\ns_waitcnt lgkmcnt(0)\ns_barrier";
    let arithmetic = "v_add_co_u32 v6, vcc, v6, v0\ns_add_u32 s6, s6, 1\nv_mul_lo_u32 v7, v6, v6\n";
    for body in [
        UPDATE.to_owned(),
        repeated("70", UPDATE),
        // Waves end while others are at a barrier.
        format!("s_mul_i32 s8, s3, 9\n{}", repeated("s8", &format!("{UPDATE}\n{exchange}"))),
        // One wave is far ahead of the others.
        format!(
            "s_cmp_eq_u32 s3, 1\ns_cbranch_scc0 again\ns_setprio 2\n{}",
            repeated("60", &format!("{UPDATE}\n{}", arithmetic.repeat(3)))
        ),
        // Which part of the code is decoded first depends on which wave comes first.
        format!(
            "s_and_b32 s8, s2, 1\ns_cbranch_scc1 first\n{UPDATE}\ns_branch second
             first:\n{}v_add_co_u32 v6, vcc, v6, v0\nsecond:\ns_mov_b32 s7, 0\n{}",
            arithmetic.repeat(9),
            arithmetic.repeat(200)
        ),
        repeated("9", "s_setreg_b32 hwreg(HW_REG_MODE, 4, 2), s9\nv_mul_f32 v3, 0.5, v0"),
        "v_mul_lo_u32 v4, v0, 60\nv_and_b32 v5, 28, v2\nds_add_u32 v5, v0
         global_atomic_add v4, v0, s[0:1]\ns_load_dwordx8 s[8:15], s[0:1], 0x80030"
            .to_owned(),
    ] {
        let live = run(&body, Way::Live, u64::MAX);
        assert_eq!(live.0.stop, Stop::Done);
        for way in [Way::Alone, Way::Helped, Way::Copied] {
            let ahead = run(&body, way, u64::MAX);
            assert_eq!(ahead.0, live.0, "{way:?}: {body}");
            assert!(ahead.1 == live.1, "{way:?}: {body}");
        }
    }
}

#[test]
fn a_launch_that_is_cut_short_stands_where_its_time_has_come_to() {
    // The later group comes to its fault sooner.
    let faults = format!(
        "s_sub_u32 s8, 40, s2\n{}\ns_cmp_lg_u32 s3, 2\ns_cbranch_scc1 end
         global_load_dword v3, v1, s[10:11]\nend:\ns_barrier",
        repeated("s8", UPDATE)
    );
    let endless = format!("again:\n{UPDATE}\ns_barrier\ns_branch again");
    for (body, does_fault) in [(faults, true), (endless, false)] {
        let [live, alone, helped] =
            [Way::Live, Way::Alone, Way::Helped].map(|way| run(&body, way, 90_000).0);
        assert_eq!(matches!(live.stop, Stop::Fault(_)), does_fault);
        assert_eq!([&alone, &helped], [&live; 2]);
    }
}

#[test]
fn code_that_a_kernel_has_written_does_not_grow_without_bound() {
    // The store puts `s_setpc_b64 s[0:1]` in the place of the `s_nop`, 28 bytes on.
    let body = "s_or_b32 s4, s2, s3\ns_cbranch_scc1 end\ns_getpc_b64 s[4:5]
        v_mov_b32 v3, 0xbe801d00\nv_mov_b32 v4, 0\nglobal_store_dword v4, v3, s[4:5] offset:28
        s_branch later\nend:\ns_endpgm\nlater:\ns_nop 0";
    let Stop::Fault(fault) = run(body, Way::Alone, u64::MAX).0.stop else { panic!("it has ended") };
    assert!(fault.kind.to_string().contains("written over its code"), "{fault:?}");
}

#[test]
fn a_helper_changes_nothing_even_in_a_race() {
    let race = repeated(
        "40",
        "global_load_dword v3, v2, s[0:1]\ns_waitcnt vmcnt(0)\nv_mad_u32_u24 v3, v3, 5, s2
         global_store_dword v2, v3, s[0:1]\nv_and_b32 v2, 0xfffc, v3",
    );
    let alone = run(&race, Way::Alone, u64::MAX);
    assert!((0..5).all(|_| run(&race, Way::Helped, u64::MAX) == alone));
}

#[test]
fn kernels_that_can_tell_the_time_run_at_it() {
    let until_set = |load: &str| {
        format!("again:\n{load}\ns_waitcnt 0\nv_cmp_eq_u32 vcc, 0, v3\ns_cbranch_vccnz again")
    };
    let runs_ahead = |body: &str| {
        let rig = rig(body);
        let mut engine = CycleEngine::new(Arc::clone(&rig.hardware));
        engine.add_unwatched(rig.dispatch(), Worker::new(&rig.hardware)).1.is_some()
    };
    for body in [
        "s_memtime s[4:5]",
        "s_getreg_b32 s4, hwreg(HW_REG_HW_ID)",
        "s_load_dword s4, s[0:1], 0 glc",
        "global_load_dword v3, v1, s[0:1] glc",
        "global_atomic_add v3, v1, v0, s[0:1] glc",
        "ds_add_rtn_u32 v3, v2, v0",
        "ds_add_f32 v2, v0",
        "global_atomic_swap v1, v0, s[0:1]",
        "ds_write_b32 v2, v0 gds",
        "s_sleep 1",
        "s_icache_inv",
        "s_sendmsg sendmsg(MSG_INTERRUPT)",
        "s_cbranch_scc0 end\ns_swappc_b64 s[4:5], s[6:7]\nend:",
        &until_set("ds_read_b32 v3, v2"),
        &until_set("v_mov_b32 v4, 8\nds_read_b32 v3, v4"),
        &until_set("v_mov_b32 v3, 8\nds_read_b32 v3, v3"),
        &until_set("buffer_load_dword v3, off, s[4:7], s8"),
        &until_set("buffer_wbinvl1\nglobal_load_dword v3, v1, s[0:1]"),
    ] {
        assert!(!runs_ahead(body), "{body}");
    }
    for body in [
        "global_load_dword v3, v1, s[0:1] glc slc",
        "s_endpgm\ns_memtime s[4:5]",
        &until_set("ds_read_b32 v3, v3"),
        &until_set("s_barrier\nds_read_b32 v3, v2"),
        &until_set("s_addk_i32 s4, 4\nv_mov_b32 v4, s4\nds_read_b32 v3, v4"),
        &until_set("s_addk_i32 s0, 4\nglobal_load_dword v3, v1, s[0:1]"),
    ] {
        assert!(runs_ahead(body), "{body}");
    }
}
