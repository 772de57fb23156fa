//! Runs the program on every device, with a side that no tile divides.

use ruddle_harness::{Family, cases, every_emulator, program, run_example, run_with};

fn main() {
    let define = |family: &mut Family| cases!(family: each_step_is_right);
    run_with(libtest_mimic::Arguments::from_args(), &every_emulator(), &[("steps", &define)])
}

fn each_step_is_right(device: ruddle::Device) -> ruddle::Result {
    let mut command = program(env!("CARGO_BIN_EXE_fast-product"));
    command.env("RUDDLE_TUNING", env!("CARGO_TARGET_TMPDIR"));
    run_example(command.arg("72"), device);
    Ok(())
}
