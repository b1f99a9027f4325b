#include "counters/plan/plan.h"

#include "counters/catalog/formula.h"
#include "counters/plan/misspelt.h"
#include "counters/plan/perf_names.h"
#include "counters/plan/resolve.h"
#include "counters/pmu/preset.h"

static void free_metric(void *data)
{
    lp_metric *metric = data;
    g_free(metric->column);
    g_free(metric->formula);
    g_clear_error(&metric->missing);
    g_free(metric);
}

lp_plan *lp_plan_new(const lp_machine *machine, gboolean sampling, gboolean kernel)
{
    lp_plan *plan = g_new(lp_plan, 1);
    *plan = (lp_plan){.machine = machine,
                      .sampling = sampling,
                      .kernel = kernel,
                      .events = g_ptr_array_new_with_free_func((GDestroyNotify)lp_event_free),
                      .metrics = g_ptr_array_new_with_free_func(free_metric),
                      .from_loops = g_ptr_array_new()};
    return plan;
}

void lp_plan_free(lp_plan *plan)
{
    g_ptr_array_unref(plan->events);
    g_ptr_array_unref(plan->metrics);
    g_ptr_array_unref(plan->from_loops);
    g_free(plan);
}

lp_event *lp_plan_find(const lp_plan *plan, const char *column)
{
    for (unsigned i = 0; i < plan->events->len; i++) {
        lp_event *event = plan->events->pdata[i];
        if (g_str_equal(event->column, column))
            return event;
    }
    return NULL;
}

const lp_formula_row *lp_plan_formula_row(const lp_plan *plan, const char *name)
{
    const lp_machine *machine = plan->machine;
    gboolean reads_slots_group = !plan->sampling && !plan->by_region;
    lp_cores cores = 0;
    for (unsigned i = 0; i < machine->kinds->len; i++) {
        cores |= lp_kind_core(lp_machine_kind(machine, i));
        reads_slots_group &= lp_machine_kind(machine, i)->has_slots;
    }

    if (machine->smt)
        cores |= LP_WITH_SMT;
    if (reads_slots_group)
        cores |= LP_WITH_SLOTS_GROUP;
    return lp_catalog_formula(name, cores);
}

static gboolean is_preset(const char *name)
{
    return g_ascii_strncasecmp(name, "PAPI_", 5) == 0;
}

static char *column_of(const lp_spec *spec, gboolean with_modifiers)
{
    if (spec->label)
        return g_strdup(spec->label);
    if (spec->terms) {
        char *column = lp_column_name(with_modifiers ? spec->text : spec->base);
        if (g_str_has_suffix(column, "_"))
            column[strlen(column) - 1] = '\0';
        return column;
    }

    gboolean lower =
        lp_is_raw_code(spec->base) || (lp_catalog_find(spec->base) && !is_preset(spec->base));
    g_autofree char *name = lp_column_name(with_modifiers ? spec->text : spec->base);
    return lower ? g_ascii_strdown(name, -1) : g_ascii_strup(name, -1);
}

static gboolean shares_short_name(const GPtrArray *specs, const lp_spec *spec)
{
    g_autofree char *column = column_of(spec, FALSE);
    for (unsigned i = 0; i < specs->len; i++) {
        g_autofree char *other = column_of(specs->pdata[i], FALSE);
        if (specs->pdata[i] != spec && g_str_equal(column, other))
            return TRUE;
    }
    return FALSE;
}

/* Takes the spec and the column. */
static lp_event *append_event(lp_plan *plan, lp_spec *spec, char *column, gboolean optional)
{
    lp_event *event = lp_event_new(spec, column, optional);
    g_ptr_array_add(plan->events, event);
    return event;
}

static lp_event *find_same(const lp_plan *plan, const lp_spec *spec)
{
    for (unsigned i = 0; i < plan->events->len; i++) {
        lp_event *event = plan->events->pdata[i];
        if (g_ascii_strcasecmp(event->spec->selector, spec->selector) == 0 &&
            event->spec->user == spec->user && event->spec->kernel == spec->kernel)
            return event;
    }
    return NULL;
}

/* The user did not choose a term's name, so a clash is settled with a number. */
static char *free_column(const lp_plan *plan, const lp_spec *spec)
{
    g_autofree char *wanted = column_of(spec, TRUE);
    char *column = g_strdup(wanted);
    for (unsigned number = 2; lp_plan_find(plan, column); number++) {
        g_free(column);
        column = g_strdup_printf("%s_%u", wanted, number);
    }
    return column;
}

static lp_resolver resolver_of(const lp_plan *plan)
{
    return (lp_resolver){plan->machine, plan->sampling, plan->kernel};
}

static gboolean resolve_native(const lp_plan *plan, lp_event *event, const char *string,
                               GError **error)
{
    lp_resolver resolver = resolver_of(plan);
    return lp_resolve_native(&resolver, event, string, error);
}

