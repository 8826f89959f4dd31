//! Every version of every file, along the first parents of HEAD and on to what is not yet committed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use anyhow::Result;

use crate::sys::git::{Git, Oid};

/// A place in the line of commits, from 0. The one after the last commit is the working tree.
pub type CommitIndex = usize;

pub const UNPOISONED: &str = "a panic ends the sweep";

pub struct LoggedCommit {
    pub id: Oid,
    pub subject: String,
    seconds: i64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    Blob(Oid),
    /// Changed, and not yet committed.
    OnDisk,
    Gone,
}

#[derive(Debug, Clone)]
pub struct FileVersion {
    pub at: CommitIndex,
    pub content: Content,
}

impl FileVersion {
    pub fn blob(&self) -> Option<&Oid> {
        if let Content::Blob(blob) = &self.content {
            Some(blob)
        } else {
            None
        }
    }
}

pub struct FileHistory {
    pub git: Git,
    /// Each file's versions, oldest first.
    pub files: BTreeMap<String, Vec<FileVersion>>,
    pub commits: Vec<LoggedCommit>,
    texts: Mutex<HashMap<Oid, Arc<str>>>,
}

impl FileHistory {
    /// It is empty for a folder that is no repository, or has no commit.
    pub fn read(git: Git, is_repository: bool) -> Result<Self> {
        let mut history = Self {
            git,
            files: BTreeMap::new(),
            commits: Vec::new(),
            texts: Mutex::default(),
        };
        if is_repository && history.git.resolve("HEAD")?.is_some() {
            history.read_log()?;
            history.read_uncommitted()?;
        }
        Ok(history)
    }

