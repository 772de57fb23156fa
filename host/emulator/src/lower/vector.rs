//! Vector instructions that work within each lane, in all their encodings but the packed one.

use ruddle_object::Family;

use super::sense::place_literal;
use super::{Lowered, Lowering, OPCODE, OPERAND, Place, vgpr};
use crate::decode::{Packed, Source, VCC, VECTOR, Vector, ZERO};
use crate::isa;
use crate::isa::lanes::{Meaning, Type, lanes};
use crate::isa::narrow::{BF16, F16};
use crate::state::registers::{ALL_LANES, DISCARD, EXEC, MODE, SCC, STAGED_MASK, Scalar};

/// Where a meaning's results go, and what is done to a floating-point one on the way.
#[derive(Clone, Copy)]
pub struct Results {
    pub value: Place,
    pub mask: u8,
    pub scale: u16,
    pub clamp: bool,
}

impl Results {
    pub fn new(value: Place, clamp: bool) -> Self {
        Self { value, mask: DISCARD, scale: 0, clamp }
    }
}

impl Lowering {
    pub(super) fn vector(&mut self, name: &str, vector: Vector) -> Lowered {
        if let Some(operation) = name.strip_prefix("v_s_") {
            return self.uniform(&format!("v_{operation}"), vector);
        } else if let Some(conversion) = name.strip_prefix("v_cvt_scalef32_") {
            return self.scaled_conversion(conversion, vector);
        } else if name == "v_mqsad_u32_u8" {
            return self.quad_differences(vector);
        } else if name == "v_pk_fmac_f16" {
            let [a, b, _] = vector.sources;
            let low = [a, b, Source::plain(VECTOR + vector.dst)];
            // From gfx11 on, a constant goes to both halves.
            let is_single = |source: &Source| {
                self.processor.family() >= Family::Gfx11 && (240..=248).contains(&source.code)
            };
            let high = low.map(|source| Source { high: !is_single(&source), ..source });
            let packed = Packed { dst: vector.dst, sources: [low, high], clamp: vector.clamp };
            return self.packed("v_pk_fma_f16", packed);
        }
        self.cross_lane(name, &vector).unwrap_or_else(|| self.within_lanes(name, vector, None))
    }

    /// The one instruction with operands of four words. Its result may not overlap its sources.
    fn quad_differences(
        &mut self,
        Vector { sources: [a, b, c], dst, clamp, .. }: Vector,
    ) -> Lowered {
        let (a, b) = (self.rows(a.code, Type::U64)?, self.rows(b.code, Type::B32)?);
        let sums = c.code.checked_sub(VECTOR).ok_or(OPERAND)?;
        for word in 0..4 {
            let meaning = isa::graphics::quad_word(word, clamp);
            self.assign(meaning, &[a, b, vgpr(sums + word)], vgpr(dst + word));
        }
        Ok(())
    }

    /// Both of a pair read before either writes.
    pub(super) fn dual(
        &mut self,
        [(first_name, first), (second_name, second)]: [(&str, Vector); 2],
    ) -> Lowered {
        let clash = second.sources[..2].iter().any(|source| source.code == VECTOR + first.dst);
        let held = clash.then(|| Place::Register(self.temporary(1)));
        self.within_lanes(first_name, first, held)?;
        self.within_lanes(second_name, second, None)?;
        if let Some(held) = held {
            self.copy(held, vgpr(first.dst));
        }
        Ok(())
    }

    /// An instruction on scalars whose result is a scalar, or SCC. It runs whichever lanes are active.
    pub(super) fn uniform(&mut self, name: &str, mut vector: Vector) -> Lowered {
        let meaning = isa::vector(self.processor, name, false).ok_or(OPCODE)?;
        place_literal(name, &mut vector.sources);
        self.exec = ALL_LANES;
        let value = Place::Register(self.temporary(1));
        let results =
            Results { value, mask: STAGED_MASK, scale: vector.scale, clamp: vector.clamp };
        let compares = meaning.mask;
        self.apply(name, meaning, vector.sources, results)?;
        let (dst, row) = (self.scalar_dst(vector.dst), self.first_row(value, 1));
        if compares {
            self.compute(|registers| registers.set_word(SCC, registers.word(STAGED_MASK) & 1));
        } else {
            self.compute(move |registers| registers.set_word(dst, registers.rows[row].0[0]));
        }
        Ok(())
    }

