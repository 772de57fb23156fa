//! A graph's branches run on streams of its own, and count as work of the stream that replays it.

use ruddle::CaptureMode::Global;
use ruddle::{Code, Device, GraphExec, Launch, Result, Stream};
use ruddle_harness::{Family, refused, reopen, same, says};
use ruddle_tests::{copy_checked, increment, store_through};

use crate::cases;
use crate::gate::Gate;

pub fn cases(family: &mut Family) {
    cases!(family:
        a_branchs_panic_comes_from_the_replaying_stream,
        an_executable_outlives_the_streams_that_replayed_it,
        random_graphs_do_what_their_calls_would,
        a_replay_waits_for_no_copy_or_fill_of_host_memory,
        a_loop_of_forks_makes_few_edges,
    );
    cases!(family unless needs_two: a_device_sync_waits_for_its_part_of_a_replay);
    cases!(family unless needs_emulator: a_branchs_fault_comes_from_the_replaying_stream);
    cases!(family unless needs_emulation: branches_are_counted_on_the_replaying_stream);
}

/// A graph of an increment on `origin`, and beside it `work` on a stream of `device`.
fn forked(
    origin: &Stream,
    device: Device,
    work: impl FnOnce(&Stream) -> Result,
) -> Result<GraphExec> {
    let (fork, mut count) = (device.stream()?, origin.zeros(1)?);
    let graph = origin.capture(Global, || {
        fork.wait(&origin.record()?)?;
        increment(origin, Launch::over(1), &mut count)?;
        work(&fork)?;
        origin.wait(&fork.record()?)
    })?;
    graph.instantiate()
}

fn a_branchs_panic_comes_from_the_replaying_stream(device: Device) -> Result {
    let (origin, replaying) = (device.stream()?, device.stream()?);
    let last = device.runtime().devices().pop().expect("there is a device");
    let (short, mut long) = (device.pinned(1)?, device.pinned(2)?);
    let executable =
        forked(&origin, last, |fork| copy_checked(fork, Launch::over(2), &short, &mut long))?;
    executable.launch(&replaying)?;
    says(&refused(replaying.synchronize(), Code::Assert), &["`copy_checked`"]);
    origin.synchronize().and(last.synchronize())
}

fn a_branchs_fault_comes_from_the_replaying_stream(device: Device) -> Result {
    let streams = [device.stream()?, device.stream()?];
    let executable = forked(&streams[0], device, |fork| {
        // SAFETY: the device is emulated.
        unsafe { store_through(fork, Launch::over(1), std::ptr::null_mut(), 0) }
    })?;
    for (replaying, other) in [(0, 1), (1, 0)] {
        executable.launch(&streams[replaying])?;
        refused(streams[replaying].synchronize(), Code::IllegalAddress);
        streams[other].synchronize()?;
    }
    Ok(())
}

fn branches_are_counted_on_the_replaying_stream(device: Device) -> Result {
    let device = reopen(device, |it| it.counters = true)?;
    let (stream, from, mut to) = (device.stream()?, device.pinned(1)?, device.pinned(1)?);
    forked(&stream, device, |fork| copy_checked(fork, Launch::over(1), &from, &mut to))?
        .launch(&stream)?;
    let mut kernels = Vec::from_iter(stream.take_counters()?.into_iter().map(|it| it.kernel));
    kernels.sort();
    assert_eq!(kernels, ["copy_checked", "increment"]);
    Ok(())
}

fn an_executable_outlives_the_streams_that_replayed_it(device: Device) -> Result {
    let mut count = device.pinned(1)?;
    let executable =
        forked(&device.stream()?, device, |fork| increment(fork, Launch::over(1), &mut count))?;
    (0..5).try_for_each(|_| executable.launch(&device.stream()?))?;
    drop(executable);
    assert_eq!(*count.read()?, [5]);
    Ok(())
}

fn a_device_sync_waits_for_its_part_of_a_replay(first: Device) -> Result {
    let (origin, second) = (first.stream()?, first.runtime().device(1)?);
    let gate = Gate::new(second)?;
    let executable = forked(&origin, second, |fork| gate.hold(fork))?;
    executable.launch(&origin)?;
    assert!(gate.open_during(|| second.synchronize().and_then(|()| origin.is_idle()))?);
    Ok(())
}

