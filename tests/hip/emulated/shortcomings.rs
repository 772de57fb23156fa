//! What HIP itself gets wrong, each shown in raw calls and in a process of its own. docs/hip.md says
//! what Ruddle does about them. A case fails when HIP no longer has its fault.

use std::os::unix::process::ExitStatusExt;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use ruddle::{Device, Result};
use ruddle_harness::Family;

use crate::child;
use crate::raw::{self, Kernel, NON_BLOCKING, Raw, V6_0, V6_1, V6_3, V7_2, Version, hip, make};

const RELAXED: usize = 2;
const ACTIVE: u32 = 1;
const INVALIDATED: u32 = 2;

/// A name, the calls, the versions that are known to have it, and whether it is fatal.
type Shortcoming = (&'static str, fn(Device) -> Raw, &'static [Version], bool);

macro_rules! shortcomings {
    ($($name:ident: [$($version:ident),*], $is_fatal:literal;)*) => {
        &[$((stringify!($name), $name, &[$($version),*], $is_fatal)),*]
    };
}

const ALL: &[Shortcoming] = shortcomings! {
    a_graph_of_two_devices_cannot_be_launched: [V6_0, V6_1], false;
    a_graph_of_two_devices_crashes: [V6_3], true;
    a_graph_of_two_devices_sends_a_kernel_to_the_wrong_one: [V7_2], false;
    a_graphs_second_root_does_not_wait_for_the_stream: [V7_2], false;
    a_replay_on_another_device_crashes: [V7_2], true;
    forks_that_wait_for_each_other_overflow_the_stack: [V6_0, V6_1, V6_3, V7_2], true;
    a_stream_does_not_wait_for_a_graphs_branch: [V6_0, V6_1], false;
    waiting_twice_for_a_node_makes_the_next_one_fail: [V6_0], false;
    a_wait_for_a_capturing_stream_invalidates_nothing: [V6_0, V6_1], false;
    an_invalidated_capture_stays_so_after_its_end: [V6_3, V7_2], false;
    an_unjoined_capture_stays_open_after_its_end: [V6_0, V6_1, V6_3, V7_2], false;
    a_cooperative_launch_runs_at_once_in_a_capture: [V6_0, V6_1, V6_3], false;
};

pub fn cases(family: &mut Family) {
    for &(name, _, versions, is_fatal) in ALL {
        let is_known = versions.contains(&raw::version());
        family.case_unless((!is_known).then_some("not known in this version"), name, move |_| {
            let ended = child::run("shortcoming", name, &[]);
            let has_crashed = ended.stdout.contains(LAST_CALL) && ended.status.signal().is_some();
            assert!(if is_fatal { has_crashed } else { ended.status.success() }, "{ended:?}");
            Ok(())
        });
    }
}

/// What a case prints before the call that is to end it.
const LAST_CALL: &str = "the last call";

pub fn show(device: Device, name: &str) -> Result {
    ALL.iter().find(|it| it.0 == name).expect("it is listed").1(device).unwrap();
    Ok(())
}

fn stream(device: usize) -> Raw<usize> {
    hip!(hipSetDevice(device)).and_then(|()| make!(hipStreamCreateWithFlags(NON_BLOCKING)))
}

fn capturing() -> Raw<usize> {
    stream(0).and_then(|origin| hip!(hipStreamBeginCapture(origin, RELAXED)).map(|()| origin))
}

/// `other` is on the current device.
fn follow(stream: usize, other: usize) -> Raw {
    let event = make!(hipEventCreate())?;
    hip!(hipEventRecord(event, other)).and_then(|()| hip!(hipStreamWaitEvent(stream, event, 0)))
}

/// The address and length of one zero, on the current device.
fn counter() -> Raw<[usize; 2]> {
    let address = make!(hipMalloc(4))?;
    hip!(hipMemset(address, 0, 4))
        .and_then(|()| hip!(hipDeviceSynchronize()))
        .map(|()| [address, 1])
}

/// A zero in pinned memory, and its address.
fn flag() -> Raw<(&'static AtomicU32, usize)> {
    let address = make!(hipHostMalloc(4, 0))?;
    // SAFETY: it is pinned memory of this size, which is never freed.
    let flag = unsafe { &*std::ptr::with_exposed_provenance::<AtomicU32>(address) };
    flag.store(0, SeqCst);
    Ok((flag, address))
}

/// A graph, and its first stream.
fn graph_of_two_devices(first: Device) -> Raw<(usize, usize)> {
    let own = Kernel::increment(first)?;
    let (here, peers) = (counter()?, Kernel::increment(first.runtime().devices()[1])?);
    let (there, fork, origin) = (counter()?, stream(1)?, capturing()?);
    own.launch(origin, here, 1, false)?;
    follow(fork, origin)?;
    hip!(hipSetDevice(1))?;
    peers.launch(fork, there, 1, false)?;
    follow(origin, fork)?;
    hip!(hipSetDevice(0))?;
    Ok((raw::end_capture(origin)?, origin))
}

fn a_graph_of_two_devices_cannot_be_launched(first: Device) -> Raw {
    let (graph, origin) = graph_of_two_devices(first)?;
    let executable = make!(hipGraphInstantiateWithFlags(graph, 0))?;
    assert_eq!(hip!(hipGraphLaunch(executable, origin)), Err(101));
    Ok(())
}

fn a_graph_of_two_devices_crashes(first: Device) -> Raw {
    let (graph, _) = graph_of_two_devices(first)?;
    println!("{LAST_CALL}");
    make!(hipGraphInstantiateWithFlags(graph, 0)).map(drop)
}

