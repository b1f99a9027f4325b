#include "recording/part.h"

#include "recording/codec.h"

#include <sys/mman.h>
#include <zstd.h>

typedef struct {
    void (*take)(uint64_t kind, lp_bytes body, void *data);
    void *data;
    uint64_t size_bytes; /* in: read no further; out: how far it did */
    uint64_t damaged_bytes;
} scan;

static gboolean check_header(const char *path, const uint8_t *bytes, size_t size, GError **error)
{
    if (size < LP_FORMAT_HEADER_BYTES || memcmp(bytes, LP_FORMAT_MAGIC, 8) != 0) {
        g_set_error(error, LP_RECORDING_ERROR, 0, "%s is %s", path,
                    size < LP_FORMAT_HEADER_BYTES ? "empty or cut within its header"
                                                  : "not a lastprof recording");
        return FALSE;
    }
    uint32_t version;
    memcpy(&version, bytes + 8, sizeof version);
    if (GUINT32_FROM_LE(version) <= LP_FORMAT_VERSION)
        return TRUE;
    g_set_error(error, LP_RECORDING_ERROR, 0,
                "%s has format version %u, and this lastprof reads up to %d; use a newer lastprof",
                path, GUINT32_FROM_LE(version), LP_FORMAT_VERSION);
    return FALSE;
}

static const uint8_t frame_magic[] = {0x28, 0xb5, 0x2f, 0xfd};

/* The size of the intact chunk at the start of the bytes, or 0. */
static size_t unpack(ZSTD_DCtx *zstd, const uint8_t *at, size_t size, GByteArray *plain)
{
    enum { CHECKSUM_FLAG = 4 }; /* in the frame header's descriptor, RFC 8878 */
    if (size < 5 || memcmp(at, frame_magic, sizeof frame_magic) != 0 || !(at[4] & CHECKSUM_FLAG))
        return 0;
    size_t packed_size = ZSTD_findFrameCompressedSize(at, size);
    unsigned long long plain_size = ZSTD_getFrameContentSize(at, size);
    if (ZSTD_isError(packed_size) || plain_size == 0 || plain_size > LP_CHUNK_MAX_BYTES)
        return 0;
    g_byte_array_set_size(plain, plain_size);
    size_t got = ZSTD_decompressDCtx(zstd, plain->data, plain->len, at, packed_size);
    return got == plain_size ? packed_size : 0;
}

static gboolean scan_file(const char *path, scan *s, GError **error)
{
    enum { RELEASE_BYTES = 1 << 20 };
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return FALSE;
    uint8_t *bytes = (uint8_t *)g_mapped_file_get_contents(file);
    size_t size = s->size_bytes = MIN(g_mapped_file_get_length(file), s->size_bytes);
    if (!check_header(path, bytes, size, error))
        return FALSE;

    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    g_autoptr(GByteArray) plain = g_byte_array_new();
    for (size_t at = LP_FORMAT_HEADER_BYTES, released = 0; at < size;) {
        size_t length = unpack(zstd, bytes + at, size - at, plain);
        if (length) {
            lp_bytes chunk = {plain->data, plain->data + plain->len}, body;
            for (uint64_t kind; lp_decode_next(&chunk, &kind, &body);)
                s->take(kind, body, s->data);
        } else if (size - at >= LP_FORMAT_TRAILER_BYTES &&
                   memcmp(bytes + at, LP_FORMAT_TRAILER, LP_FORMAT_TRAILER_BYTES) == 0) {
            length = LP_FORMAT_TRAILER_BYTES;
        } else {
            const uint8_t *next =
                memmem(bytes + at + 1, size - at - 1, frame_magic, sizeof frame_magic);
            length = (next ? (size_t)(next - bytes) : size) - at;
            s->damaged_bytes += length;
        }
        /* Pages that have been read would otherwise count as ours until the end. */
        for (at += length; released + RELEASE_BYTES <= at; released += RELEASE_BYTES)
            madvise(bytes + released, RELEASE_BYTES, MADV_DONTNEED);
    }
    ZSTD_freeDCtx(zstd);
    return TRUE;
}

typedef struct {
    lp_records *records;
    uint64_t chunks;
} description;

static void take_description(uint64_t kind, lp_bytes body, void *data)
{
    description *found = data;
    const lp_record_layout *layout = lp_record_layout_of(kind);
    lp_field fields[LP_RECORD_MAX_FIELDS];
    if (layout && kind != LP_TOPOLOGY && lp_decode_record(body, layout, fields))
        lp_records_put(found->records, kind, fields);
    found->chunks += kind == LP_CHUNK;
}

lp_part *lp_part_open(const char *path, GError **error)
{
    g_autoptr(lp_part) part = g_new0(lp_part, 1);
    part->path = g_strdup(path);
    part->records = lp_records_new();
    description found = {part->records, 0};
    scan s = {take_description, &found, G_MAXUINT64, 0};
    if (!scan_file(path, &s, error))
        return NULL;
    const lp_chunk_record *last = lp_records_find(part->records, LP_CHUNK, NULL);
    part->run = lp_records_find(part->records, LP_RUN, NULL);
    if (!part->run || !last) {
        g_set_error(error, LP_RECORDING_ERROR, 0,
                    "%s is cut or damaged: no intact chunk describes the run", path);
        return NULL;
    }
    part->end = lp_records_find(part->records, LP_END, NULL);
    part->size_bytes = s.size_bytes;
    part->damaged_bytes = s.damaged_bytes;
    part->last_ns = last->monotonic_ns;
    part->missing_chunks = last->sequence >= found.chunks ? last->sequence + 1 - found.chunks : 0;
    return g_steal_pointer(&part);
}

void lp_part_close(lp_part *part)
{
    lp_records_free(part->records);
    g_free(part->path);
    g_free(part);
}

typedef struct {
    lp_sample_visitor *visit;
    void *data;
    GArray *samples;
} visiting;

static void take_samples(uint64_t kind, lp_bytes body, void *data)
{
    visiting *v = data;
    if (kind == LP_SAMPLES && lp_decode_samples(body, v->samples))
        v->visit((const lp_sample *)v->samples->data, v->samples->len, v->data);
}

gboolean lp_part_visit(const lp_part *part, lp_sample_visitor *visit, void *data, GError **error)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(lp_sample));
    visiting v = {visit, data, samples};
    return scan_file(part->path, &(scan){take_samples, &v, part->size_bytes, 0}, error);
}

static void take_topology(uint64_t kind, lp_bytes body, void *data)
{
    char **xml = data;
    lp_field fields[LP_RECORD_MAX_FIELDS];
    if (kind == LP_TOPOLOGY && !*xml && lp_decode_record(body, lp_record_layout_of(kind), fields))
        *xml = g_strdup(fields[0].text);
}

char *lp_part_topology(const lp_part *part)
{
    char *xml = NULL;
    scan_file(part->path, &(scan){take_topology, &xml, part->size_bytes, 0}, NULL);
    return xml;
}
