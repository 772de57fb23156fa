//! Transforms out of place, against the vendor's library and against a copy.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use ruddle::{Buffer, Device, Launch, Stream};
use ruddle_fft::{Complex, Element, Problem};
use ruddle_harness::{Kind, Norms, spectrum};
use ruddle_samples::{BLOCK, distance, noise};

use super::chart::Bar;
use super::clock::{Clock, ratio};
use super::vendor::Vendor;
use crate::mean;
use crate::shapes::{HEADLINE, LENGTHS, Shape, batched, name};
use crate::table::{cell, head};

/// rustfft takes too long over more points than this, so such a transform is held only to the vendor's, if there is one.
const REFERENCE_POINTS: usize = 1 << 24;
/// A rehearsal leaves out the shapes of more points than this.
const REHEARSED_POINTS: usize = 1 << 16;

pub struct Bench {
    stream: Stream,
    clock: Clock,
    vendor: Option<Vendor>,
    /// Whether it times the inverse real transforms, in place of the forward ones.
    is_inverse: bool,
}

/// `f32` or `f64`.
trait Number: Element<Real = Self> + Into<f64> {
    fn fill(stream: &Stream, items: &mut Buffer<Self>) -> ruddle::Result;
    /// The squares of the L2 norms of the difference and of `wanted`.
    fn squares(
        stream: &Stream,
        got: &Buffer<Self>,
        wanted: &Buffer<Self>,
    ) -> ruddle::Result<Vec<f64>>;
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Number for $number {
            fn fill(stream: &Stream, items: &mut Buffer<Self>) -> ruddle::Result {
                noise::<Self>(stream, Launch::over(items.len()), items)
            }

            fn squares(stream: &Stream, got: &Buffer<Self>, wanted: &Buffer<Self>) -> ruddle::Result<Vec<f64>> {
                let squares = stream.zeros::<f64>(2)?;
                distance::<Self>(stream, Launch::new(1024, BLOCK), got, wanted, &squares)?;
                stream.download(&squares)
            }
        }
    )*};
}
numbers!(f32, f64);

impl Bench {
    pub fn new(
        device: Device,
        clock: Clock,
        library: Option<&Path>,
        is_inverse: bool,
    ) -> Result<Self> {
        let vendor = Vendor::open(device, library)?;
        match &vendor {
            Some(vendor) => {
                println!("\nThe vendor's FFT is {}, version {}.", vendor.name, vendor.version)
            }
            None => println!("\nNeither cuFFT nor hipFFT was found; `--fft-library` names one."),
        }
        Ok(Self { stream: device.stream()?, clock, vendor, is_inverse })
    }

    pub fn headline(&self) -> Result<Vec<Bar>> {
        self.table("FFT", &HEADLINE)
    }

    pub fn lengths(&self) -> Result<Vec<Bar>> {
        self.table("FFT of other lengths", &LENGTHS)
    }

    pub fn named(&self, shapes: &[Box<[usize]>]) -> Result<Vec<Bar>> {
        self.table(
            "FFT of the shapes that were named",
            &Vec::from_iter(shapes.iter().map(|it| batched(it))),
        )
    }

