//! Whole folders of AmberScript, on every device.

use std::path::{Path, PathBuf};

use lanecraft_testing::shared;

use crate::{Finished, Folder, available, finish};

/// The project's scripts that lavapipe gets wrong. It folds `x - x` to zero though told to preserve NaN, rounds f64
/// ties towards zero, and gives every lane the length of one lane's descriptor.
const WRONG_ON_LAVAPIPE: [&str; 3] = ["identities", "double_rounding", "descriptor_lengths"];

fn own_scripts() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/shaders")
}

/// Runs all scripts in `root`, and says how many there are.
fn test(root: &Path, arguments: &str) -> (Finished, usize) {
    let finished = finish(Folder::new().command(&format!("test {arguments}")).arg(root));
    (finished, lanecraft::script::find(&[root]).unwrap().len())
}

fn all_pass(root: &Path, device: &'static str, sizes: &[&str]) {
    for device in available(&[device]) {
        let (finished, scripts) = test(root, &format!("--device {device} --subgroup-size {}", sizes.join(",")));
        finished.counts([scripts * sizes.len(), 0, 0]);
    }
}

/// On Vulkan a script may be skipped, but only for something that the device lacks.
fn pass_where_vulkan_can(root: &Path, may_fail: &[&str], least_passed: usize) {
    for device in available(&["vulkan:0"]) {
        let (finished, scripts) = test(root, &format!("--device {device}"));
        let lines = |verdict| finished.stdout.lines().filter(|line| line.starts_with(verdict)).collect::<Vec<_>>();
        let (failed, skipped) = (lines("FAIL "), lines("SKIP "));
        assert!(
            failed.iter().all(|line| may_fail.iter().any(|name| line.contains(name))),
            "{failed:#?}\n{}",
            finished.stderr
        );
        assert!(skipped.iter().all(|line| line.contains(" lacks ")), "{skipped:#?}");
        let counts = [scripts - failed.len() - skipped.len(), failed.len(), skipped.len()];
        assert!(counts[0] >= least_passed, "{skipped:#?}");
        finished.counts(counts);
    }
}

#[test]
fn own_scripts_pass_on_the_jit() {
    all_pass(&own_scripts(), "cpu", &["4", "32"]);
}

#[test]
fn own_scripts_pass_on_the_interpreter() {
    all_pass(&own_scripts(), "interpreter", &["4", "32"]);
}

#[test]
fn own_scripts_pass_on_vulkan() {
    pass_where_vulkan_can(&own_scripts(), &WRONG_ON_LAVAPIPE, 80);
}

#[test]
fn conformance_scripts_pass_on_the_jit() {
    let Some(root) = shared("amber/buffers") else { return };
    all_pass(&root, "cpu", &["8", "32"]);
}

#[test]
fn conformance_scripts_pass_on_the_interpreter() {
    let Some(root) = shared("amber/buffers") else { return };
    all_pass(&root, "interpreter", &["8", "32"]);
}

#[test]
fn conformance_scripts_pass_on_vulkan() {
    let Some(root) = shared("amber/buffers") else { return };
    pass_where_vulkan_can(&root, &[], 95);
}

#[test]
fn conformance_scripts_with_images_pass_on_every_device() {
    let Some(root) = shared("amber/images") else { return };
    all_pass(&root, "cpu", &["8", "32"]);
    all_pass(&root, "interpreter", &["8", "32"]);
    pass_where_vulkan_can(&root, &[], 6);
}
