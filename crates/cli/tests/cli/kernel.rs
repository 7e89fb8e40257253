//! `lanecraft kernel`.

use crate::{Folder, all_devices, assert_contains};

fn npy(descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{:<117}\n", format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}"));
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

/// Holds `[[1, 7, 7], [9, -2, 3]]` as `a.npy`, and in Fortran order and big-endian as `odd.npy`.
fn folder() -> Folder {
    Folder::new()
        .with("a.npy", npy("<i2", false, "(2, 3)", &[1i16, 7, 7, 9, -2, 3].map(i16::to_le_bytes).concat()))
        .with("odd.npy", npy(">i2", true, "(2, 3)", &[1i16, 9, 7, -2, 7, 3].map(i16::to_be_bytes).concat()))
        .with("flags.npy", npy("|b1", false, "(2, 3)", &[1, 0, 0, 0, 1, 1]))
}

/// Checks the type, the shape and the numbers of `out.npy`.
#[track_caller]
fn assert_saved(folder: &Folder, descr: &str, shape: &str, numbers: &[i64]) {
    let file = folder.read("out.npy");
    let (header, data) = file[10..].split_at(u16::from_le_bytes([file[8], file[9]]).into());
    let header = String::from_utf8_lossy(header).replace(' ', "").replace(",)", ")");
    assert_contains(&header, &[descr, &format!("'shape':{shape}")]);
    let size = descr[2..].parse().unwrap();
    assert_eq!(data, Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes().into_iter().take(size))));
}

#[test]
fn results_have_numpys_types_and_shapes_in_any_byte_or_axis_order() {
    let folder = folder();
    for device in all_devices() {
        for (command, descr, shape, numbers) in [
            ("argmax IN out.npy", "<i8", "()", &[3][..]),
            ("argmax IN out.npy --axis -1", "<i8", "(2)", &[1, 0]),
            ("argmin IN out.npy --axis 0", "<i8", "(3)", &[0, 1, 1]),
            ("sum IN out.npy --axis 1", "<i8", "(2)", &[15, 10]),
            ("min IN out.npy", "<i2", "()", &[-2]),
            ("max flags.npy out.npy --axis 0", "|b1", "(3)", &[1, 1, 1]),
            ("scan IN out.npy", "<i8", "(6)", &[1, 8, 15, 24, 22, 25]),
            ("scan IN out.npy --exclusive", "<i8", "(6)", &[0, 1, 8, 15, 24, 22]),
            ("compact IN flags.npy out.npy", "<i2", "(3)", &[1, -2, 3]),
            ("restride IN out.npy --from 4 --to 1", "|u1", "(3,1)", &[1, 7, 254]),
        ] {
            for input in ["a.npy", "odd.npy"] {
                folder.run(&format!("kernel {} --device {device}", command.replace("IN", input))).expect(0, &[]);
                assert_saved(&folder, descr, shape, numbers);
            }
        }
    }
}

#[test]
fn restride_takes_raw_bytes_and_may_replace_its_input() {
    let folder = Folder::new().with("pixels", "-rgbRGB");
    folder.run("kernel restride pixels pixels --from 3 --to 4 --offset 1").expect(0, &[]);
    assert_eq!(folder.read("pixels"), b"rgb\0RGB\0");
}

#[test]
fn bench_prints_timings_and_still_saves() {
    let folder = folder();
    let report = folder.run("kernel sum a.npy out.npy --bench --runs 3 --format json").expect(0, &[]).json();
    assert_eq!(report["runs"], 3);
    assert!(report["min_ms"].as_f64().unwrap() <= report["median_ms"].as_f64().unwrap());
    assert_saved(&folder, "<i8", "()", &[25]);
}

#[test]
fn bad_input_is_named_and_leaves_the_output_alone() {
    let folder = folder()
        .with("out.npy", "precious")
        .with("empty.npy", npy("<f4", false, "(2, 0)", &[]))
        .with("short.npy", npy("<f4", false, "(2,)", &[0; 7]))
        .with("complex.npy", npy("<c8", false, "(1,)", &[0; 8]));
    for (command, words) in [
        ("argmax a.npy out.npy --axis 2", "axis 2 is out of range"),
        ("max empty.npy out.npy --axis 1", "empty axis"),
        ("sum short.npy out.npy", "8 bytes of data, but 7 follow"),
        ("sum complex.npy out.npy", "<c8"),
        ("scan add.comp out.npy", "invalid .npy file"),
        ("scan absent.npy out.npy", "cannot read absent.npy"),
        ("scan a.npy absent/out.npy", "cannot write"),
        ("scan a.npy out.npy --subgroup-size 3", "subgroup size 3"),
        ("compact a.npy empty.npy out.npy", "flags must be"),
        ("restride a.npy out.npy --from 0 --to 4", "cannot be zero"),
        ("restride a.npy out.npy --from 5 --to 8", "ends within a record"),
    ] {
        folder.run(&format!("kernel {command}")).expect(2, &[words]);
        assert_eq!(folder.read("out.npy"), b"precious");
    }
}
