//! The rates of `ruddle-algorithms`, beside CUB's.

use std::path::Path;

use anyhow::{Result, ensure};
use ruddle::{Buffer, Device, Pod, SliceMut, Stream};
use ruddle_algorithms::{self as ours, ByValue, Direction, Philox, Sum, Words};
use ruddle_bench_instances::Odd;

use super::bare::Handle;
use super::clock::{Clock, ratio};
use super::cub::Cub;
use crate::mean;
use crate::table::{cell, head};

/// The powers of two of the lengths, and that of a rehearsal.
const POWERS: [u32; 3] = [20, 24, 28];
const REHEARSAL: [u32; 1] = [13];

/// Each case's title, and CUB's function.
const CASES: [(Case, &str, &str); 7] = [
    (Case::Reduce, "Reduce", "reduce_u32"),
    (Case::Scan, "Scan", "scan_u32"),
    (Case::Select, "Select odd", "select_odd_u32"),
    (Case::Histogram, "Histogram of bytes", "histogram_u8"),
    (Case::Sort, "Sort u32", "sort_u32"),
    (Case::SortWide, "Sort u64", "sort_u64"),
    (Case::SortPairs, "Sort pairs", "sort_pairs_u32"),
];

#[derive(Clone, Copy, PartialEq)]
enum Case {
    Reduce,
    Scan,
    Select,
    Histogram,
    Sort,
    SortWide,
    SortPairs,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Data {
    Random,
    Sorted,
    Constant,
}

pub fn run(device: Device, clock: Clock, library: Option<&Path>) -> Result<()> {
    let (stream, cub) = (device.stream()?, library.map(|it| Cub::open(device, it)).transpose()?);
    for data in [Data::Random, Data::Sorted, Data::Constant] {
        head(
            &format!("Algorithms, on {data:?} data"),
            "Case | Items | G items/s | CUB's | Speed over CUB's",
        );
        let mut speeds = Vec::new();
        for power in if clock.is_running { &POWERS[..] } else { &REHEARSAL } {
            let mut bench = Bench::new(&stream, 1 << power)?;
            for (case, title, function) in CASES {
                bench.prepare(case, data)?;
                let times = bench.time(case, clock, cub.as_ref().map(|it| (it, function)))?;
                let rate = |time: Option<f64>| cell(time.map(|it| bench.len as f64 / it / 1e6), 1);
                let speed = ratio(times[1], times[0]);
                println!(
                    "| {title} | 2^{power} | {} | {} | {} |",
                    rate(times[0]),
                    rate(times[1]),
                    cell(speed, 2)
                );
                speeds.extend(speed);
            }
        }
        if let Some(least) = speeds.iter().copied().reduce(f64::min) {
            println!("\nGeometric mean: {:.3}; least: {least:.3}", mean(speeds));
        }
    }
    Ok(())
}

/// Each array has room for `len` items of eight bytes.
struct Bench<'a> {
    stream: &'a Stream,
    len: usize,
    input: Buffer<u32>,
    /// Ours, and CUB's.
    outputs: [Buffer<u32>; 2],
}

fn first<T: Pod>(words: &mut Buffer<u32>, len: usize) -> ruddle::Result<SliceMut<'_, T>> {
    words.slice_mut(..len * size_of::<T>() / size_of::<u32>()).cast()
}

impl<'a> Bench<'a> {
    fn new(stream: &'a Stream, len: usize) -> Result<Self> {
        let array = || stream.zeros(2 * len);
        Ok(Self { stream, len, input: array()?, outputs: [array()?, array()?] })
    }

    fn prepare(&mut self, case: Case, data: Data) -> Result<()> {
        let Self { stream, len, input, outputs } = self;
        outputs.iter_mut().try_for_each(|it| stream.fill(it, 0))?;
        ours::fill_random(stream, &mut Philox::new(2026), Words, &mut *input)?;
        match (data, case) {
            (Data::Random, _) => {}
            (Data::Constant, _) => stream.fill(&mut *input, 0x0707_0707)?,
            (Data::Sorted, Case::SortWide) => ours::sort(stream, first::<u64>(input, *len)?)?,
            (Data::Sorted, Case::Histogram) => {
                let mut bytes = first::<u8>(input, *len)?;
                let mut runs = (0..=u8::MAX).zip((0..).step_by(*len / 256));
                runs.try_for_each(|(byte, at)| {
                    stream.fill(bytes.slice_mut(at..at + *len / 256), byte)
                })?;
            }
            (Data::Sorted, _) => ours::sort(stream, input.slice_mut(..*len))?,
        }
        Ok(stream.synchronize()?)
    }

