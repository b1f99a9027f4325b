#include "symbols/elf/symtab.h"

#include "symbols/base/demangle.h"
#include "symbols/elf/eh_frame.h"
#include "symbols/elf/plt.h"

#include <inttypes.h>

typedef struct {
    uint64_t start, size;
    uint64_t section_end;
    const char *raw;
    uint8_t type, binding;
    gboolean is_stub;
    gboolean is_cold;
    uint64_t other_part; /* the address of its .cold part, or of the function that it is one of */
    /* The functions that only jump to it, as a list of indexes from 1. */
    unsigned first_jump, next_jump;
    lp_symbol_names names; /* demangled when first asked for */
} symbol;

struct lp_symtab {
    GArray *symbols;
    lp_spans *code; /* values index `symbols` */
    lp_spans *frames;
    GStringChunk *strings;
    gboolean is_paired;
    lp_fold_evidence evidence;
};

static symbol *symbol_at(const lp_symtab *symtab, size_t index)
{
    return &g_array_index(symtab->symbols, symbol, index);
}

static gboolean names_code(const GElf_Sym *entry, const char *name, const GElf_Shdr *section)
{
    unsigned type = GELF_ST_TYPE(entry->st_info);
    if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
        return FALSE;
    if (type == STT_NOTYPE && (*name == '$' || g_str_has_prefix(name, ".L")))
        return FALSE; /* Arm's mapping symbols, and the assembler's own labels */
    return *name && section->sh_flags & SHF_EXECINSTR &&
           entry->st_value - section->sh_addr < section->sh_size;
}

static void add_if_code(Elf *elf, const GElf_Sym *entry, const char *name, void *symbols)
{
    GElf_Shdr section;
    if (!gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section) ||
        !names_code(entry, name, &section))
        return;

    symbol added = {.start = entry->st_value,
                    .size = entry->st_size,
                    .section_end = section.sh_addr + section.sh_size,
                    .raw = name,
                    .type = GELF_ST_TYPE(entry->st_info),
                    .binding = GELF_ST_BIND(entry->st_info)};
    g_array_append_val(symbols, added);
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static unsigned visibility(const symbol *s)
{
    return s->binding == STB_LOCAL ? 0 : s->binding == STB_WEAK ? 1 : 2;
}

/* By address. At one address the last wins: the smaller one, and among aliases the best known. */
static int by_precedence(const void *left, const void *right)
{
    const symbol *a = left, *b = right;
    int order = compare(a->start, b->start);
    if (!order)
        order = compare(b->size, a->size);
    if (!order)
        order = compare(visibility(a), visibility(b));
    if (!order)
        order = compare(strspn(b->raw, "_"), strspn(a->raw, "_"));
    if (!order)
        order = compare(strcspn(b->raw, "@"), strcspn(a->raw, "@"));
    return order ? order : strcmp(b->raw, a->raw);
}

static gboolean is_label(const symbol *s)
{
    return s->type == STT_NOTYPE && s->binding == STB_LOCAL && s->size == 0;
}

/* Without them, as in .dynsym or after `strip -x`, a gap may hide any number of functions. */
static gboolean has_local_functions(const lp_symtab *symtab)
{
    for (size_t i = 0; i < symtab->symbols->len; i++)
        if (symbol_at(symtab, i)->binding == STB_LOCAL && symbol_at(symtab, i)->type == STT_FUNC)
            return TRUE;
    return FALSE;
}

static uint64_t next_function(const lp_symtab *symtab, size_t index)
{
    const symbol *s = symbol_at(symtab, index);
    for (size_t i = index + 1; i < symtab->symbols->len; i++)
        if (symbol_at(symtab, i)->start > s->start && !is_label(symbol_at(symtab, i)))
            return MIN(symbol_at(symtab, i)->start, s->section_end);
    return s->section_end;
}

/* Assembler functions often lack a size. */
static uint64_t end_of_sizeless(const lp_symtab *symtab, size_t index, gboolean complete)
{
    const symbol *s = symbol_at(symtab, index);
    const lp_span *frame = lp_spans_from(symtab->frames, s->start);
    if (frame && frame->start == s->start)
        return frame->end;
    if (!complete || is_label(s))
        return s->start;
    uint64_t limit = !frame ? UINT64_MAX : frame->start > s->start ? frame->start : frame->end;
    return MIN(limit, next_function(symtab, index));
}

static void cover_symbols(lp_symtab *symtab)
{
    gboolean complete = has_local_functions(symtab);
    for (size_t i = 0; i < symtab->symbols->len; i++) {
        const symbol *s = symbol_at(symtab, i);
        if (s->size == 0)
            lp_spans_add(symtab->code, s->start, end_of_sizeless(symtab, i, complete), i);
    }
    for (size_t i = 0; i < symtab->symbols->len; i++) {
        const symbol *s = symbol_at(symtab, i);
        lp_spans_add(symtab->code, s->start, s->start + s->size, i);
    }
}

/* The kernel's compiler may leave of an exported function only a jump to a body without a name.
 * In other binaries that would be a tail call to a different function. */
