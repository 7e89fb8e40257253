//! Diagnostics as users read them, and as programs do.

use lanecraft_report::{Diagnostic, Source, Sources, Style};
use serde_json::json;

fn race() -> Diagnostic {
    let source = Source::new("sum.comp", "void main() {\r\n    tile[i] = x;\r\n    y = tiles + tile[0];\r\n}");
    Diagnostic::error("`tile` is read while it is written")
        .with_kind("data-race")
        .at([source.locate(2).labelled("written here"), source.locate(3).focused("tile").labelled("read here")])
        .with_detail("count", 63)
        .with_help("put barrier() between them")
}

#[test]
fn text_underlines_each_line_or_its_word() {
    let text = race().to_string();
    for expected in [
        "error[data-race]: `tile` is read while it is written\n --> sum.comp:2:5\n",
        "2 |     tile[i] = x;\n  |     ^^^^^^^^^^^^ written here\n",
        "3 |     y = tiles + tile[0];\n  |                 ---- read here\n",
        "= count: 63\n",
        "= help: put barrier() between them",
    ] {
        assert!(text.contains(expected), "{expected:?} is not in\n{text}");
    }
}

#[test]
fn json_has_the_documented_fields() {
    let value = serde_json::to_value(race()).unwrap();
    assert_eq!(
        [&value["kind"], &value["severity"], &value["count"]],
        [&json!("data-race"), &json!("error"), &json!(63)]
    );
    assert_eq!(
        value["locations"][0],
        json!({"file": "sum.comp", "line": 2, "text": "    tile[i] = x;", "label": "written here"})
    );
}

#[test]
fn lines_are_those_of_the_enclosing_file() {
    let parts = [Source::new("a.amber", "one\ntwo").starting_at(10), Source::new("a.amber", "three").starting_at(30)];
    let sources: Sources = parts.into_iter().collect();
    let text = |file, line| sources.locate(file, line).text;
    assert_eq!([text("a.amber", 11).unwrap(), text("a.amber", 30).unwrap()], ["two", "three"]);
    assert_eq!([text("a.amber", 0), text("a.amber", 12), text("b.amber", 11)], [None, None, None]);
    assert!(Diagnostic::error("gone").at([sources.locate("b.amber", 7)]).to_string().contains("b.amber:7"));
}

#[test]
fn users_text_cannot_steer_the_terminal() {
    let hostile = "é\u{1b}[2J\u{9b}31m\r\u{202e}x";
    let location = Source::new(hostile, hostile).locate(1).labelled(hostile).focused("x");
    let diagnostic = Diagnostic::error(hostile).at([location]).with_help(hostile).with_detail(hostile, hostile);
    let text = diagnostic.render(Style::Plain);
    assert!(!text.contains(['\u{1b}', '\u{9b}', '\r', '\u{202e}']), "{text:?}");
}

#[test]
fn a_blank_line_can_be_quoted() {
    let location = Source::new("a.comp", "   \n").locate(1).focused("");
    assert!(Diagnostic::error("unexpected end").at([location]).to_string().contains("a.comp:1"));
}

#[test]
fn decoding_drops_the_byte_order_mark() {
    assert_eq!(Source::decode("a", b"\xef\xbb\xbfx // \xe9").text, "x // \u{fffd}");
    assert_eq!(Source::decode("a", b"\xff\xfex\0").text, "x");
}
