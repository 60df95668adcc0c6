//! `run` and `verify`.

pub mod arguments;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use clap::error::ErrorKind;
use gpudec::{Agreement, Argument, Array, Contents, FaultKind, Launch, Program, RunOptions, Verdict, VerifyOptions};
use gpudec_core::printable;
use indicatif::ProgressBar;

use self::arguments::{Run, Verify, Word};
use crate::arguments::CommandLine;
use crate::failure::{Failure, Result};
use crate::files;
use crate::guard::{Destination, Guard, IsMeant};
use crate::paths::display_name;
use crate::process::newest;
use crate::reading::in_bytes;
use crate::report::{Outcome, Report};

const IS_ARRAY: IsMeant = &|bytes| bytes.starts_with(Array::NPY_MAGIC);

/// Those for one GPU that have the function.
fn choose<'a>(contents: &'a Contents<'a>, function: Option<&str>, report: &mut Report) -> Vec<&'a Program<'a>> {
    let mut programs: Vec<&Program> = contents.programs.iter().filter(|own| own.has_function(function)).collect();
    if programs.is_empty() {
        programs.extend(contents.programs.first());
    }
    if programs.iter().all(|program| program.is_shader()) { programs } else { newest(programs, contents, report) }
}

pub fn run(arguments: &Run, report: &mut Report) -> Result<()> {
    let (common, guard) = (&arguments.common, Guard::new([&arguments.file], arguments.common.force));
    report.input = display_name(&arguments.file);
    let (bytes, launch) = (files::read(&arguments.file)?, common.launch(&arguments.words, &guard)?);
    let contents = bytes.confirm(gpudec::read(&bytes, &common.reading.options()).map_err(Failure::from))?;
    let mut options = RunOptions::default();
    (options.function, options.most_steps) = (common.function.clone(), common.max_steps);
    options.most_function_bytes = common.max_function.map(in_bytes);
    let &[program] = choose(&contents, common.function.as_deref(), report).as_slice() else {
        return Err(Failure::Input(
            "several programs have such a kernel; --function or `gpudec extract` chooses".into(),
        ));
    };
    let ran = bytes.confirm(program.run(&launch, &options).map_err(Failure::from))?;
    if let Some(fault) = &ran.fault {
        let message = format!("{} {fault}", printable(&ran.function));
        match fault.kind {
            FaultKind::Unsupported => report.gap(message),
            FaultKind::Endless => report.fault(message + ", which --max-steps raises"),
            _ => report.fault(message),
        }
        if fault.kind != FaultKind::Race {
            return Ok(());
        }
    }
    let buffers = arguments.words.iter().zip(&ran.arrays).filter_map(|(word, array)| word.file().zip(array.as_ref()));
    let variables = common.set.iter().map(|(_, path)| path.as_path()).zip(&ran.variables);
    let (folder, mut staged, mut names) = (Destination::named(&arguments.output), Vec::new(), Vec::new());
    for (path, array) in buffers.chain(variables) {
        let name = path.file_name().unwrap_or_default();
        if names.contains(&name.to_ascii_lowercase()) {
            return Err(Failure::Input(format!("two buffers are both named {}", display_name(Path::new(name)))));
        }
        names.push(name.to_ascii_lowercase());
        staged.push(guard.stage_parts(&folder.join(name), &[&array.npy_header(), array.bytes()], IS_ARRAY)?);
    }
    Ok(guard.commit(&staged, &[])?)
}

/// The other binary, unless the first word is an argument, and the arguments.
fn split_words(words: &[PathBuf]) -> (Option<&Path>, Vec<Word>) {
    let parse = |word: &PathBuf| word.to_string_lossy().parse::<Word>();
    let is_binary = |first: &&PathBuf| parse(first).map_or(true, |word| word.file().is_none() && first.is_file());
    let other = words.first().filter(is_binary);
    let refuse = |cause: String| CommandLine::command().error(ErrorKind::InvalidValue, cause).exit();
    let arguments = words[usize::from(other.is_some())..].iter().map(|word| parse(word).unwrap_or_else(refuse));
    (other.map(PathBuf::as_path), arguments.collect())
}

