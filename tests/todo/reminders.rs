//! A stand-in for `remindctl` 0.3.3, with the hazards of the real one.
//!
//! The program is a shell script that hands its arguments through a pipe to a thread of the test.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::support::Sandbox;

pub const DEFAULT_LIST: &str = "项目待办";

#[derive(Debug, Clone)]
pub struct Reminder {
    pub id: String,
    pub list: String,
    pub title: String,
    pub notes: String,
    pub priority: String,
    pub completed: bool,
    pub created: Timestamp,
    pub modified: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    /// The call fails, having done nothing.
    Before,
    /// The call fails, having done its work.
    After,
    /// The caller is killed once the call has done its work.
    Kill,
    /// From this call on, each fetch of reminders fails, which looks like an empty list.
    Empty,
}

#[derive(Debug, Default)]
pub struct Phone {
    pub lists: Vec<String>,
    pub reminders: Vec<Reminder>,
    pub unauthorized: bool,
    /// A fault, and how many calls pass before it.
    pub fault: Option<(usize, Fault)>,
    pub writes: usize,
    /// What a careful caller never causes.
    pub mishaps: Vec<String>,
    made: usize,
}

pub struct Reminders {
    phone: Arc<Mutex<Phone>>,
    pipe: PathBuf,
}

impl Reminders {
    pub fn install(sandbox: &mut Sandbox) -> Self {
        let folder = sandbox.folder("reminders");
        folder.sh("mkfifo asked answered").ok();
        let script = format!(
            "#!/bin/sh\ncd '{}'\nprintf '%s\\0' \"$@\" > asked\nuntil read -r code < answered; do :; done\n\
             case $code in kill) kill -9 $PPID;; 0) exec cat said;; *) cat said >&2; exit 1;; esac\n",
            folder.path.display()
        );
        sandbox.program("remindctl", &script);
        let (phone, path) = (Arc::<Mutex<Phone>>::default(), folder.path);
        let reminders = Self {
            phone: phone.clone(),
            pipe: path.join("asked"),
        };
        thread::spawn(move || {
            while let Some(asked) = fs::read_to_string(path.join("asked"))
                .ok()
                .filter(|asked| !asked.is_empty())
            {
                let (code, said) = phone
                    .lock()
                    .unwrap()
                    .answer(&asked.split_terminator('\0').collect::<Vec<_>>());
                fs::write(path.join("said"), said).unwrap();
                fs::write(path.join("answered"), format!("{code}\n")).unwrap();
            }
        });
        reminders
    }

    pub fn phone(&self) -> MutexGuard<'_, Phone> {
        self.phone.lock().unwrap()
    }
}

impl Drop for Reminders {
    fn drop(&mut self) {
        if !thread::panicking() {
            let _ = fs::write(&self.pipe, "");
            assert_eq!(self.phone().mishaps, [""; 0]);
        }
    }
}

impl Phone {
    pub fn add(&mut self, title: &str) -> &mut Reminder {
        if self.lists.is_empty() {
            self.lists.push(DEFAULT_LIST.to_owned());
        }
        self.made += 1;
        self.reminders.push(Reminder {
            id: format!("4A83C0DE-0000-0000-0000-{:012}", self.made),
            list: DEFAULT_LIST.to_owned(),
            title: title.to_owned(),
            notes: String::new(),
            priority: "none".to_owned(),
            completed: false,
            created: Timestamp::now(),
            modified: Timestamp::now(),
        });
        self.reminders.last_mut().unwrap()
    }

    /// The reminder with this title, about to be changed.
    #[track_caller]
    pub fn touch(&mut self, title: &str) -> &mut Reminder {
        let reminder = self
            .reminders
            .iter_mut()
            .find(|reminder| reminder.title == title)
            .unwrap();
        reminder.modified = Timestamp::now();
        reminder
    }

    pub fn delete(&mut self, title: &str) {
        self.reminders.retain(|reminder| reminder.title != title);
    }

    /// Each title, after `x ` if it is completed.
    pub fn brief(&self) -> Vec<String> {
        self.reminders
            .iter()
            .map(|reminder| {
                format!(
                    "{}{}",
                    if reminder.completed { "x " } else { "" },
                    reminder.title
                )
            })
            .collect()
    }

    fn answer(&mut self, args: &[&str]) -> (&'static str, String) {
        let fault = self
            .fault
            .filter(|&(calls, _)| calls == 0)
            .map(|(_, fault)| fault);
        self.fault = match self.fault {
            Some((0, Fault::Empty)) => self.fault,
            Some((calls @ 1.., fault)) => Some((calls - 1, fault)),
            _ => None,
        };
        if args
            .iter()
            .any(|arg| ["-h", "--help", "-V", "--version"].contains(arg))
        {
            return ("0", "remindctl 0.3.3".to_owned());
        }
        let result = if fault == Some(Fault::Before) {
            Err(String::new())
        } else {
            self.run(args, fault == Some(Fault::Empty))
        };
        match (fault, result) {
            (Some(Fault::Kill), _) => ("kill", String::new()),
            (Some(Fault::Before | Fault::After), _) => {
                ("1", "The operation could not be completed.".to_owned())
            }
            (_, Ok(value)) => ("0", format!("{value:#}\n")),
            (_, Err(message)) => ("1", message),
        }
    }

