//! A fault in the lowering leaves the IR right, and must be found in the tree.

use gpudec_ir::Element;
use gpudec_source::syntax::{Binary, Expr, visit_exprs};

use super::*;

/// Of a kernel that does `instructions` to each `v1` of a buffer, once `plant` has seen each expression of its source.
fn verdict(instructions: &str, mut plant: impl FnMut(&mut Expr)) -> Verdict {
    let listing = format!(
        ".amdcl2\n.gpu Fiji\n.kernel test\n.config\n.dims x\n.cws 64, 1, 1\n.useargs\n.arg data, \"uint*\", uint*, global\n.text
        s_load_dwordx2 s[0:1], s[4:5], 0x0
        v_lshlrev_b32 v2, 2, v0
        v_mov_b32 v3, s1
        v_add_u32 v2, vcc, s0, v2
        v_addc_u32 v3, vcc, 0, v3, vcc
        flat_load_dword v1, v[2:3]
        {instructions}
        flat_store_dword v[2:3], v1
        s_endpgm"
    );
    let program = gpudec_amd::container::read(listing.as_bytes(), None).unwrap();
    let mut all = Vec::new();
    Translation::start(&program, &[&program.functions[0]], &[], &DecompileOptions::default(), &mut |batch| {
        all.extend(batch)
    });
    visit_exprs(&mut all[0].tree.procedure.body, &mut plant);
    verify_kernel(&program, &all[0], &Callees::new(), None, &VerifyOptions::default()).unwrap()
}

fn with_signs(op: Binary) -> impl FnMut(&mut Expr) {
    move |expr| {
        if let Expr::Binary(own, sides) = expr
            && *own == op
        {
            sides.iter_mut().for_each(|side| *side = Expr::cast(Element::INT, side.take()));
        }
    }
}

#[test]
fn a_signed_shift_for_an_unsigned_one_is_found() {
    assert_eq!(verdict("v_lshrrev_b32 v1, 3, v1", |_| {}).agreement, Agreement::Same);
    let planted = verdict("v_lshrrev_b32 v1, 3, v1", with_signs(Binary::Shr));
    assert!(planted.agreement == Agreement::Different && planted.counterexample.is_some(), "{planted:?}");
}

#[test]
fn an_overflow_that_c_leaves_undefined_is_found() {
    assert_eq!(verdict("v_mul_lo_u32 v1, v1, v1", |_| {}).agreement, Agreement::Same);
    let planted = verdict("v_mul_lo_u32 v1, v1, v1", with_signs(Binary::Mul));
    assert!(planted.agreement == Agreement::Different && planted.detail.contains("overflow"), "{planted:?}");
}
