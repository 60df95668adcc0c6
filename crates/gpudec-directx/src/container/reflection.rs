//! The RDEF part, with the names of a DXBC shader's resources and the types of its buffers.

use gpudec_core::Result;
use gpudec_ir::shader::{Base, Binding, Counter, Flavour, Member, Packing, Shape};

use crate::bytes::{Bytes, field};
use crate::lift::types::Budget;

/// The kind of buffer that describes an item. Those of constants have the numbers of their resources' kinds.
const ITEM: u32 = 3;

/// What reflection adds to a declaration.
pub struct Reflected {
    pub name: String,
    pub binding: Binding,
    pub count: u32,
    /// Of a texel.
    pub lanes: u32,
    pub is_texture_buffer: bool,
    pub counter: Counter,
    /// Of a constant buffer, or of an item of a structured one.
    pub shape: Option<Shape>,
}

struct ReflectionReader<'a> {
    part: Bytes<'a>,
    /// From model 5 on, variables and types have further fields.
    is_extended: bool,
    budget: Budget,
    is_one_of_many: bool,
}

/// By its number in `D3D_SHADER_VARIABLE_TYPE`.
fn base(number: u32) -> Option<Base> {
    Some(match number {
        1 => Base::BOOL,
        2 => Base::INT,
        3 => Base::FLOAT,
        19 => Base::UINT,
        39 => Base::DOUBLE,
        53 => Base::FLOAT.flavoured(Flavour::Least),
        54 => Base::FLOAT.flavoured(Flavour::Minimum),
        55 => Base::INT.flavoured(Flavour::Least),
        56 => Base::INT.flavoured(Flavour::Minimum),
        57 => Base::UINT.flavoured(Flavour::Minimum),
        _ => return None,
    })
}

impl ReflectionReader<'_> {
    /// `None` for an object, which takes no room in a buffer.
    fn shape(&mut self, at: u32, packing: Packing, depth: u32) -> Result<Option<Shape>> {
        let (part, at) = (self.part, at as usize);
        self.budget.spend(depth).map_err(|cause| part.error(at, cause))?;
        let [kind, size, counts, members] = part.words(at)?;
        let name = if self.is_extended { Some(part.word(at + 32)?).filter(|&name| name != 0) } else { None };
        let name = name.map(|name| part.name(name)).transpose()?.filter(|name| !name.contains('<'));
        let is_dword = name.as_deref().is_some_and(|name| name.starts_with("dword"));
        let base = base(kind >> 16).map(|base| if is_dword { base.flavoured(Flavour::Dword) } else { base });
        let (class, rows, columns) = (field(kind, 0, 16), field(size, 0, 16), size >> 16);
        let shape = match (class, base) {
            (0..=3, _) if !(1..=4).contains(&rows) || !(1..=4).contains(&columns) => {
                return Err(part.error(at, format_args!("a type has {rows} by {columns} numbers")));
            }
            (0, Some(base)) => Shape::Scalar(base),
            (1, Some(base)) => Shape::Vector(base, columns),
            (2 | 3, Some(base)) => packing.matrix(base, rows, columns, class == 2),
            (5 | 6, _) => Shape::of_members(
                name,
                self.members(part.table(members, counts >> 16, 12)?, [2, 1], packing, depth + 1)?,
            ),
            _ => return Ok(None),
        };
        Ok(Some(match field(counts, 0, 16) {
            // Model 5.1 describes one of an array of constant buffers as an array of one.
            0 => shape,
            1 if self.is_one_of_many && depth == 0 => shape,
            count => packing.array(shape, count),
        }))
    }

    /// Each record starts with a name, and has its offset and its type at these positions.
    fn members(
        &mut self,
        records: impl Iterator<Item = usize>,
        [offset, ty]: [usize; 2],
        packing: Packing,
        depth: u32,
    ) -> Result<Vec<Member>> {
        let (part, mut members) = (self.part, Vec::new());
        for at in records {
            if let Some(shape) = self.shape(part.word(at + 4 * ty)?, packing, depth)? {
                // Only a buffer's own records have the field.
                let default = if depth == 0 { self.budget.default_at(part, part.word(at + 20)?, &shape) } else { None };
                let member = Member::new(part.name(part.word(at)?)?, part.word(at + 4 * offset)?, shape);
                members.push(Member { default, ..member });
            }
        }
        Ok(members)
    }

    /// Its name, its kind and its shape.
    fn buffer(&mut self, at: usize) -> Result<(String, u32, Option<Shape>)> {
        let [name, count, variables, _, _, kind] = self.part.words(at)?;
        let (is_item, records) =
            (kind == ITEM, self.part.table(variables, count, if self.is_extended { 40 } else { 24 })?);
        self.is_one_of_many =
            count == 1 && self.part.name(self.part.word(variables as usize)?)? == self.part.name(name)?;
        let mut members = self.members(records, [1, 4], if is_item { Packing::Tight } else { Packing::Rows }, 0)?;
        let shape = if is_item { members.pop().map(|item| item.shape) } else { Some(Shape::of_members(None, members)) };
        Ok((self.part.name(name)?, kind, shape))
    }
}

pub fn read(part: Bytes) -> Result<Vec<Reflected>> {
    let [buffer_count, buffers, binding_count, bindings, version] = part.words(0)?;
    let version = field(version, 0, 16);
    let mut reader =
        ReflectionReader { part, is_extended: version >= 0x500, budget: Budget::default(), is_one_of_many: false };
    let mut shapes = rustc_hash::FxHashMap::default();
    for at in part.table(buffers, buffer_count, 24)? {
        let (name, kind, shape) = reader.buffer(at)?;
        shapes.entry((name, kind)).or_insert_with(std::collections::VecDeque::new).extend(shape);
    }
    let has_spaces = version > 0x500;
    let resource = |at: usize| {
        let [name, kind, _, _, _, register, count, flags] = part.words(at)?;
        let (name, class) = (part.name(name)?, b"bttsututuuuu".get(kind as usize).map_or('?', |&class| class.into()));
        let buffer = if matches!(kind, 5 | 6 | 9..=11) { ITEM } else { kind };
        // Two buffers may have one name, and the elements of an array may share one description.
        let described =
            [name.clone(), format!("{name}[0]"), name.split('[').take(1).collect()].map(|name| (name, buffer));
        let keys: &[_] = if buffer != kind || kind <= 1 { &described } else { &[] };
        let shape = keys.iter().find_map(|key| {
            let shapes = shapes.get_mut(key)?;
            if shapes.len() > 1 { shapes.pop_front() } else { shapes.front().cloned() }
        });
        Ok(Reflected {
            binding: Binding { class, space: if has_spaces { part.word(at + 32)? } else { 0 }, register },
            count,
            lanes: field(flags, 2, 2) + 1,
            is_texture_buffer: kind == 1,
            counter: match kind {
                9 => Counter::Append,
                10 => Counter::Consume,
                _ => Counter::Free,
            },
            shape,
            name,
        })
    };
    part.table(bindings, binding_count, if has_spaces { 40 } else { 32 })?.map(resource).collect()
}
