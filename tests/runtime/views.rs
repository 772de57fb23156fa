//! Output views: each item has one writer, and reaching for another's is caught.

use ruddle::{Code, Device, Launch, Result};
use ruddle_harness::{Family, refused, same, says};
use ruddle_tests::*;

use crate::cases;

pub fn cases(family: &mut Family) {
    cases!(family:
        runs_are_dealt_to_the_threads_in_turn,
        a_matrix_has_one_writer_for_each_item_under_any_shape,
        a_matrix_needs_whole_rows,
        a_matrix_that_is_read_arrives_with_its_shape,
        a_block_writes_its_own_item,
        an_index_carried_to_another_view_is_caught,
        a_matrix_is_indexed_only_by_the_owner,
        empty_launches_and_buffers_do_nothing,
    );
}

fn runs_are_dealt_to_the_threads_in_turn(device: Device) -> Result {
    let stream = device.stream()?;
    for (launch, threads) in [(Launch::new(2, (8, 2)), 32), (Launch::over(1000), 1024)] {
        let (mut items, mut runs) = (stream.zeros(1001)?, stream.zeros(1001)?);
        mark_in_threes(&stream, launch, items.slice_mut(..1000), runs.slice_mut(..1000))?;
        for buffer in [&items, &runs] {
            same(&stream.download(buffer)?, (0..1000).map(|i| i / 3 % threads + 1).chain([0]));
        }
    }
    Ok(())
}

fn a_matrix_has_one_writer_for_each_item_under_any_shape(device: Device) -> Result {
    let (stream, rows, columns) = (device.stream()?, 37, 50);
    for (launch, across, down) in [
        (Launch::over_2d(rows, columns), 64, 48),
        (Launch::new((2, 3, 2), (5, 2, 3)), 10, 6),
        (Launch::new(1, 7), 7, 1),
    ] {
        let wanted = |r: usize, c: usize| {
            let places = (0..rows * columns).map(|i| (i / columns, i % columns));
            places.map(move |(y, x)| [1, y, x, y / r % down * r, x / c % across * c])
        };
        let mut out = stream.zeros(rows * columns)?;
        mark_matrix::<1, 1>(&stream, launch, out.rows_of(columns)?)?;
        same(&stream.download(&out)?, wanted(1, 1));
        stream.fill_bytes(&mut out, 0)?;
        mark_matrix::<2, 3>(&stream, launch, out.rows_of(columns)?)?;
        same(&stream.download(&out)?, wanted(2, 3));
    }
    Ok(())
}

fn a_matrix_needs_whole_rows(device: Device) -> Result {
    let mut items = device.stream()?.zeros::<u32>(10)?;
    says(&refused(items.rows_of(4), Code::InvalidValue), &["10 items", "rows of 4"]);
    refused(items.rows_of(0), Code::InvalidValue);
    says(&refused(items.matrix_of(3), Code::InvalidValue), &["10 items", "rows of 3"]);
    let too_wide = items.slice(..0).matrix_of(1 << 32);
    says(&refused(too_wide, Code::InvalidValue), &["4294967296 columns exceeds 4294967295"]);
    Ok(())
}

fn a_matrix_that_is_read_arrives_with_its_shape(device: Device) -> Result {
    let (stream, one) = (device.stream()?, Launch::new(1, 1));
    let (from, to) = (stream.upload(&[1, 2, 3, 4, 5, 6])?, stream.zeros(6)?);
    add_last_column(&stream, one, from.matrix_of(3)?, to.matrix_of(2)?)?;
    assert_eq!(stream.download(&to)?, [3, 0, 6, 0, 0, 0]);
    add_last_column(&stream, one, from.matrix_of(1)?, to.matrix_of(2)?)?;
    says(&refused(stream.synchronize(), Code::Assert), &["out of bounds", "kernels/views.rs"]);
    let both = add_last_column(&stream, one, to.matrix_of(2)?, to.matrix_of(2)?);
    says(&refused(both, Code::InvalidValue), &["as plain and as atomic"]);
    Ok(())
}

fn a_block_writes_its_own_item(device: Device) -> Result {
    let (stream, launch) = (device.stream()?, Launch::new((3, 2), (9, 9)));
    let mut out = stream.upload(&[[9; 2]; 7])?;
    mark_blocks(&stream, launch, &mut out)?;
    same(&stream.download(&out)?, (0..6).map(|block| [block, 0]).chain([[9; 2]]));
    mark_blocks(&stream, launch, out.slice_mut(..5))?;
    says(&refused(stream.synchronize(), Code::Assert), &["no item for this block", "[2, 1, 0]"]);
    Ok(())
}

fn an_index_carried_to_another_view_is_caught(device: Device) -> Result {
    let stream = device.stream()?;
    let (mut from, mut to) = (stream.upload(&[1, 2, 3, 4])?, stream.zeros(4)?);
    carry_index(&stream, Launch::new(1, 4), &mut from, &mut to)?;
    let error = refused(stream.synchronize(), Code::Assert);
    says(&error, &["belongs to another thread", "tests/kernels/views.rs"]);
    assert_eq!(stream.download(to.slice(1..))?, [0; 3]);
    // One thread owns everything in both.
    carry_index(&stream, Launch::new(1, 1), &mut from, &mut to)?;
    assert_eq!(stream.download(&to)?, [1, 2, 3, 4]);
    carry_index(&stream, Launch::new(1, 1), &mut from, to.slice_mut(..3))?;
    says(&refused(stream.synchronize(), Code::Assert), &["out of bounds"]);
    Ok(())
}

fn a_matrix_is_indexed_only_by_the_owner(device: Device) -> Result {
    let (stream, launch) = (device.stream()?, Launch::new(1, (2, 2, 2)));
    let mut out = stream.zeros(12)?;
    for (thread, row, column, complaint) in [
        (1, 0, 1, None),
        (1, 2, 3, None),
        (1, 1, 1, Some("another thread")),
        (1, 0, 0, Some("another thread")),
        (5, 0, 1, Some("another thread")),
        (1, 0, 5, Some("out of bounds")),
        (1, 4, 1, Some("out of bounds")),
    ] {
        visit(&stream, launch, out.rows_of(4)?, thread, row, column)?;
        match complaint {
            Some(text) => says(&refused(stream.synchronize(), Code::Assert), &[text]),
            None => stream.synchronize()?,
        }
    }
    same(&stream.download(&out)?, (0..12).map(|i| u32::from(i == 1 || i == 11)));
    Ok(())
}

fn empty_launches_and_buffers_do_nothing(device: Device) -> Result {
    let stream = device.stream()?;
    let (mut empty, mut one) = (stream.zeros(0)?, stream.zeros(1)?);
    increment(&stream, Launch::over(0), &mut one)?;
    increment(&stream, Launch::over(100), &mut empty)?;
    visit(&stream, Launch::over_2d(0, 5), one.rows_of(1)?, 0, 0, 0)?;
    mark_matrix::<1, 1>(&stream, Launch::over_2d(3, 3), stream.zeros(0)?.rows_of(0)?)?;
    assert_eq!((stream.download(&empty)?, stream.download(&one)?), (vec![], vec![0]));
    increment(&stream, Launch::over(1), &mut one)?;
    assert_eq!(stream.download(&one)?, [1]);
    Ok(())
}
