#include "symbols/code/routines.h"

#include "symbols/code/blocks.h"

typedef enum {
    EXPECTED,
    DECODED, /* it has its instructions */
    SPLIT,   /* and its blocks */
} stage;

typedef struct {
    lp_routine routine;
    stage stage;
} function;

struct lp_routines {
    lp_code_source source;
    Elf *elf; /* these two are NULL for another source */
    lp_symtab *symtab;
    const lp_decoder *decoder;
    GHashTable *functions; /* by their entry; NULL for one whose code is missing */
    GPtrArray *expected;
    GHashTable *returning; /* a callee's address -> whether it may return */
    GStringChunk *strings;
    GError *error; /* objdump is not tried again */
};

static void free_function(void *data)
{
    function *f = data;
    if (f)
        lp_routine_clear(&f->routine);
    g_free(f);
}

lp_routines *lp_routines_from(const lp_code_source *source)
{
    lp_routines *routines = g_new(lp_routines, 1);
    *routines = (lp_routines){.source = *source,
                              .functions = g_hash_table_new_full(NULL, NULL, NULL, free_function),
                              .expected = g_ptr_array_new(),
                              .returning = g_hash_table_new(NULL, NULL),
                              .strings = g_string_chunk_new(4096)};
    routines->decoder = lp_decoder_for(source->machine, &routines->error);
    return routines;
}

static lp_extent extent_by_symbols(void *routines, uint64_t address)
{
    return lp_symtab_extent(((lp_routines *)routines)->symtab, address);
}

static lp_cursor bytes_in_file(void *routines, lp_span span)
{
    lp_cursor code = lp_elf_code_at(((lp_routines *)routines)->elf, span.start);
    code.left = MIN(code.left, span.end - span.start);
    return code;
}

static gboolean may_return_by_name(void *data, uint64_t callee)
{
    lp_routines *routines = data;
    void *known;

    if (g_hash_table_lookup_extended(routines->returning, GSIZE_TO_POINTER(callee), NULL, &known))
        return GPOINTER_TO_INT(known);

    gboolean returns = lp_symbol_may_return(lp_symtab_raw_name(routines->symtab, callee));
    g_hash_table_insert(routines->returning, GSIZE_TO_POINTER(callee), GINT_TO_POINTER(returns));
    return returns;
}

lp_routines *lp_routines_new(Elf *elf, lp_symtab *symtab)
{
    lp_routines *routines = lp_routines_from(&(lp_code_source){
        lp_elf_machine(elf), extent_by_symbols, bytes_in_file, may_return_by_name, NULL});

    routines->source.data = routines;
    routines->elf = elf;
    routines->symtab = symtab;
    return routines;
}

void lp_routines_free(lp_routines *routines)
{
    if (!routines)
        return;
    g_hash_table_unref(routines->functions);
    g_ptr_array_unref(routines->expected);
    g_hash_table_unref(routines->returning);
    g_string_chunk_free(routines->strings);
    g_clear_error(&routines->error);
    g_free(routines);
}

static lp_code_range range_of(const lp_code_source *source, lp_span span)
{
    if (!span.end)
        return (lp_code_range){0};
    return (lp_code_range){span.start, source->bytes_of(source->data, span)};
}

static function *function_at(lp_routines *routines, uint64_t address)
{
    lp_extent extent = routines->source.extent_at(routines->source.data, address);
    if (!extent.hot.end)
        return NULL;

    void *entry = GSIZE_TO_POINTER(extent.hot.start), *known = NULL;
    if (g_hash_table_lookup_extended(routines->functions, entry, NULL, &known))
        return known;

    lp_code_range hot = range_of(&routines->source, extent.hot);
    if (!hot.bytes.left) {
        g_hash_table_insert(routines->functions, entry, NULL);
        return NULL;
    }

    function *f = g_new0(function, 1);
    f->routine.entry = hot.start;
    f->routine.decoder = routines->decoder;

    /* A damaged symbol table may give a function as its own cold part. */
    gboolean is_cold_first = extent.cold.start < extent.hot.start;
    f->routine.parts[is_cold_first] = hot;
    if (extent.cold.start != extent.hot.start)
        f->routine.parts[!is_cold_first] = range_of(&routines->source, extent.cold);

    g_hash_table_insert(routines->functions, entry, f);
    g_ptr_array_add(routines->expected, f);
    return f;
}

void lp_routines_expect(lp_routines *routines, uint64_t address)
{
    function_at(routines, address);
}

