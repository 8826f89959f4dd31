//! Every version of every file, along the first parents of HEAD and on to what is not yet committed.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use anyhow::Result;

use super::tree::{extension, file_name, inside, is_prose, is_source};
use crate::sys::git::{Change, ChangeKind, Git, Oid};
use crate::sys::text::clip;

/// A place in the line of commits, from 0. The one after the last commit is the working tree.
pub type CommitIndex = usize;

const UNPOISONED: &str = "a panic ends the sweep";

struct Commit {
    id: Oid,
    seconds: i64,
    subject: String,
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
    /// Oldest first.
    pub files: BTreeMap<String, Vec<FileVersion>>,
    commits: Vec<Commit>,
    texts: Mutex<HashMap<Oid, String>>,
    renames: Mutex<HashMap<CommitIndex, Vec<Change>>>,
}

impl FileHistory {
    pub fn empty(git: Git) -> Self {
        let (texts, renames) = Default::default();
        Self {
            git,
            files: BTreeMap::new(),
            commits: Vec::new(),
            texts,
            renames,
        }
    }

    pub fn read(git: Git) -> Result<Self> {
        let mut history = Self::empty(git);
        if history.git.resolve("HEAD")?.is_some() {
            let raw = [
                "--raw",
                "-z",
                "--no-renames",
                "--no-abbrev",
                "--ignore-submodules=dirty",
            ];
            let log = [
                "log",
                "--first-parent",
                "-m",
                "--root",
                "--reverse",
                "--no-show-signature",
                "--no-color",
            ];
            let log = history
                .git
                .run(&[&log[..], &raw, &["--format=%H %ct %s", "HEAD", "--"]].concat())?;
            history.take_in(&log);
            history.take_in_uncommitted()?;
        }
        Ok(history)
    }

