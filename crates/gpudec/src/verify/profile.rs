//! What a kernel seems to expect of a launch, read from its decompiled form. A wrong guess only makes launches poorer.

use std::collections::{BTreeMap, BTreeSet};

use gpudec_ir::analysis::{Layout, Users};
use gpudec_ir::{Builtin, Function, Handle, Op, ParamKind, Query, Space, Type, Value, float_value};

/// How far back a pointer or a number is followed.
const MOST_STEPS: usize = 64;

/// The numbers in a parameter, or in one element of its buffer, by offset. An address has a pointer's type.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub size: u32,
    pub fields: BTreeMap<u32, Type>,
}

#[derive(Clone)]
pub(super) enum Role {
    Value(Record),
    Buffer { element: Record, may_alias: bool },
    Local,
    Image { handle: Handle, is_integer: bool },
    Sampler,
}

pub(super) struct Profile {
    pub roles: Vec<Role>,
    /// For each buffer in which only one type of number is stored, that type with its lanes.
    pub stored: Vec<Option<Type>>,
    /// The axes along which work-items tell themselves apart.
    pub dimensions: usize,
    /// Constants that the code compares with or counts from.
    pub integers: Vec<i64>,
    pub floats: Vec<f64>,
    pub has_atomics: bool,
    pub uses_offset: bool,
}

impl Record {
    pub fn of(ty: Type) -> Record {
        let (lane, count) = (ty.lane(), u32::from(ty.lanes).next_power_of_two());
        Record { size: lane.bytes() * count, fields: (0..count).map(|own| (own * lane.bytes(), lane)).collect() }
    }
}

/// A parameter, or the member at an offset in one.
type Root = (u32, u32);

struct Reader<'a> {
    function: &'a Function,
    users: &'a Users,
}

impl Reader<'_> {
    /// The type that a value's bits are used as.
    fn used_as(&self, value: Value) -> Type {
        let (f, ty) = (self.function, self.function[value].ty);
        let is_move = |user: &Value| matches!(f[*user].op, Op::Extract(_) | Op::Phi | Op::Select | Op::Pack);
        let moved = self.users[value].iter().filter(|user| is_move(user)).flat_map(|&user| &self.users[user]);
        let casts = self.users[value].iter().chain(moved).filter(|&&user| f[user].op == Op::Bitcast);
        let float = casts.map(|&cast| f[cast].ty.lane()).find(|cast| cast.is_float() && cast.bits() <= 2 * ty.bits());
        float.filter(|own| own.bytes() <= ty.bytes()).map_or(ty, |own| own.vector(ty.bytes() / own.bytes()))
    }

    /// What an address starts from, and the size and offset of the member that it names, if any.
    fn root(&self, mut address: Value) -> Option<(Root, Option<(u32, u32)>)> {
        let (f, mut member) = (self.function, None);
        for _ in 0..MOST_STEPS {
            let node = &f[address];
            address = match node.op {
                Op::Param(param) => return Some(((param, 0), member)),
                Op::Member { param, offset } => return Some(((param, offset), member)),
                Op::Field { size, offset } => {
                    member = Some((size, offset));
                    node.args[0]
                }
                Op::Select => node.args[1],
                // An index is scaled or widened, and a base is not.
                Op::Add => {
                    let is_base =
                        |arg: &&Value| !matches!(f[**arg].op, Op::Shl | Op::Mul | Op::ZExt | Op::SExt | Op::Const(_));
                    *node.args.iter().find(is_base)?
                }
                Op::Load(_) => return None,
                _ => *node.args.first()?,
            };
        }
        None
    }
}

