#include "symbols/dwarf/survey.h"

#include "symbols/base/demangle.h"
#include "symbols/dwarf/die.h"

typedef struct {
    GHashTable *by_path;
    lp_lines_getter *lines_of;
    void *data;
} survey;

static void add(survey *s, const char *path, lp_landmark landmark)
{
    if (!path || !landmark.line)
        return;

    GArray *landmarks = g_hash_table_lookup(s->by_path, path);
    if (!landmarks) {
        landmarks = g_array_new(FALSE, FALSE, sizeof(lp_landmark));
        g_hash_table_insert(s->by_path, (void *)path, landmarks);
    }
    g_array_append_val(landmarks, landmark);
}

static void add_row(const char *path, unsigned line, unsigned column, void *s)
{
    add(s, path, (lp_landmark){.line = line, .column = column});
}

static void add_declaration(survey *s, Dwarf_Die *die, gboolean is_function)
{
    const char *name = lp_die_string(die, DW_AT_name);
    if (!name || lp_name_is_outlined(name) || dwarf_hasattr_integrate(die, DW_AT_artificial))
        return;

    Dwarf_Attribute file;
    Dwarf_Word number = 0;
    if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &file), &number) != 0)
        return;

    add(s, lp_lines_file(s->lines_of(file.cu, s->data), number),
        (lp_landmark){(unsigned)lp_die_number(die, DW_AT_decl_line),
                      (unsigned)lp_die_number(die, DW_AT_decl_column), name, is_function});
}

static void visit_children(survey *s, Dwarf_Die *parent, unsigned depth);

static void visit(survey *s, Dwarf_Die *die, unsigned depth)
{
    /* Of what is only declared, compilers give any of its mentions, or none. */
    if (dwarf_hasattr(die, DW_AT_declaration))
        return;

    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        add_declaration(s, die, TRUE);
        visit_children(s, die, depth);
        break;
    case DW_TAG_member:
        /* Clang, which gives no columns, puts those of a va_list wherever it first met one. */
        if (dwarf_hasattr(die, DW_AT_decl_column))
            add_declaration(s, die, FALSE);
        break;
    case DW_TAG_variable:
    case DW_TAG_formal_parameter:
        if (dwarf_hasattr(die, DW_AT_decl_line))
            add_declaration(s, die, FALSE);
        break;
    case DW_TAG_lexical_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
        visit_children(s, die, depth);
        break;
    default:
        break;
    }
}

static void visit_children(survey *s, Dwarf_Die *parent, unsigned depth)
{
    if (depth == LP_DIE_MAX_DEPTH)
        return;

    Dwarf_Die child;
    LP_EACH_CHILD(parent, child)
    {
        visit(s, &child, depth + 1);
    }
}

GHashTable *lp_survey_unit(Dwarf_Die *root, lp_lines *lines, lp_lines_getter *lines_of, void *data)
{
    survey s = {g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref),
                lines_of, data};
    lp_lines_each_row(lines, add_row, &s);
    visit_children(&s, root, 0);
    return s.by_path;
}

lp_dialect lp_unit_dialect(Dwarf_Die *root)
{
    const char *producer = lp_die_string(root, DW_AT_producer);
    const char *name = lp_die_string(root, DW_AT_name);
    gboolean is_gnu = producer && g_str_has_prefix(producer, "GNU ");
    gboolean is_clang = producer && strstr(producer, "clang version");

    /* nvcc hands the compiler a text with the same lines, but a layout of its own. */
    if (name && strstr(name, ".cudafe"))
        return LP_ANY_DIALECT;

    if (is_gnu && g_str_has_prefix(producer, "GNU GIMPLE"))
        return LP_LINKED_GCC_DIALECT;

    if (lp_unit_is_fortran(root))
        return is_gnu ? LP_GFORTRAN_DIALECT : LP_FORTRAN_DIALECT;

    if (dwarf_srclang(root) == DW_LANG_Mips_Assembler)
        return LP_ANY_DIALECT;

    gboolean is_gcc = is_gnu && g_str_has_prefix(producer, "GNU C");
    return is_gcc || is_clang ? LP_C_DIALECT : LP_ANY_DIALECT;
}

gboolean lp_unit_lacks_preprocessor(Dwarf_Die *root)
{
    static const char *const plain[] = {".f", ".for", ".ftn", ".f90", ".f95", ".f03", ".f08", NULL};
    const char *producer = lp_die_string(root, DW_AT_producer);
    const char *name = lp_die_string(root, DW_AT_name);
    const char *extension = name ? strrchr(name, '.') : NULL;

    gboolean lists_options =
        producer && g_str_has_prefix(producer, "GNU Fortran") && strstr(producer, " -");
    return lists_options && !strstr(producer, " -cpp") && extension &&
           g_strv_contains(plain, extension);
}
