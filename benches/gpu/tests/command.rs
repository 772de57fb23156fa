//! The benchmark's command, on a machine with no GPU.

use std::process::Command;

/// Whether it succeeded, and what it printed and complained of.
fn bench(arguments: &[&str]) -> (bool, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ruddle-bench"));
    let output = command.arg("bench").args(arguments).env("RUDDLE_DEVICE", "emu:gfx1100").output();
    let output = output.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.success(), text(output.stdout), text(output.stderr))
}

#[test]
fn an_emulator_is_not_timed() {
    let (succeeded, printed, complaint) = bench(&[]);
    assert!(!succeeded && printed.is_empty(), "{printed}");
    assert!(complaint.contains("is emulated") && complaint.contains("--rehearse"), "{complaint}");
}

#[test]
fn a_rehearsal_runs_the_cases_and_gives_no_figure() {
    let (succeeded, printed, complaint) = bench(&["--rehearse", "--only", "kernels,host,fft"]);
    assert!(succeeded, "{complaint}");
    for row in ["| sgemm | – | – | – |", "| 256² × 2 | real f64 | – | – | – | – | – |"]
    {
        assert!(printed.contains(row), "{printed}");
    }
    let has_figure = |line: &str| line.starts_with('|') && line.contains('.');
    assert!(!printed.lines().any(has_figure), "{printed}");
}

#[test]
fn named_shapes_run_alone() {
    let (succeeded, printed, complaint) = bench(&["--rehearse", "--shapes", "17,6x4x6"]);
    assert!(succeeded, "{complaint}");
    assert!(printed.contains("| 17 × 2 |") && printed.contains("| (6 × 4 × 6) × 2 |"), "{printed}");
    assert!(!printed.contains("sgemm") && !printed.contains("256"), "{printed}");
    let (succeeded, _, complaint) = bench(&["--rehearse", "--shapes", "4x0"]);
    assert!(!succeeded && complaint.contains("'4x0' for '--shapes"), "{complaint}");
}

#[test]
fn inverse_transforms_take_the_place_of_forward_ones() {
    let (succeeded, printed, complaint) =
        bench(&["--rehearse", "--inverse", "--shapes", "45,6x4x6"]);
    assert!(succeeded, "{complaint}");
    assert!(printed.contains("| 45 × 2 | spectrum of real f64 |"), "{printed}");
    assert!(!printed.contains("complex"), "{printed}");
}
