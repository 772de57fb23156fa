//! Taking times and peak memory.

use std::cell::RefCell;
use std::time::{Duration, Instant};
use std::{fs, thread};

use ruddle::Result;

use crate::work::Work;

pub struct Timer {
    pub rounds: usize,
}

impl Timer {
    /// The sides take turns, after a round that warms them up.
    pub fn medians<const N: usize>(
        &self,
        mut sides: [&mut dyn FnMut() -> Result; N],
    ) -> Result<[Duration; N]> {
        let mut times = [const { Vec::new() }; N];
        for _ in 0..=self.rounds {
            for (side, times) in sides.iter_mut().zip(&mut times) {
                let start = Instant::now();
                side()?;
                times.push(start.elapsed());
            }
        }
        Ok(times.map(|mut times| *times[1..].select_nth_unstable(self.rounds / 2).1))
    }

    pub fn against_loop(&self, work: &mut dyn Work) -> Result<String> {
        let work = RefCell::new(work);
        let mut on_host = || {
            work.borrow_mut().on_host();
            Ok(())
        };
        let times = self.medians([&mut || work.borrow_mut().on_device(), &mut on_host])?;
        work.borrow_mut().check().map(|()| ratio(times))
    }

    pub fn against(&self, first: &mut dyn Work, second: &mut dyn Work) -> Result<String> {
        let times = self.medians([&mut || first.on_device(), &mut || second.on_device()])?;
        first.check().and(second.check()).map(|()| ratio(times))
    }

    /// What two threads gain over one. Two cores are often less than twice one, so it also gives the
    /// gain of two launches that share nothing, and have a thread each.
    pub fn gain<W: Work + Send>(
        &self,
        [mut one, mut a, mut b]: [W; 3],
        mut two: W,
    ) -> Result<String> {
        let mut both = || {
            thread::scope(|scope| {
                let other = scope.spawn(|| a.on_device());
                b.on_device().and(other.join().expect("it does not panic"))
            })
        };
        let [alone, shared, apart] =
            self.medians([&mut || one.on_device(), &mut || two.on_device(), &mut both])?;
        [one, a, b, two].iter_mut().try_for_each(W::check)?;
        let apart = 2.0 * alone.div_duration_f64(apart);
        Ok(format!("{}; separate launches gain {apart:.2}", ratio([alone, shared])))
    }
}

fn ratio([first, second]: [Duration; 2]) -> String {
    format!("{:.2} = {first:.1?} / {second:.1?}", first.div_duration_f64(second))
}

/// How far a launch raises the process's resident memory, whose buffers have all been touched.
pub fn peak_growth(work: &mut dyn Work) -> Result<String> {
    fs::write("/proc/self/clear_refs", "5").expect("Linux resets the peak");
    let before = peak_kibibytes();
    work.on_device()?;
    let growth = peak_kibibytes().saturating_sub(before);
    work.check().map(|()| format!("{:.1} MiB", growth as f64 / 1024.0))
}

fn peak_kibibytes() -> u64 {
    let status = fs::read_to_string("/proc/self/status").expect("Linux describes the process");
    let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
    peak.and_then(|peak| peak.parse().ok()).expect("the status has the peak")
}
