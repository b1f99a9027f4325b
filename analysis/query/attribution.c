#include "analysis/query/attribution.h"

static gboolean is_system_header(const char *file)
{
    return file && (strstr(file, "/usr/include/") || strstr(file, "/include/c++/"));
}

static lp_site at_frame(lp_site site, const lp_frame *frame)
{
    site.code = frame->code;
    site.offset = frame->offset;
    site.inline_depth = 0;
    site.stack = frame->caller;
    return site;
}

/* Such as std::vector's, or the wrappers of _FORTIFY_SOURCE. */
static lp_site outside_headers(const lp_site site)
{
    for (lp_site at = site;;) {
        const lp_spot *spot = lp_site_place(&at);
        if (!is_system_header(spot->file.text))
            return at;
        if (spot->is_inlined)
            at.inline_depth++;
        else if (at.stack && at.stack->code)
            at = at_frame(at, at.stack);
        else
            return at;
    }
}

lp_site lp_charged_site(lp_site site, lp_needs needs)
{
    if (site.kind == LP_SITE_CALLEE && site.stack && site.stack->code) {
        if (needs & LP_NEEDS_LOOP)
            return at_frame(site, site.stack);
        site.shown_caller = site.stack;
        return site;
    }
    if (site.stack && site.stack->mpi_entry)
        site = at_frame(site, site.stack->mpi_entry);
    if (site.stack && site.stack->code && lp_is_mpi_code(site.code, site.offset))
        site.shown_caller = site.stack;
    return site.kind == LP_SITE_PROBE && !site.shown_caller ? outside_headers(site) : site;
}

/* As far as the inlining goes: a template that the compiler has kept apart stays a function. */
static lp_site outside_library_headers(lp_site site)
{
    while (lp_site_place(&site)->in_library_header && lp_site_place(&site)->is_inlined)
        site.inline_depth++;
    return site;
}

static lp_site at_runtime_entry(lp_site site)
{
    lp_site entry = site;
    while (entry.stack && entry.stack->code && entry.stack->code->is_runtime)
        entry = at_frame(entry, entry.stack);

    /* Start-up and exit have no caller in the program, and neither has a truncated stack. */
    if (entry.stack && entry.stack->code) {
        site = entry;
        site.shown_caller = entry.stack;
    }
    while (lp_site_place(&site)->is_inlined)
        site.inline_depth++;
    site.hides_source = TRUE;
    return site;
}

lp_site lp_own_caller(lp_site site)
{
    if (!site.code->is_runtime)
        return outside_library_headers(site);

    site.stack = NULL;
    return at_runtime_entry(site);
}

lp_site lp_own_site(lp_site site, lp_needs needs)
{
    site = lp_charged_site(site, needs);

    if (!site.shown_caller && site.code->is_runtime)
        site = at_runtime_entry(site);
    else if (!site.shown_caller)
        return outside_library_headers(site);

    if (site.shown_caller) {
        lp_site call = outside_library_headers(at_frame(site, site.shown_caller));
        site.caller_inline_depth = call.inline_depth;
    }
    return site;
}

lp_cell lp_charged_place_name(lp_code *code, uint64_t offset)
{
    lp_site site = outside_headers((lp_site){.code = code, .offset = offset});
    const lp_spot *spot = lp_site_place(&site);
    g_autofree char *base =
        g_path_get_basename(spot->file.text ? spot->file.text : code->path.text);
    g_autofree char *text = spot->file.text && !isnan(spot->line.number)
                                ? g_strdup_printf("%s:%.0f", base, spot->line.number)
                                : g_strdup_printf("%s in %s", spot->function.text, base);
    return lp_text(text);
}
