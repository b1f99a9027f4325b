#include "machine.h"

#include <dlfcn.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
static const struct {
    const char *name;
    design design;
    unsigned width, counters;
} designs[] = {
    {"haswell", HASWELL, 4, 8},
    {"broadwell", BROADWELL, 4, 8},
    {"skylake", SKYLAKE, 4, 8},
    {"ice-lake", ICE_LAKE, 5, 8},
    {"golden-cove", GOLDEN_COVE, 6, 8},
    {"gracemont", GRACEMONT, 5, 6},
    {"crestmont", CRESTMONT, 6, 8},
    {"zen2", ZEN2, 6, 6},
    {"zen3", ZEN3, 6, 6},
    {"zen4", ZEN4, 6, 6},
    {"zen5", ZEN5, 8, 6},
    {"n1", N1, 5, 6},
    {"v1", V1, 8, 6},
    {"early-n2", EARLY_N2, 5, 6},
    {"n2", N2, 5, 6},
    {"v2", V2, 8, 6},
    {"a64fx", A64FX, 4, 8},
};
/* clang-format on */

static core cores[2];
static unsigned core_count;

bool has_trait(const char *word)
{
    const char *traits = getenv("REHEARSAL_TRAITS");
    return traits && strstr(traits, word);
}

static void add_core(const char *text, uint32_t type)
{
    size_t length = strcspn(text, "@");
    int cpu = text[length] ? (int)strtol(text + length + 1, NULL, 10) : -1;

    for (size_t i = 0; i < LENGTH(designs); i++) {
        if (strncmp(designs[i].name, text, length) != 0)
            continue;

        /* Up to Skylake, a core's two threads divide its counters. */
        unsigned counters = designs[i].counters;
        if (designs[i].design & UP_TO_SKYLAKE && has_trait("smt"))
            counters /= 2;

        cores[core_count++] = (core){designs[i].design, designs[i].width, counters, type, cpu};
        return;
    }
    abort();
}

__attribute__((constructor)) static void read_cores(void)
{
    const char *list = getenv("REHEARSAL_CORES");
    if (!list)
        return;

    add_core(list, PERF_TYPE_RAW);
    const char *comma = strchr(list, ',');
    if (comma)
        add_core(comma + 1, SMALL_CORES_TYPE);
}

bool is_hybrid(void)
{
    return core_count > 1;
}

const core *core_of_type(uint32_t type)
{
    if (type == ARM_TYPE && cores[0].design & ARM)
        return &cores[0];

    for (unsigned i = 0; i < core_count; i++)
        if (cores[i].type == type)
            return &cores[i];
    return NULL;
}

void log_line(const char *format, ...)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/log", getenv("REHEARSAL_ROOT"));
    FILE *file = fopen(path, "ae");
    if (!file)
        return;

    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fputc('\n', file);
    fclose(file);
}

void *hidden_function(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}
