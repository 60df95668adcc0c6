//! The kinds of patch token, with the names that Intel's headers give them and their fields.

use std::ops::Range;

pub const STATE_SIP: u32 = 2;
pub const LOCAL_SURFACE: u32 = 15;
pub const DATA_PARAMETER: u32 = 17;
pub const INTERFACE_DESCRIPTOR_DATA: u32 = 21;
pub const THREAD_PAYLOAD: u32 = 22;
pub const EXECUTION_ENVIRONMENT: u32 = 23;
pub const ARGUMENT_INFO: u32 = 26;
pub const ATTRIBUTES_INFO: u32 = 27;
pub const STRING: u32 = 28;
pub const PRIVATE_MEMORY: u32 = 38;
pub const SYMBOL_TABLE: u32 = 53;
pub const RELOCATION_TABLE: u32 = 54;
/// One for each of the two slots of scratch memory.
pub const SCRATCH: [u32; 2] = [18, 55];

/// In the tables of symbols and of relocations.
pub const SYMBOL_NAME_BYTES: usize = 1024;
/// Functions and kernels.
pub const SYMBOLS_OF_CODE: [u64; 2] = [2, 6];

pub struct TokenKind {
    pub number: u32,
    pub name: &'static str,
    /// Each has four bytes, unless a colon says otherwise.
    fields: &'static str,
}

impl TokenKind {
    pub fn of(number: u32) -> Option<&'static TokenKind> {
        KINDS.iter().find(|kind| kind.number == number)
    }

    /// Each with where it lies after the token's header.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, Range<usize>)> {
        self.fields.split_whitespace().scan(0, |end, field| {
            let (name, size) = field.strip_suffix(":8").map_or((field, 4), |name| (name, 8));
            *end += size;
            Some((name, *end - size..*end))
        })
    }

    pub fn range_of(&self, name: &str) -> Option<Range<usize>> {
        self.fields().find(|field| field.0 == name).map(|field| field.1)
    }
}

const fn kind(number: u32, name: &'static str, fields: &'static str) -> TokenKind {
    TokenKind { number, name, fields }
}

