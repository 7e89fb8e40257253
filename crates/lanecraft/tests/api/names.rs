//! What a NAME leads to.

use crate::*;

fn pipeline() -> Pipeline {
    let body = "layout(push_constant) uniform Arguments { uint count; float scale; } arguments;
        layout(binding = 0) buffer Words { uint words[]; };
        layout(binding = 0) buffer Bytes { uint8_t bytes[]; };
        layout(set = 1, binding = 3) buffer Left { int size; int data[]; } left;
        layout(set = 1, binding = 4) buffer Right { int data[]; } right[2];
        layout(set = 2, binding = 0) buffer Spare { int spare; };
        void main() {
            words[0] = bytes[1] + arguments.count + uint(arguments.scale);
            left.size = right[0].data[0] + right[1].data[0];
        }";
    compile(&Device::interpreter(), body)
}

const ALL: [&str; 4] = ["arguments=[1,2]", "words=[0]", "left=[0]", "right=[0]"];

/// [`ALL`], with `inputs` in place of the one at `index`.
fn replacing(index: usize, inputs: &[&str]) -> Result<Job> {
    job(&pipeline(), &[&ALL[..index], inputs, &ALL[index + 1..]].concat())
}

#[test]
fn push_constants_go_by_block_instance_or_members() {
    let whole =
        ["Arguments=[3,40]", r#"arguments={"scale":40,"count":3}"#, "push_constant=[3,40]"].map(|input| vec![input]);
    let in_parts = [vec!["count=3", "arguments.scale=40"], vec!["scale=40", "arguments=[3,9]"]];
    for inputs in whole.into_iter().chain(in_parts) {
        let job = replacing(0, &inputs).unwrap();
        job.run().unwrap();
        assert_eq!(read::<u32>(&job, "words"), [43], "{inputs:?}");
    }
}

#[test]
fn any_block_that_aliases_a_binding_fills_it_and_reads_it() {
    for input in ["words=[513]", "Words=[513]", r#"Words={"words":[513]}"#, "bytes=[1,2,0,0]"] {
        let job = replacing(1, &[input]).unwrap();
        assert_eq!((read::<u32>(&job, "Words"), read::<u8>(&job, "Bytes")), (vec![513], vec![1, 2, 0, 0]), "{input}");
    }
    assert_fails(replacing(1, &["words=[1]", "bytes=[1]"]), &["`words` and `bytes`"]);
}

#[test]
fn members_fill_a_block_together() {
    let job = replacing(2, &["left.data=[5,6]", "size=4"]).unwrap();
    assert_eq!((read::<i32>(&job, "1:3"), read::<i32>(&job, "Left.data")), (vec![4, 5, 6], vec![5, 6]));
    assert_fails(replacing(2, &["size=4"]), &["--in left.data=zeros:N"]);
}

#[test]
fn each_descriptor_of_an_array_has_its_own_buffer() {
    for inputs in [["right[0]=[10]", "1:4[1]=[5]"], ["Right[1].data=[5]", "right=[10]"]] {
        let job = replacing(3, &inputs).unwrap();
        job.run().unwrap();
        assert_eq!((read::<i32>(&job, "size"), read::<i32>(&job, "right[1]")), (vec![15], vec![5]));
        assert_fails(job.output("right"), &["`right[0]`"]);
    }
    assert_fails(replacing(3, &["right[0]=[1]"]), &["--in right[1]=zeros:N"]);
    assert_fails(replacing(3, &["right[2]=[1]"]), &["`right[2]`", "2 descriptors"]);
    assert_fails(replacing(2, &["left[0]=[1]"]), &["`left[0]`", "not in an array"]);
}

#[test]
fn an_unbounded_array_is_as_long_as_its_highest_index() {
    let body =
        "layout(binding = 0) buffer B { uint value; } all_of[];\nvoid main() { all_of[all_of[0].value].value = 9; }";
    let pipeline = compile(&Device::interpreter(), body);
    let filled = job(&pipeline, &["all_of=2", "all_of[2]=0"]).unwrap();
    filled.run().unwrap();
    assert_eq!(filled.written().unwrap().iter().map(|it| it.summary().unwrap()).collect::<Vec<_>>(), ["2", "2", "9"]);
    assert_fails(job(&pipeline, &["all_of=0"]), &["`all_of[0]`"]);
    assert_fails(job(&pipeline, &["all_of[4000000000]=0"]), &["--in all_of[0]=zeros"]);
}

#[test]
fn unknown_ambiguous_and_missing_names_say_what_would_do() {
    assert_fails(
        replacing(2, &["lefty=[0]"]),
        &["`lefty`", "left, Left, 1:3 (members: size, data)", "arguments, Arguments"],
    );
    assert_fails(replacing(2, &["data=[0]"]), &["ambiguous", "`left.data` or `right.data`"]);
    let error = job(&pipeline(), &[]).unwrap_err().to_string();
    assert!(
        error.ends_with("--in left=zeros:N --in right=zeros:N --in arguments=zeros") && !error.contains("spare"),
        "{error}"
    );
    let job = job(&pipeline(), &ALL).unwrap();
    assert_fails(job.output("spare"), &["`spare` has no buffer"]);
    assert_fails(job.output("count"), &["push constant"]);
}

#[test]
fn a_shared_buffer_must_exist_and_be_long_enough() {
    let shared = replacing(3, &["right[0]=@right[1]", "right[1]=@words"]).unwrap();
    shared.output("words").unwrap().buffer().write(0, &[6]).unwrap();
    assert_eq!(read::<i32>(&shared, "right[0]"), [6]);
    assert_fails(replacing(3, &["right[0]=@right[1]", "right[1]=@right[0]"]), &["circle"]);
    assert_fails(replacing(2, &["left=@spare"]), &["`spare` has no buffer"]);
    assert_fails(replacing(0, &["arguments=@words"]), &["whole buffer"]);
    assert_fails(job(&pipeline(), &[ALL[0], "bytes=[1]", "left=@bytes", ALL[3]]), &["`left`", "too short"]);
}
