//! How the binary is linked.

/// tao parses text that a model wrote, so its code must be loaded at a random address.
#[test]
#[cfg(target_os = "linux")]
fn the_binary_is_position_independent() {
    const SHARED_OBJECT: u16 = 3;
    let elf = std::fs::read(crate::support::TAO).unwrap();
    assert_eq!(u16::from_ne_bytes([elf[16], elf[17]]), SHARED_OBJECT);
}
