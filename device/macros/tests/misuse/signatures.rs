use ruddle_device::kernel;

#[kernel]
fn writes_a_plain_slice(out: &mut [f32]) {}

#[kernel]
fn hides_a_pointer(out: *mut f32) {}

#[kernel]
fn keeps_a_buffer(input: &'static [f32]) {}

#[kernel]
fn returns() -> u32 {
    1
}

#[kernel(tune(N = [1]))]
fn lists_no_instances<T, const N: u32>(input: &[T]) {}

#[kernel]
fn is_not_cooperative(_grid: ruddle_device::Grid) {}

#[kernel(blocks = 4)]
fn has_an_unknown_option() {}

static __DEFINED_BY_EMBED_KERNELS: ruddle::Embedded = unsafe { ruddle::Embedded::new(&[], Ok("")) };

fn main() {}
