#include "analysis/annotate/listing.h"
#include "analysis/sources/sources.h"

typedef struct {
    const lp_listing_input *input;
    lp_listing *listing;
    const lp_routine *routine;
    GHashTable *texts;    /* file -> its lines, of which a missing source has none */
    GHashTable *headed;   /* of lp_loop */
    GHashTable *accesses; /* lp_instruction -> lp_access_figures, of the loops headed so far */
} lister;

static void add_source_row(const lister *l, const char *file, unsigned line, unsigned depth)
{
    GPtrArray *text = g_hash_table_lookup(l->texts, file);
    if (!text) {
        g_autoptr(GError) error = NULL;
        text = lp_source_read(l->input->question, l->listing->module, file, &error);
        text = text ? text : g_ptr_array_new();
        lp_add_source_error(l->input->notes, error);
        g_hash_table_insert(l->texts, (void *)file, text);
    }
    g_autofree char *base = g_path_get_basename(file);
    const char *words = line <= text->len ? g_strchug(text->pdata[line - 1]) : "";
    char *shown = file == l->listing->file && *words ? g_strdup(words)
                                                     : g_strdup_printf("[%s] %s", base, words);
    lp_listing_add(l->listing, (lp_listing_row){.kind = LP_ROW_SOURCE,
                                                .line = line,
                                                .file = file,
                                                .text = g_strchomp(shown),
                                                .depth = depth});
}

static gboolean add_loop_heads(const lister *l, const lp_loop *loop)
{
    if (!loop || !g_hash_table_add(l->headed, (void *)loop))
        return FALSE;
    add_loop_heads(l, loop->parent);
    g_autofree char *width = lp_loop_width_text(loop->vector_bits);
    char *text = g_strdup_printf("loop to 0x%" G_GINT64_MODIFIER "x, %s", loop->last, width);
    const lp_hot_loop *hot = lp_listed_loop(l->input, l->routine, loop);
    lp_listing_add(
        l->listing,
        (lp_listing_row){.kind = LP_ROW_LOOP, .text = text, .depth = loop->depth, .hot_loop = hot});

    for (unsigned i = 0; hot && hot->accesses && i < hot->accesses->len; i++) {
        lp_access_figures *access = &g_array_index(hot->accesses, lp_access_figures, i);
        g_hash_table_insert(l->accesses, (void *)access->instruction, access);
    }
    return TRUE;
}

static GHashTable *find_counts(const lp_table *table, const char *module)
{
    GHashTable *counts = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < table->rows->len; i++) {
        lp_cell address = lp_table_get(table, i, "address");
        if (address.text && lp_table_get(table, i, "module").text == module)
            g_hash_table_insert(counts, GSIZE_TO_POINTER(lp_whole(address.number)),
                                table->rows->pdata[i]);
    }
    return counts;
}

/* So that lp_source_read() knows the file. */
static lp_place place_of(lp_code *code, uint64_t address)
{
    lp_place place = lp_binary_place(code->binary, address);
    const char *shown = lp_text(place.file).text;
    if (shown)
        g_hash_table_insert(code->sources, (void *)shown, (void *)place.file);
    place.file = shown;
    return place;
}

lp_listing *lp_list_instructions(const lp_listing_input *input, lp_sampled_routine sampled)
{
    const lp_instruction *all = sampled.routine->instructions;
    lp_binary_place_loops(sampled.code->binary, sampled.routine);

    lp_listing *listing = lp_listing_new(input);
    uint64_t last = all[sampled.routine->count - 1].address;
    const char *mpi_call = lp_binary_mpi_call(sampled.code->binary, last);
    listing->function =
        lp_text(mpi_call ? mpi_call : lp_binary_symbol(sampled.code->binary, last)).text;
    listing->file = place_of(sampled.code, all[0].address).file;
    listing->module = sampled.code->path.text;
    listing->outside_loops = lp_listed_loop(input, sampled.routine, NULL);
    g_autoptr(GHashTable) counts = find_counts(input->table, listing->module);
    g_autoptr(GHashTable) headed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) texts =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) accesses = g_hash_table_new(NULL, NULL);
    lister l = {input, listing, sampled.routine, texts, headed, accesses};
    lp_place before = {0};
    for (const lp_instruction *at = all; at < all + sampled.routine->count; at++) {
        lp_place place = place_of(sampled.code, at->address);
        unsigned depth = at->loop ? at->loop->depth : 0;
        gboolean opens = add_loop_heads(&l, at->loop);
        if (place.file && place.line &&
            (opens || place.file != before.file || place.line != before.line))
            add_source_row(&l, place.file, place.line, depth);
        before = place;
        lp_listing_add(listing, (lp_listing_row){.kind = LP_ROW_INSTRUCTION,
                                                 .line = place.line,
                                                 .file = place.file,
                                                 .address = at->address,
                                                 .text = g_strdup(lp_text(at->text).text),
                                                 .cells = g_hash_table_lookup(
                                                     counts, GSIZE_TO_POINTER(at->address)),
                                                 .depth = depth,
                                                 .access = g_hash_table_lookup(accesses, at)});
    }
    lp_listing_finish(listing);
    return listing;
}
