/* Only what no unedited source can show counts as evidence. A macro can define any name, and a
 * separate preprocessor, as under distcc or for Fortran, moves every column that follows one. Which
 * words are macros is unknown, but keywords and the names in the debug information are none. So a
 * line is relied on as far as it is `plain`: made of such words. */
#include "analysis/sources/source_fit.h"

#include "analysis/sources/source_mask.h"

/* Without those that programs commonly define as macros: inline, restrict, bool and their like. */
static const char c_keywords[] =
    "auto break case catch char class const constexpr continue default delete do double else enum "
    "float for goto if int long new nullptr operator return short signed size_t sizeof static std "
    "struct switch template this throw try typedef typename union unsigned using void while";
static const char fortran_keywords[] =
    "abs allocate and call case character close contains continue cos cycle deallocate dimension "
    "do double elemental else elseif end enddo endif eq exit exp function ge gt if implicit in "
    "inout integer intent le log logical lt max min mod module ne none not or out precision print "
    "procedure program pure read real recursive result return select sin size sqrt stop "
    "subroutine sum then use where while write";

static const char no_code[] = {' ', LP_IN_COMMENT, '\0'};

typedef struct {
    const lp_source_facts *facts;
    lp_dialect dialect;
    lp_syntax_kind syntax;
    GPtrArray *lines;  /* masked */
    GHashTable *plain; /* the set of words that are no macros */
    GPtrArray *unmasked;
    gboolean has_tabs, has_directives;
} judge;

static gboolean is_fortran(const judge *j)
{
    return j->syntax == LP_FREE_FORTRAN || j->syntax == LP_FIXED_FORTRAN;
}

static gboolean is_known_compiler(const judge *j)
{
    return j->dialect == LP_C_DIALECT || j->dialect == LP_GFORTRAN_DIALECT;
}

