//! The kinds of memory that HIP programs use and Ruddle does not, each in raw calls.

use ruddle::Device;
use ruddle_harness::Family;

use crate::llvm;
use crate::raw::{self, COPY_DEFAULT, Kernel, Raw, V6_0, V6_3, V7_2, hip, make};

const MIB: usize = 1 << 20;
const ATTACH_GLOBAL: usize = 1;
const SET_ACCESSED_BY: usize = 5;
const UNSET_ACCESSED_BY: usize = 6;
const HOST_UNCACHED: usize = 0x1000_0000;
const PINNED: u32 = 1;
const ON_DEVICE: u32 = 1;
const READ_WRITE: u32 = 3;

pub fn cases(family: &mut Family) {
    macro_rules! cases {
        ($($name:ident: $since:expr,)*) => {$(
            let is_older = (raw::version() < $since).then_some("needs a later HIP");
            family.case_unless(is_older, stringify!($name), |device| {
                hip!(hipSetDevice(0)).and_then(|()| $name(device)).expect("HIP's calls succeed");
                Ok(())
            });
        )*};
    }
    cases! {
        managed_memory_stays_whole_when_advice_on_a_part_is_withdrawn: V6_0,
        a_pool_gives_memory_in_a_streams_order: V6_0,
        // Earlier versions want a device that has images.
        pitched_rows_are_copied: V6_3,
        a_constant_is_set_from_the_host: V6_0,
        mappings_join_and_show_the_same_memory_twice: V6_3,
        uncached_host_memory_is_reached: V7_2,
    }
}

fn read(address: usize) -> Raw<usize> {
    make!(hipMemcpy(address, 4, COPY_DEFAULT))
}

/// Fills a number with 41, has a kernel add one, and reads it.
fn count_at(device: Device, address: usize) -> Raw<usize> {
    hip!(hipMemsetD32(address, 41, 1))?;
    Kernel::increment(device)?.launch(0, [address, 1], 1, false)?;
    hip!(hipDeviceSynchronize()).and_then(|()| read(address))
}

fn managed_memory_stays_whole_when_advice_on_a_part_is_withdrawn(device: Device) -> Raw {
    let start = make!(hipMallocManaged(MIB, ATTACH_GLOBAL))?;
    hip!(hipMemAdvise(start, 4096, SET_ACCESSED_BY, 1))?;
    hip!(hipMemAdvise(start, 4096, UNSET_ACCESSED_BY, 1))?;
    hip!(hipMemPrefetchAsync(start, MIB, 0, 0))?;
    assert_eq!(count_at(device, start + MIB - 4)?, 42);
    hip!(hipFree(start))
}

fn a_pool_gives_memory_in_a_streams_order(device: Device) -> Raw {
    // The second is larger than the pieces in which HIP 7 maps its pool.
    for bytes in [4, 100 * MIB] {
        let start = make!(hipMallocAsync(bytes, 0))?;
        assert_eq!(count_at(device, start + bytes - 4)?, 42);
        hip!(hipFreeAsync(start, 0))?;
    }
    hip!(hipDeviceSynchronize())?;
    let pool = make!(hipDeviceGetDefaultMemPool(0))?;
    hip!(hipMemPoolTrimTo(pool, 0))
}

fn pitched_rows_are_copied(_: Device) -> Raw {
    let (rows, mut pitch) = ([[1u32, 2, 3], [4, 5, 6]], 0usize);
    let start = make!(hipMallocPitch(&raw mut pitch, 12, 2))?;
    hip!(hipMemcpy2D(start, pitch, rows.as_ptr(), 12, 12, 2, COPY_DEFAULT))?;
    assert_eq!((pitch, read(start + 8)?, read(start + pitch)?), (256, 3, 4));
    hip!(hipFree(start))
}

fn a_constant_is_set_from_the_host(device: Device) -> Raw {
    let ir = include_str!("program/constant.ll");
    let code = llvm::code_object(device.properties().processor(), "", ir, None);
    let (module, out) = (make!(hipModuleLoadData(code.as_ptr()))?, make!(hipMalloc(4))?);
    let mut bytes = 0usize;
    let setting = make!(hipModuleGetGlobal(&raw mut bytes, module, c"setting".as_ptr()))?;
    hip!(hipMemcpyHtoD(setting, [7u32].as_ptr(), bytes))?;
    Kernel::of(module, c"report")?.launch(0, [out], 1, false)?;
    assert_eq!(read(out)?, 7);
    hip!(hipFree(out)).and_then(|()| hip!(hipModuleUnload(module)))
}

fn mappings_join_and_show_the_same_memory_twice(device: Device) -> Raw {
    // `hipMemAllocationProp` and `hipMemAccessDesc`.
    let (properties, access) = ([PINNED, 0, ON_DEVICE, 0, 0, 0, 0, 0], [ON_DEVICE, 0, READ_WRITE]);
    let (start, size) = (make!(hipMemAddressReserve(4 * MIB, 0, 0, 0))?, 2 * MIB);
    let (handle, second) = (make!(hipMemCreate(size, properties.as_ptr(), 0))?, start + size);
    for half in [start, second] {
        hip!(hipMemMap(half, size, 0, handle, 0))?;
        hip!(hipMemSetAccess(half, size, access.as_ptr(), 1))?;
    }
    // One thread has the last number of the first half, and one the first of the second.
    Kernel::increment(device)?.launch(0, [second - 4, 2], 2, false)?;
    assert_eq!([read(start)?, read(second + size - 4)?], [1, 1]);
    hip!(hipMemUnmap(second, size))?;
    assert_eq!(count_at(device, start)?, 42);
    hip!(hipMemUnmap(start, size))?;
    hip!(hipMemRelease(handle)).and_then(|()| hip!(hipMemAddressFree(start, 2 * size)))
}

fn uncached_host_memory_is_reached(device: Device) -> Raw {
    let start = make!(hipHostMalloc(4, HOST_UNCACHED))?;
    assert_eq!(count_at(device, start)?, 42);
    hip!(hipHostFree(start))
}
