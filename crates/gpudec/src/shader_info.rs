//! What a shader shows to the program that loads it.

use gpudec_core::{MemberInfo, ResourceInfo, ShaderInfo, SignatureInfo};
use gpudec_ir::shader::{Block, Kind, MeshPart, Port, Shape, Variable};
use gpudec_source::hlsl::words;

fn declared(shape: &Shape) -> String {
    format!("{}{}{}", words::modifiers(shape), words::shape_name(shape), words::dimensions(shape))
}

fn resource(variable: &Variable) -> Option<ResourceInfo> {
    let (binding, mut info) = (variable.bindings.first()?, ResourceInfo::default());
    (info.name, info.register, info.space) = (
        variable.is_named.then(|| variable.name.clone()),
        format!("{}{}", binding.class, binding.register),
        binding.space,
    );
    info.count = Some(variable.count.unwrap_or(1)).filter(|&count| count > 0);
    info.type_name = match variable.kind {
        Kind::Constants(Block::Texture) => "tbuffer".to_owned(),
        Kind::Constants(_) => "cbuffer".to_owned(),
        _ => words::resource_type(variable, &declared(&variable.shape)),
    };
    for member in variable.shape.members() {
        let mut own = MemberInfo::default();
        (own.name, own.type_name, own.offset, own.size) =
            (member.name.clone(), declared(&member.shape), member.offset, member.shape.size());
        info.members.push(own);
    }
    Some(info)
}

fn signature(variable: &Variable) -> Vec<SignatureInfo> {
    let side = match variable.kind {
        Kind::Port(Port::Input | Port::PatchOutput) if variable.name == "patch" => "patch",
        Kind::Port(Port::Mesh(MeshPart::Primitives)) => "primitive",
        Kind::Port(Port::Output(_) | Port::Mesh(_)) => "output",
        Kind::Port(_) if variable.name == "input" || variable.is_named => "input",
        _ => return Vec::new(),
    };
    let members = variable.shape.innermost().members().iter().map(|member| (&member.semantic, &member.shape));
    let element = |(semantic, shape): (&Option<gpudec_ir::shader::Semantic>, &Shape)| {
        let (semantic, mut info) = (semantic.as_ref()?, SignatureInfo::default());
        (info.side, info.semantic, info.index, info.type_name) =
            (side, semantic.name.clone(), semantic.index, declared(shape));
        Some(info)
    };
    members.chain([(&variable.semantic, &variable.shape)]).filter_map(element).collect()
}

pub fn of(program: &gpudec_directx::Program) -> ShaderInfo {
    let (interface, mut info) = (program.interface(), ShaderInfo::default());
    (info.parts, info.attributes) =
        (program.parts.clone(), interface.attributes.iter().map(words::attribute).collect());
    info.resources = interface.variables.values().filter_map(resource).collect();
    info.signatures = interface.variables.values().flat_map(signature).collect();
    info
}
