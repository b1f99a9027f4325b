#include "counters/plan/metrics.h"

#include "counters/catalog/formula.h"
#include "counters/catalog/suggest.h"

#define REFUSE(error, ...) g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE, __VA_ARGS__)

enum { OWN_DECIMALS = 3 };

typedef struct {
    lp_plan *plan;
    lp_event_check *check;
    gboolean strict;
} context;

static char *expand(const context *c, const char *text, gboolean own, GError **error);

static const lp_formula_row *find_row(const context *c, const char *name)
{
    return lp_plan_formula_row(c->plan, name);
}

static const lp_metric *find_metric(const lp_plan *plan, const char *column)
{
    for (unsigned i = 0; i < plan->metrics->len; i++) {
        const lp_metric *metric = plan->metrics->pdata[i];
        if (g_ascii_strcasecmp(metric->column, column) == 0)
            return metric;
    }
    return NULL;
}

/* Letter case counts only between columns that differ in nothing else. */
static const lp_event *find_event(const lp_plan *plan, const char *column)
{
    const lp_event *found = lp_plan_find(plan, column);
    for (unsigned i = 0; !found && i < plan->events->len; i++) {
        const lp_event *event = plan->events->pdata[i];
        found = g_ascii_strcasecmp(event->column, column) == 0 ? event : NULL;
    }
    return found;
}

static char *enclosed(const char *formula)
{
    return formula ? g_strconcat("(", formula, ")", NULL) : NULL;
}

static char *text_of_event(const lp_event *event, GError **error)
{
    if (!event->missing)
        return event->formula ? enclosed(event->formula) : g_strdup(event->column);
    g_set_error(error, LP_COUNTER_ERROR, event->missing->code, "it needs %s: %s", event->spec->text,
                event->missing->message);
    return NULL;
}

static char *text_of_new_event(const context *c, const char *name, GError **error)
{
    unsigned first = c->plan->events->len;
    const lp_event *event = lp_plan_need(c->plan, name, error);
    if (event)
        c->check(c->plan, first);
    return event ? text_of_event(event, error) : NULL;
}

/* events.def means its own events, whatever the user has called theirs. */
static char *text_of_catalog_name(const context *c, const char *name, GError **error)
{
    const lp_formula_row *row = find_row(c, name);
    if (row && !lp_catalog_find(name)) {
        g_autofree char *formula = expand(c, row->formula, FALSE, error);
        return enclosed(formula);
    }
    if (g_str_equal(name, "seconds"))
        return g_strdup(name);
    if (!g_str_equal(name, "LINE_BYTES"))
        return text_of_new_event(c, name, error);
    if (c->plan->machine->line_bytes)
        return g_strdup_printf("%u", c->plan->machine->line_bytes);
    g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                "the size of a cache line is unknown here");
    return NULL;
}

static char *text_of_users_name(const context *c, const char *name, GError **error)
{
    const lp_event *event = find_event(c->plan, name);
    if (event)
        return text_of_event(event, error);
    const lp_metric *metric = find_metric(c->plan, name);
    if (metric && metric->missing)
        g_propagate_error(error, g_error_copy(metric->missing));
    if (metric)
        return enclosed(metric->formula);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (g_str_equal(lower, "region_calls")) /* the program itself reports it */
        return g_steal_pointer(&lower);
    return g_str_equal(lower, "seconds") || find_row(c, lower)
               ? text_of_catalog_name(c, lower, error)
               : text_of_new_event(c, name, error);
}

/* The formula over nothing but counted events and `seconds`. `own`: the user wrote it. */
static char *expand(const context *c, const char *text, gboolean own, GError **error)
{
    g_autoptr(lp_formula) formula = lp_formula_parse(text, error);
    if (!formula)
        return NULL;
    const GPtrArray *names = lp_formula_names(formula);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < names->len; i++) {
        g_autoptr(GError) cause = NULL;
        g_ptr_array_add(
            texts, (own ? text_of_users_name : text_of_catalog_name)(c, names->pdata[i], &cause));
        if (!cause)
            continue;
        g_propagate_error(error, own && cause->code == LP_COUNTER_ERROR_USAGE
                                     ? lp_formula_blame(formula, i, cause->message)
                                     : g_steal_pointer(&cause));
        return NULL;
    }
    g_autofree char *whole = lp_formula_substitute(formula, texts);
    g_autoptr(lp_formula) readable = lp_formula_parse(whole, NULL);
    if (!readable)
        REFUSE(error, "with the metrics in it written out, the formula is too long or too deep");
    return readable ? g_steal_pointer(&whole) : NULL;
}

/* Takes the metric's strings and error. */
static gboolean append_metric(lp_plan *plan, lp_metric metric, GError **error)
{
    const char *problem = NULL;
    if (find_metric(plan, metric.column))
        problem = "another metric has that name";
    else if (find_event(plan, metric.column) || lp_catalog_find(metric.column))
        problem = "an event has that name";
    else if (plan->metrics->len >= LP_MAX_METRICS)
        problem = "the most is " G_STRINGIFY(LP_MAX_METRICS);
    if (problem)
        REFUSE(error, "cannot add the metric %s: %s", metric.column, problem);
    lp_metric *kept = g_new(lp_metric, 1);
    *kept = metric;
    g_ptr_array_add(plan->metrics, kept);
    return !problem;
}

