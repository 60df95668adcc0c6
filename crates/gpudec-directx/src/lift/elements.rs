//! The elements of signatures, and the members of structs that declare them.

use std::ops::Range;

use gpudec_ir::shader::{Base, Interpolation, Member, Semantic, Shape};

use crate::Stage;

pub const MOST_ELEMENTS: usize = 1024;
/// Elements may interleave in registers, so each gets a stretch of its struct's offsets to itself.
pub const ROOM: u32 = 1 << 12;

/// One input or output, which may be an array of rows.
#[derive(Clone, Debug)]
pub struct SignatureElement {
    pub name: String,
    pub index: u32,
    pub base: Base,
    pub lanes: u32,
    pub rows: u32,
    /// The index of each row, if they do not follow each other, as in an array of structs.
    pub scattered: Vec<u32>,
    pub register: Option<u32>,
    pub column: u32,
    pub stream: u32,
    /// `None` where the binary does not say.
    pub interpolation: Option<Interpolation>,
}

/// In the order of [`Side`].
pub type Signatures = [Vec<SignatureElement>; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Input,
    Output,
    /// The constants of a patch, or what a mesh shader gives for each primitive.
    Patch,
}

impl Side {
    pub const ALL: [Side; 3] = [Side::Input, Side::Output, Side::Patch];

    /// Whether elements may share a register.
    pub fn is_packed(self, stage: Stage) -> bool {
        !matches!((stage, self), (Stage::Vertex, Side::Input) | (Stage::Pixel, Side::Output))
    }
}

impl SignatureElement {
    pub fn new(name: impl Into<String>, index: u32, base: Base, lanes: u32) -> SignatureElement {
        SignatureElement {
            name: name.into(),
            index,
            base,
            lanes,
            rows: 1,
            scattered: Vec::new(),
            register: None,
            column: 0,
            stream: 0,
            interpolation: None,
        }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn is_system_value(&self) -> bool {
        self.name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("SV_"))
    }

    pub fn is_factor(&self) -> bool {
        self.is("SV_TessFactor") || self.is("SV_InsideTessFactor")
    }

    /// The row of it that a register is.
    pub fn row_of(&self, register: u32) -> Option<u32> {
        register.checked_sub(self.register?).filter(|&row| row < self.rows)
    }

    pub fn has_column(&self, column: u32) -> bool {
        (self.column..self.column + self.lanes).contains(&column)
    }

    /// Such as `texcoord1` or `isFrontFace`.
    fn member_name(&self) -> String {
        let name = if self.is_system_value() { &self.name[3..] } else { &self.name };
        // Of several capitals, the last starts the next word.
        let capitals = name.bytes().take_while(|byte| byte.is_ascii() && !byte.is_ascii_lowercase()).count();
        let capitals = if capitals == name.len() || capitals < 2 { capitals } else { capitals - 1 };
        let number = if self.index > 0 { self.index.to_string() } else { String::new() };
        format!("{}{}{number}", name[..capitals].to_lowercase(), &name[capitals..])
    }

    /// As a member of an array of structs: its rows in each struct, and how far the indices go on from one to the next.
    pub fn nesting(&self) -> Option<(u32, u32)> {
        let run = (0..).zip(&self.scattered).position(|(row, &index)| index != self.index.wrapping_add(row))? as u32;
        let period = self.scattered[run as usize].checked_sub(self.index).filter(|&period| run > 0 && period <= 128)?;
        let is_regular = (0..)
            .zip(&self.scattered)
            .all(|(row, &index)| index == self.index.wrapping_add(row / run * period + row % run));
        (is_regular && self.rows.is_multiple_of(run)).then_some((run, period))
    }

    pub fn member(&self, position: usize) -> Member {
        let row = Shape::lanes_of(self.base, self.lanes);
        // These are what the compilers assume.
        let interpolation = self.interpolation.filter(|&mode| {
            !(self.is("SV_Position") && mode == Interpolation::Noperspective
                || self.is_system_value() && !self.base.ty.is_float())
        });
        Member {
            semantic: Some(Semantic {
                name: self.name.clone(),
                index: self.index,
                interpolation: interpolation.unwrap_or_default(),
            }),
            ..Member::new(
                self.member_name(),
                position as u32 * ROOM,
                if self.rows > 1 { row.repeated(self.rows, 16) } else { row },
            )
        }
    }
}

/// The positions of the elements that are members of one array of structs with this one.
pub fn fellows(elements: &[SignatureElement], position: usize) -> Option<Range<usize>> {
    let (own, (run, period)) = (&elements[position], elements[position].nesting()?);
    let is_alike = |other: &SignatureElement| {
        other.is(&own.name)
            && other
                .nesting()
                .is_some_and(|(its_run, its_period)| (other.rows / its_run, its_period) == (own.rows / run, period))
    };
    let follows = |position: &usize| {
        let [before, next] = [&elements[position - 1], &elements[*position]];
        is_alike(before)
            && is_alike(next)
            && before.nesting().is_some_and(|(run, _)| before.index.wrapping_add(run) == next.index)
    };
    let start = (1..=position).rev().take_while(follows).last().map_or(position, |second| second - 1);
    let end = (position + 1..elements.len()).take_while(follows).last().unwrap_or(position) + 1;
    let last = &elements[end - 1];
    (last.index.wrapping_add(last.nesting()?.0) == elements[start].index.wrapping_add(period)).then_some(start..end)
}

/// `None` for a member of an array of structs but the first.
pub fn member_at(elements: &[SignatureElement], position: usize) -> Option<Member> {
    let (own, Some(fellows)) = (&elements[position], fellows(elements, position)) else {
        return Some(elements[position].member(position));
    };
    if fellows.start != position {
        return None;
    }
    let (run, period) = own.nesting()?;
    let inner = |fellow: &SignatureElement| Member {
        offset: 16 * fellow.index.wrapping_sub(own.index),
        ..SignatureElement { rows: fellow.nesting().map_or(1, |(run, _)| run), ..fellow.clone() }.member(0)
    };
    let shape =
        Shape::of_members(None, elements[fellows].iter().map(inner).collect()).repeated(own.rows / run, 16 * period);
    Some(Member { shape, ..SignatureElement { interpolation: None, ..own.clone() }.member(position) })
}
