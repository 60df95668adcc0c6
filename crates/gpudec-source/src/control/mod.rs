//! From a graph of statements to the nested ones that a person would write. Nothing here knows an operation.

mod choices;
mod declare;
mod graph;
mod structure;
mod switches;
mod tidy;

pub use self::graph::{Exit, Graph, Node};
use crate::syntax::{Local, Locals, Stmt};

/// The forms that a language has, and that its compilers get right.
#[derive(Clone, Copy)]
pub struct Forms {
    pub has_switch: bool,
    /// `do { ... } while (false)`.
    pub has_single_round: bool,
    /// Whether `c ? x : y` computes only one side, and converts it as an assignment to this variable would.
    pub may_choose: fn(&Local) -> bool,
}

/// `None` if the loops nest too deeply.
pub fn nest(mut graph: Graph, locals: &mut Locals, forms: Forms) -> Option<Vec<Stmt>> {
    graph.compact(forms.has_switch);
    let mut body = structure::structure(graph, locals, forms.has_single_round)?;
    tidy::tidy(&mut body);
    switches::close(&mut body, locals);
    choices::Choices { locals, mentions: declare::mentions(&body), may_choose: forms.may_choose }.settle(&mut body);
    declare::declare(&mut body, locals);
    Some(body)
}
