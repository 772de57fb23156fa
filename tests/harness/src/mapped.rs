//! Making sure that `cargo xtask test-hip` tests the libraries that it means to.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

/// A list of files, as in `PATH`.
const VARIABLE: &str = "RUDDLE_EXPECT_MAPPED";

/// If the variable is set, panics unless it lists exactly the HIP and HSA libraries in this process.
pub fn check() {
    let Some(expected) = env::var_os(VARIABLE) else { return };
    let expected = env::split_paths(&expected).map(|path| path.canonicalize().expect("it exists"));
    let maps = fs::read_to_string("/proc/self/maps").expect("Linux describes the process");
    let files = maps.lines().filter_map(|line| Some(PathBuf::from(&line[line.find('/')?..])));
    let is_runtime = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("libamdhip64") || name.starts_with("libhsa-runtime64")
    };
    assert_eq!(BTreeSet::from_iter(files.filter(is_runtime)), expected.collect(), "{VARIABLE}");
}
