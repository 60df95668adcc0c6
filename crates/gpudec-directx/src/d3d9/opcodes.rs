//! The instructions of shader models 1 to 3.

use gpudec_ir::Builtin;
use gpudec_ir::{Builder, Math, Op, Value};

use self::Meaning::*;
use super::formulas::*;
use crate::lift::formulas::Formula::{self, *};
use crate::lift::formulas::{call, dot, math, reciprocal};
use crate::lift::nesting::Nest;

const BUMP_MATRIX: &str = "its matrix is a state of the device, which later models cannot read";

pub struct Opcode {
    pub number: u32,
    pub name: &'static str,
    pub has_destination: bool,
    /// Some have more in some models.
    pub least_sources: usize,
    pub meaning: Meaning,
    pub description: &'static str,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Nothing,
    Declare,
    Define,
    /// The number of a label comes from the operand.
    Control(Nest),
    Each(Formula),
    /// Of the last lane of each source.
    Scalar(Formula),
    /// Gives a lane of the result from all lanes of the sources.
    Whole(fn(&mut Builder, &[[Value; 4]], usize) -> Value),
    /// With the lanes of each dot product.
    Matrix(usize),
    Compare,
    Kill,
    Sample(Builtin),
    Coordinates,
    /// Samples at these lanes of the source.
    Dependent([usize; 3]),
    /// Takes its dot product and those of the instructions before it, so many in all.
    Rows(u32, Then),
    Depth,
    Unsupported(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Then {
    Keep,
    Sample,
    Reflect,
    Depth,
}

pub fn numbered(number: u32) -> Option<&'static Opcode> {
    OPCODES.binary_search_by_key(&number, |opcode| opcode.number).ok().map(|index| &OPCODES[index])
}

const fn row(
    number: u32,
    name: &'static str,
    [destinations, least_sources]: [usize; 2],
    meaning: Meaning,
    description: &'static str,
) -> Opcode {
    Opcode { number, name, has_destination: destinations > 0, least_sources, meaning, description }
}

#[rustfmt::skip]
pub static OPCODES: &[Opcode] = &[
    row(0, "nop", [0, 0], Nothing, "Does nothing"),
    row(1, "mov", [1, 1], Each(Custom(|_, x| x[0])), "Copies"),
    row(2, "add", [1, 2], Each(Plain(Op::FAdd)), "Adds"),
    row(3, "sub", [1, 2], Each(Plain(Op::FSub)), "Subtracts"),
    row(4, "mad", [1, 3], Each(Custom(multiply_add)), "Multiplies two sources and adds a third"),
    row(5, "mul", [1, 2], Each(Custom(multiply)), "Multiplies"),
    row(6, "rcp", [1, 1], Scalar(Custom(reciprocal)), "Gives one over a scalar"),
    row(7, "rsq", [1, 1], Scalar(Custom(|b, x| of_magnitude(b, Math::Rsqrt, x))), "Gives one over the square root of a scalar's magnitude"),
    row(8, "dp3", [1, 2], Whole(|b, x, _| dot(b, &x[0][..3], &x[1][..3])), "Gives the dot product of three lanes"),
    row(9, "dp4", [1, 2], Whole(|b, x, _| dot(b, &x[0], &x[1])), "Gives the dot product of four lanes"),
    row(10, "min", [1, 2], Each(math(Math::Fmin)), "Gives the lesser"),
    row(11, "max", [1, 2], Each(math(Math::Fmax)), "Gives the greater"),
    row(12, "slt", [1, 2], Each(Custom(|b, x| one_if(b, Op::FLt, x[0], x[1]))), "Gives 1 if a source is less than another, and otherwise 0"),
    row(13, "sge", [1, 2], Each(Custom(|b, x| one_if(b, Op::FLe, x[1], x[0]))), "Gives 1 if a source is at least another, and otherwise 0"),
    row(14, "exp", [1, 1], Scalar(math(Math::Exp2)), "Raises 2 to a power"),
    row(15, "log", [1, 1], Scalar(Custom(|b, x| of_magnitude(b, Math::Log2, x))), "Gives the logarithm to base 2 of a scalar's magnitude"),
    row(16, "lit", [1, 1], Whole(lighting), "Gives the factors of ambient, diffuse and specular light"),
    row(17, "dst", [1, 2], Whole(distances), "Gives 1, a distance, its square and its reciprocal"),
    row(18, "lrp", [1, 3], Each(Custom(|b, x| b.apply(Op::Math(Math::Mix), &[x[2], x[1], x[0]]))), "Blends from the third source to the second, by the first"),
    row(19, "frc", [1, 1], Each(call(Builtin::Frac)), "Gives how far a number is above its floor"),
    row(20, "m4x4", [1, 2], Matrix(4), "Multiplies four lanes by four registers"),
    row(21, "m4x3", [1, 2], Matrix(4), "Multiplies four lanes by three registers"),
    row(22, "m3x4", [1, 2], Matrix(3), "Multiplies three lanes by four registers"),
    row(23, "m3x3", [1, 2], Matrix(3), "Multiplies three lanes by three registers"),
    row(24, "m3x2", [1, 2], Matrix(3), "Multiplies three lanes by two registers"),
    row(25, "call", [0, 1], Control(Nest::Call(0)), "Calls a label"),
    row(26, "callnz", [0, 2], Control(Nest::CallIf(0)), "Calls a label if a truth holds"),
    row(27, "loop", [0, 2], Control(Nest::Repeat), "Starts a loop with a count, and a start and a step for `aL`"),
    row(28, "ret", [0, 0], Control(Nest::Return), "Ends the subroutine or the shader"),
    row(29, "endloop", [0, 0], Control(Nest::EndLoop), "Goes back to the start of the loop"),
    row(30, "label", [0, 1], Control(Nest::Label(0)), "Starts a subroutine"),
    row(31, "dcl", [1, 0], Declare, "Declares an input, an output or a sampler"),
    row(32, "pow", [1, 2], Scalar(Custom(|b, x| of_magnitude(b, Math::Pow, x))), "Raises a scalar's magnitude to a power"),
    row(33, "crs", [1, 2], Whole(cross), "Gives the cross product"),
    row(34, "sgn", [1, 1], Each(Custom(sign)), "Gives -1, 0 or 1, by the sign"),
    row(35, "abs", [1, 1], Each(math(Math::Fabs)), "Gives the magnitude"),
    row(36, "nrm", [1, 1], Whole(normalized), "Divides by the length of three lanes"),
    row(37, "sincos", [1, 1], Whole(|b, x, lane| b.math(if lane == 0 { Math::Cos } else { Math::Sin }, &[x[0][3]])), "Gives the cosine and the sine"),
    row(38, "rep", [0, 1], Control(Nest::Repeat), "Starts a loop with a count"),
    row(39, "endrep", [0, 0], Control(Nest::EndLoop), "Goes back to the start of the loop"),
    row(40, "if", [0, 1], Control(Nest::If), "Runs what follows only if a truth holds"),
    row(41, "if", [0, 2], Control(Nest::If), "Runs what follows only if a comparison holds"),
    row(42, "else", [0, 0], Control(Nest::Else), "Starts what runs if the test of the `if` fails"),
    row(43, "endif", [0, 0], Control(Nest::EndIf), "Ends an `if`"),
    row(44, "break", [0, 0], Control(Nest::Break), "Leaves the loop"),
    row(45, "break", [0, 2], Control(Nest::BreakIf), "Leaves the loop if a comparison holds"),
    row(46, "mova", [1, 1], Each(math(Math::Rint)), "Rounds a number into the address register"),
    row(47, "defb", [1, 0], Define, "Gives a boolean constant its value"),
    row(48, "defi", [1, 0], Define, "Gives an integer constant its value"),
    row(64, "texcoord", [1, 0], Coordinates, "Copies texture coordinates"),
    row(65, "texkill", [1, 0], Kill, "Drops the pixel if a lane is negative"),
    row(66, "tex", [1, 0], Sample(Builtin::Tex), "Samples a texture"),
    row(67, "texbem", [1, 1], Unsupported(BUMP_MATRIX), "Samples at coordinates that a bump map moves"),
    row(68, "texbeml", [1, 1], Unsupported(BUMP_MATRIX), "As `texbem`, and scales by a luminance"),
    row(69, "texreg2ar", [1, 1], Dependent([3, 0, 0]), "Samples at the alpha and the red of a colour"),
    row(70, "texreg2gb", [1, 1], Dependent([1, 2, 2]), "Samples at the green and the blue of a colour"),
    row(71, "texm3x2pad", [1, 1], Rows(1, Then::Keep), "Computes the first of two dot products with coordinates"),
    row(72, "texm3x2tex", [1, 1], Rows(2, Then::Sample), "Samples at two dot products with coordinates"),
    row(73, "texm3x3pad", [1, 1], Rows(1, Then::Keep), "Computes one of three dot products with coordinates"),
    row(74, "texm3x3tex", [1, 1], Rows(3, Then::Sample), "Samples at three dot products with coordinates"),
    row(76, "texm3x3spec", [1, 2], Rows(3, Then::Reflect), "Samples at the reflection of a constant direction"),
    row(77, "texm3x3vspec", [1, 1], Rows(3, Then::Reflect), "Samples at the reflection of a direction that the coordinates carry"),
    row(78, "expp", [1, 1], Scalar(math(Math::Exp2)), "Raises 2 to a power, roughly"),
    row(79, "logp", [1, 1], Scalar(Custom(|b, x| of_magnitude(b, Math::Log2, x))), "Gives the logarithm to base 2 of a scalar's magnitude, roughly"),
    row(80, "cnd", [1, 3], Each(Custom(above_half)), "Gives the second source where the first is above 0.5, and otherwise the third"),
    row(81, "def", [1, 0], Define, "Gives a constant its value"),
    row(82, "texreg2rgb", [1, 1], Dependent([0, 1, 2]), "Samples at the red, the green and the blue of a colour"),
    row(83, "texdp3tex", [1, 1], Rows(1, Then::Sample), "Samples at a dot product with coordinates"),
    row(84, "texm3x2depth", [1, 1], Rows(2, Then::Depth), "Sets the depth to the quotient of two dot products with coordinates"),
    row(85, "texdp3", [1, 1], Rows(1, Then::Keep), "Gives a dot product with coordinates"),
    row(86, "texm3x3", [1, 1], Rows(3, Then::Keep), "Gives three dot products with coordinates"),
    row(87, "texdepth", [1, 0], Depth, "Sets the depth to the quotient of a register's first two lanes"),
    row(88, "cmp", [1, 3], Each(Custom(not_negative)), "Gives the second source where the first is not negative, and otherwise the third"),
    row(89, "bem", [1, 2], Unsupported(BUMP_MATRIX), "Moves coordinates by a bump map"),
    row(90, "dp2add", [1, 3], Whole(dot_and_add), "Adds a scalar to the dot product of two lanes"),
    row(91, "dsx", [1, 1], Each(call(Builtin::Ddx)), "Gives the change from one pixel to the next along x"),
    row(92, "dsy", [1, 1], Each(call(Builtin::Ddy)), "Gives the change from one pixel to the next along y"),
    row(93, "texldd", [1, 4], Sample(Builtin::TexGrad), "Samples a texture, with given derivatives"),
    row(94, "setp", [1, 2], Compare, "Sets the predicate from a comparison"),
    row(95, "texldl", [1, 2], Sample(Builtin::TexLod), "Samples the level of a texture that the last lane gives"),
    row(96, "break", [0, 1], Control(Nest::BreakIf), "Leaves the loop if the predicate holds"),
    row(0xfffd, "phase", [0, 0], Nothing, "Starts the second phase of a shader of model 1.4"),
];