static void add_ranges(GArray *ranges, const lp_routine *routine)
{
    for (size_t i = 0; i < G_N_ELEMENTS(routine->parts); i++)
        if (routine->parts[i].bytes.left)
            g_array_append_val(ranges, routine->parts[i]);
}

static GArray *run_objdump(lp_routines *routines, const GArray *ranges, lp_objdump_syntax syntax)
{
    if (routines->error)
        return NULL;
    return lp_objdump(routines->decoder, ranges, syntax, routines->strings, &routines->error);
}

static void decode_by_objdump(lp_routines *routines, const GPtrArray *functions)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(lp_code_range));
    for (unsigned i = 0; i < functions->len; i++)
        add_ranges(ranges, &((const function *)functions->pdata[i])->routine);

    g_autoptr(GArray) listing = run_objdump(routines, ranges, LP_SYNTAX_TO_PARSE);
    for (unsigned i = 0; listing && i < functions->len; i++) {
        function *f = functions->pdata[i];

        lp_routine_clear(&f->routine);
        lp_blocks_read_listing(&f->routine, listing);
        f->stage = DECODED;
    }
}

void lp_routines_decode_expected(lp_routines *routines)
{
    gboolean reads_bytes = routines->decoder && routines->decoder->outline_of_bytes;
    g_autoptr(GPtrArray) for_objdump = g_ptr_array_new();

    /* objdump may know instructions that are newer than the library. */
    for (unsigned i = 0; i < routines->expected->len; i++) {
        function *f = routines->expected->pdata[i];

        if (!reads_bytes || !lp_blocks_read_bytes(&f->routine))
            g_ptr_array_add(for_objdump, f);
        if (reads_bytes)
            f->stage = DECODED;
    }

    if (for_objdump->len)
        decode_by_objdump(routines, for_objdump);
    g_ptr_array_set_size(routines->expected, 0);
}

static void split(lp_routines *routines, lp_routine *routine)
{
    for (unsigned i = 0; i < routine->count; i++) {
        lp_instruction *instruction = &routine->instructions[i];

        if (instruction->is_call && instruction->target &&
            !routines->source.may_return(routines->source.data, instruction->target))
            instruction->flow = LP_FLOW_END;
    }
    lp_blocks_split(routine);
}

const lp_routine *lp_routines_find(lp_routines *routines, uint64_t address, GError **error)
{
    function *f = function_at(routines, address);
    if (!f)
        return NULL;

    if (f->stage == EXPECTED)
        lp_routines_decode_expected(routines);
    if (f->stage == EXPECTED) {
        g_propagate_error(error, g_error_copy(routines->error));
        return NULL;
    }

    if (f->stage == DECODED)
        split(routines, &f->routine);
    f->stage = SPLIT;
    return &f->routine;
}

static void name_callee(lp_routines *routines, const lp_routine *routine,
                        lp_instruction *instruction)
{
    if (!instruction->target ||
        (!instruction->is_call && lp_routine_at(routine, instruction->target)))
        return;

    const char *callee = lp_symtab_find(routines->symtab, instruction->target).symbol;
    g_autofree char *text = g_strdup_printf("%s <%s>", instruction->text, callee);
    instruction->text = g_string_chunk_insert(routines->strings, text);
}

static gboolean list_to_show(lp_routines *routines, lp_routine *routine)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(lp_code_range));
    add_ranges(ranges, routine);

    g_autoptr(GArray) listing = run_objdump(routines, ranges, LP_SYNTAX_TO_SHOW);
    for (unsigned i = 0; listing && i < listing->len; i++) {
        const lp_listed_instruction *listed = &g_array_index(listing, lp_listed_instruction, i);
        lp_instruction *instruction = (lp_instruction *)lp_routine_at(routine, listed->address);

        if (instruction)
            instruction->text = listed->text;
    }
    return listing != NULL;
}

gboolean lp_routines_write_text(lp_routines *routines, lp_routine *routine, GError **error)
{
    if (!routine->count || routine->instructions[0].text)
        return TRUE;

    gboolean has_text = routine->listing && !routine->decoder->parsed_syntax;
    if (!has_text && !list_to_show(routines, routine)) {
        g_propagate_error(error, g_error_copy(routines->error));
        return FALSE;
    }

    for (unsigned i = 0; i < routine->count; i++) {
        lp_instruction *instruction = &routine->instructions[i];

        if (has_text)
            instruction->text = routine->listing[i];
        else if (!instruction->text) /* objdump took it for a part of the one before */
            instruction->text = "...";
        name_callee(routines, routine, instruction);
    }
    return TRUE;
}
