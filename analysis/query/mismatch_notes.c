#include "analysis/query/mismatch_notes.h"

static const double notable_share = 0.05;

static const char *const causes[LP_MISMATCHES] = {
    [LP_OTHER_CODE] =
        "the time went to code that the simulation never ran, as when a library "
        "chooses its routines by the CPU, or a time limit is up before the work starts",
    [LP_LESS_WORK] = "the simulation did less work: the program watches the clock, and Callgrind "
                     "is slow. Give it a fixed amount of work",
    [LP_TOO_FAST] = "it would be more than any core can retire: the simulation did more work "
                    "there, or the time fell on neighbouring code",
};

void lp_add_mismatch_note(lp_notes *notes, const lp_profile *profile, lp_mismatch_kind kind)
{
    gboolean is_notable = profile->mismatch->shares[kind] >= notable_share;
    lp_note_add(notes, LP_ON_SIMULATION, is_notable ? LP_CAUTION : LP_REMARK,
                "ipc_est is empty where %s.", causes[kind]);
}

void lp_add_mismatch_notes(lp_notes *notes, const lp_profile *profile)
{
    for (lp_mismatch_kind kind = 0; profile->mismatch && kind < LP_MISMATCHES; kind++)
        if (profile->mismatch->shares[kind] >= notable_share)
            lp_add_mismatch_note(notes, profile, kind);
}
