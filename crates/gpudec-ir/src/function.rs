//! A function: its values, of which equal pure ones are one, and its blocks.

use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::smallvec;

use crate::analysis::{ControlFlow, Layout, Live};
use crate::node::{Ids, copy_args};
use crate::{Args, Block, BlockData, History, Known, Node, Op, Signature, Type, Value};

/// The same for either order of two arguments.
#[inline]
fn hash(op: Op, ty: Type, args: &[Value]) -> u32 {
    let hash = match (op, args) {
        (Op::Const(bits), _) => FxBuildHasher.hash_one((bits, ty.bits())),
        (_, &[left, right]) => FxBuildHasher.hash_one((op.kind(), left.min(right), left.max(right))),
        _ => FxBuildHasher.hash_one((op, ty, args)),
    };
    hash as u32
}

/// The table takes bits from both ends.
#[inline]
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// What the last simplification, or the one under way, has found of a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SimplifyState {
    Dropped,
    /// It has not been reached yet, so what is known of it may be out of date.
    Pending,
    /// It was made, or built again, since the simplification began.
    Fresh,
    Kept,
    /// Something that it is computed from has changed.
    Revisited,
    /// It has another operation or operand, or more is known of it.
    Changed,
}

#[derive(Clone)]
pub struct Function {
    pub signature: Signature,
    pub(crate) nodes: PrimaryMap<Value, Node>,
    /// Apart from the nodes, since most walks do not ask for it.
    pub(crate) known: PrimaryMap<Value, Known>,
    pub(crate) states: Vec<SimplifyState>,
    pub(crate) blocks: PrimaryMap<Block, BlockData>,
    /// Each with its hash, so that growing the table reads no node.
    pure: HashTable<(Value, u32)>,
    pub(crate) next_rank: u32,
    /// The value that the rules are looking at again. They must not find it, or it might replace itself.
    pub(crate) revisited: Option<Value>,
    /// These two last until a simplification follows a change.
    layout: Option<Arc<Layout>>,
    pub(crate) live: Option<Arc<Live>>,
    /// This lasts for as long as the edges do.
    control_flow: Option<ControlFlow>,
    pub history: Option<Box<History>>,
}

impl Function {
    /// Has no predecessors.
    pub const ENTRY: Block = Block::FIRST;

    pub fn new(signature: Signature) -> Function {
        Function::with_capacity(signature, 0)
    }

    /// With room for so many values, and for those that the passes add. Room that is not used costs no memory.
    pub fn with_capacity(signature: Signature, values: usize) -> Function {
        Function {
            signature,
            nodes: PrimaryMap::with_capacity(2 * values),
            known: PrimaryMap::with_capacity(2 * values),
            states: Vec::with_capacity(values),
            blocks: PrimaryMap::from_iter([BlockData::default()]),
            pure: HashTable::with_capacity(values / 2),
            next_rank: 0,
            revisited: None,
            layout: None,
            live: None,
            control_flow: None,
            history: None,
        }
    }

    /// Gives the room back if most of it was not needed, so that later data takes its pages and no further ones.
    pub fn release_room(&mut self) {
        if self.states.len() < self.states.capacity() / 2 {
            self.nodes.shrink_to_fit();
            self.known.shrink_to_fit();
        }
    }

    /// For a pass to ask before it changes anything, as is [`Function::layout`].
    pub(crate) fn live(&mut self) -> Arc<Live> {
        let live = self.live.take().unwrap_or_else(|| Arc::new(Live::of(self)));
        self.live.insert(live).clone()
    }

    pub(crate) fn layout(&mut self) -> Arc<Layout> {
        let layout = self.layout.take().unwrap_or_else(|| {
            let (control_flow, live) = (self.control_flow(), self.live());
            Arc::new(Layout::new(self, control_flow, live))
        });
        self.layout.insert(layout).clone()
    }

    /// The layout that the passes have left, or else a new one.
    pub fn last_layout(&self) -> Arc<Layout> {
        self.layout.clone().unwrap_or_else(|| {
            let live = self.live.clone().unwrap_or_else(|| Arc::new(Live::of(self)));
            Arc::new(Layout::new(self, self.kept_control_flow().unwrap_or_else(|| ControlFlow::of(self)), live))
        })
    }

