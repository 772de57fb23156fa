//! What a function's type means to the C ABI, without the names and signs that bindings differ in.

use std::any::type_name;

pub trait Function {
    fn shapes() -> Vec<String>;
}

macro_rules! functions {
    () => {
        impl<R> Function for unsafe extern "C" fn() -> R {
            fn shapes() -> Vec<String> {
                vec![value::<R>()]
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<R, $first, $($rest),*> Function for unsafe extern "C" fn($first, $($rest),*) -> R {
            fn shapes() -> Vec<String> {
                vec![value::<$first>(), $(value::<$rest>(),)* value::<R>()]
            }
        }
        functions!($($rest)*);
    };
}
functions!(A B C D E F G H I J K);

/// The parameters and the result of what `function` gives. It is never called, so nothing is linked.
pub fn of<F: Function>(_function: impl Fn() -> F) -> Vec<String> {
    F::shapes()
}

fn value<T>() -> String {
    match named(type_name::<T>()) {
        enumeration if enumeration == "opaque" => format!("int{}", 8 * size_of::<T>()),
        shape => shape,
    }
}

fn named(name: &str) -> String {
    if let Some(pointee) = name.strip_prefix("*mut ").or(name.strip_prefix("*const ")) {
        return format!("*{}", named(pointee));
    }
    match name.rsplit("::").next().unwrap() {
        "i8" | "u8" => "int8",
        "i32" | "u32" | "hipStreamCaptureMode" | "hipStreamCaptureStatus" => "int32",
        "i64" | "u64" | "usize" => "int64",
        "DeviceProperties" | "hipDeviceProp_tR0600" => "properties",
        float @ ("f32" | "f64") => float,
        _ => "opaque",
    }
    .into()
}
