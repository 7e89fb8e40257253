//! `debugPrintfEXT` on the CPU devices.

use lanecraft::{Device, Dispatch, Message};

use crate::{compile, host_devices};

fn messages(device: &Device, glsl: &str, groups: [u32; 3]) -> Vec<Message> {
    compile(device, glsl).dispatch(&Dispatch { groups, ..Default::default() }).unwrap().messages
}

#[test]
fn specifiers_format_as_in_c() {
    let cases = [
        (r#""100%% plain""#, "100% plain"),
        (r#""%d %i %u", -5, 7, 0xffffffffu"#, "-5 7 4294967295"),
        (r#""%x %X %o %08x", 255, 255, 8, 0xbeef"#, "ff FF 10 0000beef"),
        (r#""[%5d] [%-5d] [%+d]", 42, 42, 42"#, "[   42] [42   ] [+42]"),
        (r#""%f %.2f %8.3f", 1.5, -0.126, 3.14159"#, "1.500000 -0.13    3.142"),
        (r#""%e %.1E", 1234.5, 0.00025"#, "1.234500e+03 2.5E-04"),
        (r#""%g %g %g", 0.5, 100000.0, 1e10"#, "0.5 100000 1e+10"),
        (r#""%lu %lx", 0xffffffffffffffffUL, 0x123456789abUL"#, "18446744073709551615 123456789ab"),
        (r#""%v3d; %1.1v2f", ivec3(1, -2, 3), vec2(0.5, 2)"#, "1, -2, 3; 0.5, 2.0"),
    ];
    let calls: String = cases.iter().map(|(arguments, _)| format!("debugPrintfEXT({arguments});\n")).collect();
    for device in host_devices() {
        let messages = messages(&device, &format!("void main() {{\n{calls}}}"), [1; 3]);
        let texts: Vec<_> = messages.iter().map(|message| &message.text).collect();
        assert_eq!(texts, cases.map(|(_, text)| text), "{}", device.name());
        assert_eq!(messages[1].location.as_ref().map(|at| (at.file.as_str(), at.line)), Some(("test.comp", 8)));
    }
}

#[test]
fn no_message_is_lost_and_the_order_is_the_same_on_both_engines() {
    let glsl = r#"layout(local_size_x = 25, local_size_y = 2) in;
        void main() {
            uvec3 id = gl_GlobalInvocationID;
            for (uint k = 0; k < id.x % 3; ++k) debugPrintfEXT("%u %u %u", id.x, id.y, k);
            barrier();
            debugPrintfEXT("%u %u end", id.x, id.y);
        }"#;
    let mut runs: Vec<_> = host_devices().iter().map(|device| messages(device, glsl, [120, 3, 1])).collect();
    assert!(runs.iter().all(|run| *run == runs[0]));
    let mut by_invocation = runs.swap_remove(0);
    by_invocation.sort_by_key(|message| message.invocation);
    let of_invocation = |[x, y]: [u32; 2]| {
        let steps = (0..x % 3).map(|k| k.to_string()).chain(["end".to_owned()]);
        steps.map(move |step| ([x, y, 0], [x / 25, y / 2, 0], format!("{x} {y} {step}")))
    };
    let expected = (0..3000).flat_map(|x| (0..6).map(move |y| [x, y])).flat_map(of_invocation);
    assert!(by_invocation.into_iter().map(|it| (it.invocation, it.workgroup, it.text)).eq(expected));
}
