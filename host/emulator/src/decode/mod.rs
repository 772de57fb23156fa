//! Splitting instructions into their fields.
//!
//! The layouts are those of "Microcode Formats" in AMD's CDNA 3 and RDNA 3 guides. The opcode
//! tables beside this file are generated from LLVM's disassembler.

mod instruction;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use instruction::*;

/// A processor that the emulator knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    /// CDNA 3, with waves of 64.
    Gfx942,
    /// RDNA 3, with waves of 32.
    Gfx1100,
}
use Processor::{Gfx942, Gfx1100};

type Opcodes = HashMap<(&'static str, u32), &'static str>;

impl Processor {
    /// All of them.
    pub const ALL: [Self; 2] = [Gfx1100, Gfx942];

    /// Its name, such as `gfx942`.
    pub fn name(self) -> &'static str {
        self.pick("gfx942", "gfx1100")
    }

    pub(crate) fn pick<T>(self, gfx942: T, gfx1100: T) -> T {
        if self == Gfx942 { gfx942 } else { gfx1100 }
    }

    fn mnemonic(self, encoding: &'static str, opcode: u32) -> Option<&'static str> {
        static GFX942: LazyLock<Opcodes> = LazyLock::new(|| opcodes(include_str!("gfx942.txt")));
        static GFX1100: LazyLock<Opcodes> = LazyLock::new(|| opcodes(include_str!("gfx1100.txt")));
        self.pick(&GFX942, &GFX1100).get(&(encoding, opcode)).copied()
    }
}

fn opcodes(table: &'static str) -> Opcodes {
    let entry = |line: &'static str| {
        let mut words = line.split_whitespace();
        Some(((words.next()?, words.next()?.parse().ok()?), words.next()?))
    };
    table.lines().filter_map(entry).collect()
}

/// The first two words of an instruction. Bits are numbered through both, as AMD's guides do.
#[derive(Clone, Copy)]
struct Bits {
    processor: Processor,
    bits: u64,
}

/// Decodes the instruction that `code` begins with. Words past its end are taken as zero.
pub fn decode(processor: Processor, code: &[u32]) -> Instruction {
    let word = |index: usize| code.get(index).copied().unwrap_or(0);
    let bits = Bits { processor, bits: crate::registers::join(word(0), word(1)) };
    let (name, form, words) = bits.form();
    let has_literal = form.has_literal(name.unwrap_or(""));
    Instruction { name, form, literal: word(words), words: words + usize::from(has_literal) }
}

