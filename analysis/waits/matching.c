#include "analysis/waits/matching.h"

#include "analysis/waits/host_clocks.h"

#include <math.h>

/* By which a call may seem to end before what it waited for began. Beyond that the two do not
 * belong together, as when threads have taken a channel's messages out of turn. */
#define SLACK_ON_A_HOST_NS 1e4
#define SLACK_BETWEEN_HOSTS_NS 1e7

/* Whom a passage needed. */
typedef struct {
    unsigned other;
    float chance; /* that all of those were kept; 0 if they were not */
} need;

typedef struct {
    uint64_t channel, ticket;
    unsigned index;
} entry;

typedef struct {
    const lp_passages *passages;
    lp_host_clocks *clocks;
    need *needs;             /* by passage */
    lp_attendance *presence; /* by host; with an infinite exit between instances */
} matcher;

typedef void instance_visitor(matcher *m, const entry *first, const entry *end);

static const lp_passage *passage_of(const matcher *m, const entry *e)
{
    return lp_passage_at(m->passages, e->index);
}

static unsigned host_of(const matcher *m, const lp_passage *passage)
{
    unsigned caller = lp_site_of_passage(m->passages, passage)->caller;
    return lp_host_of_part(m->clocks, lp_caller_at(m->passages, caller)->part);
}

static double common_start_ns(const matcher *m, const lp_passage *passage)
{
    return lp_common_time_ns(m->clocks, host_of(m, passage), passage->started_ns);
}

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    if (a->channel != b->channel)
        return a->channel < b->channel ? -1 : 1;
    if (a->ticket != b->ticket)
        return a->ticket < b->ticket ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void visit_instances(matcher *m, const entry *all, instance_visitor *visit)
{
    const entry *all_end = all + m->passages->all->len;
    for (const entry *first = all, *end = all; first < all_end; first = end) {
        while (end < all_end && end->channel == first->channel && end->ticket == first->ticket)
            end++;
        visit(m, first, end);
    }
}

/* NULL unless exactly one has either role. */
static const entry *only_one(const matcher *m, const entry *first, const entry *end, unsigned role,
                             unsigned or_role)
{
    const entry *found = NULL;
    for (const entry *e = first; e < end; e++) {
        if (passage_of(m, e)->role != role && passage_of(m, e)->role != or_role)
            continue;
        if (found)
            return NULL;
        found = e;
    }
    return found;
}

static gboolean is_whole(const matcher *m, const entry *first, const entry *end)
{
    return passage_of(m, first)->members == end - first;
}

static void time_meeting(matcher *m, const entry *first, const entry *end)
{
    for (const entry *e = first; e < end; e++) {
        const lp_passage *passage = passage_of(m, e);
        lp_attendance *host = &m->presence[host_of(m, passage)];
        host->last_entry_ns = fmax(host->last_entry_ns, passage->started_ns);
        host->first_exit_ns = fmin(host->first_exit_ns, passage->exit_ns);
    }

    lp_attendance reference = m->presence[host_of(m, passage_of(m, first))];
    for (const entry *e = first; e < end; e++) {
        lp_attendance *host = &m->presence[host_of(m, passage_of(m, e))];
        if (isfinite(host->first_exit_ns))
            lp_host_clocks_add_meeting(m->clocks, reference, *host);
        *host = (lp_attendance){host->host, -INFINITY, INFINITY};
    }
}

static void compare_clocks(matcher *m, const entry *first, const entry *end)
{
    /* One that is not blocking ends whenever its rank asks. */
    gboolean is_meeting = TRUE;
    for (const entry *e = first; e < end; e++) {
        const lp_passage *passage = passage_of(m, e);
        is_meeting &= passage->role == LP_MEETS_ALL && passage->started_ns == passage->entry_ns;
    }
    if (is_meeting) {
        time_meeting(m, first, end);
        return;
    }

    const entry *source = only_one(m, first, end, LP_SENDS, LP_SPREADS);
    for (const entry *e = first; source && e < end; e++) {
        const lp_passage *from = passage_of(m, source), *to = passage_of(m, e);
        lp_host_clocks_add_delivery(m->clocks,
                                    (lp_delivery){host_of(m, from), host_of(m, to),
                                                  from->started_ns, to->entry_ns, to->exit_ns});
    }
}

static need need_of_one(const matcher *m, const entry *other)
{
    return other ? (need){other->index, passage_of(m, other)->chance} : (need){0};
}

static need need_of_all(const matcher *m, const entry *first, const entry *end)
{
    if (!is_whole(m, first, end))
        return (need){0};

    need last = {first->index, 1};
    double last_ns = -INFINITY;
    for (const entry *e = first; e < end; e++) {
        double start_ns = common_start_ns(m, passage_of(m, e));
        last.other = start_ns > last_ns ? e->index : last.other;
        last.chance = fminf(last.chance, passage_of(m, e)->chance);
        last_ns = fmax(last_ns, start_ns);
    }
    return last;
}

