//! Scatters, and outputs of which a thread owns many items.

use std::fmt::Debug;

use ruddle::emulation::Cause;
use ruddle::{Code, Detail, Device, Entry, Launch, Pod, Result};
use ruddle_device::{F16, Wide};
use ruddle_harness::{Family, cases, refused, reopen, same, says};
use ruddle_tile_tests::*;

use crate::control::listing;

pub fn cases(family: &mut Family) {
    cases!(family: items_of_any_size_are_scattered, a_place_outside_is_a_panic, a_thread_writes_its_later_columns_too);
    cases!(family unless needs_emulation:
        two_writers_of_an_item_are_a_race_and_neighbours_are_not,
        owning_a_later_column_takes_no_division,
    );
}

fn items_of_any_size_are_scattered(device: Device) -> Result {
    fn check<T: Pod + PartialEq + Debug>(device: Device, item: impl Fn(u8) -> T) -> Result
    where
        PermuteKernel<T>: Entry,
    {
        let (stream, mut places) = (device.stream()?, Vec::from_iter(0..200u32));
        fastrand::Rng::with_seed(7).shuffle(&mut places);
        let items = Vec::from_iter(places.iter().map(|&place| item(place as u8)));
        let (items, places, mut output) =
            (stream.upload(&items)?, stream.upload(&places)?, stream.zeros(200)?);
        permute::<T>(&stream, Launch::over(200), &items, &places, &mut output)?;
        same(&stream.download(&output)?, (0..200).map(item));
        Ok(())
    }
    check(device, |it| it)?;
    check(device, |it| F16::from_f32(it.into()))?;
    check(device, |it| [it, 1, !it])?;
    check(device, |it| Wide([it.into(), 1, 2, !u32::from(it)]))
}

fn a_place_outside_is_a_panic(device: Device) -> Result {
    let stream = device.stream()?;
    let (items, places, mut output) =
        (stream.upload(&[9])?, stream.upload(&[4])?, stream.zeros(5)?);
    permute::<u8>(&stream, Launch::over(1), &items, &places, output.slice_mut(..4))?;
    says(&refused(stream.synchronize(), Code::Assert), &["out of bounds", "outputs.rs"]);
    same(&stream.download(&output)?, [0; 5]);
    Ok(())
}

fn two_writers_of_an_item_are_a_race_and_neighbours_are_not(device: Device) -> Result {
    let stream = reopen(device, |it| it.check = true)?.stream()?;
    let items = stream.upload(&Vec::from_iter((0..200u8).map(|it| F16::from_f32(it.into()))))?;
    let (mut places, mut output) =
        (Vec::from_iter((0..200).map(|it| it * 67 % 200)), stream.zeros(200)?);
    permute::<F16>(&stream, Launch::new(4, 64), &items, &stream.upload(&places)?, &mut output)?;
    assert_eq!(stream.take_warnings()?, []);
    // In one wave, and in two blocks.
    for thread in [4, 150] {
        let own = std::mem::replace(&mut places[thread], 3 * 67 % 200);
        let shared = stream.upload(&places)?;
        permute::<F16>(&stream, Launch::new(4, 64), &items, &shared, &mut output)?;
        let error = refused(stream.synchronize(), Code::LaunchFailure);
        let Some(Detail::Fault { fault, .. }) = error.detail() else { panic!("{error}") };
        assert!(matches!(fault.cause, Cause::Race { .. }), "{error}");
        says(&error, &["outputs.rs"]);
        places[thread] = own;
    }
    Ok(())
}

fn a_thread_writes_its_later_columns_too(device: Device) -> Result {
    let (stream, columns) = (device.stream()?, THREADS * EACH);
    let input = stream.upload(&Vec::from_iter((0..2 * columns).map(|i| (i % 11) as f32)))?;
    let (mut owned, atomic) = (stream.zeros(input.len())?, stream.zeros(input.len())?);
    let launch = Launch::new((1, 2), THREADS as u32);
    softmax_owned(&stream, launch, &input, owned.rows_of(columns)?)?;
    softmax_atomic(&stream, launch, &input, atomic.matrix_of(columns)?)?;
    let weights = stream.download(&owned)?;
    assert!((weights.iter().sum::<f32>() - 2.0).abs() < 1e-3);
    same(&weights, stream.download(&atomic)?);
    Ok(())
}

/// Every processor divides by way of a reciprocal, and the softmax itself has one division.
fn owning_a_later_column_takes_no_division(device: Device) -> Result {
    let reciprocals =
        |kernel| listing(device, kernel).iter().filter(|it| it.starts_with("v_rcp")).count();
    assert_eq!(["softmax_owned", "softmax_atomic"].map(reciprocals), [1, 1]);
    Ok(())
}
