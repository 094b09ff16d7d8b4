//! The kinds of debug-information node, with their fields in the order of printing.

/// What a field holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holds {
    /// Metadata or `null`.
    Ref,
    /// `{...}`
    List,
    String,
    Bool,
    /// An integer, or a constant such as `DW_TAG_member`.
    Number,
    /// A number, or else metadata.
    NumberOrRef,
    /// `DIFlag...` words with `|` between them.
    Flags,
    /// `DISPFlag...` words with `|` between them.
    SubprogramFlags,
}

/// What happens when a field has its default value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shown {
    /// It is not printed.
    UnlessDefault,
    /// It is printed, also if it was not given.
    Always,
    /// It is printed if it was given.
    IfGiven,
}

#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub name: &'static str,
    pub holds: Holds,
    pub shown: Shown,
    pub required: bool,
    /// As it is written.
    pub default: &'static str,
}

const fn field(name: &'static str, holds: Holds, default: &'static str) -> Field {
    Field { name, holds, shown: Shown::UnlessDefault, required: false, default }
}

const fn md(name: &'static str) -> Field {
    field(name, Holds::Ref, "null")
}

const fn text(name: &'static str) -> Field {
    field(name, Holds::String, "")
}

const fn flag(name: &'static str) -> Field {
    field(name, Holds::Bool, "false")
}

const fn number(name: &'static str) -> Field {
    field(name, Holds::Number, "0")
}

/// A size or an offset, which is left out when zero.
const fn amount(name: &'static str) -> Field {
    field(name, Holds::NumberOrRef, "0")
}

/// The bound of a range, where zero differs from nothing.
const fn bound(name: &'static str) -> Field {
    field(name, Holds::NumberOrRef, "null")
}

impl Field {
    const fn always(self) -> Self {
        Self { shown: Shown::Always, ..self }
    }

    const fn if_given(self) -> Self {
        Self { shown: Shown::IfGiven, ..self }
    }

    const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    const fn or(self, default: &'static str) -> Self {
        Self { default, ..self }
    }
}

pub(crate) struct Schema {
    pub kind: &'static str,
    pub fields: &'static [Field],
    /// The fields whose nodes are numbered first; the others follow in the order of printing.
    pub numbered_first: &'static [&'static str],
}

pub(crate) fn schema(kind: &[u8]) -> Option<&'static Schema> {
    SCHEMAS.iter().find(|schema| schema.kind.as_bytes() == kind)
}

const NAME: Field = text("name");
const FILE: Field = md("file");
const LINE: Field = number("line");
const TYPE: Field = md("type");
const SIZE: Field = amount("size");
const ALIGN: Field = number("align");
const TAG: Field = number("tag").always().required();
const SCOPE: Field = md("scope").always().required();
const FLAGS: Field = field("flags", Holds::Flags, "0");
const ANNOTATIONS: Field = md("annotations");
const BOUNDS: &[Field] = &[bound("count"), bound("lowerBound"), bound("upperBound"), bound("stride")];

macro_rules! schemas {
    ($($kind:ident $(first [$($first:ident),*])? = $fields:expr;)*) => {
        static SCHEMAS: &[Schema] = &[$(
            Schema { kind: stringify!($kind), fields: $fields, numbered_first: &[$($(stringify!($first)),*)?] }
        ),*];
    };
}

