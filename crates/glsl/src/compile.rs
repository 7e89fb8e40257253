//! GLSL to SPIR-V: through the cache, supplying the extensions that engines prepend.

use lanecraft_cache::Cache;
use lanecraft_report::{Diagnostic, Source, Sources};

use crate::cached::{self, Entry};
use crate::include::Includer;
use crate::prelude::{Prelude, quotable};
use crate::{Error, Options, glslang, log};

/// For a shader, and again for all that it includes.
pub(crate) const MAX_GLSL_BYTES: usize = 16 << 20;

/// A compiled shader.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The module, with names and `OpLine`s.
    pub words: Vec<u32>,
    /// What was supplied, and glslang's warnings.
    pub notes: Vec<Diagnostic>,
    /// The files that the `OpLine`s name.
    pub sources: Sources,
}

/// Compiles a GLSL compute shader. `#include "..."` first looks in the folder of `source.file`.
pub fn compile(source: &Source, options: &Options, cache: &Cache) -> Result<Compiled, Error> {
    Error::unless_within(&source.file, source.text.len(), MAX_GLSL_BYTES)?;
    let prelude = Prelude::new(source, options)?;
    let file = quotable(&source.file);
    let input = |extensions: &[String]| glslang::Input {
        code: prelude.code(extensions),
        version: prelude.version(),
        file: &file,
        entry: options.entry.as_deref().unwrap_or("main"),
        target_env: options.target_env.unwrap_or_default(),
    };
    let finish = |entry: Entry, includer: &Includer<'_>| {
        let sources = includer.sources();
        let mut notes = Vec::from_iter(prelude.note.clone());
        if !entry.supplied_extensions.is_empty() {
            let names = entry.supplied_extensions.join(", ");
            notes.push(Diagnostic::note(format!("{file} uses extensions that it does not enable: enabling {names}")));
        }
        notes.extend(log::diagnostics(&entry.log, source, &sources, options));
        if entry.words.is_empty() {
            Err(Error::Source(notes))
        } else {
            Ok(Compiled { words: entry.words, notes, sources })
        }
    };

    let key = cached::key(&input(&[]));
    let mut includer = Includer::new(source, options);
    if let Some(entry) = cached::load(cache, &key, &mut includer) {
        return finish(entry, &includer);
    }
    // These extensions also change GLSL's implicit conversions, so each is enabled only once glslang asks for it.
    let mut supplied_extensions = vec![];
    loop {
        let mut includer = Includer::new(source, options);
        let (glslang::Output { words, log }, includes) = glslang::run(&input(&supplied_extensions), &mut includer)?;
        match log::missing_extended_types(&log) {
            Some(name) if !options.strict && !supplied_extensions.contains(&name) => supplied_extensions.push(name),
            _ => {
                let entry = Entry { words, log, supplied_extensions, includes };
                if !entry.words.is_empty() {
                    cached::store(cache, &key, &entry);
                }
                return finish(entry, &includer);
            }
        }
    }
}
