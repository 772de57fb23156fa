//! Computes running sums in three launches.

use ruddle::{Device, Launch};
use tour::scan::{BLOCK, add_offsets, scan_blocks, scan_totals};

const LEN: usize = 50_001;

fn main() -> ruddle::Result {
    let stream = Device::open_default()?.stream()?;
    let numbers: Vec<_> = (0..LEN as u32).map(|i| i * 7919 % 101).collect();

    let blocks = LEN.div_ceil(BLOCK);
    let (mut items, mut totals) = (stream.upload(&numbers)?, stream.zeros(blocks)?);
    scan_blocks(&stream, Launch::over(LEN), &mut items, &mut totals)?;
    scan_totals(&stream, Launch::new(1, blocks as u32), &mut totals)?;
    add_offsets(&stream, Launch::over(LEN), &totals, &mut items)?;

    let mut sum = 0;
    for (i, item) in stream.download(&items)?.into_iter().enumerate() {
        sum += numbers[i];
        assert_eq!(item, sum, "item {i}");
    }
    println!("{LEN} running sums end at {sum} on {}", stream.device());
    Ok(())
}
