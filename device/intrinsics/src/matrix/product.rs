//! The product of two tiles.

use core::mem::MaybeUninit;

use super::axes::{Axes, expect_team};
use super::instruction::{self, Fragment, depth};
use super::operand::Operand;
use super::role::{Left, Right, Role, Sum, Team};
use super::shared::SharedTile;
use super::tile::Tile;
use super::{shuffles, wgmma};
use crate::{Pod, unrolled};

/// What a product can take as its operand in the role `R`: a [`Tile`], a reference to one, or a [`SharedTile`].
pub trait Factor<R: Role, const ROWS: usize, const COLUMNS: usize, W: Team>:
    Sealed<R, ROWS, COLUMNS, W>
{
}

pub trait Sealed<R: Role, const ROWS: usize, const COLUMNS: usize, W: Team> {
    const IS_SHARED: bool = false;

    fn in_shared_memory(&self) -> Option<SharedTile<R::Item, ROWS, COLUMNS>> {
        None
    }

    /// As [`SharedTile::read_fragment`].
    unsafe fn read(&self, axes: Axes, first: (u32, u32), size: (u32, u32), to: *mut R::Item);

    /// A lane's items of a fragment: the one that is so many along the lines, and so many along the depth.
    ///
    /// # Safety
    ///
    /// There must be so many, and the wave must be whole.
    #[inline(always)]
    unsafe fn fragment(&self, block: u32, step: u32) -> Fragment {
        let (axes, mut fragment) = (Axes::of::<R, ROWS, COLUMNS, W>(), Fragment::uninit());
        let size = (axes.lanes.lines(), depth::<R::Item>() / axes.lanes.operand_groups());
        // SAFETY: no fragment has more than 16 words, and the caller vouches for the rest.
        unsafe {
            self.read(axes, (block * size.0, step * size.1), size, fragment.as_mut_ptr().cast())
        };
        fragment
    }
}

impl<R: Role, const ROWS: usize, const COLUMNS: usize, W: Team> Factor<R, ROWS, COLUMNS, W>
    for Tile<R, ROWS, COLUMNS, W>
{
}

impl<R: Role, const ROWS: usize, const COLUMNS: usize, W: Team> Sealed<R, ROWS, COLUMNS, W>
    for Tile<R, ROWS, COLUMNS, W>
{
    #[inline(always)]
    unsafe fn read(
        &self,
        axes: Axes,
        first: (u32, u32),
        (lines, each): (u32, u32),
        to: *mut R::Item,
    ) {
        for line in unrolled(0..lines) {
            let from = (first.0 + line) * axes.in_order().1.count + first.1;
            // SAFETY: the caller vouches for the places.
            unsafe {
                self.as_ptr()
                    .add(from as usize)
                    .copy_to_nonoverlapping(to.add((line * each) as usize), each as usize)
            };
        }
    }
}

impl<R: Role, const ROWS: usize, const COLUMNS: usize, W: Team> Factor<R, ROWS, COLUMNS, W>
    for &Tile<R, ROWS, COLUMNS, W>
{
}

impl<R: Role, const ROWS: usize, const COLUMNS: usize, W: Team> Sealed<R, ROWS, COLUMNS, W>
    for &Tile<R, ROWS, COLUMNS, W>
{
    #[inline(always)]
    unsafe fn read(&self, axes: Axes, first: (u32, u32), size: (u32, u32), to: *mut R::Item) {
        // SAFETY: the caller vouches for it.
        unsafe { Sealed::read(*self, axes, first, size, to) }
    }
}

impl<R: Role<Item = T>, T: Pod, const ROWS: usize, const COLUMNS: usize, W: Team>
    Factor<R, ROWS, COLUMNS, W> for SharedTile<T, ROWS, COLUMNS>
{
}

