#include "sampling/import/perf_file.h"

#include <zstd.h>

/* Records that perf itself adds. */
enum {
    HEADER_ATTR = 64,
    TRACING_DATA = 66,
    HEADER_BUILD_ID = 67,
    AUXTRACE = 71,
    HEADER_FEATURE = 80,
    COMPRESSED = 81,
    COMPRESSED2 = 83,
};

enum { PIPE_HEADER_BYTES = 16, SPARE_BYTES = 256, UNPACK_BYTES = 1 << 17 };

typedef struct {
    uint64_t offset, size;
} section;

typedef struct {
    const lp_perf_visitor *visitor;
    const char *problem;
    ZSTD_DStream *zstd;
    GByteArray *unpacked; /* one stream through all compressed records */
    uint8_t *copy;
    lp_cursor records; /* those that are still to be read */
    uint64_t time_ns;  /* how far that has come */
} reader;

/* As much of it as the file has. */
static lp_cursor part_of(lp_cursor file, section s)
{
    lp_cursor rest = lp_cursor_from(file, MIN(s.offset, file.left));
    return lp_cursor_take(&rest, MIN(s.size, rest.left));
}

/* Copies the next bytes without stepping over them. */
static gboolean peek(lp_cursor bytes, void *into, uint64_t size)
{
    return lp_cursor_copy(&bytes, into, size);
}

/* The struct has grown over the years, and says its own size. */
static gboolean take_attr(lp_cursor *bytes, uint64_t size, struct perf_event_attr *attr)
{
    *attr = (struct perf_event_attr){0};
    const uint8_t *start = bytes->at;
    if (size < PERF_ATTR_SIZE_VER0 || !lp_cursor_copy(bytes, NULL, size))
        return FALSE;
    memcpy(attr, start, MIN(size, sizeof *attr));
    return TRUE;
}

static void take_piped_event(const reader *r, lp_cursor body)
{
    uint32_t type_and_size[2] = {0};
    peek(body, type_and_size, sizeof type_and_size);
    struct perf_event_attr attr;
    if (take_attr(&body, type_and_size[1] ? type_and_size[1] : PERF_ATTR_SIZE_VER0, &attr))
        r->visitor->event(&attr, body, r->visitor->data);
}

static gboolean take_next(reader *r, lp_cursor *stream, gboolean is_unpacked);

static void unpack(reader *r, lp_cursor packed)
{
    ZSTD_inBuffer in = {packed.at, packed.left, 0};
    for (gboolean is_full = TRUE; (in.pos < in.size || is_full) && !r->problem;) {
        size_t held = r->unpacked->len;
        g_byte_array_set_size(r->unpacked, held + UNPACK_BYTES);
        ZSTD_outBuffer out = {r->unpacked->data, r->unpacked->len, held};
        if (ZSTD_isError(ZSTD_decompressStream(r->zstd, &out, &in)))
            r->problem = "its compressed data is damaged";
        is_full = out.pos == out.size;
        lp_cursor stream = {.at = r->unpacked->data, .left = out.pos};
        while (take_next(r, &stream, TRUE))
            continue;
        size_t used = stream.at - r->unpacked->data;
        g_byte_array_remove_range(g_byte_array_set_size(r->unpacked, out.pos), 0, used);
    }
}

/* Some records are followed by bytes that their size leaves out. */
static void take_record(reader *r, struct perf_event_header header, lp_cursor whole,
                        lp_cursor *stream)
{
    const lp_perf_visitor *visitor = r->visitor;
    lp_cursor body = lp_cursor_from(whole, sizeof header);
    uint64_t number = 0;
    if (header.type == TRACING_DATA || header.type == AUXTRACE) {
        lp_cursor_copy(&body, &number, header.type == AUXTRACE ? 8 : 4);
        if (!lp_cursor_copy(stream, NULL, number))
            r->problem = "it is cut";
    } else if (header.type == HEADER_ATTR) {
        take_piped_event(r, body);
    } else if (header.type == HEADER_BUILD_ID) {
        visitor->feature(LP_PERF_FEATURE_BUILD_IDS, whole, visitor->data);
    } else if (header.type == HEADER_FEATURE) {
        if (lp_cursor_copy(&body, &number, sizeof number))
            visitor->feature((unsigned)number, body, visitor->data);
    } else {
        memset(mempcpy(r->copy, whole.at, header.size), 0, SPARE_BYTES);
        if (!visitor->record((const void *)r->copy, visitor->data))
            r->problem = "reading was stopped";
    }
}

/* FALSE after a problem, or if no whole record is left. An incomplete one stays in the stream. */
static gboolean take_next(reader *r, lp_cursor *stream, gboolean is_unpacked)
{
    struct perf_event_header header;
    if (r->problem || !peek(*stream, &header, sizeof header))
        return FALSE;
    if (header.size < sizeof header)
        r->problem = "a record is damaged";
    if (r->problem || header.size > stream->left)
        return FALSE;

    lp_cursor whole = lp_cursor_take(stream, header.size);
    lp_cursor body = lp_cursor_from(whole, sizeof header);
    uint64_t size = body.left;
    if (is_unpacked || (header.type != COMPRESSED && header.type != COMPRESSED2))
        take_record(r, header, whole, stream);
    else if (header.type == COMPRESSED || lp_cursor_copy(&body, &size, sizeof size))
        unpack(r, part_of(body, (section){0, size}));
    return TRUE;
}

