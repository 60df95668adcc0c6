//! A listing for programs.

use std::io::{self, Write};

use serde::Serialize;

use super::{Flow, Listing, Status};
use crate::Details;

#[derive(Serialize)]
struct Record<'a> {
    function: &'a str,
    index: usize,
    address: u64,
    size: u32,
    bytes: String,
    text: &'a str,
    valid: bool,
    #[serde(flatten)]
    details: Details,
    flow: Flow,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target_index: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cases: Vec<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
}

impl Listing<'_> {
    pub fn write_json_lines(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut line = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            let source = self.machine.lines().at(entry.address);
            let record = Record {
                function: self.function,
                index,
                address: entry.address,
                size: entry.size,
                bytes: hex::encode(self.bytes_of(index)),
                text: self.text_of(index),
                valid: entry.status != Status::Invalid,
                details: self.details_of(index),
                flow: entry.flow,
                target: entry.target.address(),
                target_index: self.target_index(index),
                cases: self.cases_of(index).collect(),
                file: source.map(|source| source.file),
                line: source.map(|source| source.line),
            };
            line.clear();
            serde_json::to_writer(&mut line, &record)?;
            line.push(b'\n');
            out.write_all(&line)?;
        }
        Ok(())
    }
}
