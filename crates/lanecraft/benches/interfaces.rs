//! Rust's column of `bench/interfaces.py`. It takes a folder that holds that script's files, and prints each feature's
//! median seconds.
#![allow(clippy::print_stdout)]

use std::path::Path;
use std::time::{Duration, Instant};

use lanecraft::kernels::{Array, Kernels, Restride, Scan};
use lanecraft::script::{self, Verdict};
use lanecraft::{CheckOptions, Device, Input, Result, Shader, json};

fn time<T>(name: &str, mut call: impl FnMut() -> Result<T>) -> Result<()> {
    let (start, mut runs) = (Instant::now(), vec![]);
    while runs.len() < 5 || start.elapsed() < Duration::from_millis(700) {
        let begun = Instant::now();
        call()?;
        runs.push(begun.elapsed());
    }
    runs.sort_unstable();
    println!("{name} {}", runs[runs.len() / 2].as_secs_f64());
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [folder, side, ..] = &arguments[..] else { return Ok(()) };
    let (folder, side, device) = (Path::new(folder), side.parse().unwrap_or(1u32), Device::cpu());
    let pipeline = |name| device.pipeline(&Shader::open(folder.join(name), &Default::default())?, &Default::default());
    let (scale, blur, count) = (pipeline("scale.comp")?, pipeline("blur.comp")?, side * side);
    let numbers: Vec<f32> = std::iter::repeat_with(fastrand::f32).take(count as usize).collect();
    let (values, scaled) = (Array::from_slice(&device, &numbers, &[count.into()])?, device.buffer_from(&numbers)?);
    let job = || {
        let job = scale.job().invocations([count, 1, 1]).input("factor", json!(2));
        job.input("x", values.buffer()).input("y", &scaled).build()
    };
    time("run", || job()?.run())?;
    time("check", || job()?.check(&CheckOptions::default(), &|_| ()))?;
    time("blur", || blur.job().input("source", Input::image(&[side, side], values.buffer())).build()?.run())?;
    let kernels = Kernels::new(&device);
    time("argmax", || kernels.argmax(&values, None))?;
    time("scan", || kernels.scan(&values, Scan::Inclusive))?;
    time("restride", || kernels.restride(&values, Restride { from: 4, to: 3, offset: 0 }))?;
    time("script", || {
        assert_eq!(script::run(&folder.join("scale.amber"), &device, &Default::default()).verdict, Verdict::Passed);
        Ok(())
    })
}
