#include "analysis/sources/loop_syntax.h"

#include "analysis/sources/source_mask.h"

#include <string.h>

#define NOWHERE G_MAXUINT

typedef enum {
    OTHER,
    OPEN_BRACE, /* also Fortran's DO */
    OPEN_BRACKET,
    CLOSE,
    SEMICOLON,
    FOR, /* also while, as the two have one form */
    DO,
    IF,
    SWITCH,
    ELSE,
} token_kind;

typedef struct {
    token_kind kind;
    gboolean begins_loop;
    lp_loop_statement place; /* as if it began a loop; without its last line */
    unsigned outer;          /* of one that opens: the index of that which was open before */
    unsigned end;            /* the index of what closes it, and later of its statement's last */
    unsigned label;          /* of the statement that ends a DO */
} token;

typedef struct {
    GArray *tokens;
    unsigned open;        /* the index of the innermost that is not closed */
    GArray *open_at_ifs;  /* `open` at each #if that has not ended */
    lp_loop_statement at; /* the current line, and the directives since the last token */
} scanner;

static token *token_at(const scanner *s, unsigned index)
{
    return &g_array_index(s->tokens, token, index);
}

static token *add_token(scanner *s, token_kind kind)
{
    unsigned index = s->tokens->len;
    token added = {.kind = kind, .place = s->at, .outer = s->open, .end = NOWHERE};

    if (!added.place.directive_line)
        added.place.directive_line = s->at.first_line;
    g_array_append_val(s->tokens, added);
    s->at = (lp_loop_statement){.first_line = s->at.first_line};

    if (kind == OPEN_BRACE || kind == OPEN_BRACKET) {
        s->open = index;
    } else if (kind == CLOSE && s->open != NOWHERE) {
        token_at(s, s->open)->end = index;
        s->open = token_at(s, s->open)->outer;
    }
    return token_at(s, index);
}

/* What follows "#pragma" or "!$". */
static void read_directive(scanner *s, const char *text)
{
    static const char *const sharing[] = {"for", "do", "loop", "taskloop", "distribute", NULL};
    g_autofree char *family = lp_next_word(&text);
    gboolean is_parallel = family && (g_str_equal(family, "omp") || g_str_equal(family, "acc"));

    if (!s->at.directive_line)
        s->at.directive_line = s->at.first_line;

    s->at.has_schedule |= strstr(text, "schedule") != NULL;

    g_autofree char *names = g_strndup(text, strcspn(text, "("));
    for (const char *rest = names; is_parallel;) {
        g_autofree char *word = lp_next_word(&rest);
        if (!word)
            return;

        if (g_str_has_prefix(word, "end")) {
            s->at = (lp_loop_statement){.first_line = s->at.first_line};
            return;
        }
        s->at.is_shared |= g_strv_contains(sharing, word);
    }
}

/* Each branch of an #if may open the same block in its own way. */
static void read_preprocessor_line(scanner *s, const char *line)
{
    const char *pragma = lp_after_directive(line, "pragma");
    unsigned depth = s->open_at_ifs->len;

    if (pragma)
        read_directive(s, pragma);
    else if (lp_after_directive(line, "if"))
        g_array_append_val(s->open_at_ifs, s->open);
    else if (depth && lp_after_directive(line, "el"))
        s->open = g_array_index(s->open_at_ifs, unsigned, depth - 1);
    else if (depth && lp_after_directive(line, "endif"))
        g_array_set_size(s->open_at_ifs, depth - 1);
}

static size_t word_length(const char *text)
{
    size_t length = 0;

    while (lp_is_word_byte(text[length]))
        length++;
    return length;
}

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == LP_IN_COMMENT)
        text++;
    return text;
}

