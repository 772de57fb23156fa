//! The checker's findings other than races, and the time limit.

use std::time::Duration;

use ruddle::emulation::{Cause, Fault, Refusal, Region};
use ruddle::{Buffer, Code, Device, Emulation, Launch, Result, Runtime, Stream};
use ruddle_emu::Activity;
use ruddle_harness::{Family, refused, reopen, same, says};
use ruddle_tests::*;

use crate::emulated::{checking, fault, is_silent, place};

pub fn cases(family: &mut Family) {
    crate::cases! { family unless needs_emulation:
        one_item_outside_an_allocation_is_found,
        a_scalar_load_may_be_padded_but_not_used_past_the_end,
        one_byte_outside_shared_memory_is_found,
        freed_memory_stays_freed,
        unwritten_global_memory_is_followed_through_kernels_and_copies,
        shared_memory_is_unwritten_for_each_block,
        an_update_of_unwritten_shared_memory_counts_once_it_is_read,
        unwritten_scratch_memory_counts_once_it_is_used,
        threads_at_different_barriers_are_found_with_both_lines,
        threads_that_have_returned_are_at_no_barrier,
        a_deadlock_is_stopped_and_shows_each_wave,
        a_mode_that_is_off_or_impossible_is_refused,
    }
    crate::cases!(family unless needs_emulation, needs_two: a_peer_needs_access);
}

/// Queues a copy of `len` items from `shift` items past `from`, in blocks of 100.
fn queue_copy(stream: &Stream, from: *const u32, len: usize, shift: isize) -> Result<Buffer<u32>> {
    let (mut to, launch) = (stream.zeros(len)?, Launch::new(len.div_ceil(100) as u32, 100));
    // SAFETY: the device is the emulator.
    unsafe { copy_shifted(stream, launch, from, &mut to, shift) }.map(|()| to)
}

fn copy(stream: &Stream, from: *const u32, len: usize, shift: isize) -> Result<Vec<u32>> {
    stream.download(&queue_copy(stream, from, len, shift)?)
}

/// The fault of that [`copy`].
#[track_caller]
fn bad_copy(stream: &Stream, from: *const u32, len: usize, shift: isize, code: Code) -> Fault {
    let _to = queue_copy(stream, from, len, shift).unwrap();
    fault(stream, code)
}

/// Why an access was refused, if it was, and its offset, its size and the size of its region.
#[track_caller]
fn finding(fault: &Fault) -> (Option<Refusal>, i64, usize, u64) {
    let (why, span) = match fault.cause {
        Cause::BadAddress { why, span, .. } => (Some(why), span),
        Cause::Unwritten { span, .. } => (None, span),
        _ => panic!("{fault}"),
    };
    let (start, size) = match span.region {
        Region::Allocation { start, bytes, .. } => (start, bytes),
        Region::Shared(bytes) => (0, bytes as u64),
        _ => panic!("{fault}"),
    };
    (why, span.address.wrapping_sub(start) as i64, span.bytes, size)
}

const OUTSIDE: Option<Refusal> = Some(Refusal::OutOfBounds);

fn one_item_outside_an_allocation_is_found(device: Device) -> Result {
    let stream = checking(device)?;
    // A whole page, between neighbours.
    let buffers = [0; 3].map(|_| stream.upload(&Vec::from_iter(0..1024u32)).unwrap());
    let from = buffers[1].slice(..).as_ptr();
    same(&copy(&stream, from, 1024, 0)?, 0..1024);
    for (shift, offset, block, thread) in [(1, 4096, 10, 23), (-1, -4, 0, 0)] {
        let fault = bad_copy(&stream, from, 1024, shift, Code::IllegalAddress);
        assert_eq!(finding(&fault), (OUTSIDE, offset, 4, 4096));
        assert_eq!(place(&fault.site), (block, thread, "the shifted read"));
        assert_eq!(fault.kernel, "copy_shifted");
    }
    Ok(())
}

fn a_scalar_load_may_be_padded_but_not_used_past_the_end(device: Device) -> Result {
    let (stream, launch) = (checking(device)?, Launch::new(1, 1));
    let (three, mut sum) = (stream.upload(&[1u32, 0, 8])?, stream.zeros::<u32>(1)?);
    let (from, to) = (three.slice(..).as_ptr(), sum.slice_mut(..).as_mut_ptr());
    // SAFETY: the device is the emulator.
    unsafe { sum_first::<3>(&stream, launch, from, to)? };
    assert_eq!(stream.download(&sum)?, [12]);
    // SAFETY: likewise.
    unsafe { sum_first::<4>(&stream, launch, from, to)? };
    let fault = fault(&stream, Code::IllegalAddress);
    assert_eq!(finding(&fault), (OUTSIDE, 12, 4, 12));
    assert!(fault.site.instruction.starts_with("s_load"), "{fault}");
    Ok(())
}

