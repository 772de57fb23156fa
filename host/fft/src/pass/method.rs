//! How one block can transform a sequence, if it can.

use ruddle_fft_kernels::has_radix;
use ruddle_fft_kernels::program::{NARROW, STAGES, TERMS, WIDE};

use super::factors::{instructions, is_summed, least_convolution, radix_sets, smooth_lengths};
use super::limits::Limits;
use super::orders::{Ends, orders};
use super::task::{Kind, Task};

/// Two of a butterfly's coordinates name its sequence, and the rest are the digits of the other stages.
const MOST_DIGITS: usize = TERMS - 1;
/// Up to this length, a sequence that fits at all has one pass, and so needs no memory to work in.
const MOST_UNSPLIT: usize = 4096;
/// A sequence of up to this many points may have butterflies that span less than a line.
pub const SHORT: usize = 128;
/// The most sets of radices that are tried, and the most orders of them.
const SETS: usize = 4;
const ORDERS: usize = 24;
/// What an end that only copies costs for each point, in instructions.
pub const COPY_COST: f64 = 40.0;
/// What the wide instance's instructions cost. That is more as a rule, since fewer waves hide each other's waits. On
/// NVIDIA it is less where the butterflies are large anyway, and no twist and no last step to a real spectrum adds waits.
const WIDE_COSTS: [f64; 2] = [1.05, 0.99];
/// Memory moves no less than this at a time.
const SECTOR_BYTES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// Cooley and Tukey's.
    Direct,
    /// The same, of real numbers in pairs.
    Halved,
    /// The same, of an odd count of real numbers. After the first stage it leaves out the conjugates.
    Odd,
    /// Its inverse, which leaves them out until the last stage.
    OddInverse,
    /// Bluestein's: a convolution with a chirp, by two transforms of at least twice the length.
    Chirp,
}

/// The complex numbers that one sequence may take in shared memory.
fn room(length: usize, has_columns: bool, limits: &Limits) -> usize {
    match (length, has_columns) {
        (..=MOST_UNSPLIT, _) => limits.room,
        (_, true) => limits.room * limits.bytes / SECTOR_BYTES,
        // This leaves room for padding.
        (_, false) => limits.room / 17 * 16,
    }
}

#[derive(Clone, Debug)]
pub struct Method {
    pub algorithm: Algorithm,
    /// The complex numbers of a sequence in shared memory.
    pub points: usize,
    /// The radices that are worth trying, in the order of their stages. The first has the fewest instructions.
    pub orders: Vec<Vec<usize>>,
}

impl Method {
    /// Nothing, if the task takes several passes.
    pub fn new(task: &Task, limits: &Limits) -> Option<Self> {
        let has_columns = task.has_columns(0) || task.has_columns(1);
        let room = room(task.length, has_columns, limits);
        let halved = task
            .has_pairs()
            .then(|| Self::fitting(Algorithm::Halved, task.length / 2, task.kind, room, limits));
        halved.flatten().or_else(|| Self::unpaired(task.length, task.kind, has_columns, limits))
    }

    /// For points that are each a complex number in shared memory.
    pub fn unpaired(length: usize, kind: Kind, has_columns: bool, limits: &Limits) -> Option<Self> {
        let room = room(length, has_columns, limits);
        let algorithm = match (kind, length % 2) {
            (Kind::FromReal, 1) => Algorithm::Odd,
            (Kind::ToReal, 1) => Algorithm::OddInverse,
            _ => Algorithm::Direct,
        };
        let mut direct = Self::fitting(algorithm, length, kind, room, limits);
        // Neighbouring threads reach neighbouring columns anyway, so only a sum needs them moved.
        if let (true, Some(Self { orders, .. })) = (has_columns && length > 1, &mut direct) {
            orders.retain(|it| !it.contains(&1) || it.iter().any(|&it| is_summed(it)));
        }
        if length > room
            || direct.as_ref().is_some_and(|it| !it.orders[0].iter().any(|&it| is_summed(it)))
        {
            return direct;
        }
        let chirps = smooth_lengths(least_convolution(length, kind)).into_iter();
        let chirps =
            chirps.filter_map(|points| Self::fitting(Algorithm::Chirp, points, kind, room, limits));
        let cost = |it: &Self| it.points as f64 * it.instructions();
        direct.into_iter().chain(chirps).min_by(|a, b| cost(a).total_cmp(&cost(b)))
    }

    /// The same for the kernel's wide instance, whose `limits` these are, if that can do it.
    fn widened(&self, task: &Task, limits: &Limits) -> Option<Self> {
        let Self { algorithm, points, .. } = *self;
        let lacks_code = match algorithm {
            Algorithm::Chirp | Algorithm::OddInverse => true,
            Algorithm::Direct => task.kind.is_real(),
            Algorithm::Halved | Algorithm::Odd => false,
        };
        // With one stage, each thread would write a row of its own.
        let ends_in_halves = algorithm == Algorithm::Halved && task.kind == Kind::FromReal;
        let scatters = points <= WIDE && !ends_in_halves && !task.has_columns(1);
        let wide = Self::fitting(algorithm, points, task.kind, points, limits);
        wide.filter(|_| !lacks_code && !scatters && points > 1)
    }