impl Profile {
    pub fn of(function: &Function) -> Profile {
        let schedule = Layout::of(function).schedule;
        let reader = Reader { function, users: schedule.users(function) };
        let params = &function.signature.params;
        let mut values: Vec<Record> = vec![Record::default(); params.len()];
        let mut elements: Vec<Record> = values.clone();
        let mut stored: Vec<BTreeSet<Type>> = vec![BTreeSet::new(); params.len()];
        let (mut integers, mut floats, mut addresses) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let (mut axes, mut float_images) = ([0; 2], BTreeSet::new());
        for &value in &schedule.values {
            let node = &function[value];
            let add = |record: &mut Record, start: u32, ty: Type| {
                let fields = Record::of(ty).fields.into_iter().take(ty.lanes.into());
                record.fields.extend(fields.map(|(offset, ty)| (start.saturating_add(offset), ty)));
            };
            match node.op {
                Op::Param(param) if node.ty.space().is_none() => {
                    add(&mut values[param as usize], 0, reader.used_as(value))
                }
                Op::Member { param, offset } => add(&mut values[param as usize], offset, reader.used_as(value)),
                Op::WorkItem(query @ (Query::GlobalId | Query::GroupId | Query::LocalId), axis) => {
                    let own = &mut axes[usize::from(query == Query::LocalId)];
                    *own = (usize::from(axis) + 1).max(*own);
                }
                Op::Builtin(call) if node.op.is_pinned() && call.builtin.is_method() => {
                    let texel = node.args[node.args.len() - 1];
                    let has_floats = match call.builtin {
                        Builtin::Store => function[texel].args.iter().any(|&word| function[word].op == Op::Bitcast),
                        _ => reader.used_as(value).lane().is_float(),
                    };
                    float_images.extend(has_floats.then_some(node.args[0]));
                }
                op if op.accesses_memory() && function[node.args[0]].ty.space() != Some(Space::Private) => {
                    let Some(((param, offset), member)) = reader.root(node.args[0]) else { continue };
                    addresses.insert((param, offset));
                    let ty = match node.args.get(1) {
                        Some(&data) => function[function.as_unary(Op::Bitcast, data).unwrap_or(data)].ty,
                        None => reader.used_as(value),
                    };
                    stored[param as usize].extend(node.args.get(1).map(|_| ty.lane()));
                    let (element, (size, start)) = (&mut elements[param as usize], member.unwrap_or((0, 0)));
                    if member.is_some() || element.size == 0 && (node.args.len() == 1 || element.fields.is_empty()) {
                        element.size = size;
                        add(element, start, if member.is_some() { ty } else { ty.lane() });
                    }
                }
                _ => {}
            }
            let matters = node.op.is_comparison()
                || matches!(node.op, Op::Add | Op::Sub | Op::FAdd | Op::FSub | Op::Math(_))
                || matches!(node.op, Op::UMin | Op::UMax | Op::SMin | Op::SMax | Op::UClamp | Op::SClamp);
            if !matters {
                continue;
            }
            for &arg in &node.args {
                match (function.as_constant(arg), function[arg].ty) {
                    (Some(bits), ty) if ty.is_float() => _ = floats.insert(float_value(ty, bits).to_bits()),
                    (Some(bits), ty) if ty.is_int() => _ = integers.insert(ty.signed(bits)),
                    _ => {}
                }
            }
        }

        let is_float_image =
            |param: usize| float_images.iter().any(|&own| function[own].op == Op::Handle(param as u32));
        let roles =
            params.iter().zip(values).zip(elements).enumerate().map(|(index, ((param, mut value), element))| {
                let buffer = |declared: Option<Type>, may_alias: bool| {
                    let used = element.fields.first_key_value().map(|(_, &ty)| ty).or(declared).unwrap_or(Type::I32);
                    let element = if element.size > 0 { element.clone() } else { Record::of(used.lane()) };
                    Role::Buffer { element, may_alias }
                };
                let size = match param.kind {
                    ParamKind::Pointer { space: Space::Local, .. } => return Role::Local,
                    ParamKind::Pointer { space, pointee, qualifiers } => {
                        return buffer(pointee.map(|own| own.ty), space == Space::Global && !qualifiers.restrict);
                    }
                    ParamKind::Handle(Handle::Sampler) => return Role::Sampler,
                    ParamKind::Handle(handle) => return Role::Image { handle, is_integer: !is_float_image(index) },
                    ParamKind::Value(declared) => {
                        value = if value.fields.is_empty() { Record::of(declared.ty) } else { value };
                        declared.stride()
                    }
                    ParamKind::Struct { size, .. } => size,
                };
                for &(_, offset) in addresses.range((index as u32, 0)..=(index as u32, size.saturating_sub(8))) {
                    if size == 8 {
                        return buffer(None, false);
                    }
                    value.fields.remove(&(offset + 4));
                    value.fields.extend((size > 8).then_some((offset, Type::pointer(Space::Global))));
                }
                Role::Value(Record { size, ..value })
            });
        let stored = params.iter().zip(stored).map(|(param, types)| match param.kind {
            ParamKind::Pointer { pointee: Some(declared), .. } if types.iter().all(|&ty| !ty.is_float()) => {
                Some(declared.ty)
            }
            ParamKind::Pointer { pointee: Some(declared), .. } if declared.ty.lane().is_float() => Some(declared.ty),
            _ if types.len() == 1 => types.first().copied(),
            _ => None,
        });
        let is_live = |wanted: fn(Op) -> bool| schedule.values.iter().any(|&value| wanted(function[value].op));
        Profile {
            roles: roles.collect(),
            stored: stored.collect(),
            dimensions: if axes[0] > 0 { axes[0] } else { axes[1].max(1) },
            integers: integers.into_iter().collect(),
            floats: floats.into_iter().map(f64::from_bits).collect(),
            has_atomics: is_live(|op| matches!(op, Op::Atomic(_) | Op::Invoke(_))),
            uses_offset: is_live(|op| matches!(op, Op::WorkItem(Query::GlobalId | Query::GlobalOffset, _))),
        }
    }
}
