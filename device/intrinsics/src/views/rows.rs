//! A slice as a matrix.

use core::ops::Index;

/// A slice of numbers or atomics as a matrix, stored row by row. An index is `(row, column)`.
///
/// The slice's length is checked once, when the view is made. After that, the test that a kernel needs
/// at the matrix's edges is the only bounds check, and it is in 32 bits.
pub struct View2D<'a, T> {
    items: &'a [T],
    rows: u32,
    columns: u32,
}

impl<'a, T> View2D<'a, T> {
    /// The first `rows × columns` of `items`. Panics if there are fewer.
    #[inline(always)]
    #[track_caller]
    pub fn new(items: &'a [T], rows: u32, columns: u32) -> Self {
        let len = rows as usize * columns as usize;
        assert!(len <= items.len(), "the slice is smaller than the matrix");
        Self { items, rows, columns }
    }

    /// The item, or nothing if it lies outside the matrix.
    #[inline(always)]
    pub fn get(self, (row, column): (u32, u32)) -> Option<&'a T> {
        (row < self.rows && column < self.columns).then(|| {
            let index = row as usize * self.columns as usize + column as usize;
            // SAFETY: that is below `rows × columns`, which `new` checked.
            unsafe { self.items.get_unchecked(index) }
        })
    }
}

impl<T> Clone for View2D<'_, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for View2D<'_, T> {}

impl<T> Index<(u32, u32)> for View2D<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: (u32, u32)) -> &T {
        self.get(index).expect("index out of bounds")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reaches_its_matrix_and_no_further() {
        let view = View2D::new(&[0, 1, 2, 3, 4, 5, 6], 2, 3);
        assert_eq!([view[(0, 2)], view[(1, 0)], view[(1, 2)]], [2, 3, 5]);
        assert_eq!([view.get((0, 3)), view.get((2, 0))], [None; 2]);
    }

    #[test]
    #[should_panic = "the slice is smaller than the matrix"]
    fn a_size_that_would_wrap_in_32_bits_is_too_large() {
        View2D::new(&[0], 1 << 16, 1 << 16);
    }
}
