//! The text form, the verifier, the interpreter, and the rules on random expressions.

use gpudec_ir::interpret::{Argument, Cause, Launch, run};
use gpudec_ir::passes::{Front, Language, Pipeline};
use gpudec_ir::text::parse;
use gpudec_ir::{Function, Traits, Violation, verify};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn launch(words: &[u32], items: u32) -> Launch {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    Launch::linear(items, items, vec![Argument::buffer(bytes)])
}

/// A kernel on one buffer, with `%at` pointing to this work-item's word and `%x` holding it.
fn kernel(body: &str) -> Function {
    let start = "kernel test(global i32)\nstart:\n%data = global param 0\n%id = i64 workitem global_id 0
        %base = i64 ptrtoint %data\n%offset = i64 shl %id i32:2\n%address = i64 add %base %offset
        %at = global inttoptr %address\n%x = i32 load plain %at";
    parse(&format!("{start}\n{body}")).unwrap()
}

fn raised(function: &Function) -> Function {
    let mut function = function.clone();
    let language = Language { traits: Traits::empty(), is_lanewise: |_, _| false, product_types: &[] };
    Pipeline::new(Front::plain(Traits::MACHINE_CODE), language, Default::default())
        .raise(&mut function, &mut |_, _| {});
    function
}

const HALVING: &str = "mask bool:1 before
    before:
    jump head
    head:
    %v = i32 phi before %x latch %merged
    %on = bool active
    %half = i32 lshr %v i32:1
    %merged = i32 select %on %half %v
    %large = bool ult i32:9 %half
    %stays = bool and %on %large
    mask %stays latch
    latch:
    %any = bool anyactive
    branch %any head after
    after:
    mask bool:1 end
    end:
    %done = void store plain %at %merged
    return";

