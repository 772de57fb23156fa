//! What only an emulated stream can do.

use crate::error::refuse;
use crate::{Result, Stream};

impl Stream {
    /// Under weak ordering, makes `seed` that of the next launch. Each launch of a stream has the
    /// seed after that of the last, and the first has the runtime's.
    pub fn reseed(&self, seed: u64) -> Result {
        let runtime = self.device().runtime;
        if runtime.emulation().weak.is_none() {
            refuse!(
                NotSupported,
                "{runtime} was opened without weak ordering, so it takes no seed"
            );
        }
        let stream = self.state().backend_stream(self.0.lane);
        Ok(stream.reseed(seed)?)
    }
}
