#include "counters/pmu/cpu_id.h"

#include <stdio.h>

static char *parse_midr(const char *text)
{
    guint64 midr = 0;
    if (g_ascii_strncasecmp(text, "0x", 2) != 0 ||
        !g_ascii_string_to_unsigned(text + 2, 16, 0, G_MAXUINT32, &midr, NULL))
        return NULL;
    return g_strdup_printf("0x%08x", (unsigned)midr);
}

static char *parse_x86(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "-", -1);
    unsigned count = g_strv_length(parts);
    if (count != 3 && count != 4)
        return NULL;

    g_autoptr(GString) id = g_string_new(parts[0]);
    for (unsigned i = 1; i < count; i++) {
        gboolean is_family = i == 1;
        guint64 number = 0;
        if (!g_ascii_string_to_unsigned(parts[i], is_family ? 10 : 16, 0, 0xfff, &number, NULL))
            return NULL;
        g_string_append_printf(id, is_family ? "-%u" : "-%X", (unsigned)number);
    }
    return g_strdup(id->str);
}

char *lp_cpu_id_parse(const char *text)
{
    g_autofree char *bare = g_strstrip(g_strdup(text));
    return parse_midr(bare) ?: parse_x86(bare);
}

static char *read_midr(const char *root, unsigned cpu)
{
    g_autofree char *path =
        g_strdup_printf("%ssys/devices/system/cpu/cpu%u/regs/identification/midr_el1", root, cpu);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? parse_midr(g_strstrip(text)) : NULL;
}

/* The fields of the first CPU. All have the same model, and the kernel takes long over each. */
static GHashTable *read_first_cpu(const char *root)
{
    GHashTable *fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *path = g_strconcat(root, "proc/cpuinfo", NULL);
    FILE *file = fopen(path, "re");
    if (!file)
        return fields;

    g_autofree char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, file) > 1) {
        g_auto(GStrv) pair = g_strsplit(line, ":", 2);
        if (pair[0] && pair[1])
            g_hash_table_insert(fields, g_strdup(g_strstrip(pair[0])),
                                g_strdup(g_strstrip(pair[1])));
    }
    fclose(file);
    return fields;
}

static unsigned number_of(const char *text)
{
    return text ? (unsigned)g_ascii_strtoull(text, NULL, 10) : 0;
}

static char *read_x86(const char *root)
{
    g_autoptr(GHashTable) fields = read_first_cpu(root);
    const char *vendor = g_hash_table_lookup(fields, "vendor_id");
    const char *family = g_hash_table_lookup(fields, "cpu family");
    const char *model = g_hash_table_lookup(fields, "model");
    if (!vendor || !family || !model)
        return NULL;

    return g_strdup_printf("%s-%u-%X-%X", vendor, number_of(family), number_of(model),
                           number_of(g_hash_table_lookup(fields, "stepping")));
}

char *lp_cpu_id_read(const char *root, unsigned cpu)
{
    return read_midr(root, cpu) ?: read_x86(root);
}
