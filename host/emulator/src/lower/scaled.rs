//! Conversions with a scale, whose operands are from a byte to 32 registers long.

use super::{Lowered, Lowering, OPCODE, OPERAND, Place, vgpr};
use crate::decode::{Part, Source, VECTOR, Vector};
use crate::isa::lanes::Type;
use crate::isa::scaled::Conversion;
use crate::state::mode::FP16_OVFL;
use crate::state::registers::{EXEC, MODE};

/// The byte or half that two bits of `op_sel` choose for an operand of `bits`, if it is that small.
fn part(bits: usize, half: bool, byte: [bool; 2]) -> Option<Part> {
    let shift = 8 * u32::from(byte[0]) + 16 * u32::from(byte[1]);
    match bits {
        8 => Some(Part { shift, bits: 8, signed: false }),
        16 => Some(Part::half(half)),
        _ => None,
    }
}

impl Lowering {
    pub(super) fn scaled_conversion(&mut self, name: &str, vector: Vector) -> Lowered {
        let conversion = Conversion::named(self.processor, name).ok_or(OPCODE)?;
        let Vector { sources, dst, dst_high, .. } = vector;
        let mut items = [0; 2];
        for (row, &source) in items.iter_mut().zip(&sources[..conversion.sources]) {
            *row = self.items(&conversion, source, sources[1].high)?;
        }
        let noise = conversion.is_stochastic.then(|| self.word_row(sources[1], Type::B32));
        let noise = noise.transpose()?;
        let scale = sources[conversion.sources + usize::from(conversion.is_stochastic)];
        let scale = self.word_row(scale, Type::B32)?;

        let (bits, step) = (conversion.result_bits(), usize::from(self.halves));
        let part = part(bits, dst_high, [sources[2].high, dst_high]);
        let value = if part.is_some() { Place::Register(self.temporary(1)) } else { vgpr(dst) };
        let (words, lanes) = (bits.div_ceil(32), self.lanes());
        let first = self.first_row(value, words);
        self.compute(move |registers| {
            let (exec, saturates) = (registers.pair(EXEC), registers.word(MODE) & FP16_OVFL != 0);
            for lane in (0..lanes).filter(|lane| exec >> lane & 1 == 1) {
                let noise = noise.map_or(0, |row| *registers.lane(row, lane));
                let scale = *registers.lane(scale, lane);
                let word = |source: usize, word| *registers.lane(items[source] + word * step, lane);
                let result = conversion.apply(word, noise, scale, saturates);
                for (word, &value) in result[..words].iter().enumerate() {
                    *registers.lane(first + word * step, lane) = value;
                }
            }
        });
        if let Some(part) = part {
            self.insert(value, vgpr(dst), part, true);
        }
        Ok(())
    }

    /// The first row of a source that holds items. `next_high` is the next source's bit of `op_sel`.
    fn items(
        &mut self,
        conversion: &Conversion,
        source: Source,
        next_high: bool,
    ) -> Lowered<usize> {
        let (bits, item_bits) = (conversion.source_bits(), conversion.item_bits());
        let is_modified = source.negate || source.absolute;
        // No guide says which of several items, or which bit of a small one, a modifier would change.
        if is_modified && (bits != item_bits || bits < 16) {
            return Err(OPERAND);
        } else if bits > 32 {
            let number = source.code.checked_sub(VECTOR).ok_or(OPERAND)?;
            return Ok(self.first_row(vgpr(number), bits / 32));
        }
        let ty = match (item_bits, conversion.takes_bf16()) {
            (16, true) => Type::Bf16Bits,
            (16, false) => Type::F16Bits,
            _ => Type::B32,
        };
        let part = part(bits, source.high, [source.high, next_high]);
        self.word_row(Source { part, high: false, ..source }, ty)
    }

    /// The row of a source of one word, with its modifiers applied.
    fn word_row(&mut self, source: Source, ty: Type) -> Lowered<usize> {
        let place = match self.source(source, ty, false)? {
            scalar @ Place::Scalar(_) => self.held(scalar),
            place => place,
        };
        Ok(self.first_row(place, 1))
    }
}
