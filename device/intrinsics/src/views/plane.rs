//! The view of a two-dimensional output.

use core::ops::{Index, IndexMut};

use super::Share;
use crate::parameter::description::{Access, Kind};
use crate::parameter::{Parameter, Words};
use crate::{block_dim, block_idx, global_idx, grid_dim, thread_idx};

/// A kernel's view of a matrix that it writes, stored row by row. An index is `(row, column)`.
///
/// Columns are dealt to the threads along x, and rows to those along y, in patches of `ROWS` by
/// `COLUMNS`. With patches of one item, the thread at `(x, y)` in the grid owns `(y, x)`, and every
/// item that is a whole number of grids from there. Threads whose z is not zero own nothing.
///
/// Indexing checks that an item is this thread's, and panics if it is not.
pub struct Disjoint2D<T, const ROWS: usize = 1, const COLUMNS: usize = 1> {
    start: *mut T,
    rows: usize,
    columns: usize,
}

impl<T, const ROWS: usize, const COLUMNS: usize> Disjoint2D<T, ROWS, COLUMNS> {
    /// Rows in the whole matrix.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Items in a row.
    #[inline(always)]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The row and column at which this thread's first patch starts. It may lie outside the matrix.
    #[inline(always)]
    pub fn position(&self) -> (usize, usize) {
        let (rows, columns) = Self::shares();
        (rows.thread.wrapping_mul(ROWS), columns.thread.wrapping_mul(COLUMNS))
    }

    /// This thread's items, each with its row and column. Together the threads cover the matrix.
    #[inline(always)]
    pub fn grid_stride(&mut self) -> impl Iterator<Item = ((usize, usize), &mut T)> {
        let (start, width, (rows, columns)) = (self.start, self.columns, Self::shares());
        rows.indices(if in_first_plane() { self.rows } else { 0 }).flat_map(move |row| {
            columns.indices(width).map(move |column| {
                // SAFETY: the item is in bounds and this thread's alone, it is yielded once, and
                // `self` stays borrowed for as long as the item is.
                ((row, column), unsafe { &mut *start.add(row * width + column) })
            })
        })
    }

    /// The item, or nothing if it lies outside the matrix. Panics if it is another thread's.
    #[inline(always)]
    #[track_caller]
    pub fn get_mut(&mut self, (row, column): (usize, usize)) -> Option<&mut T> {
        if row < self.rows && column < self.columns { Some(&mut self[(row, column)]) } else { None }
    }

    /// The start of the whole matrix, for a kernel that shares it out in its own way.
    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.start
    }

    #[inline(always)]
    fn shares() -> (Share<ROWS>, Share<COLUMNS>) {
        let (at, size, blocks) = (global_idx(), block_dim(), grid_dim());
        // A launch has fewer than 2^32 threads along each axis.
        (
            Share::new(at.y as usize, (blocks.y * size.y) as usize),
            Share::new(at.x as usize, (blocks.x * size.x) as usize),
        )
    }

    #[inline(always)]
    #[track_caller]
    fn own(&self, (row, column): (usize, usize)) -> *mut T {
        let (is_inside, (rows, columns)) =
            ((row < self.rows) & (column < self.columns), Self::shares());
        // One branch decides both.
        if !(is_inside & rows.holds_any(row) & in_first_plane() & columns.holds_any(column)) {
            assert!(is_inside, "index out of bounds");
            panic!("the item belongs to another thread");
        }
        // SAFETY: the index is in bounds.
        unsafe { self.start.add(row * self.columns + column) }
    }
}

#[inline(always)]
fn in_first_plane() -> bool {
    thread_idx().z | block_idx().z == 0
}

impl<T, const R: usize, const C: usize> Index<(usize, usize)> for Disjoint2D<T, R, C> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: (usize, usize)) -> &T {
        // SAFETY: the item is this thread's, and `self` stays borrowed.
        unsafe { &*self.own(index) }
    }
}

impl<T, const R: usize, const C: usize> IndexMut<(usize, usize)> for Disjoint2D<T, R, C> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: (usize, usize)) -> &mut T {
        // SAFETY: the item is this thread's, and `self` stays borrowed.
        unsafe { &mut *self.own(index) }
    }
}

// SAFETY: it reads and writes items of that type.
unsafe impl<T: crate::Pod, const R: usize, const C: usize> Parameter<'_> for Disjoint2D<T, R, C> {
    const KIND: Kind = Kind::Matrix;
    const ACCESS: Access = Access::Write;
    type Item = T;

    #[inline(always)]
    unsafe fn assemble(words: Words) -> Self {
        Self { start: words.pointer.cast(), rows: words.first, columns: words.second }
    }
}
