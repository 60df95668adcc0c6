//! The constant table, which names registers and gives their types.

use std::sync::Arc;

use gpudec_core::Result;
use gpudec_ir::shader::{Base, Dimension, Member, Packing, Shape};

use crate::bytes::{Bytes, field};
use crate::lift::types::Budget;

/// A variable has an entry for each class of registers that it is in.
pub struct Constant {
    pub name: String,
    /// The letter of its registers.
    pub class: char,
    pub first: u32,
    /// It may have fewer than its type takes.
    pub count: u32,
    /// With a row of 16 bytes for each vector or sampler.
    pub shape: Shape,
    pub dimension: Option<Dimension>,
    /// With floats for all numbers.
    pub default: Option<Arc<[u8]>>,
}

struct ConstantTableReader<'a> {
    table: Bytes<'a>,
    budget: Budget,
    dimension: Option<Dimension>,
}

impl ConstantTableReader<'_> {
    fn shape(&mut self, at: u32, depth: u32) -> Result<Shape> {
        let (table, at) = (self.table, at as usize);
        self.budget.spend(depth).map_err(|cause| table.error(at, cause))?;
        let [kind, size, counts, list] = table.words(at)?;
        let (class, rows, columns) = (field(kind, 0, 16), field(size, 0, 16), size >> 16);
        let base = [Base::FLOAT, Base::BOOL, Base::INT].get(kind as usize >> 16).copied().unwrap_or(Base::FLOAT);
        let shape = match class {
            0..=3 if !(1..=4).contains(&rows) || !(1..=4).contains(&columns) => {
                return Err(table.error(at, format_args!("a type has {rows} by {columns} numbers")));
            }
            0 => Shape::Scalar(base),
            1 => Shape::Vector(base, columns),
            2 | 3 => Packing::Rows.matrix(base, rows, columns, class == 2),
            5 => {
                let mut members: Vec<Member> = Vec::new();
                for record in table.table(list, counts >> 16, 8)? {
                    let ([name, ty], end) = (table.words(record)?, members.last().map_or(0, Member::end));
                    members.push(Member::new(
                        table.name(name)?,
                        end.div_ceil(16).saturating_mul(16),
                        self.shape(ty, depth + 1)?,
                    ));
                }
                Shape::of_members(None, members)
            }
            _ => {
                let dimensions =
                    [Dimension::Texture1D, Dimension::Texture2D, Dimension::Texture3D, Dimension::TextureCube];
                self.dimension = dimensions.get((kind as usize >> 16).wrapping_sub(11)).copied();
                Shape::Unknown(16)
            }
        };
        Ok(match field(counts, 0, 16) {
            0 | 1 => shape,
            count => Packing::Rows.array(shape, count),
        })
    }
}

/// The registers of integers and truths hold no floats.
fn whole_default(table: Bytes, at: u32, shape: &Shape) -> Option<Arc<[u8]>> {
    if at == 0 || !matches!(shape, Shape::Scalar(_)) {
        return None;
    }
    Some((table.word(at as usize).ok()? as i32 as f32).to_le_bytes().into())
}

pub fn read(table: Bytes) -> Result<Vec<Constant>> {
    let ([_, _, _, count, list], mut reader) =
        (table.words(0)?, ConstantTableReader { table, budget: Budget::default(), dimension: None });
    let constant = |at: usize| {
        let [name, place, count, ty, default] = table.words(at)?;
        let class = ['b', 'i', 'c', 's']
            .get(field(place, 0, 16) as usize)
            .ok_or_else(|| table.error(at, "a constant is in no known class of registers"))?;
        let shape = reader.shape(ty, 0)?;
        let default = match class {
            'c' => reader.budget.default_at(table, default, &shape),
            's' => None,
            _ => whole_default(table, default, &shape),
        };
        Ok(Constant {
            default,
            name: table.name(name)?,
            class: *class,
            first: place >> 16,
            count: field(count, 0, 16),
            shape,
            dimension: reader.dimension.take(),
        })
    };
    table.table(list, count, 20)?.map(constant).collect()
}
