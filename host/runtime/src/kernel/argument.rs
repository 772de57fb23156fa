//! What a launch passes to a kernel.

use std::ops::Range;

use bytemuck::NoUninit;
use ruddle_device::{
    Atomic, AtomicValue, Disjoint, Disjoint2D, PerBlock, Scatter, Tickets, View2D,
};

use crate::memory::Allocation;
use crate::order::{Access, Extent, Use};
use crate::{Buffer, Matrix, Pod, Rows, Slice, SliceMut};

/// One argument of [`Kernel::launch`](crate::Kernel::launch).
#[doc(alias = "kernarg")]
pub struct Value<'a> {
    /// The kernel's arguments, of which a Rust slice is two.
    parts: Parts<'a>,
    memory: Option<Memory<'a>>,
}

enum Parts<'a> {
    Bytes(&'a [u8]),
    /// A pointer and its lengths, of which this many words are in use.
    Words([usize; 3], usize),
}

pub struct Memory<'a> {
    pub allocation: &'a Allocation,
    pub addresses: Range<usize>,
    pub access: Access,
    /// What the kernel may touch. Nothing tells it where a bare pointer's items end, so that is their whole buffer.
    extent: Extent,
}

impl<'a> Memory<'a> {
    #[inline]
    pub fn used(&self) -> Use<'a> {
        Use { resource: &self.allocation.resource, access: self.access, extent: self.extent }
    }
}

impl<'a> Value<'a> {
    /// A number or a struct, passed as its bytes.
    pub fn of<T: NoUninit>(value: &'a T) -> Self {
        Self::bytes(bytemuck::bytes_of(value))
    }

    /// The same, where its type is not known until the program runs.
    pub fn bytes(bytes: &'a [u8]) -> Self {
        Self { parts: Parts::Bytes(bytes), memory: None }
    }

    /// A pointer to memory that the kernel only reads.
    pub fn input<T: Pod>(memory: impl Into<Slice<'a, T>>) -> Self {
        Self::pointer(memory.into(), Access::Read)
    }

    /// A pointer to memory that the kernel may also write.
    pub fn output<T: Pod>(memory: impl Into<SliceMut<'a, T>>) -> Self {
        Self::pointer(memory.into().0, Access::Write)
    }

    fn address(address: usize) -> Self {
        Self { parts: Parts::Words([address, 0, 0], 1), memory: None }
    }

    fn pointer<T>(slice: Slice<'a, T>, access: Access) -> Self {
        Self::memory_at(slice, access, Extent::ALL, &[])
    }

    /// A pointer to items that the kernel keeps within, and its `lengths`.
    fn bounded<T>(slice: Slice<'a, T>, access: Access, lengths: &[usize]) -> Self {
        let extent = slice.used(access).extent;
        let extent = if access == Access::Atomic { extent.in_words() } else { extent };
        Self::memory_at(slice, access, extent, lengths)
    }

    #[inline]
    fn memory_at<T>(
        slice: Slice<'a, T>,
        access: Access,
        extent: Extent,
        lengths: &[usize],
    ) -> Self {
        let Slice { allocation, address, .. } = slice;
        let mut words = [address, 0, 0];
        words[1..][..lengths.len()].copy_from_slice(lengths);
        let memory =
            Memory { allocation, addresses: address..address + slice.bytes(), access, extent };
        Self { parts: Parts::Words(words, 1 + lengths.len()), memory: Some(memory) }
    }

    fn slice<T>(slice: Slice<'a, T>, access: Access) -> Self {
        Self::bounded(slice, access, &[slice.len()])
    }

    fn matrix<T>(matrix: &Matrix<'a, T>, access: Access) -> Self {
        Self::bounded(matrix.items, access, &[matrix.rows, matrix.columns])
    }

    #[inline]
    pub(crate) fn memory(&self) -> Option<&Memory<'a>> {
        self.memory.as_ref()
    }

    /// The kernel's arguments that it makes. A type of no size makes none.
    #[inline]
    pub(super) fn parts(&self) -> impl Iterator<Item = &[u8]> {
        let (bytes, size) = match &self.parts {
            Parts::Bytes(bytes) => (*bytes, usize::MAX),
            Parts::Words(words, used) => {
                (bytemuck::cast_slice(&words[..*used]), size_of::<usize>())
            }
        };
        bytes.chunks(size)
    }
}

