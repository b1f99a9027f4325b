#include "recording/totals.h"

static void add_count(lp_count_record *count, const lp_count_record *other, gboolean is_peak,
                      uint64_t sign)
{
    if (is_peak)
        count->value = MAX(count->value, other->value);
    else
        count->value += sign * other->value;
    count->running_ns += sign * other->running_ns;
    count->task_ns += sign * other->task_ns;
    count->throttled_ns += sign * other->throttled_ns;
    count->lost += sign * other->lost;
    count->unsampled += sign * other->unsampled;
    count->threads += sign * other->threads;
}

static void add_progress(lp_progress_record *progress, const lp_progress_record *other,
                         uint64_t sign)
{
    progress->task_ns += sign * other->task_ns;
    progress->watched_ns += sign * other->watched_ns;
    progress->lost += sign * other->lost;
    progress->paused_ns += sign * other->paused_ns;
    progress->paused_user_ns += sign * other->paused_user_ns;
    progress->paused_system_ns += sign * other->paused_system_ns;
    progress->measured_ns += sign * other->measured_ns;
    progress->system_ns += sign * other->system_ns;
    progress->queued_ns += sign * other->queued_ns;

    /* These can fall. */
    progress->seen_ns = MAX((int64_t)(progress->seen_ns + sign * other->seen_ns), 0);
    progress->idle_ns = MAX((int64_t)(progress->idle_ns + sign * other->idle_ns), 0);
}

void lp_totals_add(lp_record_kind kind, void *record, const lp_records *others, int sign)
{
    gboolean has_totals = kind == LP_COUNT || kind == LP_PROGRESS || kind == LP_END;
    const void *other = has_totals ? lp_records_find(others, kind, record) : NULL;
    if (other && kind == LP_COUNT) {
        const lp_event_record *event = lp_records_find(others, LP_EVENT, record);
        add_count(record, other, event && g_strcmp0(event->aggregation, "max") == 0, sign);
    } else if (other && kind == LP_PROGRESS) {
        add_progress(record, other, sign);
    } else if (other) {
        lp_end_record *end = record;
        const lp_end_record *before = other;
        /* The times come from /proc while the program runs, which rounds them otherwise. */
        end->user_ns = MAX((int64_t)(end->user_ns + sign * before->user_ns), 0);
        end->system_ns = MAX((int64_t)(end->system_ns + sign * before->system_ns), 0);
    }
}
