//! Fills with items of any size.

use ruddle::{CaptureMode, Device, Pod, Result, SliceMut, Stream};
use ruddle_harness::{Family, same};

use crate::cases;

pub fn cases(family: &mut Family) {
    cases!(family: any_item_fills_just_its_slice, a_captured_fill_of_host_memory_is_replayed);
}

/// Fills `len` items from byte `start` on, among bytes that must stay.
fn check<const N: usize>(stream: &Stream, item: [u8; N], start: usize, len: usize) -> Result
where
    [u8; N]: Pod,
{
    const AROUND: u8 = 0xa5;
    let end = start + N * len;
    let mut bytes = stream.upload(&vec![AROUND; end + 5])?;
    stream.fill(bytes.slice_mut(start..end).cast()?, item)?;
    let wanted = |at| if (start..end).contains(&at) { item[(at - start) % N] } else { AROUND };
    same(&stream.download(&bytes)?, (0..end + 5).map(wanted));
    Ok(())
}

fn any_item_fills_just_its_slice(device: Device) -> Result {
    let stream = device.stream()?;
    for (start, len) in [(0, 0), (0, 1), (1, 2), (2, 7), (3, 64), (4, 1001)] {
        check(&stream, [1, 2], start, len)?;
        check(&stream, [1, 2, 3], start, len)?;
        check(&stream, [1, 2, 3, 4], start, len)?;
        check(&stream, [1, 2, 1, 2, 1, 2], start, len)?;
        check(&stream, 0.1f64.to_le_bytes(), start, len)?;
        check(&stream, [0, 0, 0, 0, 0, 0, 0, 0, 7, 7, 7, 7], start, len)?;
        check(&stream, [9; 16], start, len)?;
    }
    let mut doubles = stream.zeros(3)?;
    device.fill(&mut doubles, -2.5f64)?;
    assert_eq!(stream.download(&doubles)?, [-2.5; 3]);
    Ok(())
}

fn a_captured_fill_of_host_memory_is_replayed(device: Device) -> Result {
    let (stream, mut items) = (device.stream()?, device.pinned::<[u32; 3]>(100)?);
    let fill = |items: SliceMut<_>, item| stream.fill(items, item);
    let executable = stream
        .capture(CaptureMode::Relaxed, || fill((&mut items).into(), [1, 2, 3]))?
        .instantiate()?;
    for _ in 0..2 {
        fill((&mut items).into(), [4, 5, 6])?;
        assert_eq!(*items.read()?, [[4, 5, 6]; 100]);
        executable.launch(&stream)?;
        assert_eq!(*items.read()?, [[1, 2, 3]; 100]);
    }
    Ok(())
}
