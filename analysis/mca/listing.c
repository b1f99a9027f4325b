#include "analysis/mca/listing.h"

#include "symbols/decode/words.h"

#include <elf.h>

enum {
    MOST_INSTRUCTIONS = 2000,
    GAP_BYTES = 64, /* between loops, in which objdump falls into step again */
};

static gboolean can_be_modelled(const lp_operation *operation)
{
    switch (operation->kind) {
    case LP_OP_UNKNOWN:
    case LP_OP_CALL:
    case LP_OP_RETURN:
    case LP_OP_ATOMIC:
    case LP_OP_FENCE:
    case LP_OP_STRING:
    case LP_OP_PAUSE:
    case LP_OP_SYSTEM:
    case LP_OP_TRAP:
        return FALSE;
    default:
        return TRUE;
    }
}

static GArray *operations_of(const lp_mca_listing *listing)
{
    const GPtrArray *path = listing->path;
    if (path->len == 0 || path->len > MOST_INSTRUCTIONS)
        return NULL;

    g_autoptr(GArray) operations = g_array_new(FALSE, FALSE, sizeof(lp_operation));
    for (unsigned i = 0; i < path->len; i++) {
        lp_operation operation = lp_routine_operation(listing->routine, path->pdata[i]);
        if (!can_be_modelled(&operation))
            return NULL;
        g_array_append_val(operations, operation);
    }
    return g_steal_pointer(&operations);
}

/* Prefixes that pad, or only concern security, would count as instructions of their own. */
static const char *without_idle_prefixes(const char *text)
{
    for (;;) {
        size_t length = strcspn(text, " ");
        if (!text[length] ||
            !lp_starts_with_one_of(text, length, "cs ds es ss data16 bnd notrack rex*"))
            return text;
        text += length + strspn(text + length, " ");
    }
}

/* A bare number as the last operand is an address that counts from the program counter: AArch64
 * marks an immediate with '#'. On x86-64 only a branch has such an operand. */
static char *assembler_line(const char *text, const lp_instruction *instruction,
                            const lp_operation *operation, gboolean is_x86)
{
    if (operation->kind == LP_OP_NOP)
        return g_strdup("nop");

    text = without_idle_prefixes(text);
    g_autofree char *line = g_strchomp(g_strndup(text, strcspn(text, is_x86 ? "#" : "<")));
    char *last = strrchr(line, ' ');

    gboolean ends_in_number = last && g_str_has_prefix(last, " 0x");
    if (!ends_in_number || (is_x86 && !instruction->target))
        return g_steal_pointer(&line);

    *last = '\0';
    return g_strconcat(line, " " LP_MCA_LABEL, NULL);
}

static void add_line(lp_mca_listing *listing, unsigned index, const char *text)
{
    const lp_operation *operation = &g_array_index(listing->operations, lp_operation, index);
    gboolean is_x86 = listing->routine->decoder->machine == EM_X86_64;

    if (!listing->lines)
        listing->lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(listing->lines,
                    assembler_line(text, listing->path->pdata[index], operation, is_x86));
}

static gboolean has_text(const lp_routine *routine)
{
    return routine->listing && !routine->decoder->parsed_syntax;
}

static void take_own_text(lp_mca_listing *listing)
{
    for (unsigned i = 0; i < listing->path->len; i++) {
        const lp_instruction *instruction = listing->path->pdata[i];
        add_line(listing, i,
                 listing->routine->listing[instruction - listing->routine->instructions]);
    }
}

static void append_bytes(GByteArray *image, const lp_routine *routine,
                         const lp_instruction *instruction)
{
    for (size_t i = 0; i < G_N_ELEMENTS(routine->parts); i++) {
        const lp_code_range *part = &routine->parts[i];
        lp_cursor rest = lp_cursor_from(part->bytes, instruction->address - part->start);

        if (rest.left >= instruction->length) {
            g_byte_array_append(image, rest.at, instruction->length);
            return;
        }
    }
}

/* Takes the text of a loop that objdump has seen at `start`, if it has found the same
 * instructions. */
static void take_listed_text(lp_mca_listing *listing, GHashTable *texts, uint64_t start)
{
    for (unsigned i = 0; i < listing->path->len; i++) {
        const lp_instruction *instruction = listing->path->pdata[i];
        const char *text = g_hash_table_lookup(texts, GSIZE_TO_POINTER(start));
        if (!text) {
            lp_mca_listing_clear(listing);
            return;
        }

        add_line(listing, i, text);
        start += instruction->length;
    }
}

/* Addresses do not matter, so the loops of all binaries are laid end to end for one objdump. */
static gboolean disassemble(const GPtrArray *listings, GError **error)
{
    g_autoptr(GPtrArray) images =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(lp_code_range));
    uint64_t start = GAP_BYTES;

    for (unsigned i = 0; i < listings->len; i++) {
        const lp_mca_listing *listing = listings->pdata[i];
        GByteArray *image = g_byte_array_new();
        for (unsigned k = 0; k < listing->path->len; k++)
            append_bytes(image, listing->routine, listing->path->pdata[k]);

        lp_code_range range = {start, {.at = image->data, .left = image->len}};
        g_array_append_val(ranges, range);
        g_ptr_array_add(images, image);
        start += image->len + GAP_BYTES;
    }

    const lp_decoder *decoder = ((const lp_mca_listing *)listings->pdata[0])->routine->decoder;
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    g_autoptr(GArray) listed = lp_objdump(decoder, ranges, LP_SYNTAX_TO_SHOW, strings, error);
    if (!listed)
        return FALSE;

    g_autoptr(GHashTable) texts = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < listed->len; i++) {
        const lp_listed_instruction *one = &g_array_index(listed, lp_listed_instruction, i);
        g_hash_table_insert(texts, GSIZE_TO_POINTER(one->address), (void *)one->text);
    }

    for (unsigned i = 0; i < listings->len; i++)
        take_listed_text(listings->pdata[i], texts, g_array_index(ranges, lp_code_range, i).start);
    return TRUE;
}

gboolean lp_mca_write_listings(GArray *listings, GError **error)
{
    g_autoptr(GPtrArray) without_text = g_ptr_array_new();

    for (unsigned i = 0; i < listings->len; i++) {
        lp_mca_listing *listing = &g_array_index(listings, lp_mca_listing, i);
        listing->operations = operations_of(listing);
        if (!listing->operations)
            continue;

        if (has_text(listing->routine))
            take_own_text(listing);
        else
            g_ptr_array_add(without_text, listing);
    }
    return without_text->len == 0 || disassemble(without_text, error);
}

void lp_mca_listing_clear(void *listing)
{
    lp_mca_listing *cleared = listing;

    g_clear_pointer(&cleared->lines, g_ptr_array_unref);
    g_clear_pointer(&cleared->operations, g_array_unref);
}
