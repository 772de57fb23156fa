//! What holds for all of the algorithms together.

use fastrand::Rng;
use ruddle::{CaptureMode, Device, Result};
use ruddle_algorithm_tests::*;
use ruddle_algorithms::*;
use ruddle_bench_instances::Odd;
use ruddle_harness::{Family, same};

use crate::data::*;
use crate::properties;

pub fn cases(family: &mut Family) {
    properties!(family: a_graph_of_them_replays_on_new_input);
    let is_roomy =
        !family.device.properties().emulated && family.device.properties().memory_bytes > 60 << 30;
    family.case_unless(
        (!is_roomy).then_some("needs a real GPU with 60 GiB"),
        "lengths_go_beyond_32_bits",
        lengths_go_beyond_32_bits,
    );
}

fn a_graph_of_them_replays_on_new_input(device: Device) -> Result {
    const LEN: usize = 13_001;
    let stream = device.stream()?;
    let (mut input, mut counts, mut results) = (stream.zeros::<u32>(LEN)?, stream.zeros(64)?, None);
    let graph = stream.capture(CaptureMode::Global, || {
        let (mut sorted, mut sums) = (stream.temporary(LEN)?, stream.temporary(LEN)?);
        histogram(&stream, &input, ByValue, &mut counts)?;
        sort_into(&stream, &input, Direction::Ascending, &mut sorted)?;
        inclusive_scan(&stream, &sorted, Sum, &mut sums)?;
        results = Some((sum(&stream, &sums)?, dedup(&stream, &input, Equal, &mut sorted)?));
        Ok(())
    })?;
    let (executable, (total, distinct)) = (graph.instantiate()?, results.unwrap());
    for seed in 0..2 {
        let mut random = Rng::with_seed(seed);
        let mut items = many(LEN, || random.u32(..64));
        stream.write(&items, &mut input)?;
        executable.launch(&stream)?;
        same(
            &stream.download(&counts)?,
            (0..64).map(|bin| items.iter().filter(|&&it| it == bin).count() as u64),
        );
        assert_eq!(stream.download(&distinct)?, [items.chunk_by(u32::eq).count() as u64]);
        items.sort_unstable();
        assert_eq!(
            stream.download(&total)?,
            [running(items, |a, b| a + b).into_iter().fold(0, u32::wrapping_add)]
        );
    }
    Ok(())
}

/// The items are their own places, modulo 2³², so each result is known without a copy on the host.
fn lengths_go_beyond_32_bits(device: Device) -> Result {
    const WRAP: usize = 1 << 32;
    const MORE: usize = 100_001;
    let stream = device.stream()?;
    let (mut other, mut items) =
        (stream.temporary::<u32>(WRAP + MORE)?, stream.temporary(WRAP + MORE)?);
    let at = |buffer: &ruddle::Buffer<u32>, place: usize| {
        Ok::<_, ruddle::Error>(stream.download(buffer.slice(place..=place))?[0])
    };
    stream.fill(&mut other, 0)?;
    map_in_place(&stream, &mut other, Flip { mask: 1 })?;
    exclusive_scan(&stream, &other, 0, Sum, &mut items)?;
    assert_eq!([at(&items, WRAP - 1)?, at(&items, WRAP + MORE - 1)?], [u32::MAX, MORE as u32 - 1]);
    assert_eq!(one(&stream, sum(&stream, &other))?, MORE as u32);
    assert_eq!(one(&stream, argmin(&stream, items.slice(1..)))?.index(), WRAP - 1);
    let mut counts = stream.temporary(2)?;
    histogram(&stream, &other, ByValue, &mut counts)?;
    assert_eq!(stream.download(&counts)?, [0, (WRAP + MORE) as u64]);
    let mut firsts = stream.temporary(2)?;
    assert_eq!(one(&stream, run_lengths(&stream, &other, Equal, &mut firsts, &mut counts))?, 1);
    assert_eq!(stream.download(&counts)?[0], (WRAP + MORE) as u64);

    assert_eq!(one(&stream, filter(&stream, &items, Odd, &mut other))?, ((WRAP + MORE) / 2) as u64);
    assert_eq!(at(&other, (WRAP + MORE) / 2 - 1)?, MORE as u32 - 2);
    assert_eq!(one(&stream, dedup(&stream, &items, Equal, &mut other))?, (WRAP + MORE) as u64);
    assert_eq!(at(&other, WRAP + 7)?, 7);

    sort_into(&stream, &items, Direction::Ascending, &mut other)?;
    // Each number below `MORE` is there twice, and each other once.
    assert_eq!(one(&stream, dedup(&stream, &other, Equal, &mut items))?, WRAP as u64);
    for place in (2 * MORE..WRAP + MORE).step_by(7_654_321).chain([WRAP + MORE - 1]) {
        assert_eq!(at(&other, place)? as usize, place - MORE);
    }
    drop((items, other));
    device.set_pool_limit(0);
    Ok(())
}
