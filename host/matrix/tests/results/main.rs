//! The product and attention against references in `f64`, in every configuration, on each device.

mod attention;
mod number;
mod product;

use libtest_mimic::Arguments;
use ruddle_harness::observed;

fn main() {
    ruddle_harness::run(
        Arguments::from_args(),
        &[("product", &product::define), ("attention", &attention::define)],
    )
}
