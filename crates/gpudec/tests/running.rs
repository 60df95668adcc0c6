//! `run`: what kernels write, the faults that it names, and the launches that it refuses.

mod support;

use gpudec::{Argument, Array, FaultKind, Launch, Ran, ReadOptions, RunOptions};
use support::{listing, sample};

fn words(numbers: impl IntoIterator<Item = u32>) -> Array {
    let bytes: Vec<u8> = numbers.into_iter().flat_map(u32::to_le_bytes).collect();
    Array::new("<u4", &[bytes.len() as u64 / 4], bytes)
}

fn floats(numbers: &[f32]) -> Array {
    Array::new("<f4", &[numbers.len() as u64], numbers.iter().flat_map(|number| number.to_le_bytes()).collect())
}

fn launch(global: u32, local: u32, arguments: impl IntoIterator<Item = Argument>) -> Launch {
    let mut launch = Launch::default();
    (launch.global, launch.local, launch.arguments) = (vec![global], vec![local], arguments.into_iter().collect());
    launch
}

fn try_run(bytes: &[u8], kernel: &str, launch: &Launch) -> Result<Ran, String> {
    let mut options = RunOptions::default();
    (options.function, options.most_steps) = (Some(kernel.to_owned()), Some(200_000));
    gpudec::read(bytes, &ReadOptions::default()).unwrap().programs[0]
        .run(launch, &options)
        .map_err(|own| own.to_string())
}

/// The first argument afterwards.
fn result(file: &str, kernel: &str, launch: &Launch) -> Array {
    let ran = try_run(&sample(file), kernel, launch).unwrap();
    assert_eq!(ran.fault, None);
    ran.arrays.into_iter().flatten().next().unwrap()
}

fn fault(bytes: &[u8], kernel: &str, launch: &Launch) -> (FaultKind, u64, String) {
    let fault = try_run(bytes, kernel, launch).unwrap().fault.unwrap();
    (fault.kind, fault.work_item[0], fault.message)
}

fn word(text: &str) -> Argument {
    text.parse().unwrap()
}

#[test]
fn last_group_may_be_partial() {
    for file in ["launches.hsaco", "variants/launches.gfx803.hsaco"] {
        let out = result(file, "sizes", &launch(100, 64, [Argument::Array(words([0; 128]))]));
        assert_eq!(out, words([26_464; 64].into_iter().chain([23_664; 36]).chain([0; 28])), "{file}");
    }
}

#[test]
fn many_groups_give_the_same_on_any_number_of_threads() {
    let out =
        result("launches.hsaco", "boundary", &launch(4096, 32, [Argument::Array(words([7; 4096])), word("3001")]));
    assert_eq!(out, words((0..4096).map(|id| if id < 3001 { u32::MAX } else { 7 })));
    let arguments = [words([0; 256]), words([0])].map(Argument::Array);
    assert_eq!(result("launches.hsaco", "gather", &launch(256, 64, arguments)), words(0..256));
}

#[test]
fn one_buffer_may_be_passed_twice() {
    let arguments = [Argument::Array(words(10..14)), Argument::Same(0), Argument::Array(words([0; 4]))];
    let ran = try_run(&sample("launches.hsaco"), "in_place", &launch(4, 4, arguments)).unwrap();
    assert_eq!(ran.arrays, [Some(words(11..15)), None, Some(words(11..15))]);
}

#[test]
fn host_fills_variables_and_sizes_local_memory() {
    let mut amplify = launch(2, 2, [Argument::Array(floats(&[1.0, 2.0]))]);
    amplify.variables = vec![("gain".to_owned(), floats(&[9.0, 3.0])), ("launches".to_owned(), words([41]))];
    let ran = try_run(&sample("host.hsaco"), "amplify", &amplify).unwrap();
    assert_eq!((&ran.arrays[0], &ran.variables[1]), (&Some(floats(&[3.0, 6.0])), &words([42])));

    let mut mirror = launch(128, 128, [Argument::Array(words(0..128)), word("u32:127")]);
    mirror.shared_bytes = 512;
    assert_eq!(result("host.hsaco", "mirror", &mirror), words((0..128).rev()));
    mirror.shared_bytes = 508;
    let (kind, item, message) = fault(&sample("host.hsaco"), "mirror", &mirror);
    assert_eq!((kind, item), (FaultKind::BadAccess, 127));
    assert!(message.ends_with("writes 4 bytes at byte 508 of local memory, which has 508"), "{message}");
}

#[test]
fn struct_may_hold_an_address() {
    let view = [Launch::address_of(1).to_le_bytes(), 1u64.to_le_bytes()].concat();
    let arguments = [Argument::Array(Array::new("|u1", &[16], view)), Argument::Pointee(floats(&[1.0, 2.0]))];
    assert_eq!(result("host.hsaco", "negate", &launch(2, 2, arguments)), floats(&[-1.0, 2.0]));
}

