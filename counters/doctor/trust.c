#include "counters/doctor/trust.h"

#include <math.h>

enum { DEVIATIONS_FOR_DISTRUST = 4 };

static const char *const fixes[] = {
    [LP_FOR_COUNTING] = "do not rely on it here, and send 'lastprof doctor --format json' in a bug "
                        "report",
    [LP_FOR_SAMPLING] = "do not rely on it in 'run' and 'record' here, and send 'lastprof doctor "
                        "--format json' in a bug report",
    [LP_FOR_LINES] = "read it by loop or function, or look a few lines up for the cause",
};

static lp_check *add_verdict(GPtrArray *checks, const char *subject, lp_trust_use use,
                             lp_trust trust, const char *detail)
{
    static const struct {
        lp_check_status status;
        const char *words;
    } verdicts[] = {
        [LP_UNTESTED] = {LP_CHECK_INFO, "not tested"},
        [LP_TRUSTED] = {LP_CHECK_OK, "trusted"},
        [LP_DISTRUSTED] = {LP_CHECK_WARNING, "not trusted"},
    };
    g_autofree char *name = g_strdup_printf("%s: %s", subject, lp_trust_use_name(use));
    lp_check *check = lp_checks_add(checks, name, verdicts[trust].status, fixes[use], "%s: %s",
                                    verdicts[trust].words, detail);
    lp_check_set_verdict(check, subject, use, trust);
    return check;
}

/* Why the trial decides nothing; NULL if it does. */
static const char *doubt_about(const lp_trial *trial, double excess)
{
    if (trial->has_too_few || isnan(trial->measured))
        return "too few samples";
    if (excess > 0 && trial->is_disturbed)
        return "samples were lost, or the counter was shared";
    if (excess > 0 && excess <= DEVIATIONS_FOR_DISTRUST * trial->noise)
        return "too close to call";
    return NULL;
}

static char *describe(const lp_trial *trial)
{
    if (trial->is_fraction)
        return g_strdup_printf("%.3g %s, for %.3g", trial->measured, trial->what, trial->expected);

    const char *sign = g_str_equal(trial->unit, "percent") ? "%" : "";
    return g_strdup_printf("%.0f%s %s, for %.0f%s", trial->measured, sign, trial->what,
                           trial->expected, sign);
}

lp_check *lp_checks_judge(GPtrArray *checks, const char *subject, lp_trust_use use,
                          const lp_trial *trial)
{
    double excess = MAX(trial->least - trial->measured, trial->measured - trial->most);
    const char *doubt = doubt_about(trial, excess);
    g_autofree char *figures = describe(trial);

    lp_check *check = NULL;
    if (doubt)
        check = add_verdict(checks, subject, use, LP_UNTESTED, doubt);
    else
        check = add_verdict(checks, subject, use, excess > 0 ? LP_DISTRUSTED : LP_TRUSTED, figures);

    double scale = trial->is_fraction ? 1000 : 1;
    check->expected = round(scale * trial->expected);
    check->measured = round(scale * trial->measured);
    check->unit = trial->is_fraction ? "thousandths" : trial->unit;
    return check;
}

void lp_checks_skip(GPtrArray *checks, const char *subject, lp_trust_use use, const char *reason)
{
    add_verdict(checks, subject, use, LP_UNTESTED, reason)->is_detail = TRUE;
}

static unsigned count_verdicts(const GPtrArray *checks, lp_trust trust)
{
    unsigned count = 0;
    for (unsigned i = 0; i < checks->len; i++)
        count += ((const lp_check *)checks->pdata[i])->trust == trust;
    return count;
}

void lp_checks_add_best(GPtrArray *checks, lp_attempt *attempt, const void *data, unsigned most)
{
    GPtrArray *best = lp_checks_new();
    attempt(best, data);

    for (unsigned done = 1; done < most && count_verdicts(best, LP_DISTRUSTED); done++) {
        g_autoptr(GPtrArray) next = lp_checks_new();
        attempt(next, data);
        if (count_verdicts(next, LP_TRUSTED) > count_verdicts(best, LP_TRUSTED)) {
            g_ptr_array_unref(best);
            best = g_steal_pointer(&next);
        }
    }

    for (unsigned i = 0; i < best->len; i++)
        g_ptr_array_add(checks, best->pdata[i]);
    g_ptr_array_set_free_func(best, NULL);
    g_ptr_array_unref(best);
}

static void list_subjects(GString *text, const GPtrArray *checks, lp_trust_use use, lp_trust trust,
                          const char *heading)
{
    gboolean is_first = TRUE;
    for (unsigned i = 0; i < checks->len; i++) {
        const lp_check *check = checks->pdata[i];
        if (check->use != use || check->trust != trust)
            continue;

        if (is_first)
            g_string_append_printf(text, "%s%s ", text->len ? "; " : "", heading);
        g_string_append_printf(text, "%s%s", is_first ? "" : ", ", check->subject);
        is_first = FALSE;
    }
}

void lp_checks_sum_up(GPtrArray *checks)
{
    for (lp_trust_use use = LP_FOR_COUNTING; use <= LP_FOR_LINES; use++) {
        g_autoptr(GString) text = g_string_new(NULL);
        list_subjects(text, checks, use, LP_TRUSTED, "trust");
        list_subjects(text, checks, use, LP_DISTRUSTED, "do not trust");
        list_subjects(text, checks, use, LP_UNTESTED, "not tested:");

        g_autofree char *name = g_strconcat("for ", lp_trust_use_name(use), NULL);
        lp_checks_add(checks, name, LP_CHECK_INFO, NULL, "%s",
                      text->len ? text->str : "nothing was tested")
            ->is_long = TRUE;
    }
}
