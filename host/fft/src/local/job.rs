//! What is done to arrays that lie whole on one device.

use crate::pass::Kind;

/// Where a transform finds its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// In an array of its own, which is kept.
    Apart,
    /// In an array of its own, which may be overwritten.
    Spent,
    InPlace,
}

#[derive(Clone, Debug)]
pub struct Job {
    /// The batch, and then the lengths of the real side if there is one.
    pub lengths: Vec<usize>,
    /// Those that are transformed, in order. The last is where real numbers begin or end.
    pub axes: Vec<usize>,
    pub kind: Kind,
    pub scale: f64,
    pub may_fuse: bool,
    /// In elements of the input and of the output, for each length, unless that side is packed.
    pub strides: [Option<Vec<usize>>; 2],
}

/// The strides of a row-major array.
pub(super) fn packed(lengths: &[usize]) -> Vec<usize> {
    (0..lengths.len()).map(|at| lengths[at + 1..].iter().product()).collect()
}

impl Job {
    /// The axis whose sequences are real on one side.
    pub fn real_axis(&self) -> Option<usize> {
        self.axes.last().copied().filter(|_| self.kind.is_real())
    }

    /// The lengths of the complex side.
    pub fn spectrum(&self) -> Vec<usize> {
        let mut spectrum = self.lengths.clone();
        if let Some(axis) = self.real_axis() {
            spectrum[axis] = spectrum[axis] / 2 + 1;
        }
        spectrum
    }

    /// The lengths of the input, at `end` 0, or of the output.
    pub fn shape(&self, end: usize) -> Vec<usize> {
        if self.kind.parts()[end] == 1 { self.lengths.clone() } else { self.spectrum() }
    }

    /// The strides there, in elements.
    pub fn layout(&self, end: usize) -> Vec<usize> {
        let shape = self.shape(end);
        let Some(strides) = &self.strides[end] else { return packed(&shape) };
        // No step is taken along a length of one, so its stride may be any number.
        let used = |(at, &stride)| {
            if shape[at] > 1 || self.real_axis() == Some(at) && stride == 1 { stride } else { 0 }
        };
        strides.iter().enumerate().map(used).collect()
    }

    /// A stride there that does not step over all that the smaller ones span, and that span.
    pub fn overlap(&self, end: usize) -> Option<(usize, usize)> {
        let mut steps = Vec::from_iter(self.layout(end).into_iter().zip(self.shape(end)));
        steps.sort_unstable();
        let mut span = 1;
        steps.into_iter().filter(|it| it.1 > 1).find_map(|(stride, len)| {
            let before = span;
            span += stride * (len - 1);
            (stride < before).then_some((stride, before))
        })
    }

    /// The elements there, from the first to the last.
    pub fn span(&self, end: usize) -> usize {
        let steps = self.shape(end).into_iter().zip(self.layout(end));
        steps.map(|(len, stride)| (len - 1) * stride).sum::<usize>() + 1
    }

    /// The end whose buffer serves a transform in place.
    pub fn complex_end(&self) -> usize {
        usize::from(self.kind != Kind::ToReal)
    }

    /// The strides of the input and the output in real numbers, or why there are none.
    pub fn strides_in_reals(&self, placement: Placement) -> Result<[Vec<usize>; 2], &'static str> {
        let in_reals =
            |end: usize| self.layout(end).iter().map(|it| it * self.kind.parts()[end]).collect();
        let mut strides: [Vec<_>; 2] = [0, 1].map(in_reals);
        if placement != Placement::InPlace {
            return Ok(strides);
        }
        let (complex, other) = (self.complex_end(), 1 - self.complex_end());
        if self.overlap(complex).is_some() {
            return Err("a transform in place needs elements that do not overlap");
        }
        let mut shared = strides[complex].clone();
        if let Some(axis) = self.real_axis() {
            if shared[axis] != 2 {
                return Err(
                    "a real transform in place needs a stride of 1 along its last axis that is transformed",
                );
            }
            shared[axis] = 1;
        }
        let differs = |at: usize| self.lengths[at] > 1 && strides[other][at] != shared[at];
        let is_padded = self.kind.is_real() && self.strides[other].is_none();
        if !is_padded && (0..shared.len()).any(differs) {
            return Err(
                "a transform in place needs each sequence to start at the same address in its input and its output",
            );
        }
        strides[other] = shared;
        Ok(strides)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sizes are those of FFTW's manual, under "Real-data DFT Array Format".
    #[test]
    fn a_spectrum_is_half_as_long_and_real_rows_are_padded_to_it_in_place() {
        let rows = |length, kind, placement| {
            let (lengths, strides) = (vec![3, length], [None, None]);
            let job = Job { lengths, axes: vec![1], kind, scale: 1.0, may_fuse: true, strides };
            job.strides_in_reals(placement).unwrap().map(|it| it[0])
        };
        assert_eq!(rows(8, Kind::FromReal, Placement::Apart), [8, 10]);
        assert_eq!(rows(9, Kind::FromReal, Placement::Apart), [9, 10]);
        assert_eq!(rows(9, Kind::ToReal, Placement::Apart), [10, 9]);
        assert_eq!(rows(8, Kind::ToReal, Placement::InPlace), [10; 2]);
        assert_eq!(rows(9, Kind::FromReal, Placement::InPlace), [10; 2]);
        assert_eq!(rows(9, Kind::Inverse, Placement::Apart), [18; 2]);
    }
}
