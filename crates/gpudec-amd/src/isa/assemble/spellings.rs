//! The ways in which tools, and versions of LLVM, spell an instruction.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::words::Word;
use crate::isa::formats::Form;
use crate::isa::row::Row;
use crate::isa::{Isa, tables};

const SUFFIXES: [(Form, &str); 5] = [
    (Form::LongDpp, "_e64_dpp"),
    (Form::Short, "_e32"),
    (Form::Long, "_e64"),
    (Form::Sdwa, "_sdwa"),
    (Form::Dpp, "_dpp"),
];
/// The words by which CLRX asks for an encoding.
const FORM_WORDS: [(Form, &str); 3] = [(Form::Long, "vop3"), (Form::Sdwa, "sdwa"), (Form::Dpp, "dpp")];
/// Parts of other mnemonics, and LLVM 22's for the same.
const SPELLINGS: &[(&str, &str)] = &[
    ("_lg_i", "_ne_i"),
    ("_lg_u", "_ne_u"),
    ("v_mul_lo_i32", "v_mul_lo_u32"),
    ("_t_f", "_tru_f"),
    ("_tru_f", "_t_f"),
    ("_tru_", "_t_"),
    ("s_inst_prefetch", "s_set_inst_prefetch_distance"),
    ("s_waitcnt_depctr", "s_wait_alu"),
    ("decptr", "depctr"),
    ("v_mqsad_u8", "v_mqsad_pk_u16_u8"),
    ("wbinvl1_sc", "wbinvl1_vol"),
    ("v_accvgpr_read", "v_accvgpr_read_b32"),
    ("v_accvgpr_write", "v_accvgpr_write_b32"),
    ("v_cvt_pkrtz_", "v_cvt_pk_rtz_"),
    ("v_add_u32", "v_add_nc_u32"),
    ("v_sub_u32", "v_sub_nc_u32"),
    ("v_subrev_u32", "v_subrev_nc_u32"),
    ("exp", "export"),
];

static ROWS: LazyLock<FxHashMap<&str, Vec<&Row>>> = LazyLock::new(|| {
    let mut rows: FxHashMap<&str, Vec<&Row>> = FxHashMap::default();
    tables::rows().for_each(|row| rows.entry(row.name()).or_default().push(row));
    rows
});

pub(super) fn is_mnemonic(word: &str) -> bool {
    let name = SUFFIXES.iter().find_map(|suffix| word.strip_suffix(suffix.1)).unwrap_or(word);
    // The words `exp` and `export` are too common.
    name.contains('_') && ROWS.contains_key(name)
}

/// The rows that a mnemonic may mean, and the form that it or one of the words asks for. That word is removed.
pub(super) fn rows(isa: Isa, mnemonic: &str, words: &mut Vec<Word>) -> (Vec<&'static Row>, Option<Form>) {
    let suffixed = SUFFIXES.iter().find_map(|&(form, suffix)| Some((mnemonic.strip_suffix(suffix)?, Some(form))));
    let (name, mut form) = suffixed.unwrap_or((mnemonic, None));
    words.retain(|word| {
        FORM_WORDS.iter().find(|entry| entry.1 == word.text).inspect(|entry| form = Some(entry.0)).is_none()
    });
    // CLRX shows the unused field for the part of a comparison's result.
    words.retain(|word| !(name.starts_with("v_cmp") && word.text.starts_with("dst_")));

    let find = |name: &str| {
        let rows: Vec<&Row> = ROWS.get(name)?.iter().copied().filter(|row| row.opcode(isa).is_some()).collect();
        (!rows.is_empty()).then_some(rows)
    };
    let respelled = || SPELLINGS.iter().find_map(|(theirs, ours)| find(&name.replace(theirs, ours)));
    (find(name).or_else(respelled).unwrap_or_default(), form)
}
