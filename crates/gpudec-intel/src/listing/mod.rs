//! A kernel's instructions as a listing that knows no vendor.

mod page;

use std::sync::Arc;

use gpudec_core::{Details, Entry, Flow, Line, Lines, Listing, Machine, Status, Store, Target};

pub use self::page::AddressMarks;
use self::page::raw_directive;
use crate::isa::{Instruction, Isa, OpcodeShape, Options, size_of_first};

/// More than an instruction takes on average. Growing a long text would copy it.
const AMPLE_TEXT: usize = 96;

/// The offsets that a label can name: those of the instructions, and the end. An entry stands for every eighth byte.
#[derive(Clone)]
pub struct Starts(Vec<bool>);

impl Starts {
    pub fn of(code: &[u8]) -> Starts {
        let (mut starts, mut offset) = (vec![false; code.len() / 8 + 1], 0);
        while offset <= code.len() {
            starts[offset / 8] = true;
            offset += size_of_first(&code[offset..]);
        }
        Starts(starts)
    }

    pub fn contains(&self, offset: u64) -> bool {
        offset.is_multiple_of(8) && usize::try_from(offset / 8).is_ok_and(|index| self.0.get(index) == Some(&true))
    }

    /// The offset after the last whole instruction.
    pub fn end(&self) -> usize {
        8 * self.0.iter().rposition(|&is_start| is_start).unwrap_or(0)
    }

    fn label(&self, instruction: &Instruction, address: u64, distance: i32) -> Option<u64> {
        Some(instruction.label_base(address).wrapping_add_signed(distance.into()))
            .filter(|&target| self.contains(target))
    }
}

struct ListedCode<'a> {
    isa: &'static Isa,
    starts: Starts,
    store: Arc<Store>,
    function: &'a str,
    lines: Lines,
}

impl Machine for ListedCode<'_> {
    fn details(&self, index: usize, bytes: &[u8]) -> Details {
        let address = self.store.entries()[index].address;
        let details = |instruction: Instruction| {
            instruction.details(|distance| self.starts.label(&instruction, address, distance))
        };
        self.isa.decode(bytes).map(details).unwrap_or_default()
    }

    fn lines(&self) -> &Lines {
        &self.lines
    }

    fn function_at(&self, address: u64) -> Option<&str> {
        (address == 0).then_some(self.function)
    }
}

/// The code starts at address 0. `title` is the lines above it.
pub fn list<'a>(
    isa: &'static Isa,
    function: &'a str,
    code: &'a [u8],
    title: String,
    mut marks: AddressMarks,
) -> Listing<'a> {
    let starts = Starts::of(code);
    // A kernel is padded with zeros, which need not end with an instruction.
    let code = if code[starts.end()..].iter().all(|&byte| byte == 0) { &code[..starts.end()] } else { code };
    let padding = code.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let count = starts.0.iter().filter(|&&is_start| is_start).count();
    let (mut store, mut offset) = (Store::with_capacity(count, count * AMPLE_TEXT), 0);
    while offset < code.len() {
        let (address, text_start) = (offset as u64, store.text.len());
        let bytes = &code[offset..code.len().min(offset + size_of_first(&code[offset..]))];
        let (mut status, mut flow, mut target) = (Status::Invalid, Flow::Next, Target::None);
        match isa.decode(bytes) {
            Some(instruction) => {
                store
                    .text
                    .line(|line| instruction.write(|distance| starts.label(&instruction, address, distance), line));
                (status, flow) = (Status::Valid, if offset >= padding { Flow::Padding } else { flow_of(&instruction) });
                if instruction.form.row.is_branch() {
                    let mut targets: Vec<u64> = instruction.targets(address).collect();
                    marks.labels.extend(targets.iter().filter(|&&target| starts.contains(target)));
                    // A `goto` that closes a loop jumps to its second label.
                    if instruction.form.row.name == "goto" && targets[1] <= address {
                        targets.reverse();
                    }
                    target = targets.first().map_or(Target::None, |&first| Target::Relative(first));
                    let is_new = |other: &&u64| {
                        **other != targets[0] && (flow == Flow::Jump || **other != address + bytes.len() as u64)
                    };
                    let index = store.entries().len();
                    store.cases.extend(targets.get(1).filter(is_new).map(|&other| (index, other)));
                }
                marks.remarks.extend(instruction.remark().map(|remark| (address, remark)));
            }
            None => store.text.line(|line: &mut Line| line.push_str(&raw_directive(bytes))),
        }
        let text_length = (store.text.len() - text_start) as u32;
        store.push(Entry { address, size: bytes.len() as u32, status, flow, target, text_start, text_length });
        offset += bytes.len();
    }
    marks.labels.retain(|&label| starts.contains(label));
    let store = Arc::new(store);
    Listing {
        function,
        heading: String::new(),
        page: Some(Box::new(move |listing, write| write(&title).and_then(|()| page::write(listing, &marks, write)))),
        address: 0,
        code,
        store: store.clone(),
        machine: Box::new(ListedCode { isa, starts, store, function, lines: Lines::default() }),
    }
}

pub(crate) fn flow_of(instruction: &Instruction) -> Flow {
    let (row, is_certain) = (instruction.form.row, instruction.predicate.is_none());
    let is_direct = || instruction.targets(0).next().is_some();
    match row.shape {
        OpcodeShape::Illegal => Flow::End,
        OpcodeShape::Send | OpcodeShape::SplitSend if instruction.options.contains(Options::EOT) && is_certain => {
            Flow::End
        }
        OpcodeShape::Call => Flow::Call,
        OpcodeShape::Return if is_certain => Flow::Return,
        OpcodeShape::Jump | OpcodeShape::IndirectBranch(_) if is_certain => {
            if is_direct() {
                Flow::Jump
            } else {
                Flow::Indirect
            }
        }
        OpcodeShape::Branch(_) if is_certain && row.name == "goto" => Flow::Jump,
        _ if row.is_branch() => Flow::Branch,
        _ => Flow::Next,
    }
}
