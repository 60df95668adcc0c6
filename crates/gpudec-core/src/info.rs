//! What a program contains. The field names are those of `gpudec info --format json`.

use serde::Serialize;

use crate::ShaderInfo;

/// One program: the code for one GPU.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ProgramInfo {
    /// Whose code it is.
    pub vendor: Vendor,
    /// The kind of file, in words.
    pub container: String,
    /// What it lies in, such as an offload bundle, from the inside out. Empty if it is the whole file.
    pub inside: Vec<String>,
    /// The GPU, with its features, such as `gfx90a:xnack+`, or a shader's profile, such as `ps_5_0`.
    pub target: String,
    /// In the order of their addresses.
    pub functions: Vec<FunctionInfo>,
    /// Present for DirectX.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shader: Option<ShaderInfo>,
    /// Those of the whole program, in Intel's older container.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub patch_tokens: Vec<TokenInfo>,
}

/// Whose code a program is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Vendor {
    /// Machine code for GCN, RDNA or CDNA.
    #[default]
    Amd,
    /// A shader's bytecode.
    DirectX,
    /// Machine code for execution units.
    Intel,
}

/// A record that tells Intel's driver how to set a kernel or a program up.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TokenInfo {
    /// Its kind.
    pub token: u32,
    /// As in Intel's headers, without `PATCH_TOKEN_`. `None` for a kind that is not known.
    pub name: Option<&'static str>,
    /// By their names in those headers, in order.
    pub fields: Vec<(&'static str, u64)>,
    /// The text after the fields, or the name of what a data parameter holds.
    pub strings: Vec<String>,
    /// How many bytes neither of those shows.
    pub other_bytes: usize,
}

/// A kernel, or a function that kernels call.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct FunctionInfo {
    /// As the binary spells it.
    pub name: String,
    /// The C++ declaration, if the name is mangled.
    pub demangled: Option<String>,
    /// For a stage of a pipeline, the hardware's name for it, such as `ps` or `cs`. For a DirectX shader, a word
    /// such as `pixel`.
    pub stage: Option<String>,
    /// The lanes of a wavefront or the SIMD width, or 0 if the code is not for one size.
    pub wave_size: u32,
    /// Of the first instruction.
    pub address: u64,
    /// Of the code, in bytes. DXIL counts instructions instead, in addresses too.
    pub size: u64,
    /// Present if the host can launch it.
    pub kernel: Option<KernelInfo>,
    /// Those of the kernel, in Intel's older container.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub patch_tokens: Vec<TokenInfo>,
}

/// What the host must know to launch a kernel.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct KernelInfo {
    /// Those that the host sets, without those that the runtime adds.
    pub arguments: Vec<ArgumentInfo>,
    /// The work-group size, if the kernel requires one.
    pub group_size: Option<[u32; 3]>,
    /// Registers that the lanes of a wavefront share.
    pub scalar_registers: u32,
    /// Registers of each work-item. For Intel, the general registers of each thread.
    pub vector_registers: u32,
    /// Local memory of each work-group, without that of arguments.
    pub local_bytes: u32,
    /// Private memory of each work-item.
    pub private_bytes: u32,
    /// For Intel: the scratch memory of each thread.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scratch_bytes: Option<u32>,
}

/// One argument of a kernel.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ArgumentInfo {
    /// If the binary records it.
    pub name: Option<String>,
    /// As the source spelled it, if the binary records it.
    pub type_name: Option<String>,
    /// For a pointer: `global`, `constant` or `local`.
    pub address_space: Option<String>,
    /// Where it lies among the arguments, in bytes.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
}
