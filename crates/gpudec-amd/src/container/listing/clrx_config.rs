//! A kernel's `.config` or `.hsaconfig`.

use gpudec_ir::Handle;
use gpudec_ir::{Param, ParamKind, Qualifiers, Space};

use super::clrx_format::ClrxFormat;
use crate::bindings::{Bindings, Bound, Table};
use crate::container::metadata::{KernelMetadata, MOST_ARGUMENT_BYTES};
use crate::container::{amdcl2, arguments, gallium};
use crate::isa::parse_number;
use crate::lift::abi::USER_REGISTERS;
use crate::program::{Argument, Kernel, Role};

/// The bits of `user_registers` that each switch of `.config` stands for. The scratch descriptor is always there.
const FEATURES: [(&str, u16); 4] =
    [(".useargs", 0b1000), (".usesetup", 0b1010), (".useenqueue", 0b10_1010), (".usegeneric", 0b10_1110)];
/// The switches of `.hsaconfig`, in the order of those bits.
const SWITCHES: [&str; 7] = [
    ".use_private_segment_buffer",
    ".use_dispatch_ptr",
    ".use_queue_ptr",
    ".use_kernarg_segment_ptr",
    ".use_dispatch_id",
    ".use_flat_scratch_init",
    ".use_private_segment_size",
];

/// Denormal halves and doubles, and no denormal floats.
const USUAL_FLOAT_MODE: u32 = 0xc0;
const DX10_CLAMP: u32 = 1 << 21;

/// Settings that the decompiled code does not depend on, or that the resource words repeat.
const IGNORED: &str = ".priority .debugmode .privmode .exceptions .gdssize .sampler .vectypehint \
    .work_group_size_hint .userdatanum .codeversion .machine .kernel_code_entry_offset .kernel_code_prefetch_offset \
    .kernel_code_prefetch_size .max_scratch_backing_memory .private_elem_size .use_ptr64 .use_ordered_append_gds \
    .use_debug_enabled .use_xnack_enabled .kernarg_segment_size .workgroup_fbarrier_count .wavefront_sgpr_count \
    .workitem_vgpr_count .reserved_vgprs .reserved_sgprs .debug_wavefront_private_segment_offset_sgpr \
    .debug_private_segment_buffer_sgpr .kernarg_segment_align .group_segment_align .private_segment_align \
    .call_convention .runtime_loader_kernel_symbol .gds_segment_size";

/// The numbers after a directive.
fn numbers(text: &str) -> Result<Vec<u32>, String> {
    let number = |word: &str| parse_number(&word.to_ascii_lowercase()).and_then(|number| u32::try_from(number).ok());
    text.split(',').map(|word| number(word).ok_or_else(|| format!("`{}` is not a number", word.trim()))).collect()
}

pub(super) struct Config {
    format: ClrxFormat,
    kernel: Kernel,
    float_mode: u32,
    /// The arguments of an HSA kernel.
    metadata: KernelMetadata,
    /// For Catalyst: the user data, each argument's place in its table where that is given, the constant samplers, and
    /// the place before the first buffer's.
    bindings: Bindings,
    slots: Vec<Option<u32>>,
    samplers: Vec<u32>,
    last_buffer: u32,
}

impl Config {
    pub fn new(format: ClrxFormat, is_hsa: bool, has_long_pointers: bool) -> Config {
        let mut kernel = Kernel::default();
        kernel.setup.user_registers = (format == ClrxFormat::Amdcl2 && !is_hsa).into();
        // Catalyst's binaries have no word for it.
        kernel.setup.resources[0] = if format == ClrxFormat::Catalyst { DX10_CLAMP } else { 0 };
        let bindings = Bindings { has_long_pointers, ..Bindings::default() };
        Config {
            format,
            kernel,
            float_mode: USUAL_FLOAT_MODE,
            metadata: KernelMetadata::default(),
            bindings,
            slots: Vec::new(),
            samplers: Vec::new(),
            last_buffer: 11,
        }
    }