/* Where a unit mixes languages, a ".h" or ".inc" may be of either. */
static lp_dialect dialect_of(const lp_source_facts *facts, const char *extension)
{
    if (facts->dialect != LP_LINKED_GCC_DIALECT)
        return facts->dialect;
    if (g_str_has_prefix(extension, ".f"))
        return LP_GFORTRAN_DIALECT;

    static const char *const of_c[] = {".c", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", NULL};
    return g_strv_contains(of_c, extension) ? LP_C_DIALECT : LP_ANY_DIALECT;
}

static lp_syntax_kind syntax_of(lp_dialect dialect, const char *extension)
{
    static const char *const fixed[] = {".f", ".for", ".ftn", ".fpp", ".f77", NULL};
    if (dialect == LP_ANY_DIALECT)
        return LP_NO_SYNTAX;
    if (dialect == LP_C_DIALECT)
        return LP_C_SYNTAX;
    return g_strv_contains(fixed, extension) ? LP_FIXED_FORTRAN : LP_FREE_FORTRAN;
}

static const lp_landmark *landmark_at(const judge *j, unsigned index)
{
    return &g_array_index(j->facts->landmarks, lp_landmark, index);
}

/* Empty beyond the end. */
static const char *line_of(const judge *j, const lp_landmark *landmark)
{
    return landmark->line <= j->lines->len ? j->lines->pdata[landmark->line - 1] : "";
}

/* The word by which the source declares it, without a template's arguments. NULL for a row, and
 * for a name that the compiler may have made up. */
static char *word_of(const judge *j, const lp_landmark *landmark)
{
    static const char *const made_up[] = {"operator", "main", "argc", "argv", NULL};
    const char *rest = landmark->name;
    if (!rest || !g_ascii_isalpha(*rest))
        return NULL;

    g_autofree char *word = lp_next_word(&rest);
    if (*rest && *rest != '<')
        return NULL;
    if (!is_fortran(j))
        return g_str_equal(word, "operator") ? NULL : g_steal_pointer(&word);
    if (g_strv_contains(made_up, word) || g_str_equal(word, "MAIN__"))
        return NULL;
    return g_ascii_strdown(word, -1);
}

static GHashTable *find_plain_words(const judge *j)
{
    GHashTable *plain = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *keywords = is_fortran(j) ? fortran_keywords : c_keywords;
    for (char *word; (word = lp_next_word(&keywords));)
        g_hash_table_add(plain, word);

    for (unsigned i = 0; i < j->facts->landmarks->len; i++) {
        char *word = word_of(j, landmark_at(j, i));
        if (word)
            g_hash_table_add(plain, word);
    }

    for (unsigned i = 0; i < j->lines->len; i++) {
        const char *rest = lp_after_directive(j->lines->pdata[i], "define ");
        g_autofree char *macro = rest ? lp_next_word(&rest) : NULL;
        if (macro)
            g_hash_table_remove(plain, macro);
    }
    return plain;
}

static gboolean is_empty(const char *rest)
{
    return !rest[strspn(rest, no_code)];
}

/* The index of the first word that may be a macro; SIZE_MAX if there is none. */
static size_t first_unknown(const judge *j, const char *line)
{
    if (lp_after_directive(line, ""))
        return 0;

    for (const char *at = line;;) {
        g_autofree char *word = lp_next_word(&at);
        if (!word)
            return SIZE_MAX;
        if (!g_hash_table_contains(j->plain, word))
            return at - line - strlen(word);
    }
}

/* Of the bytes of C that keep their columns. A preprocessor also closes up gaps and joins lines. */
static size_t plain_length(const judge *j, const char *line)
{
    size_t length = first_unknown(j, line);
    for (size_t i = strspn(line, " "); i < length && !is_empty(line + i); i++)
        if (line[i] == LP_IN_COMMENT || line[i] == '\\' || (line[i] == ' ' && line[i + 1] == ' '))
            return i;
    return length;
}

/* Clang gives the last letter of a "= default". */
static gboolean starts_token(const char *line, size_t index)
{
    if (index >= strlen(line) || strchr(no_code, line[index]))
        return FALSE;
    return index == 0 || !lp_is_word_byte(line[index - 1]) || !lp_is_word_byte(line[index]) ||
           !lp_is_word_byte(line[index + 1]);
}

/* gfortran gives the place up to which it had read: the end of a token, of the line with its
 * comment, or of the width that it pads lines to. */
static gboolean ends_token(const char *line, size_t index)
{
    enum { LEAST_PADDED_WIDTH = 72 };
    if (index >= strlen(line))
        return index + 1 >= LEAST_PADDED_WIDTH;
    return index + 1 >= strspn(line, " ");
}

static gboolean has_checked_column(const judge *j, const lp_landmark *landmark)
{
    /* Only Clang counts a byte order mark. In fixed form, gfortran widens tabs. */
    gboolean has_mark = g_str_has_prefix(line_of(j, landmark), "\xef\xbb\xbf");
    gboolean is_widened = j->syntax == LP_FIXED_FORTRAN && j->has_tabs;
    return landmark->column && is_known_compiler(j) && !has_mark && !is_widened;
}

static gboolean column_fits(const judge *j, const lp_landmark *landmark)
{
    const char *line = line_of(j, landmark);
    size_t index = landmark->column - 1;
    return is_fortran(j) ? ends_token(line, index) : starts_token(line, index);
}

/* In fixed form, by a sign in column 6. */
static gboolean continues_previous(const char *line)
{
    enum { SIGN_INDEX = 5 };
    return strspn(line, " ") == SIGN_INDEX && line[SIGN_INDEX];
}

static gboolean is_continued_by_sign(const judge *j, const lp_landmark *landmark)
{
    if (continues_previous(line_of(j, landmark)))
        return TRUE;

    for (unsigned i = landmark->line; i < j->lines->len; i++) {
        const char *line = j->lines->pdata[i];
        gboolean is_comment = is_empty(line) || (*line != ' ' && !g_ascii_isdigit(*line));
        if (!is_comment)
            return continues_previous(line);
    }
    return FALSE;
}

/* Whether the line holds only a part of a Fortran statement. */
static gboolean is_continued(const judge *j, const lp_landmark *landmark)
{
    if (j->syntax == LP_FIXED_FORTRAN && is_continued_by_sign(j, landmark))
        return TRUE;

    unsigned before = landmark->line - 1;
    while (before > 0 && is_empty(j->lines->pdata[before - 1]))
        before--;
    return strchr(line_of(j, landmark), '&') ||
           (before > 0 && strchr(j->lines->pdata[before - 1], '&'));
}

static gboolean mixes_cases(const char *line)
{
    return strpbrk(line, G_CSET_a_2_z) && strpbrk(line, G_CSET_A_2_Z);
}

/* A build system may have run the preprocessor by itself, so directives and capitals count too. */
static gboolean may_hold_fortran_macro(const judge *j, const lp_landmark *landmark)
{
    if (first_unknown(j, line_of(j, landmark)) == SIZE_MAX)
        return FALSE;
    return !j->facts->lacks_preprocessor || j->has_directives ||
           mixes_cases(j->unmasked->pdata[landmark->line - 1]);
}

static gboolean misses_column(const judge *j, const lp_landmark *landmark)
{
    if (!has_checked_column(j, landmark) || column_fits(j, landmark))
        return FALSE;

    const char *line = line_of(j, landmark);
    if (is_fortran(j))
        return !landmark->name && !may_hold_fortran_macro(j, landmark) &&
               !is_continued(j, landmark);
    /* GCC's preprocessor moves a system header's macro one column to the left. */
    return (size_t)landmark->column + 1 <= plain_length(j, line);
}

/* What follows the word's first place in the line; or NULL. */
static const char *after_word(const char *line, const char *word)
{
    for (const char *at = line; (at = strstr(at, word)); at++)
        if ((at == line || !lp_is_word_byte(at[-1])) && !lp_is_word_byte(at[strlen(word)]))
            return at + strlen(word);
    return NULL;
}

static gboolean occurs(const judge *j, const char *word)
{
    for (unsigned i = 0; i < j->lines->len; i++)
        if (after_word(j->lines->pdata[i], word))
            return TRUE;
    return FALSE;
}

static gboolean misses_name(const judge *j, const lp_landmark *landmark, const char *word)
{
    const char *line = line_of(j, landmark);
    if (!word || after_word(line, word) || first_unknown(j, line) != SIZE_MAX)
        return FALSE;

    /* Fortran's names stand anywhere in a statement, which may have several lines. */
    if (is_fortran(j))
        return landmark->is_function && !is_continued(j, landmark) && j->syntax == LP_FREE_FORTRAN;

    /* GCC makes up variables for a coroutine, and does not mark them as such. */
    return !strchr(line, '\\') && (landmark->is_function || occurs(j, word));
}

static gboolean stands_at(const char *line, size_t index, const char *word)
{
    return index < strlen(line) && starts_token(line, index) &&
           g_str_has_prefix(line + index, word) && line[index + strlen(word)] == '(';
}

/* In a line that is not plain: no macro stands in the function's column, but it does nearby. */
static gboolean has_moved(const judge *j, const lp_landmark *landmark, const char *word)
{
    enum { NEARBY_LINES = 200 };
    const char *line = line_of(j, landmark);
    if (!word || !landmark->is_function || is_fortran(j) || !has_checked_column(j, landmark) ||
        after_word(line, word))
        return FALSE;

    size_t index = landmark->column - 1;
    if (starts_token(line, index) && lp_is_word_byte(line[index]))
        return FALSE;

    unsigned end = MIN(landmark->line + NEARBY_LINES, j->lines->len);
    for (unsigned i = landmark->line - MIN(landmark->line, NEARBY_LINES); i < end; i++)
        if (stands_at(j->lines->pdata[i], index, word))
            return TRUE;
    return FALSE;
}

static char *misfit_of(const judge *j, const lp_landmark *landmark)
{
    g_autofree char *word = j->syntax == LP_NO_SYNTAX ? NULL : word_of(j, landmark);
    if (landmark->line > j->lines->len)
        return g_strdup_printf("it has no line %u", landmark->line);
    if (is_empty(line_of(j, landmark)))
        return g_strdup_printf("line %u has no code", landmark->line);
    if (misses_name(j, landmark, word) || has_moved(j, landmark, word))
        return g_strdup_printf("line %u does not declare %s", landmark->line, word);
    if (misses_column(j, landmark))
        return g_strdup_printf("the code of line %u has moved", landmark->line);
    return NULL;
}

/* The first landmark that is contradicted. Less is known of other compilers' habits, so for them
 * it takes several lines. */
static char *find_misfit(const judge *j)
{
    enum { LEAST_LINES_OF_OTHERS = 3 };
    g_autoptr(GHashTable) missed = g_hash_table_new(NULL, NULL);
    g_autofree char *first = NULL;
    unsigned first_line = G_MAXUINT;

    for (unsigned i = 0; i < j->facts->landmarks->len; i++) {
        const lp_landmark *landmark = landmark_at(j, i);
        g_autofree char *misfit = misfit_of(j, landmark);
        if (!misfit)
            continue;
        g_hash_table_add(missed, GUINT_TO_POINTER(landmark->line));
        if (landmark->line < first_line) {
            first_line = landmark->line;
            g_free(first);
            first = g_steal_pointer(&misfit);
        }
    }

    gboolean is_enough = is_known_compiler(j) || g_hash_table_size(missed) >= LEAST_LINES_OF_OTHERS;
    return is_enough ? g_steal_pointer(&first) : NULL;
}

/* The function that a line would begin, if it is one of the set; or NULL. */
static const char *begun_in(const char *line, GHashTable *functions)
{
    for (const char *at = line;;) {
        g_autofree char *word = lp_next_word(&at);
        void *known = NULL;
        if (!word)
            return NULL;
        if (at[strspn(at, " ")] == '(' &&
            g_hash_table_lookup_extended(functions, word, &known, NULL))
            return known;
    }
}

/* Functions of one shape can change places without contradicting any other landmark. */
static char *find_swap(const judge *j)
{
    g_autoptr(GHashTable) displaced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < j->facts->landmarks->len; i++) {
        const lp_landmark *landmark = landmark_at(j, i);
        g_autofree char *word = landmark->is_function ? word_of(j, landmark) : NULL;
        if (word && !after_word(line_of(j, landmark), word))
            g_hash_table_insert(displaced, g_steal_pointer(&word), (void *)landmark);
    }

    GHashTableIter each;
    g_hash_table_iter_init(&each, displaced);
    for (void *word, *landmark; g_hash_table_iter_next(&each, &word, &landmark);) {
        const char *other = begun_in(line_of(j, landmark), displaced);
        if (other && begun_in(line_of(j, g_hash_table_lookup(displaced, other)), displaced))
            return g_strdup_printf("%s has changed places with another function", (char *)word);
    }
    return NULL;
}

