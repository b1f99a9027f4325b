#include "analysis/parts/periods.h"

#include "analysis/base/error.h"

#include <inttypes.h>
#include <unistd.h>

char *lp_split_periods(const char *name, lp_period_range *range)
{
    *range = (lp_period_range){.last = G_MAXUINT64};
    const char *at = strrchr(name, '@');
    if (!at || g_file_test(name, G_FILE_TEST_EXISTS) ||
        !g_regex_match_simple("^@(last|[0-9]+(-[0-9]*)?)$", at, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return g_strdup(name);
    char *dash;
    range->is_given = TRUE;
    range->is_last = !g_ascii_isdigit(at[1]);
    range->first = g_ascii_strtoull(at + 1, &dash, 10);
    range->last = *dash != '-' ? range->first
                  : dash[1]    ? g_ascii_strtoull(dash + 1, NULL, 10)
                               : G_MAXUINT64;
    return g_strndup(name, at - name);
}

static int compare_parts(const void *left, const void *right)
{
    const lp_run_record *a = (*(lp_part *const *)left)->run, *b = (*(lp_part *const *)right)->run;
    if (a->rank_from_1 != b->rank_from_1)
        return a->rank_from_1 < b->rank_from_1 ? -1 : 1;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    return (a->period > b->period) - (a->period < b->period);
}

static gboolean choose(const GPtrArray *parts, lp_period_range *range, GPtrArray *problems,
                       GError **error)
{
    uint64_t least = G_MAXUINT64, most = 0, complete = 0;
    gboolean any = FALSE;
    for (unsigned i = 0; i < parts->len; i++) {
        const lp_part *part = parts->pdata[i];
        least = MIN(least, part->run->period);
        most = MAX(most, part->run->period);
        complete = MAX(complete, part->end ? part->run->period : 0);
        any |= part->run->period >= range->first && part->run->period <= range->last;
    }
    if (range->is_last)
        range->first = range->last = complete ? complete : most;
    if (!most)
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "this recording has no periods; --rotate makes them");
    else if (!any && !range->is_last)
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "this recording has only the periods %" PRIu64 " to %" PRIu64, least, most);
    else if (range->first < least || (range->last > most && range->last < G_MAXUINT64))
        g_ptr_array_add(
            problems, g_strdup_printf("part of the range, since there are only the periods %" PRIu64
                                      " to %" PRIu64,
                                      least, most));
    return most && (any || range->is_last);
}

void lp_hold_periods(GPtrArray *parts)
{
    enum { MOST_HELD = 256 };
    uint64_t least = G_MAXUINT64, most = 0;
    for (unsigned i = 0; i < parts->len; i++) {
        least = MIN(least, ((const lp_part *)parts->pdata[i])->run->period);
        most = MAX(most, ((const lp_part *)parts->pdata[i])->run->period);
    }
    /* If there are too many, those that go first: each recorder's oldest, and its open one. */
    uint64_t left = MIN(MOST_HELD, sysconf(_SC_OPEN_MAX) / 4);
    uint64_t oldest = left * (most - least + 1) / MAX(parts->len, 1);
    for (unsigned i = parts->len; i-- > 0 && left;) {
        lp_part *part = parts->pdata[i];
        if (!part->run->period || (part->end && part->run->period - least >= oldest))
            continue;
        left--;
        if (!lp_part_hold(part))
            lp_part_close(g_ptr_array_remove_index(parts, i));
    }
}

gboolean lp_join_periods(GPtrArray *parts, lp_period_range range, GPtrArray *problems,
                         GError **error)
{
    gboolean fine = !range.is_given || parts->len == 0 || choose(parts, &range, problems, error);
    if (parts->len && ((const lp_part *)parts->pdata[0])->run->period)
        g_ptr_array_sort(parts, compare_parts);
    unsigned kept = 0;
    for (unsigned i = 0; i < parts->len; i++) {
        g_autoptr(lp_part) part = parts->pdata[i];
        lp_part *before = kept ? parts->pdata[kept - 1] : NULL;
        const lp_run_record *run = part->run;
        if (!fine || run->period < range.first || run->period > range.last)
            continue;
        if (before && run->period > before->last_period && run->start_ns == before->run->start_ns &&
            run->rank_from_1 == before->run->rank_from_1)
            lp_part_join(before, part);
        else
            parts->pdata[kept++] = g_steal_pointer(&part);
    }
    g_ptr_array_set_size(parts, (int)kept);
    return fine;
}
