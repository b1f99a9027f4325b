#include "analysis/model/roster.h"

#include "topology/rank.h"

#include <stdlib.h>

enum { LIST_WIDTH = 40 };

static int compare_to_rank(const void *wanted, const void *rank)
{
    double a = *(const double *)wanted, b = (double)((const lp_profile_rank *)rank)->record->rank;
    return (a > b) - (a < b);
}

int lp_rank_index(const lp_profile *profile, double rank)
{
    if (isnan(rank) || profile->ranks->len == 0)
        return -1;
    const lp_profile_rank *found =
        bsearch(&rank, profile->ranks->data, profile->ranks->len, sizeof *found, compare_to_rank);
    return found ? (int)(found - lp_rank_at(profile, 0)) : -1;
}

const char *lp_rank_host(const lp_profile_rank *rank)
{
    return lp_text(rank->part->run->host ? rank->part->run->host : "?").text;
}

unsigned lp_rank_hosts(const lp_profile *profile)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < profile->ranks->len; i++)
        g_hash_table_add(hosts, (void *)lp_rank_host(lp_rank_at(profile, i)));
    return g_hash_table_size(hosts);
}

void lp_add_ranks_of(lp_rank_set *ranks, const lp_part *part)
{
    const GPtrArray *records = lp_records_all(part->records, LP_RANK);
    for (unsigned i = 0; i < records->len; i++)
        if (((const lp_rank_record *)records->pdata[i])->rank < LP_MAX_RANKS)
            hwloc_bitmap_set(ranks, ((const lp_rank_record *)records->pdata[i])->rank);
}

char *lp_ranks_text(const lp_rank_set *ranks)
{
    g_autofree char *list = lp_cpuset_text(ranks);
    int count = hwloc_bitmap_weight(ranks);
    if (strlen(list) <= LIST_WIDTH)
        return g_strdup_printf("rank%s %s", count == 1 ? "" : "s", list);
    *g_strrstr_len(list, LIST_WIDTH, ",") = '\0';
    g_autofree char *all = lp_count_text(count);
    return g_strdup_printf("ranks %s,… (%s in all)", list, all);
}

static const lp_run_record *first_run(const lp_profile *profile)
{
    return ((const lp_part *)profile->parts->pdata[0])->run;
}

/* Those of --ranks, or else all; without a size, up to the last that was seen. */
static lp_rank_set *expected_ranks(const lp_profile *profile)
{
    lp_rank_set *expected = hwloc_bitmap_alloc();
    const char *chosen = first_run(profile)->chosen_ranks;
    if (!chosen || hwloc_bitmap_list_sscanf(expected, chosen) < 0)
        hwloc_bitmap_fill(expected);
    uint64_t last = lp_rank_at(profile, profile->ranks->len - 1)->record->rank;
    hwloc_bitmap_clr_range(expected, MIN(MAX(profile->job_size, last + 1), LP_MAX_RANKS), -1);
    return expected;
}

static gboolean is_of_launcher(const lp_run_record *run)
{
    g_auto(GStrv) command = NULL;
    return !run->rank_from_1 && !run->counted_by && !run->imported_from && run->command &&
           g_shell_parse_argv(run->command, NULL, &command, NULL) &&
           lp_launcher_kind_of(command) != LP_NO_LAUNCHER;
}

#define OTHER_NODES                                                                                \
    "In front of a launcher, lastprof sees only its own node; for all nodes use: lastprof run "    \
    "--launcher \"mpirun -n %s\" -- PROGRAM"

static const char *advice_on(const lp_job_step *step)
{
    if (step->traits & LP_STEP_SPAWNED)
        return "Spawned processes are recorded only on the script's node.";
    if (step->traits & LP_STEP_FOLLOWED)
        return "If they ran, their launch was not followed, or their nodes cannot see this "
               "lastprof "
               "and the recording's folder.";
    return "To record the ranks of srun, and those on other nodes, add --follow.";
}

/* NULL if it lacks nothing. */
static char *gap_of(const lp_job_step *step)
{
    int name = (int)strcspn(step->command, " ");
    if (step->traits & LP_STEP_LAUNCHES && step->ranks == 0)
        return g_strdup_printf("all ranks of step %u (%.*s)", step->number, name, step->command);
    if (step->ranks < step->size)
        return g_strdup_printf("%u of the %u ranks of step %u", step->size - step->ranks,
                               step->size, step->number);
    return NULL;
}

