//! The matrix product and attention.

use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::LazyLock;

use pyo3::prelude::*;
use ruddle::{Pod, SliceMut, Stream};
use ruddle_matrix::{Attention, AttentionInput, Bf16, F16, Layout, Product, Sizes, Stored};

use crate::arrays::{Array, Arrays};
use crate::errors::{Refusal, refuse};
use crate::site::{Emulator, Site};

static EMULATOR: LazyLock<Emulator> =
    LazyLock::new(|| Emulator::new(ruddle_matrix_kernels::KERNELS.bytes(), None, None));

/// The arrays of a call, which are of one type. The last is the output.
struct Operands<'a, const N: usize> {
    function: &'a str,
    names: [&'a str; N],
    arrays: Arrays,
}

impl<'a, const N: usize> Operands<'a, N> {
    fn import(
        function: &'a str,
        names: [&'a str; N],
        objects: [Bound<PyAny>; N],
    ) -> PyResult<Self> {
        let py = objects[0].py();
        let named = names.into_iter().map(|name| named(name, function)).zip(objects);
        let operands =
            Self { function, names, arrays: Arrays::import(py, &Vec::from_iter(named))? };
        let first = operands.arrays.list[0].element;
        for index in 0..N {
            operands.check(index, |array| {
                if !["f16", "bf16"].contains(&array.element.scalar) || array.element != first {
                    let wanted =
                        if index == 0 { "float16 or bfloat16".into() } else { first.to_string() };
                    refuse!(
                        Type,
                        "takes an array of {wanted}, and was given one of {}",
                        array.element
                    );
                }
                if array.axes().any(|(_, stride)| stride < 0)
                    || array.shape.iter().any(|&it| it > u32::MAX as usize)
                {
                    refuse!(Value, "has a negative stride, or an axis of 2³² items or more");
                }
                array.check_aligned(array.element.bytes)
            })?;
        }
        operands.check(N - 1, |output| {
            match operands.arrays.list[..N - 1].iter().position(|it| it.overlaps(output)) {
                Some(index) => refuse!(Value, "overlaps `{}`", names[index]),
                None => output.check_writable(),
            }
        })?;
        Ok(operands)
    }

    fn check<R>(
        &self,
        index: usize,
        check: impl FnOnce(&Array) -> Result<R, Refusal>,
    ) -> PyResult<R> {
        check(&self.arrays.list[index]).map_err(|it| it.of(named(self.names[index], self.function)))
    }

    /// Runs one of two functions, for `f16` and for `bf16`, on the arrays' addresses.
    fn run<P: Sync>(&self, py: Python, problem: P, queues: [Queue<P, N>; 2]) -> PyResult<()> {
        let queue = queues[usize::from(self.arrays.list[0].element.scalar == "bf16")];
        let addresses = std::array::from_fn(|index| self.arrays.list[index].addresses());
        let (site, problem) = (Site::of(py, &self.arrays, &EMULATOR)?, &problem);
        // SAFETY: the site keeps the arrays valid and ordered, and `import` has checked their type and that the output is apart.
        site.run(py, &self.arrays, |stream| unsafe { queue(stream, problem, addresses) })
    }
}

/// Queues a problem on the arrays at some addresses, for which its caller vouches as for a borrowed slice.
type Queue<P, const N: usize> = unsafe fn(&Stream, &P, [Range<usize>; N]) -> ruddle::Result;

fn named(name: &str, function: &str) -> impl std::fmt::Display {
    std::fmt::from_fn(move |f| write!(f, "`{name}` of `{function}`"))
}

/// # Safety
///
/// That of [`Stream::borrow_slice_mut`], or of `borrow_slice` if the result is only read.
unsafe fn slice<T: Pod>(
    stream: &Stream,
    addresses: Range<usize>,
) -> ruddle::Result<SliceMut<'_, T>> {
    let start = with_exposed_provenance_mut(if addresses.is_empty() { 0 } else { addresses.start });
    // SAFETY: the caller vouches for it.
    unsafe { stream.borrow_slice_mut(start, addresses.len() / size_of::<T>()) }
}

