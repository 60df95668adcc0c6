//! A function's instructions as a listing that knows no vendor.

pub(crate) mod addresses;
mod control;
mod repeats;

use std::sync::Arc;

use gpudec_core::{Details, Lines, Listing, Machine, Piece, Status, Store};
use rustc_hash::FxHashMap;

use self::addresses::{Addresses, may_change_address};
use self::control::Control;
use self::repeats::{Repeat, Repeats};
use crate::isa::{self, Decoded, Decoder, Isa, Meaning, PlainWriter, leading_bits};
use crate::{Function, Program};

/// Few functions have more.
const USUAL_INSTRUCTIONS: usize = 4096;
/// With its comment.
const USUAL_LINE_BYTES: usize = 46;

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
        let store = Arc::new(Store::with_capacity(count, USUAL_LINE_BYTES * count));
        Lister { program, store, plain: FxHashMap::default(), repeats: Repeats::new(code_bytes) }
    }

    pub fn list(&mut self, function: &'a Function) -> Listing<'a> {
        let (program, isa) = (self.program, function.isa);
        let mut store = Arc::into_inner(std::mem::take(&mut self.store)).unwrap_or_default();
        store.start_lines();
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
        let (mut rest, isa) = (&function.code[..], function.isa);
        let (decoder, mut addresses) = (Decoder::new(isa), Addresses::default());
        let end_address = function.address.wrapping_add(rest.len() as u64);
        let writer = self.plain.entry(isa).or_insert_with(|| PlainWriter::new(isa));
        loop {
            let is_tracking = !addresses.is_empty();
            rest = writer.write_run(rest, end_address, !is_tracking, store);
            if rest.is_empty() {
                break;
            }
            let address = end_address.wrapping_sub(rest.len() as u64);
            let bits = leading_bits(rest) as u64;
            let repeat = self.repeats.find(isa, bits, rest.len());
            let is_known = repeat.is_some();
            if let Some(repeat) = repeat
                && !(is_tracking && repeat.may_change_address)
            {
                let mut entry = store.write_line(address, repeat.size.into(), |line| {
                    line.push_piece(&repeat.text);
                    repeat.status
                });
                (entry.flow, entry.target) = repeat.control.at(address);
                store.push(entry);
                rest = &rest[repeat.size.into()..];
                continue;
            }
            let size = decoder.with(rest, |decoded| {
                let instruction = match decoded {
                    Ok(instruction) => instruction,
                    Err(words) => {
                        addresses.forget();
                        return list_as_data(rest, address, words, store);
                    }
                };
                let (size, control) = (instruction.size, Control::of(instruction));
                let mut entry = store.write_line(address, size.into(), |line| {
                    if instruction.write(line) { Status::Valid } else { Status::Unspellable }
                });
                (entry.flow, entry.target) = control.at(address);
                let starts_address = matches!(instruction.row.meaning, Meaning::GetPc);
                if !is_known
                    && !starts_address
                    && size <= 8
                    && let Some(text) = Piece::new(&store.text.as_bytes()[entry.text_range()])
                {
                    let may_change_address = control.may_leave() || may_change_address(instruction);
                    self.repeats.add(Repeat {
                        isa,
                        bits,
                        size,
                        status: entry.status,
                        control,
                        may_change_address,
                        text,
                    });
                }
                if starts_address || is_tracking {
                    addresses.follow(instruction, &mut entry, store.entries().len(), &self.program.relocations);
                }
                store.push(entry);
                size.into()
            });
            rest = &rest[size..];
        }
        addresses.confirm(store);
    }
}

/// Lists so many words, as far as there are any, and returns their size.
fn list_as_data(code: &[u8], address: u64, words: usize, store: &mut Store) -> usize {
    (0..words.min(code.len().div_ceil(4))).fold(0, |offset, _| {
        let data = Decoded::invalid(&code[offset..]);
        let entry = store.write_line(address.wrapping_add(offset as u64), data.size(), |line| {
            line.push_str(&data.to_string());
            Status::Invalid
        });
        store.push(entry);
        offset + data.size() as usize
    })
}
