#include "counters/schedule.h"

unsigned lp_schedule(lp_plan *plan G_GNUC_UNUSED, gboolean rerun G_GNUC_UNUSED)
{
    return 1;
}
