//! `exec --check` on faults within a dispatch.

use crate::gpu::{Gpu, with_arguments};
use crate::run_case;

pub const RACE: &str = "layout(local_size_x = 64) in; shared uint tile[64];
void main() { tile[ID] = a[ID];
    a[ID] = tile[63 - ID]; }";

pub fn run_thrice(gpu: &Gpu, code: &[u32]) {
    let buffer = gpu.buffer(&Vec::from_iter(0..64));
    for _ in 0..3 {
        gpu.run(|cmd| gpu.dispatch(cmd, gpu.pipeline(code, Default::default()), &[&buffer], 0, 1));
    }
}

/// What a module says of where it came from.
#[derive(Clone, Copy)]
enum Origin {
    Nothing,
    Lines,
    /// As `glslang -g` gives.
    LinesAndText,
}

fn compile(shader: &str, origin: Origin) -> Vec<u32> {
    let [source, string, line, no_line] = [3, 7, 8, 317];
    let code = with_arguments(shader);
    let (mut kept, mut rest, mut file) = (code[..5].to_vec(), &code[5..], None);
    while let Some(&first) = rest.first() {
        let (opcode, words) = (first & 0xffff, rest.split_off(..first as usize >> 16).unwrap());
        file = file.or((opcode == string).then(|| words[1]));
        match origin {
            Origin::Nothing if [source, string, line, no_line].contains(&opcode) => {}
            Origin::LinesAndText if opcode == source => {
                let text: Vec<u32> = bytemuck::pod_collect_to_vec(format!("{}{shader}\0", "\n".repeat(7)).as_bytes());
                kept.extend([(4 + text.len() as u32) << 16 | source, words[1], words[2], file.unwrap()]);
                kept.extend(text);
            }
            _ => kept.extend(words),
        }
    }
    kept
}

#[test]
fn each_finding_is_shown_once() {
    let past_the_end = "layout(local_size_x = 64) in; void main() { a[ID + 1] = 0; }";
    let takes_32 = "layout(local_size_x = 32) in; void main() { if (subgroupElect()) a[0] = ID; }";
    let cases: [(&str, &str, Origin, &[&str]); 6] = [
        ("", RACE, Origin::LinesAndText, &["error[data-race]", "a[ID] = tile[63 - ID];", "dispatch: 1"]),
        ("", RACE, Origin::Lines, &["test.comp:9", "test.comp:10", "reads it", "writes it"]),
        ("", RACE, Origin::Nothing, &["error[data-race]", "OpStore", "OpLoad"]),
        ("", past_the_end, Origin::Lines, &["error[out-of-bounds]", "test.comp:8"]),
        ("--subgroup-size 8", takes_32, Origin::Lines, &["error[data-race]"]),
        ("--subgroup-size 32", takes_32, Origin::Lines, &[]),
    ];
    for (index, (options, shader, origin, words)) in cases.into_iter().enumerate() {
        let program = |gpu: &Gpu| run_thrice(gpu, &compile(shader, origin));
        let Some(finished) = run_case(&index.to_string(), &format!("--check {options}"), program) else { continue };
        let errors = usize::from(!words.is_empty());
        let summary = ["checked 3 dispatches: no findings", "checked 3 dispatches: 1 error, 0 notes"][errors];
        let stderr = finished.expect(errors as i32, words).expect(errors as i32, &[summary]).stderr;
        assert_eq!(stderr.matches("error[").count(), errors, "{stderr}");
    }
}

#[test]
fn a_kind_may_be_allowed() {
    let finished = run_case("only", "--check --allow data-race", |gpu| run_thrice(gpu, &with_arguments(RACE)));
    finished.map(|finished| finished.expect(0, &["no findings"]));
}

#[test]
fn a_checked_dispatch_gives_its_results() {
    let finished = run_case("only", "--check", crate::pipelines::run_with_every_constant);
    finished.map(|finished| finished.expect(0, &["checked 1 dispatch: no findings"]));
}

#[test]
fn a_check_of_no_dispatch_fails() {
    let Some(finished) = run_case("only", "--check", |gpu| gpu.run(|_| ())) else { return };
    assert!(!finished.expect(1, &["checked 0 dispatches"]).stderr.contains("never used"));
}
