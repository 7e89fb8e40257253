//! Values land where the shader's layout puts them, or are refused.

use lanecraft::{f16, json};

use crate::*;

fn filled(block: &str, source: &str) -> Result<Job> {
    job(&declaring(block), &[&format!("B={source}")])
}

#[test]
fn the_shader_reads_each_value_where_it_was_placed() {
    let body = "struct P { vec3 at; int id; float weight; };
        layout(binding = 0) uniform Padded { float few[2]; mat2x3 columns; layout(row_major) mat2x3 rows; bool flag; };
        layout(binding = 1) buffer Points { int8_t tag; P points[]; };
        layout(binding = 2) buffer Seen { float seen[8]; };
        void main() {
            seen = float[](few[1], columns[1][0], rows[1][0], flag ? 1 : 0, tag, points[1].at.z, points[1].weight, points.length());
        }";
    let points = json!({ "tag": -3, "points": [[1, 2, 3, 4, 5], { "id": 9, "weight": 10.5, "at": [6, 7, 8] }] });
    let padded =
        json!({ "few": [1, 2], "columns": [[3, 4, 5], [6, 7, 8]], "rows": [9, 10, 11, 12, 13, 14], "flag": true });
    for device in all_devices() {
        let builder = compile(&device, body).job().input("Padded", padded.clone()).input("Points", points.clone());
        let job = builder.input("seen", Input::Zeros(None)).build().unwrap();
        job.run().unwrap();
        assert_eq!(read::<f32>(&job, "seen"), [2.0, 6.0, 12.0, 1.0, -3.0, 8.0, 10.5, 2.0], "{}", device.name());
        let points = job.output("points").unwrap();
        assert_eq!(
            serde_json::to_value(&points).unwrap()[1],
            json!({ "at": [6.0, 7.0, 8.0], "id": 9, "weight": 10.5 })
        );
        assert_eq!(job.output("rows").unwrap().summary().unwrap(), "[[9.0, 10.0, 11.0], [12.0, 13.0, 14.0]]");
    }
}

#[test]
fn a_slice_is_padded_and_raw_bytes_are_not() {
    let pipeline = declaring("uvec3 items[];");
    let words = |input: Input| {
        pipeline.job().input("items", input).build().unwrap().output("B").unwrap().buffer().to_vec::<u32>().unwrap()
    };
    let numbers = [1_u32, 2, 3, 4, 5, 6];
    assert_eq!(words((&numbers).into()), [1, 2, 3, 0, 4, 5, 6, 0]);
    assert_eq!(words(Input::Bytes(bytemuck::cast_slice(&numbers))), numbers);
    assert_eq!(words(json!([]).into()), [0_u32; 0]);
}

#[test]
fn extreme_values_survive_json_both_ways() {
    let block = "uint64_t a; int64_t b; double c; float d[4]; float16_t e;";
    let text = r#"{"a":18446744073709551615,"b":-9223372036854775808,"c":0.30000000000000004,"d":[0.1,-0.0,"-inf","NaN"],"e":65504.0}"#;
    assert_eq!(serde_json::to_string(&filled(block, text).unwrap().output("B").unwrap()).unwrap(), text);
}

#[test]
fn arrays_convert_only_where_no_value_changes_beyond_rounding() {
    let convert = |block, input: Input| declaring(block).job().input("B", input).build();
    assert_eq!(read::<i8>(&convert("int8_t x[];", (&[-128_i64, 127]).into()).unwrap(), "x"), [-128, 127]);
    assert_eq!(read::<u32>(&convert("uint x[];", (&[3.0, -0.0]).into()).unwrap(), "x"), [3, 0]);
    let halves = read::<f16>(&convert("float16_t x[];", (&[0.1, f64::INFINITY]).into()).unwrap(), "x");
    assert_eq!(halves, [f16::from_f32(0.1), f16::INFINITY]);
    assert_fails(
        convert("int x[];", (&[1.0_f32, 2.5]).into()),
        &["float32 (float) to int32 (int)", "element 1 is 2.5"],
    );
    let long: Vec<i64> = (0..70_000).collect();
    assert!(read::<i64>(&convert("uint n; uvec3 x[];", (&long).into()).unwrap(), "B") == long);
    assert_fails(convert("uint16_t x[];", (&long).into()), &["element 65536 is 65536"]);
    assert_fails(convert("uint x[];", (&[-1_i64]).into()), &["int64", "uint32", "-1"]);
    assert_fails(convert("int64_t x[];", (&[f64::NAN]).into()), &["NaN"]);
    assert_fails(convert("float x[];", (&[1e300]).into()), &["float64", "float32"]);
    assert_fails(filled("float x[];", "[0.5]").unwrap().output("x").unwrap().to_vec::<i32>(), &["0.5", "int32"]);
}

