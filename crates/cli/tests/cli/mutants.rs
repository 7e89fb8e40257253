//! Deletes each barrier and each bounds guard from clean shaders in turn, and expects the checker to notice.

use crate::*;

struct Subject {
    source: String,
    options: &'static str,
    /// Conditions that keep accesses in bounds, and what each becomes.
    guards: &'static [(&'static str, &'static str)],
}

fn own(name: &str, options: &'static str, guards: &'static [(&str, &str)]) -> Subject {
    let path = format!("{}/../../bench/shaders/{name}.comp", env!("CARGO_MANIFEST_DIR"));
    Subject { source: fs::read_to_string(path).unwrap(), options, guards }
}

impl Subject {
    fn check(&self, source: &str) -> Finished {
        Folder::new().with("shader.comp", source).run(&format!("check shader.comp {}", self.options))
    }

    /// Returns how many mutants there were.
    fn mutate(&self) -> usize {
        assert_eq!(self.check(&self.source).expect(0, &[]).stdout, "no findings\n");
        let barriers: Vec<_> = self.source.match_indices("barrier();").collect();
        for (start, call) in &barriers {
            self.check(&format!("{};{}", &self.source[..*start], &self.source[start + call.len()..]))
                .expect(1, &["data race"]);
        }
        for (guard, without) in self.guards {
            assert!(self.source.contains(guard), "{guard}");
            self.check(&self.source.replacen(guard, without, 1)).expect(1, &["error["]);
        }
        barriers.len() + self.guards.len()
    }
}

#[test]
fn the_benchmark_s_shaders_are_clean_and_their_mutants_are_not() {
    let blur_guards = &[
        ("any(greaterThanEqual(pixel, size))", "false"),
        ("clamp(pixel + ivec2(dx, dy), ivec2(0), size - 1)", "pixel + ivec2(dx, dy)"),
    ];
    let subjects = [
        own("blur", "--in size=[20,18] --in source=random:360 --in target=zeros:360 --groups 2,2", blur_guards),
        own("histogram", "--in words=random:1500 --in counts=zeros --groups 3", &[("i < words.length()", "i < 2048")]),
        own("mandelbrot", "--in side=16 --in limit=50 --in steps=zeros:256 --groups 2,2", &[]),
        own("matmul", "--in n=32 --in a=random:1024 --in b=random:1024 --in c=zeros:1024 --groups 2,2", &[]),
        own("nbody", "--in bodies=random:256 --in acceleration=zeros:256 --groups 2", &[]),
        own(
            "q8_matvec",
            "--in columns=96 --in W=random:9 --in X=random:96 --in Y=zeros:3 --groups 3",
            &[("c < columns", "c < 128")],
        ),
        own("quad_filter", "--in source=random:256 --in target=zeros:256 --groups 2", &[]),
        own(
            "saxpy",
            "--in n=300 --in a=2 --in x=random:300 --in y=random:300 --in z=zeros:300 --groups 2",
            &[("i < n", "true")],
        ),
        own("scan", "--in values=random:512 --in sums=zeros:512 --groups 2", &[("s < gl_SubgroupID", "s < 256")]),
        own(
            "softmax",
            "--in columns=200 --in x=random:400 --in y=zeros:400 --groups 2",
            &[("c < columns", "c < 256"), ("t < span", "true")],
        ),
    ];
    assert_eq!(subjects.iter().map(Subject::mutate).sum::<usize>(), 19);
}

#[test]
fn the_reference_shaders_mutants_are_found() {
    let Some(folder) = lanecraft_testing::shared("seeds") else { return };
    let read = |name| fs::read_to_string(folder.join(name)).unwrap();
    let argmax = Subject {
        source: read("argmax.comp"),
        options: r#"-D FLOAT=float --in uInput=random:30 --in uOutput=zeros:6 --in uConst={"size":[2,5,3,8]}"#,
        guards: &[
            ("y < uConst.size.z && lid < ", "lid < "),
            (" && lid < uConst.size.y", ""),
            ("y < uConst.size.z && lid == 0", "lid == 0"),
            (" && t < uConst.size.y", ""),
        ],
    };
    let stride = Subject {
        source: read("change_stride.comp"),
        options: "--in stride_arguments=[3,4,300,0] --in in_s=random:300 --in out_s=zeros:400",
        guards: &[("index < (copiesRequired % invocations)", "true")],
    };
    assert_eq!(argmax.mutate() + stride.mutate(), 6);
}
