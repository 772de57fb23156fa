//! Runs the program on every device, where it checks its own result.

use ruddle_harness::{Family, cases, every_emulator, program, run_example, run_with};

fn main() {
    let define = |family: &mut Family| cases!(family: the_filter_is_right);
    run_with(libtest_mimic::Arguments::from_args(), &every_emulator(), &[("filter", &define)])
}

fn the_filter_is_right(device: ruddle::Device) -> ruddle::Result {
    run_example(&mut program(env!("CARGO_BIN_EXE_convolution")), device);
    Ok(())
}
