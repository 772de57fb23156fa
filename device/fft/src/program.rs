//! What the host tells the kernels. They know no length or layout: every address is a sum of these strides.
//!
//! A *pass* transforms many sequences of one length, and a block takes a *tile* of them. A point's index is a number
//! with one digit for each *stage*. A stage transforms along its digit, multiplies by twiddle factors, and puts each
//! result where a point was. That is decimation in frequency, which leaves the digits reversed, so the last stage
//! writes with other strides than the first read with.

use bytemuck::{Pod, Zeroable};

/// The most stages in a pass.
pub const STAGES: usize = 8;
/// The most coordinates that a butterfly has in its tile.
pub const TERMS: usize = 6;
/// The most coordinates that a tile has.
pub const DIMENSIONS: usize = 9;
/// A stage's factors lie as `[phase / ROW][point][phase % ROW]`, so a thread's are a constant distance apart.
pub const ROW: usize = 16;
/// The largest radix of the kernel's usual instances. Its stages can begin and end a convolution by themselves; see
/// [`form::CHIRPED`].
pub const NARROW: usize = 16;
/// That of its [wide](crate::has_radix) one.
pub const WIDE: usize = 32;
/// Neighbouring threads should read and write this much of global memory in one piece.
pub const LINE_BYTES: usize = 128;
/// In place of where a table starts, if there is none.
pub const NONE: u32 = u32::MAX;

/// The values of [`Access::form`]. Each is a bit, which keeps a choice between them from becoming a table of jumps.
pub mod form {
    /// Complex numbers in shared memory.
    pub const SHARED: u32 = 1;
    /// Complex numbers in global memory.
    pub const COMPLEX: u32 = 1 << 1;
    /// Real numbers, for an odd radix.
    pub const ODD_REAL: u32 = 1 << 2;
    /// The other side of such a butterfly, up to its middle, in shared memory. The others are their conjugates.
    pub const ODD_SHARED: u32 = 1 << 3;
    /// The first half of a real signal's spectrum, for an odd radix; see [`Mirror`](super::Mirror).
    pub const ODD_HALF: u32 = 1 << 4;
    /// Complex numbers up to a [`Bound`](super::Bound) in the first half of their sequence, times the factors at the
    /// start of the table. Later points are read as zero, and not written.
    pub const CHIRPED: u32 = 1 << 5;
    /// Real numbers, read likewise, but from the first two thirds of their sequence.
    pub const CHIRPED_REAL: u32 = 1 << 6;
    /// Complex numbers in shared memory, at places that the pass's [`Swizzle`](super::Swizzle) has changed.
    pub const SWIZZLED: u32 = 1 << 7;
    /// Real numbers. This form and the next two are only copied, by an [`End`](super::End).
    pub const REAL: u32 = 1 << 8;
    /// Complex numbers, up to a [`Bound`](super::Bound). Later points are read as zero, and not written.
    pub const BOUNDED: u32 = 1 << 9;
    /// The first `length / 2 + 1` points of a real signal's spectrum, read as the conjugate of all of it.
    pub const MIRRORED: u32 = 1 << 10;
    /// No memory: every point is 1.
    pub const ONES: u32 = 1 << 11;
}

/// The bits of [`Stage::flags`].
pub mod flag {
    /// It has more than three terms.
    pub const DEEP: u32 = 1;
    /// It writes shared memory in another order than it reads, so no thread may write before all of its round have read.
    pub const REORDERS: u32 = 1 << 1;
    /// It reads what other threads wrote, so a barrier comes first.
    pub const WAITS: u32 = 1 << 2;
    /// Result `r` is multiplied by power `r` of a root. The table has the first and the fourth, for each phase.
    pub const POWERS: u32 = 1 << 3;
    /// The same, but they come from the pass's twist. [`Stage::twiddles`](super::Stage::twiddles) is the weight of its digit.
    pub const TWISTS: u32 = 1 << 4;
    /// The table has a factor for each result of each phase.
    pub const FACTORS: u32 = 1 << 5;
    /// Those of the first phase serve for all.
    pub const SCALES: u32 = 1 << 6;
    /// It reads up to the first [`Bound`](super::Bound).
    pub const READS_SOME: u32 = 1 << 7;
    /// It writes up to the second.
    pub const WRITES_SOME: u32 = 1 << 8;
}

