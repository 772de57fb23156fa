//! Uploads two vectors, adds them, and downloads the sum.

use ruddle::{Device, Launch};
use tour::vector_add::add;

const LEN: usize = 100_000;

fn main() -> ruddle::Result {
    let stream = Device::open_default()?.stream()?;
    let a: Vec<_> = (0..LEN).map(|i| (i as f32).sin()).collect();
    let b: Vec<_> = (0..LEN).map(|i| (i as f32).sqrt()).collect();

    let mut sum = stream.zeros(LEN)?;
    add(&stream, Launch::over(LEN), &stream.upload(&a)?, &stream.upload(&b)?, &mut sum)?;

    for (i, sum) in stream.download(&sum)?.into_iter().enumerate() {
        assert_eq!(sum, a[i] + b[i], "item {i}");
    }
    println!("added {LEN} pairs on {}", stream.device());
    Ok(())
}
