//! Sums a vector in two launches: to one number for each block, and then to one.

use ruddle::{Device, Launch};
use tour::reduction::{sum_by_tree, sum_by_waves};

const LEN: u64 = 300_001;
const BLOCKS: u32 = 40;

fn main() -> ruddle::Result {
    let stream = Device::open_default()?.stream()?;
    let numbers: Vec<_> = (0..LEN).map(|i| i * i % 1_000_003).collect();

    let (mut parts, mut total) = (stream.zeros(BLOCKS as usize)?, stream.zeros(1)?);
    sum_by_tree(&stream, Launch::new(BLOCKS, 256), &stream.upload(&numbers)?, &mut parts)?;
    sum_by_waves(&stream, Launch::new(1, BLOCKS), &parts, &mut total)?;

    let total = stream.download(&total)?[0];
    assert_eq!(total, numbers.iter().sum());
    println!("{LEN} numbers add up to {total} on {}", stream.device());
    Ok(())
}
