#include "counters/pmu/preset.h"

#include <papi.h>

/* Never shut down again: PAPI_shutdown would terminate libpfm4 too. */
static gboolean start_papi(void)
{
    return PAPI_is_initialized() || PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT;
}

/* N0 + N1 + ..., or N0 - N1 - ... */
static char *chain(unsigned count, char sign)
{
    GString *postfix = g_string_new("N0|");
    for (unsigned i = 1; i < count; i++)
        g_string_append_printf(postfix, "N%u|%c|", i, sign);
    return g_string_free(postfix, FALSE);
}

static char *postfix_of(const PAPI_event_info_t *info)
{
    if (g_str_equal(info->derived, "DERIVED_ADD"))
        return chain(info->count, '+');
    if (g_str_equal(info->derived, "DERIVED_SUB"))
        return chain(info->count, '-');
    return *info->postfix ? g_strdup(info->postfix) : NULL;
}

lp_preset *lp_preset_resolve(const char *name, GError **error)
{
    int code = 0;
    PAPI_event_info_t info = {0};
    if (!start_papi()) {
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT, "PAPI does not start here");
        return NULL;
    }
    if (PAPI_event_name_to_code(name, &code) != PAPI_OK) {
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE, "PAPI has no such preset");
        return NULL;
    }
    if (PAPI_get_event_info(code, &info) != PAPI_OK || info.count == 0) {
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                    "PAPI does not define it for this CPU");
        return NULL;
    }
    g_autoptr(lp_preset) preset = g_new0(lp_preset, 1);
    preset->natives = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < info.count; i++)
        g_ptr_array_add(preset->natives, g_strdup(info.name[i]));
    preset->postfix = postfix_of(&info);
    if (!preset->postfix && info.count > 1) {
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                    "on this CPU it is %s, which is not a sum of counts", info.derived);
        return NULL;
    }
    return g_steal_pointer(&preset);
}

void lp_preset_free(lp_preset *preset)
{
    g_ptr_array_unref(preset->natives);
    g_free(preset->postfix);
    g_free(preset);
}

char *lp_preset_formula(const char *postfix, const GPtrArray *terms)
{
    g_autoptr(GPtrArray) stack = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) tokens = g_strsplit(postfix, "|", -1);
    for (char **token = tokens; *token; token++) {
        guint64 term = 0;
        if (g_ascii_isdigit(**token)) {
            g_ptr_array_add(stack, g_strdup(*token));
        } else if (**token == 'N' && terms->len &&
                   g_ascii_string_to_unsigned(*token + 1, 10, 0, terms->len - 1, &term, NULL)) {
            g_ptr_array_add(stack, g_strdup(terms->pdata[term]));
        } else if (**token && strchr("+-*/", **token) && stack->len >= 2) {
            char **operands = (char **)stack->pdata + stack->len - 2;
            char *joined = g_strdup_printf("(%s %c %s)", operands[0], **token, operands[1]);
            g_ptr_array_set_size(stack, (int)stack->len - 2);
            g_ptr_array_add(stack, joined);
        } else if (**token) {
            return NULL;
        }
    }
    return stack->len == 1 ? g_strdup(stack->pdata[0]) : NULL;
}

void lp_preset_add_names(GPtrArray *names)
{
    int code = PAPI_PRESET_MASK;
    if (!start_papi() || PAPI_enum_event(&code, PAPI_ENUM_FIRST) != PAPI_OK)
        return;
    do {
        char name[PAPI_MAX_STR_LEN];
        if (PAPI_event_code_to_name(code, name) == PAPI_OK)
            g_ptr_array_add(names, g_strdup(name));
    } while (PAPI_enum_event(&code, PAPI_ENUM_EVENTS) == PAPI_OK);
}