static void cover_vdso_bodies(lp_symtab *symtab, Elf *elf)
{
    for (size_t i = 0; i < symtab->symbols->len; i++) {
        const symbol *s = symbol_at(symtab, i);
        uint64_t target = 0;
        if (!g_str_has_prefix(s->raw, "__vdso_") && !g_str_has_prefix(s->raw, "__kernel_"))
            continue;
        if (s->binding == STB_LOCAL || !lp_stubs_jump_target(elf, s->start, &target))
            continue;
        const lp_span *frame = lp_spans_find(symtab->frames, target);
        if (frame && frame->start == target && !lp_spans_find(symtab->code, target))
            lp_spans_add(symtab->code, frame->start, frame->end, i);
    }
}

static void cover_stubs(lp_symtab *symtab, Elf *elf)
{
    g_autoptr(GHashTable) ifuncs = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < symtab->symbols->len; i++) {
        const symbol *s = symbol_at(symtab, i);
        if (s->type == STT_GNU_IFUNC)
            g_hash_table_insert(ifuncs, GSIZE_TO_POINTER(s->start), (char *)s->raw);
    }
    g_autoptr(GArray) stubs = lp_stubs_read(elf);
    for (size_t i = 0; i < stubs->len; i++) {
        const lp_stub *stub = &g_array_index(stubs, lp_stub, i);
        symbol added = {.raw = stub->target, .is_stub = TRUE};
        if (!added.raw)
            added.raw = g_hash_table_lookup(ifuncs, GSIZE_TO_POINTER(stub->resolver));
        lp_spans_add(symtab->code, stub->start, stub->end, symtab->symbols->len);
        g_array_append_val(symtab->symbols, added);
    }
}

/* Longer functions do more than jump. */
enum { MOST_JUMP_BYTES = 9 };

static void list_jumps(lp_symtab *symtab, Elf *elf)
{
    for (size_t i = 0; i < symtab->symbols->len; i++) {
        const symbol *s = symbol_at(symtab, i);
        uint64_t target = 0;
        gboolean is_short = s->type == STT_FUNC && s->size > 0 && s->size <= MOST_JUMP_BYTES;
        if (!is_short || !lp_stubs_jump_target(elf, s->start, &target))
            continue;

        const lp_span *span = lp_spans_find(symtab->code, target);
        symbol *callee = span ? symbol_at(symtab, span->value) : NULL;
        if (callee && callee->start == target && target != s->start) {
            symbol_at(symtab, i)->next_jump = callee->first_jump;
            callee->first_jump = i + 1;
        }
    }
}

lp_symtab *lp_symtab_read(Elf *elf, const lp_fold_evidence *evidence)
{
    Elf *named = evidence->named;
    lp_symtab *symtab = g_new(lp_symtab, 1);
    *symtab = (lp_symtab){.symbols = g_array_new(FALSE, FALSE, sizeof(symbol)),
                          .code = lp_spans_new(),
                          .frames = lp_frames_read(elf),
                          .strings = g_string_chunk_new(4096),
                          .evidence = *evidence};
    if (named)
        lp_elf_each_symbol(named, lp_elf_section_of_type(named, SHT_SYMTAB), add_if_code,
                           symtab->symbols);
    if (named && symtab->symbols->len == 0)
        lp_elf_each_symbol(elf, lp_elf_section_of_type(elf, SHT_DYNSYM), add_if_code,
                           symtab->symbols);
    g_array_sort(symtab->symbols, by_precedence);
    cover_symbols(symtab);
    if (evidence->is_remnant)
        list_jumps(symtab, elf);
    cover_vdso_bodies(symtab, elf);
    cover_stubs(symtab, elf);

    /* The first search sorts. Later ones change nothing, so two threads may make them. */
    lp_spans_from(symtab->code, 0);
    lp_spans_from(symtab->frames, 0);
    return symtab;
}

void lp_symtab_free(lp_symtab *symtab)
{
    if (!symtab)
        return;
    g_array_unref(symtab->symbols);
    lp_spans_free(symtab->code);
    lp_spans_free(symtab->frames);
    g_string_chunk_free(symtab->strings);
    g_free(symtab);
}

static const char *keep(lp_symtab *symtab, char *name, const char *ending)
{
    g_autofree char *whole = g_strconcat(name, ending, NULL);
    g_free(name);
    return g_string_chunk_insert_const(symtab->strings, whole);
}

static lp_symbol_names unknown(lp_symtab *symtab, uint64_t address)
{
    const lp_span *frame = lp_spans_find(symtab->frames, address);
    const char *name = "[unknown]";
    if (frame)
        name = keep(symtab, g_strdup_printf("[unknown 0x%" PRIx64 "]", frame->start), "");
    return (lp_symbol_names){.symbol = name, .function = name};
}

/* The functions that cover the same code as a symbol. They are sorted just before it. */
static GArray *list_namesakes(const lp_symtab *symtab, size_t index)
{
    const symbol *best = symbol_at(symtab, index);
    GArray *namesakes = g_array_new(FALSE, FALSE, sizeof(lp_namesake));
    for (size_t i = index + 1; best->size > 0 && i-- > 0;) {
        const symbol *s = symbol_at(symtab, i);
        if (s->start != best->start || s->size != best->size)
            break;
        lp_namesake added = {s->raw, s->binding};
        if (s->type == STT_FUNC)
            g_array_append_val(namesakes, added);
    }
    return namesakes;
}

