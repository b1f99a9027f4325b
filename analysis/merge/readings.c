#include "analysis/merge/readings.h"

#include "recording/loop_reading.h"

/* Readings that may be pooled are of one `kind`. Their field can be made from that and a value. */
typedef struct {
    uint64_t kind, value, count;
} reading;

typedef struct {
    size_t index; /* of the sample's field */
    reading (*split)(uint64_t field);
    uint64_t (*join)(reading parts);
    unsigned most_values; /* of one kind, beside the greatest */
    gboolean is_averaged;
    gboolean keeps_greatest;
} pooled_field;

static reading split_extent(uint64_t field)
{
    lp_loop_extent extent = lp_unpack_extent(field);
    return (reading){.kind = extent.level * 2 + extent.is_whole, .value = extent.iterations};
}

static uint64_t join_extent(reading parts)
{
    return lp_pack_extent((lp_loop_extent){parts.kind / 2, parts.kind % 2, parts.value});
}

static reading split_advance(uint64_t field)
{
    lp_loop_advance advance = lp_unpack_advance(field);
    return (reading){.kind = advance.level * 2 + advance.is_backward, .value = advance.iterations};
}

static uint64_t join_advance(reading parts)
{
    return lp_pack_advance((lp_loop_advance){parts.kind / 2, parts.kind % 2, parts.value});
}

static reading split_step(uint64_t field)
{
    lp_loop_step step = lp_unpack_step(field);
    return (reading){.kind = step.level * LP_STEP_ACCESSES + step.access,
                     .value = step.stride_bytes};
}

static uint64_t join_step(reading parts)
{
    return lp_pack_step(
        (lp_loop_step){parts.kind / LP_STEP_ACCESSES, parts.kind % LP_STEP_ACCESSES, parts.value});
}

static const pooled_field fields[] = {
    {LP_SAMPLE_FIELD_INDEX(loop_extent), split_extent, join_extent, 3, TRUE, TRUE},
    {LP_SAMPLE_FIELD_INDEX(loop_advance), split_advance, join_advance, 1, TRUE, FALSE},
    {LP_SAMPLE_FIELD_INDEX(loop_step), split_step, join_step, 8, FALSE, TRUE},
};

enum { FIELDS = G_N_ELEMENTS(fields) };

static int compare_readings(const void *left, const void *right)
{
    const reading *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

static void append(GArray *readings, reading added)
{
    reading *last = readings->len ? &g_array_index(readings, reading, readings->len - 1) : NULL;

    if (last && compare_readings(last, &added) == 0)
        last->count += added.count;
    else if (added.count)
        g_array_append_val(readings, added);
}

/* A small mean is no whole number, so the two around it share the count. */
static void append_mean(GArray *pooled, uint64_t kind, unsigned __int128 sum, uint64_t count)
{
    uint64_t mean = sum / count, rest = sum % count;

    if (mean >> LP_WHOLE_BITS) {
        append(pooled, (reading){kind, lp_round_to_bits(mean, LP_WHOLE_BITS), count});
        return;
    }
    append(pooled, (reading){kind, mean, count - rest});
    append(pooled, (reading){kind, mean + 1, rest});
}

/* Uses up so many readings from `*next` on, and appends what stands for them. */
static void pool_slice(GArray *pooled, const pooled_field *field, reading **next, uint64_t count)
{
    reading middle = **next;
    unsigned __int128 sum = 0;

    for (uint64_t left = count; left > 0;) {
        reading *at = *next;
        uint64_t taken = MIN(left, at->count);
        if (left > count / 2)
            middle.value = at->value;

        sum += (unsigned __int128)taken * at->value;
        left -= taken;
        at->count -= taken;
        *next += at->count == 0;
    }

    if (field->is_averaged)
        append_mean(pooled, middle.kind, sum, count);
    else
        append(pooled, (reading){middle.kind, middle.value, count});
}

/* The readings of one kind, by rising value, are cut into slices of equal counts. */
static void pool_kind(GArray *pooled, const pooled_field *field, reading *first, reading *end)
{
    reading *rest = end;
    if (field->keeps_greatest)
        rest--;

    if (rest - first <= field->most_values + 1) {
        g_array_append_vals(pooled, first, end - first);
        return;
    }

    uint64_t left = 0;
    for (const reading *at = first; at < rest; at++)
        left += at->count;

    for (unsigned slices = field->most_values; slices > 0; slices--) {
        uint64_t count = left / slices;
        pool_slice(pooled, field, &first, count);
        left -= count;
    }
    if (field->keeps_greatest)
        append(pooled, *rest);
}

static GArray *pool_field(const pooled_field *field, const lp_repeated_sample *first,
                          const lp_repeated_sample *end)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(reading));
    for (const lp_repeated_sample *at = first; at < end; at++) {
        uint64_t cell = *lp_sample_cell(&at->sample, field->index);
        reading parts = field->split(cell);

        parts.count = at->count;
        if (cell)
            g_array_append_val(found, parts);
    }
    g_array_sort(found, compare_readings);

    g_autoptr(GArray) distinct = g_array_new(FALSE, FALSE, sizeof(reading));
    for (unsigned i = 0; i < found->len; i++)
        append(distinct, g_array_index(found, reading, i));

    GArray *pooled = g_array_new(FALSE, FALSE, sizeof(reading));
    reading *all = (reading *)distinct->data;
    for (unsigned from = 0, to = 0; from < distinct->len; from = to) {
        while (to < distinct->len && all[to].kind == all[from].kind)
            to++;
        pool_kind(pooled, field, all + from, all + to);
    }
    return pooled;
}

