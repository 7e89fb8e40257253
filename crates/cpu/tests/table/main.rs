//! Runs the rows of the operation table through both engines.
#![allow(clippy::unwrap_used, clippy::print_stderr)]

mod exactness;
mod precision;

use lanecraft_cpu::{Binding, Dispatch, Engine, Kernel, Options, View};
use lanecraft_ir::{
    Address, Base, BufferBinding, Builder, Builtin, Contents, Declarations, Index, Kind, Op, Ordering, Program, Space,
    Type, VariableInfo,
};

const WORKGROUP: usize = 64;

/// The interpreter, and the JIT with scalars and with vectors.
fn engines() -> Vec<Options> {
    let jit = lanecraft_testing::require("libLLVM", lanecraft_cpu::jit_info()).is_some();
    let widths =
        [1, 16].into_iter().filter(|_| jit).map(|width| Options { gang_width: Some(width), ..Options::default() });
    [Options { engine: Engine::Interpreter, ..Options::default() }].into_iter().chain(widths).collect()
}

/// A program in which each invocation applies `op` to the operands in its record of four words, and puts the result
/// in the first.
fn program(op: Op, operands: &[Type], result: Type) -> Program {
    let mut declarations = Declarations { workgroup_size: [WORKGROUP as u32, 1, 1], ..Declarations::default() };
    let space = Space::Buffer(BufferBinding { set: 0, binding: 0, contents: Contents::Storage, array: false });
    let records = declarations.variables.push(VariableInfo::new("records", space, 0));
    let builder = Builder::new(Program::new(declarations));
    let record = builder.builtin(Builtin::WorkgroupId(0)) * WORKGROUP as i64 + builder.builtin(Builtin::LocalIndex);
    let indices = [Index { value: record.value, stride: 32, bound: None }];
    let word =
        |place: usize| Address { base: Base::Variable(records), offset: 8 * place as u32, indices: indices[..].into() };
    let load = |(place, &ty)| builder.push(Kind::Load(word(place), Ordering::default()), &[], [ty])[0];
    let value = builder.compute(op, &operands.iter().enumerate().map(load).collect::<Vec<_>>(), result).value;
    builder.push(Kind::Store(word(0), Ordering::default()), &[value], []);
    builder.finish()
}

fn run(op: Op, operands: &[Type], result: Type, options: &Options, inputs: &[[u64; 4]]) -> Vec<u64> {
    let mut records = inputs.to_vec();
    records.resize(inputs.len().next_multiple_of(WORKGROUP), [0; 4]);
    let groups = [(records.len() / WORKGROUP) as u32, 1, 1];
    let bindings = [Binding { set: 0, binding: 0, views: vec![View::new(bytemuck::cast_slice_mut(&mut records))] }];
    let kernel = Kernel::new(&program(op, operands, result), options).unwrap();
    kernel.dispatch(&Dispatch { groups, bindings: &bindings, ..Dispatch::default() }).result.unwrap();
    records[..inputs.len()].iter().map(|record| record[0] & result.ones()).collect()
}

fn is_nan(ty: Type, bits: u64) -> bool {
    ty.is_float() && ty.decode(bits).is_nan()
}
