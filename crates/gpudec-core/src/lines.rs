//! Which line of the source each address comes from.

/// A place in the source, from a binary's debug information.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLine<'a> {
    /// As the compiler recorded it.
    pub file: &'a str,
    /// From 1.
    pub line: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Lines {
    files: Vec<String>,
    /// From each address on, a file and a line. Line 0 is none.
    rows: Vec<(u64, usize, u32)>,
}

impl Lines {
    /// Of rows at one address the last counts, except that the end of a sequence gives way to the start of the next.
    pub fn new(files: Vec<String>, rows: impl IntoIterator<Item = (u64, Option<(usize, u32)>)>) -> Lines {
        let mut rows = Vec::from_iter(rows);
        rows.sort_by_key(|&(address, place)| (address, place.is_some()));
        let row = |(address, place): (u64, Option<(usize, u32)>)| {
            place.map_or((address, 0, 0), |(file, line)| (address, file, line))
        };
        Lines { files, rows: rows.into_iter().map(row).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn at(&self, address: u64) -> Option<SourceLine<'_>> {
        let &(_, file, line) = self.rows[..self.rows.partition_point(|row| row.0 <= address)].last()?;
        if line > 0 { Some(SourceLine { file: self.files.get(file)?, line }) } else { None }
    }
}