    fn run(&mut self, args: &[&str], fetch_fails: bool) -> Result<Value, String> {
        let (mut words, mut options) = (Vec::new(), Vec::new());
        let mut args = args.iter().copied();
        while let Some(arg) = args.next() {
            match arg {
                "--" => words.extend(args.by_ref()),
                "--list" | "--title" | "--notes" | "--priority" => {
                    options.push((
                        arg,
                        args.next()
                            .filter(|value| !value.starts_with('-'))
                            .ok_or("Missing value")?,
                    ));
                }
                "--json" | "--no-input" | "--create" | "--force" | "--complete"
                | "--incomplete" => options.push((arg, "")),
                _ if arg.starts_with('-') => return Err(format!("Unknown option {arg}")),
                _ => words.push(arg),
            }
        }
        let option = |name: &str| {
            options
                .iter()
                .find(|(key, _)| *key == name)
                .map(|&(_, value)| value)
        };
        if self.unauthorized && words != ["status"] {
            self.mishaps
                .push("the system's prompt was raised".to_owned());
            return Err("Reminders access denied.".to_owned());
        }
        let fetched: Vec<_> = self
            .reminders
            .iter()
            .rev()
            .filter(|_| !fetch_fails)
            .cloned()
            .collect();
        let find = |id: &str| match id.parse::<usize>() {
            Ok(row) => fetched
                .get(row.wrapping_sub(1))
                .ok_or(format!("Invalid identifier: \"{id}\".")),
            _ => fetched
                .iter()
                .find(|reminder| reminder.id.starts_with(id))
                .ok_or(format!("Reminder not found: \"{id}\".")),
        };
        self.writes += usize::from(
            !matches!(words[0], "status" | "list" | "show" | "info")
                || option("--create").is_some(),
        );
        match words[..] {
            ["status"] => Ok(json!({ "authorized": !self.unauthorized })),
            ["list"] => {
                let open = |list: &String| {
                    fetched
                        .iter()
                        .filter(|reminder| reminder.list == *list && !reminder.completed)
                        .count()
                };
                Ok(self
                    .lists
                    .iter()
                    .map(|list| json!({ "id": list, "title": list, "reminderCount": open(list) }))
                    .collect())
            }
            ["list", name] if option("--create").is_some() => {
                self.lists.push(name.to_owned());
                Ok(json!([{ "title": name }]))
            }
            ["show", ref filter @ ..] => {
                let lists = self.matching(option("--list").unwrap())?;
                Ok(fetched
                    .iter()
                    .filter(|reminder| filter == ["all"] && lists.contains(&reminder.list))
                    .map(shown)
                    .collect())
            }
            ["info", id] => find(id).map(shown),
            ["add", ref title @ ..] => {
                let [list] = &self.matching(option("--list").unwrap())?[..] else {
                    return Err("matches multiple lists".into());
                };
                let added = self.add(option("--title").or(title.first().copied()).unwrap().trim());
                added.list = list.clone();
                added.notes = option("--notes").unwrap_or("").to_owned();
                added.priority = option("--priority").unwrap_or("none").to_owned();
                Ok(shown(added))
            }
            [verb @ ("edit" | "complete"), id] => {
                let id = &find(id)?.id;
                let reminder = self
                    .reminders
                    .iter_mut()
                    .find(|reminder| reminder.id == *id)
                    .unwrap();
                if verb == "edit" && options.len() == 2 {
                    return Err("No changes specified".to_owned());
                }
                reminder.title = option("--title")
                    .map_or(reminder.title.clone(), |title| title.trim().to_owned());
                reminder.priority = option("--priority")
                    .unwrap_or(&reminder.priority)
                    .to_owned();
                reminder.completed |= verb == "complete" || option("--complete").is_some();
                reminder.completed &= option("--incomplete").is_none();
                reminder.modified = Timestamp::now();
                Ok(if verb == "edit" {
                    shown(reminder)
                } else {
                    json!([shown(reminder)])
                })
            }
            ["delete", id] => {
                let id = &find(id)?.id;
                self.reminders.retain(|reminder| reminder.id != *id);
                Ok(json!({ "deleted": 1 }))
            }
            _ => Err(format!("Unknown command {words:?}")),
        }
    }

    /// Exactly, or else without regard to case and punctuation.
    fn matching(&self, name: &str) -> Result<Vec<String>, String> {
        let loose = |name: &str| {
            name.to_lowercase()
                .replace(|c: char| !c.is_alphanumeric(), "")
        };
        let has_exact = self.lists.iter().any(|list| list == name);
        let fits = |list: &&String| {
            if has_exact {
                *list == name
            } else {
                loose(list) == loose(name)
            }
        };
        let lists: Vec<_> = self.lists.iter().filter(fits).cloned().collect();
        if lists.is_empty() {
            Err(format!("List not found: \"{name}\"."))
        } else {
            Ok(lists)
        }
    }
}

fn shown(reminder: &Reminder) -> Value {
    let second = |at: Timestamp| Timestamp::from_second(at.as_second()).unwrap();
    let mut shown = json!({
        "id": reminder.id, "title": reminder.title, "isCompleted": reminder.completed, "priority": reminder.priority,
        "listName": reminder.list, "creationDate": second(reminder.created), "lastModifiedDate": second(reminder.modified),
    });
    if !reminder.notes.is_empty() {
        shown["notes"] = json!(reminder.notes);
    }
    shown
}
