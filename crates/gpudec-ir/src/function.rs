//! Values, blocks, and the edits that keep phis in step with edges.

use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

use crate::analysis::{Known, Layout, Live};
use crate::rules::Stage;
use crate::{Op, Signature, Type};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "%");

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

pub type Args = SmallVec<[Value; 4]>;

/// `Args::from_slice` calls `memcpy`, which costs more than the rest of making a node.
#[inline]
pub(crate) fn copy_args(args: &[Value]) -> Args {
    match args.len() {
        0 => Args::new(),
        count @ ..=4 => Args::from_buf_and_len(std::array::from_fn(|index| args[index.min(count - 1)]), count),
        _ => Args::from_slice(args),
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub args: Args,
    /// The address of the instruction that it came from.
    pub origin: u64,
    pub known: Known,
    /// On a phi: it lives in a register that all lanes share, so it is uniform however the branches go.
    pub shared: bool,
    /// It is computed from a work-item function by pure operations alone.
    pub(crate) has_id: bool,
    /// The rules up to this stage have had their chance at it, and it has not been touched since.
    pub(crate) settled: Option<Stage>,
    /// The first pure operation whose newest operand this is. Most have no other, which spares them the hash table.
    pub(crate) first_user: PackedOption<Value>,
}

impl Node {
    #[inline]
    fn is(&self, op: Op, ty: Type, args: &[Value]) -> bool {
        let has_args = match (self.args.as_slice(), args) {
            (&[a, b], &[c, d]) => [a, b] == [c, d] || [a, b] == [d, c] && op.is_commutative(),
            (own, args) => own.iter().eq(args),
        };
        has_args && self.op.kind() == op.kind() && self.ty == ty && self.op == op
    }
}

/// The same for either order of two arguments.
#[inline]
fn hash(op: Op, ty: Type, args: &[Value]) -> u64 {
    match (op, args) {
        (Op::Const(bits), _) => FxBuildHasher.hash_one((bits, ty.bits())),
        (_, &[left, right]) => FxBuildHasher.hash_one((op.kind(), left.min(right), left.max(right))),
        _ => FxBuildHasher.hash_one((op, ty, args)),
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    #[default]
    Return,
    Jump(Block),
    /// Goes to the first block if the condition holds. The two blocks differ.
    Branch(Value, [Block; 2]),
    /// Wave form: the lanes in which the condition holds are the active ones from here on.
    Mask(Value, Block),
}

impl Terminator {
    pub fn successors(&self) -> &[Block] {
        match self {
            Terminator::Return => &[],
            Terminator::Jump(next) | Terminator::Mask(_, next) => std::slice::from_ref(next),
            Terminator::Branch(_, targets) => targets,
        }
    }

    pub fn condition(&self) -> Option<Value> {
        match *self {
            Terminator::Branch(condition, _) | Terminator::Mask(condition, _) => Some(condition),
            Terminator::Return | Terminator::Jump(_) => None,
        }
    }

    pub(crate) fn map(self, value: impl FnOnce(Value) -> Value, mut block: impl FnMut(Block) -> Block) -> Terminator {
        match self {
            Terminator::Return => Terminator::Return,
            Terminator::Jump(next) => Terminator::Jump(block(next)),
            Terminator::Branch(condition, targets) => Terminator::Branch(value(condition), targets.map(block)),
            Terminator::Mask(condition, next) => Terminator::Mask(value(condition), block(next)),
        }
    }

    fn retarget(self, old: Block, new: Block) -> Terminator {
        self.map(|condition| condition, |target| if target == old { new } else { target })
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub predecessors: SmallVec<[Block; 2]>,
    pub phis: Vec<Value>,
    /// The pinned operations other than phis, in order.
    pub body: Vec<Value>,
    pub terminator: Terminator,
}

#[derive(Clone)]
pub struct Function {
    pub signature: Signature,
    pub(crate) nodes: PrimaryMap<Value, Node>,
    pub(crate) blocks: PrimaryMap<Block, BlockData>,
    pure: HashTable<Value>,
    /// These two are kept from one pass to the next, until a simplification follows a change.
    layout: Option<Arc<Layout>>,
    pub(crate) live: Option<Arc<Live>>,
}

impl Function {
    /// Has no predecessors.
    pub const ENTRY: Block = Block(0);

    pub fn new(signature: Signature) -> Function {
        let blocks = PrimaryMap::from_iter([BlockData::default()]);
        Function { signature, nodes: PrimaryMap::new(), blocks, pure: HashTable::new(), layout: None, live: None }
    }

    /// With room for so many values.
    pub fn with_capacity(signature: Signature, values: usize) -> Function {
        Function {
            nodes: PrimaryMap::with_capacity(values),
            pure: HashTable::with_capacity(values / 2),
            ..Function::new(signature)
        }
    }

    /// For a pass to ask before it changes anything, as is [`Function::layout`].
    pub(crate) fn live(&mut self) -> Arc<Live> {
        let live = self.live.take().unwrap_or_else(|| Arc::new(Live::of(self)));
        self.live.insert(live).clone()
    }

    pub(crate) fn layout(&mut self) -> Arc<Layout> {
        let live = self.live();
        let layout = self.layout.take().unwrap_or_else(|| Arc::new(Layout::with_live(self, live)));
        self.layout.insert(layout).clone()
    }

    pub(crate) fn forget_layout(&mut self) {
        (self.layout, self.live) = (None, None);
    }

    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// Whether any value, live or not, has such an operation.
    pub fn mentions(&self, is_wanted: impl Fn(Op) -> bool) -> bool {
        self.nodes.values().any(|node| is_wanted(node.op))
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
        let known = Known::of(self, op, ty, args);
        let has_id = matches!(op, Op::WorkItem(..)) || !op.is_pinned() && args.iter().any(|&arg| self[arg].has_id);
        self.nodes.push(Node {
            op,
            ty,
            args: copy_args(args),
            origin,
            known,
            shared: false,
            has_id,
            settled: None,
            first_user: None.into(),
        })
    }

    /// The one node for this pure operation.
    pub(crate) fn intern(&mut self, op: Op, ty: Type, args: &[Value], origin: u64) -> Value {
        self.intern_with(op, ty, args, |function| function.add_node(op, ty, args, origin))
    }

    pub(crate) fn find(&self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let is_same = |&value: &Value| self.nodes[value].is(op, ty, args);
        let first = match args.iter().max() {
            Some(&newest) => Some(self.nodes[newest].first_user.expand()?),
            None => None,
        };
        first.filter(is_same).or_else(|| self.pure.find(hash(op, ty, args), is_same).copied())
    }

    /// `add` makes the node if there is none yet.
    #[inline]
    pub(crate) fn intern_with(
        &mut self,
        op: Op,
        ty: Type,
        args: &[Value],
        add: impl FnOnce(&mut Function) -> Value,
    ) -> Value {
        let next = self.nodes.next_key();
        if let Some(&newest) = args.iter().max() {
            match self.nodes[newest].first_user.expand() {
                Some(first) if self.nodes[first].is(op, ty, args) => return first,
                Some(_) => {}
                None => {
                    self.nodes[newest].first_user = next.into();
                    return add(self);
                }
            }
        }
        let nodes = &self.nodes;
        let rehash = |&value: &Value| hash(nodes[value].op, nodes[value].ty, &nodes[value].args);
        let value =
            *self.pure.entry(hash(op, ty, args), |&value| nodes[value].is(op, ty, args), rehash).or_insert(next).get();
        if value == next { add(self) } else { value }
    }

    /// Makes a phi, whose arguments the caller supplies.
    pub fn add_phi(&mut self, block: Block, ty: Type, origin: u64) -> Value {
        let phi = self.add_node(Op::Phi, ty, &[], origin);
        self[block].phis.push(phi);
        phi
    }

    /// Makes every use of `old` mean `new`, and drops `old`'s effect. `new` may reach `old` only through a phi.
    pub fn replace(&mut self, old: Value, new: Value) {
        if old != new {
            (self[old].op, self[old].args) = (Op::Copy, smallvec![new]);
        }
    }

    /// Drops a pinned operation that has no result.
    pub(crate) fn remove(&mut self, effect: Value) {
        (self[effect].op, self[effect].args) = (Op::Undef, Args::new());
    }

    /// The argument of a phi in `block` for the edge from `predecessor`.
    pub fn incoming(&self, phi: Value, block: Block, predecessor: Block) -> Value {
        self[phi].args[self.edge_index(predecessor, block)]
    }

    /// Each phi of `block`, with its argument for the edge from `predecessor`.
    pub fn passed(&self, predecessor: Block, block: Block) -> impl Iterator<Item = (Value, Value)> {
        let phis = &self[block].phis;
        let edge = if phis.is_empty() { 0 } else { self.edge_index(predecessor, block) };
        phis.iter().map(move |&phi| (phi, self[phi].args[edge]))
    }

    fn edge_index(&self, from: Block, to: Block) -> usize {
        self[to].predecessors.iter().position(|&block| block == from).expect("the blocks are joined by an edge")
    }

    /// Ends a block that has no successors yet. The caller extends any phis in the targets.
    pub fn terminate(&mut self, block: Block, terminator: Terminator) {
        self[block].terminator = terminator;
        for &target in terminator.successors() {
            self[target].predecessors.push(block);
        }
    }

    /// Forgets an edge on its target's side, and returns the phi arguments that it carried.
    pub(crate) fn detach(&mut self, from: Block, to: Block) -> Vec<Value> {
        let index = self.edge_index(from, to);
        self[to].predecessors.remove(index);
        self.blocks[to].phis.retain(|&phi| matches!(self.nodes[phi].op, Op::Phi));
        self.blocks[to].phis.iter().map(|&phi| self.nodes[phi].args.remove(index)).collect()
    }

    /// Turns a branch into a jump to one of its targets.
    pub(crate) fn decide_branch(&mut self, block: Block, taken: bool) {
        if let Terminator::Branch(_, targets) = self[block].terminator {
            self.detach(block, targets[usize::from(taken)]);
            self[block].terminator = Terminator::Jump(targets[usize::from(!taken)]);
        }
    }

    /// Sends an edge to `new` instead of `old`, and returns the phi arguments that it carried to `old`.
    pub(crate) fn redirect(&mut self, from: Block, old: Block, new: Block) -> Vec<Value> {
        self[from].terminator = self[from].terminator.retarget(old, new);
        self[new].predecessors.push(from);
        self.detach(from, old)
    }

    /// Makes `new` stand for `old` among the predecessors of `block`.
    pub(crate) fn rename_predecessor(&mut self, block: Block, old: Block, new: Block) {
        let index = self.edge_index(old, block);
        self[block].predecessors[index] = new;
    }

    /// Follows empty blocks from the edge `from` to `to`, and returns the edge by which a join or any work is reached.
    pub(crate) fn skip_empty(&self, mut from: Block, mut to: Block) -> (Block, Block) {
        while let Terminator::Jump(next) = self[to].terminator
            && self[to].predecessors.len() == 1
            && self[to].body.is_empty()
        {
            (from, to) = (to, next);
        }
        (from, to)
    }

    /// Moves the end of a block, from an index in its body on, to a new block. The old one is left without successors.
    pub(crate) fn split_block(&mut self, block: Block, index: usize) -> Block {
        let (body, terminator) = (self[block].body.split_off(index), std::mem::take(&mut self[block].terminator));
        let rest = self.blocks.push(BlockData { body, terminator, ..BlockData::default() });
        terminator.successors().iter().for_each(|&target| self.rename_predecessor(target, block, rest));
        rest
    }

    /// Puts an empty block on an edge.
    pub(crate) fn split_edge(&mut self, from: Block, to: Block) -> Block {
        let terminator = Terminator::Jump(to);
        let middle = self.blocks.push(BlockData { predecessors: smallvec![from], terminator, ..BlockData::default() });
        self[from].terminator = self[from].terminator.retarget(to, middle);
        self.rename_predecessor(to, from, middle);
        middle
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
