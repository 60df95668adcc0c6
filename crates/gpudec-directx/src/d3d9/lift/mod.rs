//! From the bytecode of Direct3D 9 to the IR. Each lane of a register is a variable, and most hold floats.

mod arrays;
mod constants;
mod declarations;
mod declared;
mod indices;
mod operands;
mod operations;

use std::collections::{BTreeMap, BTreeSet};

use std::sync::LazyLock;

use gpudec_ir::Traits;
use gpudec_ir::passes::simplify;
use gpudec_ir::rules::{Phase, RuleSet, Rules};
use gpudec_ir::shader::{Interface, Range, Shader};
use gpudec_ir::{Block, Function, Math, Op, Terminator, Type, Value};

use self::arrays::REGISTERS;
use self::declarations::read_by;
use self::declared::{Declared, Indexed};
use super::Code;
use super::decode::{File, Instruction, Modifier};
use crate::lift::emitter::{self, Emitter, MALFORMED, Outcome, Register};
use crate::lift::nesting::{Blocks, Nest};
use crate::{Lifted, Profile, Stage};

/// Kinds of register besides the files: the rounds that a loop has done, and what `aL` was before it.
const ROUNDS: u8 = 64;
const OUTER_COUNTER: u8 = 65;
const COUNTER: Register = (File::Counter as u8, 0);

/// What is made of an index.
#[derive(Clone, Copy, PartialEq)]
enum Indexing {
    /// A gap that takes it and the base, since the arrays are not declared yet.
    Surveyed,
    /// An integer, for which an input may be declared as one.
    FromIntegers,
    Rounded,
}

struct Lifter<'a, 'b> {
    e: &'a mut Emitter<'b>,
    code: &'a Code<'a>,
    declared: &'a Declared,
    indexing: Indexing,
    /// The instruction that is being lifted.
    position: usize,
    /// The results of an instruction, which the one that is paired with it must not see.
    waiting: Vec<(Register, Value)>,
}

impl Code<'_> {
    pub fn interface(&self) -> Interface {
        self.with_declarations(&self.survey()).0
    }

    /// The range of each index of constants.
    fn survey(&self) -> BTreeMap<Indexed, Range> {
        let mut indices = BTreeMap::new();
        let mut operands = self.instructions.iter().flat_map(read_by);
        if !operands.any(|operand| operand.file == File::Constant && operand.relative.is_some()) {
            return indices;
        }
        let (mut interface, declared) = self.with_declarations(&indices);
        let function = simplified(self.function(&mut interface, &declared, usual_rules(), Indexing::Surveyed));
        for (_, read) in function.pinned() {
            if let (Op::Gap { .. }, &[base, index]) = (function[read].op, function[read].args.as_slice())
                && let Some(base) = function.as_constant(base)
            {
                let own = Range::of(&function, index);
                let range = indices.entry((function[read].origin, base as u32)).or_insert(own);
                *range = own.union(*range);
            }
        }
        indices
    }

    fn with_declarations(&self, indices: &BTreeMap<Indexed, Range>) -> (Interface, Declared) {
        let profile = match self.profile {
            _ if self.is_early_pixel_shader() => "ps_2_0".to_owned(),
            Profile { major: 1, .. } => "vs_1_1".to_owned(),
            // This has all that any GPU adds to model 2.0.
            Profile { stage, major: 2, minor: 1 } => format!("{}_2_a", if stage == Stage::Pixel { "ps" } else { "vs" }),
            profile => profile.to_string(),
        };
        let mut interface = Interface { profile, model: self.profile.major, ..Interface::default() };
        let declared = self.declare(&mut interface, indices);
        (interface, declared)
    }

    fn function(
        &self,
        interface: &mut Interface,
        declared: &Declared,
        rules: &RuleSet,
        indexing: Indexing,
    ) -> Function {
        emitter::function("main", interface, rules, |e| {
            if let Some(preshader) = &self.preshader {
                e.step(preshader.address);
                e.gap("preshader", "the effect computes some constants on the CPU, from these parameters", Type::VOID);
            }
            Lifter { e, code: self, declared, indexing, position: 0, waiting: Vec::new() }.section(0, None);
        })
    }

    pub fn lift(&self, rules: &RuleSet) -> Lifted {
        let (plain, declared) = self.with_declarations(&self.survey());
        let mut interface = plain.clone();
        let mut function = self.function(&mut interface, &declared, rules, Indexing::FromIntegers);
        // From model 2 on the compiler rounds every float before it indexes, so it has shown what is an integer.
        let is_shown = declared.has_names && self.profile.major >= 2;
        let is_retyped = interface.variables != plain.variables;
        if is_retyped && !is_shown && indices::reads_integers_as_floats(&simplified(function.clone()), &interface) {
            interface = plain;
            function = self.function(&mut interface, &declared, rules, Indexing::Rounded);
        }
        if !declared.has_names && !declared.reaches.is_empty() {
            check_room(&mut function, &declared);
        }
        let early = self.is_early_pixel_shader();
        let notes = early.then(|| format!("today's compiler has no {}, so this is for ps_2_0", self.profile));
        Lifted { shader: Shader { interface, functions: vec![function] }, notes: notes.into_iter().collect() }
    }
}

