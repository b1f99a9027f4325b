#include "symbols/code/function_map.h"

#include "symbols/code/code_source.h"

#include "base/search.h"

/* Reading takes some 250 bytes for a symbol, and about twice the size of .eh_frame. */
enum { MOST_SYMBOLS = 150000, MOST_FRAME_BYTES = 32 << 20 };
enum { MOST_SEGMENTS = 8 };

typedef struct {
    uint64_t offset, address, size_bytes;
} segment;

/* The code of a symbol, or a range of .eh_frame. */
typedef struct {
    uint32_t start; /* after the header's `base` */
    uint32_t size_bytes : 30, is_cold : 1, never_returns : 1;
    uint32_t other_part; /* the start of its hot or cold part, plus 1; or 0 */
} piece;

/* The pieces of the symbols follow it, and then the ranges that no symbol covers whole. */
typedef struct {
    uint64_t base;
    uint32_t machine, segment_count, symbol_count, frame_count;
    segment segments[MOST_SEGMENTS];
} header;

struct lp_function_map {
    GBytes *bytes;
    const header *header;
    const piece *symbols, *frames;
};

static uint64_t bytes_of_section(Elf *elf, const char *name)
{
    for (lp_section section = {0}; lp_elf_next_section(elf, &section);)
        if (g_str_equal(section.name, name))
            return section.header.sh_size;
    return 0;
}

static void list_segments(Elf *elf, header *head)
{
    GElf_Phdr found;
    for (int i = 0; gelf_getphdr(elf, i, &found) && head->segment_count < MOST_SEGMENTS; i++)
        if (found.p_type == PT_LOAD && found.p_flags & PF_X)
            head->segments[head->segment_count++] =
                (segment){found.p_offset, found.p_vaddr, found.p_filesz};
}

static gboolean fits(const header *head, lp_span span)
{
    return span.start >= head->base && span.end - head->base < UINT32_MAX &&
           span.end - span.start < 1 << 30;
}

static void add_symbols(GByteArray *out, header *head, lp_symtab *symtab)
{
    lp_named_piece named;

    for (size_t i = 0; lp_symtab_piece(symtab, i, &named); i++) {
        if (!fits(head, named.span))
            continue;

        gboolean is_cold = named.extent.hot.start != named.span.start;
        lp_span other = is_cold ? named.extent.hot : named.extent.cold;
        piece added = {.start = named.span.start - head->base,
                       .size_bytes = named.span.end - named.span.start,
                       .is_cold = is_cold,
                       .never_returns = !lp_symbol_may_return(named.raw_name)};
        if (other.end && fits(head, other))
            added.other_part = other.start - head->base + 1;

        g_byte_array_append(out, (const uint8_t *)&added, sizeof added);
        head->symbol_count++;
    }
}

static void add_frames(GByteArray *out, header *head, lp_symtab *symtab)
{
    lp_named_piece named = {0};
    size_t next_named = 0;
    const lp_span *at;

    for (size_t i = 0; (at = lp_spans_at(lp_symtab_frames(symtab), i)); i++) {
        while (named.span.end <= at->start && lp_symtab_piece(symtab, next_named, &named))
            next_named++;

        gboolean is_covered = named.span.start <= at->start && named.span.end >= at->end;
        if (is_covered || !fits(head, *at))
            continue;

        piece added = {.start = at->start - head->base, .size_bytes = at->end - at->start};
        g_byte_array_append(out, (const uint8_t *)&added, sizeof added);
        head->frame_count++;
    }
}

GBytes *lp_function_map_encode(Elf *elf)
{
    if (bytes_of_section(elf, ".eh_frame") > MOST_FRAME_BYTES)
        return NULL;

    uint64_t table_bytes = MAX(bytes_of_section(elf, ".symtab"), bytes_of_section(elf, ".dynsym"));
    gboolean reads_symbols = table_bytes / sizeof(Elf64_Sym) <= MOST_SYMBOLS;
    lp_symtab *symtab =
        lp_symtab_read(elf, &(lp_fold_evidence){.named = reads_symbols ? elf : NULL});

    header head = {.base = lp_elf_code_start(elf), .machine = lp_elf_machine(elf)};
    GByteArray *out = g_byte_array_set_size(g_byte_array_new(), sizeof head);
    list_segments(elf, &head);
    add_symbols(out, &head, symtab);
    add_frames(out, &head, symtab);
    memcpy(out->data, &head, sizeof head);

    lp_symtab_free(symtab);
    return g_byte_array_free_to_bytes(out);
}

lp_function_map *lp_function_map_new(GBytes *bytes)
{
    gsize size = 0;
    const header *head = g_bytes_get_data(bytes, &size);
    if (size < sizeof *head ||
        size != sizeof *head + ((size_t)head->symbol_count + head->frame_count) * sizeof(piece))
        return NULL;

    const piece *symbols = (const piece *)(head + 1);
    lp_function_map *map = g_new(lp_function_map, 1);
    *map = (lp_function_map){g_bytes_ref(bytes), head, symbols, symbols + head->symbol_count};
    return map;
}

void lp_function_map_free(lp_function_map *map)
{
    if (!map)
        return;
    g_bytes_unref(map->bytes);
    g_free(map);
}

size_t lp_function_map_bytes(const lp_function_map *map)
{
    return g_bytes_get_size(map->bytes);
}

unsigned lp_function_map_machine(const lp_function_map *map)
{
    return map->header->machine;
}

gboolean lp_function_map_translate(const lp_function_map *map, uint64_t given, gboolean is_offset,
                                   uint64_t *other)
{
    for (unsigned i = 0; i < map->header->segment_count; i++) {
        const segment *code = &map->header->segments[i];
        uint64_t into = given - (is_offset ? code->offset : code->address);

        if (into < code->size_bytes) {
            *other = (is_offset ? code->address : code->offset) + into;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean ends_by(const void *item, uint64_t place)
{
    const piece *p = item;
    return (uint64_t)p->start + p->size_bytes <= place;
}

static const piece *find(const piece *pieces, size_t count, uint64_t place)
{
    size_t index = lp_count_before(pieces, count, sizeof *pieces, ends_by, place);
    return index < count && pieces[index].start <= place ? &pieces[index] : NULL;
}

static const piece *symbol_at(const lp_function_map *map, uint64_t place)
{
    return find(map->symbols, map->header->symbol_count, place);
}

static lp_span span_of(const lp_function_map *map, const piece *p)
{
    if (!p)
        return (lp_span){0};

    uint64_t start = map->header->base + p->start;
    return (lp_span){.start = start, .end = start + p->size_bytes};
}

lp_extent lp_function_map_extent(const lp_function_map *map, uint64_t address)
{
    uint64_t place = address - map->header->base;
    const piece *own = symbol_at(map, place);
    if (!own)
        return (lp_extent){.hot = span_of(map, find(map->frames, map->header->frame_count, place))};

    const piece *other = own->other_part ? symbol_at(map, own->other_part - 1) : NULL;
    if (other && own->is_cold)
        return (lp_extent){span_of(map, other), span_of(map, own)};
    return (lp_extent){span_of(map, own), span_of(map, other)};
}

gboolean lp_function_map_may_return(const lp_function_map *map, uint64_t callee)
{
    const piece *found = symbol_at(map, callee - map->header->base);
    return !found || !found->never_returns;
}
