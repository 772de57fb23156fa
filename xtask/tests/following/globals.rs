//! Globals of a kernel crate that another depends on.

use std::fs;

use crate::program::{Program, gives, has, outcome};

#[test]
#[ignore = "it builds a program; pass --ignored"]
fn a_kernel_cannot_use_the_global_of_another_crate() {
    let program = Program::new("foreign-global");
    program.kernels("", &[]);
    let manifest = fs::read_to_string(program.path("kernels/Cargo.toml")).unwrap();
    program.write("other/Cargo.toml", &manifest.replace("foreign-global-kernels", "foreign-home"));
    program.write("other/build.rs", "fn main() { ruddle_build::embed(); }");
    program.write(
        "other/src/lib.rs",
        "#![no_std]
        #[ruddle_device::global] pub static GAIN: u32 = 5;
        pub fn gain() -> u32 { *GAIN }
        pub static STEPS: [fn() -> u32; 2] = [gain, || 1];
        pub fn double(x: u32) -> u32 { 2 * x }
        #[ruddle_device::kernel] pub fn own(mut out: ruddle_device::Disjoint<u32>) { out[0] = gain(); }
        ruddle_device::embed_kernels!();",
    );
    program.app("path = '../kernels'", "");
    let dependency = "dependencies.foreign-home.path = '../other'";
    for value in
        ["*foreign_home::GAIN", "foreign_home::gain()", "foreign_home::STEPS[seed as usize % 2]()"]
    {
        program.kernels(dependency, &[value]);
        let error = outcome(&mut program.cargo("run")).unwrap_err();
        has(
            &error,
            &[
                "kernel `foreign_global_kernels::fill` of the crate `foreign_global_kernels 1.0.0`",
                "the global `foreign_home::GAIN` of the crate `foreign_home 1.0.0`",
            ],
        );
    }
    // The other crate's own kernel is in this bundle too, and may use it.
    program.kernels(dependency, &["foreign_home::double(seed)"]);
    gives(&mut program.cargo("run"), &[4]);
}
