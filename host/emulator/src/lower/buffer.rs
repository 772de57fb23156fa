//! Accesses through a buffer resource. Out of its bounds, a load gives zero and a store is dropped.

use super::memory::Address;
use super::{Lowered, Lowering, Place, vgpr};
use crate::decode::{Buffer, Space};
use crate::isa::buffer::{Request, Resource};
use crate::isa::memory::{Access, Shape};
use crate::lanes::{Type, lanes};
use crate::registers::{EXEC, LIVE, Registers, Scalar};
use crate::transfer::load_scalars;
use crate::wave::uniform;

fn resource(registers: &Registers, first: u8) -> Resource {
    let [low, high] = [0, 2].map(|word| u128::from(registers.pair(first + word)));
    Resource(high << 64 | low)
}

impl Lowering {
    pub(super) fn buffer(&mut self, name: &str, buffer: Buffer) -> Lowered {
        let data =
            if buffer.to_shared { Place::Register(self.temporary(4)) } else { vgpr(buffer.data) };
        match self.access(name)? {
            // Each word is checked by itself. No result is written while an address may be needed.
            Access::Load(shape) => {
                let piece = Shape { bytes: shape.bytes.min(4), ..shape };
                let mut loaded = Vec::new();
                for word in 0..shape.bytes.div_ceil(4) as u32 {
                    let value = self.zeroed(1);
                    let address = self.locate(buffer, 4 * word, piece.bytes)?;
                    self.load(address, Shape { signed: false, half: None, ..piece }, value)?;
                    self.exec = EXEC;
                    loaded.push(value);
                }
                (0..)
                    .zip(loaded)
                    .for_each(|(word, value)| self.extend(value, piece, data.plus(word)));
                if buffer.to_shared {
                    self.pass_to_shared(data, shape, buffer.offset.into())?;
                }
            }
            Access::Store(shape) => {
                let piece = Shape { bytes: shape.bytes.min(4), ..shape };
                for word in 0..shape.bytes.div_ceil(4) as u16 {
                    let address = self.locate(buffer, 4 * u32::from(word), piece.bytes)?;
                    self.store(address, piece, data.plus(word))?;
                }
            }
            Access::Atomic { update, .. } => {
                let words = update.bytes as u16 / 4;
                let old = self.zeroed(words);
                let address = self.locate(buffer, 0, update.bytes)?;
                self.atomic(address, update, [data, data.plus(words)], Some(old));
                self.exec = EXEC;
                for word in (0..words).filter(|_| buffer.returns) {
                    self.copy(old.plus(word), data.plus(word));
                }
            }
        }
        Ok(())
    }

    fn zeroed(&mut self, words: u16) -> Place {
        let place = Place::Register(self.temporary(words.into()));
        (0..words).for_each(|word| self.assign(lanes(|(): ()| 0u32), &[], place.plus(word)));
        place
    }

    /// The flat addresses of `bytes` bytes, `skipped` bytes into an access. What follows is done by the
    /// lanes for which they are in bounds.
    fn locate(&mut self, buffer: Buffer, skipped: u32, bytes: usize) -> Lowered<Address> {
        let Buffer { address, has_index, has_offset, .. } = buffer;
        let (further, place) =
            (self.scalar_source(buffer.further, Type::B32)?, Place::Register(self.temporary(2)));
        let index = has_index.then(|| self.first_row(vgpr(address), 1));
        let offset = has_offset.then(|| self.first_row(vgpr(address + u16::from(has_index)), 1));
        let [low, high] = [0, 1].map(|word| self.first_row(place.plus(word), 1));
        let (processor, lanes, first) =
            (self.processor, self.lanes(), self.scalar_register(buffer.resource));
        self.compute(move |registers| {
            let (resource, further) = (resource(registers, first), further.read(registers) as u32);
            let mut inside = 0;
            for lane in 0..lanes {
                let own = offset.map_or(0, |row| *registers.lane(row, lane));
                let request = Request {
                    lane: lane as u32,
                    index: index.map(|row| *registers.lane(row, lane)),
                    offset: own.wrapping_add(buffer.offset + skipped),
                    further,
                    bytes: bytes as u32,
                };
                if let Some(address) = resource.locate(processor, request) {
                    inside |= 1 << lane;
                    *registers.lane(low, lane) = address as u32;
                    *registers.lane(high, lane) = (address >> 32) as u32;
                }
            }
            registers.set(LIVE, 2, registers.pair(EXEC) & inside);
        });
        self.exec = LIVE;
        Ok(Address {
            space: Space::Flat,
            vector: Some((place, 2)),
            base: Scalar::Constant(0),
            offset: 0,
        })
    }

    /// `s_buffer_load`, from the offset that `within` gives.
    pub(super) fn scalar_buffer(
        &mut self,
        shape: Shape,
        dst: u8,
        first: u16,
        within: impl Fn(&Registers) -> u64 + Send + Sync + 'static,
    ) {
        let (piece, first) =
            (Shape { bytes: shape.bytes.min(4), ..shape }, self.scalar_register(first));
        self.fallible(move |registers, reach| {
            let (resource, within) = (resource(registers, first), within(registers));
            for word in 0..shape.bytes.div_ceil(4) as u8 {
                let offset = within.wrapping_add(4 * u64::from(word));
                registers.set_word(dst + word, 0);
                if offset < resource.size() {
                    load_scalars(
                        registers,
                        reach.view,
                        resource.base() + offset,
                        piece,
                        dst + word,
                    )
                    .map_err(|cause| uniform(registers, cause))?;
                }
            }
            Ok(())
        });
    }
}
