//! The loop's own files: where they are, and their format.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::sys::file::{self, Text};
use crate::sys::home;
use crate::sys::problem::Problem;
use crate::sys::text::phrase;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    data: T,
}

/// `None` when there is no such file.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(text) = Text::read_if_present(path)? else {
        return Ok(None);
    };
    let stored = serde_json::from_str::<Stored<T>>(&text.body);
    let header = || {
        serde_json::from_str::<Stored<IgnoredAny>>(&text.body)
            .map_or(FORMAT, |stored| stored.format)
    };
    let format = stored
        .as_ref()
        .map_or_else(|_| header(), |stored| stored.format);
    let path = path.display();
    if format > FORMAT {
        let message = phrase!(
            "{path} has format {format}, and this tao reads up to {FORMAT}",
            "{path} 的格式版本是 {format}，当前的 tao 最高只支持 {FORMAT}"
        );
        bail!(Problem::new("newer_format", message).next(phrase!("update tao", "升级 tao")));
    }
    let damaged = |error| {
        let message = phrase!("{path} is damaged: {error}", "{path} 已损坏：{error}");
        Problem::new("damaged", message)
    };
    Ok(Some(stored.map_err(damaged)?.data))
}

pub fn encode(data: &impl Serialize) -> Result<Vec<u8>> {
    Ok(serde_json::to_vec(&Stored {
        format: FORMAT,
        data,
    })?)
}

/// A file in the loop's own folder.
pub fn path(name: impl AsRef<Path>) -> PathBuf {
    home::tao().join("loop").join(name)
}

/// The folder holds the names of the user's projects, so it is theirs alone.
pub fn make_folder() -> Result<()> {
    file::create_private_dir(&path(""))
}
