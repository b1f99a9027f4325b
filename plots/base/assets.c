#include "plots/base/assets.h"

#include <glib.h>

const char *lp_asset_text(const char *name)
{
    const lp_asset *asset = lp_plots_assets;
    while (asset->name && !g_str_equal(asset->name, name))
        asset++;
    g_assert(asset->name);
    return asset->text;
}
