//! Lets a kernel panic, and then print on the same device.

use ruddle::{Detail, Device, Launch};
use tour::print_and_panic::take_roots;

fn main() -> ruddle::Result {
    let device = Device::open_default()?;
    let stream = device.stream()?;

    // A launch only queues the kernel. Its panic comes back from the next wait.
    take_roots(&stream, Launch::over(3), &mut stream.upload(&[9.0, 25.0, -1.0])?)?;
    let error = stream.synchronize().expect_err("the third thread panics");
    println!("as planned, {error}");
    assert!(
        matches!(error.detail(), Some(Detail::Panic { thread, .. }) if thread.index == [2, 0, 0])
    );

    // Lines go to stdout, unless the program asks for them.
    let lines = device.redirect_printing();
    let mut items = stream.upload(&[2.0, 16.0])?;
    take_roots(&stream, Launch::over(2), &mut items)?;
    assert_eq!(stream.download(&items)?, [2f32.sqrt(), 4.0]);
    let mut lines: Vec<_> = lines.try_iter().collect();
    lines.sort();
    assert_eq!(lines, ["item 0: the root of    2 is 1.414", "item 1: the root of   16 is 4.000"]);
    println!("then it printed {lines:?} on {device}");
    Ok(())
}
