//! Runs the first kernel.

use ruddle::{Device, Launch};

fn main() -> ruddle::Result {
    let stream = Device::open_default()?.stream()?;
    let x = stream.upload(&[1.0, 2.0, 3.0])?;
    let mut y = stream.zeros(3)?;
    first_kernel::square(&stream, Launch::over(3), &x, &mut y)?;
    let y = stream.download(&y)?;
    assert_eq!(y, [1.0, 4.0, 9.0]);
    println!("{y:?} on {}", stream.device());
    Ok(())
}
