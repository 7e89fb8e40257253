//! Makes C functions of closures. No panic gets past them.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ash::vk;

use crate::error::{Error, Result};

/// A type that Vulkan's commands return.
pub trait Returned {
    fn failure(code: vk::Result) -> Self;
}

impl Returned for vk::Result {
    fn failure(code: vk::Result) -> Self {
        code
    }
}

macro_rules! without_codes {
    ($($returned:ty),*) => {$(
        impl Returned for $returned {
            fn failure(_: vk::Result) -> Self {
                Default::default()
            }
        }
    )*};
}

without_codes!((), vk::Bool32, u64, vk::PFN_vkVoidFunction);

/// What a closure may give for a command that returns `R`.
pub trait Success<R> {
    fn returned(self) -> R;
}

impl<R> Success<R> for R {
    fn returned(self) -> R {
        self
    }
}

impl Success<vk::Result> for () {
    fn returned(self) -> vk::Result {
        vk::Result::SUCCESS
    }
}

#[inline]
pub fn guard<R: Returned, T: Success<R>>(command: &str, body: impl FnOnce() -> Result<T>) -> R {
    let bug = |_| Err(Error::new(vk::Result::ERROR_UNKNOWN, "internal error: please report the panic above"));
    match catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(bug) {
        Ok(value) => value.returned(),
        Err(error) => R::failure(error.told(command).code),
    }
}

/// The type of a command in Vulkan's registry, against which its closure is checked.
pub struct Signature<Pointer>(pub Option<Pointer>);

macro_rules! signatures {
    ($($($argument:ident)*;)*) => {$(
        #[allow(non_snake_case)]
        impl<$($argument,)* R> Signature<unsafe extern "system" fn($($argument),*) -> R> {
            pub fn implement<F: Fn($($argument),*) -> R + Copy>(self, _: F) -> unsafe extern "system" fn() {
                extern "system" fn call<$($argument,)* R, F: Fn($($argument),*) -> R>($($argument: $argument),*) -> R {
                    const { assert!(size_of::<F>() == 0, "a command's closure captures nothing") };
                    // SAFETY: `F` has no bytes and is `Copy`, and `implement` was given one.
                    let closure: F = unsafe { std::mem::zeroed() };
                    closure($($argument),*)
                }
                let address = call::<$($argument,)* R, F> as *const ();
                // SAFETY: Vulkan hands out commands without their types, and the caller casts each back to its own.
                unsafe { std::mem::transmute::<*const (), unsafe extern "system" fn()>(address) }
            }
        }
    )*};
}

signatures! {
    A; A B; A B C; A B C D; A B C D E; A B C D E G; A B C D E G H; A B C D E G H I; A B C D E G H I J K;
    A B C D E G H I J K L;
}

/// Defines a function from a command's name to the command. A row is the command's type, its parameters and its body,
/// in which `?` returns an error.
macro_rules! commands {
    ($table:ident; $($pointer:ident($($parameter:tt),*) => $body:expr;)*) => {
        #[allow(unused_unsafe, unreachable_code, clippy::unit_arg, clippy::needless_question_mark)]
        pub fn $table(name: &str) -> vk::PFN_vkVoidFunction {
            use $crate::ffi::entry::{Signature, guard};
            $({
                const NAME: &str = stringify!($pointer).split_at("PFN_".len()).1;
                if name == NAME {
                    let signature = Signature::<unsafe extern "system" fn($(commands!(@infer $parameter)),*) -> _>(
                        None::<vk::$pointer>,
                    );
                    // SAFETY: the promise of valid usage; a row only pairs each pointer with its count.
                    return Some(signature.implement(|$($parameter),*| guard(NAME, || Ok(unsafe { $body }))));
                }
            })*
            None
        }
    };
    (@infer $parameter:tt) => { _ };
}

pub(super) use commands;
