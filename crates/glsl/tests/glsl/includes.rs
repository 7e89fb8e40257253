//! `#include`, and the cache's view of it.

use std::fs;
use std::path::Path;

use crate::*;

fn write(folder: &Path, name: &str, text: &str) {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn shader_in(folder: &Path, include: &str) -> Source {
    let text = format!("{HEAD}#include {include}\nvoid main() {{\n    x = value();\n}}");
    Source::new(folder.join("main.comp").to_str().unwrap(), text)
}

#[test]
fn nested_includes_keep_their_own_names_and_lines() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "my lib/a.glsl", "\u{feff}#include \"b.glsl\"\r\n\r\nuint value() { return B + x; }");
    write(folder.path(), "my lib/b.glsl", "#define B 77\n");
    let compiled =
        compile(&shader_in(folder.path(), "\"my lib\\a.glsl\""), &Options::default(), &Cache::off()).unwrap();
    assert!(has_constant(&compiled, 77));
    let lines = lines(&compiled);
    assert!(
        ["my lib/a.glsl:3", "main.comp:6"].iter().all(|end| lines.iter().any(|line| line.ends_with(end))),
        "{lines:?}"
    );
    let quoted = compiled.sources.locate(folder.path().join("my lib/a.glsl").to_str().unwrap(), 3);
    assert_eq!(quoted.text.unwrap(), "uint value() { return B + x; }");
}

#[test]
fn virtual_files_include_each_other_and_report_their_scripts_lines() {
    let with_inner = |inner: &str| {
        let files = [("lib/outer.h", 10, "#include \"../lib/./inner.h\"\n"), ("lib/inner.h", 20, inner)];
        let files = files.map(|(path, line, text)| (path.to_owned(), Source::new("t.amber", text).starting_at(line)));
        let options = Options { virtual_files: files.into(), ..Options::default() };
        compile(&shader_in(Path::new("elsewhere"), "\"lib/outer.h\""), &options, &Cache::off())
    };
    assert!(has_constant(&with_inner("uint value() { return 88; }").unwrap(), 88));
    let location = error_of(with_inner("\noops;")).locations.remove(0);
    assert_eq!((&*location.file, location.line, location.text.as_deref()), ("t.amber", 21, Some("oops;")));
}

#[test]
fn missing_and_endless_includes_are_errors() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "twice.h", "#include \"twice.h\"\n#include \"twice.h\"\n");
    let error = |include| error_of(compile(&shader_in(folder.path(), include), &Options::default(), &Cache::off()));
    assert_eq!(error("\"absent.h\"").message, "cannot find absent.h: name its folder with -I");
    assert_eq!(error("<twice.h>").locations[0].line, 4);
    assert!(error("\"twice.h\"").message.contains("include guard"));
}

#[test]
fn the_cache_follows_included_files() {
    let (folder, cache_folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let cache = Cache::in_folder(cache_folder.path());
    let options = Options { include_dirs: vec![folder.path().join("lib")], ..Options::default() };
    let shader = shader_in(folder.path(), "\"value.h\"");
    // The last file hides the one that the others changed.
    for (file, value) in [("lib/value.h", 101), ("lib/value.h", 102), ("value.h", 103)] {
        write(folder.path(), file, &format!("#extension GL_unknown : warn\nuint value() {{ return {value}; }}"));
        let [first, again] = [(); 2].map(|()| compile(&shader, &options, &cache).unwrap());
        assert!(has_constant(&first, value) && !first.notes.is_empty());
        assert_eq!((first.words, first.notes, first.sources), (again.words, again.notes, again.sources));
    }
    assert_eq!(fs::read_dir(cache_folder.path()).unwrap().count(), 1);
    fs::remove_file(folder.path().join("value.h")).unwrap();
    fs::remove_file(folder.path().join("lib/value.h")).unwrap();
    assert!(compile(&shader, &options, &cache).is_err());
}