#[test]
fn masked_loop_runs_in_lockstep_and_becomes_a_plain_loop() {
    let (wave, expected) = (kernel(HALVING), launch(&[6, 5, 0, 7], 4).arguments);
    let item = raised(&wave);
    assert!(!item.to_string().contains("mask") && !item.to_string().contains("active"), "{item}");
    for (function, lanes) in [(&wave, 4), (&wave, 1), (&item, 64), (&item, 1)] {
        let buffers = run(function, &launch(&[100, 10, 1, 1000], 4), lanes).unwrap();
        assert_eq!(buffers.into_iter().map(Argument::buffer).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn text_reads_back() {
    let once = parse(&kernel(HALVING).to_string()).unwrap();
    assert_eq!(verify(&once), Ok(()));
    assert_eq!(parse(&once.to_string()).unwrap().to_string(), once.to_string());
    assert_eq!(
        parse("start:\n%a = i32 add %b %b").err().unwrap().to_string(),
        "line 2: cannot read `%a = i32 add %b %b`"
    );
}

#[test]
fn verifier_finds_each_kind_of_fault() {
    let fault = |body: &str| verify(&kernel(body)).unwrap_err();
    assert!(matches!(fault("%y = i32 add %x %id\n%s = void store plain %at %y\nreturn"), Violation::Types(_)));
    assert!(matches!(fault("branch bool:1 a a\na:\nreturn"), Violation::Edges(_)));
    let skips_load = "branch bool:1 a b\na:\n%y = i32 load plain %at\njump b\nb:\n%z = i32 not %y\n%s = void store plain %at %z\nreturn";
    assert!(matches!(fault(skips_load), Violation::Dominance(..)));
}

#[test]
fn interpreter_reports_faults() {
    let fault = |body: &str, items: u32| run(&kernel(body), &launch(&[0, 1], items), 64).unwrap_err().cause;
    assert!(matches!(fault("%s = void store plain %at %x\nreturn", 3), Cause::BadAccess { .. }));
    let in_wave_form = "%c = bool eq %x i32:0\nmask bool:1 all\nall:\nbranch %c a b\na:\nreturn\nb:\nreturn";
    assert!(matches!(fault(in_wave_form, 2), Cause::Meaningless(_)));
    assert_eq!(fault("jump a\na:\njump a", 1), Cause::Endless);
}

#[test]
fn multiplier_is_a_division_only_if_it_is_exact() {
    let by = |multiplier: &str| {
        raised(&kernel(&format!(
            "%h = i32 umulhi %x i32:{multiplier}\n%q = i32 lshr %h i32:3\n%s = void store plain %at %q\nreturn"
        )))
        .to_string()
    };
    assert!(by("0xcccccccd").contains("udiv") && by("0xcccccccd").contains("i32:10"));
    assert!(!by("0xccccccce").contains("udiv") && !by("0xcccccccc").contains("udiv"));
}

const EDGES: [u32; 16] =
    [0, 1, 2, 3, 8, 16, 24, 31, 32, 0xff, 0xffff, 0x8000, 0x7fff_ffff, 0x8000_0000, 0xffff_fffc, 0xffff_ffff];

/// Lines that make `$r` from `$a`, `$b`, `$c` and the constant `$k`. `$t` is a name for steps.
const STEPS: &[&str] = &[
    "$r = i32 $op $a $b",
    "$r = i32 $op $a $k",
    "$r = i32 $op $a $k",
    "$r = i32 $op $k $a",
    "$r = i32 not $a",
    "$r = i32 clz $a",
    "$t = bool $test $a $b; $r = i32 select $t $a $b",
    "$t = bool $test $a $k; $r = i32 select $t $b $c",
    "$t = bool $test $k $a; $r = i32 zext $t",
    "$t = bool $test $a $b; $tu = bool $test $c $k; $tv = bool not $tu; $tw = bool or $t $tv; $r = i32 select $tw i32:-1 $k",
    "$t = i8 trunc $a; $r = i32 $extend $t",
    "$t = i16 trunc $a; $tu = i16 trunc $b; $tv = i16 add $t $tu; $r = i32 $extend $tv",
    "$t = bool carry $a $b bool:0; $r = i32 addcarry $c $k $t",
    "$t = bool borrow $a $b bool:0; $r = i32 subborrow $k $c $t",
    "$t = i64 pack $a $b; $tu = i64 $extend $c; $tv = i64 $wide $t $tu; $r = i32 $half $tv",
    "$t = i64 pack $a $b; $tu = i64 $shift $t $k; $r = i32 $half $tu",
    "$t = i64 $extend $a; $tu = i64 $shift $t $k; $r = i32 $half $tu",
    "$t = i32 mul $a $b; $tu = i32 umulhi $a $b; $tv = i32 mul $c $a; $tw = i32 add $tu $tv; $tx = i64 pack $t $tw; $ty = i64 lshr $tx i32:7; $r = i32 trunc $ty",
];
const CHOICES: [(&str, &[&str]); 6] = [
    (
        "$op",
        &[
            "add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "umin", "umax", "smin", "smax", "umulhi",
            "smulhi",
        ],
    ),
    ("$test", &["eq", "ult", "slt"]),
    ("$extend", &["zext", "sext"]),
    ("$wide", &["add", "sub", "mul", "and", "xor"]),
    ("$shift", &["shl", "lshr", "ashr"]),
    ("$half", &["trunc", "high"]),
];

fn expression(steps: &[[u16; 6]]) -> String {
    let mut text = "%v0 = i32 xor %x i32:0\n%up = i32 rotateleft %x i32:13\n%v1 = i32 mul %up %x\n".to_owned();
    for (index, dice) in steps.iter().enumerate() {
        let [step, choice, a, b, c, constant] = dice.map(usize::from);
        let mut line = STEPS[step % STEPS.len()].replace(';', "\n");
        for (slot, words) in CHOICES {
            line = line.replace(slot, words[(choice / words.len() + slot.len()) % words.len()]);
        }
        // Recent values are the likeliest operands, so that rules meet each other's results.
        for (slot, die) in [("$a", a % 2), ("$b", b % 4), ("$c", c)] {
            line = line.replace(slot, &format!("%v{}", index + 1 - die % (index + 2)));
        }
        line = line.replace("$k", &format!("i32:{}", EDGES[constant % EDGES.len()]));
        text += &(line.replace("$r", &format!("%v{}", index + 2)).replace("$t", &format!("%t{index}_")) + "\n");
    }
    format!("{text}%s = void store plain %at %v{}\nreturn", steps.len() + 1)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn rules_keep_the_value_of_any_expression(steps in proptest::collection::vec(any::<[u16; 6]>(), 1..7), words: [u32; 8]) {
        let (before, launch) = (kernel(&expression(&steps)), launch(&[&EDGES[..], &words].concat(), 24));
        let after = raised(&before);
        prop_assert!(run(&before, &launch, 24).unwrap() == run(&after, &launch, 24).unwrap(), "{before}\n{after}");
    }
}

/// A rotated loop with a second counter and a sum, in the forms that compilers leave it in.
fn counted_loop(dice: [usize; 8]) -> String {
    let pick = |die: usize, words: &[&'static str]| words[dice[die] % words.len()];
    let (start, limit) =
        (pick(0, &["i32:0", "i32:0", "i32:3", "i32:-4", "%low"]), pick(1, &["%high", "%high", "i32:12", "i32:0"]));
    let (step, less) = (pick(2, &["1", "1", "-1", "4"]), pick(3, &["slt", "ult"]));
    let guard = pick(4, &["bool:1", "%less", "%less", "%differs"]);
    let (tested, test) = (pick(5, &["%next", "%next", "%i"]), pick(6, &["eq", "eq", less]));
    let result = pick(7, &["%total", "%next", "%i", "%moved", limit]);
    let targets = if test == "eq" { "exit latch" } else { "latch exit" };
    format!(
        "%a = i32 and %x i32:15\n%low = i32 add %a i32:-6\n%b = i32 lshr %x i32:28\n%high = i32 add %b i32:-3
        %less = bool {less} {start} {limit}\n%same = bool eq {start} {limit}\n%differs = bool not %same
        branch {guard} before past\nbefore:\njump head\npast:\njump after
        head:\n%i = i32 phi before {start} latch %next\n%wide = i64 phi before %id latch %further
        %sum = i32 phi before i32:0 latch %total\n%next = i32 add %i i32:{step}\n%further = i64 add %wide i64:12
        %moved = i32 trunc %wide\n%upper = i32 high %wide\n%mixed = i32 xor %i %moved\n%both = i32 add %mixed %upper
        %scaled = i32 mul %sum i32:31\n%total = i32 add %scaled %both\n%w = void store plain %at %total
        %long = bool ult i32:900 %moved\nbranch %long early on\nearly:\nreturn
        on:\n%test = bool {test} {tested} {limit}\nbranch %test {targets}\nlatch:\njump head\nexit:\njump after
        after:\n%r = i32 phi past {start} exit {result}\n%old = i32 load plain %at\n%new = i32 add %old %r
        %s = void store plain %at %new\nreturn"
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn loops_keep_their_results(dice: [usize; 8], words: [u32; 8]) {
        let (before, launch) = (kernel(&counted_loop(dice)), launch(&words, 8));
        let after = raised(&before);
        prop_assert!(run(&before, &launch, 1).unwrap() == run(&after, &launch, 1).unwrap(), "{before}\n{after}");
    }
}

#[test]
fn a_rotated_loop_gets_one_counter_and_loses_its_guard() {
    let text = raised(&kernel(&counted_loop([0, 0, 0, 0, 1, 0, 0, 1]))).to_string();
    assert_eq!(
        [text.matches("slt").count(), text.matches("i64 phi").count(), text.matches(" eq ").count()],
        [1, 0, 0],
        "{text}"
    );
}
