//! Arguments that make no sense, and empty ones that do.

use lanecraft::kernels::{Array, Kernels, Restride, Scan};
use lanecraft::{Device, Result, Scalar};

use crate::devices;

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let text = result.unwrap_err().to_string();
    assert!(text.contains(words), "expected {words:?} in: {text}");
}

#[test]
fn bad_arguments_are_named() {
    let kernels = Kernels::new(&Device::interpreter());
    let zeros = |scalar, shape: &[u64]| Array::zeros(kernels.device(), scalar, shape).unwrap();
    let (matrix, empty) = (zeros(Scalar::F32, &[2, 3]), zeros(Scalar::F32, &[2, 0]));
    for axis in [2, -3, i64::MIN] {
        assert_refused(kernels.argmax(&matrix, Some(axis)), &format!("axis {axis} is out of range"));
    }
    assert_refused(kernels.min(&empty, Some(1)), "empty axis");
    assert_refused(kernels.sum(&empty, None), "empty axis");
    assert_refused(kernels.compact(&matrix, &matrix), "not float32");
    assert_refused(kernels.compact(&matrix, &zeros(Scalar::Bool, &[3, 2])), "flags have shape [3, 2]");
    let restride = |from, to, offset| kernels.restride(&matrix, Restride { from, to, offset });
    assert_refused(restride(0, 4, 0), "cannot be zero");
    assert_refused(restride(4, 0, 0), "cannot be zero");
    assert_refused(restride(4, 4, 25), "offset 25 lies past");
    assert_refused(restride(5, 2, 0), "ends within a record");
    assert_refused(restride(4, 4, 1), "ends within a record");
    assert_refused(restride(1, u64::MAX, 0), "more than 2^64 bytes");
    assert_refused(Array::new(matrix.buffer(), Scalar::F64, &[2, 3]), "24 bytes");
    assert_refused(matrix.to_vec::<i32>(), "holds float32");
    assert_refused(Kernels::new(&Device::interpreter()).sum(&matrix, None), "another device");
}

#[test]
fn no_elements_give_no_results() {
    for device in devices() {
        let (kernels, empty) = (Kernels::new(&device), Array::zeros(&device, Scalar::I8, &[0, 3]).unwrap());
        assert_eq!(kernels.argmax(&empty, Some(1)).unwrap().shape(), [0]);
        assert_eq!(kernels.scan(&empty, Scan::Inclusive).unwrap().shape(), [0]);
        assert_eq!(kernels.compact(&empty, &empty).unwrap().shape(), [0]);
        assert_eq!(kernels.restride(&empty, Restride { from: 3, to: 4, offset: 0 }).unwrap().shape(), [0, 4]);
    }
}
