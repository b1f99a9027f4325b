#include "counters/plan/trial.h"

#include "counters/catalog/catalog.h"
#include "counters/catalog/formula.h"
#include "counters/plan/fit.h"
#include "counters/plan/period.h"
#include "counters/plan/proof.h"
#include "counters/pmu/perf.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

/* Steps the precision down until the kernel takes the event. */
static gboolean opens(const lp_plan *plan, lp_encoding *encoding, int leader, GError **error)
{
    const lp_core_kind *kind = lp_machine_kind(plan->machine, encoding->kind);
    for (;; encoding->precise--) {
        struct perf_event_attr attr = lp_perf_attr(encoding);
        attr.sample_period = plan->sampling ? 1000003 : 0;
        int fd = lp_perf_open(&attr, 0, hwloc_bitmap_first(kind->cpus), leader);
        if (fd >= 0) {
            close(fd);
            return TRUE;
        }
        if (encoding->precise == 0) {
            g_propagate_error(error, lp_perf_explain(errno, &attr, kind->driver != NULL));
            return FALSE;
        }
    }
}

static gboolean opens_under_slots(const lp_plan *plan, lp_encoding *encoding, GError **error)
{
    const lp_encoding *slots =
        lp_event_encoding(lp_plan_find_plain(plan, LP_SLOTS_EVENT), encoding->kind);
    struct perf_event_attr attr = lp_perf_attr(slots ? slots : encoding);
    int cpu = hwloc_bitmap_first(lp_machine_kind(plan->machine, encoding->kind)->cpus);
    int leader = slots ? lp_perf_open(&attr, 0, cpu, -1) : -1;
    gboolean opened = opens(plan, encoding, leader, error);
    if (leader >= 0)
        close(leader);
    return opened;
}

enum { SW_CGROUP_SWITCHES = 11 }; /* Linux 5.13; older headers lack the name */

/* These open in user mode, and then read 0 whatever happens. */
static gboolean is_blind(const lp_encoding *encoding)
{
    return encoding->type == PERF_TYPE_SOFTWARE && !encoding->kernel &&
           (encoding->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
            encoding->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
            encoding->config == SW_CGROUP_SWITCHES);
}

static gboolean has_alternative(const lp_event *event, unsigned index)
{
    const lp_encoding *all = (const lp_encoding *)event->encodings->data;

    for (unsigned i = index + 1; i < event->encodings->len; i++)
        if (all[i].kind == all[index].kind)
            return TRUE;
    return FALSE;
}

/* `encoding` is the event's of that index, as it opens. If it counts nothing, a later one that does
 * takes its place. Returns whether the one that is left has been seen to count. */
