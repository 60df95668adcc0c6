//! Runs two forms of a shader on the same made-up inputs.

use gpudec_directx::Program;
use gpudec_ir::interpret::shader::{Inputs, Results, Stage};
use gpudec_ir::interpret::{Cause, Noise, Settings, Trace, mix};
use gpudec_ir::shader::{Kind, Shader};
use gpudec_source::hlsl::words;
use gpudec_source::meaning;

use super::profile::Profile;
use super::{Agreement, Verdict, VerifyOptions};
use crate::{DecompileOptions, DiagnosticKind, Error, shaders};

const RUNS: u64 = 48;
const NOISE_RUNS: u64 = 12;
const MOST_STEPS: u64 = 400_000;
const MOST_STEPS_IN_ALL: u64 = 3_000_000;

/// The first thing that a program which binds `own` would miss in `other`.
fn interface_difference(own: &Shader, other: &Shader) -> Option<String> {
    let (own, other) = (&own.interface, &other.interface);
    if own.profile.split('_').next() != other.profile.split('_').next() {
        return Some(format!("it is a {} instead of a {}", other.profile, own.profile));
    }
    if let Some(attribute) = own.attributes.iter().find(|attribute| !other.attributes.contains(attribute)) {
        return Some(format!("it lacks [{}]", words::attribute(attribute)));
    }
    let mut bound = own.variables.values().filter(|variable| variable.is_named && variable.kind != Kind::Uniform);
    bound.find_map(|variable| {
        let namesake = other.variables.values().find(|other| other.is_named && other.name == variable.name)?;
        (namesake.bindings != variable.bindings).then(|| format!("`{}` has other registers", variable.name))
    })
}

pub(super) fn verify(program: &Program, other: Option<&Program>, options: &VerifyOptions) -> Result<Verdict, Error> {
    let original = shaders::as_lifted(program)?;
    let name = original.functions[0].signature.name.clone();
    let (second, side) = match other {
        Some(other) => (shaders::as_lifted(other)?, "the other"),
        None => {
            let decompiling = DecompileOptions { literal: options.literal, ..DecompileOptions::default() };
            let (raised, written, diagnostics) = shaders::translate(program, &decompiling)?;
            if let Some(gap) = diagnostics.iter().find(|diagnostic| diagnostic.kind == DiagnosticKind::Gap) {
                return Ok(Verdict::new(&name, Agreement::Unknown, format!("the source has a gap: {gap}")));
            }
            match meaning::of_shader(&raised, &written.stages) {
                Ok(source) => (source, "the source"),
                Err(cause) => return Ok(Verdict::cannot_run(&name, cause)),
            }
        }
    };
    let different = |detail: String| Verdict::new(&name, Agreement::Different, format!("in {side}, {detail}"));
    if let Some(difference) = interface_difference(&original, &second) {
        return Ok(different(difference));
    }
    let (stages, profile) = ([Stage::new(&original), Stage::new(&second)], Profile::of(&original.functions[0]));
    let mut seen: Vec<Trace> = stages[0].machines.iter().map(Trace::new).collect();
    let coverage = |seen: &[Trace]| {
        let shares = seen.iter().zip(&stages[0].machines).map(|(trace, machine)| trace.coverage(machine));
        shares.sum::<f64>() / seen.len() as f64
    };
    let settings =
        Settings { most_steps: options.most_steps.unwrap_or(MOST_STEPS), is_traced: true, ..Settings::default() };
    let (mut agreed, mut obstacle, mut steps) = (0, None, 0);
    for round in 0..RUNS {
        if steps > MOST_STEPS_IN_ALL {
            break;
        }
        let seed = mix(options.seed).wrapping_add(round);
        let has_infinities = round % 4 == 3;
        let mut inputs = match round % 4 {
            _ if has_infinities => Inputs::among(
                seed,
                &[0.0, 1.0, -1.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY],
                &[0, -1, 31, 1 << 20],
            ),
            2 => Inputs::among(seed, &profile.floats, &profile.integers),
            _ => Inputs::new(seed),
        };
        let mut run = |side: usize, noise: Option<Noise>| {
            let most_steps = settings.most_steps.saturating_mul(1 + 15 * side as u64);
            let (result, own) = stages[side].run(&mut inputs, &Settings { noise, most_steps, ..settings });
            steps += own;
            result
        };
        let (expected, traces) = match run(0, None) {
            Ok(first) => first,
            Err(fault) => {
                obstacle = Some(describe(&fault.cause));
                continue;
            }
        };
        let difference = match run(1, None) {
            // Before model 4 an index is a float, and which element an infinity or a NaN chooses is unspecified.
            Ok((found, _)) if found.has_left_array && has_infinities && original.interface.model < 4 => continue,
            Ok((found, _)) => expected.difference(&found),
            Err(fault) if matches!(fault.cause, Cause::Endless | Cause::Undefined(_)) => Some(describe(&fault.cause)),
            Err(fault) => {
                obstacle = Some(describe(&fault.cause));
                continue;
            }
        };
        if let Some(difference) = difference {
            let differs_from_itself = |round: u64| {
                let again = run(0, Some(Noise { seed: mix(round), amplitude: 1 << (round % 5) }));
                !again.is_ok_and(|(again, _): (Results, _)| expected.difference(&again).is_none())
            };
            if !(0..NOISE_RUNS).any(differs_from_itself) {
                let verdict = different(format!("with the inputs of seed {}, run {round}: {difference}", options.seed));
                return Ok(Verdict { coverage: coverage(&seen), launches: agreed, ..verdict });
            }
            obstacle = Some("what is written depends on rounding".to_owned());
        } else {
            agreed += usize::from(expected.count() > 0);
            seen.iter_mut().zip(&traces).for_each(|(all, trace)| _ = all.absorb(trace));
        }
    }
    Ok(Verdict::without_difference(&name, coverage(&seen), agreed, obstacle.as_deref()))
}

fn describe(cause: &Cause) -> String {
    match cause {
        Cause::Meaningless(cause) => format!("the shader cannot be run: {cause}"),
        Cause::Undefined(cause) => cause.clone(),
        _ => "a loop does not end".to_owned(),
    }
}
