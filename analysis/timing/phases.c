#include "analysis/timing/phases.h"

#define APART_NS 10e6
#define ASLEEP_NS 20e6

enum {
    /* So many samples without loading, before the program's first or after its last, are of calls
     * that it has made. */
    BEYOND_LOADING = 100,
    /* A program that has so many has begun, even if it only communicates. */
    FAR_BEYOND_LOADING = 500,
    /* Before MPI_Init, only the libraries' constructors have samples in MPI. */
    MOST_BEFORE_INIT = 20,
    /* So many may be of other libraries that MPI_Init uses, or follow MPI_Finalize. */
    STRAY_SAMPLES = 2,
};

lp_phases lp_phases_of_run(double from_ns, double to_ns)
{
    return (lp_phases){
        .begin_ns = NAN, .end_ns = NAN, .in_init_ns = NAN, .middle_ns = (from_ns + to_ns) / 2};
}

static void find_begin(lp_phases *phases, const lp_sighting *sample, const lp_code_role *role)
{
    gboolean may_be_init = sample->time_ns < phases->middle_ns && phases->in_mpi < MOST_BEFORE_INIT;
    gboolean has_worked_since_init = !isnan(phases->in_init_ns) && phases->own > STRAY_SAMPLES;
    if (role->starts_mpi && may_be_init && !has_worked_since_init) {
        phases->in_mpi = phases->own = 0;
        phases->in_init_ns = sample->time_ns;
        phases->begin_ns = phases->end_ns = NAN;
    }

    /* A library's constructor, or the first lines of main, may have had a sample. */
    if (role->loads && may_be_init && phases->own <= STRAY_SAMPLES) {
        phases->own = 0;
        phases->begin_ns = phases->end_ns = NAN;
    }

    if (!isnan(phases->begin_ns)) {
        phases->in_mpi += role->doing == LP_IN_MPI;
        return;
    }

    double from_ns = sample->time_ns - sample->weight_ns;
    if (role->loads)
        phases->since_load = 0;
    else if (phases->since_load++ == 0)
        phases->after_load_ns = from_ns;

    if (role->is_own || phases->since_load >= FAR_BEYOND_LOADING)
        phases->begin_ns = phases->since_load >= BEYOND_LOADING ? phases->after_load_ns : from_ns;
}

static void end_at(lp_phases *phases, const lp_sighting *sample)
{
    phases->end_ns = sample->time_ns;
    phases->strays = 0;
}

/* What little a program does after MPI_Finalize does not make that part of its work. */
static void add_own(lp_phases *phases, const lp_sighting *sample)
{
    phases->own++;
    gboolean is_apart = sample->time_ns - sample->weight_ns - phases->end_ns > APART_NS;
    if (is_apart && ++phases->strays <= STRAY_SAMPLES)
        return;

    phases->since_own = 0;
    phases->may_be_ending = FALSE;
    end_at(phases, sample);
}

void lp_phases_add(lp_phases *phases, const lp_sighting *sample, const lp_code_role *role)
{
    find_begin(phases, sample, role);
    if (isnan(phases->begin_ns))
        return;

    gboolean has_slept = sample->time_ns - sample->weight_ns - phases->previous_ns > ASLEEP_NS;
    phases->previous_ns = sample->time_ns;
    if (role->is_own) {
        add_own(phases, sample);
        return;
    }

    if (has_slept)
        phases->since_own = 0;

    if (role->loads) {
        phases->since_own = 0;
        phases->may_be_ending = TRUE;
    }
    unsigned enough = phases->may_be_ending ? FAR_BEYOND_LOADING : BEYOND_LOADING;
    if (++phases->since_own >= enough || isnan(phases->end_ns))
        end_at(phases, sample);
}