/// The variables must not depend on the rules that the caller chooses.
fn usual_rules() -> &'static RuleSet {
    static RULES: LazyLock<Rules> =
        LazyLock::new(|| Rules::new(super::rules::RULES, Traits::BYTECODE, &Default::default()));
    RULES.at(Phase::Idiom)
}

impl Lifter<'_, '_> {
    fn settle(&mut self) {
        self.waiting.drain(..).for_each(|(register, value)| self.e.set(register, value));
    }

    /// Returns to `exit`, or from the function.
    fn finish(&mut self, exit: Option<Block>) {
        self.settle();
        match exit {
            Some(exit) => self.e.jump(exit),
            None => {
                self.store_outputs();
                self.e.end_with(Terminator::Return);
            }
        }
    }

    /// Lifts up to the next label.
    fn section(&mut self, start: usize, exit: Option<Block>) {
        let (code, mut blocks) = (self.code, Blocks::default());
        let mut index = start;
        loop {
            let instruction = match code.instructions.get(index) {
                Some(_) if code.nests[index].starts_section() => None,
                instruction => instruction,
            };
            if !instruction.is_some_and(Instruction::is_paired) {
                self.settle();
            }
            blocks.arrive(self.e, index);
            if let Some(start) = index
                .checked_sub(1)
                .filter(|&last| code.nests[last] == Nest::EndLoop)
                .and_then(|last| code.links[last].target)
            {
                let outer = self.e.get((OUTER_COUNTER, start as u32), Type::I32);
                self.e.set(COUNTER, outer);
            }
            let Some(instruction) = instruction else { break };
            self.e.step(instruction.address);
            self.position = index;
            if self.e.is_reached()
                && let Err(cause) = self.instruction(index, &mut blocks, exit)
            {
                self.e.gap(instruction.name(), cause, Type::VOID);
            }
            index += 1;
        }
        self.finish(exit);
    }

    /// A lane of the comparison of an instruction's sources.
    fn compare(&mut self, instruction: &Instruction, lane: u32) -> Outcome<Value> {
        let [x, y] = [0, 1].map(|side| self.source(&instruction.sources[side], lane));
        Ok(match instruction.control() {
            1 => self.e.apply(Op::FLt, &[y, x]),
            2 => self.e.apply(Op::FEq, &[x, y]),
            3 => self.e.apply(Op::FLe, &[y, x]),
            4 => self.e.apply(Op::FLt, &[x, y]),
            5 => {
                let are_equal = self.e.apply(Op::FEq, &[x, y]);
                self.e.not(are_equal)
            }
            6 => self.e.apply(Op::FLe, &[x, y]),
            _ => return Err(MALFORMED),
        })
    }

    fn test(&mut self, instruction: &Instruction) -> Outcome<Value> {
        match instruction.sources.as_slice() {
            [.., last] if matches!(last.file, File::Boolean | File::Predicate) => {
                let truth = self.truth(last, 0)?;
                Ok(if last.modifier() == Modifier::Not { self.e.not(truth) } else { truth })
            }
            [_, _] => self.compare(instruction, 0),
            _ => Err(MALFORMED),
        }
    }

