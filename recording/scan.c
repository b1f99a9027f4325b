#include "recording/scan.h"

#include <sys/mman.h>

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

typedef struct {
    uint8_t *data; /* NULL if there was no memory for `room` bytes */
    size_t len, room;
} buffer;

/* A GByteArray would abort where memory is limited. */
static gboolean resize(buffer *b, size_t len)
{
    if (len > b->room) {
        g_free(b->data);
        b->data = g_try_malloc(b->room = len);
    }
    b->len = len;
    return b->data != NULL;
}

/* The size of the intact chunk at the start of the bytes, or 0. */
static size_t unpack(ZSTD_DCtx *zstd, const uint8_t *at, size_t size, buffer *plain)
{
    enum { CHECKSUM_FLAG = 4 }; /* in the frame header's descriptor, RFC 8878 */
    if (size < 5 || memcmp(at, frame_magic, sizeof frame_magic) != 0 || !(at[4] & CHECKSUM_FLAG))
        return 0;
    size_t packed_size = ZSTD_findFrameCompressedSize(at, size);
    unsigned long long plain_size = ZSTD_getFrameContentSize(at, size);
    if (ZSTD_isError(packed_size) || plain_size == 0 || plain_size > LP_CHUNK_MAX_BYTES ||
        !resize(plain, plain_size))
        return 0;
    size_t got = ZSTD_decompressDCtx(zstd, plain->data, plain->len, at, packed_size);
    return got == plain_size ? packed_size : 0;
}

gboolean lp_scan_file(const char *path, lp_scan *s, GError **error)
{
    /* Each false start of a chunk can cost a walk to the end of the file. */
    enum { RELEASE_BYTES = 1 << 20, MOST_DAMAGED_PLACES = 100 };
    unsigned damaged_places = 0;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return FALSE;
    uint8_t *bytes = (uint8_t *)g_mapped_file_get_contents(file);
    size_t size = s->size_bytes = MIN(g_mapped_file_get_length(file), s->size_bytes);
    if (!check_header(path, bytes, size, error))
        return FALSE;

    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    buffer plain = {0};
    size_t at = MAX(s->start_bytes, LP_FORMAT_HEADER_BYTES);
    for (size_t released = at - at % RELEASE_BYTES; at < size;) {
        size_t length = unpack(zstd, bytes + at, size - at, &plain);
        if (plain.room && !plain.data)
            break;
        if (length) {
            lp_cursor chunk = {.at = plain.data, .left = plain.len}, body;
            for (uint64_t kind; lp_decode_next(&chunk, &kind, &body);)
                s->take(kind, body, s->data);
        } else if (size - at >= LP_FORMAT_TRAILER_BYTES &&
                   memcmp(bytes + at, LP_FORMAT_TRAILER, LP_FORMAT_TRAILER_BYTES) == 0) {
            length = LP_FORMAT_TRAILER_BYTES;
        } else {
            const uint8_t *next =
                ++damaged_places > MOST_DAMAGED_PLACES
                    ? NULL
                    : memmem(bytes + at + 1, size - at - 1, frame_magic, sizeof frame_magic);
            length = (next ? (size_t)(next - bytes) : size) - at;
            s->damaged_bytes += length;
        }
        /* Pages that have been read would otherwise count as ours until the end. */
        for (at += length; released + RELEASE_BYTES <= at; released += RELEASE_BYTES)
            madvise(bytes + released, RELEASE_BYTES, MADV_DONTNEED);
    }
    ZSTD_freeDCtx(zstd);
    gboolean fits = plain.data || !plain.room;
    g_free(plain.data);
    if (!fits)
        g_set_error(error, LP_RECORDING_ERROR, 0,
                    "%s has a chunk of %zu MiB, for which there is not enough memory", path,
                    plain.room >> 20);
    return fits;
}
