//! Buffers, copies, fills and peer access.

use ruddle::{Code, Detail, Device, Launch, Result, Runtime, SliceMut};
use ruddle_harness::{Family, refused, same, says};
use ruddle_tests::increment;

use crate::cases;
use crate::gate::Gate;

pub fn cases(family: &mut Family) {
    cases!(family:
        copies_go_between_all_kinds_of_memory,
        fills_touch_their_range_alone,
        new_memory_is_zero,
        empty_buffers_work,
        a_copy_needs_equal_lengths,
        a_huge_allocation_is_out_of_memory,
        a_cast_checks_size_and_alignment,
        pageable_memory_is_for_copies_alone,
        the_host_waits_for_work_on_its_buffer,
        a_pageable_copy_waits_for_its_source,
        dropping_a_buffer_waits_for_its_work,
        a_buffer_of_another_runtime_is_refused,
    );
    cases!(family unless needs_managed: managed_memory_may_take_the_place_of_larger);
    cases!(family unless needs_peer: peer_access_is_one_way_and_checked);
}

fn managed_memory_may_take_the_place_of_larger(device: Device) -> Result {
    let stream = device.stream()?;
    increment(&stream, Launch::over(1), &mut stream.zeros(1)?)?;
    for len in [1, 5000, 100_000] {
        drop(device.managed::<u32>(4 * len + 2000)?);
        let mut items = device.managed(len)?;
        increment(&stream, Launch::over(len), &mut items)?;
        same(&items.read()?, vec![1; len]);
    }
    Ok(())
}

fn copies_go_between_all_kinds_of_memory(device: Device) -> Result {
    const LEN: usize = 1000;
    let (stream, other) = (device.stream()?, *device.runtime().devices().last().unwrap());
    let buffers = || {
        let mut host = vec![device.pinned(LEN)?, device.pageable(LEN)?];
        host.extend(device.properties().managed_memory.then(|| device.managed(LEN)).transpose()?);
        Result::<_>::Ok((host, [stream.zeros::<u32>(LEN)?, other.stream()?.zeros(LEN)?]))
    };
    let (mut sources, mut destinations, mut random) =
        (buffers()?, buffers()?, fastrand::Rng::with_seed(1));
    let [mut sources, mut destinations] = [&mut sources, &mut destinations].map(|(host, own)| {
        host.iter_mut()
            .map(SliceMut::from)
            .chain(own.iter_mut().map(SliceMut::from))
            .collect::<Vec<_>>()
    });
    for from in &mut sources {
        for to in &mut destinations {
            let items: Vec<_> = (0..LEN).map(|_| random.u32(..)).collect();
            stream.write(&items, &mut *from)?;
            stream.copy(from.slice(..600), to.slice_mut(400..))?;
            device.copy(from.slice(600..), to.slice_mut(..400))?;
            same(&stream.download(&*to)?, items[600..].iter().chain(&items[..600]).copied());
        }
    }
    Ok(())
}

fn fills_touch_their_range_alone(device: Device) -> Result {
    let stream = device.stream()?;
    let (mut bytes, mut words) = (stream.zeros::<u8>(6)?, device.pinned::<u32>(6)?);
    stream.fill(bytes.slice_mut(1..4), 7)?;
    device.fill(bytes.slice_mut(3..5), 9)?;
    assert_eq!(stream.download(&bytes)?, [0, 7, 7, 9, 9, 0]);
    stream.fill(words.slice_mut(1..3), 0x0102_0304)?;
    stream.fill_bytes(words.slice_mut(3..4), 5)?;
    device.fill_bytes(words.slice_mut(4..5), 6)?;
    assert_eq!(*words.read()?, [0, 0x0102_0304, 0x0102_0304, 0x0505_0505, 0x0606_0606, 0]);
    Ok(())
}

fn new_memory_is_zero(device: Device) -> Result {
    let stream = device.stream()?;
    // The second round is likely to be given what the first has freed.
    for _ in 0..2 {
        let (mut own, mut pinned) = (stream.zeros::<u8>(5000)?, device.pinned::<u8>(5000)?);
        for mut buffer in [own.slice_mut(..), pinned.slice_mut(..)] {
            assert_eq!(stream.download(&buffer)?, [0; 5000]);
            stream.fill(&mut buffer, 0xff)?;
        }
    }
    Ok(())
}

fn empty_buffers_work(device: Device) -> Result {
    let stream = device.stream()?;
    let (mut empty, mut pinned) = (stream.upload::<u32>(&[])?, device.pinned(0)?);
    stream.fill(&mut empty, 1)?;
    stream.copy(&empty, &mut pinned)?;
    increment(&stream, Launch::over(0), &mut empty)?;
    increment(&stream, Launch::over(10), &mut empty)?;
    assert!(stream.download(&empty)?.is_empty() && pinned.write()?.is_empty());
    Ok(())
}

fn a_copy_needs_equal_lengths(device: Device) -> Result {
    let stream = device.stream()?;
    let (long, mut short) = (stream.upload(&[1u8; 5])?, stream.zeros(3)?);
    says(&refused(stream.copy(&long, &mut short), Code::InvalidValue), &["5 items", "of 3"]);
    refused(stream.write(&[1; 2], &mut short), Code::InvalidValue);
    refused(stream.read(&short, &mut [0; 4]), Code::InvalidValue);
    assert_eq!(stream.download(&short)?, [0; 3]);
    Ok(())
}

