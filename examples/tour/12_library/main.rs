//! Plucks a ring of string with another crate's generic kernels, and checks it with the same operation on the CPU.

use ruddle::Device;
use ruddle_device::Operation;
use tour::library::{Point, Vibrate};

const LEN: usize = 1000;
const STEPS: u32 = 40;

fn main() -> ruddle::Result {
    let stream = Device::open_default()?.stream()?;
    let mut points = vec![Point { height: 0.0, speed: 0.0 }; LEN];
    points[3].height = 1.0;

    let (mut ring, rule) = (stream.upload(&points)?, Vibrate { tension: 0.25 });
    stencil::evolve::<_, 1, _, _>(&stream, &mut ring, rule, STEPS)?;

    for _ in 0..STEPS {
        let step = |i| rule.call((points[(i + LEN - 1) % LEN], points[i], points[(i + 1) % LEN]));
        points = (0..LEN).map(step).collect();
    }
    assert_eq!(stream.download(&ring)?, points);
    let moving = points.iter().filter(|point| point.speed.abs() > 0.01).count();
    println!("{moving} points are moving after {STEPS} steps on {}", stream.device());
    Ok(())
}
