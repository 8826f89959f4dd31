//! The binary, driven as a user would drive it, on real temporary git repositories.

mod support;

mod usage;
