#include "analysis/waits/host_clocks.h"

#include <math.h>

/* Each stretch gives one offset, so that clocks may drift. */
enum { MEETINGS_A_STRETCH = 9, DELIVERIES_A_STRETCH = 64 };

/* The exits of fewer are too easily upset, and are held to the order of events. */
enum { TRUSTED_MEETINGS = 5 };

/* What one instance says of how far the clock of host `b` is ahead of that of `a`. */
typedef struct {
    unsigned a, b;    /* a < b */
    double time_ns;   /* on a's clock */
    double likely_ns; /* NAN unless it was a collective */
    double least_ns, most_ns;
    double blocked_ns; /* the length of a receive */
} clue;

typedef struct {
    double time_ns, ahead_ns;
} knot;

/* A pair of hosts, and the offsets between them over a's time. */
typedef struct {
    unsigned a, b;
    gboolean has_meetings;
    GArray *knots;
} host_pair;

typedef struct {
    double guess_ns; /* how far it is ahead of the common scale, if the real-time clocks agree */
    GArray *knots;   /* the same over its own time; NULL until it is settled */
} host_clock;

struct lp_host_clocks {
    unsigned *host_of_part;
    GArray *hosts; /* of host_clock */
    GArray *clues;
};

static host_clock *host_at(const lp_host_clocks *clocks, unsigned index)
{
    return &g_array_index(clocks->hosts, host_clock, index);
}

lp_host_clocks *lp_host_clocks_new(const GPtrArray *parts)
{
    lp_host_clocks *clocks = g_new(lp_host_clocks, 1);
    *clocks =
        (lp_host_clocks){g_new(unsigned, parts->len), g_array_new(FALSE, FALSE, sizeof(host_clock)),
                         g_array_new(FALSE, FALSE, sizeof(clue))};

    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < parts->len; i++) {
        const lp_part *part = parts->pdata[i];
        const char *name = part->run->host ? part->run->host : "";
        if (!g_hash_table_contains(numbers, name)) {
            const lp_part *first = parts->pdata[0];
            uint64_t ahead_ns = first->realtime_ahead_ns - part->realtime_ahead_ns;
            host_clock host = {(double)(int64_t)ahead_ns, NULL};
            g_hash_table_insert(numbers, (void *)name, GUINT_TO_POINTER(clocks->hosts->len));
            g_array_append_val(clocks->hosts, host);
        }
        clocks->host_of_part[i] = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
    }
    return clocks;
}

void lp_host_clocks_free(lp_host_clocks *clocks)
{
    for (unsigned i = 0; i < clocks->hosts->len; i++)
        g_clear_pointer(&host_at(clocks, i)->knots, g_array_unref);
    g_array_unref(clocks->hosts);
    g_array_unref(clocks->clues);
    g_free(clocks->host_of_part);
    g_free(clocks);
}

unsigned lp_host_of_part(const lp_host_clocks *clocks, unsigned part)
{
    return clocks->host_of_part[part];
}

void lp_host_clocks_add_meeting(lp_host_clocks *clocks, lp_attendance a, lp_attendance b)
{
    lp_attendance low = a.host < b.host ? a : b, high = a.host < b.host ? b : a;
    clue found = {.a = low.host,
                  .b = high.host,
                  .time_ns = low.first_exit_ns,
                  .likely_ns = high.first_exit_ns - low.first_exit_ns,
                  .least_ns = high.last_entry_ns - low.first_exit_ns,
                  .most_ns = high.first_exit_ns - low.last_entry_ns};
    if (found.a != found.b)
        g_array_append_val(clocks->clues, found);
}

