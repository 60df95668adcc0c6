//! One walk over the live values, which finds the dead ones too. Only what has been touched, and what is computed from
//! that, goes through the rules again.

use cranelift_entity::EntityRef;

use crate::function::SimplifyState;
use crate::{Args, Builder, Function, Op, Phase, Value};

pub struct Simplified {
    /// As [`live_values`](crate::analysis::live_values) orders them. `None` if a rule may have left some of them dead.
    pub live: Option<Vec<Value>>,
    /// Something changed that can decide a branch, merge phis, or leave a block empty.
    pub may_reshape: bool,
    /// What is known of some phi may be out of date.
    pub touches_phis: bool,
}

/// A value whose operands are being visited.
struct Visit {
    value: Value,
    next: u32,
    has_touched_operand: bool,
    has_new_operand: bool,
    is_fresh: bool,
}

impl Visit {
    #[inline]
    fn open(value: Value, states: &mut [SimplifyState]) -> Visit {
        let is_fresh = std::mem::replace(&mut states[value.index()], SimplifyState::Kept) == SimplifyState::Fresh;
        Visit { value, next: 0, has_touched_operand: false, has_new_operand: false, is_fresh }
    }
}

struct Walk<'a, 'b> {
    b: &'a mut Builder<'b>,
    stack: Vec<Visit>,
    order: Vec<Value>,
    /// Those that have been reached. Their inputs come last, since they close cycles.
    phis: Vec<Value>,
    has_rewritten: bool,
    may_reshape: bool,
    touches_phis: bool,
}

pub fn revisit(b: &mut Builder) -> Simplified {
    b.states.iter_mut().for_each(|state| *state = SimplifyState::Pending.min(*state));
    b.next_rank = 0;
    let (stack, order, phis) = (Vec::with_capacity(64), Vec::with_capacity(b.value_count()), Vec::new());
    let mut walk = Walk { b, stack, order, phis, has_rewritten: false, may_reshape: false, touches_phis: false };
    walk.roots();
    walk.inputs();
    let Walk { b, order, has_rewritten, may_reshape, touches_phis, .. } = walk;
    let has_emptied = sweep(b);
    Simplified { live: (!has_rewritten).then_some(order), may_reshape: may_reshape || has_emptied, touches_phis }
}

/// Drops what was not reached, so that it cannot be found again. Returns whether a block lost anything.
fn sweep(function: &mut Function) -> bool {
    let Function { nodes, states, blocks, .. } = function;
    for (index, state) in states
        .iter_mut()
        .enumerate()
        .filter(|(_, state)| matches!(state, SimplifyState::Pending | SimplifyState::Fresh))
    {
        let node = &mut nodes[Value::new(index)];
        (*state, node.op, node.args) = (SimplifyState::Dropped, Op::Copy, Args::new());
    }
    let lists = blocks.values_mut().flat_map(|data| [&mut data.phis, &mut data.body]);
    lists.fold(false, |any, list| {
        let before = list.len();
        list.retain(|value| states[value.index()] != SimplifyState::Dropped);
        any || list.len() < before
    })
}

impl Walk<'_, '_> {
    fn roots(&mut self) {
        for block in self.b.blocks() {
            for index in 0..self.b[block].body.len() {
                let value = self.b[block].body[index];
                if self.b[value].op.has_effect() {
                    self.reach(value);
                }
                if matches!(self.b[value].op, Op::Expect(_)) && self.b.is_constant(self.b[value].args[0], 1) {
                    (self.b.states[value.index()], self.has_rewritten) = (SimplifyState::Pending, true);
                }
            }
            if let Some(test) = self.b[block].terminator.condition() {
                let (test, state) = self.reach(test);
                self.b[block].terminator = self.b[block].terminator.map(|_| test, |target| target);
                self.may_reshape |=
                    matches!(self.b[test].op, Op::Const(_) | Op::Undef | Op::Not) && state == SimplifyState::Changed;
                self.touches_phis |= state == SimplifyState::Changed;
            }
        }
    }

    fn inputs(&mut self) {
        let mut next = 0;
        while let Some(&phi) = self.phis.get(next) {
            for index in 0..self.b[phi].args.len() {
                let old = self.b[phi].args[index];
                let (input, state) = self.reach(old);
                if input != old {
                    (self.b.nodes[phi].args[index], self.may_reshape) = (input, true);
                }
                self.touches_phis |= state == SimplifyState::Changed && self.b[phi].ty.is_int();
            }
            next += 1;
        }
    }

