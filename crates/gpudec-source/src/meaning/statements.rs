//! Functions, declarations and control flow.

use gpudec_ir::{Block, Builtin, Contents, Object, Op, Space, Terminator, Type, Value};

use super::{Address, Compiler, Frame, Key, Owner, Result, Target, Targets, Term};
use crate::syntax::{
    Array, Binary, Called, Case, DefinitionId, Expr, LoopKind, Stmt, StmtKind, Storage, Ty, Unary, Var,
};

/// Stands for a helper's result among its variables.
const RESULT: u32 = u32::MAX;

fn takes_address(stmts: &[Stmt], var: Var) -> bool {
    stmts.iter().any(|stmt| {
        let (is_address, mut found) =
            (|part: &Expr| matches!(part, Expr::Unary(Unary::AddressOf, own) if **own == var.into()), false);
        stmt.visit_own_exprs(&mut |expr| found |= expr.contains(&is_address));
        found || stmt.blocks().any(|block| takes_address(block, var))
    })
}

impl Compiler<'_> {
    pub(super) fn function(&mut self) -> Result<()> {
        let (procedure, is_called) = (self.frame.procedure, self.code.signature.frame.is_some());
        for (&var, position) in procedure.params.iter().zip(0..) {
            let Storage::Param(index) = procedure.locals[var].storage else { continue };
            let index = if is_called { position } else { index };
            let term = match procedure.locals[var].ty {
                Ty::Record(id) => Term::Record(index, id),
                Ty::Handle(_) => Term::Handle(self.code.build(Op::Handle(index), Type::VOID, &[])),
                ref ty => {
                    let value = self.code.build(Op::Param(index), Self::held_as(ty)?, &[]);
                    self.code.set(self.key(var), value);
                    continue;
                }
            };
            self.bound.insert(self.key(var), term);
        }
        self.block(&procedure.body)
    }

    pub(super) fn key(&self, var: Var) -> Key {
        (self.frame.owner, var.as_u32())
    }

    /// Writes a helper's body in place of its call.
    pub(super) fn inline(&mut self, id: DefinitionId, args: Vec<Term>) -> Result<Term> {
        let (procedure, exit) = (self.definitions.procedure(id).ok_or("this is no function")?, self.code.add_block());
        let caller =
            std::mem::replace(&mut self.frame, Frame { procedure, owner: Owner::Helper(id.0), exit: Some(exit) });
        for (&param, arg) in procedure.params.iter().zip(args) {
            self.declare(param);
            let place = self.variable(param);
            self.assign(place, arg)?;
        }
        self.block(&procedure.body)?;
        self.code.jump(exit);
        self.code.enter(exit);
        self.frame = caller;
        match procedure.result {
            Ty::VOID => Ok(Term::Nothing),
            ref ty => self.load(Term::Variable((Owner::Helper(id.0), RESULT), ty.clone())),
        }
    }

    /// Gives memory to a variable that needs it. Only a helper takes the address of a number.
    fn declare(&mut self, var: Var) {
        let (local, key) = (&self.frame.procedure.locals[var], self.key(var));
        let is_in_memory = || local.storage == Storage::Volatile || takes_address(&self.frame.procedure.body, var);
        let Array { space, element, count, columns } = match local.ty {
            _ if self.bound.contains_key(&key) => return,
            Ty::Array(array) => array,
            Ty::Number(element) if self.frame.exit.is_some() && is_in_memory() => {
                Array { space: Space::Private, element, count: 1, columns: None }
            }
            _ => return,
        };
        let size = count * columns.unwrap_or(1) * element.stride();
        let object = Object { name: None, space, size, element: Some(element), contents: Contents::Uninitialized };
        let object = self.code.signature.objects.push(object);
        let address = Address {
            value: self.code.build(Op::Address(object), Type::pointer(space), &[]),
            target: columns.map_or(Target::Number(element), |columns| Target::Row(element, columns)),
            is_volatile: local.storage == Storage::Volatile,
        };
        self.bound
            .insert(key, if let Ty::Array(_) = local.ty { Term::Pointer(address) } else { Term::Memory(address) });
    }

    fn block(&mut self, stmts: &[Stmt]) -> Result<()> {
        stmts.iter().try_for_each(|stmt| self.statement(stmt))
    }

    fn statement(&mut self, stmt: &Stmt) -> Result<()> {
        if let Some(&main) = stmt.sources.first() {
            self.code.origin = self.raised[main].origin;
        }
        match &stmt.kind {
            StmtKind::Declare(var, value) => {
                self.declare(*var);
                match (value, self.variable(*var)) {
                    (Some(value), _) => self.assignment(&Expr::Var(*var), value)?,
                    (None, Term::Variable(key, ty)) => {
                        let unset = Self::held_as(&ty).map(|ty| self.code.undef(ty));
                        unset.into_iter().for_each(|unset| self.code.set(key, unset));
                    }
                    (None, _) => {}
                }
            }
            StmtKind::Assign(target, value) => self.assignment(target, value)?,
            StmtKind::Eval(expr) => _ = self.value(expr)?,
            StmtKind::If(condition, then, otherwise) => {
                let (holds, [other, after]) = (self.truth(condition)?, [(); 2].map(|()| self.code.add_block()));
                self.leave_unless(holds, other);
                for (side, next) in [(then, other), (otherwise, after)] {
                    self.block(side)?;
                    self.code.jump(after);
                    self.code.enter(next);
                }
            }
            StmtKind::Loop(kind, body) => self.repeat(kind, body)?,
            StmtKind::Switch(selector, cases) => self.switch(selector, cases)?,
            StmtKind::Break => {
                let Targets { after, rounds } = *self.loops.last().ok_or("`break` stands outside a loop")?;
                // The compilers of shaders can be made to keep what precedes it in the loop.
                if let (Some([_, header]), Some(_)) = (rounds, self.interface) {
                    self.code.leave_loop(header);
                }
                self.code.jump(after);
            }
            StmtKind::Continue => {
                let [next, _] =
                    self.loops.iter().rev().find_map(|own| own.rounds).ok_or("`continue` stands outside a loop")?;
                self.code.jump(next);
            }
            StmtKind::Return => self.leave(),
            StmtKind::Yield(value) => {
                self.give(value)?;
                self.leave();
            }
        }
        Ok(())
    }

    fn leave(&mut self) {
        self.code.end_with(self.frame.exit.map_or(Terminator::Return, Terminator::Jump));
    }

    fn give(&mut self, value: &Expr) -> Result<()> {
        let (result, term) = (&self.frame.procedure.result, self.value(value)?);
        match (self.frame.exit, self.output) {
            (Some(_), _) => self.assign(Term::Variable((self.frame.owner, RESULT), result.clone()), term),
            (_, Some(output)) => {
                let place = self.interface_variable(output, result);
                self.assign(place, term)
            }
            _ => {
                let value = self.implicit(term.number()?, result.as_number().ok_or("the result is no number")?)?;
                self.code.emit(Op::Yield, Type::VOID, &[value]);
                Ok(())
            }
        }
    }

    fn assignment(&mut self, target: &Expr, value: &Expr) -> Result<()> {
        if let Expr::Initializer(items) = value {
            for (item, index) in items.iter().zip(0..) {
                self.assignment(&Expr::index(target.clone(), Expr::int(index)), item)?;
            }
            return Ok(());
        }
        if let Some(Called::Builtin(call, _)) = value.called()
            && call.builtin == Builtin::Consume
        {
            let args = [self.term(&value.operands()[0])?.raw()?, self.term(target)?.raw()?];
            self.code.emit(Op::Builtin(*call), Type::VOID, &args);
            return Ok(());
        }
        let (term, place) = (self.value(value)?, self.term(target)?);
        self.assign(place, term)
    }

    fn leave_unless(&mut self, holds: Value, target: Block) {
        let fails = self.code.not(holds);
        self.code.jump_if(fails, target);
    }

    /// The value of an expression that is evaluated only if a condition holds.
    pub(super) fn guarded(&mut self, holds: Value, expr: &Expr) -> Result<Term> {
        if expr.operands().is_empty()
            || self.code[holds].ty.is_vector()
            || self.interface.is_some_and(|own| own.model < 6)
        {
            return self.value(expr);
        }
        let (after, key) = (self.code.add_block(), (Owner::Temporaries, self.temporaries));
        self.temporaries += 1;
        self.leave_unless(holds, after);
        let mut term = self.value(expr)?;
        let (Term::Number(super::Number { value, .. }) | Term::Pointer(Address { value, .. })) = &mut term else {
            return Err("an operand is neither a number nor a pointer");
        };
        self.code.set(key, *value);
        self.code.jump(after);
        self.code.enter(after);
        let ty = self.code[*value].ty;
        *value = self.code.get(key, ty);
        Ok(term)
    }

    fn repeat(&mut self, kind: &LoopKind, body: &[Stmt]) -> Result<()> {
        if let LoopKind::For(_, steps) = kind {
            self.statement(&steps[0])?;
        }
        let [header, next, after] = [(); 3].map(|()| self.code.add_block());
        let check = |this: &mut Self, test: &Expr| this.truth(test).map(|holds| this.leave_unless(holds, after));
        self.code.jump(header);
        self.code.enter_loop(header);
        if let LoopKind::While(test) | LoopKind::For(test, _) = kind {
            check(self, test)?;
        }
        self.loops.push(Targets { after, rounds: Some([next, header]) });
        self.block(body)?;
        self.loops.pop();
        self.code.jump(next);
        self.code.enter(next);
        match kind {
            LoopKind::DoWhile(test) => check(self, test)?,
            LoopKind::For(_, steps) => self.statement(&steps[1])?,
            _ => {}
        }
        self.code.jump(if *kind == LoopKind::Once { after } else { header });
        self.code.enter(after);
        Ok(())
    }

    fn switch(&mut self, selector: &Expr, cases: &[Case]) -> Result<()> {
        let (selector, after) = (self.number(selector)?, self.code.add_block());
        let (selector, starts) =
            (self.promoted(selector)?, Vec::from_iter(cases.iter().map(|_| self.code.add_block())));
        for (case, &start) in cases.iter().zip(&starts) {
            for label in &case.labels {
                let label = self.number(label).and_then(|label| self.converted(label, selector.element))?;
                let is_chosen = self.arithmetic(Binary::Equal, [selector, label])?;
                self.code.jump_if(is_chosen.value, start);
            }
        }
        self.code.jump(cases.iter().position(|case| case.labels.is_empty()).map_or(after, |default| starts[default]));
        self.loops.push(Targets { after, rounds: None });
        for (case, start) in cases.iter().zip(starts) {
            self.code.enter(start);
            self.block(&case.body)?;
            self.code.jump(after);
        }
        self.loops.pop();
        self.code.enter(after);
        Ok(())
    }
}
