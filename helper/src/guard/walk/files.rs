//! Writing, removing and moving files.

use super::state::{FUEL_PER_STEP, Walk};
use crate::guard::places::{self, Zone};
use crate::guard::scope::{Allowed, Impact};
use crate::guard::table::Effect;

impl Walk<'_> {
    pub(super) fn write(&mut self, path: &str) -> Allowed {
        if let Some(address) = path
            .strip_prefix("/dev/tcp/")
            .or(path.strip_prefix("/dev/udp/"))
        {
            return self.send(address);
        }
        if ["/dev/null", "/dev/stderr", "/dev/stdout", "/dev/tty", "-"].contains(&path)
            || path.starts_with("/dev/fd/")
        {
            return Ok(());
        }
        match self.touch(path)? {
            Some(path) => self.places.write(self.cwd(), &path),
            None => Ok(()),
        }
    }

    pub(super) fn remove(&mut self, path: &str) -> Allowed {
        match self.touch(path)? {
            Some(path) => self.places.remove(self.cwd(), &path, self.shell.by_project),
            None => Ok(()),
        }
    }

    /// Counts a change to `path`, and gives its name on this machine, if it has one.
    fn touch(&mut self, path: &str) -> Allowed<Option<String>> {
        self.note_impact(Impact::Changes);
        self.spend(FUEL_PER_STEP * if path.contains('{') { 64 } else { 1 } + 16 * path.len())?;
        let Some(mounts) = &self.shell.elsewhere else {
            return Ok(Some(path.to_owned()));
        };
        let there = places::absolute(self.cwd(), path).unwrap_or_default();
        let here = mounts
            .iter()
            .find_map(|(mount, host)| Some(host.join(there.strip_prefix(mount).ok()?)));
        Ok(here.map(|path| path.to_string_lossy().into_owned()))
    }

    /// Moves or copies. Within the project a move loses nothing; out of it, it is a deletion.
    pub(super) fn move_or_copy(
        &mut self,
        effect: Effect,
        paths: &[&str],
        folder: Option<&str>,
    ) -> Allowed {
        let Some((last, others)) = paths.split_last() else {
            return Ok(());
        };
        let (destination, sources) = folder.map_or((*last, others), |folder| (folder, paths));
        for source in sources {
            if effect == Effect::Move {
                let renamed = [source, &destination]
                    .iter()
                    .all(|path| matches!(self.zone(path), Some(Zone::Own) | None));
                if renamed {
                    self.write(source)
                } else {
                    self.remove(source)
                }?;
            }
            if destination == "." || destination.ends_with('/') {
                self.write(&format!(
                    "{destination}/{}",
                    source.rsplit('/').next().unwrap_or_default()
                ))?;
            }
        }
        self.write(destination)
    }

    /// The files that a unified diff changes or deletes.
    pub(super) fn patch(&mut self, diff: &str) -> Allowed {
        self.works_here(Impact::Changes)?;
        // A tab and a date may follow the file's name.
        let lines: Vec<_> = diff
            .lines()
            .filter_map(|line| line.split('\t').next())
            .collect();
        for pair in lines.windows(2) {
            match (pair[0].strip_prefix("--- "), pair[1].strip_prefix("+++ ")) {
                (Some(old), Some("/dev/null")) => self.remove(old.trim_start_matches("a/"))?,
                (Some(_), Some(new)) => self.write(new.trim_start_matches("b/"))?,
                _ => {}
            }
        }
        Ok(())
    }
}
