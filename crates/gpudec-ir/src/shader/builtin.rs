//! The intrinsic functions and methods of shaders, named and defined as in HLSL.

/// It works on each lane of a vector alone.
const LANEWISE: u8 = 1;
/// Its first argument is an object.
const METHOD: u8 = 2;
const CONVERGENT: u8 = 4;
const EFFECT: u8 = 8;
/// Its result depends on the effects before it.
const ORDERED: u8 = 16;
/// It gives the lanes of its result in further arguments.
const FILLS: u8 = 32;

macro_rules! builtins {
    ($($traits:expr => $($variant:ident $(= $name:literal)?),+;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
        pub enum Builtin {
            $($($(#[strum(serialize = $name)])? $variant,)+)+
        }

        impl Builtin {
            fn has(self, wanted: u8) -> bool {
                wanted & match self { $($(Builtin::$variant)|+ => $traits,)+ } != 0
            }
        }
    };
}

// `LeadingBit` counts from the highest bit, as the instructions do. A rule spells it out with `firstbithigh`.
// `Mul` takes a vector and a reference to a matrix, of which it uses as many rows and columns as the types need.
// The first argument of `Printf` and `Errorf` numbers one of the function's formats.
// `Tex...` sample through a sampler of Direct3D 9. `LoadMutable` is the `Load` of a resource that can be written.
// `LoopStart` has no meaning. It keeps a loop apart from one that it starts with, after which the lanes meet again.
builtins! {
    LANEWISE => Saturate = "saturate", Frac = "frac", Rcp = "rcp", Mad = "mad",  IsInf = "isinf",
        IsFinite = "isfinite", IsNormal = "isnormal", FirstBitHigh = "firstbithigh", FirstBitLow = "firstbitlow", LeadingBit,
        F16ToF32 = "f16tof32", F32ToF16 = "f32tof16", AsDouble = "asdouble";
    0 => Mul = "mul", Msad4 = "msad4", ColourToBytes = "D3DCOLORtoUBYTE4", Dot2Add = "dot2add",
        Dot4AddI8 = "dot4add_i8packed", Dot4AddU8 = "dot4add_u8packed", Pack = "pack_u8",
        PackClampU8 = "pack_clamp_u8", PackClampS8 = "pack_clamp_s8", Unpack = "unpack", CheckAccessFullyMapped,
        GetRenderTargetSampleCount, GetRenderTargetSamplePosition, WaveGetLaneIndex, WaveGetLaneCount,
        EvaluateAttributeAtSample, EvaluateAttributeCentroid, EvaluateAttributeSnapped, GetAttributeAtVertex,
        TexLod = "lod", TexGrad = "grad";
    FILLS => SplitDouble = "asuint";
    ORDERED => IsHelperLane;
    METHOD => Load, SampleLevel, SampleGrad, SampleCmpLevel, SampleCmpLevelZero, SampleCmpGrad, GetSamplePosition,
        GatherRed, GatherGreen, GatherBlue, GatherAlpha, Gather, GatherRaw,
        GatherCmpRed, GatherCmpGreen, GatherCmpBlue, GatherCmpAlpha;
    METHOD | ORDERED => LoadMutable = "Load";
    METHOD | FILLS => GetDimensions;
    METHOD | CONVERGENT => Sample, SampleBias, SampleCmp, SampleCmpBias, CalculateLevelOfDetail,
        CalculateLevelOfDetailUnclamped;
    METHOD | EFFECT => IncrementCounter, DecrementCounter, Append, Consume, RestartStrip, StoreSample,
        WriteSamplerFeedbackLevel, WriteSamplerFeedbackGrad;
    METHOD | EFFECT | CONVERGENT => WriteSamplerFeedback, WriteSamplerFeedbackBias;
    LANEWISE | CONVERGENT => Ddx = "ddx", Ddy = "ddy", DdxFine = "ddx_fine", DdyFine = "ddy_fine",
        WaveActiveAllEqual, WaveReadLaneFirst, WaveActiveSum, WaveActiveProduct, WaveActiveMin, WaveActiveMax,
        WaveActiveBitAnd, WaveActiveBitOr, WaveActiveBitXor, WavePrefixSum, WavePrefixProduct,
        QuadReadAcrossX, QuadReadAcrossY, QuadReadAcrossDiagonal;
    CONVERGENT => Tex = "", TexBias = "bias", TexProj = "proj", WaveIsFirstLane, WaveActiveAnyTrue, WaveActiveAllTrue,
        WaveActiveBallot, WaveActiveCountBits, WavePrefixCountBits, WaveReadLaneAt, WaveMatch, WaveMultiPrefixSum,
        WaveMultiPrefixProduct, WaveMultiPrefixBitAnd, WaveMultiPrefixBitOr, WaveMultiPrefixBitXor,
        WaveMultiPrefixCountBits, QuadReadLaneAt, QuadAny, QuadAll;
    EFFECT => Discard = "discard", Clip = "clip", Abort = "abort", Printf = "printf", Errorf = "errorf";
    EFFECT | CONVERGENT => GroupMemoryBarrier, DeviceMemoryBarrier, AllMemoryBarrier, GroupMemoryBarrierWithGroupSync,
        DeviceMemoryBarrierWithGroupSync, AllMemoryBarrierWithGroupSync, Barrier, SetMeshOutputCounts, DispatchMesh,
        LoopStart;
}

impl Builtin {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_lanewise(self) -> bool {
        self.has(LANEWISE)
    }

    pub fn is_method(self) -> bool {
        self.has(METHOD)
    }

    pub fn is_combined_sample(self) -> bool {
        matches!(self, Builtin::Tex | Builtin::TexBias | Builtin::TexProj | Builtin::TexLod | Builtin::TexGrad)
    }

    /// Whether it may wait for the whole group.
    pub(crate) fn waits(self) -> bool {
        use Builtin::*;
        matches!(
            self,
            GroupMemoryBarrierWithGroupSync
                | DeviceMemoryBarrierWithGroupSync
                | AllMemoryBarrierWithGroupSync
                | Barrier
        )
    }

    pub fn fills_arguments(self) -> bool {
        self.has(FILLS)
    }

    pub(crate) fn is_convergent(self) -> bool {
        self.has(CONVERGENT)
    }

    pub(crate) fn has_effect(self) -> bool {
        self.has(EFFECT)
    }

    pub(crate) fn is_ordered(self) -> bool {
        self.has(ORDERED)
    }
}
