//! Parsing and printing.

use lanecraft_amber::*;

const EVERYTHING: &str = include_str!("everything.amber");

/// A script's structure without its line numbers.
fn shape(script: &Script) -> String {
    format!("{script:#?}").lines().filter(|line| !line.trim_start().starts_with("line: ")).collect()
}

fn assert_round_trip(text: &str) -> Result<(), Box<dyn std::error::Error>> {
    let script = parse(text)?;
    assert_eq!(shape(&parse(&print(&script)?)?), shape(&script));
    Ok(())
}

#[test]
fn reads_values_as_written() {
    use Number::{Float, Int};
    let script = parse(EVERYTHING).unwrap();
    assert_eq!(script.timeout_ms, Some(256));
    let numbers =
        vec![Int(1), Float(-2.5), Float(0.5), Float(1e-7), Float(1.5e30), Int(255), Float(-f64::INFINITY), Float(12.0)];
    assert_eq!(script.buffer("numbers").unwrap().data, Some(Data::Values(numbers)));
    assert_eq!(script.buffer("wide").unwrap().data, Some(Data::Values(vec![Int(u64::MAX.into()), Int(-1)])));
    let Action::Expect { expectation: Expectation::Values { tolerances, values, .. }, .. } = &script.commands[2].action
    else {
        panic!("{:?}", script.commands[2]);
    };
    assert_eq!(tolerances, &[Tolerance::Percent(1.0), Tolerance::Absolute(0.5), Tolerance::Percent(2.0)]);
    assert_eq!(values, &[Float(-2.5), Float(0.5)]);
    let Element::Format(format) = &script.buffer("target").unwrap().data_type.element else { panic!() };
    let parts: Vec<_> = format.components.iter().map(|it| (it.channel, it.bits, it.encoding)).collect();
    assert_eq!(parts, [('D', 24, Encoding::Unorm), ('S', 8, Encoding::Uint)]);
}

#[test]
fn raw_text_ends_only_at_a_closing_end() {
    let file = &parse(EVERYTHING).unwrap().virtual_files["my lib/a#.glsl"];
    assert_eq!((file.line, file.text.lines().count()), (10, 3));
    let script = parse("#!amber\nSHADER compute s GLSL\nvoid main() {} END").unwrap();
    assert_eq!(script.shaders[0].code, Code::Inline(Text { line: 3, text: "void main() {}".into() }));
}

#[test]
fn a_long_line_of_ends_that_close_nothing_is_read_once() {
    let line = "END,".repeat(1 << 20);
    let script = parse(&format!("#!amber\nSHADER compute s GLSL\n{line}\nEND")).unwrap();
    assert!(matches!(&script.shaders[0].code, Code::Inline(text) if text.text.trim_end() == line));
}

#[test]
fn a_derived_pipeline_overrides_its_parent() {
    let script = parse(EVERYTHING).unwrap();
    let (parent, child) = (script.pipeline("parent").unwrap(), script.pipeline("child").unwrap());
    assert_eq!((parent.constants[&1].1, child.constants[&1].1), (Number::Int(4), Number::Int(8)));
    assert_eq!((child.constants[&2], child.subgroup), (parent.constants[&2], parent.subgroup));
    assert_eq!(child.bindings.len(), parent.bindings.len());
    let Bound::Buffers { descriptors, .. } = &child.bindings.last().unwrap().bound else { panic!() };
    assert_eq!(descriptors[0].buffer, "series");
}