type Decoded = (Option<&'static str>, Form, usize);

impl Bits {
    fn field(self, high: u32, low: u32) -> u16 {
        (self.bits >> low & ((1 << (high - low + 1)) - 1)) as u16
    }

    fn signed(self, high: u32, low: u32) -> i32 {
        ((self.bits << (63 - high)) as i64 >> (63 - high + low)) as i32
    }

    fn bit(self, at: u32) -> bool {
        self.field(at, at) == 1
    }

    fn name(self, encoding: &'static str, high: u32, low: u32) -> Option<&'static str> {
        self.processor.mnemonic(encoding, self.field(high, low).into())
    }

    fn form(self) -> Decoded {
        match (self.processor, self.field(31, 26)) {
            (_, 0..0b10_0000) => self.compact(),
            (_, 0b10_0000..0b11_0000) => self.scalar(),
            (Gfx942, 0b11_0000) | (Gfx1100, 0b11_1101) => self.scalar_memory(),
            (Gfx942, _) if self.field(31, 23) == 0x1a7 => self.packed(),
            (Gfx1100, _) if self.field(31, 24) == 0xcc => self.packed(),
            (Gfx942, 0b11_0100) | (Gfx1100, 0b11_0101) => self.wide(),
            (Gfx1100, 0b11_0010) => self.dual(),
            (_, 0b11_0110) => self.shared(),
            (_, 0b11_0111) => self.flat(),
            (_, 0b11_1000) => {
                (self.name("mubuf", self.processor.pick(24, 25), 18), Form::Opaque, 2)
            }
            (_, 0b11_1010 | 0b11_1100) => (None, Form::Opaque, 2),
            _ => (None, Form::Opaque, 1),
        }
    }

    fn scalar(self) -> Decoded {
        let (dst, first, second) = (self.field(22, 16), self.field(7, 0), self.field(15, 8));
        let immediate = self.field(15, 0) as i16;
        let (name, form) = match self.field(31, 23) {
            0x17f => (self.name("sopp", 22, 16), Form::Immediate { register: 0, immediate }),
            0x17e if self.name("sopc", 22, 16) == Some("s_set_gpr_idx_on") => (
                Some("s_set_gpr_idx_on"),
                Form::Immediate { register: first, immediate: second as i16 },
            ),
            0x17e => (self.name("sopc", 22, 16), Form::Scalar { dst: 0, sources: [first, second] }),
            0x17d => (self.name("sop1", 15, 8), Form::Scalar { dst, sources: [first, dst] }),
            0x160.. => (self.name("sopk", 27, 23), Form::Immediate { register: dst, immediate }),
            _ => (self.name("sop2", 29, 23), Form::Scalar { dst, sources: [first, second] }),
        };
        (name, form, 1)
    }

    fn scalar_memory(self) -> Decoded {
        let (immediate, register) = (self.signed(52, 32), self.field(63, 57));
        let (offset, register) = match (self.processor, self.bit(17), self.bit(14)) {
            (Gfx1100, ..) | (Gfx942, true, true) => (immediate, register),
            (Gfx942, true, false) => (immediate, ZERO),
            (Gfx942, false, true) => (0, register),
            (Gfx942, false, false) => (0, self.field(38, 32)),
        };
        let form = Form::ScalarMemory {
            dst: self.field(12, 6),
            base: self.field(5, 0) * 2,
            offset,
            register,
        };
        (self.name("smem", 25, 18), form, 2)
    }

    /// VOP1, VOP2 and VOPC.
    fn compact(self) -> Decoded {
        let (first, second) = (self.field(8, 0), VECTOR + self.field(16, 9));
        let name = match self.field(31, 25) {
            0x3f => self.name("vop1", 16, 9),
            0x3e => self.name("vopc", 24, 17),
            _ => self.name("vop2", 30, 25),
        };
        let vector = Vector::compact(self.field(24, 17), first, second);
        match (self.processor, first) {
            (Gfx942, SDWA) => (name, Form::Vector(self.sub_dword(vector)), 2),
            (_, DPP16) | (Gfx1100, DPP8 | DPP8_FETCH_INACTIVE) => (name, Form::Lacking("DPP"), 2),
            _ => (name, Form::Vector(vector), 1),
        }
    }

    fn sub_dword(self, compact: Vector) -> Vector {
        let source = |register: u16, at: u32| Source {
            code: if self.bit(at + 7) { register } else { VECTOR + register },
            part: Part::selected(self.field(at + 2, at), self.bit(at + 3)),
            negate: self.bit(at + 4),
            absolute: self.bit(at + 5),
            high: false,
        };
        let sources =
            [source(self.field(39, 32), 48), source(self.field(16, 9), 56), compact.sources[2]];
        let vector = Vector { sources, layout: Layout::SubDword, ..compact };
        if self.field(31, 25) == 0x3e {
            return Vector {
                compare_dst: if self.bit(47) { self.field(46, 40) } else { VCC },
                ..vector
            };
        }
        Vector {
            dst_part: Part::selected(self.field(42, 40), self.field(44, 43) == 1),
            dst_preserved: self.field(44, 43) == 2,
            clamp: self.bit(45),
            scale: self.field(47, 46),
            ..vector
        }
    }

    fn three_sources(self, high: u32) -> [Source; 3] {
        [0, 1, 2].map(|i| Source {
            negate: self.bit(61 + i),
            high: self.bit(high + i),
            ..Source::plain(self.field(40 + 9 * i, 32 + 9 * i))
        })
    }

    /// VOP3.
    fn wide(self) -> Decoded {
        let (name, mut sources) = (self.name("vop3", 25, 16), self.three_sources(11));
        if self.processor == Gfx1100
            && matches!(sources[0].code, DPP16 | DPP8 | DPP8_FETCH_INACTIVE)
        {
            return (name, Form::Lacking("DPP"), 3);
        }
        for (i, source) in (8..).zip(&mut sources) {
            source.absolute = self.bit(i);
        }
        let dst = self.field(7, 0);
        let vector = Vector {
            layout: Layout::Wide,
            sources,
            compare_dst: dst,
            carry_dst: self.field(14, 8),
            dst_high: self.bit(14),
            clamp: self.bit(15),
            scale: self.field(60, 59),
            ..Vector::compact(dst, 0, 0)
        };
        (name, Form::Vector(vector), 2)
    }

    /// VOP3P.
    fn packed(self) -> Decoded {
        let low = self.three_sources(11);
        let high = [(0, 59), (1, 60), (2, 14)].map(|(i, select)| Source {
            negate: self.bit(8 + i as u32),
            high: self.bit(select),
            ..low[i]
        });
        let form =
            Form::Packed { dst: self.field(7, 0), sources: [low, high], clamp: self.bit(15) };
        (self.name("vop3p", 22, 16), form, 2)
    }

    /// VOPD.
    fn dual(self) -> Decoded {
        let x = Vector::compact(self.field(63, 56), self.field(8, 0), VECTOR + self.field(16, 9));
        let y_dst = self.field(55, 49) << 1 | !x.dst & 1;
        let y = Vector::compact(y_dst, self.field(40, 32), VECTOR + self.field(48, 41));
        match self.name("vopd", 25, 22).zip(self.name("vopd", 21, 17)) {
            Some((first, second)) => (Some(first), Form::Dual([(first, x), (second, y)]), 2),
            None => (None, Form::Opaque, 2),
        }
    }

    /// gfx942 can move data to and from its accumulation registers.
    fn data(self, high: u32, low: u32, accumulate: u32) -> u16 {
        self.field(high, low)
            + if self.processor == Gfx942 && self.bit(accumulate) { ACCUMULATORS } else { 0 }
    }

    /// DS.
    fn shared(self) -> Decoded {
        let opcode = self.processor.pick(17, 18);
        let name = self.name("ds", opcode + 7, opcode);
        if self.bit(opcode - 1) {
            return (name, Form::Lacking("the global data share"), 2);
        }
        let (dst, data) = (self.data(63, 56, 25), [self.data(47, 40, 25), self.data(55, 48, 25)]);
        (
            name,
            Form::Shared { dst, data, address: self.field(39, 32), offset: self.field(15, 0) },
            2,
        )
    }

    /// FLAT, GLOBAL and SCRATCH.
    fn flat(self) -> Decoded {
        let (segment, returns, scratch_vector, off) =
            self.processor.pick((14, 16, 13, 0x7f), (16, 14, 55, 0x7c));
        let (encoding, space) = match self.field(segment + 1, segment) {
            0 => ("flat", Space::Flat),
            1 => ("scratch", Space::Scratch),
            2 => ("global", Space::Global),
            _ => return (None, Form::Opaque, 2),
        };
        let base = Some(self.field(54, 48)).filter(|&base| base != off && space != Space::Flat);
        let flat = Flat {
            space,
            dst: self.data(63, 56, 55),
            data: self.data(47, 40, 55),
            address: Some(self.field(39, 32))
                .filter(|_| space != Space::Scratch || self.bit(scratch_vector)),
            base,
            offset: if space == Space::Flat {
                self.field(11, 0).into()
            } else {
                self.signed(12, 0)
            },
            returns: self.bit(returns),
        };
        (self.name(encoding, 24, 18), Form::Flat(flat), 2)
    }
}