static gboolean add_own(const context *c, const char *name, const char *text, GError **error)
{
    if (!g_ascii_isalpha(*name)) {
        REFUSE(error, "bad metric '%s=%s': the name before = must start with a letter", name, text);
        return FALSE;
    }
    g_autoptr(GError) cause = NULL;
    char *formula = expand(c, text, TRUE, &cause);
    if (!formula) {
        g_set_error(error, LP_COUNTER_ERROR, cause->code, "cannot give the metric %s: %s", name,
                    cause->message);
        return FALSE;
    }
    lp_metric metric = {
        .column = lp_column_name(name), .formula = formula, .decimals = OWN_DECIMALS};
    return append_metric(c->plan, metric, error);
}

/* Sets *missing if this machine cannot give it. */
static gboolean add_row(const context *c, const lp_formula_row *row, GError **missing,
                        GError **error)
{
    unsigned events = c->plan->events->len;
    g_autofree char *formula = expand(c, row->formula, FALSE, missing);
    if (!formula && (c->strict || (*missing)->code != LP_COUNTER_ERROR_ABSENT)) {
        g_set_error(error, LP_COUNTER_ERROR, (*missing)->code, "cannot give %s of the set %s: %s",
                    row->name, row->set, (*missing)->message);
        return FALSE;
    }
    /* A standard ratio has no record of its own: its missing event explains the empty column. */
    if (row->decimals == LP_STANDARD_RATIO)
        return TRUE;
    if (!formula)
        g_ptr_array_set_size(c->plan->events, (int)events);
    const lp_metric *earlier = find_metric(c->plan, row->name);
    return (earlier && earlier->set) ||
           append_metric(c->plan,
                         (lp_metric){.column = g_strdup(row->name),
                                     .formula = g_steal_pointer(&formula),
                                     .decimals = row->decimals,
                                     .set = row->set,
                                     .missing = *missing ? g_error_copy(*missing) : NULL},
                         error);
}

static gboolean count_set(const context *c, const char *set, GError **error)
{
    g_autofree char *first_cause = NULL;
    gboolean any = FALSE;
    for (const lp_formula_row *row = lp_formula_rows; row->name; row++) {
        g_autoptr(GError) missing = NULL;
        if (g_strcmp0(row->set, set) != 0 || find_row(c, row->name) != row)
            continue;
        if (!add_row(c, row, &missing, error))
            return FALSE;
        any |= !missing;
        if (missing && !first_cause)
            first_cause = g_strdup(missing->message);
    }
    if (!any)
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                    "cannot give the metric set %s: %s", set, first_cause);
    return any;
}

static gboolean add_set(const context *c, const lp_metric_set *set, GError **error)
{
    lp_plan *plan = c->plan;
    unsigned events = plan->events->len, metrics = plan->metrics->len;
    g_autoptr(GError) cause = NULL;
    if (count_set(c, set->name, &cause))
        return TRUE;

    if (!set->from_loops || c->strict || cause->code == LP_COUNTER_ERROR_USAGE) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    if (!plan->sampling) {
        g_set_error(error, LP_COUNTER_ERROR, cause->code,
                    "%s. For an estimate without counters, use 'lastprof run -m %s'",
                    cause->message, set->name);
        return FALSE;
    }

    g_ptr_array_set_size(plan->events, (int)events);
    g_ptr_array_set_size(plan->metrics, (int)metrics);
    if (!g_ptr_array_find(plan->from_loops, set, NULL))
        g_ptr_array_add(plan->from_loops, (void *)set);
    return TRUE;
}

static gboolean add_item(const context *c, char *item, GError **error)
{
    char *equals = strchr(item, '=');
    if (equals) {
        *equals = '\0';
        return add_own(c, g_strstrip(item), g_strstrip(equals + 1), error);
    }
    g_strstrip(item);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const lp_metric_set *set = lp_metric_sets; set->name; set++) {
        if (g_ascii_strcasecmp(item, set->name) == 0)
            return add_set(c, set, error);
        g_ptr_array_add(names, (char *)set->name);
    }
    g_autofree char *nearest = lp_suggest(item, names);
    g_ptr_array_add(names, NULL);
    g_autofree char *all = g_strjoinv(", ", (char **)names->pdata);
    REFUSE(error, "unknown metric set '%s'%s -m takes %s or NAME=FORMULA", item,
           *nearest ? nearest : ";", all);
    return FALSE;
}

/* Up to the first comma outside parentheses. */
static size_t item_length(const char *list)
{
    size_t length = 0;
    for (int depth = 0; list[length] && (list[length] != ',' || depth > 0); length++)
        depth += (list[length] == '(') - (list[length] == ')');
    return length;
}

gboolean lp_plan_add_metrics(lp_plan *plan, const char *list, lp_event_check *check,
                             gboolean strict, GError **error)
{
    const context c = {plan, check, strict};
    for (;; list++) {
        g_autofree char *item = g_strndup(list, item_length(list));
        list += strlen(item);
        if (!add_item(&c, item, error))
            return FALSE;
        if (!*list)
            return TRUE;
    }
}
