#include "plots/console/step_list.h"

#include "analysis/views/time_text.h"
#include "plots/base/label.h"
#include "plots/base/text.h"

static void print_row(FILE *out, const char *number, const char *elapsed, const char *ranks,
                      const char *efficiency, const char *command)
{
    g_autofree char *line =
        g_strdup_printf("%4s %10s %10s %12s   %s", number, elapsed, ranks, efficiency, command);
    g_autofree char *fitting = lp_shorten(line, LP_SCREEN_WIDTH);
    fprintf(out, "%s\n", fitting);
}

static char *ranks_text(const lp_job_step *step)
{
    if (!(step->traits & LP_STEP_LAUNCHES))
        return g_strdup("");
    if (step->ranks == 0)
        return g_strdup("missing");
    if (step->ranks < step->size)
        return g_strdup_printf("%u of %u", step->ranks, step->size);
    return g_strdup_printf("%u", step->ranks);
}

static char *command_text(const lp_job_step *step)
{
    g_autofree char *count = lp_count_text(step->count);
    if (step->count > 1)
        return g_strdup_printf("%s (%s times)", step->command, count);
    return g_strconcat(step->traits & LP_STEP_SPAWNED ? "spawned: " : "", step->command, NULL);
}

static void print_step(FILE *out, const lp_listed_step *listed)
{
    g_autofree char *number = g_strdup_printf("%u", listed->step->number);
    g_autofree char *elapsed = lp_seconds_text(listed->step->seconds);
    g_autofree char *ranks = ranks_text(listed->step);
    g_autofree char *percent = g_strdup_printf("%.0f%%", 100 * listed->parallel_efficiency);
    g_autofree char *command = command_text(listed->step);
    print_row(out, number, elapsed, ranks, isnan(listed->parallel_efficiency) ? "" : percent,
              command);
}

void lp_step_list_print(const lp_step_list *list, FILE *out)
{
    fputc('\n', out);
    print_row(out, "step", "elapsed", "ranks", "efficiency", "command");
    for (unsigned i = 0; i < list->listed->len; i++)
        print_step(out, &g_array_index(list->listed, lp_listed_step, i));

    if (list->others) {
        g_autofree char *elapsed = lp_seconds_text(list->other_seconds);
        g_autofree char *count = lp_count_text(list->others);
        g_autofree char *rest =
            g_strdup_printf("%s more step%s", count, list->others > 1 ? "s" : "");
        print_row(out, "", elapsed, "", "", rest);
    }
    fprintf(out, "For one step's summary: lastprof report DIR --where step=%u\n",
            list->longest->number);
}
