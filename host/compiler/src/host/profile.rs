//! Which checks the host's profile gives each package.
//!
//! Cargo keeps only a hash of a dependency's settings, so they are worked out again here, by the rules in
//! its book's chapter on profiles.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::cargo::{Caller, PackageId, Project};
use crate::{Result, Toolchain, command};

const KEYS: [&str; 2] = ["debug-assertions", "overflow-checks"];

pub struct Profile {
    /// With all that it inherits.
    table: Value,
    members: Vec<PathBuf>,
}

impl Profile {
    pub fn find(
        name: &str,
        project: &Project,
        caller: &Caller,
        toolchain: &Toolchain,
    ) -> Result<Self> {
        let mut cargo = caller.cargo(toolchain, "config");
        cargo.args(["get", "--format=json", "-Zunstable-options"]);
        let configuration: Value = command::json(&mut cargo)?;
        let mut profiles = project.manifest["profile"].clone();
        merge(&mut profiles, &configuration["profile"]);
        Ok(Self { table: resolve(name, &profiles, caller), members: project.members.clone() })
    }

    /// Whether `package` has debug assertions, and whether it has overflow checks.
    pub fn checks(&self, package: &PackageId) -> (bool, bool) {
        let (mut settings, overrides) = (self.table.clone(), &self.table["package"]);
        if package.folder().is_none_or(|folder| !self.members.contains(&folder)) {
            merge(&mut settings, &overrides["*"]);
        }
        for (specification, table) in overrides.as_object().into_iter().flatten() {
            if package.matches(specification) {
                merge(&mut settings, table);
            }
        }
        KEYS.map(|key| settings[key] == true).into()
    }
}

/// Cargo has refused any loop of `inherits` before we run.
fn resolve(name: &str, profiles: &Value, caller: &Caller) -> Value {
    let variable = |key: &str| {
        caller.variable(&format!("CARGO_PROFILE_{name}_{key}").to_uppercase().replace('-', "_"))
    };
    let parent = variable("inherits").or(profiles[name]["inherits"].as_str());
    let mut table = match (name, parent) {
        ("dev", _) => json!({ KEYS[0]: true, KEYS[1]: true }),
        (_, Some(parent)) => resolve(parent, profiles, caller),
        ("test" | "doc", _) => resolve("dev", profiles, caller),
        ("bench", _) => resolve("release", profiles, caller),
        _ => json!({}),
    };
    merge(&mut table, &profiles[name]);
    for key in KEYS {
        // `--config` outranks a variable, which outranks a file.
        let given = format!("profile.{name}.{key}");
        if let Some(value) = variable(key)
            && !caller.values("--config").any(|it| it.starts_with(&given))
        {
            table[key] = (value == "true").into();
        }
    }
    table
}

fn merge(base: &mut Value, over: &Value) {
    match over {
        Value::Object(table) if base.is_object() => {
            table.iter().for_each(|(key, value)| merge(&mut base[key], value));
        }
        Value::Null => {}
        _ => *base = over.clone(),
    }
}
