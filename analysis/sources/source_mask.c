#include "analysis/sources/source_mask.h"

enum { LONGEST_RAW_DELIMITER = 16 };

gboolean lp_is_word_byte(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

char *lp_next_word(const char **at)
{
    while (**at) {
        const char *start = *at;
        gboolean is_number = g_ascii_isdigit(*start);
        while (lp_is_word_byte(**at) || (is_number && **at == '.'))
            ++*at;

        if (*at == start)
            ++*at;
        else if (!is_number)
            return g_strndup(start, *at - start);
    }
    return NULL;
}

const char *lp_after_directive(const char *line, const char *name)
{
    line += strspn(line, " \t");
    if (*line != '#')
        return NULL;

    line += 1 + strspn(line + 1, " \t");
    return g_str_has_prefix(line, name) ? line + strlen(name) : NULL;
}

/* With LF as the end of every line, as compilers have it, and no byte that masks use. */
static char *plain_copy(GBytes *source)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(source, &size);
    GString *text = g_string_sized_new(size);
    for (size_t i = 0; i < size; i++) {
        char c = bytes[i];
        if (c == '\r' && i + 1 < size && bytes[i + 1] == '\n')
            continue;
        if (c == '\r' || c == '\n')
            g_string_append_c(text, '\n');
        else if ((unsigned char)c < ' ')
            g_string_append_c(text, ' ');
        else
            g_string_append_c(text, c);
    }
    return g_string_free(text, FALSE);
}

/* Returns `end`. */
static char *mask(char *start, char *end, char with)
{
    for (char *at = start; at < end; at++)
        if (*at != '\n')
            *at = with;
    return end;
}

/* The end of what `closer` closes, or of the text. */
static char *end_after(char *from, const char *closer)
{
    char *found = strstr(from, closer);
    return found ? found + strlen(closer) : from + strlen(from);
}

/* One that is not closed, as in an #error, ends with its line. */
static char *end_of_literal(char *start, gboolean has_escapes)
{
    char *at = start + 1;
    for (; *at && *at != '\n' && *at != *start; at++)
        if (has_escapes && *at == '\\' && at[1])
            at++;
    return *at == *start ? at + 1 : at;
}

static char *end_of_c_literal(const char *text, char *start)
{
    if (*start == '"' && start > text && start[-1] == 'R') {
        size_t length = strcspn(start + 1, "( )\\\n");
        g_autofree char *closer = g_strdup_printf(")%.*s\"", (int)length, start + 1);
        if (length <= LONGEST_RAW_DELIMITER && start[1 + length] == '(')
            return end_after(start + 1 + length, closer);
    }
    return end_of_literal(start, TRUE);
}

static char *end_of_number(char *at)
{
    while (lp_is_word_byte(*at) || *at == '.' || (*at == '\'' && g_ascii_isalnum(at[1])))
        at++;
    return at;
}

static void mask_c(char *text)
{
    for (char *at = text; *at;) {
        if (at[0] == '/' && at[1] == '*')
            at = mask(at, end_after(at + 2, "*/"), LP_IN_COMMENT);
        else if (at[0] == '/' && at[1] == '/')
            at = mask(at, strchrnul(at, '\n'), LP_IN_COMMENT);
        else if (*at == '"' || *at == '\'')
            at = mask(at, end_of_c_literal(text, at), LP_IN_LITERAL);
        else if (g_ascii_isdigit(*at) && (at == text || !lp_is_word_byte(at[-1])))
            at = end_of_number(at);
        else
            at++;
    }
}

/* After the comment's sign: "$omp", "dir$", "@cuf" and their like. */
static gboolean is_sentinel(const char *rest)
{
    return *rest == '@' || rest[strspn(rest, "abcdefghijklmnopqrstuvwxyz")] == '$';
}

/* Options can make a file of fixed form's name free, where a statement may begin with a "c". */
static gboolean is_fixed_comment(const char *line)
{
    char next = line[*line ? 1 + strspn(line + 1, " ") : 0];
    return *line == 'c' && !lp_is_word_byte(line[1]) && (!next || !strchr("=(%,&)+/:", next));
}

static void mask_fortran_line(char *line, gboolean is_fixed)
{
    enum { CONTINUATION_COLUMN = 5 };
    char *end = line + strlen(line);
    for (char *at = line; at < end; at++)
        *at = g_ascii_tolower(*at);

    if (is_fixed && is_fixed_comment(line)) {
        mask(line, end, LP_IN_COMMENT);
        return;
    }

    for (char *at = line; *at;) {
        gboolean may_continue =
            at - line == CONTINUATION_COLUMN && strspn(line, " ") == CONTINUATION_COLUMN;
        if (*at == '!' && !is_sentinel(at + 1) && !(is_fixed && may_continue))
            at = mask(at, end, LP_IN_COMMENT);
        else if (*at == '"' || *at == '\'')
            at = mask(at, end_of_literal(at, FALSE), LP_IN_LITERAL);
        else
            at++;
    }
}

GPtrArray *lp_mask_source(GBytes *source, lp_syntax_kind syntax)
{
    g_autofree char *text = plain_copy(source);
    if (syntax == LP_C_SYNTAX)
        mask_c(text);

    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (char *rest = text; rest && *rest;) {
        char *line = strsep(&rest, "\n");
        if (syntax == LP_FREE_FORTRAN || syntax == LP_FIXED_FORTRAN)
            mask_fortran_line(line, syntax == LP_FIXED_FORTRAN);
        g_ptr_array_add(lines, g_strdup(line));
    }
    return lines;
}

gboolean lp_source_redirects_lines(GBytes *text, const char *path)
{
    g_autofree char *base = path ? g_path_get_basename(path) : NULL;
    g_autoptr(GPtrArray) lines = lp_mask_source(text, LP_NO_SYNTAX);
    for (unsigned i = 0; i < lines->len; i++) {
        const char *rest = lp_after_directive(lines->pdata[i], "line ");
        const char *marker = lp_after_directive(lines->pdata[i], "");
        if (base ? rest && strstr(rest, base) : rest || (marker && g_ascii_isdigit(*marker)))
            return TRUE;
    }
    return FALSE;
}
