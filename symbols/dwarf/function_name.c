/* Most names are the demangled linkage name. GCC writes none for a C++ function that other units
 * cannot call, so this file spells those as the demangler would. */
#include "symbols/dwarf/function_name.h"

#include "symbols/base/demangle.h"
#include "symbols/dwarf/die.h"

typedef enum { PLAIN, CXX, FORTRAN } language;

typedef struct {
    GString *text;
    language language;
    unsigned steps_left; /* corrupt entries can refer to each other in a circle */
} writer;

static void write_function(writer *w, Dwarf_Die *function);
static void write_type_of(writer *w, Dwarf_Die *die, gboolean with_qualifiers);

static gboolean take_step(writer *w)
{
    if (w->steps_left == 0)
        return FALSE;
    w->steps_left--;
    return TRUE;
}

/* Tells apart the lambdas, and other types without a name, of one function. */
static void write_unnamed_type(writer *w, Dwarf_Die *type)
{
    uint64_t line = lp_die_number(type, DW_AT_decl_line);
    gboolean is_lambda = FALSE;
    Dwarf_Die member;
    LP_EACH_CHILD(type, member)
    {
        const char *name = dwarf_diename(&member);
        is_lambda |= name && g_str_has_prefix(name, "operator()");
        if (!line)
            line = lp_die_number(&member, DW_AT_decl_line);
    }
    g_string_append(w->text, is_lambda ? "{lambda" : "{unnamed type");
    if (line)
        g_string_append_printf(w->text, " at line %" G_GUINT64_FORMAT, line);
    g_string_append_c(w->text, '}');
}

static void write_qualified(writer *w, Dwarf_Die *die)
{
    if (!take_step(w))
        return;
    Dwarf_Die declaration = lp_die_declaration(die), parent;
    if (lp_die_parent(&declaration, &parent)) {
        if (dwarf_tag(&parent) == DW_TAG_subprogram)
            write_function(w, &parent);
        else
            write_qualified(w, &parent);
        g_string_append(w->text, "::");
    }
    const char *name = dwarf_diename(die);
    if (name)
        g_string_append(w->text, name);
    else if (dwarf_tag(die) == DW_TAG_namespace)
        g_string_append(w->text, "(anonymous namespace)");
    else
        write_unnamed_type(w, die);
}

