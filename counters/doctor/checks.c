#include "counters/doctor/checks.h"

#include <math.h>

static void free_check(void *data)
{
    lp_check *check = data;
    g_free(check->name);
    g_free(check->finding);
    g_free(check->fix);
    g_free(check->subject);
    g_free(check);
}

GPtrArray *lp_checks_new(void)
{
    return g_ptr_array_new_with_free_func(free_check);
}

lp_check *lp_checks_add(GPtrArray *checks, const char *name, lp_check_status status,
                        const char *fix, const char *finding, ...)
{
    lp_check *check = g_new(lp_check, 1);
    *check = (lp_check){g_strdup(name), status, .expected = NAN, .measured = NAN,
                        .skid_instructions = NAN};
    check->fix = status >= LP_CHECK_WARNING ? g_strdup(fix) : NULL;
    va_list arguments;
    va_start(arguments, finding);
    check->finding = g_strdup_vprintf(finding, arguments);
    va_end(arguments);
    g_ptr_array_add(checks, check);
    return check;
}

void lp_check_set_verdict(lp_check *check, const char *subject, lp_trust_use use, lp_trust trust)
{
    check->subject = g_strdup(subject);
    check->use = use;
    check->trust = trust;
}

const char *lp_trust_use_name(lp_trust_use use)
{
    static const char *const names[] = {
        [LP_FOR_COUNTING] = "counting", [LP_FOR_SAMPLING] = "sampling", [LP_FOR_LINES] = "lines"};
    return names[use];
}

void lp_checks_hide_paths(GPtrArray *checks)
{
    /* Up to the last slash of the sentence, since a folder's name may have spaces. Byte 0x9c ends
     * the opening quote of GLib's messages. */
    g_autoptr(GRegex) folders = g_regex_new(
        "(?<![^\\s'\"(\\x9c])(?!/(usr/)?(s?bin|lib|lib64)/|/proc/|/sys/|/etc/)[~.]*/.*/",
        G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    for (unsigned i = 0; i < checks->len; i++) {
        lp_check *check = checks->pdata[i];
        g_autofree char *whole = check->finding;
        check->finding = g_regex_replace_literal(folders, whole, -1, 0, ".../", 0, NULL);
    }
}

gboolean lp_checks_failed(const GPtrArray *checks)
{
    for (unsigned i = 0; i < checks->len; i++)
        if (((const lp_check *)checks->pdata[i])->status == LP_CHECK_FAILED)
            return TRUE;
    return FALSE;
}
