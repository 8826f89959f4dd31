//! Whether a file looks as if it holds a credential, by its name or by its content.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::syntax::paths;
use crate::syntax::source::Syntax;
use crate::sys::mask::{self, ISSUED_TOKENS};

const NAMES: &[&str] = &[
    ".dev.vars",
    ".dockercfg",
    ".envrc",
    ".git-credentials",
    ".htpasswd",
    ".my.cnf",
    ".netrc",
    ".pgpass",
    ".pypirc",
    ".s3cfg",
    ".vault-token",
    "_netrc",
    "kubeconfig",
];
const EXTENSIONS: &[&str] = &[
    "env", "jks", "kdbx", "key", "keystore", "keytab", "ovpn", "p12", "p8", "pfx", "ppk",
    "tfstate", "tfvars",
];
const SETTINGS_EXTENSIONS: &[&str] = &[
    "",
    "cfg",
    "conf",
    "csv",
    "ini",
    "json",
    "properties",
    "toml",
    "txt",
    "xml",
    "yaml",
    "yml",
];
const SSH_KEYS: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
/// These mark a settings file as secret. In the name of code or a document they are only its subject.
const WORDS: &[&str] = &["secret", "secrets", "credentials", "password", "passwords"];
/// These mark a file that is meant to be shared, such as `.env.example` or `id_rsa.pub`.
const SHARED_WORDS: &[&str] = &["example", "sample", "template", "dist", "schema", "pub"];

/// What is a secret in any file.
static KEY_OR_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let key = r"-----BEGIN\ [A-Z\ ]*PRIVATE\ KEY(\ BLOCK)?-----(\s|\\r|\\n)+\w";
    mask::ascii_regex(&format!(r"{key} | \b({ISSUED_TOKENS})"))
});

pub fn is_named_as_secret(path: &str) -> bool {
    let name = paths::file_name(path).to_lowercase();
    let has_word = |words: &[&str]| name.split(['.', '_', '-']).any(|it| words.contains(&it));
    if has_word(SHARED_WORDS) {
        return false;
    }
    // `terraform.tfstate.backup` and `.env.local` have the telling part in the middle.
    let has_extension = name.split('.').skip(1).any(|it| EXTENSIONS.contains(&it));
    let is_key = has_extension || SSH_KEYS.iter().any(|key| name.starts_with(key));
    NAMES.contains(&name.as_str())
        || (is_key && !is_code_or_prose(path))
        || (has_word(WORDS) && is_settings(path))
}

pub fn holds_secret(path: &str, content: &[u8]) -> bool {
    // Code and tests are full of `token = …` and made-up passwords.
    let is_real_settings = is_settings(path) && !paths::is_test(path);
    KEY_OR_TOKEN.is_match(content) || (is_real_settings && mask::has_secret(content))
}

fn is_settings(path: &str) -> bool {
    let is_dot_file = paths::file_name(path).starts_with('.') && !is_code_or_prose(path);
    is_dot_file || SETTINGS_EXTENSIONS.contains(&paths::extension(path))
}

fn is_code_or_prose(path: &str) -> bool {
    Syntax::of(path, "") != Syntax::Other && paths::extension(path) != "txt"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_tell_secrets_from_files_about_them() {
        let secret = ".env api/.env.local prod.env .envrc id_ed25519 keys/id_rsa_work tls.key app.P12 \
            terraform.tfstate.backup .aws/credentials client_secret_1.json config/secrets.yml passwords.txt";
        for path in secret.split(' ') {
            assert!(is_named_as_secret(path), "{path}");
        }
        let plain = ".env.example id_rsa.pub src/secrets.rs docs/credentials.md env.ts config.env.js \
            ca.pem keyboard.json reset-password.html password.css PasswordField.vue";
        for path in plain.split(' ') {
            assert!(!is_named_as_secret(path), "{path}");
        }
    }

    #[test]
    fn content_tells_secrets_from_placeholders() {
        let key = format!("-----BEGIN RSA {} KEY-----", "PRIVATE");
        let cases = [
            ("deploy.pem", format!("{key}\nMIIE"), true),
            ("account.json", format!(r#"{{"k":"{key}\nMIIE"}}"#), true),
            ("try.py", format!("t = 'ghp_{}'", "a1".repeat(18)), true),
            (".npmrc", "//host/:_authToken=0a1b2c3d4e".into(), true),
            ("db.yml", "url: postgres://app:x9y8z7w6@db/app".into(), true),
            ("api.yml", "header: Bearer 0a1b2c3d4e5f6a7b8c".into(), true),
            (
                "api.py",
                "header = 'Bearer 0a1b2c3d4e5f6a7b8c'".into(),
                false,
            ),
            ("README.md", "sk-ant-your-api-key-goes-here".into(), false),
            ("parse.py", format!("if line == '{key}':"), false),
            (".npmrc", "//host/:_authToken=${NPM_TOKEN}".into(), false),
            ("app.yml", "password: your-password-here".into(), false),
            ("lexer.py", "token = next_token2()".into(), false),
        ];
        for (path, content, is_secret) in cases {
            assert_eq!(
                holds_secret(path, content.as_bytes()),
                is_secret,
                "{content}"
            );
        }
    }
}
