//! The mode `FP16_OVFL`, in which a narrow float that overflows becomes the greatest finite one.

use super::lanes::{Meaning, lanes};
use super::narrow::F16;
use crate::state::mode::FP16_OVFL;
use crate::state::registers::MODE;

/// The meaning that `make` gives for the mode of the moment. It is told whether overflow saturates.
pub fn obeying(make: impl Fn(bool) -> Meaning) -> Meaning {
    make(false).or_else([make(true)], |group| (group.scalars(0).word(MODE) & FP16_OVFL != 0).into())
}

/// The greatest magnitude of an `f16` result, from three sources and the mode. An infinite result is an
/// overflow unless a source is infinite.
pub fn limit() -> Meaning {
    lanes(|a: f32, b: f32, c: f32, mode: u32| {
        let is_exempt = a.is_infinite() | b.is_infinite() | c.is_infinite();
        if mode & FP16_OVFL == 0 || is_exempt { f32::INFINITY } else { F16.greatest() }
    })
}

/// A result, held to its [`limit`].
pub fn limited() -> Meaning {
    lanes(|a: f32, limit: f32| if a.abs() > limit { limit.copysign(a) } else { a })
}