static gboolean prefer_responding(const lp_plan *plan, const lp_event *event, unsigned index,
                                  lp_encoding *encoding)
{
    if (encoding->type == PERF_TYPE_SOFTWARE || event->needs_slots)
        return FALSE;

    lp_proof_effort effort = has_alternative(event, index) ? LP_THOROUGH : LP_GLANCE;
    if (lp_counter_responds(plan, encoding, effort))
        return TRUE;

    for (unsigned i = index + 1; i < event->encodings->len; i++) {
        lp_encoding other = g_array_index(event->encodings, lp_encoding, i);
        if (other.kind == encoding->kind && opens(plan, &other, -1, NULL) &&
            lp_counter_responds(plan, &other, LP_THOROUGH)) {
            *encoding = other;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean choose_for_kind(const lp_plan *plan, lp_event *event, unsigned kind, GArray *chosen,
                                GError **error)
{
    g_autoptr(GError) last =
        lp_perf_explain(ENOENT, &(struct perf_event_attr){.type = PERF_TYPE_RAW},
                        lp_machine_kind(plan->machine, kind)->driver != NULL);
    for (unsigned i = 0; i < event->encodings->len; i++) {
        lp_encoding encoding = g_array_index(event->encodings, lp_encoding, i);
        if (encoding.kind != kind)
            continue;
        g_clear_error(&last);
        if (is_blind(&encoding)) {
            g_set_error(&last, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                        "it happens in kernel mode; add --kernel");
        } else if (event->needs_slots && !lp_machine_kind(plan->machine, kind)->has_slots) {
            g_set_error(&last, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                        "the kernel has no top-down counters; they take Linux 5.10, and most "
                        "virtual machines lack them");
        } else if (event->needs_slots ? opens_under_slots(plan, &encoding, &last)
                                      : opens(plan, &encoding, -1, &last)) {
            event->is_proven &= prefer_responding(plan, event, i, &encoding);
            g_array_append_val(chosen, encoding);
            return TRUE;
        }
    }
    if (plan->machine->kinds->len > 1 && last->code == LP_COUNTER_ERROR_ABSENT) {
        g_autofree char *cpus = lp_cpuset_text(lp_machine_kind(plan->machine, kind)->cpus);
        g_prefix_error(&last, "on CPUs %s, which --pin can leave out, ", cpus);
    }
    g_propagate_error(error, g_steal_pointer(&last));
    return FALSE;
}

static void probe_event(const lp_plan *plan, lp_event *event)
{
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(lp_encoding));
    event->is_proven = TRUE;
    for (unsigned kind = 0; kind < plan->machine->kinds->len && !event->missing; kind++)
        choose_for_kind(plan, event, kind, chosen, &event->missing);
    event->is_proven &= !event->missing;
    if (event->missing)
        g_array_set_size(chosen, 0);
    g_array_unref(event->encodings);
    event->encodings = chosen;
}

static void inherit_missing(const lp_plan *plan, lp_event *event)
{
    g_autoptr(lp_formula) formula = lp_formula_parse(event->formula, &event->missing);
    for (unsigned i = 0; !event->missing && i < lp_formula_names(formula)->len; i++) {
        const lp_event *term = lp_plan_find(plan, lp_formula_names(formula)->pdata[i]);
        if (term && term->missing)
            g_set_error(&event->missing, LP_COUNTER_ERROR, term->missing->code, "it needs %s: %s",
                        term->spec->text, term->missing->message);
    }
}

void lp_probe_from(lp_plan *plan, unsigned first)
{
    for (unsigned i = first; i < plan->events->len; i++)
        if (lp_event_is_counted(plan->events->pdata[i]))
            probe_event(plan, plan->events->pdata[i]);
    for (unsigned i = first; i < plan->events->len; i++) {
        lp_event *event = plan->events->pdata[i];
        if (event->formula && !event->missing)
            inherit_missing(plan, event);
    }
}

void lp_probe(lp_plan *plan)
{
    lp_probe_from(plan, 0);
}

static gboolean any_counted(const lp_plan *plan)
{
    for (unsigned i = 0; i < plan->events->len; i++)
        if (lp_event_is_counted(plan->events->pdata[i]))
            return TRUE;
    return FALSE;
}

static gboolean check_missing(const lp_plan *plan, gboolean strict, GError **error)
{
    for (unsigned i = 0; i < plan->events->len; i++) {
        const lp_event *event = plan->events->pdata[i];
        if (event->missing &&
            (strict || !event->optional || event->missing->code == LP_COUNTER_ERROR_REFUSED)) {
            g_autoptr(GError) denial = lp_probe_denial();
            g_set_error(error, LP_COUNTER_ERROR, event->missing->code, "cannot count %s: %s%s",
                        event->spec->text, event->missing->message,
                        denial ? ". A plain 'lastprof run' works without perf events" : "");
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean add_and_probe(lp_plan *plan, const char *list, gboolean optional, gboolean strict,
                              GError **error)
{
    unsigned first = plan->events->len;
    if (!lp_plan_add(plan, list, optional, error))
        return FALSE;
    lp_probe_from(plan, first);
    return check_missing(plan, strict, error);
}

#define DEFAULT_EVENTS "cycles,instructions,cache-misses,branch-misses"

GError *lp_probe_denial(void)
{
    struct perf_event_attr attr = lp_perf_software_attr(PERF_COUNT_SW_CPU_CLOCK);
    int fd = lp_perf_open(&attr, 0, -1, -1);
    if (fd < 0)
        return lp_perf_explain(errno, &attr, TRUE);
    close(fd);
    return NULL;
}

/* Why timers must do the sampling; NULL if perf events can, or nothing else would do. */
static GError *reason_for_timers(const lp_plan *plan, gboolean strict)
{
    return plan->sampling && !plan->kernel && !strict ? lp_probe_denial() : NULL;
}

/* All of the list but cpu-clock is missing, and for a cause that also says what stands in. */
static gboolean plan_for_timers(lp_plan *plan, const char *list, const GError *denial,
                                GError **error)
{
    if (!lp_plan_add(plan, list, TRUE, error))
        return FALSE;
    plan->uses_timers = TRUE;

    const lp_event *clock = lp_plan_find_plain(plan, "cpu-clock");
    for (unsigned i = 0; i < plan->events->len; i++) {
        lp_event *event = plan->events->pdata[i];
        if (event == clock)
            continue;
        g_array_set_size(event->encodings, 0);
        g_clear_error(&event->missing);
        g_set_error(&event->missing, LP_COUNTER_ERROR, LP_COUNTER_ERROR_REFUSED,
                    "a coarser timer stands in, at most %.0f times a second, as %s",
                    1e9 / (double)lp_tick_ns(), denial->message);
    }
    return TRUE;
}

static gboolean counts_everywhere(const lp_plan *plan, const lp_event *event)
{
    if (!lp_event_is_counted(event))
        return FALSE;

    for (unsigned kind = 0; !event->is_proven && kind < plan->machine->kinds->len; kind++)
        if (!lp_counter_responds(plan, lp_event_encoding(event, kind), LP_THOROUGH))
            return FALSE;
    return TRUE;
}

static gboolean all_fit_at_once(const lp_plan *plan)
{
    g_autoptr(GPtrArray) counted = g_ptr_array_new();

    for (unsigned i = 0; i < plan->events->len; i++)
        if (lp_event_is_counted(plan->events->pdata[i]))
            g_ptr_array_add(counted, plan->events->pdata[i]);
    return lp_fit_on_counters(plan, counted);
}

/* Nobody has asked for it, so it goes without a word unless it counts and crowds nothing out. */
static gboolean add_if_counter_is_free(lp_plan *plan, const char *name)
{
    unsigned index = plan->events->len;
    if (!lp_plan_add(plan, name, TRUE, NULL))
        return FALSE;

    lp_probe_from(plan, index);
    if (counts_everywhere(plan, plan->events->pdata[index]) && all_fit_at_once(plan))
        return TRUE;

    g_ptr_array_set_size(plan->events, (int)index);
    return FALSE;
}

static void swap_encodings(lp_event *a, lp_event *b)
{
    lp_event was = *a;

    a->encodings = b->encodings;
    a->is_proven = b->is_proven;
    b->encodings = was.encodings;
    b->is_proven = was.is_proven;
}

/* With SMT, Haswell's events of retired loads cost a thread half of its counters. So the event
 * takes its second choice, if that lets all run at once. */
static void make_room(lp_plan *plan, const char *name)
{
    lp_event *event = lp_plan_find_plain(plan, name);
    g_autoptr(lp_plan) spare = lp_plan_new(plan->machine, plan->sampling, plan->kernel);
    lp_event *second = lp_plan_need(spare, name, NULL);
    if (!lp_event_is_counted(event) || !second || second->encodings->len < 2)
        return;

    g_array_remove_index(second->encodings, 0);
    lp_probe(spare);
    if (!lp_event_is_counted(second))
        return;

    swap_encodings(event, second);
    if (!all_fit_at_once(plan))
        swap_encodings(event, second);
}

gboolean lp_probe_events(lp_plan *plan, const char *list, gboolean strict, GError **error)
{
    if (list)
        return add_and_probe(plan, list, FALSE, strict, error);
    g_autoptr(GError) denial = reason_for_timers(plan, strict);
    if (denial)
        return plan_for_timers(plan, DEFAULT_EVENTS ",cpu-clock,page-faults", denial, error);

    if (!add_and_probe(plan, DEFAULT_EVENTS, TRUE, strict, error))
        return FALSE;
    if (!any_counted(plan))
        return add_and_probe(plan, "cpu-clock,page-faults", FALSE, FALSE, error);

    if (!add_if_counter_is_free(plan, "memory-stalls") && !all_fit_at_once(plan))
        make_room(plan, "cache-misses");
    return TRUE;
}

gboolean lp_probe_time_event(lp_plan *plan, gboolean strict, GError **error)
{
    g_autoptr(GError) denial = reason_for_timers(plan, strict);
    if (denial)
        return plan_for_timers(plan, "cycles,cpu-clock", denial, error);

    return add_and_probe(plan, "cycles", TRUE, strict, error) &&
           (any_counted(plan) || add_and_probe(plan, "cpu-clock", FALSE, FALSE, error));
}

static double measure_clock_hz(void)
{
    struct perf_event_attr attr = lp_perf_attr(&(lp_encoding){
        .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES, .user = TRUE});
    attr.disabled = 0;
    int fd = lp_perf_open(&attr, 0, -1, -1);
    if (fd < 0)
        return 0;
    lp_perf_count before = lp_perf_read(fd);
    for (volatile unsigned spin = 0; spin < 300000; spin++)
        continue;
    lp_perf_count after = lp_perf_read(fd);
    close(fd);
    uint64_t running_ns = after.running_ns - before.running_ns;
    return running_ns ? 1e9 * (after.value - before.value) / running_ns : 0;
}

double lp_probe_clock_hz(const lp_machine *machine)
{
    /* An idle core measures slow, so the governor's ceiling is better where there is one. */
    g_autofree char *path =
        g_strdup_printf("/sys/devices/system/cpu/cpu%d/cpufreq/cpuinfo_max_freq",
                        hwloc_bitmap_first(lp_machine_kind(machine, 0)->cpus));
    double ceiling_hz = 1e3 * lp_read_number(path, 0);
    return ceiling_hz > 0 ? ceiling_hz : round(measure_clock_hz() / 1e8) * 1e8;
}
