//! One version of a changed file, with the change around it.

use crate::proof::diff::{ChangedFile, Diff, DiffSide, FileRole};
use crate::syntax::source::SourceFile;

pub struct AuditedFile<'a> {
    pub diff: &'a Diff,
    pub change: &'a ChangedFile,
    pub version: &'a DiffSide,
    pub source: &'a SourceFile,
}

impl<'a> AuditedFile<'a> {
    pub fn new(
        diff: &'a Diff,
        change: &'a ChangedFile,
        version: &'a Option<DiffSide>,
    ) -> Option<Self> {
        let version = version.as_ref()?;
        Some(Self {
            diff,
            change,
            version,
            source: &version.source,
        })
    }

    pub fn is_test_at(&self, at: usize) -> bool {
        self.change.role != FileRole::Product
            || self.source.inline_tests.iter().any(|it| it.contains(&at))
    }
}
