//! Walks a function block by block, and joins the registers of the ways that meet.

use std::sync::Arc;

use gpudec_ir::{Block, Terminator, Value};

use super::codes::REGISTERS;
use super::library::Summary;
use super::state::{Lifter, Registers};
use super::survey::Survey;
use crate::isa::{Decoder, Instruction, Meaning, Taken, code};

/// A block that lacks only its jump, with the registers at its end.
pub(super) struct OpenEdge {
    block: Block,
    registers: Registers,
}

enum Arrivals {
    Waiting(Vec<OpenEdge>),
    /// The header of a loop has been lifted, with these phis.
    Open(Block, Vec<(u16, Value)>),
    Closed,
}

/// One inlined copy of a function.
pub(super) struct InlinedCopy<'a> {
    pub function: &'a crate::Function<'a>,
    pub survey: Arc<Survey>,
    pub return_address: Option<u64>,
    pub returns: Vec<OpenEdge>,
    arrivals: Vec<Arrivals>,
}

impl<'a> Lifter<'a> {
    /// A function that is called has a summary.
    pub fn run(mut self, address: u64, summary: Option<&Summary>) {
        self.b.origin = address;
        self.set_up_registers();
        self.switch_lanes(self.all_active);
        self.all_active = self.registers[super::codes::ACTIVE];
        // Where arguments are preloaded, the hardware passes over the code that would load them.
        let entry = address.wrapping_add(if self.kernel.skips_prologue() { 256 } else { 0 });
        let (twin, caller) =
            (self.library.and_then(|library| library.twin_of(address)), summary.map(|_| u64::from(u32::MAX)));
        let returns = match twin {
            Some(twin) => self.enter_function(twin, caller),
            None => self.lift_function(entry, caller),
        };
        if let Some(summary) = summary
            && self.join(returns)
        {
            self.give_result(summary);
        }
        self.confirm_alignments();
    }

    /// Goes on from the current block, and gives the ways back to the caller.
    pub(super) fn lift_function(&mut self, entry: u64, return_address: Option<u64>) -> Vec<OpenEdge> {
        let program = self.program;
        let Some(function) = program.function_at(entry) else {
            self.dead_end("jump", "control leaves the program's code", &[]);
            return Vec::new();
        };
        let survey = self.surveys.of(program, function, entry, self.kernel.is_compiled);
        let arrivals = survey.starts.iter().map(|_| Arrivals::Waiting(Vec::new())).collect();
        let mut frame = InlinedCopy { function, survey: survey.clone(), return_address, returns: Vec::new(), arrivals };
        self.calls.push(entry);
        self.go_to(&mut frame, entry);
        for (position, &start) in survey.starts.iter().enumerate() {
            self.b.origin = start;
            if self.enter(&mut frame, position) {
                self.lift_block(&mut frame, start);
            }
        }
        self.calls.pop();
        frame.returns
    }

    /// Returns whether anything leads to the block.
    fn enter(&mut self, frame: &mut InlinedCopy, position: usize) -> bool {
        let Arrivals::Waiting(edges) = std::mem::replace(&mut frame.arrivals[position], Arrivals::Closed) else {
            return false;
        };
        let changed = frame.survey.loops.get(&position);
        // A loop with two entries may be reached only from further on.
        if !self.join(edges) {
            if changed.is_none() {
                return false;
            }
            self.block = self.b.add_block();
        }
        if let Some(changed) = changed {
            let header = self.b.add_block();
            self.end_block(Terminator::Jump(header));
            self.block = header;
            let varies = |register: &u16| changed.contains(*register) && *register != code::NULL;
            let phis = (0..REGISTERS)
                .filter(varies)
                .map(|register| (register, self.add_phi(register, &[self.registers[register]])));
            let phis: Vec<(u16, Value)> = phis.collect();
            self.guesses.open_phis.extend(phis.iter().map(|&(_, phi)| phi));
            frame.arrivals[position] = Arrivals::Open(header, phis);
        }
        true
    }

    fn add_phi(&mut self, register: u16, inputs: &[Value]) -> Value {
        let (ty, origin) = (self.b[inputs[0]].ty, self.b.origin);
        let phi = self.b.add_phi(self.block, ty, origin);
        self.b[phi].args = inputs.into();
        self.registers[register] = phi;
        phi
    }

    /// Goes on where the edges meet, if there are any.
    pub(super) fn join(&mut self, mut edges: Vec<OpenEdge>) -> bool {
        if edges.len() <= 1 {
            return edges.pop().map(|only| self.resume(only)).is_some();
        }
        self.resume(OpenEdge { block: self.block, registers: edges[0].registers.clone() });
        self.block = self.b.add_block();
        edges.iter().for_each(|edge| self.b.terminate(edge.block, Terminator::Jump(self.block)));
        for first in (0..REGISTERS).step_by(Registers::GROUP) {
            if edges[1..].iter().all(|edge| edge.registers.group(first) == self.registers.group(first)) {
                continue;
            }
            for register in (first..).take(Registers::GROUP) {
                if edges[1..].iter().any(|edge| edge.registers[register] != self.registers[register]) {
                    let inputs: gpudec_ir::Args = edges.iter().map(|edge| edge.registers[register]).collect();
                    self.add_phi(register, &inputs);
                }
            }
        }
        true
    }

    fn resume(&mut self, edge: OpenEdge) {
        (self.block, self.registers, self.exec) = (edge.block, edge.registers, None);
    }

    pub(super) fn leave(&mut self) -> OpenEdge {
        self.finish_straight_code();
        OpenEdge { block: self.block, registers: self.registers.clone() }
    }

