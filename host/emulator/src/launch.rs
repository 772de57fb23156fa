//! Running a kernel: on the fast path, or with the observers that the options ask for.

use std::time::Duration;

use crate::check::Checker;
use crate::estimate::Task;
use crate::exec::dispatch::{Dispatch, Launch};
use crate::exec::module::Module;
use crate::exec::observed::Observed;
use crate::exec::{in_order, scheduler};
use crate::options::Options;
use crate::profile::Profiler;
use crate::report::{Counters, Counts, Estimate, Fault};
use crate::{estimate, weak};

/// What came of a launch.
#[derive(Debug)]
#[non_exhaustive]
pub struct Report {
    /// What stopped it, if anything did.
    pub outcome: Result<(), Box<Fault>>,
    /// What checking found that may be no fault.
    pub warnings: Vec<Fault>,
    /// What it did, if that was counted.
    pub counters: Option<Counters>,
    /// The same for each instruction, if it was profiled.
    pub profile: Option<Counts>,
    /// Whether only a sample of its blocks ran, so that the counts are of those alone.
    pub is_sample: bool,
    /// How long it would take, if that was estimated and nothing stopped it.
    pub estimate: Option<Estimate>,
}

impl Report {
    /// The launch, as a [`Timeline`](crate::Timeline) takes it.
    pub fn task(&self) -> Task {
        Task::Launch(self.estimate.as_ref().map_or(Duration::ZERO, |it| it.time))
    }
}

impl From<Result<(), Box<Fault>>> for Report {
    fn from(outcome: Result<(), Box<Fault>>) -> Self {
        Self {
            outcome,
            warnings: Vec::new(),
            counters: None,
            profile: None,
            is_sample: false,
            estimate: None,
        }
    }
}

impl Module {
    /// Runs the kernel at `index` of [`kernels`](Self::kernels) to its end. A launch that is checked,
    /// weak, counted or estimated takes one core, and any other takes all.
    pub fn run(&self, index: usize, dispatch: &Dispatch, options: &Options) -> Report {
        let run = |launch: &Launch| match options.is_observed() {
            true => observe(launch),
            false => Ok(scheduler::run(launch).into()),
        };
        self.launch(index, dispatch, options, run)
            .flatten()
            .unwrap_or_else(|fault| Err(fault).into())
    }

    /// Runs the constructors of its variables, as HIP does when it has loaded a module.
    pub fn construct(&self, options: &Options) -> Result<(), Box<Fault>> {
        let one_thread = Dispatch {
            grid: [1; 3],
            block: [1; 3],
            shared_bytes: 0,
            arguments: Vec::new(),
            resident_blocks: 1,
            packet: None,
        };
        let mut constructors = self.kernels().enumerate().filter(|it| it.1.is_constructor());
        constructors.try_for_each(|(index, _)| self.run(index, &one_thread, options).outcome)
    }
}

fn observe(launch: &Launch) -> Result<Report, Box<Fault>> {
    let checker = launch.options.check.then(|| Checker::new(launch)).transpose()?;
    let Options { counters, profile, .. } = *launch.options;
    let profiler = (counters || profile).then(|| Profiler::new(launch));
    let (outcome, estimate, (checker, profiler)) = if launch.options.estimate {
        let (outcome, (checker, mut profiler)) = estimate::run(launch, (checker, profiler));
        if let (Ok((_, charges)), Some(profiler)) = (&outcome, &mut profiler) {
            charges.iter().for_each(|it| profiler.charge(it.word, it.cycles, it.stall_cycles));
        }
        match outcome {
            Ok((estimate, _)) => (Ok(()), Some(estimate), (checker, profiler)),
            Err(fault) => (Err(fault), None, (checker, profiler)),
        }
    } else {
        let mut observed = Observed::new(launch, (checker, profiler));
        let outcome = match launch.options.weak {
            Some(seed) => weak::run(&mut observed, seed),
            None => in_order::run(&mut observed),
        };
        (outcome, None, observed.observer)
    };
    let (outcome, warnings) = match checker {
        Some(checker) => checker.finish(outcome),
        None => (outcome, Vec::new()),
    };
    let (total, counts) = profiler.map(|it| it.finish(launch)).unzip();
    Ok(Report {
        outcome,
        warnings,
        counters: total.filter(|_| counters),
        profile: counts.filter(|_| profile),
        is_sample: launch.options.sample
            && estimate.as_ref().is_none_or(|it| it.blocks < launch.blocks()),
        estimate,
    })
}
