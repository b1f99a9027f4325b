/* --from and --to, which every command that reads samples takes. */
#pragma once

#include "analysis/model/profile.h"

typedef struct {
    char *from, *to;
    GOptionEntry entries[3];
} lp_window_options;

/* Points the entries at the options. */
void lp_window_options_init(lp_window_options *options);
void lp_window_options_clear(lp_window_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lp_window_options, lp_window_options_clear)

/* As lp_profile_open, with only the samples of that time. */
lp_profile *lp_open_window(const char *dir, const lp_window_options *options, GError **error);
