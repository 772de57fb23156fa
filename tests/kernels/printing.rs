//! Kernels that print.

use ruddle_device::{global_rank, kernel, println};

/// Gives `$print` each kind of format string, with values made from `$seed`.
#[macro_export]
macro_rules! each_format {
    ($print:ident, $seed:expr) => {{
        let seed: i32 = $seed;
        let (small, wide, real) = (seed as i8, i128::from(seed) << 90, f64::from(seed) / 7.0);
        let (word, width) =
            (if seed < 0 { "négatif" } else { "a\"b" }, seed.unsigned_abs() as usize % 9);
        $print!("");
        $print!("{{plain}} text, longer than one word: ½",);
        $print!("{} {} {} {}", small, seed as u16, wide, wide as u128);
        $print!("{1} {0} {1:?} {name} {seed}", seed > 0, 'é', name = real as f32);
        $print!("[{small:x}] [{seed:#010X}] [{small:#b}] [{seed:+o}] [{seed:02x?}] [{seed:e}]");
        $print!(
            "[{real:.2}] [{real:+09.3}] [{real:E}] [{real:>12.1e}] [{:?}] [{:05}]",
            1e21,
            f32::NAN
        );
        $print!("[{seed:6}] [{seed:<6}] [{seed:→^7}] [{seed:<06}] [{:>6}] [{:^5}]", true, 'x');
        $print!("[{word}] [{word:9}] [{word:}>9.2}] [{word:?}] [{word:12?}] [{word:09}]");
        $print!("[{:width$}] [{:.*}] [{real:1$.width$}] [{:-}]", seed, 3, real, &&small);
    }};
}

/// Prints [`each_format`].
#[kernel]
pub fn print_formats(seed: i32) {
    each_format!(println, seed);
}

/// Each thread prints `lines` lines, and then thread `culprit` panics.
#[kernel]
pub fn print_ranks(lines: u32, culprit: usize) {
    for line in 0..lines {
        println!("thread {} line {line}", global_rank());
    }
    assert!(global_rank() != culprit);
}
