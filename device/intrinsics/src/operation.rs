//! Functions that the host can pass to a kernel.

use crate::Pod;

/// A function with the values that it has captured. [`operation!`](crate::operation!) writes one from a closure.
///
/// A real closure cannot be a kernel's argument, because the host's compiler and the GPU's may lay it out differently.
/// `Arguments` is a tuple, so a generic kernel asks for `F: Operation<(T, T), Output = T>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no operation on `{Arguments}`",
    note = "`ruddle_device::operation!` makes one from a closure, in a kernel crate"
)]
pub trait Operation<Arguments>: Pod {
    /// What it returns.
    type Output;

    /// Runs it, in a kernel or on the host.
    fn call(self, arguments: Arguments) -> Self::Output;
}
