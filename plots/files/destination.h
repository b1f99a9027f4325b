/* The one way for a set of report files into a folder. They are made in a draft, and take the place
 * of the set's earlier files only when all are ready. Nothing is replaced or removed that
 * plots/files/manifest.h or plots/files/unlisted.h cannot show to be lastprof's: where a name is
 * taken, the new file gets another. */
#pragma once

#include "plots/files/audience.h"

typedef struct lp_destination lp_destination;

/* Creates the folder if need be. `set` is as in plots/files/manifest.h. */
lp_destination *lp_destination_open(const char *dir, const char *set, GError **error);

/* For a folder that the user has not named, such as a recording's report/. If it is a link or
 * cannot be written to, one beside it is taken. */
lp_destination *lp_destination_open_own(const char *dir, const char *set, GError **error);

/* Without lp_destination_publish, the folder stays as it was. */
void lp_destination_close(lp_destination *to);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_destination, lp_destination_close)

const char *lp_destination_dir(const lp_destination *to);

/* The name that the file STEM.EXTENSION has in this set, the same at each call. */
const char *lp_destination_name(lp_destination *to, const char *stem, const char *extension);

gboolean lp_destination_put(lp_destination *to, const char *stem, const char *extension,
                            const char *bytes, size_t size, GError **error);

/* Where another program may write files, under names from lp_destination_name. */
const char *lp_destination_draft(const lp_destination *to);

/* Lets that program read a file of the folder there, under the same name. */
gboolean lp_destination_lend(const lp_destination *to, const char *name, GError **error);

/* Forgets a file that it has left unfinished. */
void lp_destination_discard(const lp_destination *to, const char *name);

/* Puts the files in place for that audience, which also bounds a folder that is lastprof's alone.
 * Sentences on the files that were in the way are added to `warnings`. */
gboolean lp_destination_publish(lp_destination *to, lp_audience audience, GPtrArray *warnings,
                                GError **error);

/* Removes a set from where lp_destination_open_own put it, and the folder if that empties it. */
void lp_destination_remove_own(const char *dir, const char *set);
