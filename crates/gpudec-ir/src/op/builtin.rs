//! The functions of resources and of the graphics pipeline, and the arithmetic that comes with those.

/// It works on each lane of a vector alone.
const LANEWISE: u8 = 1;
/// Its first argument is a resource.
const METHOD: u8 = 2;
const CONVERGENT: u8 = 4;
const EFFECT: u8 = 8;
/// Its result depends on the effects before it.
const ORDERED: u8 = 16;
/// It gives the lanes of its result in further arguments.
const FILLS: u8 = 32;

macro_rules! builtins {
    ($($traits:expr => $($variant:ident),+;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::IntoStaticStr)]
        pub enum Builtin {
            $($($variant,)+)+
        }

        impl Builtin {
            fn has(self, wanted: u8) -> bool {
                wanted & match self { $($(Builtin::$variant)|+ => $traits,)+ } != 0
            }
        }
    };
}

// `LeadingBit` counts from the highest bit, as the instructions do. A rule spells it out with `FirstBitHigh`.
// `Mul` takes a vector and a reference to a matrix, of which it uses as many rows and columns as the types need.
// `Tex...` sample through a sampler that is also its texture. `LoadMutable` is the `Load` of what can be written.
// An image that is a parameter has texels of four words, and a constant sampler for it is a word of flags.
// `LoopStart` has no meaning. It keeps a loop apart from one that it starts with, after which the lanes meet again.
builtins! {
    LANEWISE => Saturate, Frac, Rcp, Mad, IsInf, IsFinite, IsNormal, FirstBitHigh, FirstBitLow, LeadingBit, F16ToF32,
        F32ToF16, AsDouble;
    0 => Mul, Msad4, ColourToBytes, Dot2Add, Dot4AddI8, Dot4AddU8, Pack, PackClampU8, PackClampS8, Unpack,
        CheckAccessFullyMapped, GetRenderTargetSampleCount, GetRenderTargetSamplePosition, EvaluateAttributeAtSample,
        EvaluateAttributeCentroid, EvaluateAttributeSnapped, GetAttributeAtVertex, TexLod, TexGrad;
    FILLS => SplitDouble;
    ORDERED => IsHelperLane;
    METHOD => Load, SampleLevel, SampleGrad, SampleCmpLevel, SampleCmpLevelZero, SampleCmpGrad, GetSamplePosition,
        GatherRed, GatherGreen, GatherBlue, GatherAlpha, Gather, GatherRaw,
        GatherCmpRed, GatherCmpGreen, GatherCmpBlue, GatherCmpAlpha,
        Width, Height, Depth, Layers, ChannelType, ChannelOrder;
    METHOD | ORDERED => LoadMutable;
    METHOD | FILLS => GetDimensions;
    METHOD | CONVERGENT => Sample, SampleBias, SampleCmp, SampleCmpBias, CalculateLevelOfDetail,
        CalculateLevelOfDetailUnclamped;
    METHOD | EFFECT => Store, StoreSample, IncrementCounter, DecrementCounter, Append, Consume, RestartStrip,
        WriteSamplerFeedbackLevel, WriteSamplerFeedbackGrad;
    METHOD | EFFECT | CONVERGENT => WriteSamplerFeedback, WriteSamplerFeedbackBias;
    LANEWISE | CONVERGENT => Ddx, Ddy, DdxFine, DdyFine;
    CONVERGENT => Tex, TexBias, TexProj;
    EFFECT => Discard, Clip;
    EFFECT | CONVERGENT => Barrier, SetMeshOutputCounts, DispatchMesh, LoopStart;
}

/// Its arguments do not include those that it fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub builtin: Builtin,
    /// Whether its integers are signed.
    pub signed: bool,
    /// It has an [`Op::Status`](super::Op::Status).
    pub reports: bool,
    /// It stays in its block: only there is the index of its resource the same in all lanes, or the lane active.
    pub stays: bool,
}

impl Call {
    pub const fn of(builtin: Builtin) -> Call {
        Call { builtin, signed: false, reports: false, stays: false }
    }

    pub(super) fn is_pinned(self) -> bool {
        self.stays || self.builtin.has(ORDERED | EFFECT | CONVERGENT)
    }
}

impl Default for Call {
    fn default() -> Call {
        Call::of(Builtin::Load)
    }
}

impl Builtin {
    pub fn is_lanewise(self) -> bool {
        self.has(LANEWISE)
    }

    pub fn is_method(self) -> bool {
        self.has(METHOD)
    }

    pub fn is_combined_sample(self) -> bool {
        matches!(self, Builtin::Tex | Builtin::TexBias | Builtin::TexProj | Builtin::TexLod | Builtin::TexGrad)
    }

    pub fn fills_arguments(self) -> bool {
        self.has(FILLS)
    }

    pub(super) fn is_convergent(self) -> bool {
        self.has(CONVERGENT)
    }

    pub(super) fn has_effect(self) -> bool {
        self.has(EFFECT)
    }
}
