//! Buffers as matrices.

use super::{Buffer, Slice, SliceMut};
use crate::error::{refuse, within};
use crate::{Code, Result};

/// A buffer's items as a matrix that is read, or is atomic: what a kernel's `View2D` takes.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a, T> {
    pub(crate) items: Slice<'a, T>,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
}

/// A buffer's items as the rows of a matrix that is written: what a kernel's `Disjoint2D` takes.
#[derive(Debug)]
pub struct Rows<'a, T>(pub(crate) Matrix<'a, T>);

impl<'a, T> Slice<'a, T> {
    fn in_rows(self, columns: usize) -> Result<Matrix<'a, T>> {
        if !self.len().is_multiple_of(columns) {
            refuse!(InvalidValue, "{} items do not make whole rows of {columns}", self.len());
        }
        Ok(Matrix { rows: self.len().checked_div(columns).unwrap_or(0), columns, items: self })
    }

    /// Its items as rows of `columns` each, if they divide evenly and both numbers fit in 32 bits.
    pub fn matrix_of(self, columns: usize) -> Result<Matrix<'a, T>> {
        let matrix = self.in_rows(columns)?;
        for (count, unit) in [(matrix.rows, "rows"), (columns, "columns")] {
            let asked = ("a matrix", count as u64, unit);
            within(Code::InvalidValue, asked, u32::MAX.into(), "a `View2D`")?;
        }
        Ok(matrix)
    }
}

impl<'a, T> SliceMut<'a, T> {
    /// Its items as rows of `columns` each, if they divide evenly.
    pub fn rows_of(self, columns: usize) -> Result<Rows<'a, T>> {
        Ok(Rows(self.0.in_rows(columns)?))
    }
}

impl<T, P> Buffer<T, P> {
    /// See [`Slice::matrix_of`].
    pub fn matrix_of(&self, columns: usize) -> Result<Matrix<'_, T>> {
        self.slice(..).matrix_of(columns)
    }

    /// See [`SliceMut::rows_of`].
    pub fn rows_of(&mut self, columns: usize) -> Result<Rows<'_, T>> {
        self.slice_mut(..).rows_of(columns)
    }
}