schemas! {
    DILocation = &[
        LINE.always(), number("column"), SCOPE, md("inlinedAt"), flag("isImplicitCode"), number("atomGroup"),
        number("atomRank"),
    ];
    DIExpression = &[];
    DILocalVariable = &[NAME, number("arg"), SCOPE, FILE, LINE, TYPE, FLAGS, ALIGN, ANNOTATIONS];
    DISubprogram first [file, scope, type, unit, declaration, retainedNodes] = &[
        NAME, text("linkageName"), md("scope").always(), FILE, LINE, TYPE, number("scopeLine"), md("containingType"),
        number("virtualIndex").if_given(), number("thisAdjustment"), FLAGS,
        field("spFlags", Holds::SubprogramFlags, "0").always(), md("unit"), md("templateParams"), md("declaration"),
        md("retainedNodes"), md("thrownTypes"), ANNOTATIONS, text("targetFuncName"), flag("keyInstructions"),
    ];
    DIDerivedType first [file] = &[
        TAG, NAME, md("scope"), FILE, LINE, md("baseType").always().required(), SIZE, ALIGN, amount("offset"), FLAGS,
        md("extraData"), number("dwarfAddressSpace").if_given(), ANNOTATIONS, number("ptrAuthKey"),
        flag("ptrAuthIsAddressDiscriminated").if_given(), number("ptrAuthExtraDiscriminator"),
        flag("ptrAuthIsaPointer").if_given(), flag("ptrAuthAuthenticatesNullValues").if_given(),
    ];
    DICompositeType first [file] = &[
        TAG, NAME, md("scope"), FILE, LINE, md("baseType"), SIZE, ALIGN, amount("offset"),
        number("num_extra_inhabitants"), FLAGS, md("elements"), number("runtimeLang"), md("vtableHolder"),
        md("templateParams"), text("identifier"), md("discriminator"), md("dataLocation"), md("associated"),
        md("allocated"), bound("rank"), ANNOTATIONS, md("specification"), number("enumKind").if_given(), md("bitStride"),
    ];
    DILexicalBlock first [file] = &[SCOPE, FILE, LINE, number("column")];
    DILexicalBlockFile first [file] = &[SCOPE, FILE, number("discriminator").always().required()];
    DISubroutineType = &[FLAGS, number("cc"), md("types").always().required()];
    DIBasicType = &[
        number("tag").or("DW_TAG_base_type"), NAME, SIZE, ALIGN, number("dataSize"), number("encoding"),
        number("num_extra_inhabitants"), FLAGS,
    ];
    DIFixedPointType = &[
        number("tag").or("DW_TAG_base_type"), NAME, SIZE, ALIGN, number("encoding"), FLAGS,
        number("kind").or("Binary").always(), number("factor"), number("numerator").if_given(),
        number("denominator").if_given(),
    ];
    DIStringType = &[
        number("tag").or("DW_TAG_string_type"), NAME, md("stringLength"), md("stringLengthExpression"),
        md("stringLocationExpression"), SIZE, ALIGN, number("encoding"),
    ];
    DISubrangeType first [file] = &[
        NAME, md("scope"), FILE, LINE, SIZE, ALIGN, FLAGS, md("baseType").always(), bound("lowerBound"),
        bound("upperBound"), bound("stride"), bound("bias"),
    ];
    DISubrange = BOUNDS;
    DIGenericSubrange = BOUNDS;
    DIEnumerator = &[NAME.always().required(), number("value").always().required(), flag("isUnsigned")];
    DIFile = &[
        text("filename").always().required(), text("directory").always().required(), number("checksumkind"),
        text("checksum"), text("source").if_given(),
    ];
    DICompileUnit = &[
        number("language").if_given(), number("sourceLanguageName").if_given(), number("sourceLanguageVersion"),
        FILE.always().required(), text("producer"), flag("isOptimized").always(), text("flags"),
        number("runtimeVersion").always(), text("splitDebugFilename"), number("emissionKind").or("NoDebug").always(),
        md("enums"), md("retainedTypes"), md("globals"), md("imports"), md("macros"), number("dwoId"),
        flag("splitDebugInlining").or("true"), flag("debugInfoForProfiling"), number("nameTableKind").or("Default"),
        flag("rangesBaseAddress"), text("sysroot"), text("sdk"),
    ];
    DINamespace = &[NAME, SCOPE, flag("exportSymbols")];
    DICommonBlock = &[SCOPE, md("declaration").always(), NAME, FILE, LINE];
    DIModule first [file] = &[
        SCOPE, NAME.required(), text("configMacros"), text("includePath"), text("apinotes"), FILE, LINE, flag("isDecl"),
    ];
    DIMacro = &[number("type").always().required(), LINE, NAME.required(), text("value")];
    DIMacroFile = &[number("type").or("DW_MACINFO_start_file"), LINE, FILE.always().required(), md("nodes")];
    DITemplateTypeParameter = &[NAME, TYPE.always().required(), flag("defaulted")];
    DITemplateValueParameter = &[
        number("tag").or("DW_TAG_template_value_parameter"), NAME, TYPE, flag("defaulted"), md("value").always().required(),
    ];
    DIGlobalVariable = &[
        NAME, text("linkageName"), md("scope").always(), FILE, LINE, TYPE, flag("isLocal").always(),
        flag("isDefinition").or("true").always(), md("declaration"), md("templateParams"), ALIGN, ANNOTATIONS,
    ];
    DIGlobalVariableExpression = &[md("var").required(), md("expr").required()];
    DILabel = &[
        SCOPE, NAME.required(), FILE.required(), LINE.required(), number("column"), flag("isArtificial"),
        number("coroSuspendIdx").if_given(),
    ];
    DIObjCProperty = &[NAME, FILE, LINE, text("setter"), text("getter"), number("attributes"), TYPE];
    DIImportedEntity = &[TAG, NAME, SCOPE, md("entity"), FILE, LINE, md("elements")];
    DIAssignID = &[];
    GenericDINode = &[TAG, text("header"), field("operands", Holds::List, "")];
}

