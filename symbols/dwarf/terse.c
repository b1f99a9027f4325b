#include "symbols/dwarf/terse.h"

#include "symbols/base/demangle.h"
#include "symbols/dwarf/die.h"

typedef struct {
    const char *name;
    uint64_t own_copy; /* the address of one that is not inlined, or 0 */
    const char *file;
    unsigned line; /* of its declaration, or else the lowest at which a copy begins */
    gboolean shares_its_name;
} function;

struct lp_terse {
    GHashTable *functions; /* the address in memory of a declaration's entry, to function */
};

gboolean lp_unit_is_terse(Dwarf_Die *root)
{
    const char *producer = lp_die_string(root, DW_AT_producer);
    if (lp_unit_is_by_gcc(root))
        return strstr(producer, " -g1") != NULL;
    if (!producer || !(strstr(producer, "clang") || strstr(producer, "Intel")))
        return FALSE;

    /* Clang does not say so, but it shows in any function of the source. */
    Dwarf_Die child;
    LP_EACH_CHILD(root, child)
    {
        gboolean is_definition =
            dwarf_tag(&child) == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration);
        if (is_definition && !dwarf_hasattr_integrate(&child, DW_AT_artificial))
            return !dwarf_hasattr_integrate(&child, DW_AT_decl_file);
    }
    return FALSE;
}

/* A copy may begin with what is inlined into it. Its line is then that of the call. */
static unsigned first_line(lp_scopes *scopes, lp_lines *lines, const lp_scope *copy,
                           const char **file)
{
    unsigned line = lp_lines_find(lines, copy->start, file);
    lp_scope *inner = lp_scopes_find(scopes, copy->start);
    for (; inner && inner != copy; inner = lp_scopes_caller(scopes, inner)) {
        line = (unsigned)lp_die_number(&inner->die, DW_AT_call_line);
        *file = lp_lines_file(lines, lp_die_number(&inner->die, DW_AT_call_file));
    }
    return inner ? line : 0;
}

static void add_copy(lp_terse *terse, lp_scopes *scopes, lp_lines *lines, lp_scope *copy)
{
    Dwarf_Die declaration = lp_die_declaration(&copy->die);
    function *f = g_hash_table_lookup(terse->functions, declaration.addr);
    if (!f) {
        f = g_new0(function, 1);
        f->name = dwarf_diename(&copy->die);
        g_hash_table_insert(terse->functions, declaration.addr, f);
    }
    if (copy->caller < 0)
        f->own_copy = copy->start;

    const char *file = NULL;
    unsigned line = first_line(scopes, lines, copy, &file);
    unsigned declared_line = (unsigned)lp_die_number(&copy->die, DW_AT_decl_line);
    if (declared_line)
        line = declared_line;
    if (line && (!f->line || line < f->line)) {
        f->line = line;
        f->file = file;
    }
}

/* The instances of one constructor have one line, and may keep their one name. */
static void mark_shared_names(lp_terse *terse)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GList) all = g_hash_table_get_values(terse->functions);
    for (const GList *at = all; at; at = at->next) {
        function *f = at->data;
        if (!f->name)
            continue;
        const function *other = g_hash_table_lookup(by_name, f->name);
        if (other && other->line != f->line)
            g_hash_table_add(shared, (void *)f->name);
        g_hash_table_insert(by_name, (void *)f->name, f);
    }

    for (const GList *at = all; at; at = at->next) {
        function *f = at->data;
        f->shares_its_name = f->name && g_hash_table_contains(shared, f->name);
    }
}

lp_terse *lp_terse_read(lp_scopes *scopes, lp_lines *lines)
{
    lp_terse *terse = g_new(lp_terse, 1);
    terse->functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    GArray *copies = lp_scopes_all(scopes);
    for (unsigned i = 0; i < copies->len; i++)
        add_copy(terse, scopes, lines, &g_array_index(copies, lp_scope, i));
    mark_shared_names(terse);
    return terse;
}

void lp_terse_free(lp_terse *terse)
{
    if (!terse)
        return;
    g_hash_table_unref(terse->functions);
    g_free(terse);
}

static const function *find(const lp_terse *terse, Dwarf_Die *die)
{
    return g_hash_table_lookup(terse->functions, lp_die_declaration(die).addr);
}

const char *lp_terse_file(const lp_terse *terse, Dwarf_Die *die)
{
    const function *f = find(terse, die);
    return f ? f->file : NULL;
}

static gboolean has_linkage_name(Dwarf_Die *die)
{
    return lp_die_string(die, DW_AT_linkage_name) || lp_die_string(die, DW_AT_MIPS_linkage_name);
}

char *lp_terse_name(const lp_terse *terse, Dwarf_Die *die, lp_symbol_finder *find_symbol,
                    void *data)
{
    const function *f = find(terse, die);
    if (!f || !f->name || has_linkage_name(die) || lp_name_is_outlined(f->name))
        return NULL;

    /* The two may spell a template's arguments differently. */
    g_autofree char *stem = g_strndup(f->name, strcspn(f->name, "<"));
    const char *symbol = f->own_copy ? find_symbol(f->own_copy, data) : NULL;
    if (symbol && strstr(symbol, stem) && strchr(symbol, '('))
        return g_strdup(symbol);

    /* Every unit has lambdas, also from the same header. */
    gboolean is_ambiguous = f->shares_its_name || g_str_equal(stem, "operator()");
    if (!is_ambiguous || !f->line)
        return NULL;
    return g_strdup_printf("%s(at line %u)", f->name, f->line);
}
