#include "analysis/views/timeline.h"

#include "analysis/query/columns.h"
#include "analysis/query/grouper.h"

enum { USUAL_STEPS = 200, SAMPLES_PER_STEP = 10 };

#define SHORTEST_STEP_NS 1e7

/* A lane is `each` neighbouring members: ranks, or else threads. */
typedef struct {
    const lp_key *rank; /* NULL for threads */
    GHashTable *places; /* a rank's number or a thread's record -> its index + 1 */
    GPtrArray *members; /* of lp_rank_record or lp_thread_record */
    unsigned each;
    gboolean one_process;
} lanes;

static lp_cell lane_of(const lp_site *site)
{
    const lanes *l = site->context;
    double rank = l->rank ? l->rank->of(site).number : 0;
    if (isnan(rank))
        return lp_number(NAN);
    unsigned from_1 = GPOINTER_TO_UINT(
        g_hash_table_lookup(l->places, l->rank ? GSIZE_TO_POINTER(lp_whole(rank)) : site->thread));
    unsigned lane = (from_1 - 1) / l->each;
    return lp_number(from_1 ? (double)lane : NAN);
}

static int compare_threads(const void *left, const void *right)
{
    const lp_thread_record *a = *(void *const *)left, *b = *(void *const *)right;
    if (a->pid != b->pid)
        return a->pid < b->pid ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void list_members(lanes *l, const lp_profile *profile)
{
    for (unsigned i = 0; i < profile->ranks->len; i++)
        g_ptr_array_add(l->members,
                        (void *)g_array_index(profile->ranks, lp_profile_rank, i).record);
    for (unsigned i = 0; !l->rank && i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        const GPtrArray *threads = lp_records_all(part->records, LP_THREAD);
        for (unsigned j = 0; j < threads->len; j++)
            g_ptr_array_add(l->members, threads->pdata[j]);
    }
    if (!l->rank)
        g_ptr_array_sort(l->members, compare_threads);
    for (unsigned i = 0; i < l->members->len; i++) {
        void *member = l->members->pdata[i];
        g_hash_table_insert(l->places,
                            l->rank ? GSIZE_TO_POINTER(((lp_rank_record *)member)->rank) : member,
                            GUINT_TO_POINTER(i + 1));
        l->one_process &= l->rank || ((lp_thread_record *)member)->pid ==
                                         ((lp_thread_record *)l->members->pdata[0])->pid;
    }
    l->each = MAX((l->members->len + LP_MOST_LANES - 1) / LP_MOST_LANES, 1);
}

static size_t number_of(const lanes *l, unsigned index)
{
    const void *member = l->members->pdata[index];
    return l->rank ? ((const lp_rank_record *)member)->rank
                   : ((const lp_thread_record *)member)->index;
}

static lp_cell label_of(const lanes *l, unsigned first, unsigned last)
{
    const char *kind = l->rank ? "rank" : "thread";
    g_autoptr(GString) text = g_string_new(NULL);
    if (l->one_process) {
        g_string_printf(text, "%s%s %zu", kind, last > first ? "s" : "", number_of(l, first));
        if (last > first)
            g_string_append_printf(text, "-%zu", number_of(l, last));
        return lp_text(text->str);
    }
    const lp_thread_record *a = l->members->pdata[first], *b = l->members->pdata[last];
    g_string_printf(text, "pid %zu thread %zu", (size_t)a->pid, (size_t)a->index);
    if (a != b)
        g_string_append_printf(text, " +%u", last - first);
    return lp_text(text->str);
}

gboolean lp_profile_has_steps(const lp_profile *profile)
{
    const lp_profile_event *first = lp_profile_first(profile);
    return first && !(first->lacks & LP_LACKS_TIME) && profile->tells_code &&
           !((const lp_part *)profile->parts->pdata[0])->is_timeless;
}

lp_stretch lp_asked_stretch(const lp_question *question)
{
    double from_ns = INFINITY, end_ns = 0;
    for (unsigned i = 0; i < question->profile->parts->len; i++) {
        const lp_part *part = question->profile->parts->pdata[i];
        from_ns = fmin(from_ns, (double)part->run->from_ns);
        end_ns = fmax(end_ns, (double)(part->end ? part->end->time_ns : part->last_ns) -
                                  (double)part->run->start_ns);
    }
    return question->has_window ? (lp_stretch){fmax(question->from_ns, from_ns) / 1e9,
                                               fmin(question->to_ns, end_ns) / 1e9}
                                : (lp_stretch){from_ns / 1e9, end_ns / 1e9};
}

static double sample_gap_ns(const lp_profile *profile, const lp_profile_event *event)
{
    return event->total > 0 ? profile->watched_ns * (double)event->period / event->total : 0;
}

/* 1, 2 or 5 times a power of ten, so that the pieces of blocked time fit into it. */
static uint64_t choose_step_ns(const lp_profile *profile, const lanes *l, double length_ns)
{
    const lp_profile_event *both[2];
    gboolean has_ipc = lp_ratio_operands(profile, lp_ratio_rules, both);
    double samples = has_ipc ? 1.5 * LP_LEAST_SAMPLES : SAMPLES_PER_STEP;
    double apart_ns = has_ipc
                          ? fmax(sample_gap_ns(profile, both[0]), sample_gap_ns(profile, both[1]))
                          : sample_gap_ns(profile, lp_profile_first(profile));
    /* A timer's samples are a hair more than its period apart. */
    double filled_ns = fmin(0.95 * samples * apart_ns / l->each, length_ns / 10);
    double least_ns = fmax(fmax(length_ns / USUAL_STEPS, filled_ns), SHORTEST_STEP_NS);
    double decade = pow(10, floor(log10(least_ns))), digit = least_ns / decade;
    return (uint64_t)(decade * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10));
}

