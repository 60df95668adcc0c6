//! What a rule is, and the sets of rules that a [`Builder`] tries on everything that it builds.

use crate::{Builder, Op, Phase, Traits, Type, Value};

/// An operation that is about to be built.
pub struct Site<'a> {
    pub op: Op,
    pub ty: Type,
    pub args: &'a [Value],
}

impl Site<'_> {
    pub fn args<const N: usize>(&self) -> Option<[Value; N]> {
        self.args.try_into().ok()
    }

    /// Both orders of the arguments of a commutative operation.
    pub fn either_order(&self) -> impl Iterator<Item = [Value; 2]> + use<> {
        self.args().into_iter().flat_map(|[left, right]| [[left, right], [right, left]])
    }

    /// The arguments, if the second is a constant.
    pub fn with_constant(&self, builder: &Builder) -> Option<(Value, u64)> {
        let [left, right] = self.args()?;
        Some((left, builder.as_constant(right)?))
    }
}

pub type Rewrite = fn(&mut Builder, &Site) -> Option<Value>;

#[derive(Clone, Copy)]
pub struct Rule {
    pub name: &'static str,
    pub phase: Phase,
    /// The operations that it looks at, whatever their payloads. Empty for all.
    ops: &'static [Op],
    /// Gives a value equal to the operation's.
    rewrite: Rewrite,
    given: Traits,
    unless: Traits,
}

pub const fn rule(name: &'static str, phase: Phase, ops: &'static [Op], rewrite: Rewrite) -> Rule {
    Rule { name, phase, ops, rewrite, given: Traits::empty(), unless: Traits::empty() }
}

/// One that undoes a back end's work, and may bring in narrow or wide integers for that.
pub(crate) const fn machine_rule(name: &'static str, phase: Phase, ops: &'static [Op], rewrite: Rewrite) -> Rule {
    rule(name, phase, ops, rewrite).given(Traits::LOWERED)
}

impl Rule {
    /// It applies only with all of these.
    pub const fn given(self, traits: Traits) -> Rule {
        Rule { given: self.given.union(traits), ..self }
    }

    /// It applies only with none of these.
    pub const fn unless(self, traits: Traits) -> Rule {
        Rule { unless: self.unless.union(traits), ..self }
    }

    pub(crate) fn suits(&self, traits: Traits) -> bool {
        traits.contains(self.given) && !traits.intersects(self.unless)
    }
}

pub struct RuleSet {
    pub(crate) phase: Phase,
    /// What is built under it gets a [`History`](crate::History).
    pub(crate) keeps_history: bool,
    /// By the kind of operation that they look at. Of each kind the general ones come first.
    rewrites: Vec<Rewrite>,
    /// Where each kind's rewrites start, and last where they all end.
    starts: [u16; Op::KINDS + 1],
    /// The latest phase among each kind's rules.
    latest: [Phase; Op::KINDS],
}

impl RuleSet {
    pub const EMPTY: RuleSet = RuleSet {
        phase: Phase::Wave,
        keeps_history: false,
        rewrites: Vec::new(),
        starts: [0; Op::KINDS + 1],
        latest: [Phase::Wave; Op::KINDS],
    };

    pub(crate) fn new<'a>(phase: Phase, rules: impl Iterator<Item = &'a Rule>) -> RuleSet {
        let (general, particular): (Vec<&Rule>, Vec<&Rule>) = rules.partition(|rule| rule.ops.is_empty());
        let mut entries: Vec<(usize, &Rule)> =
            particular.into_iter().flat_map(|rule| rule.ops.iter().map(move |op| (op.kind(), rule))).collect();
        entries.sort_by_key(|&(kind, _)| kind);
        let (mut set, mut rest) = (RuleSet { phase, ..RuleSet::EMPTY }, entries.as_slice());
        for kind in 0..Op::KINDS {
            let own;
            (own, rest) = rest.split_at(rest.partition_point(|entry| entry.0 == kind));
            for rule in general.iter().chain(own.iter().map(|entry| &entry.1)) {
                set.rewrites.push(rule.rewrite);
                set.latest[kind] = set.latest[kind].max(rule.phase);
            }
            set.starts[kind + 1] = set.rewrites.len() as u16;
        }
        set
    }

    /// Whether it has a rule for the operation that a set which ends at this phase lacks.
    pub(crate) fn has_later(&self, op: Op, phase: Phase) -> bool {
        phase < self.latest[op.kind()]
    }

    pub(crate) fn apply(&self, builder: &mut Builder, site: &Site) -> Option<Value> {
        // The rules reason about scalars. They see vectors only where those are made or taken apart.
        if site.ty.is_vector() && !matches!(site.op, Op::Vector | Op::Bitcast) {
            return None;
        }
        let kind = site.op.kind();
        let rewrites = &self.rewrites[self.starts[kind].into()..self.starts[kind + 1].into()];
        let value = rewrites.iter().find_map(|rewrite| rewrite(builder, site))?;
        debug_assert_eq!(builder[value].ty, site.ty, "a rule for {} changed a type", site.op);
        Some(value)
    }
}
