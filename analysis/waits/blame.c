#include "analysis/waits/blame.h"

#include <math.h>

/* If the drawn calls stand for much less than a site's time, then most of its calls are of another
 * sort, such as tests that fail. */
#define MOST_SCALING 4

/* A site has a figure if this much of its time is traced, or that much is known to be waiting. */
#define LEAST_TRACED_SHARE 0.5
#define LEAST_KNOWN_SHARE 0.1

/* Waiting is passed on until this share is left, or this many steps have been taken. */
#define SETTLED_SHARE 1e-4
#define MOST_STEPS 2e8

typedef struct {
    double length_ns, wait_ns;
} call_sum;

typedef struct {
    call_sum certain, drawn; /* the second with weights */
    double certain_scale, drawn_scale;
} site_sum;

/* One thread's waiting for another. */
typedef struct {
    unsigned waiter, late;
    double direct_ns, indirect_ns;
} edge;

static lp_traced_call *call_at(const GArray *calls, unsigned index)
{
    return &g_array_index(calls, lp_traced_call, index);
}

static unsigned caller_of(const lp_passages *passages, unsigned passage)
{
    return lp_site_of_passage(passages, lp_passage_at(passages, passage))->caller;
}

/* Calls that were sure to be kept count as they are. The drawn ones stand for the rest of the time.
 * Returns the share of it that is waiting. */
static double fit_to_total(site_sum *sum, double total_ns)
{
    double rest_ns = fmax(total_ns - sum->certain.length_ns, 0);
    sum->certain_scale = fmin(total_ns / sum->certain.length_ns, 1);
    sum->drawn_scale = 0;
    if (sum->drawn.length_ns > 0)
        sum->drawn_scale = fmin(rest_ns / sum->drawn.length_ns, MOST_SCALING);

    double traced_ns = sum->certain.length_ns + sum->drawn_scale * sum->drawn.length_ns;
    double wait_ns =
        sum->certain_scale * sum->certain.wait_ns + sum->drawn_scale * sum->drawn.wait_ns;
    gboolean is_known =
        traced_ns >= LEAST_TRACED_SHARE * total_ns || wait_ns >= LEAST_KNOWN_SHARE * total_ns;
    if (total_ns > 0 && is_known)
        return wait_ns / total_ns;

    sum->certain_scale = sum->drawn_scale = 0;
    return NAN;
}

static double *scale_calls(const lp_passages *passages, const GArray *calls)
{
    g_autofree site_sum *sums = g_new0(site_sum, passages->sites->len + 1);
    for (unsigned i = 0; i < calls->len; i++) {
        const lp_traced_call *call = call_at(calls, i);
        const lp_passage *own = lp_passage_at(passages, call->waiter);
        call_sum *sum = call->weight == 1 ? &sums[own->site].certain : &sums[own->site].drawn;
        sum->length_ns += call->weight * (own->exit_ns - own->entry_ns);
        sum->wait_ns += call->weight * call->wait_ns;
    }

    double *shares = g_new(double, passages->sites->len + 1);
    for (unsigned i = 0; i < passages->sites->len; i++)
        shares[i] =
            fit_to_total(&sums[i], g_array_index(passages->sites, lp_call_site, i).total_ns);

    for (unsigned i = 0; i < calls->len; i++) {
        lp_traced_call *call = call_at(calls, i);
        const site_sum *sum = &sums[lp_passage_at(passages, call->waiter)->site];
        call->weight *= call->weight == 1 ? sum->certain_scale : sum->drawn_scale;
    }
    return shares;
}

/* How a thread spent the time from the channel's last instance up to a moment. */
typedef struct {
    double inside_ns, outside_ns; /* of MPI */
} approach;

static approach approach_of(const lp_passage *passage, double end_ns)
{
    double length_ns = fmax(end_ns - passage->since_ns, 0);
    double inside_ns = fmin(passage->inside_ns, length_ns);
    return (approach){inside_ns, length_ns - inside_ns};
}

/* By how much the late thread's approach was the longer. */
static approach excess_of(const lp_passages *passages, const lp_traced_call *call)
{
    const lp_passage *waiter = lp_passage_at(passages, call->waiter);
    const lp_passage *late = lp_passage_at(passages, call->late);
    approach own = approach_of(waiter, waiter->entry_ns);
    approach other = approach_of(late, late->started_ns);

    return (approach){fmax(other.inside_ns - own.inside_ns, 0),
                      fmax(other.outside_ns - own.outside_ns, 0)};
}

