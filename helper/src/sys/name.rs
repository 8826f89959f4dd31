//! File names as strings that lose nothing. A byte that is not UTF-8 is held as a private-use character.

use std::path::PathBuf;

use super::os;

/// A byte is held as the character this far above it.
const HELD: u32 = 0x10_fe00;

pub fn from_bytes(bytes: &[u8]) -> String {
    let hold = |byte: &u8| char::from_u32(HELD + u32::from(*byte));
    let mut name = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        let mut rest = chunk.valid();
        // A name that really has such a character has that held too. Each starts with this byte, and has four.
        while let Some(at) = memchr::memchr(0xf4, rest.as_bytes()) {
            name.extend(
                rest[..at]
                    .chars()
                    .chain(rest.as_bytes()[at..at + 4].iter().filter_map(hold)),
            );
            rest = &rest[at + 4..];
        }
        name.push_str(rest);
        name.extend(chunk.invalid().iter().filter_map(hold));
    }
    name
}

/// The byte that a character stands for, if it does.
pub fn held_byte(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(HELD)?)
        .ok()
        .filter(|byte| !byte.is_ascii())
}

/// A name, or a text with names in it, as git knows it.
pub fn to_bytes(name: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(name.len());
    for c in name.chars() {
        match held_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

/// Names as git reads them with `-z --stdin`.
pub fn nul_terminated(names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for name in names {
        bytes.extend(to_bytes(name.as_ref()));
        bytes.push(0);
    }
    bytes
}

pub fn to_path(name: &str) -> PathBuf {
    os::path_of(to_bytes(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_comes_back_as_it_was() {
        assert_eq!(from_bytes("任务.md".as_bytes()), "任务.md");
        for bytes in [
            &b"\xc8\xce\xf4.md"[..],
            "任\u{10fec8}\u{10fe41}务".as_bytes(),
        ] {
            assert_eq!(to_bytes(&from_bytes(bytes)), bytes);
        }
    }
}
