//! Multiplies a matrix by the transpose of another. No size is a multiple of the tile's.

use ruddle::{Device, Launch};
use tour::tiled_product::{multiply, transpose};

const ROWS: usize = 70;
const DEPTH: usize = 50;
const COLUMNS: usize = 90;

fn main() -> ruddle::Result {
    let stream = Device::open_default()?.stream()?;
    // Small integers, whose sums are exact in any order.
    let a: Vec<_> = (0..ROWS * DEPTH).map(|i| (i % 13) as f32 - 6.0).collect();
    let b: Vec<_> = (0..COLUMNS * DEPTH).map(|i| (i % 11) as f32 - 5.0).collect();

    let (left, right) = (stream.upload(&a)?, stream.upload(&b)?);
    let (mut turned, mut product) = (stream.zeros(b.len())?, stream.zeros(ROWS * COLUMNS)?);
    transpose(&stream, Launch::over_2d(DEPTH, COLUMNS), &right, turned.rows_of(COLUMNS)?)?;
    let launch = Launch::over_2d(ROWS, COLUMNS);
    multiply::<16>(&stream, launch, &left, &turned, DEPTH, product.rows_of(COLUMNS)?)?;

    for (i, item) in stream.download(&product)?.into_iter().enumerate() {
        let (row, column) = (i / COLUMNS, i % COLUMNS);
        let wanted: f32 = (0..DEPTH).map(|k| a[row * DEPTH + k] * b[column * DEPTH + k]).sum();
        assert_eq!(item, wanted, "row {row}, column {column}");
    }
    println!("multiplied {ROWS}×{DEPTH} by {DEPTH}×{COLUMNS} on {}", stream.device());
    Ok(())
}
