#include "analysis/parts/steps.h"

#include "analysis/base/table.h"

/* A serial step makes a script of a recording from this length, and this share of the longest. */
#define LEAST_SECONDS 0.1
#define LEAST_SHARE 0.05

/* How soon after each other a shell starts the commands of a pipeline. */
#define PIPELINE_NS 50000000

/* Commands that are joined by pipes, or just one. */
typedef struct {
    GPtrArray *records; /* of lp_step_record */
    uint64_t from_ns, to_ns, traits, count;
    gboolean has_ended;
} pipeline;

/* What the file of a script's recorder has told. */
typedef struct {
    lp_part *part;
    GPtrArray *steps;    /* of the whole recording */
    GHashTable *numbers; /* a record's ID -> its step's number */
    GHashTable *brief;   /* the interned programs of a brief pipeline -> its step */
    unsigned steps_seen;
} script;

static void free_slice(void *data)
{
    lp_step_slice *slice = data;
    g_ptr_array_unref(slice->ranks);
    g_free(slice);
}

static void free_step(void *data)
{
    lp_job_step *step = data;
    g_ptr_array_unref(step->slices);
    g_ptr_array_unref(step->parts);
    g_free(step);
}

static lp_job_step *add_step(GPtrArray *steps, const char *command)
{
    lp_job_step *step = g_new(lp_job_step, 1);
    *step = (lp_job_step){.number = steps->len + 1,
                          .command = lp_text(command ? command : "").text,
                          .count = 1,
                          .slices = g_ptr_array_new_with_free_func(free_slice),
                          .parts = g_ptr_array_new()};
    g_ptr_array_add(steps, step);
    return step;
}

static uint64_t end_of_part(const lp_part *part)
{
    return part->end ? part->end->time_ns : part->last_ns;
}

static uint64_t end_of(const lp_part *part, const lp_step_record *record)
{
    return MAX(record->to_ns ? record->to_ns : end_of_part(part), record->from_ns);
}

static int by_start(const void *left, const void *right)
{
    const lp_step_record *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->from_ns > b->from_ns) - (a->from_ns < b->from_ns);
}

/* Of a command that ended before its streams were seen, only the times can tell. */
static gboolean feeds(const lp_part *part, const lp_step_record *a, const lp_step_record *b)
{
    if (a->output == LP_STREAM_NO_PIPE || b->input == LP_STREAM_NO_PIPE)
        return FALSE;
    if (a->output != LP_STREAM_UNSEEN && b->input != LP_STREAM_UNSEEN)
        return a->output == b->input;

    gboolean overlap = b->from_ns < end_of(part, a);
    return overlap && b->from_ns < a->from_ns + PIPELINE_NS;
}

static gboolean continues(const lp_part *part, const pipeline *p, const lp_step_record *next)
{
    gboolean both_launch = (p->traits & next->traits & LP_STEP_LAUNCHES) != 0;
    return !both_launch && feeds(part, p->records->pdata[p->records->len - 1], next);
}

/* Takes the records from `*at` on. */
static pipeline next_pipeline(const lp_part *part, const GPtrArray *records, unsigned *at)
{
    const lp_step_record *first = records->pdata[*at];
    pipeline p = {g_ptr_array_new(), first->from_ns, 0, 0, first->count, TRUE};
    do {
        const lp_step_record *record = records->pdata[(*at)++];
        g_ptr_array_add(p.records, (void *)record);
        p.to_ns = MAX(p.to_ns, end_of(part, record));
        p.traits |= record->traits;
        p.has_ended &= record->to_ns || part->end;
    } while (*at < records->len && continues(part, &p, records->pdata[*at]));

    p.from_ns = MAX(p.from_ns, part->run->start_ns + part->run->from_ns);
    p.to_ns = MAX(p.to_ns, p.from_ns);
    return p;
}

static const char *text_of(const pipeline *p, gboolean with_arguments)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < p->records->len; i++) {
        const lp_step_record *record = p->records->pdata[i];
        const char *words = with_arguments && record->command ? record->command : record->program;
        g_string_append_printf(text, "%s%s", i ? " | " : "", words ? words : "");
    }
    return lp_text(text->str).text;
}

/* The runs of a repeated script share their steps by position. */
static lp_job_step *begin_step(script *s, const pipeline *p)
{
    if (s->steps_seen == s->steps->len)
        add_step(s->steps, text_of(p, TRUE));

    lp_job_step *step = s->steps->pdata[s->steps_seen++];
    lp_step_slice *slice = g_new(lp_step_slice, 1);
    *slice = (lp_step_slice){s->part, p->from_ns, 0, TRUE, g_ptr_array_new()};
    g_ptr_array_add(step->slices, slice);
    step->count = 0;
    return step;
}

