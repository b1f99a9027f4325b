#include "sampling/probes/regions.h"

#include "sampling/base/clock.h"
#include "sampling/probes/marks.h"
#include "sampling/probes/overlap.h"
#include "sampling/probes/region_events.h"
#include "sampling/target/describe.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_NAMED_MISTAKES = 10 };

/* A thread's region, and how much of its sums has been written. */
typedef struct {
    uint64_t label;
    uint64_t calls, elapsed_ns, counted_ns, counts[LP_MAX_REGION_EVENTS];
} written;

typedef struct {
    unsigned seat;
    uint32_t pid, tid;
    uint64_t since_ns, mark;
    lp_slot *slot;
    GArray *regions; /* of written */
} member;

struct lp_regions {
    lp_regions_options options;
    GHashTable *mistakes; /* those that have been seen, by label and kind */
    gboolean described;
    /* Of the current run: */
    lp_channel *channel;
    uint64_t start_ns;
    unsigned repeat, pass;
    int places[LP_MAX_EVENTS];
    unsigned in_turns;   /* the number of events, if they take turns */
    GArray *stints;      /* of ended threads, if rows are not by thread */
    GHashTable *seated;  /* the seats of the members, plus 1 */
    GHashTable *threads; /* tid -> GQueue of members by age; exec makes a thread a new one */
};

static void free_member(void *data)
{
    g_array_unref(((member *)data)->regions);
    g_free(data);
}

static void free_members(void *queue)
{
    g_queue_free_full(queue, free_member);
}

lp_regions *lp_regions_new(const lp_regions_options *options)
{
    lp_regions *regions = g_new(lp_regions, 1);
    *regions = (lp_regions){.options = *options,
                            .mistakes = g_hash_table_new(NULL, NULL),
                            .stints = g_array_new(FALSE, FALSE, sizeof(lp_stint)),
                            .seated = g_hash_table_new(NULL, NULL),
                            .threads = g_hash_table_new_full(NULL, NULL, NULL, free_members)};
    return regions;
}

void lp_regions_free(lp_regions *regions)
{
    g_hash_table_unref(regions->mistakes);
    g_array_unref(regions->stints);
    g_hash_table_unref(regions->seated);
    g_hash_table_unref(regions->threads);
    g_free(regions);
}

void lp_regions_attach(lp_regions *regions, lp_channel *channel, unsigned repeat, unsigned pass)
{
    lp_board *board = lp_channel_board(channel);
    regions->channel = channel;
    regions->start_ns = board->start_ns;
    regions->repeat = repeat;
    regions->pass = pass;
    board->delay_ns = regions->options.delay_ns;
    board->regions = regions->options.plan->sampling ? LP_REGIONS_MARKED : LP_REGIONS_COUNTED;
    if (!regions->options.plan->sampling)
        regions->in_turns =
            lp_region_events_post(regions->options.plan, pass, board, regions->places);
}

/* They follow the plan's events. */
enum { CALLS, TIME };

static void describe_events(lp_regions *regions)
{
    const lp_plan *plan = regions->options.plan;
    lp_event_record events[] = {
        [CALLS] = {.column = "region_calls", .aggregation = "sum"},
        /* A thread's weight is its time so far, so a row has that of its slowest thread. */
        [TIME] = {.column = "region_ns", .aggregation = "max", .unit = "ns"},
    };
    for (unsigned i = 0; i <= (plan->sampling ? CALLS : TIME); i++) {
        events[i].id = plan->events->len + regions->options.other_events + i;
        events[i].name = events[i].column;
        events[i].source = LP_EXACT;
        events[i].traits = LP_OF_REGIONS;
        lp_writer_put(regions->options.writer, LP_EVENT, &events[i]);
    }
    regions->described = TRUE;
}

static int compare_ages(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    const member *a = left, *b = right;
    return (a->since_ns > b->since_ns) - (a->since_ns < b->since_ns);
}

void lp_regions_refresh(lp_regions *regions, uint64_t until_ns)
{
    for (unsigned i = 0; i < lp_channel_seats(regions->channel); i++) {
        const lp_seat *seat = &lp_channel_board(regions->channel)->seats[i];
        lp_slot *slot = lp_channel_slot(regions->channel, i);
        /* The kernel's record of a younger thread's birth has not been decoded. */
        if (!slot || seat->since_ns > until_ns ||
            !g_hash_table_add(regions->seated, GUINT_TO_POINTER(i + 1)))
            continue;
        member *m = g_new(member, 1);
        *m = (member){i,
                      seat->pid,
                      seat->tid,
                      seat->since_ns,
                      0,
                      slot,
                      g_array_new(FALSE, TRUE, sizeof(written))};
        GQueue *queue = g_hash_table_lookup(regions->threads, GUINT_TO_POINTER(m->tid));
        if (!queue)
            g_hash_table_insert(regions->threads, GUINT_TO_POINTER(m->tid), queue = g_queue_new());
        g_queue_insert_sorted(queue, m, compare_ages, NULL);
        if (!regions->described)
            describe_events(regions);
    }
}

