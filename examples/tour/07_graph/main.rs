//! Captures two launches once, and replays them for every step.

use ruddle::{CaptureMode, Device, Launch};
use tour::graph::{STEP, Spring, drift, kick};

const LEN: usize = 1000;
const SPRING: Spring = Spring { stiffness: 4.0, rest: 0.5 };
const STEPS: [f32; 2] = [0.01, 0.025];
const REPLAYS: usize = 50;

fn main() -> ruddle::Result {
    let stream = Device::open_default()?.stream()?;
    let start: Vec<_> = (0..LEN).map(|i| i as f32 / 100.0).collect();
    let (mut places, mut speeds) = (stream.upload(&start)?, stream.zeros(LEN)?);

    // Nothing runs yet.
    let graph = stream.capture(CaptureMode::Global, || {
        kick(&stream, Launch::over(LEN), SPRING, &places, &mut speeds)?;
        drift(&stream, Launch::over(LEN), &speeds, &mut places)
    })?;
    let executable = graph.instantiate()?;
    for step in STEPS {
        stream.write_global(&STEP, step)?;
        (0..REPLAYS).try_for_each(|_| executable.launch(&stream))?;
    }

    for (i, found) in stream.download(&places)?.into_iter().enumerate() {
        let (mut place, mut speed) = (start[i], 0.0);
        for step in STEPS.into_iter().flat_map(|step| [step; REPLAYS]) {
            speed += SPRING.stiffness * (SPRING.rest - place) * step;
            place += speed * step;
        }
        assert_eq!(found, place, "spring {i}");
    }
    println!("replayed a graph {} times on {}", STEPS.len() * REPLAYS, stream.device());
    Ok(())
}
