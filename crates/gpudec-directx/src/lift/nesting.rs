//! Direct3D 9 bytecode and DXBC nest their control flow as source does. This finds where each instruction leads, once
//! for listings and lifters.

use gpudec_core::Flow;
use gpudec_ir::Block;
use rustc_hash::FxHashMap;

use super::emitter::Emitter;

/// What an instruction does to the flow of control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nest {
    Plain,
    If,
    Else,
    EndIf,
    Loop,
    /// A loop that ends by a count.
    Repeat,
    EndLoop,
    Switch,
    Case,
    Default,
    EndSwitch,
    Break,
    BreakIf,
    Continue,
    ContinueIf,
    Return,
    ReturnIf,
    Call(u32),
    CallIf(u32),
    Label(u32),
    /// Starts a phase of a hull shader.
    Phase,
}

/// For one instruction.
#[derive(Clone, Default)]
pub struct Link {
    pub depth: usize,
    /// The instruction that it may go to. An `if`, and a loop with a count, go there when they do not run their body.
    pub target: Option<usize>,
    /// Of a switch, whose target is its default.
    pub cases: Vec<usize>,
    /// The innermost loop that it is in or ends.
    pub within: Option<usize>,
}

impl Nest {
    pub fn flow(self, is_in_subroutine: bool) -> Flow {
        match self {
            Nest::If | Nest::Repeat | Nest::BreakIf | Nest::ContinueIf | Nest::ReturnIf => Flow::Branch,
            Nest::Else | Nest::EndLoop | Nest::Break | Nest::Continue => Flow::Jump,
            Nest::Switch => Flow::Switch,
            Nest::Call(_) | Nest::CallIf(_) => Flow::Call,
            Nest::Return if is_in_subroutine => Flow::Return,
            Nest::Return => Flow::End,
            _ => Flow::Next,
        }
    }

    /// The tables cannot say which subroutine an instruction names.
    pub fn with_label(self, label: u32) -> Nest {
        match self {
            Nest::Call(_) => Nest::Call(label),
            Nest::CallIf(_) => Nest::CallIf(label),
            Nest::Label(_) => Nest::Label(label),
            nest => nest,
        }
    }

    /// Whether the code before it does not run on into it.
    pub fn starts_section(self) -> bool {
        matches!(self, Nest::Label(_) | Nest::Phase)
    }
}

struct Open {
    start: usize,
    /// The instructions that go to its end.
    leavers: Vec<usize>,
    /// The positions among the open constructs of the innermost loop, and of what `break` leaves.
    innermost_loop: Option<usize>,
    breakable: Option<usize>,
}

/// A target may be one past the last instruction. The error is the first instruction that does not fit.
pub fn link(nests: &[Nest]) -> Result<Vec<Link>, usize> {
    let (mut links, mut open) = (vec![Link::default(); nests.len() + 1], Vec::<Open>::new());
    let labels: FxHashMap<u32, usize> = nests
        .iter()
        .zip(0..)
        .filter_map(|(nest, at)| if let Nest::Label(label) = nest { Some((*label, at)) } else { None })
        .collect();
    for (at, &nest) in nests.iter().enumerate() {
        let (mut innermost_loop, mut breakable) =
            open.last().map_or((None, None), |top| (top.innermost_loop, top.breakable));
        let top = open.last().map(|top| (top.start, nests[top.start]));
        (links[at].depth, links[at].within) = (open.len(), innermost_loop.map(|position| open[position].start));
        match (nest, top) {
            (Nest::If | Nest::Loop | Nest::Repeat | Nest::Switch, _) => {
                breakable = if nest == Nest::If { breakable } else { Some(open.len()) };
                innermost_loop = if matches!(nest, Nest::Loop | Nest::Repeat) { breakable } else { innermost_loop };
                open.push(Open {
                    start: at,
                    leavers: Vec::from_iter((nest != Nest::Loop).then_some(at)),
                    innermost_loop,
                    breakable,
                });
            }
            (Nest::Else, Some((start, Nest::If))) | (Nest::Default, Some((start, Nest::Switch)))
                if links[start].target.is_none() =>
            {
                links[start].target = Some(at + usize::from(nest == Nest::Else));
                links[at].depth -= usize::from(nest == Nest::Else);
                open.last_mut().ok_or(at)?.leavers.extend((nest == Nest::Else).then_some(at));
            }
            (Nest::Case, Some((start, Nest::Switch))) => links[start].cases.push(at),
            (Nest::EndIf, Some((start, Nest::If)))
            | (Nest::EndSwitch, Some((start, Nest::Switch)))
            | (Nest::EndLoop, Some((start, Nest::Loop | Nest::Repeat))) => {
                links[at].depth -= 1;
                links[at].target = (nest == Nest::EndLoop).then_some(start);
                for leaver in open.pop().ok_or(at)?.leavers {
                    links[leaver].target.get_or_insert(at + usize::from(nest == Nest::EndLoop));
                }
            }
            (Nest::Break | Nest::BreakIf, _) => open[breakable.ok_or(at)?].leavers.push(at),
            (Nest::Continue | Nest::ContinueIf, _) => links[at].target = Some(links[at].within.ok_or(at)?),
            (Nest::Call(label) | Nest::CallIf(label), _) => links[at].target = Some(*labels.get(&label).ok_or(at)?),
            (Nest::Plain | Nest::Return | Nest::ReturnIf, _) | (Nest::Label(_) | Nest::Phase, None) => {}
            _ => return Err(at),
        }
    }
    open.first().map_or(Ok(links), |unclosed| Err(unclosed.start))
}

/// The blocks of one copy of a section, by the instructions that they start at.
#[derive(Default)]
pub struct Blocks(FxHashMap<usize, Block>);

impl Blocks {
    pub fn at(&mut self, e: &mut Emitter, index: usize) -> Block {
        *self.0.entry(index).or_insert_with(|| e.add_block())
    }

    /// Goes on at an instruction, from the one before it and from those that go to it.
    pub fn arrive(&mut self, e: &mut Emitter, index: usize) {
        if let Some(block) = self.0.remove(&index) {
            e.jump(block);
            e.enter(block);
        }
    }

    /// From here on, what goes to this instruction goes round its loop.
    pub fn start_loop(&mut self, e: &mut Emitter, index: usize) {
        let header = self.at(e, index);
        e.jump(header);
        e.enter_loop(header);
    }
}
