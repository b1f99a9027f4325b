#include "symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

static void agree_on_version(void)
{
    elf_version(EV_CURRENT);
}

static Elf *begin(int fd, Elf_Cmd mode)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, agree_on_version);
    g_autoptr(Elf) elf = elf_begin(fd, mode, NULL);
    GElf_Ehdr header;
    return elf && gelf_getehdr(elf, &header) ? g_steal_pointer(&elf) : NULL;
}

static Elf *refuse(GError **error, GFileError code, const char *path, const char *reason)
{
    g_set_error(error, G_FILE_ERROR, code, "cannot read %s: %s", path, reason);
    return NULL;
}

Elf *lp_elf_open(const char *path, GError **error)
{
    /* Merely opening a device can have effects, so look first. O_NONBLOCK covers a FIFO that
     * takes the file's place in between. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return refuse(error, G_FILE_ERROR_INVAL, path, "it is not a regular file");
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0) {
        int cause = errno;
        return refuse(error, g_file_error_from_errno(cause), path, g_strerror(cause));
    }
    Elf *elf = begin(fd, ELF_C_READ_MMAP_PRIVATE);
    if (elf && elf_cntl(elf, ELF_C_FDREAD) != 0)
        g_clear_pointer(&elf, elf_end);
    close(fd);
    return elf ? elf : refuse(error, G_FILE_ERROR_INVAL, path, "it is not an ELF file");
}

gboolean lp_elf_next_section(Elf *elf, lp_section *section)
{
    size_t names = 0;
    section->handle = elf_nextscn(elf, section->handle);
    if (!gelf_getshdr(section->handle, &section->header) || elf_getshdrstrndx(elf, &names) != 0)
        return FALSE;
    const char *name = elf_strptr(elf, names, section->header.sh_name);
    section->name = name ? name : "";
    return TRUE;
}

Elf_Scn *lp_elf_section_of_type(Elf *elf, unsigned type)
{
    for (lp_section section = {0}; lp_elf_next_section(elf, &section);)
        if (section.header.sh_type == type)
            return section.handle;
    return NULL;
}

void lp_elf_each_symbol(Elf *elf, Elf_Scn *table, lp_symbol_visitor *visit, void *data)
{
    GElf_Shdr header;
    if (!gelf_getshdr(table, &header))
        return;

    Elf_Data *entries = elf_getdata(table, NULL);
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(entries, i, &entry); i++) {
        const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
        if (name)
            visit(elf, &entry, name, data);
    }
}

void lp_elf_each_name(Elf *elf, Elf *named, lp_symbol_visitor *visit, void *data)
{
    lp_elf_each_symbol(elf, lp_elf_section_of_type(elf, SHT_DYNSYM), visit, data);
    lp_elf_each_symbol(named, lp_elf_section_of_type(named, SHT_SYMTAB), visit, data);
}

typedef struct {
    const char *const *patterns;
    gboolean is_found;
    uint64_t address;
} name_search;

static void match_name(G_GNUC_UNUSED Elf *elf, const GElf_Sym *entry, const char *name, void *data)
{
    name_search *search = data;
    if (search->is_found || entry->st_shndx == SHN_UNDEF ||
        GELF_ST_TYPE(entry->st_info) == STT_FILE)
        return;

    for (const char *const *pattern = search->patterns; *pattern && !search->is_found; pattern++)
        search->is_found = fnmatch(*pattern, name, 0) == 0;
    search->address = entry->st_value;
}

gboolean lp_elf_defines(Elf *elf, Elf *named, const char *const *patterns, uint64_t *address)
{
    name_search search = {.patterns = patterns};
    lp_elf_each_name(elf, named, match_name, &search);
    *address = search.address;
    return search.is_found;
}

lp_cursor lp_elf_contents(Elf *elf, const lp_section *section)
{
    Elf_Data *data = elf_getdata(section->handle, NULL);
    if (!data || !data->d_buf || section->header.sh_flags & SHF_COMPRESSED)
        return (lp_cursor){0};
    return (lp_cursor){.at = data->d_buf,
                       .left = data->d_size,
                       .big_endian = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB};
}

lp_cursor lp_elf_named(Elf *elf, const char *name, uint64_t *address)
{
    for (lp_section section = {0}; lp_elf_next_section(elf, &section);) {
        if (!g_str_equal(section.name, name))
            continue;
        if (address)
            *address = section.header.sh_addr;
        return lp_elf_contents(elf, &section);
    }
    return (lp_cursor){0};
}

lp_cursor lp_elf_code_at(Elf *elf, uint64_t address)
{
    for (lp_section section = {0}; lp_elf_next_section(elf, &section);) {
        uint64_t offset = address - section.header.sh_addr;
        if (section.header.sh_flags & SHF_EXECINSTR && offset < section.header.sh_size)
            return lp_cursor_from(lp_elf_contents(elf, &section), offset);
    }
    return (lp_cursor){0};
}

uint64_t lp_elf_code_start(Elf *elf)
{
    uint64_t start = UINT64_MAX;
    for (lp_section section = {0}; lp_elf_next_section(elf, &section);)
        if (section.header.sh_flags & SHF_EXECINSTR)
            start = MIN(start, section.header.sh_addr);
    return MAX(start, 1);
}

unsigned lp_elf_machine(Elf *elf)
{
    GElf_Ehdr header;
    return gelf_getehdr(elf, &header) ? header.e_machine : EM_NONE;
}

char *lp_hex(const uint8_t *bytes, size_t size)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", bytes[i]);
    return g_string_free(text, size == 0);
}

char *lp_elf_id(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    /* The ID becomes part of a file name, which has room for 255 characters. */
    return size > 0 && size <= 64 ? lp_hex(bytes, size) : NULL;
}

char *lp_elf_build_id(int fd)
{
    g_autoptr(Elf) elf = begin(fd, ELF_C_READ);
    return elf ? lp_elf_id(elf) : NULL;
}

gboolean lp_elf_translate(Elf *elf, uint64_t given, gboolean is_offset, uint64_t *other)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        uint64_t start = is_offset ? segment.p_offset : segment.p_vaddr;
        if (segment.p_type == PT_LOAD && given >= start && given - start < segment.p_filesz) {
            *other = (is_offset ? segment.p_vaddr : segment.p_offset) + (given - start);
            return TRUE;
        }
    }
    return FALSE;
}
