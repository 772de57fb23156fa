//! What a transform costs, in counts: memory, waiting, cache lines and banks.

use ruddle::emulation::Counters;
use ruddle::{CaptureMode, Device, Result};
use ruddle_fft::{Brick, Complex, Element, Plan, Problem};
use ruddle_harness::{Family, Kind, Transform, reopen};

use crate::cases;

pub fn cases(family: &mut Family) {
    cases!(family unless needs_two: a_device_works_in_about_its_share);
    cases!(family unless needs_emulation, needs_two: copies_run_beside_kernels);
    cases!(family unless needs_emulation:
        accesses_are_coalesced_and_meet_in_no_bank,
        short_rows_meet_in_no_bank,
        a_tile_with_no_room_for_padding_meets_in_no_bank,
        an_odd_real_inverse_leaves_out_the_conjugates,
        fused_passes_do_not_race,
        no_kind_of_pass_races,
    );
}

/// Checks that the work on each device is at most `percent` of its brick on the larger side.
fn check_work<I: Element, O: Element<Real = I::Real>>(plan: &Plan<I, O>, percent: usize) {
    for ((brick, input), (_, output)) in plan.inputs().zip(plan.outputs()) {
        let share = (input * size_of::<I>()).max(output * size_of::<O>());
        let work = plan.work_bytes(brick.device);
        assert!(work > 0 && work <= share * percent / 100, "{plan:?}: {work} bytes for {share}");
    }
}

fn a_device_works_in_about_its_share(device: Device) -> Result {
    let devices = &device.runtime().devices()[..2];
    for (lengths, batch) in [(&[256][..], 40_000), (&[240, 256], 100), (&[256, 160, 200], 1)] {
        let problem = || Problem::new(device, lengths).batch(batch);
        let even = problem().split_input(devices).split_output(devices);
        check_work(&even.forward::<f32>()?, 110);
        // The input is kept, and real output has no room for the spectrum, so that is held whole.
        check_work(&even.inverse::<f32>()?, 130);
        let bricks = [Brick::new(devices[0], 0..60), Brick::new(devices[1], 60..lengths[0])];
        let uneven = problem().input_bricks(&bricks).output_bricks(&bricks);
        check_work(&uneven.forward::<Complex<f32>>()?, 110);
    }
    Ok(())
}

/// If each device did one thing at a time, the longest chain would have at least half of the nodes.
fn copies_run_beside_kernels(device: Device) -> Result {
    let (stream, devices) = (device.stream()?, &device.runtime().devices()[..2]);
    let problem = Problem::new(device, &[128; 3]).split_input(devices).split_output(devices);
    let mut plan = problem.forward::<Complex<f32>>()?;
    let bricks = plan.inputs().map(|(brick, len)| brick.device.stream()?.zeros(len));
    let mut bricks: Vec<_> = bricks.collect::<Result<_>>()?;
    let graph =
        stream.capture(CaptureMode::Global, || plan.execute_in_place(&stream, &mut bricks))?;
    let depth = graph.depth();
    assert!(5 * depth < 2 * graph.nodes(), "{depth} in a {graph:?}");
    Ok(())
}

/// The counters of each launch of a plan.
fn counted<I: Element, O: Element<Real = I::Real>>(
    device: Device,
    mut plan: Plan<I, O>,
) -> Result<Vec<(String, Counters)>> {
    let stream = device.stream()?;
    let input = stream.zeros(plan.inputs().map(|it| it.1).sum())?;
    let mut output = stream.zeros(plan.outputs().map(|it| it.1).sum())?;
    plan.execute(&stream, [&input], [&mut output])?;
    let name = format!("{plan:?} from {}", std::any::type_name::<I>());
    Ok(stream.take_counters()?.into_iter().map(|it| (name.clone(), it)).collect())
}

