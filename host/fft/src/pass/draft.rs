//! Where a pass's points are at each stage.

use ruddle_fft_kernels::program::{NARROW, form};
use ruddle_fft_kernels::swizzles;

use super::banks::{Padded, place};
use super::limits::Limits;
use super::method::{Algorithm, Method};
use super::stages::{
    DIGITS, INNER, LANE, Layout, Walk, ascending, by_stride, descending, laid_out,
};
use super::task::{Kind, Task};
use super::tiling::Tiling;

/// A pass, but for its factors.
pub struct Draft<'a> {
    pub task: &'a Task,
    pub method: &'a Method,
    pub tiling: Tiling,
    pub counts: Layout,
    pub walks: Vec<Walk>,
    pub between: Padded,
    /// From one sequence to the next, where a halved pass has them in their natural order.
    pub pitch: usize,
}

impl<'a> Draft<'a> {
    pub fn new(task: &'a Task, method: &'a Method, tiling: Tiling, limits: &Limits) -> Self {
        let (radices, algorithm) = (&tiling.radices[..], method.algorithm);
        let mut counts = Layout::default().map(|_| 1);
        (counts[INNER], counts[LANE]) = (tiling.inner.len, tiling.lane.len);
        counts[DIGITS..][..radices.len()].copy_from_slice(radices);
        if let Some(at) = method.real_stage(radices) {
            counts[DIGITS + at] = radices[at].div_ceil(2);
        }

        let forms = forms(task, algorithm, radices[0]);
        let after = if algorithm == Algorithm::Chirp { descending } else { ascending };
        let indices = [descending(radices), after(radices)];
        let pitch = pitch(task, method.points, &tiling, limits);
        let ends = [0, 1].map(|end| match forms[end] {
            form::SHARED => laid_out(indices[end], 1, [pitch, pitch * counts[INNER]]),
            form => {
                let item = if form & (form::REAL | form::ODD_REAL | form::CHIRPED_REAL) != 0 {
                    1
                } else {
                    2
                };
                let stride =
                    if algorithm == Algorithm::Halved { 1 } else { task.strides[end] / item };
                laid_out(
                    indices[end],
                    stride,
                    [tiling.inner, tiling.lane].map(|it| it.strides[end] / item),
                )
            }
        });
        let nesting = by_stride(&counts, &ends[0]);

        // A chirp's second transform starts with the digit that its first ended with.
        let back = (0..radices.len()).rev().filter(|_| algorithm == Algorithm::Chirp);
        let digits = Vec::from_iter((0..radices.len()).chain(back));
        let walk =
            |(at, &digit): (usize, &usize)| {
                let is_end = [at == 0, at + 1 == digits.len()];
                let mut order = if is_end == [false, true] {
                    by_stride(&counts, &ends[1])
                } else {
                    nesting.clone()
                };
                order.retain(|&it| it != DIGITS + digit);
                Walk {
                    digit: DIGITS + digit,
                    order,
                    forms: [0, 1].map(|end| if is_end[end] { forms[end] } else { form::SHARED }),
                    layouts: [0, 1].map(|end| is_end[end].then_some(ends[end])),
                    phase: match at + 1 < radices.len() {
                        // A twisted stage's phase counts only the digits that follow.
                        _ if is_end[1] && forms[1] == form::COMPLEX => Layout::default(),
                        _ if is_end[1] => indices[1],
                        true => std::array::from_fn(|it| {
                            if it > DIGITS + digit { indices[0][it] } else { 0 }
                        }),
                        false => descending(&radices[..digit]),
                    },
                }
            };
        let mut walks = Vec::from_iter(digits.iter().enumerate().map(walk));
        if let Some(at) = method.real_stage(radices).filter(|_| walks.len() > 1) {
            walks[at].forms[usize::from(at == 0)] = form::ODD_SHARED;
        }
        // The less usual forms take a copy of their own, with the same threads as its neighbour.
        for end in [0, 1].into_iter().filter(|&end| forms[end] >= form::REAL) {
            let at = end * (walks.len() - 1);
            let mut copy = walks[at].clone();
            (copy.forms[1 - end], copy.layouts[1 - end]) = (form::SHARED, None);
            (walks[at].forms[end], walks[at].layouts[end]) = (form::SHARED, None);
            walks.insert(at + end, copy);
        }
        // Only the stages' own code can swizzle, and a lane that is reordered in its turn must stay in its own room.
        let is_in_turns = algorithm == Algorithm::Halved
            && tiling.reordered_in_a_round(task) < tiling.reordered(task);
        let has_code =
            walks.len() == digits.len() && radices.iter().all(|&it| swizzles(limits.is_amd, it));
        let between = place(&counts, &nesting, &walks, has_code && !is_in_turns, limits);
        Self { task, method, tiling, counts, walks, between, pitch }
    }

