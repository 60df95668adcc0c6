//! Looks over a function before it is lifted: its blocks, its loops, and the registers that each loop changes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use gpudec_ir::Block;
use gpudec_ir::analysis::{Dominators, Loops};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::codes::{ACTIVE, MODE, REGISTERS};
use crate::isa::{Alu, Class, Decoder, Instruction, Meaning, Modifier, Operand, Slot, Taken, Traits, code};
use crate::listing::addresses::Addresses;
use crate::{Function, Program};

/// The registers that a compiled function may leave changed, and that its caller may need as it left them.
pub(super) const RESULT_REGISTERS: [Range<u16>; 4] =
    [0..30, code::VCC..code::NULL, code::SCC..code::VGPR + 32, code::AGPR..code::AGPR + 32];

#[derive(Clone, Copy, Default)]
pub(super) struct RegisterSet([u64; REGISTERS as usize / 64]);

impl RegisterSet {
    pub fn insert(&mut self, registers: Range<u16>) {
        registers.filter(|&code| code < REGISTERS).for_each(|code| self.0[usize::from(code / 64)] |= 1 << (code % 64));
    }

    pub fn contains(&self, register: u16) -> bool {
        self.0[usize::from(register / 64)] >> (register % 64) & 1 == 1
    }

    pub fn union(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

/// What callers need to know of a function's own code.
#[derive(Clone, Default)]
pub(super) struct CodeFacts {
    pub instructions: usize,
    pub written: RegisterSet,
    pub uses_local_memory: bool,
    /// It does more than compute with its own lane's registers.
    pub reaches_out: bool,
    /// The addresses that it puts together, of which some are its callees, by where it does so.
    pub references: BTreeMap<u64, u64>,
    /// Its calls, and the places where it puts an address together, by the first register of the address and by place.
    calls: BTreeSet<(u16, u64)>,
    loads: BTreeSet<(u16, u64)>,
    /// How often it reads the program counter.
    pub program_counters: usize,
    /// Where the literals lie that are added to the program counter.
    pub distances: BTreeSet<u64>,
    /// A bit for each of the first vector registers that it computes and never reads. Compilers compute nothing in vain.
    pub results: u32,
}

impl CodeFacts {
    /// Its references, each as often as it seems to be called, and at least once. One address may serve many calls.
    pub fn uses(&self) -> impl Iterator<Item = u64> {
        let ends = self.loads.iter().skip(1).copied().chain([(u16::MAX, 0)]);
        self.loads.iter().zip(ends).flat_map(|(&(register, at), end)| {
            let calls = self.calls.range((register, at)..end.min((register + 1, 0))).count();
            std::iter::repeat_n(self.references[&at], calls.max(1))
        })
    }
}

pub(super) struct Survey {
    /// The start of each block, with every loop in one piece and each block after those that lead forward to it.
    pub starts: Vec<u64>,
    /// The index in `starts` of each.
    pub positions: FxHashMap<u64, usize>,
    /// For the position of each block that control comes back to, the registers that may differ then.
    pub loops: FxHashMap<usize, RegisterSet>,
    pub facts: CodeFacts,
    /// The computed jumps that it takes into account.
    jumps: BTreeSet<(u64, u64)>,
}

/// Those that were made of compiled code before any computed jump was known, by their entries.
pub(super) type FirstSurveys = Arc<BTreeMap<u64, Arc<Survey>>>;

#[derive(Default)]
pub(super) struct Surveys {
    first: FirstSurveys,
    by_entry: BTreeMap<u64, Arc<Survey>>,
    /// Where computed jumps were found to go while lifting.
    jumps: BTreeSet<(u64, u64)>,
    is_outdated: bool,
}

impl Surveys {
    pub fn starting_from(first: &FirstSurveys) -> Surveys {
        Surveys { first: first.clone(), ..Surveys::default() }
    }

    pub fn of(&mut self, program: &Program, function: &Function, entry: u64, is_compiled: bool) -> Arc<Survey> {
        let surveyor = Surveyor { program, function, jumps: &self.jumps, is_compiled };
        let first = if is_compiled && self.jumps.is_empty() { self.first.get(&entry) } else { None };
        self.by_entry
            .entry(entry)
            .or_insert_with(|| first.cloned().unwrap_or_else(|| Arc::new(surveyor.survey(entry))))
            .clone()
    }

    pub fn add_jump(&mut self, from: u64, to: u64, survey: &Survey) {
        self.is_outdated |= !survey.jumps.contains(&(from, to)) && self.jumps.insert((from, to));
    }

    /// Forgets the surveys if a jump was found that they lack, and says whether it did.
    pub fn start_again(&mut self) -> bool {
        self.by_entry.retain(|_, _| !self.is_outdated);
        std::mem::take(&mut self.is_outdated)
    }

    pub fn entries(&self) -> impl Iterator<Item = u64> {
        self.by_entry.keys().copied()
    }
}

struct Surveyor<'a> {
    program: &'a Program<'a>,
    function: &'a Function<'a>,
    jumps: &'a BTreeSet<(u64, u64)>,
    is_compiled: bool,
}

/// Straight code up to a branch or a label.
#[derive(Default)]
struct StraightCode {
    facts: CodeFacts,
    has_call: bool,
    /// A bit for each of the first vector registers.
    read: u32,
    next: SmallVec<[u64; 2]>,
    /// The address of the computed jump that it ends in.
    jump: Option<u64>,
}

impl Surveyor<'_> {
    fn survey(&self, entry: u64) -> Survey {
        // A run is walked again if labels turn up inside it. That waits until all the others have been, since many may.
        // Runs are large, and the tree's nodes stay half empty, hence the boxes.
        let mut runs: BTreeMap<u64, (Box<StraightCode>, u64)> = BTreeMap::new();
        let (mut labels, mut work, mut later) = (BTreeSet::from([entry]), BTreeSet::from([entry]), BTreeSet::new());
        while let Some(start) = work.pop_first() {
            let limit = labels.range(start + 1..).next().copied();
            let (run, end) = self.walk(start, &labels, limit);
            let new: SmallVec<[u64; 2]> = run.next.iter().copied().filter(|&next| labels.insert(next)).collect();
            runs.insert(start, (Box::new(run), end));
            for label in new {
                match runs.range(..label).next_back() {
                    Some((&around, &(_, end))) if label < end => later.extend([around, label]),
                    _ => _ = work.insert(label),
                }
            }
            if work.is_empty() {
                std::mem::swap(&mut work, &mut later);
            }
        }
        // The first block stands before the entry, since nothing may lead back to that one.
        let starts: PrimaryMap<Block, u64> = [entry].into_iter().chain(runs.keys().copied()).collect();
        let numbers: FxHashMap<u64, Block> = starts.iter().skip(1).map(|(block, &start)| (start, block)).collect();
        let mut successors: SecondaryMap<Block, SmallVec<[Block; 2]>> = SecondaryMap::new();
        successors[Block::new(0)] = smallvec::smallvec![numbers[&entry]];
        runs.iter().for_each(|(start, (run, _))| {
            successors[numbers[start]] = run.next.iter().map(|next| numbers[next]).collect()
        });
        let dominators = Dominators::new(|block| &successors[block]);
        let nest = Loops::new(&dominators);
        // Inner loops come last in the order, and pass on what they write.
        let (mut written, mut anywhere) = (FxHashMap::<Block, RegisterSet>::default(), RegisterSet::default());
        let clobbered = self.clobbered_by_calls();
        for &block in nest.order[1..].iter().rev() {
            let run = &runs[&starts[block]].0;
            let own = if run.has_call { run.facts.written.union(clobbered) } else { run.facts.written };
            let own = own.union(written.get(&block).copied().unwrap_or_default());
            for header in nest.enclosing(block).take(1 + usize::from(nest.is_header(block))) {
                written.entry(header).and_modify(|all| *all = all.union(own)).or_insert(own);
            }
            anywhere = anywhere.union(own);
        }
        let is_reducible = dominators.is_reducible();

        let order = &nest.order[1..];
        let comes_back = |block: Block| {
            dominators.predecessors[block].iter().any(|&from| nest.position(from) >= nest.position(block))
        };
        let headers = order.iter().enumerate().filter(|&(_, &block)| comes_back(block));
        Survey {
            facts: summarise(&nest.order[1..], &successors, |block| &runs[&starts[block]].0),
            jumps: runs
                .values()
                .flat_map(|(run, _)| run.next.iter().filter_map(|&next| Some((run.jump?, next))))
                .collect(),
            loops: headers
                .map(|(position, &block)| (position, if is_reducible { written[&block] } else { anywhere }))
                .collect(),
            positions: order.iter().enumerate().map(|(position, &block)| (starts[block], position)).collect(),
            starts: order.iter().map(|&block| starts[block]).collect(),
        }
    }

