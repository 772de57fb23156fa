//! Any bytes, as a code object or a bundle.

#![no_main]

#[expect(dead_code)]
#[path = "../hostile/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    exercise::read(file);
});