    fn start_loop(&mut self, index: usize, blocks: &mut Blocks, after: Block) -> Outcome {
        let (sources, rounds) = (&self.code.instructions[index].sources, (ROUNDS, index as u32));
        let (settings, zero) = (&sources[sources.len() - 1], self.e.int(0));
        let (count, start, step) = (self.integer(settings, 0)?, self.integer(settings, 1)?, self.integer(settings, 2)?);
        let outer = self.e.get(COUNTER, Type::I32);
        self.e.set((OUTER_COUNTER, index as u32), outer);
        self.e.set(rounds, zero);
        blocks.start_loop(self.e, index);
        let done = self.e.get(rounds, Type::I32);
        let goes_on = self.e.apply(Op::SLt, &[done, count]);
        let (stops, next) = (self.e.not(goes_on), self.e.scaled(done, 1, 1));
        self.e.jump_if(stops, after);
        self.e.set(rounds, next);
        if sources.len() > 1 {
            let counter = crate::lift::formulas::Formula::MultiplyAdd.emit(self.e, &[done, step, start], false);
            self.e.set(COUNTER, counter);
        }
        Ok(())
    }

    fn instruction(&mut self, index: usize, blocks: &mut Blocks, exit: Option<Block>) -> Outcome {
        let (instruction, link, nest) =
            (&self.code.instructions[index], &self.code.links[index], self.code.nests[index]);
        let target = if let Nest::Call(_) | Nest::CallIf(_) = nest { index + 1 } else { link.target.unwrap_or(index) };
        match nest {
            Nest::Plain => return self.operation(instruction),
            Nest::Return => self.finish(exit),
            Nest::Repeat => {
                let after = blocks.at(self.e, target);
                self.start_loop(index, blocks, after)?;
            }
            Nest::Else | Nest::EndLoop | Nest::Break => {
                let target = blocks.at(self.e, target);
                self.e.jump(target);
            }
            Nest::If | Nest::BreakIf | Nest::CallIf(_) => {
                let (holds, target) = (self.test(instruction)?, blocks.at(self.e, target));
                let leaves = if nest == Nest::BreakIf { holds } else { self.e.not(holds) };
                self.e.jump_if(leaves, target);
            }
            _ => {}
        }
        match (nest, link.target) {
            (Nest::Call(_) | Nest::CallIf(_), Some(label)) => {
                Emitter::subroutine(self, label, |this| this.e, |this, exit| this.section(label + 1, Some(exit)))
            }
            _ => Ok(()),
        }
    }
}

fn simplified(mut function: Function) -> Function {
    simplify(&mut function, usual_rules());
    function
}

/// The compiler puts its literals behind the last register if none is free, and no GPU would take that shader.
fn check_room(function: &mut Function, declared: &Declared) {
    let lifted = simplified(function.clone());
    let literal = |value: Value| match lifted[value].op {
        Op::Const(bits) if lifted[value].ty == Type::F32 => Some(bits),
        Op::Math(Math::Rint) => Some(0.5f32.to_bits().into()),
        _ => None,
    };
    let literals: BTreeSet<u64> = lifted.live_with(|_| true).into_iter().filter_map(literal).collect();
    let is_free = |&number: &u32| declared.span(File::Constant, number).is_none();
    // A choice among parts needs a register for each definition, and some for its limits.
    let is_defined = |number: u32| declared.definitions.contains_key(&(File::Constant, number));
    let is_mixed = |reach: &std::ops::Range<u32>| reach.clone().any(is_defined) && !reach.clone().all(is_defined);
    let for_parts = if declared.reaches.values().any(is_mixed) { declared.definitions.len() + 2 } else { 0 };
    if (0..REGISTERS).filter(is_free).count() < literals.len().div_ceil(4).max(for_parts) {
        let cause = "nothing says where this array ends, and it leaves no register for the literals";
        function.add_gap(declared.reaches.keys().next().map_or(0, |&(address, _)| address), "array_length", cause);
    }
}
