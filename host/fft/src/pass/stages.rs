//! A tile's coordinates, and the order in which each stage's threads go through them.
//!
//! The coordinates are the tile's inner dimension, its lane, and the digits of a point's index. A *layout* is a
//! stride for each, in items.

use bytemuck::Zeroable;
use ruddle_fft_kernels::program::{Access, NONE, Stage, TERMS, Term, flag, form};
use ruddle_fft_kernels::role::MOVE;

pub const INNER: usize = 0;
pub const LANE: usize = 1;
/// The first stage's digit, which the others follow.
pub const DIGITS: usize = 2;

pub type Layout = [usize; TERMS + 1];

/// The weights of digits whose `radices` are these, with the first the most significant.
pub fn descending(radices: &[usize]) -> Layout {
    weights(radices, |digit| radices[digit + 1..].iter().product())
}

/// The same with the first the least significant.
pub fn ascending(radices: &[usize]) -> Layout {
    weights(radices, |digit| radices[..digit].iter().product())
}

fn weights(radices: &[usize], weight: impl Fn(usize) -> usize) -> Layout {
    let mut layout = Layout::default();
    (0..radices.len()).for_each(|digit| layout[DIGITS + digit] = weight(digit));
    layout
}

/// Sequences that are `apart` in the inner dimension and the lane, whose points are `stride` apart.
pub fn laid_out(digits: Layout, stride: usize, apart: [usize; 2]) -> Layout {
    let mut layout = digits.map(|weight| weight * stride);
    [layout[INNER], layout[LANE]] = apart;
    layout
}

/// The coordinates that take more than one value, by their strides in `layout`, least first.
pub fn by_stride(counts: &Layout, layout: &Layout) -> Vec<usize> {
    let mut order = Vec::from_iter((0..counts.len()).filter(|&it| counts[it] > 1));
    order.sort_by_key(|&it| layout[it]);
    order
}

/// One stage, before its tile has a place in shared memory.
#[derive(Clone, Debug)]
pub struct Walk {
    /// The coordinate that its butterflies run along.
    pub digit: usize,
    /// The other coordinates, in the order in which the threads count through them.
    pub order: Vec<usize>,
    pub forms: [u32; 2],
    /// Where it reads and writes, unless that is the tile's place between stages.
    pub layouts: [Option<Layout>; 2],
    /// What makes a butterfly's phase.
    pub phase: Layout,
}

impl Walk {
    /// Gives its `stage`, of radix 1, the role of a move, if that goes between the two memories and `threads` are enough.
    pub fn make_move(&self, stage: &mut Stage, counts: &Layout, between: &Layout, threads: usize) {
        let Some(&slowest) = self.order.last() else { return };
        let each = stage.butterflies as usize / counts[slowest];
        let suits = match self.forms {
            [form::COMPLEX, form::SHARED]
            | [form::ODD_REAL, form::ODD_SHARED]
            | [form::ODD_SHARED, form::ODD_REAL]
            | [form::SHARED, form::COMPLEX] => true,
            // A thread asks only once whether its points are in the lower half.
            [form::SHARED, form::ODD_HALF] => slowest < DIGITS,
            _ => false,
        };
        if suits && each <= threads {
            let steps = (threads / each).min(counts[slowest]);
            [stage.from.stride, stage.to.stride] =
                self.layouts.map(|it| (it.unwrap_or(*between)[slowest] * steps) as u32);
            stage.second = if slowest == LANE { each as u32 } else { stage.butterflies };
            (stage.role, stage.round) = (MOVE as u16, (steps * each) as u32);
        }
    }

    /// The kernel's table, with no factors and no round. Each coordinate is below its count.
    pub fn stage(&self, counts: &Layout, between: &Layout) -> Stage {
        let [from, to] = self.layouts.map(|it| it.unwrap_or(*between));
        let mut index = self.phase;
        index[LANE] = 1 << 16;
        for layout in [from, to] {
            let last: usize =
                counts.iter().zip(layout).map(|(count, stride)| (count - 1) * stride).sum();
            assert!(u32::try_from(last).is_ok(), "a tile's offsets have 32 bits");
        }

        let (mut terms, mut depth) = ([Term::zeroed(); TERMS], 0);
        // What the terms so far add for one step of the next coordinate.
        let (mut carried, mut butterflies) = ([0u32; 3], 1);
        for &coordinate in &self.order {
            let wanted = [from, to, index].map(|layout| layout[coordinate] as u32);
            if wanted != carried || butterflies == 1 {
                let [from, to, index] = [0, 1, 2].map(|it| wanted[it].wrapping_sub(carried[it]));
                let reciprocal = (1u64 << 32).div_ceil(butterflies) as u32;
                (terms[depth], depth) = (Term { reciprocal, from, to, index }, depth + 1);
            }
            carried = wanted.map(|it| it.wrapping_mul(counts[coordinate] as u32));
            butterflies *= counts[coordinate] as u64;
        }
        let access = |end: usize, layout: Layout| Access {
            form: self.forms[end],
            stride: layout[self.digit] as u32,
        };
        Stage {
            radix: counts[self.digit] as u32,
            flags: if depth > 3 { flag::DEEP } else { 0 },
            butterflies: butterflies as u32,
            round: 0,
            role: 0,
            next: 0,
            roots: 0,
            twiddles: NONE,
            second: from[self.digit] as u32,
            from: access(0, from),
            to: access(1, to),
            terms,
        }
    }
}