fn one_byte_outside_shared_memory_is_found(device: Device) -> Result {
    let stream = checking(device)?;
    let mut out = stream.zeros(99)?;
    for bytes in [99, 98] {
        // SAFETY: the device is the emulator.
        unsafe {
            read_shared_bytes(&stream, Launch::new(1, 99).shared_bytes(bytes), &mut out, 99)?
        };
        if bytes == 99 {
            is_silent(&stream);
        }
    }
    let fault = fault(&stream, Code::IllegalAddress);
    assert_eq!(finding(&fault), (OUTSIDE, 98, 1, 98));
    assert_eq!(place(&fault.site), (0, 98, "the shared write"));
    Ok(())
}

fn freed_memory_stays_freed(device: Device) -> Result {
    let stream = checking(device)?;
    let buffer = stream.zeros::<u32>(50)?;
    let from = buffer.slice(..).as_ptr();
    copy(&stream, from, 40, 10)?;
    drop(buffer);
    // One of these would have its address, if that were free again.
    let _later = [0; 8].map(|_| stream.zeros::<u32>(50).unwrap());
    let fault = bad_copy(&stream, from, 40, 10, Code::IllegalAddress);
    assert_eq!(finding(&fault), (Some(Refusal::Freed), 40, 4, 200));
    Ok(())
}

fn a_peer_needs_access(device: Device) -> Result {
    let stream = checking(device)?;
    let peer = stream.device().runtime().device(1)?;
    let buffer = peer.stream()?.upload(&[3u32; 5])?;
    let from = buffer.slice(..).as_ptr();
    let fault = bad_copy(&stream, from, 5, 0, Code::IllegalAddress);
    assert_eq!(finding(&fault), (Some(Refusal::NoPeerAccess), 0, 4, 20));
    assert!(fault.to_string().contains("on device 1"), "{fault}");
    stream.device().enable_peer_access(peer)?;
    assert_eq!(copy(&stream, from, 5, 0)?, [3; 5]);
    stream.device().disable_peer_access(peer)
}

fn unwritten_global_memory_is_followed_through_kernels_and_copies(device: Device) -> Result {
    let stream = checking(device)?;
    // SAFETY: the device is the emulator.
    let [mut first, mut second] = [0; 2].map(|_| unsafe { stream.uninit::<u32>(5000).unwrap() });
    // A fill, a copy and a kernel write all but item 4321.
    stream.fill(first.slice_mut(..1000), 1)?;
    stream.write(&[1; 3321], first.slice_mut(1000..4321))?;
    let ones = stream.upload(&[1u32; 678])?;
    copy_checked(&stream, Launch::over(678), &ones, first.slice_mut(4322..))?;
    stream.copy(&first, &mut second)?;
    for from in [&first, &second].map(|buffer| buffer.slice(..).as_ptr()) {
        same(&copy(&stream, from, 4321, 0)?, [1; 4321]);
        same(&copy(&stream, from, 678, 4322)?, [1; 678]);
        let fault = bad_copy(&stream, from, 5000, 0, Code::LaunchFailure);
        assert_eq!(finding(&fault), (None, 4 * 4321, 4, 20000));
        assert_eq!(place(&fault.site), (43, 21, "the shifted read"));
    }
    // One byte of it is not enough.
    let start = first.slice_mut(4321..).as_mut_ptr().cast::<u8>();
    // SAFETY: the device is the emulator.
    unsafe { write_word_and_byte(&stream, Launch::new(1, 2), start, 1, 0)? };
    let fault = bad_copy(&stream, start.cast(), 1, 0, Code::LaunchFailure);
    assert_eq!(finding(&fault), (None, 4 * 4321 + 1, 3, 20000));
    Ok(())
}

fn shared_memory_is_unwritten_for_each_block(device: Device) -> Result {
    let (stream, launch) = (checking(device)?, Launch::new(2, 128).shared_bytes(128));
    let mut out = stream.zeros(256)?;
    // SAFETY: the device is the emulator.
    let mut run = |written| unsafe { read_shared_bytes(&stream, launch, &mut out, written) };
    run(129)?;
    is_silent(&stream);
    run(128)?;
    let fault = fault(&stream, Code::LaunchFailure);
    assert_eq!(finding(&fault), (None, 127, 1, 128));
    assert_eq!(place(&fault.site), (1, 127, "the shared read"));
    Ok(())
}

fn an_update_of_unwritten_shared_memory_counts_once_it_is_read(device: Device) -> Result {
    let (stream, launch) = (checking(device)?, Launch::new(1, 128));
    let mut out = stream.zeros(1)?;
    for (cleared, wanted) in [(2, 1), (1, 0)] {
        count_in_bins(&stream, launch, &mut out, cleared, wanted)?;
        assert_eq!(stream.download(&out)?, [64]);
    }
    count_in_bins(&stream, launch, &mut out, 1, 1)?;
    let fault = fault(&stream, Code::LaunchFailure);
    assert_eq!(
        (finding(&fault), place(&fault.site)),
        ((None, 4, 4, 8), (0, 1, "the bin's update"))
    );
    Ok(())
}

