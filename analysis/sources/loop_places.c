#include "analysis/sources/loop_places.h"

#include "analysis/model/loops.h"
#include "analysis/sources/loop_syntax.h"
#include "analysis/sources/sources.h"

#include <inttypes.h>

typedef struct {
    const lp_question *question;
    lp_code *code;
} origin;

typedef struct {
    const lp_loop_statement *statement; /* NULL if there is none */
    const lp_place *holder;
} match;

/* NULL without the text. */
static const GArray *statements_of(const origin *o, const char *path)
{
    const char *shown = lp_text(path).text;
    void *known = NULL;

    if (!shown || g_hash_table_lookup_extended(o->code->statements, shown, NULL, &known))
        return known;

    /* So that lp_source_read() knows the file, and the recording keeps it. */
    g_hash_table_insert(o->code->sources, (void *)shown, (void *)path);
    g_autoptr(GPtrArray) lines = lp_source_read(o->question, o->code->path.text, shown, NULL);

    GArray *statements = lines ? lp_find_loop_statements(shown, lines) : NULL;
    g_hash_table_insert(o->code->statements, (void *)shown, statements);
    return statements;
}

static gboolean holds_line(const lp_loop_statement *statement, unsigned line)
{
    return statement->directive_line <= line && line <= statement->last_line;
}

/* Appends the statements of a function that hold one of its lines, from the innermost outwards. A
 * loop around the function's own text, as around a lambda, is not among them. */
static void add_statements_around(GArray *matches, const GArray *statements, const lp_place *holder,
                                  unsigned line)
{
    for (unsigned i = statements->len; i-- > 0;) {
        match found = {&g_array_index(statements, lp_loop_statement, i), holder};

        if (holds_line(found.statement, line) &&
            found.statement->first_line >= holder->function_line)
            g_array_append_val(matches, found);
    }
}

static const lp_loop_line *line_at(const lp_loop *loop, unsigned index)
{
    return &g_array_index(loop->lines, lp_loop_line, index);
}

/* Compilers give some instructions a line outside the whole nest. Such a line is passed over,
 * unless it is that of an exit, which shows a loop that the text does not. The exits of a shared
 * loop have no line of their own. */
static gboolean holds_loop(const lp_loop_statement *statement, const lp_loop *loop,
                           const lp_loop_statement *nest)
{
    for (unsigned i = 0; i < loop->lines->len; i++) {
        const lp_loop_line *at = line_at(loop, i);
        gboolean counts = holds_line(nest, at->line) || (at->is_exit && !nest->is_shared);

        if (counts && !holds_line(statement, at->line))
            return FALSE;
    }
    return TRUE;
}

/* The statements that the loop may have been made from, from the innermost outwards. */
static GArray *find_candidates(const origin *o, const lp_loop *loop)
{
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(match));
    const lp_place *holders = (const lp_place *)loop->holders->data;

    const GArray *own = statements_of(o, loop->file);
    if (!own)
        return matches;

    add_statements_around(matches, own, holders, line_at(loop, loop->lines->len / 2)->line);
    while (matches->len) {
        const match *all = (const match *)matches->data;
        if (holds_loop(all[0].statement, loop, all[matches->len - 1].statement))
            break;
        g_array_remove_index(matches, 0);
    }

    for (unsigned i = 1; i < loop->holders->len; i++) {
        const GArray *statements = statements_of(o, holders[i].file);
        if (statements)
            add_statements_around(matches, statements, &holders[i], holders[i].line);
    }
    return matches;
}

static unsigned times_among(const GArray *matches, const lp_loop_statement *statement)
{
    unsigned times = 0;

    for (unsigned i = 0; i < matches->len; i++)
        times += g_array_index(matches, match, i).statement == statement;
    return times;
}

/* `taken` has the matches of the loops around this one. */
static match choose(const origin *o, const lp_loop *loop, const GArray *taken)
{
    if (!loop->file)
        return (match){0};

    g_autoptr(GArray) candidates = find_candidates(o, loop);
    if (!candidates->len)
        return (match){0};

    /* A shared loop is never unrolled away, but its own code may have only the lines of its body.
     * So it goes to the outermost loop that lies within it. */
    for (unsigned i = candidates->len; i-- > 0;) {
        match candidate = g_array_index(candidates, match, i);
        if (candidate.statement->is_shared && !times_among(taken, candidate.statement))
            return candidate;
    }

    /* A schedule puts a loop over the chunks around the statement's own. Any further loop in one
     * statement is one that the text does not show. */
    match innermost = g_array_index(candidates, match, 0);
    unsigned most_loops = innermost.statement->has_schedule ? 2 : 1;
    if (times_among(taken, innermost.statement) >= most_loops)
        return (match){0};
    return innermost;
}

static match find_match(const origin *o, const lp_loop *loop)
{
    g_autoptr(GPtrArray) nest = g_ptr_array_new();
    for (; loop; loop = loop->parent)
        g_ptr_array_add(nest, (void *)loop);

    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(match));
    match chosen = {0};
    for (unsigned i = nest->len; i-- > 0;) {
        chosen = choose(o, nest->pdata[i], taken);
        g_array_append_val(taken, chosen);
    }
    return chosen;
}

lp_loop_place lp_place_loop(const lp_question *question, lp_code *code, const lp_loop *loop)
{
    match found = find_match(&(origin){question, code}, loop);

    if (!found.statement)
        return (lp_loop_place){lp_text(loop->function), lp_text(loop->file), loop->first_line,
                               loop->last_line};
    return (lp_loop_place){lp_text(found.holder->function ?: loop->function),
                           lp_text(found.holder->file), found.statement->first_line,
                           found.statement->last_line};
}

lp_loop_cells lp_loop_cells_of(const lp_question *question, lp_code *code, const lp_loop *loop)
{
    lp_loop_place place = lp_place_loop(question, code, loop);
    g_autofree char *name =
        place.file.text
            ? g_strdup_printf("%s:%u-%u", place.file.text, place.first_line, place.last_line)
            : g_strdup_printf("0x%" PRIx64 "-0x%" PRIx64, loop->start, loop->last);

    return (lp_loop_cells){lp_text(name), place.function, lp_number(loop->depth),
                           lp_number(loop->vector_bits),
                           lp_text(loop->is_float ? "float" : "integer")};
}

lp_loop_cells lp_code_loop(const lp_question *question, lp_code *code, uint64_t offset)
{
    const lp_loop *loop = lp_code_loop_at(code, offset);
    if (!loop) {
        lp_cell empty = lp_text(NULL);
        return (lp_loop_cells){empty, lp_code_place(code, offset)->function, empty, empty, empty};
    }

    lp_loop_cells *cells = g_hash_table_lookup(code->loops, loop);
    if (!cells) {
        cells = g_new(lp_loop_cells, 1);
        *cells = lp_loop_cells_of(question, code, loop);
        g_hash_table_insert(code->loops, (void *)loop, cells);
    }
    return *cells;
}