    fn clobbered_by_calls(&self) -> RegisterSet {
        let mut clobbered = RegisterSet::default();
        if self.is_compiled {
            RESULT_REGISTERS.into_iter().for_each(|results| clobbered.insert(results));
        } else {
            clobbered.insert(0..REGISTERS);
        }
        clobbered
    }

    /// Also returns where the run ends. No label lies before `limit`.
    fn walk(&self, mut address: u64, labels: &BTreeSet<u64>, limit: Option<u64>) -> (StraightCode, u64) {
        let (mut run, mut addresses, decoder) =
            (StraightCode::default(), Addresses::default(), Decoder::new(self.function.isa));
        while let Some(code) = self.function.code_at(address) {
            let at = address;
            let ends = decoder.with(code, |decoded| {
                address = at.wrapping_add(decoded.map_or(4, |instruction| instruction.size.into()));
                decoded.is_ok_and(|instruction| self.note(instruction, at, &mut run, &mut addresses))
            });
            if ends {
                break;
            }
            if limit.is_some_and(|limit| limit <= address) && labels.contains(&address) {
                run.next.push(address);
                break;
            }
        }
        run.next.retain(|&mut next| self.function.code_at(next).is_some());
        (run, address)
    }

    /// Returns whether the instruction ends the run.
    fn note(&self, instruction: &Instruction, at: u64, run: &mut StraightCode, addresses: &mut Addresses) -> bool {
        self.note_registers(instruction, run);
        run.facts.instructions += 1;
        run.facts.uses_local_memory |= matches!(instruction.row.class, Class::Ds | Class::DsPair);
        let meaning = instruction.row.meaning;
        run.facts.uses_local_memory |= matches!(meaning, Meaning::LoadToLocal(_))
            || instruction.row.traits.contains(Traits::MAY_FILL_LDS) && instruction.has(Modifier::Lds);
        run.facts.reaches_out |= !only_computes(meaning);
        if let (Meaning::Call, Some(source)) = (meaning, instruction.operand(Slot::Src0)) {
            run.facts.calls.insert((source.registers().start, at));
        }
        if meaning == Meaning::SetPc {
            run.jump = Some(at);
            run.next.extend(addresses.target_of(instruction));
            run.next.extend(self.jumps.range((at, 0)..=(at, u64::MAX)).map(|jump| jump.1));
        } else if matches!(meaning, Meaning::Branch(taken) if taken != Taken::WhenDebugged) {
            run.next.extend(instruction.branch_target(at));
        }
        if meaning.is_final() || matches!(meaning, Meaning::Branch(_)) {
            run.next.extend((!meaning.is_final()).then_some(at.wrapping_add(instruction.size.into())));
            return true;
        }
        if meaning == Meaning::GetPc || !addresses.is_empty() {
            let before: Vec<u64> = addresses.complete().collect();
            addresses.pass(instruction, at, 0, &self.program.relocations);
            let (facts, adds) = (&mut run.facts, meaning == Meaning::Alu(Alu::Add));
            facts.program_counters += usize::from(meaning == Meaning::GetPc);
            facts.distances.extend((adds && addresses.complete().count() < before.len()).then_some(at + 4));
            if let Some(target) = addresses.complete().find(|target| adds && !before.contains(target)) {
                facts.references.insert(at, target);
                facts.loads.insert((instruction.operands[0].registers().start & !1, at));
            }
        }
        false
    }

