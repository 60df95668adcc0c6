//! Turns the fixed places of private memory into values: spilled registers, and the variables of unoptimised code.
//!
//! An index or a pointer may itself lie in such a place, so what an access can reach is first guessed. A trial on a copy
//! of the function then shows whether the guess holds if it is acted on, which proves it by induction over the run.
//!
//! ```text
//! store private(4), x        =>  z = phi(x, y)
//! if c: store private(4), y
//! z = load private(4)
//! ```

mod forward;
mod reach;

use rustc_hash::FxHashMap;

use self::reach::{Reach, space_of};
use super::generic;
use crate::analysis::Dominators;
use crate::passes::pass::Pass;
use crate::passes::simplify::simplify;
use crate::{Access, Builder, Contents, Function, Op, Space, Value};

pub const PASS: Pass = Pass::new("sroa", promote);
pub const REGISTER_SAVES: Pass = Pass::new("register-saves", promote_whole_registers);
pub const LAUNCH_SPILLS: Pass = Pass::new("launch-spills", drop_spilled_launch_addresses);

const MOST_TRIALS: usize = 10;
/// Promoting takes time in proportion to the places times the blocks.
const MOST_WORK: usize = 400_000;

/// Wave form. A compiler saves whole registers, whichever lanes are active, in places that nothing else touches.
fn promote_whole_registers(b: &mut Builder) -> bool {
    let is_unmasked = |value: Value| matches!(b[value].op, Op::Load(Access::Unmasked) | Op::Store(Access::Unmasked));
    let saves = b.pinned().filter(|&(_, value)| is_unmasked(value) && space_of(b, value) == Some(Space::Private));
    let saves: Option<Vec<(Value, Reach)>> =
        saves.map(|(_, access)| Some((access, Reach::fixed(b, access)?))).collect();
    let saves = if b.signature.is_compiled { saves.unwrap_or_default() } else { Vec::new() };
    forward::forward(b, &saves);
    !saves.is_empty()
}

/// Item form. Only in a kernel is it known what every place starts as.
fn promote(b: &mut Builder) -> bool {
    let is_call = |value: Value| matches!(b[value].op, Op::Invoke(_));
    let may_be_private =
        |value: &Value| matches!(space_of(b, *value), Some(Space::Private | Space::Generic)) || is_call(*value);
    let first_guess = |access: Value| {
        if is_call(access) { Reach::EVERYTHING } else { Reach::fixed(b, access).unwrap_or(Reach::Nothing) }
    };
    let accesses: Vec<Value> = b.pinned().map(|(_, value)| value).filter(may_be_private).collect();
    let mut guesses: Vec<(Value, Reach)> = accesses.iter().map(|&access| (access, first_guess(access))).collect();
    let places = forward::cells(b, &guesses).len();
    if b.signature.frame.is_some() || places == 0 || places * b.blocks().count() > MOST_WORK {
        return false;
    }
    let mut is_proved = guesses.iter().all(|guess| guess.1 != Reach::Nothing);
    let mut is_hopeful = true;
    for _ in 0..MOST_TRIALS {
        if is_proved {
            break;
        }
        let found = trial(b, &guesses);
        is_proved = guesses.iter().zip(&found).all(|(guess, &found)| guess.1.join(found) == guess.1);
        // An address that is not known yet may come from a place that the next trial promotes.
        let is_news =
            |(guess, found): (&(Value, Reach), &Reach)| guess.1 == Reach::Nothing && matches!(found, Reach::Fixed(_));
        is_hopeful &= guesses.iter().zip(&found).any(is_news);
        for (guess, found) in guesses.iter_mut().zip(found) {
            if !is_hopeful || found != Reach::EVERYTHING {
                guess.1 = guess.1.join(found);
            }
        }
    }
    if !is_proved {
        guesses.iter_mut().for_each(|guess| guess.1 = Reach::fixed(b, guess.0).unwrap_or(Reach::EVERYTHING));
    }
    forward::forward(b, &guesses)
}

/// What each access reaches once the guesses are acted on.
fn trial(b: &mut Builder, guesses: &[(Value, Reach)]) -> Vec<Reach> {
    let mut copy = Function::clone(b);
    let mut trial = Builder::new(&mut copy, b.rules());
    // Each access that may go gets a witness, which stays.
    let (mut numbers, mut witnesses) = (guesses.iter().enumerate().peekable(), FxHashMap::default());
    for block in trial.blocks() {
        for value in std::mem::take(&mut trial[block].body) {
            if let Some((number, _)) = numbers.next_if(|(_, guess)| guess.0 == value)
                && trial[value].op.accesses_memory()
            {
                let (ty, pointer) = (trial.accessed_type(value), trial[value].args[0]);
                witnesses.insert(trial.append(block, Op::Load(Access::Volatile), ty, &[pointer]), number);
            }
            trial[block].body.push(value);
        }
    }
    forward::forward(&mut trial, guesses);
    simplify(&mut copy, b.rules());
    if generic::resolve_known(&mut Builder::new(&mut copy, b.rules())) {
        simplify(&mut copy, b.rules());
    }
    let dominators = Dominators::of(&copy);
    let mut found = vec![Reach::Nothing; guesses.len()];
    for (block, witness) in copy.pinned() {
        if let Some(&number) = witnesses.get(&witness) {
            found[number] = Reach::of(&copy, &dominators, block, witness);
        }
    }
    found
}

/// Drops the stores of addresses in the launch's data that no fixed load reads. Source code cannot name those addresses,
/// so they are spills, which no index reaches.
fn drop_spilled_launch_addresses(b: &mut Builder) -> bool {
    let private: Vec<Value> =
        b.pinned().map(|(_, value)| value).filter(|&value| space_of(b, value) == Some(Space::Private)).collect();
    if private.is_empty() || !b.signature.is_compiled {
        return false;
    }
    let live = b.live();
    let is_record = |f: &Function, value: Value| matches!(f[value].op, Op::Address(object) if matches!(f.signature.objects[object].contents, Contents::Record(_)));
    let derived = live.closure(b, |value| is_record(b, value), |user| !b[user].op.accesses_memory());
    let (stores, loads): (Vec<Value>, Vec<Value>) =
        private.iter().partition(|&&value| matches!(b[value].op, Op::Store(_)));
    let read: Vec<_> = loads.iter().filter_map(|&load| Some(Reach::fixed(b, load)?.bytes(b, load))).collect();
    let is_spill = |&store: &Value| {
        if !derived.contains(b[store].args[1]) {
            return false;
        }
        let written = Reach::fixed(b, store).map(|at| at.bytes(b, store));
        written.is_some_and(|written| read.iter().all(|read| read.end <= written.start || written.end <= read.start))
    };
    let spills: Vec<Value> = stores.into_iter().filter(is_spill).collect();
    spills.iter().for_each(|&store| b.remove(store));
    !spills.is_empty()
}
