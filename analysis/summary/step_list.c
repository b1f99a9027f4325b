#include "analysis/summary/step_list.h"

#include "analysis/ranks/efficiency.h"

enum { MOST_LISTED = 10 };

/* Of the longest step's time. A launch is listed however brief it is. */
#define LEAST_SHARE 0.01

static int longest_first(const void *left, const void *right)
{
    const lp_job_step *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

static int by_number(const void *left, const void *right)
{
    unsigned a = ((const lp_listed_step *)left)->step->number;
    unsigned b = ((const lp_listed_step *)right)->step->number;
    return (a > b) - (a < b);
}

static double efficiency_of(const lp_profile *profile, const lp_job_step *step)
{
    if (step->count > 1 || (step->traits & LP_STEP_LAUNCHES && step->ranks == 0))
        return NAN;

    const lp_profile *own = lp_profile_of_step(profile, step);
    g_autoptr(lp_efficiency) figures = lp_efficiency_new(LP_WHOLE_RUN_OF(own), NULL, NULL);
    gboolean is_parallel = figures && (figures->has_ranks || figures->threads > 1);
    return is_parallel ? figures->parallel : NAN;
}

lp_step_list *lp_step_list_new(const lp_question *question)
{
    const lp_profile *profile = question->profile;
    if (!profile->is_script)
        return NULL;

    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    for (unsigned i = 0; i < profile->steps->len; i++)
        g_ptr_array_add(steps, profile->steps->pdata[i]);
    g_ptr_array_sort(steps, longest_first);

    lp_step_list *list = g_new(lp_step_list, 1);
    *list = (lp_step_list){.listed = g_array_new(FALSE, FALSE, sizeof(lp_listed_step)),
                           .longest = steps->pdata[0]};
    for (unsigned i = 0; i < steps->len; i++) {
        const lp_job_step *step = steps->pdata[i];
        gboolean matters = step->traits || step->seconds >= LEAST_SHARE * list->longest->seconds;
        if (matters && list->listed->len < MOST_LISTED) {
            lp_listed_step listed = {step, efficiency_of(profile, step)};
            g_array_append_val(list->listed, listed);
        } else {
            list->others++;
            list->other_seconds += step->seconds;
        }
    }
    g_array_sort(list->listed, by_number);
    return list;
}

void lp_step_list_free(lp_step_list *list)
{
    g_array_unref(list->listed);
    g_free(list);
}
