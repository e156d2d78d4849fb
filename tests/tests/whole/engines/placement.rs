//! Which work-items a grid has, where their waves run, and how many run at once.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use super::*;

#[test]
fn every_work_item_of_a_grid_with_partial_groups_runs_once() {
    let shapes = [
        ([13, 11, 7], [5, 6, 4]),
        ([3, 2, 70], [8, 1, 32]),
        ([1, 300, 1], [1, 256, 1]),
        ([2; 3], [1; 3]),
    ];
    // Before OpenCL 2.0 the compiler takes all groups to be whole, and gfx6 has no later one.
    let source = include_str!("programs/grid.cl");
    for target in main_targets().filter(|target| target.generation() > Generation::Gfx6) {
        let code = compile(source, target, "-cl-std=CL2.0");
        for engine in engines_of(&small_gpu(target)) {
            let kernel = engine.device.load(&code).unwrap().kernel("places").unwrap();
            for (grid, group) in shapes {
                let items = grid.iter().product::<u32>();
                let entries = engine.device.allocate(40 * u64::from(items)).unwrap();
                engine.expect(kernel.launch(grid, group).buffer(&entries).run());
                for (index, found) in (0..).zip(entries.to_vec::<[u32; 10]>().unwrap()) {
                    let id =
                        [index % grid[0], index / grid[0] % grid[1], index / grid[0] / grid[1]];
                    let groups = [0, 1, 2].map(|axis| id[axis] / group[axis]);
                    let locals = [0, 1, 2].map(|axis| id[axis] % group[axis]);
                    let sizes = [0, 1, 2]
                        .map(|axis| group[axis].min(grid[axis] - groups[axis] * group[axis]));
                    let expected =
                        [&groups[..], &locals, &sizes, &[sizes.iter().product()]].concat();
                    assert_eq!(found[..], expected, "{id:?} of {grid:?} on {engine}");
                }
            }
        }
    }
}

/// Waves stay until `count` have started, and a while longer. Dword 2 is the most there at once.
fn crowding(count: usize) -> String {
    format!(
        "   shared add, 0, 1
            shared add, 1, 1, s4
            s_add_u32 s4, s4, 1
            shared umax, 2, s4
        1:  s_sleep 20
            shared add, 0, 0
            s_cmp_lt_u32 s31, {count}
            s_cbranch_scc1 1b
            .rept 4
                s_sleep 20
            .endr
            shared sub, 1, 1
            s_barrier"
    )
}

#[test]
fn registers_lds_and_barriers_limit_the_groups_of_a_compute_unit() {
    use Target::*;
    let (vgprs, sgprs, lds) = ("next_free_vgpr", "next_free_sgpr", "group_segment_fixed_size");
    // The target, a field, the waves of a group, and the groups that fit.
    #[rustfmt::skip]
    let cases = [
        (Gfx900, (vgprs, 24), 1, 40), (Gfx900, (vgprs, 25), 1, 36), (Gfx900, (vgprs, 84), 4, 3),
        (Gfx900, (vgprs, 85), 4, 2), (Gfx900, (vgprs, 256), 2, 2), (Gfx600, (vgprs, 64), 16, 1),
        (Gfx908, (vgprs, 128), 4, 2), (Gfx90a, (vgprs, 64), 4, 8), (Gfx90a, (vgprs, 65), 4, 7),
        (Gfx942, (vgprs, 168), 4, 3), (Gfx942, (vgprs, 512), 4, 1),
        // The assembler adds 4 for the special registers, or 6 from gfx8.
        (Gfx600, (sgprs, 44), 4, 10), (Gfx600, (sgprs, 45), 4, 9), (Gfx701, (sgprs, 100), 4, 4),
        (Gfx900, (sgprs, 74), 4, 10), (Gfx803, (sgprs, 90), 4, 8), (Gfx900, (sgprs, 102), 4, 7),
        (Gfx900, (lds, 65536), 1, 1), (Gfx900, (lds, 16384), 4, 4), (Gfx900, (lds, 16385), 4, 3),
        (Gfx600, (lds, 32768), 1, 2), (Gfx600, (lds, 2304), 1, 28), (Gfx701, (lds, 2304), 1, 25),
        (Gfx900, (lds, 0), 2, 16), (Gfx900, (lds, 0), 3, 13),
    ];
    for (target, field, waves, fitting) in cases {
        let resident = SMALL_UNITS * fitting;
        for engine in engines_of(&small_gpu(target)) {
            let found =
                engine.recorder(&crowding(resident * waves), &[field]).run(2 * resident, waves);
            assert_eq!(found.shared[2] as usize, resident * waves, "{field:?} on {engine}");
        }
    }
}

