//! Any text parses or is refused at one of its lines, and what parses is the same script once it has been printed.
#![no_main]

use lanecraft_amber::{Code, Script, parse, print};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let script = match parse(&text) {
        Ok(script) => script,
        Err(error) => {
            assert!((1..=text.split('\n').count()).contains(&(error.line as usize)), "line {}: {error}", error.line);
            return;
        }
    };
    // The printer refuses names and text that it cannot write safely.
    let Ok(printed) = print(&script) else { return };
    let again = parse(&printed).unwrap_or_else(|error| panic!("line {}: {error}\n{printed}", error.line));
    assert_eq!(essence(again), essence(script), "{printed}");
});

/// Printing moves lines, and puts each `END` on a line of its own.
fn essence(mut script: Script) -> String {
    let inline =
        script.shaders.iter_mut().filter_map(|it| if let Code::Inline(it) = &mut it.code { Some(it) } else { None });
    inline.chain(script.virtual_files.values_mut()).for_each(|it| it.text.truncate(it.text.trim_end().len()));
    format!("{script:?}").split("line: ").map(|part| part.trim_start_matches(|it: char| it.is_ascii_digit())).collect()
}
