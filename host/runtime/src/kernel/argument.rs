//! What a launch passes to a kernel.

use std::ops::Range;

use ruddle_device::{Atomic, AtomicValue, Disjoint};

use crate::memory::Allocation;
use crate::order::Access;
use crate::{Buffer, Pod, Slice, SliceMut};

/// One argument of [`Kernel::launch`](crate::Kernel::launch).
pub struct Value<'a> {
    /// The kernel's arguments, of which a Rust slice is two.
    parts: Parts<'a>,
    pub(super) memory: Option<Memory<'a>>,
}

enum Parts<'a> {
    Bytes(&'a [u8]),
    Pointer(usize),
    Slice([usize; 2]),
}

pub struct Memory<'a> {
    pub allocation: &'a Allocation,
    pub addresses: Range<usize>,
    pub access: Access,
}

impl<'a> Value<'a> {
    /// A number or a struct, passed as its bytes.
    pub fn of<T: Pod>(value: &'a T) -> Self {
        Self { parts: Parts::Bytes(bytemuck::bytes_of(value)), memory: None }
    }

    /// A pointer to memory that the kernel only reads.
    pub fn input<T: Pod>(memory: impl Into<Slice<'a, T>>) -> Self {
        Self::pointer(memory.into(), Access::Read)
    }

    /// A pointer to memory that the kernel may also write.
    pub fn output<T: Pod>(memory: impl Into<SliceMut<'a, T>>) -> Self {
        Self::pointer(memory.into().0, Access::Write)
    }

    fn pointer<T>(slice: Slice<'a, T>, access: Access) -> Self {
        let (allocation, addresses) =
            (slice.allocation, slice.address..slice.address + slice.bytes());
        let memory = Some(Memory { allocation, addresses, access });
        Self { parts: Parts::Pointer(slice.address), memory }
    }

    fn slice<T>(slice: Slice<'a, T>, access: Access) -> Self {
        Self { parts: Parts::Slice([slice.address, slice.len()]), ..Self::pointer(slice, access) }
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &[u8]> {
        let (first, second) = match &self.parts {
            Parts::Bytes(bytes) => (*bytes, None),
            Parts::Pointer(address) => (bytemuck::bytes_of(address), None),
            Parts::Slice([start, len]) => {
                (bytemuck::bytes_of(start), Some(bytemuck::bytes_of(len)))
            }
        };
        // A type of no size is no argument.
        std::iter::once(first).chain(second).filter(|part| !part.is_empty())
    }
}

/// What a typed launcher takes for a kernel's parameter of type `P`. `ruddle_device::Parameter` has
/// the table.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a kernel's `{P}`",
    note = "pass `&buffer` for a slice, `&mut buffer` for a `Disjoint`, and a number of the same type"
)]
pub trait Argument<P>: Sealed<P> {
    #[doc(hidden)]
    fn value(&self) -> Value<'_>;
}

/// Safe launchers trust the pairing of argument and parameter, so no other crate may add one.
pub trait Sealed<P> {}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Sealed<$number> for $number {}
        impl Argument<$number> for $number {
            fn value(&self) -> Value<'_> {
                Value::of(self)
            }
        }
    )*};
}
numbers!(u8, i8, u16, i16, u32, i32, u64, i64, usize, isize, f32, f64);

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<T> Sealed<$pointer> for $pointer {}
        impl<T> Argument<$pointer> for $pointer {
            fn value(&self) -> Value<'_> {
                Value { parts: Parts::Pointer(self.expose_provenance()), memory: None }
            }
        }
    )*};
}
pointers!(*const T, *mut T);

/// Lets each handle stand for each of the parameters.
macro_rules! handles {
    ($parameters:tt for $(<$($place:ident)?> $handle:ty),*) => {$(
        handles!(@each [$($place)?] $handle, $parameters);
    )*};
    (@each $place:tt $handle:ty, [$($parameter:ty: $bound:path => $form:ident $access:ident),*]) => {
        $(handles!(@one $place $handle, $parameter: $bound => $form $access);)*
    };
    (@one [$($place:ident)?] $handle:ty, $parameter:ty: $bound:path => $form:ident $access:ident) => {
        impl<T: $bound, $($place)?> Sealed<$parameter> for $handle {}
        impl<T: $bound, $($place)?> Argument<$parameter> for $handle {
            fn value(&self) -> Value<'_> {
                Value::$form(self.slice(..), Access::$access)
            }
        }
    };
}

handles! {
    [
        &'static [T]: Pod => slice Read,
        &'static [Atomic<T>]: AtomicValue => slice Atomic,
        *const T: Pod => pointer Read
    ] for <P> &Buffer<T, P>, <> Slice<'_, T>, <> &SliceMut<'_, T>
}

handles! {
    [Disjoint<T>: Pod => slice Write, *mut T: Pod => pointer Write]
    for <P> &mut Buffer<T, P>, <> SliceMut<'_, T>, <> &mut SliceMut<'_, T>
}
