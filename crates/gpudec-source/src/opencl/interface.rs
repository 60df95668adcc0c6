//! What a host relies on: symbols, the places of the arguments, and the sizes of groups.

use gpudec_ir::analysis::Linear;
use gpudec_ir::{Contents, Element, Op, ParamKind, Signature, Space, Type};

use super::Preamble;
use super::kernel::Lowering;
use super::typed::type_name;
use crate::syntax::{Stmt, StmtKind};

/// The most work-items that clang lets a group have unless it is told.
const DEFAULT_GROUP_ITEMS: u32 = 256;

pub(super) fn group_attribute(signature: &Signature) -> Option<String> {
    match (signature.group_size, signature.max_group_items) {
        (Some([x, y, z]), _) => Some(format!("reqd_work_group_size({x}, {y}, {z})")),
        (None, Some(most)) if most != DEFAULT_GROUP_ITEMS => Some(format!("amdgpu_flat_work_group_size(1, {most})")),
        _ => None,
    }
}

/// For a string literal.
pub(super) fn escaped(symbol: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.$ <>(),:".contains(&byte);
    symbol
        .bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("\\{byte:03o}") })
        .collect()
}

/// Whether it can stand in a string for the assembler as it is.
fn is_plain_symbol(symbol: &str) -> bool {
    symbol.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && symbol.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.$".contains(letter))
}

impl Lowering<'_> {
    fn members_of(&self, param: u32) -> impl Iterator<Item = (u32, Element)> + Clone {
        self.members.range((param, 0)..=(param, u32::MAX)).map(|(&(_, offset), &element)| (offset, element))
    }

    fn natural_alignment(&self, param: u32) -> u32 {
        self.members_of(param).map(|(_, element)| element.stride()).max().unwrap_or(1)
    }

    /// The one nearest to its members' that puts a parameter where the binary has it. `None` if there is none, or if the
    /// binary does not say.
    pub(super) fn alignment_for(&self, param: u32) -> Option<u32> {
        let (signature, index) = (&self.function.signature, param as usize);
        let (offset, size) = *signature.param_places.get(index)?;
        let end = index
            .checked_sub(1)
            .map_or(0, |before| signature.param_places[before].0 + signature.param_places[before].1);
        let fits = |alignment: &u32| end.next_multiple_of(*alignment) == offset && size.is_multiple_of(*alignment);
        let (natural, all) = (self.natural_alignment(param), (0..=12).map(|power| 1 << power));
        match signature.params[index].kind {
            // Clang passes a struct of one member as that member, however it is aligned.
            ParamKind::Struct { .. } if natural != size => all.filter(fits).min_by_key(|own| own.abs_diff(natural)),
            ParamKind::Pointer { .. } | ParamKind::Handle(_) => Some(size).filter(|size| *size > 0).filter(fits),
            _ => Some(size.max(1)).filter(fits),
        }
    }

    /// A struct of the right size, with a member for each part that is read. Each is named after its offset.
    pub(super) fn define_struct(&mut self, param: u32, name: &str, size: u32, alignment: Option<u32>) -> String {
        let (mut fields, mut end) = (String::new(), 0);
        let members: Vec<_> = self.members_of(param).map(|(offset, element)| (offset, Some(element))).collect();
        for (offset, element) in members.into_iter().chain([(size, None)]) {
            if end < offset {
                fields += &format!("    uchar unused{end}[{}];\n", offset - end);
            }
            if let Some(element) = element {
                self.unit.preamble.extend((element.ty == Type::F64).then_some(Preamble::Doubles));
                fields += &format!("    {} field{offset};\n", type_name(element));
                end = offset + element.stride();
            }
        }
        let attribute = match (alignment, self.natural_alignment(param)) {
            (Some(wanted), natural) if wanted > natural => format!("__attribute__((aligned({wanted}))) "),
            (Some(wanted), natural) if wanted < natural => format!("__attribute__((packed, aligned({wanted}))) "),
            _ => String::new(),
        };
        self.unit.define(name, [format!("typedef struct {attribute}{{\n{fields}}} "), ";\n".to_owned()])
    }

    /// HIP's local memory of dynamic size starts where the kernel's own ends, and nothing else in the binary need say so.
    fn reaches_past_local_memory(&self) -> bool {
        let f = self.function;
        self.layout.schedule.values.iter().any(|&pointer| {
            let (Op::Index(element), &[base, index]) = (f[pointer].op, f[pointer].args.as_slice()) else {
                return false;
            };
            let Op::Address(object) = f[base].op else { return false };
            let (object, sum) = (&f.signature.objects[object], Linear::of(f, index, f[index].ty));
            let start = i128::from(sum.ty.signed(sum.constant)) * i128::from(element.stride());
            let (size, stride) = (i128::from(object.size), i128::from(element.stride()));
            // As in `dynamic[n - 1 - i]`.
            let has_sign = |sign: i64| sum.terms.iter().any(|&(_, scale)| sum.ty.signed(scale).signum() == sign);
            let is_mirrored = has_sign(1) && has_sign(-1) && start > size / 2 && start >= size - stride;
            object.space == Space::Local
                && (start >= size || is_mirrored)
                && sum.range(f).1.saturating_mul(stride) >= size
        })
    }

    /// Gives the variables their symbols. Returns a gap if the source cannot keep something that a host relies on.
    pub(super) fn keep_interface(&mut self) -> Option<Stmt> {
        let signature = &self.function.signature;
        let moved = (0..signature.param_places.len() as u32).find(|&param| self.alignment_for(param).is_none());
        let mut cause = moved.map(|param| format!("no parameter of OpenCL C lies where argument {} does", param + 1));
        if signature.has_host_variables && self.reaches_past_local_memory() {
            cause = Some("it uses local memory whose size is given at launch, with no argument for it".to_owned());
        }
        for object in signature.objects.values().filter(|_| signature.has_host_variables) {
            let (Contents::Bytes { bytes, parts }, Space::Global) = (&object.contents, object.space) else { continue };
            let array = self.unit.define_table("globals", object.space, Element::plain(Type::I32), bytes);
            for part in parts {
                let (name, offset, size) = (&part.name, part.offset, part.size);
                if !is_plain_symbol(name) || *name == array {
                    cause = Some("OpenCL C cannot give a variable its symbol".to_owned());
                    continue;
                }
                let directives = format!(
                    "__asm__(\".globl {name}\\n.protected {name}\\n.type {name}, @object\\n\"\n        \".set {name}, {array} + {offset}\\n.size {name}, {size}\");\n"
                );
                self.unit.symbols.insert(name.clone(), directives);
            }
        }
        let origin = self.function.pinned().map(|(_, value)| self.function[value].origin).min().unwrap_or(0);
        cause.map(|cause| StmtKind::Eval(self.gaps.mark("interface", &cause, origin, Vec::new())).into())
    }
}
