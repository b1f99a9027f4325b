#include "analysis/views/thread_trace.h"

/* Viewers give up at a few million events. */
#define MOST_SLOTS 1e6

void lp_timeline_free(lp_timeline *timeline)
{
    lp_calls_free(timeline->calls);
    g_clear_pointer(&timeline->threads, lp_table_free);
    g_array_unref(timeline->slices);
    g_free(timeline);
}

static int compare_slices(const void *left, const void *right)
{
    const lp_slice *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->start_seconds > b->start_seconds) - (a->start_seconds < b->start_seconds);
}

lp_timeline *lp_timeline_new(const lp_question *question, const lp_query *query, GError **error)
{
    g_autoptr(lp_timeline) timeline = g_new(lp_timeline, 1);
    lp_query asked = *query;
    asked.by = "rank,thread";
    *timeline = (lp_timeline){lp_calls_new(FALSE), lp_query_run(question, &asked, error),
                              g_array_new(FALSE, FALSE, sizeof(lp_slice)), 0};
    const lp_table *threads = timeline->threads;
    if (!threads)
        return NULL;
    const lp_profile_event *first = lp_profile_first(question->profile);
    g_autoptr(GHashTable) rows =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    size_t key_bytes = lp_table_find(threads, "percent") * sizeof(lp_cell);
    double seconds = 0, weight = 0;
    for (unsigned row = 0; row < threads->rows->len; row++) {
        g_hash_table_insert(rows, g_bytes_new_static(threads->rows->pdata[row], key_bytes),
                            GUINT_TO_POINTER(row));
        seconds += lp_table_get(threads, row, "seconds_est").number;
        weight += lp_table_get(threads, row, first->column).number;
    }
    if (isnan(seconds)) {
        g_set_error(
            error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
            "a trace needs CPU time, which %s does not give; record with cycles or cpu-clock first",
            first->column);
        return NULL;
    }
    asked.by = "time,rank,thread";
    asked.interval_ns =
        asked.interval_ns ? asked.interval_ns : lp_whole(fmax(1e6, 1e9 * seconds / MOST_SLOTS));
    timeline->slot_seconds = (double)asked.interval_ns / 1e9;
    g_autoptr(lp_grouping) grouping =
        lp_query_group(question, &asked, &lp_call_key, timeline->calls, error);
    for (unsigned i = 0; grouping && i < grouping->groups->len; i++) {
        const lp_group *group = grouping->groups->pdata[i];
        g_autoptr(GBytes) key = g_bytes_new_static(group->cells + 2, key_bytes);
        lp_slice slice = {GPOINTER_TO_UINT(g_hash_table_lookup(rows, key)),
                          lp_calls_all(timeline->calls)->pdata[(unsigned)group->cells[0].number],
                          group->cells[1].number,
                          group->tallies[first->index].weight * seconds / weight};
        if (slice.seconds > 0)
            g_array_append_val(timeline->slices, slice);
    }
    g_array_sort(timeline->slices, compare_slices);
    return grouping ? g_steal_pointer(&timeline) : NULL;
}
