//! Errors name the user's line and cause.

use crate::*;

#[test]
fn an_undefined_macro_suggests_a_define() {
    for line in [
        "shared FLOAT tile[SIZE];",
        "layout(binding = 1) buffer C {FLOAT data[];};",
        "void f() { FLOAT y = 1; }",
        "void f() { x = uint(FLOAT(1)); }",
    ] {
        let error = error_of(build(&format!("{HEAD}{line}\nvoid main() {{}}"), &Options::default()));
        assert_eq!((error.locations[0].line, error.locations[0].text.as_deref()), (4, Some(line)));
        assert!(error.help[0].contains("-D FLOAT="), "{error}");
    }
    let typo = error_of(build(&format!("{HEAD}void main() {{ x = count; }}"), &Options::default()));
    assert!(typo.help.is_empty() && typo.message == "`count`: undeclared identifier", "{typo}");
}

#[test]
fn a_shader_inside_a_script_has_the_scripts_lines() {
    let in_script = |text: String| {
        compile(&Source::new("C:\\a \"b\": 'é.amber", text).starting_at(20), &Options::default(), &Cache::off())
    };
    let error = error_of(in_script(format!("{HEAD}#error no type")));
    assert_eq!((error.locations[0].line, error.locations[0].text.as_deref()), (23, Some("#error no type")));
    let compiled = in_script(format!("{HEAD}void main() {{ x = 1; }}")).unwrap();
    assert_eq!(lines(&compiled)[0], "C:\\a \u{fffd}b\u{fffd}: 'é.amber:23");
}

#[test]
fn errors_without_a_line_name_the_file() {
    for (text, cause) in
        [("", "void main()"), ("#version 999\nvoid main() {}", "version"), ("\u{3}\u{2}#\u{7}\0", "NUL")]
    {
        let text = build(text, &Options::default()).unwrap_err().to_string();
        assert!(text.contains("test.comp") && text.contains(cause), "{text}");
    }
}

#[test]
fn a_define_cannot_add_lines() {
    for (name, value) in [("A", "1\n#error"), ("A", "1\\"), ("1A", ""), ("", "1"), ("A B", "")] {
        assert!(matches!(build("void main() {}", &Options::default().define(name, value)), Err(Error::Define { .. })));
    }
}

#[test]
fn warnings_come_with_the_module() {
    let text = "#version 450\n#extension GL_XYZ_include_nothing_known : enable\n// include\nvoid main() {}";
    let notes = build(text, &Options::default()).unwrap().notes;
    assert_eq!(notes.len(), 1, "{notes:?}");
    assert_eq!(notes[0].locations[0].line, 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_shader_that_swamps_glslang_leaves_other_threads_and_later_compiles_alone() {
    let level = |n: u32| {
        let (before, parts) = (n - 1, vec![format!("c{}", n - 1); 64].join(","));
        format!("struct S{n} {{ S{before} a[64]; }}; const S{n} c{n} = S{n}(S{before}[]({parts}));\n")
    };
    let levels: String = (1..=4).map(level).collect();
    let bomb = format!("{HEAD}struct S0 {{ dmat4 a; }}; const S0 c0 = S0(dmat4(1));\n{levels}void main() {{}}");
    let compiles = |value: u32| {
        let compiled = build(&format!("{HEAD}void main() {{ x = {value}u; }}"), &Options::default());
        assert!(has_constant(&compiled.unwrap(), value));
    };
    std::thread::scope(|scope| {
        (0..4).for_each(|thread| drop(scope.spawn(move || (0..10).for_each(|round| compiles(100 * thread + round)))));
        assert!(matches!(build(&bomb, &Options::default()), Err(Error::Stopped { tool: "glslang", .. })));
    });
    compiles(7);
}