    /// The butterflies that the stage that reorders takes in one round. If that is not all, no lane's results may
    /// reach a later lane's points, so the lanes that it writes must be no further apart than those that it reads.
    pub fn reorder_in_turns(&mut self, limits: &Limits) -> usize {
        if self.method.algorithm != Algorithm::Halved {
            return 0;
        }
        let (round, lanes) = (self.tiling.reordered_in_a_round(self.task), self.tiling.lane.len);
        if round < self.tiling.reordered(self.task) {
            // Whole rows of banks leave the conflicts as they were, but would be too much for a short sequence.
            let most = (self.method.points * 3 / 2).min(limits.room / lanes);
            let widen = |read: usize, written: usize| {
                let wide = read + written.saturating_sub(read).next_multiple_of(limits.loads.banks);
                if wide <= most { wide } else { read.max(written) }
            };
            let between = &mut self.between.layout[LANE];
            match (self.task.kind, &mut self.walks[0].layouts[0]) {
                (Kind::ToReal, Some(natural)) => {
                    (self.pitch, natural[LANE]) = [widen(self.pitch, *between); 2].into()
                }
                _ => *between = widen(*between, self.pitch),
            }
            self.between.len = lanes * *between;
        }
        round
    }
}

/// How the first stage reads, and how the last writes.
fn forms(task: &Task, algorithm: Algorithm, first_radix: usize) -> [u32; 2] {
    let is_direct = first_radix == NARROW && task.twist.is_none();
    match (algorithm, task.kind) {
        (Algorithm::Halved, Kind::FromReal) => [form::COMPLEX, form::SHARED],
        (Algorithm::Halved, _) => [form::SHARED, form::COMPLEX],
        (Algorithm::Odd, _) => [form::ODD_REAL, form::ODD_HALF],
        (Algorithm::OddInverse, _) => [form::ODD_HALF, form::ODD_REAL],
        (_, Kind::ToReal) => [form::MIRRORED, form::REAL],
        (Algorithm::Chirp, Kind::FromReal) if is_direct => [form::CHIRPED_REAL, form::CHIRPED],
        (Algorithm::Chirp, _) if is_direct => [form::CHIRPED; 2],
        (_, Kind::FromReal) => [form::REAL, form::BOUNDED],
        (Algorithm::Chirp, _) => [form::BOUNDED; 2],
        (Algorithm::Direct, _) => [form::COMPLEX; 2],
    }
}

/// The room for a sequence in its natural order. If it can, the stage that reorders goes on in the next sequence at the
/// bank where it left off. If that stage writes whole rows of banks, the sequences' first points are kept apart instead.
fn pitch(task: &Task, points: usize, tiling: &Tiling, limits: &Limits) -> usize {
    let (banks, sequences) = (limits.loads.banks, tiling.sequences());
    let butterflies = points / tiling.reordering_radix(task);
    let is_free = task.kind == Kind::FromReal && butterflies.is_multiple_of(limits.stores.banks);
    let pitch =
        if is_free { points | 1 } else { points + (butterflies + banks - points % banks) % banks };
    let fits = |pitch: &usize| 2 * pitch <= 3 * points && sequences * pitch <= limits.room;
    [pitch, points | 1].into_iter().find(fits).unwrap_or(points)
}
