//! Files: locked, replaced atomically, and written back as people saved them.

use std::borrow::Cow;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::problem::{Cannot, Problem};
use super::text::phrase;
use super::{os, private};

/// The largest text that tao reads as a plan, list, room or setting.
pub const MAX_TEXT_BYTES: u64 = 32 << 20;

/// Starts the name of a file that is still being written. The writer's process id follows.
const TEMPORARY: &str = ".tao-";

/// An exclusive lock on a side file. The system frees it when the holder dies.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    pub fn wait(path: &Path) -> Result<Self> {
        let file = open_for_append(path)?;
        file.lock().with_context(|| Cannot::Lock.at(path))?;
        Ok(Self(file))
    }

    /// Any number may hold it this way at once, but none beside one who has it from [`Self::wait`].
    pub fn wait_shared(path: &Path) -> Result<Self> {
        let file = open_for_append(path)?;
        file.lock_shared().with_context(|| Cannot::Lock.at(path))?;
        Ok(Self(file))
    }

    /// `None` when somebody else holds it.
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        let file = open_for_append(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(|| Cannot::Lock.at(path)),
        }
    }

    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| {
            let held = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
            drop(Self(file));
            held
        })
    }
}

impl Drop for Lock {
    /// Closing is not enough: a child that another thread has forked shares the lock until it execs.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// `path` with the links and `..` resolved in the part of it that exists.
pub fn real_path(path: &Path) -> PathBuf {
    match (dunce::canonicalize(path), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (_, Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.to_owned(),
    }
}

/// Opens a file for appending, creating it and its folders.
pub fn open_for_append(path: &Path) -> Result<File> {
    create_with(path, |mut options| {
        options.create(true).read(true).append(true).open(path)
    })
}

/// Replaces a file so that a crash or a power cut leaves either the old content or the new.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, bytes.as_ref(), File::sync_data)
}

/// Replaces a file that can be made again, without waiting for the disk.
pub fn write_derived(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, bytes.as_ref(), |_| Ok(()))
}

fn replace(path: &Path, bytes: &[u8], sync: fn(&File) -> io::Result<()>) -> Result<()> {
    create_with(path, |mut options| {
        // Through a link, the file that it points to is replaced and the link stays.
        let target = dunce::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        options.write(true).create_new(true);
        let mut temporary = tempfile::Builder::new()
            .prefix(&format!("{TEMPORARY}{}-", std::process::id()))
            .make_in(folder, |path| options.open(path))?;
        if let Ok(old) = fs::metadata(&target) {
            temporary.as_file().set_permissions(old.permissions())?;
        }
        temporary.write_all(bytes)?;
        sync(temporary.as_file())?;
        temporary.persist(&target)?;
        Ok(())
    })
}

/// Clears from a person's folder what a writer that was killed halfway left there.
fn remove_orphans_beside(path: &Path) {
    let Ok(entries) = fs::read_dir(path.with_file_name(".")) else {
        return;
    };
    for entry in entries.flatten() {
        if let Some(rest) = entry.file_name().to_string_lossy().strip_prefix(TEMPORARY)
            && let Some((writer, _)) = rest.split_once('-')
            && writer.parse().is_ok_and(|writer| !os::is_alive(writer))
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Runs `create`, and again after making the file's folder if that was missing. tao's own state is made private.
fn create_with<T>(path: &Path, create: impl Fn(OpenOptions) -> io::Result<T>) -> Result<T> {
    let is_state = private::protect(path);
    let mut options = File::options();
    if is_state {
        os::create_private_file(&mut options);
    }
    let result = match create(options.clone()) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let folder = path.parent().unwrap_or(path);
            private::create_folders(folder).and_then(|()| create(options))
        }
        result => result,
    };
    result.with_context(|| Cannot::Write.at(path))
}

/// Creates a folder that only the user can enter.
pub fn create_private_dir(path: &Path) -> Result<()> {
    os::create_private_dir(path).with_context(|| Cannot::Create.at(path))
}

/// A file that people edit. `body` keeps its line ends, unless all are a bare CR: those read as LF.
/// They and the encoding are restored on writing.
#[derive(Debug, Clone, Default)]
pub struct Text {
    pub body: String,
    byte_order_mark: Option<&'static Encoding>,
    ends_in_cr: bool,
}

impl Text {
    pub fn new(body: impl Into<String>) -> Self {
        Self {
            body: body.into(),
            ..Self::default()
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::read_if_present(path)?.ok_or_else(|| {
            let path = path.display();
            Problem::new("no_file", phrase!("{path} does not exist", "{path} 不存在")).into()
        })
    }

    pub fn read_if_present(path: &Path) -> Result<Option<Self>> {
        match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            file => {
                let name = path.display().to_string();
                let file = file.with_context(|| Cannot::Read.at(path))?;
                let size = file.metadata()?.len().min(MAX_TEXT_BYTES);
                Self::decode(file, Vec::with_capacity(size as usize + 1), &name).map(Some)
            }
        }
    }