#[test]
fn a_group_that_cannot_fit_is_refused() {
    for engine in engines_of(&small_gpu(Target::Gfx900)) {
        let refusal =
            engine.recorder("", &[("next_free_vgpr", 129)]).try_run(1, 5, |launch| launch);
        assert!(refusal.unwrap_err().to_string().contains("does not fit a compute unit"));
    }
}

#[test]
fn resident_waves_have_places_of_their_own_all_over_the_chip() {
    for card in Gpu::cards() {
        // Two groups of four waves fit on each compute unit.
        let (units, groups) = (card.compute_units as usize, 2 * card.compute_units as usize);
        let die =
            if card.target.has(Feature::Cdna3) { "record_hardware HW_REG_XCC_ID" } else { "" };
        let body = format!(
            "record_hardware HW_REG_HW_ID\nrecord_hardware HW_REG_GPR_ALLOC\n\
             record_hardware HW_REG_LDS_ALLOC\n{die}\n{}",
            crowding(4 * groups)
        );
        for engine in engines_of(&card) {
            let found =
                engine.recorder(&body, &[("group_segment_fixed_size", 32768)]).run(groups, 4);
            let mut chip: BTreeMap<[u32; 4], Vec<&[Record]>> = BTreeMap::new();
            for group in found.waves.chunks(4) {
                let unit = |&[id, _, _, die, ..]: &Record| {
                    [die, bits(id, 13, 3), bits(id, 12, 1), bits(id, 8, 4)]
                };
                assert!(group.iter().all(|wave| unit(wave) == unit(&group[0])), "{engine}");
                chip.entry(unit(&group[0])).or_default().push(group);
            }
            let count = |level| chip.keys().map(|key| &key[..level]).collect::<BTreeSet<_>>().len();
            let arrays = card.shader_engines * card.arrays_per_engine;
            let levels = [card.dies as usize, card.shader_engines as usize, arrays as usize, units];
            assert_eq!([1, 2, 3, 4].map(count), levels, "{engine}");
            for groups in chip.values() {
                let distinct = |part: fn(&Record) -> [u32; 2]| {
                    groups.iter().copied().flatten().map(part).collect::<BTreeSet<_>>().len()
                };
                assert_eq!(distinct(|r| [bits(r[0], 4, 2), 0]), 4, "SIMDs on {engine}");
                assert_eq!(
                    distinct(|r| [bits(r[0], 4, 2), bits(r[0], 0, 4)]),
                    8,
                    "slots on {engine}"
                );
                assert_eq!(
                    distinct(|r| [bits(r[0], 4, 2), bits(r[1], 0, 6)]),
                    8,
                    "VGPRs on {engine}"
                );
                assert_eq!(distinct(|r| [bits(r[0], 16, 4), 0]), 2, "group slots on {engine}");
                let lds: BTreeSet<u32> = groups.iter().copied().flatten().map(|r| r[2]).collect();
                assert!(lds.into_iter().eq([128 << 12, 128 << 12 | 128]), "LDS on {engine}");
            }
        }
    }
}

/// Peak memory belongs to a process, so the launches get one to themselves.
#[test]
fn memory_use_does_not_grow_with_the_grid() {
    let mut alone = Command::new(std::env::current_exe().unwrap());
    alone.args([
        "--ignored",
        "--exact",
        "engines::placement::huge_grids_in_a_process_of_their_own",
    ]);
    assert!(tools::run(&mut alone).contains("1 passed"));
}

#[test]
#[ignore = "memory_use_does_not_grow_with_the_grid runs it"]
fn huge_grids_in_a_process_of_their_own() {
    let card = Gpu::named("vega64").unwrap();
    for (timing, threads) in [(false, 1), (false, 2), (true, 1)] {
        let engine = Engine::limited(&card, timing, threads, 1_500_000);
        let fields = [("group_segment_fixed_size", 4096), ("private_segment_fixed_size", 4096)];
        let module = engine.bare_kernel("s_sendmsg 1\ns_sleep 1\ns_barrier\ns_endpgm", &fields);
        let result =
            module.kernel("test").unwrap().launch([u32::MAX, 65536, 256], [256, 1, 1]).run();
        engine.expect_stop(result, StopCause::InstructionLimit, &["of 281474976710656 workgroups"]);
    }
    let kib = gcnsim_tests::own_memory::peak_kib().unwrap();
    assert!(kib < 100 << 10, "the peak was {kib} KiB");
}
