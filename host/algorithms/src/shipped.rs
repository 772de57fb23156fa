//! The instances that each feature compiles.

#![allow(unused_imports)]

use ruddle_device::instance;

use crate::*;

macro_rules! numbers {
    ($($feature:literal $ty:ident $(, $more:path)*;)*) => {$(
        #[cfg(feature = $feature)]
        const _: () = {
            instance!(Reduce<$ty, Sum>);
            instance!(Reduce<$ty, Min>);
            instance!(Reduce<$ty, Max>);
            instance!(Argmin<$ty, Extreme>);
            instance!(Scan<$ty, Sum>);
            instance!(Scan<$ty, Min>);
            instance!(Scan<$ty, Max>);
            instance!(Segmented<$ty, Sum>);
            instance!(Dedup<$ty, Equal>);
            instance!(RunLengths<$ty, Equal>);
            instance!(ReduceByKey<u32, $ty, Equal, Sum>);
            instance!(Histogram<$ty, Even>);
            instance!(Search<$ty, Ascending>);
            instance!(Random<Uniform<$ty>>);
            $(instance!($more);)*
        };
    )*};
}

numbers! {
    "u8" u8, Histogram<u8, ByValue>;
    "u16" u16, Histogram<u16, ByValue>;
    "u32" u32, Histogram<u32, ByValue>, Random<Words>;
    "u64" u64, Histogram<u64, ByValue>;
    "i8" i8;
    "i16" i16;
    "i32" i32;
    "i64" i64;
    "f32" f32, Random<Normal<f32>>;
    "f64" f64, Random<Normal<f64>>;
}

#[cfg(any(feature = "u8", feature = "i8"))]
instance!(Sort<u8>);
#[cfg(any(feature = "u16", feature = "i16"))]
instance!(Sort<u16>);
#[cfg(any(feature = "u32", feature = "i32", feature = "f32"))]
instance!(Sort<u32>);
#[cfg(any(feature = "u64", feature = "i64", feature = "f64"))]
instance!(Sort<u64>);
