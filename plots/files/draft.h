/* A hidden folder that only its owner can enter. Files are made in it and then moved up into
 * place, so nobody sees one that is half written, or before it has its final mode. */
#pragma once

#include "plots/files/audience.h"

typedef struct lp_draft lp_draft;

/* Removes the drafts that killed commands have left in a folder. */
void lp_draft_sweep(const char *dir);

/* In the folder `dir`, which it sweeps. NULL with errno set if it cannot be made. */
lp_draft *lp_draft_open(const char *dir);

/* Removes it, with all that was not moved out. */
void lp_draft_close(lp_draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_draft, lp_draft_close)

const char *lp_draft_dir(const lp_draft *draft);

/* These set errno. */
gboolean lp_draft_write(const lp_draft *draft, const char *name, const char *bytes, size_t size);

/* Replaces the entry of that name in the folder above, and never what a link there leads to. */
gboolean lp_draft_move_up(const lp_draft *draft, const char *name, lp_audience audience);
