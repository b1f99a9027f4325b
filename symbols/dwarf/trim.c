#include "symbols/dwarf/trim.h"

#include "symbols/dwarf/lines.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_NAME_BYTES = 16 << 20,
    MOST_NOTE_BYTES = 64 << 10,
    ALIGNMENT = 8,
    BLOCK_BYTES = 4096,
    LEAST_SHARED_BYTES = 256 << 10,
};

struct lp_trim {
    int fd;
    uint64_t file_bytes;
    Elf64_Ehdr header;
    Elf64_Shdr *sections; /* NULL if the file cannot be trimmed */
    uint8_t *parts;       /* for each section */
    gboolean leads_to_dwarf, withholds_dwarf;
};

static gboolean is_within(const lp_trim *trim, uint64_t offset, uint64_t size)
{
    return offset <= trim->file_bytes && size <= trim->file_bytes - offset;
}

/* With a NUL after it; or NULL. */
static void *read_range(const lp_trim *trim, uint64_t offset, uint64_t size)
{
    if (!is_within(trim, offset, size))
        return NULL;

    g_autofree char *bytes = g_malloc0(size + 1);
    if (pread(trim->fd, bytes, size, (off_t)offset) != (ssize_t)size)
        return NULL;
    return g_steal_pointer(&bytes);
}

static gboolean is_like_ours(const Elf64_Ehdr *header)
{
    int byte_order = G_BYTE_ORDER == G_LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB;
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == byte_order &&
           header->e_shentsize == sizeof(Elf64_Shdr) && header->e_shstrndx < header->e_shnum &&
           header->e_phnum != PN_XNUM;
}

static uint64_t segment_table_bytes(const Elf64_Ehdr *header)
{
    return (uint64_t)header->e_phnum * header->e_phentsize;
}

static gboolean has_contents(const Elf64_Shdr *section)
{
    return section->sh_type != SHT_NOBITS && section->sh_type != SHT_NULL;
}

static gboolean gives_names(const Elf64_Shdr *section, const char *name)
{
    static const char *const named[] = {".eh_frame", ".gnu_debuglink", ".gnu_debugaltlink", ".iplt",
                                        ".rela.plt", ".rela.iplt",     ".comment",          NULL};
    switch (section->sh_type) {
    case SHT_SYMTAB:
    case SHT_SYMTAB_SHNDX:
    case SHT_DYNSYM:
    case SHT_STRTAB:
    case SHT_GROUP:
        return TRUE;
    case SHT_NOTE:
        return section->sh_size <= MOST_NOTE_BYTES;
    default:
        return g_strv_contains(named, name) || g_str_has_prefix(name, ".plt");
    }
}

static unsigned part_of(const Elf64_Shdr *section, const char *name)
{
    /* These name only a few stubs, and grow with the data. */
    gboolean relocates = section->sh_type == SHT_RELA && section->sh_flags & SHF_ALLOC;

    if (gives_names(section, name))
        return LP_PART_SYMBOLS;
    if (section->sh_flags & SHF_EXECINSTR || relocates)
        return LP_PART_CODE;
    if (lp_dwarf_file_needs(name))
        return LP_PART_DWARF;
    if (lp_dwarf_file_locates(name))
        return LP_PART_LOCATIONS;
    return LP_PART_REST;
}

static void read_sections(lp_trim *trim)
{
    const Elf64_Ehdr *header = &trim->header;
    g_autofree Elf64_Shdr *sections =
        read_range(trim, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
    if (!sections || !is_within(trim, header->e_phoff, segment_table_bytes(header)))
        return;

    const Elf64_Shdr *table = &sections[header->e_shstrndx];
    if (table->sh_size > MOST_NAME_BYTES)
        return;
    g_autofree char *names = read_range(trim, table->sh_offset, table->sh_size);
    if (!names)
        return;

    trim->parts = g_new(uint8_t, header->e_shnum);
    for (unsigned i = 0; i < header->e_shnum; i++) {
        const Elf64_Shdr *section = &sections[i];
        if (has_contents(section) && !is_within(trim, section->sh_offset, section->sh_size))
            return;
        const char *name = names + MIN(section->sh_name, table->sh_size);
        trim->parts[i] = part_of(section, name);
        trim->leads_to_dwarf |=
            trim->parts[i] == LP_PART_DWARF || g_str_equal(name, ".gnu_debuglink");
    }
    trim->sections = g_steal_pointer(&sections);
}

lp_trim *lp_trim_open(int fd)
{
    lp_trim *trim = g_new0(lp_trim, 1);
    trim->fd = fd;

    struct stat status;
    if (fstat(fd, &status) == 0)
        trim->file_bytes = status.st_size;

    if (pread(fd, &trim->header, sizeof trim->header, 0) == sizeof trim->header &&
        is_like_ours(&trim->header))
        read_sections(trim);
    return trim;
}

void lp_trim_close(lp_trim *trim)
{
    g_free(trim->sections);
    g_free(trim->parts);
    g_free(trim);
}

gboolean lp_trim_leads_to_dwarf(const lp_trim *trim)
{
    return trim->leads_to_dwarf;
}

gboolean lp_trim_withhold_source(lp_trim *trim)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", trim->fd);
    g_autoptr(Elf) elf = lp_elf_open(path, NULL);
    g_autoptr(lp_dwarf_file) file = lp_dwarf_file_open(elf);

    trim->withholds_dwarf = file && lp_lines_embed_source(file);
    return trim->withholds_dwarf;
}