fn unwritten_scratch_memory_counts_once_it_is_used(device: Device) -> Result {
    let (stream, launch) = (checking(device)?, Launch::new(2, 70));
    let mut out = stream.zeros(140)?;
    sum_locals(&stream, launch, &mut out, 90, 90)?;
    is_silent(&stream);
    sum_locals(&stream, launch, &mut out, 90, 91)?;
    let fault = fault(&stream, Code::LaunchFailure);
    let Cause::Unwritten { span, used: Some(used), .. } = &fault.cause else { panic!("{fault}") };
    assert!(matches!(span.region, Region::Scratch(_)) && span.bytes == 4, "{fault}");
    assert_eq!(
        [&fault.site, used].map(place),
        [(0, 0, "the local's read"), (0, 0, "the local's use")]
    );
    Ok(())
}

/// The places of two threads that must have met at different barriers, the lower first.
#[track_caller]
fn waiters(stream: &Stream) -> [(u32, u32, &'static str); 2] {
    let fault = fault(stream, Code::LaunchFailure);
    let Cause::DivergentBarrier { other, .. } = &fault.cause else { panic!("{fault}") };
    [other, &fault.site].map(place)
}

fn threads_at_different_barriers_are_found_with_both_lines(device: Device) -> Result {
    let (stream, launch) = (checking(device)?, Launch::new(1, 256));
    let mut out = stream.zeros(256)?;
    // Within a wave, and between waves.
    for rest in [44, 64] {
        sum_in_strides(&stream, launch, &stream.upload(&vec![1u32; 256 + rest])?, &mut out, 1)?;
        let wanted = [(0, 0, "the sum in the loop"), (0, rest as u32, "the sum after the loop")];
        assert_eq!(waiters(&stream), wanted);
    }
    wait_by_wave(&stream, launch, &mut out, 128)?;
    assert_eq!(waiters(&stream), [0, 128].map(|thread| (0, thread, "the helper's barrier")));
    wait_by_lane(&stream, Launch::new(1, 32), &mut out, 5)?;
    assert_eq!(waiters(&stream), [(0, 0, "the low barrier"), (0, 5, "the high barrier")]);
    Ok(())
}

fn threads_that_have_returned_are_at_no_barrier(device: Device) -> Result {
    let (stream, launch) = (checking(device)?, Launch::new(1, 256));
    let mut out = stream.zeros(256)?;
    for (len, goes_on, first, last) in [(300, 0, 300, 256), (1280, 1, 1536, 1536)] {
        sum_in_strides(&stream, launch, &stream.upload(&vec![1u32; len])?, &mut out, goes_on)?;
        let sums = stream.download(&out)?;
        assert_eq!([sums[0], sums[255]], [first, last]);
    }
    for split in [0, 256] {
        wait_by_wave(&stream, launch, &mut out, split)?;
        wait_by_lane(&stream, Launch::new(2, 32), &mut out, split)?;
    }
    is_silent(&stream);
    Ok(())
}

fn a_deadlock_is_stopped_and_shows_each_wave(device: Device) -> Result {
    let lanes = device.properties().wave_size;
    for check in [false, true] {
        let limited = |limit| reopen(device, |it| (it.check, it.time_limit) = (check, Some(limit)));
        let stream = limited(Duration::from_millis(200))?.stream()?;
        let flag = stream.zeros::<u32>(1)?;
        wait_before_barrier(&stream, Launch::new(3, 128), &flag)?;
        let fault = fault(&stream, Code::LaunchTimeOut);
        let Cause::TimeLimit { waves, .. } = &fault.cause else { panic!("{fault}") };
        let wave = |block, thread| match thread {
            64 => (Activity::Sleeping, (block, thread, "the pause")),
            _ => (Activity::AtBarrier, (block, thread, "the barrier")),
        };
        let wanted = (0..3 * 128).step_by(lanes as usize).map(|rank| wave(rank / 128, rank % 128));
        same(&Vec::from_iter(waves.iter().map(|it| (it.activity, place(&it.site)))), wanted);
        assert!(
            fault.to_string().contains("\n  3 waves are sleeping, the first in block [0, 0, 0]"),
            "{fault}"
        );

        let stream = limited(Duration::from_secs(600))?.stream()?;
        wait_before_barrier(&stream, Launch::new(3, 128), &stream.upload(&[1u32])?)?;
        stream.synchronize()?;
    }
    Ok(())
}

fn a_mode_that_is_off_or_impossible_is_refused(device: Device) -> Result {
    let stream = reopen(device, |_| ())?.stream()?;
    says(&refused(stream.take_warnings(), Code::NotSupported), &["without checking"]);
    says(&refused(stream.take_counters(), Code::NotSupported), &["without counters"]);
    says(&refused(stream.reseed(1), Code::NotSupported), &["without weak ordering"]);
    let mut emulation = Emulation::default();
    emulation.check = true;
    for gpu in ["hip", "cuda"] {
        says(
            &refused(Runtime::open_with(gpu, emulation), Code::NotSupported),
            &[gpu, "RUDDLE_CHECK"],
        );
    }
    emulation.weak = Some(1);
    says(&refused(Runtime::open_with("emu:gfx942", emulation), Code::InvalidValue), &["combined"]);
    Ok(())
}
