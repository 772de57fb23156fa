//! Arguments, shapes and limits.

use ruddle::{CaptureMode, Code, Detail, Device, Launch, Result};
use ruddle_harness::{Family, allocations, refused, same, says};
use ruddle_tests::*;

use crate::cases;

pub fn cases(family: &mut Family) {
    cases!(family:
        arguments_of_every_size_arrive_intact,
        aggregates_arrive_intact,
        an_array_argument_can_be_indexed,
        threads_know_their_place_in_three_dimensions,
        each_item_has_one_writer_under_any_shape,
        a_barrier_between_two_guards_works,
        a_return_before_a_barrier_leaves_the_others_working,
        a_race_in_shared_memory_gives_some_value,
        shared_arrays_lie_apart,
        lanes_at_different_barriers_wait_for_each_other,
        a_fixed_block_is_chosen_and_enforced,
        a_shape_past_a_limit_is_told_the_limit,
        items_cannot_be_both_plain_and_atomic,
    );
    cases!(family unless needs_driver: a_launch_and_a_replay_allocate_nothing);
}

fn arguments_of_every_size_arrive_intact(device: Device) -> Result {
    let stream = device.stream()?;
    let mut out = stream.zeros(1)?;
    echo(
        &stream,
        Launch::over(1),
        0xfe,
        0x0123_4567_89ab_cdef,
        -2,
        1.5,
        &mut out,
        -3,
        -0.1,
        0xfffd,
        -4,
    )?;
    let [minus_2, minus_3, minus_4] = [-2i64, -3, -4].map(i64::cast_unsigned);
    let wanted = [
        0xfe,
        0x0123_4567_89ab_cdef,
        minus_2,
        0x3fc0_0000,
        minus_3,
        (-0.1f64).to_bits(),
        0xfffd,
        minus_4,
    ];
    assert_eq!(stream.download(&out)?, [wanted]);
    Ok(())
}

fn aggregates_arrive_intact(device: Device) -> Result {
    let stream = device.stream()?;
    let (mut out, one) = (stream.zeros(1)?, Launch::over(1));
    let (b, c) = (Triple(1, 2, 3), 0x0011_2233_4455_6677_8899_aabb_ccdd_eeff);
    let (d, e, f) = (Aligned([0.5, -1.5, 2.5], -7), [11, 12, 13, 14], [21, 22, 23]);
    echo_aggregates(&stream, one, 0xfe, b, c, d, e, Nothing, &mut out, f, true, Order::Backwards)?;
    let last = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 21, 22, 23, 1, 7];
    assert_eq!(stream.download(&out)?, [Echo(0xfe, b, c, d, e, last)]);
    Ok(())
}

fn an_array_argument_can_be_indexed(device: Device) -> Result {
    let (stream, table) = (device.stream()?, std::array::from_fn(|i| 7 * i as u16 + 1));
    let mut items = stream.upload(&(0..1000).rev().collect::<Vec<_>>())?;
    look_up(&stream, Launch::over(1000), table, &mut items)?;
    same(&stream.download(&items)?, table.into_iter().rev());
    stream.write(&(0..1000).collect::<Vec<_>>(), &mut items)?;
    look_up_in_place(&stream, Launch::over(1000), &table, &mut items)?;
    same(&stream.download(&items)?, table);
    Ok(())
}

fn threads_know_their_place_in_three_dimensions(device: Device) -> Result {
    let (stream, grid, block) = (device.stream()?, [4, 2, 3], [7, 5, 3]);
    let mut out = stream.zeros(24 * 105)?;
    positions(&stream, Launch::new((4, 2, 3), (7, 5, 3)), &mut out)?;
    let at = |rank: u32, [x, y, _]: [u32; 3]| [rank % x, rank / x % y, rank / x / y];
    let wanted =
        (0..24 * 105).map(|rank| [at(rank % 105, block), at(rank / 105, grid), block, grid]);
    same(&stream.download(&out)?, wanted);
    Ok(())
}

fn each_item_has_one_writer_under_any_shape(device: Device) -> Result {
    let stream = device.stream()?;
    for launch in [Launch::new(1, (8, 2)), Launch::new((3, 5, 2), (1, 9, 7)), Launch::over(1000)] {
        let mut items = stream.zeros(1002)?;
        increment(&stream, launch, items.slice_mut(1..1001))?;
        same(&stream.download(&items)?, (0..1002).map(|i| u32::from((1..1001).contains(&i))));
    }
    Ok(())
}

fn a_barrier_between_two_guards_works(device: Device) -> Result {
    let stream = device.stream()?;
    let mut items = stream.upload(&(0..1000).collect::<Vec<_>>())?;
    // SAFETY: the length is the buffer's and even, and the launch covers it.
    unsafe { guarded_swap(&stream, Launch::new(2, 512), &mut items, 1000)? };
    same(&stream.download(&items)?, (0..1000).map(|i| i ^ 1));
    Ok(())
}

fn a_return_before_a_barrier_leaves_the_others_working(device: Device) -> Result {
    let stream = device.stream()?;
    // Part of one wave stays, and then whole waves and part of another.
    for stay in [5, 150] {
        let mut out = stream.zeros(512)?;
        return_before_barrier(&stream, Launch::new(2, 256), &mut out, stay)?;
        let wanted = (0..512).map(|i| if i % 256 < stay { (i % 256 + 1) % stay } else { 0 });
        same(&stream.download(&out)?, wanted);
    }
    Ok(())
}

