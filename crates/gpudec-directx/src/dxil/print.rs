//! Instructions and constants in LLVM's text.

use std::cell::Cell;

use gpudec_core::{Details, OperandKind, Registers};
use gpudec_ir::float_value;
use rustc_hash::FxHashMap;

use super::bitcode::{
    Body, Instruction, Module, Operation, TypeId, TypeKind, ValueId, ValueKind, ValueScope, escaped, quoted,
};
use super::opcodes::{self, Opcode};
use crate::bytes::nth_word;

/// Constants may contain each other many times over, so the text of one has at most so many parts.
const PARTS: usize = 1 << 16;
const DEEPEST: u32 = 32;

const INTEGER_OPERATIONS: &str = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor";
const FLOAT_OPERATIONS: &str = "fadd fsub fmul - fdiv - frem";
const CASTS: &str = "trunc zext sext fptoui fptosi uitofp sitofp fptrunc fpext ptrtoint inttoptr bitcast addrspacecast";
const ORDERINGS: &str = "- unordered monotonic acquire release acq_rel seq_cst";

pub struct Printer<'a> {
    pub scope: ValueScope<'a>,
    body: Option<&'a Body>,
    /// The numbers of the values, and of the blocks, that have no names.
    slots: [FxHashMap<usize, usize>; 2],
}

fn float(bits: u64, ty: gpudec_ir::Type) -> String {
    let number = float_value(ty, bits);
    let short = format!("{number:.6e}");
    match short.split_once('e') {
        _ if ty.bits() == 16 => format!("0xH{bits:04X}"),
        Some((digits, exponent)) if short.parse() == Ok(number) => {
            format!("{digits}e{:+03}", exponent.parse().unwrap_or(0))
        }
        _ => format!("0x{:X}", number.to_bits()),
    }
}

pub fn alignment(field: u64) -> String {
    field.checked_sub(1).map_or(String::new(), |power| format!(", align {}", 1u64 << (power % 64)))
}

/// The operation of DXIL that an instruction calls, if it is known.
pub fn opcode_of(scope: ValueScope, instruction: &Instruction) -> Option<&'static Opcode> {
    let (Operation::Call { .. }, [(callee, _), (number, _), ..]) =
        (&instruction.operation, instruction.operands.as_slice())
    else {
        return None;
    };
    if !scope.get(*callee)?.name.starts_with(b"dx.op.") {
        return None;
    }
    opcodes::numbered(scope.bits(*number)?)
}