fn accesses_are_coalesced_and_meet_in_no_bank(device: Device) -> Result {
    let device = reopen(device, |it| it.counters = true)?;
    for (lengths, batch) in [(&[256][..], 64), (&[256, 256], 1), (&[256, 4, 256], 1)] {
        let problem = Problem::new(device, lengths).batch(batch);
        let [single, double] = [
            counted(device, problem.forward::<Complex<f32>>()?)?,
            counted(device, problem.forward::<Complex<f64>>()?)?,
        ];
        let reals = [
            counted(device, problem.forward::<f32>()?)?,
            counted(device, problem.forward::<f64>()?)?,
        ];
        // A row of 129 items starts within a line, so an access to two lines' worth touches three.
        for (launches, most) in [([single, double], 1.0), (reals, 1.5)] {
            assert!(launches.iter().all(|it| !it.is_empty()));
            for (name, counters) in launches.concat() {
                let moved = counters.global.bytes_read + counters.global.bytes_written;
                let touched = counters.cache_lines * u64::from(counters.cache_line_bytes);
                assert!(touched as f64 <= most * moved as f64, "{name}: {touched} for {moved}");
                assert_ne!(counters.shared.accesses, 0, "{name}");
                assert_eq!((counters.bank_conflicts, counters.scratch.accesses), (0, 0), "{name}");
            }
        }
    }
    Ok(())
}

fn check_no_conflicts(launches: Vec<(String, Counters)>) {
    for (name, counters) in launches {
        assert_ne!(counters.shared.accesses, 0, "{name}");
        assert_eq!(counters.bank_conflicts, 0, "{name}");
    }
}

/// These need padding both within a sequence and between sequences.
fn short_rows_meet_in_no_bank(device: Device) -> Result {
    let device = reopen(device, |it| it.counters = true)?;
    let rows = |length| Problem::new(device, &[length]).batch(256);
    let launches = [
        counted(device, rows(64).forward::<Complex<f32>>()?)?,
        counted(device, rows(48).forward::<Complex<f64>>()?)?,
        counted(device, rows(96).forward::<Complex<f64>>()?)?,
    ];
    check_no_conflicts(launches.concat());
    Ok(())
}

/// These fill all of a block's shared memory on most processors, and so are swizzled.
fn a_tile_with_no_room_for_padding_meets_in_no_bank(device: Device) -> Result {
    let device = reopen(device, |it| it.counters = true)?;
    let rows = |length| Problem::new(device, &[length]).batch(2);
    let launches = [
        counted(device, rows(4096).forward::<Complex<f64>>()?)?,
        counted(device, rows(4096).inverse::<Complex<f64>>()?)?,
    ];
    check_no_conflicts(launches.concat());
    Ok(())
}

/// Of the last digit's values, it needs two of three at most.
fn an_odd_real_inverse_leaves_out_the_conjugates(device: Device) -> Result {
    let device = reopen(device, |it| it.counters = true)?;
    for length in [105, 243, 625] {
        let problem = Problem::new(device, &[length]).batch(64);
        let [real, complex] = [
            counted(device, problem.inverse::<f64>()?)?,
            counted(device, problem.inverse::<Complex<f64>>()?)?,
        ]
        .map(|launches| launches.iter().map(|it| it.1.shared.bytes_written).sum::<u64>());
        assert!(real > 0 && 3 * real <= 2 * complex, "{length}: {real} bytes against {complex}");
    }
    Ok(())
}

/// The second pass reads what other blocks of the same launch wrote.
fn fused_passes_do_not_race(device: Device) -> Result {
    for device in [reopen(device, |it| it.check = true)?, reopen(device, |it| it.weak = Some(1))?] {
        for kind in Kind::ALL {
            Transform::new(&[64, 128], 9, kind, kind == Kind::Inverse).check(device, &|it| it)?;
        }
    }
    Ok(())
}

/// Stages leave out a barrier where the same threads go on. These have one stage, odd radices, sums, a chirp, a swizzle
/// and two passes.
fn no_kind_of_pass_races(device: Device) -> Result {
    let device = reopen(device, |it| it.check = true)?;
    for (length, batch) in
        [(6, 70), (90, 9), (243, 3), (37, 5), (646, 3), (131, 2), (4096, 1), (4620, 1)]
    {
        for kind in Kind::ALL {
            let transform =
                Transform { in_place: true, ..Transform::new(&[length], batch, kind, true) };
            transform.check(device, &|it| it)?;
        }
    }
    Ok(())
}
