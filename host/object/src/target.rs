//! Target ids, and which code runs on which processor.

use std::fmt;

use ruddle_contract::processor::{Feature, Processor};

/// A processor with its feature settings, such as `gfx908:sramecc+:xnack-`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TargetId(String);

impl TargetId {
    /// Wraps a target id, dropping the triple before it, however that is spelt.
    pub fn new(id: &str) -> Self {
        Self(id.find("-gfx").map_or(id, |at| &id[at + 1..]).to_owned())
    }

    /// That of a card as it is usually set up: with error correction, and without replay after page faults.
    pub fn of_card(processor: Processor) -> Self {
        let settings = [(Feature::SramEcc, ":sramecc+"), (Feature::Xnack, ":xnack-")];
        let settings = settings.iter().filter(|it| processor.has(it.0)).map(|it| it.1);
        Self([processor.name()].into_iter().chain(settings).collect())
    }

    /// The processor alone, such as `gfx908`.
    pub fn processor(&self) -> &str {
        self.0.split_once(':').map_or(&self.0, |(processor, _)| processor)
    }

    fn features(&self) -> impl Iterator<Item = &str> {
        self.0.split(':').skip(1)
    }

    /// Whether code built for this target runs on `device`. A feature that the code leaves
    /// unspecified matches either setting.
    pub fn runs_on(&self, device: &TargetId) -> bool {
        let generic = Processor::named(device.processor()).and_then(|it| it.row().generic);
        (self.processor() == device.processor()
            || generic.map(Processor::name) == Some(self.processor()))
            && self.features().all(|wanted| device.features().any(|set| set == wanted))
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(code: &str, device: &str) -> bool {
        TargetId::new(code).runs_on(&TargetId::new(device))
    }

    #[test]
    fn an_unspecified_feature_matches_either_setting() {
        assert!(runs("amdgcn-amd-amdhsa--gfx908", "gfx908:sramecc+:xnack-"));
        assert!(runs("gfx908:xnack-", "gfx908:sramecc+:xnack-"));
        assert!(!runs("gfx908:xnack+", "gfx908:sramecc+:xnack-"));
    }

    #[test]
    fn processors_match_exactly_unless_the_code_is_generic() {
        assert!(!runs("gfx1100", "gfx1101"));
        assert!(runs("gfx11-generic", "gfx1151"));
        assert!(!runs("gfx9-4-generic", "gfx90a"));
    }
}
