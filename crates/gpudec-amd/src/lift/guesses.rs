//! What a value probably is, before the passes can tell. Whatever rests on a guess is an [`Op::Expect`] for them to prove.

use gpudec_ir::analysis::Linear;
use gpudec_ir::passes::read_fixed;
use gpudec_ir::{Op, Type, Value, little_endian};
use rustc_hash::FxHashMap;

use super::state::Lifter;

const MOST_CHOICES: usize = 256;
const MOST_STEPS: u32 = 4096;
const MOST_DEPTH: usize = 128;

/// The numbers that a value can be.
pub(super) struct Choices {
    pub values: Vec<u64>,
    pub is_certain: bool,
}

struct ValueSearch {
    is_certain: bool,
    steps: u32,
    path: Vec<Value>,
}

impl Lifter<'_> {
    /// Where a word was copied from, by way of the stack or of a single lane.
    fn source_of(&self, value: Value) -> Option<Value> {
        let Some((mut register, lane)) = self.b.with_constant(Op::ReadLane, value) else {
            return self.guesses.loaded.get(&value).copied();
        };
        for _ in 0..MOST_STEPS {
            match self.b.written_lane(register, lane) {
                Ok(scalar) => return Some(scalar),
                Err(whole) => register = self.first_source(whole)?,
            }
        }
        None
    }

    fn first_source(&self, value: Value) -> Option<Value> {
        let node = &self.b[value];
        match node.op {
            Op::Phi => node.args.iter().copied().find(|&arg| self.b[arg].op != Op::Undef),
            Op::Select if self.b[node.args[0]].op == Op::Active => Some(node.args[1]),
            Op::ReadFirst => Some(node.args[0]),
            _ => self.guesses.loaded.get(&value).copied(),
        }
    }

    /// What a register holds in the lanes that were active when it was last written.
    pub(super) fn as_last_written(&self, value: Value) -> Value {
        let merge = self.b.as_op(Op::Select, value).filter(|&[lanes, _, _]| self.b[lanes].op == Op::Active);
        merge.map_or(value, |[_, written, _]| written)
    }

    /// As [`Self::likely`], but it ends where ways meet.
    pub(super) fn copied_from(&self, value: Value) -> Value {
        let source = |&value: &Value| match self.b[value].op {
            Op::Phi => None,
            _ => self.source_of(value).or_else(|| self.first_source(value)),
        };
        std::iter::successors(Some(value), source).take(MOST_STEPS as usize).last().unwrap_or(value)
    }

    /// A word as a constant, if it seems to have only one value and that is worth expecting.
    pub(super) fn settled(&mut self, word: Value, is_usual: fn(u64) -> bool, name: &str, cause: &str) -> Value {
        if self.b.as_constant(word).is_some() {
            return word;
        }
        let Some(Choices { values, is_certain }) = self.choices(word) else { return word };
        let [only] = *values else { return word };
        if !is_certain && !is_usual(only) {
            return word;
        }
        let constant = self.b.constant(self.b[word].ty, only);
        if !is_certain {
            self.expect_equal(word, constant, name, cause);
            self.guesses.settled.insert(word, constant);
        }
        constant
    }

    /// What a word is on the first way that leads here.
    pub(super) fn likely(&self, value: Value) -> Value {
        let sources =
            std::iter::successors(Some(value), |&value| self.source_of(value).or_else(|| self.first_source(value)));
        sources.take(MOST_STEPS as usize).last().unwrap_or(value)
    }

    /// As [`Self::likely`], and also through arithmetic and through loads of what never changes.
    pub(super) fn likely_throughout(&mut self, value: Value) -> Value {
        self.rebuild_likely(value, &mut FxHashMap::default(), 0)
    }

    fn rebuild_likely(&mut self, value: Value, rebuilt: &mut FxHashMap<Value, Value>, depth: usize) -> Value {
        let value = self.likely(value);
        let node = self.b[value].clone();
        let is_opaque = node.args.is_empty() || node.op.is_pinned() && !matches!(node.op, Op::Load(_));
        if is_opaque || depth == MOST_DEPTH || rebuilt.len() > MOST_CHOICES || rebuilt.contains_key(&value) {
            return *rebuilt.get(&value).unwrap_or(&value);
        }
        let args: Vec<Value> = node.args.iter().map(|&arg| self.rebuild_likely(arg, rebuilt, depth + 1)).collect();
        let new = match node.op {
            Op::Load(_) => {
                let address = self.b.to_bits(args[0]);
                (self.b[address].ty == Type::I64)
                    .then(|| read_fixed(&mut self.b, address, node.ty))
                    .flatten()
                    .unwrap_or(value)
            }
            op => self.b.build(op, node.ty, &args),
        };
        rebuilt.insert(value, new);
        new
    }

    pub(super) fn choices(&self, value: Value) -> Option<Choices> {
        let mut search = ValueSearch { is_certain: true, steps: 0, path: Vec::new() };
        let values = self.search(value, &mut search).filter(|values| !values.is_empty())?;
        Some(Choices { values, is_certain: search.is_certain })
    }

    fn search(&self, value: Value, search: &mut ValueSearch) -> Option<Vec<u64>> {
        search.steps += 1;
        if search.path.contains(&value) {
            return matches!(self.b[value].op, Op::Phi).then(Vec::new);
        }
        if search.steps >= MOST_STEPS || search.path.len() >= MOST_DEPTH {
            return None;
        }
        search.path.push(value);
        let values = self.open(value, search);
        search.path.pop();
        let bound = self.b.known(value);
        let all = || (bound.ones..=bound.max).filter(|number| number & bound.zeros == 0).collect();
        let mut values = values.or_else(|| (bound.max < MOST_CHOICES as u64).then(all))?;
        values.sort_unstable();
        values.dedup();
        (values.len() <= MOST_CHOICES).then_some(values)
    }

    fn open(&self, value: Value, search: &mut ValueSearch) -> Option<Vec<u64>> {
        let node = &self.b[value];
        if let Some(source) = self.guesses.settled.get(&value).copied().or_else(|| self.source_of(value)) {
            search.is_certain = false;
            return self.search(source, search);
        }
        search.is_certain &= !self.guesses.open_phis.contains(&value);
        let options = match node.op {
            Op::Const(bits) => return Some(vec![bits]),
            Op::Undef => return Some(Vec::new()),
            Op::Load(_) => return self.table_entries(value, search),
            Op::Extract(_) => return None,
            // What a lane that is off keeps is junk to the lanes that go on to use the register.
            Op::Select if self.b[node.args[0]].op == Op::Active => {
                let old = self.search(node.args[2], search);
                search.is_certain &= old.is_some();
                return Some([self.search(node.args[1], search)?, old.unwrap_or_default()].concat());
            }
            Op::Phi | Op::ReadFirst => &node.args[..],
            Op::Select | Op::Pick => &node.args[1..],
            op if op.is_pinned() || node.args.is_empty() || node.args.len() > 2 => return None,
            op => {
                let operands: Vec<Vec<u64>> =
                    node.args.iter().map(|&arg| self.search(arg, search)).collect::<Option<_>>()?;
                let (source, seconds) = (self.b[node.args[0]].ty, operands.get(1).map_or(&[0][..], |seconds| seconds));
                let pairs = operands[0].iter().flat_map(|&first| seconds.iter().map(move |&second| [first, second]));
                return pairs.map(|pair| gpudec_ir::eval(op, node.ty, source, &pair)).collect();
            }
        };
        Some(options.iter().map(|&option| self.search(option, search)).collect::<Option<Vec<_>>>()?.concat())
    }

    /// What a load from the constant data can give.
    fn table_entries(&self, load: Value, search: &mut ValueSearch) -> Option<Vec<u64>> {
        let (ty, address) = (self.b[load].ty, self.b.as_unary(Op::IntToPtr, self.b[load].args[0])?);
        let (start, index, scale) = self.indexed_address(&Linear::of(&self.b, address, Type::I64))?;
        let (bytes, start) = (self.program.data.bytes(), start.wrapping_sub(self.program.data.address));
        let entry = |index: u64| {
            let at = usize::try_from(start.wrapping_add(index.wrapping_mul(scale))).ok()?;
            if !ty.is_int() {
                return None;
            }
            bytes.get(at..)?.get(..ty.bytes() as usize).map(little_endian)
        };
        self.search(index, search)?.into_iter().map(entry).collect()
    }
}