/// The values of [`End::kind`].
pub mod end {
    /// The stages reach global memory themselves.
    pub const DIRECT: u32 = 0;
    /// The step between a real signal's spectrum and that of the half as many complex numbers that hold the signal.
    pub const HALVES: u32 = 1;
    /// A copy, in one of the less usual forms.
    pub const COPY: u32 = 2;
}

/// A number that the device divides by without a division.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Divisor {
    /// The number.
    pub value: u32,
    reciprocal: u32,
    shift: u32,
}

impl Divisor {
    /// `value` is from 1 to 2³¹.
    pub fn new(value: u32) -> Self {
        let shift = value.next_power_of_two().ilog2();
        Self { value, reciprocal: (1u64 << (31 + shift)).div_ceil(value.into()) as u32, shift }
    }

    /// The quotient and the remainder of a `number` below 2³¹.
    #[inline(always)]
    pub fn split(self, number: u32) -> (u32, u32) {
        let high = (u64::from(2 * number) * u64::from(self.reciprocal)) >> 32;
        let quotient = high as u32 >> self.shift;
        (quotient, number - quotient * self.value)
    }
}

/// What one step along a dimension adds.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Offset {
    /// To the input, in real numbers.
    pub from: usize,
    /// To the output.
    pub to: usize,
    /// To an index whose meaning is the kernel's.
    pub index: usize,
}

/// One coordinate of a tile.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Dimension {
    /// From one tile to the next.
    pub step: Offset,
    /// How many there are.
    pub tiles: Divisor,
    /// 1 if no other dimension follows.
    pub is_last: u32,
}

/// Where the tiles are. Each has several *lanes* of the first dimension, and one of each other.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Tiles {
    /// From one lane to the next.
    pub lane: Offset,
    /// A tile's lanes.
    pub lanes: u32,
    /// Those of the whole first dimension.
    pub all_lanes: u32,
    /// Fastest first.
    pub dimensions: [Dimension; DIMENSIONS],
}

impl Tiles {
    /// Where a tile starts, and how many of its lanes exist.
    #[inline(always)]
    pub fn find(&self, tile: u32) -> (Offset, u32) {
        let first = self.dimensions[0].tiles.split(tile).1 * self.lanes;
        let (mut sum, mut rest, mut at) = (Offset::zeroed(), tile, 0);
        loop {
            let Dimension { step, tiles, is_last } = self.dimensions[at];
            let (quotient, coordinate) = tiles.split(rest);
            sum.from += coordinate as usize * step.from;
            sum.to += coordinate as usize * step.to;
            sum.index += coordinate as usize * step.index;
            (rest, at) = (quotient, at + 1);
            if is_last != 0 {
                return (sum, self.lanes.min(self.all_lanes - first));
            }
        }
    }
}

/// What the quotient of a butterfly's number and a constant adds to its [`Place`]. A remainder is a difference of
/// two quotients, so the weights wrap.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Term {
    /// 2³² over the constant, rounded up. The first term's constant is 1, and it has none.
    pub reciprocal: u32,
    /// To where it reads.
    pub from: u32,
    /// To where it writes.
    pub to: u32,
    /// To its phase, and 2¹⁶ times what it adds to its lane.
    pub index: u32,
}

/// Where a butterfly's first point is, in items from the start of its tile.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Place {
    /// Before the stage.
    pub from: u32,
    /// After it.
    pub to: u32,
    /// Which factors it takes. In the first and the last stage, that is the point's index in its sequence.
    pub phase: u32,
    /// Its lane.
    pub lane: u32,
}

