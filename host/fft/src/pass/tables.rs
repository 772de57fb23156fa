//! Writing the kernel's tables for one pass.

use bytemuck::Zeroable;
use num_complex::Complex;
use ruddle_fft_kernels::program::{
    Bound, Divisor, End, Mirror, NARROW, NONE, Pass, Roots, end, flag, form,
};
use ruddle_fft_kernels::role::{ANY, Role, SUM};
use ruddle_fft_kernels::root;

use super::cost::cost;
use super::draft::Draft;
use super::factors::{is_summed, threads_for};
use super::limits::Limits;
use super::method::{Algorithm, Method};
use super::stages::DIGITS;
use super::task::{Kind, Task};
use super::tiling::{Tiling, tiles};
use super::twiddles::{Table, chirp, response, turn};

/// How far ahead of its tile a block asks the cache for the input. From 6 MiB on, an H200 lost by it.
const AHEAD_BYTES: usize = 1 << 20;

/// A pass, and what its launch needs.
#[derive(Clone)]
pub struct Planned {
    pub pass: Pass,
    pub table: Table,
    pub tiles: usize,
    pub threads: usize,
    /// Whether it needs the kernel's wide instance.
    pub is_wide: bool,
    pub shared_bytes: usize,
    /// The real numbers that it needs in its input and its output.
    pub spans: [usize; 2],
}

impl Planned {
    pub fn new(task: &Task, method: &Method, limits: &Limits) -> Self {
        let mut best = None::<(f64, Draft)>;
        for (least, tiling) in Tiling::candidates(task, method, limits) {
            if best.as_ref().is_none_or(|it| least < it.0) {
                let draft = Draft::new(task, method, tiling, limits);
                let cost = cost(&draft.tiling, Some(&draft.between), task, method, limits);
                best = best.into_iter().chain([(cost, draft)]).min_by(|a, b| a.0.total_cmp(&b.0));
            }
        }
        best.expect("a method has a tiling").1.finish(limits)
    }
}

