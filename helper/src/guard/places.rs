//! Who may write or remove which path.

use std::cell::OnceCell;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use super::scope::{Allowed, Scope};
use super::table::{self, Effect};
use crate::model::Rule;
use crate::syntax::paths;
use crate::syntax::shell::UNKNOWN;
use crate::syntax::shell::table::glob_by;
use crate::sys::git::Git;
use crate::sys::{file, home, marker};

/// macOS reaches the first three through links into `/private`.
const TEMP_FOLDERS: [&str; 7] = [
    "/tmp",
    "/var/tmp",
    "/var/folders",
    "/private/tmp",
    "/private/var/tmp",
    "/private/var/folders",
    "/dev/shm",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    /// A worker's worktree, or the project where there is no worker.
    Own,
    /// The user's checkout, as a worker sees it.
    Checkout,
    Scratch,
    Protected,
    Outside,
}

pub struct Places<'a> {
    pub scope: &'a Scope<'a>,
    /// For a line of the user's own, which may keep a cache or a log wherever they like.
    pub is_users_line: bool,
    /// The deepest of these that holds a path gives its zone, so a project in a temp folder is still the project.
    roots: OnceCell<Vec<(PathBuf, Zone)>>,
    committed: OnceCell<Option<Vec<String>>>,
}

struct Location<'a> {
    path: PathBuf,
    root: &'a Path,
    zone: Zone,
}

impl<'a> Places<'a> {
    pub fn new(scope: &'a Scope<'a>) -> Self {
        Self {
            scope,
            is_users_line: false,
            roots: OnceCell::new(),
            committed: OnceCell::new(),
        }
    }

    /// `None` where the path cannot be told from the text.
    pub fn zone(&self, cwd: Option<&Path>, text: &str) -> Option<Zone> {
        self.locate(cwd, text, true).map(|place| place.zone)
    }

    /// A path that cannot be told is let through: most are logs and outputs, and a write there loses little.
    pub fn write(&self, cwd: Option<&Path>, text: &str) -> Allowed {
        for text in spellings(text)? {
            match self.locate(cwd, &text, true) {
                Some(place) if self.is_users_line && place.zone == Zone::Outside => {}
                Some(place) => self.writable(&place)?,
                None => {}
            }
        }
        Ok(())
    }

    /// `by_project` is for the project's own scripts, which clear their build output wherever they run.
    pub fn remove(&self, cwd: Option<&Path>, text: &str, by_project: bool) -> Allowed {
        for text in spellings(text)? {
            let Some(place) = self.locate(cwd, &text, text.ends_with('/')) else {
                return if by_project {
                    Ok(())
                } else {
                    Err(Rule::DeleteFiles)
                };
            };
            let whole_root = matches!(place.inside().as_str(), "" | "*");
            let removable = match place.zone {
                Zone::Scratch => !whole_root && !self.holds_a_root(&place),
                Zone::Own if self.scope.worktree.is_some() || by_project => {
                    self.writable(&place)?;
                    let is_the_tasks_work =
                        !by_project && self.is_a_workers_to_remove(&place, &text);
                    !whole_root && (is_the_tasks_work || self.is_disposable(&place, by_project))
                }
                Zone::Protected => return Err(Rule::Protected),
                _ => false,
            };
            if !removable {
                return Err(Rule::DeleteFiles);
            }
        }
        Ok(())
    }

    fn is_a_workers_line(&self) -> bool {
        self.scope.worktree.is_some() && !self.is_users_line
    }

    /// A worker may change CI in its worktree, wherever the landing would know it for CI and hold it for the user.
    fn writable(&self, place: &Location) -> Allowed {
        let is_held_later = || {
            let inside = place.inside();
            paths::is_ci(&inside) || paths::is_ci(&format!("{inside}/"))
        };
        match place.writable() {
            Err(Rule::Ci) if self.is_a_workers_line() && is_held_later() => Ok(()),
            allowed => allowed,
        }
    }

