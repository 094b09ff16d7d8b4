//! The C and C++ library functions that optimizers know by name.

/// Each also stands for its `f` and `l` variants.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cabs cbrt ceil copysign cos cosh cospi erf exp exp10 exp2 \
    expm1 fabs fdim floor fma fmax fmaximum_num fmin fminimum_num fmod frexp hypot ilogb ldexp llrint llround log \
    log10 log1p log2 logb lrint lround modf nan nearbyint nextafter nexttoward pow remainder remquo rint round \
    roundeven scalbln scalbn sin sincos sinh sinpi sqrt tan tanh tgamma trunc";

const OTHERS: &str = "abort abs access aligned_alloc atexit atof atoi atol atoll bcmp bcopy bzero calloc chmod chown \
    clearerr closedir ctermid execl execle execlp execv execvP execve execvp execvpe exit Exit fclose fdopen feof \
    ferror fflush ffs ffsl ffsll fgetc fgetpos fgets fileno fiprintf flockfile fls flsl flsll fopen fork fprintf \
    fputc fputs fread free fscanf fseek fseeko fsetpos fstat fstatvfs ftell ftello ftrylockfile funlockfile fwrite \
    getc getchar getenv getitimer getlogin_r getpwnam gets gettimeofday htonl htons iprintf isascii isdigit labs \
    lchown llabs lstat malloc memalign memccpy memchr memcmp memcpy memmove mempcpy memrchr memset mkdir mktime \
    ntohl ntohs open opendir pclose perror popen posix_memalign pread printf putc putchar puts pvalloc pwrite qsort \
    read readlink realloc reallocarray reallocf realpath remove rename rewind rmdir scanf setbuf setitimer setvbuf \
    siprintf snprintf sprintf sscanf stat statvfs stpcpy stpncpy strcasecmp strcat strchr strcmp strcoll strcpy \
    strcspn strdup strlcat strlcpy strlen strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr \
    strspn strstr strtod strtof strtok strtok_r strtol strtold strtoll strtoul strtoull strxfrm system times tmpfile \
    toascii uname ungetc unlink unsetenv utime utimes valloc vfprintf vfscanf vprintf vscanf vsnprintf vsprintf \
    vsscanf wcslen write";

/// After any leading underscores: operators `new` and `delete`, and families of runtime functions.
const PREFIXES: &str = "Zn Zd ZSt9terminate ??2@ ??3@ ??_U@ ??_V@ IO_ atomic_ cxa_ isoc99_ kmpc_ memset_pattern nvvm_ \
    objc_ sincospi size_returning_new small_ vec_";

/// A name without the decorations that its variants have.
pub fn plain(name: &str) -> &str {
    let name = name.trim_start_matches(['_', '\x01']);
    ["_chk", "_finite", "_unlocked", "64", "$UNIX2003"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .unwrap_or(name)
}

/// Whether a list of names, separated by spaces, has this one.
pub fn lists(list: &str, name: &str) -> bool {
    // The search for a substring is quick, and rules out most names.
    list.contains(name) && list.split(' ').any(|known| known == name)
}

pub fn is_math(name: &str) -> bool {
    let name = plain(name);
    lists(MATH, name) || name.strip_suffix(['f', 'l']).is_some_and(|name| lists(MATH, name))
}

pub fn is_runtime(name: &str) -> bool {
    PREFIXES.split(' ').any(|prefix| plain(name).starts_with(prefix))
}

pub fn is_known(name: &str) -> bool {
    lists(OTHERS, plain(name)) || is_math(name) || is_runtime(name)
}
