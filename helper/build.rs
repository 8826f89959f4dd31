//! The skills and references are embedded in the binary, so a new file in either must cause a rebuild.

fn main() {
    println!("cargo::rerun-if-changed=skills");
    println!("cargo::rerun-if-changed=references");
}