    /// `name` stands for the source in messages.
    pub fn from_reader(reader: impl Read, name: &str) -> Result<Self> {
        Self::decode(reader, Vec::new(), name)
    }

    fn decode(reader: impl Read, mut bytes: Vec<u8>, name: &str) -> Result<Self> {
        reader
            .take(MAX_TEXT_BYTES + 1)
            .read_to_end(&mut bytes)
            .with_context(|| Cannot::Read.at(name))?;
        if bytes.len() as u64 > MAX_TEXT_BYTES {
            let limit = MAX_TEXT_BYTES >> 20;
            let message = phrase!(
                "{name} is over the limit of {limit} MB",
                "{name} 超过了 {limit} MB 的上限"
            );
            bail!(Problem::new("too_large", message));
        }
        let (body, _, malformed) = UTF_8.decode(&bytes);
        if malformed || body.contains('\0') {
            let line = body
                .lines()
                .position(|line| line.contains(['\u{fffd}', '\0']))
                .unwrap_or(0)
                + 1;
            let message = phrase!(
                "{name}:{line}: this is not UTF-8 text",
                "{name}:{line}：这不是 UTF-8 文本"
            );
            let next = phrase!("save it as UTF-8", "把它另存为 UTF-8");
            bail!(Problem::new("encoding", message).next(next));
        }
        let byte_order_mark = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
        let body = if byte_order_mark.is_some() {
            body.into_owned()
        } else {
            String::from_utf8(bytes)?
        };
        let ends_in_cr = !body.contains('\n') && body.contains('\r');
        Ok(Self {
            body: if ends_in_cr {
                body.replace('\r', "\n")
            } else {
                body
            },
            byte_order_mark,
            ends_in_cr,
        })
    }

    /// The line end to use for new lines: that of the first.
    pub fn newline(&self) -> &'static str {
        if self
            .body
            .split('\n')
            .next()
            .is_some_and(|line| line.ends_with('\r'))
        {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// `lines` as this file would have them.
    pub fn with_own_newlines(&self, lines: &str) -> String {
        lines.replace("\r\n", "\n").replace('\n', self.newline())
    }

    /// The text in the encoding that it came in.
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        if !self.ends_in_cr && self.byte_order_mark.is_none() {
            return self.body.as_bytes().into();
        }
        let mut text = self.body.clone();
        if self.ends_in_cr {
            text = text.replace("\r\n", "\r").replace('\n', "\r");
        }
        if self.byte_order_mark.is_some() {
            text.insert(0, '\u{feff}');
        }
        if self.byte_order_mark == Some(UTF_16LE) {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.byte_order_mark == Some(UTF_16BE) {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into_bytes().into()
        }
    }

    /// Refuses to write what [`Self::read`] would refuse to read back.
    pub fn write(&self, path: &Path) -> Result<()> {
        let bytes = self.bytes();
        if bytes.len() as u64 > MAX_TEXT_BYTES {
            let (name, limit) = (path.display(), MAX_TEXT_BYTES >> 20);
            let message = phrase!(
                "{name} would be over the limit of {limit} MB, so it was not changed",
                "{name} 会超过 {limit} MB 的上限，所以没有改动它"
            );
            let next = phrase!(
                "move what is finished to another file",
                "把已完成的内容移到别的文件"
            );
            bail!(Problem::new("too_large", message).next(next));
        }
        remove_orphans_beside(path);
        write(path, bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_written_back_in_the_encoding_it_came_in() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("plan.md");
        let utf16: Vec<u8> = "\u{feff}任务\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for bytes in [
            utf16.as_slice(),
            "\u{feff}任务\r\n".as_bytes(),
            "任务\r\n".as_bytes(),
        ] {
            fs::write(&path, bytes).unwrap();
            let text = Text::read(&path).unwrap();
            assert_eq!((text.body.as_str(), text.newline()), ("任务\r\n", "\r\n"));
            text.write(&path).unwrap();
            assert_eq!(fs::read(&path).unwrap(), bytes);
        }
    }

    #[test]
    fn another_encoding_is_refused_with_its_line() {
        let error = Text::from_reader(&b"fine\n\xc8\xce\xce\xf1\n"[..], "plan.md").unwrap_err();
        assert_eq!(error.to_string(), "plan.md:2: this is not UTF-8 text");
    }

    #[test]
    fn a_killed_writers_file_is_cleared_and_a_living_ones_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let [dead, living] = [i32::MAX as u32, std::process::id()]
            .map(|id| folder.path().join(format!(".tao-{id}-abc")));
        [&dead, &living]
            .into_iter()
            .for_each(|path| fs::write(path, "").unwrap());
        Text::new("new")
            .write(&folder.path().join("plan.md"))
            .unwrap();
        assert!(!dead.exists() && living.exists());
    }

    #[test]
    fn a_lock_has_one_holder() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/lock");
        let lock = Lock::wait(&path).unwrap();
        assert!(Lock::is_held(&path) && Lock::try_take(&path).unwrap().is_none());
        drop(lock);
        assert!(!Lock::is_held(&path));
    }
}
