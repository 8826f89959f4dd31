//! The programs that run recipes, and the files that they read.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Runner {
    Make,
    Just,
    /// npm and its kin.
    Package,
}

impl Runner {
    pub fn of_program(program: &str) -> Option<Self> {
        match program {
            "make" | "gmake" => Some(Self::Make),
            "just" => Some(Self::Just),
            "npm" | "pnpm" | "yarn" | "bun" => Some(Self::Package),
            _ => None,
        }
    }

    /// The runner that reads a file of this name without being told to.
    pub fn of_file(name: &str) -> Option<Self> {
        [Self::Make, Self::Just, Self::Package]
            .into_iter()
            .find(|runner| runner.files().contains(&name))
    }

    /// In the order in which the runner looks for them.
    pub fn files(self) -> &'static [&'static str] {
        match self {
            Self::Make => &["GNUmakefile", "makefile", "Makefile"],
            Self::Just => &["justfile", "Justfile", ".justfile"],
            Self::Package => &["package.json"],
        }
    }
}
