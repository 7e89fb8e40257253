//! Keeps the driver in memory once it is loaded.

fn main() {
    // The loader closes a driver with its last instance, while the JIT's idle threads are still in its code.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}