impl<'a> Printer<'a> {
    pub fn new(module: &'a Module, body: Option<&'a Body>) -> Printer<'a> {
        let (scope, mut slots, mut numbers) = (module.scope(body), [FxHashMap::default(), FxHashMap::default()], 0..);
        let is_unnamed = |&id: &ValueId| scope.get(id).is_some_and(|value| value.name.is_empty());
        if let Some(body) = body {
            let parameters = body
                .values
                .iter()
                .take(module.signature(module.values[body.function].ty).map_or(0, |parts| parts.len() - 1));
            slots[0].extend((module.values.len()..).take(parameters.len()).filter(is_unnamed).zip(&mut numbers));
            for (block, range) in body.blocks.iter().enumerate() {
                slots[1].extend(body.block_names[block].is_empty().then_some(block).into_iter().zip(&mut numbers));
                slots[0].extend(
                    body.instructions[range.clone()]
                        .iter()
                        .filter_map(|own| own.result)
                        .filter(is_unnamed)
                        .zip(&mut numbers),
                );
            }
        }
        Printer { scope, body, slots }
    }

    pub fn ty(&self, id: TypeId) -> &'a str {
        &self.scope.module.types[id].text
    }

    /// Without its `%`.
    pub fn label(&self, block: usize) -> String {
        self.slots[1]
            .get(&block)
            .map_or_else(|| self.body.map_or(String::new(), |body| quoted(&body.block_names[block])), usize::to_string)
    }

    fn number(&self, ty: TypeId, bits: u64) -> String {
        match self.scope.module.types.scalar(ty) {
            Some(gpudec_ir::Type::BOOL) => (bits != 0).to_string(),
            Some(ty) if ty.is_float() => float(bits, ty),
            Some(ty) => ty.signed(bits).to_string(),
            None if matches!(self.scope.module.types[ty].kind, TypeKind::Pointer(..)) => "null".to_owned(),
            None => "zeroinitializer".to_owned(),
        }
    }

    pub fn value(&self, id: ValueId) -> String {
        self.nested(id, 0, &Cell::new(PARTS))
    }

    pub fn typed(&self, &(id, ty): &(ValueId, TypeId)) -> String {
        let is_metadata = self.scope.module.types[ty].kind == TypeKind::Other;
        format!("{} {}", self.ty(ty), if is_metadata { "!{}".to_owned() } else { self.value(id) })
    }

    fn nested(&self, id: ValueId, depth: u32, fuel: &Cell<usize>) -> String {
        let value = match self.scope.get(id) {
            Some(value) if depth < DEEPEST && fuel.get() > 0 => value,
            _ => return "<invalid>".to_owned(),
        };
        let types = &self.scope.module.types;
        let spend = |count: usize| fuel.set(fuel.get().saturating_sub(count));
        let typed = |id: ValueId| {
            format!("{} {}", self.scope.get(id).map_or("", |value| self.ty(value.ty)), self.nested(id, depth + 1, fuel))
        };
        let list = |items: Vec<String>| match types[value.ty].kind {
            TypeKind::Struct(_) => format!("{{ {} }}", items.join(", ")),
            TypeKind::Vector(..) => format!("<{}>", items.join(", ")),
            _ => format!("[{}]", items.join(", ")),
        };
        spend(1);
        match &value.kind {
            ValueKind::Variable { .. } | ValueKind::Function if value.name.is_empty() => format!("@{id}"),
            ValueKind::Variable { .. } | ValueKind::Function => format!("@{}", quoted(&value.name)),
            ValueKind::Local => {
                format!("%{}", self.slots[0].get(&id).map_or_else(|| quoted(&value.name), usize::to_string))
            }
            ValueKind::Undefined => "undef".to_owned(),
            ValueKind::Zero => self.number(value.ty, 0),
            ValueKind::Bits(bits) => self.number(value.ty, *bits),
            ValueKind::Aggregate(parts) => list(parts.iter().take(fuel.get()).map(|&part| typed(part)).collect()),
            ValueKind::Data(elements) => {
                spend(elements.len());
                match types.part(value.ty, Some(0)).unwrap_or(value.ty) {
                    ty if types[ty].kind == TypeKind::Int(8) => {
                        format!("c\"{}\"", escaped(&elements.iter().map(|&byte| byte as u8).collect::<Vec<_>>()))
                    }
                    ty => list(
                        elements.iter().map(|&bits| format!("{} {}", self.ty(ty), self.number(ty, bits))).collect(),
                    ),
                }
            }
            ValueKind::Expression(inner) => {
                let operands = inner
                    .operands
                    .iter()
                    .take(fuel.get())
                    .map(|operand| typed(operand.0))
                    .collect::<Vec<_>>()
                    .join(", ");
                match inner.operation {
                    Operation::Cast(_) => format!("{} ({operands} to {})", self.head(inner), self.ty(inner.ty)),
                    _ => format!("{} ({}, {operands})", self.head(inner), self.pointee(inner.operands[0].1)),
                }
            }
        }
    }

    pub fn pointee(&self, pointer: TypeId) -> &'a str {
        self.scope.module.types.part(pointer, None).map_or("", |ty| self.ty(ty))
    }

    /// The mnemonic and its flags.
    pub fn head(&self, instruction: &Instruction) -> String {
        let flags = |words: &str| {
            let set = words
                .split(' ')
                .enumerate()
                .filter(|(bit, word)| instruction.flags >> bit & 1 == 1 && !word.is_empty());
            set.map(|(_, word)| format!(" {word}")).collect::<String>()
        };
        let float_flags = || flags(if instruction.flags & 1 == 1 { "fast" } else { " nnan ninf nsz arcp" });
        let word = |words: &str, number: u64| nth_word(words, number as u32);
        let is_float = instruction
            .operands
            .first()
            .is_some_and(|first| self.scope.module.types.scalar(first.1).is_some_and(|ty| ty.is_float()));
        match instruction.operation {
            Operation::Binary(op) if is_float => word(FLOAT_OPERATIONS, op) + &float_flags(),
            Operation::Binary(op) => {
                word(INTEGER_OPERATIONS, op) + &flags(if matches!(op, 0..=2 | 7) { "nuw nsw" } else { "exact" })
            }
            Operation::Compare(test @ 32..) => {
                format!("icmp {}", word("eq ne ugt uge ult ule sgt sge slt sle", test - 32))
            }
            Operation::Compare(test) => format!(
                "fcmp{} {}",
                float_flags(),
                word("false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true", test)
            ),
            Operation::Cast(cast) => word(CASTS, cast),
            Operation::Offset { is_inside } => format!("getelementptr{}", if is_inside { " inbounds" } else { "" }),
            Operation::Load { .. } => format!("load{}", flags("volatile")),
            Operation::Store { .. } => format!("store{}", flags("volatile")),
            Operation::Update { op, .. } => {
                format!("atomicrmw{} {}", flags("volatile"), word("xchg add sub and nand or xor max min umax umin", op))
            }
            Operation::Exchange { .. } => format!("cmpxchg{}", flags("volatile")),
            Operation::Call { is_tail } => format!("{}call", if is_tail { "tail " } else { "" }),
            Operation::Select => "select".to_owned(),
            Operation::ExtractElement => "extractelement".to_owned(),
            Operation::InsertElement => "insertelement".to_owned(),
            Operation::Shuffle => "shufflevector".to_owned(),
            Operation::Extract(_) => "extractvalue".to_owned(),
            Operation::Insert(_) => "insertvalue".to_owned(),
            Operation::Phi => "phi".to_owned(),
            Operation::Allocate { .. } => "alloca".to_owned(),
            Operation::Return => "ret".to_owned(),
            Operation::Branch => "br".to_owned(),
            Operation::Switch => "switch".to_owned(),
            Operation::Unreachable => "unreachable".to_owned(),
        }
    }

    /// Without its attachments.
    pub fn instruction(&self, instruction: &Instruction) -> String {
        let Instruction { operands, blocks, ty, .. } = instruction;
        let typed =
            |operands: &[(ValueId, TypeId)]| operands.iter().map(|operand| self.typed(operand)).collect::<Vec<_>>();
        let (all, label) = (|| typed(operands).join(", "), |&block: &usize| format!("label %{}", self.label(block)));
        let ordering = |&number: &u64| nth_word(ORDERINGS, number as u32);
        let rest = match &instruction.operation {
            Operation::Binary(_) | Operation::Compare(_) => {
                format!("{}, {}", self.typed(&operands[0]), self.value(operands[1].0))
            }
            Operation::Cast(_) => format!("{} to {}", all(), self.ty(*ty)),
            Operation::Offset { .. } => format!("{}, {}", self.pointee(operands[0].1), all()),
            Operation::Extract(indices) | Operation::Insert(indices) => {
                indices.iter().fold(all(), |text, index| format!("{text}, {index}"))
            }
            Operation::Phi => {
                let pairs = operands
                    .iter()
                    .zip(blocks)
                    .map(|(operand, &block)| format!("[ {}, %{} ]", self.value(operand.0), self.label(block)));
                format!("{} {}", self.ty(*ty), pairs.collect::<Vec<_>>().join(", "))
            }
            Operation::Call { .. } => {
                format!("{} {}({})", self.ty(*ty), self.value(operands[0].0), typed(&operands[1..]).join(", "))
            }
            Operation::Allocate { alignment: field } if self.scope.bits(operands[0].0) == Some(1) => {
                self.pointee(*ty).to_owned() + &alignment(*field)
            }
            Operation::Allocate { alignment: field } => {
                format!("{}, {}{}", self.pointee(*ty), all(), alignment(*field))
            }
            Operation::Load { alignment: field } => format!("{}, {}{}", self.ty(*ty), all(), alignment(*field)),
            Operation::Store { alignment: field } => {
                format!("{}, {}{}", self.typed(&operands[1]), self.typed(&operands[0]), alignment(*field))
            }
            Operation::Update { ordering: own, .. } => format!("{} {}", all(), ordering(own)),
            Operation::Exchange { orderings } => format!("{} {}", all(), orderings.each_ref().map(ordering).join(" ")),
            Operation::Return if operands.is_empty() => "void".to_owned(),
            Operation::Branch => {
                typed(operands).into_iter().chain(blocks.iter().map(label)).collect::<Vec<_>>().join(", ")
            }
            Operation::Switch => {
                let cases = operands
                    .iter()
                    .zip(blocks)
                    .skip(1)
                    .map(|(case, block)| format!("    {}, {}\n", self.typed(case), label(block)));
                format!("{}, {} [\n{}  ]", self.typed(&operands[0]), label(&blocks[0]), cases.collect::<String>())
            }
            _ => all(),
        };
        let result = instruction.result.map_or(String::new(), |id| format!("{} = ", self.value(id)));
        format!("{result}{} {rest}", self.head(instruction)).trim_end().to_owned()
    }

    pub fn details(&self, instruction: &Instruction) -> Details {
        let mut details = Details::default();
        (details.mnemonic, details.registers_known) =
            (self.head(instruction).trim_start_matches("tail ").split(' ').take(1).collect(), true);
        let results = instruction.result.map(|id| ((id, instruction.ty), true));
        for ((id, ty), is_result) in
            results.into_iter().chain(instruction.operands.iter().map(|&operand| (operand, false)))
        {
            let mut part = gpudec_core::Operand::default();
            (part.text, part.data_type, part.read, part.written) =
                (self.value(id), self.ty(ty).to_owned(), !is_result, is_result);
            (part.kind, part.value) = (OperandKind::Literal, self.scope.bits(id).map(i128::from));
            match self.scope.get(id).map(|value| &value.kind) {
                Some(ValueKind::Local) => {
                    (part.kind, part.registers) = (
                        OperandKind::Register,
                        Some(Registers::one("%", self.slots[0].get(&id).map(|&slot| slot as u32))),
                    );
                    details.touch([part.text.clone()], part.read, part.written);
                }
                Some(ValueKind::Undefined) => part.kind = OperandKind::Off,
                _ => {}
            }
            details.operands.push(part);
        }
        details
    }
}
