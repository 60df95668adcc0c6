//! What a syntax tree does under its language's rules, as IR that the interpreter runs.
//!
//! It shares no logic with the lowering, and believes none of its types but those that are written in the source. What the
//! language leaves undefined is an [`Op::Require`](gpudec_ir::Op::Require).

mod calls;
mod numbers;
mod places;
mod references;
mod statements;

use cranelift_entity::PrimaryMap;
use gpudec_ir::passes::simplify;
use gpudec_ir::shader::{Interface, Shader, VariableId};
use gpudec_ir::{Block, Builder, Contents, Cursor, Element, Function, Op, Signature, Value, rules};
use rustc_hash::FxHashMap;

use crate::lower::c::Kernel;
use crate::lower::shader::Stage;
use crate::syntax::{DefinitionId, Definitions, Procedure, Swizzle, Ty};

/// What in the tree has no meaning in the language, or none that is known here.
pub type Invalid = &'static str;

type Result<T> = std::result::Result<T, Invalid>;

/// `raised` is the function that the tree was made from. Only its signature and its origins are taken.
pub fn of_kernel(raised: &Function, kernel: &Kernel) -> Result<Function> {
    let mut signature = raised.signature.clone();
    let data = signature.objects.values().filter(|object| matches!(object.contents, Contents::Bytes { .. }));
    signature.objects = PrimaryMap::from_iter(data.cloned());
    if signature.frame.is_some() {
        let declared = raised.declared_params().into_iter().map(|index| signature.params[index as usize].clone());
        (signature.params, signature.implicit_params) = (declared.collect(), 0);
    }
    compile(raised, signature, &kernel.procedure, &kernel.definitions, None, None)
}

pub fn of_shader(raised: &Shader, stages: &[Stage]) -> Result<Shader> {
    let (interface, none) = (&raised.interface, Definitions::default());
    let compiled = |(function, stage): (&Function, &Stage)| {
        compile(function, function.signature.clone(), &stage.procedure, &none, Some(interface), stage.result)
    };
    Ok(Shader {
        interface: interface.clone(),
        functions: raised.functions.iter().zip(stages).map(compiled).collect::<Result<_>>()?,
    })
}

fn compile(
    raised: &Function,
    signature: Signature,
    procedure: &Procedure,
    definitions: &Definitions,
    interface: Option<&Interface>,
    output: Option<VariableId>,
) -> Result<Function> {
    let (mut function, rules) = (Function::new(signature), rules::folding());
    let (bound, temporaries, loops) = Default::default();
    let (code, frame) =
        (Cursor::new(Builder::new(&mut function, &rules)), Frame { procedure, owner: Owner::Function, exit: None });
    let mut compiler = Compiler { code, raised, definitions, interface, output, frame, bound, temporaries, loops };
    compiler.function()?;
    compiler.code.finish();
    simplify(&mut function, &rules);
    debug_assert_eq!(gpudec_ir::verify(&function), Ok(()), "{function:#}");
    Ok(function)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Owner {
    Function,
    Helper(u32),
    Temporaries,
}

/// A variable of the function or of a helper. No helper calls itself, so all its calls can share them.
type Key = (Owner, u32);

#[derive(Clone, Copy)]
struct Frame<'a> {
    procedure: &'a Procedure,
    owner: Owner,
    /// Where a helper returns to, since it is written into its caller.
    exit: Option<Block>,
}

/// A loop or a switch.
#[derive(Clone, Copy)]
struct Targets {
    after: Block,
    /// Where `continue` goes, and where each round starts.
    rounds: Option<[Block; 2]>,
}

struct Compiler<'a> {
    code: Cursor<'a, Key>,
    raised: &'a Function,
    definitions: &'a Definitions,
    /// With one, the rules are those of shaders.
    interface: Option<&'a Interface>,
    output: Option<VariableId>,
    frame: Frame<'a>,
    /// The variables that are more than a value.
    bound: FxHashMap<Key, Term>,
    temporaries: u32,
    loops: Vec<Targets>,
}

#[derive(Clone, Copy)]
struct Number {
    value: Value,
    element: Element,
    /// It takes its type from the other operand.
    is_loose: bool,
}

/// A pointer, or what lies where it points.
#[derive(Clone, Copy)]
struct Address {
    value: Value,
    target: Target,
    is_volatile: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Number(Element),
    Record(DefinitionId),
    /// Of so many elements.
    Row(Element, u32),
}

/// What an expression stands for.
#[derive(Clone)]
enum Term {
    Nothing,
    Number(Number),
    Pointer(Address),
    Handle(Value),

    Variable(Key, Ty),
    Memory(Address),
    Lanes(Box<Term>, Swizzle),
    /// A parameter that is a record.
    Record(u32, DefinitionId),

    Reference(Value),
    /// What gives a reference once it has an index.
    Resources(Op),
    /// Of a matrix that is stored by columns.
    Row {
        matrix: Value,
        row: Value,
    },
    Transposed(Value),
    /// A texture, and the indices of a sample in it so far.
    Sample(Vec<Value>),
}
