//! Clang's compressed bundles, which hipcc writes by default.
//!
//! After the magic come a version and a method of 16 bits each. Then come the size of the whole file,
//! which version 1 lacks, and the size of the bundle: of 32 bits each, or 64 in version 3. Last are the
//! first 8 bytes of the bundle's MD5, and the compressed bundle. All numbers are little-endian.

use std::borrow::Cow;

use md5::{Digest, Md5};
use ruzstd::decoding::FrameDecoder;

use crate::Error;
use crate::limits::{FILE_BYTES, UNPACKED_BYTES, within};

pub const MAGIC: &[u8] = b"CCOB";
const ZLIB: u64 = 0;
const ZSTD: u64 = 1;

/// A compressed bundle as a plain one. Any other `bytes` stay as they are.
pub fn unpack(bytes: &[u8]) -> Result<Cow<'_, [u8]>, Error> {
    within("a file", bytes.len() as u64, FILE_BYTES)?;
    let Some(mut rest) = bytes.strip_prefix(MAGIC) else { return Ok(bytes.into()) };
    let cut_short = || Error::damaged_bundle("it is compressed, and cut short");
    let mut number = |size: usize| {
        let field = rest.split_off(..size).ok_or_else(cut_short)?;
        Ok::<_, Error>(field.iter().rfold(0, |all, &byte| all << 8 | u64::from(byte)))
    };
    let (version, method) = (number(2)?, number(2)?);
    let (total, size) = match version {
        1 => (bytes.len() as u64, number(4)?),
        2 => (number(4)?, number(4)?),
        3 => (number(8)?, number(8)?),
        _ => return Err(Error::Unsupported(format!("a compressed bundle of version {version}"))),
    };
    let hash = number(8)?;
    within("a compressed bundle", size.max(total), UNPACKED_BYTES)?;
    let stream = bytes.get(bytes.len() - rest.len()..total as usize).ok_or_else(cut_short)?;

    let mut bundle = vec![0; size as usize];
    let written = match method {
        ZLIB => {
            let stream = std::iter::once(stream);
            miniz_oxide::inflate::decompress_slice_iter_to_slice(&mut bundle, stream, true, false)
                .map_err(|status| format!("{status:?}"))
        }
        ZSTD => FrameDecoder::new().decode_all(stream, &mut bundle).map_err(|it| it.to_string()),
        _ => return Err(Error::Unsupported(format!("a bundle compressed by method {method}"))),
    };
    let written =
        written.map_err(|it| Error::damaged_bundle(format!("it does not unpack: {it}")))?;
    if written != bundle.len() || Md5::digest(&bundle)[..8] != hash.to_le_bytes() {
        return Err(Error::damaged_bundle("what it unpacks to has another size or hash"));
    }
    Ok(bundle.into())
}

#[cfg(test)]
mod tests {
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};

    use super::*;

    const TEXT: &[u8] = b"The quick brown fox jumps over the lazy dog";
    /// The start of its well-known MD5.
    const HASH: [u8; 8] = 0x9e10_7d9d_372b_b682_u64.to_be_bytes();

    fn packed(version: u16, method: u16, size: u64) -> Vec<u8> {
        let stream = match u64::from(method) {
            ZLIB => miniz_oxide::deflate::compress_to_vec_zlib(TEXT, 6),
            _ => compress_to_vec(TEXT, CompressionLevel::Fastest),
        };
        let (header, width) = [(20, 4), (24, 4), (32, 8)][usize::from(version) - 1];
        let total = (header + stream.len() as u64).to_le_bytes();
        let total = &total[..if version == 1 { 0 } else { width }];
        let size = &size.to_le_bytes()[..width];
        [MAGIC, &version.to_le_bytes(), &method.to_le_bytes(), total, size, &HASH, &stream].concat()
    }

    #[test]
    fn each_version_and_method_unpacks_whole_or_not_at_all() {
        for (version, method) in (1..=3).flat_map(|version| [(version, 0), (version, 1)]) {
            let mut file = packed(version, method, TEXT.len() as u64);
            assert_eq!(unpack(&file).unwrap(), TEXT);
            assert!((MAGIC.len()..file.len()).all(|length| unpack(&file[..length]).is_err()));
            for at in MAGIC.len()..file.len() {
                file[at] ^= 4;
                assert!(unpack(&file).ok().is_none_or(|it| it == TEXT), "byte {at}");
                file[at] ^= 4;
            }
        }
    }

    #[test]
    fn padding_after_the_stream_is_ignored() {
        let file = [packed(3, 1, TEXT.len() as u64), vec![0; 100]].concat();
        assert_eq!(unpack(&file).unwrap(), TEXT);
    }

    #[test]
    fn a_size_past_the_limit_is_refused() {
        let message = unpack(&packed(3, 1, 1 << 40)).unwrap_err().to_string();
        assert!(message.contains("1099511627776 bytes exceeds the limit of 67108864"), "{message}");
    }
}
