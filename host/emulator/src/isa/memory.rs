//! Memory instructions. Their mnemonics are regular, so the meaning is read off the words.

/// What a memory instruction does at each lane's address.
#[derive(Clone, Copy)]
pub enum Access {
    Load(Shape),
    Store(Shape),
    /// `returns` is known from the mnemonic only for shared memory.
    Atomic {
        update: Update,
        returns: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub bytes: usize,
    pub signed: bool,
    /// Whether it uses one half of the register alone, and if so whether the high one.
    pub half: Option<bool>,
    /// Whether it has two offsets, and if so how many items each counts.
    pub stride: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Update {
    pub bytes: usize,
    /// From the old value and the operands to the new value.
    pub apply: fn(u64, u64, u64) -> u64,
    /// Whether there is a second operand.
    pub compares: bool,
}

/// The meaning of `<space>_<rest>`, given `rest`.
pub fn meaning(rest: &str) -> Option<Access> {
    let mut words = rest.split('_').filter(|&word| word != "atomic");
    let verb = words.next()?;
    let mut shape = Shape { bytes: 4, signed: false, half: None, stride: None };
    let (mut float, mut returns) = (false, false);
    for word in words {
        shape.signed |= word.starts_with(['i', 's']) && word != "short" && word != "stride64";
        match word {
            "byte" | "ubyte" | "sbyte" | "b8" | "u8" | "i8" => shape.bytes = 1,
            "short" | "ushort" | "sshort" | "b16" | "u16" | "i16" => shape.bytes = 2,
            "dword" | "b32" | "u32" | "i32" => shape.bytes = 4,
            "dwordx2" | "x2" | "b64" | "u64" | "i64" => shape.bytes = 8,
            "dwordx3" | "b96" => shape.bytes = 12,
            "dwordx4" | "b128" => shape.bytes = 16,
            "dwordx8" | "b256" => shape.bytes = 32,
            "dwordx16" | "b512" => shape.bytes = 64,
            "f32" => float = true,
            "f64" => (float, shape.bytes) = (true, 8),
            "d16" => shape.half = Some(false),
            "hi" => shape.half = Some(true),
            "2addr" => shape.stride = Some(1),
            "stride64" => shape.stride = Some(64),
            "rtn" => returns = true,
            _ => return None,
        }
    }
    Some(match verb {
        "load" | "read" => Access::Load(shape),
        "read2" => Access::Load(Shape { stride: Some(1), ..shape }),
        "read2st64" => Access::Load(Shape { stride: Some(64), ..shape }),
        "store" | "write" => Access::Store(shape),
        "write2" => Access::Store(Shape { stride: Some(1), ..shape }),
        "write2st64" => Access::Store(Shape { stride: Some(64), ..shape }),
        _ if shape.stride.is_some() => return None,
        _ => Access::Atomic { update: update(verb, shape, float)?, returns },
    })
}

/// Values arrive zero-extended, and the result is cut to size.
fn update(verb: &str, Shape { bytes, signed, .. }: Shape, float: bool) -> Option<Update> {
    let (verb, signed) = match verb {
        "smin" | "smax" => (&verb[1..], true),
        "umin" | "umax" => (&verb[1..], false),
        _ => (verb, signed),
    };
    let apply: fn(u64, u64, u64) -> u64 = match (verb, bytes) {
        ("add", 4) if float => {
            |old, a, _| (f32::from_bits(old as u32) + f32::from_bits(a as u32)).to_bits().into()
        }
        ("add", 8) if float => |old, a, _| (f64::from_bits(old) + f64::from_bits(a)).to_bits(),
        _ if float => return None,
        ("swap" | "wrxchg" | "storexchg", _) => |_, a, _| a,
        ("cmpswap" | "cmpstore", _) => |old, new, expected| if old == expected { new } else { old },
        // gfx9's shared memory takes them the other way round.
        ("cmpst", _) => |old, expected, new| if old == expected { new } else { old },
        ("add", _) => |old, a, _| old.wrapping_add(a),
        ("sub", _) => |old, a, _| old.wrapping_sub(a),
        ("and", _) => |old, a, _| old & a,
        ("or", _) => |old, a, _| old | a,
        ("xor", _) => |old, a, _| old ^ a,
        ("min", 4) if signed => |old, a, _| (old as i32).min(a as i32) as u64,
        ("max", 4) if signed => |old, a, _| (old as i32).max(a as i32) as u64,
        ("min", _) if signed => |old, a, _| (old as i64).min(a as i64) as u64,
        ("max", _) if signed => |old, a, _| (old as i64).max(a as i64) as u64,
        ("min", _) => |old, a, _| old.min(a),
        ("max", _) => |old, a, _| old.max(a),
        _ => return None,
    };
    Some(Update { bytes, apply, compares: verb.starts_with("cmp") })
}
