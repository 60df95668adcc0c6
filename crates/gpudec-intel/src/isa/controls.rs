//! An instruction's predicate, condition and options.

use strum::{EnumString, IntoStaticStr};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Predicate {
    pub grouping: Grouping,
    pub is_inverted: bool,
}

/// Which of the flag's bits decide for a channel.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Grouping {
    Own,
    Any,
    All,
    AnyV,
    AllV,
    Any2H,
    All2H,
    Any4H,
    All4H,
    Any8H,
    All8H,
    Any16H,
    All16H,
    Any32H,
    All32H,
}

/// What sets a channel's bit in the flag.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Condition {
    Eq,
    Ne,
    Gt,
    Ge,
    Lt,
    Le,
    #[strum(serialize = "ov")]
    Overflow,
    #[strum(serialize = "un")]
    Unordered,
    /// The first approximation of a quotient or a root needs no refining.
    #[strum(serialize = "eo")]
    EarlyOut,
}

bitflags::bitflags! {
    /// Named and ordered as between an instruction's braces.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Options: u16 {
        const AccWrEn = 1;
        const Atomic = 1 << 1;
        const Breakpoint = 1 << 2;
        const Compacted = 1 << 3;
        const EOT = 1 << 4;
        const NoDDChk = 1 << 5;
        const NoDDClr = 1 << 6;
        const NoPreempt = 1 << 7;
        const NoSrcDepSet = 1 << 8;
        const Switch = 1 << 9;
        const Serialize = 1 << 10;
        const ExBSO = 1 << 11;
        const CPS = 1 << 12;
    }
}