    /// By `status`, since `diff-index` also lists files that were only touched, and `diff` rewrites the index.
    fn take_in_uncommitted(&mut self) -> Result<()> {
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=no",
            "--ignore-submodules=dirty",
        ];
        for entry in self.git.list(&status)? {
            let (content, path) = match entry.split_at(3) {
                ("AD ", _) => continue,
                ("D  " | " D " | "MD ", path) => (Content::Gone, path),
                (_, path) => (Content::OnDisk, path),
            };
            let version = FileVersion {
                at: self.now(),
                content,
            };
            self.files.entry(path.to_owned()).or_default().push(version);
        }
        Ok(())
    }

    fn take_in(&mut self, raw: &str) {
        let mut fields = raw.split_terminator('\0').map(str::trim_start);
        while let Some(field) = fields.next() {
            let words: Vec<&str> = field
                .splitn(if field.starts_with(':') { 5 } else { 3 }, ' ')
                .collect();
            match words[..] {
                [_, _, _, blob, status] => {
                    let content = if status == "D" {
                        Content::Gone
                    } else {
                        Content::Blob(Oid::new(blob))
                    };
                    let version = FileVersion {
                        at: self.now() - 1,
                        content,
                    };
                    self.files
                        .entry(fields.next().unwrap_or_default().to_owned())
                        .or_default()
                        .push(version);
                }
                [id, seconds, subject] => self.commits.push(Commit {
                    id: Oid::new(id),
                    seconds: seconds.parse().unwrap_or(0),
                    subject: subject.to_owned(),
                }),
                _ => {}
            }
        }
    }

    /// The working tree's moment.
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

    pub fn commit(&self, at: CommitIndex) -> Option<&Oid> {
        self.commits.get(at).map(|commit| &commit.id)
    }

    /// The last commit made by then.
    pub fn moment_by(&self, seconds: i64) -> Option<CommitIndex> {
        self.commits
            .iter()
            .rposition(|commit| commit.seconds <= seconds)
    }

    /// `in 1a2b3c4d "Subject"`, to end a sentence of evidence.
    pub fn when(&self, at: CommitIndex) -> String {
        self.commits
            .get(at)
            .map_or("in the working tree, not yet committed".into(), |commit| {
                format!("in {} \"{}\"", commit.id.short(), clip(&commit.subject, 50))
            })
    }

    pub fn versions(&self, path: &str) -> &[FileVersion] {
        self.files.get(path).map_or(&[], Vec::as_slice)
    }

    /// The files that a path has stood for: itself, or those in that folder.
    fn members<'a>(
        &'a self,
        path: &'a str,
    ) -> impl Iterator<Item = (&'a String, &'a Vec<FileVersion>)> {
        self.files
            .get_key_value(path)
            .into_iter()
            .chain(self.files.range(format!("{path}/")..format!("{path}0")))
    }

    /// When a file first came.
    pub fn born_at(&self, path: &str) -> Option<CommitIndex> {
        self.versions(path).first().map(|first| first.at)
    }

    /// When a file was deleted, or a folder lost its last file.
    pub fn gone_at(&self, path: &str) -> Option<CommitIndex> {
        let ends = self
            .members(path)
            .filter_map(|(_, versions)| versions.last());
        ends.filter(|last| last.content == Content::Gone)
            .map(|last| last.at)
            .max()
    }

    /// Not a folder, when it went.
    pub fn was_a_file(&self, path: &str) -> bool {
        self.versions(path)
            .last()
            .is_some_and(|last| Some(last.at) == self.gone_at(path))
    }

    pub fn blob_at(&self, path: &str, at: CommitIndex) -> Option<&Oid> {
        self.versions(path)
            .iter()
            .rfind(|version| version.at <= at)?
            .blob()
    }

    /// A file before and after the commit at that moment, if the commit edited it.
    pub fn edit_at(&self, path: &str, at: CommitIndex) -> Option<(&Oid, &Oid)> {
        let pair = self
            .versions(path)
            .windows(2)
            .rfind(|pair| pair[1].at == at)?;
        pair[0].blob().zip(pair[1].blob())
    }

    /// Reads blobs in one go, ahead of [`Self::with_text`].
    pub fn load<'a>(&self, blobs: impl IntoIterator<Item = &'a Oid>) -> Result<()> {
        let mut texts = self.texts.lock().expect(UNPOISONED);
        let mut wanted: Vec<&str> = blobs
            .into_iter()
            .filter(|&blob| !texts.contains_key(blob))
            .map(|blob| &**blob)
            .collect();
        wanted.sort_unstable();
        wanted.dedup();
        if !wanted.is_empty() {
            for (blob, bytes) in wanted.iter().zip(self.git.contents(&wanted)?) {
                let bytes = bytes.unwrap_or_default();
                texts.insert(
                    Oid::new(*blob),
                    encoding_rs::UTF_8.decode(&bytes).0.into_owned(),
                );
            }
        }
        Ok(())
    }

    pub fn with_text<T>(&self, blob: &Oid, read: impl FnOnce(&str) -> T) -> Result<T> {
        self.load([blob])?;
        Ok(read(&self.texts.lock().expect(UNPOISONED)[blob]))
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
                Some(blob) if self.with_text(blob, &has)? => had = middle,
                _ => lacks = middle,
            }
        }
        Ok(versions.get(lacks).map(|version| version.at))
    }

    /// A file's newest versions and an even spread of the others, newest first, each with its number.
    pub fn spread(&self, path: &str) -> Result<Vec<(usize, &Oid)>> {
        let versions = self.versions(path);
        let is_read = |index: usize| {
            index + 3 >= versions.len()
                || self.is_recent(versions[index + 1].at)
                || index.is_multiple_of(versions.len().div_ceil(12))
        };
        let some = versions
            .iter()
            .enumerate()
            .rev()
            .filter(|(index, _)| is_read(*index));
        let some: Vec<(usize, &Oid)> = some
            .filter_map(|(index, old)| Some((index, old.blob()?)))
            .collect();
        self.load(some.iter().map(|(_, blob)| *blob))?;
        Ok(some)
    }

    /// When a file last lost something that one of its [`Self::spread`] of versions had.
    pub fn lost(&self, path: &str, has: impl Fn(&str) -> bool) -> Result<Option<CommitIndex>> {
        for (index, blob) in self.spread(path)? {
            if self.with_text(blob, &has)? {
                return self.lost_after(path, index, has);
            }
        }
        Ok(None)
    }

    /// What took the place of a file or folder that went at that moment.
    pub fn renamed(&self, path: &str, at: CommitIndex) -> Option<String> {
        let went = |versions: &[FileVersion]| versions.last().is_some_and(|last| last.at == at);
        let members: Vec<&String> = self
            .members(path)
            .filter(|(_, versions)| went(versions))
            .map(|(member, _)| member)
            .collect();
        // A new ending in the same place. git would rather pair the file with an exact copy elsewhere.
        let stem = path
            .strip_suffix(extension(path))
            .filter(|stem| stem.ends_with('.'))
            .unwrap_or(path);
        let is_alike =
            |new: &str| (is_prose(path) && is_prose(new)) || (is_source(path) && is_source(new));
        let mut siblings = self
            .files
            .range(stem.to_owned()..)
            .take_while(|(new, _)| new.starts_with(stem));
        if let Some((new, _)) = siblings.find(|(new, versions)| {
            versions[0].at == at && extension(new) == &new[stem.len()..] && is_alike(new)
        }) {
            return Some(new.clone());
        }
        let mut renames = self.renames.lock().expect(UNPOISONED);
        let changes = renames
            .entry(at)
            .or_insert_with(|| self.changes_at(at).unwrap_or_default());
        let mut homes: BTreeMap<&str, usize> = BTreeMap::new();
        for change in changes.iter() {
            if let ChangeKind::Renamed { from } = &change.kind
                && (from == path || inside(from, path))
                && let Some(home) = change.path.strip_suffix(&from[path.len()..])
            {
                *homes.entry(home).or_default() += 1;
            }
        }
        let by_content = homes
            .into_iter()
            .max_by_key(|(_, files)| *files)
            .filter(|(_, files)| files * 2 >= members.len());
        by_content.map(|(home, _)| home.to_owned()).or_else(|| {
            // Rewritten as it moved, so that git sees a new file.
            let mut namesakes = self
                .files
                .iter()
                .filter(|(new, old)| old[0].at == at && file_name(new) == file_name(path));
            namesakes
                .next()
                .filter(|_| namesakes.next().is_none())
                .map(|(new, _)| new.clone())
        })
    }

    fn changes_at(&self, at: CommitIndex) -> Result<Vec<Change>> {
        let Some(before) = at.checked_sub(1).and_then(|before| self.commit(before)) else {
            return Ok(Vec::new());
        };
        if let Some(commit) = self.commit(at) {
            return self.git.changes(before, commit);
        }
        let staged = [
            "diff-index",
            "--cached",
            "-z",
            "--find-renames",
            "--name-status",
            "--diff-filter=R",
            "HEAD",
            "--",
        ];
        let renamed = |row: &[String]| Change {
            path: row[2].clone(),
            kind: ChangeKind::Renamed {
                from: row[1].clone(),
            },
        };
        Ok(self
            .git
            .list(&staged)?
            .chunks_exact(3)
            .map(renamed)
            .collect())
    }
}
