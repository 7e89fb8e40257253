//! A disposable disk cache of compiled shaders.
//!
//! It holds machine code, so it is private to the user, and an entry is used only if its checksum holds. No
//! operation reports an error: a corrupt entry, a full disk or a missing folder costs a recompile and nothing else.
//!
//! Entries are spread over 16 folders, each with an equal share of the size limit. A write then has only
//! one small folder to list in order to keep the whole cache in bounds, and processes need no lock.
//!
//! An entry is written as a [`Draft`], which also serves the files that lanecraft writes for its user.

mod access;
mod draft;
mod eviction;

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub use draft::Draft;

const SHARDS: u64 = 16;
const DEFAULT_LIMIT: u64 = 512 << 20;
/// Eviction needs only a rough order, so a hit rarely has to write.
const TOUCH_AFTER: Duration = Duration::from_secs(3600);

/// The name of an entry: a hash of everything that its contents depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(blake3::Hash);

impl Key {
    /// Hashes `parts`, lanecraft's version and `namespace`, which names the kind of entry.
    pub fn new(namespace: &str, parts: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in [env!("CARGO_PKG_VERSION").as_bytes(), namespace.as_bytes()].iter().chain(parts) {
            // Lengths keep ["ab", "c"] apart from ["a", "bc"].
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
        Self(hasher.finalize())
    }

    /// The hash itself.
    pub fn as_bytes(&self) -> &[u8; 32] {
        self.0.as_bytes()
    }

    /// Keyed, so that an entry moved to another name fails too.
    fn checksum(&self, contents: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(self.as_bytes(), contents)
    }
}

/// A folder of entries, shared by all of a user's processes.
#[derive(Clone, Debug)]
pub struct Cache {
    root: Option<PathBuf>,
    limit: u64,
}

impl Cache {
    /// The cache that `LANECRAFT_CACHE` names (a folder, or `off`), else the one in the user's cache folder.
    pub fn from_env() -> Self {
        match std::env::var_os("LANECRAFT_CACHE").filter(|value| !value.is_empty()) {
            Some(value) if value == "off" => Self::off(),
            Some(folder) => Self::in_folder(folder),
            None => dirs::cache_dir().map_or_else(Self::off, |folder| Self::in_folder(folder.join("lanecraft"))),
        }
    }

    /// A cache in `folder`, which is made on the first write. Other files there are left alone.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { root: Some(folder.into()), limit: DEFAULT_LIMIT }
    }

    /// A cache that keeps nothing.
    pub fn off() -> Self {
        Self { root: None, limit: 0 }
    }

    /// Changes the most bytes that the entries may take, from 512 MiB.
    #[must_use]
    pub fn with_limit(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    /// Where the cache is, unless it is off.
    pub fn folder(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// What was last put under `key`, if it is still there and whole.
    pub fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let (mut file, metadata) = access::open_private(&self.shard(key)?.join(key.0.to_string()))?;
        if metadata.len() > self.shard_limit() {
            return None;
        }
        let mut checksum = [0; blake3::OUT_LEN];
        let mut contents = Vec::new();
        file.read_exact(&mut checksum).and_then(|()| file.read_to_end(&mut contents)).ok()?;
        if metadata.modified().ok()?.elapsed().is_ok_and(|age| age > TOUCH_AFTER) {
            let _ = file.set_modified(SystemTime::now());
        }
        (key.checksum(&contents) == checksum).then_some(contents)
    }

    /// Stores `contents` under `key` if it can, and drops the entries least recently used to make room.
    pub fn put(&self, key: &Key, contents: &[u8]) {
        let _ = self.shard(key).map(|shard| self.write(&shard, key, contents));
    }

    /// Nothing is synced: an entry torn by a power cut fails its checksum.
    fn write(&self, shard: &Path, key: &Key, contents: &[u8]) -> io::Result<()> {
        let size = (blake3::OUT_LEN + contents.len()) as u64;
        if size > self.shard_limit().min(access::largest_file()) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        access::claim(shard)?;
        eviction::make_room(shard, size, self.shard_limit())?;
        let draft = Draft::private(&shard.join(key.0.to_string()))?;
        draft.file().write_all(key.checksum(contents).as_bytes())?;
        draft.file().write_all(contents)?;
        draft.commit()
    }

    fn shard(&self, key: &Key) -> Option<PathBuf> {
        let number = u64::from(key.as_bytes()[0]) % SHARDS;
        Some(self.root.as_ref()?.join(format!("entries-{}-{number:x}", access::user())))
    }

    fn shard_limit(&self) -> u64 {
        self.limit / SHARDS
    }
}
