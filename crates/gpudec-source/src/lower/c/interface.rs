//! What a host relies on: symbols, the places of the arguments, and the sizes of groups.

use gpudec_ir::analysis::Linear;
use gpudec_ir::{Contents, Element, Op, ParamKind, Space};

use super::Lowering;
use crate::lower::Dialect;
use crate::syntax::{Definition, DefinitionId, Record, RecordMember, Stmt, Table};

/// Whether it can stand in a string for the assembler as it is.
fn is_plain_symbol(symbol: &str) -> bool {
    symbol.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && symbol.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.$".contains(letter))
}

impl Lowering<'_> {
    fn members_of(&self, param: u32) -> impl Iterator<Item = (u32, Element)> + Clone {
        self.dialect.members.range((param, 0)..=(param, u32::MAX)).map(|(&(_, offset), &element)| (offset, element))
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
    pub(super) fn define_record(&mut self, param: u32, name: &str, size: u32, alignment: Option<u32>) -> DefinitionId {
        let (mut members, mut end) = (Vec::new(), 0);
        let read: Vec<_> = self.members_of(param).map(|(offset, element)| (offset, Some(element))).collect();
        for (offset, element) in read.into_iter().chain([(size, None)]) {
            members.extend((end < offset).then(|| RecordMember {
                offset: end,
                element: Element::BYTE,
                padding: Some(offset - end),
            }));
            if let Some(element) = element {
                self.element_for(element.ty);
                members.push(RecordMember { offset, element, padding: None });
                end = offset + element.stride();
            }
        }
        let natural = self.natural_alignment(param);
        let alignment = alignment.filter(|&wanted| wanted != natural).map(|wanted| (wanted, wanted < natural));
        self.dialect.definitions.add(Definition::Record(Record { members, alignment }), Some(name))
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
        let mut cause =
            moved.map(|param| format!("no parameter of the language lies where argument {} does", param + 1));
        if signature.has_host_variables && self.reaches_past_local_memory() {
            cause = Some("it uses local memory whose size is given at launch, with no argument for it".to_owned());
        }
        if signature.has_host_variables {
            for object in signature.objects.values() {
                let (Contents::Bytes { bytes, parts }, Space::Global) = (&object.contents, object.space) else {
                    continue;
                };
                let table =
                    Definition::Table(Table { space: object.space, element: Element::UINT, bytes: bytes.clone() });
                let array = self.dialect.definitions.add(table, None);
                self.dialect
                    .symbols
                    .extend(parts.iter().filter(|part| is_plain_symbol(&part.name)).map(|part| (array, part.clone())));
                if !parts.iter().all(|part| is_plain_symbol(&part.name)) {
                    cause = Some("the language cannot give a variable its symbol".to_owned());
                }
            }
        }
        let origin = self.function.pinned().map(|(_, value)| self.function[value].origin).min().unwrap_or(0);
        cause.map(|cause| Stmt::eval(self.gaps.mark("interface", &cause, origin, Vec::new())))
    }
}