static char *name_of(const member *m, unsigned index)
{
    return g_strndup(m->slot->regions[index].name, LP_REGION_NAME_BYTES - 1);
}

static written *region_of(lp_regions *regions, member *m, unsigned index)
{
    if (index >= m->regions->len)
        g_array_set_size(m->regions, index + 1);
    written *region = &g_array_index(m->regions, written, index);
    if (!region->label) {
        g_autofree char *name = name_of(m, index);
        region->label = lp_writer_label(regions->options.writer, name);
    }
    return region;
}

static unsigned advance(const lp_regions *regions, member *m, uint64_t time_ns)
{
    return lp_marks_advance(m->slot, &m->mark, time_ns - MIN(time_ns, regions->start_ns));
}

uint64_t lp_regions_label(lp_regions *regions, uint32_t tid, uint64_t time_ns)
{
    GQueue *queue = g_hash_table_lookup(regions->threads, GUINT_TO_POINTER(tid));
    member *m = queue ? g_queue_peek_head(queue) : NULL;
    unsigned found = m ? advance(regions, m, time_ns) : 0;
    if (found <= LP_MAX_REGIONS)
        return found ? region_of(regions, m, found - 1)->label : 0;
    lp_writer_note(regions->options.writer, LP_ON_REGIONS, LP_REMARK,
                   "Regions changed faster than lastprof could follow, so some samples have "
                   "the region [unknown]; region_calls is still exact.");
    return lp_writer_label(regions->options.writer, "[unknown]");
}

static uint64_t gain(uint64_t *before, uint64_t now)
{
    uint64_t more = now - *before;
    *before = now;
    return more;
}

static void write_counts(lp_regions *regions, const lp_region_sums *sums, written *region,
                         lp_sample sample)
{
    uint64_t gains[LP_MAX_REGION_EVENTS];
    for (unsigned i = 0; i < LP_MAX_REGION_EVENTS; i++)
        gains[i] = gain(&region->counts[i], sums->counts[i]);
    sample.running_ns = gain(&region->counted_ns, sums->counted_ns);
    sample.task_ns = gain(&region->elapsed_ns, sums->elapsed_ns);
    for (unsigned i = 0; i < MIN(regions->options.plan->events->len, LP_MAX_EVENTS); i++) {
        if (regions->places[i] < 0)
            continue;
        sample.event = i;
        sample.weight = gains[regions->places[i]];
        if (regions->in_turns) {
            const uint64_t *running_ns = gains + regions->in_turns;
            sample.running_ns = running_ns[regions->places[i]];
            sample.task_ns = running_ns[regions->in_turns];
        }
        lp_write_count(regions->options.writer, regions->options.totals, &sample);
    }
}

static void write_member(lp_regions *regions, member *m)
{
    const lp_regions_options *options = &regions->options;
    unsigned count = m->slot->region_count,
             first = options->plan->events->len + options->other_events;
    for (unsigned i = 0; i < MIN(count, LP_MAX_REGIONS); i++) {
        const lp_region_sums *sums = &m->slot->regions[i];
        written *region = region_of(regions, m, i);
        uint64_t calls = gain(&region->calls, sums->calls);
        if (!calls)
            continue;
        lp_sample sample = {.cpu = LP_ANY_CPU,
                            .time_us = lp_now_ns() / 1000,
                            .region = region->label,
                            .repeat = regions->repeat};
        if (options->tasks)
            sample.thread =
                lp_tasks_use(options->tasks, lp_tasks_thread(options->tasks, m->pid, m->tid));
        if (!options->plan->sampling)
            write_counts(regions, sums, region, sample);
        for (unsigned event = CALLS;
             regions->pass == 0 && event <= (options->plan->sampling ? CALLS : TIME); event++) {
            sample.event = first + event;
            sample.weight = event == CALLS ? calls : region->elapsed_ns;
            lp_writer_sample(options->writer, &sample);
        }
    }
}

static void tell_mistake(lp_regions *regions, member *m, unsigned index, unsigned kind)
{
    uint64_t label = region_of(regions, m, index)->label;
    if (!g_hash_table_add(regions->mistakes, GSIZE_TO_POINTER(label << 2 | kind)))
        return;
    g_autofree char *name = name_of(m, index);
    if (g_hash_table_size(regions->mistakes) > MOST_NAMED_MISTAKES)
        lp_writer_note(regions->options.writer, LP_ON_REGIONS, LP_WARNING,
                       "more regions are unbalanced.");
    else
        lp_writer_note(regions->options.writer, LP_ON_REGIONS, LP_WARNING,
                       "region '%s' is unbalanced: %s.", name,
                       kind == LP_NEVER_BEGUN
                           ? "it was ended where it was not open, which was ignored"
                           : "a call was still open when its thread or the region around it "
                             "ended, and is not counted");
}

