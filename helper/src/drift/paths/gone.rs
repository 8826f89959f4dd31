//! Matching a path on a page to a file or folder that the project has lost.

use crate::drift::history::CommitIndex;
use crate::drift::mentions::{Mention, MentionForm};
use crate::drift::pages::DocPage;
use crate::drift::project::SweptProject;
use crate::drift::tree;
use crate::syntax::paths::{file_name, is_inside};

/// A reference that names nothing today, and what it once named.
pub struct GonePath<'a> {
    pub project: &'a SweptProject,
    pub page: &'a DocPage,
    pub mention: &'a Mention,
    /// As it is on its line.
    pub text: &'a str,
    /// Without `./` or slashes at its ends. In a drawing, with the folders that it is drawn in.
    pub written: &'a str,
    /// What it named, from the project's root.
    pub was: String,
    pub was_a_file: bool,
    pub gone: CommitIndex,
    pub went_recently: bool,
    /// It starts from the page's folder or one around that, and is not just the last parts of the path.
    pub is_full: bool,
}

impl<'a> GonePath<'a> {
    pub fn named_by(
        project: &'a SweptProject,
        page: &'a DocPage,
        mention: &'a Mention,
        text: &'a str,
    ) -> Option<Self> {
        let is_drawn = mention.form == MentionForm::Drawing;
        let (was, is_full) = former_path(project, page, mention.form, text)?;
        let gone = project.history.gone_at(&was)?;
        Some(Self {
            project,
            page,
            mention,
            text: if is_drawn {
                part_on_its_line(page, mention)
            } else {
                text
            },
            written: text.trim_start_matches("./").trim_matches('/'),
            was_a_file: project.history.was_a_file(&was),
            was,
            gone,
            went_recently: project.history.is_recent(gone),
            is_full,
        })
    }

    pub fn offset(&self) -> usize {
        self.mention.offset_of(self.text)
    }

    /// What a drawing shows in a folder that has gone is no further fault.
    pub fn is_drawn_inside(&self, folder: &Self) -> bool {
        self.mention.form == MentionForm::Drawing
            && self.page.path == folder.page.path
            && self.mention.block == folder.mention.block
            && is_inside(&self.was, &folder.was)
    }

    /// Whether the page is still right, given that the path has moved to `new`.
    pub fn allows_for_move(&self, new: &str) -> bool {
        // A bare name holds wherever the file is, except in a command.
        if file_name(new) == self.text && self.mention.form != MentionForm::Shell {
            return true;
        }
        // A line that gives both places is describing the move.
        let new_end = match new
            .rmatch_indices('/')
            .nth(usize::from(self.text.contains('/')))
        {
            Some((at, _)) => &new[at + 1..],
            None => new,
        };
        new_end.contains(['/', '.'])
            && !self.text.contains(new_end)
            && self.page.line(self.offset()).contains(new_end)
    }
}

/// The removed path that `text` names, and whether it names it in full. `None` if it may name something that exists.
fn former_path(
    project: &SweptProject,
    page: &DocPage,
    form: MentionForm,
    text: &str,
) -> Option<(String, bool)> {
    let SweptProject { tree, history, .. } = project;
    let slashed = text.replace('\\', "/");
    let path = slashed
        .strip_prefix(&*tree.root.to_string_lossy())
        .unwrap_or(&slashed);
    let tail = path
        .trim_start_matches("../")
        .trim_start_matches("./")
        .trim_matches('/');
    // Rules most words out quickly.
    tree.gone_like(file_name(tail)).next()?;

    let mut readings: Vec<String> = page.resolve(path).collect();
    if form == MentionForm::Drawing
        && let Some((top, below)) = tail.split_once('/')
        && may_be_project_name(project, top)
    {
        readings.extend(page.resolve(below));
    }
    if readings.iter().any(|reading| tree.on_disk(reading)) {
        return None;
    }
    let full = readings.into_iter().find(|reading| tree.had(reading));

    // The last parts of a path that exists are a fair way to name it, unless they surely meant the removed one.
    if tree.has_like(tail) {
        let was = full.as_ref()?;
        let just_left_the_page = (tree::is_source(was) || page.is_for_developers())
            && tree::folder(was) == tree::folder(&page.path)
            && history.gone_at(was).is_some_and(|at| history.is_recent(at));
        let has_folder = path.trim_end_matches('/').contains('/');
        if form == MentionForm::Drawing
            || !(form == MentionForm::Shell || has_folder || just_left_the_page)
        {
            return None;
        }
    }

    let last_to_go = tree
        .gone_like(tail)
        .filter(|_| !path.starts_with('/'))
        .max_by_key(|gone| history.gone_at(gone));
    if let Some(was) = full {
        // A bare name held for as long as the file existed, wherever it had moved to.
        let had_moved = !path.contains('/')
            && last_to_go.is_some_and(|last| {
                !tree::is_sample(last) && history.gone_at(last) > history.gone_at(&was)
            });
        if !had_moved {
            return Some((was, true));
        }
    }
    Some((last_to_go?.to_owned(), false))
}

/// A drawing's top entry is often the project's own name, and then no folder in it.
fn may_be_project_name(project: &SweptProject, top: &str) -> bool {
    project.tree.present_like(top).all(tree::is_sample)
        && (project.is_published_as(top) || project.tree.gone_like(top).all(tree::is_sample))
}

/// As much of the end of a drawn path as is on the entry's own line.
fn part_on_its_line<'a>(page: &DocPage, entry: &'a Mention) -> &'a str {
    let mut tail = entry.text.as_str();
    while !page.line(entry.at).contains(tail) {
        match tail.split_once('/') {
            Some((_, rest)) => tail = rest,
            None => return &entry.text,
        }
    }
    tail
}
