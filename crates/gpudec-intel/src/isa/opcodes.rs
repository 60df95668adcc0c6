//! A row for each opcode.

use crate::Platform::{self, *};

/// The kind of layout that an instruction has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OpcodeShape {
    Illegal,
    Nop,
    Unary,
    Binary,
    /// Its function decides between one and two sources.
    Math,
    Ternary,
    /// Ternary, with operands that the math accumulators extend.
    ExtendedTernary,
    TruthTable,
    Systolic,
    Send,
    /// A `send` with two payloads, before all had them.
    SplitSend,
    Wait,
    Sync,
    /// A branch of the channels, with one label or with two.
    Branch(usize),
    /// The same, or with a register in place of the labels.
    IndirectBranch(usize),
    /// A jump of the whole thread.
    Jump,
    Call,
    Return,
}

#[derive(Debug, PartialEq)]
pub struct Row {
    pub name: &'static str,
    /// Before Xe, and from then on.
    opcodes: [u8; 2],
    platforms: [Platform; 2],
    pub shape: OpcodeShape,
    /// A letter for each: it takes a `p`redicate, a `c`ondition, `s`aturation, `m`odifiers on its sources or the suffix
    /// `.b`; it is `l`ogic; it `r`eads or `w`rites the accumulator; it converts `n`arrow floats.
    traits: &'static str,
    pub description: &'static str,
}

impl Row {
    pub fn opcode(&self, platform: Platform) -> Option<u8> {
        (self.platforms[0]..=self.platforms[1]).contains(&platform).then(|| self.opcodes[usize::from(platform >= XeLp)])
    }

    pub fn takes_predicate(&self) -> bool {
        self.traits.contains('p')
    }

    pub fn takes_condition(&self) -> bool {
        self.traits.contains('c')
    }

    pub fn takes_saturation(&self) -> bool {
        self.traits.contains('s')
    }

    pub fn takes_modifiers(&self) -> bool {
        self.traits.contains('m')
    }

    pub fn takes_branch_control(&self) -> bool {
        self.traits.contains('b')
    }

    pub fn is_logic(&self) -> bool {
        self.traits.contains('l')
    }

    pub fn reads_accumulator(&self) -> bool {
        self.traits.contains('r')
    }

    pub fn writes_accumulator(&self) -> bool {
        self.traits.contains('w')
    }

    pub fn converts_narrow_floats(&self) -> bool {
        self.traits.contains('n')
    }

    pub fn has_absolute_label(&self) -> bool {
        self.name == "calla"
    }

    pub fn is_branch(&self) -> bool {
        matches!(self.shape, Branch(_) | IndirectBranch(_) | Jump | Call | Return)
    }

    pub fn is_send(&self) -> bool {
        matches!(self.shape, Send | SplitSend)
    }
}

use OpcodeShape::*;

const fn row(
    name: &'static str,
    opcodes: [u8; 2],
    platforms: [Platform; 2],
    shape: OpcodeShape,
    traits: &'static str,
    description: &'static str,
) -> Row {
    Row { name, opcodes, platforms, shape, traits, description }
}

const ALL: [Platform; 2] = [Gen8, Xe3];

