//! Strides, a choice of axes and a scale, against rustfft along one axis at a time.

use fastrand::Rng;
use ruddle::{Device, Result};
use ruddle_fft::{Complex, Element, Plan, Problem};
use ruddle_harness::{Family, Kind, Norms, cases, spectrum};

/// What lies between the elements.
const GAP: f64 = -7.0;

pub fn cases(family: &mut Family) {
    cases!(family:
        any_axes_work_with_any_strides,
        long_axes_work_with_strides,
        short_lengths_are_scaled,
        any_axes_work_in_bricks,
        the_frames_of_an_input_may_overlap,
    );
}

/// A transform in `f64`. Its batch is its first length, and its first stride is the distance.
#[derive(Debug)]
struct Case {
    lengths: Vec<usize>,
    axes: Vec<usize>,
    kind: Kind,
    scale: f64,
    strides: Option<[Vec<usize>; 2]>,
    in_place: bool,
}

/// The offset of each element, in row-major order.
fn offsets(shape: &[usize], strides: &[usize]) -> Vec<usize> {
    shape.iter().zip(strides).fold(vec![0], |all, (&len, stride)| {
        all.iter().flat_map(|start| (0..len).map(move |at| start + at * stride)).collect()
    })
}

fn packed(shape: &[usize]) -> Vec<usize> {
    (1..=shape.len()).map(|at| shape[at..].iter().product()).collect()
}

/// Strides that nest in any order, with gaps or none. `innermost` has a stride of 1.
fn any_strides(rng: &mut Rng, shape: &[usize], innermost: Option<usize>) -> Vec<usize> {
    let (mut order, mut strides, mut span) = (Vec::from_iter(0..shape.len()), shape.to_vec(), 1);
    rng.shuffle(&mut order);
    order.sort_by_key(|&it| Some(it) != innermost);
    for at in order {
        strides[at] = span + if Some(at) == innermost { 0 } else { [0, 0, 1, 2][rng.usize(..4)] };
        span = strides[at] * shape[at];
    }
    strides
}

impl Case {
    fn new(rng: &mut Rng, lengths: Vec<usize>) -> Self {
        let chosen = rng.usize(1..1 << (lengths.len() - 1));
        let axes = (1..lengths.len()).filter(|axis| chosen >> (axis - 1) & 1 == 1).collect();
        let (kind, scale) = (Kind::ALL[rng.usize(..4)], [1.0, -0.3][rng.usize(..2)]);
        Self { lengths, axes, kind, scale, strides: None, in_place: false }
    }

    fn with_any_strides(self, rng: &mut Rng) -> Self {
        let (in_place, axis) = (rng.usize(..3) == 0, self.last_axis());
        let is_real = [0, 1].map(|end| self.parts(end) == 1);
        let innermost = (is_real.contains(&true) && (in_place || rng.bool())).then_some(axis);
        let mut strides = [0, 1].map(|end| any_strides(rng, &self.shape(end), innermost));
        if in_place {
            let complex = strides[usize::from(is_real[0])].clone();
            let real = (0..complex.len()).map(|at| if at == axis { 1 } else { 2 * complex[at] });
            strides = is_real.map(|it| if it { real.clone().collect() } else { complex.clone() });
        }
        Self { strides: Some(strides), in_place, ..self }
    }

    fn last_axis(&self) -> usize {
        self.axes[self.axes.len() - 1]
    }

    /// The real numbers in an element of the input, at `end` 0, or of the output.
    fn parts(&self, end: usize) -> usize {
        if self.kind == [Kind::FromReal, Kind::ToReal][end] { 1 } else { 2 }
    }

    fn shape(&self, end: usize) -> Vec<usize> {
        let mut shape = self.lengths.clone();
        if self.parts(1 - end) == 1 {
            shape[self.last_axis()] = shape[self.last_axis()] / 2 + 1;
        }
        shape
    }

    /// Where each real number of one side is, in the only buffer or in all bricks one after another.
    fn places(&self, end: usize, bricks: &[(std::ops::Range<usize>, usize)]) -> Vec<usize> {
        let (shape, parts) = (self.shape(end), self.parts(end));
        let elements = match &self.strides {
            Some(strides) => offsets(&shape, &strides[end]),
            None => {
                let row: usize = shape[2..].iter().product();
                let of_rows = |batch| {
                    bricks.iter().flat_map(move |(rows, _)| {
                        let start = (self.lengths[0] * rows.start + batch * rows.len()) * row;
                        start..start + rows.len() * row
                    })
                };
                (0..self.lengths[0]).flat_map(of_rows).collect()
            }
        };
        elements.into_iter().flat_map(|it| it * parts..(it + 1) * parts).collect()
    }