    fn note_registers(&self, instruction: &Instruction, run: &mut StraightCode) {
        let (traits, written, second) = (instruction.row.traits, &mut run.facts.written, instruction.second_half());
        let halves = || [Some(instruction), second.as_ref()].into_iter().flatten();
        let read = halves()
            .flat_map(|half| half.operands.iter().filter(|operand| half.is_read(operand)))
            .fold(0, |all, operand| all | first_vectors(operand));
        let is_call = instruction.row.meaning == Meaning::Call;
        let read = if is_call { u32::MAX } else { read };
        (run.read, run.facts.results) = (run.read | read, run.facts.results & !read);
        for half in halves() {
            // A wide result may be wanted only in part, and a load from the stack may only restore a register.
            let is_plain = |result: &&Operand| {
                result.slot == Slot::Dst
                    && result.registers().len() == 1
                    && !matches!(half.row.class, Class::Scratch | Class::Mubuf)
            };
            run.facts.results |= half.operands.first().filter(is_plain).map_or(0, first_vectors);
            half.operands
                .iter()
                .filter(|operand| half.is_written(operand))
                .for_each(|operand| written.insert(operand.registers()));
        }
        let implicit = [(Traits::SETS_SCC, code::SCC), (Traits::SETS_EXEC, ACTIVE), (Traits::SETS_M0, code::M0)];
        implicit
            .into_iter()
            .filter(|&(own, _)| traits.contains(own))
            .for_each(|(_, code)| written.insert(code..code + 1));
        if written.contains(code::EXEC + 1) {
            written.insert(ACTIVE..ACTIVE + 1);
        }
        match instruction.row.meaning {
            Meaning::Call => run.has_call = true,
            Meaning::SetHardwareRegister | Meaning::SetRounding | Meaning::SetDenormals => {
                written.insert(MODE..MODE + 1)
            }
            Meaning::MoveToIndexed if instruction.row.class.is_scalar() => written.insert(0..code::SGPRS),
            Meaning::MoveToIndexed | Meaning::Indexing(_) => written.insert(code::VGPR..code::AGPR),
            _ => {}
        }
    }
}

