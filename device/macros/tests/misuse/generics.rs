use ruddle::{Buffer, Launch, Stream};
use ruddle_device::{Disjoint, Operation, Pod, Tickets, instance, kernel, kernel_set, operation};

#[kernel]
pub fn map<T: Pod, F: Operation<(T,), Output = T>>(_items: Disjoint<T>, _f: F) {}

kernel_set! {
    pub Twice<T, F> = [crate::MapKernel<T, F>];
}

fn twice<T: Pod, F: Operation<(T,), Output = T>, Home>(stream: &Stream, items: &mut Buffer<T>, f: F)
where
    Stream: Twice<T, F, Home>,
{
    let _ = map(stream, Launch::over(1), items, f);
}

operation! {
    pub Relu = |x: f32| -> f32 { x.max(0.0) };
    pub Half = |x: f32| -> f32 { x / 2.0 };
}

// With only one instance, rustc must not take the others for mistakes in their arguments.
instance!(Twice<f32, Relu>);

fn launches(stream: &Stream, floats: &mut Buffer<f32>) {
    let _compiled = map(stream, Launch::over(1), &mut *floats, Relu);
    let _missing = map(stream, Launch::over(1), &mut *floats, Half);
    twice(stream, floats, Half);
}

operation!(pub Untyped = |x| -> f32 { x });
operation!(pub NoResult = |x: f32| x);
operation!(pub Borrows { table: &'static [f32] } = |x: usize| -> f32 { table[x] });
instance!(MapKernel);
kernel_set!(pub Relative<T, F> = [MapKernel<T, F>];);

#[kernel]
fn late(_count: u32, _tickets: Tickets) {}

static __DEFINED_BY_EMBED_KERNELS: ruddle::Embedded = unsafe { ruddle::Embedded::new(&[], Ok("")) };

fn main() {}