static void add_gaps_of_steps(lp_notes *notes, const GPtrArray *steps)
{
    enum { MOST_NAMED = 3 };
    g_autoptr(GString) gaps = g_string_new(NULL);
    const lp_job_step *first = NULL;
    unsigned count = 0;
    for (unsigned i = 0; i < steps->len; i++) {
        g_autofree char *gap = gap_of(steps->pdata[i]);
        if (gap && count++ < MOST_NAMED)
            g_string_append_printf(gaps, "%s%s", first ? ", " : "", gap);
        if (gap && !first)
            first = steps->pdata[i];
    }

    if (count > MOST_NAMED)
        g_string_append_printf(gaps, " and ranks of %u more steps", count - MOST_NAMED);
    if (first)
        lp_note_add(notes, LP_ON_MISSING_RANKS, LP_WARNING, "%s are missing. %s", gaps->str,
                    advice_on(first));
}

static void add_remote_shells(lp_notes *notes, const GPtrArray *steps)
{
    g_autoptr(lp_rank_set) numbers = hwloc_bitmap_alloc();
    for (unsigned i = 0; i < steps->len; i++) {
        const lp_job_step *step = steps->pdata[i];
        if (step->traits & LP_STEP_USES_REMOTE_SHELL)
            hwloc_bitmap_set(numbers, step->number);
    }

    g_autofree char *list = lp_cpuset_text(numbers);
    if (!hwloc_bitmap_iszero(numbers))
        lp_note_add(notes, LP_ON_MISSING_RANKS, LP_WARNING,
                    "what ssh or the like has started elsewhere, in step%s %s, is not recorded.",
                    hwloc_bitmap_weight(numbers) > 1 ? "s" : "", list);
}

void lp_add_missing_ranks_note(lp_notes *notes, const lp_profile *profile)
{
    add_remote_shells(notes, profile->steps);

    const lp_job_step *first = profile->steps->pdata[0];
    gboolean is_of_script = profile->steps->len > 1 || profile->whole;
    gboolean began_as_launcher = !is_of_script && is_of_launcher(first_run(profile));
    if (is_of_script || first->traits & LP_STEP_FOLLOWED ||
        (!began_as_launcher && profile->ranks->len == 0)) {
        add_gaps_of_steps(notes, profile->steps);
        return;
    }

    if (profile->ranks->len == 0) {
        if (is_of_launcher(first_run(profile)))
            lp_note_add(notes, LP_ON_MISSING_RANKS, LP_WARNING,
                        "all ranks are missing. " OTHER_NODES, "N");
        return;
    }

    g_autoptr(lp_rank_set) missing = expected_ranks(profile);
    for (unsigned i = 0; i < profile->ranks->len; i++)
        hwloc_bitmap_clr(missing, (unsigned)lp_rank_at(profile, i)->record->rank);
    if (hwloc_bitmap_iszero(missing))
        return;
    g_autofree char *ranks = lp_ranks_text(missing), *count = lp_count_text(profile->ranks->len);
    g_autofree char *size = (unsigned)profile->job_size
                                ? g_strdup_printf("%u", (unsigned)profile->job_size)
                                : g_strdup("N");
    g_autofree char *advice =
        first_run(profile)->rank_from_1 ? g_strdup("") : g_strdup_printf(" " OTHER_NODES, size);
    lp_note_add(notes, LP_ON_MISSING_RANKS, LP_WARNING,
                "%s %s missing; the figures cover the %s recorded.%s", ranks,
                hwloc_bitmap_weight(missing) == 1 ? "is" : "are", count, advice);
}

void lp_add_chosen_ranks_note(lp_notes *notes, const lp_profile *profile)
{
    if (!first_run(profile)->chosen_ranks || profile->ranks->len == 0)
        return;
    g_autoptr(lp_rank_set) chosen = expected_ranks(profile);
    if (hwloc_bitmap_weight(chosen) == (int)profile->job_size)
        return;
    g_autofree char *ranks = lp_ranks_text(chosen);
    lp_note_add(notes, LP_ON_RUN, LP_REMARK, "--ranks chose %s; the figures leave out the others.",
                ranks);
}
