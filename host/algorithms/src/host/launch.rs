//! Checking lengths, sizing grids, and the memory through which blocks meet.

use std::format;
use std::string::String;

use ruddle::{Buffer, Code, Error, Launch, Pod, Result, Stream};

use crate::Chain;
use crate::table::BLOCK;

/// The tickets have a cache line to themselves, apart from the slots that blocks wait on.
const TICKET_WORDS: usize = 16;

pub fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::new(Code::InvalidValue, message.into()))
}

/// Fails unless two slices, given by their names and lengths, are as long as each other.
pub fn same_length((first, len): (&str, usize), (second, other): (&str, usize)) -> Result {
    match len == other {
        true => Ok(()),
        false => invalid(format!(
            "`{first}` has {len} items and `{second}` has {other}; slice the longer"
        )),
    }
}

/// So many blocks. The runtime refuses too many.
pub fn blocks(count: usize) -> Launch {
    Launch::over(count.saturating_mul(BLOCK))
}

/// For a kernel that strides over `len` items: a block of `threads` for each `share`, up to `each` for a multiprocessor. No
/// block gets 2³¹ items.
pub fn striding(
    stream: &Stream,
    len: usize,
    (threads, share): (usize, usize),
    each: usize,
) -> Launch {
    let most = each * stream.device().properties().multiprocessors as usize;
    Launch::over(threads * len.div_ceil(share).min(most).max(len.div_ceil(1 << 30)))
}

/// Zeros that each replay of a graph makes again.
pub fn zeroed<T: Pod>(stream: &Stream, len: usize) -> Result<Buffer<T>> {
    let mut buffer = stream.temporary(len)?;
    stream.fill_bytes(&mut buffer, 0)?;
    Ok(buffer)
}

/// A launch's tickets, and the slots of its [`Chain`].
pub struct Links(Buffer<u64>);

impl Links {
    /// For tiles that pass a `T` on.
    pub fn new<T: Pod>(stream: &Stream, tiles: usize) -> Result<Self> {
        zeroed(stream, TICKET_WORDS + Chain::<T>::slots(tiles)).map(Self)
    }

    pub fn tickets(&self) -> &Buffer<u64> {
        &self.0
    }

    pub fn slots(&self) -> ruddle::Slice<'_, u64> {
        self.0.slice(TICKET_WORDS..)
    }
}
