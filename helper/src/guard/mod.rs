//! Command text, to what it would do, to allow or refuse.