static gboolean resolve(lp_plan *plan, lp_event *event, GError **error);

/* An event that another's formula needs, shared with any event that is the same. */
static lp_event *add_term(lp_plan *plan, const lp_event *whole, const char *name, GError **error)
{
    const lp_spec *outer = whole->spec;
    g_autofree char *text = g_strconcat(name, outer->text + strlen(outer->base), NULL);
    lp_spec *spec = lp_spec_parse(text, error);
    if (!spec)
        return NULL;
    spec->period = outer->period;
    lp_event *term = find_same(plan, spec);
    if (term) {
        lp_spec_free(spec);
        return term;
    }
    term = append_event(plan, spec, free_column(plan, spec), TRUE);
    gboolean resolved = is_preset(outer->base)
                            ? resolve_native(plan, term, spec->selector, &term->missing)
                            : resolve(plan, term, &term->missing);
    if (!resolved)
        term->missing->code = LP_COUNTER_ERROR_ABSENT;
    return term;
}

static gboolean resolve_preset(lp_plan *plan, lp_event *event, const char *name, GError **error)
{
    g_autofree char *upper = g_ascii_strup(name, -1);
    g_autoptr(lp_preset) preset = lp_preset_resolve(upper, error);
    if (!preset)
        return FALSE;
    if (!preset->postfix) {
        const char *modifiers = event->spec->selector + strlen(event->spec->base);
        g_autofree char *string = g_strconcat(preset->natives->pdata[0], modifiers, NULL);
        return resolve_native(plan, event, string, error);
    }
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    for (unsigned i = 0; i < preset->natives->len; i++) {
        lp_event *term = add_term(plan, event, preset->natives->pdata[i], error);
        if (!term)
            return FALSE;
        g_ptr_array_add(columns, term->column);
    }
    event->formula = lp_preset_formula(preset->postfix, columns);
    if (!event->formula)
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                    "its PAPI formula %s is not plain arithmetic on counts", preset->postfix);
    return event->formula != NULL;
}

static gboolean papi_defines(const char *name)
{
    g_autoptr(lp_preset) preset = lp_preset_resolve(name, NULL);
    return preset != NULL;
}

/* The core derives these from its slots counter, as shares of what that has counted. */
static gboolean join_slots(lp_plan *plan, const lp_event *event, GError **error)
{
    if (plan->sampling)
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                    "the CPU can count it but not sample it; use 'lastprof stat'");
    else if (event->spec->user || event->spec->kernel)
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                    "it takes no modifiers; for kernel mode use --kernel");
    else
        return lp_plan_need(plan, LP_SLOTS_EVENT, error) != NULL;
    return FALSE;
}

/* Each part of a portable event that the CPU counts in pieces takes its modifiers and period. */
static gboolean resolve_parts(lp_plan *plan, lp_event *event, const char *text, GError **error)
{
    g_autoptr(lp_formula) formula = lp_formula_parse(text, error);
    if (!formula)
        return FALSE;

    const GPtrArray *names = lp_formula_names(formula);
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    for (unsigned i = 0; i < names->len; i++) {
        lp_event *term = add_term(plan, event, lp_catalog_find(names->pdata[i])->name, error);
        if (!term)
            return FALSE;
        g_ptr_array_add(columns, term->column);
    }
    event->formula = lp_formula_substitute(formula, columns);
    return TRUE;
}

static gboolean resolve_portable(lp_plan *plan, lp_event *event, const lp_portable_event *portable,
                                 GError **error)
{
    g_autofree char *column = lp_column_name(portable->name);
    const lp_formula_row *parts = lp_plan_formula_row(plan, column);
    if (parts)
        return resolve_parts(plan, event, parts->formula, error);

    lp_resolver resolver = resolver_of(plan);
    return lp_resolve_portable(&resolver, event, portable, error) &&
           (!event->needs_slots || join_slots(plan, event, error));
}

static gboolean resolve(lp_plan *plan, lp_event *event, GError **error)
{
    const lp_spec *spec = event->spec;
    const lp_portable_event *portable = lp_catalog_find(spec->base);
    gboolean resolved = TRUE;
    /* Where PAPI does not know the CPU, a preset in events.def stands for its portable event. */
    if (is_preset(spec->base) && (!portable || papi_defines(portable->preset))) {
        resolved = resolve_preset(plan, event, spec->base, error);
    } else if (!portable) {
        lp_resolver resolver = resolver_of(plan);
        resolved = lp_resolve_typed(&resolver, event, error);
    } else if (g_str_equal(spec->base, spec->selector)) {
        resolved = resolve_portable(plan, event, portable, error);
    } else {
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                    "a portable event takes only the modifiers u, k and p");
        resolved = FALSE;
    }
    if (portable) {
        event->unit = portable->unit;
        event->default_period = portable->period;
    }
    return resolved;
}

