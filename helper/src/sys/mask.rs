//! Masking secrets in what other programs print, before tao stores or shows it.
//!
//! A secret is known by its value, from a variable or a `.env` file that names it as one, or by its shape.
//! Masking keeps the lines of a text apart, and keeps JSON valid.

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use memchr::memmem;
use regex::bytes::{Regex, RegexBuilder};

use super::marker;

const MASK: &str = "[masked]";

/// How the name of a secret ends, as in `PGPASSWORD` and `npm_config__authToken`.
const SECRET_SUFFIXES: &str = "TOKEN SECRET PASSWORD PASSWD PASSPHRASE CREDENTIALS APIKEY WEBHOOK \
    _KEY _KEY_ID _KEY_BASE _PASS _PWD _PAT _AUTH _COOKIE _SALT _HOOK_URL WEBHOOK_URL";
const DOTENV_FILES: &str =
    ".env .env.local .env.development .env.test .env.test.local .env.production .envrc";
/// More than the largest private key takes, with a test runner's prefix on each line.
const MAX_KEY_BYTES: usize = 16 << 10;

/// The tokens to which their issuers give a form of their own, as a pattern.
pub const ISSUED_TOKENS: &str = r"sk-(?:ant|proj|svcacct|or-v1)-[\w-]{32,} | sk-[[:alnum:]]{32,} | [sr]k_live_\w{16,}
    | gh[pousr]_[[:alnum:]]{30,} | github_pat_\w{30,} | glpat-[\w-]{20,} | npm_[[:alnum:]]{30,}
    | pypi-Ag[\w-]{30,} | hf_[[:alnum:]]{30,} | xox[abeprs]-\d[\w-]{15,} | A[KS]IA[A-Z0-9]{16}\b
    | AIza[\w-]{35} | AGE-SECRET-KEY-1\w{50,}";
/// Those, the looser forms that a placeholder or a test may have too, the password in a URL, and an HTTP credential.
static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    let others = r#"[sr]k_test_[[:alnum:]]{16,} | whsec_[[:alnum:]]{20,} | ya29\.[\w.-]{20,}
        | sk-(?:ant|proj|svcacct|or-v1)-[\w-]{20,} | xox[abeprs]-[\w-]{16,} | A[KS]IA[A-Z0-9]{16}
        | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*
        | ://[^\s:/@"'\\]*:([^\s/"'\\$]+)@
        | (?:Bearer|[Aa]uthorization:\x20(?:Basic|token))\x20([\w.~+/-]{16,}=*)"#;
    ascii_regex(&format!("{ISSUED_TOKENS} | {others}"))
});
/// `password=…`, `"apiKey": "…"` and the like.
static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(
        r#"(?i:password|passwd|secret|token|(?:api|access|account|secret|private)[_-]?key|_auth)
        \\?["']? [\x20\t]* [:=] [\x20\t]* (?:\\?["'])? ([\w+/.~@\#%^&!*-][\w+/.~@\#%^&!*=-]{7,})"#,
    )
});
static KEY_LINE: LazyLock<Regex> = LazyLock::new(|| ascii_regex(r"[[:alnum:]+/]{24,}=*"));

/// Blanks in the pattern count for nothing.
pub fn ascii_regex(pattern: &str) -> Regex {
    let mut builder = RegexBuilder::new(pattern);
    builder.unicode(false).ignore_whitespace(true);
    builder.build().expect("the pattern is a constant")
}

/// Masks one stream, which may come in pieces of whole lines.
#[derive(Clone, Default)]
pub struct Masker {
    values: Vec<String>,
    /// How far into the next piece a private key that has begun may reach.
    key_bytes_left: usize,
}

impl Masker {
    /// Knows the secrets in tao's own environment, and in the `.env` files at and above `dir`.
    /// A worktree lies outside its checkout, whose files a check can read all the same.
    pub fn new(dir: &Path) -> Self {
        let mut masker = Self::default();
        for (name, value) in env::vars_os() {
            masker.learn(&name.to_string_lossy(), &value.to_string_lossy());
        }
        let checkout = dir.ancestors().find_map(marker::checkout_served_by);
        for folder in dir.ancestors().chain(checkout.as_deref()) {
            for name in DOTENV_FILES.split_whitespace() {
                masker.learn_from_dotenv(&folder.join(name));
            }
        }
        masker
    }

    /// Also knows the secrets that `command` is given.
    pub fn for_command(command: &Command) -> Self {
        let mut masker = Self::new(command.get_current_dir().unwrap_or(Path::new("")));
        for (name, value) in command.get_envs() {
            let value = value.unwrap_or_default().to_string_lossy();
            masker.learn(&name.to_string_lossy(), &value);
        }
        masker
    }

