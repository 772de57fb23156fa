//! Each algorithm against the standard library, on seeded data, on each device.

mod combine;
mod data;
mod failures;
mod fences;
mod items;
mod levels;
mod random;
mod select;
mod sort;
mod whole;

use ruddle::{Device, Result};
use ruddle_harness::Family;

fn main() {
    ruddle_harness::run(
        libtest_mimic::Arguments::from_args(),
        &[
            ("items", &items::cases),
            ("combine", &combine::cases),
            ("select", &select::cases),
            ("sort", &sort::cases),
            ("random", &random::cases),
            ("levels", &levels::cases),
            ("whole", &whole::cases),
            ("failures", &failures::cases),
            ("fences", &fences::cases),
        ],
    )
}

/// Adds a case, and a second that runs it under checking and under weak ordering.
fn add(family: &mut Family, name: &str, test: fn(Device) -> Result) {
    family.case(name, test);
    let observed = move |device| ruddle_harness::observed(device, test);
    family.case_unless(family.needs_emulation(), &format!("{name}::observed"), observed);
}

/// Does that for each function.
macro_rules! properties {
    ($family:ident: $($case:ident),* $(,)?) => {{ $(crate::add($family, stringify!($case), $case);)* }};
}
use properties;
