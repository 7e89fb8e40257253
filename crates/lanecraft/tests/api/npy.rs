//! `.npy` files, written here byte by byte as the format describes them.

use std::fs;

use crate::*;

fn load(block: &str, descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Result<Job> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    load_bytes(
        block,
        &[b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat(),
    )
}

fn load_bytes(block: &str, bytes: &[u8]) -> Result<Job> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my array.NPY");
    fs::write(&path, bytes).unwrap();
    declaring(block).job().input("B", path.as_path()).build()
}

fn saved(job: &Job) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.npy");
    job.output_files([("B", &path)]).unwrap().save().unwrap();
    fs::read(path).unwrap()
}

#[test]
fn any_order_of_axes_or_bytes_gives_the_same_numbers() {
    let c_order: Vec<i16> = (300..312).collect();
    let fortran = [300, 306, 302, 308, 304, 310, 301, 307, 303, 309, 305, 311];
    for (numbers, is_fortran) in [(&c_order[..], false), (&fortran, true)] {
        for (descr, encode) in [("'<i2'", i16::to_le_bytes as fn(i16) -> [u8; 2]), ("'>i2'", i16::to_be_bytes)] {
            let data: Vec<u8> = numbers.iter().flat_map(|&number| encode(number)).collect();
            for block in ["int16_t x[];", "vec3 x[];"] {
                assert_eq!(read::<i16>(&load(block, descr, is_fortran, "(2, 3, 2)", &data).unwrap(), "x"), c_order);
            }
        }
    }
    assert_eq!(read::<u32>(&load("uint x[];", "'|b1'", false, "(2,)", &[1, 0]).unwrap(), "x"), [1, 0]);
    assert_eq!(read::<u32>(&load("uint x;", "'|u1'", true, "()", &[7]).unwrap(), "x"), [7]);
    assert_eq!(read::<u32>(&load("uint x[];", "'>f8'", true, "(0, 3)", &[]).unwrap(), "x"), [0; 0]);
}

#[test]
fn fields_go_by_name_whatever_their_order_and_padding() {
    let descr = "[('id', '>u2'), ('', '|V1'), ('at', '|i1', (3,))]";
    let data = [0, 4, 99, 1, 2, 3, 0, 8, 99, 5, 6, 7];
    assert_eq!(read::<u8>(&load("P points[];", descr, false, "(2,)", &data).unwrap(), "B"), [1, 2, 3, 4, 5, 6, 7, 8]);
    assert_fails(load("P x[];", "[('at', '|i1', (3,))]", false, "(4,)", &data), &["`id` is left out"]);
    assert_fails(
        load("P x[];", "[('id', '|i1', (2,)), ('at', '|i1', (2,))]", false, "(3,)", &data),
        &["at: 2 numbers"],
    );
    assert_fails(load("int x[];", descr, false, "(2,)", &data), &["named fields"]);
}

#[test]
fn what_is_saved_has_the_layouts_type_and_loads_again() {
    for (block, numbers, described) in [
        ("u16vec3 x[];", 6, "'<u2','fortran_order':False,'shape':(2,3,)"),
        ("layout(row_major) dmat2x3 x;", 6, "'<f8','fortran_order':False,'shape':(2,3,)"),
        ("int8_t x;", 1, "'|i1','fortran_order':False,'shape':()"),
        ("P x[];", 8, "[('at','<f4',(3,)),('id','|u1'),],'fortran_order':False,'shape':(2,)"),
        ("float16_t n; P x[];", 9, "[('n','<f2'),('x',[('at','<f4',(3,)),('id','|u1'),],(2,)),]"),
        ("uint n; vec4 x[];", 1, "[('n','<u4'),('x','<f4',(0,4,)),]"),
    ] {
        let numbers: Vec<u8> = (1..=numbers).collect();
        let file = saved(&declaring(block).job().input("B", &numbers).build().unwrap());
        let text = String::from_utf8_lossy(&file).replace(' ', "").replace('"', "'");
        assert!(text.contains(described), "{text:?}");
        assert_eq!(read::<u8>(&load_bytes(block, &file).unwrap(), "B"), numbers, "{block}");
    }
}

#[test]
fn a_header_that_overflows_or_nests_without_end_is_refused() {
    for shape in ["(4294967296, 4294967296)", "(0, 4294967296, 4294967296)"] {
        assert_fails(load("float x[];", "'<f4'", true, shape, &[]), &["more than 2^64 elements"]);
    }
    assert_fails(load("float x[];", "'<f4'", false, &"(".repeat(60), &[]), &["not understood"]);
    assert_fails(load("float x[];", &"[('a', ".repeat(5000), false, "(1,)", &[]), &["depth", "128"]);
    assert_fails(load("float x[];", "'<f4'", false, &format!("({})", "1,".repeat(20_000)), &[0; 4]), &["64 lengths"]);
    assert_fails(load_bytes("float x[];", b"\x93NUMPY\x02\x00\xff\xff\xff\xff"), &["limit of 1048576 bytes"]);
}

#[test]
fn headers_may_have_escapes_and_the_longs_of_python_2() {
    let job = load("uint a; uint b;", r#"[('\x61', '<u4'), ("b", '<u4')]"#, false, "(1L,)", &[1, 0, 0, 0, 2, 0, 0, 0]);
    assert_eq!(read::<u32>(&job.unwrap(), "B"), [1, 2]);
}

#[test]
fn damaged_and_unsuitable_files_are_refused_by_name() {
    assert_fails(load("float x[];", "'<f4'", false, "(3,)", &[0; 8]), &["my array.NPY", "12 bytes", "8 follow"]);
    assert_fails(load("float x[];", "'<f4'", false, "(1000000000000,)", &[]), &["0 follow"]);
    assert_fails(load("float x[];", "'<c8'", false, "(1,)", &[0; 8]), &["<c8"]);
    assert_fails(load("float x[];", "'|O'", false, "(1,)", &[0; 8]), &["|O"]);
    assert_fails(load("vec4 x;", "'<f4'", false, "(2,)", &[0; 8]), &["2 numbers", "takes 4"]);
    let whole = saved(&job(&declaring("float x[];"), &["x=[1,2]"]).unwrap());
    (0..whole.len())
        .for_each(|length| assert_fails(load_bytes("float x[];", &whole[..length]), &["invalid .npy file"]));
}

#[test]
fn each_version_of_the_header_is_read() {
    let header = b"{'descr': '|u1', 'fortran_order': True, 'shape': (2L, 2L), }\n";
    for (version, width) in [(1, 2), (2, 4), (3, 4)] {
        let file = [b"\x93NUMPY", &[version, 0][..], &header.len().to_le_bytes()[..width], header, &[1, 3, 2, 4]];
        assert_eq!(read::<u32>(&load_bytes("uint x[];", &file.concat()).unwrap(), "x"), [1, 2, 3, 4]);
    }
}

#[test]
fn a_type_need_not_spell_out_its_byte_order() {
    for (descr, data) in [("'=u2'", &[7, 0][..]), ("'u2'", &[7, 0]), ("'u1'", &[7])] {
        assert_eq!(read::<u32>(&load("uint x;", descr, false, "()", data).unwrap(), "x"), [7]);
    }
}
