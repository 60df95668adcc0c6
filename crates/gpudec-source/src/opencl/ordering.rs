//! Barriers and fences.

use gpudec_ir::{Fence, Fences, Order, ParamKind, Scope, Space};

use super::kernel::Lowering;
use crate::syntax::{Binary, Expr};

const WAVE_BARRIER: [&str; 2] = [
    "/* Orders the accesses of the lanes of one wavefront. It costs no instruction. */\nvoid ",
    "(void)\n{\n    __builtin_amdgcn_fence(__ATOMIC_RELEASE, \"wavefront\");\n    __builtin_amdgcn_wave_barrier();\n    \
     __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, \"wavefront\");\n}\n",
];

fn flags(fences: Fences) -> Expr {
    let [local, global] = ["CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"].map(Expr::atom);
    match fences {
        Fences::Local => local,
        Fences::Global => global,
        Fences::Both => Expr::binary(Binary::BitOr, local, global),
    }
}

impl Lowering<'_> {
    pub(super) fn barrier(&mut self, fences: Fences) -> Expr {
        Expr::call("barrier", [flags(fences)])
    }

    pub(super) fn wave_barrier(&mut self) -> Expr {
        Expr::call(self.unit.define("wave_barrier", WAVE_BARRIER.map(str::to_owned)), [])
    }

    pub(super) fn fence(&mut self, fence: Fence) -> Expr {
        let signature = &self.function.signature;
        let has_local = signature.objects.values().any(|object| object.space == Space::Local && object.size > 0)
            || signature
                .params
                .iter()
                .any(|param| matches!(param.kind, ParamKind::Pointer { space: Space::Local, .. }));
        let flags = flags(if has_local { Fences::Both } else { Fences::Global });
        let (order, scope) = match fence {
            Fence::Orders(_, Scope::Group) => return Expr::call("mem_fence", [flags]),
            Fence::Orders(order, scope) => (order, scope),
            Fence::Wait(_) => (Order::Release, Scope::Device),
        };
        let order = match order {
            Order::Acquire => "memory_order_acquire",
            Order::Release => "memory_order_release",
            Order::AcquireRelease => "memory_order_acq_rel",
        };
        let scope = if scope == Scope::System { "memory_scope_all_svm_devices" } else { "memory_scope_device" };
        self.unit.needs_version_2 = true;
        Expr::call("atomic_work_item_fence", [flags, Expr::atom(order), Expr::atom(scope)])
    }
}
