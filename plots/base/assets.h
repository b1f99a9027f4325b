/* The scripts of this folder, compiled in by cmake/Embed.cmake. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name, *text;
} lp_asset;

/* A NULL name ends them. */
extern const lp_asset lp_plots_assets[];

/* Of a file that exists. */
const char *lp_asset_text(const char *name);
