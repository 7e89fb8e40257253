//! Code for one dispatch's facts must never run another's, and must really be simpler.

use lanecraft_cpu::{Binding, Bounds, Dispatch, DispatchError, Engine, Kernel, Options, Specializing, View};
use lanecraft_ir::{Kind, Op, Ranges};

use crate::{compile, has_jit, import, options};

const SHIFT: &str = "#version 450
    layout(local_size_x = 8, local_size_y = 4) in;
    layout(push_constant) uniform Arguments { int width, reach; };
    layout(binding = 0) buffer In { uint source[]; };
    layout(binding = 1) buffer Out { uint target[]; };
    void main() {
        ivec2 at = ivec2(gl_GlobalInvocationID.xy);
        if (at.x >= width) return;
        uint own = uint(at.y * width + at.x);
        uint before = source[own];
        target[own] = before + source[at.y * width + clamp(at.x + reach, 0, width - 1)] * uint(reach);
        target[own] += source[own] + source.length() + gl_NumWorkGroups.x;
    }";

#[derive(Clone, Copy, Debug)]
struct Case {
    width: i32,
    reach: i32,
    base: [u32; 3],
    groups: [u32; 3],
    words: [usize; 2],
    aliased: bool,
}

const USUAL: Case = Case { width: 250, reach: 1, base: [0; 3], groups: [32, 8, 1], words: [8000; 2], aliased: false };

fn with_dispatch<T>(case: Case, act: impl FnOnce(&Dispatch<'_>) -> T) -> (T, [Vec<u32>; 2]) {
    let mut buffers = case.words.map(|count| (0..count as u32).map(|word| word * 7).collect::<Vec<_>>());
    let [source, target] = buffers.each_mut().map(|words| View::new(bytemuck::cast_slice_mut(words)));
    let bindings = [(0, source), (1, if case.aliased { source } else { target })];
    let bindings = bindings.map(|(binding, view)| Binding { set: 0, binding, views: vec![view] });
    let (Case { base, groups, .. }, arguments) = (case, [case.width, case.reach]);
    let push_constants = bytemuck::cast_slice(&arguments);
    (act(&Dispatch { base, groups, bindings: &bindings, push_constants, ..Default::default() }), buffers)
}

#[test]
fn one_kernel_stays_right_as_each_fact_changes() {
    if !has_jit() {
        return;
    }
    let program = import(&compile(SHIFT));
    let cases = [
        USUAL,
        Case { width: 100, ..USUAL },
        Case { reach: -3, ..USUAL },
        Case { groups: [20, 9, 1], ..USUAL },
        Case { base: [3, 1, 0], ..USUAL },
        Case { words: [100, 8000], ..USUAL },
        Case { words: [8000, 100], ..USUAL },
        Case { reach: 0, ..USUAL },
        Case { reach: 0, aliased: true, ..USUAL },
        USUAL,
    ];
    let interpreter = Kernel::new(&program, &options(Engine::Interpreter, 32, None)).unwrap();
    for specializing in [Specializing::WhenWorthIt, Specializing::Always] {
        let jit = Kernel::new(&program, &Options { specializing, ..options(Engine::Jit, 32, None) }).unwrap();
        for case in cases {
            let [expected, found] =
                [&interpreter, &jit].map(|it| with_dispatch(case, |lent| it.dispatch(lent).result.unwrap()).1);
            assert!(expected == found, "{specializing:?}, {case:?}");
        }
    }
}

#[test]
fn a_fault_in_regrouped_code_names_the_shaders_invocation() {
    if !has_jit() {
        return;
    }
    let options = Options { bounds: Bounds::Fault, specializing: Specializing::Always, ..Options::default() };
    let kernel = Kernel::new(&import(&compile(SHIFT)), &options).unwrap();
    let result = with_dispatch(Case { words: [8000, 7999], ..USUAL }, |lent| kernel.dispatch(lent).result).0;
    let Err(DispatchError::Fault(fault)) = result else { panic!("{result:?}") };
    assert!(fault.to_string().ends_with("in invocation (249, 31, 0)"), "{fault}");
}

#[test]
fn the_interior_of_a_stencil_is_rows_without_guards_clamps_or_checks() {
    if !has_jit() {
        return;
    }
    let kernel = Kernel::new(&import(&compile(SHIFT)), &Options::default()).unwrap();
    let program = with_dispatch(USUAL, |lent| kernel.specialized(lent).unwrap()).0;
    assert_eq!(program.declarations.workgroup_size, [32, 1, 1]);
    let ranges = Ranges::of(&program, 32);
    let is_slow = |it: &lanecraft_ir::Statement| match it.kind {
        Kind::If(_) | Kind::Compute { op: Op::SMin | Op::SMax | Op::UMin | Op::UMax, .. } => true,
        _ => it.address().is_some() && !ranges.encloses(&program, it),
    };
    assert!(program.body.any(&|it| matches!(it.kind, Kind::Store(..))) && !program.body.any(&is_slow), "{program}");
}
