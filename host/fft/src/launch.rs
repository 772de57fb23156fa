//! Safe launches of the two kernels. Arrays are slices of real numbers, whatever their elements.

use ruddle::{Launch, Pod, Result, Slice, SliceMut, Stream};
use ruddle_fft_kernels::{self as kernels, BLOCK, BLOCK_POINTS, FROM_REAL, REORDER_ITEMS, TO_REAL};

/// Transforms along the middle axis of `[any][length][inner]`.
#[derive(Clone, Copy)]
pub struct Pass {
    pub length: usize,
    pub inner: usize,
    pub mode: u32,
}

/// Where the rows of a strided copy lie: row `b` of plane `a` starts at `start + a * plane + b * row`.
#[derive(Clone, Copy)]
pub struct Rows {
    pub start: usize,
    pub plane: usize,
    pub row: usize,
}

/// The planes, rows and elements in a row of a strided copy, and the real numbers in an element.
#[derive(Clone, Copy)]
pub struct Extent {
    pub planes: usize,
    pub rows: usize,
    pub width: usize,
    pub parts: usize,
}

/// `f32` or `f64`.
pub trait Precision: kernels::Real + Pod {
    /// Runs a pass, in place if there is no `from`.
    #[doc(hidden)]
    fn transform(
        stream: &Stream,
        pass: Pass,
        twiddles: Slice<Self>,
        from: Option<Slice<Self>>,
        to: &mut SliceMut<Self>,
    ) -> Result;

    /// Runs a strided copy. The rows of `to` must not overlap.
    #[doc(hidden)]
    fn reorder(
        stream: &Stream,
        extent: Extent,
        from: (Slice<Self>, Rows),
        to: (&mut SliceMut<Self>, Rows),
    ) -> Result;
}

fn narrow(count: usize) -> u32 {
    count.try_into().expect("a plan works on at most 2^30 points at a time")
}

impl Pass {
    /// Counts the sequences in arrays of these lengths, which must agree.
    fn sequences(self, from: usize, to: usize) -> u32 {
        let (real, half) = (self.length, self.length + 2);
        let (each_from, each_to) = match self.mode {
            FROM_REAL => (real, half),
            TO_REAL => (half, real),
            _ => (2 * real, 2 * real),
        };
        let sequences = to / each_to;
        assert_eq!(
            (from, to, 0),
            (sequences * each_from, sequences * each_to, sequences % self.inner)
        );
        narrow(sequences)
    }
}

impl Extent {
    /// The real numbers from the first row to the last.
    fn span(self, Rows { start, plane, row }: Rows) -> std::ops::Range<usize> {
        let end = start + (self.planes - 1) * plane + (self.rows - 1) * row + self.width;
        start * self.parts..end * self.parts
    }
}

macro_rules! precision {
    ($($real:ty),*) => {$(
        impl Precision for $real {
            fn transform(
                stream: &Stream,
                pass: Pass,
                twiddles: Slice<Self>,
                from: Option<Slice<Self>>,
                to: &mut SliceMut<Self>,
            ) -> Result {
                let sequences = pass.sequences(from.map_or(to.len(), Slice::len), to.len());
                let (length, inner, mode) = (narrow(pass.length), narrow(pass.inner), pass.mode);
                assert_eq!(twiddles.len(), 2 * pass.length);
                let launch = Launch::new(sequences.div_ceil(BLOCK_POINTS / length), BLOCK);
                // SAFETY: the plan checked the length and the alignment, and `sequences` the sizes,
                // which differ in every mode that cannot run in place.
                unsafe {
                    match from {
                        Some(from) => kernels::transform::<Self>(
                            stream, launch, from, to, twiddles, length, inner, sequences, mode,
                        ),
                        None => kernels::transform::<Self>(
                            stream, launch, to.slice(..).as_ptr(), to, twiddles, length, inner, sequences, mode,
                        ),
                    }
                }
            }

            fn reorder(
                stream: &Stream,
                extent: Extent,
                (from, source): (Slice<Self>, Rows),
                (to, destination): (&mut SliceMut<Self>, Rows),
            ) -> Result {
                let items = narrow(extent.planes * extent.rows * extent.width);
                if items == 0 {
                    return Ok(());
                }
                let (from, to) = (from.slice(extent.span(source)), to.slice_mut(extent.span(destination)));
                let launch = Launch::new(items.div_ceil(BLOCK * REORDER_ITEMS), BLOCK);
                let kernel = match extent.parts {
                    1 => kernels::reorder::<Self, 1>,
                    _ => kernels::reorder::<Self, 2>,
                };
                // SAFETY: slicing checked that every row is inside its array, the plan checked the
                // alignment, and its layouts are packed arrays, whose rows are apart.
                unsafe {
                    kernel(
                        stream, launch,
                        from, narrow(source.plane), narrow(source.row),
                        to, narrow(destination.plane), narrow(destination.row),
                        narrow(extent.rows), narrow(extent.width), items,
                    )
                }
            }
        }
    )*};
}
precision!(f32, f64);
