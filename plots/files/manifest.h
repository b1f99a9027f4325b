/* The proof that lastprof wrote a file: its name and checksum in the list .SET.lastprof beside it.
 * A set is what one command replaces as a whole, such as "report" or "diff". */
#pragma once

#include <glib.h>

/* Files of one folder: name -> SHA-256. */
typedef GHashTable lp_checksums;
lp_checksums *lp_checksums_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_checksums, g_hash_table_unref)

/* NULL unless `path` is a regular file that can be read, and no link. */
GMappedFile *lp_map_plain_file(const char *path);
char *lp_file_checksum(const char *path);

char *lp_manifest_name(const char *set);

/* The listed files that are still as they were written. Those that are there but differ are added
 * to the set of names `changed`, unless it is NULL. NULL if the folder has no such list. */
lp_checksums *lp_manifest_verify(const char *dir, const char *set, GHashTable *changed);

/* The text of a list of `files`, and of `others` unless that is NULL. A name may be in both. */
char *lp_manifest_text(lp_checksums *files, lp_checksums *others);
