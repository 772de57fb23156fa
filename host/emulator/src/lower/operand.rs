//! Finding operands by their codes.

use ruddle_object::Family::Gfx11;

use super::{Lowered, Lowering, OPERAND, Place, vgpr};
use crate::decode::{LITERAL, Part, Source, VECTOR, ZERO, null};
use crate::isa::lanes::{Type, lanes};
use crate::isa::narrow::{BF16, F16};
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::state::registers::{ALL_LANES, DISCARD, MODE, SCC, Scalar};

const FLOATS: [f64; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, INVERSE_TAU];
/// 1/2π, which the hardware has rounded down.
const INVERSE_TAU: f64 = f64::from_bits(0x3fc4_5f30_6dc9_c882);

impl Lowering {
    pub(super) fn m0(&self) -> u8 {
        if self.processor.family() < Gfx11 { 124 } else { 125 }
    }

    fn is_null(&self, code: u16) -> bool {
        Some(code) == null(self.processor.family())
    }

    pub(super) fn scalar_dst(&self, code: u16) -> u8 {
        if self.is_null(code) { DISCARD } else { self.scalar_register(code) }
    }

    pub(super) fn scalar_register(&self, code: u16) -> u8 {
        self.scalars.update(|used| used | 1 << (code & 127));
        code as u8 & 127
    }

    pub(super) fn scalar_source(&self, code: u16, ty: Type) -> Lowered<Scalar> {
        let wide = ty.words() == 2;
        let window = |address: u64| if wide { address } else { address >> 32 };
        Ok(Scalar::Constant(match code {
            _ if ty == Type::Nothing || self.is_null(code) => 0,
            0..ZERO => {
                let register = self.scalar_register(code);
                self.scalar_reads.update(|read| read | if wide { 3 } else { 1 } << register);
                return Ok(if wide { Scalar::Pair(register) } else { Scalar::Word(register) });
            }
            ZERO..=192 => (code - ZERO).into(),
            193..=208 if wide => (192 - i64::from(code)) as u64,
            193..=208 => ((192 - i32::from(code)) as u32).into(),
            235 => window(LDS_APERTURE),
            236 => window(LDS_APERTURE | 0xffff_ffff),
            237 => window(SCRATCH_APERTURE),
            238 => window(SCRATCH_APERTURE | 0xffff_ffff),
            240..=248 => self.float_constant(FLOATS[usize::from(code - 240)], ty),
            253 => return Ok(Scalar::Word(SCC)),
            LITERAL if ty == Type::F64 => u64::from(self.literal) << 32,
            LITERAL if ty == Type::I64 => i64::from(self.literal as i32) as u64,
            LITERAL => self.literal.into(),
            _ => return Err(OPERAND),
        }))
    }

    fn float_constant(&self, value: f64, ty: Type) -> u64 {
        let (single, half) = ((value as f32).to_bits(), F16.encode(value as f32));
        u64::from(match ty {
            _ if ty.words() == 2 => return value.to_bits(),
            Type::F16Pair if self.processor.family() >= Gfx11 => half << 16 | half,
            Type::F16 | Type::F16Bits | Type::F16Pair => half,
            Type::Bf16 | Type::Bf16Bits | Type::Bf16Pair => single & !0xffff | single >> 16,
            _ => single,
        })
    }

    /// A vector register as it is, or a scalar copied to every lane of a temporary.
    pub(super) fn rows(&mut self, code: u16, ty: Type) -> Lowered<Place> {
        match code.checked_sub(VECTOR) {
            Some(number) => Ok(vgpr(number)),
            None => Ok(self.spread(self.scalar_source(code, ty)?, ty.words())),
        }
    }

    /// A temporary with `scalar` in every lane, active or not.
    fn spread(&mut self, scalar: Scalar, words: usize) -> Place {
        let copy = if words == 2 { lanes(|a: u64| a) } else { lanes(|a: u32| a) };
        let exec = std::mem::replace(&mut self.exec, ALL_LANES);
        let place = self.derive(copy, Place::Scalar(scalar));
        self.exec = exec;
        place
    }

    /// The rows of a source, after any move between lanes.
    pub(super) fn fetch(&mut self, source: Source, ty: Type) -> Lowered<Place> {
        let place = self.rows(source.code, ty)?;
        source.dpp.map_or(Ok(place), |dpp| self.dpp(place, ty.words(), dpp))
    }

    /// A source as a meaning takes it. If `flushes`, it obeys the denormal mode.
    pub(super) fn source(&mut self, source: Source, ty: Type, flushes: bool) -> Lowered<Place> {
        let mut place = match ty {
            Type::Nothing => return Ok(Place::Nowhere),
            Type::Lane => return Ok(Place::Lane),
            Type::Mask => {
                return self.scalar_source(source.code, self.mask_type()).map(Place::Scalar);
            }
            _ if source.code < VECTOR && source.dpp.is_none() => {
                Place::Scalar(self.scalar_source(source.code, ty)?)
            }
            _ => self.fetch(source, ty)?,
        };
        if let Some(part) = source.part.or((source.high && ty.is_half()).then(|| Part::half(true)))
        {
            place = self.extract(place, part);
        }
        place = self.modify(place, source, ty);
        if flushes {
            place = self.flush(place, ty, None);
        }
        Ok(match ty {
            Type::F16 => self.derive(lanes(|a| F16.decode(a)), place),
            Type::Bf16 => self.derive(lanes(|a| BF16.decode(a)), place),
            _ => place,
        })
    }

    /// Flushes a denormal if the mode says so: a result into `to`, or a source into a temporary.
    pub(super) fn flush(&mut self, from: Place, ty: Type, to: Option<Place>) -> Place {
        let (field, exponent, sign) = match ty {
            Type::F32 if self.unusual_mode => (4, 0xff << 23, 1 << 31),
            Type::F16 if self.unusual_mode => (6, 0x1f << 10, 1 << 15),
            Type::F64 if self.unusual_mode => (6, 0x7ff << 52, 1 << 63),
            _ => return from,
        };
        let kept = 1 << (field + u32::from(to.is_some()));
        let flush = move |a: u64, mode: u32| {
            if a & exponent == 0 && mode & kept == 0 { a & sign } else { a }
        };
        let meaning = match ty {
            Type::F64 => lanes(flush),
            _ => lanes(move |a: u32, mode| flush(a.into(), mode) as u32),
        };
        let mode = Place::Scalar(Scalar::Word(MODE));
        let to = to.unwrap_or_else(|| Place::Register(self.temporary(ty.words())));
        self.assign(meaning, &[from, mode], to);
        to
    }

    fn modify(&mut self, place: Place, Source { negate, absolute, .. }: Source, ty: Type) -> Place {
        let top = if ty.is_half() { 15 } else { 31 };
        let (keep, flip) = (!(u32::from(absolute) << top), u32::from(negate) << top);
        let sign = lanes(move |a: u32| a & keep ^ flip);
        match ty.words() {
            _ if !negate && !absolute => place,
            1 => self.derive(sign, place),
            _ => {
                let low = self.held(place);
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