/// What a typed launcher takes for a kernel's parameter of type `P`. `ruddle_device::kernel` has the
/// table.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a kernel's `{P}`",
    note = "pass `&buffer` for a slice or `Tickets`, `&mut buffer` for a `Disjoint`, `PerBlock` or `Scatter`, \
            `buffer.matrix_of(columns)?` for a `View2D`, `buffer.rows_of(columns)?` for a \
            `Disjoint2D`, and otherwise a value of the same type"
)]
pub trait Argument<P, Kind = ()>: Sealed<P, Kind> {
    #[doc(hidden)]
    fn value(&self) -> Value<'_>;
}

/// The kind of [`Argument`] that a raw pointer is. Only an `unsafe` launcher takes one.
pub enum RawPointer {}

/// The kind of [`Argument`] that a reference to one value is.
pub enum Reference {}

/// Safe launchers trust the pairing of argument and parameter, so no other crate may add one.
pub trait Sealed<P, Kind> {}

/// Lets each of the types stand for a parameter.
macro_rules! arguments {
    ($([$($generics:tt)*] $argument:ty => $parameter:ty, $kind:ty, |$it:ident| $value:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Sealed<$parameter, $kind> for $argument {}
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Argument<$parameter, $kind> for $argument {
            fn value(&self) -> Value<'_> {
                let $it = self;
                $value
            }
        }
    )*};
}

arguments! {
    [T: NoUninit] T => T, (), |it| Value::of(it);
    [T: NoUninit] &T => &'static T, Reference, |it| Value::of(*it);
    [T] *const T => *const T, RawPointer, |it| Value::address(it.expose_provenance());
    [T] *mut T => *mut T, RawPointer, |it| Value::address(it.expose_provenance());
    [T: Pod] Matrix<'_, T> => View2D<'static, T>, (), |it| Value::matrix(it, Access::Read);
    [T: AtomicValue] Matrix<'_, T> => View2D<'static, Atomic<T>>, (),
        |it| Value::matrix(it, Access::Atomic);
    [T: Pod, const R: usize, const C: usize] Rows<'_, T> => Disjoint2D<T, R, C>, (),
        |it| Value::matrix(&it.0, Access::Write);
}

arguments! {
    [P] &Buffer<u64, P> => Tickets, (), |it| Value::bounded(it.slice(..1), Access::Atomic, &[]);
    [] Slice<'_, u64> => Tickets, (), |it| Value::bounded(it.slice(..1), Access::Atomic, &[]);
}

macro_rules! to_read {
    ($(<$($place:ident)?> $handle:ty),*) => {$(arguments! {
        [T: Pod, $($place)?] $handle => &'static [T], (), |it| Value::slice(it.slice(..), Access::Read);
        [T: AtomicValue, $($place)?] $handle => &'static [Atomic<T>], (),
            |it| Value::slice(it.slice(..), Access::Atomic);
        [T: Pod, $($place)?] $handle => *const T, RawPointer, |it| Value::input(it.slice(..));
    })*};
}
to_read!(<P> &Buffer<T, P>, <> Slice<'_, T>, <> &SliceMut<'_, T>);

macro_rules! to_write {
    ($(<$($place:ident)?> $handle:ty),*) => {$(arguments! {
        [T: Pod, $($place,)? const N: usize] $handle => Disjoint<T, N>, (),
            |it| Value::slice(it.slice(..), Access::Write);
        [T: Pod, $($place)?] $handle => PerBlock<T>, (), |it| Value::slice(it.slice(..), Access::Write);
        [T: Pod, $($place)?] $handle => Scatter<T>, (), |it| Value::slice(it.slice(..), Access::Write);
        [T: Pod, $($place)?] $handle => *mut T, RawPointer,
            |it| Value::pointer(it.slice(..), Access::Write);
    })*};
}
to_write!(<P> &mut Buffer<T, P>, <> SliceMut<'_, T>, <> &mut SliceMut<'_, T>);
