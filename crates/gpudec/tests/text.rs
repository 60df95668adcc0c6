//! The text of the IR reads back, for kernels, calls and shaders, after every pass.

mod support;

use gpudec_amd::{container, lift};
use gpudec_ir::passes::{Front, Pipeline};
use gpudec_ir::rules::{self, Selection};
use gpudec_ir::shader::Interface;
use gpudec_ir::text::{parse_all, print_all};
use gpudec_ir::{Function, Phase};
use gpudec_source::{hlsl, opencl};
use support::{sample, sample_path};

fn reads_back(name: &str, interface: &Interface, functions: &[Function]) {
    let text = print_all(interface, functions);
    let (interface, functions) =
        parse_all(&text, lift::FRONT.intrinsics).unwrap_or_else(|error| panic!("{name}: {error}"));
    let again = print_all(&interface, &functions);
    assert_eq!(text.lines().zip(again.lines()).find(|(first, second)| first != second), None, "{name}");
    assert_eq!(text.len(), again.len(), "{name}");
}

fn names(folder: &str, extension: &str) -> Vec<String> {
    let all =
        std::fs::read_dir(sample_path(folder)).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let names: Vec<String> =
        all.filter(|name| name.ends_with(extension)).map(|name| format!("{folder}/{name}")).collect();
    assert!(names.len() > 10);
    names
}

#[test]
fn kernels() {
    let pipeline = Pipeline::new(lift::FRONT, opencl::LANGUAGE, Selection::default());
    for name in names(".", ".hsaco") {
        let bytes = sample(&name);
        let program = container::read(&bytes, None).unwrap();
        for mut lifted in
            program.functions.iter().filter_map(|own| lift::lift(&program, own, pipeline.rules.at(Phase::Wave)))
        {
            pipeline.raise(&mut lifted.function, &mut |pass, function| {
                reads_back(&format!("{name}, after {pass}"), &Interface::default(), std::slice::from_ref(function))
            });
        }
    }
}

#[test]
fn shaders() {
    for name in names("shaders", ".cso") {
        let bytes = sample(&name);
        let program = gpudec_directx::Program::read(&bytes, 0).unwrap();
        let Ok(gpudec_directx::Lifted { mut shader, .. }) = program.lift(&rules::folding()) else {
            assert!(name.contains(".lib_"), "{name}");
            continue;
        };
        shader.functions.iter_mut().for_each(|function| gpudec_ir::passes::simplify(function, &rules::folding()));
        reads_back(&name, &shader.interface, &shader.functions);
        let front = Front { traits: program.front().traits | shader.traits(), ..program.front() };
        let pipeline = Pipeline::new(front, hlsl::language(&shader.interface), Selection::default());
        pipeline.raise_all(&mut shader.functions, &mut shader.interface, &mut |_, _| {});
        reads_back(&name, &shader.interface, &shader.functions);
    }
}