static double direct_share_of(const lp_passages *passages, const lp_traced_call *call)
{
    approach excess = excess_of(passages, call);
    return excess.inside_ns > 0 ? excess.outside_ns / (excess.inside_ns + excess.outside_ns) : 1;
}

static int compare_edges(const void *left, const void *right)
{
    const edge *a = left, *b = right;
    if (a->waiter != b->waiter)
        return a->waiter < b->waiter ? -1 : 1;
    return (a->late > b->late) - (a->late < b->late);
}

/* One for each pair of threads. */
static GArray *list_edges(const lp_passages *passages, const GArray *calls)
{
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(edge));
    for (unsigned i = 0; i < calls->len; i++) {
        const lp_traced_call *call = call_at(calls, i);
        double wait_ns = call->weight * call->wait_ns;
        double direct_ns = wait_ns * direct_share_of(passages, call);
        edge found = {caller_of(passages, call->waiter), caller_of(passages, call->late), direct_ns,
                      wait_ns - direct_ns};
        g_array_append_val(edges, found);
    }
    g_array_sort(edges, compare_edges);

    edge *all = (edge *)edges->data;
    unsigned count = 0;
    for (unsigned i = 0; i < edges->len; i++) {
        if (count && compare_edges(&all[count - 1], &all[i]) == 0) {
            all[count - 1].direct_ns += all[i].direct_ns;
            all[count - 1].indirect_ns += all[i].indirect_ns;
        } else {
            all[count++] = all[i];
        }
    }
    return g_array_set_size(edges, count);
}

/* By caller: the time in MPI by which it can have been late. That is its waiting, and whatever it
 * has transferred for longer than the mean thread. */
static double *lateness_in_mpi(const lp_passages *passages, const lp_wait_blame *blame)
{
    unsigned callers = passages->callers->len;
    double *late_ns = g_new0(double, callers), mean_transfer_ns = 0;
    g_autofree double *transfer_ns = g_new0(double, callers);

    for (unsigned i = 0; i < passages->sites->len; i++) {
        const lp_call_site *site = &g_array_index(passages->sites, lp_call_site, i);
        if (isnan(blame->wait_share[i]))
            continue;

        double wait_ns = blame->wait_share[i] * site->total_ns;
        late_ns[site->caller] += wait_ns;
        transfer_ns[site->caller] += site->total_ns - wait_ns;
        mean_transfer_ns += (site->total_ns - wait_ns) / callers;
    }

    for (unsigned i = 0; i < callers; i++)
        late_ns[i] += fmax(transfer_ns[i] - mean_transfer_ns, 0);
    return late_ns;
}

/* A thread that was late because it was in MPI passes the blame on to those that it waited for,
 * as far as that time was waiting. The rest was transfer, which no line of its own has caused. */
static void pass_on(const lp_passages *passages, const GArray *edges, lp_wait_blame *blame)
{
    unsigned callers = passages->callers->len;
    g_autofree double *in_mpi_ns = lateness_in_mpi(passages, blame);

    /* At first each thread has all of its own waiting to pass on. */
    g_autofree double *held_ns = g_new(double, callers);
    g_autofree double *next_ns = g_new(double, callers);
    memcpy(held_ns, in_mpi_ns, callers * sizeof(double));

    double first_ns = 0;
    for (unsigned round = 0; (double)round * (edges->len + callers) < MOST_STEPS; round++) {
        double passed_ns = 0;
        memset(next_ns, 0, callers * sizeof(double));
        for (unsigned i = 0; i < edges->len; i++) {
            const edge *e = &g_array_index(edges, edge, i);
            double share = held_ns[e->waiter] / in_mpi_ns[e->waiter];
            blame->caused_ns[e->late] += share * e->direct_ns;
            next_ns[e->late] += share * e->indirect_ns;
            passed_ns += share * e->indirect_ns;
        }

        first_ns = round ? first_ns : passed_ns;
        if (passed_ns <= SETTLED_SHARE * first_ns || round > 2 * callers + 64)
            return;
        memcpy(held_ns, next_ns, callers * sizeof(double));
    }
}

static int compare_late(const void *left, const void *right)
{
    const lp_traced_call *a = left, *b = right;
    if (a->late != b->late)
        return a->late < b->late ? -1 : 1;
    return (a->wait_ns > b->wait_ns) - (a->wait_ns < b->wait_ns);
}

typedef struct {
    const lp_passages *passages;
    lp_wait_blame *blame;
    GHashTable *numbers; /* a late thread and the offset of a call -> the hold-up's index, from 1 */
} window_maker;

static guint hash_wide_pointer(const void *key)
{
    uint64_t number = GPOINTER_TO_SIZE(key);
    return (guint)((number >> 32) * 1000003 + number);
}

