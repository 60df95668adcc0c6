//! What every container is read into.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use gpudec_core::{ArgumentInfo, FunctionInfo, KernelInfo, Lines, ProgramInfo, demangle};
use gpudec_ir::{Param, ParamKind, Part, Print, Query, Space};

use crate::Gpu;
use crate::bindings::Bindings;
use crate::isa::{self, Isa};
use crate::source_names::SourceNames;

/// What stands for the container of bare code.
pub(crate) const RAW: &str = "raw code";

pub struct Program<'a> {
    pub(crate) container: String,
    /// What it lies in, from the inside out.
    pub inside: Vec<String>,
    pub gpu: Gpu,
    /// In the order of their addresses.
    pub functions: Vec<Function<'a>>,
    pub(crate) data: Data<'a>,
    /// The variables at program scope, and the constants that a host may fill.
    pub(crate) variables: Vec<Data<'a>>,
    /// It is not OpenCL's, so a host can reach those by their symbols.
    pub(crate) has_host_variables: bool,
    /// One of its kernels has them.
    pub(crate) has_partial_groups: bool,
    /// Every eight bytes of the constant data that the loader writes addresses into.
    pub(crate) pointers: BTreeMap<u64, Entry>,
    pub(crate) prints: Vec<Print>,
    /// What the loader puts in literals, by the address of the literal.
    pub(crate) relocations: BTreeMap<u64, Relocation>,
    /// It says that clang made it, so its functions follow clang's conventions.
    pub(crate) is_compiled: bool,
    /// The arguments that the runtime adds are laid out as from code object version 5 on.
    pub(crate) has_new_hidden_arguments: bool,
    /// What was assumed in reading it.
    pub notes: Vec<String>,
    /// The ELF file, if it has debug information. That is read when it is first needed.
    pub(crate) debug_file: Cow<'a, [u8]>,
    pub(crate) lines: OnceLock<Lines>,
    pub(crate) names: OnceLock<SourceNames>,
}

pub struct Function<'a> {
    pub name: String,
    pub address: u64,
    pub(crate) isa: Isa,
    pub code: Cow<'a, [u8]>,
    pub(crate) kernel: Option<Kernel>,
    /// The hardware's name for a stage of a pipeline.
    pub stage: Option<String>,
}

/// Data, at an address in the same space as the code.
#[derive(Default)]
pub(crate) struct Data<'a> {
    pub address: u64,
    pub size: usize,
    /// Each with its offset. They are joined only for decompiling, since they can be large.
    pub pieces: Vec<(usize, Cow<'a, [u8]>)>,
    pub joined: OnceLock<Arc<[u8]>>,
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
    pub has_partial_groups: bool,
    /// The size of its local memory is given at launch, with no argument for it.
    pub has_dynamic_local_memory: bool,
    pub setup: Setup,
    pub is_compiled: bool,
    /// What a vector register holds before it is set stays unknown, and is not taken for whatever is simplest.
    pub keeps_unset_registers: bool,
    pub passes_structs_by_address: bool,
    pub bindings: Option<Bindings>,
    pub unknown: Option<Unknown>,
    /// Why it cannot be decompiled, though it can be listed.
    pub defect: Option<&'static str>,
}

/// What a kernel's metadata does not describe.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Unknown {
    Arguments,
    UserData,
}

/// How the hardware starts a kernel.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Setup {
    /// `COMPUTE_PGM_RSRC1` and `COMPUTE_PGM_RSRC2`.
    pub resources: [u32; 2],
    /// A bit for each value that the first scalar registers receive.
    pub user_registers: u16,
    /// The words of the arguments that the registers after those receive.
    pub preloaded_words: u32,
    pub preloaded_from: u32,
    pub has_dynamic_stack: bool,
    pub is_wave32: bool,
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
    /// Along an axis: the number of whole work-groups, and the size of a partial one at the grid's edge.
    WholeGroups(u8),
    Remainder(u8),
    SharedBytes,
    Aperture(Space),
    /// Something else that the runtime adds, by name.
    Hidden(String),
    /// A pointer that the driver lists as an argument though the source has none, by name.
    Implicit(String),
}

impl Role {
    pub fn is_print_buffer(&self) -> bool {
        matches!(self, Role::Hidden(name) if name == "hidden_printf_buffer" || name == "HiddenPrintfBuffer")
    }

    pub fn is_queue(&self) -> bool {
        matches!(self, Role::Hidden(name) if name == "hidden_queue_ptr")
    }
}

