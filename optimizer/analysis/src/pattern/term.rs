//! The operands of rules.

use rir_ir::{ApInt, Const, Context, Inst, Type, Value};

/// An operand in a rule: a value, or a constant that takes its type from its neighbours.
#[derive(Clone, Debug)]
pub enum Term {
    Value(Value),
    Int(ApInt),
    Small(i64),
    Bool(bool),
    SignedMin,
    SignedMax,
    /// The width less one.
    TopBit,
    /// The type of the result, after the operands of a cast or an intrinsic.
    Type(Type),
}

pub const SMIN: Term = Term::SignedMin;
pub const SMAX: Term = Term::SignedMax;
pub const TOP: Term = Term::TopBit;

conversions! { Term:
    Value => |value| Term::Value(value),
    Inst => |inst| Term::Value(inst.into()),
    Const => |constant| Term::Value(constant.into()),
    ApInt => |int| Term::Int(int),
    &ApInt => |int| Term::Int(int.clone()),
    i64 => |number| Term::Small(number),
    i32 => |number| Term::Small(number.into()),
    u32 => |number| Term::Small(number.into()),
    bool => |truth| Term::Bool(truth),
    Type => |ty| Term::Type(ty),
}

impl Term {
    /// The integer that it stands for at this width.
    pub fn int(&self, width: u32) -> Option<ApInt> {
        Some(match self {
            Term::Value(_) | Term::Type(_) => return None,
            Term::Int(int) => int.clone(),
            Term::Small(number) => ApInt::from_i64(width, *number),
            Term::Bool(truth) => ApInt::new(width, (*truth).into()),
            Term::SignedMin => ApInt::signed_min(width),
            Term::SignedMax => ApInt::signed_max(width),
            Term::TopBit => ApInt::new(width, (width - 1).into()),
        })
    }

    /// The value that it stands for where one of type `ty` is needed.
    pub fn at(&self, ctx: &Context, ty: Type) -> Value {
        match self {
            Term::Value(value) => *value,
            Term::Small(0) => ctx.zero(ty).into(),
            _ => {
                let int = self.int(ctx.scalar_bits(ty)).expect("a type is no operand");
                ctx.int(ctx.with_scalar(ty, ctx.int_type(int.width())), int).into()
            }
        }
    }
}
