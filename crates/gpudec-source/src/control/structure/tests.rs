//! Random graphs must visit their nodes in the same order once they are nested and tidied.

use cranelift_entity::EntityRef;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::control::{Node, switches, tidy::tidy};
use crate::syntax::{Binary, Sources, Unary};

const STEPS: usize = 60;

/// Records the nodes that run, and decides each branch by what has run so far.
struct Machine {
    seed: u64,
    trace: Vec<u64>,
    fuel: usize,
    labels: u64,
    flags: FxHashMap<Var, bool>,
}

fn number(node: usize) -> Expr {
    Expr::int(node as u32)
}

fn node(name: usize, exit: Exit, is_convergent: bool) -> Node {
    Node { stmts: vec![Stmt::eval(number(name))], exit, is_convergent }
}

fn branch(condition: Expr, targets: [Block; 2]) -> Exit {
    Exit::Branch { condition, sources: Sources::new(), targets }
}

/// What the chains of comparisons are about.
fn selector() -> Expr {
    Expr::Text("selector".into())
}

fn nested(mut graph: Graph, has_single_round: bool) -> Vec<Stmt> {
    let mut locals = Locals::new();
    graph.compact(true);
    let mut body = structure(graph, &mut locals, has_single_round).unwrap();
    tidy(&mut body);
    switches::close(&mut body, &mut locals);
    body
}