    fn read_log(&mut self) -> Result<()> {
        let log = self.git.run(&[
            "log",
            "--first-parent",
            "-m",
            "--root",
            "--reverse",
            "--no-show-signature",
            "--no-color",
            "--raw",
            "-z",
            "--no-renames",
            "--no-abbrev",
            "--ignore-submodules=dirty",
            "--format=%H %ct %s",
            "HEAD",
            "--",
        ])?;
        // A commit's line is followed by two fields for each change: `:MODE MODE BLOB BLOB STATUS`, and the path.
        let mut fields = log.split_terminator('\0').map(str::trim_start);
        while let Some(field) = fields.next() {
            let words: Vec<&str> = field
                .splitn(if field.starts_with(':') { 5 } else { 3 }, ' ')
                .collect();
            match words[..] {
                [id, seconds, subject] => self.commits.push(LoggedCommit {
                    id: Oid::new(id),
                    subject: subject.to_owned(),
                    seconds: seconds.parse().unwrap_or(0),
                }),
                [_, _, _, blob, status] => {
                    let content = if status == "D" {
                        Content::Gone
                    } else {
                        Content::Blob(Oid::new(blob))
                    };
                    self.add_version(fields.next().unwrap_or_default(), self.now() - 1, content);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// By `status`, since `diff-index` also lists files that were only touched, and `diff` rewrites the index.
    fn read_uncommitted(&mut self) -> Result<()> {
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=no",
            "--ignore-submodules=dirty",
        ];
        for entry in self.git.list(&status)? {
            match entry.split_at(3) {
                ("AD ", _) => {}
                ("D  " | " D " | "MD ", path) => self.add_version(path, self.now(), Content::Gone),
                (_, path) => self.add_version(path, self.now(), Content::OnDisk),
            }
        }
        Ok(())
    }

    fn add_version(&mut self, path: &str, at: CommitIndex, content: Content) {
        self.files
            .entry(path.to_owned())
            .or_default()
            .push(FileVersion { at, content });
    }

    /// The index of the working tree.
    pub fn now(&self) -> CommitIndex {
        self.commits.len()
    }

    /// Among the last ten commits, or the last hundred if they took under two days.
    pub fn is_recent(&self, at: CommitIndex) -> bool {
        self.now() - at <= if self.days_since(at) < 2 { 100 } else { 10 }
    }

    /// Too short for any page to have been left behind.
    pub fn is_young(&self) -> bool {
        self.is_recent(0)
    }

    /// Up to the last commit, so that the answer does not depend on the day of asking.
    pub fn days_since(&self, at: CommitIndex) -> i64 {
        self.commits
            .last()
            .zip(self.commits.get(at))
            .map_or(0, |(last, then)| (last.seconds - then.seconds) / 86_400)
    }

    /// The last commit made by then.
    pub fn last_commit_by(&self, seconds: i64) -> Option<CommitIndex> {
        self.commits
            .iter()
            .rposition(|commit| commit.seconds <= seconds)
    }

    pub fn versions(&self, path: &str) -> &[FileVersion] {
        self.files.get(path).map_or(&[], Vec::as_slice)
    }

    /// When a file first came.
    pub fn born_at(&self, path: &str) -> Option<CommitIndex> {
        self.versions(path).first().map(|first| first.at)
    }

    /// When a file was last written or deleted.
    pub fn changed_at(&self, path: &str) -> Option<CommitIndex> {
        self.versions(path).last().map(|last| last.at)
    }

    /// The last version of the file at `path`, or of each file that has been in that folder.
    pub fn last_versions(&self, path: &str) -> impl Iterator<Item = &FileVersion> {
        // `0` is the character after `/`.
        let in_folder = self.files.range(format!("{path}/")..format!("{path}0"));
        let own = self.versions(path).last();
        in_folder
            .filter_map(|(_, versions)| versions.last())
            .chain(own)
    }

    pub fn is_deleted(&self, file: &str) -> bool {
        self.versions(file)
            .last()
            .is_some_and(|last| last.content == Content::Gone)
    }

    /// When a file was deleted, or a folder lost its last file.
    pub fn gone_at(&self, path: &str) -> Option<CommitIndex> {
        let deletions = self
            .last_versions(path)
            .filter(|last| last.content == Content::Gone);
        deletions.map(|last| last.at).max()
    }

    /// Not a folder, when it went.
    pub fn was_a_file(&self, path: &str) -> bool {
        self.changed_at(path)
            .is_some_and(|at| self.gone_at(path) == Some(at))
    }

    pub fn blob_at(&self, path: &str, at: CommitIndex) -> Option<&Oid> {
        self.versions(path)
            .iter()
            .rfind(|version| version.at <= at)?
            .blob()
    }

    /// A file before and after that commit, if the commit edited it.
    pub fn edit_at(&self, path: &str, at: CommitIndex) -> Option<(&Oid, &Oid)> {
        let pair = self
            .versions(path)
            .windows(2)
            .rfind(|pair| pair[1].at == at)?;
        pair[0].blob().zip(pair[1].blob())
    }

    /// Reads blobs in one go, ahead of [`Self::text`].
    pub fn load<'a>(&self, blobs: impl IntoIterator<Item = &'a Oid>) -> Result<()> {
        let mut texts = self.texts.lock().expect(UNPOISONED);
        let unread = blobs.into_iter().filter(|&blob| !texts.contains_key(blob));
        let wanted: Vec<&str> = BTreeSet::from_iter(unread)
            .into_iter()
            .map(|blob| &**blob)
            .collect();
        if !wanted.is_empty() {
            for (blob, bytes) in wanted.iter().zip(self.git.contents(&wanted)?) {
                let bytes = bytes.unwrap_or_default();
                texts.insert(Oid::new(*blob), encoding_rs::UTF_8.decode(&bytes).0.into());
            }
        }
        Ok(())
    }

    pub fn text(&self, blob: &Oid) -> Result<Arc<str>> {
        self.load([blob])?;
        Ok(self.texts.lock().expect(UNPOISONED)[blob].clone())
    }

    /// When a file last lost something, found by halving the versions after `from`, which had it.
    /// `None` when the file has it still.
    pub fn lost_after(
        &self,
        path: &str,
        from: usize,
        has: impl Fn(&str) -> bool,
    ) -> Result<Option<CommitIndex>> {
        let versions = self.versions(path);
        let (mut had, mut lacks) = (from, versions.len());
        while lacks - had > 1 {
            let middle = had.midpoint(lacks);
            match versions[middle].blob() {
                Some(blob) if has(&self.text(blob)?) => had = middle,
                _ => lacks = middle,
            }
        }
        Ok(versions.get(lacks).map(|version| version.at))
    }

    /// A file's newest versions and an even spread of the others, newest first, each with its number.
    pub fn sample_versions(&self, path: &str) -> Result<Vec<(usize, &Oid)>> {
        let versions = self.versions(path);
        let mut sample = Vec::new();
        for (index, version) in versions.iter().enumerate().rev() {
            let is_new = index + 3 >= versions.len() || self.is_recent(versions[index + 1].at);
            if (is_new || index.is_multiple_of(versions.len().div_ceil(12)))
                && let Some(blob) = version.blob()
            {
                sample.push((index, blob));
            }
        }
        self.load(sample.iter().map(|(_, blob)| *blob))?;
        Ok(sample)
    }

    /// When a file last lost something that one of its [`Self::sample_versions`] had.
    pub fn lost(&self, path: &str, has: impl Fn(&str) -> bool) -> Result<Option<CommitIndex>> {
        for (index, blob) in self.sample_versions(path)? {
            if has(&self.text(blob)?) {
                return self.lost_after(path, index, has);
            }
        }
        Ok(None)
    }
}
