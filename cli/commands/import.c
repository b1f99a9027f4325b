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

/* The files data.0, data.1 and so on, beside a file `data`. */
static GPtrArray *read_thread_files(const char *data_path, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autofree char *folder = g_path_get_dirname(data_path), *base = g_path_get_basename(data_path);
    g_autoptr(GDir) listing = g_str_equal(base, "data") ? g_dir_open(folder, 0, NULL) : NULL;

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!g_regex_match_simple("^data\\.[0-9]+$", name, G_REGEX_RAW, 0) ||
            !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;

        GBytes *bytes = read_input(path, error);
        if (!bytes)
            return NULL;
        g_ptr_array_add(files, bytes);
    }
    return g_steal_pointer(&files);
}

/* With --threads or --kcore, perf writes a folder. */
static char *main_file_of(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_strdup(path);

    g_autofree char *inside = g_build_filename(path, "data", NULL);
    if (g_file_test(inside, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&inside);

    g_set_error(error, LP_IMPORT_ERROR, 0,
                "cannot import %s: it is a folder, but lacks the file 'data' that 'perf record "
                "--threads' writes",
                path);
    return NULL;
}

static gboolean import(const char *path, const char *symfs, const char *dir, gboolean force,
                       GError **error)
{
    g_autofree char *job = lp_job_fresh_name(), *name = g_path_get_basename(path);
    g_autofree char *main_file = main_file_of(path, error);
    g_autoptr(GBytes) input = main_file ? read_input(main_file, error) : NULL;
    g_autoptr(GPtrArray) thread_files = input ? read_thread_files(main_file, error) : NULL;
    g_autoptr(lp_folder) folder = thread_files ? lp_folder_create(dir, job, force, error) : NULL;
    int fd = folder ? lp_folder_add_part(folder, 0, error) : -1;
    if (fd < 0)
        return FALSE;
    lp_progress_begin("importing", NULL);
    gsize size = 0;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    bytes = bytes ? bytes : (const uint8_t *)"";
    if (!lp_import(
            &(lp_import_options){
                {bytes, bytes + size}, name, symfs, job, folder->files_dir, fd, thread_files},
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