impl Draft<'_> {
    fn finish(mut self, limits: &Limits) -> Planned {
        let (task, &Method { algorithm, points, .. }) = (self.task, self.method);
        let (tiles, count) = tiles(&self.tiling.dims, self.tiling.lane.len);
        let is_mirrored = self.walks[0].forms[0] == form::MIRRORED;
        let reads_half = algorithm == Algorithm::OddInverse;
        // Such an input is conjugated, which makes its transform a forward one.
        let kind = if is_mirrored || reads_half { Kind::Forward } else { task.kind.complex() };
        let mut pass = Pass {
            tiles,
            length: if algorithm == Algorithm::Halved { points } else { task.length } as u32,
            unit_tiles: (count / task.units.iter().map(|it| it.len).product::<usize>()) as u32,
            twist: Roots { start: NONE, shift: 0 },
            ..Pass::zeroed()
        };
        if let (true, Some(layout)) = (is_mirrored, &mut self.walks[0].layouts[0]) {
            layout[DIGITS..].fill(0);
        }
        let last = self.add_stages(&mut pass, kind, limits);
        let length = pass.length as usize;
        pass.bounds =
            [(0, reads_half), (last, task.kind == Kind::FromReal)].map(|(stage, is_half)| {
                let end = if is_half { length / 2 + 1 } else { length };
                let period = points as u32 / pass.stages[stage].radix;
                Bound { period, whole: end as u32 / period, rest: end as u32 % period }
            });
        if is_mirrored {
            pass.ends[0].stage.from.stride = (task.strides[0] / 2) as u32;
        }
        pass.mirror = Mirror {
            radix: Divisor::new(pass.stages[0].radix),
            stride: (task.strides[usize::from(!reads_half)] / 2) as u32,
        };

        pass.prefetched = self.prefetched(limits);
        let mut table = Table::default();
        match algorithm {
            Algorithm::Chirp => self.add_chirp(&mut pass, &mut table, kind),
            _ => self.add_twiddles(&mut pass, &mut table, kind),
        }
        if let Some(order) = task.twist {
            pass.twist_step = (order / task.length) as u32;
            pass.twist = table.add_roots(order, order / task.length * points, kind);
        }
        for stage in pass.stages.iter_mut().filter(|it| it.role == ANY as u16) {
            stage.role = Role::of(stage) as u16;
        }
        // A stage that has no root reads the table's start.
        table.0.resize(table.0.len().max(2), Complex::ZERO);
        let mut shared = if self.walks.len() > 1 { self.between.len } else { 0 };
        if algorithm == Algorithm::Halved {
            self.add_halves(&mut pass, &mut table, limits);
            shared = shared.max(self.tiling.sequences() * self.pitch);
        }
        let (threads, spans) = (self.tiling.threads, [0, 1].map(|end| task.span(end)));
        let is_wide = limits.radix > NARROW;
        Planned {
            pass,
            table,
            tiles: count,
            threads,
            is_wide,
            shared_bytes: shared * limits.bytes,
            spans,
        }
    }

    /// As much as a tile's input, a little further on, if that is one piece of memory. A fused pass lost by it.
    fn prefetched(&self, limits: &Limits) -> [u32; 2] {
        let (task, ahead) = (self.task, 2 * AHEAD_BYTES / limits.bytes);
        let span = Task { dims: vec![self.tiling.inner, self.tiling.lane], ..task.clone() }.span(0);
        // A real sequence may have the room of its spectrum.
        let is_dense = span <= self.tiling.sequences() * (task.length + 2) * task.kind.parts()[0];
        if is_dense && task.units.is_empty() {
            [ahead, ahead + span].map(|it| it as u32)
        } else {
            [0; 2]
        }
    }

    /// Fills in the stages and the copies, but for their factors. It gives the index of the last stage.
    fn add_stages(&mut self, pass: &mut Pass, kind: Kind, limits: &Limits) -> usize {
        let (round, mut count) = (self.reorder_in_turns(limits), 0);
        for (at, walk) in self.walks.iter().enumerate() {
            let mut stage = walk.stage(&self.counts, &self.between.layout);
            stage.radix = self.tiling.radices[walk.digit - DIGITS] as u32;
            if let Some(side) = walk.forms.iter().position(|&it| it >= form::REAL) {
                pass.ends[side] = End { kind: end::COPY, stage, ..End::zeroed() };
                continue;
            }
            let is_moved = walk.forms == [form::SHARED; 2] && walk.layouts != [None; 2];
            let waits = match at.checked_sub(1).map(|it| &self.walks[it]) {
                Some(before) => (before.digit, &before.order) != (walk.digit, &walk.order),
                None => walk.forms[0] == form::SHARED,
            };
            for (is_set, flag) in [
                (is_moved, flag::REORDERS),
                (waits, flag::WAITS),
                (
                    walk.forms[0] & (form::CHIRPED | form::CHIRPED_REAL | form::ODD_HALF) != 0,
                    flag::READS_SOME,
                ),
                (walk.forms[1] & (form::CHIRPED | form::ODD_HALF) != 0, flag::WRITES_SOME),
            ] {
                stage.flags |= if is_set { flag } else { 0 };
            }
            stage.round = if is_moved { round as u32 } else { 0 };
            if kind == Kind::Inverse && self.method.algorithm != Algorithm::Chirp {
                stage.second = (stage.radix - 1) * stage.from.stride;
                stage.from.stride = stage.from.stride.wrapping_neg();
            }
            for (access, layout) in [&mut stage.from, &mut stage.to].into_iter().zip(walk.layouts) {
                if let (None, Some(swizzle)) = (layout, self.between.swizzle) {
                    (access.form, pass.swizzle) = (form::SWIZZLED, swizzle);
                }
            }
            let radix = stage.radix as usize;
            if is_summed(radix) {
                (stage.role, stage.round) =
                    (SUM as u16, (self.tiling.threads / threads_for(radix)) as u32);
            } else if radix == 1 && (at + 1 < self.walks.len() || self.task.scale == 1.0) {
                walk.make_move(&mut stage, &self.counts, &self.between.layout, self.tiling.threads);
            }
            (pass.stages[count], count) = (stage, count + 1);
        }
        (1..count).for_each(|it| pass.stages[it - 1].next = it as u16);
        count - 1
    }

    /// A twist is part of each stage's root, as in one long transform. The last stage scales.
    fn add_twiddles(&self, pass: &mut Pass, table: &mut Table, kind: Kind) {
        let (radices, &Task { scale, twist, .. }) = (&self.tiling.radices[..], self.task);
        for (digit, (stage, &radix)) in pass.stages.iter_mut().zip(radices).enumerate() {
            let phases: usize = radices[digit + 1..].iter().product();
            if is_summed(radix) {
                table.add_sum(stage);
            }
            if twist.is_some() {
                stage.flags |= flag::TWISTS;
                stage.twiddles = radices[..digit].iter().product::<usize>() as u32;
            } else if digit + 1 < radices.len() {
                let power = |phase, r| turn(phase * r, phases * radix, kind);
                match is_summed(radix) {
                    true if phases == 1 => {}
                    true => table.add_factors(stage, phases, power),
                    false => table.add_powers(stage, phases, power),
                }
            } else if scale != 1.0 {
                table.add_factors(stage, 1, |_, _| scale.into());
                stage.flags |= flag::SCALES;
            }
        }
    }

    /// The factors of a convolution. The scale goes into the chirp's response.
    fn add_chirp(&self, pass: &mut Pass, table: &mut Table, kind: Kind) {
        let (radices, &Task { length, scale, .. }) = (&self.tiling.radices[..], self.task);
        let (last, period) = (radices.len() - 1, self.method.points / radices[0]);
        let chirps = Vec::from_iter((0..length).map(|n| chirp(n, length, kind)));
        let chirp = |phase, r| chirps.get(phase + r * period).copied().unwrap_or_default();
        // These come first in the table.
        let start = table.add_rows(period, radices[0], chirp);
        if pass.ends[0].kind == end::COPY {
            let stage = &mut pass.stages[2 * last + 1];
            (pass.ends[0].stage.twiddles, stage.twiddles) = (start, start);
            stage.flags |= flag::FACTORS;
        }
        for (digit, &radix) in radices.iter().enumerate().take(last) {
            let phases = radices[digit + 1..].iter().product();
            let power = |phase, r| root(phase * r, phases * radix);
            table.add_powers(&mut pass.stages[digit], phases, power);
        }
        // These stages' phases count through the digits before their own in the tile's order, which is the reverse.
        let reversed = |mut phase: usize, digit: usize| {
            radices[..digit].iter().rev().fold(0, |sum, radix| {
                let low = phase % radix;
                phase /= radix;
                sum * radix + low
            })
        };
        let (response, phases) =
            (response(length, radices, kind), self.method.points / radices[last]);
        let factor = |phase, r| response[reversed(phase, last) + r * phases] * scale;
        table.add_factors(&mut pass.stages[last], phases, factor);
        for (digit, &radix) in radices.iter().enumerate().skip(1) {
            let phases = radices[..digit].iter().product();
            let power = |phase, r| root(reversed(phase, digit) * r, phases * radix);
            table.add_powers(&mut pass.stages[2 * last + 1 - digit], phases, power);
        }
    }
}
