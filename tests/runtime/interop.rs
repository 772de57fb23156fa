//! Borrowing and lending. A second owner is played by Ruddle itself, so that every backend has one.

use std::ptr::{null, null_mut};
use std::thread;

use ruddle::{CaptureMode, Code, Device, Launch, Result, Stream, Value};
use ruddle_harness::{Family, refused};
use ruddle_tests::{copy_checked, increment};

use crate::cases;
use crate::gate::{Gate, let_others_run};

pub fn cases(family: &mut Family) {
    cases!(family:
        a_borrowed_buffer_follows_its_owners_work,
        lent_work_is_ordered_as_a_launch_is,
        a_borrowed_stream_hears_its_own_panics,
        a_stream_is_given_back_while_others_wait,
        what_is_no_array_is_refused,
    );
    cases!(family unless needs_emulator: the_emulator_reaches_the_hosts_memory_while_it_is_borrowed);
}

/// # Safety
///
/// `owner` outlives the result.
unsafe fn borrowed(owner: &Stream) -> Result<Stream> {
    // SAFETY: the caller vouches for it.
    owner.lend(&[], |handle| unsafe { owner.device().borrow_stream(handle) })?
}

fn a_borrowed_buffer_follows_its_owners_work(device: Device) -> Result {
    let (owner, other) = (device.non_blocking_stream()?, device.non_blocking_stream()?);
    let mut theirs = owner.zeros(3)?;
    // SAFETY: it is dropped before its owner.
    let stream = unsafe { borrowed(&owner) }?;
    let gate = Gate::close(&owner)?;
    owner.fill(&mut theirs, 7)?;
    // SAFETY: nothing else uses the items until it is dropped.
    let mut ours = unsafe { stream.borrow_buffer(theirs.slice_mut(..).as_mut_ptr(), 3) }?;
    increment(&other, Launch::over(3), &mut ours)?;
    gate.open_during(|| drop(ours));
    assert!(other.is_idle()?);
    drop(stream);
    assert_eq!(owner.download(&theirs)?, [8; 3]);
    Ok(())
}

fn lent_work_is_ordered_as_a_launch_is(device: Device) -> Result {
    let [before, lent, after] = [(); 3].map(|()| device.non_blocking_stream().unwrap());
    let (mut items, gates) = (before.zeros::<u32>(2)?, [Gate::new(device)?, Gate::new(device)?]);
    // SAFETY: it is dropped before its owner.
    let library = unsafe { borrowed(&lent) }?;
    let start = items.slice_mut(..).as_mut_ptr();
    gates[0].hold(&before)?;
    before.fill(&mut items, 5)?;
    lent.lend(&[Value::output(&mut items)], |_| {
        // A wait within the call must not be taken to cover what is queued after it.
        gates[0].open_during(|| lent.synchronize())?;
        gates[1].hold(&library)?;
        // SAFETY: the loan orders the items, and keeps them.
        increment(&library, Launch::over(2), unsafe { library.borrow_slice_mut(start, 2) }?)
    })??;
    increment(&after, Launch::over(2), &mut items)?;
    let_others_run();
    assert!(!after.is_idle()?);
    gates[1].open();
    assert_eq!(after.download(&items)?, [7; 2]);
    refused(
        lent.capture(CaptureMode::Relaxed, || lent.lend(&[], drop)),
        Code::StreamCaptureUnsupported,
    );
    Ok(())
}

fn a_borrowed_stream_hears_its_own_panics(device: Device) -> Result {
    let owner = device.stream()?;
    let (input, mut output) = (owner.zeros(1)?, owner.zeros(2)?);
    // SAFETY: it is dropped before its owner.
    let stream = unsafe { borrowed(&owner) }?;
    assert!(!stream.has_panicked());
    copy_checked(&stream, Launch::over(2), &input, &mut output)?;
    owner.synchronize()?;
    assert!(stream.has_panicked());
    refused(stream.synchronize(), Code::Assert);
    assert!(!stream.has_panicked());
    Ok(())
}

fn a_stream_is_given_back_while_others_wait(device: Device) -> Result {
    let (slow, owner) = (device.non_blocking_stream()?, device.non_blocking_stream()?);
    // SAFETY: it is dropped before its owner.
    let stream = unsafe { borrowed(&owner) }?;
    let gates = [Gate::new(device)?, Gate::new(device)?];
    gates[0].hold(&stream)?;
    gates[1].hold(&slow)?;
    thread::scope(|scope| {
        let dropping = scope.spawn(|| drop(stream));
        let_others_run();
        // This is planned while the stream closes, and comes to it when that is over.
        let waiting = scope.spawn(|| device.synchronize());
        let_others_run();
        gates[0].open();
        dropping.join().unwrap();
        gates[1].open();
        waiting.join().unwrap()
    })
}

fn what_is_no_array_is_refused(device: Device) -> Result {
    let stream = device.stream()?;
    let words = stream.zeros::<u32>(2)?;
    let start = words.slice(..).as_ptr();
    // SAFETY: each is refused or empty, and nothing is done with it.
    unsafe {
        refused(stream.borrow_slice(null::<u32>(), 1), Code::InvalidValue);
        refused(stream.borrow_slice(start.byte_add(1), 1), Code::InvalidValue);
        refused(stream.borrow_slice(start, usize::MAX / 2), Code::InvalidValue);
        assert_eq!(stream.download(&stream.borrow_buffer(null_mut::<u32>(), 0)?)?, []);
    }
    Ok(())
}

fn the_emulator_reaches_the_hosts_memory_while_it_is_borrowed(device: Device) -> Result {
    let (stream, mut items) = (device.stream()?, vec![1, 2]);
    let start = items.as_mut_ptr();
    // SAFETY: the vector outlives the buffer, and is not touched meanwhile.
    increment(&stream, Launch::over(2), &mut unsafe { stream.borrow_buffer(start, 2) }?)?;
    // SAFETY: the emulator checks each access.
    increment(&stream, Launch::over(2), unsafe { stream.borrow_slice_mut(start, 2) }?)?;
    refused(stream.synchronize(), Code::IllegalAddress);
    assert_eq!(items, [2, 3]);
    // SAFETY: it is refused.
    refused(unsafe { device.borrow_stream(null_mut()) }, Code::InvalidHandle);
    Ok(())
}