static unsigned hold_up_of(const window_maker *maker, const lp_traced_call *call)
{
    const lp_passage *waiter = lp_passage_at(maker->passages, call->waiter);
    lp_hold_up fresh = {.late = caller_of(maker->passages, call->late), .site = waiter->site};
    uint64_t offset = lp_site_of_passage(maker->passages, waiter)->place.offset;
    void *key = GSIZE_TO_POINTER((uint64_t)fresh.late << 32 | (offset & UINT32_MAX));

    if (!g_hash_table_contains(maker->numbers, key)) {
        g_array_append_val(maker->blame->hold_ups, fresh);
        g_hash_table_insert(maker->numbers, key, GUINT_TO_POINTER(maker->blame->hold_ups->len));
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(maker->numbers, key)) - 1;
}

/* Of all who waited for one passage, the median one is compared with it. */
static void add_windows(const window_maker *maker, const lp_traced_call *first,
                        const lp_traced_call *end)
{
    const lp_passages *passages = maker->passages;
    double direct_ns = 0;
    for (const lp_traced_call *call = first; call < end; call++)
        direct_ns += call->weight * call->wait_ns * direct_share_of(passages, call);
    if (direct_ns <= 0)
        return;

    const lp_traced_call *median = first + (end - first) / 2;
    unsigned hold_up = hold_up_of(maker, median);
    g_array_index(maker->blame->hold_ups, lp_hold_up, hold_up).direct_ns += direct_ns;

    const lp_passage *waiter = lp_passage_at(passages, median->waiter);
    const lp_passage *late = lp_passage_at(passages, median->late);
    double factor = direct_ns / fmax(excess_of(passages, median).outside_ns, median->wait_ns);
    lp_blame_window both[] = {
        {caller_of(passages, median->late), hold_up, late->since_ns, late->started_ns, factor},
        {caller_of(passages, median->waiter), hold_up, waiter->since_ns, waiter->entry_ns, -factor},
    };
    g_array_append_vals(maker->blame->windows, both, G_N_ELEMENTS(both));
}

static void list_windows(const lp_passages *passages, GArray *calls, lp_wait_blame *blame)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(hash_wide_pointer, NULL);
    window_maker maker = {passages, blame, numbers};
    g_array_sort(calls, compare_late);

    for (unsigned first = 0, end = 0; first < calls->len; first = end) {
        while (end < calls->len && call_at(calls, end)->late == call_at(calls, first)->late)
            end++;
        add_windows(&maker, call_at(calls, first), call_at(calls, end));
    }
}

/* What is passed on to a thread goes to its hold-ups in proportion. */
static void divide_among_hold_ups(const lp_passages *passages, const lp_wait_blame *blame)
{
    lp_hold_up *all = (lp_hold_up *)blame->hold_ups->data;
    g_autofree double *direct_ns = g_new0(double, passages->callers->len + 1);
    for (unsigned i = 0; i < blame->hold_ups->len; i++)
        direct_ns[all[i].late] += all[i].direct_ns;
    for (unsigned i = 0; i < blame->hold_ups->len; i++)
        all[i].caused_ns =
            blame->caused_ns[all[i].late] * all[i].direct_ns / direct_ns[all[i].late];
}

static void keep_waiting_calls(GArray *calls)
{
    unsigned count = 0;
    for (unsigned i = 0; i < calls->len; i++)
        if (call_at(calls, i)->weight * call_at(calls, i)->wait_ns > 0)
            *call_at(calls, count++) = *call_at(calls, i);
    g_array_set_size(calls, count);
}

lp_wait_blame *lp_assign_blame(const lp_passages *passages, GArray *calls)
{
    lp_wait_blame *blame = g_new(lp_wait_blame, 1);
    *blame = (lp_wait_blame){.wait_share = scale_calls(passages, calls),
                             .caused_ns = g_new0(double, passages->callers->len + 1),
                             .windows = g_array_new(FALSE, FALSE, sizeof(lp_blame_window)),
                             .hold_ups = g_array_new(FALSE, FALSE, sizeof(lp_hold_up))};
    keep_waiting_calls(calls);

    g_autoptr(GArray) edges = list_edges(passages, calls);
    if (edges->len)
        pass_on(passages, edges, blame);

    list_windows(passages, calls, blame);
    divide_among_hold_ups(passages, blame);
    return blame;
}

void lp_wait_blame_free(lp_wait_blame *blame)
{
    g_free(blame->wait_share);
    g_free(blame->caused_ns);
    g_array_unref(blame->windows);
    g_array_unref(blame->hold_ups);
    g_free(blame);
}