    /// The error is the cause.
    pub fn set(&mut self, directive: &str, rest: &str) -> Result<(), String> {
        let number = || Ok::<u32, String>(numbers(rest)?[0]);
        let setup = &mut self.kernel.setup;
        match directive {
            ".arg" if self.format == ClrxFormat::Gallium => {
                let described = gallium_argument(&rest.to_ascii_lowercase())
                    .ok_or_else(|| format!("the argument `{rest}` is not understood"))?;
                gallium::add_argument(&mut self.kernel, described);
            }
            ".userdata" => {
                let (class, rest) = rest.split_once(',').unwrap_or((rest, ""));
                let &[slot, first, _] = numbers(rest)?.as_slice() else {
                    return Err("user data takes a class and three numbers".to_owned());
                };
                self.bindings.add_user_data(|_, name| class.trim().eq_ignore_ascii_case(name), slot, first);
            }
            ".sampler" if self.format == ClrxFormat::Catalyst => self.samplers.extend(numbers(rest)?),
            ".uavid" => self.last_buffer = number()?,
            ".printfid" => self.bindings.print_slot = Some(number()?),
            ".hwlocal" => setup.local_bytes = number()?,
            ".userdatanum" if self.format == ClrxFormat::Gallium => setup.resources[1] |= (number()? & 31) << 1,
            ".arg" => return self.argument(rest).ok_or_else(|| format!("the argument `{rest}` is not understood")),
            ".dims" => {
                let (groups, items) = rest.split_once(',').unwrap_or((rest, rest));
                let items = axes(items).checked_ilog2().unwrap_or(0);
                setup.resources[1] |= axes(groups) << 7 | items << 11;
            }
            ".cws" | ".reqd_work_group_size" => {
                let sizes = numbers(rest)?;
                self.kernel.group_size =
                    Some([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1))).filter(|size| !size.contains(&0));
            }
            ".pgmrsrc1" => setup.resources[0] |= number()?,
            ".pgmrsrc2" => setup.resources[1] |= number()?,
            ".floatmode" => self.float_mode = number()? & 0xff,
            ".dx10clamp" => setup.resources[0] |= DX10_CLAMP,
            ".ieeemode" => setup.resources[0] |= 1 << 23,
            ".tgsize" => setup.resources[1] |= 1 << 10,
            ".sgprsnum" => setup.scalar_registers = number()?,
            ".vgprsnum" => setup.vector_registers = number()?,
            ".localsize" | ".workgroup_group_segment_size" => setup.local_bytes = setup.local_bytes.max(number()?),
            ".scratchbuffer" | ".workitem_private_segment_size" => {
                setup.private_bytes = setup.private_bytes.max(number()?);
                setup.resources[1] |= u32::from(setup.private_bytes > 0);
            }
            ".wavefront_size" => setup.is_wave32 = number()? == 32,
            ".use_wave32" => setup.is_wave32 = true,
            ".max_flat_work_group_size" => self.kernel.max_group_items = Some(number()?).filter(|&items| items > 0),
            ".use_dynamic_call_stack" => setup.has_dynamic_stack = true,
            ".use_grid_workgroup_count" => setup.user_registers |= (axes(rest) as u16) << SWITCHES.len(),
            _ => {
                let switch = SWITCHES.iter().position(|&name| name == directive).map(|bit| 1 << bit);
                let bits = switch.or(FEATURES.iter().find(|feature| feature.0 == directive).map(|feature| feature.1));
                let ignored = (self.format != ClrxFormat::Amdcl2
                    || IGNORED.split_whitespace().any(|name| name == directive))
                .then_some(0);
                setup.user_registers |=
                    bits.or(ignored).ok_or_else(|| format!("the setting `{directive}` is not known"))?;
            }
        }
        Ok(())
    }

    /// `NAME, "TYPE NAME", TYPE`, then a size for a struct, then a space and qualifiers for a pointer.
    fn argument(&mut self, text: &str) -> Option<()> {
        let (name, rest) = text.split_once(',')?;
        let quoted = rest.trim().strip_prefix('"').and_then(|rest| rest.split_once('"'));
        let rest = quoted.map_or(rest, |(_, rest)| rest).to_ascii_lowercase();
        let words: Vec<&str> = rest.split([',', ' ', '\t']).filter(|word| !word.is_empty()).collect();
        if self.format == ClrxFormat::Rocm {
            return self.metadata.add_listed(name.trim(), quoted.map_or("", |quoted| quoted.0), &words);
        }
        let (&stored, has) = (words.first()?, |word: &str| words.contains(&word));
        let type_name = quoted.map_or(stored, |(type_name, _)| type_name);
        let kind = if let Some(pointee) = stored.strip_suffix('*') {
            let space =
                [Space::Global, Space::Constant, Space::Local].into_iter().find(|space| has(&space.to_string()))?;
            let qualifiers =
                Qualifiers { constant: has("const"), volatile: has("volatile"), restrict: has("restrict") };
            let pointee = arguments::element(type_name.trim_end_matches('*')).or(arguments::element(pointee));
            ParamKind::Pointer { space, pointee, qualifiers }
        } else if stored == "structure" {
            arguments::by_value(Some(type_name), words.get(1)?.parse().ok()?)
        } else if ["image", "sampler", "queue", "pipe", "clkevent", "counter"]
            .iter()
            .any(|handle| stored.starts_with(handle))
        {
            arguments::handle(Some(type_name), has("write_only") || has("wronly"))
        } else {
            let stored = arguments::element(stored)?;
            ParamKind::Value(
                arguments::element(type_name).filter(|declared| declared.stride() == stored.stride()).unwrap_or(stored),
            )
        };
        if self.format != ClrxFormat::Catalyst {
            amdcl2::add_argument(&mut self.kernel, name.trim(), type_name, kind);
            return Some(());
        }
        // A constant pointer has the size of its memory before its place.
        let is_constant = matches!(kind, ParamKind::Pointer { space: Space::Constant, .. });
        let given = words[1..]
            .iter()
            .filter_map(|word| parse_number(word))
            .skip(usize::from(is_constant) + usize::from(stored.starts_with("structure")));
        self.slots.push(given.last().map(|slot| slot as u32));
        let size = match kind {
            ParamKind::Value(element) => element.stride(),
            ParamKind::Struct { size, .. } => size.min(MOST_ARGUMENT_BYTES),
            ParamKind::Pointer { space, .. } if space != Space::Local && self.bindings.has_long_pointers => 8,
            ParamKind::Handle(Handle::Image { .. }) => 32,
            _ => 4,
        };
        let offset = self
            .kernel
            .arguments
            .last()
            .map_or(0, |last| last.offset + last.size)
            .next_multiple_of(16)
            .min(MOST_ARGUMENT_BYTES);
        let role = Role::Explicit {
            param: Param { name: Some(name.trim().to_owned()), kind },
            type_name: Some(type_name.to_owned()),
        };
        self.kernel.arguments.push(Argument { offset, size, role });
        Some(())
    }

    /// An argument without a place of its own takes the next one in its table.
    fn catalyst_bindings(&self) -> Bindings {
        let (mut bindings, mut next) = (self.bindings.clone(), [self.last_buffer.saturating_add(1), 0, 0, 0]);
        for ((argument, given), index) in self.kernel.arguments.iter().zip(&self.slots).zip(0..) {
            let Role::Explicit { param, .. } = &argument.role else { continue };
            let (counter, table, bound) = match param.kind {
                ParamKind::Pointer { space: Space::Global | Space::Constant, .. } => {
                    (0, Table::Buffers, Bound::Buffer(index))
                }
                ParamKind::Handle(Handle::Image { is_written: true, .. }) => (1, Table::Buffers, Bound::Handle(index)),
                ParamKind::Handle(Handle::Image { .. }) => (2, Table::Resources, Bound::Handle(index)),
                ParamKind::Handle(Handle::Sampler) => (3, Table::Samplers, Bound::Handle(index)),
                _ => continue,
            };
            let slot = given.unwrap_or(next[counter]);
            next[counter] = slot.saturating_add(1);
            bindings.bound.push((table, slot, bound));
        }
        let constants = self
            .samplers
            .iter()
            .zip(0..)
            .map(|(&flags, index)| (Table::Samplers, next[3].saturating_add(index), Bound::Sampler(flags)));
        bindings.bound.extend(constants);
        bindings
    }

    pub fn finish(&self) -> Kernel {
        let mut kernel = self.kernel.clone();
        kernel.setup.resources[0] |= self.float_mode << 12;
        match self.format {
            ClrxFormat::Rocm => {
                kernel = Kernel {
                    group_size: kernel.group_size,
                    max_group_items: kernel.max_group_items,
                    ..self.metadata.kernel(kernel.setup)
                }
            }
            ClrxFormat::Catalyst => kernel.bindings = Some(self.catalyst_bindings()),
            ClrxFormat::Gallium if kernel.setup.user_registers == 0 => gallium::use_first_convention(&mut kernel),
            ClrxFormat::Gallium | ClrxFormat::Amdcl2 | ClrxFormat::Raw => {}
        }
        let enabled = USER_REGISTERS.iter().zip(0..).filter(|&(_, bit)| kernel.setup.user_registers >> bit & 1 == 1);
        let count: u32 = enabled.map(|((_, registers), _)| u32::from(*registers)).sum();
        if kernel.setup.resources[1] >> 1 & 31 == 0 {
            kernel.setup.resources[1] |= count << 1;
        }
        kernel
    }
}