static void end_member(lp_regions *regions, member *m, gboolean is_gone)
{
    write_member(regions, m);
    for (unsigned i = 0; i < m->regions->len; i++) {
        const lp_region_sums *sums = &m->slot->regions[i];
        lp_stint stint = {region_of(regions, m, i)->label, sums->first_ns, sums->last_ns,
                          sums->elapsed_ns};
        if (!regions->options.tasks && stint.elapsed_ns)
            g_array_append_val(regions->stints, stint);
        if (sums->open || sums->mistakes & LP_NEVER_ENDED)
            tell_mistake(regions, m, i, LP_NEVER_ENDED);
        if (sums->mistakes & LP_NEVER_BEGUN)
            tell_mistake(regions, m, i, LP_NEVER_BEGUN);
    }
    if (is_gone)
        lp_channel_free_seat(regions->channel, m->seat);
    g_hash_table_remove(regions->seated, GUINT_TO_POINTER(m->seat + 1));
    free_member(m);
}

void lp_regions_end_thread(lp_regions *regions, uint32_t tid, uint64_t time_ns)
{
    GQueue *queue = g_hash_table_lookup(regions->threads, GUINT_TO_POINTER(tid));
    for (member *m; queue && (m = g_queue_peek_head(queue)) && m->since_ns <= time_ns;)
        end_member(regions, g_queue_pop_head(queue), TRUE);
    if (queue && g_queue_is_empty(queue))
        g_hash_table_remove(regions->threads, GUINT_TO_POINTER(tid));
}

static GPtrArray *members_of(const lp_regions *regions)
{
    GPtrArray *members = g_ptr_array_new();
    GHashTableIter all;
    g_hash_table_iter_init(&all, regions->threads);
    for (void *queue; g_hash_table_iter_next(&all, NULL, &queue);)
        for (const GList *at = ((GQueue *)queue)->head; at; at = at->next)
            g_ptr_array_add(members, at->data);
    return members;
}

void lp_regions_end_dead_threads(lp_regions *regions)
{
    g_autoptr(GList) tids = g_hash_table_get_keys(regions->threads);
    for (const GList *at = tids; at; at = at->next) {
        const member *m = g_queue_peek_head(g_hash_table_lookup(regions->threads, at->data));
        if (syscall(SYS_tgkill, m->pid, m->tid, 0) < 0 && errno == ESRCH)
            lp_regions_end_thread(regions, m->tid, m->since_ns);
    }
}

void lp_regions_release(lp_regions *regions, uint64_t until_ns)
{
    g_autoptr(GPtrArray) members = members_of(regions);
    for (unsigned i = 0; i < members->len; i++)
        advance(regions, members->pdata[i], until_ns);
}

void lp_regions_write(lp_regions *regions)
{
    g_autoptr(GPtrArray) members = members_of(regions);
    for (unsigned i = 0; i < members->len; i++)
        write_member(regions, members->pdata[i]);
}

static void write_stints(lp_regions *regions)
{
    lp_stints_combine(regions->stints);
    for (unsigned i = 0; regions->pass == 0 && i < regions->stints->len; i++) {
        const lp_stint *stint = &g_array_index(regions->stints, lp_stint, i);
        lp_writer_sample(regions->options.writer,
                         &(lp_sample){.event = regions->options.plan->events->len +
                                               regions->options.other_events + TIME,
                                      .cpu = LP_ANY_CPU,
                                      .time_us = lp_now_ns() / 1000,
                                      .weight = stint->elapsed_ns,
                                      .region = stint->label,
                                      .repeat = regions->repeat});
    }
    g_array_set_size(regions->stints, 0);
}

void lp_regions_end_run(lp_regions *regions)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, regions->threads);
    for (void *queue; g_hash_table_iter_next(&all, NULL, &queue); g_hash_table_iter_remove(&all))
        for (member *m; (m = g_queue_pop_head(queue));)
            end_member(regions, m, FALSE);
    if (regions->options.plan->sampling)
        return;
    write_stints(regions);
    lp_writer_note(regions->options.writer, LP_ON_REGIONS, LP_REMARK, "%s",
                   regions->described
                       ? "A region includes those within it; of threads side by side, the slowest "
                         "gives its seconds."
                       : "The program marked no region; see lastprof_region_begin in lastprof.h.");
}
