//! A buffer as a matrix.

use super::{Buffer, SliceMut};
use crate::Result;
use crate::error::refuse;

/// A buffer's items as the rows of a matrix: what a kernel's `Disjoint2D` takes.
#[derive(Debug)]
pub struct Rows<'a, T> {
    pub(crate) items: SliceMut<'a, T>,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
}

impl<'a, T> SliceMut<'a, T> {
    /// Its items as rows of `columns` each, if they divide evenly.
    pub fn rows_of(self, columns: usize) -> Result<Rows<'a, T>> {
        if !self.len().is_multiple_of(columns) {
            refuse!(InvalidValue, "{} items do not make whole rows of {columns}", self.len());
        }
        Ok(Rows { rows: self.len().checked_div(columns).unwrap_or(0), columns, items: self })
    }
}

impl<T, P> Buffer<T, P> {
    /// See [`SliceMut::rows_of`].
    pub fn rows_of(&mut self, columns: usize) -> Result<Rows<'_, T>> {
        self.slice_mut(..).rows_of(columns)
    }
}
