//! The loop's own files: where they are, and their format.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::sys::file::Text;
use crate::sys::home;
use crate::sys::problem::Problem;
use crate::sys::text::phrase;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    data: T,
}

/// A missing file gives the default.
pub fn read<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let Some(text) = Text::read_if_present(path)? else {
        return Ok(T::default());
    };
    let path = path.display();
    let damaged = |error| {
        let message = phrase!("{path} is damaged: {error}", "{path} 已损坏：{error}");
        Problem::new("damaged", message)
    };
    let Stored::<Value> { format, data } = serde_json::from_str(&text.body).map_err(damaged)?;
    if format > FORMAT {
        let message = phrase!(
            "{path} has format {format}, and this tao reads up to {FORMAT}",
            "{path} 的格式版本是 {format}，当前的 tao 最高只支持 {FORMAT}"
        );
        bail!(Problem::new("newer_format", message).next(phrase!("update tao", "升级 tao")));
    }
    Ok(serde_json::from_value(data).map_err(damaged)?)
}

pub fn encode(data: &impl Serialize) -> Result<Vec<u8>> {
    Ok(serde_json::to_vec(&Stored {
        format: FORMAT,
        data,
    })?)
}

/// A file in the loop's own folder.
pub fn path(name: &str) -> PathBuf {
    home::tao().join("loop").join(name)
}
