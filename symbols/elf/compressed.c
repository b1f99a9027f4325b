#include "symbols/elf/compressed.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>
#ifdef LP_HAS_LIBDEFLATE
#include <libdeflate.h>
#endif

/* Older headers lack the first. Deflate cannot shrink anything further than the second. */
enum { COMPRESS_ZSTD = 2, MOST_RATIO = 1032, ALIGNMENT = 16 };

typedef struct {
    lp_cursor stored;
    unsigned method;   /* 0 if it is not compressed */
    Elf64_Shdr header; /* in the copy */
} piece;

static gboolean unpack(const piece *p, uint8_t *to)
{
    size_t size = p->header.sh_size;
    if (!p->method)
        return memcpy(to, p->stored.at, size) != NULL;
    gboolean done = p->method == COMPRESS_ZSTD &&
                    ZSTD_decompress(to, size, p->stored.at, p->stored.left) == size;
#ifdef LP_HAS_LIBDEFLATE
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    done |= p->method == ELFCOMPRESS_ZLIB &&
            libdeflate_zlib_decompress(state, p->stored.at, p->stored.left, to, size, NULL) ==
                LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(state);
#endif
    return done;
}

static gboolean describe(Elf *elf, const lp_section *section, piece *p)
{
    size_t size = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &size);
    const GElf_Shdr *header = &section->header;
    Elf64_Chdr packed = {.ch_size = header->sh_size};
    size_t skipped = header->sh_flags & SHF_COMPRESSED ? sizeof packed : 0;
    if (!file || header->sh_offset > size || header->sh_size > size - header->sh_offset ||
        header->sh_size < skipped)
        return FALSE;
    memcpy(&packed, file + header->sh_offset, skipped);
    *p = (piece){{.at = file + header->sh_offset + skipped, .left = header->sh_size - skipped},
                 packed.ch_type,
                 {.sh_type = SHT_PROGBITS, .sh_size = packed.ch_size, .sh_addralign = 1}};
    return packed.ch_size / MOST_RATIO <= p->stored.left && !packed.ch_type == !skipped;
}

static size_t aligned(size_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* Mapped pages that will not be read again would count as the report's memory. */
static void release(lp_cursor stored)
{
    uintptr_t page = sysconf(_SC_PAGESIZE), start = ((uintptr_t)stored.at + page - 1) / page * page;
    uintptr_t end = ((uintptr_t)stored.at + stored.left) / page * page;
    if (start < end)
        madvise((void *)start, end - start, MADV_DONTNEED);
}

/* Page faults are else a tenth of the time to unpack. Every page is about to be written. */
static void prefer_huge_pages(uint8_t *image, size_t size)
{
    enum { HUGE_PAGE_BYTES = 2 << 20 };
    size_t lead = -(uintptr_t)image % HUGE_PAGE_BYTES;

    if (size >= lead + HUGE_PAGE_BYTES)
        madvise(image + lead, (size - lead) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
}

typedef struct {
    const GArray *pieces;
    uint8_t *image;
    const piece *largest;
} unpacking;

/* NULL if one fails. */
static void *unpack_all_but_largest(void *data)
{
    const unpacking *work = data;

    for (unsigned i = 0; i < work->pieces->len; i++) {
        const piece *p = &g_array_index(work->pieces, piece, i);
        if (p != work->largest && !unpack(p, work->image + p->header.sh_offset))
            return NULL;
    }
    return data;
}

/* A stream cannot be split, but .debug_info is so large that a thread can do all others meanwhile.
 */
static gboolean unpack_all(const GArray *pieces, uint8_t *image)
{
    enum { LEAST_BYTES_FOR_THREAD = 1 << 20 };
    const piece *all = (const piece *)pieces->data, *largest = all;
    for (unsigned i = 0; i < pieces->len; i++)
        if (all[i].stored.left > largest->stored.left)
            largest = &all[i];

    unpacking work = {pieces, image, largest};
    GThread *helper = NULL;
    if (largest->stored.left >= LEAST_BYTES_FOR_THREAD)
        helper = g_thread_try_new(NULL, unpack_all_but_largest, &work, NULL);

    gboolean has_largest = unpack(largest, image + largest->header.sh_offset);
    void *others = helper ? g_thread_join(helper) : unpack_all_but_largest(&work);
    return has_largest && others;
}

/* The file's header, the sections' headers, their names, and their contents. */
static GBytes *assemble(Elf64_Ehdr header, GArray *pieces, const GString *names)
{
    size_t count = pieces->len + 2, size = sizeof header + count * sizeof(Elf64_Shdr);
    piece own = {
        {.at = (const uint8_t *)names->str}, 0, {.sh_type = SHT_STRTAB, .sh_size = names->len}};
    piece *all = (piece *)g_array_append_val(pieces, own)->data;
    for (unsigned i = 0; i < pieces->len; i++)
        size = aligned((all[i].header.sh_offset = size) + all[i].header.sh_size);
    g_autofree uint8_t *image = g_try_malloc0(size);
    if (!image)
        return NULL;
    prefer_huge_pages(image, size);

    header.e_phoff = header.e_phnum = 0;
    header.e_shoff = sizeof header;
    header.e_shentsize = sizeof(Elf64_Shdr);
    header.e_shnum = count;
    header.e_shstrndx = count - 1;
    memcpy(image, &header, sizeof header);
    for (unsigned i = 0; i < pieces->len; i++)
        memcpy(image + sizeof header + (i + 1) * sizeof(Elf64_Shdr), &all[i].header,
               sizeof(Elf64_Shdr));

    if (!unpack_all(pieces, image))
        return NULL;
    for (unsigned i = 0; i < pieces->len; i++)
        if (all[i].method)
            release(all[i].stored);
    return g_bytes_new_take(g_steal_pointer(&image), size);
}

GBytes *lp_inflate_sections(Elf *elf, gboolean (*is_wanted)(const lp_section *section))
{
    const Elf64_Ehdr *header = elf64_getehdr(elf);
    if (!header ||
        header->e_ident[EI_DATA] != (G_BYTE_ORDER == G_LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB))
        return NULL;
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(piece));
    g_autoptr(GString) names = g_string_new_len("", 1);
    gboolean any = FALSE;
    for (lp_section section = {0}; lp_elf_next_section(elf, &section);) {
        piece p;
        if (!is_wanted(&section))
            continue;
        if (!describe(elf, &section, &p) || pieces->len + 2 == SHN_LORESERVE)
            return NULL;
        p.header.sh_name = names->len;
        g_string_append_len(names, section.name, (gssize)strlen(section.name) + 1);
        g_array_append_val(pieces, p);
        any |= p.method != 0;
    }
    return any ? assemble(*header, pieces, names) : NULL;
}
