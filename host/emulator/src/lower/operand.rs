//! Finding operands by their codes.

use super::{Lowered, Lowering, Place, vgpr};
use crate::Processor;
use crate::access::{SCRATCH_WINDOW, SHARED_WINDOW};
use crate::decode::{LITERAL, Part, Source, VECTOR, ZERO};
use crate::lanes::{Type, lanes, splat};
use crate::registers::{DISCARD, SCC, STAGED_MASK, Scalar};

const FLOATS: [f64; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, INVERSE_TAU];
/// 1/2π, which the hardware has rounded down.
const INVERSE_TAU: f64 = f64::from_bits(0x3fc4_5f30_6dc9_c882);
/// From gfx11 on, this register reads as zero and discards what is written.
const NULL: u16 = 124;

impl Lowering {
    pub(super) fn m0(&self) -> u8 {
        self.processor.pick(124, 125)
    }

    fn is_null(&self, code: u16) -> bool {
        code == NULL && self.processor == Processor::Gfx1100
    }

    pub(super) fn scalar_dst(&self, code: u16) -> u8 {
        if self.is_null(code) { DISCARD } else { code as u8 & 127 }
    }

    pub(super) fn scalar_source(&self, code: u16, ty: Type) -> Lowered<Scalar> {
        let wide = ty.words() == 2;
        let window = |address: u64| if wide { address } else { address >> 32 };
        Ok(Scalar::Constant(match code {
            _ if ty == Type::Nothing || self.is_null(code) => 0,
            0..ZERO => {
                return Ok(if wide { Scalar::Pair(code as u8) } else { Scalar::Word(code as u8) });
            }
            ZERO..=192 => (code - ZERO).into(),
            193..=208 if wide => (192 - i64::from(code)) as u64,
            193..=208 => ((192 - i32::from(code)) as u32).into(),
            235 => window(SHARED_WINDOW),
            237 => window(SCRATCH_WINDOW),
            240..=248 if wide => FLOATS[usize::from(code - 240)].to_bits(),
            240..=248 => (FLOATS[usize::from(code - 240)] as f32).to_bits().into(),
            253 => return Ok(Scalar::Word(SCC)),
            LITERAL if ty == Type::F64 => u64::from(self.literal) << 32,
            LITERAL if ty == Type::I64 => i64::from(self.literal as i32) as u64,
            LITERAL => self.literal.into(),
            _ => return Err("this operand"),
        }))
    }

    /// A vector register as it is, or a scalar copied to every lane of a temporary.
    pub(super) fn rows(&mut self, code: u16, ty: Type) -> Lowered<Place> {
        if code >= VECTOR {
            return Ok(vgpr(code - VECTOR));
        }
        let (scalar, words, step) = (self.scalar_source(code, ty)?, ty.words(), self.halves.into());
        let place = Place::Uniform(self.temporary(words));
        let row = self.index(place, words, 0).into();
        self.compute(move |registers| splat(registers, row, step, words, scalar.read(registers)));
        Ok(place)
    }

    /// A source with its selection and modifiers applied.
    pub(super) fn source(&mut self, source: Source, ty: Type) -> Lowered<Place> {
        match ty {
            Type::Nothing => Ok(Place::Nowhere),
            Type::Lane => Ok(Place::Lane),
            Type::Mask => self.mask(source.code),
            _ => {
                let mut place = self.rows(source.code, ty)?;
                if let Some(part) =
                    source.part.or((source.high && ty == Type::B16).then(|| Part::half(true)))
                {
                    place = self.extract(place, part);
                }
                Ok(self.modify(place, source, ty))
            }
        }
    }

    fn mask(&mut self, code: u16) -> Lowered<Place> {
        match self.scalar_source(code, self.mask_type())? {
            Scalar::Word(register) | Scalar::Pair(register) => Ok(Place::Mask(register)),
            Scalar::Constant(value) => {
                self.compute(move |registers| registers.set(STAGED_MASK, 2, value));
                Ok(Place::Mask(STAGED_MASK))
            }
        }
    }

    pub(super) fn modify(
        &mut self,
        place: Place,
        Source { negate, absolute, .. }: Source,
        ty: Type,
    ) -> Place {
        let top = if ty == Type::B16 { 15 } else { 31 };
        let (keep, flip) = (!(u32::from(absolute) << top), u32::from(negate) << top);
        let sign = lanes(move |a: u32| a & keep ^ flip);
        match ty.words() {
            _ if !negate && !absolute => place,
            1 => self.derive(sign, place),
            _ => {
                let low = self.derive(lanes(|a: u32| a), place);
                self.derive(sign, place.plus(1));
                low
            }
        }
    }

    pub(super) fn extract(&mut self, place: Place, Part { shift, bits, signed }: Part) -> Place {
        let (left, right) = (32 - bits - shift, 32 - bits);
        match signed {
            true => self.derive(lanes(move |a: i32| a << left >> right), place),
            false => self.derive(lanes(move |a: u32| a << left >> right), place),
        }
    }

    /// Puts the low bits of `value` in a part of `dst`.
    pub(super) fn insert(
        &mut self,
        value: Place,
        dst: Place,
        Part { shift, bits, signed }: Part,
        preserve: bool,
    ) {
        let field = !(u32::MAX << bits) << shift;
        let (kept, spare) = (if preserve { !field } else { 0 }, 32 - bits);
        let meaning = match signed {
            true => lanes(move |a: i32| a << spare >> spare << shift),
            false => lanes(move |a: u32, old: u32| a << shift & field | old & kept),
        };
        self.assign(meaning, &[value, dst], dst);
    }
}
