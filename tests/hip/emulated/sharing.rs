//! A plain HIP program that shares its streams and memory with Ruddle.

use std::ptr::with_exposed_provenance_mut as pointer;

use ruddle::{Code, Device, Launch, Module, Result, Value};
use ruddle_harness::{Family, refused};
use ruddle_tests::{KERNELS, copy_checked, increment};

use crate::raw::{COPY_DEFAULT, NON_BLOCKING, hip, make};

/// It restricts only its own thread, and so leaves the other cases alone.
const THREAD_LOCAL_CAPTURE: usize = 1;

pub fn cases(family: &mut Family) {
    family.case("work_of_both_runs_in_order", work_of_both_runs_in_order);
    family.case("an_error_of_ours_is_not_left_for_it", an_error_of_ours_is_not_left_for_it);
    family.case("the_current_device_stays", the_current_device_stays);
    family.case("its_graph_replays_our_launches", its_graph_replays_our_launches);
}

fn read(stream: usize, address: usize) -> [u32; 2] {
    let mut items = [0; 2];
    hip!(hipMemcpyAsync(items.as_mut_ptr(), address, 8, COPY_DEFAULT, stream)).unwrap();
    hip!(hipStreamSynchronize(stream)).unwrap();
    items
}

fn work_of_both_runs_in_order(device: Device) -> Result {
    hip!(hipSetDevice(device.index())).unwrap();
    for handle in [0, make!(hipStreamCreateWithFlags(NON_BLOCKING)).unwrap()] {
        let memory = make!(hipMalloc(8)).unwrap();
        hip!(hipMemsetD32Async(memory, 40, 2, handle)).unwrap();
        // SAFETY: the stream is never destroyed, and the memory is left alone until the buffer is dropped.
        let mut theirs =
            unsafe { device.borrow_stream(pointer(handle))?.borrow_buffer(pointer(memory), 2) }?;
        let stream = device.stream()?;
        let mut ours = stream.zeros::<u32>(2)?;
        increment(&stream, Launch::over(2), &mut theirs)?;
        let to = ours.slice_mut(..).as_mut_ptr();
        let copy = |lent| hip!(hipMemcpyAsync(to, memory, 8, COPY_DEFAULT, lent));
        device.stream()?.lend(&[Value::input(&theirs), Value::output(&mut ours)], copy)?.unwrap();
        increment(&stream, Launch::over(2), &mut ours)?;
        assert_eq!(stream.download(&ours)?, [42; 2]);
        drop(theirs);
        assert_eq!(read(handle, memory), [41; 2]);
        hip!(hipFree(memory)).unwrap();
    }
    Ok(())
}

fn an_error_of_ours_is_not_left_for_it(device: Device) -> Result {
    let peer = device.runtime().device(1 - device.index())?;
    hip!(hipSetDevice(device.index())).unwrap();
    hip!(hipDeviceEnablePeerAccess(peer.index(), 0)).unwrap();
    let _earlier = hip!(hipGetLastError());
    device.enable_peer_access(peer)?;
    assert_eq!(hip!(hipGetLastError()), Ok(()));
    device.disable_peer_access(peer)
}

fn the_current_device_stays(device: Device) -> Result {
    let (current, other) = (|| make!(hipGetDevice()).unwrap(), 1 - device.index());
    hip!(hipSetDevice(other)).unwrap();
    let stream = device.stream()?;
    let mut items = stream.upload(&[1])?;
    increment(&stream, Launch::over(1), &mut items)?;
    assert_eq!(current(), other);
    assert_eq!(stream.lend(&[], |_| current())?, device.index());
    assert_eq!(stream.download(&items)?, [2]);
    drop((items, stream));
    assert_eq!(current(), other);
    Ok(())
}

fn its_graph_replays_our_launches(device: Device) -> Result {
    hip!(hipSetDevice(device.index())).unwrap();
    let [captured, replaying] =
        [(); 2].map(|()| make!(hipStreamCreateWithFlags(NON_BLOCKING)).unwrap());
    let [counts, output] = [(); 2].map(|()| make!(hipMalloc(8)).unwrap());
    hip!(hipMemsetAsync(counts, 0, 8, replaying)).unwrap();

    hip!(hipStreamBeginCapture(captured, THREAD_LOCAL_CAPTURE)).unwrap();
    // SAFETY: the stream and the memory are never destroyed, and only the graph uses the memory.
    let stream = unsafe { device.borrow_stream(pointer(captured)) }?;
    // Loading allocates and waits, which must not end the capture.
    let _module = Module::load(device, KERNELS.bytes())?;
    // SAFETY: as above.
    unsafe {
        increment(&stream, Launch::over(2), stream.borrow_slice_mut(pointer(counts), 2)?)?;
        let input = stream.borrow_slice(pointer(counts), 1)?;
        copy_checked(
            &stream,
            Launch::over(2),
            input,
            stream.borrow_slice_mut(pointer(output), 2)?,
        )?;
    }
    let mut graph = 0usize;
    hip!(hipStreamEndCapture(captured, &raw mut graph)).unwrap();
    let executable = make!(hipGraphInstantiateWithFlags(graph, 0)).unwrap();

    assert_eq!(read(replaying, counts), [0; 2]);
    for count in 1..3 {
        hip!(hipGraphLaunch(executable, replaying)).unwrap();
        assert_eq!(read(replaying, counts), [count; 2]);
        refused(stream.synchronize(), Code::Assert);
    }
    Ok(())
}
