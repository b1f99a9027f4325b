#include "analysis/summary/finding_rules.h"

#include "analysis/model/metrics.h"
#include "analysis/query/stand_ins.h"

#define CITE(c, ...) g_string_append_printf((c)->figures, __VA_ARGS__)

enum { LINE_BITS = 512, WIDEST_USUAL_ACCESS_BITS = 256 };

static double number(const lp_case *c, const char *column)
{
    return lp_table_get(c->table, c->row, column).number;
}

double lp_case_samples(const lp_case *c, const lp_profile_event *event)
{
    if (!event)
        return 0;
    g_autofree char *column = g_strconcat(event->column, "_samples", NULL);
    return event->source == LP_EXACT ? INFINITY : fmax(number(c, column), 0);
}

typedef struct {
    double value, low, high; /* all NAN without evidence */
    const char *column;      /* of the event above the line */
    const char *kind;        /* from lp_provenance_prefix */
} rate;

static rate rate_of(const lp_case *c, const lp_profile_event *above, const lp_profile_event *below,
                    double factor)
{
    double a = lp_case_samples(c, above), b = lp_case_samples(c, below);
    if (!lp_event_is_sound(above) || !lp_event_is_sound(below) || above->modes != below->modes ||
        b < LP_LEAST_SAMPLES)
        return (rate){NAN, NAN, NAN, NULL, ""};
    double unit = factor / number(c, below->column), value = unit * number(c, above->column);
    /* Two standard deviations of Poisson counts; no sample at all allows for four. */
    double spread = 1 + 2 * sqrt(1 / a + 1 / b);
    return (rate){value, a < LP_LEAST_SAMPLES ? 0 : value / spread,
                  a > 0 ? value * spread : 4 * unit * (double)above->period, above->column,
                  lp_provenance_prefix(above->provenance)};
}

/* By the counters if they say anything, else by the stand-in for `role`, if that is given. */
static rate mpki(const lp_case *c, const lp_profile_event *counted, const char *role)
{
    const lp_profile *p = c->profile;
    rate real = rate_of(c, counted, lp_profile_role(p, "instructions"), 1000);
    if (!isnan(real.value) || !role)
        return real;
    return rate_of(c, lp_stand_in_event(p, role), lp_stand_in_event(p, "instructions"), 1000);
}

static const lp_profile_event *last_level_misses(const lp_profile *profile)
{
    const lp_profile_event *cache = lp_profile_role(profile, "cache-misses");
    return cache && (g_strcmp0(cache->level, "L3") == 0 || g_strcmp0(cache->level, "LLC") == 0)
               ? cache
               : NULL;
}

static gboolean walks_with_a_stride(lp_case *c)
{
    const lp_profile *p = c->profile;
    rate misses = rate_of(c, lp_profile_role(p, "l1d-misses"), lp_profile_role(p, "l1d-loads"), 1);
    if (isnan(misses.value))
        misses =
            rate_of(c, lp_stand_in_event(p, "l1d-misses"), lp_stand_in_event(p, "l1d-loads"), 1);
    /* A walk in order misses once a line too, which is often if its accesses are wide. */
    double bits = lp_table_get(c->table, c->row, "loop").text ? fmax(number(c, "vector_bits"), 64)
                                                              : WIDEST_USUAL_ACCESS_BITS;
    if (!(misses.low >= fmax(0.3, 1.75 * bits / LINE_BITS)))
        return FALSE;
    CITE(c, "%.2f %sL1D misses per access", misses.value, misses.kind);
    c->column = misses.column;
    return TRUE;
}

static gboolean strains_the_tlb(lp_case *c)
{
    const lp_profile_event *all = lp_profile_role(c->profile, "dtlb-walks");
    rate walks = mpki(c, all ? all : lp_profile_role(c->profile, "dtlb-load-walks"), NULL);
    if (!(walks.low >= 2))
        return FALSE;
    CITE(c, "%.1f page walks per 1,000 instructions", walks.value);
    c->column = walks.column;
    return TRUE;
}

static gboolean waits_for_memory(lp_case *c)
{
    const lp_profile_metric *stand_in = lp_ipc_stand_in(c->profile);
    lp_column ipc = {.name = lp_ipc_column(c->profile)};
    rate misses = mpki(c, last_level_misses(c->profile), "cache-misses");
    /* Fewer misses are as likely to be those of touching the data once. */
    if (!(misses.low >= 5 && number(c, misses.column) >= 1e6 &&
          number(c, lp_high_column(ipc).name) < 1))
        return FALSE;
    CITE(c, "%sIPC %.*f, %slast-level MPKI %.1f",
         stand_in ? lp_provenance_prefix(stand_in->provenance) : "",
         lp_ratio_decimals(number(c, ipc.name)), number(c, ipc.name), misses.kind, misses.value);
    c->column = misses.column;
    return TRUE;
}

