//! NumPy's `.npy` files.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr, WriteOptions, WriterBuilder};

/// NumPy itself refuses a longer header, and writes a few hundred bytes at most for numbers.
const MOST_HEADER_BYTES: u64 = 10_000;

/// What an array holds: little-endian items, row by row.
#[derive(Clone, Debug)]
pub struct Layout {
    pub item: TypeStr,
    pub shape: Vec<u64>,
}

impl Layout {
    pub fn items(&self) -> u64 {
        self.shape.iter().fold(1, |all, &length| all.saturating_mul(length))
    }

    pub fn bytes(&self) -> u64 {
        self.items().saturating_mul(self.item.size_field())
    }

    pub fn write(&self, mut file: impl Write, bytes: &[u8]) -> Result<()> {
        if self.item.type_char() == TypeChar::Bool
            && let Some(at) = bytes.iter().position(|&byte| byte > 1)
        {
            bail!("item {at} is {}, which is no bool; give the array as uint8", bytes[at]);
        }
        let header = WriteOptions::new_header_only().dtype(DType::Plain(self.item.clone()));
        header.shape(&self.shape).writer(&mut file).write_header_only()?;
        Ok(file.write_all(bytes)?)
    }
}

/// Reads an array of numbers, whatever its byte order and the order of its axes.
pub fn read(path: &Path) -> Result<(Layout, Vec<u8>)> {
    let mut file = BufReader::new(File::open(path)?);
    let header = NpyHeader::from_reader(file.by_ref().take(MOST_HEADER_BYTES));
    let header = header.context("it is not an array that `numpy.save` wrote")?;
    let DType::Plain(stored) = header.dtype() else { bail!("its items are records, not numbers") };
    let (kind, size) = (stored.type_char(), stored.size_field() as usize);
    let number = match kind {
        TypeChar::Bool | TypeChar::Int | TypeChar::Uint | TypeChar::Float => size,
        TypeChar::Complex => size / 2,
        _ => bail!("its items are of type `{stored}`, and not numbers"),
    };
    let order = if size == 1 { '|' } else { '<' };
    let layout =
        Layout { item: format!("{order}{kind}{size}").parse()?, shape: header.shape().into() };

    let (mut bytes, wanted) = (Vec::new(), layout.bytes());
    file.take(wanted).read_to_end(&mut bytes)?;
    let found = bytes.len();
    ensure!(
        found as u64 == wanted,
        "it is cut short: its shape needs {wanted} bytes, and it has {found}"
    );
    if stored.endianness() == Endianness::Big {
        bytes.chunks_exact_mut(number).for_each(<[u8]>::reverse);
    }
    if header.order() == Order::Fortran {
        bytes = in_rows(&bytes, size, &header);
    }
    Ok((layout, bytes))
}

/// The items of `size` bytes, with the last axis fastest.
fn in_rows(bytes: &[u8], size: usize, header: &NpyHeader) -> Vec<u8> {
    let mut sorted = Vec::with_capacity(bytes.len());
    for mut rank in 0..header.len() {
        let mut stored = 0;
        for (length, stride) in header.shape().iter().zip(header.strides()).rev() {
            stored += rank % length * stride;
            rank /= length;
        }
        sorted.extend(&bytes[stored as usize * size..][..size]);
    }
    sorted
}
