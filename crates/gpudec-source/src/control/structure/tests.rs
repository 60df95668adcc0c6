//! Random graphs must visit their nodes in the same order once they are nested and tidied.

use cranelift_entity::EntityRef;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::syntax::{Binary, Unary};

const STEPS: usize = 60;

/// Records the nodes that run, and decides each branch by what has run so far.
struct Machine {
    seed: u64,
    trace: Vec<String>,
    fuel: usize,
    flags: FxHashMap<Var, bool>,
}

impl Machine {
    fn test(&self, condition: &Expr) -> bool {
        match condition {
            Expr::Var(flag) => self.flags[flag],
            Expr::Atom(truth) if truth.parse::<bool>().is_ok() => truth == "true",
            Expr::Atom(node) => {
                (self.seed ^ node.parse::<u64>().unwrap() << 8 ^ self.trace.len() as u64)
                    .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                    >> 63
                    == 1
            }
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
            };
        }
    }

    /// Returns the jump that ended the statements, if any.
    fn run(&mut self, stmts: &[Stmt]) -> Option<StmtKind> {
        stmts.iter().find_map(|stmt| match &stmt.kind {
            StmtKind::Eval(Expr::Atom(node)) => {
                self.trace.push(node.clone());
                None
            }
            StmtKind::Assign(Expr::Var(flag), truth) => self.flags.insert(*flag, self.test(truth)).and(None),
            StmtKind::If(condition, then, otherwise) => self.run(if self.test(condition) { then } else { otherwise }),
            StmtKind::Loop(kind, body) => self.run_loop(kind, body),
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
        let branch = Exit::Branch { condition: Expr::atom(index), origin: 0, targets };
        let exit = if kind % 4 == 0 || targets[0] == targets[1] { Exit::Jump(targets[0]) } else { branch };
        let stmts =
            (kind % 3 > 0 || kind % 4 == 0).then(|| StmtKind::Eval(Expr::atom(index)).into()).into_iter().collect();
        graph.nodes[Block::new(index)] = crate::graph::Node { stmts, exit, is_convergent: kind > 230 };
    }
    let dominators = graph.dominators();
    for &block in &dominators.order {
        let Some(&[.., back]) = dice.get(block.index()) else { continue };
        let header = (0..back % 4).fold(block, |block, _| dominators.parent(block));
        if let Exit::Jump(next) = graph.nodes[block].exit
            && header != Function::ENTRY
        {
            graph.nodes[block].exit = match back {
                ..200 => Exit::Branch { condition: Expr::atom(block.index()), origin: 0, targets: [header, next] },
                _ => Exit::Break([next, header]),
            };
        }
    }
    graph
}

fn compare(build: impl Fn() -> Graph, seed: u64) -> Result<(), TestCaseError> {
    let mut compacted = build();
    compacted.compact();
    let mut body = structure(compacted, &mut Variables::new()).unwrap();
    crate::tidy::tidy(&mut body);
    let [mut flat, mut nested] =
        [(); 2].map(|()| Machine { seed, trace: Vec::new(), fuel: 5000, flags: FxHashMap::default() });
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
            let deeper = Expr::binary(Binary::Or, Expr::atom(index), Expr::atom(index + 1000));
            let condition =
                (2..8).fold(deeper, |all, more| Expr::binary(Binary::Or, all, Expr::atom(index + 1000 * more)));
            let exit = Exit::Branch { condition, origin: 0, targets: [index + 1, depth + 1].map(Block::new) };
            graph.nodes[Block::new(index)] = crate::graph::Node {
                stmts: vec![StmtKind::Eval(Expr::atom(index)).into()],
                exit,
                is_convergent: false,
            };
        }
        graph.nodes[Block::new(depth)].exit = Exit::Jump(Block::new(depth + 1));
        graph.nodes[Block::new(depth + 1)].stmts.push(StmtKind::Eval(Expr::atom("end")).into());
        graph
    };
    (0..200).for_each(|seed| compare(build, seed << 20).unwrap());
}

#[test]
fn what_precedes_a_break_stays_in_the_loop() {
    let node = |name: &str, exit| crate::graph::Node {
        stmts: vec![StmtKind::Eval(Expr::atom(name)).into()],
        exit,
        is_convergent: true,
    };
    let [header, served, end] = [1, 2, 3].map(Block::new);
    let mut graph = Graph::default();
    graph.nodes[Function::ENTRY].exit = Exit::Jump(header);
    graph.nodes[header] =
        node("first", Exit::Branch { condition: Expr::atom(1), origin: 0, targets: [served, header] });
    graph.nodes[served] = node("sum", Exit::Break([end, header]));
    graph.compact();
    let mut body = structure(graph, &mut Variables::new()).unwrap();
    crate::tidy::tidy(&mut body);
    let [Stmt { kind: StmtKind::Loop(_, round), .. }] = body.as_slice() else { panic!("{body:#?}") };
    let StmtKind::If(_, then, _) = &round[1].kind else { panic!("{body:#?}") };
    assert!(then.iter().map(|stmt| &stmt.kind).eq(&[StmtKind::Eval(Expr::atom("sum")), StmtKind::Break]), "{body:#?}");
}
