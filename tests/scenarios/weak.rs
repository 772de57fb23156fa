//! Moving a family of cases to a weakly ordered emulator.

use ruddle::{Emulation, Runtime};
use ruddle_harness::{Family, is_emulator};

/// If the family's device is an emulator, puts a weakly ordered one in its place, and returns true.
/// `RUDDLE_WEAK` chooses the seed.
pub fn weaken(family: &mut Family) -> bool {
    let (runtime, emulated) = (family.device.runtime(), is_emulator(family.device));
    if emulated {
        let mut emulation = Emulation::default();
        emulation.weak = runtime.emulation().weak.or(Some(0));
        emulation.time_limit = runtime.emulation().time_limit;
        let name = runtime.to_string();
        family.device = Runtime::open_with(&name, emulation).expect("it has opened").devices()[0];
    }
    emulated
}
