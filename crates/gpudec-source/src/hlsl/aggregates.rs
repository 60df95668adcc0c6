//! A resource that was declared in a struct is named by its path, such as `materials[1].albedo`. This finds a variable
//! whose resources get the same names and registers, with unused members where registers lie between them.

use std::collections::BTreeMap;

use gpudec_ir::shader::{Binding, Block, Interface, Kind, Member, Shape, VariableId};

use super::reserved::is_reserved;
use crate::print::names::identifier;

/// No more registers lie in one element of an array, or between two members.
const MOST_REGISTERS: i64 = 128;
const DEEPEST: usize = 4;
const MOST_RESOURCES: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Step<'a> {
    Member(&'a str),
    Index(u32),
}

/// A resource, or an array of them.
#[derive(Clone)]
struct Leaf<'a> {
    path: Vec<Step<'a>>,
    binding: Binding,
    /// Less what the indices before its path add.
    register: i64,
    shape: Shape,
    count: i64,
}

/// For each class, the first register and how many there are.
type Extents = BTreeMap<char, (i64, i64)>;

impl<'a> Leaf<'a> {
    /// With the name of its variable. DXC writes an index as a member.
    fn new(name: &'a str, binding: Binding, ty: &str, count: Option<u32>) -> Option<(&'a str, Leaf<'a>)> {
        let step = |word: &'a str| match word.parse() {
            Ok(index) => Some(Step::Index(index)),
            Err(_) => (identifier(word) == word && !is_reserved(word)).then_some(Step::Member(word)),
        };
        let steps: Vec<Step> =
            name.split(['.', '[', ']']).filter(|word| !word.is_empty()).map(step).collect::<Option<_>>()?;
        let [Step::Member(root), path @ ..] = steps.as_slice() else { return None };
        let indices = path.iter().filter(|step| matches!(step, Step::Index(_))).count();
        let one = Shape::Object(ty.into());
        let shape = count.map_or(one.clone(), |count| one.repeated(count, 0));
        let leaf = Leaf {
            path: path.into(),
            binding,
            register: binding.register.into(),
            shape,
            count: count.unwrap_or(1).into(),
        };
        ((1..=2 * DEEPEST).contains(&path.len()) && indices <= 2 && leaf.count > 0).then_some((*root, leaf))
    }

    /// What follows the variable's name in an expression.
    fn suffix(&self) -> String {
        let text = |step: &Step| match step {
            Step::Member(name) => format!(".{name}"),
            Step::Index(index) => format!("[{index}]"),
        };
        self.path.iter().map(text).collect()
    }

    fn inner(&self, shift: i64) -> Leaf<'a> {
        Leaf { path: self.path[1..].into(), register: self.register - shift, ..self.clone() }
    }
}

fn filler(class: char, count: i64, position: usize) -> Member {
    let ty = match class {
        's' => "SamplerState",
        'u' => "RWTexture2D<float>",
        _ => "Texture2D",
    };
    Member::new(format!("unused{position}"), 0, Shape::Object(ty.into()).repeated(count as u32, 0))
}

