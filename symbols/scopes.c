#include "symbols/scopes.h"

#include "symbols/die.h"

enum { NO_SCOPE = -1 };

struct lp_scopes {
    GArray *scopes;
    lp_spans *code; /* values index `scopes`; added in preorder, so the innermost wins */
};

typedef struct {
    lp_scopes *result;
    const lp_split *split;
    uint64_t code_start;
    GArray *ranges; /* of lp_span, reused for each entry */
} walk;

static void read_ranges(walk *w, Dwarf_Die *die)
{
    g_array_set_size(w->ranges, 0);
    if (w->split) {
        lp_split_ranges(w->split, die, w->ranges);
        return;
    }
    Dwarf_Addr base;
    lp_span range = {0};
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;)
        g_array_append_val(w->ranges, range);
}

/* Returns the new scope's index, or NO_SCOPE if it has no code. */
static int add_scope(walk *w, Dwarf_Die *die, int caller)
{
    read_ranges(w, die);
    int index = NO_SCOPE;
    for (size_t i = 0; i < w->ranges->len; i++) {
        const lp_span *range = &g_array_index(w->ranges, lp_span, i);
        if (range->start < w->code_start || range->end < range->start)
            continue;
        index = w->result->scopes->len;
        lp_spans_add(w->result->code, range->start, range->end, index);
    }
    if (index != NO_SCOPE)
        g_array_append_val(w->result->scopes, ((lp_scope){*die, caller}));
    return index;
}

static void visit_children(walk *w, Dwarf_Die *parent, int scope, unsigned depth);

static void visit(walk *w, Dwarf_Die *die, int scope, unsigned depth)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        /* Even one without code may hold a lambda or an OpenMP body that has some. */
        if (!dwarf_hasattr(die, DW_AT_declaration))
            scope = add_scope(w, die, NO_SCOPE);
        visit_children(w, die, scope, depth);
        break;
    case DW_TAG_inlined_subroutine:
        /* Within a discarded function, offsets from 0 can look like addresses of real code. */
        if (scope != NO_SCOPE) {
            int inlined = add_scope(w, die, scope);
            visit_children(w, die, inlined == NO_SCOPE ? scope : inlined, depth);
        }
        break;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        visit_children(w, die, scope, depth);
        break;
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        visit_children(w, die, NO_SCOPE, depth);
        break;
    default:
        break;
    }
}

static void visit_children(walk *w, Dwarf_Die *parent, int scope, unsigned depth)
{
    Dwarf_Die child;
    if (depth < LP_DIE_MAX_DEPTH)
        LP_EACH_CHILD(parent, child)
        {
            visit(w, &child, scope, depth + 1);
        }
}

lp_scopes *lp_scopes_read(Dwarf_Die *root, const lp_split *split, uint64_t code_start)
{
    lp_scopes *scopes = g_new(lp_scopes, 1);
    *scopes = (lp_scopes){g_array_new(FALSE, FALSE, sizeof(lp_scope)), lp_spans_new()};
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(lp_span));
    /* The assembler describes every alias as a function; the symbol table chooses better. */
    if (dwarf_srclang(root) != DW_LANG_Mips_Assembler)
        visit_children(&(walk){scopes, split, code_start, ranges}, root, NO_SCOPE, 0);
    return scopes;
}

void lp_scopes_free(lp_scopes *scopes)
{
    if (!scopes)
        return;
    g_array_unref(scopes->scopes);
    lp_spans_free(scopes->code);
    g_free(scopes);
}

lp_scope *lp_scopes_find(lp_scopes *scopes, uint64_t address)
{
    const lp_span *span = lp_spans_find(scopes->code, address);
    return span ? &g_array_index(scopes->scopes, lp_scope, span->value) : NULL;
}
