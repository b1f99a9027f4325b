#include "recording/writer.h"

#include "recording/codec.h"
#include "recording/thin.h"
#include "recording/totals.h"

#include <errno.h>
#include <unistd.h>

enum {
    CROWDED_SAMPLES = 16384,
    MAX_WAITING_SAMPLES = 2 * CROWDED_SAMPLES,
    MAX_WAITING_PASSAGE_BYTES = 8 << 20,
    MAX_NOTES = 32,
    LAST_CHUNK_BYTES = 16 << 10,    /* kept free for the totals and the end marker */
    SMALLEST_CHUNK_BYTES = 2 << 10, /* below this a chunk would be mostly overhead */
};

struct lp_writer {
    int fd;
    uint64_t max_bytes, used_bytes;
    uint64_t sequence, first_ns, previous_ns;
    lp_records *records;
    GHashTable *changed; /* record -> kind: what the next chunk must hold */
    GHashTable *written; /* the threads, modules and labels that some chunk holds */
    GHashTable *labels;  /* text -> ID */
    GArray *samples;
    GByteArray *passages; /* encoded, for the next chunk */
    unsigned held_over;   /* samples that the last flush left waiting */
    lp_records *earlier;  /* the totals up to the start of this file; or NULL */
    uint64_t repeat;
    GRand *random;
    ZSTD_CCtx *zstd;
};

lp_writer *lp_writer_open(int fd, uint64_t max_bytes)
{
    lp_writer *writer = g_new(lp_writer, 1);
    *writer = (lp_writer){
        .fd = fd,
        .max_bytes = max_bytes - LP_FORMAT_TRAILER_BYTES,
        .records = lp_records_new(),
        .changed = g_hash_table_new(NULL, NULL),
        .written = g_hash_table_new(NULL, NULL),
        .labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .samples = g_array_new(FALSE, FALSE, sizeof(lp_sample)),
        .passages = g_byte_array_new(),
        .random = g_rand_new_with_seed(1),
        .zstd = ZSTD_createCCtx(),
    };
    return writer;
}

void lp_writer_close(lp_writer *writer)
{
    close(writer->fd);
    lp_records_free(writer->records);
    g_clear_pointer(&writer->earlier, lp_records_free);
    g_hash_table_unref(writer->changed);
    g_hash_table_unref(writer->written);
    g_hash_table_unref(writer->labels);
    g_array_unref(writer->samples);
    g_byte_array_unref(writer->passages);
    g_rand_free(writer->random);
    ZSTD_freeCCtx(writer->zstd);
    g_free(writer);
}

void lp_writer_resume(lp_writer *writer, const lp_records *read, uint64_t size_bytes)
{
    writer->used_bytes = size_bytes;
    writer->sequence =
        ((const lp_chunk_record *)lp_records_find(read, LP_CHUNK, NULL))->sequence + 1;
    const GPtrArray *notes = lp_records_all(read, LP_NOTE);
    for (unsigned i = 0; i < notes->len; i++)
        lp_records_put(writer->records, LP_NOTE, notes->pdata[i]);
}

const void *lp_writer_put(lp_writer *writer, lp_record_kind kind, const void *record)
{
    void *stored = (void *)lp_records_put(writer->records, kind, record);
    if (writer->earlier)
        lp_totals_add(kind, stored, writer->earlier, -1);
    if (lp_record_layout_of(kind)->policy < LP_ONCE_USED ||
        g_hash_table_contains(writer->written, stored))
        g_hash_table_insert(writer->changed, stored, GINT_TO_POINTER(kind));
    return stored;
}

const void *lp_writer_find(const lp_writer *writer, lp_record_kind kind, const void *key)
{
    return lp_records_find(writer->records, kind, key);
}

static void carry_over(lp_writer *writer, lp_record_kind kind)
{
    const GPtrArray *all = lp_records_all(writer->records, kind);
    for (unsigned i = 0; i < all->len; i++) {
        lp_totals_add(kind, all->pdata[i], writer->earlier, 1);
        lp_records_put(writer->earlier, kind, all->pdata[i]);
    }
}

