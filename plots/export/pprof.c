/* pprof's profile.proto, gzipped. The numbers are those of its fields. */
#include "analysis/views/leaves.h"
#include "analysis/views/timeline.h"
#include "plots/export/export.h"
#include "plots/tables/format.h"
#include "recording/codec.h"

#include <zlib.h>

enum {
    SAMPLE_TYPE = 1,
    SAMPLE = 2,
    MAPPING = 3,
    LOCATION = 4,
    FUNCTION = 5,
    STRING = 6,
    TIME = 9,
    DURATION = 10,
    PERIOD_TYPE = 11,
    PERIOD = 12,
    DEFAULT_TYPE = 14
};

typedef struct {
    GByteArray *bytes;
    lp_leaves *leaves;
    uint32_t *locations;         /* by a call's index; 0 until it is written */
    GHashTable *ids[STRING + 1]; /* by field: what a message is known by -> its ID */
} writer;

/* Protocol buffers have the recording's varints, and its tagged bodies. */
static void put_body(GByteArray *out, unsigned field, GByteArray *body)
{
    lp_put_tagged(out, field << 3 | 2, body);
    g_byte_array_unref(body);
}

/* Fields 1 to `count`; 0 is every field's default. */
static GByteArray *numbers(unsigned count, const uint64_t *values)
{
    GByteArray *body = g_byte_array_new();
    for (unsigned i = 0; i < count; i++)
        if (values[i]) {
            lp_put_varint(body, (i + 1) << 3);
            lp_put_varint(body, values[i]);
        }
    return body;
}

#define NUMBERS(...) numbers(sizeof((uint64_t[]){__VA_ARGS__}) / 8, (uint64_t[]){__VA_ARGS__})

/* Returns whether it is new. IDs count from 1. Takes the key. */
static gboolean find_id(const writer *w, unsigned field, char *key, uint64_t *id)
{
    *id = GPOINTER_TO_SIZE(g_hash_table_lookup(w->ids[field], key));
    gboolean is_new = *id == 0;
    *id = is_new ? g_hash_table_size(w->ids[field]) + 1 : *id;
    g_hash_table_insert(w->ids[field], key, GSIZE_TO_POINTER(*id));
    return is_new;
}

static uint64_t string_of(const writer *w, const char *text)
{
    uint64_t id;
    text = text ? text : "";
    if (find_id(w, STRING, g_strdup(text), &id))
        put_body(w->bytes, STRING,
                 g_byte_array_append(g_byte_array_new(), (const guint8 *)text, strlen(text)));
    return id - 1;
}

/* Its mapping says that all names are there, so that pprof does not look for the binary. */
static uint64_t put_location(const writer *w, const lp_call *call)
{
    uint64_t module = string_of(w, call->module);
    uint64_t name = string_of(w, call->function);
    uint64_t file = string_of(w, call->file);
    uint64_t line = call->line, mapping, function, location;
    if (find_id(w, MAPPING, g_strdup_printf("%u", (unsigned)module), &mapping))
        put_body(w->bytes, MAPPING, NUMBERS(mapping, 0, 0, 0, module, 0, TRUE, TRUE, TRUE, TRUE));
    if (find_id(w, FUNCTION, g_strdup_printf("%u %u", (unsigned)name, (unsigned)file), &function))
        put_body(w->bytes, FUNCTION, NUMBERS(function, name, 0, file));
    if (find_id(w, LOCATION,
                g_strdup_printf("%u %u %u", (unsigned)mapping, (unsigned)function, (unsigned)line),
                &location)) {
        GByteArray *body = NUMBERS(location, mapping);
        put_body(body, 4, NUMBERS(function, line));
        put_body(w->bytes, LOCATION, body);
    }
    return location;
}

static uint64_t location_of(const writer *w, const lp_call *call)
{
    if (!w->locations[call->index])
        w->locations[call->index] = put_location(w, call);
    return w->locations[call->index];
}

