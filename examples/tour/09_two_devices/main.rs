//! Splits work between two devices, and gathers the results on the first.

use ruddle::{Launch, Runtime};
use tour::two_devices::{count_steps, steps};

const HALF: usize = 5000;

fn main() -> ruddle::Result {
    let runtime = Runtime::open_default()?;
    let devices = runtime.devices();
    if devices.len() < 2 {
        println!("{runtime} has one device, so two streams of it stand in for two");
    }
    let (first, second) = (devices[0].stream()?, devices[1 % devices.len()].stream()?);

    // A launch returns at once, so the two devices work side by side.
    let (mut all, mut upper) = (first.zeros(2 * HALF)?, second.zeros(HALF)?);
    count_steps(&first, Launch::over(HALF), 1, all.slice_mut(..HALF))?;
    count_steps(&second, Launch::over(HALF), 1 + HALF as u64, &mut upper)?;
    // The copy waits for the other stream's launch, because it reads what that one writes.
    first.copy(&upper, all.slice_mut(HALF..))?;

    for (start, count) in (1..).zip(first.download(&all)?) {
        assert_eq!(count, steps(start), "from {start}");
    }
    println!("followed {} numbers on {} and {}", 2 * HALF, first.device(), second.device());
    Ok(())
}
