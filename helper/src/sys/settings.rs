//! Settings: the user's `config.yaml`, overridden key by key by the project's `.claude/tao.yaml`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_yaml::{Mapping, Value};

use super::file::Text;
use super::home;
use super::text::{Phrase, phrase};

pub const PROJECT_FILE: &str = ".claude/tao.yaml";

/// Reads one top-level section. Each module declares its own, with `#[serde(default, deny_unknown_fields)]`.
pub fn section<T: DeserializeOwned>(project: &Path, name: &str) -> Result<T> {
    let mut merged = Mapping::new();
    for (path, section) in entries(project, name)? {
        let place = || place(&path, name);
        serde_yaml::from_value::<T>(section.clone()).with_context(place)?;
        merged.extend(serde_yaml::from_value::<Mapping>(section).with_context(place)?);
    }
    Ok(serde_yaml::from_value(merged.into())?)
}

/// Reads a top-level key that holds one value.
pub fn value<T: DeserializeOwned>(project: &Path, name: &str) -> Result<Option<T>> {
    let Some((path, value)) = entries(project, name)?.pop() else {
        return Ok(None);
    };
    serde_yaml::from_value(value).with_context(|| place(&path, name))
}

fn place(path: &Path, name: &str) -> Phrase {
    let path = path.display();
    phrase!("{path}: in `{name}`", "{path} 里的 `{name}` 有误")
}

/// What each file says under a top-level key, the one that wins last.
fn entries(project: &Path, name: &str) -> Result<Vec<(PathBuf, Value)>> {
    let mut entries = Vec::new();
    for path in [home::tao().join("config.yaml"), project.join(PROJECT_FILE)] {
        if let Some(value) = yaml::<Mapping>(&path)?.remove(name)
            && !value.is_null()
        {
            entries.push((path, value));
        }
    }
    Ok(entries)
}

/// Reads a YAML file. A missing or empty one gives the default.
pub fn yaml<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let Some(text) = Text::read_if_present(path)? else {
        return Ok(T::default());
    };
    let value: Option<T> =
        serde_yaml::from_str(&text.body).with_context(|| path.display().to_string())?;
    Ok(value.unwrap_or_default())
}
