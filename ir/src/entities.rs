//! Typed 32-bit ids. Those of a [`Context`](crate::Context) are interned: equal ids mean equal data.

use cranelift_entity::entity_impl;

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident $prefix:literal,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub(crate) u32);
        entity_impl!($name, $prefix);
    )*};
}

entities! {
    /// An interned byte string: a name, a section, a key.
    Sym "sym",
    /// A type; see [`TypeData`](crate::TypeData).
    Type "type",
    /// A constant; see [`ConstData`](crate::ConstData).
    Const "const",
    /// A function, global variable, alias or ifunc.
    Global "global",
    /// A set of attributes.
    AttrSet "attrs",
    /// All of a call but its operands; see [`CallData`](crate::CallData).
    CallSite "call",
    /// A list of numbers: the indices of `extractvalue` or the mask of `shufflevector`.
    Indices "indices",
    /// A piece of metadata; see [`MdData`](crate::MdData).
    Md "md",
    /// A basic block of one function.
    Block "block",
    /// An instruction of one function.
    Inst "inst",
    /// An operand slot of an instruction.
    Use "use",
    /// A debug record of one function.
    Record "record",
}

impl Sym {
    pub const EMPTY: Sym = Sym(0);
}

impl Default for Sym {
    fn default() -> Self {
        Sym::EMPTY
    }
}

/// An operand. Globals, inline assembly and metadata are constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Const(Const),
    /// The function's parameter at this position.
    Arg(u32),
    Inst(Inst),
    /// A successor, as an operand of a terminator.
    Block(Block),
}

impl Value {
    pub fn as_const(self) -> Option<Const> {
        if let Value::Const(constant) = self { Some(constant) } else { None }
    }

    pub fn as_inst(self) -> Option<Inst> {
        if let Value::Inst(inst) = self { Some(inst) } else { None }
    }

    pub fn as_block(self) -> Option<Block> {
        if let Value::Block(block) = self { Some(block) } else { None }
    }

    pub fn is_const(self) -> bool {
        matches!(self, Value::Const(_))
    }
}

impl From<Const> for Value {
    fn from(constant: Const) -> Self {
        Value::Const(constant)
    }
}

impl From<Inst> for Value {
    fn from(inst: Inst) -> Self {
        Value::Inst(inst)
    }
}

impl From<Block> for Value {
    fn from(block: Block) -> Self {
        Value::Block(block)
    }
}
