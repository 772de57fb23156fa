//! What the host tells [`transform()`](crate::transform()). The kernel knows no length or layout:
//! every address is a sum of these strides.
//!
//! A *pass* transforms the middle axis of `[outer][length][column]`. A block takes a *tile* of it:
//! some outers by some columns. It works in *stages*, after Stockham. If the stages so far have
//! radices whose product is `period`, butterfly `group × period + phase` of the next reads the points
//! that are `length / radix` apart from that one. It writes those that are `period` apart from
//! `group × period × radix + phase`.

use bytemuck::{Pod, Zeroable};

/// The points that a thread holds.
pub const POINTS: usize = 16;
/// The most stages in a pass.
pub const STAGES: usize = 5;

/// What an offset in [`form::MIRRORED`] counts for each row, so that the kernel can tell the row from
/// the point.
pub const MIRRORED_PITCH: u32 = 1 << 16;

/// The values of [`End::form`].
pub mod form {
    /// Complex numbers.
    pub const COMPLEX: u32 = 0;
    /// The same, which the caches need not keep.
    pub const STREAMED: u32 = 1;
    /// Real numbers, each a point.
    pub const REAL: u32 = 2;
    /// The first `length / 2 + 1` points of their spectrum, for an odd length.
    pub const MIRRORED: u32 = 3;
    /// The `length + 1` points of the spectrum of real numbers, of which each point holds two.
    pub const HALVES: u32 = 4;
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

/// Where a stage's points are: in items from the tile's start in global memory, and in bytes in
/// shared memory.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Access {
    /// What each of a thread's coordinates adds.
    pub outer: u32,
    /// Likewise.
    pub group: u32,
    /// Likewise.
    pub phase: u32,
    /// Likewise.
    pub column: u32,
    /// What each of its points adds.
    pub points: [u32; POINTS],
}

/// One stage. The threads count through a tile's columns, then butterflies, then outers.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Stage {
    /// One of [`RADICES`](crate::RADICES), or 1 to move the points and no more.
    pub radix: u32,
    /// The product of the radices before it.
    pub period: Divisor,
    /// The threads of one sequence.
    pub threads: Divisor,
    /// The butterflies of one sequence.
    pub butterflies: u32,
    /// The most butterflies that a thread takes.
    pub each: u32,
    /// 1 if those are in different outers, and 0 if they are in one sequence.
    pub is_across: u32,
    /// How many outers or butterflies apart they are.
    pub step: Divisor,
    /// Point `i`'s twiddle factor is at `twiddles + i × twiddle_step + phase` in the table.
    pub twiddles: u32,
    /// See there.
    pub twiddle_step: u32,
    /// What it reads.
    pub from: Access,
    /// What it writes.
    pub to: Access,
}

/// The input or the output of a pass.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct End {
    /// One of [`form`].
    pub form: u32,
    /// Items from one outer to the next.
    pub pitch: u32,
}

/// How a pass with [`form::HALVES`] keeps whole sequences in shared memory.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Halves {
    /// What threads take of a sequence: its points, or for the spectrum their pairs.
    pub points: Divisor,
    /// Bytes from one sequence to the next.
    pub pitch: u32,
    /// Bytes from the first word of a point to the second.
    pub plane: u32,
    /// Where the table has (1 − i × root(k, 2 × length)) / 2, for each `k` up to `length`.
    pub twiddles: u32,
}

/// One pass.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pass {
    /// The points of a sequence.
    pub length: u32,
    /// 1 for an inverse transform.
    pub is_inverse: u32,
    /// What it reads.
    pub input: End,
    /// What it writes.
    pub output: End,
    /// The array's outers.
    pub outers: u32,
    /// Its columns.
    pub columns: u32,
    /// A unit's outers; see [`Program`].
    pub unit_outers: u32,
    /// A unit's tiles.
    pub unit_tiles: u32,
    /// A tile's outers.
    pub tile_outers: u32,
    /// A tile's columns.
    pub tile_columns: Divisor,
    /// The tiles that lie side by side.
    pub tiles_across: Divisor,
    /// Unused by the other forms.
    pub halves: Halves,
    /// The index of the last stage.
    pub last: u32,
    /// The stages.
    pub stages: [Stage; STAGES],
}

/// One launch: a pass, or two that are fused.
///
/// Fused passes cut the array into *units*, which are whole planes. In each round, the blocks take
/// the first pass of one unit, and the second pass of the unit `lag` before it, which is then still
/// in the cache.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Program {
    /// How many units there are, or 0 if there is only one pass.
    pub units: u32,
    /// At least 1.
    pub lag: u32,
    /// The tiles of a round.
    pub round: Divisor,
    /// The passes.
    pub passes: [Pass; 2],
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