    /// About how many instructions it takes for each point.
    fn instructions(&self) -> f64 {
        instructions_of(self.algorithm, &self.orders[0])
    }

    /// The stage of an odd real transform that has the real numbers on one side. Of its digit, the others have only
    /// the lower values.
    pub fn real_stage(&self, radices: &[usize]) -> Option<usize> {
        match self.algorithm {
            Algorithm::Odd => Some(0),
            Algorithm::OddInverse => Some(radices.len() - 1),
            _ => None,
        }
    }

    /// The complex numbers of a sequence that shared memory holds between stages of these radices.
    pub fn kept(&self, radices: &[usize]) -> usize {
        let radix = self.real_stage(radices).map_or(1, |at| radices[at]);
        self.points / radix * radix.div_ceil(2)
    }

    /// The largest [`reordering_radix`] of its orders.
    pub fn widest_reordering(&self, task: &Task) -> usize {
        self.orders.iter().map(|it| reordering_radix(it, task.kind)).fold(1, usize::max)
    }

    fn fitting(
        algorithm: Algorithm,
        points: usize,
        kind: Kind,
        room: usize,
        limits: &Limits,
    ) -> Option<Self> {
        let stages = if algorithm == Algorithm::Chirp { STAGES / 2 } else { MOST_DIGITS };
        let mut sets =
            if points <= room { radix_sets(points, stages, limits.radix) } else { Vec::new() };
        let cost = |radices: &Vec<usize>| instructions_of(algorithm, radices);
        sets.sort_by(|a, b| cost(a).total_cmp(&cost(b)));

        let has_sum = sets.first()?.iter().any(|&it| is_summed(it));
        let is_plain = algorithm == Algorithm::Direct && !kind.is_real();
        let is_odd = matches!(algorithm, Algorithm::Odd | Algorithm::OddInverse);
        let writes_pairs = algorithm == Algorithm::Halved && kind == Kind::ToReal;
        let is_short = (2..=SHORT).contains(&points) && (is_plain || is_odd || writes_pairs);
        let ends = Ends {
            may_move: has_sum || is_short && has_radix(limits.radix, 1),
            may_sum_last: is_plain,
        };
        // The stage that reorders has a thread for each butterfly of a sequence.
        let fits = |order: &Vec<usize>| {
            order.len() <= stages
                && (algorithm != Algorithm::Halved
                    || points / reordering_radix(order, kind) <= limits.threads)
        };
        let fitting =
            sets.iter().map(|set| Vec::from_iter(orders(set, ends).into_iter().filter(fits)));
        let mut orders = Vec::from_iter(fitting.filter(|it| !it.is_empty()).take(SETS).flatten());
        orders.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
        // More stages may yet pay for a short sequence, whose points the last of them deals out to neighbouring threads.
        let most =
            cost(orders.first()?) * if points > SHORT && !has_sum { 1.3 } else { f64::INFINITY };
        orders.retain(|it| cost(it) <= most);
        orders.truncate(ORDERS);
        Some(Self { algorithm, points, orders })
    }
}

/// The radix of the stage that has a halved pass's sequences in their natural order on one side.
pub fn reordering_radix(order: &[usize], kind: Kind) -> usize {
    order[if kind == Kind::ToReal { 0 } else { order.len() - 1 }]
}

fn instructions_of(algorithm: Algorithm, order: &[usize]) -> f64 {
    match algorithm {
        Algorithm::Chirp => {
            2.0 * (instructions(order) + if order[0] == NARROW { 0.0 } else { COPY_COST })
        }
        _ => instructions(order),
    }
}

/// Moves the passes of one launch to the kernel's wide instance, if that pays. It gives the limits that then hold.
pub fn widen(tasks: &mut [(Task, Method)], limits: Limits) -> Limits {
    let Some(wide) = limits.wide() else { return limits };
    let methods = tasks.iter().map(|(task, method)| method.widened(task, &wide));
    let Some(methods) = methods.collect::<Option<Vec<_>>>() else { return limits };
    let now: f64 = tasks.iter().map(|it| it.1.instructions()).sum();
    let is_large =
        |(task, method): &(Task, Method)| method.orders[0][0] == NARROW && task.twist.is_none();
    let has_large = tasks.iter().all(is_large) && !tasks[tasks.len() - 1].0.kind.is_real();
    if WIDE_COSTS[usize::from(has_large && !limits.is_amd)]
        * methods.iter().map(Method::instructions).sum::<f64>()
        >= now
    {
        return limits;
    }
    tasks.iter_mut().zip(methods).for_each(|(task, method)| task.1 = method);
    wide
}
