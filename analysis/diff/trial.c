#include "analysis/diff/trial.h"

#include <math.h>

/* How often a gate fails code that is worse by just the limit, and code that has not changed. The
 * second is the stricter only for a limit that is small beside the noise. */
#define ALARMS_AT_LIMIT 0.05
#define ALARMS_IF_UNCHANGED 0.01

static lp_trial_outcome outcome_of(const lp_trial *trial, double limit, double chance_at_limit,
                                   double chance_if_unchanged)
{
    if (!(trial->contrast.new > limit * trial->contrast.base))
        return LP_TRIAL_PASSES;

    gboolean has_changed = chance_if_unchanged < ALARMS_IF_UNCHANGED;
    if (trial->is_simulated)
        return has_changed ? LP_TRIAL_FAILS : LP_TRIAL_PASSES;

    gboolean is_proved = trial->is_certain || (has_changed && chance_at_limit < ALARMS_AT_LIMIT);
    if (is_proved && !trial->cannot_fail)
        return LP_TRIAL_FAILS;

    gboolean seems_changed = chance_if_unchanged < ALARMS_AT_LIMIT;
    return trial->is_total || seems_changed ? LP_TRIAL_IS_OPEN : LP_TRIAL_PASSES;
}

void lp_trials_decide(lp_trial *trials, unsigned count, double limit)
{
    g_autofree double *at_limit = g_new(double, count + 1);
    g_autofree double *if_unchanged = g_new(double, count + 1);
    for (unsigned i = 0; i < count; i++) {
        at_limit[i] = lp_contrast_chance(&trials[i].contrast, trials[i].drift * limit);
        if_unchanged[i] = lp_contrast_chance(&trials[i].contrast, 1);
    }

    lp_adjust_chances(at_limit, count);
    lp_adjust_chances(if_unchanged, count);
    for (unsigned i = 0; i < count; i++)
        trials[i].outcome = outcome_of(&trials[i], limit, at_limit[i], if_unchanged[i]);
}

unsigned lp_trial_runs_needed(const lp_trial *trial, unsigned count, double limit,
                              unsigned base_runs, unsigned new_runs)
{
    for (unsigned runs = MIN(base_runs, new_runs) + 1; runs <= LP_MOST_ADVISED_RUNS; runs++) {
        lp_contrast then = trial->contrast;
        then.base_variance *= (double)base_runs / MAX(runs, base_runs);
        then.new_variance *= (double)new_runs / MAX(runs, new_runs);
        then.freedom = fmax(then.freedom, runs - 1);

        if (count * lp_contrast_chance(&then, limit) < ALARMS_AT_LIMIT &&
            count * lp_contrast_chance(&then, 1) < ALARMS_IF_UNCHANGED)
            return runs;
    }
    return 0;
}