static lp_step_slice *last_slice(const lp_job_step *step)
{
    return step->slices->pdata[step->slices->len - 1];
}

static void add_pipeline(script *s, const pipeline *p)
{
    gboolean launches = (p->traits & LP_STEP_LAUNCHES) != 0;
    gboolean is_brief = !launches && (p->to_ns - p->from_ns) / p->count < LP_BRIEF_STEP_NS;
    if (launches)
        g_hash_table_remove_all(s->brief);

    const char *programs = text_of(p, FALSE);
    lp_job_step *step = is_brief ? g_hash_table_lookup(s->brief, programs) : NULL;
    if (!step)
        step = begin_step(s, p);
    if (is_brief)
        g_hash_table_insert(s->brief, (void *)programs, step);

    step->count += (unsigned)p->count;
    step->traits |= p->traits;
    if (step->count > 1)
        step->command = programs;
    last_slice(step)->length_ns += p->to_ns - p->from_ns;
    last_slice(step)->has_ended &= p->has_ended;

    for (unsigned i = 0; i < p->records->len; i++) {
        const lp_step_record *record = p->records->pdata[i];
        g_hash_table_insert(s->numbers, GSIZE_TO_POINTER(record->id), step);
    }
}

static GPtrArray *records_in_order(const lp_part *part)
{
    const GPtrArray *all = lp_records_all(part->records, LP_STEP);
    GPtrArray *records = g_ptr_array_new();
    for (unsigned i = 0; i < all->len; i++) {
        const lp_step_record *record = all->pdata[i];
        gboolean is_of_earlier_period =
            record->to_ns && record->to_ns < part->run->start_ns + part->run->from_ns;
        if (record->count && !is_of_earlier_period)
            g_ptr_array_add(records, (void *)record);
    }
    g_ptr_array_sort(records, by_start);
    return records;
}

static lp_job_step *step_of(const script *s, uint64_t id)
{
    return g_hash_table_lookup(s->numbers, GSIZE_TO_POINTER(id));
}

static void number_threads_and_ranks(const script *s)
{
    const GPtrArray *threads = lp_records_all(s->part->records, LP_THREAD);
    for (unsigned i = 0; i < threads->len; i++) {
        lp_thread_record *thread = threads->pdata[i];
        const lp_job_step *step = step_of(s, thread->step);
        thread->step = step ? step->number : 0;
    }

    const GPtrArray *ranks = lp_records_all(s->part->records, LP_STEP_RANK);
    for (unsigned i = 0; i < ranks->len; i++) {
        lp_step_rank_record *found = ranks->pdata[i];
        if (step_of(s, found->step))
            g_ptr_array_add(last_slice(step_of(s, found->step))->ranks, &found->rank);
    }
}

/* A launcher may be a script, and then the process that was followed is a child of the step's. */
static const lp_step_record *record_of_launch(const script *s, const lp_launch_record *launch)
{
    const GPtrArray *records = lp_records_all(s->part->records, LP_STEP);
    const lp_step_record *latest = NULL;
    for (unsigned i = 0; i < records->len; i++) {
        const lp_step_record *record = records->pdata[i];
        gboolean was_running = record->from_ns <= launch->time_ns &&
                               (!record->to_ns || launch->time_ns <= record->to_ns);
        if (!was_running || !(record->traits & LP_STEP_LAUNCHES) || !step_of(s, record->id))
            continue;
        if (record->pid == launch->pid)
            return record;
        if (!(record->traits & LP_STEP_FOLLOWED) && (!latest || record->from_ns > latest->from_ns))
            latest = record;
    }
    return latest;
}

static double calendar_start_ns(const lp_part *part)
{
    const lp_chunk_record *chunk = lp_records_find(part->records, LP_CHUNK, NULL);
    return (double)chunk->realtime_ns - (double)(chunk->monotonic_ns - part->run->start_ns);
}

/* By the hosts' calendar clocks, as far as that puts the rank within its step. */
static uint64_t lead_of(const lp_part *rank, const lp_step_slice *slice)
{
    double earliest = (double)(slice->from_ns - slice->part->run->start_ns);
    double spare = (double)slice->length_ns - (double)(end_of_part(rank) - rank->run->start_ns);
    double lead = calendar_start_ns(rank) - calendar_start_ns(slice->part);
    return lp_whole(CLAMP(lead, earliest, earliest + fmax(spare, 0)));
}

static const lp_launch_record *launch_of(const lp_part *part)
{
    return lp_records_find(part->records, LP_LAUNCH, NULL);
}

