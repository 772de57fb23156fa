//! Any bytes, as instructions in the middle of a real kernel, which then runs.

#![no_main]

#[expect(dead_code)]
#[path = "../hostile/exercise.rs"]
mod exercise;

use std::sync::LazyLock;

use ruddle_emu::Processor;

/// What `cargo xtask build-kernels` made of the first kernel.
static OBJECTS: LazyLock<[Vec<u8>; 4]> = LazyLock::new(|| {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/kernels/first-kernel");
    Processor::ALL.map(|it| std::fs::read(format!("{folder}/{}.co", it.name())).unwrap())
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let ([[which, mode, at, _], words @ ..], _) = bytes.as_chunks() else { return };
    let words: Vec<_> = words.iter().copied().map(u32::from_le_bytes).collect();
    let which = usize::from(which % 4);
    let code = exercise::with_words(&OBJECTS[which], usize::from(at % 64), &words);
    exercise::run(Processor::ALL[which], &code, *mode);
});
