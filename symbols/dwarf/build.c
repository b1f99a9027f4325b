#include "symbols/dwarf/build.h"

#include "symbols/dwarf/die.h"

static lp_language language_of(Dwarf_Die *root)
{
    /* Older headers lack these. */
    enum { CXX_03 = 0x19, CXX_17 = 0x2a, CXX_20 = 0x2b, C_17 = 0x2c };

    if (lp_unit_is_fortran(root))
        return LP_LANGUAGE_FORTRAN;

    switch (dwarf_srclang(root)) {
    case DW_LANG_C:
    case DW_LANG_C89:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case C_17:
        return LP_LANGUAGE_C;
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case CXX_03:
    case CXX_17:
    case CXX_20:
        return LP_LANGUAGE_CXX;
    default:
        return LP_LANGUAGE_OTHER;
    }
}

/* With LTO, GCC's units of code have the flags of the link. But a function keeps those of its own
 * source, and is declared in a unit that has them. */
static Dwarf_Die unit_of_source(Dwarf_Die *root, Dwarf_Die *function)
{
    if (!lp_unit_is_linked(root) || !function)
        return *root;

    Dwarf_Die declaration = lp_die_declaration(function), source;
    if (dwarf_diecu(&declaration, &source, NULL, NULL) && dwarf_hasattr(&source, DW_AT_producer))
        return source;
    return *root;
}

/* Unoptimised code gives each variable one place in the frame for all its life. */
typedef struct {
    unsigned in_frame;  /* scalars only: arrays and structures lie there anyway */
    unsigned elsewhere; /* in a register, in changing places, or optimised away */
} census;

static gboolean is_scalar(Dwarf_Die *variable)
{
    Dwarf_Die type;
    if (!lp_die_type(variable, &type))
        return FALSE;

    int tag = dwarf_tag(&type);
    return tag == DW_TAG_base_type || tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type;
}

static void count_variable(census *count, Dwarf_Die *variable)
{
    if (!is_scalar(variable) || dwarf_hasattr_integrate(variable, DW_AT_declaration))
        return;

    Dwarf_Attribute attribute;
    Dwarf_Block place = {0};
    if (!dwarf_attr(variable, DW_AT_location, &attribute)) {
        /* Fortran's parameters and C++'s constant expressions never have a place. */
        count->elsewhere += !dwarf_hasattr_integrate(variable, DW_AT_const_value);
        return;
    }
    if (dwarf_formblock(&attribute, &place) != 0 || place.length == 0) {
        count->elsewhere++;
        return;
    }

    unsigned first = place.data[0];
    gboolean is_in_memory = first == DW_OP_fbreg || (first >= DW_OP_breg0 && first <= DW_OP_breg31);
    count->in_frame += is_in_memory;
    count->elsewhere += first >= DW_OP_reg0 && first <= DW_OP_reg31;
    count->elsewhere += first == DW_OP_regx;
}

static void count_variables(census *count, Dwarf_Die *scope, unsigned depth)
{
    Dwarf_Die child;
    LP_EACH_CHILD(scope, child)
    {
        int tag = dwarf_tag(&child);
        gboolean is_variable = tag == DW_TAG_variable || tag == DW_TAG_formal_parameter;

        if (is_variable && lp_die_string(&child, DW_AT_name))
            count_variable(count, &child);
        else if (tag == DW_TAG_lexical_block && depth < LP_DIE_MAX_DEPTH)
            count_variables(count, &child, depth + 1);
    }
}

/* LLVM describes the calls of a function only when it optimises. */
static gboolean describes_calls(Dwarf_Die *function)
{
    return dwarf_hasattr(function, DW_AT_call_all_calls) ||
           dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
}

lp_build_facts lp_function_build_facts(Dwarf_Die *root, Dwarf_Die *function)
{
    Dwarf_Die source = unit_of_source(root, function);
    const char *producer = lp_die_string(&source, DW_AT_producer);
    lp_build_facts facts = lp_build_facts_parse(producer, language_of(&source));
    gboolean says_unoptimised = facts.has_flags && facts.optimisation == 0;
    if (!function || facts.compiler == LP_COMPILER_OTHER || facts.optimisation > 0)
        return facts;

    census count = {0};
    count_variables(&count, function, 0);

    /* A pragma, a vendor's default or a file of options may have overruled the flags. */
    gboolean is_llvm = facts.compiler == LP_COMPILER_LLVM;
    if ((is_llvm && describes_calls(function)) || count.elsewhere > count.in_frame)
        return (lp_build_facts){.language = facts.language,
                                .compiler = facts.compiler,
                                .compiler_version = facts.compiler_version};

    /* One variable may lie in the frame because its address is taken. */
    gboolean looks_unoptimised = count.in_frame >= 2 && count.elsewhere == 0;
    facts.is_unoptimised = says_unoptimised || (is_llvm && looks_unoptimised);
    return facts;
}
