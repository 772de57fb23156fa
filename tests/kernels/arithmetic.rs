//! Functions that run both natively and as kernels, and must give the same bits.

use ruddle_device::{Disjoint, kernel};

/// How many results [`Operand::results`] has room for.
pub const RESULTS: usize = 27;

/// A primitive number.
pub trait Operand: Copy {
    /// Many operations on two values, each widened to 64 bits. Every NaN becomes the same one.
    fn results(self, other: Self) -> [u64; RESULTS];
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Operand for $integer {
            #[inline(always)]
            fn results(self, b: Self) -> [u64; RESULTS] {
                let (a, shift) = (self, b as u32);
                let high = (a as i128).wrapping_mul(b as i128) >> Self::BITS;
                [
                    a.wrapping_add(b) as u64,
                    a.wrapping_sub(b) as u64,
                    a.wrapping_mul(b) as u64,
                    high as u64,
                    a.checked_div(b).unwrap_or(7) as u64,
                    a.checked_rem(b).unwrap_or(9) as u64,
                    a.saturating_add(b) as u64,
                    a.saturating_sub(b) as u64,
                    a.wrapping_shl(shift) as u64,
                    a.wrapping_shr(shift) as u64,
                    a.rotate_left(shift) as u64,
                    (a & b ^ !a | b >> 3) as u64,
                    a.min(b) as u64,
                    a.max(b) as u64,
                    a.abs_diff(b) as u64,
                    a.count_ones().into(),
                    a.leading_zeros().into(),
                    a.trailing_zeros().into(),
                    a.swap_bytes() as u64,
                    a.reverse_bits() as u64,
                    a.cmp(&b) as u64,
                    (a / 7) as u64,
                    (a as f32).to_bits().into(),
                    (a as f64).to_bits(),
                    ((high << 40) as f64).to_bits(),
                    // LLVM's code generator folds these two wrongly, unless the link step is in its way.
                    (b as u64).wrapping_mul(0x1_0000_0003) | !u64::from(a as u32),
                    (f32::from_bits(a as i8 as u32) * b as f32).is_nan().into(),
                ]
            }
        }
    )*};
}
integers!(u8, i8, u16, i16, u32, i32, u64, i64);

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Operand for $float {
            #[inline(always)]
            fn results(self, b: Self) -> [u64; RESULTS] {
                let a = self;
                let bits = |x: Self| if x.is_nan() { u64::MAX } else { x.to_bits() as u64 };
                [
                    bits(a + b),
                    bits(a - b),
                    bits(a * b),
                    bits(a / b),
                    bits(1.0 / a),
                    bits(a * b + a),
                    bits(-a.abs() * 0.5),
                    bits(a.copysign(b)),
                    // Which zero is the lesser is left open.
                    bits(a.min(b).abs()),
                    bits(a.max(b).abs()),
                    bits(a.clamp(-2.0, 3.0)),
                    bits((a as f32 as f64 * 3.0) as Self),
                    (a < b).into(),
                    (a >= b).into(),
                    (a != b).into(),
                    a.is_finite().into(),
                    a.is_normal().into(),
                    a.total_cmp(&b) as u64,
                    a as u8 as u64,
                    a as i16 as u64,
                    a as u32 as u64,
                    a as i32 as u64,
                    a as u64,
                    a as i64 as u64,
                    a as i128 as u64,
                    (a as u128 >> 64) as u64,
                    bits(a as u128 as Self),
                ]
            }
        }
    )*};
}
floats!(f32, f64);

/// Applies [`Operand::results`] to each pair.
#[kernel(
    max_block = 256,
    instances(<u8>, <i8>, <u16>, <i16>, <u32>, <i32>, <u64>, <i64>, <f32>, <f64>)
)]
pub fn operate<T: Operand>(pairs: &[[T; 2]], mut results: Disjoint<[u64; RESULTS]>) {
    for (i, results) in results.grid_stride() {
        *results = pairs[i][0].results(pairs[i][1]);
    }
}

/// Loops that diverge, over a private array that is indexed by data and so lives in scratch memory.
pub fn wander(seed: u32) -> u32 {
    let (mut visits, mut value) = ([0u32; 97], seed % 10_000 + 1);
    while value != 1 {
        visits[value as usize % 97] += value;
        value = match value % 4 {
            0 => value / 4,
            2 => value / 2,
            _ => 3 * value + 1,
        };
    }
    visits.iter().skip(seed as usize % 5).fold(0, |hash, &sum| hash.rotate_left(5) ^ sum)
}

/// Replaces each seed with its [`wander`].
#[kernel(max_block = 256)]
pub fn wander_all(mut seeds: Disjoint<u32>) {
    for (_, seed) in seeds.grid_stride() {
        *seed = wander(*seed);
    }
}
