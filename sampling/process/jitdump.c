#include "sampling/process/jitdump.h"

#include "sampling/base/ranges.h"

#include "base/cursor.h"
#include "base/search.h"

enum { MAGIC = 0x4a695444, FILE_HEADER_BYTES = 40, RECORD_HEADER_BYTES = 16 };
enum { CODE_LOAD = 0, CODE_MOVE = 1, DEBUG_INFO = 2 };
enum { FLAG_ARCH_TIMESTAMP = 1 };
enum { MOST_RECORD_BYTES = 256 << 20 };

/* LLVM and V8 add this to the addresses of lines: the ELF header that `perf inject` puts first. */
enum { LINE_SHIFT = 0x40 };

typedef struct {
    lp_jit_code code;
    uint64_t time_ns;
} dated_code;

struct lp_jitdump {
    GByteArray *unread; /* the start of a record */
    gboolean has_header, has_other_clock, is_damaged;
    GTree *codes;
    GQueue to_come;            /* of dated_code, which replaces other code when its time comes */
    GHashTable *by_index;      /* the loads, for moves: lp_jit_code */
    GHashTable *waiting_lines; /* for their function's load, by its address */
    GPtrArray *line_tables;    /* of GArray */
    GStringChunk *texts;
};

lp_jitdump *lp_jitdump_new(void)
{
    lp_jitdump *dump = g_new(lp_jitdump, 1);
    *dump = (lp_jitdump){
        .unread = g_byte_array_new(),
        .codes = lp_ranges_new(),
        .by_index = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .waiting_lines = g_hash_table_new(NULL, NULL),
        .line_tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
        .texts = g_string_chunk_new(16 << 10),
    };
    return dump;
}

void lp_jitdump_free(lp_jitdump *dump)
{
    g_byte_array_unref(dump->unread);
    g_tree_unref(dump->codes);
    g_list_free_full(dump->to_come.head, g_free);
    g_hash_table_unref(dump->by_index);
    g_hash_table_unref(dump->waiting_lines);
    g_ptr_array_unref(dump->line_tables);
    g_string_chunk_free(dump->texts);
    g_free(dump);
}

static lp_jit_code *copy_of(const lp_jit_code *code)
{
    lp_jit_code *copy = g_new(lp_jit_code, 1);
    *copy = *code;
    return copy;
}

/* Code at free addresses holds at once, since a runtime may run it before it tells of it. */
static void add_code(lp_jitdump *dump, const lp_jit_code *code, uint64_t time_ns)
{
    if (code->end <= code->start)
        return;

    gboolean is_free = !g_tree_lookup(dump->codes, code);
    if (is_free)
        lp_ranges_put(dump->codes, copy_of(code));
    if (is_free && g_queue_is_empty(&dump->to_come))
        return;

    dated_code *dated = g_new(dated_code, 1);
    *dated = (dated_code){*code, time_ns};
    g_queue_push_tail(&dump->to_come, dated);
}

static int compare_lines(const void *left, const void *right)
{
    const lp_jit_line *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void take_lines(lp_jitdump *dump, lp_cursor *body)
{
    uint64_t start = lp_cursor_uint(body, 8);
    uint64_t count = lp_cursor_uint(body, 8);
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(lp_jit_line));
    g_ptr_array_add(dump->line_tables, lines);

    lp_jit_line entry = {.file = ""};
    for (uint64_t i = 0; i < count && !body->failed; i++) {
        entry.offset = lp_cursor_uint(body, 8) - start;
        entry.line = lp_cursor_uint(body, 4);
        lp_cursor_take(body, 4); /* the column */

        const char *file = lp_cursor_string(body);
        gboolean is_as_before = g_str_equal(file, "\xff");
        if (!is_as_before)
            entry.file = g_string_chunk_insert_const(dump->texts, file);
        g_array_append_val(lines, entry);
    }

    g_array_sort(lines, compare_lines);
    if (lines->len && !body->failed)
        g_hash_table_insert(dump->waiting_lines, GSIZE_TO_POINTER(start), lines);
}

/* Nothing in the file says whether its lines are shifted. Where the table does not show it either,
 * the function has no lines. */
static const GArray *claim_lines(lp_jitdump *dump, uint64_t start, uint64_t size)
{
    GArray *lines = g_hash_table_lookup(dump->waiting_lines, GSIZE_TO_POINTER(start));
    if (!lines)
        return NULL;
    g_hash_table_remove(dump->waiting_lines, GSIZE_TO_POINTER(start));

    lp_jit_line *all = (lp_jit_line *)lines->data;
    if (all[0].offset < LINE_SHIFT)
        return lines;

    gboolean is_shifted = all[0].offset == LINE_SHIFT || all[lines->len - 1].offset > size;
    if (!is_shifted)
        return NULL;

    for (unsigned i = 0; i < lines->len; i++)
        all[i].offset -= LINE_SHIFT;
    return lines;
}

