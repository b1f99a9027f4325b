#include "analysis/findings/late_ranks.h"

#include "analysis/model/roster.h"
#include "analysis/views/time_text.h"
#include "analysis/waits/waits.h"

/* Of all ranks' time. Ranks never run quite evenly. */
#define LEAST_PERCENT 5

/* A rank is named if it causes this share of what the latest one does. */
#define LEAST_SHARE_OF_LATEST 0.25

typedef struct {
    lp_code *code;         /* of a line; NULL for a call, and where there were no samples */
    const lp_delay *delay; /* any one of them */
    double ns;
} delay_sum;

/* The waiting that one function has caused. */
typedef struct {
    const char *function; /* NULL where there were no samples */
    double ns;
    GHashTable *lines; /* a line's number -> delay_sum */
    GHashTable *calls; /* the offset of a call -> delay_sum */
    GHashTable *ranks; /* a rank's number -> its nanoseconds, as a double */
} cause;

static void free_cause(void *data)
{
    cause *c = data;
    g_hash_table_unref(c->lines);
    g_hash_table_unref(c->calls);
    g_hash_table_unref(c->ranks);
    g_free(c);
}

static void *zeroed_value(GHashTable *table, uint64_t key, size_t size_bytes)
{
    void *value = g_hash_table_lookup(table, GSIZE_TO_POINTER(key));
    if (!value)
        g_hash_table_insert(table, GSIZE_TO_POINTER(key), value = g_malloc0(size_bytes));
    return value;
}

static const lp_spot *own_place(lp_code *code, uint64_t offset)
{
    const lp_spot *spot = lp_code_place(code, offset);
    for (unsigned depth = 1; spot->in_library_header && spot->is_inlined; depth++)
        spot = lp_code_outer_place(code, offset, depth);
    return spot;
}