/* A launch that the script's file lacks, because that was cut short, is a step all the same. */
static void add_followed_parts(const script *s, const GPtrArray *parts)
{
    g_autoptr(GHashTable) by_launch = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < parts->len; i++) {
        lp_part *part = parts->pdata[i];
        const lp_launch_record *launch = launch_of(part);
        if (!launch)
            continue;

        lp_job_step *step = g_hash_table_lookup(by_launch, GSIZE_TO_POINTER(launch->number));
        if (!step) {
            const lp_step_record *record = s->part ? record_of_launch(s, launch) : NULL;
            step = record ? step_of(s, record->id) : add_step(s->steps, part->run->command);
            g_hash_table_insert(by_launch, GSIZE_TO_POINTER(launch->number), step);
        }

        g_ptr_array_add(step->parts, part);
        step->traits |= LP_STEP_LAUNCHES | LP_STEP_FOLLOWED;
        part->step = step->number;
        part->lead_ns = step->slices->len ? lead_of(part, last_slice(step)) : 0;
    }
}

static void count_ranks(lp_job_step *step, GHashTable *seen, const GPtrArray *ranks)
{
    for (unsigned i = 0; i < ranks->len; i++) {
        const lp_rank_record *rank = ranks->pdata[i];
        step->ranks += g_hash_table_add(seen, GSIZE_TO_POINTER(rank->rank));
        step->size = MAX(step->size, (unsigned)CLAMP(rank->size, 0, G_MAXINT));
    }
}

static void add_up(lp_job_step *step)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < step->slices->len; i++) {
        const lp_step_slice *slice = step->slices->pdata[i];
        step->seconds += (double)slice->length_ns / 1e9 / step->slices->len;
        count_ranks(step, seen, slice->ranks);
    }

    for (unsigned i = 0; i < step->parts->len; i++) {
        const lp_part *part = step->parts->pdata[i];
        uint64_t length_ns = end_of_part(part) - part->run->start_ns - part->run->from_ns;
        step->seconds = fmax(step->seconds, (double)length_ns / 1e9);
        count_ranks(step, seen, lp_records_all(part->records, LP_RANK));
    }
}

static void read_script(script *s, lp_part *part)
{
    s->part = part;
    s->steps_seen = 0;
    g_hash_table_remove_all(s->numbers);
    g_hash_table_remove_all(s->brief);

    g_autoptr(GPtrArray) records = records_in_order(part);
    for (unsigned at = 0; at < records->len;) {
        pipeline p = next_pipeline(part, records, &at);
        add_pipeline(s, &p);
        g_ptr_array_unref(p.records);
    }
    number_threads_and_ranks(s);
}

GPtrArray *lp_steps_find(const GPtrArray *parts)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) brief = g_hash_table_new(NULL, NULL);
    script s = {NULL, g_ptr_array_new_with_free_func(free_step), numbers, brief, 0};
    for (unsigned i = 0; i < parts->len; i++) {
        lp_part *part = parts->pdata[i];
        if (!launch_of(part) && lp_records_all(part->records, LP_STEP)->len)
            read_script(&s, part);
    }
    add_followed_parts(&s, parts);

    if (s.steps->len == 0) {
        lp_job_step *only = add_step(s.steps, ((const lp_part *)parts->pdata[0])->run->command);
        for (unsigned i = 0; i < parts->len; i++)
            g_ptr_array_add(only->parts, parts->pdata[i]);
    }
    for (unsigned i = 0; s.steps->len == 1 && i < parts->len; i++)
        ((lp_part *)parts->pdata[i])->step = 1;

    for (unsigned i = 0; i < s.steps->len; i++)
        add_up(s.steps->pdata[i]);
    return s.steps;
}

/* A program that starts a launch and waits for it has only the rest of its time for itself. */
static double own_seconds(const lp_job_step *step, const lp_job_step *launch)
{
    if (!launch || !launch->slices->len || !step->slices->len)
        return step->seconds;

    const lp_step_slice *outer = last_slice(step), *inner = last_slice(launch);
    gboolean encloses = step->count == 1 && outer->from_ns <= inner->from_ns &&
                        outer->from_ns + outer->length_ns >= inner->from_ns + inner->length_ns;
    return encloses ? step->seconds - launch->seconds : step->seconds;
}

gboolean lp_steps_are_script(const GPtrArray *steps)
{
    const lp_job_step *launch = NULL;
    double longest = 0;
    for (unsigned i = 0; i < steps->len; i++) {
        const lp_job_step *step = steps->pdata[i];
        longest = fmax(longest, step->seconds);
        if (step->traits & LP_STEP_LAUNCHES && launch)
            return TRUE;
        if (step->traits & LP_STEP_LAUNCHES)
            launch = step;
    }

    unsigned notable = 0;
    for (unsigned i = 0; i < steps->len; i++) {
        const lp_job_step *step = steps->pdata[i];
        notable += step == launch ||
                   own_seconds(step, launch) >= fmax(LEAST_SECONDS, LEAST_SHARE * longest);
    }
    return notable > 1;
}
