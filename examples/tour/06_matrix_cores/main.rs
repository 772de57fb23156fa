//! Multiplies two matrices of halves, summing in `f32`.

use ruddle::{Device, Launch};
use ruddle_device::F16;
use tour::matrix_cores::multiply_halves;

const ROWS: usize = 64;
const DEPTH: usize = 80;
const COLUMNS: usize = 96;

fn main() -> ruddle::Result {
    let stream = Device::open_default()?.stream()?;
    // Quarters, whose products add up exactly in any order.
    let quarters = |len, period| (0..len).map(move |i: usize| (i % period) as f32 / 4.0 - 2.0);
    let a: Vec<_> = quarters(ROWS * DEPTH, 17).map(F16::from_f32).collect();
    let b: Vec<_> = quarters(DEPTH * COLUMNS, 23).map(F16::from_f32).collect();

    let (left, right) = (stream.upload(&a)?, stream.upload(&b)?);
    let mut product = stream.zeros(ROWS * COLUMNS)?;
    // Each thread writes eight rows.
    let launch = Launch::over_2d(ROWS / 8, COLUMNS);
    multiply_halves(&stream, launch, &left, &right, DEPTH, product.rows_of(COLUMNS)?)?;

    for (i, item) in stream.download(&product)?.into_iter().enumerate() {
        let (row, column) = (i / COLUMNS, i % COLUMNS);
        let term = |k: usize| a[row * DEPTH + k].to_f32() * b[k * COLUMNS + column].to_f32();
        assert_eq!(item, (0..DEPTH).map(term).sum::<f32>(), "row {row}, column {column}");
    }
    println!("multiplied {ROWS}×{DEPTH} by {DEPTH}×{COLUMNS} halves on {}", stream.device());
    Ok(())
}
