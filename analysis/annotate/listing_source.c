#include "analysis/annotate/listing.h"
#include "analysis/sources/loop_places.h"
#include "analysis/sources/sources.h"

/* A loop statement, which stands for all the copies that the compiler made of it. */
typedef struct {
    unsigned first, last, vector_bits;
    const lp_hot_loop *hottest; /* of the copies; or NULL */
} span;

static int compare_spans(const void *left, const void *right)
{
    const span *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static const lp_hot_loop *hotter(const lp_hot_loop *a, const lp_hot_loop *b)
{
    return !a || (b && b->percent > a->percent) ? b : a;
}

static void add_span(GArray *spans, span added)
{
    for (unsigned i = 0; i < spans->len; i++) {
        span *known = &g_array_index(spans, span, i);
        if (known->first == added.first) {
            known->last = MAX(known->last, added.last);
            known->vector_bits = MAX(known->vector_bits, added.vector_bits);
            known->hottest = hotter(known->hottest, added.hottest);
            return;
        }
    }
    g_array_append_val(spans, added);
}

static gboolean has_culprit(const lp_listing *listing, const lp_hot_loop *hot)
{
    if (!hot || !hot->verdict.culprit || !listing->function)
        return FALSE;

    lp_place place = lp_binary_place(hot->code->binary, hot->verdict.culprit->address);
    return lp_text(place.function).text == listing->function;
}

/* Also sets the listing's `outside_loops`. */
static GArray *find_spans(const lp_listing_input *input, lp_listing *listing)
{
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(span));
    g_autoptr(GArray) routines =
        lp_sampled_routines(input, listing->function, listing->file, listing->module);
    for (unsigned i = 0; i < routines->len; i++) {
        lp_sampled_routine sampled = g_array_index(routines, lp_sampled_routine, i);
        const lp_hot_loop *outside = lp_listed_loop(input, sampled.routine, NULL);
        if (has_culprit(listing, outside))
            listing->outside_loops = hotter(listing->outside_loops, outside);

        lp_binary_place_loops(sampled.code->binary, sampled.routine);
        for (unsigned j = 0; j < sampled.routine->loops->len; j++) {
            const lp_loop *loop = sampled.routine->loops->pdata[j];
            lp_loop_place place = lp_place_loop(input->question, sampled.code, loop);
            if (place.first_line && place.file.text == listing->file &&
                (!listing->function || place.function.text == listing->function))
                add_span(spans, (span){place.first_line, place.last_line, loop->vector_bits,
                                       lp_listed_loop(input, sampled.routine, loop)});
        }
    }
    g_array_sort(spans, compare_spans);
    return spans;
}

/* Line -> cells, with 0 for those without a line. */
static GHashTable *find_counts(const lp_listing *listing)
{
    GHashTable *counts = g_hash_table_new(NULL, NULL);
    const lp_table *table = listing->table;
    for (unsigned i = 0; i < table->rows->len; i++)
        if (lp_table_get(table, i, "file").text == listing->file &&
            (!listing->function || lp_table_get(table, i, "function").text == listing->function) &&
            (!listing->module || lp_table_get(table, i, "module").text == listing->module))
            g_hash_table_insert(
                counts, GUINT_TO_POINTER((unsigned)fmax(lp_table_get(table, i, "line").number, 0)),
                table->rows->pdata[i]);
    return counts;
}

static int compare_lines(const void *left, const void *right)
{
    return (left > right) - (left < right);
}

static void want(GHashTable *wanted, unsigned line)
{
    g_hash_table_add(wanted, GUINT_TO_POINTER(line));
}

/* Those with counts, those that begin loops, and the text around them; rising. */
static GList *lines_to_list(const lp_listing *listing, GHashTable *counts, const GArray *spans,
                            unsigned text_lines)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    unsigned first = G_MAXUINT, last = 0;
    g_autoptr(GList) counted = g_hash_table_get_keys(counts);
    for (const GList *at = counted; at; at = at->next) {
        unsigned line = GPOINTER_TO_UINT(at->data);
        want(wanted, line);
        first = line ? MIN(first, line) : first;
        last = MAX(last, line);
    }
    for (unsigned i = 0; i < spans->len; i++) {
        span loop = g_array_index(spans, span, i);
        want(wanted, loop.first);
        first = MIN(first, loop.first);
        last = MAX(last, loop.last);
    }
    first = listing->function && first > LP_LISTING_CONTEXT ? first - LP_LISTING_CONTEXT : 1;
    last = listing->function ? MIN(last + LP_LISTING_CONTEXT, text_lines) : text_lines;
    for (unsigned line = first; line <= last; line++)
        want(wanted, line);
    return g_list_sort(g_hash_table_get_keys(wanted), compare_lines);
}

static void add_line(lp_listing *listing, lp_listing_row row, const GArray *spans)
{
    const span *opened = NULL;
    for (unsigned i = 0; i < spans->len; i++) {
        const span *loop = &g_array_index(spans, span, i);
        row.depth += loop->first <= row.line && row.line <= loop->last;
        opened = loop->first == row.line ? loop : opened;
    }
    if (opened) {
        g_autofree char *width = lp_loop_width_text(opened->vector_bits);
        lp_listing_add(listing, (lp_listing_row){.kind = LP_ROW_LOOP,
                                                 .depth = row.depth,
                                                 .text = g_strdup_printf("loop to line %u, %s",
                                                                         opened->last, width),
                                                 .hot_loop = opened->hottest});
    }
    lp_listing_add(listing, row);
}

lp_listing *lp_list_source(const lp_listing_input *input, const char *function, const char *file,
                           const char *module)
{
    lp_listing *listing = lp_listing_new(input);
    listing->function = function;
    listing->file = file;
    listing->module = module;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) text = file ? lp_source_read(input->question, module, file, &error) : NULL;
    lp_add_source_error(input->notes, error);
    g_autoptr(GHashTable) counts = find_counts(listing);
    g_autoptr(GArray) spans =
        file ? find_spans(input, listing) : g_array_new(FALSE, FALSE, sizeof(span));
    unsigned text_lines = text ? text->len : 0;
    g_autoptr(GList) lines = lines_to_list(listing, counts, spans, text_lines);
    for (const GList *at = lines; at; at = at->next) {
        unsigned line = GPOINTER_TO_UINT(at->data);
        add_line(listing,
                 (lp_listing_row){
                     .kind = LP_ROW_SOURCE,
                     .line = line,
                     .text = line && line <= text_lines ? g_strdup(text->pdata[line - 1]) : NULL,
                     .cells = g_hash_table_lookup(counts, at->data)},
                 spans);
    }
    lp_listing_finish(listing);
    return listing;
}
