//! Managed memory, which always stays in the host's pages.
//!
//! HIP 7.2 reserves it here and frees it here. Earlier versions map it themselves, open it to the
//! devices with an attribute, and unmap it without a word.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use ruddle_emu::Owner;

use crate::abi::*;
use crate::boundary::{List, exports, given};
use crate::machine::{Machine, machine};
use crate::mapping;
use crate::pool::PAGE_BYTES;
use crate::status::{Result, Status, lacks};

/// The size of each reservation, by its start.
static RESERVED: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());
/// The start and size of each stretch of its own memory that the program has opened.
static OPENED: Mutex<Vec<(u64, u64)>> = Mutex::new(Vec::new());

/// `hsa_amd_svm_attribute_pair_t`.
#[repr(C)]
struct Pair {
    attribute: u64,
    value: u64,
}

pub fn is_reserved(start: u64) -> bool {
    RESERVED.lock().contains_key(&start)
}

pub fn is_opened(loan: (u64, u64)) -> bool {
    OPENED.lock().contains(&loan)
}

/// Takes back the opened memory that has gone, or that `is_replaced`.
pub fn recall(machine: &Machine, is_replaced: impl Fn(u64, u64) -> bool) {
    OPENED.lock().retain(|&(start, size)| {
        let page = start - start % PAGE_BYTES as u64;
        // SAFETY: for anonymous memory it does nothing but fail where there is no mapping.
        let is_mapped =
            unsafe { libc::msync(page as _, (start + size - page) as _, libc::MS_ASYNC) } == 0;
        is_mapped && !is_replaced(start, size) || !machine.memory.recall_exactly(start, size)
    });
}

/// Addresses that the host can use at once, with nothing mapped to them.
pub fn reserve(size: u64, alignment: u64) -> Result<u64> {
    let (machine, size) = (machine()?, given(Some(size).filter(|&size| size > 0))?);
    let start = machine.allocate(size, Owner::Host)?;
    if !start.is_multiple_of(alignment.max(1)) {
        machine.memory.free(start);
        return Err(lacks(format_args!("{size} bytes of managed memory aligned to {alignment}")));
    }
    RESERVED.lock().insert(start, size);
    Ok(start)
}

pub fn free(start: u64, size: u64) -> Result {
    let (machine, mut reserved) = (machine()?, RESERVED.lock());
    if *reserved.get(&start).ok_or(Status::INVALID_ALLOCATION)? != size {
        return Err(Status::INVALID_ARGUMENT);
    }
    reserved.remove(&start);
    machine.memory.free(start).map(drop).ok_or(Status::INVALID_ALLOCATION)
}

exports! {
    /// Access is given to all devices at once. The other attributes only say where pages should be.
    fn hsa_amd_svm_attributes_set(start: u64, size: u64, pairs: List<Pair>, count: usize) {
        let (machine, end, pairs) = (machine()?, given(start.checked_add(size))?, pairs.of(count)?);
        let count = |attribute| pairs.iter().filter(|pair| pair.attribute == attribute).count();
        let opens = count(HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE);
        let advises = count(HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE);
        let is_open = machine.memory.holds(start, size);
        let is_ours = machine.memory.describe(start).is_some() || mapping::describe(start).is_some();
        if is_ours || opens == 0 && (advises == 0 || is_open) {
            return Ok(());
        }
        // HIP opens new memory to all devices, and withdraws advice by opening a part to one again.
        // So with one device, what is around it may still be in use.
        let is_new = opens > 1 || !is_open;
        recall(machine, |first, len| {
            if is_new { first < end && start < first + len } else { (first, len) == (start, size) }
        });
        // SAFETY: the caller has mapped it. Each launch first recalls what has been unmapped.
        unsafe { machine.memory.lend(start, size) };
        OPENED.lock().push((start, size));
        Ok(())
    }
}
