//! Litmus tests: two threads each make two accesses to the cells `x` and `y`, which start as zero.
//!
//! A launch holds many trials, each with cells and threads of its own. Threads go to the two sides
//! in turn, `width` at a time, and the first `used` of those take part. So a `width` of a whole
//! block puts the sides in two blocks, and half a block puts them in one.

use ruddle_device::Ordering::{Relaxed, SeqCst};
use ruddle_device::{Atomic, Scope, fence, global_rank, kernel};

/// The scope of the fence between a side's two accesses, for each value of `FENCE`.
const FENCES: [Option<Scope>; 4] =
    [None, Some(Scope::Block), Some(Scope::Device), Some(Scope::System)];

/// Words in the longest cache line.
const LINE: usize = 32;
/// The words of one trial: a line for `x`, one for `y`, and one for the rest.
pub const TRIAL_WORDS: usize = 3 * LINE;
/// How often a side looks for the other before it starts alone.
const PATIENCE: u32 = 64;
/// What [`tally_trials()`] counts a trial as if a side did not report, or saw a cell go back to zero.
pub const BROKEN: usize = 4;

struct Trial<'a> {
    x: &'a Atomic<u32>,
    y: &'a Atomic<u32>,
    arrivals: &'a Atomic<u32>,
    results: [&'a Atomic<u32>; 2],
    reports: &'a Atomic<u32>,
}

impl<'a> Trial<'a> {
    #[inline(always)]
    fn new(cells: &'a [Atomic<u32>], index: usize) -> Option<Self> {
        let own = cells.as_chunks::<TRIAL_WORDS>().0.get(index)?;
        let [arrivals, first, second, reports] = [0, 1, 2, 3].map(|at| &own[2 * LINE + at]);
        Some(Self { x: &own[0], y: &own[LINE], arrivals, results: [first, second], reports })
    }

    /// This thread's trial, and whether it is on the second side.
    #[inline(always)]
    fn own(cells: &'a [Atomic<u32>], width: u32, used: u32) -> Option<(Self, bool)> {
        let rank = global_rank() as u32;
        let (group, lane) = (rank.checked_div(width)?, rank % width);
        let trial = Self::new(cells, (group / 2 * used + lane) as usize).filter(|_| lane < used)?;
        Some((trial, group % 2 == 1))
    }

    /// Lines the sides up in time. It orders nothing.
    #[inline(always)]
    fn meet(&self) {
        self.arrivals.fetch_add(1, Relaxed, Scope::Device);
        let mut tries = 0;
        while self.arrivals.load(Relaxed, Scope::Device) < 2 && tries < PATIENCE {
            tries += 1;
        }
    }

    /// It does no arithmetic on `value`. The compiler would do that early, and wait for the load.
    #[inline(always)]
    fn report(&self, which: bool, value: u32) {
        let result = if which { self.results[1] } else { self.results[0] };
        result.store(value, Relaxed, Scope::Device);
        self.reports.fetch_add(1, Relaxed, Scope::Device);
    }

    /// The cell that a side uses first, and the other.
    #[inline(always)]
    fn crossed(&self, side: bool) -> [&'a Atomic<u32>; 2] {
        if side { [self.y, self.x] } else { [self.x, self.y] }
    }

    /// `x` is the payload and `y` the flag.
    #[inline(always)]
    fn pass<const FENCE: usize>(&self, reads: bool, get: impl Fn() -> u32, put: impl Fn()) {
        // A cache can only be stale if it holds the line.
        let early = if reads { get() } else { 0 };
        self.meet();
        if reads {
            let flag = self.y.load(Relaxed, Scope::Device);
            separate::<FENCE>();
            let payload = get();
            self.report(false, flag);
            self.report(true, if early > payload { BROKEN as u32 } else { payload });
        } else {
            put();
            separate::<FENCE>();
            self.y.store(1, Relaxed, Scope::Device);
        }
    }
}

#[inline(always)]
fn separate<const FENCE: usize>() {
    if let Some(scope) = FENCES[FENCE] {
        fence(SeqCst, scope);
    }
}

/// One side stores a payload and then a flag. The other reports the flag and then the payload. The
/// payload has the fence's scope, and the device's if there is no fence.
#[kernel(instances(<0>, <1>, <2>, <3>))]
pub fn message_passing<const FENCE: usize>(cells: &[Atomic<u32>], width: u32, used: u32) {
    let Some((trial, reads)) = Trial::own(cells, width, used) else { return };
    let scope = FENCES[FENCE].unwrap_or(Scope::Device);
    trial.pass::<FENCE>(
        reads,
        || trial.x.load(Relaxed, scope),
        || trial.x.store(1, Relaxed, scope),
    );
}

/// [`message_passing()`] with a payload that is not atomic, as most are. The writer waits for a load
/// before its fence, which on CDNA then has nothing to wait for but the caches.
#[kernel(instances(<1>, <2>, <3>))]
pub fn plain_message_passing<const FENCE: usize>(cells: &[Atomic<u32>], width: u32, used: u32) {
    let Some((trial, reads)) = Trial::own(cells, width, used) else { return };
    let payload = core::ptr::from_ref(trial.x).cast::<u32>().cast_mut();
    // SAFETY: the cell is valid and mutable. The race is the subject of the test, and the fence
    // keeps the compiler from moving or merging the accesses.
    let (get, put) = unsafe { (|| payload.read(), || payload.write(1)) };
    trial.pass::<FENCE>(reads, get, || {
        put();
        trial.meet();
    });
}

/// Each side stores to one cell, and then reports the other.
#[kernel(instances(<0>, <1>, <2>, <3>))]
pub fn store_buffering<const FENCE: usize>(cells: &[Atomic<u32>], width: u32, used: u32) {
    let Some((trial, side)) = Trial::own(cells, width, used) else { return };
    let [first, second] = trial.crossed(side);
    trial.meet();
    first.store(1, Relaxed, Scope::Device);
    separate::<FENCE>();
    trial.report(side, second.load(Relaxed, Scope::Device));
}

/// Each side loads one cell, which it reports, and then stores to the other.
#[kernel(instances(<0>, <1>, <2>, <3>))]
pub fn load_buffering<const FENCE: usize>(cells: &[Atomic<u32>], width: u32, used: u32) {
    let Some((trial, side)) = Trial::own(cells, width, used) else { return };
    let [first, second] = trial.crossed(side);
    trial.meet();
    let seen = first.load(Relaxed, Scope::Device);
    separate::<FENCE>();
    second.store(1, Relaxed, Scope::Device);
    trial.report(side, seen);
}

/// Counts each trial under its two results, as binary digits, or under [`BROKEN`].
#[kernel]
pub fn tally_trials(cells: &[Atomic<u32>], counts: &[Atomic<u32>]) {
    let Some(trial) = Trial::new(cells, global_rank()) else { return };
    let results = trial.results.map(|it| it.load(Relaxed, Scope::Device) as usize);
    let outcome = match (trial.reports.load(Relaxed, Scope::Device), results) {
        (2, [first @ 0..2, second @ 0..2]) => 2 * first + second,
        _ => BROKEN,
    };
    counts[outcome].fetch_add(1, Relaxed, Scope::Device);
}
