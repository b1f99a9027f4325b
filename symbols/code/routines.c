#include "symbols/code/routines.h"

#include "base/search.h"
#include "symbols/code/flow.h"
#include "symbols/code/opcodes.h"
#include "symbols/decode/objdump.h"

typedef struct {
    lp_routine routine; /* `loops` is NULL until it is decoded */
    lp_extent extent;
} function;

struct lp_routines {
    Elf *elf;
    lp_symtab *symtab;
    GHashTable *functions; /* by their entry */
    GPtrArray *expected;
    GStringChunk *strings;
    GError *error; /* objdump is not tried again */
};

static void free_function(void *data)
{
    function *f = data;
    g_free(f->routine.instructions);
    g_clear_pointer(&f->routine.loops, g_ptr_array_unref);
    g_free(f);
}

lp_routines *lp_routines_new(Elf *elf, lp_symtab *symtab)
{
    lp_routines *routines = g_new(lp_routines, 1);
    *routines = (lp_routines){.elf = elf,
                              .symtab = symtab,
                              .functions = g_hash_table_new_full(NULL, NULL, NULL, free_function),
                              .expected = g_ptr_array_new(),
                              .strings = g_string_chunk_new(65536)};
    return routines;
}

void lp_routines_free(lp_routines *routines)
{
    if (!routines)
        return;
    g_hash_table_unref(routines->functions);
    g_ptr_array_unref(routines->expected);
    g_string_chunk_free(routines->strings);
    g_clear_error(&routines->error);
    g_free(routines);
}

static function *function_at(lp_routines *routines, uint64_t address)
{
    lp_extent extent = lp_symtab_extent(routines->symtab, address);
    if (!extent.hot.end)
        return NULL;
    function *f = g_hash_table_lookup(routines->functions, GSIZE_TO_POINTER(extent.hot.start));
    if (!f && lp_elf_code_at(routines->elf, extent.hot.start).left) {
        f = g_new(function, 1);
        *f = (function){.extent = extent};
        g_hash_table_insert(routines->functions, GSIZE_TO_POINTER(extent.hot.start), f);
        g_ptr_array_add(routines->expected, f);
    }
    return f;
}

void lp_routines_expect(lp_routines *routines, uint64_t address)
{
    function_at(routines, address);
}

static gboolean is_below(const void *instruction, uint64_t address)
{
    return ((const lp_instruction *)instruction)->address < address;
}

static unsigned first_from(const GArray *listing, uint64_t address)
{
    return LP_ARRAY_COUNT_BEFORE(listing, lp_instruction, is_below, address);
}

static void copy_range(GArray *to, const GArray *listing, lp_span range)
{
    unsigned first = first_from(listing, range.start), end = first_from(listing, range.end);
    if (first < end)
        g_array_append_vals(to, &g_array_index(listing, lp_instruction, first), end - first);
}

static void read_flow(const lp_routines *routines, lp_routine *routine, lp_instruction *i)
{
    lp_opcode_read_flow(lp_elf_machine(routines->elf), i);
    if (i->flow == LP_FLOW_TABLE && i > routine->instructions && lp_opcode_leaves_frame(i[-1].text))
        i->flow = LP_FLOW_END;
    if (!i->target || (!i->is_call && lp_routine_at(routine, i->target)))
        return;
    const char *callee = lp_symtab_find(routines->symtab, i->target).symbol;
    if (i->is_call && lp_never_returns(callee))
        i->flow = LP_FLOW_END;
    g_autofree char *text = g_strdup_printf("%s <%s>", i->text, callee);
    i->text = g_string_chunk_insert(routines->strings, text);
}

/* In a loop with floating-point arithmetic, only that decides the width. */
static void classify_loops(unsigned machine, const lp_routine *routine)
{
    for (unsigned i = 0; i < routine->count; i++) {
        const lp_instruction *instruction = &routine->instructions[i];
        lp_loop *loop = (lp_loop *)instruction->loop;
        if (!loop || instruction->target)
            continue;
        lp_operation operation = lp_opcode_operation(machine, instruction->text);
        if (operation.is_float && !loop->is_float) {
            loop->is_float = TRUE;
            loop->vector_bits = 0;
        }
        if (operation.is_float == loop->is_float)
            loop->vector_bits = MAX(loop->vector_bits, operation.vector_bits);
    }
}

static void build(const lp_routines *routines, function *f, const GArray *listing)
{
    GArray *own = g_array_new(FALSE, FALSE, sizeof(lp_instruction));
    gboolean cold_first = f->extent.cold.start < f->extent.hot.start;
    copy_range(own, listing, cold_first ? f->extent.cold : f->extent.hot);
    copy_range(own, listing, cold_first ? f->extent.hot : f->extent.cold);
    lp_routine *routine = &f->routine;
    routine->count = own->len;
    routine->instructions = (lp_instruction *)g_array_free(own, FALSE);
    routine->loops = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < routine->count; i++)
        read_flow(routines, routine, &routine->instructions[i]);
    lp_flow_find_loops(routine, f->extent.hot.start);
    classify_loops(lp_elf_machine(routines->elf), routine);
}

static void decode_expected(lp_routines *routines)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(lp_span));
    for (unsigned i = 0; i < routines->expected->len; i++) {
        const function *f = routines->expected->pdata[i];
        g_array_append_val(ranges, f->extent.hot);
        if (f->extent.cold.end)
            g_array_append_val(ranges, f->extent.cold);
    }
    g_autoptr(GArray) listing =
        lp_objdump(routines->elf, ranges, routines->strings, &routines->error);
    for (unsigned i = 0; listing && i < routines->expected->len; i++)
        build(routines, routines->expected->pdata[i], listing);
    g_ptr_array_set_size(routines->expected, 0);
}

const lp_routine *lp_routines_find(lp_routines *routines, uint64_t address, GError **error)
{
    function *f = function_at(routines, address);
    if (!f)
        return NULL;
    if (!f->routine.loops && !routines->error)
        decode_expected(routines);
    if (f->routine.loops)
        return &f->routine;
    g_propagate_error(error, g_error_copy(routines->error));
    return NULL;
}
