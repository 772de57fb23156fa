//! Counts the bytes of a text.

use ruddle::{Device, Launch};
use tour::histogram::{BINS, count};

fn main() -> ruddle::Result {
    let stream = Device::open_default()?.stream()?;
    let text = include_bytes!("kernels.rs").repeat(200);

    // Atomics are shared, so `&bins` is enough.
    let bins = stream.zeros(BINS)?;
    count(&stream, Launch::new(16, BINS as u32), &stream.upload(&text)?, &bins)?;

    let mut wanted = [0; BINS];
    text.iter().for_each(|&byte| wanted[usize::from(byte)] += 1);
    let bins = stream.download(&bins)?;
    assert_eq!(bins, wanted);
    let spaces = bins[usize::from(b' ')];
    println!("{spaces} of {} bytes are spaces on {}", text.len(), stream.device());
    Ok(())
}
