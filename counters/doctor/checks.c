#include "counters/doctor/checks.h"

#include <math.h>

static void free_check(void *data)
{
    lp_check *check = data;
    g_free(check->name);
    g_free(check->finding);
    g_free(check->fix);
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
    *check = (lp_check){g_strdup(name), status, .expected = NAN, .measured = NAN};
    check->fix = status >= LP_CHECK_WARNING ? g_strdup(fix) : NULL;
    va_list arguments;
    va_start(arguments, finding);
    check->finding = g_strdup_vprintf(finding, arguments);
    va_end(arguments);
    g_ptr_array_add(checks, check);
    return check;
}

gboolean lp_checks_failed(const GPtrArray *checks)
{
    for (unsigned i = 0; i < checks->len; i++)
        if (((const lp_check *)checks->pdata[i])->status == LP_CHECK_FAILED)
            return TRUE;
    return FALSE;
}