/// A card would run what it found at the kernel's address. The emulated queue refuses the packet.
fn a_graph_of_two_devices_sends_a_kernel_to_the_wrong_one(first: Device) -> Raw {
    let (graph, origin) = graph_of_two_devices(first)?;
    let executable = make!(hipGraphInstantiateWithFlags(graph, 0))?;
    let ran =
        hip!(hipGraphLaunch(executable, origin)).and_then(|()| hip!(hipStreamSynchronize(origin)));
    assert_eq!(ran, Err(719));
    Ok(())
}

fn a_graphs_second_root_does_not_wait_for_the_stream(device: Device) -> Raw {
    let (kernel, waiter) = (Kernel::increment(device)?, Kernel::load(device, c"wait_for")?);
    let (gate, roots) = (flag()?, [flag()?, flag()?]);
    let (fork, origin) = (stream(0)?, capturing()?);
    follow(fork, origin)?;
    kernel.launch(origin, [roots[0].1, 1], 1, false)?;
    kernel.launch(fork, [roots[1].1, 1], 1, false)?;
    follow(origin, fork)?;
    let executable = make!(hipGraphInstantiateWithFlags(raw::end_capture(origin)?, 0))?;
    waiter.launch(origin, [gate.1, 1, usize::MAX], 1, false)?;
    hip!(hipGraphLaunch(executable, origin))?;
    // If HIP were right, this would last until the process is ended.
    while roots.iter().all(|(count, _)| count.load(SeqCst) == 0) {
        std::thread::yield_now();
    }
    gate.0.store(1, SeqCst);
    Ok(())
}

fn a_replay_on_another_device_crashes(device: Device) -> Raw {
    let (kernel, items) = (Kernel::increment(device)?, counter()?);
    let origin = capturing()?;
    kernel.launch(origin, items, 1, false)?;
    hip!(hipMemsetD32Async(items[0], 1, 1, origin))?;
    let executable = make!(hipGraphInstantiateWithFlags(raw::end_capture(origin)?, 0))?;
    let other = stream(1)?;
    println!("{LAST_CALL}");
    hip!(hipGraphLaunch(executable, other))
}

fn a_stream_does_not_wait_for_a_graphs_branch(device: Device) -> Raw {
    let (kernel, waiter) = (Kernel::increment(device)?, Kernel::load(device, c"wait_for")?);
    let (items, (flag, address)) = (counter()?, flag()?);
    let (fork, origin) = (stream(0)?, capturing()?);
    follow(fork, origin)?;
    kernel.launch(origin, items, 1, false)?;
    waiter.launch(fork, [address, 1, usize::MAX], 1, false)?;
    follow(origin, fork)?;
    let executable = make!(hipGraphInstantiateWithFlags(raw::end_capture(origin)?, 0))?;
    hip!(hipGraphLaunch(executable, origin))?;
    // If HIP were right, this would last until the process is ended.
    hip!(hipStreamSynchronize(origin))?;
    flag.store(1, SeqCst);
    Ok(())
}

fn waiting_twice_for_a_node_makes_the_next_one_fail(device: Device) -> Raw {
    let (kernel, items) = (Kernel::increment(device)?, counter()?);
    let origin = capturing()?;
    kernel.launch(origin, items, 1, false)?;
    follow(origin, origin)?;
    assert_eq!(kernel.launch(origin, items, 1, false), Err(1));
    Ok(())
}

fn a_wait_for_a_capturing_stream_invalidates_nothing(_: Device) -> Raw {
    let origin = capturing()?;
    assert_eq!(hip!(hipStreamSynchronize(origin)), Err(900));
    raw::end_capture(origin).map(drop)
}

fn forks_that_wait_for_each_other_overflow_the_stack(_: Device) -> Raw {
    let (origin, [a, b, c]) = (capturing()?, [stream(0)?, stream(0)?, stream(0)?]);
    for (stream, other) in [(a, origin), (b, a), (c, b), (a, c), (origin, a)] {
        follow(stream, other)?;
    }
    println!("{LAST_CALL}");
    raw::end_capture(origin).map(drop)
}

fn an_invalidated_capture_stays_so_after_its_end(_: Device) -> Raw {
    let origin = capturing()?;
    assert_eq!(hip!(hipStreamSynchronize(origin)), Err(900));
    assert_eq!(
        (raw::end_capture(origin), raw::capture_status(origin)),
        (Err(901), Ok(INVALIDATED))
    );
    Ok(())
}

fn an_unjoined_capture_stays_open_after_its_end(device: Device) -> Raw {
    let (kernel, items) = (Kernel::increment(device)?, counter()?);
    let (fork, origin) = (stream(0)?, capturing()?);
    follow(fork, origin)?;
    [origin, fork].into_iter().try_for_each(|stream| kernel.launch(stream, items, 1, false))?;
    assert_eq!((raw::end_capture(origin), raw::capture_status(origin)), (Err(904), Ok(ACTIVE)));
    Ok(())
}

fn a_cooperative_launch_runs_at_once_in_a_capture(device: Device) -> Raw {
    let (kernel, items) = (Kernel::increment(device)?, counter()?);
    let origin = capturing()?;
    kernel.launch(origin, items, 1, true)?;
    assert_eq!(raw::shape(raw::end_capture(origin)?)?, (0, 0));
    hip!(hipStreamSynchronize(origin))?;
    assert_eq!(make!(hipMemcpyDtoH(items[0], 4))?, 1);
    Ok(())
}
