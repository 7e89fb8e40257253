//! Where to look for libLLVM. Only absolute folders are searched, so never the current one.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};

const SYSTEM_FOLDERS: [&str; 6] = [
    "/usr/lib64",
    "/usr/lib",
    "/usr/local/lib",
    "/opt/homebrew/opt/llvm/lib",
    "/usr/local/opt/llvm/lib",
    r"C:\Program Files\LLVM\bin",
];

/// The one that the user named.
pub(super) fn chosen() -> Option<PathBuf> {
    env::var_os("LANECRAFT_LIBLLVM").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// The candidates in order: beside the program, the system's, and the Rust toolchains'. The newest of each come first.
pub(super) fn candidates() -> impl Iterator<Item = PathBuf> {
    let places: [fn() -> Vec<PathBuf>; 3] = [own_package, system, rust_toolchains];
    places.into_iter().flat_map(|folders| {
        let mut libraries: Vec<_> =
            folders().iter().flat_map(|folder| entries(folder)).filter(|path| is_llvm(path)).collect();
        libraries.sort_by_key(|path| {
            (Reverse(major_version(path)), path.to_string_lossy().contains("nightly"), path.clone())
        });
        libraries
    })
}

fn own_package() -> Vec<PathBuf> {
    env::current_exe()
        .ok()
        .and_then(|program| Some(program.parent()?.parent()?.join("lib/lanecraft")))
        .into_iter()
        .collect()
}

fn system() -> Vec<PathBuf> {
    SYSTEM_FOLDERS
        .iter()
        .map(PathBuf::from)
        .chain([format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into()])
        .collect()
}

fn rust_toolchains() -> Vec<PathBuf> {
    let rustup = env::var_os("RUSTUP_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".rustup")));
    rustup
        .iter()
        .flat_map(|rustup| entries(&rustup.join("toolchains")))
        .map(|toolchain| toolchain.join("lib"))
        .collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = folder.is_absolute().then(|| folder.read_dir().ok()).flatten();
    listing.into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or("")
}

fn is_llvm(path: &Path) -> bool {
    let name = file_name(path);
    let is_library = name.contains(env::consts::DLL_SUFFIX)
        && ["libLLVM.", "libLLVM-", "LLVM-C."].iter().any(|start| name.starts_with(start));
    is_library && major_version(path).is_none_or(|version| version >= super::OLDEST_VERSION)
}

fn major_version(path: &Path) -> Option<u32> {
    file_name(path).split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok())
}
