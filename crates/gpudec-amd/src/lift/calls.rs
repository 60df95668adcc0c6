//! Calls, returns and computed jumps.

use gpudec_ir::analysis::{Linear, Term};
use gpudec_ir::{Op, Type, Value};

use super::addresses::CODE;
use super::codes::REGISTERS;
use super::control::{InlinedCopy, OpenEdge};
use super::state::Lifter;
use super::survey::RESULT_REGISTERS;
use crate::isa::{Instruction, Slot, code};

/// Inlining can multiply code without bound. Past this many instructions, calls are gaps.
const MOST_INLINED: usize = 1_000_000;
const MOST_CALL_DEPTH: usize = 32;
/// After the stack, frame and base pointers, no scalar register takes anything to a compiled function.
const FIRST_SAVED_SCALAR: u16 = 35;
const RETURN_ADDRESS: u16 = 30;

/// The places that a jump can go to.
struct Targets {
    selector: Value,
    /// Each with the selector's value for it.
    addresses: Vec<(u64, u64)>,
    is_certain: bool,
}

impl<'a> Lifter<'a> {
    fn targets(&mut self, instruction: &Instruction) -> Option<Targets> {
        let first = instruction.operand(Slot::Src0)?.registers().next()?;
        let whole = self.register_pair(first);
        let mut sum = Linear::of(&self.b, whole, Type::I64);
        let data = self.relative_address(self.program.data.address);
        let (selector, base) = if sum.scale_of(Term::Value(data)) == 1 {
            sum.add(Term::Value(data), u64::MAX);
            (sum.build(&mut self.b), self.program.data.address)
        } else {
            let high = self.register(first + 1);
            if self.choices(high)?.values != [CODE >> 32] {
                return None;
            }
            (self.register(first), 0)
        };
        let choices = self.choices(selector)?;
        let addresses = choices.values.into_iter().map(|value| (value, base.wrapping_add(value))).collect();
        Some(Targets { selector, addresses, is_certain: choices.is_certain })
    }

    /// Lifts `go` once for each target.
    fn dispatch(&mut self, targets: &Targets, mut go: impl FnMut(&mut Self, u64)) {
        let tests: Vec<Value> = targets
            .addresses
            .iter()
            .map(|&(value, _)| self.b.apply_constant(Op::Eq, targets.selector, value))
            .collect();
        if let Some(any) = self.fold(Op::Or, &tests)
            && !targets.is_certain
        {
            self.expect(any, "jump", "the target cannot be confirmed");
        }
        let origin = self.b.origin;
        for (index, &(_, address)) in targets.addresses.iter().enumerate() {
            self.b.origin = origin;
            let test = if index + 1 == tests.len() { self.b.boolean(true) } else { tests[index] };
            if !self.fork(test, |this| go(this, address)) {
                break;
            }
        }
    }

    fn refusal(&self, target: u64) -> Option<&'static str> {
        if self.calls.contains(&target) || self.calls.len() >= MOST_CALL_DEPTH {
            return Some("calls are recursive or nest too deeply");
        }
        (self.instructions > MOST_INLINED).then_some("the kernel is too large with its calls inlined")
    }

    pub(super) fn enter_function(&mut self, address: u64, return_address: Option<u64>) -> Vec<OpenEdge> {
        match return_address.and_then(|_| self.invoke(address)) {
            Some(()) => vec![self.leave()],
            None => self.lift_function(address, return_address),
        }
    }

    /// Returns whether the call comes back.
    pub(super) fn call(&mut self, instruction: &Instruction, next: u64) -> bool {
        let targets = match instruction.branch_target(self.b.origin) {
            Some(address) => Some(Targets {
                selector: self.b.constant(Type::I32, 0),
                addresses: vec![(0, address)],
                is_certain: true,
            }),
            None => self.targets(instruction),
        };
        let refusal =
            targets.iter().flat_map(|targets| &targets.addresses).find_map(|&(_, address)| self.refusal(address));
        let (Some(targets), None) = (targets, refusal) else {
            let value = instruction.operand(Slot::Src0).and_then(|source| self.read_bits(source));
            match refusal {
                Some(reason) => self.gap("call", reason, &[], true),
                None => self.gap("call", "the target is not known", value.as_slice(), true),
            };
            return true;
        };
        let link = self.b.constant(Type::I64, CODE | next);
        instruction.operand(Slot::Dst).and_then(|result| self.write(result, link));
        self.end_detour();
        self.merge_vector_writes();
        // What a compiled function saves and restores need not be followed through its stack.
        let (before, undefined) = (self.registers.clone(), self.b.undef(Type::I32));
        let is_compiled = self.kernel.is_compiled;
        let saved = (0..REGISTERS)
            .filter(|register| is_compiled && !RESULT_REGISTERS.iter().any(|results| results.contains(register)));
        let is_dead = |register: &u16| (FIRST_SAVED_SCALAR..code::SGPRS).contains(register) || *register >= code::VGPR;
        saved.clone().filter(is_dead).for_each(|register| self.registers[register] = undefined);

        let mut returns = Vec::new();
        self.dispatch(&targets, |this, address| returns.extend(this.enter_function(address, Some(next))));
        self.b.origin = next;
        let comes_back = self.join(returns);
        saved.for_each(|register| self.registers[register] = before[register]);
        comes_back
    }

    pub(super) fn indirect_jump(&mut self, frame: &mut InlinedCopy<'a>, instruction: &Instruction) {
        let source = instruction.operand(Slot::Src0);
        let is_conventional =
            self.kernel.is_compiled && source.is_some_and(|source| source.registers().start == RETURN_ADDRESS);
        if let Some(address) = frame.return_address
            && is_conventional
        {
            return self.jump_out(frame, address);
        }
        let origin = self.b.origin;
        let value = source.and_then(|source| self.read_bits(source));
        match (self.targets(instruction), frame.return_address, value) {
            (Some(targets), ..) => self.dispatch(&targets, |this, address| {
                if frame.function.code_at(address).is_some() && frame.return_address != Some(address) {
                    this.surveys.add_jump(origin, address, &frame.survey);
                    this.go_to(frame, address);
                } else {
                    this.jump_out(frame, address);
                }
            }),
            (None, Some(address), Some(value)) => {
                let expected = self.b.constant(Type::I64, CODE | address);
                self.expect_equal(value, expected, "jump", "the target cannot be confirmed");
                self.jump_out(frame, address);
            }
            _ => self.dead_end("jump", "the target is not known", value.as_slice()),
        }
    }

    /// A return, or a jump to another function, which will then return in this one's place.
    pub(super) fn jump_out(&mut self, frame: &mut InlinedCopy, address: u64) {
        if frame.return_address == Some(address) {
            let edge = self.leave();
            frame.returns.push(edge);
        } else if let Some(cause) =
            self.refusal(address).or(frame.function.code_at(address).map(|_| "the target is not known"))
        {
            self.dead_end("jump", cause, &[]);
        } else {
            let returns = self.enter_function(address, frame.return_address);
            frame.returns.extend(returns);
        }
    }
}
