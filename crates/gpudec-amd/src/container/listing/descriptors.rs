//! The blocks of settings from which an assembler makes a kernel descriptor, or the header before a kernel.

use crate::isa::sets::{Isa, RDNA, UNIFIED_REGISTERS};
use crate::lift::abi::USER_REGISTERS;

/// Each setting that matters here, with its first bit in the structure, its width and its default.
type SettingFields = &'static [(&'static str, usize, u32, u64)];

const RESOURCES: usize = 48 * 8;
const FLAGS: usize = 52 * 8;
const PROPERTIES: usize = 56 * 8;

const DESCRIPTOR: SettingFields = &[
    ("group_segment_fixed_size", 0, 32, 0),
    ("private_segment_fixed_size", 32, 32, 0),
    ("float_round_mode_32", RESOURCES + 12, 2, 0),
    ("float_round_mode_16_64", RESOURCES + 14, 2, 0),
    ("float_denorm_mode_32", RESOURCES + 16, 2, 0),
    ("float_denorm_mode_16_64", RESOURCES + 18, 2, 3),
    ("dx10_clamp", RESOURCES + 21, 1, 1),
    ("ieee_mode", RESOURCES + 23, 1, 1),
    ("fp16_overflow", RESOURCES + 26, 1, 0),
    ("system_sgpr_private_segment_wavefront_offset", FLAGS, 1, 0),
    ("enable_private_segment", FLAGS, 1, 0),
    ("user_sgpr_count", FLAGS + 1, 5, 0),
    ("system_sgpr_workgroup_id_x", FLAGS + 7, 1, 1),
    ("system_sgpr_workgroup_id_y", FLAGS + 8, 1, 0),
    ("system_sgpr_workgroup_id_z", FLAGS + 9, 1, 0),
    ("system_sgpr_workgroup_info", FLAGS + 10, 1, 0),
    ("system_vgpr_workitem_id", FLAGS + 11, 2, 0),
    ("user_sgpr_private_segment_buffer", PROPERTIES, 1, 0),
    ("user_sgpr_dispatch_ptr", PROPERTIES + 1, 1, 0),
    ("user_sgpr_queue_ptr", PROPERTIES + 2, 1, 0),
    ("user_sgpr_kernarg_segment_ptr", PROPERTIES + 3, 1, 0),
    ("user_sgpr_dispatch_id", PROPERTIES + 4, 1, 0),
    ("user_sgpr_flat_scratch_init", PROPERTIES + 5, 1, 0),
    ("user_sgpr_private_segment_size", PROPERTIES + 6, 1, 0),
    ("wavefront_size32", PROPERTIES + 10, 1, 1),
    ("uses_dynamic_stack", PROPERTIES + 11, 1, 0),
    ("user_sgpr_kernarg_preload_length", PROPERTIES + 16, 7, 0),
    ("user_sgpr_kernarg_preload_offset", PROPERTIES + 23, 9, 0),
];

const HEADER: SettingFields = &[
    ("kernel_code_entry_byte_offset", 16 * 8, 32, 256),
    ("granulated_workitem_vgpr_count", RESOURCES, 6, 0),
    ("float_mode", RESOURCES + 12, 8, 0),
    ("enable_dx10_clamp", RESOURCES + 21, 1, 0),
    ("enable_ieee_mode", RESOURCES + 23, 1, 0),
    ("enable_sgpr_private_segment_wave_byte_offset", FLAGS, 1, 0),
    ("user_sgpr_count", FLAGS + 1, 5, 0),
    ("enable_sgpr_workgroup_id_x", FLAGS + 7, 1, 0),
    ("enable_sgpr_workgroup_id_y", FLAGS + 8, 1, 0),
    ("enable_sgpr_workgroup_id_z", FLAGS + 9, 1, 0),
    ("enable_sgpr_workgroup_info", FLAGS + 10, 1, 0),
    ("enable_vgpr_workitem_id", FLAGS + 11, 2, 0),
    ("enable_sgpr_private_segment_buffer", PROPERTIES, 1, 0),
    ("enable_sgpr_dispatch_ptr", PROPERTIES + 1, 1, 0),
    ("enable_sgpr_queue_ptr", PROPERTIES + 2, 1, 0),
    ("enable_sgpr_kernarg_segment_ptr", PROPERTIES + 3, 1, 0),
    ("enable_sgpr_dispatch_id", PROPERTIES + 4, 1, 0),
    ("enable_sgpr_flat_scratch_init", PROPERTIES + 5, 1, 0),
    ("enable_sgpr_private_segment_size", PROPERTIES + 6, 1, 0),
    ("enable_sgpr_grid_workgroup_count_x", PROPERTIES + 7, 1, 0),
    ("enable_sgpr_grid_workgroup_count_y", PROPERTIES + 8, 1, 0),
    ("enable_sgpr_grid_workgroup_count_z", PROPERTIES + 9, 1, 0),
    ("enable_wavefront_size32", PROPERTIES + 10, 1, 0),
    ("is_dynamic_callstack", PROPERTIES + 20, 1, 0),
    ("workitem_private_segment_byte_size", 60 * 8, 32, 0),
    ("workgroup_group_segment_byte_size", 64 * 8, 32, 0),
    ("wavefront_sgpr_count", 84 * 8, 16, 0),
    ("workitem_vgpr_count", 86 * 8, 16, 0),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Structure {
    Descriptor,
    Header,
}

fn put(bytes: &mut [u8], first: usize, width: u32, value: u64) {
    (0..width as usize).for_each(|bit| bytes[(first + bit) / 8] |= ((value >> bit & 1) as u8) << ((first + bit) % 8));
}

impl Structure {
    pub fn size(self) -> usize {
        if self == Structure::Descriptor { 64 } else { 256 }
    }

    /// `setting` gives `None` for one that is not there, and `Some(None)` for one whose value is not known. The error
    /// is the name of such a one.
    pub fn build(
        self,
        isa: Isa,
        setting: &mut dyn FnMut(&str) -> Option<Option<u64>>,
    ) -> Result<Vec<u8>, &'static str> {
        let mut bytes = vec![0; self.size()];
        for &(name, first, width, default) in if self == Structure::Descriptor { DESCRIPTOR } else { HEADER } {
            // What a kernel needs of the stack is open until the functions that it calls are linked.
            let is_open = name.contains("private_segment") && !name.starts_with("user") || name.contains("dynamic");
            put(
                &mut bytes,
                first,
                width,
                setting(name).map_or(Ok(default), |value| value.or(is_open.then_some(1)).ok_or(name))?,
            );
        }
        if self == Structure::Descriptor {
            let mut number = |name: &str| setting(name).flatten();
            let granule =
                if isa.is(UNIFIED_REGISTERS) || isa.is(RDNA) && number("wavefront_size32") != Some(0) { 8 } else { 4 };
            put(&mut bytes, RESOURCES, 6, number("next_free_vgpr").unwrap_or(256).max(1).div_ceil(granule) - 1);
            put(&mut bytes, RESOURCES + 6, 4, number("next_free_sgpr").unwrap_or(104).max(1).div_ceil(8) - 1);
            let enabled = USER_REGISTERS.iter().zip(0..7).filter(|(_, bit)| bytes[PROPERTIES / 8] >> bit & 1 == 1);
            let implied = enabled.map(|((_, count), _)| u64::from(*count)).sum::<u64>()
                + number("user_sgpr_kernarg_preload_length").unwrap_or(0) % 128;
            put(&mut bytes, FLAGS + 1, 5, if number("user_sgpr_count").is_none() { implied } else { 0 });
        }
        Ok(bytes)
    }
}
