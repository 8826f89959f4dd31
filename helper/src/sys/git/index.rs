//! Working on a copy of the index, and replacing the real one under git's own lock.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::command::Git;
use super::objects::Oid;
use crate::sys::name;
use crate::sys::problem::{Cannot, Problem};
use crate::sys::text::phrase;

/// What `index.lock` holds when it is tao's. A lock of git's looks the same whether its holder lives or was killed.
const LOCK_MARK: &[u8] = b"held by tao apply; if that was killed, run `tao apply` again\n";

impl Git {
    /// Where one of git's own files is, such as `index`.
    pub fn git_path(&self, name: &str) -> Result<PathBuf> {
        Ok(self.dir.join(self.run(&["rev-parse", "--git-path", name])?))
    }

    /// Copies the index to `copy`, and returns a git that uses the copy.
    pub fn with_index_copy(&self, copy: &Path) -> Result<Self> {
        let real = self.git_path("index")?;
        if let Ok(metadata) = fs::metadata(&real) {
            fs::copy(&real, copy).with_context(|| Cannot::Write.at(copy))?;
            // git weighs each file's time against the index's own, to know which it must read again.
            let file = File::options().write(true).open(copy)?;
            file.set_modified(metadata.modified()?)?;
        }
        Ok(self.with_index(copy))
    }

    /// What the index holds, as a tree. The index itself is not written.
    pub fn staged_tree(&self) -> Result<Oid> {
        let scratch = tempfile::tempdir()?;
        let git = self.with_index_copy(&scratch.path().join("index"))?;
        git.run(&["write-tree"]).map(Oid::new)
    }

    /// Makes the index hold each of `paths` as it is in `source`.
    pub(super) fn reset_paths(&self, source: &str, paths: &[impl AsRef<str>]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let pathspecs = paths
            .iter()
            .map(|path| format!(":(top,literal){}", path.as_ref()));
        let args = [
            "reset",
            "--quiet",
            "--no-refresh",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
            source,
        ];
        self.feed(&args, &name::nul_terminated(pathspecs)).map(drop)
    }

    /// Brings the index's sizes and times up to date, so that a file which was only touched does not pass for changed.
    pub(super) fn refresh_index(&self) -> Result<()> {
        self.ask(&["update-index", "-q", "--refresh"]).map(drop)
    }
}

/// git's lock on the index. The caller sees to it that one tao at a time uses it.
pub(super) struct IndexLock {
    index: PathBuf,
    lock: PathBuf,
    draft: PathBuf,
}

impl IndexLock {
    pub fn of(git: &Git) -> Result<Self> {
        let index = git.git_path("index")?;
        Ok(Self {
            lock: index.with_file_name("index.lock"),
            draft: index.with_file_name("tao-index"),
            index,
        })
    }

    pub fn is_ours(&self) -> bool {
        fs::read(&self.lock).is_ok_and(|content| content == LOCK_MARK)
    }

    /// Takes the lock, or takes over the one that a killed tao left.
    pub fn take(&self) -> Result<()> {
        if self.is_ours() {
            return Ok(());
        }
        let mut mark = tempfile::NamedTempFile::new_in(self.lock.with_file_name(""))?;
        mark.write_all(LOCK_MARK)?;
        match mark.persist_noclobber(&self.lock) {
            Ok(_) => Ok(()),
            Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => {
                let lock = self.lock.display();
                let message = phrase!(
                    "another git process holds {lock}",
                    "另一个 git 进程占用着 {lock}"
                );
                let next = phrase!(
                    "let it end; if none runs, delete that file",
                    "等它结束；如果并没有 git 在运行，就删除这个文件"
                );
                bail!(Problem::new("busy", message).next(next))
            }
            Err(failed) => Err(failed.error.into()),
        }
    }

    /// Lets `edit` work on a draft, which then replaces the index in one step. The lock stays held.
    pub fn edit(&self, git: &Git, edit: impl FnOnce(&Git) -> Result<()>) -> Result<()> {
        self.take()?;
        self.discard_draft();
        let draft = git.with_index_copy(&self.draft)?;
        edit(&draft)?;
        draft.refresh_index()?;
        Ok(fs::rename(&self.draft, &self.index)?)
    }

    pub fn release(&self) -> Result<()> {
        self.discard_draft();
        if self.is_ours() {
            fs::remove_file(&self.lock)?;
        }
        Ok(())
    }

    fn discard_draft(&self) {
        let _ = fs::remove_file(&self.draft);
        let _ = fs::remove_file(self.draft.with_extension("lock"));
    }
}
