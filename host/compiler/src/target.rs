//! What kernels are built for.

use std::path::Path;
use std::str::FromStr;
use std::{env, fmt, fs};

use ruddle_object::{Processor, Ptx};

use crate::{Error, Result};

pub const ARCH_VARIABLE: &str = "RUDDLE_ARCH";
const PTX: &str = "ptx";
/// Where the amdgpu driver describes each processor, whether or not ROCm is installed.
const TOPOLOGY: &str = "/sys/class/kfd/kfd/topology/nodes";

/// An AMD processor such as `gfx942`, or `ptx` for NVIDIA's. Made by parsing its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target(Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Amd(Processor),
    /// Users name only the oldest, and the builder adds the others that a crate asks for.
    Nvidia(Ptx),
}

/// The targets that share one build of a crate by rustc.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Amd,
    Nvidia,
}

impl Target {
    const PTX: Self = Self(Kind::Nvidia(Ptx::Sm75));

    pub(crate) fn of_ptx(ptx: Ptx) -> Self {
        Self(Kind::Nvidia(ptx))
    }

    /// The target that rustc is told. The link step replaces it.
    pub(crate) fn placeholder(vendor: Vendor) -> Self {
        match vendor {
            Vendor::Amd => Processor::ALL[0].into(),
            Vendor::Nvidia => Self::PTX,
        }
    }

    /// The targets in `RUDDLE_ARCH`. If that is unset: seven common AMD processors, the generic
    /// targets of RDNA 2, 3 and 4, the processors in this machine, and PTX.
    pub fn defaults() -> Result<Vec<Self>> {
        let listed = env::var_os(ARCH_VARIABLE).unwrap_or_default();
        let listed = Self::list(&listed.to_string_lossy())?;
        if !listed.is_empty() {
            return Ok(listed);
        }
        let common = Processor::defaults().map(Self::from);
        Ok(common.chain(installed(Path::new(TOPOLOGY))).chain([Self::PTX]).collect())
    }

    fn list(text: &str) -> Result<Vec<Self>> {
        text.split([',', ';', ' ']).filter(|name| !name.is_empty()).map(str::parse).collect()
    }

    /// Whether this is PTX rather than an AMD processor.
    pub fn is_ptx(self) -> bool {
        self.amd().is_none()
    }

    /// The AMD processor, unless this is PTX.
    pub(crate) fn amd(self) -> Option<Processor> {
        if let Kind::Amd(processor) = self.0 { Some(processor) } else { None }
    }

    pub(crate) fn ptx(self) -> Option<Ptx> {
        if let Kind::Nvidia(ptx) = self.0 { Some(ptx) } else { None }
    }

    pub(crate) fn vendor(self) -> Vendor {
        if self.is_ptx() { Vendor::Nvidia } else { Vendor::Amd }
    }

    /// LLVM's name for the processor.
    pub(crate) fn processor(self) -> &'static str {
        match self.0 {
            Kind::Amd(processor) => processor.name(),
            Kind::Nvidia(ptx) => ptx.name(),
        }
    }

    /// The place of this target in a bundle, which must not depend on how it was asked for, and in a kernel's
    /// table of blocks.
    pub(crate) fn rank(self) -> usize {
        match self.0 {
            Kind::Amd(processor) => processor as usize,
            Kind::Nvidia(ptx) => Processor::ALL.len() + ptx as usize,
        }
    }
}

impl From<Processor> for Target {
    fn from(processor: Processor) -> Self {
        Self(Kind::Amd(processor))
    }
}

impl FromStr for Target {
    type Err = Error;

    /// Feature settings, as `rocminfo` prints them after a colon, are dropped: the code runs under
    /// any.
    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().split(':').next().unwrap_or_default();
        match name.to_ascii_lowercase().as_str() {
            PTX => Ok(Self::PTX),
            name => Processor::named(name)
                .map(Self::from)
                .ok_or_else(|| Error::UnknownTarget(text.to_owned())),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::PTX { PTX } else { self.processor() })
    }
}

impl Vendor {
    pub fn triple(self) -> &'static str {
        match self {
            Self::Amd => "amdgcn-amd-amdhsa",
            Self::Nvidia => "nvptx64-nvidia-cuda",
        }
    }
}

/// The GPUs in the driver's topology. It gives gfx90a as 90010, and a CPU as 0.
fn installed(topology: &Path) -> Vec<Target> {
    let node = |entry: fs::DirEntry| {
        let properties = fs::read_to_string(entry.path().join("properties")).ok()?;
        let version =
            properties.lines().find_map(|line| line.strip_prefix("gfx_target_version "))?;
        let version: u32 = version.trim().parse().ok()?;
        format!("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100).parse().ok()
    };
    fs::read_dir(topology).into_iter().flatten().flatten().filter_map(node).collect()
}

#[cfg(test)]
mod tests {
    use ruddle_object::Processor::*;

    use super::*;

    #[test]
    fn a_list_is_read_as_people_write_it() {
        let targets = Target::list("gfx908:sramecc+:xnack-; GFX1100, ptx,").unwrap();
        assert_eq!(targets, [Gfx908.into(), Gfx1100.into(), Target::PTX]);
        let message = Target::list("gfx942,gfx9999").unwrap_err().to_string();
        assert!(message.starts_with("unknown architecture `gfx9999`"), "{message}");
    }

    #[test]
    fn the_machines_gpus_come_from_the_drivers_topology() {
        let topology = tempfile::tempdir().unwrap();
        for (node, version) in [0, 90010, 110501, 90006].into_iter().enumerate() {
            let node = topology.path().join(node.to_string());
            fs::create_dir(&node).unwrap();
            let properties =
                format!("simd_count 4\ngfx_target_version {version}\nvendor_id 4098\n");
            fs::write(node.join("properties"), properties).unwrap();
        }
        let mut found = installed(topology.path());
        found.sort_by_key(|target| target.rank());
        assert_eq!(found, [Gfx906, Gfx90a, Gfx1151].map(Target::from));
    }
}
