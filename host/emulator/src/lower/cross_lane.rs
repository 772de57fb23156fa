//! Vector instructions that move data between lanes, or between registers chosen at run time.

use super::{Lowered, Lowering, Place, TEMPORARIES, vgpr};
use crate::decode::{ACCUMULATORS, Layout, VECTOR, Vector};
use crate::lanes::{Type, lanes};
use crate::registers::{EXEC, LANES, Registers, Row};

/// The bits of `s_set_gpr_idx_on` for the first source and for the destination.
const RELATIVE_SOURCE: u16 = 1;
const RELATIVE_DST: u16 = 8;

fn lane(registers: &mut Registers, row: usize, lane: usize) -> &mut u32 {
    &mut registers.rows[row + lane / LANES].0[lane % LANES]
}

impl Lowering {
    /// Lowers the instruction if it is one of these.
    pub(super) fn cross_lane(&mut self, name: &str, vector: &Vector) -> Option<Lowered> {
        let (dst, [first, second, _]) = (vector.dst, vector.sources.map(|source| source.code));
        Some(match (name, self.relative) {
            ("v_mov_b32", RELATIVE_SOURCE) | ("v_movrels_b32", 0) => {
                self.relative_move(dst, first, true)
            }
            ("v_mov_b32", RELATIVE_DST) | ("v_movreld_b32", 0) => {
                self.relative_move(dst, first, false)
            }
            (_, 1..) => Err("register indexing of this instruction"),
            ("v_nop", _) => Ok(()),
            ("v_readfirstlane_b32", _) => self.read_lane(dst, first, None),
            ("v_readlane_b32", _) => self.read_lane(dst, first, Some(second)),
            ("v_writelane_b32", _) => self.write_lane(dst, first, second),
            ("v_accvgpr_mov_b32", _) if first >= VECTOR => {
                self.assign(
                    lanes(|a: u32| a),
                    &[vgpr(first - VECTOR + ACCUMULATORS)],
                    vgpr(dst + ACCUMULATORS),
                );
                Ok(())
            }
            ("v_swap_b32", _) if first >= VECTOR && vector.layout == Layout::Compact => {
                let (a, b) = (vgpr(dst), vgpr(first - VECTOR));
                let held = self.derive(lanes(|a: u32| a), a);
                self.assign(lanes(|a: u32| a), &[b], a);
                self.assign(lanes(|a: u32| a), &[held], b);
                Ok(())
            }
            _ => return None,
        })
    }

    fn lanes(&self) -> usize {
        usize::from(self.halves) * LANES
    }

    fn first_row(&mut self, place: Place) -> usize {
        self.index(place, 1, 0).into()
    }

    fn read_lane(&mut self, dst: u16, source: u16, which: Option<u16>) -> Lowered {
        let source = vgpr(source.checked_sub(VECTOR).ok_or("this operand")?);
        let (dst, row, lanes) = (self.scalar_dst(dst), self.first_row(source), self.lanes());
        let which = which.map(|code| self.scalar_source(code, Type::B32)).transpose()?;
        self.compute(move |registers| {
            let first_active = || registers.pair(EXEC).trailing_zeros().into();
            let which = which.map_or_else(first_active, |which| which.read(registers));
            let value = *lane(registers, row, which as usize % lanes);
            registers.set_word(dst, value);
        });
        Ok(())
    }

    fn write_lane(&mut self, dst: u16, value: u16, which: u16) -> Lowered {
        let (value, which) =
            (self.scalar_source(value, Type::B32)?, self.scalar_source(which, Type::B32)?);
        let (row, lanes) = (self.first_row(vgpr(dst)), self.lanes());
        self.compute(move |registers| {
            let (value, which) = (value.read(registers), which.read(registers));
            *lane(registers, row, which as usize % lanes) = value as u32;
        });
        Ok(())
    }

    /// A move whose source, or else destination, is M0 registers further on.
    fn relative_move(&mut self, dst: u16, source: u16, reads: bool) -> Lowered {
        let (source, m0, step) =
            (self.rows(source, Type::B32)?, self.m0(), usize::from(self.halves));
        self.index(Place::Register(TEMPORARIES as u16), 512, 0);
        for half in 0..self.halves {
            let [from, to] =
                [source, vgpr(dst)].map(|place| usize::from(self.index(place, 1, half)));
            self.compute(move |registers| {
                let (further, exec) = (
                    usize::from(registers.word(m0) as u8) * step,
                    registers.word(EXEC + half as u8),
                );
                let (from, to) = if reads { (from + further, to) } else { (from, to + further) };
                let values = registers.rows[from];
                registers.blend(to, &values, exec);
            });
        }
        Ok(())
    }

    /// `ds_bpermute_b32`, in which each lane takes from the lane that it names, or `ds_permute_b32`,
    /// in which it gives. Inactive lanes give zero.
    pub(super) fn permute(&mut self, takes: bool, dst: u16, data: u16, address: u16, offset: u16) {
        let [dst, data, address] =
            [dst, data, address].map(|register| self.first_row(vgpr(register)));
        // gfx11 permutes within each half of a wave of 64.
        let (lanes, group) = (self.lanes(), self.processor.pick(64, 32));
        self.compute(move |registers| {
            let (exec, mut result) = (registers.pair(EXEC), [Row::ZERO; 2]);
            for own in (0..lanes).filter(|own| exec >> own & 1 == 1) {
                let named = lane(registers, address, own).wrapping_add(offset.into()) as usize / 4;
                let other = (own / group * group + named % group) % lanes;
                let (from, to) = if takes { (other, own) } else { (own, other) };
                if exec >> from & 1 == 1 {
                    result[to / LANES].0[to % LANES] = *lane(registers, data, from);
                }
            }
            for (half, values) in result.iter().enumerate().take(lanes / LANES) {
                registers.blend(dst + half, values, (exec >> (32 * half)) as u32);
            }
        });
    }
}