    /// Returns the result of one item, if the case has one.
    fn queue(
        &mut self,
        case: Case,
        values: &mut Buffer<u32>,
    ) -> ruddle::Result<Option<Buffer<u32>>> {
        let Self { stream, len, input, outputs: [output, _] } = self;
        let (len, words, up) = (*len, input.slice(..*len), Direction::Ascending);
        match case {
            Case::Reduce => return ours::sum(stream, words).map(Some),
            Case::Scan => ours::inclusive_scan(stream, words, Sum, output.slice_mut(..len))?,
            Case::Select => _ = ours::filter(stream, words, Odd, output)?,
            Case::Histogram => ours::histogram(
                stream,
                words.slice(..len / 4).cast::<u8>()?,
                ByValue,
                first(output, 256)?,
            )?,
            Case::Sort => ours::sort_into(stream, words, up, output.slice_mut(..len))?,
            Case::SortWide => {
                ours::sort_into(stream, input.slice(..).cast::<u64>()?, up, first(output, len)?)?
            }
            Case::SortPairs => ours::sort_pairs_into(
                stream,
                words,
                input.slice(len..),
                up,
                output.slice_mut(..len),
                values,
            )?,
        }
        Ok(None)
    }

    /// The milliseconds of ours and of CUB's. It fails unless both give the same result.
    fn time(
        &mut self,
        case: Case,
        clock: Clock,
        cub: Option<(&Cub, &str)>,
    ) -> Result<[Option<f64>; 2]> {
        let (stream, len, mut count) = (self.stream, self.len, self.stream.zeros::<u32>(1)?);
        let at = |array: &Buffer<u32>, first: usize| -> Handle {
            array.slice(first..).as_ptr().cast_mut().cast()
        };
        let mut arrays = vec![at(&self.input, 0), at(&self.outputs[1], 0)];
        match case {
            Case::Select => arrays.push(count.slice_mut(..).as_mut_ptr().cast()),
            Case::SortPairs => arrays.extend([at(&self.input, len), at(&self.outputs[1], len)]),
            _ => {}
        }
        // SAFETY: these are the function's arrays, and each side waits before the other begins.
        let plan = cub
            .map(|(cub, function)| unsafe { cub.plan(stream, function, arrays, len) })
            .transpose()?;
        let (mut values, mut result) = (stream.zeros(len)?, None);
        let times = clock.compare(1 + usize::from(plan.is_some()), |side, times| {
            match plan.as_ref().filter(|_| side == 1) {
                Some(plan) => plan.run(times),
                None => {
                    for _ in 0..times {
                        result = self.queue(case, &mut values)?;
                    }
                    Ok(stream.synchronize()?)
                }
            }
        })?;
        if plan.is_some() {
            let output = &mut self.outputs[0];
            match (case, result) {
                (_, Some(result)) => stream.copy(&result, output.slice_mut(..1))?,
                (Case::SortPairs, _) => stream.copy(&values, output.slice_mut(len..))?,
                _ => {}
            }
            self.compare(case)?;
        }
        Ok([times[0], times.get(1).copied().flatten()])
    }

    fn compare(&self, case: Case) -> Result<()> {
        let [ours, theirs] = &self.outputs;
        let agree = if case == Case::Histogram {
            // Our counts have 64 bits.
            let ours = self.stream.download(ours.slice(..512))?.into_iter().step_by(2);
            ours.eq(self.stream.download(theirs.slice(..256))?)
        } else {
            let words = if matches!(case, Case::SortWide | Case::SortPairs) {
                ours.len()
            } else {
                self.len
            };
            self.stream.download(ours.slice(..words))?
                == self.stream.download(theirs.slice(..words))?
        };
        ensure!(agree, "the results differ from CUB's");
        Ok(())
    }
}
