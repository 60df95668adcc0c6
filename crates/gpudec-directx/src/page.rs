//! Puts a listing together: Microsoft's text for people, and its instructions for programs.

use std::sync::Arc;

use gpudec_core::{Details, Entry, Flow, Lines, Listing, Machine, Status, Store, Target};

use crate::lift::nesting::{Link, Nest};

/// Deeper code is indented no further, so that the text grows in line with the code.
const DEEPEST_INDENT: usize = 64;

/// One instruction.
pub struct Row {
    pub address: u64,
    pub size: u32,
    /// It may have several lines.
    pub text: String,
    pub is_valid: bool,
    pub flow: Flow,
    pub target: Option<u64>,
    pub cases: Vec<u64>,
}

#[derive(Default)]
pub struct Page {
    pub text: String,
    store: Store,
}

struct DescribedCode<F> {
    details: F,
    lines: Lines,
}

impl<F: Fn(usize) -> Details + Send + Sync> Machine for DescribedCode<F> {
    fn details(&self, index: usize, _: &[u8]) -> Details {
        (self.details)(index)
    }

    fn lines(&self) -> &Lines {
        &self.lines
    }

    fn function_at(&self, _: u64) -> Option<&str> {
        None
    }
}

impl Page {
    pub fn add(&mut self, row: Row, depth: usize) {
        self.text.extend([&"  ".repeat(depth.min(DEEPEST_INDENT)), &row.text, "\n"]);
        let line = row.text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
        let index = self.store.entries().len();
        self.store.cases.extend(row.cases.iter().map(|&case| (index, case)));
        self.store.push(Entry {
            address: row.address,
            size: row.size,
            status: if row.is_valid { Status::Valid } else { Status::Invalid },
            flow: row.flow,
            target: row.target.map_or(Target::None, Target::Computed),
            text_start: self.store.text.len(),
            text_length: line.len() as u32,
        });
        self.store.text.push_str(&line);
    }

    /// Adds instructions that nest. `addresses` ends with the one after the last, and `text` is `Err` for words that are
    /// no instruction.
    pub fn add_nested(
        &mut self,
        nests: &[Nest],
        links: &[Link],
        addresses: &[u64],
        depth: usize,
        text: impl Fn(usize) -> Result<String, String>,
    ) {
        let mut is_in_subroutine = false;
        for (index, (nest, link)) in nests.iter().zip(links).enumerate() {
            is_in_subroutine = if nest.starts_section() { *nest != Nest::Phase } else { is_in_subroutine };
            let (address, text) = (addresses[index], text(index));
            let row = Row {
                address,
                size: (addresses[index + 1] - address) as u32,
                is_valid: text.is_ok(),
                text: text.unwrap_or_else(|words| words),
                flow: nest.flow(is_in_subroutine),
                target: link.target.map(|target| addresses[target]),
                cases: link.cases.iter().map(|&case| addresses[case]).collect(),
            };
            self.add(row, depth + link.depth);
        }
    }

    /// `code` starts at address 0.
    pub fn finish<'a>(
        self,
        function: &'a str,
        code: &'a [u8],
        details: impl Fn(usize) -> Details + Send + Sync + 'a,
    ) -> Listing<'a> {
        let address = self.store.entries().first().map_or(0, |first| first.address);
        Listing {
            function,
            heading: String::new(),
            page: Some(Box::new(move |_, write| write(&self.text))),
            address,
            code: code.get(address as usize..).unwrap_or_default(),
            store: Arc::new(self.store),
            machine: Box::new(DescribedCode { details, lines: Lines::default() }),
        }
    }
}

/// For words that are no instruction.
pub fn as_words(bytes: &[u8]) -> String {
    let words = bytes.as_chunks().0.iter().map(|&word| format!("{:#010x}", u32::from_le_bytes(word)));
    format!(".long {}", words.collect::<Vec<_>>().join(", "))
}

/// The letters of these lanes, after a dot.
pub fn lane_letters(lanes: impl IntoIterator<Item = u32>) -> String {
    let letters: String = lanes.into_iter().map(|lane| ['x', 'y', 'z', 'w'][lane as usize % 4]).collect();
    if letters.is_empty() { letters } else { format!(".{letters}") }
}

pub fn lanes_in(mask: u32) -> impl Iterator<Item = u32> + Clone {
    (0..4).filter(move |lane| mask >> lane & 1 == 1)
}

/// An infinity or a NaN, as Microsoft's C library writes it.
pub fn not_finite(bits: u32) -> String {
    let kind = match bits {
        0xffc0_0000 => "IND",
        _ if f32::from_bits(bits).is_nan() => "QNAN",
        _ => "INF",
    };
    format!("{}1.#{kind}", if bits >> 31 == 1 { "-" } else { "" })
}