impl Place {
    /// Where the table has the butterfly's first factor, if its stage's are at `start`. The others follow, [`ROW`] apart.
    #[inline(always)]
    pub fn factors(self, start: u32, radix: u32) -> u32 {
        let column = self.phase % ROW as u32;
        start + (self.phase - column) * radix + column
    }
}

/// How a stage reads or writes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Access {
    /// One of [`form`].
    pub form: u32,
    /// Items from one of a butterfly's points to the next, or in [`form::MIRRORED`] of a sequence's. It may wrap.
    pub stride: u32,
}

/// One stage.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Stage {
    /// One of [`RADICES`](crate::RADICES), or the prime of a [sum](crate::role::SUM).
    pub radix: u32,
    /// Which code runs it; see [`role`](crate::role).
    pub role: u16,
    /// Which stage follows it, or 0 if none does. Counting them would take a register.
    pub next: u16,
    /// Bits from [`flag`].
    pub flags: u32,
    /// Those of a whole tile, which are fewer than 2¹⁶.
    pub butterflies: u32,
    /// How many of them the threads take at once.
    pub round: u32,
    /// Where the table has its factors. That of a copy may be [`NONE`].
    pub twiddles: u32,
    /// Items from the first point that a butterfly reads to the second. An inverse transform is the forward one of the
    /// first point and then the others from the last down.
    pub second: u32,
    /// In the role of a [sum](crate::role::SUM), where the table has the roots of its radix.
    pub roots: u32,
    /// What it reads.
    pub from: Access,
    /// What it writes.
    pub to: Access,
    /// What makes a [`Place`]. Those that are not in use are zero.
    pub terms: [Term; TERMS],
}

impl Stage {
    /// The place of a butterfly.
    #[inline(always)]
    pub fn place(&self, butterfly: u32) -> Place {
        self.place_if(butterfly, self.flags & flag::DEEP != 0)
    }

    /// The same, given whether the stage is [deep](flag::DEEP).
    #[inline(always)]
    pub fn place_if(&self, butterfly: u32, is_deep: bool) -> Place {
        let add = |[from, to, index]: [u32; 3], at: usize| {
            let term = self.terms[at];
            let product = u64::from(butterfly) * u64::from(term.reciprocal);
            let quotient = if at == 0 { butterfly } else { (product >> 32) as u32 };
            let add = |sum: u32, weight| sum.wrapping_add(quotient.wrapping_mul(weight));
            [add(from, term.from), add(to, term.to), add(index, term.index)]
        };
        let mut sums = add(add(add([0; 3], 0), 1), 2);
        if is_deep {
            sums = add(add(add(sums, 3), 4), 5);
        }
        let [from, to, index] = sums;
        Place { from, to, phase: index & 0xffff, lane: index >> 16 }
    }
}

/// Which points of the first or the last stage exist: those below `whole × period + rest`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Bound {
    /// How far apart a butterfly's points are in their sequence.
    pub period: u32,
    /// See above.
    pub whole: u32,
    /// See above.
    pub rest: u32,
}

impl Bound {
    /// How many of a butterfly's points exist.
    #[inline(always)]
    pub fn points(self, place: Place) -> u32 {
        self.whole + u32::from(place.phase < self.rest)
    }
}

/// The powers of a root of unity, as products from two short tables.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Roots {
    /// Where the table has the first 2^`shift` powers, or [`NONE`]. Every 2^`shift`th follows them.
    pub start: u32,
    /// See there.
    pub shift: u32,
}

/// A real signal of odd length is transformed only for the lower values of its spectrum's first digit. A point past
/// the middle of the sequence is written as the conjugate of its image, which has one of the other values.
///
/// The inverse is the forward transform of the spectrum's conjugate, so it reads such a point as its image is.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Mirror {
    /// The first stage's radix. Where its digit is zero, a point's image has a butterfly of its own.
    pub radix: Divisor,
    /// Items from one point of the spectrum to the next.
    pub stride: u32,
}

/// An exchange of items within each row of banks. It keeps threads apart where a tile has no room for padding.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Swizzle {
    /// The bits of an item's place that may change.
    pub mask: u32,
    /// How much higher the bits are that change them.
    pub shift: u32,
}

