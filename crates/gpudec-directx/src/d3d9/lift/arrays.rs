//! Which constant registers an index may reach. An operand names only a base, which need not lie in the array, and
//! without a constant table nothing says where an array ends.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gpudec_ir::shader::{self, Base, Binding, Interface, Kind, Shape, Variable};

use super::declared::{Declared, Indexed, RegisterSpan};
use crate::d3d9::decode::File;

/// How many constant registers a vertex shader has on any GPU that has more than the 96 of model 1.
pub const REGISTERS: u32 = 256;
/// An index with more values than this is not taken to be bounded.
const WIDEST_BOUND: f32 = 128.0;

/// What a constant register belongs to. Neighbours that belong to the same make a run.
#[derive(Clone, Copy, PartialEq)]
enum RegisterOwner {
    Program,
    Shader,
    /// The variable of the constant table that starts at this register.
    Named(u32),
}

struct RegisterRun {
    owner: RegisterOwner,
    registers: Range<u32>,
    /// How many of its registers are read without an index, and whether an operand with one names any.
    read: u32,
    is_indexed: bool,
}

impl RegisterRun {
    fn count(&self) -> u32 {
        self.registers.end - self.registers.start
    }

    /// It must be there for a reason, yet only an index from elsewhere can reach all of it.
    fn is_unexplained(&self) -> bool {
        self.owner == RegisterOwner::Shader && !self.is_indexed && self.read < self.count()
    }
}

struct Runs(Vec<RegisterRun>);

impl Runs {
    fn new(declared: &Declared, direct: &BTreeSet<u32>, bases: &BTreeSet<u32>) -> Runs {
        let end = direct.last().max(bases.last()).map_or(REGISTERS, |last| REGISTERS.max(last + 1));
        let spans = declared.spans.iter().filter(|span| span.file == File::Constant);
        let end = spans.fold(end, |end, span| end.max(span.first + span.count)).min(1 << 13);
        let mut runs: Vec<RegisterRun> = Vec::new();
        for number in 0..end {
            let owner = match declared.span(File::Constant, number) {
                Some(span) => RegisterOwner::Named(span.first),
                None if declared.definitions.contains_key(&(File::Constant, number)) => RegisterOwner::Shader,
                None => RegisterOwner::Program,
            };
            let empty = RegisterRun { owner, registers: number..number, read: 0, is_indexed: false };
            let mut run = runs.pop_if(|last| last.owner == owner).unwrap_or(empty);
            run.registers.end += 1;
            run.read += u32::from(direct.contains(&number));
            run.is_indexed |= bases.contains(&number);
            runs.push(run);
        }
        Runs(runs)
    }

    fn end(&self) -> u32 {
        self.0.last().map_or(0, |run| run.registers.end)
    }

    fn position(&self, number: u32) -> usize {
        self.0.partition_point(|run| run.registers.end <= number).min(self.0.len() - 1)
    }

    /// The compiler adds what is constant in an index to the base, which may so land behind its array.
    fn named_reach(&self, base: u32) -> Option<Range<u32>> {
        let is_array = |run: &RegisterRun| run.owner != RegisterOwner::Program && run.count() > 1;
        Some(self.0[..=self.position(base)].iter().rfind(|run| is_array(run))?.registers.clone())
    }

    /// An array is either all the shader's, or all the program's up to the shader's next literals. Values that the
    /// shader defines for no other use lie in it too.
    fn unnamed_reach(&self, base: u32) -> Range<u32> {
        let position = self.position(base);
        let home = &self.0[position];
        let is_table = home.owner == RegisterOwner::Shader && home.count() > 1;
        let goes_on = |run: &&RegisterRun| run.owner == RegisterOwner::Program || run.is_unexplained();
        let below = self.0[..position].iter().rev().take_while(goes_on).last();
        let above = self.0[position + 1..].iter().take_while(goes_on).last();
        let start = if is_table && home.read < home.count() { home } else { below.unwrap_or(home) }.registers.start;
        start..if is_table { home } else { above.unwrap_or(home) }.registers.end
    }

    /// `index` is what is added to the base.
    fn reach(&self, base: u32, index: shader::Range, has_names: bool) -> Range<u32> {
        let [least, most] =
            [index.least, index.most].map(|bound| (base as f32 + bound).clamp(0.0, self.end() as f32 - 1.0));
        let (least, most) = (least as u32, (most as u32).max(least as u32));
        let base = base.clamp(least, most);
        if has_names && let Some(reach) = self.named_reach(base) {
            return reach;
        }
        if index.most - index.least < WIDEST_BOUND {
            return least..most + 1;
        }
        let reach = self.unnamed_reach(base);
        reach.start.max(least)..reach.end.min(most + 1)
    }
}

fn declare_array(interface: &mut Interface, declared: &mut Declared, registers: Range<u32>) {
    let (first, count) = (registers.start, registers.end - registers.start);
    let (row, defined) = (Shape::Vector(Base::FLOAT, 4), |number| declared.definitions.get(&(File::Constant, number)));
    let words: Vec<u32> = registers.filter_map(defined).flatten().copied().collect();
    let (spans, variable) = if words.is_empty() {
        let (name, shape) = if count == 1 { ("constant", row) } else { ("constants", row.repeated(count, 16)) };
        let bindings = vec![Binding { class: 'c', space: 0, register: first }];
        (&mut declared.spans, Variable { bindings, ..Variable::new(format!("{name}{first}"), Kind::Uniform, shape) })
    } else if count > 1 {
        let data = Some(words.iter().flat_map(|word| word.to_le_bytes()).collect());
        (&mut declared.tables, Variable { data, ..Variable::new("table", Kind::Table, row.repeated(count, 16)) })
    } else {
        return;
    };
    spans.push(RegisterSpan { file: File::Constant, first, count, variable: interface.variables.push(variable) });
}

/// Finds each operand's reach, and gives what has no name in it an array or a table. `direct` are the registers that
/// are read without an index.
pub fn declare(
    interface: &mut Interface,
    declared: &mut Declared,
    indices: &BTreeMap<Indexed, shader::Range>,
    direct: &BTreeSet<u32>,
) {
    let runs = Runs::new(declared, direct, &indices.keys().map(|&(_, base)| base).collect());
    let mut is_reached = vec![false; runs.end() as usize];
    for (&(address, base), &index) in indices {
        let reach = runs.reach(base, index, declared.has_names);
        is_reached[reach.start as usize..reach.end as usize].fill(true);
        declared.reaches.insert((address, base), reach);
    }
    // `None` for a register that needs no array, and otherwise whether the shader defines it.
    let kind = |number: u32| {
        let is_defined = declared.definitions.contains_key(&(File::Constant, number));
        let is_named = declared.span(File::Constant, number).is_some();
        (is_reached[number as usize] && (is_defined || !is_named)).then_some(is_defined)
    };
    let (kinds, mut first) = ((0..runs.end()).map(kind).collect::<Vec<_>>(), 0);
    for alike in kinds.chunk_by(|left, right| left == right) {
        let end = first + alike.len() as u32;
        if alike[0].is_some() {
            declare_array(interface, declared, first..end);
        }
        first = end;
    }
}
