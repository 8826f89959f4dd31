//! Rebuilds when an embedded page changes, and links for a quick start.

fn main() {
    println!("cargo::rerun-if-changed=skills");
    println!("cargo::rerun-if-changed=references");
    println!("cargo::rerun-if-changed=helper/src/page/web");
    // A hook starts on every tool call, so the unwinder is linked in rather than loaded from libgcc_s each time.
    if std::env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") {
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
    }
}
