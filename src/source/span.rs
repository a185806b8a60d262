/// A file's index in [`super::Sources`]. It depends on the order of loading, so never sort by it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FileId(pub(super) u32);

/// A place in a file. The default span is no place: what Ansible itself supplies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    /// From 1.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    /// The characters covered on that line; 0 means the rest of the line.
    pub length: u32,
}

impl Span {
    pub fn new(file: FileId, line: u32, column: u32) -> Self {
        Self { file, line, column, length: 0 }
    }

    pub fn is_nowhere(self) -> bool {
        self.file == FileId::default()
    }
}
