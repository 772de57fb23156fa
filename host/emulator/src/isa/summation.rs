//! How the chips add products of narrow floats to a sum, bit for bit.
//!
//! A step takes a few products and the sum so far. Most chips cut these to a common grid, add them
//! exactly, and round once. The rules are those that were fitted to captures from the chips, by AMD in
//! rocjitsu (ROCm/rocm-systems) and by Xie et al. in MMA-Sim.
//!
//! An `f64` holds every product and every cut sum exactly, and the grids are powers of two. So all of it
//! is plain floating-point arithmetic with no branch, which vectorises.

use super::float::flush;
use super::narrow::{Format, widened};

/// The NaN of an infinity times zero, and of opposite infinities.
const INVALID: f64 = widened(f32::from_bits(0xffc0_0000));
/// The least normal `f32`.
const LEAST: f64 = power(-126);

const fn power(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// What the leading bit of `value` is worth, or zero.
#[inline(always)]
fn leading(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & f64::INFINITY.to_bits())
}

/// The reciprocal of a power of two. That of zero is finite.
#[inline(always)]
fn inverse(grid: f64) -> f64 {
    f64::from_bits(power(1023).to_bits().wrapping_sub(grid.to_bits()))
}

/// Unlike `f64::max`, this is one instruction.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The multiple of `grid` at or below `value`.
#[inline(always)]
fn floored(value: f64, grid: f64) -> f64 {
    (value * inverse(grid)).floor() * grid
}

#[inline(always)]
fn flushed(value: f64, least: f64) -> f64 {
    if value.abs() < least { 0f64.copysign(value) } else { value }
}

/// A factor, or the product of two.
#[derive(Clone, Copy, Default)]
pub struct Term {
    pub value: f64,
    /// The power of two by which the chip aligns it. That comes from the exponent fields alone, so it is
    /// not the leading bit of a subnormal factor, nor always that of a product. It is zero for zero, and
    /// NaN just if a factor is.
    pub scale: f64,
}

impl Term {
    /// `least` is the least normal number of its format. If `flushes`, those below count as zero.
    #[inline(always)]
    pub fn factor(value: f64, least: f64, flushes: bool) -> Self {
        let value = if flushes { flushed(value, least) } else { value };
        let scale = match value {
            _ if value == 0.0 || value.is_nan() => value.abs(),
            _ if value.is_infinite() => 1.0,
            _ => larger(leading(value), least),
        };
        Self { value, scale }
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self { value: self.value * other.value, scale: self.scale * other.scale }
    }
}

/// The sum of every `stride`th of `products`, each cut to 24 bits below their largest scale.
#[inline(always)]
fn group(products: &[Term], stride: usize, towards_zero: bool) -> Term {
    let count = products.len().div_ceil(stride);
    let mut scale = products[0].scale;
    for i in 1..count {
        scale = larger(scale, products[i * stride].scale);
    }
    let (grid, mut units) = (scale * power(-24), -0.0);
    for i in 0..count {
        let exact = products[i * stride].value * inverse(grid);
        units += if towards_zero { exact.trunc() } else { exact.floor() };
    }
    Term { value: units * grid, scale }
}

/// The format in which RDNA keeps a sum between steps.
#[derive(Clone, Copy)]
pub struct SumFormat {
    least: f64,
    /// The last place of 1.
    epsilon: f64,
    greatest: f64,
    /// What a sum beyond that becomes.
    overflow: f64,
    /// Whether it is a `bf16`, which is rounded as an `f32` and then cut.
    is_cut: bool,
    /// The NaN that a NaN among the factors gives.
    factor_nan: f64,
}

impl SumFormat {
    pub const F32: Self = Self {
        least: LEAST,
        epsilon: power(-23),
        greatest: f32::MAX as f64,
        overflow: f64::INFINITY,
        is_cut: false,
        factor_nan: widened(f32::from_bits(0xffc0_0a3d)),
    };

    /// That of `f16` or `bf16`. `saturates` is the mode `FP16_OVFL`, which only the first obeys.
    pub fn of(format: Format, saturates: bool) -> Self {
        if format.is_bf16() {
            return Self { is_cut: true, factor_nan: widened(format.decode(0xfffd)), ..Self::F32 };
        }
        let greatest = format.greatest().into();
        Self {
            least: format.least_normal().into(),
            epsilon: power(-10),
            greatest,
            overflow: if saturates { greatest } else { f64::INFINITY },
            is_cut: false,
            factor_nan: widened(format.decode(0xfe3d)),
        }
    }

    /// `value` to the nearest, where the last place shrinks no further below `least`. Zero is positive.
    #[inline(always)]
    fn round(&self, value: f64, least: f64) -> f64 {
        // The last bit of this is the result's last place.
        let offset = larger(leading(value), least) * (self.epsilon * 1.5 * power(52));
        let rounded = value + offset - offset;
        if rounded.abs() > self.greatest { self.overflow.copysign(value) } else { rounded }
    }

