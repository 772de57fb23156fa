//! Buffers that come from a device's pool, and go back to it.

use ruddle::{Buffer, CaptureMode, Code, Device, Launch, Result, Stream};
use ruddle_harness::{Family, cases, refused, same};

use crate::gate::Gate;

/// No other test has a buffer of this length.
const LEN: usize = 12_345;
const BYTES: u64 = 4 * LEN as u64;

pub fn cases(family: &mut Family) {
    cases!(family:
        a_dropped_buffer_waits_for_nothing_and_serves_its_stream_in_order,
        another_stream_takes_a_block_only_once_its_work_is_seen_to_end,
        the_pool_keeps_what_its_limit_allows,
        a_graph_owns_its_temporaries_and_uses_each_again,
        a_buffer_that_a_graph_reads_is_never_handed_out,
        a_block_does_not_pass_its_last_owners_failure_on,
        a_temporary_that_is_too_large_is_refused,
    );
}

fn address<T>(buffer: &Buffer<T>) -> usize {
    buffer.slice(..).as_ptr().addr()
}

/// Runs `test` with an empty pool that may keep this much, and empties it again.
fn with_limit(device: Device, bytes: u64, test: impl FnOnce(Stream) -> Result) -> Result {
    device.set_pool_limit(0);
    device.set_pool_limit(bytes);
    let result = test(device.stream()?);
    device.set_pool_limit(0);
    result
}

fn a_dropped_buffer_waits_for_nothing_and_serves_its_stream_in_order(device: Device) -> Result {
    with_limit(device, 0, |stream| {
        let (first, mut saved) = (stream.upload(&[7u32; LEN])?, stream.zeros(LEN)?);
        let (gate, place) = (Gate::close(&stream)?, address(&first));
        stream.copy(&first, &mut saved)?;
        drop(first);
        let second = stream.zeros::<u32>(LEN)?;
        assert!(!stream.is_idle()?, "something waited for the gate");
        assert_eq!(address(&second), place);
        gate.open();
        same(&stream.download(&saved)?, [7; LEN]);
        same(&stream.download(&second)?, [0; LEN]);
        Ok(())
    })
}

fn another_stream_takes_a_block_only_once_its_work_is_seen_to_end(device: Device) -> Result {
    with_limit(device, 4 * BYTES, |stream| {
        let (other, place) = (device.stream()?, address(&stream.zeros::<u32>(LEN)?));
        let fresh = other.temporary::<u32>(LEN)?;
        assert_ne!(address(&fresh), place);
        stream.synchronize()?;
        assert_eq!(address(&other.temporary::<u32>(LEN)?), place);
        Ok(())
    })
}

fn the_pool_keeps_what_its_limit_allows(device: Device) -> Result {
    with_limit(device, 2 * BYTES, |stream| {
        drop([stream.zeros::<u32>(LEN)?, stream.zeros(LEN)?, stream.zeros(LEN)?]);
        assert_eq!(device.pooled_bytes(), 3 * BYTES);
        device.synchronize()?;
        assert_eq!(device.pooled_bytes(), 2 * BYTES);
        device.set_pool_limit(0);
        assert_eq!(device.pooled_bytes(), 0);
        Ok(())
    })
}

fn a_graph_owns_its_temporaries_and_uses_each_again(device: Device) -> Result {
    with_limit(device, 8 * BYTES, |stream| {
        let (mut items, mut places) = (stream.upload(&[2.0f32; LEN])?, Vec::new());
        let graph = stream.capture(CaptureMode::Global, || {
            (0..2).try_for_each(|_| {
                let mut squares = stream.temporary(LEN)?;
                places.push(address(&squares));
                first_kernel::square(&stream, Launch::over(LEN), &items, &mut squares)?;
                stream.copy(&squares, &mut items)
            })
        })?;
        assert_eq!(places[0], places[1]);
        let (executable, bystander) = (graph.instantiate()?, stream.upload(&[5.0f32; LEN])?);
        assert_ne!(address(&bystander), places[0]);
        device.set_pool_limit(0);
        for wanted in [16.0, 65536.0] {
            executable.launch(&stream)?;
            same(&stream.download(&items)?, [wanted; LEN]);
        }
        same(&stream.download(&bystander)?, [5.0; LEN]);
        Ok(())
    })
}

fn a_buffer_that_a_graph_reads_is_never_handed_out(device: Device) -> Result {
    with_limit(device, 8 * BYTES, |stream| {
        let (weights, mut output) = (stream.upload(&[3u32; LEN])?, stream.zeros(LEN)?);
        let graph = stream.capture(CaptureMode::ThreadLocal, || {
            stream.copy(&weights, &mut output)?;
            drop(weights);
            stream.fill(&mut stream.temporary::<u32>(LEN)?, 9)
        })?;
        let executable = graph.instantiate()?;
        stream.upload(&[4u32; LEN])?;
        (0..2).try_for_each(|_| executable.launch(&stream))?;
        same(&stream.download(&output)?, [3; LEN]);
        Ok(())
    })
}

fn a_block_does_not_pass_its_last_owners_failure_on(device: Device) -> Result {
    with_limit(device, 8 * BYTES, |stream| {
        let (short, mut output) = (stream.zeros::<f32>(1)?, stream.zeros(LEN)?);
        let (other, place) = (device.stream()?, address(&output));
        first_kernel::square(&stream, Launch::over(LEN), &short, &mut output)?;
        // Dropping it waits for the kernel, and leaves the panic for the stream.
        let mut pinned = device.pinned::<f32>(1)?;
        stream.copy(&short, &mut pinned)?;
        drop((pinned, output));
        let taken = other.zeros::<f32>(LEN)?;
        assert_eq!(address(&taken), place);
        other.synchronize()?;
        refused(stream.synchronize(), Code::Assert);
        Ok(())
    })
}

fn a_temporary_that_is_too_large_is_refused(device: Device) -> Result {
    refused(device.stream()?.temporary::<u64>(usize::MAX / 4), Code::OutOfMemory);
    Ok(())
}
