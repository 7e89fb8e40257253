//! Turns glslang's log into diagnostics. Its lines read `ERROR: FILE:LINE: 'TOKEN' : REASON`.

use lanecraft_report::{Diagnostic, Location, Severity, Source, Sources};

use crate::Options;
use crate::prelude::in_identifier;

/// Each prefix of glslang's, and of its SPIR-V back end.
const PREFIXES: [(&str, Severity); 6] = [
    ("ERROR: ", Severity::Error),
    ("INTERNAL ERROR: ", Severity::Error),
    ("UNIMPLEMENTED: ", Severity::Error),
    ("WARNING: ", Severity::Warning),
    ("error: ", Severity::Error),
    ("Missing functionality: ", Severity::Error),
];

/// The `GL_EXT_shader_subgroup_extended_types_*` extension for lack of which the compile failed.
pub(crate) fn missing_extended_types(log: &str) -> Option<String> {
    let name = log.split_once("required extension not requested: ")?.1.split_whitespace().next()?;
    name.starts_with("GL_EXT_shader_subgroup_extended_types_").then(|| name.to_owned())
}

pub(crate) fn diagnostics(log: &str, shader: &Source, sources: &Sources, options: &Options) -> Vec<Diagnostic> {
    let mut diagnostics: Vec<Diagnostic> = vec![];
    for line in log.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let parsed = PREFIXES.iter().find_map(|&(prefix, severity)| Some((severity, line.strip_prefix(prefix)?)));
        match (parsed, diagnostics.last_mut()) {
            // glslang gives up at its first error, and what it says on the way out follows from that one.
            (Some(_), Some(last)) if last.severity == Severity::Error => break,
            (Some((severity, text)), _) => {
                let diagnostic = diagnostic(severity, text, shader, sources, options);
                // The preprocessor and the parser both warn of a directive.
                if !diagnostics.contains(&diagnostic) {
                    diagnostics.push(diagnostic);
                }
            }
            // Such as the list after "Possible extensions include:".
            (None, Some(last)) => last.message += &format!(" {line}"),
            (None, None) => diagnostics.push(Diagnostic::new(Severity::Warning, line)),
        }
    }
    diagnostics
}

fn diagnostic(severity: Severity, text: &str, shader: &Source, sources: &Sources, options: &Options) -> Diagnostic {
    let Some((file, line, token, reason)) = split(text) else {
        let reason = match options.entry.as_deref().unwrap_or("main") {
            entry if text.contains("Missing entry point") => format!("there is no function `void {entry}()`"),
            _ => text.to_owned(),
        };
        return Diagnostic::new(severity, format!("{}: {reason}", shader.file));
    };
    // Until our first `#line`, the shader is string number 0.
    let location = match file {
        "0" => shader.locate(shader.first_line.saturating_add(line.saturating_sub(1))),
        _ => sources.locate(file, line),
    };
    let message = match (token, reason.split_once(" for header name: ")) {
        ("#include", Some((ours, _))) => ours.to_owned(),
        // That is bison's word for a full stack.
        ("", _) if reason.starts_with("memory exhausted") => "this nests too deeply for glslang".to_owned(),
        ("", _) => reason.to_owned(),
        _ => format!("`{token}`: {reason}"),
    };
    let diagnostic = Diagnostic::new(severity, message);
    match missing_macro(token, reason, &location).filter(|name| !options.defines.contains_key(name)) {
        Some(name) => diagnostic
            .with_help(format!("if `{name}` is a macro that your build defines, add -D {name}=VALUE"))
            .at([location.focused(name)]),
        None => diagnostic.at([location.focused(token)]),
    }
}

fn split(text: &str) -> Option<(&str, u32, &str, &str)> {
    text.match_indices(": '").find_map(|(position, separator)| {
        let (file, line) = text[..position].rsplit_once(':')?;
        let (token, reason) = text[position + separator.len()..].split_once("' :")?;
        Some((file, line.parse().ok()?, token, reason.trim()))
    })
}

/// The name in capitals that the error is about.
fn missing_macro(token: &str, reason: &str, location: &Location) -> Option<String> {
    let like_macro = |name: &str| {
        name.contains(|letter: char| letter.is_ascii_uppercase())
            && !name.contains(|letter: char| letter.is_lowercase())
    };
    if reason.starts_with("undeclared identifier") || reason.starts_with("no matching overloaded function") {
        return like_macro(token).then(|| token.to_owned());
    }
    // An unknown type is a syntax error that names no token, but there it is a word that another word follows.
    let words: Vec<&str> = location.text.as_deref()?.split("//").next()?.split_whitespace().collect();
    let before_words = words.windows(2).filter(|pair| pair[1].starts_with(in_identifier));
    let mut types = before_words.filter_map(|pair| pair[0].rsplit(|character| !in_identifier(character)).next());
    types.find(|name| like_macro(name) && reason.contains("unexpected IDENTIFIER")).map(str::to_owned)
}