impl<R: Role<Item = T>, T: Pod, const ROWS: usize, const COLUMNS: usize, W: Team>
    Sealed<R, ROWS, COLUMNS, W> for SharedTile<T, ROWS, COLUMNS>
{
    const IS_SHARED: bool = true;

    #[inline(always)]
    fn in_shared_memory(&self) -> Option<Self> {
        Some(*self)
    }

    #[inline(always)]
    unsafe fn read(&self, axes: Axes, first: (u32, u32), size: (u32, u32), to: *mut T) {
        // SAFETY: the caller vouches for it.
        unsafe { self.read_fragment(axes, first, size, to) }
    }
}

impl<S: Pod, const ROWS: usize, const COLUMNS: usize, W: Team> Tile<Sum<S>, ROWS, COLUMNS, W> {
    /// Adds the matrix product `left × right`. Panics unless every lane of the wave is here, which costs nothing
    /// where a fixed block and the control flow prove it.
    ///
    /// On Hopper it is `wgmma` if `right` is a [`SharedTile`] of 16-bit floats in dynamic shared memory, a multiple
    /// of four waves share the rows out, and the whole block is sure to be here.
    #[inline(always)]
    #[track_caller]
    pub fn add_product<T: Operand<Sum = S>, const DEPTH: usize>(
        &mut self,
        left: impl Factor<Left<T>, ROWS, DEPTH, W>,
        right: impl Factor<Right<T, ROWS>, DEPTH, COLUMNS, W>,
    ) {
        if !wgmma::add_product(self, &left, &right) {
            self.add_by_fragments(&left, &right, true);
        }
    }

    /// What [`add_product`](Self::add_product) is without matrix cores, for tests.
    #[doc(hidden)]
    #[inline(always)]
    #[track_caller]
    pub fn __add_product_by_shuffles<T: Operand<Sum = S>, const DEPTH: usize>(
        &mut self,
        left: impl Factor<Left<T>, ROWS, DEPTH, W>,
        right: impl Factor<Right<T, ROWS>, DEPTH, COLUMNS, W>,
    ) {
        self.add_by_fragments(&left, &right, false);
    }

    /// A step along the depth at a time, so that few of a shared operand's items are in registers at once.
    #[inline(always)]
    #[track_caller]
    fn add_by_fragments<T: Operand<Sum = S>, const DEPTH: usize>(
        &mut self,
        left: &impl Factor<Left<T>, ROWS, DEPTH, W>,
        right: &impl Factor<Right<T, ROWS>, DEPTH, COLUMNS, W>,
        with_cores: bool,
    ) {
        expect_team::<W>();
        let Axes { lanes, rows, columns, .. } = Self::axes();
        let (down, wide) = (rows.count / lanes.lines(), lanes.height() / lanes.groups);
        let with_cores = with_cores && instruction::exists::<T>(lanes);
        for step in unrolled(0..DEPTH as u32 / depth::<T>()) {
            let mut lefts = [MaybeUninit::uninit(); ROWS];
            // SAFETY: each loop counts the fragments that there are, and the wave is whole.
            unsafe {
                for row in unrolled(0..down) {
                    lefts[row as usize] = left.fragment(row, step);
                }
                if !with_cores {
                    let mut rights = [MaybeUninit::uninit(); COLUMNS];
                    for column in unrolled(0..columns.count / wide) {
                        rights[column as usize] = right.fragment(column, step);
                    }
                    let (lefts, rights) = (lefts.as_mut_ptr(), rights.as_mut_ptr());
                    shuffles::multiply::<T, ROWS>(Self::axes(), self.as_mut_ptr(), lefts, rights);
                    continue;
                }
                for column in unrolled(0..columns.count / wide) {
                    let right = &right.fragment(column, step);
                    for row in unrolled(0..down) {
                        let first = row * lanes.lines() * columns.count + column * wide;
                        let (sum, left) =
                            (self.as_mut_ptr().add(first as usize), &lefts[row as usize]);
                        instruction::multiply::<T>(lanes, sum, columns.count, left, right);
                    }
                }
            }
        }
    }
}
