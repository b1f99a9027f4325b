#include "sampling/process/memory_image.h"

#include "base/cursor.h"
#include <dwarf.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 64, MOST_DYNAMIC_ENTRIES = 512, MOST_IMAGE_BYTES = 256 << 20 };

/* The numbers of the first sections. */
enum { TEXT = 1, DYNSTR = 2 };

typedef struct {
    int memory_fd;
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    const Elf64_Phdr *code;
    uint64_t bias; /* what its addresses have been moved by */
    uint8_t *bytes;
    uint64_t size;
    GArray *sections; /* of Elf64_Shdr */
    GString *section_names;
} image;

static gboolean read_memory(const image *im, void *into, size_t size, uint64_t address)
{
    return pread(im->memory_fd, into, size, (off_t)address) == (ssize_t)size;
}

static const Elf64_Phdr *first_segment(const image *im, unsigned type)
{
    for (unsigned i = 0; i < im->header.e_phnum; i++)
        if (im->segments[i].p_type == type)
            return &im->segments[i];
    return NULL;
}

/* Whether a binary begins at `base` whose code would be mapped in that way. */
static gboolean begins_at(image *im, uint64_t base, uint64_t address, uint64_t offset)
{
    const Elf64_Ehdr *header = &im->header;
    gboolean is_elf = read_memory(im, &im->header, sizeof *header, base) &&
                      memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
                      header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_phnum <= MOST_SEGMENTS;
    if (!is_elf || !read_memory(im, im->segments, header->e_phnum * sizeof(Elf64_Phdr),
                                base + header->e_phoff))
        return FALSE;

    const Elf64_Phdr *first = first_segment(im, PT_LOAD);
    if (!first)
        return FALSE;

    im->bias = base - first->p_vaddr;
    for (const Elf64_Phdr *s = first; s < im->segments + header->e_phnum; s++)
        if (s->p_type == PT_LOAD && s->p_flags & PF_X &&
            im->bias + s->p_vaddr - s->p_offset + offset == address)
            im->code = s;
    return im->code != NULL;
}

/* Some linkers leave a gap between segments in memory that the file does not have. */
static gboolean find_headers(image *im, uint64_t address, uint64_t offset)
{
    enum { WIDEST_GAP_BYTES = 64 << 10, SMALLEST_PAGE_BYTES = 4 << 10 };
    for (uint64_t gap = 0; gap <= WIDEST_GAP_BYTES; gap += SMALLEST_PAGE_BYTES)
        if (begins_at(im, address - offset - gap, address, offset))
            return TRUE;
    return FALSE;
}

static gboolean is_constant(const Elf64_Phdr *segment)
{
    return segment->p_type == PT_LOAD && !(segment->p_flags & PF_W);
}

static gboolean copy_segments(image *im)
{
    const Elf64_Phdr *end = im->segments + im->header.e_phnum;
    im->size = sizeof(Elf64_Ehdr);
    for (const Elf64_Phdr *s = im->segments; s < end; s++) {
        if (is_constant(s) && MAX(s->p_offset, s->p_filesz) > MOST_IMAGE_BYTES)
            return FALSE;
        if (is_constant(s))
            im->size = MAX(im->size, s->p_offset + s->p_filesz);
    }

    im->bytes = g_try_malloc0(im->size);
    for (const Elf64_Phdr *s = im->segments; im->bytes && s < end; s++)
        if (is_constant(s) &&
            !read_memory(im, im->bytes + s->p_offset, s->p_filesz, im->bias + s->p_vaddr))
            return FALSE;
    return im->bytes != NULL;
}

/* Fills in its name and offset, and cuts it at the end of its segment. It is empty if it lies in
 * none that was copied. */
static Elf64_Shdr add_section(image *im, const char *name, Elf64_Shdr section)
{
    uint64_t room = 0;
    for (const Elf64_Phdr *s = im->segments; s < im->segments + im->header.e_phnum; s++) {
        uint64_t into = section.sh_addr - s->p_vaddr;
        if (is_constant(s) && into < s->p_filesz) {
            section.sh_offset = s->p_offset + into;
            room = s->p_filesz - into;
        }
    }

    section.sh_size = MIN(section.sh_size, room);
    section.sh_flags |= SHF_ALLOC;
    section.sh_name = im->section_names->len;
    g_string_append_len(im->section_names, name, (gssize)strlen(name) + 1);
    g_array_append_val(im->sections, section);
    return section;
}

/* The loader has added the bias to some of the addresses. */
static uint64_t address_in(const image *im, const Elf64_Dyn *entry)
{
    uint64_t address = entry->d_un.d_ptr;
    return address >= im->bias ? address - im->bias : address;
}

static gboolean is_table(const Elf64_Dyn *entry)
{
    static const int64_t tags[] = {DT_STRTAB, DT_HASH,    DT_GNU_HASH, DT_VERSYM,
                                   DT_VERDEF, DT_VERNEED, DT_RELA,     DT_JMPREL};
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
        if (entry->d_tag == tags[i])
            return TRUE;
    return FALSE;
}

/* The symbols still have the section numbers of the original. */
static void renumber_symbols(image *im, Elf64_Shdr table)
{
    for (uint64_t at = 0; at + sizeof(Elf64_Sym) <= table.sh_size; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        memcpy(&symbol, im->bytes + table.sh_offset + at, sizeof symbol);
        gboolean is_code =
            symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
        symbol.st_shndx = is_code ? TEXT : SHN_UNDEF;
        memcpy(im->bytes + table.sh_offset + at, &symbol, sizeof symbol);
    }
}

