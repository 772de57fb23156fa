//! FFT plans beyond the scenario set: odd bricks, capture and refusals.

use ruddle::{Code, Device, Result};
use ruddle_fft::{Brick, Complex, Problem};
use ruddle_harness::{Family, Kind, Transform, cases, refused, says};

pub fn cases(family: &mut Family) {
    cases!(family:
        bricks_may_be_uneven_and_out_of_order,
        there_may_be_more_bricks_than_columns,
        a_transform_can_be_captured,
        the_input_is_kept_and_the_plan_runs_again,
        an_inverse_ignores_what_no_real_signal_has,
        a_bad_problem_is_told_its_fault,
        wrong_buffers_are_refused,
    );
}

fn bricks_may_be_uneven_and_out_of_order(first: Device) -> Result {
    let last = *first.runtime().devices().last().unwrap();
    let input = [Brick::new(last, 1..30), Brick::new(first, 30..32), Brick::new(last, 0..1)];
    let output = [Brick::new(first, 0..27), Brick::new(last, 27..32)];
    for kind in Kind::ALL {
        let transform = Transform::new(&[32, 16, 16], 2, kind, true);
        transform.check(first, &|problem| problem.input_bricks(&input).output_bricks(&output))?;
        transform.check(first, &|problem| problem.split_output(&[last]))?;
    }
    Ok(())
}

fn there_may_be_more_bricks_than_columns(device: Device) -> Result {
    Transform::new(&[16, 16], 1, Kind::FromReal, false)
        .check(device, &|it| it.split_input(&[device; 16]))
}

fn a_transform_can_be_captured(device: Device) -> Result {
    let mut devices = device.runtime().devices();
    devices.push(device);
    for (lengths, kind) in
        [&[64][..], &[32, 64], &[8209]].into_iter().flat_map(|it| Kind::ALL.map(|kind| (it, kind)))
    {
        let transform = Transform { captured: true, ..Transform::new(lengths, 2, kind, false) };
        transform.check(device, &|whole| whole)?;
        transform.check(device, &|problem| problem.split_input(&devices).split_output(&devices))?;
    }
    Ok(())
}

fn the_input_is_kept_and_the_plan_runs_again(device: Device) -> Result {
    let (stream, mut plan) = (device.stream()?, Problem::new(device, &[16, 16]).inverse::<f64>()?);
    let mut output = stream.zeros(256)?;
    for level in [1.0, 2.0] {
        let mut spectrum = vec![Complex::ZERO; 16 * 9];
        spectrum[0].re = level;
        let input = stream.upload(&spectrum)?;
        plan.execute(&stream, [&input], [&mut output])?;
        assert_eq!(
            (stream.download(&input)?, stream.download(&output)?),
            (spectrum, vec![level; 256])
        );
    }
    Ok(())
}

/// These lengths have one stage and several, sums, a convolution, and more than one pass.
fn an_inverse_ignores_what_no_real_signal_has(device: Device) -> Result {
    let (stream, mut rng) = (device.stream()?, fastrand::Rng::with_seed(1));
    for length in (1..=20).chain([45, 51, 131, 243, 262, 675, 1024, 15_625, 65_536]) {
        let (items, mut plan) =
            (length / 2 + 1, Problem::new(device, &[length]).batch(3).inverse::<f32>()?);
        let mut spectra =
            Vec::from_iter((0..3 * items).map(|_| Complex::new(rng.f32(), rng.f32())));
        let mut signals = |ignored: f32| {
            for spectrum in spectra.chunks_mut(items) {
                spectrum[0].im = ignored;
                spectrum[if length.is_multiple_of(2) { items - 1 } else { 0 }].im = ignored;
            }
            let mut output = stream.zeros::<f32>(3 * length)?;
            plan.execute(&stream, [&stream.upload(&spectra)?], [&mut output])?;
            stream.download(&output)
        };
        assert!(signals(0.0)? == signals(f32::NAN)?, "length {length}");
    }
    Ok(())
}

