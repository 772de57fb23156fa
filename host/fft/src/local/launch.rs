//! One launch, with its tables on the device: a trip through memory.
//!
//! Arrays are slices of real numbers, whatever their elements.

use std::sync::Arc;

use bytemuck::Zeroable;
use ruddle::{Buffer, Launch, Result, Slice, SliceMut, Stream, Value};
use ruddle_fft_kernels::POINTWISE_BLOCK;
use ruddle_fft_kernels::program::{Divisor, Points, Program};

use crate::element::Precision;
use crate::pass::{Planned, Table};

/// The second of two fused passes is this far behind, for each multiprocessor. With less its blocks wait for the
/// first, and with more its input leaves the cache.
const LAG_BYTES: u32 = 192 << 10;
/// A block keeps its ticket in shared memory for a moment.
const TICKET_BYTES: u32 = 4;

pub enum Array<'a, T> {
    Kept(Slice<'a, T>),
    Free(SliceMut<'a, T>),
}

impl<T: Precision> Array<'_, T> {
    fn slice(&self) -> Slice<'_, T> {
        match self {
            Self::Kept(slice) => *slice,
            Self::Free(slice) => slice.slice(..),
        }
    }
}

enum Argument {
    /// With the word of its `Tickets` and its counters, and whether it needs the kernel's wide instance.
    Passes(Box<Program>, Buffer<u64>, bool),
    Points(Box<Points>),
}

pub struct Sweep<T> {
    argument: Argument,
    launch: Launch,
    table: Arc<Buffer<T>>,
    /// The numbers of its input, of what the first pass writes, and of its output.
    arrays: [usize; 3],
    /// The real numbers in each that the kernel uses without a check.
    spans: [usize; 3],
}

pub fn upload<T: Precision>(stream: &Stream, table: &Table) -> Result<Arc<Buffer<T>>> {
    let reals = Vec::from_iter(table.0.iter().flat_map(|it| [it.re, it.im]).map(T::nearest));
    stream.upload(&reals).map(Arc::new)
}

impl<T: Precision> Sweep<T> {
    /// One pass, or two that are fused.
    pub fn of_passes(stream: &Stream, passes: &[Planned], arrays: [usize; 3]) -> Result<Self> {
        let (mut program, mut table) = (Box::new(Program::zeroed()), Table::default());
        for (pass, planned) in program.passes.iter_mut().zip(passes) {
            *pass = planned.pass;
            pass.table = table.add(planned.table.0.iter().copied());
        }
        let most = |of: fn(&Planned) -> usize| passes.iter().map(of).fold(0, usize::max) as u32;
        let (threads, shared_bytes) =
            (most(|it| it.threads), most(|it| it.shared_bytes).max(TICKET_BYTES));
        let stages = program.passes.iter_mut().flat_map(|it| {
            it.stages.iter_mut().chain(it.ends.iter_mut().map(|end| &mut end.stage))
        });
        stages.filter(|it| it.round == 0).for_each(|it| it.round = threads);
        let (mut blocks, mut units) = (passes[0].tiles as u32, 0);
        if passes.len() > 1 {
            let ([first, second], device) = (&program.passes, stream.device());
            let round = first.unit_tiles + second.unit_tiles;
            let behind =
                device.properties().multiprocessors * LAG_BYTES / shared_bytes.max(LAG_BYTES / 16);
            units = blocks / first.unit_tiles;
            program.lag = behind.div_ceil(round).clamp(1, units);
            (program.round, blocks) = (Divisor::new(round), (units + program.lag) * round);
        }
        let argument =
            Argument::Passes(program, stream.zeros(2 + units as usize)?, passes[0].is_wide);
        let launch = Launch::new(blocks, threads).shared_bytes(shared_bytes);
        let spans = [passes[0].spans[0], passes[0].spans[1], passes[passes.len() - 1].spans[1]];
        Ok(Self { argument, launch, table: upload(stream, &table)?, arrays, spans })
    }

    pub fn of_points(
        points: Points,
        blocks: usize,
        table: Arc<Buffer<T>>,
        [from, to]: [usize; 2],
    ) -> Self {
        let launch = Launch::new(blocks as u32, POINTWISE_BLOCK);
        Self {
            argument: Argument::Points(points.into()),
            launch,
            table,
            arrays: [from, to, to],
            spans: [0; 3],
        }
    }

    pub fn run(&mut self, stream: &Stream, arrays: &mut [Array<T>]) -> Result {
        let lengths = self.arrays.map(|it| arrays[it].slice().len());
        assert!(
            lengths.iter().zip(self.spans).all(|(&len, span)| len >= span),
            "an array is too short"
        );
        let addresses = self.arrays.map(|it| arrays[it].slice().as_ptr().addr());
        // An array that is named twice is borrowed once.
        let mut values = addresses.each_ref().map(Value::of);
        for (number, array) in arrays.iter_mut().enumerate() {
            match (self.arrays.iter().rposition(|&it| it == number), array) {
                (None, _) => {}
                (Some(0), array) => values[0] = Value::input(array.slice()),
                (Some(at), Array::Free(slice)) => values[at] = Value::output(slice),
                (Some(_), Array::Kept(_)) => unreachable!("no step writes an input that is kept"),
            }
        }
        let ([input, middle, output], pairs) = (values, self.table.len() / 2);
        let (table, pairs) = (Value::input(&*self.table), Value::of(&pairs));
        let count;
        let (kernel, values): (_, &[Value]) = match &mut self.argument {
            Argument::Points(points) => {
                let lengths = Value::bytes(bytemuck::cast_slice(&lengths[..2]));
                (
                    T::pointwise(stream.device())?,
                    &[table, pairs, input, output, lengths, Value::of(&**points)],
                )
            }
            Argument::Passes(program, counters, is_wide) => {
                count = counters.len() - 1;
                if program.lag > 0 {
                    stream.fill(&mut *counters, 0)?;
                }
                let (tickets, counters) = counters.split_at_mut(1);
                let [tickets, counters] = [tickets, counters].map(Value::output);
                let [count, lengths, program] =
                    [Value::of(&count), Value::of(&lengths), Value::of(&**program)];
                (
                    T::transform(stream.device(), *is_wide)?,
                    &[
                        tickets, counters, count, table, pairs, input, middle, output, lengths,
                        program,
                    ],
                )
            }
        };
        // SAFETY: these are the kernel's parameters. The arrays' lengths were just checked, and the plan checked their
        // alignment. Each item of an output belongs to one butterfly, because strides that overlap were refused.
        unsafe { kernel.launch(stream, self.launch, values) }
    }
}
