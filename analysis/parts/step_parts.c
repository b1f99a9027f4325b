#include "analysis/parts/step_parts.h"

static void copy_kind(lp_records *to, const lp_records *from, lp_record_kind kind)
{
    const GPtrArray *all = lp_records_all(from, kind);
    for (unsigned i = 0; i < all->len; i++)
        lp_records_put(to, kind, all->pdata[i]);
}

static lp_part *copy_of(const lp_part *part)
{
    lp_records *records = lp_records_new();
    for (lp_record_kind kind = LP_CHUNK; kind < LP_RECORD_KINDS; kind++)
        if (kind != LP_LAUNCH)
            copy_kind(records, part->records, kind);
    return lp_part_view(part, records);
}

static gboolean is_of_whole_script(lp_record_kind kind)
{
    return kind == LP_RUN || kind == LP_THREAD || kind == LP_RANK || kind == LP_PROGRESS ||
           kind == LP_END || kind == LP_USAGE || kind == LP_STEP || kind == LP_STEP_RANK;
}

static void describe_run(lp_records *records, const lp_job_step *step, const lp_step_slice *slice)
{
    lp_run_record run = *slice->part->run;
    uint64_t before_ns = slice->from_ns - run.start_ns;
    uint64_t limit_ns = run.delay_ns + run.duration_ns;
    run.command = step->command;
    run.start_ns = slice->from_ns;
    run.from_ns = 0;
    run.delay_ns -= MIN(run.delay_ns, before_ns);
    if (run.duration_ns)
        run.duration_ns = MAX(limit_ns - MIN(limit_ns, before_ns) - run.delay_ns, 1);
    lp_records_put(records, LP_RUN, &run);

    /* Only the shell has seen the command's status and CPU time. */
    if (slice->has_ended)
        lp_records_put(
            records, LP_END,
            &(lp_end_record){.time_ns = slice->from_ns + slice->length_ns, .lacks_status = TRUE});

    const lp_progress_record *whole = lp_records_find(slice->part->records, LP_PROGRESS, NULL);
    if (whole)
        lp_records_put(records, LP_PROGRESS,
                       &(lp_progress_record){.lost = whole->lost, .repeats = whole->repeats});
}

static void add_to_counts(const lp_sample *samples, size_t count, void *data)
{
    const lp_records *records = data;
    for (const lp_sample *sample = samples; sample < samples + count; sample++) {
        const lp_cpu_record *cpu = lp_records_find(records, LP_CPU, &sample->cpu);
        lp_count_record key = {.event = sample->event, .core_kind = cpu ? cpu->core_kind : 0};
        lp_count_record *total = (void *)lp_records_find(records, LP_COUNT, &key);
        const lp_event_record *event = lp_records_find(records, LP_EVENT, &sample->event);
        if (!total || !event)
            continue;

        if (g_strcmp0(event->aggregation, "max") == 0)
            total->value = MAX(total->value, sample->weight);
        else
            total->value += sample->weight * (1 + sample->copies);
    }
}

/* The counters ran for the whole script, so a step's totals are those of its samples. Their times
 * stay, to scale for multiplexing. */
static void recount(lp_part *part)
{
    const GPtrArray *counts = lp_records_all(part->records, LP_COUNT);
    for (unsigned i = 0; i < counts->len; i++)
        ((lp_count_record *)counts->pdata[i])->value = 0;
    if (lp_records_all(part->records, LP_THREAD)->len)
        lp_part_visit(part, add_to_counts, part->records, NULL);
}

static lp_part *part_of_slice(const lp_job_step *step, const lp_step_slice *slice)
{
    const lp_records *whole = slice->part->records;
    lp_records *records = lp_records_new();
    for (lp_record_kind kind = LP_CHUNK; kind < LP_RECORD_KINDS; kind++)
        if (!is_of_whole_script(kind))
            copy_kind(records, whole, kind);
    describe_run(records, step, slice);

    const GPtrArray *threads = lp_records_all(whole, LP_THREAD);
    for (unsigned i = 0; i < threads->len; i++) {
        const lp_thread_record *thread = threads->pdata[i];
        if (thread->step != step->number)
            continue;

        lp_records_put(records, LP_THREAD, thread);
        const lp_usage_record *usage = lp_records_find(whole, LP_USAGE, &thread->id);
        if (usage)
            lp_records_put(records, LP_USAGE, usage);
    }
    for (unsigned i = 0; i < slice->ranks->len; i++)
        lp_records_put(records, LP_RANK, slice->ranks->pdata[i]);

    lp_part *part = lp_part_view(slice->part, records);
    part->whole = slice->part;
    part->step = step->number;
    part->last_ns = slice->from_ns + slice->length_ns;
    recount(part);
    return part;
}

GPtrArray *lp_parts_of_step(const lp_job_step *step)
{
    GPtrArray *parts = g_ptr_array_new();
    for (unsigned i = 0; i < step->parts->len; i++)
        g_ptr_array_add(parts, copy_of(step->parts->pdata[i]));

    /* If all ranks have recorders of their own, the rest is only the launcher. */
    for (unsigned i = 0; i < step->slices->len; i++) {
        const lp_step_slice *slice = step->slices->pdata[i];
        if (slice->ranks->len || step->parts->len == 0)
            g_ptr_array_add(parts, part_of_slice(step, slice));
    }
    return parts;
}
