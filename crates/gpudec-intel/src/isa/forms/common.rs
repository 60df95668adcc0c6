//! What the codes in some fields stand for, in every generation.

pub const GROUPINGS: &str = "- own anyv allv any2h all2h any4h all4h any8h all8h any16h all16h any32h all32h";
pub const CONDITIONS: &str = "- eq ne gt ge lt le - ov un";
pub const CHANNELS: &str = "1 2 4 8 16 32";
pub const QUARTERS: &str = "0 4 8 12 16 20 24 28";
pub const VERTICAL: &str = "0 1 2 4 8 16 32 - - - - - - - - 255";
pub const WIDTHS: &str = "1 2 4 8 16";
pub const HORIZONTAL: &str = "0 1 2 4";

pub fn takes_two_sources(math: u8) -> bool {
    (9..=14).contains(&math)
}

pub fn is_extended(math: u8) -> bool {
    math >= 14
}
