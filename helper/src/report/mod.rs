//! Views of a run, in English and Chinese.
