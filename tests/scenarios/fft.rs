//! rocFFT's 84 multi-device transforms, their inverses, and three devices.

use ruddle::{Device, Result, Runtime};
use ruddle_harness::{Family, Kind, Transform, is_emulator};

const LENGTH: usize = 256;

/// Which sides are in bricks.
#[derive(Clone, Copy, PartialEq)]
enum Split {
    Input,
    Output,
    Both,
    InPlace,
}

impl Split {
    fn of(kind: Kind) -> &'static [Self] {
        let all = &[Self::Input, Self::Output, Self::Both, Self::InPlace];
        if matches!(kind, Kind::Forward | Kind::Inverse) { all } else { &all[..3] }
    }
}

pub fn cases(family: &mut Family) {
    for dimensions in 1..=3 {
        for (batch, double) in [(1, false), (1, true), (10, false), (10, true)] {
            for kind in [Kind::Forward, Kind::FromReal] {
                let transform = Transform::new(&[LENGTH; 3][..dimensions], batch, kind, double);
                Split::of(kind).iter().for_each(|&split| add(family, "", &transform, split, None));
            }
        }
    }
    // The added cases have a smaller volume, with three lengths that cannot be mistaken for each other.
    for lengths in [&[LENGTH][..], &[LENGTH; 2], &[64, 32, 128]] {
        for double in [false, true] {
            for kind in [Kind::Inverse, Kind::ToReal] {
                let transform = Transform::new(lengths, 3, kind, double);
                Split::of(kind)
                    .iter()
                    .for_each(|&it| add(family, "inverse_", &transform, it, None));
            }
            for kind in [Kind::Forward, Kind::FromReal] {
                let transform = Transform::new(lengths, 3, kind, double);
                Split::of(kind)
                    .iter()
                    .for_each(|&it| add(family, "three_", &transform, it, Some(3)));
            }
        }
    }
}

fn add(
    family: &mut Family,
    prefix: &str,
    transform: &Transform,
    split: Split,
    bricks: Option<usize>,
) {
    let transform = Transform { in_place: split == Split::InPlace, ..transform.clone() };
    let Transform { lengths, batch, kind, double, .. } = &transform;
    let name = format!(
        "{prefix}{}_batch{batch}_{}_{}_{}",
        lengths.iter().map(usize::to_string).collect::<Vec<_>>().join("x"),
        if *double { "double" } else { "single" },
        if matches!(kind, Kind::Forward | Kind::Inverse) { "complex" } else { "real" },
        ["split_input", "split_output", "split_both", "in_place"][split as usize],
    );
    let is_large = batch * lengths.iter().product::<usize>() > LENGTH.pow(3);
    let test = move |device| {
        let devices = holders(device, bricks)?;
        transform.check(devices[0], &|problem| match split {
            Split::Input => problem.split_input(&devices),
            Split::Output => problem.split_output(&devices),
            Split::Both | Split::InPlace => problem.split_input(&devices).split_output(&devices),
        })
    };
    if is_large { family.large_case(&name, test) } else { family.case(&name, test) }
}

/// A device for each brick: every device, or `bricks` of them. A GPU takes several if it must.
fn holders(device: Device, bricks: Option<usize>) -> Result<Vec<Device>> {
    let devices = match (bricks, device.properties()) {
        (Some(count), it) if is_emulator(device) => {
            Runtime::open(&format!("emu:{}x{count}", it.processor()))?
        }
        _ => device.runtime(),
    };
    let devices = devices.devices();
    let count = bricks.unwrap_or(devices.len().max(2));
    Ok(devices.into_iter().cycle().take(count).collect())
}
