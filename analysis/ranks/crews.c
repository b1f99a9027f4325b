#include "analysis/ranks/crews.h"

#include "analysis/model/roster.h"
#include "analysis/query/query.h"

enum { PARTS_AT_A_TIME = 64 };

/* The cells of a group. Those before THREAD tell the crew. */
enum { RANK, PROCESS, REGION, TEAM, THREAD, THREADING, OWN_KEYS };

GStrv lp_conditions_with(char *const *where, const char *condition)
{
    GPtrArray *all = g_ptr_array_new();
    for (; where && *where; where++)
        g_ptr_array_add(all, g_strdup(*where));

    g_ptr_array_add(all, g_strdup(condition));
    g_ptr_array_add(all, NULL);
    return (GStrv)g_ptr_array_free(all, FALSE);
}

static lp_cell region_number_of(const lp_site *site)
{
    return lp_number(lp_phase_region(site->fields->weight));
}

static lp_cell threading_number_of(const lp_site *site)
{
    return lp_number(lp_phase_threading(site->fields->weight));
}

static lp_cell team_size_of(const lp_site *site)
{
    const lp_omp_teams *teams = lp_omp_teams_of(site->question->profile);
    const lp_omp_team *team = lp_omp_team_of(teams, site->part, site->fields->thread);
    return lp_number(team && team->is_steady ? team->threads : 0);
}

static GPtrArray *all_keys(const GPtrArray *keys)
{
    static const lp_key region = {"region", LP_KEY_NUMBER, LP_NEEDS_PHASE, region_number_of, NULL};
    static const lp_key team = {"team", LP_KEY_NUMBER, LP_NEEDS_THREAD, team_size_of, NULL};
    static const lp_key threading = {"threading", LP_KEY_NUMBER, LP_NEEDS_PHASE,
                                     threading_number_of, NULL};
    const lp_key *own[OWN_KEYS] = {[RANK] = lp_key_find("rank", NULL),
                                   [PROCESS] = lp_key_find("process", NULL),
                                   [REGION] = &region,
                                   [TEAM] = &team,
                                   [THREAD] = lp_key_find("thread", NULL),
                                   [THREADING] = &threading};

    GPtrArray *all = g_ptr_array_new();
    for (unsigned i = 0; i < OWN_KEYS; i++)
        g_ptr_array_add(all, (void *)own[i]);
    for (unsigned i = 0; keys && i < keys->len; i++)
        g_ptr_array_add(all, keys->pdata[i]);
    return all;
}

static int compare_cells(const lp_group *a, const lp_group *b, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        double left = fmax(a->cells[i].number, -1), right = fmax(b->cells[i].number, -1);
        if (left != right)
            return left < right ? -1 : 1;
    }
    return 0;
}

static int by_crew_and_thread(const void *left, const void *right)
{
    return compare_cells(*(lp_group *const *)left, *(lp_group *const *)right, THREAD + 1);
}

static void visit_crew(const lp_profile *profile, lp_group *const *groups, unsigned count,
                       lp_crew_visitor *visit, void *data)
{
    const lp_cell *cells = groups[0]->cells;
    int rank_index = profile->ranks->len ? lp_rank_index(profile, cells[RANK].number) : 0;
    if (rank_index < 0)
        return;

    g_autofree lp_crew_stint *stints = g_new(lp_crew_stint, count);
    for (unsigned i = 0; i < count; i++) {
        const lp_tally *tally = &groups[i]->tallies[lp_profile_first(profile)->index];
        stints[i] = (lp_crew_stint){.thread = (unsigned)lp_whole(groups[i]->cells[THREAD].number),
                                    .threading = (lp_threading)groups[i]->cells[THREADING].number,
                                    .amount = tally->weight / MAX(profile->repeats, 1),
                                    .samples = tally->samples,
                                    .cells = groups[i]->cells + OWN_KEYS};
    }

    lp_crew crew = {.rank_index = (unsigned)rank_index,
                    .threads = (unsigned)cells[TEAM].number,
                    .stints = stints,
                    .count = count};
    if (cells[REGION].number != LP_NO_REGION)
        crew.region = lp_roles_region(lp_omp_teams_roles(lp_omp_teams_of(profile)),
                                      (unsigned)cells[REGION].number);
    visit(&crew, data);
}

static void visit_grouping(const lp_profile *profile, GPtrArray *all, lp_crew_visitor *visit,
                           void *data)
{
    g_ptr_array_sort(all, by_crew_and_thread);
    lp_group *const *groups = (lp_group *const *)all->pdata;

    for (unsigned from = 0, to = 0; from < all->len; from = to) {
        while (to < all->len && compare_cells(groups[from], groups[to], THREAD) == 0)
            to++;
        visit_crew(profile, groups + from, to - from, visit, data);
    }
}

gboolean lp_visit_crews(const lp_question *question, char *const *where, const GPtrArray *keys,
                        lp_crew_visitor *visit, void *data, GError **error)
{
    g_auto(GStrv) conditions = lp_conditions_with(where, "activity=compute");
    const lp_query query = {.where = conditions, .self_only = TRUE, .in_own_code = TRUE};
    g_autoptr(GPtrArray) by = all_keys(keys);
    const GPtrArray *parts = question->only_parts ? question->only_parts : question->profile->parts;

    for (unsigned next = 0; next < parts->len;) {
        g_autoptr(GPtrArray) some = g_ptr_array_new();
        while (next < parts->len && some->len < PARTS_AT_A_TIME)
            g_ptr_array_add(some, parts->pdata[next++]);

        lp_question narrow = *question;
        narrow.only_parts = some;
        g_autoptr(lp_grouping) grouping = lp_query_group_by(&narrow, &query, by, NULL, error);
        if (!grouping)
            return FALSE;
        visit_grouping(question->profile, grouping->groups, visit, data);
    }
    return TRUE;
}
