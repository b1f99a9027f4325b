#include "plots/base/text.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>

unsigned lp_table_width(FILE *out)
{
    enum { LEAST_WIDTH = 60 };
    struct winsize size = {0};
    if (ioctl(fileno(out), TIOCGWINSZ, &size) < 0 || size.ws_col == 0)
        return LP_TABLE_WIDTH;
    return CLAMP(size.ws_col, LEAST_WIDTH, LP_TABLE_WIDTH);
}

static unsigned character_width(const char *at)
{
    if ((unsigned char)*at < 0x80)
        return 1;
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

unsigned lp_text_width(const char *text)
{
    g_autofree char *repaired =
        g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    unsigned width = 0;
    for (const char *at = repaired ? repaired : text; *at; at = g_utf8_next_char(at))
        width += character_width(at);
    return width;
}

char *lp_disarm(char *text)
{
    for (guchar *at = (guchar *)text; *at; at++)
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* U+0080 to U+009F */
            at[0] = at[1] = ' ';
        else if (g_ascii_iscntrl(*at) && *at != '\n' && *at != '\t')
            *at = ' ';
    return text;
}

char *lp_wrap_to(const char *text, unsigned columns)
{
    size_t indent = strspn(text, " "), used = 0;
    g_autoptr(GString) lines = g_string_new(NULL);
    for (const char *at = text; *at;) {
        size_t gap = strspn(at, " "), length = strcspn(at + gap, " \n");
        g_autofree char *word = g_strndup(at + gap, length);
        unsigned width = lp_text_width(word);
        at += gap + length;
        if (length > 0) {
            if (used > 0 && used + gap + width > columns) {
                g_string_append_c(lines, '\n');
                used = 0;
                gap = indent;
            }
            g_string_append_printf(lines, "%*s%s", (int)gap, "", word);
            used += gap + width;
        }
        if (*at == '\n' && *++at) {
            g_string_append_c(lines, '\n');
            used = 0;
        }
    }
    return lp_disarm(g_strconcat(lines->str, "\n", NULL));
}

char *lp_wrap(const char *text)
{
    return lp_wrap_to(text, LP_SCREEN_WIDTH);
}

/* In one piece, so that ranks which share an unbuffered stderr do not mix their words. */
void lp_print_wrapped(FILE *out, const char *text)
{
    g_autofree char *lines = lp_wrap(text);
    fputs(lines, out);
}

void lp_append_fixed(GString *text, double number, int decimals)
{
    char format[sizeof "%.-2147483648f"], digits[DBL_MAX_10_EXP + DBL_DIG + 8];
    g_snprintf(format, sizeof format, "%%.%df", CLAMP(decimals, 0, DBL_DIG));
    g_ascii_formatd(digits, sizeof digits, format, number);
    gboolean negative_zero = digits[0] == '-' && digits[strspn(digits, "-0.")] == '\0';
    g_string_append(text, digits + negative_zero);
}

char *lp_shorten(const char *text, unsigned width)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    if (lp_text_width(valid) <= width)
        return g_steal_pointer(&valid);
    char *end = valid;
    for (unsigned used = 0; (used += character_width(end)) < width;)
        end = g_utf8_next_char(end);
    *end = '\0';
    return g_strconcat(valid, width > 0 ? "…" : "", NULL);
}

char *lp_shorten_middle(const char *text, unsigned width)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if (lp_text_width(valid) <= width)
        return g_steal_pointer(&valid);

    const char *tail = valid + strlen(valid);
    while (lp_text_width(g_utf8_prev_char(tail)) <= 2 * width / 3)
        tail = g_utf8_prev_char(tail);
    g_autofree char *head = lp_shorten(valid, width - lp_text_width(tail));
    return g_strconcat(head, tail, NULL);
}
