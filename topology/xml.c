#include "topology/xml.h"

#include "topology/error.h"

#include <errno.h>
#include <hwloc.h>
#include <stdio.h>

#define REFUSE(error, ...) g_set_error(error, LP_TOPOLOGY_ERROR, 0, __VA_ARGS__)

static const char *attribute(const char **names, const char **values, const char *name)
{
    for (; *names; names++, values++)
        if (g_str_equal(*names, name))
            return *values;
    return NULL;
}

static void check_root(const char *element, const char *version, GError **error)
{
    if (!g_str_equal(element, "topology"))
        REFUSE(error, "it is not hwloc's XML; write one with 'lstopo FILE.xml'");
    else if (version && g_ascii_strtoull(version, NULL, 10) > HWLOC_VERSION_MAJOR)
        REFUSE(error,
               "its XML version %.8s is newer than hwloc " HWLOC_VERSION
               " reads; write it with the lstopo of hwloc %d",
               version, HWLOC_VERSION_MAJOR);
}

static const char *missing_attribute(const char **names, const char **values)
{
    static const char *const pairs[][2] = {{"cpuset", "complete_cpuset"},
                                           {"nodeset", "complete_nodeset"}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (attribute(names, values, pairs[i][0]) && !attribute(names, values, pairs[i][1]))
            return pairs[i][1];
    const char *type = attribute(names, values, "type");
    if (!type)
        return "type";
    gboolean numbered = g_str_equal(type, "PU") || g_str_equal(type, "NUMANode");
    return numbered && !attribute(names, values, "os_index") ? "os_index" : NULL;
}

static void check_element(GMarkupParseContext *context, const char *element, const char **names,
                          const char **values, G_GNUC_UNUSED void *data, GError **error)
{
    if (!g_markup_parse_context_get_element_stack(context)->next) {
        check_root(element, attribute(names, values, "version"), error);
    } else if (g_str_equal(element, "object") && missing_attribute(names, values)) {
        int line = 0;
        g_markup_parse_context_get_position(context, &line, NULL);
        REFUSE(error, "the XML is damaged: the object on line %d has no %s", line,
               missing_attribute(names, values));
    }
}

static gboolean check(const char *text, GError **error)
{
    static const GMarkupParser parser = {.start_element = check_element};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, NULL, NULL);
    if (g_markup_parse_context_parse(context, text, -1, error) &&
        g_markup_parse_context_end_parse(context, error))
        return TRUE;
    if (error && (*error)->domain == G_MARKUP_ERROR)
        g_prefix_error(error, "it is damaged, or not XML: ");
    return FALSE;
}

/* The path may be a pipe, so its size shows only by reading. */
static char *read_text(const char *path, GError **error)
{
    const size_t most = (size_t)LP_XML_MAX_MIB << 20;
    FILE *file = fopen(path, "re");
    g_autofree char *bytes = g_malloc(most + 1);
    size_t length = file ? fread(bytes, 1, most + 1, file) : 0;
    int code = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (code)
        REFUSE(error, "%s", g_strerror(code));
    else if (length > most)
        REFUSE(error, "it is larger than %d MiB", LP_XML_MAX_MIB);
    return code || length > most ? NULL : g_utf8_make_valid(bytes, (gssize)length);
}

char *lp_topology_read_xml(const char *path, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    g_autofree char *text = read_text(path, error);
    if (!text)
        return NULL;
    char *start = text + (g_str_has_prefix(text, byte_order_mark) ? strlen(byte_order_mark) : 0);
    g_autoptr(GRegex) line_end = g_regex_new("\r\n?", G_REGEX_RAW, 0, NULL);
    g_autofree char *plain =
        g_regex_replace_literal(line_end, g_strchug(start), -1, 0, "\n", 0, NULL);
    return check(plain, error) ? g_steal_pointer(&plain) : NULL;
}