    fn kept_control_flow(&self) -> Option<ControlFlow> {
        self.control_flow.as_ref().filter(|kept| kept.fits(self)).cloned()
    }

    pub(crate) fn control_flow(&mut self) -> ControlFlow {
        let control_flow = self.kept_control_flow().unwrap_or_else(|| ControlFlow::of(self));
        self.control_flow.insert(control_flow).clone()
    }

    pub(crate) fn forget_layout(&mut self) {
        (self.layout, self.live) = (None, None);
    }

    #[inline]
    pub fn known(&self, value: Value) -> Known {
        self.known[value]
    }

    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// Whether any value has such an operation, though it may have died since the last simplification.
    pub fn mentions(&self, is_wanted: impl Fn(Op) -> bool) -> bool {
        self.nodes
            .values()
            .zip(&self.states)
            .any(|(node, &state)| state != SimplifyState::Dropped && is_wanted(node.op))
    }

    /// Whether it matters to it what becomes of denormals.
    pub fn computes_with_floats(&self) -> bool {
        let computes = |&value: &Value| {
            let node = &self[value];
            let is_arithmetic = matches!(node.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FConvert)
                || matches!(node.op, Op::FEq | Op::FLt | Op::FLe | Op::Math(_) | Op::Geometry(_));
            is_arithmetic && [value, node.args[0]].iter().any(|&own| self[own].ty.lane() == Type::F32)
        };
        self.live
            .as_ref()
            .map_or_else(|| Live::of(self).values.iter().any(computes), |live| live.values.iter().any(computes))
    }

    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        self.blocks.keys()
    }

    /// Every pinned operation but the phis, with its block.
    pub fn pinned(&self) -> impl Iterator<Item = (Block, Value)> {
        self.blocks.iter().flat_map(|(block, data)| data.body.iter().map(move |&value| (block, value)))
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Marks the whole function as not translated.
    pub fn add_gap(&mut self, origin: u64, name: &str, cause: &str) {
        let note = self.signature.note(name, cause);
        let gap = self.add_node(Op::Gap { note, unmasked: true }, Type::I32, &[], origin);
        self[Function::ENTRY].body.insert(0, gap);
        self.forget_layout();
    }

    /// Makes a node that stands in no block yet.
    pub(crate) fn add_node(&mut self, op: Op, ty: Type, args: &[Value], origin: u64) -> Value {
        debug_assert!(op.is_pinned() || !(op.has_effect() || op.is_convergent()), "{op:?} must be pinned");
        let (known, ids, rank) = (self.known_of(op, ty, args), self.ids(op, args), self.take_rank());
        self.states.push(SimplifyState::Fresh);
        if let Some(history) = &mut self.history {
            history.add_forebears(self.nodes.next_key(), args);
            // A pure value may be made only as an operand. An instruction says which are its results with `pass_on`.
            if op.is_pinned() && !matches!(op, Op::Phi | Op::Active) {
                history.add_pinned(self.nodes.next_key(), origin);
            }
        }
        let (args, first_user) = (copy_args(args), None.into());
        self.known.push(known);
        self.nodes.push(Node { op, ty, args, origin, shared: false, ids, settled: None, rank, first_user })
    }

    #[inline]
    fn ids(&self, op: Op, args: &[Value]) -> Ids {
        use Op::*;
        match op {
            WorkItem(query, _) => Ids::of(query),
            Add | Sub | Mul | Shl | Or | Not | And | ZExt | SExt | Trunc | Pack | Copy => {
                Ids(args.iter().fold(0, |all, &arg| all | self[arg].ids.0))
            }
            _ => Ids::default(),
        }
    }

    #[inline]
    pub(crate) fn known_of(&self, op: Op, ty: Type, args: &[Value]) -> Known {
        crate::analysis::known_bits::transfer(self, op, ty, args)
    }

    #[inline]
    pub(crate) fn take_rank(&mut self) -> u32 {
        self.next_rank += 1;
        self.next_rank
    }

    /// Works out again what follows from a value's operands, and returns whether more or less is known.
    pub(crate) fn refresh(&mut self, value: Value) -> bool {
        let Node { op, ty, ref args, .. } = self.nodes[value];
        let (known, ids) = (self.known_of(op, ty, args), self.ids(op, args));
        self.nodes[value].ids = ids;
        std::mem::replace(&mut self.known[value], known) != known
    }

    /// The one node for this pure operation.
    pub(crate) fn intern(&mut self, op: Op, ty: Type, args: &[Value], origin: u64) -> Value {
        let next = self.nodes.next_key();
        let value = self.find_or_enter(op, ty, args, next);
        if value == next || self.revisited == Some(value) {
            return self.add_node(op, ty, args, origin);
        }
        if self.states[value.index()] == SimplifyState::Pending {
            self.refresh(value);
            (self.nodes[value].rank, self.states[value.index()]) = (self.take_rank(), SimplifyState::Fresh);
        }
        value
    }

    pub(crate) fn find(&self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let is_same = |&value: &Value| self.nodes[value].is(op, ty, args) && self.revisited != Some(value);
        let first = match args.iter().max() {
            Some(&newest) => Some(self.nodes[newest].first_user.expand()?),
            None => None,
        };
        first
            .filter(is_same)
            .or_else(|| Some(self.pure.find(widened(hash(op, ty, args)), |entry| is_same(&entry.0))?.0))
    }

    /// The node for a pure operation. If there is none, `own` is that from now on.
    #[inline]
    pub(crate) fn find_or_enter(&mut self, op: Op, ty: Type, args: &[Value], own: Value) -> Value {
        if let Some(&newest) = args.iter().max() {
            match self.nodes[newest].first_user.expand() {
                Some(first) if self.nodes[first].is(op, ty, args) => return first,
                Some(_) => {}
                None => {
                    self.nodes[newest].first_user = own.into();
                    return own;
                }
            }
        }
        let hash = hash(op, ty, args);
        let is_same = |&(value, _): &(Value, u32)| self.nodes[value].is(op, ty, args);
        self.pure.entry(widened(hash), is_same, |entry| widened(entry.1)).or_insert((own, hash)).get().0
    }

    /// Makes a phi, whose arguments the caller supplies.
    pub fn add_phi(&mut self, block: Block, ty: Type, origin: u64) -> Value {
        let phi = self.add_node(Op::Phi, ty, &[], origin);
        self[block].phis.push(phi);
        phi
    }

    /// Makes every use of `old` mean `new`, and drops `old`'s effect. `new` may reach `old` only through a phi.
    pub fn replace(&mut self, old: Value, new: Value) {
        if old == new {
            return;
        }
        if let Some(history) = &mut self.history {
            // A lane belongs to the operation on the whole vector.
            let heir = if let Op::Extract(_) = self.nodes[new].op { self.nodes[new].args[0] } else { new };
            history.add_forebears(heir, &[old]);
            history.add_forebears(old, &self.nodes[old].args);
        }
        (self[old].op, self[old].args) = (Op::Copy, smallvec![new]);
    }

    /// Drops a pinned operation that has no result, since `heir` now does its work.
    pub(crate) fn merge_into(&mut self, effect: Value, heir: Value) {
        self.inherit(heir, &[effect]);
        self.remove(effect);
    }

    /// Says, for the source map, that `heir` now does the work of some values.
    pub(crate) fn inherit(&mut self, heir: Value, values: &[Value]) {
        self.history.iter_mut().for_each(|history| history.add_forebears(heir, values));
    }

    /// What a chain of copies ends in. Shortens the chain.
    #[inline]
    pub(crate) fn resolve(&mut self, value: Value) -> Value {
        let mut end = value;
        while let Op::Copy = self.nodes[end].op {
            end = self.nodes[end].args[0];
        }
        if end != value {
            self.nodes[value].args[0] = end;
        }
        end
    }

    /// Drops a pinned operation that has no result.
    pub(crate) fn remove(&mut self, effect: Value) {
        (self[effect].op, self[effect].args) = (Op::Undef, Args::new());
    }
}

impl Index<Value> for Function {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Node {
        self.nodes[value].settled = None;
        &mut self.nodes[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
