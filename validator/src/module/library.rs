//! What the C standard and POSIX let an optimizer promise of a library function that it only sees declared.

use std::sync::OnceLock;

use rir_ir::{Attr, AttrKind, AttrPlace, Module, ParseOptions};
use rir_tool::Cancel;

use super::promises::Header;
use crate::library_names::{self, lists};

/// Returns, throws nothing, frees nothing and calls nothing back.
const LEAF: &str = "nocallback nofree nosync nounwind willreturn";

/// Names, and the strongest declaration that holds for each of them. Types only hold the places. `IN` is a pointer that
/// is read and not kept, `OUT` one that is written, `USED` one that may be both, and `_` any other parameter.
const TABLE: &[(&str, &str)] = &[
    (
        "abs labs llabs ffs ffsl ffsll fls flsl flsll isascii isdigit toascii htonl htons ntohl ntohs",
        "i8 @() LEAF memory(none)",
    ),
    (EXACT_MATH, "i8 @() LEAF memory(none)"),
    (MATH, "i8 @() LEAF memory(errnomem: write)"),
    ("frexp frexpf frexpl modf modff modfl", "i8 @(_, OUT) LEAF memory(argmem: write)"),
    ("remquo remquof remquol", "i8 @(_, _, OUT) LEAF memory(argmem: write, errnomem: write)"),
    ("sincos sincosf sincosl", "i8 @(_, OUT, OUT) LEAF memory(argmem: write, errnomem: write)"),
    ("strlen strnlen wcslen", "i8 @(IN) LEAF memory(argmem: read)"),
    ("strchr strrchr memchr memrchr", "i8 @(ptr readonly) LEAF memory(argmem: read)"),
    ("strcmp strncmp strspn strcspn memcmp bcmp", "i8 @(IN, IN) LEAF memory(argmem: read)"),
    ("strstr strpbrk", "i8 @(ptr readonly, IN) LEAF memory(argmem: read)"),
    ("strcoll strcasecmp strncasecmp", "i8 @(IN, IN) LEAF memory(read)"),
    ("atoi atol atoll atof getenv", "i8 @(IN) LEAF memory(read)"),
    ("strtol strtoll strtoul strtoull strtod strtof strtold", "i8 @(ptr readonly, USED) LEAF"),
    ("strtok strtok_r", "i8 @(_, IN) LEAF"),
    ("strxfrm", "i8 @(USED, IN) LEAF"),
    ("memcpy strcpy strncpy", "ptr @(ptr noalias returned writeonly, noalias IN) LEAF memory(argmem: readwrite)"),
    ("mempcpy memccpy stpcpy stpncpy", "ptr @(ptr noalias writeonly, noalias IN) LEAF memory(argmem: readwrite)"),
    ("strcat strncat", "ptr @(ptr noalias returned, noalias IN) LEAF memory(argmem: readwrite)"),
    ("memmove", "ptr @(ptr returned writeonly, IN) LEAF memory(argmem: readwrite)"),
    ("memset", "ptr @(ptr returned writeonly) LEAF memory(argmem: write)"),
    ("bcopy", "i8 @(IN, OUT) LEAF memory(argmem: readwrite)"),
    ("bzero", "i8 @(OUT) LEAF memory(argmem: write)"),
    ("memset_pattern4 memset_pattern8 memset_pattern16", "i8 @(OUT, IN) LEAF memory(argmem: readwrite)"),
    ("__memcpy_chk", "ptr @(ptr noalias writeonly, noalias IN) nocallback nofree nounwind memory(argmem: readwrite)"),
    ("__memset_chk", "ptr @(ptr writeonly) nocallback nofree nounwind memory(argmem: write)"),
    ("strdup strndup", "noalias ptr @(IN) LEAF memory(argmem: read, HEAP)"),
    ("malloc valloc", r#"noalias ptr @(_) LEAF memory(HEAP) allockind("alloc,uninitialized") allocsize(0)"#),
    ("calloc", r#"noalias ptr @(_, _) LEAF memory(HEAP) allockind("alloc,zeroed") allocsize(0, 1)"#),
    (
        "aligned_alloc memalign",
        r#"noalias ptr @(i64 allocalign, _) LEAF memory(HEAP) allockind("alloc,uninitialized,aligned") allocsize(1)"#,
    ),
    (
        "realloc reallocf",
        r#"noalias ptr @(allocptr USED, _) nounwind willreturn memory(argmem: readwrite, HEAP) allockind("realloc") allocsize(1)"#,
    ),
    ("free", r#"i8 @(allocptr USED) nounwind willreturn memory(argmem: readwrite, HEAP) allockind("free")"#),
    (
        "puts printf iprintf __small_printf vprintf scanf vscanf perror remove unlink rmdir mkdir chmod chown access",
        "i8 @(IN) IO",
    ),
    ("putchar putchar_unlocked getchar getchar_unlocked", "i8 @() IO"),
    ("fputc putc fputc_unlocked putc_unlocked ungetc fstat", "i8 @(_, USED) IO"),
    ("fputs fputs_unlocked stat lstat readlink", "i8 @(IN, USED) IO"),
    ("fprintf fiprintf __small_fprintf vfprintf fscanf vfscanf", "i8 @(USED, IN) IO"),
    ("sscanf vsscanf __isoc99_sscanf rename", "i8 @(IN, IN) IO"),
    ("sprintf siprintf __small_sprintf vsprintf", "i8 @(noalias OUT, IN) IO"),
    ("snprintf vsnprintf", "i8 @(noalias OUT, _, IN) IO"),
    ("fwrite fwrite_unlocked", "i8 @(IN, _, _, USED) IO"),
    ("fread fread_unlocked", "i8 @(OUT, _, _, USED) IO"),
    ("fgets fgets_unlocked", "i8 @(ptr writeonly, _, USED) IO"),
    ("ferror", "i8 @(USED) IO memory(read)"),
    (
        "fclose fflush feof fgetc getc fgetc_unlocked getc_unlocked fileno fseek fseeko ftell ftello rewind clearerr \
         setbuf setvbuf flockfile funlockfile pclose closedir",
        "i8 @(USED) IO",
    ),
    ("fopen fopen64 popen", "noalias ptr @(IN, IN) IO"),
    ("fdopen", "noalias ptr @(_, IN) IO"),
    ("tmpfile tmpfile64", "noalias ptr @() IO"),
    ("open open64 system", "i8 @(IN) nofree"),
    ("read pread", "i8 @(_, USED) nofree"),
    ("write pwrite", "i8 @(_, IN) nofree"),
    ("qsort", "i8 @(_, _, _, USED) nofree"),
    ("abort _Exit", "i8 @() noreturn IO"),
    ("exit __cxa_throw _ZSt9terminatev", "i8 @() noreturn nofree"),
    ("atexit __cxa_atexit __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort", "i8 @() IO"),
];

/// These two lists also stand for the `f` and `l` variants. The first never sets `errno`.
const EXACT_MATH: &str = "cbrt ceil copysign fabs floor fmax fmin nearbyint rint round roundeven trunc";
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cos cosh erf exp exp10 exp2 expm1 fdim fmod hypot ilogb ldexp \
    log log10 log1p log2 logb nextafter nexttoward pow remainder scalbln scalbn sin sinh sqrt tan tanh tgamma";

/// The table as a module, in which each row is the numbered global of its position.
fn declarations() -> &'static Module {
    static MODULE: OnceLock<Module> = OnceLock::new();
    MODULE.get_or_init(|| {
        let shorthands = [
            ("allocptr USED", "USED allocptr"),
            ("noalias IN", "IN noalias"),
            ("noalias OUT", "OUT noalias"),
            ("IN", "ptr captures(none) readonly"),
            ("OUT", "ptr captures(none) writeonly"),
            ("USED", "ptr captures(none)"),
            ("_", "i64"),
            ("LEAF", LEAF),
            ("IO", "nofree nounwind"),
            ("HEAP", "inaccessiblemem: readwrite"),
        ];
        let line = |(index, (_, row)): (usize, &(&str, &str))| {
            let row = shorthands.iter().fold((*row).to_owned(), |row, (short, long)| row.replace(short, long));
            format!("declare {}\n", row.replace('@', &format!("@{index}")))
        };
        let text: String = TABLE.iter().enumerate().map(line).collect();
        rir_ir::parse(text.as_bytes(), &ParseOptions::default(), &Cancel::new()).expect("the table is valid IR")
    })
}

fn row(name: &str) -> Option<usize> {
    TABLE.iter().position(|&(names, _)| {
        let base = name.strip_suffix(['f', 'l']).filter(|_| names == MATH || names == EXACT_MATH);
        lists(names, name) || base.is_some_and(|base| lists(names, base))
    })
}

/// Whether an optimizer may know the function of this name, though the table need not.
pub(super) fn is_reserved(name: &str) -> bool {
    row(name).is_some() || name.starts_with("__") || library_names::is_known(name)
}

/// Whether `promise` holds for the library function `name`.
pub(super) fn grants(name: &str, place: AttrPlace, promise: &Attr) -> bool {
    let Some(row) = row(name) else { return false };
    let ctx = &declarations().ctx;
    // C has no way to pass an indeterminate value to a library function, or to get one back.
    *promise == Attr::Flag(AttrKind::NoUndef)
        || Header { ctx, attrs: &ctx.global(ctx.globals()[row]).attrs }.implies(place, promise)
}
