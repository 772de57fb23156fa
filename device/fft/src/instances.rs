//! What code each instance of [`transform()`](crate::transform()) has on each GPU. The limit is the time of a build.

use ruddle_device::Feature;

use crate::program::NARROW;
use crate::role::ROLES;

pub(crate) const IS_AMD: bool = cfg!(target_arch = "amdgpu");

/// The shared memory that a block has beside its tile, on NVIDIA's GPUs.
pub const NVIDIA_STATIC_BYTES: usize = 16;

/// Whether the [roles](crate::role) have code of their own, which makes the kernel about four times as large. PTX
/// is built once, but AMD's code for each of ten default targets, so there it takes a feature.
const HAS_ROLES: bool = cfg!(any(target_arch = "nvptx64", feature = "specialised"));

/// The most threads in a block, for real numbers of `bytes` and radices up to `most`. It leaves a thread enough
/// registers for the largest butterfly.
pub const fn max_block(bytes: usize, most: usize) -> u32 {
    if bytes * most <= 64 { 768 } else { 512 }
}

/// Whether the instance whose radices go up to `most` has this one of [`RADICES`](crate::RADICES).
///
/// The *wide* instance, with those above [`NARROW`], saves stages but fits fewer waves. It has only the smaller radices
/// that go well with those, and does no convolution, sum, copy or odd real inverse.
pub const fn has_radix(most: usize, radix: usize) -> bool {
    radix <= most && (most == NARROW || matches!(radix, 8..=10 | 16..))
}

/// Whether that instance has code for the role at this place among the [`ROLES`].
pub(crate) const fn has_role(most: usize, role: usize) -> bool {
    HAS_ROLES && (most == NARROW || !ROLES[role].is_odd_inverse())
}

/// Whether a GPU that `has` these features has the wide instance. Of AMD's, those are the ones made of several dies.
#[inline(always)]
pub fn has_wide(is_amd: bool, has: impl Fn(Feature) -> bool) -> bool {
    !is_amd || has(Feature::Xcc)
}

/// Whether a stage of this radix can be [swizzled](crate::program::Swizzle). NVIDIA's GPUs have room for padding instead.
pub const fn swizzles(is_amd: bool, radix: usize) -> bool {
    is_amd && radix > 1 && radix.is_power_of_two()
}
