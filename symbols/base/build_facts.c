#include "symbols/base/build_facts.h"

#include <stdlib.h>
#include <string.h>

/* A switch that no flag has mentioned follows from the compiler and the level. */
typedef enum { UNSAID, ON, OFF } setting;

typedef enum {
    VECTORS,
    ANY_TRIP_COUNT, /* GCC's cost model allows loops that need a remainder */
    ASSOCIATION,
    RECIPROCALS,
    MATH_ERRNO,
    TRAPS,
    SIGNED_ZEROS,
    OPENMP,
    OPENMP_SIMD,
    SWITCH_COUNT,
} compiler_switch;

#define UNSAFE_MATH [ASSOCIATION] = ON, [RECIPROCALS] = ON, [TRAPS] = OFF, [SIGNED_ZEROS] = OFF
#define SAFE_MATH [ASSOCIATION] = OFF, [RECIPROCALS] = OFF, [TRAPS] = ON, [SIGNED_ZEROS] = ON

static const struct {
    const char *pattern;
    setting sets[SWITCH_COUNT];
} flags[] = {
    {"-ftree-vectorize", {[VECTORS] = ON}},
    {"-ftree-loop-vectorize", {[VECTORS] = ON}},
    {"-fvectorize", {[VECTORS] = ON}},
    {"-fno-tree-vectorize", {[VECTORS] = OFF}},
    {"-fno-tree-loop-vectorize", {[VECTORS] = OFF}},
    {"-fno-vectorize", {[VECTORS] = OFF}},
    {"-no-vec", {[VECTORS] = OFF}},
    {"-fvect-cost-model=very-cheap", {[ANY_TRIP_COUNT] = OFF}},
    {"-fvect-cost-model*", {[ANY_TRIP_COUNT] = ON}},

    {"-ffast-math", {UNSAFE_MATH, [MATH_ERRNO] = OFF}},
    {"-f*p-model=fast*", {UNSAFE_MATH, [MATH_ERRNO] = OFF}},
    {"-fno-fast-math", {SAFE_MATH, [MATH_ERRNO] = ON}},
    {"-f*p-model=precise", {SAFE_MATH}},
    {"-f*p-model=strict", {SAFE_MATH}},
    {"-funsafe-math-optimizations", {UNSAFE_MATH}},
    {"-fno-unsafe-math-optimizations", {SAFE_MATH}},
    {"-fassociative-math", {[ASSOCIATION] = ON}},
    {"-fno-associative-math", {[ASSOCIATION] = OFF}},
    {"-freciprocal-math", {[RECIPROCALS] = ON}},
    {"-fno-reciprocal-math", {[RECIPROCALS] = OFF}},
    {"-fmath-errno", {[MATH_ERRNO] = ON}},
    {"-fno-math-errno", {[MATH_ERRNO] = OFF}},
    {"-ftrapping-math", {[TRAPS] = ON}},
    {"-fno-trapping-math", {[TRAPS] = OFF}},
    {"-fsigned-zeros", {[SIGNED_ZEROS] = ON}},
    {"-fno-signed-zeros", {[SIGNED_ZEROS] = OFF}},

    {"-fopenmp", {[OPENMP] = ON}},
    {"-fopenmp=*", {[OPENMP] = ON}},
    {"-fiopenmp", {[OPENMP] = ON}},
    {"-qopenmp", {[OPENMP] = ON}},
    {"-fno-openmp", {[OPENMP] = OFF}},
    {"-fopenmp-simd", {[OPENMP_SIMD] = ON}},
    {"-qopenmp-simd", {[OPENMP_SIMD] = ON}},
    {"-fno-openmp-simd", {[OPENMP_SIMD] = OFF}},
};

typedef struct {
    const char *level; /* what follows the last -O */
    setting switches[SWITCH_COUNT];
    gboolean names_cpu, adds_instructions;
} command_line;

static void read_target(command_line *line, const char *flag)
{
    /* Version 2 of x86-64, which some distributions' compilers assume, has no wider vectors. */
    static const char *const baselines[] = {"x86-64", "x86-64-v2", "armv8-a", "generic", NULL};
    static const char *const extensions[] = {"-mavx*", "-mfma", "-xHost", "-xhost", "-x*AVX*"};

    if (g_str_has_prefix(flag, "-march=") || g_str_has_prefix(flag, "-mcpu="))
        line->names_cpu = !g_strv_contains(baselines, strchr(flag, '=') + 1);

    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (g_pattern_match_simple(extensions[i], flag) && !strstr(flag, "-split-"))
            line->adds_instructions = TRUE;
}

static void read_flag(command_line *line, const char *flag)
{
    if (g_str_has_prefix(flag, "-O"))
        line->level = flag + strlen("-O");
    read_target(line, flag);

    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        if (!g_pattern_match_simple(flags[i].pattern, flag))
            continue;

        for (unsigned s = 0; s < SWITCH_COUNT; s++)
            if (flags[i].sets[s] != UNSAID)
                line->switches[s] = flags[i].sets[s];
        return;
    }
}