    fn learn_from_dotenv(&mut self, path: &Path) {
        // A password manager may serve it as a named pipe, on which a read would block.
        if !path.is_file() {
            return;
        }
        let bytes = fs::read(path).unwrap_or_default();
        for line in String::from_utf8_lossy(&bytes).lines() {
            if let Some((name, rest)) = line.split_once('=') {
                let value = rest.split(" #").next().unwrap_or(rest);
                self.learn(name.trim(), value.trim().trim_matches(['"', '\'']));
            }
        }
    }

    fn learn(&mut self, name: &str, value: &str) {
        if let Some(password) = password_in_url(value) {
            self.add(password);
        }
        if is_secret_name(name) && !is_path(value) {
            for line in value.lines() {
                self.add(line.trim());
            }
        }
    }

    fn add(&mut self, value: &str) {
        // A key's first and last lines must stay, for its other lines to be found.
        if is_ordinary_word(value) || value.starts_with("-----") {
            return;
        }
        let in_json = serde_json::Value::from(value).to_string();
        for form in [value, &in_json[1..in_json.len() - 1]] {
            if !self.values.iter().any(|known| known == form) {
                self.values.push(form.to_owned());
            }
        }
    }

    pub fn mask(&mut self, text: String) -> String {
        let mut secrets = self.find(text.as_bytes());
        if secrets.is_empty() {
            return text;
        }
        secrets.sort_by_key(|secret| secret.start);
        let mut masked = String::with_capacity(text.len());
        let mut done = 0;
        for secret in secrets {
            if secret.start >= done {
                masked.push_str(&text[done..secret.start]);
                // In JSON, the first letter of a match may be the end of an escape such as `\n`.
                if ends_in_open_escape(&masked) {
                    masked.extend(text[secret.start..].chars().next());
                }
                masked.push_str(MASK);
            }
            done = done.max(secret.end);
        }
        masked + &text[done..]
    }

    fn find(&mut self, text: &[u8]) -> Vec<Range<usize>> {
        let mut secrets = Vec::new();
        for value in &self.values {
            secrets.extend(memmem::find_iter(text, value).map(|start| start..start + value.len()));
        }
        for groups in SHAPES.captures_iter(text) {
            // The last group that matched is the secret part.
            secrets.extend(groups.iter().flatten().last().map(|part| part.range()));
        }
        for groups in LABELLED.captures_iter(text) {
            if let Some(value) = groups.get(1)
                && looks_random(value.as_bytes())
            {
                secrets.push(value.range());
            }
        }
        for key in self.find_private_keys(text) {
            for line in KEY_LINE.find_iter(&text[key.clone()]) {
                secrets.push(key.start + line.start()..key.start + line.end());
            }
        }
        secrets
    }

    /// The stretches that lie between the first and last lines of a PEM key.
    fn find_private_keys(&mut self, text: &[u8]) -> Vec<Range<usize>> {
        let mut keys = Vec::new();
        let mut open_key = 0..self.key_bytes_left;
        for at in memmem::find_iter(text, "PRIVATE KEY") {
            keys.push(open_key.start..open_key.end.min(at));
            let label = &text[at.saturating_sub(24)..at];
            let is_first_line = memmem::find(label, b"-----BEGIN ").is_some();
            open_key = at..at + if is_first_line { MAX_KEY_BYTES } else { 0 };
        }
        keys.push(open_key.start..open_key.end.min(text.len()));
        self.key_bytes_left = open_key.end.saturating_sub(text.len());
        keys
    }
}

/// Whether a text has something with the shape of a secret, other than a placeholder.
pub fn has_secret(text: &[u8]) -> bool {
    let mut found = Masker::default().find(text).into_iter();
    found.any(|secret| looks_random(&text[secret]))
}

/// A count, `self.next_token` and `your-key-here` do not.
fn looks_random(value: &[u8]) -> bool {
    value.len() >= 8
        && value.iter().any(u8::is_ascii_digit)
        && value.iter().any(u8::is_ascii_alphabetic)
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    if name.contains("PUBLIC") || name.contains("PUBLISHABLE") {
        return false;
    }
    // A word may stand anywhere, as in `TOKEN_PROD` and `CLIENT_SECRET_2`.
    let has_suffix = |suffix: &str| name.ends_with(suffix);
    let has_word = |word: &str| matches!(word, "TOKEN" | "SECRET" | "PASSWORD");
    SECRET_SUFFIXES.split_whitespace().any(has_suffix) || name.split('_').any(has_word)
}