void lp_writer_restart(lp_writer *writer, int fd, uint64_t from_ns, gboolean keeps_frames)
{
    close(writer->fd);
    writer->fd = fd;
    writer->used_bytes = writer->sequence = 0;
    g_hash_table_remove_all(writer->changed);
    g_hash_table_remove_all(writer->written);
    /* A binary's copy may be finished only now, though it gets no further sample. */
    const GPtrArray *modules = lp_records_all(writer->records, LP_MODULE);
    for (unsigned i = 0; i < modules->len; i++)
        g_hash_table_add(writer->written, modules->pdata[i]);
    g_array_set_size(writer->samples, writer->held_over = 0); /* left only if the disk was full */
    g_byte_array_set_size(writer->passages, 0);
    writer->earlier = writer->earlier ? writer->earlier : lp_records_new();
    carry_over(writer, LP_EVENT);
    for (lp_record_kind kind = LP_RUN; kind < LP_RECORD_KINDS; kind++) {
        gboolean has_totals = kind == LP_COUNT || kind == LP_PROGRESS || kind == LP_END;
        if (has_totals)
            carry_over(writer, kind);
        gboolean is_of_threads = kind == LP_THREAD || kind == LP_USAGE;
        gboolean is_put_again = is_of_threads || kind == LP_STEP; /* as long as they live */
        if (has_totals || is_put_again || (kind == LP_FRAME && !keeps_frames))
            lp_records_drop(writer->records, kind);
        const GPtrArray *all = lp_records_all(writer->records, kind);
        for (unsigned i = 0; i < all->len && lp_record_layout_of(kind)->policy < LP_ONCE_USED; i++)
            g_hash_table_insert(writer->changed, all->pdata[i], GINT_TO_POINTER(kind));
    }
    lp_run_record *run = (void *)lp_records_find(writer->records, LP_RUN, NULL);
    run->period++;
    run->keeps_frames = keeps_frames;
    run->from_ns = from_ns - run->start_ns;
}

void lp_writer_set_repeat(lp_writer *writer, uint64_t repeat)
{
    writer->repeat = repeat;
}

uint64_t lp_writer_label(lp_writer *writer, const char *text)
{
    uint64_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->labels, text));
    if (id)
        return id;
    id = g_hash_table_size(writer->labels) + 1;
    g_hash_table_insert(writer->labels, g_strdup(text), GSIZE_TO_POINTER(id));
    lp_writer_put(writer, LP_LABEL, &(lp_label_record){id, text});
    return id;
}

void lp_writer_note(lp_writer *writer, lp_note_kind kind, lp_severity severity, const char *format,
                    ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text =
        g_strconcat(severity == LP_WARNING ? LP_WARNING_PREFIX : "", sentence, NULL);

    const GPtrArray *notes = lp_records_all(writer->records, LP_NOTE);
    for (unsigned i = 0; i < notes->len; i++)
        if (g_strcmp0(((const lp_note_record *)notes->pdata[i])->text, text) == 0)
            return;
    if (notes->len < MAX_NOTES)
        lp_writer_put(writer, LP_NOTE, &(lp_note_record){notes->len, text, kind, severity});
}

void lp_writer_sample(lp_writer *writer, const lp_sample *sample)
{
    g_array_append_vals(writer->samples, sample, 1);
    g_array_index(writer->samples, lp_sample, writer->samples->len - 1).repeat += writer->repeat;
}

void lp_writer_passage(lp_writer *writer, lp_passage_record passage)
{
    passage.repeat += writer->repeat;
    if (writer->passages->len < MAX_WAITING_PASSAGE_BYTES)
        lp_encode_record(writer->passages, LP_PASSAGE, &passage);
}

gboolean lp_writer_is_crowded(const lp_writer *writer)
{
    return writer->samples->len >= writer->held_over + CROWDED_SAMPLES;
}

static void add_used(const lp_writer *writer, GHashTable *used, lp_record_kind kind, uint64_t id)
{
    const void *record = lp_records_find(writer->records, kind, &id);
    if (record)
        g_hash_table_insert(used, (void *)record, GINT_TO_POINTER(kind));
}

static void add_frames(const lp_writer *writer, GHashTable *used, uint64_t id)
{
    for (const lp_frame_record *frame;
         (frame = lp_records_find(writer->records, LP_FRAME, &id)) &&
         !g_hash_table_contains(writer->written, frame) &&
         g_hash_table_insert(used, (void *)frame, GINT_TO_POINTER(LP_FRAME));
         id = frame->caller)
        add_used(writer, used, LP_MODULE, frame->module);
}

