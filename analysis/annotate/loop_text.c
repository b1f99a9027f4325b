#include "analysis/annotate/loop_text.h"

#include "analysis/views/probe_tables.h"
#include "analysis/views/rule_names.h"

static void G_GNUC_PRINTF(2, 3) add_phrase(GString *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (line->len)
        g_string_append(line, ", ");
    g_string_append_vprintf(line, format, arguments);
    va_end(arguments);
}

static void add_pattern(GString *line, const char *pattern, double stride_bytes)
{
    g_autofree char *stride = lp_amount_text(stride_bytes, LP_UNIT_BYTES);

    if (g_str_equal(pattern, "unit"))
        add_phrase(line, "unit stride");
    else if (g_str_equal(pattern, "strided") && !isnan(stride_bytes))
        add_phrase(line, "strided by %s", stride);
    else
        add_phrase(line, "%s", pattern);
}

char *lp_access_text(const lp_access_figures *access)
{
    if (!access->pattern)
        return g_strdup(access->array);

    GString *text = g_string_new(NULL);
    add_pattern(text, access->pattern, access->stride_bytes);
    if (access->array)
        g_string_prepend(g_string_prepend(text, ": "), access->array);
    return g_string_free(text, FALSE);
}

static void describe_extent(GString *line, const lp_loop_figures *figures)
{
    g_autofree char *trips = lp_count_text(figures->trip_count);
    g_autofree char *footprint = lp_amount_text(figures->footprint_bytes, LP_UNIT_BYTES);

    if (figures->access)
        add_pattern(line, figures->access, figures->stride_bytes);
    if (!isnan(figures->trip_count))
        add_phrase(line, "%s iterations an entry", trips);
    if (!isnan(figures->footprint_bytes))
        add_phrase(line, "footprint %s", footprint);
}

static void describe_iteration(GString *line, const lp_loop_figures *figures)
{
    if (figures->flops_per_iteration > 0)
        add_phrase(line, "%.4g FLOP", figures->flops_per_iteration);
    if (figures->bytes_per_iteration > 0)
        add_phrase(line, "%.4g B", figures->bytes_per_iteration);
    if (!isnan(figures->cycles_per_iteration))
        add_phrase(line, "%.1f cycles", figures->cycles_per_iteration);
    if (!isnan(figures->least_cycles_per_iteration))
        add_phrase(line, "bound %.1f cycles", figures->least_cycles_per_iteration);
    if (line->len)
        g_string_prepend(line, "an iteration: ");
}

static void describe_rates(GString *line, const lp_loop_figures *figures)
{
    if (figures->gflops > 0)
        add_phrase(line, "%.2f GFLOP/s", figures->gflops);
    if (figures->gb_per_s > 0)
        add_phrase(line, "%.2f GB/s", figures->gb_per_s);
    if (line->len)
        g_string_prepend(line, "a thread: ");
}

static void add_verdict(GPtrArray *lines, const lp_verdict *verdict)
{
    GString *cause = g_string_new(NULL);
    if (verdict->rule)
        g_string_append(cause, lp_rule_named(verdict->rule).title);
    else if (verdict->is_near_bound)
        g_string_append(cause, "Near its bound");
    if (verdict->evidence)
        g_string_append_printf(cause, "%s%s", cause->len ? ": " : "", verdict->evidence);

    if (cause->len)
        g_ptr_array_add(lines, g_strdup(lp_text(cause->str).text));
    g_string_free(cause, TRUE);
    if (!verdict->rule || !verdict->advice)
        return;

    g_autofree char *advice = lp_advice_sentence(lp_text(verdict->advice).text);
    if (isnan(verdict->speedup))
        g_ptr_array_add(lines, g_steal_pointer(&advice));
    else
        g_ptr_array_add(lines, g_strdup_printf("%s Expect a speed-up of about %.1f.", advice,
                                               verdict->speedup));
}

GPtrArray *lp_loop_remarks(const lp_hot_loop *hot)
{
    static void (*const describers[])(GString *, const lp_loop_figures *) = {
        describe_extent, describe_iteration, describe_rates};
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; hot->loop && i < G_N_ELEMENTS(describers); i++) {
        g_autoptr(GString) line = g_string_new(NULL);
        describers[i](line, &hot->figures);
        if (line->len)
            g_ptr_array_add(lines, g_strdup(line->str));
    }
    add_verdict(lines, &hot->verdict);
    return lines;
}