static token_kind kind_of_c_token(const char *text, size_t length)
{
    static const struct {
        const char *text;
        token_kind kind;
    } kinds[] = {
        {"{", OPEN_BRACE},  {"(", OPEN_BRACKET}, {"}", CLOSE},   {")", CLOSE},
        {";", SEMICOLON},   {"for", FOR},        {"while", FOR}, {"do", DO},
        {"switch", SWITCH}, {"if", IF},          {"else", ELSE},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (*text == *kinds[i].text && length == strlen(kinds[i].text) &&
            strncmp(text, kinds[i].text, length) == 0)
            return kinds[i].kind;
    return OTHER;
}

static void read_c_line(scanner *s, const char *line)
{
    for (const char *at = skip_blanks(line); *at; at = skip_blanks(at)) {
        size_t length = MAX(word_length(at), 1);
        token_kind kind = kind_of_c_token(at, length);

        /* Neither a run of other tokens nor the `constexpr` of an `if` changes where things end. */
        token_kind before = s->tokens->len ? token_at(s, s->tokens->len - 1)->kind : SEMICOLON;
        gboolean is_filler = kind == OTHER && (before == OTHER || before == IF);
        if (!is_filler || s->at.directive_line)
            add_token(s, kind)->begins_loop = kind == FOR || kind == DO;
        at += length;
    }
}

static unsigned end_after(const scanner *s, unsigned index)
{
    return index < s->tokens->len - 1 ? token_at(s, index + 1)->end : NOWHERE;
}

static gboolean is_followed_by(const scanner *s, unsigned index, token_kind kind)
{
    return index < s->tokens->len - 1 && token_at(s, index + 1)->kind == kind;
}

/* The last token of the statement that would begin at one. It needs those of all later tokens.
 * `closer` is that of the next token, if that opens a bracket. */
static unsigned end_of_c_statement(const scanner *s, unsigned index, unsigned closer)
{
    const token *first = token_at(s, index);
    unsigned end;

    switch (first->kind) {
    case OPEN_BRACE:
        return first->end;
    case OPEN_BRACKET:
        return end_after(s, first->end);
    case SEMICOLON:
        return index;
    case CLOSE: /* a macro may stand for a statement with its semicolon */
        return index - 1;
    case FOR:
    case SWITCH:
        return end_after(s, closer);
    case IF:
        end = end_after(s, closer);
        return is_followed_by(s, end, ELSE) ? end_after(s, end) : end;
    case DO:
        end = end_after(s, index);
        if (!is_followed_by(s, end, FOR))
            return NOWHERE;
        token_at(s, end + 1)->begins_loop = FALSE;
        return end_after(s, end);
    default:
        return end_after(s, index);
    }
}

static void find_c_statement_ends(const scanner *s)
{
    unsigned next_closer = NOWHERE;

    for (unsigned i = s->tokens->len; i-- > 0;) {
        token *current = token_at(s, i);
        unsigned closer = current->kind == OPEN_BRACKET ? current->end : NOWHERE;

        current->end = end_of_c_statement(s, i, next_closer);
        next_closer = closer;
    }
}

/* Steps over the number, if there is one, and the blanks after it. */
static unsigned take_label(const char **text)
{
    char *rest = (char *)*text;
    unsigned label = g_ascii_isdigit(**text) ? g_ascii_strtoull(*text, &rest, 10) : 0;

    *text = skip_blanks(rest);
    return label;
}

/* What follows the DO of "do", "do i = 1, n", "do while (...)" or "do10i=1,n"; else NULL. */
static const char *after_do(const char *text)
{
    if (!g_str_has_prefix(text, "do"))
        return NULL;

    const char *rest = skip_blanks(text + 2);
    if (g_ascii_isdigit(text[2]))
        return text[word_length(text)] == '=' && strchr(text, ',') && !strchr(text, '(') ? rest
                                                                                         : NULL;
    if (lp_is_word_byte(text[2]))
        return NULL;
    return !*rest || *rest == '&' || lp_is_word_byte(*rest) ? rest : NULL;
}

static gboolean is_end_do(const char *text)
{
    if (!g_str_has_prefix(text, "end"))
        return FALSE;

    const char *rest = skip_blanks(text + 3);
    return g_str_has_prefix(rest, "do") && !lp_is_word_byte(rest[2]) && !strchr(rest, '=');
}

static void read_fortran_statement(scanner *s, const char *text)
{
    unsigned label = take_label(&text);
    const char *after_name = skip_blanks(text + word_length(text));
    if (after_name[0] == ':' && after_name[1] != ':')
        text = skip_blanks(after_name + 1);

    const char *control = after_do(text);
    gboolean ends_labelled = label && s->open != NOWHERE && token_at(s, s->open)->label == label;

    if (control) {
        token *added = add_token(s, OPEN_BRACE);
        added->begins_loop = TRUE;
        added->label = take_label(&control);
    } else if (ends_labelled) {
        while (s->open != NOWHERE && token_at(s, s->open)->label == label)
            add_token(s, CLOSE);
    } else if (*text) {
        add_token(s, is_end_do(text) ? CLOSE : OTHER);
    }
}

static void read_fortran_line(scanner *s, const char *line)
{
    const char *start = skip_blanks(line);
    gboolean is_fixed_directive = (*line == 'c' || *line == '*') && line[1] == '$';

    if (*start == '!' || is_fixed_directive) {
        read_directive(s, start + (start[1] == '$' ? 2 : 1));
        return;
    }
    if (*line == '*')
        return;

    g_auto(GStrv) statements = g_strsplit(line, ";", -1);
    for (char **statement = statements; *statement; statement++)
        read_fortran_statement(s, skip_blanks(*statement));
}

static void read_lines(scanner *s, const GPtrArray *masked, lp_syntax_kind syntax)
{
    gboolean continues_directive = FALSE;

    for (unsigned i = 0; i < masked->len; i++) {
        const char *line = masked->pdata[i];
        gboolean is_directive = continues_directive || lp_after_directive(line, "");
        s->at.first_line = i + 1;

        if (continues_directive)
            s->at.has_schedule |= strstr(line, "schedule") != NULL;
        else if (is_directive)
            read_preprocessor_line(s, line);
        else if (syntax == LP_C_SYNTAX)
            read_c_line(s, line);
        else
            read_fortran_line(s, line);
        continues_directive = is_directive && g_str_has_suffix(line, "\\");
    }
}

/* The headers of C++'s library have no ending. */
static lp_syntax_kind syntax_of(const char *file)
{
    static const char *const of_c[] = {"",    ".c",   ".cc",  ".cpp", ".cxx", ".c++", ".cu",  ".h",
                                       ".hh", ".hpp", ".hxx", ".tcc", ".tpp", ".ipp", ".inl", NULL};
    static const char *const of_fixed_form[] = {".f", ".for", ".ftn", ".fpp", ".f77", NULL};
    static const char *const of_free_form[] = {".f90", ".f95", ".f03", ".f08", ".f18", NULL};
    g_autofree char *base = g_path_get_basename(file);
    g_autofree char *ending = g_ascii_strdown(strrchr(base, '.') ?: "", -1);

    if (g_strv_contains(of_c, ending))
        return LP_C_SYNTAX;
    if (g_strv_contains(of_fixed_form, ending))
        return LP_FIXED_FORTRAN;
    return g_strv_contains(of_free_form, ending) ? LP_FREE_FORTRAN : LP_NO_SYNTAX;
}

static GPtrArray *masked_lines(const GPtrArray *lines, lp_syntax_kind syntax)
{
    GString *text = g_string_new(NULL);

    for (unsigned i = 0; i < lines->len; i++)
        g_string_append_c(g_string_append(text, lines->pdata[i]), '\n');

    g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
    return lp_mask_source(bytes, syntax);
}

GArray *lp_find_loop_statements(const char *file, const GPtrArray *lines)
{
    GArray *statements = g_array_new(FALSE, FALSE, sizeof(lp_loop_statement));
    lp_syntax_kind syntax = syntax_of(file);
    if (syntax == LP_NO_SYNTAX)
        return statements;

    g_autoptr(GPtrArray) masked = masked_lines(lines, syntax);
    g_autoptr(GArray) tokens = g_array_new(FALSE, FALSE, sizeof(token));
    g_autoptr(GArray) open_at_ifs = g_array_new(FALSE, FALSE, sizeof(unsigned));
    scanner s = {.tokens = tokens, .open = NOWHERE, .open_at_ifs = open_at_ifs};

    read_lines(&s, masked, syntax);
    if (syntax == LP_C_SYNTAX)
        find_c_statement_ends(&s);

    for (unsigned i = 0; i < tokens->len; i++) {
        const token *first = token_at(&s, i);
        if (!first->begins_loop || first->end == NOWHERE)
            continue;

        lp_loop_statement found = first->place;
        found.last_line = token_at(&s, first->end)->place.first_line;
        g_array_append_val(statements, found);
    }
    return statements;
}