    fn table(&self, title: &str, shapes: &[Shape]) -> Result<Vec<Bar>> {
        head(
            title,
            "Shape × batch | Input | Ruddle, ms | Vendor, ms | Speed | Unfused, ms | Time ÷ a copy",
        );
        let mut bars = Vec::new();
        for &(lengths, batch) in shapes {
            if !self.clock.is_running && lengths.iter().product::<usize>() > REHEARSED_POINTS {
                continue;
            }
            let batch = if self.clock.is_running { batch } else { 2 };
            let size = format!("{} × {batch}", name(lengths));
            let rows = match self.is_inverse {
                false => vec![
                    ("complex f32", self.measure::<f32, Complex<f32>>(lengths, batch)?),
                    ("complex f64", self.measure::<f64, Complex<f64>>(lengths, batch)?),
                    ("real f32", self.measure::<f32, f32>(lengths, batch)?),
                    ("real f64", self.measure::<f64, f64>(lengths, batch)?),
                ],
                true => vec![
                    ("spectrum of real f32", self.measure_inverse::<f32>(lengths, batch)?),
                    ("spectrum of real f64", self.measure_inverse::<f64>(lengths, batch)?),
                ],
            };
            for (input, times) in rows {
                let [ours, unfused, copy, vendor] =
                    [0, 1, 2, 3].map(|side| times.get(side).copied().flatten());
                let speed = ratio(vendor, ours);
                let cells = [
                    cell(ours, 3),
                    cell(vendor, 3),
                    cell(speed, 2),
                    cell(unfused, 3),
                    cell(ratio(ours, copy), 2),
                ];
                println!("| {size} | {input} | {} |", cells.join(" | "));
                let (group, name) = ("FFT against the vendor's", format!("{size}, {input}"));
                bars.extend(speed.map(|speed| Bar { group, name, speed }));
            }
        }
        summarise("this table", &bars);
        Ok(bars)
    }

    /// The times of our plan, of that with no passes fused, of a copy of the spectrum, and of the vendor's.
    fn measure<T: Number, I: Element<Real = T>>(
        &self,
        lengths: &[usize],
        batch: usize,
    ) -> Result<Vec<Option<f64>>>
    where
        Complex<T>: Element<Real = T>,
    {
        let (stream, is_real, is_double) =
            (&self.stream, size_of::<I>() == size_of::<T>(), size_of::<T>() == 8);
        let kind = if is_real { Kind::FromReal } else { Kind::Forward };
        let problem = Problem::new(stream.device(), lengths).batch(batch);
        let mut plans = [problem.forward::<I>()?, problem.clone().unfused().forward::<I>()?];
        let theirs =
            self.vendor.as_ref().map(|it| it.plan(lengths, batch, kind, is_double)).transpose()?;
        let (points, reals) = (
            lengths.iter().product::<usize>(),
            2 * plans[0].outputs().map(|it| it.1).sum::<usize>(),
        );
        let mut input = stream.zeros::<T>(batch * points * size_of::<I>() / size_of::<T>())?;
        let (mut output, mut other) = (stream.zeros::<T>(reals)?, stream.zeros::<T>(reals)?);
        T::fill(stream, &mut input)?;

        let mut run = |side: usize, times, output: &mut Buffer<T>, other: &Buffer<T>| {
            if let (3, Some(theirs)) = (side, &theirs) {
                stream.synchronize()?;
                let (from, to) = (input.slice(..).as_ptr(), output.slice_mut(..).as_mut_ptr());
                // SAFETY: the plan has these sizes, and the stream that uses the arrays is idle.
                return unsafe { theirs.run(from.cast(), to.cast(), times) };
            }
            (0..times).try_for_each(|_| match plans.get_mut(side) {
                Some(plan) => {
                    plan.execute(stream, [input.slice(..).cast()?], [output.slice_mut(..).cast()?])
                }
                None => stream.copy(other, &mut *output),
            })?;
            Ok(stream.synchronize()?)
        };
        let sides = 3 + usize::from(theirs.is_some());
        let times =
            self.clock.compare(sides, |side, times| run(side, times, &mut output, &other))?;

        // The last transform is held to rustfft, and the whole batch to the other sides.
        stream.fill_bytes(&mut other, 0xff)?;
        run(0, 1, &mut other, &output)?;
        let last = |all: &Buffer<T>| {
            let items = stream.download(all.slice(all.len() - all.len() / batch..));
            items.map(|items| items.into_iter().map(Into::into).collect::<Vec<f64>>())
        };
        let mut norms = Norms::default();
        if points <= REFERENCE_POINTS || theirs.is_none() {
            norms.add(last(&other)?.into_iter(), &spectrum(last(&input)?, lengths, kind));
            let checked = norms.check(is_double, points);
            checked.map_err(|errors| anyhow!("the transform of {lengths:?} has {errors}"))?;
        }
        for side in [1, 3].into_iter().filter(|&side| side < sides) {
            stream.fill_bytes(&mut output, 0xff)?;
            run(side, 1, &mut output, &other)?;
            self.check_agreement(&other, &output, lengths)?;
        }
        Ok(times)
    }

