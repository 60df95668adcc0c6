//! Instructions in LLVM's syntax.

use std::fmt::{self, Display, Formatter};

use super::formats::Form;
use super::registers::{inline_code, inline_text, register_name};
use super::{Class, DataType, Decoded, Instruction, Modifier, Operand, OperandKind, Slot, Traits};

impl Display for Decoded {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Decoded::Valid(instruction) => instruction.fmt(f),
            Decoded::Word(word) => write!(f, ".long {word:#010x}"),
            Decoded::Byte(byte) => write!(f, ".byte {byte:#04x}"),
        }
    }
}

impl Instruction {
    fn suffix(&self) -> &'static str {
        let is_bare = match self.format.form {
            Form::Short => self.row.traits.contains(Traits::ONE_FORM) || self.operands.is_empty(),
            Form::Sdwa | Form::Dpp => self.row.class == Class::Vopc || self.operands.is_empty(),
            _ => self.operands.is_empty(),
        };
        Form::SUFFIXES.iter().find(|entry| entry.0 == self.format.form && !is_bare).map_or("", |entry| entry.1)
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.row.name, self.suffix())?;
        let mut separator = " ";
        for operand in &self.operands {
            let text = operand_text(operand, self.row.class);
            if !text.is_empty() {
                write!(f, "{separator}{text}")?;
            }
            separator = if self.row.class == Class::Exp && operand.slot == Slot::Imm { " " } else { ", " };
        }
        let mut modifiers: Vec<Modifier> = self.format.modifiers.iter().map(|entry| entry.0).collect();
        // The store from local memory has `lds` as part of its syntax, before the cache bits.
        if self.row.class == Class::Mubuf && !self.row.has(Slot::Address) {
            modifiers.sort_by_key(|modifier| matches!(modifier, Modifier::Glc | Modifier::Slc));
        }
        let texts = modifiers.into_iter().filter_map(|modifier| modifier.text(self.modifier(modifier)));
        texts.filter(|text| !text.is_empty()).try_for_each(|text| write!(f, " {text}"))
    }
}

fn operand_text(operand: &Operand, class: Class) -> String {
    let mut text = match operand.kind {
        OperandKind::Registers { first, count } => register_name(first, count),
        OperandKind::Inline(code) => inline_text(code, operand.ty).unwrap_or_default(),
        OperandKind::Literal(bits) => literal_text(operand, bits, class),
        OperandKind::Number(notation, value) => notation.text(value).unwrap_or_default(),
        OperandKind::Off => "off".to_owned(),
    };
    if operand.abs {
        text = format!("|{text}|");
    }
    if operand.neg {
        // A minus sign would become part of a constant.
        text = if operand.constant().is_some() && !operand.abs { format!("neg({text})") } else { format!("-{text}") };
    }
    if operand.sext { format!("sext({text})") } else { text }
}

fn literal_text(operand: &Operand, bits: u32, class: Class) -> String {
    let value = match operand.ty {
        DataType::F64 => u64::from(bits) << 32,
        _ => bits.into(),
    };
    match inline_code(value, operand.ty) {
        Some(code) if operand.slot == Slot::Constant && class == Class::Sopk => {
            inline_text(code, operand.ty).unwrap_or_default()
        }
        Some(_) if operand.slot != Slot::Constant => format!("lit({bits:#x})"),
        _ => format!("{bits:#x}"),
    }
}
