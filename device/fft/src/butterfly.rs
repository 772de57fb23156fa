//! Small transforms of the sixteen points that a thread holds in registers.

use core::f64::consts::FRAC_1_SQRT_2;

use num_complex::Complex;

use crate::Real;

/// One thread's points.
pub type Points<T> = [Complex<T>; 16];

/// A loop over `0..16` that is unrolled whatever its size, which keeps [`Points`] in registers.
macro_rules! each_point {
    ($index:ident => $body:expr) => {
        each_point!($index => $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($index:ident => $body:expr; $($value:literal)*) => {{
        $({
            let $index: usize = $value;
            $body;
        })*
    }};
}
pub(crate) use each_point;

/// The cosine and sine of π/8.
const COS: f64 = 0.923_879_532_511_286_7;
const SIN: f64 = 0.382_683_432_365_089_8;

/// `z` × e^(−2πi × `sixteenths` / 16), for less than half a turn.
#[inline(always)]
fn turn<T: Real>(z: Complex<T>, sixteenths: usize) -> Complex<T> {
    let z = if sixteenths >= 4 { Complex::new(z.im, -z.re) } else { z };
    let [cos, sin] = [COS, SIN].map(T::nearest);
    match sixteenths % 4 {
        0 => z,
        1 => z * Complex::new(cos, -sin),
        2 => Complex::new(z.re + z.im, z.im - z.re) * T::nearest(FRAC_1_SQRT_2),
        _ => z * Complex::new(sin, -cos),
    }
}

/// One layer of radix-2 decimation in frequency, between points `distance` apart.
#[inline(always)]
fn layer<T: Real>(x: &mut Points<T>, distance: usize, spacing: usize) {
    each_point!(i => if distance >= spacing && i & distance == 0 {
        let (a, b) = (x[i], x[i | distance]);
        x[i] = a + b;
        x[i | distance] = turn(a - b, i % distance / spacing * spacing * 8 / distance);
    });
}

/// The forward transforms of `16 / RADIX` interleaved sequences of `RADIX` points.
#[inline(always)]
pub fn butterflies<T: Real, const RADIX: usize>(x: &mut Points<T>) {
    let spacing = 16 / RADIX;
    layer(x, 8, spacing);
    layer(x, 4, spacing);
    layer(x, 2, spacing);
    layer(x, 1, spacing);
    let scrambled = *x;
    each_point!(i => {
        let reversed = (i / spacing).reverse_bits() >> (usize::BITS - RADIX.ilog2());
        x[i] = scrambled[reversed * spacing + i % spacing];
    });
}