    /// A worker may remove the project's files from its worktree, since the landing holds that for the user.
    /// It must be plain from the text that nothing else goes: not git's files, the host's, or what a link leads to.
    fn is_a_workers_to_remove(&self, place: &Location, text: &str) -> bool {
        let inside = place.inside();
        let may_follow_a_link = text.ends_with('/') && inside.contains(['*', '?', '[']);
        if !self.is_a_workers_line()
            || inside.contains(UNKNOWN)
            || may_follow_a_link
            || covers(&inside, ".git")
        {
            return false;
        }
        let is_protected = |file: &String| {
            let effect = table::effect_of_name("(path)", &format!("/{file}/"));
            matches!(effect, Some(Effect::Refuse(Rule::Protected)))
        };
        self.committed(place).is_some_and(|files| {
            let mut removed = files.iter().filter(|file| covers(&inside, file));
            !removed.any(is_protected)
        })
    }

    /// The files of HEAD; `None` outside a repository.
    fn committed(&self, place: &Location) -> Option<&Vec<String>> {
        let list = || {
            let arguments = ["ls-tree", "-r", "-z", "--name-only", "HEAD"];
            Git::at(place.root).list(&arguments).ok()
        };
        self.committed.get_or_init(list).as_ref()
    }

    fn holds_a_root(&self, place: &Location) -> bool {
        self.roots().iter().any(|(root, zone)| {
            *zone != Zone::Scratch && covers(&place.path.to_string_lossy(), &root.to_string_lossy())
        })
    }

    /// What HEAD lacks, a worker's task has made. In the user's checkout it may be their work, unless git ignores it.
    fn is_disposable(&self, place: &Location, by_project: bool) -> bool {
        let (git, inside) = (Git::at(place.root), place.inside());
        let is_output = table::effect_of_name("(output)", &format!("/{inside}/")).is_some();
        if is_output && by_project {
            return true;
        }
        let Some(committed) = self.committed(place) else {
            return is_output;
        };
        let ignored = || {
            git.ask(&["check-ignore", "--", &inside])
                .is_ok_and(|pattern| pattern.is_some())
        };
        !committed.iter().any(|file| covers(&inside, file))
            && (self.scope.worktree.is_some() || !place.path.exists() || ignored())
    }

    fn locate(&self, cwd: Option<&Path>, text: &str, follow_link: bool) -> Option<Location<'_>> {
        let path = absolute(cwd, text)?;
        let path = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if !follow_link => real(folder).join(name),
            _ => real(&path),
        };
        let holders = self
            .roots()
            .iter()
            .filter(|(root, _)| path.starts_with(root));
        let (root, mut zone) = match holders.max_by_key(|(root, _)| root.as_os_str().len()) {
            Some((root, zone)) => (root.as_path(), *zone),
            None => (Path::new(""), Zone::Outside),
        };
        // What lies beside a project is the user's, even when the project is in a temp folder.
        if zone == Zone::Scratch
            && text.starts_with("..")
            && self.zone(cwd, ".") != Some(Zone::Scratch)
        {
            zone = Zone::Outside;
        }
        // And another task's worktree is nobody's scratch space.
        if zone == Zone::Scratch && path.ancestors().any(marker::is_tao_worktree) {
            zone = Zone::Outside;
        }
        Some(Location { path, root, zone })
    }

    /// Of two equal roots, the later wins.
    fn roots(&self) -> &[(PathBuf, Zone)] {
        self.roots.get_or_init(|| {
            let Scope {
                checkout, worktree, ..
            } = *self.scope;
            let mut roots = vec![
                (real(&home::user()), Zone::Outside),
                (real(&env::temp_dir()), Zone::Scratch),
            ];
            roots.extend(TEMP_FOLDERS.map(|folder| (folder.into(), Zone::Scratch)));
            roots.extend(
                [home::tao(), home::claude()].map(|folder| (real(&folder), Zone::Protected)),
            );
            roots.extend([
                (real(checkout), Zone::Checkout),
                (real(worktree.unwrap_or(checkout)), Zone::Own),
            ]);
            roots
        })
    }
}

