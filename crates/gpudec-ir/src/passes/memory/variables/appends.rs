//! `Append` and `Consume` compile to a step of the buffer's counter and accesses to the item that it numbers. Those
//! accesses go to a variable instead, which is then appended or was consumed.
//!
//! ```text
//! n = IncrementCounter(items)  =>  store item, x
//! store items[n], x                Append(items, item)
//! ```

use crate::Builtin;
use crate::analysis::Users;
use crate::passes::pass::Remark;
use crate::passes::pass::{Context, Pass};
use crate::shader::{Counter, Interface, Kind, Variable};
use crate::{Builder, Function, Op, Type, Value};

pub const IRREGULAR: Pass = Pass::joint("irregular-appends", drop_irregular);
pub const PASS: Pass = Pass::in_context("appends", restore);

/// The kind of the buffer, if `value` takes one that is appended to or consumed.
fn counter_of(f: &Function, interface: &Interface, value: Value) -> Option<Counter> {
    let buffer = f[value].args.first().filter(|&&buffer| f.path_of(buffer).count() == 1)?;
    match interface.variable_of(f, *buffer)?.kind {
        Kind::Structured(counter) if counter != Counter::Free => Some(counter),
        _ => None,
    }
}

fn step_of(counter: Counter) -> Op {
    if counter == Counter::Append { Builtin::IncrementCounter } else { Builtin::DecrementCounter }.into()
}

fn accesses<'a>(users: &'a Users, item: Value) -> impl Iterator<Item = Value> + 'a {
    users[item].iter().flat_map(|&at| &users[at]).copied()
}

/// A buffer that is used in any other way is declared as one with a counter.
fn drop_irregular(functions: &mut [Function], Context { interface, remarks, .. }: &mut Context) -> bool {
    let mut is_changed = false;
    let is_counted =
        |variable: &Variable| matches!(variable.kind, Kind::Structured(Counter::Append | Counter::Consume));
    if !interface.variables.values().any(is_counted) {
        return false;
    }
    for f in functions {
        let layout = f.layout();
        let (schedule, users) = (&layout.schedule, layout.schedule.users(f));
        for &value in &schedule.values {
            let Some(counter) = counter_of(f, interface, value) else { continue };
            let is_own = |access: Value| match f[access].op {
                Op::Store(_) => {
                    counter == Counter::Append && schedule.block(access) == schedule.block(f[value].args[1])
                }
                op => counter == Counter::Consume && matches!(op, Op::Load(_)),
            };
            let is_regular = match (f[value].op, f[value].args.as_slice()) {
                (Op::Item, &[buffer, step]) => {
                    f.as_unary(step_of(counter), step) == Some(buffer) && accesses(users, value).all(is_own)
                }
                (op, &[buffer]) if op == step_of(counter) => {
                    let items = users[value].iter().filter(|&&item| f.as_op(Op::Item, item) == Some([buffer, value]));
                    items.count() == schedule.use_count(value) as usize
                }
                (op, _) => op.as_builtin() == Some(Builtin::GetDimensions),
            };
            if let Some(id) = f.root_of(f[value].args[0])
                && !is_regular
            {
                interface.variables[id].kind = Kind::Structured(Counter::Free);
                is_changed = true;
                let message = "this is neither an append nor a consume, so its buffer is declared with a counter";
                // Before model 5.1, that needs another kind of view.
                match interface.model < 6 && !interface.profile.ends_with("5_1") {
                    true => f.add_gap(f[value].origin, "counter", message),
                    false => remarks.push(Remark { origin: f[value].origin, message }),
                }
            }
        }
    }
    is_changed
}

fn restore(b: &mut Builder, Context { interface, .. }: &mut Context) -> bool {
    let steps = b.pinned().filter_map(|(block, step)| {
        Some((block, step, counter_of(b, interface, step).filter(|&counter| b[step].op == step_of(counter))?))
    });
    let steps: Vec<_> = steps.collect();
    if steps.is_empty() {
        return false;
    }
    let live = b.live();
    let users = live.users(b);
    for (block, step, counter) in steps {
        let buffer = b[step].args[0];
        let Some(shape) = interface.shape_of(b, buffer) else { continue };
        b.origin = b[step].origin;
        let item = interface.variables.push(Variable::new("item", Kind::Private, shape));
        let item = b.reference(Op::Variable(item), &[]);
        let builtin = if counter == Counter::Append { Builtin::Append } else { Builtin::Consume };
        let call = b.unplaced(builtin.into(), Type::VOID, &[buffer, item]);
        let stores: Vec<Value> = users[step].iter().flat_map(|&old| accesses(users, old)).collect();
        let is_before = |value: &Value| *value == step || counter == Counter::Append && stores.contains(value);
        let position = b[block].body.iter().rposition(is_before).unwrap_or(0);
        b[block].body.insert(position + 1, call);
        for &old in &users[step] {
            users[old].iter().for_each(|&at| b[at].args[0] = item);
        }
        b.remove(step);
    }
    true
}