static unsigned optimisation_of(const char *level)
{
    if (g_str_equal(level, "fast"))
        return 3;
    if (*level == 's' || *level == 'z')
        return 2;
    if (g_ascii_isdigit(*level))
        return (unsigned)MIN(strtoul(level, NULL, 10), 3);
    return 1;
}

static gboolean is_on(const command_line *line, compiler_switch which, gboolean by_default)
{
    if (line->switches[which] == UNSAID)
        return by_default;
    return line->switches[which] == ON;
}

static gboolean vectorises(const lp_build_facts *facts, const command_line *line)
{
    gboolean is_for_size = *line->level == 's' || *line->level == 'z';
    if (facts->optimisation == 0)
        return FALSE;
    if (facts->compiler != LP_COMPILER_GCC)
        return is_on(line, VECTORS, facts->optimisation >= 2 && *line->level != 'z');
    if (is_for_size || *line->level == 'g')
        return FALSE;

    /* From GCC 12, -O2 vectorises too, but only loops that leave no remainder. */
    unsigned least_level = facts->compiler_version >= 12 ? 2 : 3;
    gboolean is_thorough = facts->optimisation == 3 || line->switches[VECTORS] == ON;
    return is_on(line, VECTORS, facts->optimisation >= least_level) &&
           is_on(line, ANY_TRIP_COUNT, is_thorough);
}

/* Intel's compilers relax floating-point arithmetic unless they are told not to. */
static void conclude(lp_build_facts *facts, const command_line *line, gboolean is_intel)
{
    gboolean is_gcc = facts->compiler == LP_COMPILER_GCC;
    gboolean is_fortran = facts->language == LP_LANGUAGE_FORTRAN;
    gboolean is_fast = is_intel || g_str_equal(line->level, "fast");

    facts->optimisation = optimisation_of(line->level);
    facts->vectorises = vectorises(facts, line);
    facts->forbids_vectors = line->switches[VECTORS] == OFF;

    facts->may_trap = is_gcc && is_on(line, TRAPS, !is_fast);
    facts->may_use_reciprocals = is_on(line, RECIPROCALS, is_fast);
    facts->sets_math_errno = !is_fortran && is_on(line, MATH_ERRNO, !is_fast);

    /* Both compilers ignore -fassociative-math while signed zeros or traps matter. Once neither
     * does, gfortran needs no such flag. */
    gboolean may_associate = !facts->may_trap && !is_on(line, SIGNED_ZEROS, !is_fast);
    facts->may_reorder =
        may_associate && is_on(line, ASSOCIATION, is_fast || (is_gcc && is_fortran));

    facts->obeys_simd_directives = is_on(line, OPENMP, FALSE) || is_on(line, OPENMP_SIMD, FALSE);
    facts->is_for_one_cpu = line->names_cpu || line->adds_instructions;
}

static unsigned number_after(const char *text, const char *words)
{
    const char *found = strstr(text, words);
    return found ? (unsigned)strtoul(found + strlen(words), NULL, 10) : 0;
}

/* `banner` is the producer without its flags. */
static void identify(lp_build_facts *facts, const char *banner)
{
    static const char *const llvm_marks[] = {"clang", "flang", "Flang", "LLVM", "oneAPI"};

    /* "GNU C17 12.2.0"; the assembler is "GNU AS 2.40". */
    if (g_str_has_prefix(banner, "GNU ") && !g_str_has_prefix(banner, "GNU AS")) {
        facts->compiler = LP_COMPILER_GCC;
        facts->compiler_version = number_after(banner + strlen("GNU "), " ");
        return;
    }

    for (size_t i = 0; i < G_N_ELEMENTS(llvm_marks); i++)
        if (strstr(banner, llvm_marks[i]) && !strstr(banner, "rustc"))
            facts->compiler = LP_COMPILER_LLVM;

    static const char *const version_marks[] = {"lang version ", "flang-new version ", "LLVM "};
    for (size_t i = 0; i < G_N_ELEMENTS(version_marks) && !facts->compiler_version; i++)
        facts->compiler_version = number_after(banner, version_marks[i]);
}

static const char *first_flag(const char *producer)
{
    const char *at = strstr(producer, " -");
    while (at && !g_ascii_isalpha(at[2]) && at[2] != '-')
        at = strstr(at + 1, " -");
    return at;
}

lp_build_facts lp_build_facts_parse(const char *producer, lp_language language)
{
    lp_build_facts facts = {.language = language};
    if (!producer)
        return facts;

    const char *rest = first_flag(producer);
    g_autofree char *banner =
        g_strndup(producer, rest ? (size_t)(rest - producer) : strlen(producer));
    identify(&facts, banner);

    facts.has_flags = rest && facts.compiler != LP_COMPILER_OTHER;
    if (!facts.has_flags)
        return facts;

    command_line line = {.level = "0"};
    g_auto(GStrv) words = g_strsplit(rest, " ", -1);

    /* GLib's patterns abort on text that is not UTF-8, such as a path in Latin-1. */
    for (char **word = words; *word; word++)
        if (**word == '-' && g_utf8_validate(*word, -1, NULL))
            read_flag(&line, *word);

    facts.has_fast_math = g_strv_contains((const char *const *)words, "-ffast-math");
    conclude(&facts, &line, strstr(banner, "oneAPI") != NULL);
    return facts;
}