static void add_symbols(image *im)
{
    const Elf64_Phdr *dynamic = first_segment(im, PT_DYNAMIC);
    Elf64_Dyn entries[MOST_DYNAMIC_ENTRIES + 1] = {0};
    if (!dynamic ||
        !read_memory(im, entries, MIN(dynamic->p_filesz, MOST_DYNAMIC_ENTRIES * sizeof *entries),
                     im->bias + dynamic->p_vaddr))
        return;

    Elf64_Shdr strings = {.sh_type = SHT_STRTAB};
    Elf64_Shdr symbols = {.sh_type = SHT_DYNSYM,
                          .sh_link = DYNSTR,
                          .sh_addralign = 8,
                          .sh_entsize = sizeof(Elf64_Sym)};
    for (const Elf64_Dyn *entry = entries; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            strings.sh_addr = address_in(im, entry);
        else if (entry->d_tag == DT_STRSZ)
            strings.sh_size = entry->d_un.d_val;
        else if (entry->d_tag == DT_SYMTAB)
            symbols.sh_addr = address_in(im, entry);
    }

    /* No entry gives the number of symbols, but another of the loader's tables follows them. */
    uint64_t end = UINT64_MAX;
    for (const Elf64_Dyn *entry = entries; entry->d_tag != DT_NULL; entry++)
        if (is_table(entry) && address_in(im, entry) > symbols.sh_addr)
            end = MIN(end, address_in(im, entry));
    if (end == UINT64_MAX)
        return;

    symbols.sh_size = (end - symbols.sh_addr) / sizeof(Elf64_Sym) * sizeof(Elf64_Sym);
    add_section(im, ".dynstr", strings);
    renumber_symbols(im, add_section(im, ".dynsym", symbols));
}

static void add_unwind_tables(image *im)
{
    const Elf64_Phdr *index = first_segment(im, PT_GNU_EH_FRAME);
    struct {
        uint8_t version, encoding, other_encodings[2];
        int32_t distance;
    } head;
    if (!index || !read_memory(im, &head, sizeof head, im->bias + index->p_vaddr) ||
        head.encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
        return;

    uint64_t start = index->p_vaddr + 4 + head.distance;
    Elf64_Shdr rest =
        add_section(im, ".eh_frame",
                    (Elf64_Shdr){.sh_type = SHT_PROGBITS, .sh_addr = start, .sh_size = UINT64_MAX});

    /* They end with a record of no length. */
    lp_cursor records = {.at = im->bytes + rest.sh_offset, .left = rest.sh_size};
    size_t offset_size;
    while (lp_cursor_record(&records, &offset_size).left)
        continue;
    g_array_index(im->sections, Elf64_Shdr, im->sections->len - 1).sh_size -= records.left;
}

static void add_sections(image *im)
{
    g_array_set_size(im->sections, 1);
    g_string_append_c(im->section_names, '\0');
    add_section(im, ".text",
                (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                             .sh_flags = SHF_EXECINSTR,
                             .sh_addr = im->code->p_vaddr,
                             .sh_size = im->code->p_filesz});
    add_symbols(im);
    add_unwind_tables(im);

    for (const Elf64_Phdr *s = im->segments; s < im->segments + im->header.e_phnum; s++)
        if (s->p_type == PT_NOTE)
            add_section(im, ".note",
                        (Elf64_Shdr){.sh_type = SHT_NOTE,
                                     .sh_addr = s->p_vaddr,
                                     .sh_size = s->p_filesz,
                                     .sh_addralign = s->p_align});
}

static gboolean write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    return pwrite(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

/* The sections' names and their table follow the segments. */
static int write_file(image *im)
{
    Elf64_Shdr names = {
        .sh_type = SHT_STRTAB, .sh_offset = im->size, .sh_size = im->section_names->len};
    g_array_append_val(im->sections, names);
    im->header.e_shoff = (names.sh_offset + names.sh_size + 7) / 8 * 8;
    im->header.e_shentsize = sizeof(Elf64_Shdr);
    im->header.e_shnum = im->sections->len;
    im->header.e_shstrndx = im->sections->len - 1;
    memcpy(im->bytes, &im->header, sizeof im->header);

    int fd = memfd_create("image", MFD_CLOEXEC);
    if (fd < 0)
        return -1;
    if (write_at(fd, im->bytes, im->size, 0) &&
        write_at(fd, im->section_names->str, names.sh_size, names.sh_offset) &&
        write_at(fd, im->sections->data, im->sections->len * sizeof(Elf64_Shdr),
                 im->header.e_shoff))
        return fd;

    close(fd);
    return -1;
}

int lp_open_memory_image(pid_t pid, uint64_t address, uint64_t offset)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    g_autoptr(GArray) sections = g_array_new(FALSE, TRUE, sizeof(Elf64_Shdr));
    g_autoptr(GString) section_names = g_string_new(NULL);
    image im = {.memory_fd = open(path, O_RDONLY | O_CLOEXEC),
                .sections = sections,
                .section_names = section_names};
    if (im.memory_fd < 0)
        return -1;

    int fd = -1;
    if (find_headers(&im, address, offset) && copy_segments(&im)) {
        add_sections(&im);
        fd = write_file(&im);
    }

    g_free(im.bytes);
    close(im.memory_fd);
    return fd;
}