static void take_load(lp_jitdump *dump, lp_cursor *body, uint64_t time_ns)
{
    lp_cursor_take(body, 16); /* pid, tid and vma */
    uint64_t start = lp_cursor_uint(body, 8);
    uint64_t size = lp_cursor_uint(body, 8);
    uint64_t index = lp_cursor_uint(body, 8);
    const char *name = lp_cursor_string(body);
    if (!*name)
        return;

    lp_jit_code code = {.start = start,
                        .end = start + size,
                        .name = g_string_chunk_insert_const(dump->texts, name),
                        .lines = claim_lines(dump, start, size)};
    g_hash_table_insert(dump->by_index, GSIZE_TO_POINTER(index), copy_of(&code));
    add_code(dump, &code, time_ns);
}

static void take_move(lp_jitdump *dump, lp_cursor *body, uint64_t time_ns)
{
    lp_cursor_take(body, 24); /* pid, tid, vma and the old address */
    uint64_t start = lp_cursor_uint(body, 8);
    uint64_t size = lp_cursor_uint(body, 8);
    uint64_t index = lp_cursor_uint(body, 8);
    const lp_jit_code *loaded = g_hash_table_lookup(dump->by_index, GSIZE_TO_POINTER(index));
    if (!loaded || body->failed)
        return;

    lp_jit_code moved = *loaded;
    moved.start = start;
    moved.end = start + size;
    add_code(dump, &moved, time_ns);
}

/* This and the next step over what they take, and return FALSE if it is not all there yet. */
static gboolean take_header(lp_jitdump *dump, lp_cursor *bytes)
{
    lp_cursor header = *bytes;
    uint64_t magic = lp_cursor_uint(&header, 4);
    lp_cursor_take(&header, 4); /* the version */
    uint64_t size = lp_cursor_uint(&header, 4);
    lp_cursor_take(&header, 20); /* the machine, padding, pid and time */
    uint64_t flags = lp_cursor_uint(&header, 8);
    if (header.failed)
        return FALSE;

    dump->is_damaged = magic != MAGIC || size < FILE_HEADER_BYTES || size > MOST_RECORD_BYTES;
    if (dump->is_damaged || size > bytes->left)
        return FALSE;

    dump->has_other_clock = (flags & FLAG_ARCH_TIMESTAMP) != 0;
    lp_cursor_take(bytes, size);
    return TRUE;
}

static gboolean take_record(lp_jitdump *dump, lp_cursor *bytes, uint64_t now_ns)
{
    lp_cursor header = *bytes;
    uint64_t kind = lp_cursor_uint(&header, 4);
    uint64_t size = lp_cursor_uint(&header, 4);
    uint64_t time_ns = lp_cursor_uint(&header, 8);
    if (header.failed)
        return FALSE;

    dump->is_damaged = size < RECORD_HEADER_BYTES || size > MOST_RECORD_BYTES;
    if (dump->is_damaged || size > bytes->left)
        return FALSE;

    if (dump->has_other_clock || time_ns > now_ns)
        time_ns = 0;

    lp_cursor body = lp_cursor_from(lp_cursor_take(bytes, size), RECORD_HEADER_BYTES);
    if (kind == CODE_LOAD)
        take_load(dump, &body, time_ns);
    else if (kind == CODE_MOVE)
        take_move(dump, &body, time_ns);
    else if (kind == DEBUG_INFO)
        take_lines(dump, &body);
    return TRUE;
}

gboolean lp_jitdump_read(lp_jitdump *dump, const void *bytes, size_t length, uint64_t now_ns)
{
    if (dump->is_damaged)
        return FALSE;

    g_byte_array_append(dump->unread, bytes, length);
    lp_cursor rest = {.at = dump->unread->data, .left = dump->unread->len};
    if (!dump->has_header)
        dump->has_header = take_header(dump, &rest);
    while (dump->has_header && take_record(dump, &rest, now_ns))
        continue;

    size_t used = dump->unread->len - rest.left;
    if (used)
        g_byte_array_remove_range(dump->unread, 0, used);
    return !dump->is_damaged;
}

const lp_jit_code *lp_jitdump_find(lp_jitdump *dump, uint64_t address, uint64_t time_ns)
{
    for (const dated_code *next;
         (next = g_queue_peek_head(&dump->to_come)) && next->time_ns <= time_ns;) {
        lp_ranges_put(dump->codes, copy_of(&next->code));
        g_free(g_queue_pop_head(&dump->to_come));
    }
    return lp_ranges_find(dump->codes, address);
}

static gboolean begins_by(const void *line, uint64_t offset)
{
    return ((const lp_jit_line *)line)->offset <= offset;
}

const lp_jit_line *lp_jit_line_at(const lp_jit_code *code, uint64_t address)
{
    if (!code->lines)
        return NULL;

    size_t count =
        LP_ARRAY_COUNT_BEFORE(code->lines, lp_jit_line, begins_by, address - code->start);
    if (count == 0)
        return NULL;

    const lp_jit_line *found = &g_array_index(code->lines, lp_jit_line, count - 1);
    return found->line && *found->file ? found : NULL;
}
