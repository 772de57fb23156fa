//! Processors, and which code runs on which.

use std::fmt;

/// Every processor that kernels can be built for.
pub const PROCESSORS: &[&str] = &[
    "gfx900", "gfx902", "gfx904", "gfx906", "gfx908", "gfx909", "gfx90a", "gfx90c", "gfx942",
    "gfx950", "gfx1010", "gfx1011", "gfx1012", "gfx1013", "gfx1030", "gfx1031", "gfx1032",
    "gfx1033", "gfx1034", "gfx1035", "gfx1036", "gfx1100", "gfx1101", "gfx1102", "gfx1103",
    "gfx1150", "gfx1151", "gfx1152", "gfx1153", "gfx1200", "gfx1201",
];

/// The processors that kernels are built for unless told otherwise.
pub const DEFAULT_PROCESSORS: &[&str] =
    &["gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1151", "gfx1201"];

/// The most threads in a block, on every processor.
pub const MAX_BLOCK: u32 = 1024;

/// Generic targets, and how the names of the processors that they cover begin.
const GENERIC: &[(&str, &[&str])] = &[
    ("gfx9-4-generic", &["gfx942", "gfx950"]),
    ("gfx10-3-generic", &["gfx103"]),
    ("gfx11-generic", &["gfx110", "gfx115"]),
    ("gfx12-generic", &["gfx120"]),
];

/// A processor with its feature settings, such as `gfx908:sramecc+:xnack-`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TargetId(String);

impl TargetId {
    /// Wraps a target id, dropping the `amdgcn-amd-amdhsa--` triple if it has one.
    pub fn new(id: &str) -> Self {
        Self(id.rsplit_once("--").map_or(id, |(_, id)| id).to_owned())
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
        let covers = |&(generic, members): &(&str, &[&str])| {
            generic == self.processor() && members.iter().any(|m| device.processor().starts_with(m))
        };
        (self.processor() == device.processor() || GENERIC.iter().any(covers))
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
