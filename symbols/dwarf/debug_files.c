#include "symbols/dwarf/debug_files.h"

#include "symbols/base/paths.h"
#include "symbols/dwarf/dwarf_file.h"
#include "symbols/dwarf/trim.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <stdlib.h>

struct lp_search {
    Elf *binary;
    char *build_id;
    char *home; /* the folder that the binary was mapped from */
    char *kept_dir, *root;
    gboolean sought_debug_file, sought_dwo;
    Elf *dwz, *dwz_of;    /* the last one sought, and the file that names it */
    gboolean lacks_dwarf; /* of a debug file, only a copy without it was found */
    Elf *debug_file;
    char *debug_home;
    char *missing;
    GPtrArray *opened; /* of Elf */
    GPtrArray *unkept; /* of lp_debug_file */
};

typedef struct wanted wanted;
struct wanted {
    gboolean (*accepts)(const lp_search *search, Elf *candidate, const wanted *want);
    const char *build_id;
    uint64_t checksum; /* a debug link's CRC or a split unit's ID */
    const char *kept_name;
    GPtrArray *paths;
};

static void free_debug_file(void *data)
{
    lp_debug_file *file = data;
    g_free(file->path);
    g_free(file->kept_name);
    g_free(file);
}

static void close_elf(void *elf)
{
    elf_end(elf);
}

/* Relative links count from where a file really is, not from a symbolic link to it. */
static char *folder_of(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return g_path_get_dirname(real ? real : path);
}

lp_search *lp_search_new(Elf *binary, const lp_binary_options *options, const char *root)
{
    lp_search *search = g_new(lp_search, 1);
    *search = (lp_search){
        .binary = binary,
        .build_id = lp_elf_id(binary),
        .home = folder_of(options->original_path ? options->original_path : options->path),
        .kept_dir = g_strdup(options->kept_dir),
        .root = g_strdup(root),
        .opened = g_ptr_array_new_with_free_func(close_elf),
        .unkept = g_ptr_array_new_with_free_func(free_debug_file),
    };
    return search;
}

void lp_search_free(lp_search *search)
{
    if (!search)
        return;
    g_ptr_array_unref(search->opened);
    g_ptr_array_unref(search->unkept);
    g_free(search->build_id);
    g_free(search->home);
    g_free(search->kept_dir);
    g_free(search->root);
    g_free(search->debug_home);
    g_free(search->missing);
    g_free(search);
}

static char *kept_path(const lp_search *search, const char *kept_name)
{
    return search->kept_dir ? g_build_filename(search->kept_dir, kept_name, NULL) : NULL;
}

static Elf *try_path(lp_search *search, const char *path, const wanted *want)
{
    g_autoptr(Elf) candidate = path ? lp_elf_open(path, NULL) : NULL;
    if (!candidate || !want->accepts(search, candidate, want))
        return NULL;
    g_ptr_array_add(search->opened, candidate);
    return g_steal_pointer(&candidate);
}

static char *path_by_id(const lp_search *search, const char *id)
{
    return g_strdup_printf("%s/.build-id/%.2s/%s.debug", search->root, id, id + 2);
}

/* The CRC-32 of zlib and gzip. */
static uint32_t crc_of(Elf *elf)
{
    uint32_t table[256];
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    size_t size = 0;
    const uint8_t *bytes = (const uint8_t *)elf_rawfile(elf, &size);
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 0xff];
    return ~crc;
}

static gboolean has_symtab(Elf *elf)
{
    return lp_elf_section_of_type(elf, SHT_SYMTAB) != NULL;
}

static gboolean has_build_id(G_GNUC_UNUSED const lp_search *search, Elf *candidate,
                             const wanted *want)
{
    g_autofree char *id = lp_elf_id(candidate);
    return g_strcmp0(id, want->build_id) == 0;
}

static gboolean is_debug_file(const lp_search *search, Elf *candidate, const wanted *want)
{
    /* A link may bear the binary's own name, and so lead back to the stripped binary. */
    if (!lp_dwarf_file_present(candidate) && (has_symtab(search->binary) || !has_symtab(candidate)))
        return FALSE;
    if (want->build_id)
        return has_build_id(search, candidate, want);
    return crc_of(candidate) == want->checksum;
}

/* Sets `folder`, unless it is NULL or the file is a kept one. */
static Elf *find(lp_search *search, const wanted *want, char **folder)
{
    g_autofree char *kept = kept_path(search, want->kept_name);
    Elf *copy = try_path(search, kept, want);
    /* The size limit may have left room only for its symbols. */
    if (copy && !(lp_trim_lacks(copy) & LP_PART_DWARF))
        return copy;

    gboolean is_known_by_crc = want->accepts == is_debug_file && !want->build_id;
    for (size_t i = 0; i < want->paths->len; i++) {
        const char *path = want->paths->pdata[i];
        Elf *found = try_path(search, path, want);
        if (!found)
            continue;
        lp_debug_file *file = g_new(lp_debug_file, 1);
        *file = (lp_debug_file){g_strdup(path), g_strdup(want->kept_name), is_known_by_crc,
                                copy != NULL};
        g_ptr_array_add(search->unkept, file);
        if (folder)
            *folder = folder_of(path);
        return found;
    }
    search->lacks_dwarf |= copy != NULL;
    return copy;
}