static unsigned allowed(const lp_trim *trim, unsigned parts)
{
    if (!trim->withholds_dwarf)
        return parts;
    return trim->sections ? parts & (LP_PART_SYMBOLS | LP_PART_CODE) : 0;
}

static uint64_t aligned(uint64_t offset)
{
    return (offset + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* A large section lies in its blocks as in the original's, so that the two can share them. */
static uint64_t place_after(uint64_t end, const Elf64_Shdr *section)
{
    if (section->sh_size < LEAST_SHARED_BYTES)
        return aligned(end);
    return end + (section->sh_offset - end) % BLOCK_BYTES;
}

/* The file's header, the program headers, the contents, and last the section headers. Returns where
 * those begin. Unless it is NULL, `placed` gets them. */
static uint64_t lay_out(const lp_trim *trim, unsigned parts, Elf64_Shdr *placed)
{
    uint64_t end = sizeof trim->header + segment_table_bytes(&trim->header);
    for (unsigned i = 0; i < trim->header.e_shnum; i++) {
        Elf64_Shdr section = trim->sections[i];
        if (has_contents(&section) && trim->parts[i] & parts) {
            section.sh_offset = place_after(end, &section);
            end = section.sh_offset + section.sh_size;
        } else if (section.sh_type != SHT_NULL) {
            section.sh_type = SHT_NOBITS;
            section.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
            section.sh_offset = end;
        }
        if (placed)
            placed[i] = section;
    }
    return aligned(end);
}

uint64_t lp_trim_size(const lp_trim *trim, unsigned parts)
{
    parts = allowed(trim, parts);
    if (!parts)
        return 0;
    if (!trim->sections || parts & LP_PART_REST)
        return trim->file_bytes;
    return lay_out(trim, parts, NULL) + trim->header.e_shnum * sizeof(Elf64_Shdr);
}

static gboolean write_at(int to, const void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(to, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (count <= 0)
            return FALSE;
        done += count;
    }
    return TRUE;
}

gboolean lp_trim_write(const lp_trim *trim, unsigned parts, int to, lp_range_copier *copy)
{
    parts = allowed(trim, parts);
    if (!parts)
        return TRUE;
    if (!trim->sections || parts & LP_PART_REST)
        return copy(trim->fd, 0, to, 0, trim->file_bytes);

    Elf64_Ehdr header = trim->header;
    g_autofree Elf64_Shdr *placed = g_new0(Elf64_Shdr, header.e_shnum);
    header.e_shoff = lay_out(trim, parts, placed);
    header.e_phoff = header.e_phnum ? sizeof header : 0;
    if (!write_at(to, &header, sizeof header, 0) ||
        !copy(trim->fd, trim->header.e_phoff, to, header.e_phoff, segment_table_bytes(&header)))
        return FALSE;

    for (unsigned i = 0; i < header.e_shnum; i++)
        if (has_contents(&placed[i]) && !copy(trim->fd, trim->sections[i].sh_offset, to,
                                              placed[i].sh_offset, placed[i].sh_size))
            return FALSE;
    return write_at(to, placed, header.e_shnum * sizeof *placed, header.e_shoff);
}

unsigned lp_trim_lacks(Elf *copy)
{
    unsigned lacks = 0;
    for (lp_section section = {0}; lp_elf_next_section(copy, &section);) {
        if (section.header.sh_type != SHT_NOBITS)
            continue;
        if (g_str_equal(section.name, ".text"))
            lacks |= LP_PART_CODE;
        if (lp_dwarf_file_needs(section.name))
            lacks |= LP_PART_DWARF;
    }
    return lacks;
}

const char *lp_trim_parts_text(unsigned parts)
{
    if (parts & LP_PART_SYMBOLS)
        return "a copy";
    if (parts & LP_PART_CODE && parts & LP_PART_DWARF)
        return "the code and the debug information";
    return parts & LP_PART_CODE ? "the code" : "the debug information";
}
