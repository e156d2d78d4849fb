//! `gcnsim run` on bare words.

use std::fs;
use std::process::Command;

use gcnsim_tests::product::gcnsim;
use gcnsim_tests::tools::{run, try_run, workspace_root};
use tempfile::TempDir;

use super::{ENGINES, assert_fails};

/// `gcnsim run` on a file with these contents, in a folder that lasts as long as the value.
struct Case(TempDir, &'static str);

impl Case {
    fn new(name: &'static str, contents: impl AsRef<[u8]>) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join(name), contents).unwrap();
        Self(folder, name)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = gcnsim();
        command.current_dir(&self.0).args(["run", self.1]).args(line.split_whitespace());
        command
    }

    /// Runs a line that has an `--expect`, in both engines.
    #[track_caller]
    fn passes(&self, line: &str) {
        for engine in ENGINES {
            assert!(run(self.command(line).args(engine)).contains(": ok, all"));
        }
    }
}

/// Assembly that stores these operands from the last active lane, through s[0:3].
fn storing(first: &str, operands: &[&str]) -> String {
    let store = |(index, operand)| {
        format!(
            "v_mov_b32 v3, {operand}\n buffer_store_dword v3, off, s[0:3], 0 offset:4*{index}\n"
        )
    };
    let stores: String = operands.iter().enumerate().map(store).collect();
    let last_lane = "s_lshr_b64 vcc, exec, 1\n s_xor_b64 exec, exec, vcc";
    format!("{first}\n {last_lane}\n {stores} s_endpgm\n")
}

#[test]
fn the_example_runs_on_an_hd7970_in_the_cycle_engine() {
    let job = workspace_root().join("examples/which_cu.toml");
    let summary = |options: &[&str]| {
        let output = try_run(gcnsim().arg("run").arg(&job).args(options)).unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("cu: ok"));
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(summary(&[]).contains("which_cu on hd7970") && summary(&[]).contains("cycles"));
    assert!(!summary(&["--functional"]).contains("cycles"));
    summary(&["--state", "cu_masks=[2,2,2,2]", "--expect", "cu=1"]);
}

#[test]
fn words_are_binary_or_text() {
    // buffer_store_dword v0, v0, s[0:3], 0 idxen; s_endpgm
    let words = [0xe070_2000u32, 0x8000_0000, 0xbf81_0000];
    let line = r#"--state user_data=["x:stride=4"] x=u32[50] --expect x=iota"#;
    Case::new("a.bin", bytemuck::cast_slice(&words)).passes(line);
    Case::new("a.txt", "\u{feff}# store\r\n0xE0702000, 80000000 ; it\r\n\tbf810000 // end")
        .passes(line);
    let trace = run(&mut Case::new("a.hex", "bf800000 bf810000").command("--raw --trace"));
    assert!(trace.contains("a+0x4") && trace.contains("s_endpgm"), "{trace}");
}

#[test]
fn arguments_are_user_data_on_every_generation() {
    let load = "s_load_dword s9, s[6:7], 0\n s_waitcnt 0";
    let listed = Case::new("a.s", storing(load, &["s4", "s8", "s9"]));
    let in_order = Case::new("a.s", storing("", &["s4", "s6", "s7"]));
    for gpu in ["hd7970", "r9-290x", "r9-nano", "vega64", "mi100", "mi210", "mi300x"] {
        listed.passes(&format!(
            r#"--gpu {gpu} --state user_data=["out",-2,"in:address","n"]
               n=i32:5 in=i32[1]:77 out=i32[3] --expect out=-2,5,77"#
        ));
        in_order.passes(&format!("--gpu {gpu} --raw u32[3] u8:9 u64:0x300000004 --expect 0=9,4,3"));
    }
}

#[test]
fn the_keys_that_the_library_fixes_have_their_effect() {
    let mode = "s_getreg_b32 s9, hwreg(HW_REG_MODE)";
    let case = Case::new("a.s", storing(mode, &["s4", "s5", "v0", "v1", "v2", "s9"]));
    case.passes(
        "--group 2,3,4 --state first_group=[7,8,9] --state group_ids=[false,false,true]
         --state group_info=false --state item_id_dimensions=3 --state float_mode=0xc1
         --state dx10_clamp=true u32[6] --expect 0=9,0,1,2,3,0x1c1",
    );
    let through_agpr = "v_accvgpr_write_b32 a7, 42\n s_nop 7\n v_accvgpr_read_b32 v1, a7";
    for target in ["gfx908", "gfx90a"] {
        let source = format!(".amdgcn_target \"amdgcn-amd-amdhsa--{target}\"\n {through_agpr}");
        Case::new("a.s", storing(&source, &["v1"]))
            .passes("--state vgprs=5 --state agprs=8 u32[1] --expect 0=42");
    }
}

#[test]
fn a_trap_handler_is_a_label_or_an_offset() {
    let case = Case::new(
        "a.s",
        "s_trap 9\n s_endpgm
         handler: s_load_dword s8, tma, 0\n s_bfe_u32 s9, ttmp1, 0x80010\n s_waitcnt 0\n"
            .to_owned()
            + &storing("", &["s8", "s9"]),
    );
    for place in ["handler", "8"] {
        let memory = "--trap-memory u32[1]:31";
        case.passes(&format!("--raw --trap-handler {place} {memory} u32[2] --expect 0=31,9"));
    }
}

#[test]
fn debug_mode_traps_after_every_instruction() {
    let case = Case::new(
        "a.s",
        "v_mov_b32 v1, 1\n s_mov_b32 s9, 0\n s_mov_b32 s9, 1\n s_endpgm
         step: buffer_atomic_add v1, off, s[0:3], 0
         s_and_b32 ttmp1, ttmp1, 0xffff\n s_rfe_b64 ttmp[0:1]",
    );
    case.passes("--state debug_mode=true --trap-handler step --group 1 u32[1] --expect 0=3");
}

#[test]
fn a_buffer_can_be_the_scratch_ring() {
    let store = "v_mov_b32 v1, 7\n buffer_store_dword v1, off, s[0:3], s8\n s_endpgm";
    let [part, ring] = [1024 / 4, 2 * 1024 / 4];
    let expected: Vec<_> = (0..ring).map(|i| if i % part == 0 { "7" } else { "0" }).collect();
    Case::new("a.s", store).passes(&format!(
        r#"--grid 1280 --group 128 --state scratch={{buffer="ring",wave_bytes=1000}}
           ring=u32[{ring}] --expect ring={}"#,
        expected.join(",")
    ));
}

#[test]
fn mistakes_are_named() {
    let case = Case::new("a.hex", "bf810000");
    for (line, reason) in [
        ("--state vgpr=4", "unknown field `vgpr`"),
        ("--state vgprs", "KEY=VALUE"),
        ("--state vgprs=-1", "vgprs"),
        ("--state vgprs=257", "VGPRs is 257"),
        ("--state agprs=1", "AGPRs is 1"),
        ("--state exceptions=128", "exception mask is 128"),
        ("--state cu_masks=[1,1,1,1,1]", "4 shader arrays"),
        ("--state waves_per_array=3 --group 256", "limited to 3"),
        ("--state first_group=[4294967295,0,0] --grid 2 --group 1", "32 bits"),
        (r#"--state user_data=["y"] x=u32:1"#, "no argument is called `y`"),
        (r#"--state user_data=["x:address"] x=u32:1"#, "only a buffer"),
        ("--raw u8[1] u8[1] u8[1] u8[1] u32:1", "user data is 17"),
        ("--raw --trap-handler 4", "no word starts at byte 4"),
        ("--raw --gpu vega64 --group 1025", "1 to 1024"),
        ("--raw --group 4294967295,4294967295,2", "1 to 2560"),
        ("--raw --lds 40000", "40000 bytes of LDS"),
    ] {
        assert_fails(&mut case.command(line), 2, reason);
    }
    let bad: [(&[u8], _, _); 5] = [
        (b"bf800000\n\nbf81000g\n", 2, "line 3 is not hexadecimal"),
        (b"bf810000\n\x1a\n\n", 2, "line 2 is not hexadecimal"),
        (b"\0\0\x81\xbf\0", 2, "5 bytes"),
        (b"// nothing", 2, "no instructions"),
        (b"bf800000 ffffffff", 1, "a+0x4"),
    ];
    for (contents, status, reason) in bad {
        assert_fails(&mut Case::new("a.hex", contents).command("--raw"), status, reason);
    }
}