void lp_host_clocks_add_delivery(lp_host_clocks *clocks, lp_delivery delivery)
{
    clue found = {.a = MIN(delivery.from, delivery.to),
                  .b = MAX(delivery.from, delivery.to),
                  .likely_ns = NAN,
                  .least_ns = -INFINITY,
                  .most_ns = INFINITY,
                  .blocked_ns = delivery.exit_ns - delivery.entry_ns};

    if (delivery.from < delivery.to) {
        found.time_ns = delivery.sent_ns;
        found.most_ns = delivery.exit_ns - delivery.sent_ns;
    } else {
        found.time_ns = delivery.exit_ns;
        found.least_ns = delivery.sent_ns - delivery.exit_ns;
    }
    if (found.a != found.b)
        g_array_append_val(clocks->clues, found);
}

/* Of doubles, or of structs that begin with one. */
static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static int compare_clues(const void *left, const void *right)
{
    const clue *a = left, *b = right;
    if (a->a != b->a)
        return a->a < b->a ? -1 : 1;
    if (a->b != b->b)
        return a->b < b->b ? -1 : 1;
    return compare_numbers(&a->time_ns, &b->time_ns);
}

/* What the order of events allows. */
typedef struct {
    double least_ns, most_ns;
    double blocked_at_a_ns, blocked_at_b_ns;
} leeway;

static leeway leeway_of(const clue *first, const clue *end)
{
    leeway room = {-INFINITY, INFINITY, 0, 0};
    for (const clue *c = first; c < end; c++) {
        room.least_ns = fmax(room.least_ns, c->least_ns);
        room.most_ns = fmin(room.most_ns, c->most_ns);
        if (isinf(c->most_ns))
            room.blocked_at_a_ns += c->blocked_ns;
        else
            room.blocked_at_b_ns += c->blocked_ns;
    }
    return room;
}

/* A receiver that was waiting gets its message at once, so its bound is the close one. */
static double offset_by_messages(leeway room, double guess_ns)
{
    if (guess_ns >= room.least_ns && guess_ns <= room.most_ns)
        return guess_ns;

    gboolean least_is_closer = room.blocked_at_a_ns > room.blocked_at_b_ns || isinf(room.most_ns);
    return least_is_closer ? room.least_ns : room.most_ns;
}

static knot knot_of(const clue *first, const clue *end, double guess_ns)
{
    double offsets[2 * MEETINGS_A_STRETCH], times[2 * MEETINGS_A_STRETCH];
    unsigned meetings = 0;
    for (const clue *c = first; c < end && meetings < G_N_ELEMENTS(offsets); c++) {
        if (!isnan(c->likely_ns)) {
            times[meetings] = c->time_ns;
            offsets[meetings++] = c->likely_ns;
        }
    }

    leeway room = leeway_of(first, end);
    if (meetings == 0)
        return (knot){first[(end - first) / 2].time_ns, offset_by_messages(room, guess_ns)};

    qsort(offsets, meetings, sizeof *offsets, compare_numbers);
    knot median = {times[meetings / 2], offsets[meetings / 2]};
    if (meetings < TRUSTED_MEETINGS)
        median.ahead_ns = fmin(fmax(median.ahead_ns, room.least_ns), room.most_ns);
    return median;
}

/* The last stretch takes what is left over. */
static host_pair pair_of(const lp_host_clocks *clocks, const clue *first, const clue *end)
{
    unsigned meetings = 0;
    for (const clue *c = first; c < end; c++)
        meetings += !isnan(c->likely_ns);

    host_pair pair = {first->a, first->b, meetings > 0, g_array_new(FALSE, FALSE, sizeof(knot))};
    double guess_ns = host_at(clocks, pair.b)->guess_ns - host_at(clocks, pair.a)->guess_ns;
    unsigned each = meetings ? MEETINGS_A_STRETCH : DELIVERIES_A_STRETCH;
    unsigned left = meetings ? meetings : (unsigned)(end - first), taken = 0;

    for (const clue *c = first; c < end; c++) {
        taken += !meetings || !isnan(c->likely_ns);
        if (c + 1 == end || (taken == each && left >= 2 * each)) {
            knot found = knot_of(first, c + 1, guess_ns);
            g_array_append_val(pair.knots, found);
            first = c + 1;
            left -= taken;
            taken = 0;
        }
    }
    return pair;
}