fn a_race_in_shared_memory_gives_some_value(device: Device) -> Result {
    let stream = device.stream()?;
    let (table, mut out) = (stream.upload(&[[7; 128], [9; 128]].concat())?, stream.zeros(128)?);
    read_racing(&stream, Launch::new(1, 128), table.slice(..128), &mut out)?;
    for [unwritten, raced] in stream.download(&out)? {
        assert!(matches!(unwritten, 0 | 7) && raced == 7, "{unwritten} and {raced}");
    }
    Ok(())
}

fn a_fixed_block_is_chosen_and_enforced(device: Device) -> Result {
    let stream = device.stream()?;
    let mut out = stream.zeros(70)?;
    fixed_block::<4>(&stream, Launch::over(70), &mut out)?;
    same(&stream.download(&out)?, (0..70).map(|i| [4, 8, 7 - i % 32 / 4]));
    let wrong = fixed_block::<4>(&stream, Launch::new(1, (8, 4)), &mut out);
    says(
        &refused(wrong, Code::InvalidConfiguration),
        &["only in blocks of [4, 8, 1], not [8, 4, 1]"],
    );
    Ok(())
}

fn lanes_at_different_barriers_wait_for_each_other(device: Device) -> Result {
    let stream = device.stream()?;
    let mut out = stream.zeros(64)?;
    swap_apart(&stream, Launch::new(1, 64), &mut out)?;
    same(&stream.download(&out)?, (0..64).map(|rank| rank ^ 1));
    Ok(())
}

fn shared_arrays_lie_apart(device: Device) -> Result {
    let stream = device.stream()?;
    let mut out = stream.zeros(128)?;
    three_arrays(&stream, Launch::new(2, 64).shared_bytes(70 * 8 + 3), &mut out)?;
    let mirrors = (0..128).map(|i| 63 - i % 64);
    same(&stream.download(&out)?, mirrors.map(|rank| [rank, rank + 100, rank + 200, 70]));
    Ok(())
}

fn a_shape_past_a_limit_is_told_the_limit(device: Device) -> Result {
    let (stream, properties) = (device.stream()?, device.properties());
    let (mut items, shared) = (stream.zeros(1)?, properties.shared_bytes);
    let rows = properties.max_grid_dim[1];
    for (launch, code, figures) in [
        (Launch::new(1, 1056), Code::InvalidConfiguration, [1056, 1024]),
        (
            Launch::new(1, (u32::MAX, u32::MAX, u32::MAX)),
            Code::InvalidConfiguration,
            [u64::MAX, 1024],
        ),
        (Launch::new(1, 129), Code::LaunchFailure, [129, 128]),
        (
            Launch::new((1, rows + 1), 1),
            Code::InvalidConfiguration,
            [rows + 1, rows].map(u64::from),
        ),
        (Launch::new(1 << 25, 128), Code::InvalidConfiguration, [1 << 32, u32::MAX.into()]),
        (
            Launch::new((1 << 20, 1 << 12), 1),
            Code::InvalidConfiguration,
            [1 << 32, u32::MAX.into()],
        ),
        (Launch::over(1 << 40), Code::InvalidConfiguration, [1 << 40, u32::MAX.into()]),
        (
            Launch::over(1).shared_bytes(shared + 1),
            Code::InvalidValue,
            [shared + 1, shared].map(u64::from),
        ),
        (
            Launch::over(1).shared_bytes(shared + 1).cooperative(),
            Code::InvalidValue,
            [shared + 1, shared].map(u64::from),
        ),
    ] {
        let error = refused(increment(&stream, launch, &mut items), code);
        let told = matches!(error.detail(), Some(&Detail::Limit { asked, limit, .. }) if [asked, limit] == figures);
        assert!(told, "{launch:?}: {error}");
    }
    let error = increment(&stream, Launch::new(1, 1056), &mut items).unwrap_err();
    says(
        &error,
        &[&format!("block of 1056 threads exceeds 1024, the limit of {}", properties.processor())],
    );
    refused(increment(&stream, Launch::new(1, (4, 0)), &mut items), Code::InvalidConfiguration);
    increment(&stream, Launch::new(0, 64), &mut items)?;
    assert_eq!(stream.download(&items)?, [0]);
    increment(&stream, Launch::over(1).shared_bytes(shared), &mut items)?;
    assert_eq!(stream.download(&items)?, [1]);
    Ok(())
}

fn items_cannot_be_both_plain_and_atomic(device: Device) -> Result {
    let stream = device.stream()?;
    let (items, launch) = (stream.upload(&[1; 2 * CELLS])?, Launch::over(CELLS));
    refused(fold::<u32, 1>(&stream, launch, &items, items.slice(CELLS..)), Code::InvalidValue);
    fold::<u32, 1>(&stream, launch, items.slice(..CELLS), items.slice(CELLS..))?;
    assert_eq!(stream.download(&items)?[CELLS], 1 + CELLS as u32);
    Ok(())
}

fn a_launch_and_a_replay_allocate_nothing(device: Device) -> Result {
    let stream = device.stream()?;
    let mut items = stream.zeros(1)?;
    let graph =
        stream.capture(CaptureMode::Global, || increment(&stream, Launch::over(1), &mut items))?;
    let (graph, mut counts) = (graph.instantiate()?, Vec::with_capacity(2));
    // The first round loads the kernel and notes who uses what.
    for _ in 0..2 {
        let before = allocations();
        increment(&stream, Launch::over(1), &mut items)?;
        graph.launch(&stream)?;
        counts.push(allocations() - before);
    }
    assert_eq!((counts[1], stream.download(&items)?), (0, vec![4]));
    Ok(())
}