/* Passes on what was found for a file that the binary names. */
static Elf *note_if_missing(lp_search *search, const char *name, Elf *found)
{
    if (!found && name && !search->missing)
        search->missing = g_strdup(name);
    return found;
}

static Elf *find_debug_file(lp_search *search)
{
    GElf_Word crc = 0;
    const char *id = search->build_id, *link = dwelf_elf_gnu_debuglink(search->binary, &crc);
    if (!id && !link)
        return NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (id)
        g_ptr_array_add(paths, path_by_id(search, id));
    if (link) {
        g_ptr_array_add(paths, g_build_filename(search->home, link, NULL));
        g_ptr_array_add(paths, g_build_filename(search->home, ".debug", link, NULL));
        g_ptr_array_add(paths, g_build_filename(search->root, search->home, link, NULL));
    }
    g_autofree char *kept_name =
        id ? g_strdup_printf("debug/%s.debug", id) : g_strdup_printf("debug/crc-%08x.debug", crc);
    wanted want = {is_debug_file, id, crc, kept_name, paths};
    return note_if_missing(search, link, find(search, &want, &search->debug_home));
}

/* Whichever of the binary and its debug file passes the test, or NULL. */
static Elf *file_that(lp_search *search, gboolean (*passes)(Elf *))
{
    if (passes(search->binary))
        return search->binary;
    if (!search->sought_debug_file)
        search->debug_file = find_debug_file(search);
    search->sought_debug_file = TRUE;
    return search->debug_file && passes(search->debug_file) ? search->debug_file : NULL;
}

Elf *lp_search_symbols(lp_search *search)
{
    Elf *found = file_that(search, has_symtab);
    return found ? found : search->binary;
}

Elf *lp_search_dwarf(lp_search *search)
{
    return file_that(search, lp_dwarf_file_present);
}

static Elf *find_dwz(lp_search *search, Elf *debug)
{
    lp_cursor link = lp_elf_named(debug, ".gnu_debugaltlink", NULL);
    const char *name = lp_cursor_string(&link);
    g_autofree char *id = lp_hex(link.at, link.left);
    if (!id)
        return NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (search->debug_home)
        g_ptr_array_add(paths, lp_path_join(search->debug_home, name));
    g_ptr_array_add(paths, lp_path_join(search->home, name));
    g_ptr_array_add(paths, path_by_id(search, id));
    g_autofree char *kept_name = g_strdup_printf("debug/%s.dwz", id);
    wanted want = {has_build_id, id, 0, kept_name, paths};
    return note_if_missing(search, name, find(search, &want, NULL));
}

Elf *lp_search_dwz(lp_search *search, Elf *debug)
{
    if (search->dwz_of != debug)
        search->dwz = find_dwz(search, debug);
    search->dwz_of = debug;
    return search->dwz;
}

static gboolean has_split_unit(G_GNUC_UNUSED const lp_search *search, Elf *candidate,
                               const wanted *want)
{
    g_autoptr(lp_dwarf_file) file = lp_dwarf_file_open(candidate);
    Dwarf_Die unit;
    return file && lp_dwarf_file_split_unit(file, want->checksum, &unit);
}

Elf *lp_search_dwo(lp_search *search, const char *directory, const char *name, uint64_t id)
{
    search->sought_dwo = TRUE;

    g_autofree char *base_name = g_path_get_basename(name);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, lp_path_join(directory, name));
    g_ptr_array_add(paths, lp_path_join(search->home, name));
    g_ptr_array_add(paths, lp_path_join(search->home, base_name));
    /* A unit's ID need not cover its addresses, so two builds of one source may share it. */
    g_autofree char *kept_name = g_strdup_printf("debug/%s-%016" PRIx64 ".dwo",
                                                 search->build_id ? search->build_id : "unit", id);
    wanted want = {has_split_unit, NULL, id, kept_name, paths};
    return note_if_missing(search, name, find(search, &want, NULL));
}

gboolean lp_search_has_sought_dwo(const lp_search *search)
{
    return search->sought_dwo;
}

const GPtrArray *lp_search_unkept(lp_search *search)
{
    for (size_t i = search->unkept->len; i-- > 0;) {
        const lp_debug_file *file = search->unkept->pdata[i];
        g_autofree char *kept = kept_path(search, file->kept_name);
        if (kept && !file->has_short_copy && g_file_test(kept, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_remove_index(search->unkept, i);
    }
    return search->unkept;
}

gboolean lp_search_lacks_dwarf(const lp_search *search)
{
    return search->lacks_dwarf;
}

const char *lp_search_missing(const lp_search *search)
{
    return search->missing;
}
