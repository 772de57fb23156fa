//! Runs a set of cases on every device, and holds what the test programs share.

mod allocations;
mod bundles;
mod mapped;
mod program;
mod reference;
mod suite;
mod tally;
mod transform;

use std::fmt::Debug;

pub use allocations::allocations;
pub use bundles::{code_for, objects, ptx};
pub use program::{program, run_example, this_program};
pub use reference::{Norms, spectrum};
use ruddle::{Code, Device, Emulation, Error, Runtime};
pub use suite::{Family, every_emulator, run, run_with};
pub use transform::{Kind, Transform};

/// The error of a call that must have failed with `code`.
#[track_caller]
pub fn refused<T: Debug>(result: ruddle::Result<T>, code: Code) -> Error {
    let error = result.expect_err("the call should fail");
    assert_eq!(error.code(), code, "{error}");
    error
}

/// Checks that an error's text has each of `parts`.
#[track_caller]
pub fn says(error: &Error, parts: &[&str]) {
    for part in parts {
        assert!(error.to_string().contains(part), "{part:?} is missing from: {error}");
    }
}

/// Compares long arrays, and shows only the first difference.
#[track_caller]
pub fn same<T: PartialEq + Debug>(got: &[T], wanted: impl IntoIterator<Item = T>) {
    let wanted: Vec<_> = wanted.into_iter().collect();
    assert_eq!(got.len(), wanted.len(), "the lengths differ");
    if let Some(index) = (0..got.len()).find(|&index| got[index] != wanted[index]) {
        panic!("item {index} is {:?}, not {:?}", got[index], wanted[index]);
    }
}

/// Whether a device runs AMD code, really or emulated.
pub fn is_amd(device: Device) -> bool {
    device.properties().architecture.starts_with("gfx")
}

/// Whether a device is of the `emu` backend. One that is emulated under HIP is not.
pub fn is_emulator(device: Device) -> bool {
    device.runtime().to_string().starts_with("emu:")
}

/// The first device of an emulator like that of `device`, with what `change` turns on.
pub fn reopen(device: Device, change: impl FnOnce(&mut Emulation)) -> ruddle::Result<Device> {
    let mut emulation = Emulation::default();
    change(&mut emulation);
    Runtime::open_with(&device.runtime().to_string(), emulation)?.device(0)
}

/// Runs `test` on the same emulator under checking, and then under weak ordering.
pub fn observed(device: Device, test: impl Fn(Device) -> ruddle::Result) -> ruddle::Result {
    let (mut checked, mut weak) = (Emulation::default(), Emulation::default());
    (checked.check, weak.weak) = (true, Some(1));
    let name = format!("emu:{}", device.properties().processor());
    [checked, weak]
        .into_iter()
        .try_for_each(|options| test(Runtime::open_with(&name, options)?.device(0)?))
}

/// The programs in the manual run as doctests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/host.md")]
#[doc = include_str!("../../../docs/sharing.md")]
#[doc = include_str!("../../../docs/fft.md")]
#[doc = include_str!("../../../docs/matrix.md")]
#[doc = include_str!("../../../docs/checking.md")]
#[doc = include_str!("../../../docs/weak-ordering.md")]
struct Manual;
