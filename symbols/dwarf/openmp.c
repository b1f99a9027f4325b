#include "symbols/dwarf/openmp.h"

#include "symbols/base/demangle.h"
#include "symbols/dwarf/die.h"

static gboolean is_outlined(Dwarf_Die *function)
{
    const char *name = dwarf_diename(function);
    if (!name)
        name = lp_die_string(function, DW_AT_linkage_name);
    return name && lp_name_is_outlined(name);
}

/* GCC nests the body's entry in that of its function, or of the construct around it. */
static gboolean by_nesting(Dwarf_Die *body, Dwarf_Die *origin)
{
    Dwarf_Die current = *body;
    for (unsigned depth = 0; depth < LP_DIE_MAX_DEPTH; depth++) {
        Dwarf_Die declaration = lp_die_declaration(&current);
        if (!lp_die_parent(&declaration, &current) || dwarf_tag(&current) != DW_TAG_subprogram)
            return FALSE;
        if (!is_outlined(&current)) {
            *origin = current;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean find_linked_as(Dwarf_Die *parent, const char *name, unsigned depth,
                               Dwarf_Die *found)
{
    Dwarf_Die child;
    LP_EACH_CHILD(parent, child)
    {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram &&
            g_strcmp0(lp_die_string(&child, DW_AT_linkage_name), name) == 0) {
            *found = child;
            return TRUE;
        }

        gboolean holds_procedures = tag == DW_TAG_module || tag == DW_TAG_subprogram;
        if (holds_procedures && depth < LP_DIE_MAX_DEPTH &&
            find_linked_as(&child, name, depth + 1, found))
            return TRUE;
    }
    return FALSE;
}

/* Flang calls the body after its procedure's symbol. */
static gboolean by_name(Dwarf_Die *body, Dwarf_Die *origin)
{
    const char *name = lp_die_string(body, DW_AT_linkage_name);
    const char *suffix = name ? strstr(name, "..omp_par") : NULL;
    Dwarf_Die declaration = lp_die_declaration(body), unit;
    if (!suffix || !dwarf_diecu(&declaration, &unit, NULL, NULL))
        return FALSE;

    g_autofree char *symbol = g_strndup(name, suffix - name);
    return find_linked_as(&unit, symbol, 0, origin);
}

typedef struct {
    Dwarf_Die *body;
    lp_lines *lines;
    const char *file;
    uint64_t line;
    Dwarf_Die best;
    uint64_t best_line;
} nearest;

/* A path, because Clang gives the main file two numbers. */
static const char *file_of(Dwarf_Die *function, lp_lines *lines)
{
    return lp_lines_file(lines, lp_die_number(function, DW_AT_decl_file));
}

/* Such as a lambda, which may well end before the construct begins. */
static gboolean is_local(Dwarf_Die *function)
{
    const char *linkage_name = lp_die_string(function, DW_AT_linkage_name);
    return linkage_name && g_str_has_prefix(linkage_name, "_ZZ");
}

static void consider(nearest *search, Dwarf_Die *function)
{
    uint64_t line = lp_die_number(function, DW_AT_decl_line);
    if (dwarf_hasattr(function, DW_AT_declaration) || !line || line > search->line ||
        line < search->best_line ||
        g_strcmp0(file_of(function, search->lines), search->file) != 0 || is_outlined(function) ||
        is_local(function) || dwarf_hasattr_integrate(function, DW_AT_artificial))
        return;
    /* The instances of a template share their line. Each comes just before its own bodies. */
    if (line > search->best_line || function->addr < search->body->addr) {
        search->best = *function;
        search->best_line = line;
    }
}

static void consider_children(nearest *search, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die child;
    LP_EACH_CHILD(parent, child)
    {
        if (dwarf_tag(&child) == DW_TAG_subprogram)
            consider(search, &child);
        else if (dwarf_tag(&child) == DW_TAG_namespace && depth < LP_DIE_MAX_DEPTH)
            consider_children(search, &child, depth + 1);
    }
}

/* Clang records only the construct's line: its function is the last to begin before that. */
static gboolean by_line(Dwarf_Die *body, lp_lines *lines, Dwarf_Die *origin)
{
    nearest search = {.body = body,
                      .lines = lines,
                      .file = file_of(body, lines),
                      .line = lp_die_number(body, DW_AT_decl_line)};
    Dwarf_Die declaration = lp_die_declaration(body), unit;
    if (dwarf_diecu(&declaration, &unit, NULL, NULL))
        consider_children(&search, &unit, 0);
    *origin = search.best;
    return search.best_line != 0;
}

Dwarf_Die lp_outlined_origin(Dwarf_Die *function, lp_lines *lines)
{
    Dwarf_Die origin;
    if (is_outlined(function) && (by_name(function, &origin) || by_nesting(function, &origin) ||
                                  by_line(function, lines, &origin)))
        return origin;
    return *function;
}