static void add_used_by_field(const lp_writer *writer, GHashTable *used, size_t field)
{
    lp_field_content content = lp_sample_fields[field].content;
    if (content == LP_HOLDS_NUMBER || content == LP_HOLDS_SERIES)
        return;

    const lp_sample *samples = (const lp_sample *)writer->samples->data;
    for (unsigned i = 0; i < writer->samples->len; i++) {
        uint64_t id = *lp_sample_cell(&samples[i], field);
        if (i > 0 && id == *lp_sample_cell(&samples[i - 1], field))
            continue;

        if (content == LP_HOLDS_THREAD)
            add_used(writer, used, LP_THREAD, id);
        else if (content == LP_HOLDS_MODULE && (id || field == LP_SAMPLE_FIELD_INDEX(module)))
            add_used(writer, used, LP_MODULE, id);
        else if (content == LP_HOLDS_LABEL && id)
            add_used(writer, used, LP_LABEL, id);
        else if (content == LP_HOLDS_FRAME && id)
            add_frames(writer, used, id);
    }
}

/* The threads, modules, labels and new frames of the waiting samples, as record -> kind. */
static GHashTable *used_records(const lp_writer *writer)
{
    GHashTable *used = g_hash_table_new(NULL, NULL);
    for (size_t field = 0; field < LP_SAMPLE_FIELD_COUNT; field++)
        add_used_by_field(writer, used, field);
    return used;
}

static void encode_record(void *record, void *kind, void *out)
{
    lp_encode_record(out, GPOINTER_TO_INT(kind), record);
}

static GByteArray *encode_chunk(const lp_writer *writer, GHashTable *used, uint64_t now_ns,
                                gboolean repeat)
{
    GByteArray *plain = g_byte_array_new();
    lp_encode_record(plain, LP_CHUNK,
                     &(lp_chunk_record){writer->sequence, now_ns, g_get_real_time() * 1000});
    for (lp_record_kind kind = LP_RUN; kind < LP_RECORD_KINDS; kind++) {
        const GPtrArray *all = lp_records_all(writer->records, kind);
        if (all->len && lp_record_layout_of(kind)->policy == LP_REPEATED && repeat)
            for (unsigned i = 0; i < all->len; i++)
                lp_encode_record(plain, kind, all->pdata[i]);
    }
    GHashTableIter changed;
    g_hash_table_iter_init(&changed, writer->changed);
    for (void *record, *kind; g_hash_table_iter_next(&changed, &record, &kind);)
        if (!repeat || lp_record_layout_of(GPOINTER_TO_INT(kind))->policy != LP_REPEATED)
            encode_record(record, kind, plain);
    g_hash_table_foreach(used, encode_record, plain);
    g_byte_array_append(plain, writer->passages->data, writer->passages->len);
    lp_encode_samples(plain, (const lp_sample *)writer->samples->data, writer->samples->len);
    return plain;
}

/* With the file's header in front, if it is the first. */
static GByteArray *compress(const lp_writer *writer, const GByteArray *plain)
{
    GByteArray *packed = g_byte_array_new();
    if (writer->used_bytes == 0)
        g_byte_array_append(packed, lp_format_header, LP_FORMAT_HEADER_BYTES);
    lp_compress_chunk(packed, plain, writer->zstd);
    return packed;
}

/* The first half of the limit is spent freely. From then on what is left shrinks with the square
 * root of the time, so it never runs out, however long the program runs. */
static double allowance_bytes(const lp_writer *writer, uint64_t now_ns, gboolean last)
{
    double left = (double)writer->max_bytes - (double)writer->used_bytes;
    if (last || writer->used_bytes == 0)
        return left;
    double elapsed = MAX(now_ns - writer->first_ns, 1);
    double paced = (left - LAST_CHUNK_BYTES) * (double)(now_ns - writer->previous_ns) / elapsed / 2;
    return MAX(left - (double)writer->max_bytes / 2, paced);
}

