//! The names that a variable must not have.

use std::sync::LazyLock;

use gpudec_ir::{Geometry, Math};
use rustc_hash::FxHashSet;

const KEYWORDS: &str = "asm auto bool break case const constant continue default do else enum extern false for generic \
    global goto if inline kernel local pipe private read_only read_write register restrict return signed sizeof static \
    struct switch true typedef typeof union unsigned vec_step void volatile while write_only size_t ptrdiff_t intptr_t \
    uintptr_t sampler_t event_t queue_t __kernel __global __local __constant __private __generic __attribute__ NULL";

/// The built-ins that the output may use, and which a variable would therefore hide.
const BUILT_INS: &str = "abs add_sat barrier bitselect clamp clz \
    isnan isunordered max mem_fence min mul_hi popcount printf rotate sub_sat \
    upsample get_global_id get_global_offset get_global_size get_group_id get_local_id \
    get_local_size get_enqueued_local_size get_num_groups get_work_dim INFINITY NAN FLT_MAX FLT_MIN DBL_MAX DBL_MIN INT_MIN LONG_MIN CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE";

const ATOMICS: &str = "add sub inc dec and or xor min max xchg cmpxchg";
const NUMBERS: &str = "char uchar short ushort int uint long ulong half float double";

static WORDS: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
    let words = |list: &'static str| list.split(' ');
    let with_lanes =
        |list| words(list).flat_map(|word| ["", "2", "3", "4", "8", "16"].map(|lanes| format!("{word}{lanes}")));
    let of_types = with_lanes(NUMBERS)
        .flat_map(|ty| [format!("as_{ty}"), format!("convert_{ty}"), format!("convert_{ty}_sat"), ty]);
    let atomics = words(ATOMICS).flat_map(|op| [format!("atomic_{op}"), format!("atom_{op}")]);
    let plain = words(KEYWORDS).chain(words(BUILT_INS)).map(str::to_owned);
    plain.chain(of_types).chain(atomics).chain(with_lanes("vload vstore vload_half vstore_half")).collect()
});

pub fn is_reserved(name: &str) -> bool {
    WORDS.contains(name)
        || name.parse::<Math>().is_ok()
        || name.parse::<Geometry>().is_ok()
        || name.starts_with("image") && name.ends_with("_t")
        || ["unsupported_", "M_", "read_image", "write_image", "get_image_"]
            .iter()
            .any(|prefix| name.starts_with(prefix))
}
