#include "symbols/dwarf/lines.h"

#include "base/search.h"
#include "symbols/base/landmarks.h"
#include "symbols/base/paths.h"
#include "symbols/base/spans.h"

typedef struct {
    const char *name;
    uint64_t directory;
    const uint8_t *md5;
    char *path; /* made when first asked for */
} entry;

typedef struct {
    uint64_t address;
    uint32_t file, line;
} row;

typedef struct {
    size_t first, end; /* indexes of rows */
} sequence;

struct lp_lines {
    const char *directory;
    uint64_t code_start;
    unsigned version;
    size_t offset_size;
    gboolean embeds_source;
    unsigned instruction_size, line_range, opcode_base;
    uint64_t line_base;
    lp_cursor operand_counts, program;
    GArray *directories, *files; /* of entry */
    GArray *rows, *sequences;
    lp_spans *code; /* values index `sequences`; NULL until the rows are decoded */
};

/* Before DWARF 5 both lists count from 1, and end with an empty name. */
static void read_old_entries(GArray *entries, lp_cursor *header, gboolean are_files)
{
    g_array_set_size(entries, 1);
    for (const char *name; *(name = lp_cursor_string(header));) {
        entry added = {.name = name};
        if (are_files) {
            added.directory = lp_cursor_uleb(header);
            lp_cursor_uleb(header); /* time */
            lp_cursor_uleb(header); /* size */
        }
        g_array_append_val(entries, added);
    }
}

static const char *string_at(lp_cursor strings, uint64_t offset)
{
    lp_cursor rest = lp_cursor_from(strings, offset);
    return lp_cursor_string(&rest);
}

/* A text comes back in `name`, a number in `directory`, and 16 bytes in `md5`. */
static entry read_field(lp_cursor *header, uint64_t form, const lp_dwarf_file *file,
                        size_t offset_size)
{
    switch (form) {
    case DW_FORM_string:
        return (entry){.name = lp_cursor_string(header)};
    case DW_FORM_line_strp:
        return (entry){.name = string_at(file->line_str, lp_cursor_uint(header, offset_size))};
    case DW_FORM_strp:
        return (entry){.name = string_at(file->str, lp_cursor_uint(header, offset_size))};
    case DW_FORM_udata:
        return (entry){.directory = lp_cursor_uleb(header)};
    case DW_FORM_data1:
        return (entry){.directory = lp_cursor_byte(header)};
    case DW_FORM_data2:
        return (entry){.directory = lp_cursor_uint(header, 2)};
    case DW_FORM_data4:
        return (entry){.directory = lp_cursor_uint(header, 4)};
    case DW_FORM_data8:
        return (entry){.directory = lp_cursor_uint(header, 8)};
    case DW_FORM_data16:
        return (entry){.md5 = lp_cursor_take(header, LP_MD5_BYTES).at};
    case DW_FORM_block:
        lp_cursor_take(header, lp_cursor_uleb(header));
        break;
    default:
        lp_cursor_fail(header);
    }
    return (entry){0};
}

/* Whether the list of files that follows has a field for their text. */
static gboolean has_source_field(lp_cursor header)
{
    enum { SOURCE_OF_DWARF_6 = 0x6, SOURCE_OF_LLVM = 0x2001 };
    for (unsigned fields = lp_cursor_byte(&header); fields > 0; fields--) {
        uint64_t content = lp_cursor_uleb(&header);
        lp_cursor_uleb(&header);
        if (content == SOURCE_OF_DWARF_6 || content == SOURCE_OF_LLVM)
            return TRUE;
    }
    return FALSE;
}

static void read_entries(GArray *entries, lp_cursor *header, const lp_dwarf_file *file,
                         size_t offset_size)
{
    unsigned fields = lp_cursor_byte(header);
    const lp_cursor format = *header;
    for (unsigned i = 0; i < 2 * fields; i++)
        lp_cursor_uleb(header);
    for (uint64_t count = lp_cursor_uleb(header); count && fields && !header->failed; count--) {
        entry added = {0};
        lp_cursor layout = format;
        for (unsigned i = 0; i < fields; i++) {
            uint64_t content = lp_cursor_uleb(&layout);
            entry field = read_field(header, lp_cursor_uleb(&layout), file, offset_size);
            if (content == DW_LNCT_path)
                added.name = field.name;
            else if (content == DW_LNCT_directory_index)
                added.directory = field.directory;
            else if (content == DW_LNCT_MD5 && !header->failed)
                added.md5 = field.md5;
        }
        g_array_append_val(entries, added);
    }
}

