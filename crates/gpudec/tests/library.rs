//! A library function is recognised, and nothing that differs from it is, however few the arguments that show it.

mod support;

use gpudec_amd::{container, lift};
use gpudec_ir::Phase;
use gpudec_ir::interpret::{Argument, Launch, run};
use gpudec_ir::passes::Pipeline;
use gpudec_ir::rules::Selection;
use gpudec_ir::text::parse;
use gpudec_ir::{Builder, Function, Geometry, Op, Type, Value, float_bits, float_value, little_endian};
use gpudec_source::opencl::LANGUAGE;
use support::sample;

const BUILDS: [&str; 2] = ["library.hsaco", "variants/library.gfx600.hsaco"];

fn pipeline() -> Pipeline {
    Pipeline::new(lift::FRONT, LANGUAGE, Selection::default())
}

fn raised(mut function: Function, pipeline: &Pipeline) -> Function {
    pipeline.raise(&mut function, &mut |_, _| {});
    function
}

fn kernels(build: &str, pipeline: &Pipeline) -> Vec<Function> {
    let bytes = sample(build);
    let program = container::read(&bytes, None).unwrap();
    program
        .functions
        .iter()
        .filter_map(|own| Some(lift::lift(&program, own, pipeline.rules.at(Phase::Wave))?.function))
        .collect()
}

/// The operation that a kernel such as `sin_float` is named for.
fn meaning(function: &Function) -> Option<Op> {
    Some(match function.signature.name.split_once('_')? {
        ("quotient", ty) => [Op::UDiv, Op::SDiv][usize::from(ty == "long")],
        ("remainder", ty) => [Op::URem, Op::SRem][usize::from(ty == "long")],
        (name, "float" | "double") => name.parse().map(Op::Math).or(name.parse().map(Op::Geometry)).unwrap(),
        _ => return None,
    })
}

fn stored(function: &Function) -> Value {
    let stores = function.live_with(|op| matches!(op, Op::Store(_)));
    assert_eq!(stores.len(), 1, "{function}");
    function[stores[0]].args[1]
}

fn parameter(function: &Function, number: u32) -> Option<Value> {
    function.live_with(|op| op == Op::Param(number)).pop()
}

/// The type of a kernel's `x` and `y`.
fn number_type(function: &Function) -> Type {
    function[parameter(function, 1).unwrap()].ty
}

/// The bits that a kernel stores for these `x` and `y`.
fn result(function: &Function, arguments: [u64; 2]) -> u64 {
    let size = number_type(function).bytes() as usize;
    let [x, y] = arguments.map(|bits| Argument::Value(bits.to_le_bytes()[..size].to_vec()));
    let launch = Launch::linear(1, 1, vec![Argument::buffer(vec![0xaa; size]), x, y]);
    little_endian(&run(function, &launch, 1).unwrap()[0])
}

/// Each kernel whose function is more than one instruction, just before that is recognised.
fn bodies(build: &str, pipeline: &Pipeline) -> Vec<Function> {
    let mut found = Vec::new();
    for mut function in kernels(build, pipeline).into_iter().filter(|function| meaning(function).is_some()) {
        let mut before = None;
        pipeline.raise(&mut function, &mut |pass, function| match pass {
            "routines" => found.extend(before.take()),
            _ => before = Some(function.clone()),
        });
    }
    assert!(found.len() >= 55, "{build} has {}", found.len());
    found
}

/// A copy in which all users of a value have what `change` makes of it.
fn mutant(body: &Function, value: Value, pipeline: &Pipeline, change: impl FnOnce(&mut Builder) -> Value) -> Function {
    let (mut function, mut users) = (body.clone(), body.live_with(|_| true));
    let new = change(&mut Builder::new(&mut function, pipeline.rules.at(Phase::Wave)));
    users.retain(|&user| !function.depends_on(&[new], &[user]));
    for user in users {
        function[user].args.iter_mut().filter(|arg| **arg == value).for_each(|arg| *arg = new);
    }
    gpudec_ir::passes::simplify(&mut function, pipeline.rules.at(Phase::Wave));
    function
}

/// So many of them, evenly spread, with the first and the last.
fn some_of(values: Vec<Value>, count: usize) -> Vec<Value> {
    let mut chosen: Vec<Value> =
        (0..count).filter_map(|at| values.get(at * values.len().saturating_sub(1) / (count - 1))).copied().collect();
    chosen.dedup();
    chosen
}

