//! The emulator's counters, against values that follow from the kernels' source.

use ruddle::{Device, Launch, Result};
use ruddle_harness::{Family, reopen};
use ruddle_tests::{gather_strided, share_strided};

pub fn cases(family: &mut Family) {
    crate::cases! { family unless needs_emulation:
        a_stride_spreads_an_access_over_lines,
        a_stride_decides_the_bank_conflicts,
    }
}

const THREADS: u64 = 1024;

fn a_stride_spreads_an_access_over_lines(device: Device) -> Result {
    let stream = reopen(device, |it| it.counters = true)?.stream()?;
    let (from, mut to) =
        (stream.zeros::<u32>(64 * THREADS as usize)?, stream.zeros(THREADS as usize)?);
    let strides = [0, 1, 2, 8, 64];
    for stride in strides {
        gather_strided(&stream, Launch::new(4, 256), &from, &mut to, stride as usize)?;
    }
    let all = stream.take_counters()?;
    assert_eq!((all.len(), stream.take_counters()?.len()), (strides.len(), 0));
    let line = if device.properties().processor() == "gfx90a" { 64 } else { 128 };
    let waves = THREADS / u64::from(device.properties().wave_size);
    for (counters, stride) in all.iter().zip(strides) {
        assert_eq!((counters.kernel.as_str(), counters.waves), ("gather_strided", waves));
        let global = counters.global;
        assert_eq!((global.accesses, counters.instructions.vector_memory), (2 * waves, 2 * waves));
        assert_eq!([global.bytes_read, global.bytes_written], [4 * THREADS; 2]);
        let loaded = (4 * THREADS * stride / line).clamp(waves, THREADS);
        assert_eq!(counters.cache_lines, loaded + 4 * THREADS / line, "stride {stride}");
        assert_eq!((counters.shared.accesses, counters.bank_conflicts), (0, 0));
    }
    Ok(())
}

fn a_stride_decides_the_bank_conflicts(device: Device) -> Result {
    let stream = reopen(device, |it| it.counters = true)?.stream()?;
    let mut out = stream.zeros(THREADS as usize)?;
    // gfx950 loads for 64 lanes at once, from twice the banks.
    let loaded_together = if device.properties().processor() == "gfx950" { 64 } else { 32 };
    // With the number of words that a phase has in the fullest bank.
    for (stride, ways) in [(0, 1), (1, 1), (2, 2), (3, 1), (12, 4), (32, 32), (33, 1)] {
        let launch = Launch::new(4, 256).shared_bytes(4 * 256 * 33);
        share_strided(&stream, launch, &mut out, stride)?;
        let counters = &stream.take_counters()?[0];
        let phases = THREADS / 32 + THREADS / loaded_together;
        assert_eq!(counters.bank_conflicts, phases * (ways - 1), "stride {stride}");
        assert_eq!([counters.shared.bytes_read, counters.shared.bytes_written], [4 * THREADS; 2]);
    }
    Ok(())
}