/* Deals the three lists of readings out to the samples, side by side. */
static void deal(GArray *out, lp_repeated_sample whole, GArray *const lists[FIELDS])
{
    unsigned next[FIELDS] = {0};

    while (whole.count > 0) {
        lp_repeated_sample row = whole;
        for (size_t i = 0; i < FIELDS; i++) {
            *lp_sample_cell(&row.sample, fields[i].index) = 0;
            if (next[i] == lists[i]->len)
                continue;

            reading parts = g_array_index(lists[i], reading, next[i]);
            *lp_sample_cell(&row.sample, fields[i].index) = fields[i].join(parts);
            row.count = MIN(row.count, parts.count);
        }

        for (size_t i = 0; i < FIELDS; i++)
            if (next[i] < lists[i]->len)
                next[i] += (g_array_index(lists[i], reading, next[i]).count -= row.count) == 0;
        whole.count -= row.count;
        g_array_append_val(out, row);
    }
}

static void pool(GArray *out, const lp_repeated_sample *first, const lp_repeated_sample *end)
{
    lp_repeated_sample whole = *first;
    gboolean overflows = FALSE;
    for (const lp_repeated_sample *at = first + 1; at < end; at++) {
        overflows |= __builtin_add_overflow(whole.count, at->count, &whole.count);
        whole.first_us = MIN(whole.first_us, at->first_us);
        whole.last_us = MAX(whole.last_us, at->last_us);
    }
    if (end - first == 1 || overflows) {
        g_array_append_vals(out, first, end - first);
        return;
    }

    GArray *lists[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        lists[i] = pool_field(&fields[i], first, end);
    deal(out, whole, lists);
    for (size_t i = 0; i < FIELDS; i++)
        g_array_unref(lists[i]);
}

static gboolean differ_only_in_readings(const lp_sample *a, const lp_sample *b)
{
    lp_sample other = *b;
    for (size_t i = 0; i < FIELDS; i++)
        *lp_sample_cell(&other, fields[i].index) = *lp_sample_cell(a, fields[i].index);
    return memcmp(a, &other, sizeof other) == 0;
}

GArray *lp_pool_readings(const lp_repeated_sample *samples, size_t count)
{
    GArray *out = g_array_sized_new(FALSE, FALSE, sizeof *samples, count);

    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && differ_only_in_readings(&samples[from].sample, &samples[to].sample))
            to++;
        pool(out, samples + from, samples + to);
    }
    return out;
}
