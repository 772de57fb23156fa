//! Shares streams and memory with cudarc, in both directions. It needs an NVIDIA GPU.

use std::error::Error;
use std::ptr::with_exposed_provenance_mut;

use cudarc::driver::{CudaContext, DevicePtr, result};
use first_kernel::square;
use ruddle::{Launch, Runtime, Value};

fn main() -> Result<(), Box<dyn Error>> {
    // Both use the device's primary context.
    let device = Runtime::open("cuda")?.device(0)?;
    let their_stream = CudaContext::new(0)?.new_stream()?;
    let their_input = their_stream.clone_htod(&[1.0f32, 2.0, 3.0])?;

    // Our kernel runs on their stream, and reads their memory.
    let (address, _in_use) = their_input.device_ptr(&their_stream);
    // SAFETY: the stream outlives `borrowed`, which is declared later.
    let borrowed = unsafe { device.borrow_stream(their_stream.cu_stream().cast()) }?;
    // SAFETY: these three items outlive `input` likewise, and cudarc does not touch them meanwhile.
    let input =
        unsafe { borrowed.borrow_buffer(with_exposed_provenance_mut(address as usize), 3) }?;
    let mut squares = borrowed.zeros::<f32>(3)?;
    square(&borrowed, Launch::over(3), &input, &mut squares)?;

    // Their copy runs on our stream, between our buffers. It follows the kernel, and the download follows it.
    let stream = device.stream()?;
    let mut copy = stream.zeros::<f32>(3)?;
    let [from, to] = [&squares, &copy].map(|it| it.slice(..).as_ptr().addr() as u64);
    stream.lend(&[Value::input(&squares), Value::output(&mut copy)], |handle| {
        // SAFETY: each buffer has twelve bytes, and the loan keeps and orders them.
        unsafe { result::memcpy_dtod_async(to, from, 12, handle.cast()) }
    })??;

    assert_eq!(borrowed.download(&copy)?, [1.0, 4.0, 9.0]);
    println!("cudarc and Ruddle shared their streams and memory on {device}");
    Ok(())
}
