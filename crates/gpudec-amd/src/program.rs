//! What every container is read into.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use gpudec_core::{ArgumentInfo, FunctionInfo, Instruction, KernelInfo, Listing, ProgramInfo};
use gpudec_ir::{Param, ParamKind, Part, Query};

use crate::Gpu;
use crate::isa::{self, Decoded};

pub struct Program<'a> {
    pub(crate) container: String,
    pub gpu: Gpu,
    /// In the order of their addresses.
    pub functions: Vec<Function<'a>>,
    pub(crate) data: Data,
    /// What the loader puts in literals, by the address of the literal.
    pub(crate) relocations: BTreeMap<u64, Relocation>,
}

pub struct Function<'a> {
    pub name: String,
    pub address: u64,
    pub(crate) code: Cow<'a, [u8]>,
    pub(crate) kernel: Option<Kernel>,
}

/// Read-only data, at an address in the same space as the code.
#[derive(Default)]
pub(crate) struct Data {
    pub address: u64,
    pub bytes: Arc<[u8]>,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Relocation {
    Constant(u32),
    /// A half of where this address of the program ends up.
    Absolute {
        address: u64,
        is_high: bool,
    },
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Kernel {
    pub arguments: Vec<Argument>,
    pub group_size: Option<[u32; 3]>,
    pub max_group_items: Option<u32>,
    pub setup: Setup,
    pub is_compiled: bool,
    /// Why it cannot be decompiled, though it can be listed.
    pub defect: Option<&'static str>,
}

/// How the hardware starts a kernel.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Setup {
    /// `COMPUTE_PGM_RSRC1` and `COMPUTE_PGM_RSRC2`.
    pub resources: [u32; 2],
    /// A bit for each value that the first scalar registers receive.
    pub user_registers: u16,
    pub has_dynamic_stack: bool,
    pub local_bytes: u32,
    pub private_bytes: u32,
    pub scalar_registers: u32,
    pub vector_registers: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub offset: u32,
    pub size: u32,
    pub role: Role,
}

#[derive(Clone, Debug)]
pub(crate) enum Role {
    Explicit {
        param: Param,
        type_name: Option<String>,
    },
    WorkItem(Query, u8),
    /// The size of a partial work-group at the grid's edge.
    Remainder,
    /// Something else that the runtime adds, by name.
    Hidden(String),
}

impl Function<'_> {
    pub fn is_kernel(&self) -> bool {
        self.kernel.is_some()
    }

    pub(crate) fn code_at(&self, address: u64) -> Option<&[u8]> {
        self.code.get(usize::try_from(address.checked_sub(self.address)?).ok()?..).filter(|rest| !rest.is_empty())
    }
}

impl Program<'_> {
    pub(crate) fn function_at(&self, address: u64) -> Option<&Function<'_>> {
        let after = self.functions.partition_point(|function| function.address <= address);
        self.functions[..after].last().filter(|function| function.code_at(address).is_some())
    }

    /// The text of the instruction at an address.
    pub fn describe(&self, address: u64) -> String {
        let code = self.function_at(address).and_then(|function| function.code_at(address));
        code.and_then(|code| isa::decode_all(self.gpu, code, address).next())
            .map_or("no code".to_owned(), |(_, decoded)| decoded.to_string())
    }

    pub fn listing(&self, function: &Function) -> Listing {
        let instructions =
            isa::decode_all(self.gpu, &function.code, function.address).map(|(address, decoded)| Instruction {
                address,
                size: decoded.size(),
                text: decoded.to_string(),
                target: decoded.branch_target(address),
                is_valid: matches!(decoded, Decoded::Valid(_)),
            });
        Listing { function: function.name.clone(), instructions: instructions.collect() }
    }

    pub fn info(&self) -> ProgramInfo {
        let mut info = ProgramInfo::default();
        (info.container, info.target) = (self.container.clone(), self.gpu.name.to_owned());
        for function in &self.functions {
            let mut entry = FunctionInfo::default();
            (entry.name, entry.address, entry.size) =
                (function.name.clone(), function.address, function.code.len() as u64);
            entry.kernel = function.kernel.as_ref().map(Kernel::info);
            info.functions.push(entry);
        }
        info
    }
}

impl Kernel {
    fn info(&self) -> KernelInfo {
        let mut info = KernelInfo::default();
        info.group_size = self.group_size;
        (info.scalar_registers, info.vector_registers) = (self.setup.scalar_registers, self.setup.vector_registers);
        (info.local_bytes, info.private_bytes) = (self.setup.local_bytes, self.setup.private_bytes);
        for argument in &self.arguments {
            let Role::Explicit { param, type_name } = &argument.role else { continue };
            let mut entry = ArgumentInfo::default();
            (entry.name, entry.type_name, entry.offset, entry.size) =
                (param.name.clone(), type_name.clone(), argument.offset, argument.size);
            if let ParamKind::Pointer { space, .. } = param.kind {
                entry.address_space = Some(space.to_string());
            }
            info.arguments.push(entry);
        }
        info
    }
}
