//! Random numbers.

use std::f64::consts::TAU;

use ruddle::{Device, Result};
use ruddle_algorithms::*;
use ruddle_harness::{Family, cases, same};

use crate::properties;

const LEN: usize = 100_003;

pub fn cases(family: &mut Family) {
    properties!(family: philox_gives_its_published_values_and_goes_on_from_where_it_was);
    cases!(family: uniform_numbers_fill_their_range_evenly, normal_numbers_are_those_of_box_and_muller);
}

/// These are the known answers of Random123, by D. E. Shaw Research.
fn philox_gives_its_published_values_and_goes_on_from_where_it_was(device: Device) -> Result {
    let stream = device.stream()?;
    let pi = Philox {
        seed: 0x299f_31d0_a409_3822,
        sequence: 0x0370_7344_1319_8a2e,
        position: 0x85a3_08d3_243f_6a88,
    };
    for (mut generator, wanted) in [
        (Philox::new(0), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]),
        (
            Philox { seed: !0, sequence: !0, position: !0 },
            [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd],
        ),
        (pi, [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1]),
    ] {
        let (start, mut words) = (generator, stream.temporary(3003)?);
        fill_random(&stream, &mut generator, Words, words.slice_mut(..1000))?;
        fill_random(&stream, &mut generator, Words, words.slice_mut(1000..))?;
        let words = stream.download(&words)?;
        assert_eq!(words[..4], wanted);
        same(&words, (0..).flat_map(|ahead| start.draw(ahead)).take(words.len()));
        assert_eq!(generator.position, start.position.wrapping_add(751));
    }
    Ok(())
}

/// Kolmogorov and Smirnov's distance from the uniform distribution, which passes this bound once in a thousand.
fn assert_even(fractions: impl IntoIterator<Item = f64>) {
    let mut fractions = Vec::from_iter(fractions);
    fractions.sort_by(f64::total_cmp);
    assert!(fractions[0] >= 0.0 && fractions[LEN - 1] < 1.0);
    let distances =
        fractions.iter().zip(0..).map(|(it, rank)| (it - f64::from(rank) / LEN as f64).abs());
    let distance = distances.fold(0.0, f64::max);
    assert!(distance < 1.95 / (LEN as f64).sqrt(), "{distance}");
}

fn uniform_numbers_fill_their_range_evenly(device: Device) -> Result {
    let (stream, mut generator) = (device.stream()?, Philox::new(1));
    let (mut floats, mut integers) = (stream.temporary(LEN)?, stream.temporary(LEN)?);
    fill_random(&stream, &mut generator, Uniform { low: -3.0f32, high: 5.0 }, &mut floats)?;
    assert_even(stream.download(&floats)?.into_iter().map(|it| (f64::from(it) + 3.0) / 8.0));
    fill_random(&stream, &mut generator, Uniform { low: i64::MIN, high: i64::MAX }, &mut integers)?;
    assert_even(stream.download(&integers)?.into_iter().map(|it| it as f64 / 2f64.powi(64) + 0.5));

    fill_random(&stream, &mut generator, Uniform { low: -1i64, high: 2 }, &mut integers)?;
    let mut seen = stream.download(&integers)?;
    seen.sort_unstable();
    seen.dedup();
    assert_eq!(seen, [-1, 0, 1]);
    // Half of these would round up to the end.
    fill_random(&stream, &mut generator, Uniform { low: 1.0, high: 1f32.next_up() }, &mut floats)?;
    same(&stream.download(&floats)?, vec![1.0; LEN]);
    Ok(())
}

/// Two normal numbers have an even angle, and a radius `r` for which `exp(-r² / 2)` is even.
fn assert_normal(numbers: &[f64]) {
    assert_even(numbers.chunks(2).map(|it| (it[1].atan2(it[0]) / TAU).rem_euclid(1.0)));
    assert_even(numbers.chunks(2).map(|it| 1.0 - (-(it[0] * it[0] + it[1] * it[1]) / 2.0).exp()));
}

fn normal_numbers_are_those_of_box_and_muller(device: Device) -> Result {
    let (stream, start, narrow) =
        (device.stream()?, Philox::new(2), Normal { mean: 3.0f32, deviation: 2.0 });
    let (mut singles, mut doubles) = (stream.temporary(2 * LEN)?, stream.temporary(2 * LEN)?);
    fill_random(&stream, &mut { start }, narrow, &mut singles)?;
    fill_random(&stream, &mut { start }, Normal { mean: 0.0f64, deviation: 1.0 }, &mut doubles)?;
    let (singles, doubles) = (stream.download(&singles)?, stream.download(&doubles)?);
    same(&singles[..4000], (0..4000).map(|it| narrow.sample(start.draw(it as u64 / 4), it % 4)));
    assert_normal(&Vec::from_iter(singles.iter().map(|&it| (f64::from(it) - 3.0) / 2.0)));
    assert_normal(&doubles);
    for (pair, ahead) in doubles.chunks(2).zip(0..4000) {
        let [radial, angular]: [u64; 2] = bytemuck::cast(start.draw(ahead));
        let radius = (-2.0 * (radial as f64 / 2f64.powi(64)).ln()).sqrt();
        let angle =
            ((angular >> 11) as f64 / 2f64.powi(53) - 0.5 + (angular % 4) as f64) * TAU / 4.0;
        let mut wanted = [angle.cos(), angle.sin()].map(|it| (it * radius).abs());
        let mut found = [pair[0].abs(), pair[1].abs()];
        [&mut wanted, &mut found].into_iter().for_each(|it| it.sort_by(f64::total_cmp));
        assert!(
            (0..2).all(|it| (found[it] - wanted[it]).abs() < 1e-14),
            "{found:?} for {wanted:?}"
        );
    }
    Ok(())
}
