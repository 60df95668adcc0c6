//! Which values a rehearsal computes, and which it makes up.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::{Layout, Marks, Uniformity, sized};
use crate::interpret::Arithmetic;
use crate::{Block, Function, Op, Space, Value, eval};

/// How far a condition on data is taken apart, for the parts that are not.
pub const LOGIC_DEPTH: u32 = 5;

/// What a value rests on.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    #[default]
    Ids,
    /// Numbers that all lanes share, such as parameters.
    Numbers,
    /// What each lane loads for itself.
    Data,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq)]
    pub struct Spaces: u8 {
        const LOCAL = 1;
        const OTHERS = 2;
    }
}

impl Spaces {
    fn of(f: &Function, access: Value) -> Spaces {
        if f[f[access].args[0]].ty.space() == Some(Space::Local) { Spaces::LOCAL } else { Spaces::OTHERS }
    }
}

#[derive(Clone, Copy)]
pub struct RehearsedLaunch {
    pub shape: [u64; 3],
    pub number: u64,
    /// Each lane loads its neighbour's number, as if from a permutation. Otherwise data are random.
    pub has_permutation: bool,
    /// The host passes one buffer for all pointers that allow it.
    pub has_one_buffer: bool,
    /// Lanes also go where no other launch has led them, whatever the conditions say.
    pub is_forced: bool,
}

#[derive(Clone, Copy)]
pub enum RehearsalStep {
    Barrier,
    Access(Value),
    Compute {
        slot: usize,
        arithmetic: Arithmetic,
        args: [usize; 3],
        count: usize,
    },
    /// These two go lane by lane, and say whether the first lane stands for all.
    Work(Value, bool),
    MakeUp(Value, bool),
}

pub struct Rehearsal<'a> {
    pub f: &'a Function,
    pub layout: &'a Layout,
    pub uniformity: &'a Uniformity<'a>,
    pub accesses: EntitySet<Value>,
    /// The blocks that dominate one of them.
    pub leads_to_access: EntitySet<Block>,
    /// The same for those that some launch has reached so far.
    pub entered: EntitySet<Block>,
    pub basis: SecondaryMap<Value, Basis>,
    /// The values that are computed, each with its number among them, and those that addresses are made of.
    pub slots: SecondaryMap<Value, Option<u32>>,
    pub slot_count: usize,
    pub in_address: EntitySet<Value>,
    pub lanes: u64,
    /// What there is to do in each block, with the spaces whose accesses need it.
    pub steps: SecondaryMap<Block, Vec<(Spaces, RehearsalStep)>>,
}

/// Whether the rehearsal computes an operation, as opposed to making up its result.
fn is_computed(f: &Function, value: Value) -> bool {
    let is_plain = |value: &Value| !f[*value].ty.is_vector() && !f[*value].ty.is_float();
    let node = &f[value];
    let is_known = matches!(node.op, Op::Phi | Op::WorkItem(..) | Op::Address(_) | Op::LanesBelow | Op::Break)
        || matches!(node.op, Op::Param(_)) && node.ty.space().is_some()
        || !node.op.is_pinned() && node.args.iter().all(is_plain) && eval(node.op, node.ty, node.ty, &[0; 4]).is_some();
    is_plain(&value) && is_known
}

