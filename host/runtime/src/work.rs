//! A copy, a fill or a launch, as a value. A stream submits it, and a capture stores it.

use std::borrow::Cow;
use std::mem::discriminant;
use std::ops::Range;

use ruddle_contract::panic::Destination;
use smallvec::SmallVec;

use crate::raw::{self, Pattern, RawResult, Shape, Space, Transfer};

/// One thing for a device to do. It has been validated, and is not empty.
///
/// A driver would keep the host waiting in one that has a `detour`. That names the kind of memory by way
/// of which it would only queue it.
pub enum Work<'a> {
    Copy {
        transfer: Transfer,
        detour: Option<Space>,
    },
    Fill {
        to: usize,
        pattern: Pattern,
        count: usize,
        detour: Option<Space>,
    },
    Launch {
        function: Cow<'a, raw::Function>,
        shape: Shape,
        arguments: Arguments<'a>,
        written: Written<'a>,
    },
}

/// The bytes of each of a kernel's arguments.
pub enum Arguments<'a> {
    Borrowed(&'a [&'a [u8]]),
    Owned(Vec<Vec<u8>>),
}

/// The addresses of the buffers that a launch may change. Only a capture asks for them.
pub enum Written<'a> {
    Asked(&'a (dyn Fn() -> Vec<Range<usize>> + Sync)),
    Listed(Vec<Range<usize>>),
}

impl Arguments<'_> {
    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let (borrowed, owned): (&[&[u8]], &[Vec<u8>]) = match self {
            Self::Borrowed(all) => (all, &[]),
            Self::Owned(all) => (&[], all),
        };
        borrowed.iter().copied().chain(owned.iter().map(Vec::as_slice))
    }
}

impl Work<'_> {
    /// A copy of it that borrows nothing, with a launch's arguments as they are now.
    pub fn to_owned(&self) -> Work<'static> {
        match *self {
            Self::Copy { transfer, detour } => Work::Copy { transfer, detour },
            Self::Fill { to, pattern, count, detour } => Work::Fill { to, pattern, count, detour },
            Self::Launch { ref function, shape, ref arguments, .. } => Work::Launch {
                function: Cow::Owned(raw::Function::clone(function)),
                shape,
                arguments: Arguments::Owned(arguments.iter().map(Vec::from).collect()),
                written: Written::Listed(self.written()),
            },
        }
    }

    pub fn has_detour(&self) -> bool {
        matches!(self, Self::Copy { detour: Some(_), .. } | Self::Fill { detour: Some(_), .. })
    }

    /// Whether both are launches of one kernel, both copies or both fills, with no detour.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Launch { function, .. }, Self::Launch { function: other, .. }) => {
                function.is(other)
            }
            _ => {
                discriminant(self) == discriminant(other)
                    && !self.has_detour()
                    && !other.has_detour()
            }
        }
    }

    /// The addresses that it may change.
    pub fn written(&self) -> Vec<Range<usize>> {
        let (start, bytes) = match *self {
            Self::Copy { transfer, .. } => (transfer.to, transfer.bytes),
            Self::Fill { to, pattern, count, .. } => (to, count * pattern.bytes()),
            Self::Launch { written: Written::Asked(ask), .. } => return ask(),
            Self::Launch { written: Written::Listed(ref all), .. } => return all.clone(),
        };
        std::iter::once(start..start + bytes).collect()
    }

    /// Hands it to the backend. A kernel that can panic is given `destination`.
    ///
    /// # Safety
    ///
    /// What it touches stays valid, and free of conflicting use, until it has run.
    #[inline(always)]
    pub unsafe fn enqueue(&self, stream: &raw::Stream, destination: &Destination) -> RawResult {
        // SAFETY: the caller vouches for it.
        unsafe {
            match *self {
                Self::Copy { transfer, .. } => stream.copy(transfer),
                Self::Fill { to, pattern, count, .. } => stream.fill(to, pattern, count),
                Self::Launch { ref function, shape, ref arguments, .. } => {
                    let mut pointers = SmallVec::<[_; 32]>::new();
                    arguments.iter().for_each(|bytes| pointers.push(bytes.as_ptr()));
                    if function.takes_destination {
                        pointers.push(std::ptr::from_ref(destination).cast());
                    }
                    stream.launch(function, shape, &pointers)
                }
            }
        }
    }
}

impl PartialEq for Work<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Copy { transfer, detour }, Self::Copy { transfer: t, detour: d }) => {
                (transfer, detour) == (t, d)
            }
            (
                Self::Fill { to, pattern, count, detour },
                Self::Fill { to: t, pattern: p, count: c, detour: d },
            ) => (to, pattern, count, detour) == (t, p, c, d),
            (
                Self::Launch { shape, arguments, .. },
                Self::Launch { shape: s, arguments: a, .. },
            ) => self.is_like(other) && shape == s && arguments.iter().eq(a.iter()),
            _ => false,
        }
    }
}
