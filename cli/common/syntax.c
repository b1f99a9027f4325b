#include "cli/common/syntax.h"

char *lp_option_heading(const GOptionEntry *entry)
{
    const char letter[] = {'-', entry->short_name, ',', ' ', '\0'};
    return g_strconcat(entry->short_name ? letter : "", "--", entry->long_name,
                       entry->arg_description ? " " : NULL, entry->arg_description, NULL);
}
