//! Installing, and keeping what is installed in step with the binary.

mod doctor;
mod install;
mod manual;
