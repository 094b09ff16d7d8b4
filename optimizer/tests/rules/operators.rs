//! The operators that instances are made of, by the names that rules give them.

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Instruction,
    Compare,
    Cast,
    Call,
}

#[derive(Clone, Copy)]
pub struct Operator {
    pub name: &'static str,
    pub syntax: Syntax,
    /// `i` an integer, `b` a boolean, `f` a float, `p` a pointer, `*` anything.
    pub result: u8,
    /// As for the result, where two of a letter are one type. Or `=` the result's type, `<` a narrower one, `>` a wider
    /// one, `~` another of that size, `B` a constant boolean, `n` an `i32`.
    pub operands: &'static [u8],
}

const TABLE: &[(Syntax, &str, &str)] = &[
    (Syntax::Instruction, "i==", "Add Sub Mul UDiv SDiv URem SRem Shl LShr AShr And Or Xor"),
    (Syntax::Instruction, "f==", "FAdd FSub FMul FDiv FRem"),
    (Syntax::Instruction, "f=", "FNeg"),
    (Syntax::Instruction, "*=", "Freeze"),
    (Syntax::Instruction, "*b==", "Select"),
    (Syntax::Compare, "bii", "Eq Ne Ugt Uge Ult Ule Sgt Sge Slt Sle"),
    // The last four have the names of `icmp`'s, and so get a mark.
    (Syntax::Compare, "bff", "Oeq Ogt Oge Olt Ole One Ord Uno Ueq Une FUgt FUge FUlt FUle"),
    (Syntax::Cast, "i<", "ZExt SExt"),
    (Syntax::Cast, "i>", "Trunc"),
    (Syntax::Cast, "f<", "FPExt"),
    (Syntax::Cast, "f>", "FPTrunc"),
    (Syntax::Cast, "fi", "SIToFP UIToFP"),
    (Syntax::Cast, "if", "FPToSI FPToUI"),
    (Syntax::Cast, "ip", "PtrToInt"),
    (Syntax::Cast, "pi", "IntToPtr"),
    (Syntax::Cast, "*~", "BitCast"),
    (Syntax::Call, "i=", "Ctpop Bswap BitReverse"),
    (Syntax::Call, "i=B", "Abs Ctlz Cttz"),
    (Syntax::Call, "i==", "SMax SMin UMax UMin SAddSat UAddSat SSubSat USubSat"),
    (Syntax::Call, "i===", "Fshl Fshr"),
    (Syntax::Call, "iii", "SCmp UCmp"),
    (Syntax::Call, "f=", "FAbs Sqrt Exp Exp2 Log Log2 Sin Cos Floor Ceil Canonicalize"),
    (Syntax::Call, "f==", "CopySign Pow MinNum MaxNum Minimum Maximum"),
    (Syntax::Call, "f===", "Fma FMulAdd"),
    (Syntax::Call, "f=n", "Powi Ldexp"),
];

const CLASSES: &[(&str, &str)] = &[
    ("binary", "Add Sub Mul UDiv SDiv URem SRem Shl LShr AShr And Or Xor FAdd FSub FMul FDiv"),
    ("logic", "And Or Xor"),
    ("and_or", "And Or"),
    ("logical", "And Or"),
    ("shift", "Shl LShr AShr"),
    ("shr", "LShr AShr"),
    ("cast", "ZExt SExt Trunc FPExt FPTrunc SIToFP UIToFP FPToSI FPToUI BitCast"),
    ("extension", "ZExt SExt"),
    ("icmp", "Eq Ne Ugt Uge Ult Ule Sgt Sge Slt Sle"),
    ("equality", "Eq Ne"),
    ("signed", "Sgt Sge Slt Sle"),
    ("unsigned", "Ugt Uge Ult Ule"),
    ("fcmp", "Oeq Ogt Oge Olt Ole One Ord Uno Ueq Une FUgt FUge FUlt FUle"),
    ("min_max", "SMax SMin UMax UMin"),
    ("opposite", "SMax SMin UMax UMin"),
    ("three_way", "SCmp UCmp"),
    ("AddLike", "Add"),
    ("SExtLike", "SExt"),
    ("LAND", "And"),
    ("LOR", "Or"),
];

pub fn all() -> Vec<Operator> {
    let row = |&(syntax, types, names): &(Syntax, &'static str, &'static str)| {
        let (&result, operands) = types.as_bytes().split_first().unwrap();
        names.split(' ').map(move |name| Operator { name, syntax, result, operands })
    };
    TABLE.iter().flat_map(row).collect()
}

impl Operator {
    /// Whether a word is its name, a class of it, or a list with its name, as in `UDiv_SDiv`. A variable that is
    /// called `eq` or `and` is taken to hold that.
    pub fn is_meant_by(&self, word: &str) -> bool {
        match CLASSES.iter().find(|(class, _)| *class == word) {
            Some((_, members)) => members.split(' ').any(|member| member == self.name),
            None if word == "intrinsic" => self.syntax == Syntax::Call,
            None => word.split('_').any(|part| part.eq_ignore_ascii_case(self.name)),
        }
    }

    /// As in LLVM IR.
    pub fn spelling(&self) -> String {
        let word = self.name.to_lowercase();
        match self.syntax {
            Syntax::Compare => word.trim_start_matches('f').to_owned(),
            _ => word.replace("sat", ".sat"),
        }
    }

    pub fn flags(&self) -> &'static [&'static str] {
        match self.name {
            "Add" | "Sub" | "Mul" | "Shl" | "Trunc" => &["nuw", "nsw"],
            "UDiv" | "SDiv" | "LShr" | "AShr" => &["exact"],
            "Or" => &["disjoint"],
            "ZExt" => &["nneg"],
            _ => &[],
        }
    }
}
