//! Properties of the FFT: whatever the lengths, kind, batch and bricks, it agrees with rustfft.

use fastrand::Rng;
use ruddle::{Device, Result};
use ruddle_fft::Brick;
use ruddle_harness::{Family, Kind, Transform, cases};

pub fn cases(family: &mut Family) {
    cases!(family:
        smooth_and_short_lengths_work_as_the_last_axis,
        smooth_and_short_lengths_work_as_a_slower_axis,
        long_lengths_work,
        a_long_axis_works_beside_others,
        any_shape_works_whole,
        any_shape_works_in_any_bricks,
        many_planes_pass_through_a_fused_launch,
    );
    family.large_case("every_length_to_5000_works", every_length_to_5000_works);
    family.large_case("very_long_lengths_work", very_long_lengths_work);
}

/// The lengths up to 4096 with no prime factor above 7, all up to 64, and some with each larger kind of factor.
fn lengths() -> Vec<usize> {
    let powers = |base: usize| (0..13).map(move |power| base.pow(power));
    let times = |all: Vec<usize>, base| {
        let products =
            all.into_iter().flat_map(move |it| powers(base).map(move |power| it * power));
        products.filter(|&it| it <= 4096).collect()
    };
    let mut all = [2, 3, 5, 7].into_iter().fold(vec![1], times);
    all.extend((1..=64).chain([
        97, 121, 127, 131, 169, 286, 289, 323, 646, 1001, 1009, 1088, 2018, 2197, 2032, 4093,
    ]));
    all.sort_unstable();
    all.dedup();
    all
}

fn random(rng: &mut Rng, lengths: &[usize], batch: usize, kind: Kind) -> Transform {
    Transform { in_place: rng.bool(), ..Transform::new(lengths, batch, kind, rng.bool()) }
}

/// One to three lengths of at most `points` in all, a kind and a batch.
fn any_shape(rng: &mut Rng, points: usize) -> Transform {
    let (all, mut shape) = (lengths(), Vec::new());
    for _ in 0..rng.usize(1..=3) {
        // Short lengths are as likely as long ones.
        let most = (points / shape.iter().product::<usize>()).min(1 << rng.u32(2..=12));
        shape.push(
            all.iter().copied().filter(|&it| it <= most).max_by_key(|_| rng.u32(..)).unwrap(),
        );
    }
    rng.shuffle(&mut shape);
    let (batch, kind) = (rng.usize(1..=5), Kind::ALL[rng.usize(..4)]);
    random(rng, &shape, batch, kind)
}

fn smooth_and_short_lengths_work_as_the_last_axis(device: Device) -> Result {
    let mut rng = Rng::with_seed(1);
    assert_eq!(lengths().len(), 292);
    for (length, kind) in lengths().into_iter().flat_map(|it| Kind::ALL.map(|kind| (it, kind))) {
        let batch = rng.usize(1..=2 + (6000 / length).min(300));
        random(&mut rng, &[length], batch, kind).check(device, &|whole| whole)?;
    }
    Ok(())
}

fn smooth_and_short_lengths_work_as_a_slower_axis(device: Device) -> Result {
    let mut rng = Rng::with_seed(2);
    lengths().into_iter().try_for_each(|length| {
        let (columns, kind) = ([2, 3, 7, 10, 16, 21][rng.usize(..6)], Kind::ALL[rng.usize(..4)]);
        random(&mut rng, &[length, columns], 1, kind).check(device, &|whole| whole)
    })
}

/// Each of `lengths` in each kind, as a batch of `batch`.
fn check_lengths(device: Device, lengths: impl IntoIterator<Item = usize>, batch: usize) -> Result {
    let mut rng = Rng::with_seed(9);
    let mut cases = lengths.into_iter().flat_map(|it| Kind::ALL.map(|kind| (it, kind)));
    cases.try_for_each(|(length, kind)| {
        random(&mut rng, &[length], batch, kind).check(device, &|it| it)
    })
}

/// Powers, an odd length, a prime, twice one, and products with primes that a pass sums or convolves.
fn long_lengths_work(device: Device) -> Result {
    check_lengths(
        device,
        [8192, 65_536, 15_625, 10_007, 20_014, 17 * 1024, 17 * 19 * 23, 131 * 137],
        2,
    )
}

fn a_long_axis_works_beside_others(device: Device) -> Result {
    let (mut rng, devices) = (Rng::with_seed(10), [device; 2]);
    for (lengths, kind) in [[9000, 6], [3, 9000], [4099, 4], [4100, 70]].into_iter().zip(Kind::ALL)
    {
        random(&mut rng, &lengths, 1, kind).check(device, &|it| it)?;
        random(&mut rng, &lengths, 1, kind)
            .check(device, &|it| it.split_input(&devices).split_output(&devices))?;
    }
    Ok(())
}

fn every_length_to_5000_works(device: Device) -> Result {
    check_lengths(device, 1..=5000, 3)
}

/// These take three passes, or convolve in three. The last batch is done in parts, of which one is short.
fn very_long_lengths_work(device: Device) -> Result {
    check_lengths(device, [1_000_000, 1 << 22, 3usize.pow(13), 1_000_003], 1)?;
    Transform::new(&[65_537], 55, Kind::Forward, true).check(device, &|it| it)
}

fn any_shape_works_whole(device: Device) -> Result {
    let mut rng = Rng::with_seed(3);
    (0..200).try_for_each(|_| any_shape(&mut rng, 20_000).check(device, &|whole| whole))
}

/// Up to five bricks of `rows`, of any sizes, in any order and on any of `devices`.
fn any_bricks(rng: &mut Rng, rows: usize, devices: &[Device]) -> Vec<Brick> {
    let mut edges: Vec<_> =
        (0..rng.usize(..5)).map(|_| rng.usize(..rows)).chain([0, rows]).collect();
    edges.sort_unstable();
    edges.dedup();
    let brick = |edge: &[usize]| Brick::new(devices[rng.usize(..devices.len())], edge[0]..edge[1]);
    let mut bricks: Vec<_> = edges.windows(2).map(brick).collect();
    rng.shuffle(&mut bricks);
    bricks
}

fn any_shape_works_in_any_bricks(device: Device) -> Result {
    let (mut rng, devices) = (Rng::with_seed(4), device.runtime().devices());
    (0..100).try_for_each(|case| {
        // The larger ones take several rounds of exchange.
        let mut transform = any_shape(&mut rng, if case % 10 == 0 { 300_000 } else { 10_000 });
        let (rows, is_1d) = (transform.lengths[0], transform.lengths.len() == 1);
        let real_sides = [Kind::FromReal, Kind::ToReal].map(|kind| is_1d && transform.kind == kind);
        let [input, mut output] = [real_sides[1], real_sides[0]].map(|is_half| {
            any_bricks(&mut rng, if is_half { rows / 2 + 1 } else { rows }, &devices)
        });
        transform.in_place &= real_sides == [false; 2];
        if transform.in_place {
            output.clone_from(&input);
        }
        transform.check(device, &|problem| problem.input_bricks(&input).output_bricks(&output))
    })
}

/// There are more units than the second pass lags by, and the last of them is short.
fn many_planes_pass_through_a_fused_launch(device: Device) -> Result {
    let mut rng = Rng::with_seed(5);
    Kind::ALL.into_iter().try_for_each(|kind| {
        let batch = 24 * device.properties().multiprocessors as usize + 1;
        random(&mut rng, &[32, 64], batch, kind).check(device, &|whole| whole)
    })
}
