//! Keeps compiled shaders on disk, since a process's first compile spends 125 ms on glslang's built-in tables.
//!
//! Which files a shader includes is known only after compiling it. So an entry lists each `#include` with a hash of
//! what it found, and is used only if asking again finds the same. That also notices a new file that hides an old one.

use lanecraft_cache::{Cache, Key};
use serde::{Deserialize, Serialize};

use crate::glslang;
use crate::include::{Includer, Trace};

/// All that a successful compile gives.
#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    #[serde(skip)]
    pub words: Vec<u32>,
    pub log: String,
    pub supplied_extensions: Vec<String>,
    pub includes: Trace,
}

pub(crate) fn key(input: &glslang::Input<'_>) -> Key {
    let (version, target_env) = (glslang::version(), input.target_env.to_string());
    Key::new("glsl", &[&version, &target_env, input.file, input.entry, &input.code].map(str::as_bytes))
}

/// On a hit, `includer` has read every file that the shader includes.
pub(crate) fn load(cache: &Cache, key: &Key, includer: &mut Includer<'_>) -> Option<Entry> {
    let bytes = cache.get(key)?;
    let (description, words) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n')? + 1);
    let entry: Entry = serde_json::from_slice(description).ok()?;
    for (request, _) in &entry.includes {
        includer.include(request.clone()).ok()?;
    }
    (includer.trace == entry.includes).then(|| Entry { words: bytemuck::pod_collect_to_vec(words), ..entry })
}

/// Writes a line of JSON, then the words.
pub(crate) fn store(cache: &Cache, key: &Key, entry: &Entry) {
    if let Ok(description) = serde_json::to_vec(entry) {
        cache.put(key, &[&description[..], b"\n", bytemuck::cast_slice(&entry.words)].concat());
    }
}
