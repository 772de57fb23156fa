//! The transforms that are measured.

use std::num::{NonZero, ParseIntError};

/// Lengths, and a batch.
pub type Shape<'a> = (&'a [usize], usize);

pub const HEADLINE: [Shape; 4] =
    [(&[256], 262_144), (&[256; 2], 1000), (&[256; 3], 1), (&[256; 3], 10)];
pub const LENGTHS: [Shape; 21] = [
    (&[64], 1 << 20),
    (&[100], 1 << 19),
    (&[243], 1 << 18),
    (&[360], 1 << 17),
    (&[1000], 1 << 16),
    (&[1009], 1 << 16),
    (&[1024], 1 << 16),
    (&[2187], 1 << 15),
    (&[4096], 1 << 14),
    (&[8192], 1 << 13),
    (&[65_536], 1 << 10),
    (&[1_000_000], 64),
    (&[1 << 24], 4),
    (&[64; 2], 1 << 14),
    (&[1000; 2], 64),
    (&[1024; 2], 64),
    (&[1080, 1920], 32),
    (&[4096; 2], 4),
    (&[64; 3], 256),
    (&[100; 3], 64),
    (&[512; 3], 1),
];

/// A shape that the user names has a batch of about so many points.
const POINTS: usize = 1 << 26;

/// Lengths, from text such as `17` or `1080x1920`.
pub fn parse(text: &str) -> Result<Box<[usize]>, ParseIntError> {
    text.split('x').map(|it| it.parse().map(NonZero::get)).collect()
}

/// These lengths, with the usual batch.
pub fn batched(lengths: &[usize]) -> Shape<'_> {
    (lengths, lengths.iter().fold(POINTS, |rest, length| rest / length).max(1))
}

/// Such as `256²`, or `(1080 × 1920)`.
pub fn name(lengths: &[usize]) -> String {
    match (lengths, lengths.iter().all(|&it| it == lengths[0])) {
        ([length], _) => length.to_string(),
        ([length, _], true) => format!("{length}²"),
        ([length, _, _], true) => format!("{length}³"),
        _ => format!("({})", Vec::from_iter(lengths.iter().map(usize::to_string)).join(" × ")),
    }
}
