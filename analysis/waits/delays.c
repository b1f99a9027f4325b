#include "analysis/waits/delays.h"

#include "analysis/base/parallel.h"

#include <math.h>

/* A line's excess counts if it is so many standard deviations. */
#define LEAST_DEVIATIONS 2

/* Samples that explain this share of a hold-up are taken to explain all of it. */
#define SUFFICIENT_SHARE 0.5

/* The samples at one place in the windows that bear on one hold-up. */
typedef struct {
    uint64_t hold_up, module, offset, stack;
    uint64_t is_late, is_blocked; /* the key ends here */
    double sum, squares;
} place_sum;

typedef struct {
    uint64_t hold_up_and_line;
    double late_ns, waiters_ns, variance;
} line_sum;

typedef struct {
    uint64_t module, offset, stack;
    const line_sum *line;
    unsigned hold_up;
    double ns;
} suspect;

typedef struct {
    const lp_passages *passages;
    const lp_delay_options *options;
    GPtrArray *windows; /* for each part, a GArray of lp_blame_window */
    GHashTable *lines;  /* a set of line_sum */
    GArray *suspects;
} inquiry;

typedef struct {
    const lp_passages *passages;
    const GArray *windows;
    const lp_event_record *time, *blocked; /* either may be NULL */
    double time_weight;                    /* of all its samples */
    GHashTable *places;                    /* a set of place_sum */
    GPtrArray *in_order;
} part_inquiry;

static guint hash_place(const void *place)
{
    const place_sum *p = place;
    return (guint)((p->offset * 8191 + p->stack) * 8191 + p->hold_up);
}

static gboolean same_place(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(place_sum, sum)) == 0;
}

static int compare_times(const void *left, const void *right)
{
    const lp_sample *a = *(const lp_sample *const *)left, *b = *(const lp_sample *const *)right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->time_us > b->time_us) - (a->time_us < b->time_us);
}

/* The middle of its microsecond. */
static double time_ns_of(const lp_sample *sample)
{
    return 1000 * (double)sample->time_us + 500;
}

