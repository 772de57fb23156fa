//! The forms for a wave and for a block, in a user's kernel.

use bytemuck::Zeroable;
use fastrand::Rng;
use ruddle::{Device, Launch, Result};
use ruddle_algorithm_tests::*;
use ruddle_device::Operation;
use ruddle_harness::Family;

use crate::data::affines;
use crate::properties;

pub fn cases(family: &mut Family) {
    properties!(family: each_thread_gets_its_part);
}

fn each_thread_gets_its_part(device: Device) -> Result {
    let (stream, size) = (device.stream()?, device.properties().wave_size as usize);
    let total = |items: &[Affine]| {
        items.iter().copied().reduce(|a, b| Compose.call((a, b))).unwrap_or(Affine::zeroed())
    };
    for threads in [1, 33, 64, 200, THREADS] {
        let items = affines(THREADS, &mut Rng::with_seed(threads as u64));
        let (input, mut scans, mut ranks) =
            (stream.upload(&items)?, stream.zeros(THREADS)?, stream.zeros(THREADS)?);
        levels(&stream, Launch::over(THREADS), &input, threads as u32, &mut scans, &mut ranks)?;
        let (scans, ranks) = (stream.download(&scans)?, stream.download(&ranks)?);
        let mut keys = Vec::from_iter(items.iter().map(|it| it.shift as i16));
        keys.sort_unstable();
        for own in 0..THREADS {
            let (lane, wave, has_value) =
                (own % size, &items[own / size * size..][..size], own < threads);
            let wanted = [
                total(&wave[..if lane < 20 { lane } else { 0 }]),
                total(&wave[..20]),
                total(&items[if has_value { 0 } else { own }..=own]),
                total(&if has_value { [&items[..1], &items[..own]].concat() } else { Vec::new() }),
                total(&items[..threads]),
            ];
            assert_eq!(scans[own], wanted, "thread {own} of {threads}");
            let odd = |items: &[Affine]| items.iter().filter(|it| it.shift % 2 == 1).count() as u32;
            let peers = |lanes: &[Affine]| {
                lanes.iter().filter(|it| (it.shift ^ items[own].shift) & 0xc3 == 0).count() as u32
            };
            let wanted = [
                odd(&wave[..lane]),
                odd(wave),
                odd(&items[..own]),
                odd(&items),
                peers(&wave[..lane]),
                peers(wave),
                keys[own] as u32,
            ];
            assert_eq!(ranks[own], wanted, "thread {own}");
        }
    }
    Ok(())
}