fn is_path(value: &str) -> bool {
    value.contains(['/', '\\']) && Path::new(value).exists()
}

/// Masking a value such as `postgres`, `true` or `3600` would garble all the text that merely has the same word.
fn is_ordinary_word(value: &str) -> bool {
    let is_word = value
        .chars()
        .all(|c| c.is_ascii_lowercase() || c == '_' || c == '-');
    let is_number = value.chars().all(|c| c.is_ascii_digit());
    value.len() < 6 || (value.len() < 12 && (is_word || is_number))
}

fn password_in_url(url: &str) -> Option<&str> {
    let (_, rest) = url.split_once("://")?;
    let (login, _) = rest.split('/').next()?.rsplit_once('@')?;
    let (_, password) = login.split_once(':')?;
    Some(password)
}

fn ends_in_open_escape(text: &str) -> bool {
    let backslashes = text.bytes().rev().take_while(|&byte| byte == b'\\');
    backslashes.count() % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn knowing(variables: &[(&str, &str)]) -> Masker {
        let mut masker = Masker::default();
        for (name, value) in variables {
            masker.learn(name, value);
        }
        masker
    }

    #[test]
    fn secrets_are_known_by_name_or_by_shape() {
        let mut masker = knowing(&[
            ("PGPASSWORD", "hunter2"),
            ("DATABASE_URL", "postgres://app:Open-Sesame@db/prod"),
            ("CLIENT_SECRET_2", "密码密码"),
        ]);
        let token = format!("ghp_{}", "a1".repeat(18));
        for (text, expected) in [
            ("hunter2, Open-Sesame, 密码密码", "#, #, #"),
            ("redis://:p@ss@cache:6379/0", "redis://:#@cache:6379/0"),
            (&format!("\x1b[31m{token}\x1b[0m"), "\x1b[31m#\x1b[0m"),
            (&format!("GH_TOKEN={token} gh"), "GH_TOKEN=# gh"),
            (&format!("AGE-SECRET-KEY-1{}", "Q7".repeat(29)), "#"),
            ("password   =   ab&cd=1234", "password   =   #"),
            ("-H 'Bearer abcdefghijklmnopq'", "-H 'Bearer #'"),
            (r#"{"apiKey": "0a1b2c3d4e"}"#, r##"{"apiKey": "#"}"##),
        ] {
            assert_eq!(masker.mask(text.to_owned()), expected.replace('#', MASK));
        }
    }

    #[test]
    fn ordinary_output_is_left_alone() {
        let mut masker = knowing(&[
            ("POSTGRES_PASSWORD", "postgres"),
            ("MAX_THINKING_TOKENS", "128000"),
            ("NEXT_PUBLIC_KEY", "Public-123"),
            ("SSH_KEY", env!("CARGO_MANIFEST_DIR")),
        ]);
        for text in [
            "postgres 128000 Public-123",
            env!("CARGO_MANIFEST_DIR"),
            "let token = lexer.next_token();",
            "NPM_TOKEN=$NPM_TOKEN npm publish https://me:$PASSWORD@host",
            "http://localhost:3000/@scope/name ssh://git@host:22/repo",
            "test task-runner-keeps-its-place-in-the-queue ... ok",
            "commit 3c33bece3c33bece3c33bece3c33bece3c33bece",
        ] {
            assert_eq!(masker.mask(text.to_owned()), text);
        }
    }

    #[test]
    fn a_private_key_is_masked_in_whatever_pieces_it_comes() {
        let (mut masker, body) = (Masker::default(), "Ab3/".repeat(16));
        let lines = [
            ("-----BEGIN RSA PRIVATE KEY-----", false),
            (&body, true),
            (&format!("E   {body}"), true),
            ("-----END RSA PRIVATE KEY-----", false),
            (&body, false),
        ];
        for (line, is_masked) in lines {
            let masked = masker.mask(format!("{line}\n"));
            assert_eq!(masked.contains(MASK), is_masked, "{masked}");
        }
    }

    #[test]
    fn json_stays_valid() {
        let (password, body) = (r#"qu"o\ted1"#, "Ab3/".repeat(16));
        let said = format!(
            "{password} token=\"0a1b2c3d4e\"\n-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----"
        );
        let line = serde_json::json!({ "said": said }).to_string();
        let masked = knowing(&[("DB_PASSWORD", password)]).mask(line);
        let event: serde_json::Value = serde_json::from_str(&masked).unwrap();
        assert_eq!(
            event["said"],
            "[masked] token=\"[masked]\"\n-----BEGIN PRIVATE KEY-----\n[masked]\n-----END PRIVATE KEY-----"
        );
    }
}
