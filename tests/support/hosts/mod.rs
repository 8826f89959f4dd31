//! The real agent CLIs, against a scripted API on loopback.
