//! What a front says of its code, and a language of itself. These choose the rules and the passes.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u32 {
        /// The code is in wave form, and may rely on its lanes running in lockstep.
        const WAVES = 1;
        /// A compiler has made the control flow regular with flags. Jumps may be threaded, and blocks copied.
        const FLAGS = 1 << 1;
        /// Arithmetic is spelled out in a machine's instructions, and library functions are inlined.
        const LOWERED = 1 << 2;
        /// Memory is reached by addresses that are numbers.
        const ADDRESSES = 1 << 3;
        /// Memory is reached by offsets in the variables of an interface.
        const VARIABLES = 1 << 4;
        /// A truth is a word of ones.
        const WORD_TRUTHS = 1 << 5;
        /// The code was written for vectors, so even a literal translation has them.
        const VECTORS = 1 << 6;
        /// No float operation may be reordered or fused.
        const STRICT = 1 << 7;
        /// Some sums or products must stay exactly as they are.
        const PRECISE = 1 << 8;
        const MACHINE_CODE = Self::WAVES.bits() | Self::FLAGS.bits() | Self::LOWERED.bits() | Self::ADDRESSES.bits();
        const BYTECODE = Self::VARIABLES.bits() | Self::WORD_TRUTHS.bits() | Self::VECTORS.bits();

        /// The language has matrices, and functions of vectors that are defined by their formulas.
        const GRAPHICS_FUNCTIONS = 1 << 16;
        /// Its compilers may change a float constant that is a denormal or a NaN.
        const FRAGILE_FLOATS = 1 << 17;
        const NO_WIDE_INTEGERS = 1 << 18;
        /// The bits of a double can be had only as two words.
        const NO_DOUBLE_BITS = 1 << 19;
        /// Its integers are kept in floats: they have no bits, and only what is plainly not negative becomes unsigned.
        const FLOAT_INTEGERS = 1 << 20;
        /// Arithmetic on halves needs an extension.
        const OPTIONAL_HALVES = 1 << 21;
    }
}
