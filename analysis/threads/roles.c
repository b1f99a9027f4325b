#include "analysis/threads/roles.h"

#include "analysis/model/activity.h"
#include "analysis/model/own_code.h"

typedef struct {
    lp_bodies *bodies;     /* or NULL */
    GHashTable *by_symbol; /* owns the roles */
    GHashTable *by_offset;
} module;

struct lp_roles {
    GHashTable *modules; /* by lp_code */
    GArray *regions;     /* of lp_parallel_region, by number */
    GHashTable *numbers; /* by name */
};

static void free_role(void *data)
{
    lp_function_role *role = data;
    g_clear_pointer(&role->callers, g_array_unref);
    g_free(role);
}

static void free_module(void *data)
{
    module *m = data;
    lp_bodies_free(m->bodies);
    g_hash_table_unref(m->by_offset);
    g_hash_table_unref(m->by_symbol);
    g_free(m);
}

/* The instances of a template, and the two functions that Clang makes of a body, share a name. */
static unsigned number_of(lp_roles *roles, lp_parallel_region region)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(roles->numbers, region.name));
    if (number)
        return number;

    number = roles->regions->len;
    g_array_append_val(roles->regions, region);
    g_hash_table_insert(roles->numbers, (void *)region.name, GUINT_TO_POINTER(number));
    return number;
}

lp_roles *lp_roles_new(void)
{
    lp_roles *roles = g_new(lp_roles, 1);
    *roles = (lp_roles){.modules = g_hash_table_new_full(NULL, NULL, NULL, free_module),
                        .regions = g_array_new(FALSE, TRUE, sizeof(lp_parallel_region)),
                        .numbers = g_hash_table_new(NULL, NULL)};

    g_array_set_size(roles->regions, LP_SERIAL_REGION);
    number_of(roles, (lp_parallel_region){.name = lp_text("[serial]").text});
    number_of(roles, (lp_parallel_region){.name = lp_text("[unknown]").text});
    return roles;
}

void lp_roles_free(lp_roles *roles)
{
    g_hash_table_unref(roles->modules);
    g_array_unref(roles->regions);
    g_hash_table_unref(roles->numbers);
    g_free(roles);
}

static module *module_of(lp_roles *roles, lp_code *code)
{
    module *m = g_hash_table_lookup(roles->modules, code);
    if (m)
        return m;

    gboolean is_library = code->is_runtime || code->in_kernel || lp_code_is_runtime(code);
    m = g_new(module, 1);
    *m = (module){.bodies = is_library ? NULL : lp_bodies_of(code),
                  .by_symbol = g_hash_table_new_full(NULL, NULL, NULL, free_role),
                  .by_offset = g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(roles->modules, code, m);
    return m;
}

gboolean lp_roles_has_bodies(lp_roles *roles, lp_code *code)
{
    return module_of(roles, code)->bodies != NULL;
}

static unsigned region_at(lp_roles *roles, lp_code *code, uint64_t entry)
{
    const lp_spot *spot = lp_code_place(code, entry);
    for (unsigned depth = 1; spot->is_inlined; depth++)
        spot = lp_code_outer_place(code, entry, depth);

    lp_parallel_region region = {
        .name = spot->symbol.text, .function = spot->function.text, .module = code->path.text};

    /* One directive in the header of Kokkos or RAJA serves all of a program's loops. */
    if (spot->file.text && spot->line.number > 0 && !spot->in_library_header) {
        region.file = spot->file.text;
        region.line = (unsigned)spot->line.number;
        g_autofree char *name = g_strdup_printf("%s:%u", region.file, region.line);
        region.name = lp_text(name).text;
    }
    return number_of(roles, region);
}

static lp_function_role *new_role(lp_roles *roles, const module *m, lp_code *code, uint64_t offset)
{
    lp_function_role *role = g_new(lp_function_role, 1);
    *role = (lp_function_role){.kind = LP_WAITS, .code = code, .offset = offset};
    if (code->in_kernel || lp_owner_at(code, offset, LP_OWNER_PROGRAM) != LP_OWNER_PROGRAM)
        return role;

    int activity = lp_activity_of_code(code, offset);
    uint64_t entry = 0;
    if (m->bodies && lp_body_entry(m->bodies, offset, &entry)) {
        role->kind = LP_IS_BODY;
        role->region = region_at(roles, code, entry);
    } else if (activity == LP_COMPUTE) {
        role->kind = LP_WORKS;
    } else if (activity == LP_OPENMP) {
        role->kind = LP_IS_OPENMP;
    } else if (activity == LP_MPI) {
        role->kind = LP_IS_MPI;
    }
    return role;
}

/* Local symbols may have one name, as Clang's bodies do in each file. */
static void *function_key(const module *m, lp_code *code, uint64_t offset)
{
    uint64_t address = 0;
    if (m->bodies && lp_binary_address(code->binary, offset, &address)) {
        uint64_t entry = lp_binary_function_entry(code->binary, address);
        if (entry)
            return GSIZE_TO_POINTER(entry);
    }
    return (void *)lp_code_symbol(code, offset)->symbol.text;
}

lp_function_role *lp_roles_add(lp_roles *roles, lp_code *code, uint64_t offset)
{
    module *m = module_of(roles, code);
    lp_function_role *role = g_hash_table_lookup(m->by_offset, GSIZE_TO_POINTER(offset));
    if (role)
        return role;

    void *key = function_key(m, code, offset);
    if (!(role = g_hash_table_lookup(m->by_symbol, key))) {
        role = new_role(roles, m, code, offset);
        g_hash_table_insert(m->by_symbol, key, role);
    }
    g_hash_table_insert(m->by_offset, GSIZE_TO_POINTER(offset), role);
    return role;
}

void lp_roles_find_callers(lp_roles *roles, lp_function_role *role)
{
    lp_bodies *bodies = module_of(roles, role->code)->bodies;
    if (!bodies || role->callers || role->kind != LP_WORKS)
        return;

    const GArray *entries = lp_bodies_calling(bodies, role->offset);
    if (!entries)
        return;

    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    role->callers = g_array_new(FALSE, FALSE, sizeof(unsigned));
    for (unsigned i = 0; i < entries->len; i++) {
        unsigned region = region_at(roles, role->code, g_array_index(entries, uint64_t, i));
        if (g_hash_table_add(seen, GUINT_TO_POINTER(region)))
            g_array_append_val(role->callers, region);
    }
    role->serial_calls = lp_serial_calls_of(bodies, role->offset);
}

const lp_function_role *lp_roles_get(const lp_roles *roles, const lp_code *code, uint64_t offset)
{
    const module *m = g_hash_table_lookup(roles->modules, code);
    return m ? g_hash_table_lookup(m->by_offset, GSIZE_TO_POINTER(offset)) : NULL;
}

const lp_parallel_region *lp_roles_region(const lp_roles *roles, unsigned number)
{
    return &g_array_index(roles->regions, lp_parallel_region, number);
}
