//! The parts of an embedded bundle.

use ruddle::{Device, Embedded};
use ruddle_object::{Bundle, TargetId};

use crate::is_amd;

fn bundle(kernels: &Embedded) -> Bundle<'static> {
    Bundle::parse(kernels.bytes()).expect("the build made a bundle")
}

/// The one code object, or the PTX, that `device` runs from a bundle.
pub fn code_for(device: Device, kernels: &Embedded) -> &'static [u8] {
    let bundle = bundle(kernels);
    let target = TargetId::new(&device.properties().architecture);
    let code = if is_amd(device) { bundle.object_for(&target) } else { bundle.ptx() };
    code.unwrap_or_else(|| panic!("no kernels were built for {target}"))
}

/// Each AMD processor, with its code object. There is at least one.
pub fn objects(kernels: &Embedded) -> Vec<(String, &'static [u8])> {
    let all =
        Vec::from_iter(bundle(kernels).objects().map(|(id, code)| (id.processor().into(), code)));
    assert!(!all.is_empty(), "these tests need an AMD processor in RUDDLE_ARCH");
    all
}

/// The lines of a kernel's PTX.
pub fn ptx(kernels: &Embedded, name: &str) -> Vec<&'static str> {
    let text = bundle(kernels).ptx().expect("these tests need ptx in RUDDLE_ARCH");
    let text = str::from_utf8(text).expect("PTX is text");
    let (_, rest) = text.split_once(&format!(".entry {name}(")).expect(name);
    rest.lines().take_while(|&line| line != "}").map(str::trim).collect()
}
