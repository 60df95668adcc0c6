//! From LLVM's types, and the annotations that reflection adds to them, to shapes.

use std::sync::Arc;

use gpudec_ir::Type;
use gpudec_ir::shader::{Base, Flavour, Member, Packing, Shape, Struct};
use rustc_hash::FxHashMap;

use super::bitcode::{MetadataNode, Module, TypeId, TypeKind};
use crate::lift::types::Budget;

/// Tags of a member's annotation.
const MATRIX: u32 = 2;
const OFFSET: u32 = 3;
const NAME: u32 = 6;
const COMPONENT: u32 = 7;

pub struct Shapes<'a> {
    module: &'a Module,
    pub has_native_halves: bool,
    annotations: FxHashMap<TypeId, MetadataNode<'a>>,
    plain: FxHashMap<TypeId, Shape>,
    budget: Budget,
}

impl<'a> Shapes<'a> {
    pub fn new(module: &'a Module) -> Shapes<'a> {
        let lists = module.named("dx.typeAnnotations").filter(|list| list.at(0).number() == 0).take(4);
        let pairs = lists
            .flat_map(|list| (1..list.items().len()).step_by(2).map(move |index| (list.at(index), list.at(index + 1))));
        let annotations =
            pairs.filter_map(|(value, annotation)| Some((module.values[value.value()?].ty, annotation))).collect();
        Shapes {
            module,
            has_native_halves: module.layout.contains("-i16:16"),
            annotations,
            plain: FxHashMap::default(),
            budget: Budget::default(),
        }
    }

    pub fn is_annotated(&self, ty: TypeId) -> bool {
        self.annotations.contains_key(&ty)
    }

    fn sized(&self, ty: Type, signed: bool) -> Base {
        match ty.bits() {
            16 if !self.has_native_halves => Base::of(ty, signed, 4).flavoured(Flavour::Minimum),
            1 => Base::BOOL,
            _ => Base::of(ty, signed, ty.bytes()),
        }
    }

    /// By its number among DXIL's component types.
    pub fn base(&self, number: u32) -> Base {
        match number {
            1 => Base::BOOL,
            2..=7 => self.sized(Type::int(8 << (number / 2)), number.is_multiple_of(2)),
            8..=10 => self.sized(Type::float(16 << (number - 8)), false),
            11..=16 => self.sized(Type::float(16 << ((number - 11) / 2)), false).flavoured(if number % 2 == 1 {
                Flavour::Snorm
            } else {
                Flavour::Unorm
            }),
            _ => Base::UINT,
        }
    }

    /// As LLVM lays it out.
    pub fn plain(&mut self, ty: TypeId) -> Result<Shape, String> {
        if !self.plain.contains_key(&ty) {
            let shape = self.shape(ty, None, Packing::Tight, 0)?;
            self.plain.insert(ty, shape);
        }
        Ok(self.plain[&ty].clone())
    }

    /// `note` annotates the member that has this type, or an array of it.
    pub fn shape(
        &mut self,
        ty: TypeId,
        note: Option<MetadataNode>,
        packing: Packing,
        depth: u32,
    ) -> Result<Shape, String> {
        self.budget.spend(depth)?;
        let (types, tagged) = (&self.module.types, |tag: u32| note?.tagged(tag));
        let noted = tagged(COMPONENT).map(|number| self.base(number.number()));
        // A matrix may have been lowered to the vectors that are stored, or to the only one.
        let is_vector = |ty: TypeId| matches!(types[ty].kind, TypeKind::Vector(..));
        let is_matrix = |&[rows, columns, order]: &[u32; 3]| match types[ty].kind {
            TypeKind::Array(element, _) => is_vector(element) && (if order == 1 { rows } else { columns }) > 1,
            _ => true,
        };
        if let Some([rows, columns, order]) =
            tagged(MATRIX).map(|matrix| [0, 1, 2].map(|index| matrix.at(index).number())).filter(is_matrix)
        {
            return Ok(packing.matrix(noted.unwrap_or(Base::FLOAT), rows.clamp(1, 4), columns.clamp(1, 4), order == 1));
        }
        let base = |ty: TypeId| {
            noted
                .or_else(|| Some(self.sized(types.scalar(ty)?, false)))
                .ok_or(format!("memory holds the type {}", types[ty].text))
        };
        Ok(match types[ty].kind {
            TypeKind::Vector(element, lanes @ 1..=4) => Shape::Vector(base(element)?, lanes as u32),
            TypeKind::Array(element, count) => {
                packing.array(self.shape(element, note, packing, depth + 1)?, count.try_into().unwrap_or(u32::MAX))
            }
            TypeKind::Struct(ref members) => self.structure(ty, members, packing, depth + 1)?,
            _ => Shape::Scalar(base(ty)?),
        })
    }

    fn structure(&mut self, ty: TypeId, types: &[TypeId], packing: Packing, depth: u32) -> Result<Shape, String> {
        let (annotation, mut members) = (self.annotations.get(&ty).copied(), Vec::<Member>::new());
        for (index, &ty) in types.iter().enumerate() {
            let note = annotation.map(|annotation| annotation.at(index + 1));
            let (shape, tagged) = (self.shape(ty, note, packing, depth)?, |tag: u32| note?.tagged(tag));
            let next = packing.place(members.last().map_or(0, Member::end), &shape);
            let offset =
                if packing == Packing::Rows { tagged(OFFSET).map_or(next, MetadataNode::number) } else { next };
            members.push(Member::new(
                tagged(NAME)
                    .map(MetadataNode::text)
                    .filter(|name| !name.is_empty())
                    .unwrap_or_else(|| format!("field{index}")),
                offset,
                shape,
            ));
        }
        let name = self.module.types[ty].name.as_deref().map(|name| {
            ["hostlayout.", "dx.alignment.legacy.", "struct.", "class."]
                .iter()
                .fold(name, |name, prefix| name.trim_start_matches(prefix))
        });
        let noted =
            if packing == Packing::Rows { annotation.map(|annotation| annotation.at(0).number()) } else { None };
        let end = members.iter().map(Member::end).chain(noted).max().unwrap_or(0);
        let alignments = members.iter().map(|member| member.shape.alignment());
        let alignment = if packing == Packing::Tight { alignments.max().unwrap_or(1) } else { 1 };
        Ok(Shape::Struct(Arc::new(Struct {
            name: name.map(str::to_owned),
            members,
            size: end.checked_next_multiple_of(alignment).unwrap_or(end),
        })))
    }
}
