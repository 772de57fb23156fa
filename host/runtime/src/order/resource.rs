//! Things that queued work uses.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicIsize, AtomicU64};

use super::Access;
use crate::Runtime;
use crate::error::refuse;
use crate::raw::RawResult;

/// Owns an allocation, a module or a graph's replay, and releases it only after its last use has run.
pub struct Resource {
    pub runtime: &'static Runtime,
    pub key: u64,
    /// The host's readers, or -1 for its writer.
    borrows: AtomicIsize,
    owned: Box<dyn Any + Send + Sync>,
}

impl Resource {
    pub fn new(runtime: &'static Runtime, owned: impl Send + Sync + 'static) -> Arc<Self> {
        static NEXT_KEY: AtomicU64 = AtomicU64::new(0);
        let key = NEXT_KEY.fetch_add(1, Relaxed);
        Arc::new(Self { runtime, key, borrows: AtomicIsize::new(0), owned: Box::new(owned) })
    }

    /// What it owns, if that is a `T`.
    pub fn owned<T: Any>(&self) -> Option<&T> {
        self.owned.downcast_ref()
    }

    /// Refuses work that conflicts with a borrow of the host's.
    #[inline]
    pub(super) fn admit(&self, what: &str, access: Access) -> RawResult {
        let borrows = self.borrows.load(Acquire);
        if borrows < 0 || (borrows > 0 && access != Access::Read) {
            refuse!(IllegalState, "{what} uses a buffer that the host holds; drop its guard first");
        }
        Ok(())
    }

    /// Keeps conflicting work out from now on, and waits for what is queued already.
    pub fn borrow(&self, access: Access) -> RawResult<Borrow<'_>> {
        let state = self.runtime.state.lock();
        self.admit("the host", access)?;
        let amount = if access == Access::Read { 1 } else { -1 };
        self.borrows.fetch_add(amount, Relaxed);
        let borrow = Borrow { resource: self, amount };
        let wait = state.live.wait_for_uses(self.key, access);
        drop(state);
        wait.finish_and_report(self.runtime).map(|()| borrow)
    }
}

impl Drop for Resource {
    fn drop(&mut self) {
        let wait = self.runtime.state.lock().live.wait_for_uses(self.key, Access::Write);
        // Only a lost device fails here. It runs nothing more, and every later call says so.
        let _ = wait.finish(self.runtime);
        let mut state = self.runtime.state.lock();
        state.live.forget(self.key);
        state.failures.unregister(self.key);
    }
}

/// The host's use of a resource.
pub struct Borrow<'a> {
    resource: &'a Resource,
    amount: isize,
}

impl Drop for Borrow<'_> {
    fn drop(&mut self) {
        self.resource.borrows.fetch_sub(self.amount, Release);
    }
}
