#include "analysis/sources/debug_copies.h"

#include "recording/files.h"
#include "recording/sourceless.h"
#include "symbols/dwarf/lookups.h"
#include "symbols/dwarf/trim.h"

#include <fcntl.h>
#include <unistd.h>

static uint64_t used_bytes(const char *files_dir)
{
    g_autofree char *debug_dir = g_build_filename(files_dir, LP_KEPT_DEBUG_FILES, NULL);
    g_autofree char *lookups_dir = g_build_filename(files_dir, LP_KEPT_LOOKUPS, NULL);
    g_autoptr(GArray) lookups = lp_kept_files(lookups_dir);
    g_autoptr(GArray) binaries = lp_kept_files(files_dir);
    g_autoptr(GArray) debug_files = lp_kept_files(debug_dir);
    return lp_kept_bytes(binaries) + lp_kept_bytes(debug_files) + lp_kept_bytes(lookups);
}

/* 0 if none fit. Only a stripped binary's debug file is of use without its DWARF. */
static unsigned parts_for(const lp_debug_file *file, const lp_trim *trim, uint64_t room)
{
    if (file->must_stay_whole)
        return lp_trim_size(trim, LP_WHOLE_FILE) <= room ? LP_WHOLE_FILE : 0;

    unsigned for_lines = LP_PART_SYMBOLS | LP_PART_DWARF;
    if (lp_trim_size(trim, for_lines | LP_PART_LOCATIONS) <= room)
        return for_lines | LP_PART_LOCATIONS;
    if (lp_trim_size(trim, for_lines) <= room)
        return for_lines;

    gboolean has_symbols = g_str_has_suffix(file->kept_name, ".debug");
    return has_symbols && lp_trim_size(trim, LP_PART_SYMBOLS) <= room ? LP_PART_SYMBOLS : 0;
}

typedef struct {
    const char *files_dir;
    uint64_t used_bytes;
} account;

static uint64_t room_in(const account *a, uint64_t max_bytes)
{
    return max_bytes ? max_bytes - MIN(a->used_bytes, max_bytes) : UINT64_MAX;
}

static gboolean write_copy(account *a, const lp_debug_file *file, const lp_trim *trim,
                           unsigned parts, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(lp_draft) draft = lp_draft_claim(a->files_dir, file->kept_name, &failure);
    if (draft &&
        lp_draft_publish(draft, lp_trim_write(trim, parts, draft->fd, lp_copy_range), &failure))
        a->used_bytes += lp_trim_size(trim, parts);
    if (!failure)
        return TRUE;

    g_propagate_prefixed_error(error, g_steal_pointer(&failure),
                               "cannot copy %s into the recording: ", file->path);
    return FALSE;
}

/* A file that cannot be read here is no failure. */
static gboolean keep(account *a, const lp_debug_file *file, uint64_t max_bytes, GError **error)
{
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return TRUE;

    g_autoptr(lp_trim) trim = lp_trim_open(fd);
    if (lp_is_sourceless(a->files_dir))
        lp_trim_withhold_source(trim);

    unsigned parts = parts_for(file, trim, room_in(a, max_bytes));
    gboolean is_done = !parts || write_copy(a, file, trim, parts, error);
    close(fd);
    return is_done;
}

static gboolean keep_those_of(account *a, const lp_codes *codes, gboolean of_system, GError **error)
{
    const GPtrArray *all = lp_codes_all(codes);
    for (unsigned i = 0; i < all->len; i++) {
        const lp_code *code = all->pdata[i];
        if (!code->binary || lp_is_system_file(code->path.text) != of_system)
            continue;

        const GPtrArray *files = lp_binary_debug_files(code->binary);
        for (unsigned j = 0; j < files->len; j++)
            if (!keep(a, files->pdata[j], code->max_kept_bytes, error))
                return FALSE;
    }
    return TRUE;
}

gboolean lp_keep_debug_files(const lp_codes *codes, const char *files_dir, GError **error)
{
    account a = {files_dir, used_bytes(files_dir)};
    return keep_those_of(&a, codes, FALSE, error) && keep_those_of(&a, codes, TRUE, error);
}

static void keep_lookups_of(account *a, const lp_code *code)
{
    const char *name = NULL;
    g_autoptr(GBytes) bytes = lp_binary_lookups_to_keep(code->binary, &name);
    if (!bytes || g_bytes_get_size(bytes) > room_in(a, code->max_kept_bytes))
        return;

    a->used_bytes += g_bytes_get_size(bytes);
    lp_replace_kept_bytes(a->files_dir, name, bytes, NULL);
}

void lp_keep_lookups(const lp_codes *codes, const char *files_dir)
{
    account a = {files_dir, used_bytes(files_dir)};
    const GPtrArray *all = lp_codes_all(codes);

    for (unsigned i = 0; i < all->len; i++)
        if (((const lp_code *)all->pdata[i])->binary)
            keep_lookups_of(&a, all->pdata[i]);
}

static gboolean remove_embedded_source(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(lp_trim) trim = lp_trim_open(fd);

    gboolean is_done = !lp_trim_withhold_source(trim);
    if (!is_done) {
        g_autoptr(lp_draft) draft = lp_draft_again(folder, name, error);
        is_done = draft &&
                  lp_draft_publish(
                      draft, lp_trim_write(trim, LP_WHOLE_FILE, draft->fd, lp_copy_range), error);
    }
    close(fd);
    return is_done;
}

gboolean lp_remove_embedded_sources(const char *files_dir, GError **error)
{
    g_autofree char *debug_dir = g_build_filename(files_dir, LP_KEPT_DEBUG_FILES, NULL);
    const char *const folders[] = {files_dir, debug_dir};

    for (size_t f = 0; f < G_N_ELEMENTS(folders); f++) {
        g_autoptr(GArray) files = lp_kept_files(folders[f]);
        for (unsigned i = 0; i < files->len; i++)
            if (!remove_embedded_source(folders[f], g_array_index(files, lp_kept_file, i).name,
                                        error))
                return FALSE;
    }
    return TRUE;
}

gboolean lp_debug_files_fit(const lp_code *code, const char *files_dir)
{
    const GPtrArray *files = lp_binary_debug_files(code->binary);
    if (!code->max_kept_bytes || files->len == 0)
        return TRUE;

    account a = {files_dir, used_bytes(files_dir)};
    gboolean fit = TRUE;
    for (unsigned i = 0; fit && i < files->len; i++) {
        const lp_debug_file *file = files->pdata[i];
        int fd = open(file->path, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            continue;

        g_autoptr(lp_trim) trim = lp_trim_open(fd);
        unsigned parts = parts_for(file, trim, room_in(&a, code->max_kept_bytes));
        fit = parts & LP_PART_DWARF && !file->has_short_copy;
        a.used_bytes += lp_trim_size(trim, parts);
        close(fd);
    }
    return fit;
}