    /// Gives what stands for a value, once that has been visited.
    #[inline]
    fn reach(&mut self, old: Value) -> (Value, SimplifyState) {
        let mut value = old;
        while self.b.states[value.index()] <= SimplifyState::Fresh {
            match self.b[value].op {
                Op::Copy => value = self.b.resolve(value),
                _ => self.descend(value),
            }
        }
        (value, if value == old { self.b.states[value.index()] } else { SimplifyState::Changed })
    }

    fn descend(&mut self, root: Value) {
        let mut next = Some(Visit::open(root, &mut self.b.states));
        while let Some(visit) = next.and_then(|visit| self.keep_untouched(visit)) {
            let node = &self.b[visit.value];
            next = match node.args.get(visit.next as usize) {
                Some(&copy) if !matches!(node.op, Op::Phi) => {
                    self.b.nodes[visit.value].args[visit.next as usize] = self.b.resolve(copy);
                    Some(Visit { has_new_operand: true, ..visit })
                }
                _ => {
                    self.close(&visit);
                    self.stack.pop()
                }
            };
        }
    }

    /// Goes on up to an operand that is a copy, or a value that needs a look. Most need none, so this loop calls nothing.
    #[inline]
    fn keep_untouched(&mut self, mut visit: Visit) -> Option<Visit> {
        let rules = self.b.rules();
        let Function { nodes, states, next_rank, .. } = &mut **self.b;
        let (nodes, states) = (nodes.values_mut().into_slice(), states.as_mut_slice());
        'values: loop {
            let node = &nodes[visit.value.index()];
            if let Op::Phi = node.op {
                return Some(visit);
            }
            for &arg in &node.args[visit.next as usize..] {
                let state = states[arg.index()];
                if state > SimplifyState::Fresh {
                    visit.next += 1;
                    visit.has_touched_operand |= state > SimplifyState::Kept;
                } else if let Op::Copy = nodes[arg.index()].op {
                    return Some(visit);
                } else {
                    self.stack.push(std::mem::replace(&mut visit, Visit::open(arg, states)));
                    continue 'values;
                }
            }
            if visit.has_touched_operand | visit.has_new_operand | visit.is_fresh
                || node.settled.is_none_or(|phase| rules.has_later(node.op, phase))
            {
                return Some(visit);
            }
            *next_rank += 1;
            nodes[visit.value.index()].rank = *next_rank;
            self.order.push(visit.value);
            visit = self.stack.pop()?;
        }
    }

    #[inline(never)]
    fn close(&mut self, visit: &Visit) {
        let state = self.update(visit);
        self.b.states[visit.value.index()] = state;
        if state != SimplifyState::Pending {
            self.b.nodes[visit.value].rank = self.b.take_rank();
            self.order.push(visit.value);
        }
    }

    /// [`SimplifyState::Pending`] if the value goes.
    fn update(
        &mut self,
        &Visit { value, has_touched_operand, has_new_operand, is_fresh, .. }: &Visit,
    ) -> SimplifyState {
        let (phase, node) = (self.b.rules().phase, &self.b[value]);
        let (op, settled) = (node.op, node.settled);
        let is_edited = settled.is_none() || has_new_operand;
        if op.is_pinned() {
            self.b.nodes[value].settled = Some(phase);
        }
        match op {
            // The rules have just had it, or else they leave it for the next round.
            _ if is_fresh && !has_new_operand => return SimplifyState::Changed,
            Op::Phi => {
                self.touches_phis |= settled <= Some(Phase::Wave) && self.b[value].ty.is_int();
                self.phis.push(value);
                return if is_edited { SimplifyState::Changed } else { SimplifyState::Kept };
            }
            // No rule looks at where a value was loaded from.
            op if op.accesses_memory() => return SimplifyState::Kept,
            op if op.is_pinned() => {}
            _ => {
                if let Some(simpler) = self.b.revisit(value, is_edited) {
                    self.b.replace(value, simpler);
                    self.has_rewritten = true;
                    return SimplifyState::Pending;
                }
            }
        }
        let is_known_anew = (is_edited || has_touched_operand) && self.b.refresh(value);
        match (is_edited || is_known_anew, has_touched_operand) {
            (true, _) => SimplifyState::Changed,
            (false, true) => SimplifyState::Revisited,
            (false, false) => SimplifyState::Kept,
        }
    }
}
