//! The cache gives back exactly what was put, or nothing.
#![allow(clippy::unwrap_used)]

#[cfg(target_os = "linux")]
mod drafts;
#[cfg(unix)]
mod neighbours;

use std::fs;
use std::path::{Path, PathBuf};

use lanecraft_cache::{Cache, Key};

fn key(number: u32) -> Key {
    Key::new("test", &[&number.to_le_bytes()])
}

fn entries(root: &Path) -> Vec<PathBuf> {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    list(root).flat_map(|shard| list(&shard)).collect()
}

#[test]
fn gives_back_the_last_contents_put() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::in_folder(folder.path().join("not/yet/there"));
    assert_eq!(cache.get(&key(1)), None);
    cache.put(&key(1), b"old");
    cache.put(&key(1), b"new");
    cache.put(&key(2), b"");
    assert_eq!(cache.get(&key(1)).unwrap(), b"new");
    assert_eq!(cache.get(&key(2)).unwrap(), b"");
}

#[test]
fn keys_depend_on_the_namespace_and_on_where_parts_end() {
    assert_ne!(Key::new("a", &[b"x"]), Key::new("b", &[b"x"]));
    assert_ne!(Key::new("a", &[b"xy", b"z"]), Key::new("a", &[b"x", b"yz"]));
}

#[test]
fn a_damaged_entry_is_a_miss_and_can_be_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::in_folder(folder.path());
    cache.put(&key(1), b"machine code");
    let entry = entries(folder.path()).remove(0);
    let whole = fs::read(&entry).unwrap();
    for position in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[position] ^= 1;
        for damaged in [&flipped[..], &whole[..position]] {
            fs::write(&entry, damaged).unwrap();
            assert_eq!(cache.get(&key(1)), None);
        }
    }
    cache.put(&key(1), b"machine code");
    assert_eq!(cache.get(&key(1)).unwrap(), b"machine code");
}

#[test]
fn stays_within_its_limit_and_spares_other_files() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes.txt"), [0; 100_000]).unwrap();
    let cache = Cache::in_folder(folder.path()).with_limit(64_000);
    for number in 0..500 {
        cache.put(&key(number), &[7; 1000]);
    }
    cache.put(&key(500), &[7; 100_000]);
    let total: u64 = entries(folder.path()).iter().map(|entry| entry.metadata().unwrap().len()).sum();
    assert!((32_000..=64_000).contains(&total), "{total} bytes");
    assert!(cache.get(&key(499)).is_some());
    assert!(folder.path().join("notes.txt").exists());
}

#[test]
fn an_unusable_folder_only_misses() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for cache in [Cache::in_folder(file.path()), Cache::off()] {
        cache.put(&key(1), b"code");
        assert_eq!(cache.get(&key(1)), None);
    }
}

#[test]
fn readers_never_see_a_mix_of_two_writes() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::in_folder(folder.path());
    std::thread::scope(|scope| {
        for writer in 0..16 {
            let cache = &cache;
            scope.spawn(move || {
                for _ in 0..20 {
                    cache.put(&key(1), &[writer; 20_000]);
                    let read = cache.get(&key(1)).unwrap();
                    assert_eq!(read, [read[0]; 20_000]);
                }
            });
        }
    });
}

#[test]
fn small_entries_are_bounded_in_number() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::in_folder(folder.path());
    cache.put(&key(1), b"");
    let shard = entries(folder.path()).remove(0).with_file_name("");
    (0..3000).for_each(|number| fs::write(shard.join(format!("{number:064}")), "").unwrap());
    cache.put(&key(1), b"");
    assert!((2000..=2048).contains(&entries(folder.path()).len()));
}