#[rustfmt::skip]
pub static ROWS: &[Row] = &[
    row("illegal", [0x00, 0x00], ALL, Illegal, "", "Raises an exception. Zeros after a kernel read as this"),
    row("nop", [0x7e, 0x60], ALL, Nop, "", "Does nothing"),
    row("wait", [0x30, 0x30], [Gen8, Gen11], Wait, "", "Suspends the thread until a notification arrives, such as a barrier's"),
    row("sync", [0x01, 0x01], [XeLp, Xe3], Sync, "", "Suspends the thread until an event"),

    row("mov", [0x01, 0x61], ALL, Unary, "pcsmn", "Copies, and converts between types"),
    row("movi", [0x03, 0x63], [Gen8, Gen9], Unary, "psm", "Gathers the elements of a register that a0 names"),
    row("movi", [0x03, 0x63], [Gen11, Xe3], Binary, "psm", "Gathers the elements of a register that a0 names"),
    row("smov", [0x0a, 0x0a], [Gen8, Gen11], Binary, "p", "Scatters elements to the places that a0 names, in the channels of a mask"),
    row("sel", [0x02, 0x62], ALL, Binary, "pcsm", "Takes the first source where the predicate or the condition holds, and else the second"),
    row("csel", [0x12, 0x72], ALL, Ternary, "csm", "Takes the first source where the third meets the condition against 0, and else the second"),
    row("cmp", [0x10, 0x70], ALL, Binary, "pcm", "Compares, and writes the flag and all ones or zeros"),
    row("cmpn", [0x11, 0x71], ALL, Binary, "pcm", "Compares as a minimum or maximum needs, with a NaN in the second source as true"),

    row("not", [0x04, 0x64], ALL, Unary, "pcml", "Inverts the bits"),
    row("and", [0x05, 0x65], ALL, Binary, "pcml", "Keeps the bits that both sources have"),
    row("or", [0x06, 0x66], ALL, Binary, "pcml", "Keeps the bits that either source has"),
    row("xor", [0x07, 0x67], ALL, Binary, "pcml", "Keeps the bits in which the sources differ"),
    row("bfn", [0x6b, 0x6b], [XeHpg, Xe3], TruthTable, "pcl", "Combines the bits of three sources by a truth table"),
    row("shr", [0x08, 0x68], ALL, Binary, "pcsm", "Shifts right, filling with zeros"),
    row("shl", [0x09, 0x69], ALL, Binary, "pcsm", "Shifts left"),
    row("asr", [0x0c, 0x6c], ALL, Binary, "pcsm", "Shifts right, filling with the sign"),
    row("ror", [0x0e, 0x6e], [Gen11, Xe3], Binary, "pc", "Rotates right"),
    row("rol", [0x0f, 0x6f], [Gen11, Xe3], Binary, "pc", "Rotates left"),
    row("bfrev", [0x17, 0x77], ALL, Unary, "p", "Reverses the order of the bits"),
    row("bfe", [0x18, 0x78], ALL, Ternary, "p", "Extracts a field of the third source, given its width and its offset"),
    row("bfi1", [0x19, 0x79], ALL, Binary, "p", "Makes a field's mask from its width and its offset"),
    row("bfi2", [0x1a, 0x7a], ALL, Ternary, "p", "Inserts the second source into the third, in the field that the first masks"),
    row("lzd", [0x4a, 0x4a], [Gen8, Gen11], Unary, "pcsm", "Counts the leading zeros"),
    row("lzd", [0x4a, 0x4a], [XeLp, XeHpc], Unary, "pcm", "Counts the leading zeros"),
    row("lzd", [0x4a, 0x4a], [Xe2, Xe3], Unary, "pc", "Counts the leading zeros"),
    row("fbh", [0x4b, 0x4b], ALL, Unary, "p", "Counts from the top to the first bit that is set, or that differs from the sign"),
    row("fbl", [0x4c, 0x4c], ALL, Unary, "p", "Finds the lowest bit that is set"),
    row("cbit", [0x4d, 0x4d], ALL, Unary, "p", "Counts the bits that are set"),

    row("add", [0x40, 0x40], ALL, Binary, "pcsm", "Adds"),
    row("add3", [0x52, 0x52], [XeHpg, Xe3], Ternary, "pcsm", "Adds three integers"),
    row("addc", [0x4e, 0x4e], ALL, Binary, "pcw", "Adds, and leaves the carry in the accumulator"),
    row("subb", [0x4f, 0x4f], ALL, Binary, "pcsw", "Subtracts, and leaves the borrow in the accumulator"),
    row("avg", [0x42, 0x42], ALL, Binary, "pcsm", "Averages two integers, rounding up"),
    row("mul", [0x41, 0x41], ALL, Binary, "pcsm", "Multiplies"),
    row("mac", [0x48, 0x48], ALL, Binary, "pcsmr", "Multiplies, and adds the accumulator"),
    row("mach", [0x49, 0x49], [Gen8, Gen11], Binary, "psmrw", "Completes the product that a `mul` began in the accumulator, and gives its high half"),
    row("mach", [0x49, 0x49], [XeLp, Xe3], Binary, "pmrw", "Completes the product that a `mul` began in the accumulator, and gives its high half"),
    row("macl", [0x53, 0x53], [XeHpc, Xe3], Binary, "pmr", "Completes the product that a `mul` began in the accumulator, and gives its low half"),
    row("mad", [0x5b, 0x5b], ALL, Ternary, "pcsm", "Adds the product of the second and third source to the first"),
    row("madm", [0x5d, 0x5d], [Gen8, Gen11], ExtendedTernary, "pcsm", "A `mad` with the further precision that refines a quotient or a root"),
    row("madm", [0x5d, 0x5d], [XeHpg, Xe3], ExtendedTernary, "pm", "A `mad` with the further precision that refines a quotient or a root"),
    row("math", [0x38, 0x38], ALL, Math, "psm", "Computes a function in the extended math unit"),
    row("frc", [0x43, 0x43], ALL, Unary, "pcm", "Gives the distance above the next lower integer"),
    row("rndu", [0x44, 0x44], ALL, Unary, "pcsm", "Rounds up to an integer"),
    row("rndd", [0x45, 0x45], ALL, Unary, "pcsm", "Rounds down to an integer"),
    row("rnde", [0x46, 0x46], ALL, Unary, "pcsm", "Rounds to the nearest integer, and a tie to the even one"),
    row("rndz", [0x47, 0x47], ALL, Unary, "pcsm", "Rounds towards 0 to an integer"),
    row("srnd", [0x54, 0x54], [XeHpc, XeHpc], Binary, "sn", "Narrows a float, rounding by the random bits in the second source"),
    row("srnd", [0x54, 0x54], [Xe2, Xe2], Binary, "n", "Narrows a float, rounding by the random bits in the second source"),
    row("srnd", [0x54, 0x54], [Xe3, Xe3], Binary, "sn", "Narrows a float, rounding by the random bits in the second source"),
    row("sad2", [0x50, 0x50], [Gen8, Gen9], Binary, "pcsm", "Sums the absolute differences in each two channels"),
    row("sada2", [0x51, 0x51], [Gen8, Gen9], Binary, "pcsmr", "Sums the absolute differences in each two channels, and adds the accumulator"),
    row("dp4", [0x54, 0x54], [Gen8, Gen9], Binary, "pcsm", "The dot product of each four channels"),
    row("dph", [0x55, 0x55], [Gen8, Gen9], Binary, "pcsm", "The dot product of each four channels, with 1 as the first source's last"),
    row("dp3", [0x56, 0x56], [Gen8, Gen9], Binary, "pcsm", "The dot product of the first three in each four channels"),
    row("dp2", [0x57, 0x57], [Gen8, Gen9], Binary, "pcsm", "The dot product of the first two in each four channels"),
    row("line", [0x59, 0x59], [Gen8, Gen9], Binary, "pcsm", "Evaluates a line, whose coefficients are in the first source"),
    row("pln", [0x5a, 0x5a], [Gen8, Gen9], Binary, "pcs", "Evaluates a plane, whose coefficients are in the first source"),
    row("lrp", [0x5c, 0x5c], [Gen8, Gen9], Ternary, "pcsm", "Blends from the third source to the second by the first"),
    row("dp4a", [0x58, 0x58], [XeLp, Xe3], Ternary, "pcs", "Adds the dot product of two groups of four bytes to the first source"),
    row("dpas", [0x59, 0x59], [XeHpg, Xe3], Systolic, "", "Adds the product of two matrices to the first source. The suffix has the depth and the rows"),
    row("dpasw", [0x5a, 0x5a], [XeHpg, XeHpg], Systolic, "", "A `dpas` for which two fused threads each hold half of the third source"),

    row("send", [0x31, 0x31], ALL, Send, "p", "Sends a message to a shared unit, such as memory or the sampler"),
    row("sendc", [0x32, 0x32], ALL, Send, "p", "Sends a message once the threads that this one depends on have ended"),
    row("sends", [0x33, 0x33], [Gen9, Gen11], SplitSend, "p", "Sends a message with two payloads to a shared unit"),
    row("sendsc", [0x34, 0x34], [Gen9, Gen11], SplitSend, "p", "Sends a message with two payloads once the threads that this one depends on have ended"),

    row("jmpi", [0x20, 0x20], ALL, Jump, "p", "Jumps with the whole thread"),
    row("brd", [0x21, 0x21], [Gen8, Xe2], IndirectBranch(1), "p", "Jumps if any channel does"),
    row("brc", [0x23, 0x23], [Gen8, Xe2], IndirectBranch(2), "p", "Jumps if all channels do"),
    row("if", [0x22, 0x22], ALL, Branch(2), "pb", "Switches off the channels whose predicate fails, and jumps if none is left"),
    row("else", [0x24, 0x24], ALL, Branch(2), "b", "Changes to the channels that its `if` switched off, and jumps if there are none"),
    row("endif", [0x25, 0x25], ALL, Branch(1), "", "Restores the channels of its `if`, and jumps if there are none"),
    row("while", [0x27, 0x27], ALL, Branch(1), "p", "Jumps back with the channels whose predicate holds, while there are any"),
    row("break", [0x28, 0x28], ALL, Branch(2), "p", "Switches channels off until after the loop, and jumps if none is left"),
    row("cont", [0x29, 0x29], ALL, Branch(2), "p", "Switches channels off until the loop's `while`, and jumps if none is left"),
    row("halt", [0x2a, 0x2a], ALL, Branch(2), "p", "Switches channels off until the second label, and jumps if none is left"),
    row("goto", [0x2e, 0x2e], ALL, Branch(2), "pb", "Sends channels to the second label. The thread goes on at the first if none is left"),
    row("join", [0x2f, 0x2f], ALL, Branch(1), "p", "Wakes the channels that a `goto` sent here, and jumps if there are none"),
    row("calla", [0x2b, 0x2b], ALL, Call, "p", "Calls an absolute address, and saves the return address and the channels"),
    row("call", [0x2c, 0x2c], ALL, Call, "p", "Calls a subroutine, and saves the return address and the channels"),
    row("ret", [0x2d, 0x2d], ALL, Return, "p", "Returns to where a call saved, once all its channels have"),
];