static void read_header(lp_lines *lines, const lp_dwarf_file *file, lp_cursor section)
{
    lp_cursor table = lp_cursor_record(&section, &lines->offset_size);
    lines->version = lp_cursor_uint(&table, 2);
    if (lines->version < 2 || lines->version > 5)
        return;
    lp_cursor_take(&table, lines->version >= 5 ? 2 : 0); /* address and segment sizes */
    lp_cursor header = lp_cursor_take(&table, lp_cursor_uint(&table, lines->offset_size));
    lines->instruction_size = lp_cursor_byte(&header);
    lp_cursor_take(&header, lines->version >= 4 ? 2 : 1); /* VLIW width, default is_stmt */
    lines->line_base = lp_sign_extend(lp_cursor_byte(&header), 8);
    lines->line_range = lp_cursor_byte(&header);
    lines->opcode_base = lp_cursor_byte(&header);
    lines->operand_counts = lp_cursor_take(&header, lines->opcode_base - 1);
    if (lines->version >= 5) {
        read_entries(lines->directories, &header, file, lines->offset_size);
        lines->embeds_source = has_source_field(header);
        read_entries(lines->files, &header, file, lines->offset_size);
    } else {
        read_old_entries(lines->directories, &header, FALSE);
        read_old_entries(lines->files, &header, TRUE);
    }
    if (!header.failed && lines->line_range)
        lines->program = table;
}

lp_lines *lp_lines_open(const lp_dwarf_file *file, uint64_t offset, const char *directory,
                        uint64_t code_start)
{
    lp_lines *lines = g_new(lp_lines, 1);
    *lines = (lp_lines){.directory = directory,
                        .code_start = code_start,
                        .directories = g_array_new(FALSE, TRUE, sizeof(entry)),
                        .files = g_array_new(FALSE, TRUE, sizeof(entry)),
                        .rows = g_array_new(FALSE, FALSE, sizeof(row)),
                        .sequences = g_array_new(FALSE, FALSE, sizeof(sequence))};
    read_header(lines, file, lp_cursor_from(file->line, offset));
    return lines;
}

void lp_lines_close(lp_lines *lines)
{
    for (size_t i = 0; i < lines->files->len; i++)
        g_free(g_array_index(lines->files, entry, i).path);
    g_array_unref(lines->directories);
    g_array_unref(lines->files);
    g_array_unref(lines->rows);
    g_array_unref(lines->sequences);
    lp_spans_free(lines->code);
    g_free(lines);
}

gboolean lp_lines_embed_source(const lp_dwarf_file *file)
{
    gboolean embeds = FALSE;
    size_t offset_size = 0;
    for (lp_cursor rest = file->line; rest.left && !embeds; lp_cursor_record(&rest, &offset_size)) {
        lp_lines *lines = lp_lines_open(file, file->line.left - rest.left, NULL, 0);
        embeds = lines->embeds_source;
        lp_lines_close(lines);
    }
    return embeds;
}

static char *directory_path(const lp_lines *lines, uint64_t number)
{
    if (number >= lines->directories->len)
        return NULL;
    const entry *directories = &g_array_index(lines->directories, entry, 0);
    const char *base = directories[0].name; /* DWARF 5 repeats the compiler's directory here */
    if (!base || (lines->directory && !g_path_is_absolute(base)))
        base = lines->directory;
    const char *name = directories[number].name;
    return number && name ? lp_path_join(base, name) : g_strdup(base);
}

const char *lp_lines_file(lp_lines *lines, uint64_t number)
{
    if (number >= lines->files->len)
        return NULL;
    entry *file = &g_array_index(lines->files, entry, number);
    if (!file->path && file->name && *file->name) {
        g_autofree char *directory = directory_path(lines, file->directory);
        g_autofree char *joined = lp_path_join(directory, file->name);
        file->path = lp_path_normalise(joined);
    }
    return file->path;
}

size_t lp_lines_file_count(const lp_lines *lines)
{
    return lines->files->len;
}

const uint8_t *lp_lines_md5(const lp_lines *lines, uint64_t number)
{
    /* An assembler fills in zeros where only other files have one. */
    static const uint8_t none[LP_MD5_BYTES];
    const uint8_t *md5 = g_array_index(lines->files, entry, number).md5;
    return md5 && memcmp(md5, none, sizeof none) != 0 ? md5 : NULL;
}

