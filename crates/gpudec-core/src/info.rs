//! What a program contains. The field names are those of `gpudec info --format json`.

use serde::Serialize;

use crate::ShaderInfo;

/// One program: the code for one GPU.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ProgramInfo {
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
    /// The lanes of a wavefront, or 0 if the code is not for one size.
    pub wave_size: u32,
    /// Of the first instruction.
    pub address: u64,
    /// Of the code, in bytes. DXIL counts instructions instead, in addresses too.
    pub size: u64,
    /// Present if the host can launch it.
    pub kernel: Option<KernelInfo>,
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
    /// Registers of each work-item.
    pub vector_registers: u32,
    /// Local memory of each work-group, without that of arguments.
    pub local_bytes: u32,
    /// Private memory of each work-item.
    pub private_bytes: u32,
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
