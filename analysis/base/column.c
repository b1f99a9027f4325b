#include "analysis/base/column.h"

#include "recording/intern.h"

static const char *const unit_names[] = {
    [LP_UNIT_NONE] = "count",    [LP_UNIT_NS] = "ns",       [LP_UNIT_SECONDS] = "seconds",
    [LP_UNIT_CYCLES] = "cycles", [LP_UNIT_BYTES] = "bytes", [LP_UNIT_PERCENT] = "percent",
};

static lp_column companion(lp_column figure, const char *suffix, lp_role role)
{
    g_autofree char *name = g_strconcat(figure.name, suffix, NULL);

    figure.about = figure.about ? figure.about : figure.name;
    figure.name = lp_intern_text(name);
    figure.role = role;
    figure.detail = TRUE;
    return figure;
}

lp_column lp_samples_column(lp_column figure)
{
    figure.type = LP_INTEGER;
    figure.decimals = 0;
    figure.unit = LP_UNIT_NONE;
    return companion(figure, "_samples", LP_ROLE_SAMPLES);
}

lp_column lp_running_column(lp_column figure)
{
    figure.type = LP_REAL;
    figure.decimals = 2;
    figure.unit = LP_UNIT_NONE;
    return companion(figure, "_running", LP_ROLE_RUNNING);
}

lp_column lp_low_column(lp_column figure)
{
    return companion(figure, "_low", LP_ROLE_BOUND);
}

lp_column lp_high_column(lp_column figure)
{
    return companion(figure, "_high", LP_ROLE_BOUND);
}

lp_column lp_inclusive_column(lp_column figure)
{
    figure.is_inclusive = TRUE;
    return companion(figure, "_inclusive", figure.role);
}

const char *lp_unit_name(lp_unit unit)
{
    return unit_names[unit];
}

lp_unit lp_unit_named(const char *name)
{
    for (lp_unit unit = 0; unit < G_N_ELEMENTS(unit_names); unit++)
        if (g_strcmp0(unit_names[unit], name) == 0)
            return unit;
    return LP_UNIT_NONE;
}

const char *lp_provenance_prefix(lp_provenance provenance)
{
    if (!lp_stands_in(provenance))
        return "";
    return provenance == LP_BY_SIMULATION ? "simulated " : "estimated ";
}
