//! Matrix products, and the loads that feed them. They use every lane, whichever are active.

use super::memory::Address;
use super::{Lowered, Lowering, OPCODE, OPERAND, Place, vgpr};
use crate::decode::{LITERAL, Matrix, VECTOR};
use crate::isa::lanes::Type;
use crate::isa::matrix::{self, Factors, Operand, Slot};
use crate::isa::memory::Access;
use crate::state::mode::FP16_OVFL;
use crate::state::registers::{EXEC, LANES, LIVE, MODE, Registers, Scalar, active, join};

/// Where a matrix is.
#[derive(Clone, Copy)]
enum Home {
    /// In the registers from this row on.
    Rows(usize),
    /// In no register: every element is this.
    Uniform(Scalar),
}

/// `step` is the number of rows in a register.
fn read(registers: &Registers, operand: &Operand, home: Home, step: usize) -> Vec<f64> {
    let (Operand { element, slots, negate, absolute }, rows) = (operand, &registers.rows);
    let word = |first: usize, &Slot { lane, bit }: &Slot| {
        let (lane, word) = (usize::from(lane), usize::from(bit) / 32);
        rows[first + word * step + lane / LANES].0[lane % LANES]
    };
    let bits = element.bits() as u16;
    let raw = match home {
        Home::Uniform(scalar) => vec![scalar.read(registers); slots.len()],
        Home::Rows(first) if 32 % bits == 0 => {
            slots.iter().map(|slot| (word(first, slot) >> (slot.bit % 32)).into()).collect()
        }
        Home::Rows(first) => {
            let straddling = |slot: &Slot| {
                let last = Slot { bit: slot.bit + bits - 1, ..*slot };
                join(word(first, slot), word(first, &last)) >> (slot.bit % 32)
            };
            slots.iter().map(straddling).collect()
        }
    };
    let mut values = matrix::decode(*element, &raw);
    if *absolute || negate.contains(&true) {
        for (value, slot) in values.iter_mut().zip(slots) {
            let magnitude = if *absolute { value.abs() } else { *value };
            *value = if negate[usize::from(slot.bit / 16 % 2)] { -magnitude } else { magnitude };
        }
    }
    values
}

#[inline(always)]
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
        let lacking = if name.ends_with("f8f6f4") { "this format" } else { OPCODE };
        let product =
            matrix::meaning(self.processor, name, self.lanes() as u32, &fields).ok_or(lacking)?;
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
        let mut sparse = None;
        if let Some(code) = fields.indices {
            let row = self.first_row(vgpr(code.checked_sub(VECTOR).ok_or(OPERAND)?), 1);
            sparse = Some((row, product.indices(self.processor, &fields)));
        }
        let mut scales = Vec::new();
        for (code, byte) in fields.scales.into_iter().flatten() {
            scales.push(match code.checked_sub(VECTOR) {
                Some(number) => (Home::Rows(self.first_row(vgpr(number), 1)), 8 * byte),
                None if code == LITERAL => return Err(OPERAND),
                // Of a scalar the chip takes the exponent of an `f32`, whichever byte is chosen.
                None => (Home::Uniform(self.scalar_source(code, Type::B32)?), 23),
            });
        }
        self.compute(move |registers| {
            let [mut a, mut b, mut sums] =
                [0, 1, 2].map(|i| read(registers, &product.operands[i], homes[i], step));
            for (i, (&(home, shift), values)) in scales.iter().zip([&mut a, &mut b]).enumerate() {
                product.scale(i, values, |lane| match home {
                    Home::Rows(row) => (*registers.lane(row, lane) >> shift) as u8,
                    Home::Uniform(scalar) => (scalar.read(registers) >> shift) as u8,
                });
            }
            let indices = sparse.as_ref().map_or(Vec::new(), |(row, slots)| {
                let index =
                    |slot: &Slot| *registers.lane(*row, slot.lane.into()) as usize >> slot.bit & 3;
                slots.iter().map(index).collect()
            });
            let saturates = registers.word(MODE) & FP16_OVFL != 0;
            product.accumulate(Factors { a, b, indices }, &mut sums, saturates);
            let Operand { element, slots, .. } = &product.operands[2];
            let bits = element.bits();
            for (&slot, raw) in slots.iter().zip(matrix::encode(*element, &sums)) {
                write(registers, dst, step, slot, bits, raw);
            }
        });
        Ok(())
    }

    /// `global_load_tr`. Each of 32 lanes loads eight items, and each eight lanes transpose theirs. A
    /// wave of 64 keeps the later four in its upper lanes.
    pub(super) fn transposing_load(&mut self, name: &str, address: Address, dst: u16) -> Lowered {
        let Access::Load(shape) = self.access(name)? else {
            return Err(OPCODE);
        };
        let (words, bits, step) = (shape.bytes / 4, shape.bytes, usize::from(self.halves));
        let (loaded, spare) = (Place::Register(self.temporary(words)), 64 - self.lanes());
        self.compute(move |registers| {
            let runs = registers.pair(EXEC) << spare != 0;
            registers.set(LIVE, 2, if runs { u32::MAX.into() } else { 0 });
        });
        self.exec = LIVE;
        self.load(address, shape, loaded)?;
        let (from, to) = (self.first_row(loaded, words), self.first_row(vgpr(dst), words / step));
        self.compute(move |registers| {
            for lane in active(registers.word(LIVE)) {
                for item in 0..8 {
                    let (at, kept) = (lane % 8 * bits, 8 / step);
                    let word = *registers.lane(from + at / 32 * step, lane & !7 | item);
                    let slot = Slot {
                        lane: (lane + item / kept * 32) as u8,
                        bit: (item % kept * bits) as u16,
                    };
                    write(
                        registers,
                        to,
                        step,
                        slot,
                        bits as u32,
                        (word >> (at % 32) & !(!0 << bits)).into(),
                    );
                }
            }
        });
        Ok(())
    }
}
