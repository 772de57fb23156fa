//! Finding the code for a device in a file.

use std::env;

use ruddle_contract::signature::Signatures;
use ruddle_object::{Bundle, CodeObject, Kernel, Ptx, TargetId};

use crate::error::refuse;
use crate::raw::RawResult;

const PTX_VARIABLE: &str = "RUDDLE_PTX";

/// The part of `image`, a bundle or a single object, that a device of `architecture` runs.
pub fn select<'a>(image: &'a [u8], architecture: &str) -> RawResult<&'a [u8]> {
    let (device, is_amd) = (TargetId::new(architecture), architecture.starts_with("gfx"));
    let mut held = Vec::new();
    if Bundle::is_bundle(image) {
        let bundle = Bundle::parse(image)?;
        if let Some(code) = if is_amd {
            bundle.object_for(&device)
        } else {
            newest_ptx(&bundle, architecture, env::var(PTX_VARIABLE).ok())?
        } {
            return Ok(code);
        }
        held.extend(bundle.objects().map(|(target, _)| target.to_string()));
        held.extend(bundle.ptx().map(|_| "ptx".into()));
    } else {
        match CodeObject::parse(image) {
            Ok(object) if object.target().runs_on(&device) => return Ok(image),
            Ok(object) => held.push(object.target().to_string()),
            Err(cause) if is_amd => return Err(cause.into()),
            // PTX or a cubin, which only NVIDIA's driver can judge.
            Err(_) => return Ok(image),
        }
    }
    let held = if held.is_empty() { "nothing".into() } else { held.join(", ") };
    let target = if is_amd { device.processor() } else { "ptx" };
    refuse!(
        NoBinaryForGpu,
        "the device is {architecture}, but the kernels were built for {held}; \
         build them again with RUDDLE_ARCH={target}, or with {target} in `--arch` if that was given"
    )
}

/// The newest text that runs on a device such as `sm_86`, and is no newer than `limit`.
fn newest_ptx<'a>(
    bundle: &Bundle<'a>,
    architecture: &str,
    limit: Option<String>,
) -> RawResult<Option<&'a [u8]>> {
    let limit = limit.filter(|name| !name.is_empty()).map(|name| Ptx::named(&name).ok_or(name));
    let limit = match limit.transpose() {
        Ok(limit) => limit,
        Err(name) => {
            let known = Vec::from_iter(Ptx::ALL.iter().map(|it| it.name())).join(", ");
            refuse!(InvalidValue, "{PTX_VARIABLE} is `{name}`, which is not one of {known}")
        }
    };
    let capability = architecture.trim_start_matches("sm_").parse().unwrap_or(0);
    let suits = |ptx: Ptx| ptx.runs_on(capability) && limit.is_none_or(|limit| ptx <= limit);
    // The driver says best why a card is too old for all.
    Ok(bundle.texts().rfind(|it| suits(it.0)).map(|it| it.1).or(bundle.ptx()))
}

/// The signatures in `code`, which [`select`] chose for a device of `architecture`.
pub fn signatures(code: &[u8], architecture: &str) -> RawResult<Signatures> {
    Ok(match architecture.starts_with("gfx") {
        true => CodeObject::parse(code)?.signatures()?,
        false => ruddle_object::ptx_signatures(code)?,
    })
}

/// What `image` says of its kernels. The AMD code of a bundle speaks for its PTX, and a file that has
/// none says nothing.
pub fn metadata(image: &[u8], architecture: &str) -> Option<Vec<Kernel>> {
    let code = match Bundle::parse(image) {
        Ok(bundle) => {
            let own = bundle.object_for(&TargetId::new(architecture));
            own.or_else(|| Some(bundle.objects().next()?.1))?
        }
        Err(_) => image,
    };
    Some(CodeObject::parse(code).ok()?.kernels().to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Code;

    fn bundle_of(target: &str) -> Vec<u8> {
        let mut bundle = Bundle::default();
        bundle.add_object(TargetId::new(target), b"code");
        bundle.to_bytes()
    }

    #[test]
    fn a_missing_target_names_the_device_the_contents_and_the_remedy() {
        for (device, remedy) in [("gfx1151", "RUDDLE_ARCH=gfx1151"), ("sm_90", "RUDDLE_ARCH=ptx")] {
            let failure = select(&bundle_of("gfx906"), device).unwrap_err();
            assert_eq!(failure.code, Code::NoBinaryForGpu);
            let says = |part| failure.to_string().contains(part);
            assert!(says(device) && says("built for gfx906") && says(remedy), "{failure}");
        }
    }

    #[test]
    fn an_nvidia_card_gets_the_newest_ptx_that_it_runs() {
        let mut bundle = Bundle::default();
        [Ptx::Sm75, Ptx::Sm80, Ptx::Sm90a]
            .iter()
            .for_each(|&it| bundle.add_ptx(it, it.name().as_bytes()));
        let found = |card, limit: &str| newest_ptx(&bundle, card, Some(limit.into()));
        for (card, limit, text) in [
            ("sm_75", "", "sm_75"),
            ("sm_89", "", "sm_80"),
            ("sm_90", "", "sm_90a"),
            ("sm_120", "", "sm_80"),
            ("sm_90", "sm_89", "sm_80"),
        ] {
            assert_eq!(found(card, limit).unwrap(), Some(text.as_bytes()), "{card} {limit}");
        }
        let message = found("sm_90", "80").unwrap_err().to_string();
        assert!(message.starts_with("RUDDLE_PTX is `80`, which is not one of sm_75"), "{message}");
    }

    #[test]
    fn a_device_with_features_takes_a_plain_object() {
        assert_eq!(select(&bundle_of("gfx908"), "gfx908:sramecc+:xnack-").unwrap(), b"code");
    }
}
