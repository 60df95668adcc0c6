//! The names that a variable must not have.

const KEYWORDS: &str = "asm auto bool break case const constant continue default do else enum extern false for generic \
    global goto if inline kernel local pipe private read_only read_write register restrict return signed sizeof static \
    struct switch true typedef typeof union unsigned vec_step void volatile while write_only size_t ptrdiff_t intptr_t \
    uintptr_t sampler_t event_t queue_t __kernel __global __local __constant __private __generic __attribute__ NULL";

/// The built-ins that the output may use, and which a variable would therefore hide.
const BUILT_INS: &str = "abs add_sat barrier ceil clz copysign cospi exp2 fabs float_to_half floor fma fmax fmin \
    half_to_float ilogb isnan isunordered ldexp log2 max mem_fence min mul_hi popcount rint rotate rsqrt sinpi sqrt sub_sat \
    trunc upsample vload_half vstore_half get_global_id get_global_offset get_global_size get_group_id get_local_id \
    get_local_size get_num_groups get_work_dim INFINITY NAN CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE";

const ATOMICS: &str = "add sub inc dec and or xor min max xchg cmpxchg";
const NUMBERS: &str = "char uchar short ushort int uint long ulong half float double";

pub fn is_reserved(name: &str) -> bool {
    let is_in = |words: &str, word: &str| words.split(' ').any(|listed| listed == word);
    let without_lanes = |name: &'_ str| {
        ["2", "3", "4", "8", "16"].iter().find_map(|lanes| name.strip_suffix(lanes).map(str::len)).unwrap_or(name.len())
    };
    let is_type = |name: &str| is_in(NUMBERS, &name[..without_lanes(name)]);
    is_in(KEYWORDS, name)
        || is_in(BUILT_INS, name)
        || is_type(name)
        || is_in("vload vstore", &name[..without_lanes(name)])
        || name
            .strip_prefix("as_")
            .or(name.strip_prefix("convert_"))
            .is_some_and(|rest| is_type(rest.trim_end_matches("_sat")))
        || name.strip_prefix("atomic_").or(name.strip_prefix("atom_")).is_some_and(|rest| is_in(ATOMICS, rest))
        || name.starts_with("image") && name.ends_with("_t")
        || name.starts_with("unsupported_")
}
