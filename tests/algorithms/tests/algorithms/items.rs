//! Maps, searches and histograms.

use ruddle::{Device, Result};
use ruddle_algorithm_tests::*;
use ruddle_algorithms::table::{BLOCK, HISTOGRAM_COUNTERS, MAP_ITEMS};
use ruddle_algorithms::*;
use ruddle_harness::{Family, same};

use crate::data::*;
use crate::properties;

pub fn cases(family: &mut Family) {
    properties!(family: maps_use_their_captures, searches_agree_with_partition_point, histograms_count_what_has_a_bin);
}

fn maps_use_their_captures(device: Device) -> Result {
    let (stream, rescale) = (device.stream()?, Rescale { shift: 3, scale: -0.25 });
    for (len, mut random) in lengths(device, BLOCK * MAP_ITEMS) {
        let (items, others) = (many(len, || random.u32(..)), many(len, || random.u32(..)));
        let (left, right) = (stream.upload(&items)?, stream.upload(&others)?);
        let (mut scaled, mut sums) = (stream.temporary(len)?, stream.temporary(len)?);
        let wanted = || items.iter().map(|item| f64::from(item / 8) / -4.0);
        map(&stream, &left, rescale, &mut scaled)?;
        same(&stream.download(&scaled)?, wanted());
        assert_eq!(
            one(&stream, map_fold(&stream, &left, rescale, -1e30, Max))?,
            wanted().fold(-1e30, f64::max)
        );

        zip(&stream, &left, &right, Sum, &mut sums)?;
        map_in_place(&stream, &mut sums, Flip { mask: !0 })?;
        same(&stream.download(&sums)?, items.iter().zip(&others).map(|(a, b)| !a.wrapping_add(*b)));
    }
    Ok(())
}

fn searches_agree_with_partition_point(device: Device) -> Result {
    let stream = device.stream()?;
    for (len, mut random) in lengths(device, BLOCK) {
        let mut items = floats(len, &mut random);
        items.sort_by(f32::total_cmp);
        let needles =
            [floats(300, &mut random), items.iter().copied().step_by(len / 100 + 1).collect()]
                .concat();
        let (sorted, sought, mut places) =
            (stream.upload(&items)?, stream.upload(&needles)?, stream.temporary(needles.len())?);
        let lower = |needle: &f32| items.partition_point(|it| it.total_cmp(needle).is_lt()) as u64;
        lower_bound(&stream, &sorted, &sought, Ascending, &mut places)?;
        same(&stream.download(&places)?, needles.iter().map(lower));
        upper_bound(&stream, &sorted, &sought, Ascending, &mut places)?;
        let upper = |needle| items.partition_point(|it| it.total_cmp(needle).is_le()) as u64;
        same(&stream.download(&places)?, needles.iter().map(upper));
        binary_search(&stream, &sorted, &sought, Ascending, &mut places)?;
        let found = |needle| {
            items
                .binary_search_by(|it| it.total_cmp(needle))
                .map_or_else(|it| !it as u64, |_| lower(needle))
        };
        same(&stream.download(&places)?, needles.iter().map(found));
    }
    let (words, mut places) = (stream.upload(&[1u32, 5, 5, 9])?, stream.temporary(4)?);
    upper_bound::<_, _, Second>(&stream, &words, &words, Ascending, &mut places)?;
    assert_eq!(stream.download(&places)?, [1, 3, 3, 4]);
    Ok(())
}

fn tally(bins: usize, items: impl IntoIterator<Item = usize>) -> Vec<u64> {
    let mut counts = vec![0; bins];
    items.into_iter().filter(|&bin| bin < bins).for_each(|bin| counts[bin] += 1);
    counts
}

fn histograms_count_what_has_a_bin(device: Device) -> Result {
    let stream = device.stream()?;
    for (len, mut random) in lengths(device, 2048) {
        let words = Vec::from_iter(skewed(len + 1, &mut random).into_iter().map(|it| it % 9001));
        let input = stream.upload(&words)?;
        for bins in [0, 1, 300, HISTOGRAM_COUNTERS, HISTOGRAM_COUNTERS + 1] {
            let mut counts = stream.upload(&vec![9; bins])?;
            histogram(&stream, input.slice(1..), ByValue, &mut counts)?;
            same(&stream.download(&counts)?, tally(bins, words[1..].iter().map(|&it| it as usize)));
        }
        let mut counts = stream.temporary(256)?;
        histogram(&stream, input.slice(..).cast::<u8>()?.slice(3..), ByValue, &mut counts)?;
        let bytes = words.iter().flat_map(|it| it.to_le_bytes()).skip(3);
        same(&stream.download(&counts)?, tally(256, bytes.map(usize::from)));

        let items = floats(len, &mut random);
        histogram(
            &stream,
            &stream.upload(&items)?,
            Even { low: -64.0, high: 64.0, bins: 256 },
            &mut counts,
        )?;
        let inside = items.iter().filter(|it| (-64.0..64.0).contains(*it));
        same(
            &stream.download(&counts)?,
            tally(256, inside.map(|it| ((it * 2.0).floor() + 128.0) as usize)),
        );
    }
    Ok(())
}
