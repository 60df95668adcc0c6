//! A platform's instructions, by their opcodes and by their names.

use std::sync::OnceLock;

use super::field::{Field, codes};
use super::forms::{self, Form};
use super::opcodes::{MATH, OpcodeShape, ROWS, Row, SYNC, Subfunction, UNITS};
use crate::Platform;

/// The instructions of one platform.
pub struct Isa {
    pub platform: Platform,
    by_opcode: Vec<Option<Opcode>>,
}

pub(super) struct Opcode {
    pub(super) row: &'static Row,
    pub(super) suffix: Field,
    /// By the number in that field.
    pub(super) variants: Vec<Option<Variant>>,
}

pub(super) struct Variant {
    pub(super) mnemonic: String,
    function: Option<&'static Subfunction>,
    form: OnceLock<Box<Form>>,
}

impl Opcode {
    fn new(platform: Platform, row: &'static Row) -> Opcode {
        let suffix = forms::suffix_field(platform, row);
        let functions = match row.shape {
            OpcodeShape::Math => MATH,
            OpcodeShape::Sync => SYNC,
            _ => UNITS,
        };
        let depths = codes::<u8>("0-1", if platform == Platform::XeHpc { "- 2 4 8" } else { "1 2 4 8" });
        let variant = |code: u32| {
            let function = || functions.iter().find(|own| u32::from(own.code) == code && own.exists_on(platform));
            let (name, function) = match row.shape {
                _ if suffix.is_empty() || row.takes_branch_control() => (["", ".b"][code as usize].to_owned(), None),
                OpcodeShape::TruthTable => (format!(".0x{code:02X}"), None),
                OpcodeShape::Systolic => (format!(".{}x{}", depths.get((code / 8).into())?, code % 8 + 1), None),
                _ => (format!(".{}", function()?.name), function()),
            };
            Some(Variant { mnemonic: row.name.to_owned() + &name, function, form: OnceLock::new() })
        };
        Opcode { row, variants: (0..1 << suffix.width()).map(variant).collect(), suffix }
    }

    #[inline]
    pub(super) fn form(&'static self, platform: Platform, code: usize) -> Option<&'static Form> {
        let Variant { mnemonic, function, form } = self.variants.get(code)?.as_ref()?;
        Some(form.get_or_init(|| Box::new(Form::new(platform, self.row, code as u8, *function, mnemonic))))
    }
}

impl Isa {
    pub fn of(platform: Platform) -> &'static Isa {
        static ALL: [OnceLock<Isa>; 8] = [const { OnceLock::new() }; 8];
        ALL[platform as usize].get_or_init(|| {
            let opcode = |code: u8| ROWS.iter().find(|row| row.opcode(platform) == Some(code));
            Isa { platform, by_opcode: (0..128).map(|code| Some(Opcode::new(platform, opcode(code)?))).collect() }
        })
    }

    #[inline]
    pub(super) fn opcode_of(&'static self, bits: u128) -> Option<&'static Opcode> {
        self.by_opcode[bits as usize % 128].as_ref()
    }

    /// By a mnemonic without its suffix.
    pub(super) fn opcode_named(&'static self, name: &str) -> Option<&'static Opcode> {
        self.by_opcode.iter().flatten().find(|opcode| opcode.row.name.eq_ignore_ascii_case(name))
    }

    pub(super) fn form_named(&'static self, mnemonic: &str) -> Option<&'static Form> {
        let opcode = self.opcode_named(mnemonic.split('.').next()?)?;
        let is_meant = |variant: &Variant| variant.mnemonic.eq_ignore_ascii_case(mnemonic);
        opcode.form(self.platform, opcode.variants.iter().position(|variant| variant.as_ref().is_some_and(is_meant))?)
    }

    /// Each mnemonic, with its suffix.
    pub fn mnemonics(&'static self) -> impl Iterator<Item = &'static str> {
        self.by_opcode
            .iter()
            .flatten()
            .flat_map(|opcode| opcode.variants.iter().flatten())
            .map(|variant| &*variant.mnemonic)
    }
}