static gboolean write_all(lp_writer *writer, const GByteArray *bytes, GError **error)
{
    for (size_t done = 0; done < bytes->len;) {
        ssize_t count = pwrite(writer->fd, bytes->data + done, bytes->len - done,
                               (off_t)(writer->used_bytes + done));
        if (count < 0) {
            g_set_error(error, LP_RECORDING_ERROR, errno, "cannot write the recording: %s",
                        g_strerror(errno));
            return FALSE;
        }
        done += count;
    }
    writer->used_bytes += bytes->len;
    return TRUE;
}

/* Exact events have few samples, and would not stay exact. */
static void thin(lp_writer *writer, double factor)
{
    g_autoptr(GArray) exact = g_array_new(FALSE, FALSE, sizeof(lp_sample));
    lp_sample *samples = (lp_sample *)writer->samples->data;
    unsigned others = 0;
    for (unsigned i = 0; i < writer->samples->len; i++) {
        const lp_event_record *event =
            lp_records_find(writer->records, LP_EVENT, &samples[i].event);
        if (event && event->source == LP_EXACT)
            g_array_append_val(exact, samples[i]);
        else
            samples[others++] = samples[i];
    }
    lp_samples_thin(g_array_set_size(writer->samples, others), factor, writer->random);
    g_array_append_vals(writer->samples, exact->data, exact->len);
}

static void mark_written(void *record, void *kind G_GNUC_UNUSED, void *written)
{
    g_hash_table_add(written, record);
}

static gboolean write_chunk(lp_writer *writer, uint64_t now_ns, gboolean last, GError **error)
{
    double allowance = allowance_bytes(writer, now_ns, last);
    if (allowance < SMALLEST_CHUNK_BYTES && !last)
        return TRUE;
    /* In a small chunk the descriptions would crowd out every sample. */
    gboolean repeat =
        last || ((writer->sequence & (writer->sequence - 1)) == 0 && allowance >= LAST_CHUNK_BYTES);
    for (unsigned before = G_MAXUINT;;) {
        g_autoptr(GHashTable) used = used_records(writer);
        g_autoptr(GByteArray) plain = encode_chunk(writer, used, now_ns, repeat);
        g_autoptr(GByteArray) packed = compress(writer, plain);
        if (packed->len > allowance && writer->passages->len > allowance) {
            g_byte_array_set_size(writer->passages, 0);
            continue;
        }

        gboolean thinnest = writer->samples->len == before;
        if (packed->len > allowance && !thinnest) {
            before = writer->samples->len;
            thin(writer, MAX(2, packed->len / MAX(allowance, 1)));
            continue;
        }
        if (packed->len > allowance && !last && writer->used_bytes > 0)
            return TRUE;
        if (!write_all(writer, packed, error))
            return FALSE;
        g_hash_table_foreach(used, mark_written, writer->written);
        g_hash_table_remove_all(writer->changed);
        g_array_set_size(writer->samples, 0);
        g_byte_array_set_size(writer->passages, 0);
        writer->first_ns = writer->sequence++ ? writer->first_ns : now_ns;
        writer->previous_ns = now_ns;
        return TRUE;
    }
}

gboolean lp_writer_flush(lp_writer *writer, uint64_t now_ns, GError **error)
{
    lp_samples_sort(writer->samples);
    gboolean written = write_chunk(writer, now_ns, FALSE, error);
    if (writer->samples->len >= MAX_WAITING_SAMPLES)
        thin(writer, 2.0 * writer->samples->len / CROWDED_SAMPLES);
    writer->held_over = writer->samples->len;
    return written;
}

gboolean lp_writer_finish(lp_writer *writer, uint64_t now_ns, GError **error)
{
    lp_samples_sort(writer->samples);
    g_autoptr(GByteArray) trailer = g_byte_array_append(
        g_byte_array_new(), (const uint8_t *)LP_FORMAT_TRAILER, LP_FORMAT_TRAILER_BYTES);
    if (!write_chunk(writer, now_ns, TRUE, error) || !write_all(writer, trailer, error))
        return FALSE;
    /* A failed write may have left a longer piece; a network file system may report one late. */
    int copy = -1;
    if (ftruncate(writer->fd, (off_t)writer->used_bytes) == 0 &&
        ((copy = dup(writer->fd)) < 0 || close(copy) == 0))
        return TRUE;
    g_set_error(error, LP_RECORDING_ERROR, errno, "cannot write the recording: %s",
                g_strerror(errno));
    return FALSE;
}
