//! Values, and the instructions that compute them.

use super::types::TypeId;

/// The module's values come first, and then those of one function.
pub type ValueId = usize;

pub enum ValueKind {
    Variable {
        is_constant: bool,
        initial: Option<ValueId>,
        alignment: u64,
    },
    Function,
    /// A parameter, or the result of an instruction.
    Local,
    Zero,
    Undefined,
    Bits(u64),
    Aggregate(Vec<ValueId>),
    /// The bits of each element.
    Data(Vec<u64>),
    Expression(Box<Instruction>),
}

pub struct Value {
    pub ty: TypeId,
    pub kind: ValueKind,
    pub name: Vec<u8>,
}

/// The numbers are LLVM's. An alignment is one more than its logarithm, or zero.
#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    Binary(u64),
    Compare(u64),
    Cast(u64),
    Offset {
        is_inside: bool,
    },
    Select,
    ExtractElement,
    InsertElement,
    Shuffle,
    Extract(Vec<u64>),
    Insert(Vec<u64>),
    Phi,
    /// The callee is the first operand.
    Call {
        is_tail: bool,
    },
    Allocate {
        alignment: u64,
    },
    Load {
        alignment: u64,
    },
    /// The pointer is the first operand.
    Store {
        alignment: u64,
    },
    Update {
        op: u64,
        ordering: u64,
    },
    Exchange {
        orderings: [u64; 2],
    },
    Return,
    Branch,
    /// Its first target is the default.
    Switch,
    Unreachable,
}

pub struct Instruction {
    pub operation: Operation,
    pub ty: TypeId,
    pub operands: Vec<(ValueId, TypeId)>,
    /// The blocks that it goes to, or that a phi's operands come from.
    pub blocks: Vec<usize>,
    /// What arithmetic may assume, or whether an access is volatile.
    pub flags: u64,
    pub result: Option<ValueId>,
    /// Kinds of metadata, each with its item.
    pub attachments: Vec<[u64; 2]>,
}

impl Instruction {
    pub(super) fn new(operation: Operation, ty: TypeId, operands: Vec<(ValueId, TypeId)>) -> Instruction {
        Instruction { operation, ty, operands, blocks: Vec::new(), flags: 0, result: None, attachments: Vec::new() }
    }

    pub fn ends_block(&self) -> bool {
        matches!(self.operation, Operation::Return | Operation::Branch | Operation::Switch | Operation::Unreachable)
    }
}