#[rustfmt::skip]
pub static KINDS: &[TokenKind] = &[
    kind(1, "MEDIA_STATE_POINTERS", ""),
    kind(2, "STATE_SIP", "SystemKernelOffset"),
    kind(3, "CS_URB_STATE", ""),
    kind(4, "CONSTANT_BUFFER", ""),
    kind(5, "SAMPLER_STATE_ARRAY", "Offset Count BorderColorOffset"),
    kind(6, "INTERFACE_DESCRIPTOR", ""),
    kind(7, "VFE_STATE", ""),
    kind(8, "BINDING_TABLE_STATE", "Offset Count SurfaceStateOffset"),
    kind(9, "ALLOCATE_SCRATCH_SURFACE", ""),
    kind(10, "ALLOCATE_SIP_SURFACE", "Offset PerThreadSystemThreadSurfaceSize BTI"),
    kind(11, "GLOBAL_MEMORY_OBJECT_KERNEL_ARGUMENT",
        "ArgumentNumber Offset LocationIndex LocationIndex2 IsEmulationArgument"),
    kind(12, "IMAGE_MEMORY_OBJECT_KERNEL_ARGUMENT",
        "ArgumentNumber Type Offset LocationIndex LocationIndex2 Writeable Transformable needBindlessHandle \
        IsEmulationArgument btiOffset"),
    kind(13, "CONSTANT_MEMORY_OBJECT_KERNEL_ARGUMENT", ""),
    kind(14, "ALLOCATE_SURFACE_WITH_INITIALIZATION", ""),
    kind(15, "ALLOCATE_LOCAL_SURFACE", "Offset TotalInlineLocalMemorySize"),
    kind(16, "SAMPLER_KERNEL_ARGUMENT",
        "ArgumentNumber Type Offset LocationIndex LocationIndex2 needBindlessHandle TextureMask \
        IsEmulationArgument btiOffset"),
    kind(17, "DATA_PARAMETER_BUFFER",
        "Type ArgumentNumber Offset DataSize SourceOffset LocationIndex LocationIndex2 IsEmulationArgument"),
    kind(18, "MEDIA_VFE_STATE", "ScratchSpaceOffset PerThreadScratchSpace"),
    kind(19, "MEDIA_INTERFACE_DESCRIPTOR_LOAD", "InterfaceDescriptorDataOffset"),
    kind(20, "MEDIA_CURBE_LOAD", ""),
    kind(21, "INTERFACE_DESCRIPTOR_DATA", "Offset SamplerStateOffset KernelOffset BindingTableOffset"),
    kind(22, "THREAD_PAYLOAD",
        "HeaderPresent LocalIDXPresent LocalIDYPresent LocalIDZPresent LocalIDFlattenedPresent \
        IndirectPayloadStorage UnusedPerThreadConstantPresent GetLocalIDPresent GetGroupIDPresent \
        GetGlobalOffsetPresent StageInGridOriginPresent StageInGridSizePresent OffsetToSkipPerThreadDataLoad \
        OffsetToSkipSetFFIDGP PassInlineData RTStackIDPresent generateLocalID emitLocalMask walkOrder tileY"),
    kind(23, "EXECUTION_ENVIRONMENT",
        "RequiredWorkGroupSizeX RequiredWorkGroupSizeY RequiredWorkGroupSizeZ LargestCompiledSIMDSize \
        CompiledSubGroupsNumber HasBarriers DisableMidThreadPreemption CompiledSIMD8 CompiledSIMD16 \
        CompiledSIMD32 HasDeviceEnqueue MayAccessUndeclaredResource UsesFencesForReadWriteImages \
        UsesStatelessSpillFill UsesMultiScratchSpaces IsCoherent IsInitializer IsFinalizer \
        SubgroupIndependentForwardProgressRequired CompiledForGreaterThan4GBBuffers NumGRFRequired \
        WorkgroupWalkOrderDims HasGlobalAtomics HasDPAS HasRTCalls NumThreadsRequired StatelessWritesCount \
        IndirectStatelessCount UseBindlessMode HasStackCalls SIMDInfo:8 RequireDisableEUFusion"),
    kind(24, "ALLOCATE_PRIVATE_MEMORY", ""),
    kind(25, "DATA_PARAMETER_STREAM", "DataParameterStreamSize"),
    kind(26, "KERNEL_ARGUMENT_INFO",
        "ArgumentNumber AddressQualifierSize AccessQualifierSize ArgumentNameSize TypeNameSize \
        TypeQualifierSize"),
    kind(27, "KERNEL_ATTRIBUTES_INFO", "AttributesSize"),
    kind(28, "STRING", "Index StringSize"),
    kind(29, "ALLOCATE_PRINTF_SURFACE", ""),
    kind(30, "STATELESS_GLOBAL_MEMORY_OBJECT_KERNEL_ARGUMENT",
        "ArgumentNumber SurfaceStateHeapOffset DataParamOffset DataParamSize LocationIndex LocationIndex2 \
        IsEmulationArgument"),
    kind(31, "STATELESS_CONSTANT_MEMORY_OBJECT_KERNEL_ARGUMENT",
        "ArgumentNumber SurfaceStateHeapOffset DataParamOffset DataParamSize LocationIndex LocationIndex2 \
        IsEmulationArgument"),
    kind(32, "ALLOCATE_STATELESS_SURFACE_WITH_INITIALIZATION", ""),
    kind(33, "ALLOCATE_STATELESS_PRINTF_SURFACE",
        "PrintfSurfaceIndex SurfaceStateHeapOffset DataParamOffset DataParamSize"),
    kind(34, "CB_MAPPING", ""),
    kind(35, "CB2CR_GATHER_TABLE", ""),
    kind(36, "ALLOCATE_STATELESS_EVENT_POOL_SURFACE",
        "EventPoolSurfaceIndex SurfaceStateHeapOffset DataParamOffset DataParamSize"),
    kind(37, "NULL_SURFACE_LOCATION", ""),
    kind(38, "ALLOCATE_STATELESS_PRIVATE_MEMORY",
        "SurfaceStateHeapOffset DataParamOffset DataParamSize PerThreadPrivateMemorySize IsSimtThread"),
    kind(39, "ALLOCATE_CONSTANT_MEMORY_SURFACE_WITH_INITIALIZATION", ""),
    kind(40, "ALLOCATE_GLOBAL_MEMORY_SURFACE_WITH_INITIALIZATION", ""),
    kind(41, "ALLOCATE_GLOBAL_MEMORY_SURFACE_PROGRAM_BINARY_INFO", "Type GlobalBufferIndex InlineDataSize"),
    kind(42, "ALLOCATE_CONSTANT_MEMORY_SURFACE_PROGRAM_BINARY_INFO", "ConstantBufferIndex InlineDataSize"),
    kind(43, "ALLOCATE_STATELESS_GLOBAL_MEMORY_SURFACE_WITH_INITIALIZATION",
        "GlobalBufferIndex SurfaceStateHeapOffset DataParamOffset DataParamSize"),
    kind(44, "ALLOCATE_STATELESS_CONSTANT_MEMORY_SURFACE_WITH_INITIALIZATION",
        "ConstantBufferIndex SurfaceStateHeapOffset DataParamOffset DataParamSize"),
    kind(45, "ALLOCATE_STATELESS_DEFAULT_DEVICE_QUEUE_SURFACE", "SurfaceStateHeapOffset DataParamOffset DataParamSize"),
    kind(46, "STATELESS_DEVICE_QUEUE_KERNEL_ARGUMENT",
        "ArgumentNumber SurfaceStateHeapOffset DataParamOffset DataParamSize LocationIndex LocationIndex2 \
        IsEmulationArgument"),
    kind(47, "GLOBAL_POINTER_PROGRAM_BINARY_INFO", "GlobalBufferIndex GlobalPointerOffset:8 BufferType BufferIndex"),
    kind(48, "CONSTANT_POINTER_PROGRAM_BINARY_INFO",
        "ConstantBufferIndex ConstantPointerOffset:8 BufferType BufferIndex"),
    kind(49, "CONSTRUCTOR_DESTRUCTOR_KERNEL_PROGRAM_BINARY_INFO", ""),
    kind(50, "INLINE_VME_SAMPLER_INFO", ""),
    kind(51, "GTPIN_FREE_GRF_INFO", "BufferSize"),
    kind(52, "GTPIN_INFO", ""),
    kind(53, "PROGRAM_SYMBOL_TABLE", "NumEntries"),
    kind(54, "PROGRAM_RELOCATION_TABLE", "NumEntries"),
    kind(55, "MEDIA_VFE_STATE_SLOT1", "ScratchSpaceOffset PerThreadScratchSpace"),
    kind(56, "ALLOCATE_SYNC_BUFFER", "SurfaceStateHeapOffset DataParamOffset DataParamSize"),
    kind(57, "GLOBAL_HOST_ACCESS_TABLE", "NumEntries"),
    kind(58, "ALLOCATE_RT_GLOBAL_BUFFER", "SurfaceStateHeapOffset DataParamOffset DataParamSize"),
];

