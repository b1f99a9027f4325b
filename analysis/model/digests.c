#include "analysis/model/digests.h"

#include "analysis/base/sample_set.h"
#include "analysis/waits/waits.h"
#include "recording/codec.h"

enum { MOST_PENDING = 1 << 15, BATCH_SAMPLES = 128 };

struct lp_digests {
    GMutex lock;
    size_t room_bytes;
    /* An lp_part -> its GByteArray; or NULL, if that did not fit. */
    GHashTable *samples, *frames;
};

static void free_bytes(void *bytes)
{
    if (bytes)
        g_byte_array_unref(bytes);
}

lp_digests *lp_digests_new(size_t room_bytes)
{
    lp_digests *digests = g_new0(lp_digests, 1);
    g_mutex_init(&digests->lock);
    digests->room_bytes = room_bytes;
    digests->samples = g_hash_table_new_full(NULL, NULL, NULL, free_bytes);
    digests->frames = g_hash_table_new_full(NULL, NULL, NULL, free_bytes);
    return digests;
}

void lp_digests_free(lp_digests *digests)
{
    g_hash_table_unref(digests->samples);
    g_hash_table_unref(digests->frames);
    g_mutex_clear(&digests->lock);
    g_free(digests);
}

typedef struct {
    const GByteArray *bytes; /* NULL if none are kept; then: */
    size_t room_bytes;       /* 0 if they are known not to fit */
} lookup;

static lookup look_up(lp_digests *digests, GHashTable *kept, const lp_part *part)
{
    void *bytes = NULL;

    g_mutex_lock(&digests->lock);
    gboolean was_tried = g_hash_table_lookup_extended(kept, part, NULL, &bytes);
    lookup found = {bytes, was_tried ? 0 : digests->room_bytes};
    g_mutex_unlock(&digests->lock);
    return found;
}

/* `bytes` is NULL if they have outgrown the room already. */
static void keep(lp_digests *digests, GHashTable *kept, const lp_part *part,
                 const GByteArray *bytes)
{
    g_mutex_lock(&digests->lock);
    if (!g_hash_table_contains(kept, part)) {
        GByteArray *copy = NULL;
        if (bytes && bytes->len > 0 && bytes->len <= digests->room_bytes) {
            copy = g_byte_array_new_take(memcpy(g_malloc(bytes->len), bytes->data, bytes->len),
                                         bytes->len);
            digests->room_bytes -= bytes->len;
        }
        g_hash_table_insert(kept, (void *)part, copy);
    }
    g_mutex_unlock(&digests->lock);
}

typedef struct {
    lp_sample sample;
    uint64_t count;
} alike;

typedef struct {
    lp_sample_visitor *visit;
    void *data;
    lp_distinct *pending; /* of alike */
    GByteArray *bytes;    /* NULL once they have outgrown the room */
    size_t room_bytes;
} digester;

static void hand_over(digester *d, const lp_sample *samples, size_t count)
{
    d->visit(samples, count, d->data);
    if (!d->bytes)
        return;

    lp_encode_samples(d->bytes, samples, count);
    if (d->bytes->len > d->room_bytes)
        g_clear_pointer(&d->bytes, g_byte_array_unref);
}

static uint64_t copies_of(const alike *same)
{
    uint64_t copies = 0;
    if (__builtin_mul_overflow(same->sample.copies, same->count, &copies) ||
        __builtin_add_overflow(copies, same->count - 1, &copies))
        return UINT64_MAX;
    return copies;
}

static void hand_over_pending(digester *d)
{
    g_autofree lp_sample *batch = g_new(lp_sample, BATCH_SAMPLES);
    size_t count = 0;

    for (unsigned i = 0; i < lp_distinct_count(d->pending); i++) {
        const alike *same = lp_distinct_at(d->pending, i);
        batch[count] = same->sample;
        batch[count].copies = copies_of(same);
        if (++count == BATCH_SAMPLES || i + 1 == lp_distinct_count(d->pending)) {
            hand_over(d, batch, count);
            count = 0;
        }
    }
    lp_distinct_clear(d->pending);
}

static void digest_samples(const lp_sample *samples, size_t count, void *data)
{
    digester *d = data;

    for (size_t i = 0; i < count; i++) {
        lp_sample plain = samples[i];
        plain.time_us = plain.loop_extent = plain.loop_advance = plain.loop_step = 0;

        alike *same = lp_distinct_add(d->pending, &plain);
        same->count++;

        if (lp_distinct_count(d->pending) == MOST_PENDING)
            hand_over_pending(d);
    }
}

static void replay(const GByteArray *bytes, lp_sample_visitor *visit, void *data)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(lp_sample));
    lp_cursor all = {.at = bytes->data, .left = bytes->len}, body;

    for (uint64_t kind; lp_decode_next(&all, &kind, &body);)
        if (lp_decode_samples(body, samples))
            visit((const lp_sample *)samples->data, samples->len, data);
}

gboolean lp_digests_visit(lp_digests *digests, const lp_waits *waits, const lp_part *part,
                          lp_sample_visitor *visit, void *data, GError **error)
{
    lookup found = look_up(digests, digests->samples, part);
    if (found.bytes) {
        replay(found.bytes, visit, data);
        return TRUE;
    }

    /* Even without room, so that sums are rounded alike whichever files have got some. */
    g_autoptr(lp_distinct) pending = lp_distinct_new(sizeof(alike));
    digester d = {visit, data, pending, g_byte_array_new(), found.room_bytes};
    gboolean is_read = lp_waits_visit(waits, part, digest_samples, &d, error);
    hand_over_pending(&d);

    if (is_read)
        keep(digests, digests->samples, part, d.bytes);
    free_bytes(d.bytes);
    return is_read;
}

gboolean lp_digests_have(lp_digests *digests, const lp_part *part)
{
    return look_up(digests, digests->samples, part).bytes != NULL;
}

static GByteArray *encode_frames(const GArray *frames)
{
    GByteArray *bytes = g_byte_array_new();
    uint64_t id = 0;

    lp_put_varint(bytes, frames->len);
    for (unsigned i = 0; i < frames->len; i++) {
        const lp_frame_record *frame = &g_array_index(frames, lp_frame_record, i);
        lp_put_varint(bytes, frame->id - id);
        lp_put_varint(bytes, frame->id - frame->caller);
        lp_put_varint(bytes, frame->module);
        lp_put_varint(bytes, frame->offset);
        id = frame->id;
    }
    return bytes;
}

static GArray *decode_frames(const GByteArray *bytes)
{
    lp_cursor in = {.at = bytes->data, .left = bytes->len};
    GArray *frames = g_array_new(FALSE, TRUE, sizeof(lp_frame_record));
    uint64_t id = 0;

    g_array_set_size(frames, lp_cursor_uleb(&in));
    for (unsigned i = 0; i < frames->len; i++) {
        lp_frame_record *frame = &g_array_index(frames, lp_frame_record, i);
        id += lp_cursor_uleb(&in);
        frame->id = id;
        frame->caller = id - lp_cursor_uleb(&in);
        frame->module = lp_cursor_uleb(&in);
        frame->offset = lp_cursor_uleb(&in);
    }
    return frames;
}

GArray *lp_digests_frames(lp_digests *digests, const lp_part *part)
{
    lookup found = look_up(digests, digests->frames, part);
    if (found.bytes)
        return decode_frames(found.bytes);

    GArray *frames = lp_part_frames(part);
    if (found.room_bytes) {
        g_autoptr(GByteArray) bytes = encode_frames(frames);
        keep(digests, digests->frames, part, bytes);
    }
    return frames;
}
