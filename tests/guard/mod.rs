//! The guard. Every command here is text to classify, and none is ever run.

mod cases;
