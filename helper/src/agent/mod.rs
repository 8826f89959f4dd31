//! Headless agent CLIs behind one small interface.