/// A bit for each of `x`, `y` and `z` in the text.
fn axes(text: &str) -> u32 {
    "xyz".chars().zip(0..).filter(|&(axis, _)| text.to_ascii_lowercase().contains(axis)).map(|(_, bit)| 1 << bit).sum()
}

/// `TYPE, SIZE, SIZE ON THE GPU, ALIGNMENT, EXTENSION, MEANING`, of which the last four may be left out.
fn gallium_argument(text: &str) -> Option<[u32; 4]> {
    const TYPES: &str = "scalar constant global local image2d_rd image2d_wr image3d_rd image3d_wr sampler";
    const MEANINGS: &str = "general griddim gridoffset imgsize imgformat";
    let words: Vec<&str> = text.split(',').map(str::trim).collect();
    let position =
        |names: &str, word: &str| names.split(' ').position(|name| word.starts_with(name)).map(|index| index as u32);
    let number = |index: usize| words.get(index).and_then(|word| u32::try_from(parse_number(word)?).ok());
    let size = number(2).or(number(1)?.checked_next_multiple_of(4))?;
    let meaning = words.get(5).map_or(Some(0), |word| position(MEANINGS, word))?;
    Some([position(TYPES, words[0])?, size, number(3).or(size.checked_next_power_of_two())?, meaning])
}
