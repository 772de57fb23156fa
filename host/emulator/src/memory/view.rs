//! One thread's window on the table of allocations.

use std::sync::Arc;

use crate::memory::{Allocation, Memory};
use crate::report::Cause;

/// It remembers what it has found, and keeps that mapped.
pub struct View<'m> {
    memory: &'m Memory,
    device: usize,
    found: Vec<Arc<Allocation>>,
}

impl<'m> View<'m> {
    pub fn new(memory: &'m Memory, device: usize) -> Self {
        Self { memory, device, found: Vec::new() }
    }

    /// Whether the bytes from `first` to `end` are in one allocation that is already known.
    #[inline]
    pub fn knows(&self, first: u64, end: u64, write: bool) -> bool {
        self.found.iter().any(|allocation| allocation.holds(first, end, write))
    }

    /// The known allocation that has the byte at `address`.
    pub fn allocation(&self, address: u64) -> Option<&Arc<Allocation>> {
        let end = address.checked_add(1)?;
        self.found.iter().find(|allocation| allocation.holds(address, end, false))
    }

    /// Checks an access. If it passes, the bytes stay mapped for as long as `self` lives.
    pub fn check(&mut self, address: u64, bytes: usize, write: bool) -> Result<(), Cause> {
        if !self.knows(address, address.saturating_add(bytes as u64), write) {
            self.found.push(self.memory.admit(self.device, address, bytes, write)?);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::Owner;
    use crate::options::Options;

    #[test]
    fn no_allocation_has_the_last_address() {
        let memory = Memory::new(&Options::default());
        let (start, mut view) = (memory.allocate(4, Owner::Host).unwrap(), View::new(&memory, 0));
        view.check(start, 4, false).unwrap();
        assert_eq!([start, u64::MAX].map(|it| view.allocation(it).is_some()), [true, false]);
    }
}
