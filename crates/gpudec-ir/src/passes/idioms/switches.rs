//! Compilers search for the case of a `switch` by halves. This compares with one case after another instead.
//!
//! ```text
//! if (ult %x 2):                 =>    if (eq %x 0): A
//!     if (eq %x 0): A else: B          else if (eq %x 1): B
//! else:                                else if (eq %x 2): C
//!     if (eq %x 2): C else: D          else: D
//! ```

use cranelift_entity::EntitySet;

use crate::analysis::conditions::Truth;
use crate::passes::pass::Pass;
use crate::{Block, Builder, Function, Op, Terminator, Value};

pub const PASS: Pass = Pass::new("switches", compare_for_equality).idiom();

const FEWEST_CASES: usize = 3;
const MOST_LABELS: u64 = 8;
const MOST_TESTS: usize = 256;

/// Ranges of the selector, each with its first and its last value.
type Labels = Vec<[u64; 2]>;

/// A way out of the search.
struct Case {
    edge: [Block; 2],
    labels: Labels,
}

impl Case {
    fn count(&self) -> u64 {
        self.labels.iter().fold(0, |count, [first, last]| count.saturating_add((last - first).saturating_add(1)))
    }
}

/// The selector that a block ends in a test of, and for which of its values each side is taken.
fn test_of(f: &Function, block: Block) -> Option<(Value, [Labels; 2])> {
    let side = |truth: bool| match Truth::new(f, f[block].terminator.condition()?, truth) {
        Truth::Within(value, first, span) => {
            let (most, last) = (f[value].ty.mask(), first.wrapping_add(span) & f[value].ty.mask());
            Some((value, if first <= last { vec![[first, last]] } else { vec![[0, last], [first, most]] }))
        }
        _ => None,
    };
    let ((value, then), (_, otherwise)) = (side(true)?, side(false)?);
    Some((value, [then, otherwise]))
}

fn leads_to_same(f: &Function, edges: [[Block; 2]; 2]) -> bool {
    let [(left, join), (right, other)] = edges.map(|[from, to]| f.skip_empty(from, to));
    join == other && f[join].phis.iter().all(|&phi| f.incoming(phi, join, left) == f.incoming(phi, join, right))
}

/// The tests that follow the one at `root`, and the ways out of them.
fn search(f: &Function, root: Block, selector: Value) -> (Vec<Block>, Vec<Case>) {
    let (mut tests, mut cases) = (Vec::new(), Vec::<Case>::new());
    let mut work = vec![Case { edge: [root; 2], labels: vec![[0, f.known(selector).max]] }];
    while let Some(Case { edge: edge @ [_, block], labels }) = work.pop() {
        let is_inner = tests.is_empty()
            || f[block].predecessors.len() == 1 && f[block].body.is_empty() && tests.len() < MOST_TESTS;
        if let Some((_, sides)) = test_of(f, block).filter(|own| is_inner && own.0 == selector) {
            tests.push(block);
            for (&next, side) in f[block].terminator.successors().iter().zip(sides) {
                let both =
                    labels.iter().flat_map(|own| side.iter().map(|other| [own[0].max(other[0]), own[1].min(other[1])]));
                work.push(Case { edge: [block, next], labels: both.filter(|[first, last]| first <= last).collect() });
            }
        } else if let Some(same) = cases.iter_mut().find(|case| leads_to_same(f, [case.edge, edge])) {
            same.labels.extend(labels);
        } else if !labels.is_empty() {
            cases.push(Case { edge, labels });
        }
    }
    (tests, cases)
}

fn compare_for_equality(b: &mut Builder) -> bool {
    let (mut done, mut changed) = (EntitySet::new(), false);
    for root in crate::analysis::reverse_postorder(|block| b[block].terminator.successors()) {
        if done.contains(root) {
            continue;
        }
        let Some((selector, _)) = test_of(b, root) else { continue };
        let (tests, mut cases) = search(b, root, selector);
        done.extend(tests.iter().copied());
        cases.iter_mut().for_each(|case| case.labels.sort_unstable());
        let most = cases.iter().map(Case::count).max().filter(|&most| most > 1);
        cases.sort_by_key(|case| (Some(case.count()) == most, case.labels[0]));
        let is_ordered = |&block: &Block| b[block].terminator.condition().is_some_and(|test| b[test].op != Op::Eq);
        if cases.len() <= FEWEST_CASES
            || cases.iter().rev().skip(1).any(|case| case.count() > MOST_LABELS)
            || !tests.iter().any(is_ordered)
        {
            continue;
        }
        b.origin = b[root].terminator.condition().map_or(0, |test| b[test].origin);
        let starts: Vec<Block> = cases.iter().map(|case| b.split_edge(case.edge[0], case.edge[1])).collect();
        for &block in &tests {
            std::mem::take(&mut b[block].terminator).successors().iter().for_each(|&next| drop(b.detach(block, next)));
        }
        let mut block = root;
        for (case, &start) in cases.iter().zip(&starts).take(cases.len() - 1) {
            let (never, next) = (b.boolean(false), b.add_block());
            let test = case.labels.iter().flat_map(|&[first, last]| first..=last).fold(never, |any, label| {
                let is_label = b.apply_constant(Op::Eq, selector, label);
                b.apply(Op::Or, &[any, is_label])
            });
            b.terminate(block, Terminator::Branch(test, [start, next]));
            block = next;
        }
        b.terminate(block, Terminator::Jump(starts[cases.len() - 1]));
        changed = true;
    }
    changed
}