fn a_bad_problem_is_told_its_fault(device: Device) -> Result {
    let square = || Problem::new(device, &[16, 16]);
    let cut = |rows: [_; 2]| square().output_bricks(&rows.map(|rows| Brick::new(device, rows)));
    for (problem, fault) in [
        (Problem::new(device, &[]), "one to three lengths, not 0"),
        (Problem::new(device, &[0]), "length 0 is not from 1 to 1073741824"),
        (Problem::new(device, &[usize::MAX; 3]), "is not from 1 to 1073741824"),
        (Problem::new(device, &[2, 1 << 16, 1 << 15]), "after the first make 2147483648 points"),
        (square().axes(&[]), "the axes [] are not one or more of 0..2"),
        (square().axes(&[1, 0]), "in ascending order"),
        (square().axes(&[0, 2]), "the axes [0, 2]"),
        (square().axes(&[0]).split_input(&[device; 2]), "along only the first of several axes"),
        (square().scale(f64::NAN), "the scale NaN"),
        (square().scale(1e39), "the scale 1e39 is not a finite `f32`"),
        (square().input_strides(&[1], 0), "input has 1 strides for 2 lengths"),
        (square().input_strides(&[usize::MAX, 1], 0), "spread a transform over more than"),
        (square().batch(3).output_strides(&[9, 1], usize::MAX), "spread the batch"),
        (square().output_strides(&[8, 1], 0), "a step of 8 lands among the 9"),
        (square().batch(2).output_strides(&[9, 1], 0), "the output's elements overlap"),
        (
            square().input_strides(&[16, 1], 0).split_output(&[device; 2]),
            "with strides must be whole",
        ),
        (square().batch(0), "a batch of 0"),
        (square().batch(usize::MAX), "a batch of"),
        (square().split_input(&[]), "no input brick holds rows 0..16"),
        (square().split_input(&[device; 17]), "16 rows cannot be split over 17"),
        (cut([0..9, 8..16]), "output bricks overlap in rows 8..9"),
        (cut([0..7, 8..16]), "no output brick holds rows 7..8"),
        (cut([0..8, 8..17]), "reaches past its 16 rows"),
        (cut([0..16, 3..3]), "is empty"),
    ] {
        says(&refused(problem.forward::<f32>(), Code::InvalidValue), &[fault]);
    }
    Ok(())
}

fn wrong_buffers_are_refused(device: Device) -> Result {
    let stream = device.stream()?;
    let mut plan =
        Problem::new(device, &[16]).split_input(&[device; 2]).forward::<Complex<f32>>()?;
    let (half, reals, mut whole) = (stream.zeros(8)?, stream.zeros::<f32>(17)?, stream.zeros(16)?);
    for (inputs, fault) in [
        (vec![half.slice(..)], "2 bricks, but 1 buffers"),
        (vec![half.slice(..), half.slice(1..)], "brick 1 needs 8 items"),
        (vec![half.slice(..), reals.slice(1..).cast()?], "brick 1 is not aligned"),
    ] {
        says(&refused(plan.execute(&stream, inputs, [&mut whole]), Code::InvalidValue), &[fault]);
    }
    says(
        &refused(plan.execute_in_place(&stream, [&mut whole]), Code::InvalidValue),
        &["same bricks"],
    );
    let halved = Problem::new(device, &[16]).split_input(&[device; 2]).split_output(&[device; 2]);
    let refusal = halved.forward::<f32>()?.execute_in_place(&stream, [&mut stream.zeros(9)?]);
    says(&refused(refusal, Code::InvalidValue), &["must be whole"]);

    let pair = || Problem::new(device, &[4]).batch(2);
    for (problem, fault) in [
        (pair().input_strides(&[1], 4), "start at the same address"),
        (pair().output_strides(&[2], 1), "a stride of 1 along its last axis"),
        (pair().output_strides(&[1], 14), "the output needs 17 items"),
    ] {
        let refusal = problem.forward::<f32>()?.execute_in_place(&stream, [&mut whole]);
        says(&refused(refusal, Code::InvalidValue), &[fault]);
    }
    let mut frames = pair().input_strides(&[1], 2).inverse::<f32>()?;
    says(
        &refused(frames.execute_in_place(&stream, [&mut whole]), Code::InvalidValue),
        &["overlap"],
    );
    Ok(())
}