impl<'a> Function<'a> {
    pub(crate) fn new(gpu: Gpu, name: &str, address: u64, code: &'a [u8], kernel: Option<Kernel>) -> Function<'a> {
        let isa = kernel
            .as_ref()
            .map_or(gpu.isa(), |kernel| gpu.isa().with_wave_size(if kernel.setup.is_wave32 { 32 } else { 64 }));
        Function { name: name.to_owned(), address, isa, code: Cow::Borrowed(code), kernel, stage: None }
    }

    pub fn is_kernel(&self) -> bool {
        self.kernel.is_some()
    }

    /// Whether the binary names the types of its arguments, as OpenCL's do.
    pub fn has_typed_arguments(&self) -> bool {
        let mut arguments = self.kernel.iter().flat_map(|kernel| &kernel.arguments);
        arguments.any(|argument| matches!(argument.role, Role::Explicit { type_name: Some(_), .. }))
    }

    /// Clang keeps a callable copy of each kernel, which would say nothing new.
    pub fn is_kernel_copy(&self) -> bool {
        self.name.starts_with("__clang_ocl_kern_imp_")
    }

    pub(crate) fn code_at(&self, address: u64) -> Option<&[u8]> {
        self.code.get(usize::try_from(address.checked_sub(self.address)?).ok()?..).filter(|rest| !rest.is_empty())
    }
}

impl Data<'_> {
    fn into_owned(self) -> Data<'static> {
        let Data { address, size, pieces, joined, parts } = self;
        let pieces = pieces.into_iter().map(|(offset, piece)| (offset, Cow::Owned(piece.into_owned()))).collect();
        Data { address, size, pieces, joined, parts }
    }
    pub fn bytes(&self) -> Arc<[u8]> {
        let join = || {
            let mut bytes = vec![0; self.size];
            self.pieces.iter().for_each(|(offset, piece)| bytes[*offset..][..piece.len()].copy_from_slice(piece));
            bytes.into()
        };
        self.joined.get_or_init(join).clone()
    }
}

impl<'a> Program<'a> {
    pub(crate) fn new(container: impl Into<String>, gpu: Gpu, mut functions: Vec<Function<'a>>) -> Program<'a> {
        functions.sort_by_cached_key(|function| function.address);
        let (inside, data, variables, pointers, prints, relocations, notes, debug_file, lines, names) =
            Default::default();
        let (is_compiled, has_new_hidden_arguments) = (false, false);
        Program {
            has_host_variables: false,
            has_partial_groups: functions.iter().flat_map(|own| &own.kernel).any(|kernel| kernel.has_partial_groups),
            is_compiled,
            has_new_hidden_arguments,
            container: container.into(),
            inside,
            gpu,
            functions,
            data,
            variables,
            pointers,
            prints,
            relocations,
            notes,
            debug_file,
            lines,
            names,
        }
    }

    /// With copies of what it borrows.
    pub(crate) fn into_owned(self) -> Program<'static> {
        let own = |bytes: Cow<[u8]>| Cow::Owned(bytes.into_owned());
        let functions = self.functions.into_iter().map(|Function { name, address, isa, code, kernel, stage }| {
            Function { name, address, isa, code: own(code), kernel, stage }
        });

        Program {
            is_compiled: self.is_compiled,
            has_new_hidden_arguments: self.has_new_hidden_arguments,
            container: self.container,
            inside: self.inside,
            gpu: self.gpu,
            functions: functions.collect(),
            data: self.data.into_owned(),
            variables: self.variables.into_iter().map(Data::into_owned).collect(),
            has_host_variables: self.has_host_variables,
            has_partial_groups: self.has_partial_groups,
            pointers: self.pointers,
            prints: self.prints,
            relocations: self.relocations,
            notes: self.notes,
            debug_file: own(self.debug_file),
            lines: self.lines,
            names: self.names,
        }
    }

    /// Whether it is bare code, which is taken for one kernel.
    pub fn is_raw(&self) -> bool {
        self.container == RAW
    }

    /// Only RDNA has a choice.
    pub fn set_wave_size(&mut self, lanes: u32) {
        self.functions.iter_mut().for_each(|function| function.isa = function.isa.with_wave_size(lanes));
    }

    pub(crate) fn function_at(&self, address: u64) -> Option<&Function<'_>> {
        let after = self.functions.partition_point(|function| function.address <= address);
        self.functions[..after].last().filter(|function| function.code_at(address).is_some())
    }

    /// The text of the instruction at an address.
    pub fn describe(&self, address: u64) -> String {
        let first = self
            .function_at(address)
            .and_then(|function| isa::decode_all(function.isa, function.code_at(address)?, address).next());
        first.map_or("no code".to_owned(), |(_, decoded)| decoded.to_string())
    }

    pub fn info(&self) -> ProgramInfo {
        let mut info = ProgramInfo::default();
        (info.container, info.inside, info.target) =
            (self.container.clone(), self.inside.clone(), self.gpu.to_string());
        for function in &self.functions {
            let mut entry = FunctionInfo::default();
            (entry.name, entry.demangled, entry.stage) =
                (function.name.clone(), demangle(&function.name), function.stage.clone());
            (entry.address, entry.size, entry.wave_size) =
                (function.address, function.code.len() as u64, function.isa.wave_size());
            entry.kernel = function.kernel.as_ref().map(Kernel::info);
            info.functions.push(entry);
        }
        info
    }
}

impl Kernel {
    pub fn skips_prologue(&self) -> bool {
        self.setup.preloaded_words > 0 && self.unknown.is_none()
    }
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

#[derive(Clone, Copy, Debug)]
pub(crate) enum Entry {
    Address(u64),
    Number(u64),
    /// The address of something in another file.
    Unknown,
}
