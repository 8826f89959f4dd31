//! A throwaway machine: its own HOME, a cleared environment and a git that has a name and collects no garbage.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::Value;
use tempfile::TempDir;

pub const TAO: &str = env!("CARGO_BIN_EXE_tao");

#[derive(Clone)]
pub struct Sandbox {
    pub root: PathBuf,
    pub home: PathBuf,
    env: BTreeMap<OsString, OsString>,
    _alive: Arc<TempDir>,
}

impl Sandbox {
    pub fn new() -> Self {
        Self::in_folder(tempfile::tempdir().unwrap())
    }

    /// For tests of a host's sandbox, which lets the system's temp folder be written.
    pub fn outside_temp() -> Self {
        Self::in_folder(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    fn in_folder(folder: TempDir) -> Self {
        let root = dunce::canonicalize(folder.path()).unwrap();
        let home = root.join("home");
        fs::create_dir(&home).unwrap();
        fs::create_dir(root.join("tmp")).unwrap();
        fs::write(
            home.join(".gitconfig"),
            "[user]\nname = Test\nemail = test@example.com\n[gc]\nauto = 0\n",
        )
        .unwrap();
        let mut sandbox = Self {
            root: root.clone(),
            home: home.clone(),
            env: BTreeMap::new(),
            _alive: folder.into(),
        };
        sandbox
            .set("HOME", home)
            .set("TMPDIR", root.join("tmp"))
            .set("PATH", env::var_os("PATH").unwrap());
        sandbox
            .set("GIT_CONFIG_NOSYSTEM", "1")
            .set("LANG", "C.UTF-8")
            .set("TZ", "UTC");
        // Version managers find their toolchains through the real home.
        for (name, folder) in [("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv")] {
            sandbox.set(
                name,
                env::var_os(name).unwrap_or_else(|| env::home_dir().unwrap().join(folder).into()),
            );
        }
        // Windows has its own names for the home and temp folders, and starts few programs without the other two.
        if cfg!(windows) {
            sandbox
                .set("USERPROFILE", root.join("home"))
                .set("TEMP", root.join("tmp"));
            for name in ["SystemRoot", "PATHEXT"] {
                sandbox.set(name, env::var_os(name).unwrap());
            }
        }
        // A cleared environment keeps notices off a Linux desktop, but not off a Mac's.
        if cfg!(target_os = "macos") {
            sandbox.program("osascript", "#!/bin/sh\n");
        }
        sandbox
    }

    /// Sets a variable for the folders made after this.
    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.env.insert(name.into(), value.as_ref().into());
        self
    }

    /// Puts a folder at the front of PATH.
    pub fn prefer(&mut self, folder: &Path) -> &mut Self {
        let rest = env::split_paths(&self.env[OsStr::new("PATH")]).collect::<Vec<_>>();
        self.set(
            "PATH",
            env::join_paths([folder.to_owned()].into_iter().chain(rest)).unwrap(),
        )
    }

    /// Installs a stand-in program: a script, on PATH for the folders made after this.
    pub fn program(&mut self, name: &str, script: &str) -> PathBuf {
        let bin = self.folder("bin");
        bin.write_executable(name, script);
        self.prefer(&bin.path);
        bin.path.join(name)
    }

    pub fn folder(&self, name: &str) -> Folder {
        let path = self.root.join(name);
        fs::create_dir_all(&path).unwrap();
        Folder {
            path,
            sandbox: self.clone(),
        }
    }

    /// A repository on `main` with one commit that holds `files`.
    pub fn repo(&self, name: &str, files: &[(&str, &str)]) -> Folder {
        let repo = self.folder(name);
        repo.git(&["init", "--quiet", "--initial-branch=main"]);
        repo.commit("Start", files);
        repo
    }
}

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    pub sandbox: Sandbox,
}

impl Folder {
    pub fn command(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(&self.path)
            .env_clear()
            .envs(&self.sandbox.env)
            .stdin(Stdio::null());
        command
    }

    pub fn tao(&self, args: &[&str]) -> Ran {
        self.tao_fed(args, "")
    }

    pub fn tao_fed(&self, args: &[&str], input: &str) -> Ran {
        Ran::of(&mut self.command(TAO, args), input)
    }

    /// The JSON answer of a command that must succeed.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.tao(&[&["--json"], args].concat()).ok().json()
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Ran::of(&mut self.command("git", args), "")
            .ok()
            .stdout
            .trim_end()
            .to_owned()
    }

    pub fn sh(&self, line: &str) -> Ran {
        Ran::of(&mut self.command("sh", &["-c", line]), "")
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Written by a child, since a file that this process has open for writing can be too busy to run.
    pub fn write_executable(&self, name: &str, script: &str) {
        let line = r#"mkdir -p "$(dirname "$0")" && cat > "$0" && chmod +x "$0""#;
        Ran::of(&mut self.command("sh", &["-c", line, name]), script).ok();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path.join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn has(&self, name: &str) -> bool {
        self.path.join(name).exists()
    }

    pub fn commit(&self, message: &str, files: &[(&str, &str)]) {
        for (name, content) in files {
            self.write(name, content);
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
    }

    /// A hash of every file outside `.git` and `.claude`, with the index, HEAD and stash, to compare before and after.
    pub fn fingerprint(&self) -> BTreeMap<PathBuf, u64> {
        let files = walkdir::WalkDir::new(&self.path)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != ".claude")
            .map(|entry| entry.unwrap().into_path());
        let of_git = ["index", "HEAD", "refs/stash", "logs/refs/stash"].map(|name| {
            self.path.join(
                self.sh(&format!("git rev-parse --git-path {name}"))
                    .stdout
                    .trim_end(),
            )
        });
        let hash = |bytes: Vec<u8>| BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes);
        files
            .chain(of_git)
            .filter_map(|path| Some((path.clone(), hash(fs::read(path).ok()?))))
            .collect()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut pipe = child.stdin.take().unwrap();
        let output = thread::scope(|scope| {
            scope.spawn(move || pipe.write_all(input.as_bytes()));
            child.wait_with_output().unwrap()
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(
            self.code == 0,
            "exit {}\n{}\n{}",
            self.code,
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// Waits for something that another process does. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn eventually(what: &str, mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(
            started.elapsed() < Duration::from_secs(120),
            "never happened: {what}"
        );
        thread::sleep(Duration::from_millis(25));
    }
}