static void describe_rows(lp_table *table, const lanes *l, lp_stretch stretch, double step)
{
    unsigned at = lp_table_add_column(
        table,
        (lp_column){.name = "seconds", .type = LP_REAL, .decimals = 3, .unit = LP_UNIT_SECONDS});
    lp_table_add_column(table, (lp_column){.name = "members", .type = LP_INTEGER});
    lp_table_add_column(table, (lp_column){.name = "label", .type = LP_TEXT});
    lp_cell labels[LP_MOST_LANES] = {0};
    for (unsigned i = 0; i < table->rows->len; i++) {
        lp_cell *row = table->rows->pdata[i];
        unsigned lane = (unsigned)row[1].number, first = lane * l->each;
        unsigned count = MIN(l->each, l->members->len - first);
        double end = row[0].number + step;
        row[0].number = fmax(row[0].number, stretch.from);
        row[at] =
            lp_number((stretch.to > row[0].number ? fmin(end, stretch.to) : end) - row[0].number);
        row[at + 1] = lp_number(count);
        if (!labels[lane].text)
            labels[lane] = label_of(l, first, first + count - 1);
        row[at + 2] = labels[lane];
    }
}

lp_table *lp_tabulate_steps(const lp_question *question, GError **error)
{
    const lp_profile *profile = question->profile;
    uint64_t interval_ns = question->step_ns;
    lp_stretch stretch = lp_asked_stretch(question);
    double length_ns = 1e9 * (stretch.to - stretch.from);
    if (interval_ns && length_ns / (double)interval_ns > LP_MOST_STEPS) {
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_USAGE,
                    "a timeline has at most %d steps; lengthen --interval, or give --from and --to",
                    LP_MOST_STEPS);
        return NULL;
    }
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    lanes l = {profile->ranks->len ? lp_key_find("rank", NULL) : NULL, places, members, 1, TRUE};
    list_members(&l, profile);
    const lp_key lane = {"lane", LP_KEY_NUMBER, l.rank ? LP_NEEDS_RANK : LP_NEEDS_THREAD, lane_of,
                         NULL};
    g_autoptr(GPtrArray) keys = lp_keys_expand("time,activity", NULL);
    g_ptr_array_insert(keys, 1, (void *)&lane);
    g_autoptr(lp_filter) filter = lp_filter_parse(NULL, NULL);
    lp_group_options options = {.keys = keys,
                                .filter = filter,
                                .interval_ns = interval_ns ? interval_ns
                                                           : choose_step_ns(profile, &l, length_ns),
                                .context = &l};
    g_autoptr(lp_grouping) grouping = lp_group_samples(question, &options, error);
    if (!grouping)
        return NULL;
    for (unsigned i = grouping->groups->len; i-- > 0;)
        if (lp_cell_is_empty(((lp_group *)grouping->groups->pdata[i])->cells[1]))
            g_ptr_array_remove_index_fast(grouping->groups, i);
    lp_table *table = lp_tabulate(profile, keys, grouping);
    for (unsigned i = keys->len; i-- > 0;)
        lp_table_sort(table, i, FALSE);
    describe_rows(table, &l, stretch, (double)options.interval_ns / 1e9);
    return table;
}
