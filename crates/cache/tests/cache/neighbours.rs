//! Others who can write to the cache's folder can cost a recompile, and nothing else.

use std::os::unix::fs::{PermissionsExt, chown, symlink};

use super::*;

/// A cache that has one entry, with that entry's file and its folder.
fn filled(root: &Path) -> (Cache, PathBuf, PathBuf) {
    let cache = Cache::in_folder(root);
    cache.put(&key(1), b"code");
    let entry = entries(root).remove(0);
    (cache, entry.parent().unwrap().into(), entry)
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn what_others_could_write_is_ignored_and_then_made_private_again() {
    let folder = tempfile::tempdir().unwrap();
    set_mode(folder.path(), 0o777);
    let (cache, shard, entry) = filled(folder.path());
    let modes = || [&shard, &entry].map(|path| path.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes(), [0o700, 0o600]);
    for mode in [0o770, 0o707] {
        [&shard, &entry].into_iter().for_each(|path| set_mode(path, mode));
        assert_eq!(cache.get(&key(1)), None);
        cache.put(&key(1), b"code");
        assert_eq!((modes(), cache.get(&key(1)).unwrap()), ([0o700, 0o600], b"code".to_vec()));
    }
}

#[test]
fn another_users_entry_is_not_read_and_their_folder_is_not_written() {
    let folder = tempfile::tempdir().unwrap();
    let (cache, shard, entry) = filled(folder.path());
    // Only root can give a file away.
    if [&entry, &shard].into_iter().all(|path| chown(path, Some(12345), None).is_ok()) {
        cache.put(&key(1), b"ours");
        assert_eq!(cache.get(&key(1)), None);
        assert!(fs::read(&entry).unwrap().ends_with(b"code"));
    }
}

#[test]
fn a_link_or_a_pipe_in_an_entrys_place_is_a_miss() {
    let folder = tempfile::tempdir().unwrap();
    let (cache, _, entry) = filled(folder.path());
    fs::rename(&entry, folder.path().join("elsewhere")).unwrap();
    symlink(folder.path().join("elsewhere"), &entry).unwrap();
    assert_eq!(cache.get(&key(1)), None);
    fs::remove_file(&entry).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(&entry).status().unwrap().success());
    assert_eq!(cache.get(&key(1)), None);
    cache.put(&key(1), b"code");
    assert_eq!(cache.get(&key(1)).unwrap(), b"code");
}

#[test]
fn eviction_cannot_be_pointed_at_the_users_files() {
    let [folder, documents] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (cache, shard, _) = filled(folder.path());
    let cache = cache.with_limit(16_000);
    fs::write(shard.join("thesis"), [0; 2000]).unwrap();
    cache.put(&key(1), b"code");
    fs::rename(shard.join("thesis"), documents.path().join("thesis")).unwrap();
    fs::remove_dir_all(&shard).unwrap();
    symlink(documents.path(), &shard).unwrap();
    cache.put(&key(1), b"code");
    let left: Vec<_> = fs::read_dir(documents.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, ["thesis"]);
}