/// `strides` are the sizes that the result must have. `data` is what a buffer of constants holds at this place.
fn structure(leaves: &[Leaf], data: Option<&Shape>, strides: &BTreeMap<char, i64>) -> Option<(Shape, Extents)> {
    let mut members = data.map_or(&[][..], Shape::members).to_vec();
    let mut groups: BTreeMap<&str, Vec<Leaf>> = BTreeMap::new();
    for leaf in leaves {
        let Some(&Step::Member(name)) = leaf.path.first() else { return None };
        groups.entry(name).or_default().push(leaf.inner(0));
    }
    let solved = |(name, group): (&str, Vec<Leaf>)| {
        let (shape, extents) =
            solve(&group, members.iter().find(|member| member.name == name).map(|member| &member.shape))?;
        Some((Member::new(name, 0, shape), extents))
    };
    let mut waiting: Vec<(Member, Extents)> = groups.into_iter().map(solved).collect::<Option<_>>()?;
    let (mut extents, mut last) = (Extents::new(), 0);
    while !waiting.is_empty() {
        let precedes = |own: &Extents, other: &Extents| {
            own.iter().any(|(class, own)| other.get(class).is_some_and(|other| own.0 < other.0))
        };
        let (member, own) =
            waiting.remove(waiting.iter().position(|next| !waiting.iter().any(|other| precedes(&other.1, &next.1)))?);
        let known = members.iter().position(|known| known.name == member.name);
        last = known.map_or(Some(last), |position| (position >= last).then_some(position))?;
        for (class, (first, count)) in own {
            let (start, size) = extents.entry(class).or_insert((first, 0));
            let room = Some(first - *start - *size).filter(|room| (0..=MOST_REGISTERS).contains(room))?;
            if room > 0 {
                members.insert(last, filler(class, room, members.len()));
                last += 1;
            }
            *size += room + count;
        }
        if known.is_some() {
            members[last].shape = member.shape
        } else {
            members.insert(last, member)
        }
        last += 1;
    }
    for (&class, &stride) in strides {
        let size = &mut extents.get_mut(&class)?.1;
        members.extend((stride > *size).then(|| filler(class, stride - *size, members.len())));
        *size = Some(stride).filter(|&stride| stride >= *size)?;
    }
    Some((Shape::of_members(data.and_then(Shape::struct_name), members), extents))
}

fn array(leaves: &[Leaf], data: Option<&Shape>) -> Option<(Shape, Extents)> {
    let index =
        |leaf: &Leaf| if let Some(&Step::Index(index)) = leaf.path.first() { Some(i64::from(index)) } else { None };
    let (inner, known, stride) =
        data.and_then(Shape::elements).map_or((None, 0, 0), |(inner, count, stride)| (Some(inner), count, stride));
    let count = leaves.iter().map(index).try_fold(i64::from(known), |count, index| Some(count.max(index? + 1)))?;
    let element = |leaves: &[Leaf], strides: &BTreeMap<char, i64>| {
        let leaves: Vec<Leaf> =
            leaves.iter().map(|leaf| leaf.inner(index(leaf).unwrap_or(0) * strides[&leaf.binding.class])).collect();
        let solved = structure(&leaves, inner.as_ref(), strides).or_else(|| solve(&leaves, inner.as_ref()));
        solved.filter(|(_, extents)| extents.iter().all(|(class, &(first, size))| first >= 0 && size == strides[class]))
    };
    let mut strides = BTreeMap::new();
    for class in leaves.iter().map(|leaf| leaf.binding.class).collect::<std::collections::BTreeSet<_>>() {
        let own: Vec<Leaf> = leaves.iter().filter(|leaf| leaf.binding.class == class).cloned().collect();
        strides.insert(class, (1..=MOST_REGISTERS).find(|&stride| element(&own, &[(class, stride)].into()).is_some())?);
    }
    let (shape, extents) = element(leaves, &strides)?;
    Some((
        shape.repeated(count.try_into().ok()?, stride),
        extents.into_iter().map(|(class, (first, size))| (class, (first, size * count))).collect(),
    ))
}

fn solve(leaves: &[Leaf], data: Option<&Shape>) -> Option<(Shape, Extents)> {
    let first = leaves.first()?;
    match first.path.first() {
        Some(Step::Member(_)) => structure(leaves, data, &BTreeMap::new()),
        Some(Step::Index(_)) => array(leaves, data),
        None => {
            let are_one = leaves
                .iter()
                .all(|leaf| leaf.path.is_empty() && (leaf.register, &leaf.shape) == (first.register, &first.shape));
            are_one.then(|| (first.shape.clone(), [(first.binding.class, (first.register, first.count))].into()))
        }
    }
}

/// The shape and the bindings of the variable that has these resources, and `data` besides.
fn variable(leaves: &[Leaf], data: Option<&Shape>) -> Option<(Shape, Vec<Binding>)> {
    let (shape, extents) = solve(leaves, data)?;
    let binding = |(class, (first, _)): (char, (i64, i64))| {
        let mut spaces = leaves.iter().filter(|leaf| leaf.binding.class == class).map(|leaf| leaf.binding.space);
        let space = spaces.next().filter(|&space| spaces.all(|other| other == space))?;
        Some(Binding { class, space, register: first.try_into().ok()? })
    };
    Some((shape, extents.into_iter().map(binding).collect::<Option<_>>()?))
}

