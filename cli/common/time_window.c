#include "cli/common/time_window.h"

#include "cli/common/options.h"
#include "cli/common/progress.h"

void lp_window_options_init(lp_window_options *options)
{
    *options = (lp_window_options){
        .entries = {
            LP_VALUE("from", 0, &options->from, "TIME",
                     "Only samples from so long after the start"),
            LP_VALUE("to", 0, &options->to, "TIME", "Only samples before that time"),
        }};
}

void lp_window_options_clear(lp_window_options *options)
{
    g_free(options->from);
    g_free(options->to);
}

lp_profile *lp_open_window(const char *dir, const lp_window_options *options, lp_question *question,
                           GError **error)
{
    double from_ns = 0, to_ns = INFINITY;
    if (!lp_parse_quantity("--from", options->from, LP_TIME, 0, &from_ns, error) ||
        !lp_parse_quantity("--to", options->to, LP_TIME, 0, &to_ns, error))
        return NULL;
    if (to_ns <= from_ns) {
        LP_USAGE_ERROR(error, "--to must be later than --from");
        return NULL;
    }
    lp_progress_begin("opening the recording", NULL);
    lp_profile *profile = lp_profile_open(dir, error);
    if (!profile)
        return NULL;

    question->profile = profile;
    question->has_window = options->from || options->to;
    question->from_ns = from_ns;
    question->to_ns = to_ns;
    lp_progress_begin("adding up and looking up the samples", question);
    return profile;
}
