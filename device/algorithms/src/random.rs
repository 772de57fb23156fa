//! Random numbers that are a function of a counter, so that no thread keeps a state and every device gives the same.

use core::f64::consts::FRAC_PI_2;

use ruddle_device::{Float, Pod, Zeroable, unrolled};

/// Philox4x32-10, from "Parallel random numbers: as easy as 1, 2, 3" by Salmon, Moraes, Dror and Shaw.
#[inline(always)]
pub fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    const FACTORS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
    const STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];
    for _ in unrolled(0..10) {
        let [a, b, c, d] = counter;
        let (left, right) = (FACTORS[0] * u64::from(a), FACTORS[1] * u64::from(c));
        let high = |product: u64| (product >> 32) as u32;
        counter = [high(right) ^ b ^ key[0], right as u32, high(left) ^ d ^ key[1], left as u32];
        key = [key[0].wrapping_add(STEPS[0]), key[1].wrapping_add(STEPS[1])];
    }
    counter
}

/// A place in one of a seed's 2⁶⁴ sequences, each of which has 2⁶⁴ *draws* of 128 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Philox {
    /// The key.
    pub seed: u64,
    /// The counter's high half. Give each user of a seed, such as a process, its own.
    pub sequence: u64,
    /// The counter's low half, which is the number of the next draw.
    pub position: u64,
}

impl Philox {
    /// The start of a seed's first sequence.
    pub const fn new(seed: u64) -> Self {
        Self { seed, sequence: 0, position: 0 }
    }

    /// The draw that is `ahead` of its position, in a kernel or on the host.
    #[inline(always)]
    pub fn draw(self, ahead: u64) -> [u32; 4] {
        let counter = [self.position.wrapping_add(ahead), self.sequence];
        philox(bytemuck::cast(counter), bytemuck::cast(self.seed))
    }
}

/// What makes numbers of a draw.
pub trait Distribution: Pod {
    /// The type of the numbers.
    type Item: Pod;
    /// How many one draw gives.
    const COUNT: usize;

    /// One of a draw's numbers.
    fn sample(self, draw: [u32; 4], index: usize) -> Self::Item;

    /// What is wrong with its parameters.
    fn flaw(self) -> Option<&'static str> {
        None
    }
}

/// A draw's own four words.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Words;

impl Distribution for Words {
    type Item = u32;
    const COUNT: usize = 4;

    #[inline(always)]
    fn sample(self, draw: [u32; 4], index: usize) -> u32 {
        draw[index]
    }
}

/// Numbers from `low` to below `high`, of any integer type up to 64 bits, `f32` or `f64`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Uniform<T>
where
    T: Copy,
{
    /// The least.
    pub low: T,
    /// What all are less than.
    pub high: T,
}

/// Normally distributed `f32`s or `f64`s, by Box and Muller's transform.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Normal<T>
where
    T: Copy,
{
    /// Their mean.
    pub mean: T,
    /// Their standard deviation.
    pub deviation: T,
}

const EMPTY: &str = "a uniform distribution needs `low` below `high`, at a finite distance";

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Distribution for Uniform<$ty> {
            type Item = $ty;
            const COUNT: usize = 1;

            /// All 128 bits are a fraction of the range, so no number is favoured by more than 2⁻⁶⁴ of its chance.
            #[inline(always)]
            fn sample(self, draw: [u32; 4], _: usize) -> $ty {
                let (Self { low, high }, [fine, coarse]) = (self, bytemuck::cast::<_, [u64; 2]>(draw));
                let scaled = |part: u64| u128::from(part) * u128::from(high.abs_diff(low) as u64);
                low.wrapping_add(((scaled(coarse) + (scaled(fine) >> 64)) >> 64) as $ty)
            }

            fn flaw(self) -> Option<&'static str> {
                (self.low >= self.high).then_some(EMPTY)
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

macro_rules! floats {
    ($($ty:ty: $bits:ty, $terms:literal;)*) => {$(const _: () = {
        const COUNT: usize = 16 / size_of::<$ty>();
        const SPARE: u32 = <$bits>::BITS - <$ty>::MANTISSA_DIGITS;
        const STEP: $ty = <$ty>::EPSILON / 2.0;

        /// A draw's bits for one number, and their highest as a fraction from 0 to below 1.
        #[inline(always)]
        fn part(draw: [u32; 4], index: usize) -> ($bits, $ty) {
            let bits = bytemuck::cast::<_, [$bits; COUNT]>(draw)[index];
            (bits, (bits >> SPARE) as $ty * STEP)
        }

        impl Distribution for Uniform<$ty> {
            type Item = $ty;
            const COUNT: usize = COUNT;

            #[inline(always)]
            fn sample(self, draw: [u32; 4], index: usize) -> $ty {
                let number = Float::mul_add(part(draw, index).1, self.high - self.low, self.low);
                // Rounding can reach the end.
                if number < self.high { number } else { self.low }
            }

            fn flaw(self) -> Option<&'static str> {
                (!(self.low < self.high && (self.high - self.low).is_finite())).then_some(EMPTY)
            }
        }

        impl Distribution for Normal<$ty> {
            type Item = $ty;
            const COUNT: usize = COUNT;

            /// The angle is within an eighth of a turn of an axis, where a short series gives its sine and cosine. Its
            /// lowest two bits choose the axis.
            #[inline(always)]
            fn sample(self, draw: [u32; 4], index: usize) -> $ty {
                let (radial, _) = part(draw, index & !1);
                let fraction = (radial as $ty + 0.5) / <$bits>::MAX as $ty;
                let radius = Float::sqrt(-2.0 * Float::ln(fraction));
                let (bits, fraction) = part(draw, index | 1);
                let angle = (fraction - 0.5) * FRAC_PI_2 as $ty;
                let (mut sine, mut cosine) = (1.0, 1.0);
                for term in unrolled(0..$terms) {
                    let power = (2 * ($terms - term)) as $ty;
                    sine = Float::mul_add(angle * angle * (-1.0 / (power * (power + 1.0))), sine, 1.0);
                    cosine = Float::mul_add(angle * angle * (-1.0 / (power * (power - 1.0))), cosine, 1.0);
                }
                let quarters = (bits as usize).wrapping_add(index & 1);
                let side = if quarters & 1 == 0 { cosine } else { sine * angle };
                Float::mul_add(if quarters & 2 == 0 { side } else { -side }, radius * self.deviation, self.mean)
            }

            fn flaw(self) -> Option<&'static str> {
                let is_sound = self.mean.is_finite() && self.deviation.is_finite() && self.deviation >= 0.0;
                (!is_sound).then_some("a normal distribution needs a finite mean, and a finite deviation that is not negative")
            }
        }
    };)*};
}

floats! {
    f32: u32, 5;
    f64: u64, 9;
}
