//! Matrix products. They use every lane, whichever are active.

use super::{Lowered, Lowering, OPCODE, OPERAND, vgpr};
use crate::decode::{LITERAL, Matrix, VECTOR};
use crate::isa::matrix::{self, Operand, Slot};
use crate::registers::{Registers, Scalar, join};

/// Where a matrix is.
#[derive(Clone, Copy)]
enum Home {
    /// In the registers from this row on.
    Rows(usize),
    /// In no register: every element is this.
    Uniform(Scalar),
}

/// `step` is the number of rows in a register.
fn read(registers: &mut Registers, operand: &Operand, home: Home, step: usize) -> Vec<f64> {
    let wide = operand.element.bits() == 64;
    let element = |&Slot { lane, bit }: &Slot| {
        let raw = match home {
            Home::Uniform(scalar) => scalar.read(registers),
            Home::Rows(first) => {
                let mut word = |word| {
                    *registers.lane(first + (usize::from(bit) / 32 + word) * step, lane.into())
                };
                join(word(0) >> (bit % 32), if wide { word(1) } else { 0 })
            }
        };
        let value = operand.element.decode(raw);
        let value = if operand.absolute { value.abs() } else { value };
        if operand.negate[usize::from(bit / 16 % 2)] { -value } else { value }
    };
    operand.slots.iter().map(element).collect()
}

fn write(
    registers: &mut Registers,
    first: usize,
    step: usize,
    Slot { lane, bit }: Slot,
    bits: u32,
    raw: u64,
) {
    let row = first + usize::from(bit) / 32 * step;
    let (word, field) =
        (registers.lane(row, lane.into()), u32::MAX >> (32 - bits.min(32)) << (bit % 32));
    *word = *word & !field | (raw as u32) << (bit % 32);
    if bits == 64 {
        *registers.lane(row + step, lane.into()) = (raw >> 32) as u32;
    }
}

impl Lowering {
    pub(super) fn matrix(&mut self, name: &str, fields: Matrix) -> Lowered {
        let product =
            matrix::meaning(self.processor, name, self.lanes() as u32, &fields).ok_or(OPCODE)?;
        let mut homes = [Home::Rows(0); 3];
        for (i, (operand, code)) in product.operands.iter().zip(fields.sources).enumerate() {
            homes[i] = match code.checked_sub(VECTOR) {
                Some(number) => Home::Rows(self.first_row(vgpr(number), operand.words())),
                None if i < 2 || code == LITERAL => return Err(OPERAND),
                None => Home::Uniform(self.scalar_source(code, operand.element.ty())?),
            };
        }
        let dst = self.first_row(vgpr(fields.dst), product.operands[2].words());
        let step = usize::from(self.halves);
        self.compute(move |registers| {
            let [a, b, mut sums] =
                [0, 1, 2].map(|i| read(registers, &product.operands[i], homes[i], step));
            matrix::multiply(&product, &a, &b, &mut sums);
            let Operand { element, slots, .. } = &product.operands[2];
            for (&slot, sum) in slots.iter().zip(sums) {
                write(
                    registers,
                    dst,
                    step,
                    slot,
                    element.bits(),
                    element.encode(sum, fields.clamp),
                );
            }
        });
        Ok(())
    }
}
