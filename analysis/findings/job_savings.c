#include "analysis/findings/job_savings.h"

#include "analysis/query/keys.h"
#include "analysis/ranks/crews.h"
#include "analysis/views/rule_names.h"

/* Less is not worth reading the samples again. */
#define LEAST_PERCENT 0.5

typedef struct {
    lp_finding *finding;
    double amount; /* of the first event in its code */
    double *gains; /* by rank, in the same unit */
} place;

typedef struct {
    place *places;
    unsigned count;
    unsigned loop, function, module; /* the cells of a stint */
    double *critical;                /* by rank: the compute of the slowest thread of each crew */
} estimate;

static gboolean is_at(const estimate *e, const lp_crew_stint *stint, const lp_finding *finding)
{
    if (stint->cells[e->module].text != finding->module)
        return FALSE;
    if (!lp_rule_named(finding->rule).many) /* it is about the whole build */
        return TRUE;
    if (finding->loop)
        return stint->cells[e->loop].text == finding->loop;
    return !stint->cells[e->loop].text && stint->cells[e->function].text == finding->function;
}

/* The compute of the crew's slowest thread, after the cure of a finding if there is one. */
static double slowest_of(const estimate *e, const lp_crew *crew, const lp_finding *cured)
{
    double slowest = 0, own = 0;

    for (const lp_crew_stint *stint = crew->stints; stint < crew->stints + crew->count; stint++) {
        if (stint > crew->stints && stint->thread != stint[-1].thread)
            own = 0;
        gboolean gains = cured && is_at(e, stint, cured);
        own += gains ? stint->amount / cured->speedup : stint->amount;
        slowest = fmax(slowest, own);
    }
    return slowest;
}

static void add_crew(const lp_crew *crew, void *data)
{
    estimate *e = data;
    double before = slowest_of(e, crew, NULL);
    e->critical[crew->rank_index] += before;

    for (place *p = e->places; p < e->places + e->count; p++) {
        p->gains[crew->rank_index] += before - slowest_of(e, crew, p->finding);
        for (unsigned i = 0; i < crew->count; i++)
            if (is_at(e, &crew->stints[i], p->finding))
                p->amount += crew->stints[i].amount;
    }
}

static unsigned cell_named(const GPtrArray *keys, const char *name)
{
    unsigned cell = 0;
    while (!g_str_equal(((const lp_key *)keys->pdata[cell])->name, name))
        cell++;
    return cell;
}

/* With a launcher's own, as shares are. */
static double whole_amount(const lp_job_case *job)
{
    const lp_table *rows = job->figures.balance->rows;
    const char *column = lp_profile_first(job->question->profile)->column;
    double amount = 0;

    for (unsigned row = 0; row < rows->rows->len; row++)
        amount += fmax(lp_table_get(rows, row, column).number, 0);
    return amount / job->runs;
}

static void set_saving(const lp_job_case *job, const estimate *e, const place *p)
{
    if (!(p->amount > 0))
        return;

    /* A verdict also claims the callees that its cure speeds up, and copies of its loop. */
    double with_callees = p->finding->percent / 100 * whole_amount(job) / p->amount;
    double seconds_each = job->figures.balance->seconds_each;

    for (unsigned i = 0; i < job->ranks; i++) {
        double most = e->critical[i] * (1 - 1 / p->finding->speedup);
        double gain = fmin(p->gains[i] * with_callees, most) * seconds_each;

        /* Processes that ran side by side add up to more than the run. */
        double crowding = e->critical[i] * seconds_each * job->slowdown / job->seconds;
        p->gains[i] = gain / fmax(crowding, 1);
    }
    p->finding->saving_percent = lp_job_saving(job, p->gains);
}

void lp_find_job_savings(const lp_finding_input *input, lp_finding *const *findings, unsigned count)
{
    const lp_job_case *job = input->job;
    const lp_profile *profile = input->question->profile;
    if (!job || !job->figures.balance || isnan(job->seconds) ||
        !(profile->ranks->len > 1 || lp_profile_has_teams(profile)))
        return;

    g_autofree place *places = g_new(place, count);
    g_autofree double *critical = g_new0(double, job->ranks);
    g_autoptr(GPtrArray) keys = lp_keys_expand("loop", NULL);
    estimate e = {.places = places,
                  .loop = cell_named(keys, "loop"),
                  .function = cell_named(keys, "function"),
                  .module = cell_named(keys, "module"),
                  .critical = critical};
    for (unsigned i = 0; i < count; i++)
        if (findings[i]->speedup > 1 && findings[i]->percent * job->ranks >= LEAST_PERCENT)
            places[e.count++] = (place){findings[i], 0, g_new0(double, job->ranks)};

    gboolean is_known =
        e.count > 0 && lp_visit_crews(input->question, NULL, keys, add_crew, &e, NULL);
    for (unsigned i = 0; i < e.count; i++) {
        if (is_known)
            set_saving(job, &e, &places[i]);
        g_free(places[i].gains);
    }
}