/// The buffer that has a variable as a member, and its position there.
type Host = (VariableId, usize);

pub struct Aggregate<'a> {
    pub root: &'a str,
    pub host: Option<Host>,
    pub shape: Shape,
    /// Empty if the compiler is left to choose. Then it must stand in a buffer.
    pub bindings: Vec<Binding>,
    /// Each resource, with what follows the variable's name for it.
    pub members: Vec<(VariableId, String)>,
}

/// Whether these resources get their registers when each in turn takes the lowest that is free.
fn get_their_registers(interface: &Interface, aggregates: &[&Aggregate]) -> bool {
    let mut waiting: Vec<VariableId> = Vec::new();
    for aggregate in aggregates {
        let start = waiting.len();
        waiting.extend(aggregate.members.iter().map(|member| member.0));
        waiting[start..].sort_by_key(|&id| interface.variables[id].bindings[0]);
    }
    (0..waiting.len()).all(|turn| {
        let own = interface.variables[waiting[turn]].bindings[0];
        let others = interface.variables.iter().filter(|(id, _)| !waiting[turn..].contains(id));
        let below = others
            .filter(|(_, other)| other.bindings.first().is_some_and(|first| first.class == own.class && *first < own));
        own.space == 0
            && below.map(|(_, other)| u64::from(other.count.unwrap_or(1))).sum::<u64>() == u64::from(own.register)
    })
}

/// `resources` come with their types. Those that are in no result keep names of their own.
pub fn find<'a, 'b>(
    interface: &'a Interface,
    resources: impl Iterator<Item = (VariableId, &'b str)>,
    host_of: impl Fn(&str) -> Option<Host>,
) -> Vec<Aggregate<'a>> {
    let mut groups: BTreeMap<&str, (Vec<VariableId>, Vec<Leaf>)> = BTreeMap::new();
    let leaves = resources.filter_map(|(id, ty)| {
        let own = &interface.variables[id];
        Some((id, Leaf::new(&own.name, *own.bindings.first()?, ty, own.count)?))
    });
    for (id, (root, leaf)) in leaves.take(MOST_RESOURCES) {
        groups.entry(root).or_default().extend([(id, leaf)]);
    }
    let aggregate = |(root, (ids, leaves)): (&'a str, (Vec<VariableId>, Vec<Leaf>))| {
        let host = host_of(root);
        let (shape, bindings) =
            variable(&leaves, host.map(|(id, index)| &interface.variables[id].shape.members()[index].shape))?;
        Some(Aggregate {
            root,
            host,
            shape,
            bindings,
            members: ids.into_iter().zip(leaves.iter().map(Leaf::suffix)).collect(),
        })
    };
    let mut all: Vec<Aggregate> = groups.into_iter().filter_map(aggregate).collect();
    if interface.model < 6 {
        return all;
    }
    // DXC ignores registers in a buffer, numbers the elements of an array only there, and at file scope takes a
    // register as the place of constants too.
    let is_loose = |(id, _): Host| interface.variables[id].kind == Kind::Constants(Block::Globals);
    let is_awkward = |own: &Aggregate| own.host.is_some() || matches!(own.shape.innermost(), Shape::Object(_));
    all.sort_by_key(|own| (!own.host.is_some_and(is_loose), own.host.is_none(), own.host));
    if get_their_registers(interface, &all.iter().filter(|own| is_awkward(own)).collect::<Vec<_>>()) {
        all.iter_mut().filter(|own| is_awkward(own)).for_each(|own| own.bindings.clear());
    } else {
        let has_own_row = |host: Host| {
            is_loose(host) && interface.variables[host.0].shape.members()[host.1].offset.is_multiple_of(16)
        };
        all.retain(|own| !is_awkward(own) || own.host.is_some_and(has_own_row));
    }
    all
}
