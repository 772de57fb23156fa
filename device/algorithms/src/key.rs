//! Numbers as the unsigned integers that sort as they do.

use core::ops::{BitAnd, BitXor, Not};

use ruddle_device::{Bf16, F16, Pod};

/// An unsigned integer, which a radix sort takes a byte at a time.
pub trait Bits:
    Pod + Ord + BitXor<Output = Self> + BitAnd<Output = Self> + Not<Output = Self>
{
    /// The byte that starts at a bit.
    fn digit(self, shift: u32) -> u8;

    /// Its highest bit, in every place.
    fn spread_sign(self) -> Self;
}

/// What turns a key's bits into [`Bits`] of the same order. The first mask is for all keys, and the second is for
/// negative ones and leaves their sign alone.
#[derive(Clone, Copy, Debug)]
pub struct Flip<B>(pub [B; 2]);

impl<B: Bits> Flip<B> {
    /// The bits that sort as `key` does.
    #[inline(always)]
    pub fn apply(self, key: B) -> B {
        key ^ self.0[0] ^ (key.spread_sign() & self.0[1])
    }

    /// The key that gave `bits`.
    #[inline(always)]
    pub fn undo(self, bits: B) -> B {
        let key = bits ^ self.0[0];
        key ^ (key.spread_sign() & self.0[1])
    }

    /// The one for the opposite order.
    pub fn reversed(self) -> Self {
        Self([!self.0[0], self.0[1]])
    }
}

/// A number that a radix sort can order: any integer or float.
///
/// Floats are ordered as by `total_cmp`. So `-0.0` comes before `0.0`, and a NaN is at the end that its sign says.
#[diagnostic::on_unimplemented(note = "`sort_by` sorts items that are no numbers")]
pub trait Key: Pod {
    /// The unsigned integer of its size. All keys of one size share their kernels.
    type Bits: Bits;

    /// What gives its ascending order.
    #[doc(hidden)]
    const FLIP: Flip<Self::Bits>;
}

macro_rules! keys {
    ($($bits:ty, $signed:ty $(: $($float:ty),*)?;)*) => {$(
        impl Bits for $bits {
            #[inline(always)]
            fn digit(self, shift: u32) -> u8 {
                self.wrapping_shr(shift) as u8
            }

            #[inline(always)]
            fn spread_sign(self) -> Self {
                (self as $signed >> (Self::BITS - 1)) as Self
            }
        }
        keys!(@key $bits, $bits, [0, 0]);
        keys!(@key $signed, $bits, [<$signed>::MIN as $bits, 0]);
        $($(keys!(@key $float, $bits, [<$signed>::MIN as $bits, <$signed>::MAX as $bits]);)*)?
    )*};
    (@key $ty:ty, $bits:ty, $masks:expr) => {
        impl Key for $ty {
            type Bits = $bits;
            const FLIP: Flip<$bits> = Flip($masks);
        }
    };
}

keys! {
    u8, i8;
    u16, i16: F16, Bf16;
    u32, i32: f32;
    u64, i64: f64;
    u128, i128;
}
keys!(@key usize, u64, u64::FLIP.0);
keys!(@key isize, u64, i64::FLIP.0);
