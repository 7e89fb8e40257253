//! The five reference shaders from the command line. The library's tests try many more shapes.

use serde_json::json;

use crate::*;

/// Runs the shader, which goes after the other arguments.
fn run(folder: &Folder, shader: &Path, arguments: &str) -> Finished {
    finish(folder.command(&format!("run {arguments}")).arg(shader))
}

fn shader(name: &str) -> Option<PathBuf> {
    lanecraft_testing::shared(&format!("seeds/{name}.comp"))
}

#[test]
fn change_stride_turns_raw_files_into_raw_files() {
    let Some(shader) = shader("change_stride") else { return };
    let folder = Folder::new().with("in.bin", "--abcdefghi").with("old.bin", "############");
    for device in all_devices() {
        let inputs = "--in stride_arguments=[3,4,9,2] --in in_s=in.bin --in out_data=old.bin";
        run(&folder, &shader, &format!("{inputs} --out 1:2=out.bin --groups 3 --device {device}")).expect(0, &[]);
        assert_eq!(folder.read("out.bin"), b"abc\0def\0ghi\0", "{device}");
    }
}

#[test]
fn argmax_needs_its_define_and_says_so() {
    let Some(shader) = shader("argmax") else { return };
    let folder = Folder::new();
    let inputs = r#"--in uInput=[[1,9,-3,4],[7,0,2,8.5]] --in uOutput=zeros:2 --in uConst={"size":[1,4,2,2]}"#;
    for device in all_devices() {
        for (define, expected) in [("", "uOutput = [1, 3]\n"), ("-D ARGMIN", "uOutput = [2, 1]\n")] {
            let finished = run(&folder, &shader, &format!("{inputs} -D FLOAT=float {define} --device {device}"));
            assert_eq!(finished.expect(0, &["note:", "#version 450"]).stdout, expected);
        }
    }
    run(&folder, &shader, inputs).expect(2, &["argmax.comp:6", "6 |     FLOAT data[];\n  |     ^^^^^\n", "-D FLOAT="]);
    run(&folder, &shader, &format!("{inputs} -D FLOAT=float --strict")).expect(2, &["#version"]);
    run(&folder, &shader, "-D FLOAT=float --in data=zeros:1").expect(2, &["ambiguous", "uOutput.data", "uInput.data"]);
}

#[test]
fn the_shaders_over_four_descriptors_leave_the_diagonal() {
    let (Some(quad), Some(ballot)) = (shader("quad_extended_types"), shader("arb_ballot")) else { return };
    let folder = Folder::new();
    for (shader, member, notes) in [(&quad, "i64", &["note:", "extended_types_int8"][..]), (&ballot, "u4", &[])] {
        let vectors = (0..4).map(|index| format!("--in data[{index}].{member}=[{index}1,{index}2,{index}3,{index}4] "));
        let inputs = format!(
            "--in data=random {} --format json",
            vectors.collect::<String>().replace("[01,02,03,04]", "[1,2,3,4]")
        );
        for device in host_devices() {
            let report =
                run(&folder, shader, &format!("{inputs} --device {device} --subgroup-size 16")).expect(0, notes).json();
            (0..4).for_each(|index| {
                assert_eq!(report["buffers"][format!("data[{index}]")][member], json!([1, 12, 23, 34]))
            });
        }
    }
    run(&folder, &quad, "--in data=zeros --strict").expect(2, &["quad_extended_types.comp:26", "extended_types_int8"]);
}

#[test]
fn subgroup_operations_needs_no_inputs() {
    let Some(shader) = shader("subgroup_operations") else { return };
    for device in all_devices() {
        assert_eq!(
            run(&Folder::new(), &shader, &format!("--device {device}")).expect(0, &["1 workgroup of 1"]).stdout,
            ""
        );
    }
}