/// The words of [`Holds::Flags`] after `DIFlag`, in the order of printing. Those of several bits come first.
pub(crate) const FLAG_WORDS: &[(&str, u32)] = &[
    ("Public", 3),
    ("Private", 1),
    ("Protected", 2),
    ("VirtualInheritance", 3 << 16),
    ("SingleInheritance", 1 << 16),
    ("MultipleInheritance", 2 << 16),
    ("IndirectVirtualBase", 1 << 2 | 1 << 5),
    ("FwdDecl", 1 << 2),
    ("AppleBlock", 1 << 3),
    ("ReservedBit4", 1 << 4),
    ("Virtual", 1 << 5),
    ("Artificial", 1 << 6),
    ("Explicit", 1 << 7),
    ("Prototyped", 1 << 8),
    ("ObjcClassComplete", 1 << 9),
    ("ObjectPointer", 1 << 10),
    ("Vector", 1 << 11),
    ("StaticMember", 1 << 12),
    ("LValueReference", 1 << 13),
    ("RValueReference", 1 << 14),
    ("ExportSymbols", 1 << 15),
    ("IntroducedVirtual", 1 << 18),
    ("BitField", 1 << 19),
    ("NoReturn", 1 << 20),
    ("TypePassByValue", 1 << 22),
    ("TypePassByReference", 1 << 23),
    ("EnumClass", 1 << 24),
    ("Thunk", 1 << 25),
    ("NonTrivial", 1 << 26),
    ("BigEndian", 1 << 27),
    ("LittleEndian", 1 << 28),
    ("AllCallsDescribed", 1 << 29),
];

/// The words of [`Holds::SubprogramFlags`] after `DISPFlag`.
pub(crate) const SUBPROGRAM_FLAG_WORDS: &[(&str, u32)] = &[
    ("Virtual", 1),
    ("PureVirtual", 2),
    ("LocalToUnit", 1 << 2),
    ("Definition", 1 << 3),
    ("Optimized", 1 << 4),
    ("Pure", 1 << 5),
    ("Elemental", 1 << 6),
    ("Recursive", 1 << 7),
    ("MainSubprogram", 1 << 8),
    ("Deleted", 1 << 9),
    ("ObjCDirect", 1 << 11),
];