static void clear_pair(void *pair)
{
    g_array_unref(((host_pair *)pair)->knots);
}

static GArray *list_pairs(lp_host_clocks *clocks)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(host_pair));
    g_array_set_clear_func(pairs, clear_pair);
    g_array_sort(clocks->clues, compare_clues);

    const clue *all = (const clue *)clocks->clues->data;
    for (unsigned first = 0, end = 0; first < clocks->clues->len; first = end) {
        while (end < clocks->clues->len && all[end].a == all[first].a && all[end].b == all[first].b)
            end++;
        host_pair pair = pair_of(clocks, all + first, all + end);
        g_array_append_val(pairs, pair);
    }
    return pairs;
}

static double ahead_at(const GArray *knots, double time_ns)
{
    const knot *all = (const knot *)knots->data;
    unsigned low = 0, high = knots->len - 1;
    if (time_ns <= all[low].time_ns)
        return all[low].ahead_ns;
    if (time_ns >= all[high].time_ns)
        return all[high].ahead_ns;

    while (high - low > 1) {
        unsigned middle = (low + high) / 2;
        if (all[middle].time_ns <= time_ns)
            low = middle;
        else
            high = middle;
    }
    double share = (time_ns - all[low].time_ns) / (all[high].time_ns - all[low].time_ns);
    return all[low].ahead_ns + share * (all[high].ahead_ns - all[low].ahead_ns);
}

/* If one of the two is settled, settles the other. */
static gboolean carry_across(const lp_host_clocks *clocks, const host_pair *pair)
{
    host_clock *a = host_at(clocks, pair->a), *b = host_at(clocks, pair->b);
    if (!a->knots == !b->knots)
        return FALSE;

    GArray *knots = g_array_new(FALSE, FALSE, sizeof(knot));
    g_array_append_vals(knots, pair->knots->data, pair->knots->len);
    for (unsigned i = 0; i < knots->len; i++) {
        knot *k = &g_array_index(knots, knot, i);
        double time_at_b_ns = k->time_ns + k->ahead_ns;
        if (a->knots)
            *k = (knot){time_at_b_ns, ahead_at(a->knots, k->time_ns) + k->ahead_ns};
        else
            k->ahead_ns = ahead_at(b->knots, time_at_b_ns) - k->ahead_ns;
    }
    g_array_sort(knots, compare_numbers);

    host_clock *unsettled = a->knots ? b : a;
    unsettled->knots = knots;
    return TRUE;
}

static gboolean spread(const lp_host_clocks *clocks, const GArray *pairs, gboolean by_meetings)
{
    gboolean has_grown = FALSE;
    for (unsigned i = 0; i < pairs->len; i++) {
        const host_pair *pair = &g_array_index(pairs, host_pair, i);
        if (pair->has_meetings == by_meetings)
            has_grown |= carry_across(clocks, pair);
    }
    return has_grown;
}

void lp_host_clocks_settle(lp_host_clocks *clocks)
{
    g_autoptr(GArray) pairs = list_pairs(clocks);
    g_array_set_size(clocks->clues, 0);

    for (unsigned i = 0; i < clocks->hosts->len; i++) {
        host_clock *host = host_at(clocks, i);
        if (host->knots)
            continue;

        host->knots = g_array_new(FALSE, FALSE, sizeof(knot));
        g_array_append_vals(host->knots, &(knot){0, host->guess_ns}, 1);
        while (spread(clocks, pairs, TRUE) || spread(clocks, pairs, FALSE))
            continue;
    }
}

double lp_common_time_ns(const lp_host_clocks *clocks, unsigned host, double time_ns)
{
    return time_ns - ahead_at(host_at(clocks, host)->knots, time_ns);
}