/* A function that GCC folds must keep an address of its own if other units can see it. */
static void add_remnants(const lp_symtab *symtab, const symbol *target, GArray *namesakes)
{
    for (unsigned from_1 = target->first_jump; from_1;) {
        const symbol *s = symbol_at(symtab, from_1 - 1);
        lp_namesake added = {s->raw, s->binding};
        if (symtab->evidence.is_remnant(s->start, target->start, symtab->evidence.data))
            g_array_append_val(namesakes, added);
        from_1 = s->next_jump;
    }
}

static lp_symbol_names spell(lp_symtab *symtab, size_t index)
{
    const symbol *s = symbol_at(symtab, index);
    g_autoptr(GArray) namesakes = list_namesakes(symtab, index);
    add_remnants(symtab, s, namesakes);
    g_autoptr(GPtrArray) folded = lp_folded_functions(namesakes, s->start, &symtab->evidence);

    lp_symbol_names names = {.start = s->start, .is_folded = folded != NULL};
    if (folded) {
        names.symbol = keep(symtab, lp_folded_name(folded, lp_name_of_symbol), "");
        names.function = keep(symtab, lp_folded_name(folded, lp_name_of_function), "");
    } else {
        const char *ending = s->is_stub ? "@plt" : "";
        names.symbol = keep(symtab, lp_name_of_symbol(s->raw), ending);
        names.function = keep(symtab, lp_name_of_function(s->raw), ending);
    }
    return names;
}

lp_symbol_names lp_symtab_find(lp_symtab *symtab, uint64_t address)
{
    const lp_span *span = lp_spans_find(symtab->code, address);
    symbol *found = span ? symbol_at(symtab, span->value) : NULL;
    if (!found || !found->raw)
        return unknown(symtab, address);
    if (!found->names.symbol)
        found->names = spell(symtab, span->value);
    return found->names;
}

const char *lp_symtab_raw_name(lp_symtab *symtab, uint64_t address)
{
    const lp_span *span = lp_spans_find(symtab->code, address);
    const char *raw = span ? symbol_at(symtab, span->value)->raw : NULL;

    return raw ? raw : "";
}

/* NAME.cold belongs to NAME. Static functions of one name pair up in the order of linking. */
static void pair_cold_parts(lp_symtab *symtab)
{
    g_autoptr(GHashTable) parts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (size_t i = 0; i < symtab->symbols->len; i++) {
        symbol *s = symbol_at(symtab, i);
        const char *suffix = s->raw ? strstr(s->raw, ".cold") : NULL;
        if (!suffix)
            continue;
        g_autofree char *name = g_strndup(s->raw, suffix - s->raw);
        if (!g_hash_table_contains(parts, name))
            g_hash_table_insert(parts, g_strdup(name), g_queue_new());
        g_queue_push_tail(g_hash_table_lookup(parts, name), s);
    }
    for (size_t i = 0; i < symtab->symbols->len && g_hash_table_size(parts); i++) {
        const symbol *s = symbol_at(symtab, i);
        GQueue *queue = s->raw && !s->is_stub ? g_hash_table_lookup(parts, s->raw) : NULL;
        symbol *cold = queue ? g_queue_pop_head(queue) : NULL;
        const lp_span *span = cold ? lp_spans_find(symtab->code, s->start) : NULL;
        if (!span)
            continue;
        symbol_at(symtab, span->value)->other_part = cold->start; /* it may be an alias of `s` */
        cold->other_part = s->start;
        cold->is_cold = TRUE;
    }
    symtab->is_paired = TRUE;
}

static lp_extent extent_of(lp_symtab *symtab, const lp_span *span)
{
    if (!symtab->is_paired)
        pair_cold_parts(symtab);

    const symbol *s = symbol_at(symtab, span->value);
    const lp_span *other = s->other_part ? lp_spans_find(symtab->code, s->other_part) : NULL;
    if (!other)
        return (lp_extent){.hot = *span};
    return s->is_cold ? (lp_extent){*other, *span} : (lp_extent){*span, *other};
}

lp_extent lp_symtab_extent(lp_symtab *symtab, uint64_t address)
{
    const lp_span *span = lp_spans_find(symtab->code, address);
    if (span)
        return extent_of(symtab, span);

    span = lp_spans_find(symtab->frames, address);
    return (lp_extent){.hot = span ? *span : (lp_span){0}};
}

gboolean lp_symtab_piece(lp_symtab *symtab, size_t index, lp_named_piece *piece)
{
    const lp_span *span = lp_spans_at(symtab->code, index);
    if (!span)
        return FALSE;

    const char *raw = symbol_at(symtab, span->value)->raw;
    *piece = (lp_named_piece){*span, extent_of(symtab, span), raw ? raw : ""};
    return TRUE;
}

lp_spans *lp_symtab_frames(lp_symtab *symtab)
{
    return symtab->frames;
}
