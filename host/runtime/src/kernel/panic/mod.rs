//! The host's half of `ruddle_contract::panic`.

mod module;
mod stream;

pub use module::PanicRecord;
use ruddle_contract::panic::{Panic, Text};
pub use stream::Record;

use crate::raw::Failure;
use crate::{Code, Detail, Thread};

fn failure(panic: &Panic) -> Failure {
    let Panic { line, block, thread, is_template, ref kernel, ref file, ref message } = *panic;
    let message =
        if is_template == 0 { bytes(message).to_vec() } else { fixed_parts(bytes(message)) };
    let [kernel, file, message] =
        [bytes(kernel), bytes(file), &message].map(|it| String::from_utf8_lossy(it).into_owned());
    let place = if file.is_empty() { String::new() } else { format!(" at {file}:{line}") };
    let colon = if message.is_empty() { "" } else { ": " };
    let summary = format!(
        "kernel `{kernel}` panicked{place} in block {block:?}, thread {thread:?}{colon}{message}"
    );
    let thread = Thread { kernel, block, index: thread };
    Failure::new(Code::Assert, summary).with(Detail::Panic { thread, file, line, message })
}

fn bytes<const N: usize>(text: &Text<N>) -> &[u8] {
    &text.bytes[..N.min(text.len as usize)]
}

/// The text of one of `core::fmt`'s templates, with `{}` for each value. It may be cut short.
///
/// A template is a series of parts that ends at a zero. Text comes after its length, which is one
/// byte below 0x80, or 0x80 and two more. A placeholder is a byte from 0xc0 up, whose low four bits
/// say whether flags, a width, a precision and a position follow.
fn fixed_parts(mut template: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    loop {
        let (len, is_text, rest) = match *template {
            [len @ 1..0x80, ref rest @ ..] => (usize::from(len), true, rest),
            [0x80, low, high, ref rest @ ..] => {
                (u16::from_le_bytes([low, high]).into(), true, rest)
            }
            [options @ 0xc0..=0xff, ref rest @ ..] => (
                2 * (options & 0xf).count_ones() as usize + 2 * usize::from(options & 1),
                false,
                rest,
            ),
            _ => return text,
        };
        let (part, after) = rest.split_at(len.min(rest.len()));
        text.extend(if is_text { part } else { b"{}" });
        template = after;
    }
}