static gboolean add_event(lp_plan *plan, lp_event *event, GError **error)
{
    if (resolve(plan, event, &event->missing) || event->missing->code != LP_COUNTER_ERROR_USAGE)
        return TRUE;
    g_propagate_error(error,
                      lp_explain_bad_event(plan->machine, event->spec, event->missing->message));
    return FALSE;
}

static gboolean check_count(unsigned count, GError **error)
{
    if (count > LP_MAX_EVENTS)
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE, "more than %d events",
                    LP_MAX_EVENTS);
    return count <= LP_MAX_EVENTS;
}

static gboolean add_list(lp_plan *plan, const char *list, gboolean optional, GError **error)
{
    g_autoptr(GPtrArray) specs = lp_spec_parse_list(list, error);
    if (!specs || !check_count(specs->len, error))
        return FALSE;
    for (unsigned i = 0; i < specs->len; i++)
        if (!lp_check_named_pmu(plan->machine, specs->pdata[i], error))
            return FALSE;

    /* Every name is settled first, so that a preset's terms find the events that the user named. */
    unsigned first = plan->events->len;
    g_ptr_array_set_free_func(specs, NULL);
    for (unsigned i = 0; i < specs->len; i++)
        append_event(plan, specs->pdata[i], g_strdup(""), optional);
    for (unsigned i = 0; i < specs->len; i++) {
        lp_event *event = plan->events->pdata[first + i];
        g_autofree char *brief = column_of(event->spec, FALSE);
        gboolean shared = shares_short_name(specs, event->spec) || lp_plan_find(plan, brief);
        g_autofree char *column = column_of(event->spec, shared);
        if (lp_plan_find(plan, column)) {
            g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                        "two events would have the column %s; name one with NAME=EVENT", column);
            return FALSE;
        }
        g_free(event->column);
        event->column = g_steal_pointer(&column);
    }
    for (unsigned i = 0; i < specs->len; i++)
        if (!add_event(plan, plan->events->pdata[first + i], error))
            return FALSE;
    return check_count(plan->events->len, error);
}

gboolean lp_plan_add(lp_plan *plan, const char *list, gboolean optional, GError **error)
{
    unsigned before = plan->events->len;
    if (add_list(plan, list, optional, error))
        return TRUE;
    g_ptr_array_set_size(plan->events, (int)before);
    return FALSE;
}

lp_event *lp_plan_find_plain(const lp_plan *plan, const char *name)
{
    const lp_portable_event *portable = lp_catalog_find(name);
    for (unsigned i = 0; i < plan->events->len; i++) {
        lp_event *event = plan->events->pdata[i];
        const lp_spec *spec = event->spec;
        gboolean same = portable ? lp_catalog_find(spec->selector) == portable
                                 : g_ascii_strcasecmp(spec->selector, name) == 0;
        gboolean usual_modes = spec->user ? !spec->kernel == !plan->kernel : !spec->kernel;
        if (same && usual_modes)
            return event;
    }
    return NULL;
}

lp_event *lp_plan_need(lp_plan *plan, const char *name, GError **error)
{
    lp_event *event = lp_plan_find_plain(plan, name);
    if (event)
        return event;
    const lp_portable_event *portable = is_preset(name) ? NULL : lp_catalog_find(name);
    lp_spec *spec = lp_spec_parse(portable ? portable->name : name, error);
    if (!spec)
        return NULL;
    unsigned before = plan->events->len;
    event = append_event(plan, spec, free_column(plan, spec), TRUE);
    if (add_event(plan, event, error) && check_count(plan->events->len, error))
        return event;
    g_ptr_array_set_size(plan->events, (int)before);
    return NULL;
}

lp_event *lp_plan_add_twin(lp_plan *plan, const lp_event *event)
{
    /* No name that a user gives can hold two underscores in a row. */
    char *column = g_strdup_printf("%s__%u", event->column, plan->events->len);
    lp_event *twin = append_event(plan, lp_spec_parse(event->spec->text, NULL), column, TRUE);
    g_array_append_vals(twin->encodings, event->encodings->data, event->encodings->len);
    twin->unit = event->unit;
    twin->is_proven = event->is_proven;
    twin->twin_of = event->column;
    return twin;
}

int lp_plan_time_event(const lp_plan *plan)
{
    for (unsigned i = 0; i < plan->events->len; i++) {
        const lp_event *event = plan->events->pdata[i];
        if (!lp_event_is_counted(event))
            continue;

        gboolean is_time =
            g_strcmp0(event->unit, "ns") == 0 || g_strcmp0(event->unit, "cycles") == 0;
        return is_time ? (int)i : -1;
    }
    return -1;
}
