//! The `todo` section of the settings, and where it puts the list.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use crate::sys::repo::{self, Repo};
use crate::sys::text::{Language, shell_word};
use crate::sys::{home, language, settings};
use crate::workspace::Project;

/// With no setting, each worker reads those of these that the project has.
const USUAL_READING: [&str; 5] = [
    "rules/SOUL.md",
    "rules/USER.md",
    "rules/WORKSPACE.md",
    "rules/COMMUNICATION.md",
    "rules/skills/INDEX.md",
];

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TodoSettings {
    pub file: PathBuf,
    /// The list in Apple Reminders.
    pub reminders_list: String,
    /// What each worker reads first, beside the project's rule files.
    required_reading: Option<Vec<PathBuf>>,
    /// Folders of research notes, searched for leads.
    pub notes: Vec<PathBuf>,
    /// Folders of conversation logs, in place of the daily records and Claude Code's transcripts.
    pub conversations: Vec<PathBuf>,
    /// Folders of skills, searched for relevant ones.
    pub skills: Vec<PathBuf>,
    pub model: Option<String>,
    pub max_turns: u32,
    /// The project's check, in place of the one that tao would find.
    pub check: Option<String>,
    /// For todos alone, in place of the top-level setting.
    language: Option<Language>,
}

impl Default for TodoSettings {
    fn default() -> Self {
        Self {
            file: "contexts/todo/TODO.md".into(),
            reminders_list: "项目待办".to_owned(),
            required_reading: None,
            notes: vec!["contexts/survey_sessions".into()],
            conversations: Vec::new(),
            skills: vec![
                ".claude/skills".into(),
                "rules/skills".into(),
                home::claude().join("skills"),
            ],
            model: None,
            max_turns: 50,
            check: None,
            language: None,
        }
    }
}

/// A project and its list.
pub struct ListConfig {
    pub root: PathBuf,
    pub file: PathBuf,
    pub settings: TodoSettings,
}

impl ListConfig {
    /// The project around the current directory. `file` replaces the list that the settings name.
    pub fn current(file: Option<&Path>) -> Result<Self> {
        Self::at(project_root()?, file)
    }

    pub(super) fn at(root: PathBuf, file: Option<&Path>) -> Result<Self> {
        let settings: TodoSettings = settings::section(&root, "todo")?;
        if let Some(language) = settings.language {
            language::note(language);
        }
        let file = match file {
            Some(file) => std::path::absolute(home::expand(file))?,
            None => root.join(home::expand(&settings.file)),
        };
        Ok(Self {
            root,
            file,
            settings,
        })
    }

    /// The language for a list with these titles.
    pub fn language(&self, titles: &str) -> Result<Language> {
        match self.settings.language {
            Some(language) => Ok(language),
            None => language::choose(&self.root, titles),
        }
    }

    pub fn required_reading(&self) -> Vec<PathBuf> {
        if let Some(files) = &self.settings.required_reading {
            return files.clone();
        }
        let usual = USUAL_READING.into_iter().map(PathBuf::from);
        usual
            .filter(|file| self.root.join(file).is_file())
            .collect()
    }

    /// A path from the settings.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        self.root.join(home::expand(path))
    }

    /// `tao todo ARGUMENTS`, for this list.
    pub fn command(&self, arguments: &str) -> String {
        if self.file == self.resolve(&self.settings.file) {
            return format!("tao todo {arguments}");
        }
        let file = self.file.to_string_lossy();
        format!("tao todo {arguments} --file {}", shell_word(&file))
    }

    /// What the list is called in messages.
    pub fn name(&self) -> String {
        self.short(&self.file)
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.file.with_file_name(name)
    }

    /// A path as short as it can be said from the project's root.
    pub fn short(&self, path: &Path) -> String {
        let short = match (
            path.strip_prefix(&self.root),
            path.strip_prefix(home::user()),
        ) {
            (Ok(inner), _) => inner,
            (_, Ok(rest)) => &Path::new("~").join(rest),
            _ => path,
        };
        short.display().to_string()
    }
}

/// The checkout's root. Where there is no git, it is the nearest folder that has a list, so that a subfolder does not
/// start a second one.
fn project_root() -> Result<PathBuf> {
    let here = repo::current_dir()?;
    if let Some(repo) = Repo::find(&here) {
        return Ok(repo.root);
    }
    for folder in here.ancestors() {
        let TodoSettings { file, .. } = settings::section(folder, "todo")?;
        let file = home::expand(&file);
        // A list at an absolute path belongs to no one folder, but a project's settings do.
        if (file.is_relative() && folder.join(file).is_file())
            || folder.join(settings::PROJECT_FILE).is_file()
        {
            return Ok(folder.to_owned());
        }
    }
    Ok(Project::find(&here).root)
}
