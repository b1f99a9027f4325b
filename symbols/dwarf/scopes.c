#include "symbols/dwarf/scopes.h"

#include "symbols/dwarf/die.h"

enum { NO_SCOPE = -1 };

typedef struct {
    Dwarf_Die die;
    int scope;         /* NO_SCOPE if it has no code */
    lp_spans *inlined; /* values index `scopes`; NULL until the body is walked */
} function;

struct lp_scopes {
    const lp_split *split;
    uint64_t code_start;
    GArray *scopes, *functions;
    lp_spans *code; /* values index `functions` */
    size_t walked;  /* the bodies of at least this many first functions have been walked */
    GArray *ranges; /* of lp_span, reused for each entry */
};

/* Where a walk stands. Scopes are added in preorder, so the innermost wins. */
typedef struct {
    lp_spans *inlined;
    int scope;
    unsigned depth;
} position;

static void read_ranges(lp_scopes *scopes, Dwarf_Die *die)
{
    g_array_set_size(scopes->ranges, 0);
    if (scopes->split) {
        lp_split_ranges(scopes->split, die, scopes->ranges);
        return;
    }
    Dwarf_Addr base;
    lp_span range = {0};
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;)
        g_array_append_val(scopes->ranges, range);
}

/* Maps the entry's code to `value`. Returns the new scope's index, or NO_SCOPE without code. */
static int add_scope(lp_scopes *scopes, lp_scope scope, lp_spans *spans, size_t value)
{
    read_ranges(scopes, &scope.die);
    int index = NO_SCOPE;
    for (size_t i = 0; i < scopes->ranges->len; i++) {
        const lp_span *range = &g_array_index(scopes->ranges, lp_span, i);
        if (range->start < scopes->code_start || range->end < range->start)
            continue;
        if (!scope.start && range->end > range->start)
            scope.start = range->start;
        index = scopes->scopes->len;
        lp_spans_add(spans, range->start, range->end, value);
    }
    if (index != NO_SCOPE)
        g_array_append_val(scopes->scopes, scope);
    return index;
}

static void add_function(lp_scopes *scopes, Dwarf_Die *die)
{
    function added = {.die = *die, .scope = NO_SCOPE};
    if (!dwarf_hasattr(die, DW_AT_declaration))
        added.scope = add_scope(scopes, (lp_scope){.die = *die, .caller = NO_SCOPE}, scopes->code,
                                scopes->functions->len);
    g_array_append_val(scopes->functions, added);
}

static void visit_children(lp_scopes *scopes, Dwarf_Die *parent, position at);

static void visit_inlined(lp_scopes *scopes, Dwarf_Die *die, position at)
{
    /* Within a discarded function, offsets from 0 can look like addresses of real code. */
    if (at.scope == NO_SCOPE)
        return;
    int added = add_scope(scopes, (lp_scope){.die = *die, .caller = at.scope}, at.inlined,
                          scopes->scopes->len);
    if (added != NO_SCOPE)
        at.scope = added;
    visit_children(scopes, die, at);
}

static void visit(lp_scopes *scopes, Dwarf_Die *die, position at)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        add_function(scopes, die);
        break;
    case DW_TAG_inlined_subroutine:
        visit_inlined(scopes, die, at);
        break;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        visit_children(scopes, die, at);
        break;
    default:
        break;
    }
}

static void visit_children(lp_scopes *scopes, Dwarf_Die *parent, position at)
{
    if (at.depth++ == LP_DIE_MAX_DEPTH)
        return;
    Dwarf_Die child;
    LP_EACH_CHILD(parent, child)
    {
        visit(scopes, &child, at);
    }
}

/* Returns a copy, because the walk may add functions and so move the array. */
static function walk_body(lp_scopes *scopes, size_t index)
{
    function *stored = &g_array_index(scopes->functions, function, index);
    if (stored->inlined)
        return *stored;
    stored->inlined = lp_spans_new();
    function walked = *stored;
    visit_children(scopes, &walked.die, (position){walked.inlined, walked.scope, 0});
    return walked;
}

lp_scopes *lp_scopes_read(Dwarf_Die *root, const lp_split *split, uint64_t code_start)
{
    lp_scopes *scopes = g_new(lp_scopes, 1);
    *scopes = (lp_scopes){.split = split,
                          .code_start = code_start,
                          .scopes = g_array_new(FALSE, FALSE, sizeof(lp_scope)),
                          .functions = g_array_new(FALSE, FALSE, sizeof(function)),
                          .code = lp_spans_new(),
                          .ranges = g_array_new(FALSE, FALSE, sizeof(lp_span))};
    /* The assembler describes every alias as a function; the symbol table chooses better. */
    if (dwarf_srclang(root) != DW_LANG_Mips_Assembler)
        visit_children(scopes, root, (position){.scope = NO_SCOPE});
    return scopes;
}

void lp_scopes_free(lp_scopes *scopes)
{
    if (!scopes)
        return;
    for (size_t i = 0; i < scopes->functions->len; i++)
        lp_spans_free(g_array_index(scopes->functions, function, i).inlined);
    g_array_unref(scopes->scopes);
    g_array_unref(scopes->functions);
    g_array_unref(scopes->ranges);
    lp_spans_free(scopes->code);
    g_free(scopes);
}

GArray *lp_scopes_all(lp_scopes *scopes)
{
    while (scopes->walked < scopes->functions->len)
        walk_body(scopes, scopes->walked++);
    return scopes->scopes;
}

lp_scope *lp_scopes_find(lp_scopes *scopes, uint64_t address)
{
    /* A lambda or an OpenMP body may be described within any function, even one without code. */
    if (!lp_spans_find(scopes->code, address))
        lp_scopes_all(scopes);
    const lp_span *span = lp_spans_find(scopes->code, address);
    if (!span)
        return NULL;
    function holder = walk_body(scopes, span->value);
    span = lp_spans_find(holder.inlined, address);
    return &g_array_index(scopes->scopes, lp_scope, span ? span->value : (size_t)holder.scope);
}

lp_scope *lp_scopes_caller(lp_scopes *scopes, const lp_scope *scope)
{
    return scope->caller == NO_SCOPE ? NULL
                                     : &g_array_index(scopes->scopes, lp_scope, scope->caller);
}

gboolean lp_scopes_covers(lp_scopes *scopes, Dwarf_Die *die, uint64_t address)
{
    read_ranges(scopes, die);
    for (size_t i = 0; i < scopes->ranges->len; i++) {
        const lp_span *range = &g_array_index(scopes->ranges, lp_span, i);
        if (range->start <= address && address < range->end)
            return TRUE;
    }
    return FALSE;
}
