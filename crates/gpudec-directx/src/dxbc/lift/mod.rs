//! From DXBC to the IR. Each lane of a register is a variable that holds 32 bits.

mod declarations;
mod operands;
mod operations;

use gpudec_ir::rules::RuleSet;
use gpudec_ir::shader::{Interface, Shader};
use gpudec_ir::{Block, Op, Type, Value};
use rustc_hash::FxHashSet;

use self::declarations::{Declared, phase_of};
use super::Code;
use super::decode::{File, Instruction, Operand};
use super::opcodes::{Declaration, Meaning};
use crate::lift::elements::Side;
use crate::lift::emitter::{self, Emitter, MALFORMED, Outcome};
use crate::lift::nesting::{Blocks, Nest};
use crate::{Lifted, Stage};

/// A patch has no more registers of constants.
const MOST_COPIES: u32 = 32;

struct Lifter<'a, 'b> {
    e: &'a mut Emitter<'b>,
    code: &'a Code<'a>,
    declared: &'a mut Declared,
    /// Where `o` registers go.
    output: Side,
    /// Which run of a phase this is.
    copy: u32,
    /// The last instruction in a loop that chose its resource by a uniform index.
    last_indexing: usize,
}

impl Code<'_> {
    pub fn interface(&self) -> Interface {
        self.with_declarations().0
    }

    fn with_declarations(&self) -> (Interface, Declared) {
        let level =
            self.level_9.first().map_or("", |code| if code.profile.minor == 0 { "_level_9_1" } else { "_level_9_3" });
        let mut interface = Interface {
            profile: format!("{}{level}", self.profile),
            model: self.profile.major,
            ..Interface::default()
        };
        let declared = self.declare(&mut interface);
        (interface, declared)
    }

    pub fn lift(&self, rules: &RuleSet) -> Lifted {
        let (mut interface, mut declared) = self.with_declarations();
        let is_hull = self.profile.stage == Stage::Hull;
        let phases = |side: Side| {
            (0..self.instructions.len()).filter(move |&index| phase_of(&self.instructions[index]) == Some(side))
        };
        let mut functions = vec![emitter::function("main", &mut interface, rules, |e| {
            let mut lifter =
                Lifter { e, code: self, declared: &mut declared, output: Side::Output, copy: 0, last_indexing: 0 };
            lifter.mark_unread_buffers();
            match phases(Side::Output).next() {
                None if is_hull => lifter.attempt("pass_through", |this| this.declared.ports.pass_through(this.e)),
                phase => lifter.section(phase.map_or(0, |start| start + 1), None),
            }
        })];
        functions.extend(is_hull.then(|| {
            emitter::function("patchConstants", &mut interface, rules, |e| {
                let mut lifter =
                    Lifter { e, code: self, declared: &mut declared, output: Side::Patch, copy: 0, last_indexing: 0 };
                phases(Side::Patch).for_each(|start| lifter.phase(start + 1));
                lifter.finish(None);
            })
        }));
        Lifted { shader: Shader { interface, functions }, notes: Vec::new() }
    }
}