impl Swizzle {
    /// Where an item then is.
    #[inline(always)]
    pub const fn place(self, item: u32) -> u32 {
        item ^ (item >> self.shift) & self.mask
    }
}

/// What comes before the stages, or after them.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct End {
    /// One of [`end`].
    pub kind: u32,
    /// With [`end::HALVES`], the pairs of a sequence.
    pub pairs: u32,
    /// From one of a thread's pairs to its next, in another lane or further along.
    pub step: Place,
    /// That step's lanes, or else its phases.
    pub spacing: Divisor,
    /// What makes its size a multiple of 8.
    pub padding: u32,
    /// Its butterflies are what a thread copies. Or they are its first pairs, with the places of their sequences.
    pub stage: Stage,
}

/// One pass.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pass {
    /// Its tiles. Their index is what the twist multiplies.
    pub tiles: Tiles,
    /// The points of a sequence.
    pub length: u32,
    /// The tiles of a unit; see [`Program`].
    pub unit_tiles: u32,
    /// Where its part of the table starts. All else counts from there.
    pub table: u32,
    /// The order of the twist's root, over the length.
    pub twist_step: u32,
    /// Those of the input and of the output.
    pub bounds: [Bound; 2],
    /// If the pass is part of a longer transform, point `k` of its output is multiplied by power `k × index`.
    pub twist: Roots,
    /// For [`form::ODD_HALF`].
    pub mirror: Mirror,
    /// The start and the end of the real numbers that a block asks NVIDIA's cache for, counted from its tile's input.
    pub prefetched: [u32; 2],
    /// For [`form::SWIZZLED`].
    pub swizzle: Swizzle,
    /// What comes before the stages, and after.
    pub ends: [End; 2],
    /// The stages. If the pass ends in halves, the last of these places has each sequence's first point at phase 0.
    pub stages: [Stage; STAGES],
}

/// One launch: a pass, or two that are fused.
///
/// Fused passes cut the array into *units*, such as whole planes. In each round, the blocks take
/// the first pass of one unit, and the second pass of the unit `lag` before it, which is then still
/// in the cache.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Program {
    /// The passes.
    pub passes: [Pass; 2],
    /// At least 1, or 0 if there is only one pass.
    pub lag: u32,
    /// The tiles of a round.
    pub round: Divisor,
}

/// The values of [`Points::operation`].
pub mod operation {
    /// Only the scale.
    pub const SCALE: u32 = 0;
    /// Point `n` is multiplied by power `n²` of a root of order `2 × length`.
    pub const CHIRP: u32 = 1;
    /// It is multiplied by item `n` of the table.
    pub const FACTORS: u32 = 2;
    /// From the spectrum of `length` complex numbers to that of the real numbers in them, by the same root.
    pub const TO_SPECTRUM: u32 = 3;
    /// The inverse.
    pub const FROM_SPECTRUM: u32 = 4;
}

/// What [`pointwise()`](crate::pointwise()) does to each point of many sequences.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Points {
    /// A lane is a point, and its index is that in its sequence. The offsets are those of the sequence.
    pub tiles: Tiles,
    /// What it reads. The stride is that of a sequence.
    pub from: Access,
    /// What it writes.
    pub to: Access,
    /// One of [`operation`].
    pub operation: u32,
    /// The length of the transform that this is a part of.
    pub length: u32,
    /// Points from this one on are read as zero.
    pub end: usize,
    /// See the operations.
    pub roots: Roots,
    /// What the results are multiplied by, unless they are a spectrum's pairs.
    pub scale: f64,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_divisor_divides_exactly() {
        const TOP: u32 = 1 << 31;
        for value in (1..5000).chain([65_537, TOP / 3, TOP - 1, TOP]) {
            let last = (TOP - 1) / value * value;
            for number in [0, 1, value - 1, value % TOP, last.saturating_sub(1), last, TOP - 1] {
                assert_eq!(Divisor::new(value).split(number), (number / value, number % value));
            }
        }
    }
}