pub fn verify(arguments: &Verify, report: &mut Report) -> Result<()> {
    let (common, (other_path, words)) = (&arguments.common, split_words(&arguments.words));
    let guard = Guard::new([&*arguments.file].into_iter().chain(other_path), common.force);
    let mut options = VerifyOptions::default();
    (options.function, options.literal, options.seed) = (common.function.clone(), arguments.literal, arguments.seed);
    (options.most_steps, options.most_function_bytes) = (common.max_steps, common.max_function.map(in_bytes));

    report.input = other_path.map(display_name).unwrap_or_default();
    let other_bytes = other_path.map(files::read).transpose()?;
    let other = other_bytes.as_ref().map(|bytes| {
        // It may be a build for another GPU.
        let (reading, mut any_target) = (common.reading.options(), common.reading.options());
        any_target.target = None;
        gpudec::read(bytes, &reading).or_else(|error| gpudec::read(bytes, &any_target).map_err(|_| error))
    });
    let other = other.transpose()?;
    let others = other.as_ref().map_or(Vec::new(), |contents| choose(contents, None, report));

    report.input = display_name(&arguments.file);
    options.launch = common.launch(&words, &guard)?;
    let bytes = files::read(&arguments.file)?;
    let contents = bytes.confirm(gpudec::read(&bytes, &common.reading.options()).map_err(Failure::from))?;
    let programs = choose(&contents, common.function.as_deref(), report);
    if programs.iter().any(|program| program.is_shader()) && other.is_some() && programs.len() != others.len() {
        return Err(Failure::Input(format!("it has {} shaders, and the other {}", programs.len(), others.len())));
    }

    let mut listener = Listener { arguments, guard, progress: ProgressBar::new(0), counts: [0; 3], folder: None };
    let (mut written, mut nothing_found) = (Ok(()), None);
    for (index, program) in programs.iter().enumerate() {
        let before = listener.progress.position();
        let others = if program.is_shader() { others.get(index..).unwrap_or_default() } else { &others };
        let result = program.verify(others, &options, &mut |verdict, count| {
            listener.progress.set_length(before + count as u64);
            if written.is_ok() {
                written = listener.hear(&verdict, program.target());
            }
        });
        match bytes.confirm(result.map_err(Failure::from)) {
            Err(failure @ Failure::NothingFound(_)) => nothing_found = Some(failure),
            result => result?,
        }
    }
    listener.progress.finish_and_clear();
    let [same, unknown, different] = listener.counts;
    let worst = if different > 0 {
        Outcome::Faulted
    } else if unknown > 0 {
        Outcome::WithGaps
    } else {
        Outcome::Complete
    };
    report.outcome = report.outcome.max(worst);
    match (same + unknown + different, nothing_found) {
        (0, Some(failure)) => return Err(failure),
        (0 | 1, _) => {}
        _ => crate::report::tell(&format!("{same} same, {different} differ, {unknown} unknown")),
    }
    other_bytes.iter().try_for_each(|bytes| bytes.confirm(Ok(())))?;
    Ok(written?)
}

/// Prints the verdicts, and saves the launches on which the sides differ.
struct Listener<'a> {
    arguments: &'a Verify,
    guard: Guard,
    progress: ProgressBar,
    /// By [`Agreement`].
    counts: [usize; 3],
    folder: Option<PathBuf>,
}

impl Listener<'_> {
    fn hear(&mut self, verdict: &Verdict, target: &str) -> io::Result<()> {
        self.counts[verdict.agreement as usize] += 1;
        self.progress.inc(1);
        self.progress.suspend(|| writeln!(io::stdout(), "{verdict}"))?;
        if let Some(launch) = &verdict.counterexample {
            let command = self.save(launch, &verdict.function, target)?;
            self.progress.suspend(|| writeln!(io::stdout(), "        {command}"))?;
        }
        Ok(())
    }

    /// Gives the command that runs it.
    fn save(&mut self, launch: &Launch, function: &str, target: &str) -> io::Result<String> {
        let root = match self.folder.clone().or(self.arguments.output.clone()) {
            Some(root) => root,
            None => tempfile::Builder::new().prefix("gpudec-").tempdir()?.keep(),
        };
        let folder =
            Destination::named(self.folder.insert(root)).join(self.counts[Agreement::Different as usize].to_string());
        let save = |name: String, array: &Array| {
            let file = folder.join(name + ".npy");
            self.guard.write(&file, &array.to_npy(), IS_ARRAY).map(|()| file.path().display().to_string())
        };
        let file = self.arguments.file.display().to_string();
        let mut words = ["gpudec", "run", &file, "--target", target, "--function", function].map(String::from).to_vec();
        let (global, local) = (launch.global.iter().map(u32::to_string), launch.local.iter().map(u32::to_string));
        let sides: [(&str, Vec<String>); 4] = [
            ("--global", global.collect()),
            ("--local", local.collect()),
            ("--offset", launch.offset.iter().map(u64::to_string).collect()),
            ("--shared", (launch.shared_bytes > 0).then(|| launch.shared_bytes.to_string()).into_iter().collect()),
        ];
        words.extend(sides.iter().filter(|own| !own.1.is_empty()).flat_map(|own| [own.0.to_owned(), own.1.join("x")]));
        for (number, (name, array)) in launch.variables.iter().enumerate() {
            words.extend(["--set".to_owned(), format!("{name}={}", save(format!("variable{}", number + 1), array)?)]);
        }
        words.extend(["-o".to_owned(), folder.join("out").path().display().to_string()]);
        let first = words.len();
        for (number, argument) in launch.arguments.iter().enumerate() {
            let name = format!("argument{}", number + 1);
            words.push(match argument {
                Argument::Array(array) => save(name, array)?,
                Argument::Normalized(array) => format!("normalized:{}", save(name, array)?),
                Argument::Pointee(array) => format!("pointee:{}", save(name, array)?),
                &Argument::Same(earlier) => words[first + earlier].clone(),
                plain => plain.to_string(),
            });
        }
        Ok(words.iter().map(|word| quoted(&printable(word))).collect::<Vec<_>>().join(" "))
    }
}

/// As one word of a shell's, since a name from a binary may hold anything.
fn quoted(word: &str) -> String {
    if word.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-+./:,=".contains(letter)) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
