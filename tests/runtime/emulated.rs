//! What the tests of the emulator's modes share.

use ruddle::emulation::{Fault, Site};
use ruddle::{Code, Detail, Device, Result, Stream};
use ruddle_harness::{refused, reopen};

pub fn checking(device: Device) -> Result<Stream> {
    reopen(device, |it| it.check = true)?.stream()
}

/// The fault that the stream's work must have had.
#[track_caller]
pub fn fault(stream: &Stream, code: Code) -> Fault {
    let error = refused(stream.synchronize(), code);
    let Some(Detail::Fault { fault, .. }) = error.detail() else { panic!("{error}") };
    assert_eq!(error.to_string(), fault.to_string());
    (**fault).clone()
}

/// Checks that the stream's work has had no fault, and no warning either.
#[track_caller]
pub fn is_silent(stream: &Stream) {
    assert_eq!(stream.take_warnings().unwrap(), []);
}

/// The comment at the end of a site's line of `planted.rs`.
#[track_caller]
pub fn line(site: &Site) -> &'static str {
    let (file, line) = site.source.clone().unwrap_or_else(|| panic!("{site} has no line"));
    assert_eq!(file, "tests/kernels/planted.rs");
    let text = include_str!("../kernels/planted.rs").lines().nth(line as usize - 1).unwrap();
    text.split_once("// ").map_or(text.trim(), |(_, comment)| comment)
}

/// A site's block and thread, along x, and its [`line`].
#[track_caller]
pub fn place(site: &Site) -> (u32, u32, &'static str) {
    (site.block[0], site.thread[0], line(site))
}
