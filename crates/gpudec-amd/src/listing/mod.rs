//! A function's instructions as a listing that knows no vendor.

pub(crate) mod addresses;
mod control;
mod repeats;

use std::sync::Arc;

use gpudec_core::{Details, Entry, Lines, Listing, Machine, Piece, Status, Store};
use rustc_hash::FxHashMap;

use self::addresses::{Addresses, may_change_address};
use self::control::Control;
use self::repeats::{Repeat, Repeats};
use crate::isa::{self, Decoded, Decoder, Isa, Meaning, PlainWriter, leading_bits};
use crate::{Function, Program};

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
        let store = Arc::new(Store::with_capacity(count, 48 * count));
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
        let (code, isa) = (&function.code[..], function.isa);
        let (decoder, mut addresses, mut offset) = (Decoder::new(isa), Addresses::default(), 0);
        let first_address = function.address;
        let plain = |offset: usize, size: u8, status: Status, text_start: usize, text_length: usize| {
            Entry::ordinary(first_address.wrapping_add(offset as u64), size.into(), status, text_start, text_length)
        };
        let writer = self.plain.entry(isa).or_insert_with(|| PlainWriter::new(isa));
        loop {
            let is_tracking = !addresses.is_empty();
            offset = writer.write_run(code, first_address, offset, !is_tracking, store);
            if offset >= code.len() {
                break;
            }
            let (rest, start) = (&code[offset..], store.text.len());
            let bits = leading_bits(rest);
            let (place, address) = (self.repeats.place(bits as u64), first_address.wrapping_add(offset as u64));
            if let Some(repeat) = place
                && repeat.is_of(isa, bits as u64, rest.len())
                && !(is_tracking && repeat.may_change_address)
            {
                store.text.line(|line| line.push_piece(&repeat.text));
                let (flow, target) = repeat.control.at(address);
                store.push_line(Entry {
                    flow,
                    target,
                    ..plain(offset, repeat.size, repeat.status, start, store.text.len() - start)
                });
                offset += usize::from(repeat.size);
                continue;
            }
            decoder.with(rest, |decoded| match decoded {
                Ok(instruction) => {
                    let (size, status) = (
                        instruction.size,
                        if store.text.line(|line| instruction.write(line)) {
                            Status::Valid
                        } else {
                            Status::Unspellable
                        },
                    );
                    let mut entry = plain(offset, size, status, start, store.text.len() - start);
                    let control = Control::of(instruction);
                    (entry.flow, entry.target) = control.at(address);
                    let starts_address = matches!(instruction.row.meaning, Meaning::GetPc);
                    if let Some(text) = Piece::new(&store.text.as_bytes()[start..])
                        && !starts_address
                        && size <= 8
                    {
                        *place = Some(Repeat {
                            isa,
                            bits: bits as u64,
                            size,
                            status,
                            control,
                            may_change_address: control.may_leave() || may_change_address(instruction),
                            text,
                        });
                    }
                    if starts_address || is_tracking {
                        addresses.follow(instruction, &mut entry, store.entries().len(), &self.program.relocations);
                    }
                    store.push_line(entry);
                    offset += usize::from(size);
                }
                Err(words) => {
                    addresses.forget();
                    for _ in 0..words.min(rest.len().div_ceil(4)) {
                        let (data, start) = (Decoded::invalid(&code[offset..]), store.text.len());
                        store.text.push_str(&data.to_string());
                        store.push_line(plain(
                            offset,
                            data.size() as u8,
                            Status::Invalid,
                            start,
                            store.text.len() - start,
                        ));
                        offset += data.size() as usize;
                    }
                }
            });
        }
        addresses.confirm(store);
    }
}
