#include "symbols/elf/mpi_calls.h"

#include "symbols/base/mpi_name.h"

#define STUB "@plt"

struct lp_mpi_calls {
    Elf *elf, *named;
    GHashTable *twins; /* a set of the standard's names; NULL until it is needed */
    GStringChunk *strings;
};

lp_mpi_calls *lp_mpi_calls_new(Elf *elf, Elf *named)
{
    lp_mpi_calls *calls = g_new(lp_mpi_calls, 1);
    *calls = (lp_mpi_calls){.elf = elf, .named = named, .strings = g_string_chunk_new(256)};
    return calls;
}

void lp_mpi_calls_free(lp_mpi_calls *calls)
{
    if (!calls)
        return;
    g_clear_pointer(&calls->twins, g_hash_table_unref);
    g_string_chunk_free(calls->strings);
    g_free(calls);
}

static void add_twin(G_GNUC_UNUSED Elf *elf, G_GNUC_UNUSED const GElf_Sym *entry,
                     const char *symbol, void *twins)
{
    char *name = lp_mpi_is_profiling_entry(symbol) ? lp_mpi_name_of(symbol) : NULL;
    if (name)
        g_hash_table_add(twins, name);
}

static gboolean has_twin(lp_mpi_calls *calls, const char *name)
{
    if (!calls->twins) {
        calls->twins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        lp_elf_each_name(calls->elf, calls->named, add_twin, calls->twins);
    }
    return g_hash_table_contains(calls->twins, name);
}

const char *lp_mpi_calls_find(lp_mpi_calls *calls, const char *function)
{
    gboolean is_stub = g_str_has_suffix(function, STUB);
    g_autofree char *callee = is_stub ? g_strndup(function, strlen(function) - strlen(STUB)) : NULL;
    g_autofree char *name = lp_mpi_name_of(is_stub ? callee : function);
    if (!name)
        return NULL;

    /* A program has only the stubs, and none of the twins. */
    gboolean is_known_stub = is_stub && lp_mpi_is_frequent_call(name);
    if (!is_known_stub && !has_twin(calls, name))
        return NULL;

    g_autofree char *whole = g_strconcat(name, is_stub ? STUB : "", NULL);
    return g_string_chunk_insert_const(calls->strings, whole);
}

typedef struct {
    gboolean imports_spawn, has_spawn_multiple, has_accept, has_connect;
} dynamic_calls;

static gboolean is_form_of(const char *symbol, const char *call)
{
    return g_ascii_strncasecmp(symbol, call, strlen(call)) == 0;
}

static void note_dynamic_call(G_GNUC_UNUSED Elf *elf, const GElf_Sym *entry, const char *symbol,
                              void *data)
{
    dynamic_calls *found = data;

    found->imports_spawn |= entry->st_shndx == SHN_UNDEF && is_form_of(symbol, "MPI_Comm_spawn");
    found->has_spawn_multiple |= is_form_of(symbol, "MPI_Comm_spawn_multiple");
    found->has_accept |= is_form_of(symbol, "MPI_Comm_accept");
    found->has_connect |= is_form_of(symbol, "MPI_Comm_connect");
}

gboolean lp_mpi_imports_spawn(Elf *elf)
{
    dynamic_calls found = {0};
    lp_elf_each_symbol(elf, lp_elf_section_of_type(elf, SHT_DYNSYM), note_dynamic_call, &found);

    /* Open MPI 4's mpi.h puts all of these into any program in C++. */
    gboolean is_binding = found.has_spawn_multiple && found.has_accept && found.has_connect;
    return found.imports_spawn && !is_binding;
}
