//! The instances of `ruddle-algorithms` that the benchmarks need, beside those of its feature `u32`.

#![no_std]
#![forbid(unsafe_code)]

use ruddle_algorithms::{ByValue, Filter, Histogram, Sort};
use ruddle_device::instance;

instance!(Filter<u32, Odd> where pub Odd = |item: u32| -> bool { item & 1 != 0 });
instance!(Histogram<u8, ByValue>);
instance!(Sort<u64>);

ruddle_device::embed_kernels!();
