//! Runs every numbered example on every device, as a user would.

use std::fs;
use std::path::Path;

use ruddle::Device;
use ruddle_harness::{Family, every_emulator};

fn main() {
    let arguments = libtest_mimic::Arguments::from_args();
    ruddle_harness::run_with(arguments, &every_emulator(), &[("examples", &cases)])
}

fn cases(family: &mut Family) {
    let folders = fs::read_dir(env!("CARGO_MANIFEST_DIR")).unwrap();
    let mut names: Vec<_> =
        folders.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.retain(|name| name.starts_with(|c: char| c.is_ascii_digit()));
    names.sort();
    for name in names {
        // That example would only say that it cannot run, which is no pass.
        let obstacle = family.needs_cooperative().filter(|_| name.contains("cooperative"));
        family.case_unless(obstacle, &name.clone(), move |device| {
            run(&name, device);
            Ok(())
        });
    }
}

fn run(name: &str, device: Device) {
    let program = Path::new(env!("CARGO_BIN_EXE_01_vector_add")).with_file_name(name);
    let folder = tempfile::tempdir().unwrap();
    ruddle_harness::run_example(ruddle_harness::program(program).current_dir(&folder), device);
}
