//! Kernels that another crate instantiates. The macros generate code against this, and it is not an interface for kernels.

use crate::parameter::description;

/// An entry, whose real type follows from its kernel's signature.
pub type Function = unsafe extern "C" fn();

/// The type of a generic kernel that lists no instances.
///
/// # Safety
///
/// Only `#[kernel]` may implement it. A launcher trusts it to describe the launcher's own parameters.
pub unsafe trait Generic {
    /// It has no id, which each instance adds.
    const DESCRIPTION: description::Kernel;

    /// This type, once rustc has inferred all of its arguments. Until then rustc must not look for an instance, or it
    /// would infer them from the only one there is, and report a missing instance as a wrong argument.
    type Known;

    /// A pointer to the item of each parameter, for a probe.
    fn items() -> impl Sized;
}

/// The same on the GPU. Each `Home` has a function of its own.
pub trait Compile<Home> {
    /// Takes a pointer and two words for each parameter.
    const ENTRY: Function;
}

/// Keeps `Next` from rustc until it has inferred `Self`.
pub trait Then<Next> {
    /// `Next` itself.
    type Next;
}

impl<T: ?Sized, Next> Then<Next> for T {
    type Next = Next;
}

/// Marks a tuple of kernels that one line instantiates. It settles `Home` where another line has them all too.
pub trait Listed<Home> {}
