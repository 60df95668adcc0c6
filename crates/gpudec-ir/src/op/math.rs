//! The functions of floats.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

/// Named and defined as in C's library and its kin.
#[derive(
    Clone, Copy, Debug, Default, Display, EnumString, IntoStaticStr, PartialEq, Eq, Hash, Serialize, Deserialize,
)]
#[strum(serialize_all = "lowercase")]
pub enum Math {
    #[default]
    Fabs,
    Floor,
    Ceil,
    Trunc,
    Rint,
    Sqrt,
    Rsqrt,
    /// These three are for 32-bit floats, and take and give zero in place of a denormal.
    Flush,
    Reciprocal,
    FlushingExp2,
    Exp2,
    Log2,
    SinPi,
    CosPi,
    Fmin,
    Fmax,
    CopySign,
    Fma,
    Ldexp,
    Ilogb,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Pow,
    Fmod,
    Powr,
    Atan2,
    Asinh,
    Acosh,
    Atanh,
    Exp,
    Exp10,
    Expm1,
    Log,
    Log10,
    Log1p,
    Cbrt,
    Hypot,
    Erf,
    Erfc,
    Round,
    /// It is defined for any bounds, as `Mix` and `SmoothStep` are for any arguments.
    Clamp,
    Mix,
    SmoothStep,
}

/// Functions of whole vectors.
#[derive(Clone, Copy, Debug, Default, Display, EnumString, IntoStaticStr, PartialEq, Eq, Hash)]
#[strum(serialize_all = "lowercase")]
pub enum Geometry {
    #[default]
    Dot,
    Cross,
    Length,
    Normalize,
    Reflect,
}