static gboolean mispredicts(lp_case *c)
{
    rate misses = mpki(c, lp_profile_role(c->profile, "branch-misses"), "branch-misses");
    if (!(misses.low >= 10))
        return FALSE;
    CITE(c, "%sbranch MPKI %.1f", misses.kind, misses.value);
    c->column = misses.column;
    return TRUE;
}

/* Vectors do nothing for a loop that waits for its data, so few misses must be shown. */
static gboolean computes_in_scalars(lp_case *c)
{
    rate near = mpki(c, lp_profile_role(c->profile, "l1d-misses"), "l1d-misses");
    rate far = mpki(c, last_level_misses(c->profile), NULL);
    gboolean by_l1d = !isnan(near.value);
    if (g_strcmp0(lp_table_get(c->table, c->row, "arithmetic").text, "float") != 0 ||
        number(c, "vector_bits") != 0 || c->percent < 30 ||
        !(by_l1d ? near.high < 10 : far.high < 1 && number(c, "ipc_low") >= 1))
        return FALSE;
    CITE(c, "no vector arithmetic, %s%s MPKI only %.1f", near.kind, by_l1d ? "L1D" : "last-level",
         by_l1d ? near.value : far.value);
    return TRUE;
}

static gboolean same_process(const lp_case *c, unsigned row)
{
    return lp_table_get(c->table, row, "process").number == number(c, "process") &&
           lp_table_get(c->table, row, "host").text == lp_table_get(c->table, c->row, "host").text;
}

/* Threads that work without faulting can only be using pages that another has touched. */
static gboolean touches_for_others(lp_case *c)
{
    const lp_profile_event *faults = lp_profile_role(c->profile, "page-faults"),
                           *first = lp_profile_first(c->profile);
    if (lp_case_samples(c, faults) < LP_LEAST_SAMPLES || !first->unit)
        return FALSE;
    double own = number(c, faults->column), all = 0, work = 0, others_work = 0;
    unsigned others = 0;
    for (lp_case other = {.table = c->table}; other.row < c->table->rows->len; other.row++) {
        if (!same_process(c, other.row))
            continue;
        all += fmax(number(&other, faults->column), 0);
        work += fmax(number(&other, "percent"), 0);
        if (other.row != c->row && lp_case_samples(&other, first) >= LP_LEAST_SAMPLES) {
            others_work += number(&other, "percent");
            others++;
        }
    }
    if (!(own >= 8192 && own >= 0.9 * all && others >= 2 && others_work >= 0.5 * work))
        return FALSE;
    g_autofree char *count = lp_count_text(all);
    CITE(c, "thread %.0f takes %.0f%% of %s page faults, and %u others do %.0f%% of the work",
         number(c, "thread"), 100 * own / all, count, others, 100 * others_work / work);
    c->column = faults->column;
    return TRUE;
}

/* Calls that stdio only buffers are cheap, so the time must show too. */
static gboolean writes_in_crumbs(lp_case *c)
{
    double calls = number(c, "io_calls"), bytes = number(c, "write_bytes"), ns = number(c, "io_ns");
    if (!(calls >= 10000 && bytes > 0 && number(c, "read_bytes") == 0 && bytes / calls < 512 &&
          ns >= 0.05 * c->profile->task_ns))
        return FALSE;
    g_autofree char *count = lp_count_text(calls);
    CITE(c, "%s calls write %.0f bytes each, in %.3f s", count, bytes / calls, ns / 1e9);
    c->column = "io_calls";
    return TRUE;
}

const lp_rule lp_rules[] = {
    {"strided-walk", "Strided walk", LP_OF_CODE, walks_with_a_stride,
     "reorder the loops or the data so that the inner loop visits neighbours in memory"},
    {"tlb-pressure", "TLB pressure", LP_OF_CODE, strains_the_tlb,
     "put the large arrays in huge pages, with madvise(MADV_HUGEPAGE)"},
    {"memory-bound", "Memory-bound code", LP_OF_CODE, waits_for_memory,
     "work on blocks that fit the cache, and finish with each before the next"},
    {"unpredictable-branches", "Unpredictable branches", LP_OF_CODE, mispredicts,
     "replace the branch by arithmetic or a select, or sort the data by its condition"},
    {"scalar-loop", "Scalar floating point", LP_OF_CODE, computes_in_scalars,
     "build with -O3 -march=native; -fopt-info-vec-missed says what prevents vectors"},
    {"first-touch", "First touch by one thread", LP_OF_THREAD, touches_for_others,
     "initialise the data in the threads that use it, so that it lies on their NUMA nodes"},
    {"tiny-writes", "Many tiny writes", LP_OF_IO, writes_in_crumbs,
     "collect the output in a buffer of a MiB or more, and write that in one call"},
    {0},
};
