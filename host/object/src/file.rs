//! Reading a code object or a bundle from a file.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::limits::{FILE_BYTES, within};
use crate::{Error, unpack};

/// The contents of a file of at most 128 MiB, [unpacked](unpack).
pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    within("a file", size, FILE_BYTES)?;
    // A pipe or a device has no size.
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(FILE_BYTES.0 + 1).read_to_end(&mut bytes)?;
    match unpack(&bytes)? {
        Cow::Owned(bundle) => Ok(bundle),
        Cow::Borrowed(_) => Ok(bytes),
    }
}
