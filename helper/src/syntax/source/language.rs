//! Which language a file is in.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Rust,
    Python,
    /// TypeScript too.
    JavaScript,
    Go,
    Java,
    Shell,
    /// The other languages with `//` comments. They have no grammar here, so their functions are not known.
    LikeC,
    /// The other languages with `#` comments, likewise.
    LikeRuby,
    Document,
    Other,
}

impl Syntax {
    pub fn of(path: &str, text: &str) -> Self {
        let interpreter = text
            .lines()
            .next()
            .filter(|line| line.starts_with("#!"))
            .unwrap_or_default();
        match path.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "rs" => Self::Rust,
            "py" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" => {
                Self::JavaScript
            }
            "go" => Self::Go,
            "java" => Self::Java,
            "sh" | "bash" | "zsh" | "bats" => Self::Shell,
            "c" | "h" | "cc" | "cpp" | "hpp" | "cs" | "kt" | "swift" | "scala" | "dart" | "php" => {
                Self::LikeC
            }
            "rb" | "pl" | "ex" | "exs" => Self::LikeRuby,
            "md" | "mdx" | "mdc" | "markdown" | "rst" | "adoc" | "txt" => Self::Document,
            _ if interpreter.contains("python") => Self::Python,
            _ if interpreter.contains("node") => Self::JavaScript,
            _ if interpreter.contains("sh") => Self::Shell,
            _ => Self::Other,
        }
    }

    pub fn is_code(self) -> bool {
        !matches!(self, Self::Document | Self::Other)
    }
}
