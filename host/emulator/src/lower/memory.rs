//! Loads, stores and atomics.

use super::{Lowered, Lowering, OPCODE, Place, vgpr};
use crate::access::{self, Addressing, Data, Reach};
use crate::decode::{Flat, Part, Space};
use crate::fault::Outcome;
use crate::isa::memory::{Access, Shape, Update, meaning};
use crate::lanes::{Type, lanes};
use crate::program::Action;
use crate::registers::{EXEC, LANES, Registers, Scalar};
use crate::wave::uniform;

/// The parts of an address.
#[derive(Clone, Copy)]
struct Address {
    space: Space,
    /// A vector register, and how many words it has.
    vector: Option<(Place, usize)>,
    base: Scalar,
    offset: i64,
}

type Move = fn(&mut Registers, &mut Reach, &Addressing, Data) -> Outcome;

fn mover(bytes: usize) -> Lowered<[Move; 2]> {
    macro_rules! sizes {
        ($($size:literal)*) => {
            match bytes {
                $($size => Ok([access::load::<$size>, access::store::<$size>]),)*
                _ => Err(OPCODE),
            }
        };
    }
    sizes!(1 2 4 8 12 16)
}

fn access(name: &str) -> Lowered<Access> {
    name.split_once('_').and_then(|(_, rest)| meaning(rest)).ok_or(OPCODE)
}

impl Lowering {
    pub(super) fn scalar_memory(
        &mut self,
        name: &str,
        dst: u16,
        base: u16,
        offset: i32,
        register: u16,
    ) -> Lowered {
        let dst = self.scalar_dst(dst);
        match (name, access(name)) {
            ("s_memtime", _) => self.cycle_clock(dst),
            ("s_memrealtime", _) => self.wall_clock(dst),
            (_, Ok(Access::Load(Shape { bytes, .. }))) => {
                let (base, further) = (
                    self.scalar_source(base, Type::U64)?,
                    self.scalar_source(register, Type::B32)?,
                );
                self.push(Action::Transfer(Box::new(move |registers, reach| {
                    let address = base.read(registers).wrapping_add(further.read(registers));
                    let address = address.wrapping_add_signed(offset.into());
                    access::load_scalars(registers, reach.view, address, bytes, dst)
                        .map_err(|cause| uniform(registers, cause))
                })));
            }
            _ => return self.cache_control(name),
        }
        Ok(())
    }

    pub(super) fn flat(&mut self, name: &str, flat: Flat) -> Lowered {
        let Flat { space, dst, data, .. } = flat;
        let scratch = space == Space::Scratch;
        let words = if scratch || flat.base.is_some() { 1 } else { 2 };
        let base = flat
            .base
            .map(|code| self.scalar_source(code, if scratch { Type::B32 } else { Type::U64 }));
        let address = Address {
            space,
            vector: flat.address.map(|register| (vgpr(register), words)),
            base: base.transpose()?.unwrap_or(Scalar::Constant(0)),
            offset: flat.offset.into(),
        };
        match access(name)? {
            Access::Load(shape) => self.load(address, shape, vgpr(dst)),
            Access::Store(shape) => self.store(address, shape, vgpr(data)),
            Access::Atomic { update, .. } => {
                let operands = [vgpr(data), vgpr(data + update.bytes as u16 / 4)];
                self.atomic(address, update, operands, flat.returns.then_some(vgpr(dst)));
                Ok(())
            }
        }
    }