    /// The result goes to `held`, if there is one, in place of the destination.
    fn within_lanes(&mut self, name: &str, mut vector: Vector, held: Option<Place>) -> Lowered {
        let meaning = match name {
            "v_lshl_add_u64" if vector.sources[1].code == ZERO && !vector.clamp => {
                isa::integer::unshifted_add()
            }
            "v_bitop3_b32" => isa::integer::bitop3(vector.take_truth_table(), Type::B32),
            "v_bitop3_b16" => isa::integer::bitop3(vector.take_truth_table(), Type::B16),
            _ => isa::vector(self.processor, name, vector.clamp).ok_or(OPCODE)?,
        };
        vector.interpret(self.processor, name, &meaning);
        let writes_exec = name.starts_with("v_cmpx");
        let mask = match meaning.value {
            _ if !meaning.mask => DISCARD,
            Type::Nothing if writes_exec && self.processor.is_rdna() => EXEC,
            Type::Nothing => self.scalar_dst(vector.compare_dst),
            _ => self.scalar_dst(vector.carry_dst),
        };
        let dst = held.unwrap_or(vgpr(vector.dst));
        // A result of two words has no parts.
        let part = vector.dst_part.filter(|_| meaning.value.words() == 1);
        let value = if part.is_some() { Place::Register(self.temporary(1)) } else { dst };
        let results = Results { value, mask, scale: vector.scale, clamp: vector.clamp };
        self.apply(name, meaning, vector.sources, results)?;
        if let Some(part) = part {
            self.insert(value, dst, part, vector.dst_preserved);
        }
        if writes_exec && mask != EXEC {
            let words = self.halves.into();
            self.compute_scalars(move |registers| registers.set(EXEC, words, registers.pair(mask)));
        }
        Ok(())
    }

    /// Reads the sources, applies `meaning`, and leaves its results as registers keep them.
    pub(super) fn apply(
        &mut self,
        name: &str,
        meaning: Meaning,
        [a, b, c]: [Source; 3],
        results: Results,
    ) -> Lowered {
        let flushes = !name.contains("_class_") && !name.starts_with("v_div_fmas");
        let mut places = [Place::Nowhere; 4];
        for (i, source) in [a, b, c, Source::plain(VCC)].into_iter().enumerate() {
            let is_quotient = i == 0 && name.starts_with("v_div_fixup");
            places[i] = self.source(source, meaning.sources[i], flushes && !is_quotient)?;
        }
        let meaning = match self.unusual_mode {
            true => isa::float::obeying_ieee(name, isa::rounding::obeying(name, meaning)),
            false => meaning,
        };
        // `v_div_fixup` passes a denormal quotient on in any mode.
        let unusual_mode = self.unusual_mode;
        self.unusual_mode &= !name.starts_with("v_div_fixup");
        self.conclude(&meaning, &places, results);
        self.unusual_mode = unusual_mode;
        Ok(())
    }

    /// A temporary with the greatest magnitude that the mode allows an `f16` result.
    fn limit(&mut self, meaning: &Meaning, sources: &[Place]) -> Place {
        let [a, b, c] = [0, 1, 2].map(|i| match meaning.sources[i] {
            Type::F16 | Type::F32 => sources[i],
            _ => Place::Scalar(Scalar::Constant(0)),
        });
        let limit = Place::Register(self.temporary(1));
        self.assign(isa::overflow::limit(), &[a, b, c, Place::Scalar(Scalar::Word(MODE))], limit);
        limit
    }

    /// The part of [`apply`](Self::apply) that follows reading the sources.
    pub(super) fn conclude(&mut self, meaning: &Meaning, sources: &[Place], results: Results) {
        let Results { value, mask, scale, clamp } = results;
        // The result may overwrite a source.
        let limit =
            (self.unusual_mode && meaning.value == Type::F16).then(|| self.limit(meaning, sources));
        self.emit(meaning, sources, value, mask);
        if (scale != 0 || clamp) && matches!(meaning.value, Type::F16 | Type::F32 | Type::F64) {
            let modified = isa::modifiers::output(self.processor, meaning.value, scale, clamp);
            self.assign(modified, &[value, Place::Scalar(Scalar::Word(MODE))], value);
        }
        if let Some(limit) = limit {
            self.assign(isa::overflow::limited(), &[value, limit], value);
        }
        match meaning.value {
            Type::F16 => self.assign(lanes(|a| F16.encode(a)), &[value], value),
            Type::Bf16 => self.assign(lanes(|a| BF16.encode(a)), &[value], value),
            _ => {}
        }
        self.flush(value, meaning.value, Some(value));
    }
}