#[test]
fn json_that_does_not_fit_names_the_place() {
    let record = "uint n; P points[];";
    for (block, source, words) in [
        ("ivec4 size;", "[1,2,3]", &["3 numbers", "takes 4"][..]),
        ("vec3 x[];", "[1,2,3,4]", &["4 numbers", "multiple of 3"]),
        ("uint8_t x[];", "[1,256]", &["element 1", "256", "uint8"]),
        ("int x;", r#"{"y":1}"#, &["no member `y`", "members are x"]),
        ("int x;", "[null]", &["found null"]),
        (record, r#"{"n":1}"#, &["`points` is left out"]),
        (record, r#"{"n":1,"points":[{"at":[1,2,3]}]}"#, &["points: element 0", "`id` is left out"]),
        (record, r#"{"n":"one","points":[]}"#, &["n: expected a number", "`one`"]),
        ("P x;", r#"[{"at":[1,2,3],"id":4},5]"#, &["more values"]),
        ("P x[2];", r#"[{"at":[1,2,3],"id":4}]"#, &["element 1", "fewer values"]),
    ] {
        assert_fails(filled(block, source), words);
    }
}

#[test]
fn zeros_count_the_runtime_array() {
    let size = |block, source| filled(block, source).map(|job| job.output("B").unwrap().buffer().size());
    assert_eq!(size("uint n; vec3 x[];", "zeros:3").unwrap(), 16 + 3 * 16);
    assert_eq!([size("uint x[5];", "zeros").unwrap(), size("uint x[5];", "zeros:5").unwrap()], [20, 20]);
    assert_fails(size("uint x[];", "zeros"), &["zeros:1024"]);
    assert_fails(size("uint x[5];", "zeros:6"), &["no runtime array"]);
    assert_fails(size("vec4 x[];", "zeros:18446744073709551615"), &["above the limit"]);
    assert_eq!(read::<u8>(&job(&declaring("uint a, b;"), &["B=[1,2]", "b=zeros"]).unwrap(), "B"), [1, 0]);
}

#[test]
fn random_numbers_repeat_stay_in_range_and_differ_between_resources() {
    let pipeline = declaring("int8_t a[999]; int8_t b[999]; float16_t c[9999]; double d[];");
    let random = || job(&pipeline, &["a=random::-2..3", "b=random", "c=random", "d=random:999:-1e308..1e308"]).unwrap();
    let (first, again) = (random(), random());
    assert!(read::<f64>(&first, "B") == read::<f64>(&again, "B"));
    let ends = |name| {
        read::<f64>(&first, name).iter().fold((f64::MAX, f64::MIN), |(low, high), &it| (it.min(low), it.max(high)))
    };
    assert_eq!(ends("a"), (-2.0, 2.0));
    assert!(matches!((ends("b"), ends("c")), ((..-120.0, 120.0..), (0.0..0.01, 0.99..1.0))));
    assert!(matches!(ends("d"), (-1e308..-1e307, 1e307..1e308)));

    let twins = job(&declaring("uint a[4], b[4];"), &["a=random", "b=random"]).unwrap();
    assert_ne!(read::<u32>(&twins, "a"), read::<u32>(&twins, "b"));
    for (block, source) in
        [("uint x;", "random::-1..5"), ("int x;", "random::0.2..0.8"), ("float16_t x;", "random::0..1e6")]
    {
        assert_fails(filled(block, source), &["range"]);
    }
}

#[test]
fn malformed_sources_are_refused_when_parsed() {
    for source in ["", "zeros:x", "zeros:-1", "random:4:5", "random:4:5..5", "random:4:nan..1", "[1,2", "{size:1}"] {
        assert!(source.parse::<Input>().is_err(), "{source}");
    }
    assert!(matches!("zeros.bin".parse(), Ok(Input::File(_))) && matches!("C:\\a.npy".parse(), Ok(Input::File(_))));
}

#[test]
fn a_long_list_shows_its_ends() {
    let numbers: Vec<i32> = (0..2000).collect();
    let text =
        declaring("int x[];").job().input("x", &numbers).build().unwrap().output("x").unwrap().summary().unwrap();
    assert!(
        text.starts_with("[0, 1, ") && text.contains("15, ... 1968 more ..., 1984") && text.ends_with("1999]"),
        "{text}"
    );
}