#[test]
fn images_are_sampled_as_opencl_defines() {
    let image = Array::new("<f4", &[2, 4], floats(&[0.0, 1.0, 2.0, 3.0, 10.0, 11.0, 12.0, 13.0]).bytes().to_vec());
    let cases = [
        ("nearest,clamp_to_edge", "2.9,1.2", 12.0),
        ("nearest,clamp_to_edge", "-5,0", 0.0),
        ("nearest,clamp", "4,1", 0.0),
        ("linear,clamp_to_edge", "1.75,1", 6.25),
        ("normalized,nearest,repeat", "1.3,-0.25", 11.0),
        ("normalized,nearest,mirrored_repeat", "1.3,0.25", 2.0),
    ];
    for file in ["launches.hsaco", "variants/launches.gfx803.hsaco"] {
        for (sampler, place, red) in cases {
            let arguments = [floats(&[0.0; 8]), image.clone()].map(Argument::Array);
            let arguments = arguments.into_iter().chain([word(&format!("sampler:{sampler}")), word(place)]);
            let out = result(file, "resample", &launch(1, 1, arguments));
            assert_eq!(out, floats(&[red, 0.0, 0.0, 1.0, 4.0, 2.0, 0.0, 0.0]), "{file}: {sampler} at {place}");
        }
    }
}

#[test]
fn faults_name_the_instruction_and_the_work_item() {
    let (binary, data) =
        (sample("launches.hsaco"), |odd: u32| Argument::Array(words((0..64).map(|id| odd * u32::from(id == 37)))));
    let (kind, item, message) = fault(&binary, "boundary", &launch(128, 64, [data(0), word("100")]));
    assert_eq!((kind, item), (FaultKind::BadAccess, 64));
    assert!(
        message.contains("global_store_dword") && message.contains("byte 256 of argument 1 (`out`), which has 256")
    );
    for (odd, expected) in [(13, FaultKind::Trap), (14, FaultKind::Endless)] {
        let (kind, item, _) = fault(&binary, "checked", &launch(64, 64, [data(odd)]));
        assert_eq!((kind, item), (expected, 37));
    }
    let (kind, _, message) = fault(&sample("cross_lane.hsaco"), "face", &launch(64, 64, [data(0)]));
    assert!(kind == FaultKind::Unsupported && message.contains("v_cubeid_f32"), "{message}");
}

#[test]
fn race_is_between_wavefronts_or_within_one_store() {
    let reversed = |items: u32| launch(items, items, [Argument::Array(words(1..=items)), Argument::Local(256)]);
    assert_eq!(result("launches.hsaco", "reversed", &reversed(64)), words((1..=64).rev()));
    let without_barrier = "variants/launches.changed.hsaco";
    assert_eq!(result(without_barrier, "reversed", &reversed(32)), words((1..=32).rev()));
    let (kind, _, message) = fault(&sample(without_barrier), "reversed", &reversed(64));
    assert!(kind == FaultKind::Race && message.contains("ds_write") && message.contains("ds_read"), "{message}");

    // Every lane of every group stores to the first word.
    let stores = |value: &str, groups: u32| {
        let body =
            format!("v_mov_b32 v2, s0; v_mov_b32 v3, s1; v_mov_b32 v1, {value}; flat_store_dword v[2:3], v1; s_endpgm");
        let text = listing(&body);
        let launch = launch(128 * groups, 128, [Argument::Array(words([0; 128])), word("5")]);
        try_run(text.as_bytes(), "test", &launch).unwrap().fault.map(|fault| fault.kind)
    };
    assert_eq!([stores("s2", 1), stores("s2", 4), stores("v0", 1)], [None, None, Some(FaultKind::Race)]);
    assert_eq!(stores("s6", 4), Some(FaultKind::Race), "the group's id");
}

#[test]
fn launch_that_the_kernel_does_not_take_is_refused() {
    let out = || Argument::Array(words([0; 64]));
    let refusal = |file: &str, kernel: &str, launch: Launch| try_run(&sample(file), kernel, &launch).unwrap_err();
    let boundary = |launch: Launch| refusal("launches.hsaco", "boundary", launch);
    assert!(boundary(launch(64, 64, [out()])).contains("takes 2 arguments, not 1"));
    assert!(boundary(launch(512, 512, [out(), word("1")])).contains("up to 256 work-items"));
    assert!(boundary(launch(64, 64, [out(), word("f32:1")])).contains("argument 2 (`count`) is i32"));
    assert!(boundary(launch(64, 64, [out(), word("3000000000")])).contains("cannot hold"));
    assert!(boundary(launch(64, 64, [word("1"), word("1")])).contains("is a pointer"));
    assert!(refusal("host.hsaco", "mirror", launch(64, 64, [out(), word("1")])).contains("has no type in the binary"));
}

#[test]
fn arrays_keep_their_type_and_shape() {
    let header = "{'descr': [('a', '<i2', (2,)), ('b', '<f4')], 'fortran_order': False, 'shape': (1, 2), }\n";
    let file = |header: &str, size: usize| {
        [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), &vec![7; size]].concat()
    };
    let array = Array::from_npy(&file(header, 16)).unwrap();
    assert_eq!((array.shape(), array.bytes()), (&[1, 2][..], &[7; 16][..]));
    assert_eq!(Array::from_npy(&array.to_npy()), Ok(array));

    let plain = "{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }\n";
    let refusal = |header: &str, size: usize| Array::from_npy(&file(header, size)).unwrap_err().to_string();
    assert!(refusal(plain, 11).contains("has 11 bytes, but its shape needs 12"));
    assert!(refusal(&plain.replace('<', ">"), 12).contains("big-endian"));
    assert!(refusal(&plain.replace("False", "True"), 12).contains("Fortran"));
    let whole = file(plain, 12);
    assert!((0..whole.len()).all(|length| Array::from_npy(&whole[..length]).is_err()));
}
