//! Builds one function: its blocks, its registers, and its accesses to variables.

use std::ops::{Deref, DerefMut};

use gpudec_ir::rules::RuleSet;
use gpudec_ir::shader::{Interface, Kind, Use, Variable, VariableId};
use gpudec_ir::{Access, Call};
use gpudec_ir::{Block, Builder, Cursor, Function, Op, Signature, Type, Value};

/// No further subroutine is written out after so many instructions.
const MOST_STEPS: usize = 1 << 18;
const DEEPEST_CALL: usize = 32;

/// Why an instruction is a gap.
pub type Outcome<T = ()> = Result<T, &'static str>;

pub const MALFORMED: &str = "its operands are not what it takes";
pub const UNDECLARED: &str = "what it accesses is not declared";

/// A kind of register, as the lifter numbers them, and a number in it.
pub type Register = (u8, u32);

/// A byte in what a reference names.
#[derive(Clone, Copy, PartialEq)]
pub struct VariableAddress {
    pub reference: Value,
    pub offset: Value,
}

pub struct Emitter<'a> {
    code: Cursor<'a, Register>,
    pub interface: &'a mut Interface,
    /// The instruction is in a loop, which lanes may leave at different times.
    pub is_in_loop: bool,
    /// How many accesses in loops so far rely on an index that all lanes agree on.
    pub uniform_accesses: usize,
    steps: usize,
    /// The subroutines that are being written.
    calls: Vec<usize>,
}

/// Makes a function from what `write` emits.
pub fn function(name: &str, interface: &mut Interface, rules: &RuleSet, write: impl FnOnce(&mut Emitter)) -> Function {
    let mut function = Function::new(Signature { name: name.to_owned(), ..Signature::default() });
    let mut emitter = Emitter {
        code: Cursor::new(Builder::new(&mut function, rules)),
        interface,
        is_in_loop: false,
        uniform_accesses: 0,
        steps: 0,
        calls: Vec::new(),
    };
    write(&mut emitter);
    emitter.code.finish();
    function
}

impl Emitter<'_> {
    /// Starts on an instruction.
    pub fn step(&mut self, origin: u64) {
        (self.code.origin, self.steps) = (origin, self.steps + 1);
    }

    /// Runs `write` between a call and the block that its returns go to.
    pub fn subroutine<Lifter>(
        lifter: &mut Lifter,
        callee: usize,
        emitter: fn(&mut Lifter) -> &mut Self,
        write: impl FnOnce(&mut Lifter, Block),
    ) -> Outcome {
        let this = emitter(lifter);
        if this.calls.len() >= DEEPEST_CALL || this.calls.contains(&callee) || this.steps >= MOST_STEPS {
            return Err("its calls are recursive, or too many to write out");
        }
        this.calls.push(callee);
        let exit = this.add_block();
        write(lifter, exit);
        let this = emitter(lifter);
        this.calls.pop();
        this.jump(exit);
        this.enter(exit);
        Ok(())
    }

    /// What `write` emits happens only if a condition holds.
    pub fn when(&mut self, condition: Value, write: impl FnOnce(&mut Self)) {
        if let Some(truth) = self.as_constant(condition) {
            return if truth == 1 {
                write(self)
            };
        }
        let (skips, after) = (self.not(condition), self.add_block());
        self.jump_if(skips, after);
        write(self);
        self.jump(after);
        self.enter(after);
    }

    /// Whether a value is a reference into a resource that is chosen by an index on which all lanes must agree.
    fn needs_uniform_index(&self, value: Value) -> bool {
        let root = &self[self.path_of(value).last().unwrap_or(value)];
        let (Op::Variable(_) | Op::FromHeap(_), &[index]) = (root.op, root.args.as_slice()) else {
            return false;
        };
        self.as_constant(index).is_none() && self[index].op != Op::NonUniform
    }

    /// Any operation, pinned or pure.
    pub fn make(&mut self, op: impl Into<Op>, ty: Type, args: &[Value]) -> Value {
        let stays = self.is_in_loop && args.iter().any(|&arg| self.needs_uniform_index(arg));
        let op = match op.into() {
            Op::Read if stays => Op::Load(Access::Plain),
            Op::Builtin(call) if stays && !Op::from(call.builtin).is_pinned() => Op::Builtin(Call { stays, ..call }),
            op => op,
        };
        self.uniform_accesses += usize::from(stays);
        self.emit(op, ty, args)
    }

    pub fn effect(&mut self, op: impl Into<Op>, args: &[Value]) {
        self.make(op, Type::VOID, args);
    }

    pub fn int(&mut self, number: u32) -> Value {
        self.constant(Type::I32, number.into())
    }

    /// `index * scale + constant`.
    pub fn scaled(&mut self, index: Value, scale: u32, constant: u32) -> Value {
        let product = self.apply_constant(Op::Mul, index, scale.into());
        self.apply_constant(Op::Add, product, constant.into())
    }

    pub fn gap(&mut self, name: &str, cause: &str, ty: Type) -> Value {
        let note = self.signature.note(name, cause);
        self.make(Op::Gap { note, unmasked: false }, ty, &[])
    }

    /// A gap only if it is used.
    pub fn unknown(&mut self, name: &str, cause: &str, ty: Type) -> Value {
        let note = self.signature.note(name, cause);
        self.build(Op::Opaque(note), ty, &[])
    }

    /// The mark covers all that the value is computed from.
    pub fn precise(&mut self, value: Value) -> Value {
        if self.interface.is_strict || matches!(self[value].op, Op::Const(_) | Op::Undef) {
            return value;
        }
        self.apply(Op::Precise, &[value])
    }

    pub fn without_precise(&mut self, value: Value) -> Value {
        let bits = self.as_unary(Op::Bitcast, value).unwrap_or(value);
        let Some(unmarked) = self.as_unary(Op::Precise, bits) else { return value };
        let ty = self[value].ty;
        self.bitcast(ty, unmarked)
    }

    pub fn variable(&mut self, id: VariableId) -> Value {
        self.reference(Op::Variable(id), &[])
    }

    pub fn variable_of(&self, reference: Value) -> Outcome<&Variable> {
        self.interface.variable_of(self, reference).ok_or(MALFORMED)
    }

    pub fn at(&mut self, reference: Value, offset: u32) -> VariableAddress {
        VariableAddress { reference, offset: self.int(offset) }
    }

    pub fn moved(&mut self, address: VariableAddress, distance: u32) -> VariableAddress {
        VariableAddress { offset: self.apply_constant(Op::Add, address.offset, distance.into()), ..address }
    }

    pub fn place(&mut self, VariableAddress { reference, offset }: VariableAddress) -> Value {
        self.reference(Op::At, &[reference, offset])
    }

    pub fn load(&mut self, address: VariableAddress, ty: Type) -> Value {
        let is_fixed = |variable: &Variable| variable.usage == Use::Read && variable.kind != Kind::Private;
        let op =
            if self.variable_of(address.reference).is_ok_and(is_fixed) { Op::Read } else { Op::Load(Access::Plain) };
        let place = self.place(address);
        self.make(op, ty, &[place])
    }

    pub fn store(&mut self, address: VariableAddress, value: Value) {
        let place = self.place(address);
        self.make(Op::Store(Access::Plain), Type::VOID, &[place, value]);
    }
}

impl<'a> Deref for Emitter<'a> {
    type Target = Cursor<'a, Register>;

    fn deref(&self) -> &Self::Target {
        &self.code
    }
}

impl DerefMut for Emitter<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.code
    }
}