/* In another text altogether every word may pass for a macro, but then nothing else fits either. */
static gboolean is_other_text(const judge *j)
{
    unsigned names = 0, columns = 0, missed_columns = 0;
    for (unsigned i = 0; i < j->facts->landmarks->len; i++) {
        const lp_landmark *landmark = landmark_at(j, i);
        g_autofree char *word = word_of(j, landmark);
        if (word && after_word(line_of(j, landmark), word))
            return FALSE;

        names += word && landmark->is_function;
        if (has_checked_column(j, landmark)) {
            columns++;
            missed_columns += !column_fits(j, landmark);
        }
    }
    return names > 0 && 2 * missed_columns > columns;
}

char *lp_source_misfit(GBytes *text, const char *path, const lp_source_facts *facts)
{
    if (!facts->landmarks)
        return NULL;

    const char *dot = strrchr(path, '.');
    g_autofree char *extension = g_ascii_strdown(dot ? dot : "", -1);
    judge j = {.facts = facts, .dialect = dialect_of(facts, extension)};
    j.syntax = syntax_of(j.dialect, extension);

    g_autoptr(GPtrArray) lines = lp_mask_source(text, j.syntax);
    j.lines = lines;
    g_autoptr(GHashTable) plain = find_plain_words(&j);
    j.plain = plain;

    g_autoptr(GPtrArray) unmasked = lp_mask_source(text, LP_NO_SYNTAX);
    j.unmasked = unmasked;
    for (unsigned i = 0; i < lines->len; i++)
        j.has_directives |= lp_after_directive(lines->pdata[i], "") != NULL;

    size_t size = 0;
    const char *bytes = g_bytes_get_data(text, &size);
    j.has_tabs = size && memchr(bytes, '\t', size);

    char *misfit = find_misfit(&j);
    if (misfit || j.syntax == LP_NO_SYNTAX)
        return misfit;
    return is_other_text(&j) ? g_strdup("none of its functions is where it was") : find_swap(&j);
}
