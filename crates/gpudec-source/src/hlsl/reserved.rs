//! The names that nothing may have. Those of intrinsic functions are free unless the output calls them.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

const KEYWORDS: &str = "asm asm_fragment auto break case catch cbuffer centroid char class column_major compile \
    compile_fragment const const_cast continue default delete discard do dynamic_cast else enum explicit export extern \
    false for friend fxgroup globallycoherent goto groupshared if in inline inout interface line lineadj linear long \
    matrix mutable namespace new nointerpolation noperspective operator out packoffset pass pixelfragment point precise \
    private protected public register reinterpret_cast return row_major sampler sampler1D sampler2D sampler3D \
    samplerCUBE sampler_state shared short signed sizeof snorm stateblock stateblock_state static static_cast string \
    struct switch tbuffer technique technique10 technique11 template texture this throw triangle triangleadj true try \
    typedef typename uniform union unorm unsigned using vector vertexfragment virtual void volatile while NULL \
    AppendStructuredBuffer BlendState Buffer ByteAddressBuffer ComputeShader ConstantBuffer ConsumeStructuredBuffer \
    DepthStencilState DepthStencilView DomainShader GeometryShader HullShader InputPatch LineStream OutputPatch \
    PixelShader PointStream RasterizerState RenderTargetView RWBuffer RWByteAddressBuffer RWStructuredBuffer RWTexture1D \
    RWTexture1DArray RWTexture2D RWTexture2DArray RWTexture3D SamplerState SamplerComparisonState StructuredBuffer \
    Texture1D Texture1DArray Texture2D Texture2DArray Texture2DMS Texture2DMSArray Texture3D TextureBuffer TextureCube \
    TextureCubeArray TriangleStream VertexShader ";

const NUMBERS: &str = "bool int uint dword half float double min10float min16float min12int min16int min16uint \
    int16_t uint16_t float16_t int32_t uint32_t float32_t int64_t uint64_t float64_t";

static WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| KEYWORDS.split(' ').collect());

fn is_number_type(name: &str) -> bool {
    let is_size = |size: &str| matches!(size.as_bytes(), [] | [b'1'..=b'4'] | [b'1'..=b'4', b'x', b'1'..=b'4']);
    NUMBERS.split(' ').any(|number| name.strip_prefix(number).is_some_and(is_size))
}

pub fn is_reserved(name: &str) -> bool {
    WORDS.contains(name) || is_number_type(name) || name.starts_with("unsupported_")
}

/// For a member of a struct, in DXC.
pub fn is_reserved_member(name: &str) -> bool {
    is_reserved(name) && !["precise", "globallycoherent"].contains(&name)
}
