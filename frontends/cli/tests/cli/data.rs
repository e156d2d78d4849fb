//! Buffers from files and to files.

use crate::support::{Folder, assert_has};

/// A version 1 file, laid out as NumPy's description of the format says.
fn npy(dictionary: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header = format!("{dictionary:117}\n");
    b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(header.bytes()).chain(data).collect()
}

fn floats(descr: &str, fortran: &str, shape: &str, values: &[f32]) -> Vec<u8> {
    let dictionary =
        format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}");
    let bytes = |&value: &f32| match descr {
        "<f4" => value.to_le_bytes().to_vec(),
        ">f4" => value.to_be_bytes().to_vec(),
        _ => f64::from(value).to_le_bytes().to_vec(),
    };
    npy(&dictionary, values.iter().flat_map(bytes))
}

#[test]
fn npy_files_are_read_in_either_order_and_endianness() {
    let folder = Folder::new();
    let (by_rows, by_columns) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
    for descr in ["<f4", ">f4"] {
        for (fortran, values) in [("False", by_rows), ("True", by_columns)] {
            folder.write("x.npy", floats(descr, fortran, "(2, 3)", &values));
            folder.ok("run saxpy.s --grid 6 x.npy [6] 10 --expect y=iota:10:10");
        }
    }
}

#[test]
fn a_saved_npy_keeps_the_shape_of_its_input() {
    let folder = Folder::new();
    folder.write("y.npy", floats(">f4", "True", "(2, 2)", &[1.0, 3.0, 2.0, 4.0]));
    folder.ok("run saxpy.s --grid 4 [4]:10 y.npy 1 --save y=y.npy --save x=x.bin");
    let saved = folder.read("y.npy");
    let (header, data) = saved.split_at(128);
    assert_eq!(header[..10], *b"\x93NUMPY\x01\x00\x76\x00");
    let dictionary = "{'descr': '<f4', 'fortran_order': False, 'shape': (2,2,)}";
    assert_eq!(String::from_utf8_lossy(&header[10..]), format!("{dictionary:117}\n"));
    assert_eq!(data, [11f32, 12.0, 13.0, 14.0].map(f32::to_le_bytes).as_flattened());
    assert_eq!(folder.read("x.bin"), 10f32.to_le_bytes().repeat(4));
}

#[test]
fn raw_files_take_their_type_from_the_argument_or_the_kernel() {
    let folder = Folder::new();
    folder.write("x.bin", [1.5f32, -2.0].map(f32::to_le_bytes).as_flattened());
    for x in ["x.bin", "f32[]:x.bin", "x=f32[2]:x.bin", "u8[]:x.bin"] {
        folder.ok(&format!("run saxpy.s --grid 2 {x} [2] 2 --expect y=3,-4"));
    }
}

#[test]
fn numbers_in_text_are_not_taken_for_raw_bytes() {
    let folder = Folder::new();
    folder.write("x.CSV", "1,2,3,4\n");
    folder.fails("run saxpy.s --grid 2 x.CSV [2] 2", 2, &["x.CSV", "numpy.save"]);
    folder.ok("run saxpy.s --grid 2 u8[]:x.CSV [2] 2");
    for name in ["x.dat", "x.bin"] {
        folder.write(name, "1 2 3 4\n");
    }
    folder.fails("run saxpy.s --grid 2 x.dat [2] 2", 2, &["x.dat", "numpy.save"]);
    folder.ok("run saxpy.s --grid 2 x.bin [2] 2");
}

#[test]
fn expected_values_may_have_a_wider_type() {
    let folder = Folder::new();
    folder.write("e.npy", floats("<f8", "False", "(2,)", &[3.0, 5.0]));
    assert_has(&folder.ok("run saxpy.s --grid 2 [2]:1,2 [2]:1 2 --expect y=e.npy"), &["y: ok"]);
    assert_eq!(folder.run("run saxpy.s --grid 2 [2]:1,2 [2]:2 2 --expect y=e.npy").status, Some(1));
}

#[test]
fn unusable_files_are_refused_with_the_cause() {
    let folder = Folder::new();
    for (contents, phrase) in [
        (floats("<f4", "False", "(3,)", &[1.0]), "cut short: 4 of 12 bytes"),
        (floats("<f4", "False", "(3,)", &[])[..40].to_vec(), "header is cut short"),
        (floats("<f8", "False", "(1,)", &[1.0]), "it is f64, but the kernel takes f32"),
        (floats("<c8", "False", "(1,)", &[1.0]), "`<c8`"),
        (floats("<f4", "True", "(99999999999, 99999999999)", &[]), "impossibly large"),
        (b"1,2,3\n".to_vec(), "not a .npy file"),
    ] {
        folder.write("x.npy", contents);
        folder.fails("run saxpy.s x.npy [1] 1", 2, &["argument `x`", phrase]);
    }
    folder.write("x.bin", [0; 6]);
    folder.fails("run saxpy.s x.bin [1] 1", 2, &["x.bin", "6 bytes are not a whole number of f32"]);
}

#[test]
fn a_failed_run_leaves_old_files_alone() {
    let folder = Folder::new();
    folder.write("y.npy", "precious");
    let files = || std::fs::read_dir(folder.path("")).unwrap().count();
    let before = files();
    folder.fails("run saxpy.toml --grid 4096 --save y=y.npy", 1, &["memory fault"]);
    folder.fails("run saxpy.toml --kernel other --stats y.npy", 2, &["other"]);
    assert_eq!((folder.text("y.npy").as_str(), files()), ("precious", before));
    folder.fails("run saxpy.toml --save y=nowhere/y.npy", 2, &["cannot write nowhere/y.npy"]);
}
