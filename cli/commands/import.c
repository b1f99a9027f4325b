#include "sampling/import/import.h"
#include "analysis/query/notes.h"
#include "cli/commands/commands.h"
#include "cli/common/job.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/common/output_names.h"
#include "cli/common/progress.h"
#include "plots/figures/figures.h"

/* A pipe cannot be mapped. */
static GBytes *read_input(const char *path, GError **error)
{
    path = g_str_equal(path, "-") ? "/dev/stdin" : path;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
        return file ? g_mapped_file_get_bytes(file) : NULL;
    }
    char *bytes = NULL;
    gsize size = 0;
    return g_file_get_contents(path, &bytes, &size, error) ? g_bytes_new_take(bytes, size) : NULL;
}

static gboolean import(const char *path, const char *symfs, const char *dir, gboolean force,
                       GError **error)
{
    g_autofree char *job = lp_job_fresh_name(), *name = g_path_get_basename(path);
    g_autoptr(GBytes) input = read_input(path, error);
    g_autoptr(lp_folder) folder = input ? lp_folder_create(dir, job, force, error) : NULL;
    int fd = folder ? lp_folder_add_part(folder, 0, error) : -1;
    if (fd < 0)
        return FALSE;
    lp_progress_begin("importing", NULL);
    gsize size = 0;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    bytes = bytes ? bytes : (const uint8_t *)"";
    if (!lp_import(
            &(lp_import_options){{bytes, bytes + size}, name, symfs, job, folder->files_dir, fd},
            error)) {
        g_prefix_error(error, "cannot import %s: ", path);
        lp_folder_remove(folder);
        return FALSE;
    }
    g_autofree char *old_report = g_build_filename(dir, "report", NULL);
    if (force && lp_folder_remove_others(folder))
        lp_figures_remove(old_report);
    g_autoptr(lp_profile) profile = lp_profile_open(folder->job_dir, error);
    g_autoptr(lp_notes) notes = lp_notes_new();
    if (profile)
        lp_add_recording_notes(notes, profile);
    lp_say_notes(notes);
    return profile != NULL;
}

int lp_import_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *dir = NULL, *symfs = NULL;
    gboolean force = FALSE;
    const GOptionEntry entries[] = {
        LP_VALUE("output", 'o', &dir, "DIR", "The recording's folder"),
        LP_FLAG("force", 0, &force, "Replace another run's recording there"),
        LP_VALUE("symfs", 0, &symfs, "DIR", "Find the binaries under this folder"),
        {0},
    };
    lp_syntax syntax = {
        "PERF_DATA -o DIR", "Makes a recording from a file of 'perf record'.", {entries}};
    g_auto(GStrv) operands = lp_parse_operands(&syntax, argv, 1, 1, &error);
    lp_name_fill(&dir);
    if (operands && !dir)
        LP_USAGE_ERROR(&error, "name the recording's folder with -o DIR");
    else if (operands && symfs && !g_file_test(symfs, G_FILE_TEST_IS_DIR))
        LP_USAGE_ERROR(&error, "--symfs %s is not a folder", symfs);
    return operands && !error && import(operands[0], symfs, dir, force, &error) ? 0
                                                                                : lp_fail(error);
}
