#include "plots/files/disclosure.h"

#include "plots/files/manifest.h"
#include "recording/files.h"

#include <stdlib.h>

/* Counts that were held in memory have no folder, and were never anyone else's to read. */
static lp_audience of_recording(const lp_profile *profile, const char *dir)
{
    if (!profile->folder)
        return LP_PRIVATE;

    /* Reports name the command of the first file. The folder's mode speaks for the others. */
    g_autoptr(GPtrArray) files = lp_folder_parts(profile->folder);
    return files->len > 0 ? lp_audience_of(files->pdata[0], dir) : LP_PRIVATE;
}

/* The text may have come from a copy, while its path now leads to another file or to none. */
static lp_audience of_original(const char *path, const char *checksum, const char *dir)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *present = real ? lp_file_checksum(real) : NULL;
    if (g_strcmp0(present, checksum) != 0)
        return LP_PRIVATE;
    return lp_audience_of(path, dir);
}

/* The paths of the recording's copies of sources, by their checksums. */
static GHashTable *list_copies(const lp_folder *folder)
{
    GHashTable *copies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *dir = g_build_filename(folder->files_dir, LP_KEPT_SOURCES, NULL);
    g_autoptr(GDir) entries = g_dir_open(dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        char *checksum = lp_file_checksum(path);
        if (checksum)
            g_hash_table_insert(copies, checksum, g_steal_pointer(&path));
    }
    return copies;
}

lp_audience lp_audience_inside(const lp_profile *profile, const char *dir)
{
    lp_audience audience = of_recording(profile, dir);
    if (audience.reach == LP_OWNER_ONLY)
        return audience;

    g_autoptr(GHashTable) copies = list_copies(profile->folder);
    GHashTableIter sources;
    g_hash_table_iter_init(&sources, profile->sources_read);
    for (void *path, *checksum; g_hash_table_iter_next(&sources, &path, &checksum);) {
        const char *copy = g_hash_table_lookup(copies, checksum);
        lp_audience by_copy =
            lp_audience_common(audience, copy ? lp_audience_of(copy, dir) : LP_PRIVATE);
        lp_audience by_original = lp_audience_common(audience, of_original(path, checksum, dir));
        audience = by_copy.reach > by_original.reach ? by_copy : by_original;
    }
    return audience;
}

/* A script has none of its own, but its steps do. */
static gboolean has_arguments(const lp_profile *profile)
{
    for (unsigned i = 0; i < profile->steps->len; i++) {
        const char *command = ((const lp_job_step *)profile->steps->pdata[i])->command;
        if (command && strchr(command, ' '))
            return TRUE;
    }

    const char *command = ((const lp_part *)profile->parts->pdata[0])->run->command;
    return command && strchr(command, ' ');
}

lp_audience lp_audience_outside(const lp_profile *profile, const char *dir)
{
    lp_audience audience = has_arguments(profile) ? of_recording(profile, dir) : LP_PUBLIC;

    GHashTableIter sources;
    g_hash_table_iter_init(&sources, profile->sources_read);
    for (void *path, *checksum;
         audience.reach != LP_OWNER_ONLY && g_hash_table_iter_next(&sources, &path, &checksum);)
        audience = lp_audience_common(audience, of_original(path, checksum, dir));
    return audience;
}
