//! Saving: all files or none, and nothing else changed.

use crate::*;

#[test]
fn each_extension_has_its_format_and_nothing_is_printed() {
    let folder = Folder::new();
    let run = folder.run(&format!("{RUN_ADD} --out values=a.json --out Values=a.npy --out 0:0=a.raw"));
    assert_eq!(run.expect(0, &[]).stdout, "");
    let raw: &[u8] = bytemuck::cast_slice(&[11, 12, 13, 14]);
    assert_eq!((folder.read("a.json"), folder.read("a.raw")), (b"[11,12,13,14]\n".to_vec(), raw.to_vec()));
    assert!(folder.read("a.npy").starts_with(b"\x93NUMPY") && folder.read("a.npy").ends_with(raw));
}

#[test]
fn a_raw_file_longer_than_its_block_is_saved_whole_even_over_itself() {
    let folder = Folder::new().with("s.comp", "layout(binding = 0) buffer B { int x; };\nvoid main() { x += 1; }");
    let folder = folder.with("b.bin", "abcd and a tail");
    folder.run("run s.comp --in B=b.bin --out x=b.bin").expect(0, &[]);
    assert_eq!(folder.read("b.bin"), b"bbcd and a tail");
}

#[test]
fn one_bad_destination_leaves_the_others_as_they_were() {
    let folder = Folder::new().with("good.bin", "precious").with("folder/file", "");
    for (bad, cause) in [("absent/a.bin", "absent"), ("folder", "directory"), ("new/", "new/"), ("./good.bin", "both")]
    {
        let run = folder
            .run(&format!("{RUN_ADD} --out values=good.bin --out values={bad}"))
            .expect(2, &["cannot write", cause]);
        assert!(!run.stderr.contains("launch"));
        assert_eq!(folder.read("good.bin"), b"precious");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_the_others_as_they_were() {
    let folder = Folder::new().with("good.bin", "precious");
    folder
        .run(&format!("{RUN_ADD} --out values=good.bin --out values=/dev/full"))
        .expect(2, &["cannot write /dev/full"]);
    assert_eq!(folder.read("good.bin"), b"precious");
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_is_killed_while_it_saves_leaves_no_trace() {
    let folder = Folder::new().with("old.bin", "precious");
    // Passing the limit on a file's size ends the process there and then.
    let run = "lanecraft run add.comp --in values=zeros:100000 --in amount=1 --out values=old.bin --out values=new.bin";
    assert_eq!(finish(&mut folder.shell(&format!("ulimit -c 0; ulimit -f 100; exec {run}"))).status, None);
    assert_eq!(folder.read("old.bin"), b"precious");
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new().with("real.json", "old");
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    fs::set_permissions(folder.path("real.json"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.json", folder.path("link.json")).unwrap();
    folder.run(&format!("{RUN_ADD} --out values=link.json --out values=new.json")).expect(0, &[]);
    assert!(folder.path("link.json").is_symlink() && folder.read("real.json") == folder.read("new.json"));
    assert_eq!([mode("real.json"), mode("new.json")], [0o640, mode("add.comp")]);
}