impl<'a> Rehearsal<'a> {
    pub fn new(f: &'a Function, layout: &'a Layout, uniformity: &'a Uniformity, accesses: &[Value]) -> Self {
        let schedule = &layout.schedule;
        let (mut basis, mut leads_to_access) = (sized(f.value_count()), EntitySet::new());
        let mut computed = Marks::new(f);
        schedule.values.iter().filter(|&&value| is_computed(f, value)).for_each(|&value| _ = computed.insert(value));
        let is_made_up = |value: Value| !computed.contains(value);
        let is_data = |value: Value| {
            is_made_up(value) && (f[value].op == Op::Ballot || !uniformity.is_uniform(value, schedule.block(value)))
        };
        let numbers = schedule.closure(f, is_made_up, |user| !is_made_up(user));
        let data = schedule.closure(f, is_data, |user| !is_made_up(user));
        for &value in schedule.values.iter().filter(|&&value| numbers.contains(value)) {
            basis[value] = if data.contains(value) { Basis::Data } else { Basis::Numbers };
        }
        for &access in accesses {
            let mut block = schedule.block(access);
            while leads_to_access.insert(block) {
                block = layout.dominators.parent(block);
            }
        }
        let (slots, in_address, mut wanted) = (sized(f.value_count()), EntitySet::new(), EntitySet::new());
        wanted.extend(accesses.iter().copied());
        let lanes = f.signature.wave_size.unwrap_or(64).into();
        let mut this = Rehearsal {
            f,
            layout,
            uniformity,
            accesses: wanted,
            leads_to_access,
            entered: EntitySet::new(),
            basis,
            slots,
            slot_count: 0,
            in_address,
            lanes,
            steps: SecondaryMap::new(),
        };
        let parts = this.need(accesses.iter().map(|&access| f[access].args[0]).collect());
        this.in_address.extend(parts);
        let (mut tests, mut work) = (Vec::new(), Vec::new());
        for block in f.blocks() {
            work.extend(f[block].terminator.condition().map(|test| (test, LOGIC_DEPTH)));
            while let Some((test, depth)) = work.pop() {
                if this.is_decided(test, block) {
                    tests.push(test);
                } else if depth > 0 && matches!(f[test].op, Op::And | Op::Or | Op::Not) {
                    work.extend(f[test].args.iter().map(|&part| (part, depth - 1)));
                }
            }
        }
        let addresses = accesses.iter().map(|&access| (f[access].args[0], Spaces::of(f, access)));
        let mut work: Vec<_> = addresses.chain(tests.iter().map(|&test| (test, Spaces::all()))).collect();
        this.need(tests);
        let mut serves: SecondaryMap<Value, Spaces> = sized(f.value_count());
        while let Some((value, spaces)) = work.pop() {
            if !serves[value].contains(spaces) {
                serves[value] |= spaces;
                work.extend(f[value].args.iter().filter(|&&arg| this.slots[arg].is_some()).map(|&arg| (arg, spaces)));
            }
        }
        for block in f.blocks() {
            let steps = schedule.list(block).iter().flat_map(|&value| this.steps_for(value, block, serves[value]));
            this.steps[block] = steps.collect();
        }
        this
    }

    pub fn slot(&self, value: Value) -> usize {
        self.slots[value].unwrap_or(0) as usize
    }

    fn steps_for(
        &self,
        value: Value,
        block: Block,
        serves: Spaces,
    ) -> impl Iterator<Item = (Spaces, RehearsalStep)> + use<> {
        let node = &self.f[value];
        let effect = match node.op {
            Op::Barrier(_) => Some((Spaces::all(), RehearsalStep::Barrier)),
            _ => self.accesses.contains(value).then(|| (Spaces::of(self.f, value), RehearsalStep::Access(value))),
        };
        let result = self.slots[value].map(|slot| match Arithmetic::of(self.f, value) {
            _ if !is_computed(self.f, value) => RehearsalStep::MakeUp(value, self.uniformity.is_uniform(value, block)),
            Some(arithmetic) if node.args.len() <= 3 => {
                let count = node.args.len();
                let args = [0, count / 2, count - 1].map(|index| self.slot(node.args[index]));
                RehearsalStep::Compute { slot: slot as usize, arithmetic, args, count }
            }
            _ => RehearsalStep::Work(value, self.uniformity.is_uniform(value, block)),
        });
        effect.into_iter().chain(result.map(|step| (serves, step)))
    }

    /// Gives slots to values and what they are computed from, and returns those that had none.
    fn need(&mut self, mut work: Vec<Value>) -> Vec<Value> {
        let mut new = Vec::new();
        while let Some(value) = work.pop() {
            if self.slots[value].is_none() {
                self.slots[value] = Some(self.slot_count as u32);
                self.slot_count += 1;
                new.push(value);
                if is_computed(self.f, value) {
                    work.extend(&self.f[value].args);
                }
            }
        }
        new
    }

    /// Whether a condition is taken to be what it comes out as, in a block.
    pub fn is_decided(&self, test: Value, block: Block) -> bool {
        match self.basis[test] {
            Basis::Ids => true,
            Basis::Numbers => !self.uniformity.is_uniform(test, block),
            Basis::Data => false,
        }
    }
}