    /// The packed transform of a packed `signal`, forward unless the kind is the complex inverse.
    fn reference(&self, signal: &[f64], is_real: bool) -> Vec<f64> {
        let mut data = match is_real {
            true => signal.iter().map(Complex::from).collect(),
            false => bytemuck::cast_slice::<_, Complex<f64>>(signal).to_vec(),
        };
        let kind = if self.kind == Kind::Inverse { Kind::Inverse } else { Kind::Forward };
        for &axis in &self.axes {
            let (mut shape, mut strides) = (self.lengths.clone(), packed(&self.lengths));
            shape[axis..].rotate_left(1);
            strides[axis..].rotate_left(1);
            let order = offsets(&shape, &strides);
            let sequences = order.iter().flat_map(|&it| [data[it].re, data[it].im]).collect();
            let results = spectrum(sequences, &[self.lengths[axis]], kind);
            order.iter().zip(bytemuck::cast_slice(&results)).for_each(|(&it, z)| data[it] = *z);
        }
        let kept =
            offsets(&self.shape(usize::from(self.kind != Kind::ToReal)), &packed(&self.lengths));
        kept.into_iter().flat_map(|it| [data[it].re, data[it].im]).collect()
    }

    fn check(&self, device: Device, devices: &[Device]) -> Result {
        let axes = Vec::from_iter(self.axes.iter().map(|it| it - 1));
        let problem = Problem::new(device, &self.lengths[1..]).batch(self.lengths[0]);
        let problem = problem.axes(&axes).scale(self.scale);
        let problem = match &self.strides {
            Some([from, to]) => {
                problem.input_strides(&from[1..], from[0]).output_strides(&to[1..], to[0])
            }
            None => problem.split_input(devices).split_output(&devices[1..]),
        };
        match self.kind {
            Kind::Forward => self.run(device, problem.forward::<Complex<f64>>()?),
            Kind::Inverse => self.run(device, problem.inverse::<Complex<f64>>()?),
            Kind::FromReal => self.run(device, problem.forward::<f64>()?),
            Kind::ToReal => self.run(device, problem.inverse::<f64>()?),
        }
    }

    fn run<I: Element<Real = f64>, O: Element<Real = f64>>(
        &self,
        device: Device,
        mut plan: Plan<I, O>,
    ) -> Result {
        let sides = [Vec::from_iter(plan.inputs()), Vec::from_iter(plan.outputs())];
        let devices = sides.each_ref().map(|all| Vec::from_iter(all.iter().map(|it| it.0.device)));
        let bricks =
            sides.map(|all| Vec::from_iter(all.iter().map(|it| (it.0.rows.clone(), it.1))));
        let places = [0, 1].map(|end| self.places(end, &bricks[end]));
        // A buffer with strides may be longer than it need be.
        let spare = if self.strides.is_some() { 4 } else { 0 };
        let lens = [0, 1]
            .map(|end| Vec::from_iter(bricks[end].iter().map(|it| it.1 * self.parts(end) + spare)));
        let complex = usize::from(self.parts(0) == 1);
        let lens = if self.in_place { [0; 2].map(|_| lens[complex].clone()) } else { lens };
        let [mut before, mut after] = lens.each_ref().map(|it| vec![GAP; it.iter().sum()]);

        let (mut rng, points) =
            (Rng::with_seed(0), self.axes.iter().map(|&it| self.lengths[it]).product());
        let mut wanted: Vec<f64>;
        if self.kind == Kind::ToReal {
            wanted = places[1].iter().map(|_| rng.f64() - 0.5).collect();
            places[0].iter().zip(self.reference(&wanted, true)).for_each(|(&at, x)| before[at] = x);
            wanted.iter_mut().for_each(|it| *it *= points as f64);
        } else {
            places[0].iter().for_each(|&at| before[at] = rng.f64() - 0.5);
            let signal = Vec::from_iter(places[0].iter().map(|&at| before[at]));
            wanted = self.reference(&signal, self.kind == Kind::FromReal);
        }
        wanted.iter_mut().for_each(|it| *it *= self.scale);

        let upload = |end: usize, mut all: &[f64]| {
            let bricks = devices[end].iter().zip(&lens[end]);
            let buffers =
                bricks.map(|(device, &len)| device.stream()?.upload(all.split_off(..len).unwrap()));
            buffers.collect::<Result<Vec<_>>>()
        };
        let (stream, inputs) = (device.stream()?, upload(0, &before)?);
        let mut outputs = upload(1, if self.in_place { &before } else { &after })?;
        if self.in_place {
            plan.execute_in_place(&stream, [outputs[0].slice_mut(..).cast()?])?;
        } else {
            let inputs = inputs.iter().map(|it| it.slice(..).cast().unwrap());
            plan.execute(
                &stream,
                inputs,
                outputs.iter_mut().map(|it| it.slice_mut(..).cast().unwrap()),
            )?;
        }
        after.clear();
        for output in &outputs {
            after.extend(output.device().stream()?.download(output)?);
        }

        let mut norms = Norms::default();
        norms.add(places[1].iter().map(|&at| after[at]), &wanted);
        norms.check(true, points).unwrap_or_else(|errors| panic!("{self:?}: {errors}"));
        places[usize::from(!self.in_place)..].concat().into_iter().for_each(|at| after[at] = GAP);
        assert!(after.iter().all(|&it| it == GAP), "{self:?} wrote between its elements");
        Ok(())
    }
}