    /// The same for the inverse of a real transform. Each side must give back the signal.
    fn measure_inverse<T: Number>(
        &self,
        lengths: &[usize],
        batch: usize,
    ) -> Result<Vec<Option<f64>>>
    where
        Complex<T>: Element<Real = T>,
    {
        let (stream, points) = (&self.stream, lengths.iter().product::<usize>());
        let problem = Problem::new(stream.device(), lengths).batch(batch);
        let mut plans = [problem.inverse::<T>()?, problem.clone().unfused().inverse::<T>()?];
        let plan = |it| Vendor::plan(it, lengths, batch, Kind::ToReal, size_of::<T>() == 8);
        let theirs = self.vendor.as_ref().map(plan).transpose()?;
        let (mut signal, mut output) =
            (stream.zeros(batch * points)?, stream.zeros(batch * points)?);
        let items = plans[0].inputs().map(|it| it.1).sum();
        let (mut input, mut spare) = (stream.zeros::<Complex<T>>(items)?, stream.zeros(items)?);
        T::fill(stream, &mut signal)?;
        problem.scale(1.0 / points as f64).forward::<T>()?.execute(
            stream,
            [&signal],
            [&mut input],
        )?;

        let mut run =
            |side: usize, times, output: &mut Buffer<T>, spare: &mut Buffer<Complex<T>>| {
                if let (3, Some(theirs)) = (side, &theirs) {
                    stream.synchronize()?;
                    let (from, to) =
                        (spare.slice_mut(..).as_mut_ptr(), output.slice_mut(..).as_mut_ptr());
                    // SAFETY: the plan has these sizes, and the stream that uses the arrays is idle.
                    return unsafe { theirs.run(from.cast(), to.cast(), times) };
                }
                (0..times).try_for_each(|_| match plans.get_mut(side) {
                    Some(plan) => plan.execute(stream, [&input], [&mut *output]),
                    None => stream.copy(&input, &mut *spare),
                })?;
                Ok(stream.synchronize()?)
            };
        let sides = 3 + usize::from(theirs.is_some());
        let times =
            self.clock.compare(sides, |side, times| run(side, times, &mut output, &mut spare))?;
        // The copy mends the vendor's input before its turn.
        for side in 0..sides {
            stream.fill_bytes(&mut output, 0xff)?;
            run(side, 1, &mut output, &mut spare)?;
            if side != 2 {
                self.check_agreement(&output, &signal, lengths)?;
            }
        }
        Ok(times)
    }

    fn check_agreement<T: Number>(
        &self,
        got: &Buffer<T>,
        wanted: &Buffer<T>,
        lengths: &[usize],
    ) -> Result<()> {
        let squares = T::squares(&self.stream, got, wanted)?;
        let apart = (squares[0] / squares[1]).sqrt();
        let most = Norms::l2_bound(size_of::<T>() == 8, lengths.iter().product());
        ensure!(apart < most, "two results for {lengths:?} are {apart:.2e} apart");
        Ok(())
    }
}

/// Prints the mean and the least of these speeds, if there are any.
pub fn summarise<'a>(what: &str, bars: impl IntoIterator<Item = &'a Bar>) {
    let speeds = Vec::from_iter(bars.into_iter().map(|it| it.speed));
    if let Some(least) = speeds.iter().copied().reduce(f64::min) {
        println!(
            "\nGeometric mean of the speeds in {what}: {:.3}. The least: {least:.2}",
            mean(speeds)
        );
    }
}
