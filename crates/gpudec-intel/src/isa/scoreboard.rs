//! The software scoreboard: from Xe on, each instruction says which earlier ones it must wait for.

use strum::{EnumString, IntoStaticStr};

use crate::Platform::{self, *};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scoreboard {
    /// Waits for the instruction so many places back in a pipe.
    pub distance: Option<(Pipe, u8)>,
    /// Tokens track the instructions that finish out of order.
    pub token: Option<(TokenUse, u8)>,
    /// `NoAccSBSet`: the hardware does not track its write of the accumulator.
    pub skips_accumulator: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
#[strum(ascii_case_insensitive)]
pub enum Pipe {
    /// The instruction's own.
    #[strum(serialize = "")]
    Own,
    #[strum(serialize = "A")]
    All,
    #[strum(serialize = "F")]
    Float,
    #[strum(serialize = "I")]
    Integer,
    #[strum(serialize = "L")]
    Long,
    #[strum(serialize = "M")]
    Math,
    #[strum(serialize = "S")]
    Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
#[strum(ascii_case_insensitive)]
pub enum TokenUse {
    #[strum(serialize = "")]
    Take,
    #[strum(serialize = ".src")]
    AwaitSources,
    #[strum(serialize = ".dst")]
    AwaitResult,
}

/// What runs an instruction, which decides what a code with both a distance and a token means.
#[derive(Clone, Copy, PartialEq)]
pub enum ExecutingUnit {
    InOrder,
    Math,
    Systolic,
    Shared,
}

/// The codes from a number on, in which a distance lies above a token.
#[derive(Clone, Copy, Debug)]
struct CodeRange(u16, Option<Pipe>, Option<TokenUse>);

#[derive(Clone, Debug, Default)]
pub struct ScoreboardCodes {
    ranges: Vec<CodeRange>,
    token_bits: u32,
}

const DISTANCE_BITS: u32 = 3;
const SKIPS_ACCUMULATOR: u16 = 0xf0;

impl ScoreboardCodes {
    pub fn new(platform: Platform, unit: ExecutingUnit) -> ScoreboardCodes {
        use {Pipe::*, TokenUse::*};
        let distances: &[(u16, Pipe)] = match platform {
            Gen8 | Gen9 | Gen11 => return ScoreboardCodes::default(),
            XeLp => &[(0, Own)],
            XeHpg => &[(0, Own), (8, All), (0x10, Float), (0x18, Integer), (0x50, Long)],
            XeHpc | Xe2 => &[(0, Own), (8, All), (0x10, Float), (0x18, Integer), (0x20, Long), (0x28, Math)],
            Xe3 => &[(0, Own), (8, All), (0x10, Float), (0x18, Integer), (0x20, Long), (0x28, Math), (0x30, Scalar)],
        };
        let is_wide = platform >= XeHpc;
        let tokens = if is_wide { [0x80, 0xa0, 0xc0] } else { [0x20, 0x30, 0x40] };
        let both: &[(Pipe, TokenUse)] = match unit {
            ExecutingUnit::Shared if is_wide => &[(All, Take), (Float, Take), (Integer, Take)],
            ExecutingUnit::Systolic if is_wide => &[(Own, Take), (Own, AwaitSources), (Own, AwaitResult)],
            _ if is_wide => &[(Own, AwaitResult), (Own, AwaitSources), (All, AwaitResult)],
            ExecutingUnit::InOrder => &[(Own, AwaitResult)],
            ExecutingUnit::Shared if platform == XeHpg => &[(All, Take)],
            _ => &[(Own, Take)],
        };
        let token_bits = if is_wide { 5 } else { 4 };
        let distances = distances.iter().map(|&(first, pipe)| CodeRange(first, Some(pipe), None));
        let tokens = tokens.into_iter().zip([AwaitResult, AwaitSources, Take]);
        let tokens = tokens.map(|(first, token)| CodeRange(first, None, Some(token)));
        let both = (1..).zip(both).map(|(position, &(pipe, token))| {
            CodeRange(position << (token_bits + DISTANCE_BITS), Some(pipe), Some(token))
        });
        ScoreboardCodes { ranges: distances.chain(tokens).chain(both).collect(), token_bits }
    }

    fn can_skip_accumulator(&self) -> bool {
        self.token_bits == 5
    }

    /// How many bits the token and the distance have.
    fn widths(&self, CodeRange(_, pipe, token): CodeRange) -> (u32, u32) {
        (token.map_or(0, |_| self.token_bits), pipe.map_or(0, |_| DISTANCE_BITS))
    }

    #[inline]
    pub fn decode(&self, code: u16) -> Option<Scoreboard> {
        if code == 0 || code == SKIPS_ACCUMULATOR && self.can_skip_accumulator() {
            return Some(Scoreboard { skips_accumulator: code != 0, ..Scoreboard::default() });
        }
        self.ranges.iter().find_map(|&range @ CodeRange(first, pipe, token)| {
            let (token_bits, distance_bits) = self.widths(range);
            let rest = Some(code ^ first).filter(|rest| rest >> (token_bits + distance_bits) == 0)?;
            Some(Scoreboard {
                distance: pipe
                    .zip(Some((rest >> token_bits) as u8).filter(|&distance| distance > 0 || token.is_some())),
                token: token.map(|token| (token, rest as u8 & ((1 << token_bits) - 1))),
                skips_accumulator: false,
            })
        })
    }

    pub fn encode(&self, scoreboard: Scoreboard) -> Option<u16> {
        let ((pipe, distance), (token, number)) = (scoreboard.distance.unzip(), scoreboard.token.unzip());
        let code = match self.ranges.iter().find(|range| (range.1, range.2) == (pipe, token)) {
            Some(&range) => {
                range.0 + (u16::from(distance.unwrap_or(0)) << self.widths(range).0) + u16::from(number.unwrap_or(0))
            }
            None if scoreboard.skips_accumulator => SKIPS_ACCUMULATOR,
            None => 0,
        };
        (self.decode(code) == Some(scoreboard)).then_some(code)
    }
}