static const char *base_type_name(const char *name)
{
    static const char *const spellings[][2] = {
        {"short int", "short"},         {"short unsigned int", "unsigned short"},
        {"long int", "long"},           {"long unsigned int", "unsigned long"},
        {"long long int", "long long"}, {"long long unsigned int", "unsigned long long"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (g_strcmp0(name, spellings[i][0]) == 0)
            return spellings[i][1];
    return name ? name : "?";
}

static void write_parameter_list(writer *w, Dwarf_Die *parent, size_t list_start)
{
    Dwarf_Die child;
    LP_EACH_CHILD(parent, child)
    {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_GNU_formal_parameter_pack && take_step(w))
            write_parameter_list(w, &child, list_start);
        if ((tag != DW_TAG_formal_parameter && tag != DW_TAG_unspecified_parameters) ||
            dwarf_hasattr_integrate(&child, DW_AT_artificial))
            continue;
        if (w->text->len > list_start)
            g_string_append(w->text, ", ");
        if (tag == DW_TAG_formal_parameter)
            write_type_of(w, &child, FALSE);
        else
            g_string_append(w->text, "...");
    }
}

static void write_parameters(writer *w, Dwarf_Die *function)
{
    g_string_append_c(w->text, '(');
    write_parameter_list(w, function, w->text->len);
    g_string_append_c(w->text, ')');
}

/* Types that are another type and an ending. */
static const struct {
    const char *ending;
    int tag;
    gboolean is_qualifier; /* no part of a signature when it stands outermost */
} derived_types[] = {
    {"*", DW_TAG_pointer_type, FALSE},
    {"&", DW_TAG_reference_type, FALSE},
    {"&&", DW_TAG_rvalue_reference_type, FALSE},
    {" []", DW_TAG_array_type, FALSE},
    {" ::*", DW_TAG_ptr_to_member_type, FALSE},
    {" const", DW_TAG_const_type, TRUE},
    {" volatile", DW_TAG_volatile_type, TRUE},
    {"", DW_TAG_restrict_type, TRUE},
    {"", DW_TAG_typedef, TRUE},
};

static void write_type(writer *w, Dwarf_Die *type, gboolean with_qualifiers)
{
    int tag = dwarf_tag(type);
    for (size_t i = 0; i < G_N_ELEMENTS(derived_types); i++) {
        if (derived_types[i].tag != tag)
            continue;
        gboolean shown = with_qualifiers || !derived_types[i].is_qualifier;
        write_type_of(w, type, shown);
        g_string_append(w->text, shown ? derived_types[i].ending : "");
        return;
    }
    if (tag == DW_TAG_base_type) {
        g_string_append(w->text, base_type_name(dwarf_diename(type)));
    } else if (tag == DW_TAG_subroutine_type) {
        write_type_of(w, type, TRUE);
        write_parameters(w, type);
    } else {
        write_qualified(w, type);
    }
}

static void write_type_of(writer *w, Dwarf_Die *die, gboolean with_qualifiers)
{
    Dwarf_Die type, target;
    if (!take_step(w))
        return;
    if (!lp_die_follow(die, DW_AT_type, &type))
        g_string_append(w->text, "void");
    else if (dwarf_tag(die) == DW_TAG_typedef && !dwarf_diename(&type) &&
             !lp_die_follow(&type, DW_AT_type, &target) && dwarf_haschildren(&type) > 0)
        write_qualified(w, die); /* typedef struct { … } name; */
    else
        write_type(w, &type, with_qualifiers);
}

/* Whether its hidden first parameter points to a constant. */
static gboolean is_const_method(Dwarf_Die *function)
{
    Dwarf_Die child, pointer, object;
    LP_EACH_CHILD(function, child)
    {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            return dwarf_hasattr(&child, DW_AT_artificial) &&
                   lp_die_follow(&child, DW_AT_type, &pointer) &&
                   dwarf_peel_type(&pointer, &pointer) == 0 &&
                   lp_die_follow(&pointer, DW_AT_type, &object) &&
                   dwarf_tag(&object) == DW_TAG_const_type;
    }
    return FALSE;
}

/* main() and extern "C" functions have no linkage name because it is their plain name. */
static gboolean has_c_linkage(Dwarf_Die *declaration)
{
    Dwarf_Die parent;
    return dwarf_hasattr(declaration, DW_AT_external) &&
           (!lp_die_parent(declaration, &parent) || dwarf_tag(&parent) == DW_TAG_namespace);
}

static char *demangled_name(Dwarf_Die *function, language language)
{
    const char *name = lp_die_string(function, DW_AT_linkage_name);
    if (!name)
        name = lp_die_string(function, DW_AT_MIPS_linkage_name);
    if (!name || (language == PLAIN && !g_str_has_prefix(name, "_")))
        return NULL;

    /* Flang's symbols leave out the name of the main program, but the entries are nested. */
    if (language == FORTRAN && g_str_has_prefix(name, "_QFP"))
        return NULL;
    return lp_name_demangled(name);
}

static void write_function(writer *w, Dwarf_Die *function)
{
    g_autofree char *demangled = demangled_name(function, w->language);
    const char *name = dwarf_diename(function);
    Dwarf_Die declaration = lp_die_declaration(function);
    if (demangled || !name) {
        g_string_append(w->text, demangled ? demangled : "");
    } else if (w->language == PLAIN || lp_name_is_outlined(name) || g_str_equal(name, "_QQmain") ||
               (w->language == CXX && has_c_linkage(&declaration))) {
        g_autofree char *stem = lp_name_of_function(name);
        g_string_append(w->text, stem);
    } else {
        write_qualified(w, &declaration);
        if (w->language == CXX) {
            write_parameters(w, &declaration);
            g_string_append(w->text, is_const_method(&declaration) ? " const" : "");
        }
    }
}

/* Only GCC leaves linkage names out, and with -g1 it leaves out the parameters as well. */
static gboolean describes_signatures(Dwarf_Die *unit)
{
    const char *producer = lp_die_string(unit, DW_AT_producer);
    return !producer || (g_str_has_prefix(producer, "GNU") && !strstr(producer, " -g1"));
}

static language language_of(Dwarf_Die *function)
{
    /* With LTO the declaration's unit knows best, but one that dwz has made does not know. */
    Dwarf_Die declaration = lp_die_declaration(function), unit;
    if ((!dwarf_diecu(&declaration, &unit, NULL, NULL) || dwarf_srclang(&unit) <= 0) &&
        !dwarf_diecu(function, &unit, NULL, NULL))
        return PLAIN;

    if (lp_unit_is_fortran(&unit))
        return FORTRAN;

    switch (dwarf_srclang(&unit)) {
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
        return describes_signatures(&unit) ? CXX : PLAIN;
    default:
        return PLAIN;
    }
}

char *lp_function_name(Dwarf_Die *function)
{
    writer w = {g_string_new(NULL), language_of(function), LP_DIE_MAX_DEPTH};
    write_function(&w, function);
    return g_string_free(w.text, w.text->len == 0);
}
