//! From the leading bits of an instruction to its encoding. Each part is worked out when it is first needed, since a
//! program uses few of them.

use std::cmp::Reverse;
use std::sync::OnceLock;

use super::bits::Bits;
use super::encoding::{Encoding, carries};
use super::formats::{Form, Format, formats};
use super::registers::translate;
use super::row::Row;
use super::sets::{Isa, Sets};
use super::{Modifier, tables};

/// The bits of the first word from this one up tell most formats apart.
pub const TOP: u32 = 23;

pub struct Index {
    pub isa: Isa,
    /// The most specific first.
    groups: Vec<Group>,
    /// The numbers of the groups that an instruction may belong to.
    candidates: Vec<u16>,
    /// Where those start, by the [`TOP`] bits.
    starts: Vec<u16>,
    second_halves: Vec<Group>,
    codes: [Option<u16>; 256],
}

/// Formats that differ only in their opcodes.
struct Group {
    mask: u128,
    pattern: u128,
    opcode: Bits,
    formats: Vec<&'static Format>,
    encodings: OnceLock<Vec<OnceLock<Option<Box<Encoding>>>>>,
}

impl Index {
    pub fn of(isa: Isa) -> &'static Index {
        static ALL: [OnceLock<Box<Index>>; 2 * Sets::COUNT] = [const { OnceLock::new() }; 2 * Sets::COUNT];
        ALL[isa.number()].get_or_init(|| Box::new(Index::new(isa)))
    }

    fn new(isa: Isa) -> Index {
        let mut groups: Vec<Group> = Vec::new();
        for format in formats().filter(|format| isa.is(format.sets)) {
            let &Format { mask, pattern, opcode, .. } = format;
            match groups.iter_mut().find(|group| (group.mask, group.pattern, group.opcode) == (mask, pattern, opcode)) {
                Some(group) => group.formats.push(format),
                None => {
                    let (formats, encodings) = (vec![format], OnceLock::new());
                    groups.push(Group { mask, pattern, opcode, formats, encodings });
                }
            }
        }
        let (second_halves, mut groups): (Vec<Group>, Vec<Group>) =
            groups.into_iter().partition(|group| group.formats[0].form == Form::Second);
        groups.sort_by_key(|group| Reverse(group.mask.count_ones()));
        let (mut candidates, mut starts) = (Vec::new(), vec![0]);
        let tops: Vec<_> = groups.iter().map(|own| (own.mask as u32 >> TOP, own.pattern as u32 >> TOP)).collect();
        for top in 0..=u32::MAX >> TOP {
            candidates.extend((0..).zip(&tops).filter(|(_, (mask, pattern))| top & mask == *pattern).map(|own| own.0));
            starts.push(candidates.len() as u16);
        }
        Index {
            isa,
            candidates,
            starts,
            groups,
            second_halves,
            codes: std::array::from_fn(|raw| translate(isa, raw as u16)),
        }
    }

    #[inline(always)]
    fn candidates_for(&self, word: u32) -> impl Iterator<Item = &Group> {
        let top = (word >> TOP) as usize;
        let numbers = &self.candidates[self.starts[top].into()..self.starts[top + 1].into()];
        numbers.iter().map(|&number| &self.groups[usize::from(number)])
    }

    /// One of each group that an instruction may belong to, by its top bits alone.
    pub fn formats_for(&self, word: u32) -> impl Iterator<Item = &'static Format> {
        self.candidates_for(word).map(|group| group.formats[0])
    }

    /// The encoding that these bits are in.
    #[inline(always)]
    pub fn matching(&'static self, bits: u128) -> Option<&'static Encoding> {
        for group in self.candidates_for(bits as u32) {
            if let Some(encoding) = group.matching(self.isa, bits) {
                return Some(encoding);
            }
        }
        None
    }

    pub fn second_half(&'static self, bits: u128) -> Option<&'static Encoding> {
        self.second_halves.iter().find_map(|group| group.matching(self.isa, bits))
    }

    /// All encodings of a row, the shortest first.
    pub fn encodings(&'static self, row: &'static Row) -> Vec<&'static Encoding> {
        let mut found = Vec::new();
        for group in self.groups.iter().chain(&self.second_halves) {
            let formats = group.formats.iter().filter(|format| format.class == row.class);
            let opcodes = formats.filter_map(|format| Some(u32::from(row.opcode(self.isa)? + format.opcode_base)));
            let encodings = opcodes
                .filter(|&opcode| opcode <= group.opcode.largest())
                .filter_map(|opcode| group.encoding(self.isa, opcode));
            found.extend(encodings.filter(|encoding| std::ptr::eq(encoding.row, row)));
        }
        found.sort_by_key(|encoding| {
            (
                encoding.format.size,
                !encoding.is_spelled,
                encoding.format.form as u8,
                encoding.modifier(Modifier::Displacement).is_some(),
            )
        });
        found
    }

    /// See [`translate`].
    #[inline(always)]
    pub fn translate(&self, raw: u16) -> Option<u16> {
        self.codes.get(usize::from(raw)).map_or(Some(raw), |&code| code)
    }
}

impl Group {
    #[inline(always)]
    fn matching(&'static self, isa: Isa, bits: u128) -> Option<&'static Encoding> {
        if bits & self.mask == self.pattern { self.encoding(isa, self.opcode.get(bits)) } else { None }
    }

    #[inline(always)]
    fn encoding(&'static self, isa: Isa, opcode: u32) -> Option<&'static Encoding> {
        let known = self.encodings.get().and_then(|all| all[opcode as usize].get());
        known.map_or_else(|| self.work_out(isa, opcode), Option::as_deref)
    }

    #[cold]
    fn work_out(&'static self, isa: Isa, opcode: u32) -> Option<&'static Encoding> {
        let all = self.encodings.get_or_init(|| (0..=self.opcode.largest()).map(|_| OnceLock::new()).collect());
        let find = |&format: &&'static Format| {
            let own = (opcode as u16).checked_sub(format.opcode_base)?;
            let row = tables::rows_of(format.class).iter().find(|row| row.opcode(isa) == Some(own))?;
            carries(isa, format, row).then(|| Box::new(Encoding::new(isa, format, row, own)))
        };
        all[opcode as usize].get_or_init(|| self.formats.iter().find_map(find)).as_deref()
    }
}
