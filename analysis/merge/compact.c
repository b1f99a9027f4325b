#include "analysis/merge/compact.h"

#include "analysis/base/parallel.h"
#include "analysis/base/sample_set.h"
#include "analysis/merge/readings.h"
#include "recording/pack.h"

/* Where nearly all samples differ, as in their data addresses, a part is written in pieces. */
enum { MOST_SAMPLES_HELD = 1 << 18 };

typedef lp_repeated_sample repeated;

typedef struct {
    lp_part *part;
    lp_packed_part *packed;
    lp_distinct *held;      /* of repeated */
    lp_distinct *addresses; /* of lp_sample */
    GError *error;
} compacted_part;

typedef struct {
    const lp_part_list *list;
    lp_pack *pack;
    lp_compacted *found;
} compactor;

/* Column by column, in which order they compress best. */
static int compare_samples(const void *left, const void *right)
{
    const uint64_t *a = left, *b = right;
    for (size_t i = 0; i < sizeof(lp_sample) / sizeof *a; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static void append(GArray *samples, lp_sample sample, uint64_t count, uint64_t time_us)
{
    sample.copies = count - 1;
    sample.time_us = time_us;
    if (count)
        g_array_append_val(samples, sample);
}

/* Those of one event and thread. They take the time of the first, but for one, which takes that of
 * the last: the summary asks which threads ran side by side. Returns the next. */
static const repeated *append_thread(GArray *samples, const repeated *first, const repeated *end)
{
    uint64_t first_us = first->first_us, last_us = first->last_us;
    const repeated *last = first;
    while (last + 1 < end && last[1].sample.event == first->sample.event &&
           last[1].sample.thread == first->sample.thread) {
        last++;
        first_us = MIN(first_us, last->first_us);
        last_us = MAX(last_us, last->last_us);
    }
    for (const repeated *r = first; r <= last; r++)
        append(samples, r->sample, r->count - (r == last), first_us);
    append(samples, last->sample, 1, last_us);
    return last + 1;
}

static void write_held(compacted_part *c)
{
    g_autoptr(lp_distinct) held = g_steal_pointer(&c->held);
    qsort(lp_distinct_at(held, 0), lp_distinct_count(held), sizeof(repeated), compare_samples);
    g_autoptr(GArray) pooled = lp_pool_readings(lp_distinct_at(held, 0), lp_distinct_count(held));
    g_clear_pointer(&held, lp_distinct_free);

    const repeated *all = (const repeated *)pooled->data;
    const repeated *end = all ? all + pooled->len : NULL;
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(lp_sample));
    for (const repeated *r = all; r < end; r++) {
        lp_distinct_add(c->addresses,
                        &(lp_sample){.module = r->sample.module, .offset = r->sample.offset});
        if (r->sample.data_module) /* so that its debug file is kept too */
            lp_distinct_add(c->addresses, &(lp_sample){.module = r->sample.data_module});
        if (c->part->run->counted_by)
            append(samples, r->sample, r->count, r->sample.time_us);
    }
    for (const repeated *r = all; r < end && !c->part->run->counted_by;)
        r = append_thread(samples, r, end);
    lp_packed_part_add(c->packed, (const lp_sample *)samples->data, samples->len);
}

/* The weight stays in the key, since intervals and peaks need each sample's own. */
static void add_samples(const lp_sample *samples, size_t count, void *data)
{
    compacted_part *c = data;
    if (lp_distinct_count(c->held) > MOST_SAMPLES_HELD) {
        write_held(c);
        c->held = lp_distinct_new(sizeof(repeated));
    }
    for (size_t i = 0; i < count; i++) {
        lp_sample key = samples[i];
        key.copies = 0;
        key.time_us = c->part->run->counted_by ? key.time_us : 0;
        repeated *r = lp_distinct_add(c->held, &key);
        r->first_us = r->count ? MIN(r->first_us, samples[i].time_us) : samples[i].time_us;
        r->last_us = MAX(r->last_us, samples[i].time_us);
        r->count += 1 + samples[i].copies;
    }
}

static void *compact_part(unsigned index, void *data)
{
    compacted_part *c = g_new0(compacted_part, 1);
    if (!(c->part = lp_part_list_open(((const compactor *)data)->list, index, &c->error)))
        return c;
    c->packed = lp_packed_part_new(c->part);
    c->held = lp_distinct_new(sizeof(repeated));
    c->addresses = lp_distinct_new(sizeof(lp_sample));
    g_autoptr(GArray) frames = lp_part_frames(c->part);
    for (unsigned i = 0; i < frames->len; i++) {
        const lp_frame_record *frame = &g_array_index(frames, lp_frame_record, i);
        lp_distinct_add(c->addresses,
                        &(lp_sample){.module = frame->module, .offset = frame->offset});
    }
    lp_part_visit(c->part, add_samples, c, &c->error);
    write_held(c);
    return c;
}

static void add_part(G_GNUC_UNUSED unsigned index, void *result, void *data)
{
    const compactor *all = data;
    g_autofree compacted_part *c = result;
    if (c->error) {
        lp_pack_add_problem(all->pack, c->error->message);
        g_ptr_array_add(all->found->problems, g_strconcat("left out: ", c->error->message, NULL));
    } else {
        lp_pack_add(all->pack, c->part, c->packed);
        lp_addresses_add(all->found->addresses, c->part->records, lp_distinct_at(c->addresses, 0),
                         lp_distinct_count(c->addresses));
        all->found->parts++;
        if (c->part->damaged_bytes || c->part->missing_chunks)
            g_ptr_array_add(all->found->problems,
                            g_strdup_printf("%s is cut or damaged; its intact chunks are merged",
                                            c->part->path));
    }
    g_clear_pointer(&c->part, lp_part_close);
    g_clear_pointer(&c->packed, lp_packed_part_free);
    g_clear_pointer(&c->addresses, lp_distinct_free);
    g_clear_error(&c->error);
}

gboolean lp_compact(char *const *paths, unsigned count, const char *pack_path, lp_compacted *found,
                    GError **error)
{
    g_autoptr(lp_part_list) list = lp_part_list_new(paths, count);
    compactor all = {list, lp_pack_create(pack_path, error), found};
    if (!all.pack)
        return FALSE;
    lp_work_in_order(&(lp_work){compact_part, add_part, &all}, lp_part_list_count(list));
    return lp_pack_finish(all.pack, error);
}
