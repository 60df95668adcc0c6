//! What an instruction takes and touches. The field names are those of `gpudec disasm --format jsonl`.

use serde::Serialize;

/// The parts of one instruction. Those of a dual-issue pair are joined.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Details {
    /// The first word of its text.
    pub mnemonic: String,
    /// That of the other operation of a dual-issue pair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second_mnemonic: Option<String>,
    /// In the order of the text.
    pub operands: Vec<Operand>,
    /// Each register that it reads, named or not, such as `v3`, `exec_lo` or `scc`.
    pub reads: Vec<String>,
    /// Each register that it writes. One that is partly kept is among those read too.
    pub writes: Vec<String>,
    /// False if it may use more registers than those listed, since the encoding does not tell which.
    pub registers_known: bool,
}

/// One operand of an instruction.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Operand {
    /// As in the instruction's text.
    pub text: String,
    /// What it is.
    pub kind: OperandKind,
    /// How the instruction reads its bits, such as `f32`, `u16x2` or `mask`.
    #[serde(rename = "type")]
    pub data_type: String,
    /// Whether the instruction reads it.
    pub read: bool,
    /// Whether the instruction writes it.
    pub written: bool,
    /// Present if it is in registers.
    #[serde(flatten)]
    pub registers: Option<Registers>,
    /// For Intel: the first element that it takes in its first register, counted in its type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<u32>,
    /// For Intel: the vertical stride, the width and the horizontal stride, of which the text may lack the first two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<[Option<u8>; 3]>,
    /// The bits of a constant, or the number in the instruction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<i128>,
    /// Whether its sign is changed, after `abs`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub neg: bool,
    /// Whether its magnitude is taken.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub abs: bool,
}

/// What an [`Operand`] is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OperandKind {
    /// One register, or several in a row.
    Register,
    /// A value that has a short code, such as `1` or `0.5`.
    Constant,
    /// A value in a word of its own.
    Literal,
    /// A number in a field: an offset, a count, or a set of flags.
    Immediate,
    /// A direct branch's signed distance: in words for AMD, and in bytes for Intel.
    Target,
    /// It is not used.
    #[default]
    Off,
}

impl Details {
    /// Adds registers to those that it reads or writes.
    #[doc(hidden)]
    pub fn touch(&mut self, names: impl IntoIterator<Item = String>, is_read: bool, is_written: bool) {
        for name in names {
            for (list, is_meant) in [(&mut self.reads, is_read), (&mut self.writes, is_written)] {
                list.extend((is_meant && !list.contains(&name)).then(|| name.clone()));
            }
        }
    }
}

/// The registers of an [`Operand`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Registers {
    /// The letters before a register's number, such as `v` or `s`. For a register with a name of its own, `special`.
    pub file: &'static str,
    /// The first register's number, if it has one.
    pub first: Option<u32>,
    /// `None` if the encoding does not tell.
    pub count: Option<u32>,
    /// `low` or `high`, where the instruction chooses a half.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub half: Option<&'static str>,
}

impl Registers {
    #[doc(hidden)]
    pub fn one(file: &'static str, first: Option<u32>) -> Registers {
        Registers { file, first, count: Some(1), half: None }
    }
}