static void find_needs(matcher *m, const entry *first, const entry *end)
{
    need source = need_of_one(m, only_one(m, first, end, LP_SENDS, LP_SPREADS));
    need receiver = need_of_one(m, only_one(m, first, end, LP_RECEIVES, LP_RECEIVES_TOO));
    need root = need_of_one(m, only_one(m, first, end, LP_COLLECTS, LP_COLLECTS));
    need all = need_of_all(m, first, end);

    const need by_role[LP_PASSAGE_ROLES] = {
        [LP_SENDS] = receiver,     [LP_RECEIVES] = source, [LP_RECEIVES_TOO] = source,
        [LP_PROBES] = source,      [LP_MEETS_ALL] = all,   [LP_SPREADS] = all,
        [LP_AWAITS_ROOT] = source, [LP_COLLECTS] = all,    [LP_CONTRIBUTES] = root,
    };
    for (const entry *e = first; e < end; e++)
        m->needs[e->index] = by_role[passage_of(m, e)->role];
}

/* Whether it may end before the other has come, because its data is small enough for a buffer. */
static gboolean may_leave_early(const lp_passage *passage)
{
    return passage->role == LP_SENDS || passage->role == LP_SPREADS ||
           passage->role == LP_CONTRIBUTES;
}

/* NAN if it is not known. */
static double wait_of(const matcher *m, unsigned index)
{
    if (m->needs[index].chance == 0)
        return NAN;

    const lp_passage *own = lp_passage_at(m->passages, index);
    const lp_passage *other = lp_passage_at(m->passages, m->needs[index].other);
    gboolean share_a_clock = host_of(m, own) == host_of(m, other);
    double length_ns = own->exit_ns - own->entry_ns;
    double wait_ns = other->started_ns - own->entry_ns;
    if (!share_a_clock)
        wait_ns = common_start_ns(m, other) -
                  lp_common_time_ns(m->clocks, host_of(m, own), own->entry_ns);

    if (wait_ns <= length_ns)
        return fmax(wait_ns, 0);

    double slack_ns = share_a_clock ? SLACK_ON_A_HOST_NS : SLACK_BETWEEN_HOSTS_NS;
    if (may_leave_early(own))
        return 0;
    return wait_ns <= length_ns + slack_ns ? length_ns : NAN;
}

/* The call of the passages from `first` to before `end`. FALSE if its waiting is not known. */
static gboolean trace_call(const matcher *m, unsigned first, unsigned end, lp_traced_call *call)
{
    *call = (lp_traced_call){.waiter = first};
    gboolean receives = lp_passage_at(m->passages, end - 1)->role != LP_SENDS;
    double chance = 1;

    for (unsigned i = first; i < end; i++) {
        const lp_passage *passage = lp_passage_at(m->passages, i);
        double wait_ns = wait_of(m, i);
        gboolean is_needed = passage->role != LP_SENDS || !receives;
        if (isnan(wait_ns) && is_needed)
            return FALSE;

        if (is_needed)
            chance = fmin(chance, m->needs[i].chance);
        if (is_needed && passage->role != LP_RECEIVES_TOO)
            chance = fmin(chance, passage->chance);
        if (wait_ns > call->wait_ns)
            *call = (lp_traced_call){i, m->needs[i].other, wait_ns, 0};
    }
    call->weight = 1 / chance;
    return TRUE;
}

static gboolean are_of_one_call(const lp_passage *a, const lp_passage *b)
{
    return a->site == b->site && a->entry_ns == b->entry_ns && a->exit_ns == b->exit_ns;
}

static GArray *trace_calls(const matcher *m)
{
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(lp_traced_call));
    unsigned count = m->passages->all->len;

    for (unsigned first = 0, end = 0; first < count; first = end) {
        while (end < count &&
               are_of_one_call(lp_passage_at(m->passages, first), lp_passage_at(m->passages, end)))
            end++;

        lp_traced_call call;
        if (trace_call(m, first, end, &call))
            g_array_append_val(calls, call);
    }
    return calls;
}

GArray *lp_match_passages(const lp_passages *passages)
{
    unsigned count = passages->all->len;
    g_autofree entry *entries = g_new(entry, count + 1);
    for (unsigned i = 0; i < count; i++)
        entries[i] =
            (entry){lp_passage_at(passages, i)->channel, lp_passage_at(passages, i)->ticket, i};
    qsort(entries, count, sizeof *entries, compare_entries);

    g_autofree lp_attendance *presence = g_new(lp_attendance, passages->parts->len);
    for (unsigned host = 0; host < passages->parts->len; host++)
        presence[host] = (lp_attendance){host, -INFINITY, INFINITY};

    g_autoptr(lp_host_clocks) clocks = lp_host_clocks_new(passages->parts);
    g_autofree need *needs = g_new0(need, count + 1);
    matcher m = {passages, clocks, needs, presence};

    visit_instances(&m, entries, compare_clocks);
    lp_host_clocks_settle(clocks);
    visit_instances(&m, entries, find_needs);
    return trace_calls(&m);
}
