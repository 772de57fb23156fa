//! Vector instructions that work within each lane, in all their encodings.

use super::{Lowered, Lowering, OPCODE, Place, vgpr};
use crate::decode::{ACCUMULATORS, LITERAL, Layout, Part, Source, VCC, VECTOR, Vector};
use crate::lanes::{Meaning, Type, lanes};
use crate::registers::{DISCARD, EXEC};
use crate::{Processor, isa};

impl Lowering {
    pub(super) fn vector(&mut self, name: &str, vector: Vector) -> Lowered {
        self.cross_lane(name, &vector).unwrap_or_else(|| self.within_lanes(name, vector, None))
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
            self.assign(lanes(|a: u32| a), &[held], vgpr(first.dst));
        }
        Ok(())
    }

    /// The result goes to `held`, if there is one, in place of the destination.
    fn within_lanes(&mut self, name: &str, mut vector: Vector, held: Option<Place>) -> Lowered {
        let meaning = isa::vector(name, vector.clamp).ok_or(OPCODE)?;
        self.interpret(name, &meaning, &mut vector);
        let [a, b, c] = vector.sources;
        let mut sources = [Place::Nowhere; 4];
        for (i, source) in [a, b, c, Source::plain(VCC)].into_iter().enumerate() {
            sources[i] = self.source(source, meaning.sources[i])?;
        }

        let writes_exec = name.starts_with("v_cmpx");
        let mask = match meaning.value {
            Type::Nothing if writes_exec && self.processor == Processor::Gfx1100 => EXEC,
            Type::Nothing => self.scalar_dst(vector.compare_dst),
            _ => self.scalar_dst(vector.carry_dst),
        };
        let dst = held.unwrap_or(vgpr(vector.dst));
        let value =
            if vector.dst_part.is_some() { Place::Register(self.temporary(2)) } else { dst };
        self.emit(&meaning, &sources, value, if meaning.mask { mask } else { DISCARD });
        self.modify_result(value, meaning.value, vector.scale, vector.clamp);
        if let Some(part) = vector.dst_part {
            self.insert(value, dst, part, vector.dst_preserved);
        }
        if writes_exec && mask != EXEC {
            let words = self.halves.into();
            self.compute(move |registers| registers.set(EXEC, words, registers.pair(mask)));
        }
        Ok(())
    }

    /// Settles the fields whose sense depends on the instruction.
    fn interpret(&self, name: &str, meaning: &Meaning, vector: &mut Vector) {
        let sources = &mut vector.sources;
        match name.rsplit_once('_').map_or(name, |(operation, _)| operation) {
            "v_fmac" => sources[2] = Source::plain(VECTOR + vector.dst),
            "v_fmaak" => sources[2] = Source::plain(LITERAL),
            "v_fmamk" => (sources[1], sources[2]) = (Source::plain(LITERAL), sources[1]),
            _ => {}
        }
        if vector.layout == Layout::Wide && meaning.mask && meaning.value != Type::Nothing {
            *sources = sources.map(|source| Source { absolute: false, high: false, ..source });
        }
        // gfx11 names either half of a register in the top bit of a compact operand.
        if vector.layout == Layout::Compact && self.processor == Processor::Gfx1100 {
            for (source, ty) in sources.iter_mut().zip(meaning.sources) {
                if ty == Type::B16 && source.code >= VECTOR + 128 {
                    (source.code, source.high) = (source.code - 128, true);
                }
            }
            if meaning.value == Type::B16 && vector.dst >= 128 {
                (vector.dst, vector.dst_high) = (vector.dst - 128, true);
            }
        }
        // On gfx9, only the 16-bit instructions that can select a half keep the other one.
        let selects = ["v_mad_u16", "v_mad_i16", "v_add_i16", "v_sub_i16"].contains(&name)
            || name.contains("3_");
        let keeps = self.processor == Processor::Gfx1100 || selects;
        if meaning.value == Type::B16 && vector.layout != Layout::SubDword && keeps {
            (vector.dst_part, vector.dst_preserved) = (Some(Part::half(vector.dst_high)), true);
        }
    }

    fn modify_result(&mut self, value: Place, ty: Type, scale: u16, clamp: bool) {
        macro_rules! modified {
            ($ty:ty) => {{
                let factor: $ty = [1.0, 2.0, 4.0, 0.5][usize::from(scale)];
                // A NaN clamps to zero.
                lanes(move |a: $ty| if clamp { (a * factor).max(0.0).min(1.0) } else { a * factor })
            }};
        }
        match ty {
            _ if scale == 0 && !clamp => {}
            Type::F32 => self.assign(modified!(f32), &[value], value),
            Type::F64 => self.assign(modified!(f64), &[value], value),
            _ => {}
        }
    }

    /// An instruction on pairs is the plain instruction twice.
    pub(super) fn packed(
        &mut self,
        name: &str,
        dst: u16,
        mut sources: [[Source; 3]; 2],
        clamp: bool,
    ) -> Lowered {
        let (copy, first) = (|| lanes(|a: u32| a), sources[0][0].code);
        let plain = match name {
            "v_accvgpr_read_b32" | "v_accvgpr_write_b32" => {
                let (from, to) =
                    if name.contains("read") { (ACCUMULATORS, 0) } else { (0, ACCUMULATORS) };
                let source = self.rows(first, Type::B32)?.plus(from);
                self.assign(copy(), &[source], vgpr(dst + to));
                return Ok(());
            }
            "v_pk_mov_b32" => {
                sources[1][0] = sources[0][1];
                "v_mov_b32".into()
            }
            _ => format!("v_{}", name.strip_prefix("v_pk_").ok_or(OPCODE)?),
        };
        let meaning = isa::vector(&plain, clamp).ok_or(OPCODE)?;
        let results = [0, 1].map(|_| Place::Register(self.temporary(1)));
        for (sources, result) in sources.into_iter().zip(results) {
            let mut places = [Place::Nowhere; 3];
            for ((place, mut source), ty) in places.iter_mut().zip(sources).zip(meaning.sources) {
                // A register has a neighbour for its high word. A constant has none.
                if source.high && matches!(ty, Type::B32 | Type::F32) {
                    source.code = if (128..VECTOR).contains(&source.code) {
                        crate::decode::ZERO
                    } else {
                        source.code + 1
                    };
                }
                *place = self.source(source, ty)?;
            }
            self.emit(&meaning, &places, result, DISCARD);
            self.modify_result(result, meaning.value, 0, clamp);
        }
        if meaning.value == Type::B16 {
            self.assign(lanes(|low: u32, high: u32| high << 16 | low), &results, vgpr(dst));
        } else {
            self.assign(copy(), &results[..1], vgpr(dst));
            self.assign(copy(), &results[1..], vgpr(dst + 1));
        }
        Ok(())
    }
}
