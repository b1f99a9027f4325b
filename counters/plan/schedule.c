#include "counters/plan/schedule.h"

#include "counters/catalog/catalog.h"
#include "counters/catalog/formula.h"
#include "counters/plan/fit.h"

#include <linux/perf_event.h>

/* Bit i stands for the plan's event i. */
typedef uint64_t event_set;
G_STATIC_ASSERT(LP_MAX_EVENTS <= 64);

#define ONLY(index) ((event_set)1 << (index))
#define SET_AT(array, index) g_array_index(array, event_set, index)

typedef struct {
    lp_plan *plan;
    lp_fit_test *fits;
    const lp_event *slots; /* or NULL */
} scheduler;

static lp_event *event_at(const lp_plan *plan, unsigned index)
{
    return plan->events->pdata[index];
}

static gboolean takes_counter(const lp_event *event)
{
    const lp_encoding *encoding = lp_event_encoding(event, 0);
    return lp_event_is_counted(event) && encoding && encoding->type != PERF_TYPE_SOFTWARE;
}

/* Empty unless it takes a counter. */
static event_set set_of(const lp_plan *plan, const lp_event *event)
{
    unsigned index = 0;
    return g_ptr_array_find(plan->events, event, &index) && takes_counter(event) ? ONLY(index) : 0;
}

/* With the leader first. */
static void append_members(const scheduler *s, event_set set, GPtrArray *members)
{
    for (unsigned i = 0; i < s->plan->events->len; i++)
        if (set & ONLY(i))
            g_ptr_array_insert(members, event_at(s->plan, i) == s->slots ? 0 : -1,
                               event_at(s->plan, i));
}

static gboolean fit_together(const scheduler *s, event_set set)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    append_members(s, set, members);
    return s->fits(s->plan, members);
}

/* Reports take a standard ratio's events under any column and in any mode. */
static const lp_event *find_role(const lp_plan *plan, const char *name)
{
    const lp_event *found = lp_plan_find(plan, name);
    for (unsigned i = 0; !found && i < plan->events->len; i++)
        if (lp_catalog_find(event_at(plan, i)->spec->base) == lp_catalog_find(name))
            found = event_at(plan, i);
    return found;
}

static void add_need(const lp_plan *plan, const char *text, gboolean by_role, GArray *needs)
{
    g_autoptr(lp_formula) formula = text ? lp_formula_parse(text, NULL) : NULL;
    event_set need = 0;
    for (unsigned i = 0; formula && i < lp_formula_names(formula)->len; i++) {
        const char *name = lp_formula_names(formula)->pdata[i];
        need |= set_of(plan, by_role ? find_role(plan, name) : lp_plan_find(plan, name));
    }
    if (__builtin_popcountll(need) > 1)
        g_array_append_val(needs, need);
}

/* The groups that the user has put in braces. */
static void add_typed_needs(const lp_plan *plan, GArray *needs)
{
    event_set groups[LP_MAX_EVENTS + 1] = {0};
    for (unsigned i = 0; i < plan->events->len; i++)
        groups[event_at(plan, i)->spec->group] |= set_of(plan, event_at(plan, i));

    for (unsigned group = 1; group < G_N_ELEMENTS(groups); group++)
        if (__builtin_popcountll(groups[group]) > 1)
            g_array_append_val(needs, groups[group]);
}

static int largest_first(const void *a, const void *b)
{
    return __builtin_popcountll(*(const event_set *)b) -
           __builtin_popcountll(*(const event_set *)a);
}

/* The sets of events that should be counted over the same time. */
static GArray *find_needs(const lp_plan *plan)
{
    GArray *needs = g_array_new(FALSE, FALSE, sizeof(event_set));
    for (const lp_formula_row *row = lp_formula_rows; row->name; row++)
        if (row->decimals == LP_STANDARD_RATIO)
            add_need(plan, row->formula, TRUE, needs);
    for (unsigned i = 0; i < plan->metrics->len; i++)
        add_need(plan, ((const lp_metric *)plan->metrics->pdata[i])->formula, FALSE, needs);
    for (unsigned i = 0; i < plan->events->len; i++)
        if (!event_at(plan, i)->missing)
            add_need(plan, event_at(plan, i)->formula, FALSE, needs);
    add_typed_needs(plan, needs);
    g_array_sort(needs, largest_first);
    return needs;
}