fn only_computes(meaning: Meaning) -> bool {
    use Meaning::*;
    matches!(
        meaning,
        Nothing | Alu(_) | Reversed(_) | Mixed(..) | Compare(_) | Swap | SaveExec(_) | WriteExec(_) | Branch(_) | SetPc
    ) || matches!(meaning, SetDenormals | Wait)
}

/// A bit for each of the first 32 vector registers that an operand names.
fn first_vectors(operand: &Operand) -> u32 {
    let Range { start, end } = operand.registers();
    let below = |register: u16| (1u64 << register.saturating_sub(code::VGPR).min(32)) - 1;
    (below(end) - below(start)) as u32
}

fn summarise<'a>(
    order: &[Block],
    successors: &SecondaryMap<Block, SmallVec<[Block; 2]>>,
    run: impl Fn(Block) -> &'a StraightCode,
) -> CodeFacts {
    let mut read_later: SecondaryMap<Block, u32> = SecondaryMap::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in order.iter().rev() {
            let read = successors[block].iter().fold(0, |all, &next| all | run(next).read | read_later[next]);
            changed |= std::mem::replace(&mut read_later[block], read) != read;
        }
    }
    let mut all = CodeFacts::default();
    for &block in order {
        let own = &run(block).facts;
        all.references.extend(&own.references);
        all.calls.extend(&own.calls);
        all.loads.extend(&own.loads);
        all.distances.extend(&own.distances);
        all.instructions += own.instructions;
        all.program_counters += own.program_counters;
        all.written = all.written.union(own.written);
        all.uses_local_memory |= own.uses_local_memory;
        all.reaches_out |= own.reaches_out;
        all.results |= own.results & !read_later[block];
    }
    all
}