/// What a data parameter holds, by its `Type`.
pub const PARAMETER_TYPES: &str = "\
    UNKNOWN KERNEL_ARGUMENT LOCAL_WORK_SIZE GLOBAL_WORK_SIZE NUM_WORK_GROUPS WORK_DIMENSIONS LOCAL_ID EXECUTION_MASK \
    SUM_OF_LOCAL_MEMORY_OBJECT_ARGUMENT_SIZES IMAGE_WIDTH IMAGE_HEIGHT IMAGE_DEPTH IMAGE_CHANNEL_DATA_TYPE \
    IMAGE_CHANNEL_ORDER SAMPLER_ADDRESS_MODE SAMPLER_NORMALIZED_COORDS GLOBAL_WORK_OFFSET NUM_HARDWARE_THREADS \
    IMAGE_ARRAY_SIZE PRINTF_SURFACE_SIZE IMAGE_NUM_SAMPLES SAMPLER_COORDINATE_SNAP_WA_REQUIRED PARENT_EVENT \
    VME_MB_BLOCK_TYPE VME_SUBPIXEL_MODE VME_SAD_ADJUST_MODE VME_SEARCH_PATH_TYPE IMAGE_NUM_MIP_LEVELS \
    ENQUEUED_LOCAL_WORK_SIZE MAX_WORKGROUP_SIZE PREFERRED_WORKGROUP_MULTIPLE \
    LOCAL_MEMORY_STATELESS_WINDOW_START_ADDRESS LOCAL_MEMORY_STATELESS_WINDOW_SIZE PRIVATE_MEMORY_STATELESS_SIZE \
    SIMD_SIZE OBJECT_ID VME_IMAGE_TYPE VME_MB_SKIP_BLOCK_TYPE CHILD_BLOCK_SIMD_SIZE IMAGE_SRGB_CHANNEL_ORDER \
    STAGE_IN_GRID_ORIGIN STAGE_IN_GRID_SIZE BUFFER_OFFSET BUFFER_STATEFUL FLAT_IMAGE_BASEOFFSET FLAT_IMAGE_WIDTH \
    FLAT_IMAGE_HEIGHT FLAT_IMAGE_PITCH RT_STACK_ID IMPL_ARG_BUFFER LOCAL_ID_BUFFER";