static unsigned first_from(const GPtrArray *sorted, uint64_t thread, double time_ns)
{
    unsigned low = 0, high = sorted->len;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        const lp_sample *sample = sorted->pdata[middle];
        if (sample->thread < thread || (sample->thread == thread && time_ns_of(sample) < time_ns))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_sample(const part_inquiry *p, const lp_blame_window *window,
                       const lp_sample *sample)
{
    gboolean is_late = window->factor > 0;
    place_sum key = {.hold_up = window->hold_up,
                     .module = sample->module,
                     .offset = sample->offset,
                     .stack = is_late ? sample->stack : 0,
                     .is_late = is_late,
                     .is_blocked = p->blocked && sample->event == p->blocked->id};

    place_sum *place = g_hash_table_lookup(p->places, &key);
    if (!place) {
        place = g_new(place_sum, 1);
        *place = key;
        g_hash_table_add(p->places, place);
        g_ptr_array_add(p->in_order, place);
    }

    double weight = fabs(window->factor) * (double)sample->weight;
    place->sum += weight;
    place->squares += weight * weight;
}

static void add_samples(const lp_sample *samples, size_t count, void *data)
{
    part_inquiry *p = data;
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    double first_ns = INFINITY, last_ns = -INFINITY;
    for (const lp_sample *sample = samples; sample < samples + count; sample++) {
        gboolean is_time = p->time && sample->event == p->time->id;
        if (!is_time && !(p->blocked && sample->event == p->blocked->id))
            continue;

        g_ptr_array_add(sorted, (void *)sample);
        p->time_weight += is_time ? (double)sample->weight : 0;
        first_ns = fmin(first_ns, time_ns_of(sample));
        last_ns = fmax(last_ns, time_ns_of(sample));
    }
    g_ptr_array_sort(sorted, compare_times);

    for (unsigned i = 0; i < p->windows->len; i++) {
        const lp_blame_window *window = &g_array_index(p->windows, lp_blame_window, i);
        if (window->to_ns < first_ns || window->from_ns > last_ns)
            continue;

        uint64_t thread = lp_caller_at(p->passages, window->caller)->thread;
        unsigned end = first_from(sorted, thread, window->to_ns);
        for (unsigned at = first_from(sorted, thread, window->from_ns); at < end; at++)
            add_sample(p, window, sorted->pdata[at]);
    }
}

static void *search_part(unsigned index, void *data)
{
    const inquiry *all = data;
    const lp_part *part = all->passages->parts->pdata[index];
    const char *time_column = all->options->time_column;

    part_inquiry *p = g_new(part_inquiry, 1);
    *p = (part_inquiry){.passages = all->passages,
                        .windows = all->windows->pdata[index],
                        .time = time_column ? lp_part_event_named(part, time_column) : NULL,
                        .blocked = lp_part_event_named(part, "off_cpu_ns"),
                        .places = g_hash_table_new(hash_place, same_place),
                        .in_order = g_ptr_array_new_with_free_func(g_free)};
    if (p->windows->len && !part->is_timeless)
        lp_part_visit(part, add_samples, p, NULL);
    return p;
}

static double ns_for_each_weight(const lp_part *part, const part_inquiry *p)
{
    const lp_progress_record *progress = lp_records_find(part->records, LP_PROGRESS, NULL);
    if (!p->time || g_strcmp0(p->time->unit, "ns") == 0)
        return 1;
    return progress && p->time_weight > 0 ? (double)progress->task_ns / p->time_weight : 0;
}

static line_sum *line_sum_of(const inquiry *all, uint64_t hold_up, unsigned line)
{
    line_sum key = {.hold_up_and_line = hold_up << 32 | line};
    line_sum *sum = g_hash_table_lookup(all->lines, &key);
    if (!sum) {
        sum = g_new(line_sum, 1);
        *sum = key;
        g_hash_table_add(all->lines, sum);
    }
    return sum;
}

static guint hash_line(const void *line)
{
    uint64_t key = ((const line_sum *)line)->hold_up_and_line;
    return (guint)((key >> 32) * 1000003 + key);
}

static void take_part(unsigned index, void *result, void *data)
{
    const inquiry *all = data;
    const lp_part *part = all->passages->parts->pdata[index];
    g_autofree part_inquiry *p = result;
    double ns_each = ns_for_each_weight(part, p);

    for (unsigned i = 0; i < p->in_order->len; i++) {
        place_sum *place = p->in_order->pdata[i];
        unsigned line = all->options->line_of(part, place->is_blocked ? p->blocked : p->time,
                                              place->module, &place->offset, all->options->data);
        if (!line)
            continue;

        double scale = place->is_blocked ? 1 : ns_each, ns = scale * place->sum;
        line_sum *sum = line_sum_of(all, place->hold_up, line);
        sum->variance += scale * scale * place->squares;
        if (!place->is_late) {
            sum->waiters_ns += ns;
            continue;
        }

        suspect found = {place->module, place->offset, place->stack, sum, place->hold_up, ns};
        sum->late_ns += ns;
        g_array_append_val(all->suspects, found);
    }
    g_hash_table_unref(p->places);
    g_ptr_array_unref(p->in_order);
}

/* Its share of its line's excess, unless that may be chance. */
static double excess_ns_of(const suspect *s)
{
    double excess_ns = s->line->late_ns - s->line->waiters_ns;
    if (excess_ns <= LEAST_DEVIATIONS * sqrt(s->line->variance))
        return 0;
    return excess_ns * s->ns / s->line->late_ns;
}

/* How much longer than its CPU time a thread's work took, for want of a CPU. */
static double slowdown_of(const lp_passages *passages, unsigned caller)
{
    const lp_mpi_thread *thread = lp_caller_at(passages, caller);
    const lp_part *part = passages->parts->pdata[thread->part];
    const lp_usage_record *usage = lp_records_find(part->records, LP_USAGE, &thread->thread);
    if (usage && usage->running_ns)
        return 1 + (double)usage->queued_ns / (double)usage->running_ns;

    const lp_progress_record *progress = lp_records_find(part->records, LP_PROGRESS, NULL);
    if (!progress || !progress->seen_ns)
        return 1;
    return 1 + (double)progress->queued_ns / (double)progress->seen_ns;
}

static GPtrArray *arrays_by_part(const lp_passages *passages, size_t element_bytes)
{
    GPtrArray *arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (unsigned i = 0; i < passages->parts->len; i++)
        g_ptr_array_add(arrays, g_array_new(FALSE, FALSE, element_bytes));
    return arrays;
}

static void add_delay(GPtrArray *delays, const lp_passages *passages, const lp_hold_up *hold_up,
                      lp_delay delay)
{
    const lp_mpi_thread *late = lp_caller_at(passages, hold_up->late);
    const lp_call_site *site = &g_array_index(passages->sites, lp_call_site, hold_up->site);

    delay.thread = late->thread;
    delay.call = (lp_held_call){passages->parts->pdata[lp_caller_at(passages, site->caller)->part],
                                site->place.module, site->place.offset, site->place.mpi_call};
    if (delay.caused_ns >= 1)
        g_array_append_val(delays->pdata[late->part], delay);
}

static GPtrArray *share_out(const inquiry *all, const lp_wait_blame *blame)
{
    const lp_passages *passages = all->passages;
    const lp_hold_up *hold_ups = (const lp_hold_up *)blame->hold_ups->data;
    g_autofree double *excess_ns = g_new0(double, blame->hold_ups->len + 1);
    for (unsigned i = 0; i < all->suspects->len; i++) {
        const suspect *s = &g_array_index(all->suspects, suspect, i);
        excess_ns[s->hold_up] += excess_ns_of(s);
    }

    GPtrArray *delays = arrays_by_part(passages, sizeof(lp_delay));
    g_autofree double *explained_ns = g_new0(double, blame->hold_ups->len + 1);
    for (unsigned i = 0; i < blame->hold_ups->len; i++) {
        const lp_hold_up *h = &hold_ups[i];
        double share = excess_ns[i] * slowdown_of(passages, h->late) / h->direct_ns;

        explained_ns[i] = h->caused_ns * (share >= SUFFICIENT_SHARE ? 1 : share);
        add_delay(delays, passages, h, (lp_delay){.caused_ns = h->caused_ns - explained_ns[i]});
    }

    for (unsigned i = 0; i < all->suspects->len; i++) {
        const suspect *s = &g_array_index(all->suspects, suspect, i);
        lp_delay delay = {.module = s->module, .offset = s->offset, .stack = s->stack};
        delay.has_place = TRUE;
        delay.caused_ns = explained_ns[s->hold_up] * excess_ns_of(s) / excess_ns[s->hold_up];
        add_delay(delays, passages, &hold_ups[s->hold_up], delay);
    }
    return delays;
}

GPtrArray *lp_find_delays(const lp_passages *passages, const lp_wait_blame *blame,
                          const lp_delay_options *options)
{
    g_autoptr(GPtrArray) windows = arrays_by_part(passages, sizeof(lp_blame_window));
    for (unsigned i = 0; i < blame->windows->len; i++) {
        const lp_blame_window *window = &g_array_index(blame->windows, lp_blame_window, i);
        g_array_append_vals(windows->pdata[lp_caller_at(passages, window->caller)->part], window,
                            1);
    }

    g_autoptr(GHashTable) lines = g_hash_table_new_full(hash_line, g_int64_equal, g_free, NULL);
    g_autoptr(GArray) suspects = g_array_new(FALSE, FALSE, sizeof(suspect));
    inquiry all = {passages, options, windows, lines, suspects};
    lp_work_in_order(&(lp_work){search_part, take_part, &all}, passages->parts->len);
    return share_out(&all, blame);
}
