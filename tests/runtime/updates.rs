//! Changing a graph between replays.

use ruddle::CaptureMode::Relaxed;
use ruddle::{Buffer, Detail, Device, Graph, Launch, Result, Stream};
use ruddle_harness::Family;
use ruddle_tests::{EchoKernel, copy_checked, echo, increment};

use crate::cases;
use crate::gate::Gate;

pub fn cases(family: &mut Family) {
    cases!(family:
        scalars_and_buffers_change_and_queued_replays_do_not,
        a_graph_of_another_shape_replaces_it,
        a_changed_node_reports_its_panic,
    );
}

/// Echoes `value` between launches that do not change.
fn step(
    stream: &Stream,
    counts: &mut Buffer<u32>,
    out: &mut Buffer<[u64; 8]>,
    value: u64,
) -> Result<Graph> {
    stream.capture(Relaxed, || {
        (0..2).try_for_each(|_| increment(stream, Launch::over(1), &mut *counts))?;
        echo(stream, Launch::over(1), 0, value, 0, 0.0, out, 0, 0.0, 0, 0)?;
        (0..2).try_for_each(|_| increment(stream, Launch::over(1), &mut *counts))
    })
}

fn scalars_and_buffers_change_and_queued_replays_do_not(device: Device) -> Result {
    let (stream, gate) = (device.stream()?, Gate::new(device)?);
    device.kernel::<EchoKernel>()?;
    let mut counts = stream.zeros(1)?;
    let mut outs = (0..6).map(|_| stream.zeros(1)).collect::<Result<Vec<_>>>()?;
    let mut executable = step(&stream, &mut counts, &mut outs[0], 100)?.instantiate()?;
    executable.launch(&stream)?;
    for (index, out) in outs.iter_mut().enumerate().skip(1) {
        executable.update(&step(&stream, &mut counts, out, 100 + index as u64)?)?;
        if index == 1 {
            gate.hold(&stream)?;
        }
        executable.launch(&stream)?;
    }
    // So only the first update waited.
    assert!(!stream.is_idle()?);
    gate.open();
    let other = device.non_blocking_stream()?;
    for (index, out) in outs.iter().enumerate().rev() {
        assert_eq!(other.download(out)?, [[0, 100 + index as u64, 0, 0, 0, 0, 0, 0]]);
    }
    assert_eq!(other.download(&counts)?, [24]);
    Ok(())
}

fn a_graph_of_another_shape_replaces_it(device: Device) -> Result {
    let stream = device.stream()?;
    let (mut counts, mut seen) = (stream.zeros(2)?, device.pinned(2)?);
    let mut graph = |first: u32, launches, len| {
        stream.capture(Relaxed, || {
            stream.fill(&mut counts, first)?;
            (0..launches)
                .try_for_each(|_| increment(&stream, Launch::over(2), counts.slice_mut(..len)))?;
            stream.copy(&counts, &mut seen)
        })
    };
    let graphs =
        [graph(10, 2, 2)?, graph(20, 2, 2)?, graph(20, 2, 1)?, graph(30, 3, 2)?, graph(10, 2, 2)?];
    let mut executable = graphs[0].instantiate()?;
    for (graph, wanted) in graphs.iter().zip([[12, 12], [22, 22], [22, 20], [33, 33], [12, 12]]) {
        executable.update(graph)?;
        executable.launch(&stream)?;
        assert_eq!(*seen.read()?, wanted);
    }
    Ok(())
}

fn a_changed_node_reports_its_panic(device: Device) -> Result {
    let stream = device.stream()?;
    let (input, mut output) = (stream.upload(&[1, 2])?, stream.zeros(2)?);
    let mut graph = |len| {
        stream.capture(Relaxed, || {
            copy_checked(&stream, Launch::over(2), input.slice(..len), &mut output)
        })
    };
    let mut executable = graph(2)?.instantiate()?;
    for len in [1, 2, 0, 2] {
        executable.update(&graph(len)?)?;
        executable.launch(&stream)?;
        let panicked =
            stream.synchronize().is_err_and(|it| matches!(it.detail(), Some(Detail::Panic { .. })));
        assert_eq!(panicked, len < 2);
    }
    Ok(())
}