/// What the word after an instruction's dot selects.
#[derive(Debug, PartialEq)]
pub struct Subfunction {
    pub name: &'static str,
    pub code: u8,
    platforms: [Platform; 2],
    pub description: &'static str,
}

impl Subfunction {
    pub fn exists_on(&self, platform: Platform) -> bool {
        (self.platforms[0]..=self.platforms[1]).contains(&platform)
    }
}

const fn function(name: &'static str, code: u8, platforms: [Platform; 2], description: &'static str) -> Subfunction {
    Subfunction { name, code, platforms, description }
}

pub static MATH: &[Subfunction] = &[
    function("inv", 1, ALL, "the reciprocal"),
    function("log", 2, ALL, "the logarithm to base 2"),
    function("exp", 3, ALL, "a power of 2"),
    function("sqt", 4, ALL, "the square root"),
    function("rsqt", 5, ALL, "the reciprocal of the square root"),
    function("sin", 6, ALL, "the sine"),
    function("cos", 7, ALL, "the cosine"),
    function("fdiv", 9, [Gen8, Gen11], "the quotient of floats"),
    function("pow", 10, [Gen8, Gen11], "a power"),
    function("idiv", 11, [Gen8, XeLp], "the quotient and the remainder of integers"),
    function("iqot", 12, [Gen8, XeLp], "the quotient of integers"),
    function("irem", 13, [Gen8, XeLp], "the remainder of integers"),
    function("invm", 14, ALL, "the start of an exactly rounded division"),
    function("rsqtm", 15, ALL, "the start of an exactly rounded square root"),
];

