//! A draft shows only once it is committed.

use std::io::Write;

use lanecraft_cache::Draft;

use super::*;

#[test]
fn a_draft_has_no_name_for_a_kill_to_leave_behind() {
    let folder = tempfile::tempdir().unwrap();
    let (target, count) = (folder.path().join("out"), || fs::read_dir(folder.path()).unwrap().count());
    for (text, before) in [("first", None), ("second", Some("first"))] {
        let draft = Draft::new(&target).unwrap();
        draft.file().write_all(text.as_bytes()).unwrap();
        assert_eq!((fs::read_to_string(&target).ok().as_deref(), count()), (before, usize::from(before.is_some())));
        draft.commit().unwrap();
        assert_eq!((fs::read_to_string(&target).unwrap().as_str(), count()), (text, 1));
    }
}

#[test]
fn a_commit_that_fails_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let draft = Draft::new(&folder.path().join("out")).unwrap();
    fs::create_dir(folder.path().join("out")).unwrap();
    assert!(draft.commit().is_err());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