/// Outside a graph, drivers keep the host waiting in each of these. The larger size is staged in two parts.
fn a_replay_waits_for_no_copy_or_fill_of_host_memory(device: Device) -> Result {
    let origin = device.stream()?;
    for len in [3, (4 << 20) + 5] {
        let (gate, mut counts) = (Gate::new(device)?, origin.zeros(len)?);
        let [mut pinned, mut filled] = [device.pinned(len)?, device.pinned(len)?];
        let [mut first, mut second] = [device.pageable(len)?, device.pageable(len)?];
        let (values, mut seen) =
            (origin.upload(&Vec::from_iter(0..len as u32))?, origin.zeros(len)?);
        let executable = forked(&origin, device, |fork| {
            gate.hold(fork)?;
            fork.fill(&mut filled, 0x0102_0304)?;
            fork.copy(&values, &mut counts)?;
            fork.copy(&counts, &mut first)?;
            fork.copy(&first, &mut second)?;
            fork.copy(&second, &mut pinned)?;
            fork.copy(&second, &mut seen)
        })?;
        executable.launch(&origin)?;
        assert!(!origin.is_idle()?);
        gate.open();
        same(&filled.read()?, vec![0x0102_0304; len]);
        same(&pinned.read()?, 0..len as u32);
        same(&origin.download(&seen)?, 0..len as u32);
    }
    Ok(())
}

fn a_loop_of_forks_makes_few_edges(device: Device) -> Result {
    const ROUNDS: usize = 200;
    let (origin, forks) = (device.stream()?, [device.stream()?, device.stream()?]);
    let mut counts = [origin.zeros(1)?, origin.zeros(1)?];
    let graph = origin.capture(Global, || {
        for _ in 0..ROUNDS {
            let start = origin.record()?;
            for (fork, count) in forks.iter().zip(&mut counts) {
                fork.wait(&start)?;
                increment(fork, Launch::over(1), count)?;
                origin.wait(&fork.record()?)?;
            }
        }
        Ok(())
    })?;
    // Following all of the earlier rounds would make 200 edges for each node.
    assert_eq!((graph.nodes(), graph.depth()), (2 * ROUNDS, ROUNDS));
    assert!(graph.edges() <= 32 * graph.nodes(), "{graph:?}");
    graph.instantiate()?.launch(&origin)?;
    counts.iter().try_for_each(|it| origin.download(it).map(|it| assert_eq!(it, [ROUNDS as u32])))
}

/// Fills, copies and launches on six streams of all devices, with random waits between them.
fn random_graphs_do_what_their_calls_would(device: Device) -> Result {
    const ITEMS: usize = 64;
    let devices = device.runtime().devices();
    let streams = (0..6).map(|index| devices[index % devices.len().min(2)].stream());
    let streams: Vec<_> = streams.collect::<Result<_>>()?;
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut buffers: Vec<_> =
            streams.iter().map(|it| it.zeros(ITEMS)).collect::<Result<_>>()?;
        // A stream, the one that it copies from or waits for, and a number that chooses the work.
        let calls: Vec<_> =
            (0..40).map(|_| (random.usize(..6), random.usize(..6), random.u32(..100))).collect();
        let graph = streams[0].capture(Global, || {
            let start = streams[0].record()?;
            streams[1..].iter().try_for_each(|fork| fork.wait(&start))?;
            for &(on, other, value) in &calls {
                match (buffers.get_disjoint_mut([other, on]), value) {
                    (Ok([from, to]), ..20) => streams[on].copy(&*from, to)?,
                    (_, ..30) => streams[on].fill(&mut buffers[on], value)?,
                    (_, 30..45) => streams[on].wait(&streams[other].record()?)?,
                    _ => increment(&streams[on], Launch::over(ITEMS), &mut buffers[on])?,
                }
            }
            streams[1..].iter().try_for_each(|fork| streams[0].wait(&fork.record()?))
        })?;
        let (executable, mut wanted) = (graph.instantiate()?, [0; 6]);
        for _ in 0..3 {
            executable.launch(&streams[0])?;
            for &(on, other, value) in &calls {
                match value {
                    ..20 if on != other => wanted[on] = wanted[other],
                    ..30 => wanted[on] = value,
                    30..45 => {}
                    _ => wanted[on] += 1,
                }
            }
        }
        for (buffer, wanted) in buffers.iter().zip(wanted) {
            same(&streams[0].download(buffer)?, [wanted; ITEMS]);
        }
    }
    Ok(())
}