#[test]
fn each_function_is_one_call() {
    let pipeline = pipeline();
    for (build, function) in
        BUILDS.iter().flat_map(|build| kernels(build, &pipeline).into_iter().map(move |own| (build, own)))
    {
        let Some(op) = meaning(&function) else { continue };
        let function = raised(function, &pipeline);
        let others = function.live_with(|own| matches!(own, Op::Select | Op::Phi | Op::FMul | Op::Mul));
        assert!(function.live_with(|own| own == op).len() == 1 && others.is_empty(), "{build}: {function}");
    }
}

#[test]
fn what_the_user_wrote_around_a_function_stays() {
    let [single, double] = [Type::F32, Type::F64].map(|ty| move |number: f64| float_bits(ty, number));
    let cases = [
        ("one_point", [single(7.0), 0], single(1.0)),
        ("narrow_band", [single(5.001), 0], single(2.0)),
        ("plain_constants", [single(2.0), 0], single(1.0)),
        ("other_argument", [single(0.25), 0], single(0.0)),
        ("tiny_offset", [single(-200.0), 0], single(-(2f64.powi(-140)))),
        ("far_clamp", [single(89.3), 0], single(1.5 * 2f64.powi(127))),
        ("early_zero", [single(-100.5), 0], single(0.0)),
        ("positive_zero", [single(-0.0), 0], single(0.0)),
        ("no_nan", [single(f64::NAN), 0], single(0.0)),
        ("own_power", [single(3.25), single(1.75)], single(0.0)),
        ("double_point", [double(7.0), 0], double(1.0)),
        ("zero_divisor", [1 << 40, 0], 1),
        ("near_operands", [(1 << 40) + 1, 1 << 40], 2),
        ("overflow", [1 << 63, u64::MAX], i64::MAX as u64),
        ("scaled_quotient", [single(1e30), single(100.0)], single(f64::INFINITY)),
    ];
    let pipeline = pipeline();
    for build in BUILDS {
        let kernels = kernels(build, &pipeline);
        // The older GPU flushes denormals.
        for (name, arguments, expected) in
            cases.into_iter().filter(|case| build == BUILDS[0] || case.0 != "tiny_offset")
        {
            let function = raised(kernels.iter().find(|own| own.signature.name == name).unwrap().clone(), &pipeline);
            assert_eq!(result(&function, arguments), expected, "{build}: {function}");
        }
    }
}

#[test]
fn a_function_with_a_special_case_around_it_is_still_a_call() {
    let source = support::decompile(&sample(BUILDS[0]));
    for (name, call) in [("one_point", " exp("), ("own_power", " pow("), ("turns", " sinpi("), ("far_clamp", "(sinh(")]
    {
        let kernel = source.split("__kernel").find(|text| text.starts_with(&format!(" void {name}("))).unwrap();
        assert!(kernel.contains(call), "{kernel}");
    }
}

#[test]
fn a_constant_that_is_off_by_one_bit_stays() {
    let pipeline = pipeline();
    for body in BUILDS.iter().flat_map(|build| bodies(build, &pipeline)) {
        let mut constants = body.live_with(|op| matches!(op, Op::Const(_)));
        constants.retain(|&own| {
            body[own].ty.is_float() && float_value(body[own].ty, body.as_constant(own).unwrap()).is_normal()
        });
        for constant in some_of(constants, 3) {
            let (ty, bits) = (body[constant].ty, body.as_constant(constant).unwrap() ^ 4);
            let function = raised(mutant(&body, constant, &pipeline, |b| b.constant(ty, bits)), &pipeline);
            let is_same = |op: Op| matches!(op, Op::Const(own) if own & !ty.sign_bit() == bits & !ty.sign_bit());
            assert!(!function.live_with(is_same).is_empty(), "{bits:#x} is lost: {function}");
        }
    }
}

/// One of four conditions that hold for `special_arguments`, which no probe is. Every routine may have their constants.
fn special_case(b: &mut Builder, kind: usize) -> Value {
    let (ty, x) = (number_type(b), parameter(b, 1).unwrap());
    if ty.is_int() {
        let halves = [x, parameter(b, 2).unwrap()].map(|whole| b.low(whole));
        let (op, expected) = [(Op::Xor, 1), (Op::Sub, u64::MAX)][kind % 2];
        let difference = b.apply(op, &halves);
        return b.apply_constant(Op::Eq, difference, expected);
    }
    let (one, four_times) = (float_bits(ty, 1.0), (0..3).fold(x, |sum, _| b.apply(Op::FAdd, &[sum, x])));
    let difference = b.apply_constant(Op::FSub, four_times, one);
    let (square, bits) = (b.apply(Op::FMul, &[difference, difference]), b.to_bits(difference));
    match kind {
        0 => b.apply_constant(Op::FEq, difference, 0),
        1 => b.apply_constant(Op::FEq, four_times, one),
        2 => b.apply_constant(Op::FLe, square, 0),
        _ => b.apply_constant(Op::Eq, bits, 0),
    }
}

