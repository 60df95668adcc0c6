//! The phases of the rules.

/// From when on a rule applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::EnumCount, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase", suffix = "-rules")]
pub enum Phase {
    /// From the start. It leaves lane masks recognisable.
    #[default]
    Wave,
    Item,
    /// As `Item`, but only for looks, so a literal translation leaves it out.
    Idiom,
    /// Once control flow is final: it makes a choice that more knowledge could have made better.
    Late,
    /// As `Idiom`, once nothing looks for the operations that it replaces.
    Polish,
    /// Last: it spells out an operation that source languages lack, once no other rule wants it.
    Lower,
    /// Once scalars have become vectors.
    Vector,
}
