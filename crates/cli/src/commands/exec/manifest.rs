//! Finds the driver's library, and gives it a manifest.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use lanecraft::{Diagnostic, Error, Result};

/// Relative to the command: where an installation keeps it, where Cargo builds it, and where a copy may be put.
const FOLDERS: [&str; 3] = ["../lib/lanecraft", "deps", "."];

fn library_name() -> String {
    format!("{DLL_PREFIX}lanecraft_driver{DLL_SUFFIX}")
}

/// `None` if there is no driver.
pub fn path() -> Result<Option<PathBuf>> {
    let command = std::env::current_exe().unwrap_or_default();
    let candidates = FOLDERS.iter().filter_map(|folder| Some(command.parent()?.join(folder).join(library_name())));
    let Some(library) = candidates.into_iter().find_map(|path| path.canonicalize().ok()) else { return Ok(None) };
    let beside = library.with_file_name("lanecraft_icd.json");
    let Err(cause) = keep(&beside, &lanecraft_driver::manifest(&format!("./{}", library_name()))) else {
        return Ok(Some(beside));
    };
    // The library's folder may be another user's.
    let own = dirs::cache_dir()
        .map(|cache| cache.join("lanecraft/manifests").join(beside.strip_prefix("/").unwrap_or(&beside)));
    let own = own.filter(|own| keep(own, &lanecraft_driver::manifest(&library.to_string_lossy())).is_ok());
    own.map(Some).ok_or(Error::Write { path: beside, cause })
}

/// Another process may be reading the file.
fn keep(path: &Path, text: &str) -> io::Result<()> {
    if std::fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes()) {
        return Ok(());
    }
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let readable = std::os::unix::fs::PermissionsExt::from_mode(0o644);
    let mut file = tempfile::Builder::new().permissions(readable).tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    Ok(file.persist(path).map(drop)?)
}

pub fn missing() -> Diagnostic {
    let name = library_name();
    Diagnostic::error(format!("the Vulkan driver, {name}, is not beside this command or in ../lib/lanecraft from it"))
        .with_help("`cargo install` cannot bring it. The wheel and the release archive have it")
        .with_help(format!(
            "or run `cargo build --release` in lanecraft's source, and copy target/release/{name} there"
        ))
}