/// A batch, and one to three lengths of at least `least`.
fn any_lengths(rng: &mut Rng, least: usize) -> Vec<usize> {
    let count = rng.usize(1..=3);
    let most = [300, 50, 20][count - 1];
    [rng.usize(1..=4)].into_iter().chain((0..count).map(|_| rng.usize(least..most))).collect()
}

fn any_axes_work_with_any_strides(device: Device) -> Result {
    let mut rng = Rng::with_seed(6);
    (0..100).try_for_each(|_| {
        let lengths = any_lengths(&mut rng, 1);
        Case::new(&mut rng, lengths).with_any_strides(&mut rng).check(device, &[])
    })
}

/// These have stages that only move points, or that sum, where others have the stage that scales.
fn short_lengths_are_scaled(device: Device) -> Result {
    let mut cases = (1..=38).flat_map(|it| Kind::ALL.map(|kind| (it, kind)));
    cases.try_for_each(|(length, kind)| {
        let (lengths, axes) = (vec![40, length], vec![1]);
        let case = Case { lengths, axes, kind, scale: -0.3, strides: None, in_place: false };
        let strides = Some([0, 1].map(|end| packed(&case.shape(end))));
        Case { strides, ..case }.check(device, &[])
    })
}

/// No device's block holds these in `f64`. The last is a prime.
fn long_axes_work_with_strides(device: Device) -> Result {
    let mut rng = Rng::with_seed(7);
    for (length, kind) in
        [30_000, 15_309, 8191].into_iter().flat_map(|it| Kind::ALL.map(|kind| (it, kind)))
    {
        let case = Case { kind, axes: vec![1], ..Case::new(&mut rng, vec![1, length, 2]) };
        case.with_any_strides(&mut rng).check(device, &[])?;
    }
    Ok(())
}

fn any_axes_work_in_bricks(device: Device) -> Result {
    let mut rng = Rng::with_seed(8);
    let devices = Vec::from_iter(device.runtime().devices().into_iter().cycle().take(3));
    for _ in 0..30 {
        let lengths = any_lengths(&mut rng, 4);
        let mut case = Case::new(&mut rng, lengths);
        if case.lengths.len() > 2 && case.axes == [1] {
            case.kind = Kind::Inverse;
        }
        case.check(device, &devices)?;
    }
    Ok(())
}

fn the_frames_of_an_input_may_overlap(device: Device) -> Result {
    [0, 25, 64].into_iter().try_for_each(|hop| {
        let (lengths, strides) = (vec![9, 256], Some([vec![hop, 1], vec![129, 1]]));
        let case = Case {
            lengths,
            axes: vec![1],
            kind: Kind::FromReal,
            scale: 1.0,
            strides,
            in_place: false,
        };
        case.check(device, &[])
    })
}
