#include "plots/figures/variables/common.h"

#include "plots/base/text.h"
#include "plots/figures/drawing/script.h"

enum { COMMAND_WIDTH = 110 };

void lp_set_shortened(GString *script, const char *variable, const char *text, unsigned width)
{
    g_autofree char *shorter = lp_shorten(text ? text : "", width);
    lp_script_set_text(script, variable, shorter);
}

const char *lp_measure_label(const lp_measure *measure)
{
    return measure->label ? measure->label : measure->column;
}

void lp_preamble_common(GString *script, const lp_report *report)
{
    lp_set_shortened(script, "command", report->title, COMMAND_WIDTH);
    lp_set_shortened(script, "caption", report->caption, LP_CAPTION_WIDTH);
    lp_set_shortened(script, "caveat", report->caveat, LP_CAPTION_WIDTH);
    lp_set_shortened(script, "event", lp_measure_label(&report->first), LP_EVENT_WIDTH);
    lp_script_set_number(script, "skid", report->skid);
    lp_script_set_number(script, "simulated", report->misses[0].provenance == LP_BY_SIMULATION);
    lp_script_set_text(script, "ipc", report->ipc);
    lp_script_set_text(script, "restated", " ");
}