impl<'b> Lifter<'_, 'b> {
    fn attempt(&mut self, name: &str, lift: impl FnOnce(&mut Self) -> Outcome) {
        if let Err(cause) = lift(self) {
            self.e.gap(name, cause, Type::VOID);
        }
    }

    /// A program may look a buffer up by name, but the compiler drops one that nothing reads.
    fn mark_unread_buffers(&mut self) {
        fn collect(operand: &Operand, read: &mut FxHashSet<u32>) {
            read.extend((operand.file == File::Constants).then(|| operand.number(0)));
            operand.indices.iter().filter_map(|index| index.relative.as_deref()).for_each(|inner| collect(inner, read));
        }
        let (declarations, others): (Vec<_>, Vec<_>) =
            self.code.instructions.iter().partition(|own| matches!(own.meaning(), Meaning::Declare(_)));
        let mut read = FxHashSet::default();
        others.iter().flat_map(|own| &own.operands).for_each(|operand| collect(operand, &mut read));
        for declaration in declarations {
            let Some(operand) = declaration
                .operands
                .first()
                .filter(|own| own.file == File::Constants && !read.contains(&own.number(0)))
            else {
                continue;
            };
            if self.handle(operand).and_then(|buffer| self.e.variable_of(buffer)).is_ok_and(|buffer| buffer.is_named) {
                self.e.step(declaration.address);
                self.e.gap(
                    "unread_buffer",
                    "nothing reads this buffer, so it would not be bound after recompiling",
                    Type::VOID,
                );
            }
        }
    }

    fn call(&mut self, start: usize) -> Outcome {
        Emitter::subroutine(self, start, |this| this.e, |this, exit| this.section(start, Some(exit)))
    }

    fn phase(&mut self, start: usize) {
        let declarations = self.code.instructions[start..].iter().take_while(|own| own.nest() == Nest::Plain);
        let copies = declarations.filter(|own| matches!(own.meaning(), Meaning::Declare(Declaration::Copies))).last();
        match copies.map_or(1, |own| own.word(0)) {
            count @ ..=MOST_COPIES => (0..count).for_each(|copy| {
                self.copy = copy;
                self.attempt("phase", |this| this.call(start));
            }),
            _ => self.attempt("phase", |_| Err(MALFORMED)),
        }
    }

    /// Returns to `exit`, or from the function.
    fn finish(&mut self, exit: Option<Block>) {
        match exit {
            Some(exit) => self.e.jump(exit),
            None if self.e.is_reached() => {
                if self.code.profile.stage != Stage::Geometry {
                    self.attempt("ret", |this| this.store_outputs(0));
                }
                self.e.end_with(gpudec_ir::Terminator::Return);
            }
            None => {}
        }
    }

    fn test(&mut self, instruction: &Instruction) -> Value {
        let bits = self.source(&instruction.operands[0], 0, Type::I32);
        let is_zero = self.e.apply_constant(Op::Eq, bits, 0);
        if instruction.tests_nonzero() { self.e.not(is_zero) } else { is_zero }
    }

    /// Goes on only if an instruction's test holds, and otherwise to `target`.
    fn unless(&mut self, instruction: &Instruction, target: Block) {
        let holds = self.test(instruction);
        let fails = self.e.not(holds);
        self.e.jump_if(fails, target);
    }

    /// Lifts up to the next label or phase.
    fn section(&mut self, start: usize, exit: Option<Block>) {
        let (code, mut blocks) = (self.code, Blocks::default());
        let mut index = start;
        loop {
            blocks.arrive(self.e, index);
            let Some(instruction) = code.instructions.get(index) else { break };
            if code.nests[index].starts_section() {
                break;
            }
            self.e.step(instruction.address);
            self.e.is_in_loop = code.links[index].within.is_some();
            if self.e.is_reached() {
                let before = self.e.uniform_accesses;
                self.attempt(instruction.name(), |this| this.instruction(index, &mut blocks, exit));
                if self.e.uniform_accesses > before {
                    self.last_indexing = index;
                }
            }
            index += 1;
        }
        self.finish(exit);
    }

    /// Keeps the way to a `break` or a `ret` a part of its loop, if it may rely on an index that is uniform only there.
    fn keep_in_loop(&mut self, index: usize, blocks: &mut Blocks) {
        let (links, nests) = (&self.code.links, &self.code.nests);
        let Some(start) = links[index].within.filter(|&start| start < self.last_indexing) else { return };
        let ends_loop = |after: usize| nests[after - 1] == Nest::EndLoop && links[after - 1].target == Some(start);
        if nests[index] == Nest::Return || nests[index] == Nest::Break && links[index].target.is_some_and(ends_loop) {
            let header = blocks.at(self.e, start);
            self.e.leave_loop(header);
        }
    }

    fn instruction(&mut self, index: usize, blocks: &mut Blocks, exit: Option<Block>) -> Outcome {
        let (instruction, link, nest) =
            (&self.code.instructions[index], &self.code.links[index], self.code.nests[index]);
        self.keep_in_loop(index, blocks);
        let mut target = |this: &mut Self| blocks.at(this.e, link.target.unwrap_or(index));
        match nest {
            Nest::Plain => return self.operation(instruction),
            Nest::Loop => blocks.start_loop(self.e, index),
            Nest::Else | Nest::EndLoop | Nest::Break | Nest::Continue => {
                let target = target(self);
                self.e.jump(target);
            }
            Nest::If => {
                let target = target(self);
                self.unless(instruction, target);
            }
            Nest::BreakIf | Nest::ContinueIf => {
                let (holds, target) = (self.test(instruction), target(self));
                self.e.jump_if(holds, target);
            }
            Nest::Switch => {
                let (selector, default) = (self.source(&instruction.operands[0], 0, Type::I32), target(self));
                for &case in &link.cases {
                    let number = self.source(&self.code.instructions[case].operands[0], 0, Type::I32);
                    let (is_it, target) = (self.e.apply(Op::Eq, &[selector, number]), blocks.at(self.e, case));
                    self.e.jump_if(is_it, target);
                }
                self.e.jump(default);
            }
            Nest::ReturnIf | Nest::CallIf(_) | Nest::Return | Nest::Call(_) => {
                if matches!(nest, Nest::ReturnIf | Nest::CallIf(_)) {
                    let next = blocks.at(self.e, index + 1);
                    self.unless(instruction, next);
                }
                match link.target {
                    Some(label) => self.call(label + 1)?,
                    None => self.finish(exit),
                }
            }
            _ => {}
        }
        Ok(())
    }
}
