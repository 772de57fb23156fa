//! The lengths and the items that the cases try.

use fastrand::Rng;
use ruddle::{Buffer, Device, Pod, Result, Stream};
use ruddle_algorithm_tests::{Affine, Triangle};

/// Lengths round a wave, a wave's part of a tile and a tile, with a generator that is seeded by each. One has more than two
/// groups of a chain. An observed emulator, which is slow, has only a few.
pub fn lengths(device: Device, tile: usize) -> impl Iterator<Item = (usize, Rng)> {
    let emulation = device.runtime().emulation();
    let mut all = vec![0, 1, 2 * tile + 77];
    if !emulation.check && emulation.weak.is_none() {
        all.extend([32, 64, tile / 8, tile / 4, tile].into_iter().flat_map(|it| it - 1..=it + 1));
        all.push(65 * tile + 3);
    }
    // A GPU has hundreds of tiles under way at once.
    all.extend((!device.properties().emulated).then_some(1000 * tile + 1));
    all.into_iter().map(|len| (len, Rng::with_seed(len as u64)))
}

pub fn many<T>(len: usize, mut item: impl FnMut() -> T) -> Vec<T> {
    (0..len).map(|_| item()).collect()
}

/// Odd scales, so that no product of them becomes zero and hides the order.
pub fn affines(len: usize, random: &mut Rng) -> Vec<Affine> {
    many(len, || Affine { scale: random.u32(..) | 1, shift: random.u32(..) })
}

pub fn triangles(len: usize, random: &mut Rng) -> Vec<Triangle> {
    many(len, || [(); 3].map(|()| random.u16(..)))
}

/// A third are zeros, infinities and NaNs, of both signs.
pub fn floats(len: usize, random: &mut Rng) -> Vec<f32> {
    many(len, || {
        let magnitude = [0.0, f32::INFINITY, f32::NAN].get(random.usize(..9)).copied();
        let magnitude = magnitude.unwrap_or_else(|| random.f32() * 100.0);
        if random.bool() { magnitude } else { -magnitude }
    })
}

/// Words that are evenly spread, have few bits set, are all alike, or are in order, as the length decides.
pub fn skewed(len: usize, random: &mut Rng) -> Vec<u32> {
    match len % 4 {
        0 => vec![random.u32(..); len],
        1 => many(len, || random.u32(..)),
        2 => (0..len as u32).collect(),
        _ => many(len, || random.u32(..) & random.u32(..) & random.u32(..) & random.u32(..)),
    }
}

/// The lengths of runs that add up to `len`. Most are short or empty, and a few span tiles.
pub fn runs(len: usize, random: &mut Rng) -> Vec<usize> {
    let (mut left, mut all) = (len, vec![0]);
    while left > 0 {
        let most = if random.u32(..500) == 0 { 9000 } else { 6 };
        all.push(random.usize(..most).min(left));
        left -= all.last().unwrap();
    }
    [all, vec![0, 0]].concat()
}

pub fn one<T: Pod>(stream: &Stream, result: Result<Buffer<T>>) -> Result<T> {
    Ok(stream.download(&result?)?[0])
}

pub fn bits(floats: impl IntoIterator<Item = f32>) -> Vec<u32> {
    floats.into_iter().map(f32::to_bits).collect()
}

/// The standard library's inclusive scan.
pub fn running<T: Copy>(
    items: impl IntoIterator<Item = T>,
    operation: impl Fn(T, T) -> T,
) -> Vec<T> {
    let step =
        |sum: &mut Option<T>, item| Some(*sum.insert(sum.map_or(item, |sum| operation(sum, item))));
    items.into_iter().scan(None, step).collect()
}