impl Location<'_> {
    fn inside(&self) -> String {
        let inside = self.path.strip_prefix(self.root).unwrap_or(&self.path);
        inside
            .iter()
            .map(|name| name.to_string_lossy())
            .collect::<Vec<_>>()
            .join("/")
    }

    fn writable(&self) -> Allowed {
        match self.zone {
            Zone::Own => match table::effect_of_name("(path)", &format!("/{}/", self.inside())) {
                Some(Effect::Refuse(rule)) => Err(rule),
                _ => Ok(()),
            },
            Zone::Scratch => Ok(()),
            Zone::Protected => Err(Rule::Protected),
            Zone::Checkout | Zone::Outside => Err(Rule::Outside),
        }
    }
}

/// The path as written, from `cwd`; `None` where its start is unknown.
pub fn absolute(cwd: Option<&Path>, text: &str) -> Option<PathBuf> {
    if text.starts_with(UNKNOWN) {
        return None;
    }
    if Path::new(text).has_root() {
        Some(text.into())
    } else {
        cwd.map(|cwd| cwd.join(text))
    }
}

/// The path with links followed as far as it exists, and `..` taken out of the rest.
pub fn real(path: &Path) -> PathBuf {
    let followed = following(path, &mut 16);
    // Elsewhere `.GIT` may be `.git`, and only the system knows how a name is spelt on the disk.
    if cfg!(target_os = "linux") {
        followed
    } else {
        file::real_path(&followed)
    }
}

fn following(path: &Path, links: &mut usize) -> PathBuf {
    let (mut real, mut missing) = (PathBuf::new(), false);
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                real.pop();
                missing = false;
            }
            _ => real.push(component),
        }
        if missing {
            continue;
        }
        match fs::read_link(&real) {
            Ok(target) if *links > 0 => {
                *links -= 1;
                real = following(&real.with_file_name(target), links);
            }
            Err(error) => missing = error.kind() == ErrorKind::NotFound,
            _ => {}
        }
    }
    real
}

/// Whether a shell pattern could name `file` or a folder above it.
fn covers(pattern: &str, file: &str) -> bool {
    let fits = |pattern: &str, text: &str| {
        glob_by(pattern, text, |a, b| {
            *a == b'?' || a.eq_ignore_ascii_case(b)
        })
    };
    if !pattern.contains(UNKNOWN) {
        let mut names = file.split('/');
        let as_class = |name: &str| name.split_once('[').map(|(start, _)| format!("{start}*"));
        return pattern.split('/').all(|part| {
            names.next().is_some_and(|name| {
                fits(part, name) || as_class(part).is_some_and(|part| fits(&part, name))
            })
        });
    }
    let pattern = pattern.replace(UNKNOWN, "*");
    fits(&pattern, file)
        || file
            .match_indices('/')
            .any(|(end, _)| fits(&pattern, &file[..end]))
}

/// The paths that `a/{b,c}` stands for.
fn spellings(text: &str) -> Allowed<Vec<String>> {
    let (mut done, mut waiting) = (Vec::new(), vec![text.to_owned()]);
    while let Some(text) = waiting.pop() {
        if text.len() > 4096 || done.len() + waiting.len() > 256 {
            return Err(Rule::Rephrase);
        }
        let braces = text
            .split_once('}')
            .and_then(|(front, after)| Some((front.rsplit_once('{')?, after)));
        match braces {
            Some(((before, inside), after))
                if inside.contains("..") && !inside.contains(['/', ',']) =>
            {
                waiting.push(format!("{before}*{after}"));
            }
            Some(((before, inside), after)) if inside.contains(',') => {
                waiting.extend(
                    inside
                        .split(',')
                        .map(|choice| format!("{before}{choice}{after}")),
                );
            }
            _ => done.push(text),
        }
    }
    Ok(done)
}
