//! Each statement knows all the instructions that it comes from, and no others.

mod support;

use gpudec::{DecompileOptions, ReadOptions};
use support::{decompile, sample};

/// Those of the statement that has these words.
fn instructions(name: &str, words: &str) -> Vec<String> {
    let (bytes, mut options) = (sample(name), DecompileOptions::default());
    options.source_map = true;
    let contents = gpudec::read(&bytes, &ReadOptions::default()).unwrap();
    let decompiled = contents.programs[0].decompile(&options).unwrap();
    assert_eq!(decompiled.source, decompile(&bytes));
    let line = decompiled.source.lines().position(|line| line.contains(words)).unwrap();
    let statement = decompiled.statements.iter().find(|own| own.lines.contains(&line)).unwrap();
    let listing = contents.programs[0].disassemble(None).unwrap().next().unwrap();
    let text = |&address: &u64| listing.instructions().find(|own| own.address() == address).unwrap().text().to_owned();
    statement.addresses.iter().map(text).collect()
}

#[test]
fn a_call_has_the_instructions_of_the_body_that_it_replaces() {
    let [sum, pull] = ["sum = fma(", "pull[gid] ="].map(|words| instructions("gravity.hsaco", words));
    let has = |all: &[String], mnemonic: &str| all.iter().any(|own| own.starts_with(mnemonic));
    assert!(
        pull[0].starts_with("global_store_b128") && has(&pull, "v_rsq_f32") && !has(&pull, "v_exp_f32"),
        "{pull:#?}"
    );
    assert!(has(&sum, "v_exp_f32") && has(&sum, "v_rndne_f32") && !has(&sum, "v_rsq_f32"), "{sum:#?}");
    assert!(pull.iter().any(|own| own.starts_with("v_add_co_u32 v4")), "its address: {pull:#?}");
    // These take the sum, and choose among the ways of `normalize`.
    for mnemonic in ["v_cmp_eq_f32", "v_cmpx_eq_f32"] {
        assert!(has(&pull, mnemonic) && !has(&sum, mnemonic), "{mnemonic}: {sum:#?} {pull:#?}");
    }
}

#[test]
fn a_loop_has_the_instructions_of_the_counter_that_it_replaces() {
    let all = instructions("gravity.hsaco", "for (");
    assert!(all.iter().any(|own| own == "s_add_i32 s4, s4, -1"), "{all:#?}");
}

#[test]
fn a_shader_statement_has_the_steps_of_its_functions() {
    for (profile, root, dot) in [("ps_5_0", "rsq", "dp3"), ("ps_6_0", "unary.f32(i32 25", "dot3.f32")] {
        let all = instructions(&format!("shaders/lit.{profile}.cso"), "direction = ");
        let count = |words: &str| all.iter().filter(|own| own.contains(words)).count();
        // The product that takes the result belongs to another statement. FXC also has one for each row of the matrix.
        assert_eq!([count(root), count(dot)], [1, if dot == "dp3" { 4 } else { 1 }], "{all:#?}");
    }
}