fn special_arguments(ty: Type) -> [u64; 2] {
    if ty.is_int() { [(77 << 32) + 6, (3 << 32) + 7] } else { [0.25, 1.75].map(|own| float_bits(ty, own)) }
}

#[test]
fn a_special_case_at_any_step_stays() {
    let (pipeline, mut shown) = (pipeline(), 0);
    for (number, body) in BUILDS.iter().flat_map(|build| bodies(build, &pipeline)).enumerate() {
        let ty = number_type(&body);
        let arguments = special_arguments(ty);
        let plain = result(&body, arguments);
        let mut steps = body.live_with(|op| !op.is_pinned() && !matches!(op, Op::Const(_) | Op::Undef));
        steps.retain(|&step| body[step].ty.bits() >= 32 && (body[step].ty.is_float() || body[step].ty.is_int()));
        for (kind, step) in some_of(steps, 4).into_iter().enumerate() {
            let function = mutant(&body, step, &pipeline, |b| {
                let (is_special, zero) = (special_case(b, (number + kind) % 4), b.constant(b[step].ty, 0));
                b.select(is_special, zero, step)
            });
            let [expected, actual] = [function.clone(), raised(function, &pipeline)].map(|own| result(&own, arguments));
            assert!(
                expected.abs_diff(actual) <= if ty.is_int() { 0 } else { 8 },
                "{expected:#x}, {actual:#x}, {step}: {body}"
            );
            shown += usize::from(expected.abs_diff(plain) > 16);
        }
    }
    assert!(shown > 200, "only {shown} mutants differ from their function");
}

/// A kernel on the floats `%a` to `%f`, which are the lanes of two vectors, that stores `%r`.
fn on_lanes(body: &str) -> Function {
    let lanes = ["a", "b", "c", "d", "e", "f"].iter().enumerate();
    let lanes: String = lanes.map(|(at, name)| format!("%{name} = f32 extract {} %v{}\n", at % 3, at / 3)).collect();
    let start = "kernel test(global f32, f32x4, f32x4)\nstart:\n%out = global param 0\n%v0 = f32x4 param 1\n%v1 = f32x4 param 2";
    raised(
        parse(&format!("{start}\n{lanes}{}\n%done = void store plain %out %r\nreturn", body.replace("; ", "\n")))
            .unwrap(),
        &pipeline(),
    )
}

#[test]
fn products_that_are_added_in_another_order_are_no_dot() {
    for ([second, third], is_dot) in [(["%b %e", "%c %f"], true), (["%c %f", "%b %e"], false)] {
        let function =
            on_lanes(&format!("%p = f32 fmul %a %d; %q = f32 math fma {second} %p; %r = f32 math fma {third} %q"));
        assert_eq!(function[stored(&function)].op == Op::Geometry(Geometry::Dot), is_dot, "{function}");
    }
}

#[test]
fn a_scaled_reciprocal_is_a_division_only_if_it_cannot_overflow() {
    let body = |tested: &str, dividend: &str| {
        format!(
            "%m = f32 math fabs %b; %huge = bool flt f32:0x6f800000 {tested}; %s = f32 select %huge f32:0x2f800000 f32:0x3f800000; \
            %y = f32 fmul %b %s; %i = f32 fdiv f32:0x3f800000 %y; %q = f32 fmul {dividend} %i; %r = f32 fmul %s %q"
        )
    };
    // A huge negative divisor is not scaled in the second, and a denormal one in the third.
    for (tested, dividend, is_division) in
        [("%m", "f32:0x3f800000", true), ("%b", "f32:0x3f800000", false), ("%m", "%a", false)]
    {
        let function = on_lanes(&body(tested, dividend));
        assert_eq!(function[stored(&function)].op == Op::FDiv, is_division, "{function}");
    }
}

#[test]
fn a_denormal_times_one_is_zero_where_denormals_are_flushed() {
    for (flushes, expected) in [(false, 0x8000_0001), (true, 0x8000_0000)] {
        let text = "kernel test(global f32)\nstart:\n%out = global param 0\n%r = f32 fmul f32:0x80000001 f32:0x3f800000
            %done = void store plain %out %r\nreturn";
        let mut function = parse(text).unwrap();
        function.signature.flushes_denormals = flushes;
        let function = raised(function, &pipeline());
        assert_eq!(function.as_constant(stored(&function)), Some(expected));
    }
}
