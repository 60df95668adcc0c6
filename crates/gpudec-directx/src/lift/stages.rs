//! The settings of a stage, which DXBC and DXIL number alike.

use gpudec_ir::shader::{Interface, Port, Primitive, Setting};
use gpudec_ir::{Fence, Fences, Op, Order, Scope};

use crate::Stage;

#[derive(Default)]
pub struct StageState {
    pub threads: Option<[u32; 3]>,
    pub wave_sizes: Vec<u32>,
    pub tests_depth_early: bool,
    pub input_primitive: u32,
    /// Of a geometry shader's output, or of a mesh's.
    pub topology: u32,
    pub stream_mask: u32,
    pub instances: u32,
    pub most_vertices: u32,
    pub most_primitives: u32,
    pub input_points: u32,
    pub output_points: u32,
    pub domain: u32,
    pub partitioning: u32,
    pub output_primitive: u32,
    pub most_factor: Option<f32>,
}

fn word(words: &[&'static str], number: u32) -> Setting {
    Setting::Word(words.get((number as usize).wrapping_sub(1)).unwrap_or(&"undefined").to_string())
}

impl StageState {
    pub const TRIANGLES: u32 = 2;

    /// What a geometry shader takes, and how many vertices that has.
    pub fn primitive(&self) -> Option<(Port, u32)> {
        Some(match self.input_primitive {
            1 => (Port::Vertices(Primitive::Point), 1),
            2 => (Port::Vertices(Primitive::Line), 2),
            3 => (Port::Vertices(Primitive::Triangle), 3),
            6 => (Port::Vertices(Primitive::LineWithNeighbours), 4),
            7 => (Port::Vertices(Primitive::TriangleWithNeighbours), 6),
            patch @ 8.. => (Port::InputPatch, patch - 7),
            _ => return None,
        })
    }

    pub fn streams(&self) -> u32 {
        (self.stream_mask & 15).checked_ilog2().map_or(0, |last| last + 1)
    }

    pub fn stream_type(&self) -> Primitive {
        match self.topology {
            2 | 3 => Primitive::Line,
            4 | 5 => Primitive::Triangle,
            _ => Primitive::Point,
        }
    }

    /// Of a primitive of a mesh.
    pub fn corners(&self) -> u32 {
        if self.topology == 1 { 2 } else { 3 }
    }

    pub fn describe(&self, stage: Stage, interface: &mut Interface) {
        let mut set = |is_set: bool, name: &'static str, value: Setting| is_set.then(|| interface.set(name, value));
        let number = |number: u32| Setting::Numbers(vec![number]);
        let (is_hull, is_geometry) = (stage == Stage::Hull, stage == Stage::Geometry);
        set(self.tests_depth_early, "earlydepthstencil", Setting::Numbers(Vec::new()));
        set(is_geometry, "maxvertexcount", number(self.most_vertices));
        set(is_geometry && self.instances > 0, "instance", number(self.instances));
        set(is_hull || stage == Stage::Domain, "domain", word(&["isoline", "tri", "quad"], self.domain));
        set(
            is_hull,
            "partitioning",
            word(&["integer", "pow2", "fractional_odd", "fractional_even"], self.partitioning),
        );
        set(is_hull, "outputtopology", word(&["point", "line", "triangle_cw", "triangle_ccw"], self.output_primitive));
        set(is_hull, "outputcontrolpoints", number(self.output_points));
        set(self.most_factor.is_some(), "maxtessfactor", Setting::Factor(self.most_factor.unwrap_or(0.0)));
        set(
            stage == Stage::Mesh,
            "outputtopology",
            word(&["point", "line", "triangle"], self.topology.wrapping_add(1)),
        );
        set(!self.wave_sizes.is_empty(), "WaveSize", Setting::Numbers(self.wave_sizes.clone()));
        set(self.threads.is_some(), "numthreads", Setting::Numbers(self.threads.unwrap_or_default().into()));
    }
}

/// What orders at least this memory.
pub fn barrier(waits: bool, shared: bool, device: bool) -> Op {
    let (memory, scope) = match (shared, device) {
        (true, true) => (Fences::Both, Scope::Device),
        (false, true) => (Fences::Global, Scope::Device),
        (_, false) => (Fences::Local, Scope::Group),
    };
    if waits { Op::Barrier(memory) } else { Op::Fence(Fence::Orders(Order::AcquireRelease, scope, memory)) }
}
