#include "symbols/dwarf/dwarf_file.h"

#include "symbols/elf/compressed.h"

/* libdw inflates every section that it knows as it opens a file. These are the ones in use. */
static const char *const needed[] = {"info", "types",       "abbrev", "line",   "line_str",
                                     "str",  "str_offsets", "addr",   "ranges", "rnglists"};

/* "info" for .debug_info, .zdebug_info and .debug_info.dwo; NULL for a section of another kind. */
static char *kind_of(const char *name)
{
    if (!g_str_has_prefix(name, ".debug_") && !g_str_has_prefix(name, ".zdebug_"))
        return NULL;
    const char *kind = strchr(name, '_') + 1;
    return g_strndup(kind, strcspn(kind, "."));
}

gboolean lp_dwarf_file_needs(const char *section_name)
{
    g_autofree char *kind = kind_of(section_name);
    for (size_t i = 0; kind && i < G_N_ELEMENTS(needed); i++)
        if (g_str_equal(kind, needed[i]))
            return TRUE;
    return FALSE;
}

gboolean lp_dwarf_file_locates(const char *section_name)
{
    g_autofree char *kind = kind_of(section_name);
    return kind && (g_str_equal(kind, "loc") || g_str_equal(kind, "loclists"));
}

static gboolean find_section(Elf *elf, const char *wanted, lp_section *section)
{
    for (*section = (lp_section){0}; lp_elf_next_section(elf, section);) {
        g_autofree char *kind = kind_of(section->name);
        if (g_strcmp0(kind, wanted) == 0 && section->header.sh_type != SHT_NOBITS &&
            !(section->header.sh_flags & SHF_GROUP))
            return TRUE;
    }
    return FALSE;
}

gboolean lp_dwarf_file_present(Elf *elf)
{
    lp_section section;
    return find_section(elf, "info", &section);
}

uint64_t lp_dwarf_file_unpacked_bytes(Elf *elf)
{
    uint64_t sum = 0;
    for (lp_section section = {0}; lp_elf_next_section(elf, &section);) {
        GElf_Chdr packed;
        if (lp_dwarf_file_needs(section.name) && gelf_getchdr(section.handle, &packed))
            sum += packed.ch_size;
    }
    return sum;
}

static gboolean is_unwanted(const lp_section *section)
{
    g_autofree char *kind = kind_of(section->name);
    /* Given this link, libdw would open whatever it names, without a check. */
    if (!kind)
        return g_str_equal(section->name, ".gnu_debugaltlink");
    return !lp_dwarf_file_needs(section->name);
}

static gboolean is_wanted(const lp_section *section)
{
    g_autofree char *kind = kind_of(section->name);
    return kind && section->header.sh_type != SHT_NOBITS && !(section->header.sh_flags & SHF_GROUP);
}

static gboolean is_wanted_for_locations(const lp_section *section)
{
    return is_wanted(section) && lp_dwarf_file_locates(section->name);
}

/* Returns the sections of locations as they were, in an array of lp_section. */
static GArray *hide_unwanted(Elf *elf)
{
    GArray *locations = g_array_new(FALSE, FALSE, sizeof(lp_section));

    for (lp_section section = {0}; lp_elf_next_section(elf, &section);) {
        if (is_wanted_for_locations(&section))
            g_array_append_val(locations, section);
        if (is_unwanted(&section)) {
            section.header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section.handle, &section.header);
        }
    }
    return locations;
}

static void show_again(GArray *sections)
{
    for (unsigned i = 0; i < sections->len; i++) {
        lp_section *section = &g_array_index(sections, lp_section, i);
        gelf_update_shdr(section->handle, &section->header);
    }
}

static Elf *open_image(GBytes *image)
{
    if (!image)
        return NULL;
    return elf_memory((char *)g_bytes_get_data(image, NULL), g_bytes_get_size(image));
}

static lp_cursor contents(Elf *elf, const char *kind)
{
    lp_section section;
    return find_section(elf, kind, &section) ? lp_elf_contents(elf, &section) : (lp_cursor){0};
}

/* Before 0.189, libdw hands out a string that runs off the end of its section. */
static lp_cursor terminated(lp_cursor strings)
{
    if (strings.left && strings.at[strings.left - 1])
        ((uint8_t *)strings.at)[strings.left - 1] = 0;
    return strings;
}

lp_dwarf_file *lp_dwarf_file_open(Elf *elf)
{
    if (!elf)
        return NULL;

    Elf *original = elf;
    g_autoptr(GArray) locations = hide_unwanted(elf);
    g_autoptr(GBytes) image = lp_inflate_sections(elf, is_wanted);
    g_autoptr(Elf) copy = open_image(image);
    elf = copy ? copy : elf;
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    show_again(locations);
    if (!dwarf)
        return NULL;

    lp_dwarf_file *file = g_new(lp_dwarf_file, 1);
    *file = (lp_dwarf_file){.dwarf = dwarf,
                            .original = original,
                            .info = contents(elf, "info"),
                            .line = contents(elf, "line"),
                            .line_str = terminated(contents(elf, "line_str")),
                            .str = terminated(contents(elf, "str")),
                            .addr = contents(elf, "addr"),
                            .ranges = contents(elf, "ranges"),
                            .rnglists = contents(elf, "rnglists")};
    file->copy = g_steal_pointer(&copy);
    file->image = g_steal_pointer(&image);
    return file;
}

void lp_dwarf_file_close(lp_dwarf_file *file)
{
    if (!file)
        return;
    dwarf_end(file->dwarf);
    elf_end(file->copy);
    g_clear_pointer(&file->image, g_bytes_unref);
    elf_end(file->locations_copy);
    g_clear_pointer(&file->locations_image, g_bytes_unref);
    g_free(file);
}

/* libelf unpacks what lp_inflate_sections() has not. */
static lp_cursor unpacked_contents(Elf *elf, const char *kind)
{
    lp_section section;
    if (!find_section(elf, kind, &section))
        return (lp_cursor){0};

    if (section.header.sh_flags & SHF_COMPRESSED)
        elf_compress(section.handle, 0, 0);
    else if (g_str_has_prefix(section.name, ".zdebug_"))
        elf_compress_gnu(section.handle, 0, 0);
    return contents(elf, kind);
}

lp_cursor lp_dwarf_file_locations(lp_dwarf_file *file, unsigned version)
{
    if (!file->has_read_locations) {
        file->has_read_locations = TRUE;
        file->locations_image = lp_inflate_sections(file->original, is_wanted_for_locations);
        file->locations_copy = open_image(file->locations_image);

        Elf *elf = file->locations_copy ? file->locations_copy : file->original;
        file->loc = unpacked_contents(elf, "loc");
        file->loclists = unpacked_contents(elf, "loclists");
    }
    return version >= 5 ? file->loclists : file->loc;
}

gboolean lp_dwarf_file_split_unit(lp_dwarf_file *file, uint64_t id, Dwarf_Die *unit)
{
    uint8_t type = 0;
    for (Dwarf_CU *cu = NULL; !dwarf_get_units(file->dwarf, cu, &cu, NULL, &type, unit, NULL);) {
        uint64_t found = 0;
        if (type == DW_UT_split_compile &&
            dwarf_cu_info(cu, NULL, NULL, NULL, NULL, &found, NULL, NULL) == 0 && found == id)
            return TRUE;
    }
    return FALSE;
}