typedef struct {
    lp_lines *lines;
    lp_row_visitor *visit; /* gets the rows in place of `lines`; or NULL */
    void *data;
    row now;
    unsigned column;
    size_t first; /* the first row of the sequence in progress */
} machine;

static void start_sequence(machine *m)
{
    m->now = (row){.file = 1, .line = 1};
    m->column = 0;
    m->first = m->lines->rows->len;
}

static void emit(machine *m)
{
    if (m->visit) {
        m->visit(lp_lines_file(m->lines, m->now.file), m->now.line, m->column, m->data);
        return;
    }

    GArray *rows = m->lines->rows;
    row *last = rows->len > m->first ? &g_array_index(rows, row, rows->len - 1) : NULL;
    /* Of several rows at one address, all but the last stand for no instruction. */
    if (last && last->address == m->now.address)
        *last = m->now;
    else if (!last || last->line != m->now.line || last->file != m->now.file)
        g_array_append_val(rows, m->now);
}

static void end_sequence(machine *m)
{
    lp_lines *lines = m->lines;
    sequence ended = {m->first, lines->rows->len};
    uint64_t start =
        ended.first < ended.end ? g_array_index(lines->rows, row, m->first).address : 0;
    if (start >= lines->code_start && !m->visit) {
        lp_spans_add(lines->code, start, m->now.address, lines->sequences->len);
        g_array_append_val(lines->sequences, ended);
    }
    start_sequence(m);
}

static void run_extended(machine *m, lp_cursor *program)
{
    lp_cursor operands = lp_cursor_take(program, lp_cursor_uleb(program));
    unsigned opcode = lp_cursor_byte(&operands);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(m);
    else if (opcode == DW_LNE_set_address)
        m->now.address = lp_cursor_uint(&operands, operands.left);
}

static void run_standard(machine *m, unsigned opcode, lp_cursor *program)
{
    const lp_lines *lines = m->lines;
    switch (opcode) {
    case DW_LNS_copy:
        emit(m);
        break;
    case DW_LNS_advance_pc:
        m->now.address += lp_cursor_uleb(program) * lines->instruction_size;
        break;
    case DW_LNS_advance_line:
        m->now.line += lp_cursor_sleb(program);
        break;
    case DW_LNS_set_file:
        m->now.file = lp_cursor_uleb(program);
        break;
    case DW_LNS_set_column:
        m->column = lp_cursor_uleb(program);
        break;
    case DW_LNS_const_add_pc:
        m->now.address += (255 - lines->opcode_base) / lines->line_range * lines->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        m->now.address += lp_cursor_uint(program, 2);
        break;
    default:
        for (unsigned i = 0; i < lines->operand_counts.at[opcode - 1]; i++)
            lp_cursor_uleb(program);
    }
}

static void run(machine m)
{
    const lp_lines *lines = m.lines;
    start_sequence(&m);
    for (lp_cursor program = lines->program; program.left;) {
        unsigned opcode = lp_cursor_byte(&program);
        if (opcode >= lines->opcode_base) {
            unsigned step = opcode - lines->opcode_base;
            m.now.address += step / lines->line_range * lines->instruction_size;
            m.now.line += lines->line_base + step % lines->line_range;
            emit(&m);
        } else if (opcode) {
            run_standard(&m, opcode, &program);
        } else {
            run_extended(&m, &program);
        }
    }
}

void lp_lines_each_row(lp_lines *lines, lp_row_visitor *visit, void *data)
{
    run((machine){.lines = lines, .visit = visit, .data = data});
}

static gboolean starts_by(const void *item, uint64_t address)
{
    return ((const row *)item)->address <= address;
}

unsigned lp_lines_find(lp_lines *lines, uint64_t address, const char **file)
{
    if (!lines->code) {
        lines->code = lp_spans_new();
        run((machine){.lines = lines});
    }

    *file = NULL;
    const lp_span *span = lp_spans_find(lines->code, address);
    if (!span)
        return 0;

    /* A sequence with a span has a row, and its first starts by the address. */
    sequence within = g_array_index(lines->sequences, sequence, span->value);
    const row *found = &g_array_index(lines->rows, row, within.first);
    size_t later_rows = within.end - within.first - 1;
    found += lp_count_before(found + 1, later_rows, sizeof(row), starts_by, address);
    if (found->line)
        *file = lp_lines_file(lines, found->file);
    return *file ? found->line : 0;
}