    /// The result of a step: `rounded`, unless one of its terms is not finite.
    #[inline(always)]
    fn finish(&self, rounded: f64, products: &[Term], sum: f64, invalid: f64) -> f64 {
        let Term { mut value, mut scale } = products[0];
        for product in &products[1..] {
            (value, scale) = (value + product.value, scale + product.scale);
        }
        let total = value + sum;
        let cut = f32::from_bits((rounded as f32).to_bits() & !0xffff).into();
        let rounded = if self.is_cut { cut } else { rounded };
        let result = if total.is_finite() { rounded } else { total };
        let result = if total.is_nan() { invalid } else { result };
        let result = if sum.is_nan() & !value.is_nan() { sum } else { result };
        if scale.is_nan() { self.factor_nan } else { result }
    }
}

/// gfx11 cuts magnitudes, and works with the sign of `sum`. It takes the ones' complement of a product
/// of the other sign, so even an exact one, or a zero, is a unit off. Subnormal `f32`s are zero.
#[inline(always)]
pub fn gfx11(products: &[Term; 2], sum: f64, format: &SumFormat) -> f64 {
    let least = if format.least > LEAST { format.least } else { 0.0 };
    let addend = flushed(sum, LEAST);
    let grid = larger(
        larger(products[0].scale, products[1].scale) * power(-24),
        larger(leading(addend), least) * power(-26),
    );
    let per_unit = inverse(grid).copysign(sum);
    let mut units = (addend * per_unit).trunc();
    for product in products {
        let exact = product.value * per_unit;
        units += exact.trunc() - if exact.is_sign_negative() { 1.0 } else { 0.0 };
    }
    let rounded = format.round(units * grid.copysign(sum), least);
    format.finish(if rounded.abs() < LEAST { 0.0 } else { rounded }, products, sum, INVALID)
}

/// gfx12 adds each `GROUP` of products on a grid of its own, and then those and `sum`. Every cut is
/// downwards. Groups are pairs of 16-bit products, or fours of 8-bit ones.
#[inline(always)]
pub fn gfx12<const N: usize, const GROUP: usize>(
    products: &[Term; N],
    sum: f64,
    format: &SumFormat,
) -> f64 {
    let first = group(&products[..GROUP], 1, false);
    let second = if N > GROUP { group(&products[GROUP..], 1, false) } else { Term::default() };
    let grid = larger(
        larger(first.scale, second.scale) * power(-24),
        larger(leading(sum), format.least) * power(-26),
    );
    // A sum that lies wholly below a coarse grid is dropped, even if it is negative.
    let addend = if (sum.abs() < grid) & (grid > format.least) { 0.0 } else { sum };
    let total = floored(first.value, grid) + floored(second.value, grid) + floored(addend, grid);
    let invalid = if GROUP == 2 { INVALID } else { format.factor_nan };
    format.finish(format.round(total, format.least), products, sum, invalid)
}

/// CDNA 2 adds two or four products in pairs, and then `sum`. Each operation rounds to an `f32`, and
/// flushes a subnormal one.
#[inline(always)]
pub fn cdna2<const N: usize>(products: &[Term; N], sum: f64) -> f64 {
    #[inline(always)]
    fn pair(products: &[Term]) -> f32 {
        flush(flush(products[0].value as f32) + flush(products[1].value as f32))
    }
    let first = pair(products);
    let total = if N == 4 { flush(first + pair(&products[2..])) } else { first };
    flush(sum as f32 + total).into()
}

/// CDNA 3 cuts the products towards zero and adds them. That and `sum` are cut downwards, and so is
/// their total before it is rounded. Of 16 products, which have 8 bits, the odd and the even ones are
/// first added apart.
#[inline(always)]
pub fn cdna3<const N: usize>(products: &[Term; N], sum: f64) -> f64 {
    let dot = if N == 16 {
        let [even, odd] = [group(products, 2, true), group(&products[1..], 2, true)];
        let scale = larger(even.scale, odd.scale);
        let grid = scale * power(-24);
        Term { value: floored(even.value, grid) + floored(odd.value, grid), scale }
    } else {
        group(products, 1, true)
    };
    let own = larger(leading(sum), LEAST);
    let scale = larger(dot.scale, own);
    let addend = if (N == 16) & (own < scale * power(-25)) { 0.0 } else { sum };
    let total = floored(dot.value, scale * power(-32)) + floored(addend, scale * power(-24));
    let rounded = (floored(total, larger(leading(total), LEAST) * power(-31)) + 0.0) as f32;

    // A product that no `f32` holds counts as infinite.
    let mut special = if sum.is_finite() { 0.0 } else { sum };
    for product in products {
        special += if product.value.abs() < power(128) { 0.0 } else { product.value * f64::MAX };
    }
    let result = if special == 0.0 { rounded.into() } else { special };
    if special.is_nan() { INVALID } else { result }
}
