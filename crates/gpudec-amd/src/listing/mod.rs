//! A function's instructions as a listing that knows no vendor.

pub(crate) mod addresses;
mod repeats;

use std::sync::Arc;

use gpudec_core::{Details, Entry, Flow, Lines, Listing, Machine, Piece, Status, Store, Target, Text};
use rustc_hash::FxHashMap;

use self::addresses::{Addresses, may_change_address};
use self::repeats::{Repeat, Repeats};
use crate::isa::{self, Decoded, Decoder, Instruction, Isa, Meaning, PlainWriter, Taken, leading_bits};
use crate::{Function, Program};

/// Where LLVM's calling convention keeps the return address.
const RETURN_ADDRESS: u16 = 30;
/// Few functions have more.
const USUAL_INSTRUCTIONS: usize = 4096;

struct Source<'a> {
    program: &'a Program<'a>,
    isa: Isa,
}

impl Machine for Source<'_> {
    fn details(&self, _: usize, bytes: &[u8]) -> Details {
        isa::decode(self.isa, bytes).map(|instruction| instruction.details()).unwrap_or_default()
    }

    fn lines(&self) -> &Lines {
        self.program.lines()
    }

    fn function_at(&self, address: u64) -> Option<&str> {
        self.program
            .function_at(address)
            .filter(|function| function.address == address)
            .map(|function| function.name.as_str())
    }
}

/// Lists a program's functions, one after the other.
pub struct Lister<'a> {
    program: &'a Program<'a>,
    /// That of the last listing.
    store: Arc<Store>,
    plain: FxHashMap<Isa, PlainWriter>,
    repeats: Repeats,
}

impl<'a> Lister<'a> {
    /// `code_bytes` is about how much code it will list.
    pub fn new(program: &'a Program<'a>, code_bytes: usize) -> Lister<'a> {
        // Growing step by step would leave pages of many sizes behind, which the system has to clear.
        let count = (code_bytes / 4).min(USUAL_INSTRUCTIONS);
        let (entries, text) = (Vec::with_capacity(count), Text::with_capacity(32 * count));
        let store = Arc::new(Store { entries, text, cases: Vec::new() });
        Lister { program, store, plain: FxHashMap::default(), repeats: Repeats::new(code_bytes) }
    }

    pub fn list(&mut self, function: &'a Function) -> Listing<'a> {
        let (program, isa) = (self.program, function.isa);
        let mut store = Arc::into_inner(std::mem::take(&mut self.store)).unwrap_or_default();
        store.text.truncate(0);
        store.entries.clear();
        self.decode(function, &mut store);
        self.store = Arc::new(store);
        let (heading, machine) =
            (format!("{}, wave{}", program.gpu, isa.wave_size()), Box::new(Source { program, isa }));
        Listing {
            function: &function.name,
            heading,
            page: None,
            address: function.address,
            code: &function.code,
            store: self.store.clone(),
            machine,
        }
    }

    fn decode(&mut self, function: &Function, store: &mut Store) {
        let (Store { entries, text, .. }, code, isa) = (&mut *store, &function.code[..], function.isa);
        let (decoder, mut addresses, mut offset) = (Decoder::new(isa), Addresses::default(), 0);
        let plain = |offset: usize, size: u8, status: Status, text_start: usize, text_length: usize| {
            let address = function.address.wrapping_add(offset as u64);
            Entry {
                address,
                size: size.into(),
                status,
                flow: Flow::Next,
                target: Target::None,
                text_start,
                text_length: text_length as u32,
            }
        };
        let writer = self.plain.entry(isa).or_insert_with(|| PlainWriter::new(isa));
        while offset < code.len() {
            let (rest, start, is_tracking) = (&code[offset..], text.len(), !addresses.is_empty());
            let bits = leading_bits(rest);
            if let Some(size) = writer.write(bits, !is_tracking, text).filter(|&size| usize::from(size) <= rest.len()) {
                entries.push(plain(offset, size, Status::Valid, start, text.len() - start));
                offset += usize::from(size);
                continue;
            }
            text.truncate(start);
            let place = self.repeats.place(bits as u64);
            if let Some(repeat) = place.as_ref().filter(|repeat| {
                repeat.is_of(isa, bits as u64, rest.len()) && !(is_tracking && repeat.may_change_address)
            }) {
                text.line(|line| line.push_piece(&repeat.text));
                entries.push(plain(offset, repeat.size, repeat.status, start, text.len() - start));
                offset += usize::from(repeat.size);
                continue;
            }
            decoder.with(rest, |decoded| match decoded {
                Ok(instruction) => {
                    let (size, status) = (
                        instruction.size,
                        if text.line(|line| instruction.write(line)) { Status::Valid } else { Status::Unspellable },
                    );
                    let mut entry = plain(offset, size, status, start, text.len() - start);
                    (entry.flow, entry.target) = flow(instruction, entry.address);
                    let starts_address = matches!(instruction.row.meaning, Meaning::GetPc);
                    if starts_address || is_tracking {
                        addresses.follow(instruction, &mut entry, entries.len(), &self.program.relocations);
                    }
                    if let Some(text) = Piece::new(&text.as_bytes()[start..])
                        && entry.flow == Flow::Next
                        && !starts_address
                        && size <= 8
                    {
                        *place = Some(Repeat {
                            isa,
                            bits: bits as u64,
                            size,
                            status,
                            may_change_address: may_change_address(instruction),
                            text,
                        });
                    }
                    entries.push(entry);
                    offset += usize::from(size);
                }
                Err(words) => {
                    addresses.forget();
                    for _ in 0..words.min(rest.len().div_ceil(4)) {
                        let (data, start) = (Decoded::invalid(&code[offset..]), text.len());
                        text.push_str(&data.to_string());
                        entries.push(plain(offset, data.size() as u8, Status::Invalid, start, text.len() - start));
                        offset += data.size() as usize;
                    }
                }
            });
        }
        addresses.confirm(store);
    }
}

#[inline]
fn flow(instruction: &Instruction, address: u64) -> (Flow, Target) {
    let target = instruction.branch_target(address).map_or(Target::None, Target::Relative);
    let flow = match instruction.row.meaning {
        Meaning::End => Flow::End,
        Meaning::Padding => Flow::Padding,
        Meaning::Call => Flow::Call,
        Meaning::Branch(Taken::Unconditionally) => Flow::Jump,
        Meaning::SetPc if instruction.operands[0].registers().start == RETURN_ADDRESS => Flow::Return,
        Meaning::SetPc | Meaning::Resume => Flow::Indirect,
        _ if target != Target::None => Flow::Branch,
        _ => Flow::Next,
    };
    (flow, target)
}
