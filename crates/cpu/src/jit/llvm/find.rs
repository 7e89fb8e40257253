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

/// The candidates in order: our own installation's, the system's, and the Rust toolchains'. The newest of each come first.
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

/// An installation's `lib/lanecraft`, as seen from the file that holds this code: its driver, its Python module, or a
/// program in its `bin`.
fn own_package() -> Vec<PathBuf> {
    const FOLDER: &str = "lib/lanecraft";
    let library = own_library().filter(|path| path.is_absolute() && file_name(path).ends_with(".so"));
    let own = library.and_then(|path| path.canonicalize().ok()).or_else(|| env::current_exe().ok()).unwrap_or_default();
    let folders: Vec<_> = own.ancestors().skip(1).collect();
    let prefix = match folders[..] {
        [folder, _, prefix, ..] if folder.ends_with(FOLDER) => prefix,
        [_, packages, _, _, prefix, ..] if file_name(packages).ends_with("-packages") => prefix,
        [_, prefix, ..] => prefix,
        _ => return Vec::new(),
    };
    vec![prefix.join(FOLDER)]
}

/// The name that this code was loaded by. In a program, that is whatever its caller passed as the first argument.
fn own_library() -> Option<PathBuf> {
    #[cfg(unix)]
    // SAFETY: zeros are a valid `Dl_info`. On success its name is a C string that lasts while this code is loaded.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(own_library as *const libc::c_void, &mut info) != 0 && !info.dli_fname.is_null() {
            let name = std::ffi::CStr::from_ptr(info.dli_fname).to_bytes();
            return Some(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name).into());
        }
    }
    None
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
