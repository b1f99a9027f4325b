#include "symbols/elf/folding.h"

#include "symbols/base/demangle.h"

enum { MOST_NAMES = 6 };

typedef struct {
    const lp_namesake *symbol;
    char *function;
    gboolean is_mangled; /* such languages have no aliases */
} candidate;

static void clear_candidate(void *data)
{
    g_free(((candidate *)data)->function);
}

/* Libraries give their functions weak, versioned and reserved names beside the usual one. */
static gboolean looks_like_an_alias(const lp_namesake *symbol)
{
    const char *raw = symbol->raw;
    gboolean is_reserved = raw[0] == '_' && (raw[1] == '_' || g_ascii_isupper(raw[1]));
    return is_reserved || symbol->binding == STB_WEAK || strchr(raw, '@');
}

/* Allocators define all of these as aliases of a few functions. */
static gboolean is_allocation_operator(const char *function)
{
    return g_str_has_prefix(function, "operator new") ||
           g_str_has_prefix(function, "operator delete");
}

static int by_function(const void *left, const void *right)
{
    return strcmp(((const candidate *)left)->function, ((const candidate *)right)->function);
}

/* One for each name. The constructors C1 and C2 have the same one, and so have f and f.localalias.
 */
static GArray *list_candidates(const GArray *namesakes)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(candidate));
    g_array_set_clear_func(all, clear_candidate);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (unsigned i = 0; i < namesakes->len; i++) {
        const lp_namesake *symbol = &g_array_index(namesakes, lp_namesake, i);
        g_autofree char *demangled = lp_name_demangled(symbol->raw);
        gboolean is_alias =
            demangled ? is_allocation_operator(demangled) : looks_like_an_alias(symbol);
        g_autofree char *function = lp_name_of_function(symbol->raw);
        if (is_alias || g_hash_table_contains(seen, function))
            continue;

        g_hash_table_add(seen, function);
        candidate added = {symbol, g_steal_pointer(&function), demangled != NULL};
        g_array_append_val(all, added);
    }
    g_array_sort(all, by_function);
    return all;
}

/* GNU ld cannot fold. The others sign their work. */
static gboolean linker_can_fold(Elf *elf)
{
    if (lp_elf_named(elf, ".note.gnu.gold-version", NULL).left)
        return TRUE;

    for (lp_cursor comments = lp_elf_named(elf, ".comment", NULL); comments.left;) {
        const char *comment = lp_cursor_string(&comments);
        if (strstr(comment, "LLD ") || g_str_has_prefix(comment, "mold "))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_own_function(const candidate *c, uint64_t address,
                                const lp_fold_evidence *evidence)
{
    if (c->is_mangled)
        return TRUE;

    lp_definition definition = evidence->find_definition(address, c->function, evidence->data);
    if (definition != LP_NOT_DESCRIBED)
        return definition == LP_OWN_FUNCTION;

    /* GCC folds only what no other unit can see. */
    return c->symbol->binding == STB_LOCAL || linker_can_fold(evidence->named);
}

GPtrArray *lp_folded_functions(const GArray *namesakes, uint64_t address,
                               const lp_fold_evidence *evidence)
{
    if (namesakes->len < 2)
        return NULL;
    g_autoptr(GArray) candidates = list_candidates(namesakes);
    if (candidates->len < 2)
        return NULL;

    g_autoptr(GPtrArray) raws = g_ptr_array_new();
    for (unsigned i = 0; i < candidates->len; i++) {
        const candidate *c = &g_array_index(candidates, candidate, i);
        if (is_own_function(c, address, evidence))
            g_ptr_array_add(raws, (void *)c->symbol->raw);
    }
    return raws->len > 1 ? g_steal_pointer(&raws) : NULL;
}

char *lp_folded_name(const GPtrArray *raws, char *(*spell)(const char *raw))
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(raws->len, MOST_NAMES); i++) {
        g_autofree char *name = spell(raws->pdata[i]);
        g_string_append_printf(text, "%s%s", i > 0 ? LP_FOLDED_WITH : "", name);
    }

    if (raws->len > MOST_NAMES)
        g_string_append_printf(text, LP_FOLDED_WITH "%u more", raws->len - MOST_NAMES);
    return g_string_free(text, FALSE);
}