static void put_samples(const writer *w, const lp_table *page, const GPtrArray *events)
{
    g_autofree int *columns = g_new(int, events->len);
    for (unsigned i = 0; i < events->len; i++)
        columns[i] = lp_tree_column(page, events->pdata[i], FALSE);
    for (unsigned row = 0; row < page->rows->len; row++) {
        const lp_cell *cells = page->rows->pdata[row];
        g_autoptr(GByteArray) values = g_byte_array_new();
        uint64_t any = 0;
        for (unsigned i = 0; i < events->len; i++) {
            uint64_t value =
                MIN(columns[i] < 0 ? 0 : lp_whole(cells[columns[i]].number), INT64_MAX);
            lp_put_varint(values, value);
            any |= value;
        }
        if (!any)
            continue;
        GByteArray *sample = g_byte_array_new(), *stack = g_byte_array_new();
        for (const lp_call *call = lp_leaves_call(w->leaves, page, row); call; call = call->caller)
            lp_put_varint(stack, location_of(w, call));
        put_body(sample, 1, stack);
        put_body(sample, 2, g_steal_pointer(&values));
        put_body(w->bytes, SAMPLE, sample);
    }
}

static gboolean gzip(GByteArray *plain, FILE *out, GError **error)
{
    enum { GZIP_WINDOW = 15 + 16 };
    z_stream stream = {.next_in = plain->data, .avail_in = plain->len};
    gboolean fine = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8,
                                 Z_DEFAULT_STRATEGY) == Z_OK;
    g_autofree Bytef *packed = stream.next_out =
        g_malloc(stream.avail_out = deflateBound(&stream, plain->len));
    if ((fine = fine && deflate(&stream, Z_FINISH) == Z_STREAM_END))
        fwrite(packed, 1, stream.total_out, out);
    else
        g_set_error(error, LP_PLOT_ERROR, 0, "cannot compress the profile");
    deflateEnd(&stream);
    return fine;
}

static GByteArray *value_type(const writer *w, const lp_profile_event *event)
{
    uint64_t type = string_of(w, event->column);
    const char *unit = event->unit == LP_UNIT_NS      ? "nanoseconds"
                       : event->unit == LP_UNIT_BYTES ? "bytes"
                                                      : "count";
    return NUMBERS(type, string_of(w, unit));
}

/* Since 1970; 0 if the chunks were not written during the run. */
static uint64_t start_date_ns(const lp_part *part, double from_seconds)
{
    const lp_chunk_record *clocks = lp_records_find(part->records, LP_CHUNK, NULL);
    return part->is_timeless || part->run->imported_from
               ? 0
               : clocks->realtime_ns - clocks->monotonic_ns + part->run->start_ns +
                     lp_whole(1e9 * from_seconds);
}

gboolean lp_export_pprof(const lp_export *export, FILE *out, GError **error)
{
    g_autoptr(lp_leaves) leaves = lp_leaves_find(export->question, &export->query, error);
    if (!leaves)
        return FALSE;
    lp_table *page = lp_leaves_next_page(leaves);
    lp_notes_copy(export->notes, page->notes, LP_REMARK, NULL);

    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autofree uint32_t *locations = g_new0(uint32_t, lp_leaves_call_count(leaves));
    writer w = {.bytes = bytes, .leaves = leaves, .locations = locations};
    for (unsigned field = MAPPING; field <= STRING; field++)
        w.ids[field] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    string_of(&w, "");

    lp_export paged = *export;
    paged.tree = page;
    g_autoptr(GPtrArray) events = lp_export_events(&paged);
    for (unsigned i = 0; i < events->len; i++)
        put_body(bytes, SAMPLE_TYPE, value_type(&w, events->pdata[i]));
    put_body(bytes, PERIOD_TYPE, value_type(&w, export->event));

    for (; page; page = lp_leaves_next_page(leaves)) {
        put_samples(&w, page, events);
        lp_table_free(page);
    }

    lp_stretch stretch = lp_asked_stretch(export->question);
    uint64_t last[DEFAULT_TYPE] = {
        [TIME - 1] = start_date_ns(export->profile->parts->pdata[0], stretch.from),
        [DURATION - 1] = lp_whole(1e9 * (stretch.to - stretch.from)),
        [PERIOD - 1] = export->event->period,
        [DEFAULT_TYPE - 1] = string_of(&w, export->event->column)};
    g_autoptr(GByteArray) rest = numbers(DEFAULT_TYPE, last);
    for (unsigned field = MAPPING; field <= STRING; field++)
        g_hash_table_unref(w.ids[field]);
    return gzip(g_byte_array_append(bytes, rest->data, rest->len), out, error);
}
