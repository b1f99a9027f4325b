/* --from and --to, which every command that reads samples takes. */
#pragma once

#include "analysis/model/question.h"

typedef struct {
    char *from, *to;
    GOptionEntry entries[3];
} lp_window_options;

/* Points the entries at the options. */
void lp_window_options_init(lp_window_options *options);
void lp_window_options_clear(lp_window_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lp_window_options, lp_window_options_clear)

/* As lp_profile_open. Turns the question to that profile and time. */
lp_profile *lp_open_window(const char *dir, const lp_window_options *options, lp_question *question,
                           GError **error);