    fn finish_straight_code(&mut self) {
        if std::mem::take(&mut self.indexing) != 0 {
            self.gap("s_set_gpr_idx_on", "registers are still indexed where control branches or meets", &[], true);
        }
        self.end_detour();
        self.merge_vector_writes();
    }

    pub(super) fn end_block(&mut self, terminator: Terminator) {
        terminator.condition().inspect(|&test| self.b.pass_on(test));
        self.merge_vector_writes();
        self.b.terminate(self.block, terminator);
        self.exec = None;
    }

    pub(super) fn dead_end(&mut self, name: &str, cause: &str, args: &[Value]) {
        self.gap(name, cause, args, true);
        self.finish_straight_code();
        self.end_block(Terminator::Return);
    }

    pub(super) fn go_to(&mut self, frame: &mut InlinedCopy, address: u64) {
        let Some(&position) = frame.survey.positions.get(&address) else { return self.jump_out(frame, address) };
        let edge = self.leave();
        match &mut frame.arrivals[position] {
            Arrivals::Waiting(edges) => edges.push(edge),
            Arrivals::Open(header, phis) => {
                self.b.terminate(edge.block, Terminator::Jump(*header));
                phis.iter().for_each(|&(register, phi)| self.b[phi].args.push(edge.registers[register]));
            }
            Arrivals::Closed => self.dead_end("jump", "control goes back to a place that no loop starts at", &[]),
        }
    }

    /// Lifts `taken` for where the condition holds. Returns whether it may not, in which case lifting goes on there.
    pub(super) fn fork(&mut self, condition: Value, taken: impl FnOnce(&mut Self)) -> bool {
        if let Some(truth) = self.b.as_constant(condition) {
            return (truth == 1).then(|| taken(self)).is_none();
        }
        let (OpenEdge { registers, .. }, sides) = (self.leave(), [self.b.add_block(), self.b.add_block()]);
        self.end_block(Terminator::Branch(condition, sides));
        self.block = sides[0];
        taken(self);
        self.resume(OpenEdge { block: sides[1], registers });
        true
    }

    /// The words that `lift` gives where a scalar condition holds, and zeros elsewhere. It must write no register.
    pub(super) fn only_if(&mut self, condition: Value, lift: impl FnOnce(&mut Self) -> Vec<Value>) -> Vec<Value> {
        self.end_detour();
        let [then, otherwise, after] = [(); 3].map(|()| self.b.add_block());
        self.end_block(Terminator::Branch(condition, [then, otherwise]));
        self.block = then;
        let values = lift(self);
        self.end_block(Terminator::Jump(after));
        self.b.terminate(otherwise, Terminator::Jump(after));
        self.block = after;
        let phis = values.into_iter().map(|value| {
            let (ty, origin) = (self.b[value].ty, self.b.origin);
            let (phi, zero) = (self.b.add_phi(after, ty, origin), self.b.constant(ty, 0));
            self.b[phi].args = [value, zero][..].into();
            phi
        });
        phis.collect()
    }

    fn lift_block(&mut self, frame: &mut InlinedCopy<'a>, mut address: u64) {
        let decoder = Decoder::new(self.isa);
        while let Some(code) = frame.function.code_at(address) {
            (self.b.origin, self.instructions) = (address, self.instructions + 1);
            let goes_on = decoder.with(code, |decoded| {
                address = address.wrapping_add(decoded.map_or(4, |instruction| instruction.size.into()));
                self.next_address = address;
                let Ok(instruction) = decoded else {
                    self.gap("word", "these bytes are no instruction", &[], true);
                    return true;
                };
                self.instruction(frame, instruction, address)
            });
            if !goes_on {
                return;
            }
            if frame.survey.positions.contains_key(&address) {
                return self.go_to(frame, address);
            }
        }
        self.dead_end("jump", "control leaves the function's code", &[]);
    }

    /// Returns whether control can pass to the next instruction.
    fn instruction(&mut self, frame: &mut InlinedCopy<'a>, instruction: &Instruction, next: u64) -> bool {
        match instruction.row.meaning {
            Meaning::End if self.b.signature.frame.is_some() => {
                self.dead_end("s_endpgm", "a function cannot end its caller", &[])
            }
            Meaning::End => {
                (self.detour, self.indexing) = (None, 0);
                self.end_block(Terminator::Return);
            }
            Meaning::Branch(taken) => {
                let target = instruction.branch_target(self.b.origin);

                let condition = self.branch_condition(taken);
                return self.fork(condition, |this| this.go_to(frame, target.unwrap_or(u64::MAX)));
            }
            Meaning::Call => return self.call(instruction, next),
            Meaning::SetPc => self.indirect_jump(frame, instruction),
            Meaning::Padding | Meaning::Resume => {
                self.dead_end(instruction.row.name(), "where control goes from here is not known", &[])
            }
            _ => {
                match instruction.second_half() {
                    Some(second) => self.dual_issue([instruction, &second]),
                    None => self.operation(instruction).unwrap_or_else(|| self.untranslated(instruction)),
                }
                self.apply_exec(instruction);
                return true;
            }
        }
        false
    }

    fn branch_condition(&mut self, taken: Taken) -> Value {
        let (condition, truth) = match taken {
            Taken::WhenDebugged | Taken::Unconditionally => (self.b.boolean(taken == Taken::Unconditionally), true),
            Taken::Scc(truth) => (self.registers[code::SCC], truth),
            Taken::AnyExec(truth) => (self.any_active(), truth),
            Taken::AnyVcc(truth) => {
                let vcc = self.vcc();
                (self.any_bits(vcc), truth)
            }
        };
        if truth { condition } else { self.b.not(condition) }
    }
}