#[test]
fn lines_count_through_text_continuations_and_crlf() {
    for text in [EVERYTHING.to_owned(), EVERYTHING.replace('\n', "\r\n")] {
        let lines: Vec<_> = text.lines().collect();
        let commands = parse(&text).unwrap().commands;
        let starts: Vec<_> = commands.iter().map(|it| &lines[it.line as usize - 1][..8]).collect();
        assert_eq!(starts[..4], ["RUN TIME", "REPEAT 2", "EXPECT n", "EXPECT w"]);
    }
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let declarations = "#!amber\nBUFFER b DATA_TYPE uint32 DATA 1 END\nSHADER compute s GLSL FILE s.comp\n";
    let pipeline = |line| format!("PIPELINE compute p\nATTACH s\n{line}\nEND");
    for (text, line, message) in [
        ("BUFER c".into(), 4, "found `BUFER`"),
        ("BUFFER b DATA_TYPE float DATA END".into(), 4, "already a buffer named `b`"),
        ("BUFFER c DATA_TYPE vec5<float> SIZE 1 FILL 0".into(), 4, "found `vec5<float>`"),
        ("BUFFER c DATA_TYPE R7_UINT SIZE 1 FILL 0".into(), 4, "expected a type"),
        ("BUFFER c DATA_TYPE float SIZE -1 FILL 0".into(), 4, "expected a number of elements, found `-1`"),
        ("BUFFER c DATA_TYPE float DATA\n1\n1,5 END".into(), 6, "expected a number or END, found `1,5`"),
        ("BUFFER c DATA_TYPE float DATA\n1 2".into(), 4, "this DATA has no END"),
        ("SHADER compute t GLSL\nvoid main() {}".into(), 4, "this SHADER has no END"),
        ("IMAGE i FORMAT R8_UINT DIM_3D WIDTH 1 HEIGHT 1".into(), 4, "DEPTH for DIM_3D"),
        ("RUN p 1 1 1".into(), 4, "no pipeline named `p`"),
        ("EXPECT b IDX 0 EQ".into(), 4, "expected a number, found the end of the line"),
        ("EXPECT b IDX 0 TOLERANCE 1 LT 2".into(), 4, "only EQ takes a TOLERANCE"),
        ("EXPECT b EQ_BUFFER b b".into(), 4, "expected the end of the line"),
        ("REPEAT 2\nREPEAT 2\nEND\nEND".into(), 5, "expected RUN, COPY, EXPECT or END"),
        ("PIPELINE compute p\nEND".into(), 4, "must ATTACH a shader"),
        (pipeline("BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0 OFFSET 4"), 6, "take an OFFSET"),
        (pipeline("BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_RANGE 4 4"), 6, "but has 2"),
        (pipeline("SUBGROUP s\nREQUIRED_SIZE 24\nEND"), 7, "a power of two"),
    ] {
        let error = parse(&format!("{declarations}{text}")).unwrap_err();
        assert!(error.line == line && error.to_string().contains(message), "{text}: line {}: {error}", error.line);
    }
    assert_eq!(parse("RUN p 1 1 1").unwrap_err().kind, ErrorKind::Header);
    assert!(parse("#!amber\rRUN p 1 1 1\r").unwrap_err().to_string().contains("CR alone"));
}

#[test]
fn other_languages_and_stages_are_unsupported_rather_than_wrong() {
    for (text, needs) in [
        ("#!amber\nSHADER vertex v PASSTHROUGH", "graphics"),
        ("#!amber\nPIPELINE graphics p", "graphics"),
        ("#!amber\nACCELERATION_STRUCTURE BOTTOM_LEVEL b", "ray tracing"),
        ("#!amber\nSHADER compute s HLSL", "HLSL"),
        ("[compute shader]\nvoid main() {}\n[test]\ncompute 1 1 1", "VkScript"),
    ] {
        assert_eq!(parse(text).unwrap_err().kind, ErrorKind::Unsupported(needs));
    }
}

#[test]
fn a_script_cut_anywhere_parses_or_fails_within_its_lines() {
    for end in 0..EVERYTHING.len() {
        if let Err(error) = parse(&EVERYTHING[..end]) {
            assert!((1..=EVERYTHING[..end].split('\n').count()).contains(&(error.line as usize)), "{end}: {error}");
        }
    }
}

#[test]
fn printing_keeps_every_option() {
    assert_round_trip(EVERYTHING).unwrap();
}

#[test]
fn printing_keeps_the_conformance_scripts() {
    let Some(root) = lanecraft_testing::shared("amber") else { return };
    let (mut paths, mut scripts) = (vec![root], 0);
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "amber") {
            assert_round_trip(&std::fs::read_to_string(&path).unwrap())
                .unwrap_or_else(|error| panic!("{path:?}: {error}"));
            scripts += 1;
        }
    }
    assert!(scripts > 250);
}

#[test]
fn printing_refuses_text_that_would_become_statements() {
    let mut script = parse(EVERYTHING).unwrap();
    script.shaders[0].code = Code::Inline(Text { line: 1, text: "END\nRUN parent 1 1 1\n".into() });
    assert_eq!(print(&script), Err(Unprintable::Text("inline".into())));
    script.shaders[0].name = "a\nRUN".into();
    assert_eq!(print(&script), Err(Unprintable::Name("a\nRUN".into())));
    let hiding = parse("#!amber\nBUFFER a DATA_TYPE float DATA 1 END\nSTRUCT float\n  int32 m\nEND\n").unwrap();
    assert_eq!(print(&hiding), Err(Unprintable::Name("float".into())));
}