pub static SYNC: &[Subfunction] = &[
    function("nop", 0, ALL, "only what its braces name"),
    function("allrd", 2, ALL, "the holders of these tokens, or of all, have read their sources"),
    function("allwr", 3, ALL, "the holders of these tokens, or of all, have written their results"),
    function("flush", 12, [Xe2, Xe3], "the thread's messages have left"),
    function("fence", 13, [XeHpc, Xe3], "the notification of a fence"),
    function("bar", 14, ALL, "all threads have signalled the barrier"),
    function("host", 15, ALL, "a notification from the host"),
];

/// The shared units. Before Xe, the extended descriptor has their code.
pub static UNITS: &[Subfunction] = &[
    function("null", 0, ALL, "no unit"),
    function("ugml", 1, [XeHpg, Xe3], "untyped global memory, at low bandwidth"),
    function("smpl", 2, ALL, "the sampler"),
    function("gtwy", 3, ALL, "the gateway, for barriers and the end of the thread"),
    function("dc2", 4, ALL, "data cache port 2"),
    function("rc", 5, ALL, "the render cache"),
    function("urb", 6, ALL, "the unified return buffer"),
    function("ts", 7, [Gen8, XeLp], "the thread spawner"),
    function("btd", 7, [XeHpg, Xe3], "the dispatcher of bindless threads"),
    function("vme", 8, [Gen8, XeLp], "video motion estimation"),
    function("rta", 8, [XeHpg, Xe3], "the ray-tracing accelerator"),
    function("dcro", 9, [Gen8, XeHpc], "the read-only data cache"),
    function("dc0", 10, ALL, "data cache port 0"),
    function("pixi", 11, ALL, "the pixel interpolator"),
    function("dc1", 12, ALL, "data cache port 1"),
    function("cre", 13, [Gen8, XeLp], "the check and refinement engine for video"),
    function("tgm", 13, [XeHpg, Xe3], "typed global memory"),
    function("slm", 14, [XeHpg, Xe3], "shared local memory"),
    function("ugm", 15, [XeHpg, Xe3], "untyped global memory"),
];
