//! What makes the output read like source: each rewrite is found, keeps the meaning, and can be switched off.

mod support;

use gpudec::{DecompileOptions, ReadOptions};
use gpudec_ir::interpret::shader::{Inputs, run};
use gpudec_ir::passes::{Front, Pipeline, simplify};
use gpudec_ir::rules::{Phase, Rules};
use support::{decompile, oracle, sample, sample_path, sample_text};

const BUILDS: [&str; 2] = ["idioms.hsaco", "variants/idioms.gfx600.hsaco"];
const LIBRARY: [&str; 9] = ["sin(", "cos(", "atan2(", "pow(", "exp(", "log(", "tanh(", " sqrt(", "rsqrt("];

fn kernel(bytes: &[u8], name: &str, literal: bool) -> String {
    let mut options = DecompileOptions::default();
    (options.function, options.literal) = (Some(name.to_owned()), literal);
    gpudec::read(bytes, &ReadOptions::default()).unwrap().programs[0].decompile(&options).unwrap().source
}

#[test]
fn output() {
    insta::assert_snapshot!(decompile(&sample(BUILDS[0])));
}

#[test]
fn every_pass_keeps_the_meaning() {
    for name in BUILDS.into_iter().chain(["gravity.hsaco"]) {
        for literal in [false, true] {
            assert!(oracle::check(name, &sample(name), literal, 1) >= 10, "{name}");
        }
    }
}

#[test]
fn both_compilers_give_the_same_idioms() {
    let expected: [(&str, &[&str]); 7] = [
        ("library", &LIBRARY),
        ("unrolled", &["i < 12; i++)"]),
        ("partly_unrolled", &["i < 64; i++)"]),
        ("structs", &["} Particle;", "data[gid].field4++"]),
        ("geometry", &["cross(", "dot("]),
        ("divide", &["out[gid] = in[gid] / arg2;"]),
        ("rows", &["shared[8][9]"]),
    ];
    for (build, (name, parts)) in BUILDS.into_iter().flat_map(|build| expected.map(|case| (build, case))) {
        let [plain, literal] = [false, true].map(|literal| kernel(&sample(build), name, literal));
        assert!(parts.iter().all(|part| plain.contains(part)), "{build}: {plain}");
        assert!(!literal.contains(parts[0]), "{build}: {literal}");
    }
}

#[test]
fn a_body_with_another_constant_is_no_call() {
    let constants = [
        ("sin(", 0.00833172f32.to_bits()),
        ("cos(", 0xfc27_57d1),
        ("atan2(", 0.10605182f32.to_bits()),
        ("pow(", 0.28507054f32.to_bits()),
        ("tanh(", 0.13331416f32.to_bits()),
    ];
    for (build, (call, bits)) in BUILDS.into_iter().flat_map(|build| constants.map(|case| (build, case))) {
        let mut bytes = sample(build);
        let words = bytes.as_chunks_mut().0.iter_mut().filter(|word| **word == bits.to_le_bytes());
        assert!(words.map(|word| word[0] ^= 1).count() > 0, "{build} has no {bits:#x}");
        let source = kernel(&bytes, "library", false);
        assert!(!source.contains(call) && source.contains("log("), "{build}, {call}: {source}");
    }
}

#[test]
fn a_body_with_another_operation_is_no_call() {
    let mut bytes = sample(BUILDS[0]);
    let original = bytes.clone();
    let contents = gpudec::read(&original, &ReadOptions::default()).unwrap();
    let listing = contents.programs[0].disassemble(Some("library")).unwrap().next().unwrap();
    let lines: Vec<&str> =
        listing.instructions().map(|own| own.text()).filter(|line| line.starts_with("v_rndne_f32_e32")).collect();
    assert!(!lines.is_empty());
    for line in lines {
        let [old, new] = [line, &line.replace("rndne", "fract")].map(|text| support::assembled("gfx1100", text));
        bytes
            .as_chunks_mut::<4>()
            .0
            .iter_mut()
            .filter(|word| word[..] == old)
            .for_each(|word| word.copy_from_slice(&new));
    }
    let source = kernel(&bytes, "library", false);
    assert!(
        ["sin(", "cos(", "exp(", "pow("].iter().all(|call| !source.replace("ldexp(", "").contains(call))
            && source.contains("log("),
        "{source}"
    );
}

#[test]
fn debug_information_names_parameters_and_variables() {
    let source = decompile(&sample("variants/idioms.debug.hsaco"));
    assert!(source.contains("uint hash = 17;") && source.contains("uint code = codes["), "{source}");
}

#[test]
fn lines_end_by_column_100() {
    for source in [kernel(&sample(BUILDS[0]), "library", true), decompile(&sample("shaders/skinning.vs_3_0.cso"))] {
        assert_eq!(source.lines().find(|line| line.len() > 100), None);
    }
}

#[test]
fn every_shader_computes_the_same_once_raised() {
    for name in ["lit.ps_3_0", "lit.ps_5_0", "lit.ps_6_0", "skinning.vs_3_0", "skinning.vs_5_0"] {
        let bytes = std::fs::read(sample_path(&format!("shaders/{name}.cso"))).unwrap();
        let program = gpudec_directx::Program::read(&bytes, 0).unwrap();
        let front = program.front();
        let rules = Rules::new(front.rules, front.traits, &Default::default());
        let mut lifted = program.lift(rules.at(Phase::Idiom)).unwrap().shader;
        lifted.functions.iter_mut().for_each(|function| simplify(function, rules.at(Phase::Idiom)));
        let mut raised = lifted.clone();
        let front = Front { traits: front.traits | raised.traits(), ..front };
        let pipeline = Pipeline::new(front, gpudec_source::hlsl::language(&raised.interface), Default::default());
        pipeline.raise_all(&mut raised.functions, &mut raised.interface, &mut |_, _| {});
        for seed in 0..4 {
            let mut inputs = Inputs::new(seed);
            let expected = run(&lifted, &mut inputs).unwrap();
            assert!(expected.count() > 0);
            assert_eq!(expected.difference(&run(&raised, &mut inputs).unwrap()), None, "{name}");
        }
    }
}

#[test]
fn all_three_formats_give_the_functions_of_hlsl() {
    for profile in ["ps_3_0", "ps_5_0", "ps_6_0"] {
        let source = decompile(&sample(&format!("shaders/lit.{profile}.cso")));
        for call in
            ["normalize(mul(", "pow(saturate(dot(", "reflect(", "lerp(", "cross(", "smoothstep(2.0, 10.0, length("]
        {
            assert!(source.contains(call), "{call} in {source}");
        }
    }
}

#[test]
fn the_readme_shows_what_the_command_prints() {
    let readme = sample_text("../README.md");
    for (binary, source) in [("gravity.hsaco", "gravity.cl"), ("shaders/lit.ps_6_0.cso", "shaders/lit.hlsl")] {
        // Of a shader, it shows the function.
        let function = |text: String| text[text.find("float4 main").unwrap_or(0)..].to_owned();
        assert!(readme.contains(&function(decompile(&sample(binary)))), "{binary}");
        assert!(readme.contains(&function(sample_text(source))), "{source}");
    }
}

#[test]
fn hlsl_has_no_functions_on_vectors_of_doubles() {
    for profile in ["cs_5_0", "cs_6_0"] {
        let source = decompile(&sample(&format!("shaders/doubles.{profile}.cso")));
        assert!(["dot(", "cross(", "lerp(", "smoothstep("].iter().all(|call| !source.contains(call)), "{source}");
    }
}
