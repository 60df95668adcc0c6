//! A short cut from bits to text for the instructions that make up most code: registers and constants, with signs and
//! with modifiers that nothing restricts. It skips building an [`Instruction`](super::Instruction), and declines whatever
//! is in doubt.

mod spellings;
mod template;

use gpudec_core::Store;
use rustc_hash::FxHashMap;

use self::template::{Outline, Template, may_be_plain};
use super::encoding::Encoding;
use super::formats::Format;
use super::index::{Index, TOP};
use super::{Isa, leading_bits};

/// A template's number, or one of the two marks.
#[derive(Clone, Copy, PartialEq)]
struct Choice {
    number: u16,
    outline: Outline,
}

const NOT_MET: Choice = Choice { number: u16::MAX, outline: Outline::NONE };
const NOT_PLAIN: Choice = Choice { number: u16::MAX - 1, ..NOT_MET };

/// Writes the plain instructions of one instruction set. It takes few branches that depend on them, which are hard to predict.
pub struct PlainWriter {
    index: &'static Index,
    /// By the [`TOP`] bits.
    families: Box<[Family; 1 << (32 - TOP)]>,
    /// For each opcode, the template that it last had.
    places: Vec<Choice>,
    templates: Vec<Template>,
    /// By the address of the encoding.
    choices: FxHashMap<usize, Choice>,
}

/// The instructions that have the same top bits. The place of one is `start + (word >> shift & mask)`.
#[derive(Clone, Copy, Default)]
struct Family {
    start: u32,
    mask: u16,
    shift: u8,
    /// Without a literal. With it here, the next instruction need not wait for this one's encoding.
    size: u8,
}

impl PlainWriter {
    pub fn new(isa: Isa) -> PlainWriter {
        PlainWriter {
            index: Index::of(isa),
            families: Box::new([Family::default(); _]),
            places: vec![NOT_MET],
            templates: Vec::with_capacity(256),
            choices: FxHashMap::default(),
        }
    }

    /// Writes instructions up to the first that it declines, as it does the last few, and returns the code from that on.
    /// The code ends at `end_address`. `may_write_scalars` false declines those that do.
    #[inline(never)]
    pub fn write_run<'a>(
        &mut self,
        mut code: &'a [u8],
        end_address: u64,
        may_write_scalars: bool,
        out: &mut Store,
    ) -> &'a [u8] {
        while let Some(bytes) = code.first_chunk::<12>() {
            let word = u32::from_le_bytes(bytes.as_chunks().0[0]);
            let family = self.families[(word >> TOP) as usize];
            let choice = self.places[family.place(word)];
            match self.templates.get(usize::from(choice.number)) {
                Some(template) if may_write_scalars | !choice.outline.writes_scalars => {
                    let address = end_address.wrapping_sub(code.len() as u64);
                    if let Some(size) = template.write(choice.outline, address, family.size, bytes, out) {
                        code = &code[size.into()..];
                    } else if !self.change_format(code) {
                        break;
                    }
                }
                None if choice == NOT_MET => self.learn(word),
                _ => break,
            }
        }
        code
    }

    /// The forms with an extension word are left out. The operand that announces one is not plain.
    #[cold]
    fn learn(&mut self, word: u32) {
        let formats = || self.index.formats_for(word).filter(|format| may_be_plain(format));
        let key = formats().fold(0, |key, format| key | format.mask | format.opcode.mask()) as u32;
        let family = &mut self.families[(word >> TOP) as usize];
        if family.start == 0 {
            let lower = key % (1 << TOP);
            let (shift, size) = (lower.trailing_zeros() % 32, formats().next().map_or(0, |format| format.size));
            *family =
                Family { start: self.places.len() as u32, mask: (lower >> shift) as u16, shift: shift as u8, size };
            self.places.resize(self.places.len() + usize::from(family.mask) + 1, NOT_MET);
        }
        let family = *family;
        self.places[family.place(word)] = self.choose((word & key).into(), family);
    }

    /// One opcode may have several formats, such as an access with and without a scalar base. Returns whether this
    /// instruction has another than the last, and a plain one.
    #[cold]
    fn change_format(&mut self, bytes: &[u8]) -> bool {
        let bits = leading_bits(bytes);
        let family = self.families[(bits as u32 >> TOP) as usize];
        let choice = self.choose(bits, family);
        choice != NOT_PLAIN && std::mem::replace(&mut self.places[family.place(bits as u32)], choice) != choice
    }

    fn choose(&mut self, bits: u128, family: Family) -> Choice {
        // The scales of a matrix product are an instruction of their own unless the product follows.
        let may_go_on = |format: &Format| format.mask >> 64 != 0 && ((bits ^ format.pattern) & format.mask) as u32 == 0;
        let Some(encoding) = self.index.matching(bits) else { return NOT_PLAIN };
        if encoding.format.size != family.size || self.index.formats_for(bits as u32).any(may_go_on) {
            return NOT_PLAIN;
        }
        *self.choices.entry(std::ptr::from_ref::<Encoding>(encoding).addr()).or_insert_with(|| {
            Template::of(encoding).map_or(NOT_PLAIN, |template| {
                let choice = Choice { number: self.templates.len() as u16, outline: template.outline() };
                self.templates.push(template);
                choice
            })
        })
    }
}

impl Family {
    #[inline(always)]
    fn place(self, word: u32) -> usize {
        self.start as usize + usize::from((word >> self.shift) as u16 & self.mask)
    }
}

#[test]
fn usual_instructions_take_the_short_cut() {
    for gpu in ["gfx900", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1200"] {
        let isa = crate::Gpu::named(gpu).unwrap().isa();
        for line in ["s_mov_b32 s1, 0x1234", "v_fma_f32 v1, -v2, s3, 1.0", "v_pk_add_f16 v1, v2, v3 op_sel:[0,1]"] {
            let code = [super::assemble(isa, line, None).unwrap().bytes, vec![0; 11]].concat();
            let rest = PlainWriter::new(isa).write_run(&code, 0x100, true, &mut Store::default());
            assert_eq!(rest.len(), 11, "{line} on {gpu}");
        }
    }
}