typedef struct {
    uint64_t attr_bytes;
    section attrs, data, event_types;
    uint64_t features[4];
} file_header;

/* Returns the records. perf writes their size, and the features after them, only when it ends. */
static lp_cursor take_sections(reader *r, lp_cursor file, const file_header *header)
{
    lp_cursor attrs = part_of(file, header->attrs);
    struct perf_event_attr attr;
    for (section ids; take_attr(&attrs, header->attr_bytes - sizeof ids, &attr) &&
                      lp_cursor_copy(&attrs, &ids, sizeof ids);)
        r->visitor->event(&attr, part_of(file, ids), r->visitor->data);
    lp_cursor records = part_of(
        file, (section){header->data.offset, header->data.size ? header->data.size : UINT64_MAX});
    lp_cursor table = lp_cursor_from(file, records.at + records.left - file.at);
    const char *problem = header->data.size ? NULL : "perf did not finish it";
    if (records.left < header->data.size)
        problem = "it is cut";
    for (unsigned number = 0; number < 256 && !problem; number++) {
        section s = {0};
        if (!(header->features[number / 64] >> number % 64 & 1))
            continue;
        gboolean listed = lp_cursor_copy(&table, &s, sizeof s);
        lp_cursor body = part_of(file, s);
        if (listed && body.left == s.size)
            r->visitor->feature(number, body, r->visitor->data);
        else
            problem = "it is cut after the samples";
    }
    r->problem = problem;
    return records;
}

static reader open_reader(const lp_perf_visitor *visitor, uint8_t *copy)
{
    return (reader){.visitor = visitor,
                    .zstd = ZSTD_createDStream(),
                    .unpacked = g_byte_array_new(),
                    .copy = copy};
}

/* Returns its problem, or NULL. */
static const char *close_reader(reader *r)
{
    gboolean is_cut = r->records.left || r->unpacked->len;
    ZSTD_freeDStream(r->zstd);
    g_byte_array_unref(r->unpacked);
    if (r->problem)
        return r->problem;
    return is_cut ? "it is cut" : NULL;
}

static int compare_progress(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    const reader *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

/* Each file has the records of one CPU, in a compressed stream of its own. The one that is furthest
 * behind is always read next. Returns a problem, or NULL. */
static const char *take_thread_files(const GPtrArray *files, const lp_perf_visitor *visitor,
                                     uint8_t *copy)
{
    enum { RECORDS_AT_ONCE = 16 };
    g_autofree reader *readers = g_new(reader, files->len);
    GQueue by_time = G_QUEUE_INIT;
    for (unsigned i = 0; i < files->len; i++) {
        readers[i] = open_reader(visitor, copy);
        readers[i].records.at = g_bytes_get_data(files->pdata[i], &readers[i].records.left);
        g_queue_push_tail(&by_time, &readers[i]);
    }

    const char *first_problem = NULL;
    for (reader *r; (r = g_queue_pop_head(&by_time));) {
        unsigned taken = 0;
        while (taken < RECORDS_AT_ONCE && take_next(r, &r->records, FALSE))
            taken++;

        if (taken == RECORDS_AT_ONCE) {
            r->time_ns = visitor->time_ns(visitor->data);
            g_queue_insert_sorted(&by_time, r, compare_progress, NULL);
            continue;
        }
        const char *problem = close_reader(r);
        if (!first_problem)
            first_problem = problem;
    }
    return first_problem;
}

gboolean lp_perf_file_read(lp_cursor file, const GPtrArray *thread_files,
                           const lp_perf_visitor *visitor, const char **problem, GError **error)
{
    lp_cursor records = file;
    char magic[8] = {0};
    uint64_t header_bytes = 0;
    file_header header;
    lp_cursor_copy(&records, magic, sizeof magic);
    if (memcmp(magic, "PERFILE2", 8) != 0 || !lp_cursor_copy(&records, &header_bytes, 8) ||
        (header_bytes != PIPE_HEADER_BYTES && !lp_cursor_copy(&records, &header, sizeof header))) {
        g_set_error(error, LP_IMPORT_ERROR, 0, "%s",
                    memcmp(magic, "2ELIFREP", 8) == 0   ? "it is from a big-endian machine"
                    : memcmp(magic, "PERFILE2", 8) == 0 ? "it is cut within its header"
                                                        : "it is not a file of 'perf record'");
        return FALSE;
    }

    g_autofree uint8_t *copy = g_malloc(UINT16_MAX + SPARE_BYTES);
    reader r = open_reader(visitor, copy);
    r.records = header_bytes == PIPE_HEADER_BYTES ? records : take_sections(&r, file, &header);
    const char *of_sections = g_steal_pointer(&r.problem);
    while (take_next(&r, &r.records, FALSE))
        continue;

    const char *of_records = close_reader(&r);
    const char *of_threads = thread_files ? take_thread_files(thread_files, visitor, copy) : NULL;
    *problem = of_sections ? of_sections : of_records;
    if (!*problem)
        *problem = of_threads;
    return TRUE;
}