fn a_huge_allocation_is_out_of_memory(device: Device) -> Result {
    let (stream, size) = (device.stream()?, device.properties().memory_bytes);
    let error = refused(stream.zeros::<u8>(size as usize + 1), Code::OutOfMemory);
    let figures = matches!(error.detail(), Some(&Detail::Limit { asked, limit, .. }) if (asked, limit) == (size + 1, size));
    assert!(figures, "{error}");
    refused(stream.zeros::<u64>(usize::MAX / 4), Code::OutOfMemory);
    refused(device.pinned::<u8>(usize::MAX), Code::OutOfMemory);
    refused(device.pageable::<u8>(1 << 60), Code::OutOfMemory);
    assert_eq!(stream.download(&stream.upload(&[3])?)?, [3]);
    Ok(())
}

fn a_cast_checks_size_and_alignment(device: Device) -> Result {
    let stream = device.stream()?;
    let bytes = stream.upload(&[0u8, 0, 0, 0, 1, 2, 3, 4])?;
    assert_eq!(stream.download(bytes.slice(4..).cast::<u32>()?)?, [0x0403_0201]);
    refused(bytes.slice(1..5).cast::<u32>(), Code::InvalidValue);
    refused(bytes.slice(..6).cast::<u32>(), Code::InvalidValue);
    Ok(())
}

fn pageable_memory_is_for_copies_alone(device: Device) -> Result {
    let (stream, mut pageable) = (device.stream()?, device.pageable(4)?);
    refused(stream.fill(&mut pageable, 1), Code::InvalidValue);
    says(
        &refused(increment(&stream, Launch::over(4), &mut pageable), Code::InvalidValue),
        &["pinned"],
    );
    Ok(())
}

fn the_host_waits_for_work_on_its_buffer(device: Device) -> Result {
    let (stream, mut counts) = (device.stream()?, device.pinned(4)?);
    let gate = Gate::close(&stream)?;
    increment(&stream, Launch::over(4), &mut counts)?;
    assert_eq!(*gate.open_during(|| counts.read())?, [1; 4]);

    let (mut copy, gate) = (stream.zeros(4)?, Gate::close(&stream)?);
    stream.copy(&counts, &mut copy)?;
    gate.open_during(|| counts.write().map(|mut counts| counts.fill(9)))?;
    assert_eq!(stream.download(&copy)?, [1; 4]);
    Ok(())
}

fn a_pageable_copy_waits_for_its_source(device: Device) -> Result {
    let (busy, copying) = (device.stream()?, device.stream()?);
    let (mut pinned, mut pageable) = (device.pinned(4)?, device.pageable(4)?);
    let gate = Gate::close(&busy)?;
    increment(&busy, Launch::over(4), &mut pinned)?;
    gate.open_during(|| copying.copy(&pinned, &mut pageable))?;
    assert_eq!(*pageable.read()?, [1; 4]);
    Ok(())
}

fn dropping_a_buffer_waits_for_its_work(device: Device) -> Result {
    let stream = device.stream()?;
    let (mut from, mut to) = (stream.upload(&[5; 4])?, stream.zeros(4)?);
    let gate = Gate::close(&stream)?;
    increment(&stream, Launch::over(4), &mut from)?;
    stream.copy(&from, &mut to)?;
    gate.open_during(|| drop(from));
    assert_eq!(stream.download(&to)?, [6; 4]);
    Ok(())
}

fn a_buffer_of_another_runtime_is_refused(device: Device) -> Result {
    let (stream, foreign) = (device.stream()?, Runtime::open("emu:gfx942x7")?.device(0)?.stream()?);
    let mut buffer = foreign.zeros(1)?;
    says(&refused(stream.download(&buffer), Code::InvalidHandle), &["emu:gfx942x7"]);
    refused(stream.fill(&mut buffer, 1), Code::InvalidHandle);
    refused(increment(&stream, Launch::over(1), &mut buffer), Code::InvalidHandle);
    refused(stream.wait(&foreign.record()?), Code::InvalidHandle);
    refused(device.can_access_peer(foreign.device()), Code::InvalidHandle);

    let mut emulation = ruddle::Emulation::default();
    emulation.counters = true;
    let namesake = Runtime::open_with("emu:gfx942x7", emulation)?.device(0)?.stream()?;
    says(&refused(namesake.download(&buffer), Code::InvalidHandle), &["another `Emulation`"]);
    Ok(())
}

fn peer_access_is_one_way_and_checked(owner: Device) -> Result {
    let peer = owner.runtime().device(1)?;
    let (home, away) = (owner.stream()?, peer.stream()?);
    let (mut here, mut there) = (home.zeros(4)?, away.zeros(4)?);
    refused(increment(&away, Launch::over(4), &mut here), Code::PeerAccessNotEnabled);
    refused(peer.disable_peer_access(owner), Code::PeerAccessNotEnabled);
    refused(peer.enable_peer_access(peer), Code::InvalidDevice);
    assert!(!peer.can_access_peer(peer)?);

    peer.enable_peer_access(owner)?;
    refused(peer.enable_peer_access(owner), Code::PeerAccessAlreadyEnabled);
    refused(increment(&home, Launch::over(4), &mut there), Code::PeerAccessNotEnabled);
    let gate = Gate::close(&away)?;
    increment(&away, Launch::over(4), &mut here)?;
    gate.open_during(|| peer.disable_peer_access(owner))?;
    refused(away.fill(&mut here, 0), Code::PeerAccessNotEnabled);
    assert_eq!(home.download(&here)?, [1; 4]);
    Ok(())
}
