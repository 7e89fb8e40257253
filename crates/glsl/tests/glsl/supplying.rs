//! Options, and what is supplied where a shader leaves it out.

use crate::*;

const STRICT: fn() -> Options = || Options { strict: true, ..Options::default() };

#[test]
fn a_missing_version_is_supplied_without_moving_lines() {
    let text = "layout(binding = 0) buffer B { uint x; };\nvoid main() {\n    x = __VERSION__ + VULKAN;\n}";
    let compiled = build(text, &Options::default()).unwrap();
    assert!(has_constant(&compiled, 550));
    assert!(lines(&compiled).contains(&"test.comp:3".to_owned()));
    assert!(compiled.notes[0].message.contains("#version 450"));
    assert!(error_of(build(text, &STRICT())).message.contains("#version"));
}

#[test]
fn the_shaders_own_version_is_found_after_comments() {
    let text = "// #version 100\n/* #version 110\n*/ # version 460 core /* two\nlines */\n\
                layout(binding = 0) buffer B { uint x; };\nvoid main() { x = __VERSION__; }";
    let compiled = build(text, &STRICT()).unwrap();
    assert!(has_constant(&compiled, 460) && compiled.notes.is_empty());
    assert!(lines(&compiled).iter().all(|line| line == "test.comp:6"));
    build("#version 310 es\nvoid main() {}", &STRICT()).unwrap();
}

#[test]
fn only_the_extended_types_in_use_are_enabled() {
    let text = "#version 450\n#extension GL_KHR_shader_subgroup_arithmetic : require\n\
                #extension GL_EXT_shader_explicit_arithmetic_types : require\n\
                void main() { subgroupAdd(int8_t(1)); subgroupAdd(float16_t(1)); }";
    let notes = build(text, &Options::default()).unwrap().notes;
    assert_eq!(notes.len(), 1);
    assert!(notes[0].message.ends_with("_types_int8, GL_EXT_shader_subgroup_extended_types_float16"), "{}", notes[0]);
    assert!(error_of(build(text, &STRICT())).message.contains("GL_EXT_shader_subgroup_extended_types_int8"));
}

#[test]
fn defines_expand_once() {
    let options = Options::default().define("TWICE(v)", "(2 * v)").define("x", "x + 1234");
    let text = "#version 450 // include\nconst uint y = TWICE(21);\n#undef x\nvoid main() { uint x = y; }";
    let compiled = build(text, &options).unwrap();
    assert!(has_constant(&compiled, 42) && !has_constant(&compiled, 1234));
}

#[test]
fn any_function_may_be_the_entry_point() {
    let text = format!("{HEAD}void other() {{ x = 111; }}\nvoid main() {{ x = 222; }}");
    let entry = |name: &str| build(&text, &Options { entry: Some(name.into()), ..Options::default() });
    let compiled = entry("other").unwrap();
    assert!(has_constant(&compiled, 111) && !has_constant(&compiled, 222));
    assert!(bytemuck::cast_slice::<_, u8>(&operands(&compiled.words, 15)[0][2..]).starts_with(b"other\0"));
    assert!(error_of(entry("absent")).message.contains("void absent()"));
}

#[test]
fn the_target_environment_sets_the_spirv_version() {
    for (name, minor) in [("vulkan1.0", 0), ("vulkan1.1", 3), ("vulkan1.1spv1.4", 4), ("spv1.2", 2), ("spirv1.5", 5)] {
        let options = Options { target_env: Some(name.parse().unwrap()), ..Options::default() };
        assert_eq!(build("void main() {}", &options).unwrap().words[1], 0x1_0000 | minor << 8, "{name}");
    }
    assert_eq!(build("void main() {}", &Options::default()).unwrap().words[1], 0x1_0600);
    assert!("opengl".parse::<lanecraft_glsl::TargetEnv>().unwrap_err().to_string().contains("vulkan1.0"));
}

#[test]
fn files_as_people_save_them_give_the_same_module() {
    let clean = format!("{HEAD}// cafe\n#define TWO \\\n 2\nvoid main() {{\n    x = TWO;\n}}\n");
    let words = |bytes: &[u8]| compile(&Source::decode("a.comp", bytes), &STRICT(), &Cache::off()).unwrap().words;
    let latin1 = clean.replace("cafe", "café").chars().map(|character| character as u8).collect();
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts =
        [format!("\u{feff}{clean}"), clean.replace('\n', "\r\n"), clean.replace("cafe", "咖啡"), clean.trim().into()];
    for bytes in texts.map(String::into_bytes).into_iter().chain([latin1, utf16]) {
        assert_eq!(words(&bytes), words(clean.as_bytes()), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_generated_expression_of_many_terms_compiles() {
    let text = format!("{HEAD}void main() {{ x = {}1; }}", "x + ".repeat(50_000));
    assert_eq!(operands(&build(&text, &STRICT()).unwrap().words, 128).len(), 50_000);
}
