//! Declares constant buffers so that the compilers put each member where it was.

use gpudec_ir::shader::{Binding, Block, Interface, Member, Packing, Shape, Variable};

/// The most registers that are kept from the constants outside any buffer, to give those theirs.
const MOST_RESERVED: u32 = 64;

/// A member as it is written.
#[derive(Clone, Default)]
pub struct Line {
    pub name: String,
    pub ty: String,
    pub dimensions: String,
    /// Of the resources in it.
    pub bindings: Vec<Binding>,
}

/// The namespaces of a name, and the rest of it.
pub fn split_namespaces(name: &str) -> (impl DoubleEndedIterator<Item = &str>, &str) {
    let (spaces, own) = name.rsplit_once("::").unwrap_or(("", name));
    (spaces.split(':').filter(|space| !space.is_empty()), own)
}

/// `declare` takes the name without its namespaces.
pub fn in_namespaces(name: &str, declare: impl FnOnce(&str) -> String) -> String {
    let (spaces, own) = split_namespaces(name);
    spaces.rfold(declare(own), |inner, space| format!("namespace {space} {{ {} }}\n", inner.trim_end()))
}

pub fn registers(bindings: &[Binding]) -> String {
    let text = |&Binding { class, space, register }: &Binding| match space {
        0 => format!(" : register({class}{register})"),
        _ => format!(" : register({class}{register}, space{space})"),
    };
    bindings.iter().map(text).collect()
}

fn has_minimum_precision(shape: &Shape) -> bool {
    match shape.innermost() {
        Shape::Scalar(base) | Shape::Vector(base, _) | Shape::Matrix { base, .. } => base.is_minimum(),
        _ => false,
    }
}

/// Whether members that are declared without places get theirs, after so many bytes.
fn follow_in_order<'a>(interface: &Interface, mut end: u32, members: impl Iterator<Item = &'a Member>) -> bool {
    let mut was_minimum = false;
    members.filter(|member| member.shape.size() > 0).all(|member| {
        // DXC does not mix precisions in a row.
        let is_minimum = interface.model >= 6 && has_minimum_precision(&member.shape);
        let start = if std::mem::replace(&mut was_minimum, is_minimum) == is_minimum {
            end
        } else {
            end.div_ceil(16).saturating_mul(16)
        };
        end = member.end();
        Packing::Rows.place(start, &member.shape) == member.offset
    })
}

/// Outside a buffer only a whole row can be named, and the other constants follow the last that has one. This is the
/// offset at which those start.
fn first_unplaced(interface: &Interface, members: &[Member], lines: &[Line]) -> Option<u32> {
    let candidates =
        members.iter().map(|member| member.offset).chain([u32::MAX]).collect::<std::collections::BTreeSet<_>>();
    let fits = |&start: &u32| {
        let placed = members.iter().filter(|member| member.offset < start);
        placed.clone().all(|member| member.offset % 16 == 0)
            && members.iter().zip(lines).all(|(member, line)| line.bindings.is_empty() || member.offset < start)
            && follow_in_order(
                interface,
                placed.map(Member::end).max().unwrap_or(0),
                members.iter().filter(|member| member.offset >= start),
            )
    };
    candidates.iter().take(MOST_RESERVED as usize).chain(candidates.last()).copied().find(fits)
}

/// The constants outside any buffer get the first register that no buffer has.
fn reservations(interface: &Interface, own: Binding) -> String {
    let is_free = |binding: &Binding| !interface.variables.values().any(|other| other.bindings.contains(binding));
    let lower = (0..own.register.min(MOST_RESERVED)).map(|register| Binding { register, ..own }).filter(is_free);
    let reserve = |binding: Binding| {
        format!("cbuffer Reserved{0}{1} {{ float reserved{0}; }};\n", binding.register, registers(&[binding]))
    };
    lower.map(reserve).collect()
}

/// Constants outside any buffer get one of this name if they cannot keep their places otherwise.
pub fn declaration(
    interface: &Interface,
    variable: &Variable,
    block: Block,
    name: &str,
    lines: &[Line],
    default_of: &dyn Fn(&Member) -> String,
) -> String {
    let members = variable.shape.members();
    // No `packoffset` can name half a word, so only the order can have put a member there.
    let is_in_order =
        follow_in_order(interface, 0, members.iter()) || members.iter().any(|member| member.offset % 4 != 0);
    let loose = if block == Block::Globals { first_unplaced(interface, members, lines) } else { None };
    let outer = name.rfind("::").map_or("", |end| &name[..end + 2]);
    let line = |(member, Line { name, ty, dimensions, bindings }): (&Member, &Line)| {
        let (row, lane) = (member.offset / 16, ["", ".y", ".z", ".w"][member.offset as usize % 16 / 4]);
        let place = match loose {
            _ if member.shape.size() == 0 && bindings.is_empty() => String::new(),
            Some(start) if member.offset < start => format!(" : register(c{row})"),
            None if !is_in_order => format!(" : packoffset(c{row}{lane})"),
            _ => String::new(),
        };
        let default = default_of(member);
        let text = in_namespaces(name.strip_prefix(outer).unwrap_or(name), |name| {
            format!("{ty} {name}{dimensions}{}{place}{default};\n", registers(bindings))
        });
        if loose.is_some() { text } else { format!("    {text}") }
    };
    let lines: String = members.iter().zip(lines).map(line).collect();
    let keyword = if block == Block::Texture { "tbuffer" } else { "cbuffer" };
    match loose {
        Some(_) => reservations(interface, variable.bindings[0]) + &lines,
        None => {
            in_namespaces(name, |name| format!("{keyword} {name}{}\n{{\n{lines}}};\n", registers(&variable.bindings)))
        }
    }
}
