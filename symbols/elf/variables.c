#include "symbols/elf/variables.h"

#include "symbols/base/demangle.h"
#include "symbols/base/spans.h"

typedef struct {
    uint64_t start, size;
    const char *raw;
    char *name; /* demangled when first asked for */
} variable;

struct lp_variables {
    GArray *all;
    lp_spans *spans; /* values index `all` */
};

static void add_if_variable(G_GNUC_UNUSED Elf *elf, const GElf_Sym *entry, const char *name,
                            void *all)
{
    gboolean has_address = entry->st_shndx != SHN_UNDEF && entry->st_shndx != SHN_ABS;
    if (GELF_ST_TYPE(entry->st_info) != STT_OBJECT || !has_address || !*name)
        return;

    variable added = {entry->st_value, entry->st_size, name, NULL};
    g_array_append_val(all, added);
}

/* The last wins: the smaller one, and among aliases that with the fewest underscores. */
static int by_precedence(const void *left, const void *right)
{
    const variable *a = left, *b = right;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    int order = (int)strspn(b->raw, "_") - (int)strspn(a->raw, "_");
    return order ? order : strcmp(b->raw, a->raw);
}

lp_variables *lp_variables_read(Elf *elf, Elf *named)
{
    lp_variables *variables = g_new(lp_variables, 1);
    *variables = (lp_variables){g_array_new(FALSE, FALSE, sizeof(variable)), lp_spans_new()};
    lp_elf_each_symbol(named, lp_elf_section_of_type(named, SHT_SYMTAB), add_if_variable,
                       variables->all);
    if (variables->all->len == 0)
        lp_elf_each_symbol(elf, lp_elf_section_of_type(elf, SHT_DYNSYM), add_if_variable,
                           variables->all);
    g_array_sort(variables->all, by_precedence);
    for (size_t i = 0; i < variables->all->len; i++) {
        const variable *v = &g_array_index(variables->all, variable, i);
        lp_spans_add(variables->spans, v->start, v->start + v->size, i);
    }
    return variables;
}

void lp_variables_free(lp_variables *variables)
{
    if (!variables)
        return;
    for (size_t i = 0; i < variables->all->len; i++)
        g_free(g_array_index(variables->all, variable, i).name);
    g_array_unref(variables->all);
    lp_spans_free(variables->spans);
    g_free(variables);
}

const char *lp_variables_find(lp_variables *variables, uint64_t address)
{
    const lp_span *span = lp_spans_find(variables->spans, address);
    if (!span)
        return NULL;
    variable *found = &g_array_index(variables->all, variable, span->value);
    if (!found->name)
        found->name = lp_name_of_function(found->raw);
    return found->name;
}