/* Moves the slots event ahead of every other hardware event, so that it leads its group. Returns
 * the events that cannot do without each other. */
static event_set gather_slots(scheduler *s)
{
    GPtrArray *events = s->plan->events;
    lp_event *slots = lp_plan_find_plain(s->plan, LP_SLOTS_EVENT);
    if (!set_of(s->plan, slots))
        return 0;
    s->slots = slots;
    lp_event *carried = slots;
    for (unsigned i = 0; carried; i++) {
        lp_event *here = event_at(s->plan, i);
        if (!takes_counter(here))
            continue;
        events->pdata[i] = carried;
        carried = here == slots ? NULL : here;
    }
    event_set bound = set_of(s->plan, slots);
    for (unsigned i = 0; i < events->len; i++)
        if (event_at(s->plan, i)->needs_slots)
            bound |= set_of(s->plan, event_at(s->plan, i));
    return bound;
}

/* A need that is too large for the counters stays apart: no grouping could help it. */
static void place(const scheduler *s, event_set need, event_set bound, GArray *groups)
{
    for (unsigned i = 0; i < groups->len; i++)
        if (!(need & ~SET_AT(groups, i)))
            return;
    for (unsigned i = 0; i < groups->len; i++) {
        /* Only the first group can have the bound events: there is one slots counter. */
        gboolean may_join = SET_AT(groups, i) & need && (i == 0 || !(need & bound));
        if (may_join && fit_together(s, SET_AT(groups, i) | need)) {
            SET_AT(groups, i) |= need;
            return;
        }
    }
    if (!(need & bound) && fit_together(s, need))
        g_array_append_val(groups, need);
}

static void form_groups(scheduler *s)
{
    event_set bound = gather_slots(s), all = bound;
    g_autoptr(GArray) needs = find_needs(s->plan);
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(event_set));
    for (unsigned i = 0; i < needs->len; i++)
        all |= SET_AT(needs, i);
    if (all && fit_together(s, all))
        g_array_append_val(groups, all);
    else if (bound)
        g_array_append_val(groups, bound);
    for (unsigned i = 0; i < needs->len; i++)
        place(s, SET_AT(needs, i), bound, groups);

    for (unsigned group = 0; group < groups->len; group++)
        for (unsigned i = 0; i < s->plan->events->len; i++) {
            lp_event *event = event_at(s->plan, i);
            if (!(SET_AT(groups, group) & ONLY(i)))
                continue;
            if (!event->group)
                event->group = group + 1;
            else if (s->plan->events->len < LP_MAX_EVENTS)
                lp_plan_add_twin(s->plan, event)->group = group + 1;
        }
}

/* An event with the rest of its group. */
static event_set unit_of(const lp_plan *plan, unsigned index)
{
    event_set unit = ONLY(index);
    for (unsigned i = 0; event_at(plan, index)->group && i < plan->events->len; i++)
        if (event_at(plan, i)->group == event_at(plan, index)->group)
            unit |= ONLY(i);
    return unit;
}

static unsigned form_passes(const scheduler *s)
{
    event_set passes[LP_MAX_EVENTS] = {0}, placed = 0;
    unsigned count = 1;
    for (unsigned i = 0; i < s->plan->events->len; i++) {
        if (placed & ONLY(i) || !takes_counter(event_at(s->plan, i)))
            continue;
        event_set unit = unit_of(s->plan, i);
        unsigned pass = 0;
        while (passes[pass] && !fit_together(s, passes[pass] | unit))
            pass++;
        passes[pass] |= unit;
        placed |= unit;
        count = MAX(count, pass + 1);
        for (unsigned j = i; j < s->plan->events->len; j++)
            if (unit & ONLY(j))
                event_at(s->plan, j)->pass = pass;
    }
    return count;
}

unsigned lp_schedule_with(lp_plan *plan, gboolean rerun, lp_fit_test *fits)
{
    scheduler s = {.plan = plan, .fits = fits};
    form_groups(&s);
    return rerun ? form_passes(&s) : 1;
}

unsigned lp_schedule(lp_plan *plan, gboolean rerun)
{
    return lp_schedule_with(plan, rerun, lp_fit_on_counters);
}
