//! What to call a value that the binary has no name for, by how it is made and used.

use std::borrow::Cow;

use gpudec_ir::Builtin;
use gpudec_ir::analysis::{Layout, Users};
use gpudec_ir::{Function, Geometry, Math, Op, Query, Space, Type, Value};

use crate::syntax::COUNTER;

pub struct Roles<'a> {
    pub function: &'a Function,
    pub layout: &'a Layout,
    pub users: &'a Users,
}

impl Roles<'_> {
    /// For the variable that holds these values.
    pub fn of_variable(&self, values: &[Value]) -> Option<Cow<'static, str>> {
        let (f, first) = (self.function, values[0]);
        // A phi has the address of whatever instruction comes first after its join.
        let mut computed = values
            .iter()
            .flat_map(
                |value| if f[*value].op == Op::Phi { f[*value].args.as_slice() } else { std::slice::from_ref(value) },
            )
            .copied()
            .filter(|&value| f[value].op != Op::Phi && !f[value].args.is_empty());
        if let Some(name) = computed.find_map(|value| f.signature.variable_names.get(&f[value].origin)) {
            return Some(name.clone().into());
        }
        let whole = f.as_unary(Op::Trunc, first).unwrap_or(first);
        let without_offset =
            f.as_op(Op::Sub, whole).filter(|&[_, offset]| matches!(f[offset].op, Op::WorkItem(Query::GlobalOffset, _)));
        if let ([_], Op::WorkItem(query, dimension)) = (values, f[without_offset.map_or(whole, |[id, _]| id)].op) {
            let name = match query {
                Query::GlobalId => "gid",
                Query::LocalId => "lid",
                Query::GroupId => "group",
                _ => &query.to_string(),
            };
            return Some(format!("{name}{}", ["", "_y", "_z"][usize::from(dimension)]).into());
        }
        let carried = values.iter().rev().find_map(|&value| self.carried(value));
        carried.or_else(|| self.by_use(first)).or_else(|| self.by_operation(first)).map(Cow::from)
    }

    fn by_operation(&self, value: Value) -> Option<&'static str> {
        let node = &self.function[value];
        Some(match node.op {
            Op::FromHeap(_) => "resource",
            _ if node.ty.space().is_some() => "cursor",
            _ if node.ty == Type::BOOL => "holds",
            Op::Load(_) | Op::Read => "value",
            Op::Atomic(_) => "old",
            Op::Builtin(call) => match call.builtin {
                Builtin::GetDimensions => "size",
                Builtin::SplitDouble => "halves",
                Builtin::IncrementCounter | Builtin::DecrementCounter => "slot",
                Builtin::Mul => "transformed",
                Builtin::Frac => "fraction",
                Builtin::Width | Builtin::Height | Builtin::Depth | Builtin::Layers => "size",
                Builtin::ChannelType | Builtin::ChannelOrder => "format",
                builtin if builtin.is_method() || builtin.is_combined_sample() => "texel",
                _ => return None,
            },
            Op::Geometry(Geometry::Cross) => "normal",
            Op::Geometry(Geometry::Normalize) => "direction",
            Op::Geometry(Geometry::Length) => "len",
            Op::Math(Math::Sin) => "sine",
            Op::Math(Math::Cos) => "cosine",
            Op::Math(Math::Atan2 | Math::Asin | Math::Acos | Math::Atan) => "angle",
            Op::Math(Math::Sqrt) => "root",
            Op::Math(Math::Fabs) | Op::Abs => "magnitude",
            Op::Math(Math::Mix) => "blend",
            Op::FSub if node.args.iter().all(|&arg| self.function.as_constant(arg).is_none()) => "delta",
            Op::UDiv | Op::SDiv => "quotient",
            Op::URem | Op::SRem => "rest",
            _ => return None,
        })
    }

    /// Whether a user of the value, or of its conversion or swizzle, passes a test, which also gets the operand.
    fn has_user(&self, value: Value, test: impl Fn(Op, &[Value], Value) -> bool) -> bool {
        let f = self.function;
        let is_view = |&&user: &&Value| matches!(f[user].op, Op::ZExt | Op::SExt | Op::Swizzle(_));
        let mut views = self.users[value].iter().filter(is_view).chain([&value]);
        views.any(|&view| self.users[view].iter().any(|&user| test(f[user].op, &f[user].args, view)))
    }

    fn by_use(&self, value: Value) -> Option<&'static str> {
        let samples = |op: Op, args: &[Value], own: Value| {
            let position = op.as_builtin().and_then(|builtin| {
                if builtin.is_combined_sample() { Some(1) } else { builtin.is_method().then_some(2) }
            });
            position.is_some_and(|position| args.get(position) == Some(&own))
                && self.function[own].ty == Type::F32.vector(2)
        };
        let indexes = |op: Op, args: &[Value], own: Value| {
            (op.is_offset() || matches!(op, Op::Item | Op::Subscript)) && args.get(1) == Some(&own)
        };
        let turns = |op: Op, _: &[Value], _| matches!(op, Op::Math(Math::Sin | Math::Cos | Math::Tan));
        match () {
            () if self.function[value].op.has_effect() => None,
            () if self.has_user(value, samples) => Some("uv"),
            () if self.has_user(value, indexes) => Some("index"),
            () => self.has_user(value, turns).then_some("angle"),
        }
    }

    /// The role of a value that a loop changes.
    fn carried(&self, phi: Value) -> Option<&'static str> {
        let (f, header) = (self.function, self.layout.schedule.block(phi));
        if f[phi].op != Op::Phi || !self.layout.loops.is_header(header) {
            return None;
        }
        let is_tested = f[header].terminator.condition().is_some_and(|test| f[test].args.contains(&phi));
        let changes = self.users[phi].iter().filter(|&&user| self.flows_to(user, phi, 3));
        changes.copied().find_map(|next| {
            let is_each_round = f[phi].args.contains(&next);
            let step = f.with_constant(Op::Add, next).map(|own| own.1);
            Some(match f[next].op {
                Op::Add if is_each_round && is_tested => COUNTER,
                Op::Add if step == Some(1) && !(is_each_round && self.is_read_in_loop(phi, next)) => "count",
                Op::Add if step.is_some() && is_each_round => COUNTER,
                Op::Shl | Op::LShr | Op::AShr if is_tested => "stride",
                Op::Add | Op::FAdd => "sum",
                Op::Math(Math::Fma) if f[next].args[2] == phi => "sum",
                Op::Mul | Op::FMul if is_each_round => "product",
                Op::UMin | Op::SMin | Op::Math(Math::Fmin) => "least",
                Op::UMax | Op::SMax | Op::Math(Math::Fmax) => "most",
                _ => return None,
            })
        })
    }

    fn flows_to(&self, value: Value, phi: Value, depth: u32) -> bool {
        let passes = |&user: &Value| {
            user == phi
                || depth > 0
                    && matches!(self.function[user].op, Op::Phi | Op::Select)
                    && self.flows_to(user, phi, depth - 1)
        };
        self.users[value].iter().any(passes)
    }

    fn is_read_in_loop(&self, phi: Value, next: Value) -> bool {
        let (schedule, users) = (&self.layout.schedule, self.users[phi].iter().chain(&self.users[next]));
        users.copied().any(|user| {
            user != next && user != phi && self.layout.loops.contains(schedule.block(phi), schedule.block(user))
        })
    }

    /// For a parameter that is used.
    pub fn of_param(&self, param: Value) -> Option<&'static str> {
        let f = self.function;
        if f[param].ty.space().is_none() {
            let counts = |value: Value| {
                matches!(f[f.as_unary(Op::Trunc, value).unwrap_or(value)].op, Op::WorkItem(..))
                    || self.carried(value) == Some(COUNTER)
            };
            return self
                .has_user(param, |op, args, own| {
                    matches!(op, Op::ULt | Op::SLt | Op::Eq) && args.iter().any(|&arg| arg != own && counts(arg))
                })
                .then_some("n");
        }
        let (mut work, mut seen, mut accesses) = (vec![param], cranelift_entity::EntitySet::new(), [false; 2]);
        while let Some(pointer) = work.pop() {
            for &user in self.users[pointer].iter().filter(|&&user| seen.insert(user)) {
                match f[user].op {
                    Op::Load(_) => accesses[0] = true,
                    Op::Store(_) => accesses[1] = true,
                    _ if f[user].ty.space().is_some() => work.push(user),
                    _ => accesses = [true; 2],
                }
            }
        }
        Some(match accesses {
            _ if f[param].ty.space() == Some(Space::Local) => "shared",
            [true, false] => "in",
            [false, true] => "out",
            _ => "data",
        })
    }
}