static cause *cause_named(GPtrArray *causes, const char *function)
{
    for (unsigned i = 0; i < causes->len; i++)
        if (((cause *)causes->pdata[i])->function == function)
            return causes->pdata[i];

    cause *c = g_new(cause, 1);
    *c = (cause){function, 0, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                 g_hash_table_new_full(NULL, NULL, NULL, g_free),
                 g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_ptr_array_add(causes, c);
    return c;
}

static void add_delays(GPtrArray *causes, const lp_profile *profile, const lp_part *part)
{
    const GArray *delays = lp_delays_in(profile->waits, part);
    g_autoptr(GHashTable) codes = g_hash_table_new(NULL, NULL);

    for (unsigned i = 0; delays && i < delays->len; i++) {
        const lp_delay *delay = &g_array_index(delays, lp_delay, i);
        uint64_t rank_from_1 = lp_thread_rank_from_1(part, delay->thread);
        if (!rank_from_1 || rank_from_1 > INT32_MAX)
            continue;

        lp_code *code = NULL;
        if (delay->has_place)
            code = lp_codes_of_id(profile->codes, part->records, delay->module, codes);
        const lp_spot *spot = code ? own_place(code, delay->offset) : NULL;
        cause *c = cause_named(causes, spot ? spot->function.text : NULL);
        c->ns += delay->caused_ns;
        *(double *)zeroed_value(c->ranks, rank_from_1 - 1, sizeof(double)) += delay->caused_ns;

        uint64_t number = spot ? lp_whole(spot->line.number) : 0;
        delay_sum *line = zeroed_value(c->lines, number, sizeof *line);
        *line = (delay_sum){code, delay, line->ns + delay->caused_ns};

        delay_sum *call = zeroed_value(c->calls, delay->call.offset, sizeof *call);
        *call = (delay_sum){NULL, delay, call->ns + delay->caused_ns};
    }
}

static delay_sum longest_of(GHashTable *sums)
{
    delay_sum longest = {0};
    GHashTableIter all;
    g_hash_table_iter_init(&all, sums);
    for (void *sum; g_hash_table_iter_next(&all, NULL, &sum);)
        if (((const delay_sum *)sum)->ns > longest.ns)
            longest = *(const delay_sum *)sum;
    return longest;
}

static lp_rank_set *late_ranks_of(const cause *c)
{
    double most_ns = 0;
    GHashTableIter ranks;
    g_hash_table_iter_init(&ranks, c->ranks);
    for (void *ns; g_hash_table_iter_next(&ranks, NULL, &ns);)
        most_ns = fmax(most_ns, *(double *)ns);

    lp_rank_set *late = hwloc_bitmap_alloc();
    g_hash_table_iter_init(&ranks, c->ranks);
    for (void *rank, *ns; g_hash_table_iter_next(&ranks, &rank, &ns);)
        if (*(double *)ns >= LEAST_SHARE_OF_LATEST * most_ns)
            hwloc_bitmap_set(late, GPOINTER_TO_UINT(rank));
    return late;
}

static char *origin_of(const cause *c)
{
    delay_sum line = longest_of(c->lines);
    if (!line.code)
        return g_strdup("outside its sampled code");

    const lp_spot *spot = own_place(line.code, line.delay->offset);
    if (line.code->is_runtime || !spot->file.text || !(spot->line.number > 0))
        return g_strdup(c->function);

    g_autofree char *base = g_path_get_basename(spot->file.text);
    return g_strdup_printf("%s:%.0f", base, spot->line.number);
}

static void place_at_call(lp_finding *finding, const lp_profile *profile, lp_held_call call)
{
    const lp_module_record *module = lp_records_find(call.part->records, LP_MODULE, &call.module);
    lp_code *code = lp_codes_get(profile->codes, module);
    const lp_spot *spot = own_place(code, call.offset);

    finding->function = finding->line_function = spot->function.text;
    finding->module = code->path.text;
    if (spot->file.text && spot->line.number > 0) {
        finding->file = spot->file.text;
        finding->line = (unsigned)spot->line.number;
    }
}

/* NULL if the call is not known. */
static lp_finding *finding_of(const lp_job_case *job, const cause *c)
{
    const lp_profile *profile = job->question->profile;
    const lp_delay *held = longest_of(c->calls).delay;
    if (!held)
        return NULL;

    lp_held_call call = held->call;
    const lp_label_record *name = lp_records_find(call.part->records, LP_LABEL, &call.mpi_call);
    g_autoptr(lp_rank_set) late = late_ranks_of(c);
    g_autofree char *ranks = lp_ranks_text(late);
    g_autofree char *origin = origin_of(c);
    g_autofree char *lost = lp_seconds_text(c->ns / 1e9 / profile->repeats);
    g_autofree char *evidence =
        g_strdup_printf("%s %s late, from %s; others wait %s in all, most of all in this %s", ranks,
                        hwloc_bitmap_weight(late) > 1 ? "arrive" : "arrives", origin, lost,
                        name && name->text ? name->text : "call");
    g_autofree char *advice =
        c->function ? g_strdup_printf("share the work at %s evenly among the ranks, or give the "
                                      "others work to do meanwhile",
                                      origin)
                    : g_strdup("record with --off-cpu and --kernel to see what holds it up");

    lp_finding *finding = lp_finding_new("late-rank", evidence, advice);
    finding->basis = LP_FROM_COUNTS;
    place_at_call(finding, profile, call);
    return finding;
}

/* The index of a finding of that rule in the function, or -1. */
static int index_of(const GPtrArray *findings, const char *rule, const char *function)
{
    for (unsigned i = 0; i < findings->len; i++) {
        const lp_finding *finding = findings->pdata[i];
        if (g_str_equal(finding->rule, rule) && finding->function == function)
            return (int)i;
    }
    return -1;
}

/* Ranks that take turns have a better cure, and those that lack a CPU have their own. */
static gboolean is_told_already(const lp_job_case *job, const GPtrArray *findings, const cause *c)
{
    if (!c->function)
        return job->is_held_up;
    return index_of(findings, "shifting-imbalance", c->function) >= 0;
}

void lp_find_late_ranks(const lp_finding_input *input, GPtrArray *findings)
{
    const lp_job_case *job = input->job;
    const lp_question *question = input->question;
    const lp_profile *profile = question->profile;
    if (!profile->waits || question->has_window || job->ranks < 2)
        return;

    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func(free_cause);
    const GPtrArray *parts = question->only_parts ? question->only_parts : profile->parts;
    for (unsigned i = 0; i < parts->len; i++)
        add_delays(causes, profile, parts->pdata[i]);

    for (unsigned i = 0; i < causes->len; i++) {
        const cause *c = causes->pdata[i];
        double percent = 100 * c->ns / 1e9 / profile->repeats / job->ranks / job->seconds;
        if (!(percent >= LEAST_PERCENT) || is_told_already(job, findings, c))
            continue;

        lp_finding *finding = finding_of(job, c);
        if (!finding)
            continue;

        /* With the late work shared out, each rank gains the mean waiting. */
        finding->percent = fmin(percent, 100);
        finding->saving_percent = c->function ? finding->percent : NAN;

        int same = c->function ? index_of(findings, "load-imbalance", c->function) : -1;
        if (same >= 0)
            g_ptr_array_remove_index(findings, (unsigned)same);
        g_ptr_array_add(findings, finding);
    }
}