/// How an array of two or three axes lies in memory.
fn stored(array: &Array) -> Result<Stored, Refusal> {
    let Array { shape, strides, .. } = array;
    let (batches, batch_stride, at) = match shape.len() {
        2 => (1, 0, 0),
        3 => (shape[0] as u32, strides[0].max(0) as u64, 1),
        _ => refuse!(Value, "takes two or three axes, and was given the shape {shape:?}"),
    };
    let layout = |rows: usize, columns: usize| {
        let pitch = if shape[rows] > 1 && !shape.contains(&0) {
            strides[rows]
        } else {
            shape[columns] as i64
        };
        let pitch = u32::try_from(pitch)
            .ok()
            .filter(|_| shape[columns] <= 1 || strides[columns] == 1 || shape.contains(&0))?;
        Some(
            Layout::new(shape[rows] as u32, shape[columns] as u32)
                .with_pitch(pitch)
                .batched(batches)
                .with_batch_stride(batch_stride),
        )
    };
    match layout(at, at + 1)
        .map(Stored::Plain)
        .or_else(|| layout(at + 1, at).map(Stored::Transposed))
    {
        Some(stored) => Ok(stored),
        None => refuse!(Value, "needs contiguous rows or columns, but has the strides {strides:?}"),
    }
}

/// `out = scale × a × b`.
#[pyfunction]
pub fn matmul<'py>(
    py: Python<'py>,
    a: Bound<'py, PyAny>,
    b: Bound<'py, PyAny>,
    out: Bound<'py, PyAny>,
    scale: f32,
) -> PyResult<()> {
    unsafe fn queue<T: AttentionInput>(
        stream: &Stream,
        &(a, b, c, scale): &(Stored, Stored, Layout, f32),
        addresses: [Range<usize>; 3],
    ) -> ruddle::Result {
        let product = Product::<T>::new(stream.device(), a, b, c)?.with_scale(scale);
        // SAFETY: the caller vouches for them.
        let [a, b, c] = addresses.map(|it| unsafe { slice::<T>(stream, it) });
        product.run(stream, &a?, &b?, c?.cast()?)
    }
    let operands = Operands::import("matmul", ["a", "b", "out"], [a, b, out])?;
    let c = operands.check(2, |array| match stored(array)? {
        Stored::Plain(layout) => Ok(layout),
        _ => refuse!(Value, "needs contiguous rows, but has the strides {:?}", array.strides),
    })?;
    let problem = (operands.check(0, stored)?, operands.check(1, stored)?, c, scale);
    operands.run(py, problem, [queue::<F16>, queue::<Bf16>])
}

/// Attention's forward pass.
#[pyfunction]
pub fn attention<'py>(
    py: Python<'py>,
    arrays: [Bound<'py, PyAny>; 4],
    is_causal: bool,
    scale: Option<f32>,
) -> PyResult<()> {
    unsafe fn queue<T: AttentionInput>(
        stream: &Stream,
        &(sizes, is_causal, has_tokens_first, scale): &(Sizes, bool, bool, Option<f32>),
        addresses: [Range<usize>; 4],
    ) -> ruddle::Result {
        let plan = if is_causal { Attention::<T>::causal } else { Attention::new }(
            stream.device(),
            sizes,
        )?;
        let plan = if has_tokens_first { plan.with_tokens_first() } else { plan };
        let plan = if let Some(scale) = scale { plan.with_scale(scale)? } else { plan };
        // SAFETY: the caller vouches for them.
        let [queries, keys, values, output] = addresses.map(|it| unsafe { slice::<T>(stream, it) });
        plan.run(stream, &queries?, &keys?, &values?, output?)
    }
    let operands = Operands::import("attention", ["queries", "keys", "values", "out"], arrays)?;
    let shape = |index| {
        operands.check(index, |array| match array.shape[..] {
            [sequences, heads, tokens, head] => {
                Ok([sequences, heads, tokens, head].map(|it| it as u32))
            }
            ref shape => refuse!(Value, "takes four axes, and was given the shape {shape:?}"),
        })
    };
    let ([sequences, heads, queries, head], [_, key_heads, keys, _]) = (shape(0)?, shape(1)?);
    // `x.view(sequences, tokens, heads, head).transpose(1, 2)` is how most models come by these.
    let tokens_first = |array: &Array| array.is_dense([0, 2, 1, 3].into_iter());
    let all = &operands.arrays.list;
    let has_tokens_first = all.iter().any(|it| it.check_contiguous().is_err())
        && all.iter().all(|it| it.shape.len() == 4 && tokens_first(it));
    for index in 0..4 {
        let wanted = if index % 3 == 0 {
            [sequences, heads, queries, head]
        } else {
            [sequences, key_heads, keys, head]
        };
        let given = shape(index)?;
        operands.check(index, |array| {
            if given != wanted {
                refuse!(Value, "must have the shape {wanted:?}, and has {given:?}");
            }
            if has_tokens_first { Ok(()) } else { array.check_contiguous() }
        })?;
    }
    let sizes = Sizes { sequences, heads, key_heads, queries, keys, head };
    operands.run(py, (sizes, is_causal, has_tokens_first, scale), [queue::<F16>, queue::<Bf16>])
}