impl Machine {
    fn roll(&self, salt: u64) -> u64 {
        (self.seed ^ salt << 8 ^ self.trace.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32
    }

    fn selects(&self, label: &Expr) -> bool {
        label.is_int(self.roll(0) % self.labels)
    }

    fn test(&self, condition: &Expr) -> bool {
        match condition {
            Expr::Var(flag) => self.flags[flag],
            Expr::Literal(truth) if truth.element == Element::BOOL => truth.bits == 1,
            Expr::Literal(node) => self.roll(node.bits) >> 31 == 1,
            Expr::Binary(Binary::Equal, sides) => self.selects(&sides[1]),
            Expr::Binary(Binary::NotEqual, sides) => !self.selects(&sides[1]),
            Expr::Unary(Unary::Not, operand) => !self.test(operand),
            Expr::Binary(Binary::And, operands) => operands.iter().all(|operand| self.test(operand)),
            Expr::Binary(Binary::Or, operands) => operands.iter().any(|operand| self.test(operand)),
            other => panic!("{other:?}"),
        }
    }

    fn may_go_on(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.fuel > 0 && self.trace.len() < STEPS
    }

    fn run_graph(&mut self, graph: &Graph) {
        let mut block = Function::ENTRY;
        while self.may_go_on() {
            self.run(&graph.nodes[block].stmts);
            block = match &graph.nodes[block].exit {
                Exit::Return => return,
                Exit::Jump(next) | Exit::Break([next, _]) => *next,
                Exit::Branch { condition, targets, .. } => targets[usize::from(!self.test(condition))],
                Exit::Switch { .. } => unreachable!("only compacting makes one"),
            };
        }
    }

    /// Returns the jump that ended the statements, if any.
    fn run(&mut self, stmts: &[Stmt]) -> Option<StmtKind> {
        stmts.iter().find_map(|stmt| match &stmt.kind {
            StmtKind::Eval(Expr::Literal(node)) => {
                self.trace.push(node.bits);
                None
            }
            StmtKind::Assign(Expr::Var(flag), truth) => self.flags.insert(*flag, self.test(truth)).and(None),
            StmtKind::If(condition, then, otherwise) => self.run(if self.test(condition) { then } else { otherwise }),
            StmtKind::Loop(kind, body) => self.run_loop(kind, body),
            StmtKind::Switch(_, cases) => {
                let case = cases
                    .iter()
                    .find(|case| case.labels.is_empty() || case.labels.iter().any(|label| self.selects(label)))?;
                self.run(&case.body).filter(|jump| *jump != StmtKind::Break)
            }
            jump => Some(jump.clone()),
        })
    }

    fn run_loop(&mut self, kind: &LoopKind, body: &[Stmt]) -> Option<StmtKind> {
        while self.may_go_on() {
            if matches!(kind, LoopKind::While(condition) if !self.test(condition)) {
                return None;
            }
            match self.run(body) {
                Some(StmtKind::Return) => break,
                Some(StmtKind::Break) => return None,
                _ if *kind == LoopKind::Once => return None,
                _ if matches!(kind, LoopKind::DoWhile(condition) if !self.test(condition)) => return None,
                _ => {}
            }
        }
        Some(StmtKind::Return)
    }
}

/// Edges go forward, but for one back from some nodes to a node that dominates them.
fn graph(dice: &[[u8; 4]], reach: usize) -> Graph {
    let mut graph = Graph::default();
    for (index, &[kind, first, second, _]) in dice.iter().enumerate() {
        let targets = [1 + usize::from(first) % 2, 1 + usize::from(second) % reach]
            .map(|step| Block::new((index + step).min(dice.len())));
        let compares = dice[0][0].is_multiple_of(2) && kind % 8 > 1;
        let test = if compares { Expr::binary(Binary::NotEqual, selector(), number(index)) } else { number(index) };
        let exit =
            if kind % 4 == 0 || targets[0] == targets[1] { Exit::Jump(targets[0]) } else { branch(test, targets) };
        let stmts = Vec::from_iter((kind % 3 > 0 && !compares || kind % 4 == 0).then(|| Stmt::eval(number(index))));
        graph.nodes[Block::new(index)] = Node { stmts, exit, is_convergent: kind > 230 };
    }
    let dominators = graph.dominators();
    for &block in &dominators.order {
        let Some(&[.., back]) = dice.get(block.index()) else { continue };
        let header = (0..back % 4).fold(block, |block, _| dominators.parent(block));
        if let Exit::Jump(next) = graph.nodes[block].exit
            && header != Function::ENTRY
        {
            graph.nodes[block].exit = match back {
                ..200 => branch(number(block.index()), [header, next]),
                _ => Exit::Break([next, header]),
            };
        }
    }
    graph
}

fn compare(build: impl Fn() -> Graph, seed: u64) -> Result<(), TestCaseError> {
    let (body, labels) = (nested(build(), seed & 1 == 0), build().nodes.values().len() as u64);
    let [mut flat, mut nested] =
        [(); 2].map(|()| Machine { seed, trace: Vec::new(), fuel: 5000, labels, flags: FxHashMap::default() });
    flat.run_graph(&build());
    nested.run(&body);
    prop_assert!(
        flat.trace.iter().take(STEPS).eq(nested.trace.iter().take(STEPS)),
        "{:?}\n{:?}\n{body:#?}",
        flat.trace,
        nested.trace
    );
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_reducible_graph(dice in proptest::collection::vec(any::<[u8; 4]>(), 1..24), reach in 1..9usize, seed: u64) {
        compare(|| graph(&dice, reach), seed)?;
    }
}

#[test]
fn nesting_past_the_limit_is_flattened() {
    // Each test but a rare one goes deeper, and all join at the end.
    let depth = 3 * MOST_NESTING;
    let build = || {
        let mut graph = Graph::default();
        for index in 0..=depth {
            let deeper = Expr::binary(Binary::Or, number(index), number(index + 1000));
            let condition = (2..8).fold(deeper, |all, more| Expr::binary(Binary::Or, all, number(index + 1000 * more)));
            graph.nodes[Block::new(index)] =
                node(index, branch(condition, [index + 1, depth + 1].map(Block::new)), false);
        }
        graph.nodes[Block::new(depth)].exit = Exit::Jump(Block::new(depth + 1));
        graph.nodes[Block::new(depth + 1)].stmts.push(Stmt::eval(number(depth + 1)));
        graph
    };
    (0..200).for_each(|seed| compare(build, seed << 20 | seed).unwrap());
}

#[test]
fn what_precedes_a_break_stays_in_the_loop() {
    let [header, served, end] = [1, 2, 3].map(Block::new);
    let mut graph = Graph::default();
    graph.nodes[Function::ENTRY].exit = Exit::Jump(header);
    graph.nodes[header] = node(1, branch(number(1), [served, header]), true);
    graph.nodes[served] = node(2, Exit::Break([end, header]), true);
    let body = nested(graph, true);
    let [Stmt { kind: StmtKind::Loop(_, round), .. }] = body.as_slice() else { panic!("{body:#?}") };
    let StmtKind::If(_, then, _) = &round[1].kind else { panic!("{body:#?}") };
    assert!(then.iter().map(|stmt| &stmt.kind).eq(&[StmtKind::Eval(number(2)), StmtKind::Break]), "{body:#?}");
}

fn depth(stmts: &[Stmt]) -> usize {
    stmts.iter().flat_map(Stmt::blocks).map(|block| 1 + depth(block)).max().unwrap_or(0)
}

#[test]
fn a_long_chain_in_a_loop_is_one_switch() {
    const CASES: usize = 200;
    let [header, latch, end] = [1, 2 * CASES + 1, 2 * CASES + 2].map(Block::new);
    let build = || {
        let mut graph = Graph::default();
        graph.nodes[Function::ENTRY].exit = Exit::Jump(header);
        for case in 0..CASES {
            let [test, body, next] = [1, 2, 3].map(|step| Block::new(2 * case + step));
            graph.nodes[test].exit = branch(Expr::binary(Binary::Equal, selector(), number(case)), [body, next]);
            graph.nodes[body] = node(case, Exit::Jump([end, header].get(case % 9).copied().unwrap_or(latch)), false);
        }
        graph.nodes[latch] = node(CASES, branch(number(CASES), [header, end]), false);
        graph.nodes[end] = node(CASES + 1, Exit::Return, false);
        graph
    };
    let body = nested(build(), true);
    let is_switch = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Switch(_, cases) if cases.len() == CASES);
    assert!(body.iter().flat_map(Stmt::blocks).flatten().any(is_switch) && depth(&body) < 4, "{body:#?}");
    (0..200).for_each(|seed| compare(build, seed << 20 | seed).unwrap());
}

#[test]
fn a_row_of_exits_does_not_nest() {
    const EXITS: usize = 30;
    let build = || {
        let mut graph = Graph::default();
        for index in 0..EXITS {
            graph.nodes[Block::new(index)] =
                node(index, branch(number(index), [index + 1, EXITS + 1].map(Block::new)), false);
        }
        graph.nodes[Block::new(EXITS)] = node(EXITS, Exit::Jump(Block::new(EXITS + 1)), false);
        graph.nodes[Block::new(EXITS + 1)] = node(EXITS + 1, Exit::Return, true);
        graph
    };
    assert_eq!(depth(&nested(build(), true)), 2);
    (0..200).for_each(|seed| compare(build, seed << 20 | seed).unwrap());
}
