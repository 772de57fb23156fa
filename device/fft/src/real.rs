//! The two precisions.

use num_complex::Complex;
use num_traits::Signed;
use ruddle_device::{Float, Pod, Wide};

/// `f32` or `f64`.
pub trait Real: Float + Signed {
    /// A complex number, aligned so that it moves in one access.
    type Pair: Pod;
    /// How many 64-bit words a complex number fills.
    const WORDS: usize = size_of::<Self>() / 4;

    /// The nearest value.
    fn nearest(value: f64) -> Self;
    /// One word of `number`.
    fn word(number: Complex<Self>, index: usize) -> u64;
    /// Replaces one word of `number`.
    fn set_word(number: &mut Complex<Self>, index: usize, word: u64);
}

impl Real for f32 {
    type Pair = u64;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn word(number: Complex<Self>, _: usize) -> u64 {
        pack(number)
    }

    #[inline(always)]
    fn set_word(number: &mut Complex<Self>, _: usize, word: u64) {
        *number = unpack(word);
    }
}

impl Real for f64 {
    type Pair = Wide<[f64; 2]>;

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

#[inline(always)]
pub fn pack<T: Real>(number: Complex<T>) -> T::Pair {
    bytemuck::must_cast([number.re, number.im])
}

#[inline(always)]
pub fn unpack<T: Real>(pair: T::Pair) -> Complex<T> {
    let [re, im] = bytemuck::must_cast(pair);
    Complex::new(re, im)
}

/// `a × b`, in four instructions.
#[inline(always)]
pub fn times<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex::new(a.re.mul_add(b.re, -(a.im * b.im)), a.re.mul_add(b.im, a.im * b.re))
}

/// `a × factor + b`.
#[inline(always)]
pub fn scale_add<T: Real>(a: Complex<T>, factor: T, b: Complex<T>) -> Complex<T> {
    Complex::new(a.re.mul_add(factor, b.re), a.im.mul_add(factor, b.im))
}
