//! The two precisions.

use num_complex::Complex;
use num_traits::Signed;

/// `f32` or `f64`.
pub trait Real: Copy + Signed + 'static {
    /// A complex number, aligned so that it moves in one access.
    type Pair: Copy + From<Complex<Self>> + Into<Complex<Self>>;
    /// How many 64-bit words a complex number fills.
    const WORDS: usize = size_of::<Self>() / 4;

    /// The nearest value.
    fn nearest(value: f64) -> Self;
    /// One word of `number`.
    fn word(number: Complex<Self>, index: usize) -> u64;
    /// Replaces one word of `number`.
    fn set_word(number: &mut Complex<Self>, index: usize, word: u64);
}

macro_rules! pair {
    ($name:ident: $ty:ty, $align:literal) => {
        #[derive(Clone, Copy)]
        #[repr(C, align($align))]
        pub struct $name($ty, $ty);

        impl From<Complex<$ty>> for $name {
            #[inline(always)]
            fn from(number: Complex<$ty>) -> Self {
                Self(number.re, number.im)
            }
        }

        impl From<$name> for Complex<$ty> {
            #[inline(always)]
            fn from(pair: $name) -> Self {
                Self::new(pair.0, pair.1)
            }
        }
    };
}

pair!(Singles: f32, 8);
pair!(Doubles: f64, 16);

impl Real for f32 {
    type Pair = Singles;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn word(number: Complex<Self>, _: usize) -> u64 {
        u64::from(number.im.to_bits()) << 32 | u64::from(number.re.to_bits())
    }

    #[inline(always)]
    fn set_word(number: &mut Complex<Self>, _: usize, word: u64) {
        *number = Complex::new(f32::from_bits(word as u32), f32::from_bits((word >> 32) as u32));
    }
}

impl Real for f64 {
    type Pair = Doubles;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn word(number: Complex<Self>, index: usize) -> u64 {
        [number.re, number.im][index].to_bits()
    }

    #[inline(always)]
    fn set_word(number: &mut Complex<Self>, index: usize, word: u64) {
        *(if index == 0 { &mut number.re } else { &mut number.im }) = f64::from_bits(word);
    }
}