    pub(super) fn shared(
        &mut self,
        name: &str,
        dst: u16,
        data: [u16; 2],
        register: u16,
        offset: u16,
    ) -> Lowered {
        if let "ds_bpermute_b32" | "ds_permute_b32" = name {
            self.permute(name == "ds_bpermute_b32", dst, data[0], register, offset);
            return Ok(());
        }
        let at = |place, offset: usize| Address {
            space: Space::Shared,
            vector: Some((place, 1)),
            base: Scalar::Constant(0),
            offset: offset as i64,
        };
        let offsets = |shape: Shape| match shape.stride {
            Some(stride) => {
                offset.to_le_bytes().map(|items| usize::from(items) * stride * shape.bytes).to_vec()
            }
            None => vec![offset.into()],
        };
        match access(name)? {
            Access::Load(shape) => {
                // The first of two loads may overwrite the address.
                let clash = shape.stride.is_some() && (dst..dst + 2).contains(&register);
                let address = if clash {
                    self.derive(lanes(|a: u32| a), vgpr(register))
                } else {
                    vgpr(register)
                };
                for (i, offset) in offsets(shape).into_iter().enumerate() {
                    self.load(
                        at(address, offset),
                        shape,
                        vgpr(dst + (i * shape.bytes / 4) as u16),
                    )?;
                }
            }
            Access::Store(shape) => {
                for (data, offset) in data.into_iter().zip(offsets(shape)) {
                    self.store(at(vgpr(register), offset), shape, vgpr(data))?;
                }
            }
            Access::Atomic { update, returns } => {
                self.atomic(
                    at(vgpr(register), offset.into()),
                    update,
                    data.map(vgpr),
                    returns.then_some(vgpr(dst)),
                );
            }
        }
        Ok(())
    }

    fn addressing(
        &mut self,
        Address { space, vector, base, offset }: Address,
        half: u16,
    ) -> Addressing {
        let mut row = |word: u16| {
            let (place, _) = vector.filter(|&(_, words)| usize::from(word) < words)?;
            Some(self.index(place.plus(word), 1, half))
        };
        let (exec, first_lane) = (EXEC + half as u8, half as u8 * LANES as u8);
        Addressing { space, rows: [row(0), row(1)], base, offset, exec, first_lane }
    }

    fn data(&mut self, place: Place, bytes: usize, half: u16) -> Data {
        Data { row: self.index(place, bytes.div_ceil(4), half).into(), step: self.halves.into() }
    }

    fn transfer(&mut self, mover: Move, address: Address, place: Place, bytes: usize) {
        for half in 0..self.halves {
            let (at, data) = (self.addressing(address, half), self.data(place, bytes, half));
            self.push(Action::Transfer(Box::new(move |registers, reach| {
                mover(registers, reach, &at, data)
            })));
        }
    }

    fn load(
        &mut self,
        address: Address,
        Shape { bytes, signed, half, .. }: Shape,
        dst: Place,
    ) -> Lowered {
        let [load, _] = mover(bytes)?;
        if bytes > 2 || (!signed && half.is_none()) {
            self.transfer(load, address, dst, bytes);
            return Ok(());
        }
        let loaded = Place::Register(self.temporary(1));
        self.transfer(load, address, loaded, bytes);
        let value = self.extract(loaded, Part { shift: 0, bits: 8 * bytes as u32, signed });
        match half {
            // With SRAM ECC on, as it is on gfx942, the other half is cleared.
            Some(high) => {
                self.insert(value, dst, Part::half(high), self.processor.pick(false, true))
            }
            None => self.assign(lanes(|a: u32| a), &[value], dst),
        }
        Ok(())
    }

    fn store(
        &mut self,
        address: Address,
        Shape { bytes, half, .. }: Shape,
        data: Place,
    ) -> Lowered {
        let [_, store] = mover(bytes)?;
        let data = if half == Some(true) { self.extract(data, Part::half(true)) } else { data };
        self.transfer(store, address, data, bytes);
        Ok(())
    }

    fn atomic(
        &mut self,
        address: Address,
        update: Update,
        [first, second]: [Place; 2],
        old: Option<Place>,
    ) {
        for half in 0..self.halves {
            let at = self.addressing(address, half);
            let operands = [first, if update.compares { second } else { first }];
            let operands = operands.map(|place| self.data(place, update.bytes, half));
            let old = old.map(|place| self.data(place, update.bytes, half));
            self.push(Action::Transfer(Box::new(move |registers, reach| {
                access::atomic(registers, reach, &at, update, operands, old)
            })));
        }
    }
}
