//! The method of timing, which is the same for every side.

use std::time::{Duration, Instant};

use anyhow::Result;

/// Each sample queues about this much work, so that waiting for it adds a thousandth at most.
const SAMPLE: Duration = Duration::from_millis(15);
const SAMPLES: usize = 9;

#[derive(Clone, Copy)]
pub struct Clock {
    /// If not, the work runs once and has no time.
    pub is_running: bool,
}

impl Clock {
    /// The milliseconds that each of `sides` sides takes. `work` queues a side so many times, and waits.
    pub fn compare(
        self,
        sides: usize,
        mut work: impl FnMut(usize, u32) -> Result<()>,
    ) -> Result<Vec<Option<f64>>> {
        let mut sample = |side, times| {
            let start = Instant::now();
            work(side, times).map(|()| start.elapsed() / times)
        };
        // The first call may load a module, which is no guide to the later ones.
        sample(0, 1)?;
        let times =
            if self.is_running { SAMPLE.div_duration_f64(sample(0, 3)?).ceil() as u32 } else { 1 };
        self.medians(sides, SAMPLES, |side| sample(side, times))
    }

    /// The median of each side's `samples`, in milliseconds, after one that warms it up. The sides take
    /// turns, in an order that rotates, so that a drift in the clocks or the heat touches all alike.
    pub fn medians(
        self,
        sides: usize,
        samples: usize,
        mut sample: impl FnMut(usize) -> Result<Duration>,
    ) -> Result<Vec<Option<f64>>> {
        let mut all = vec![Vec::new(); sides];
        for round in 0..=if self.is_running { samples } else { 0 } {
            for side in (round..round + sides).map(|turn| turn % sides) {
                let time = sample(side)?;
                all[side].extend((round > 0).then_some(time));
            }
        }
        let median = |mut times: Vec<Duration>| {
            times.sort();
            times.get(times.len() / 2).map(|time| time.as_secs_f64() * 1e3)
        };
        Ok(all.into_iter().map(median).collect())
    }
}

/// One time over another, if both were measured.
pub fn ratio(time: Option<f64>, other: Option<f64>) -> Option<f64> {
    Some(time? / other?)
}
