//! All of the manual's Rust is compiled: as a doctest, or as a part of a file that it quotes.

use std::fs;

use ruddle::{Device, Launch, Runtime};
use ruddle_tests::{
    LOUDNESS, VOLUME, block_sums, chiplets, count_in_loops, listen, start as kernels,
};

const QUOTED: [&str; 11] = [
    include_str!("../benches/instances/src/lib.rs"),
    include_str!("../examples/stencil/src/lib.rs"),
    include_str!("../examples/tour/12_library/kernels.rs"),
    include_str!("../examples/tour/12_library/main.rs"),
    include_str!("../examples/fast-product/src/lib.rs"),
    include_str!("../examples/fast-product/src/main.rs"),
    include_str!("../examples/first-kernel/src/lib.rs"),
    include_str!("../examples/first-kernel/src/main.rs"),
    include_str!("kernels/manual.rs"),
    include_str!("kernels/start.rs"),
    include_str!("manual.rs"),
];
/// They name the pages that are doctests.
const HARNESSES: [&str; 2] =
    [include_str!("harness/src/lib.rs"), include_str!("algorithms/src/lib.rs")];

fn unindented(text: &str) -> String {
    Vec::from_iter(text.trim().lines().map(str::trim)).join("\n")
}

#[test]
fn each_block_of_rust_is_a_doctest_or_a_quotation() {
    let pages = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let mut quotations = 0;
    for page in pages.chain(["README.md".into()]) {
        let text = fs::read_to_string(&page).unwrap();
        assert!(!text.contains("```rust,"), "{page:?} keeps a block from being tested");
        let is_doctest = HARNESSES.concat().contains(&format!("/{}\"", page.display()));
        for block in text.split("```rust\n").skip(1).filter(|_| !is_doctest) {
            let block = unindented(block.split("```").next().unwrap());
            assert!(
                QUOTED.iter().any(|file| unindented(file).contains(&block)),
                "{page:?}:\n{block}"
            );
            quotations += 1;
        }
    }
    assert_ne!(quotations, 0);
}

/// A published crate cannot include a page of the manual, so its rustdoc has a copy.
#[test]
fn the_attributes_tables_are_those_of_its_rustdoc() {
    let rustdoc =
        include_str!("../device/intrinsics/src/lib.rs").replace("[`", "`").replace("`]", "`");
    let page =
        concat!(include_str!("../docs/kernels.md"), include_str!("../docs/generic-kernels.md"));
    let rows = Vec::from_iter(rustdoc.lines().filter_map(|line| line.strip_prefix("/// |")));
    assert!(rows.len() > 10);
    rows.iter().for_each(|row| assert!(page.contains(&format!("\n|{row}\n")), "|{row}"));
}

#[test]
fn the_quoted_kernels_work() -> ruddle::Result {
    let stream = Device::open_default()?.stream()?;
    stream.write_global(&VOLUME, 2.5)?;
    listen(&stream, Launch::new(1, 256), 2.0)?;
    let loudness = stream.read_global(&LOUDNESS)?;
    assert_eq!(loudness, 1280.0);

    let (input, mut sums) = (stream.upload(&[1.0; 300])?, stream.zeros(2)?);
    block_sums(&stream, Launch::over(300), &input, &mut sums)?;
    assert_eq!(stream.download(&sums)?, [256.0, 44.0]);

    let lanes = stream.device().properties().wave_size;
    let mut counts = stream.zeros(lanes as usize)?;
    count_in_loops(&stream, Launch::new(1, lanes), &mut counts)?;
    assert_eq!(stream.download(&counts)?, vec![[lanes / 4, lanes]; lanes as usize]);

    // An MI300X has eight chiplets, and deals blocks to them in turn.
    for (name, count) in [("emu:gfx942", 8), ("emu:gfx1100", 1)] {
        let stream = Runtime::open(name)?.device(0)?.stream()?;
        let mut found = stream.upload(&[99; 16])?;
        chiplets(&stream, Launch::new(16, 1), &mut found)?;
        assert_eq!(stream.download(&found)?, Vec::from_iter((0..16).map(|block| block % count)));
    }
    Ok(())
}

#[test]
fn it_mirrors() -> ruddle::Result {
    let stream = Device::open_default()?.stream()?;
    let x = stream.upload(&Vec::from_iter((0..512).map(|i| i as f32)))?;
    let mut y = stream.zeros(512)?;
    kernels::mirror(&stream, Launch::over(512), &x, &mut y)?;
    assert_eq!(stream.download(&y)?[255..258], [0.0, 511.0, 510.0]);
    Ok(())
}

#[test]
fn the_wide_kernel_has_a_quarter_of_the_memory_instructions() -> ruddle::Result {
    let mut emulation = ruddle::Emulation::default();
    emulation.counters = true;
    let stream = Runtime::open_with("emu:gfx942", emulation)?.device(0)?.stream()?;
    let (x, mut y) = (stream.upload(&[3.0; 4096])?, stream.zeros::<f32>(4096)?);
    first_kernel::square(&stream, Launch::new(1, 256), &x, &mut y)?;
    kernels::apply_wide(
        &stream,
        Launch::new(1, 256),
        x.slice(..).cast()?,
        y.slice_mut(..).cast()?,
    )?;
    assert_eq!(stream.download(&y)?, [10.0; 4096]);
    let counters = stream.take_counters()?;
    assert_eq!(counters[0].instructions.vector_memory, 4 * counters[1].instructions.vector_memory);
    Ok(())
}
