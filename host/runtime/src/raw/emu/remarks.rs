//! What an emulated stream's launches leave for the user, other than faults.

use std::mem::take;

use parking_lot::Mutex;
use ruddle_emu::{Cause, Counters, Fault};
use rustc_hash::FxHashSet;

/// The warnings and counters of one stream.
#[derive(Default)]
pub struct Remarks(Mutex<Lists>);

#[derive(Default)]
struct Lists {
    warnings: Vec<Fault>,
    /// The kernel of each warning that has been given, and the addresses of its instructions.
    given: FxHashSet<(String, u64, u64)>,
    counters: Vec<Counters>,
}

impl Remarks {
    /// A warning is printed too, unless the stream has had it before.
    pub(super) fn add(&self, warnings: Vec<Fault>, counters: Option<Counters>) {
        let mut lists = self.0.lock();
        for warning in warnings {
            let other =
                if let Cause::Race { other, .. } = &warning.cause { other } else { &warning.site };
            if lists.given.insert((warning.kernel.clone(), warning.site.address, other.address)) {
                eprintln!("ruddle: warning: {warning}");
                lists.warnings.push(warning);
            }
        }
        lists.counters.extend(counters);
    }

    pub(crate) fn take_warnings(&self) -> Vec<Fault> {
        take(&mut self.0.lock().warnings)
    }

    pub(crate) fn take_counters(&self) -> Vec<Counters> {
        take(&mut self.0.lock().counters)
    }
}
