//! Says which compiler would be used, without loading it if an earlier process has.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use lanecraft_cache::{Cache, Key};

use super::{JitUnavailable, Llvm, find};

/// All about the compiler that its code depends on.
pub(in crate::jit) struct Identity {
    pub path: PathBuf,
    pub version: String,
    pub cpu: String,
    /// The triple and the processor's features.
    pub features: String,
}

impl Identity {
    pub fn get() -> Result<&'static Self, JitUnavailable> {
        static IDENTITY: LazyLock<Result<Identity, JitUnavailable>> = LazyLock::new(|| {
            let (cache, first) = (Cache::from_env(), find::chosen().or_else(|| find::candidates().next()));
            let key = first.as_deref().and_then(key);
            let saved = key.and_then(|key| String::from_utf8(cache.get(&key)?).ok()).unwrap_or_default();
            if let (Some(path), [version, cpu, features]) = (first.clone(), &saved.lines().collect::<Vec<_>>()[..]) {
                return Ok(Identity {
                    path,
                    version: (*version).into(),
                    cpu: (*cpu).into(),
                    features: (*features).into(),
                });
            }
            let Llvm { path, version, host, .. } = Llvm::get()?;
            let features = format!("{} {}", host.triple, host.features);
            if let Some(key) = key.filter(|_| first.as_ref() == Some(path)) {
                cache.put(&key, format!("{version}\n{}\n{features}", host.cpu).as_bytes());
            }
            Ok(Identity { path: path.clone(), version: version.clone(), cpu: host.cpu.clone(), features })
        });
        IDENTITY.as_ref().map_err(Clone::clone)
    }

    /// The name in the cache of the code for `text`. The library's size tells apart builds of one version.
    pub fn key_of(&self, text: &str) -> Key {
        let size = self.path.metadata().map_or(0, |file| file.len()).to_string();
        Key::new(super::PASSES, &[text, &self.version, &size, &self.cpu, &self.features].map(str::as_bytes))
    }
}

/// Machines may share a cache, so this holds all that LLVM looks at to tell what the processor is.
#[cfg(target_arch = "x86_64")]
fn key(library: &Path) -> Option<Key> {
    use std::arch::x86_64::__cpuid_count;
    let file = library.metadata().ok()?;
    // SAFETY: every x86-64 processor has the instruction, and answers any leaf.
    #[allow(unused_unsafe)]
    let leaves = [(7, 0), (0xd, 0), (1, 0), (7, 1), (0xd, 1), (0x8000_0001, 0)]
        .map(|(leaf, part)| unsafe { __cpuid_count(leaf, part) });
    // In the first two, `ebx` has features and the registers that the system has turned on. In the next it says
    // which core asked.
    let further = [leaves[0].ebx, leaves[1].ebx];
    let processor = (leaves.map(|leaf| [leaf.eax, leaf.ecx, leaf.edx]), further, crate::Target::host().ok()?);
    Some(Key::new(
        "compiler",
        &[format!("{library:?} {} {:?} {processor:?}", file.len(), file.modified().ok()?).as_bytes()],
    ))
}

/// Only x86-64 code is linked without LLVM.
#[cfg(not(target_arch = "x86_64"))]
fn key(_: &Path) -> Option<Key> {
    None
}
