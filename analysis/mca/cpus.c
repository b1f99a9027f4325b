#include "analysis/mca/cpus.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANGES = 6 };

typedef struct {
    const char *vendor; /* for Arm, the implementer */
    unsigned family;
    struct {
        unsigned first, last;
    } models[MOST_RANGES]; /* for Arm, parts */
    lp_mca_cpu cpu;
} row;

#define INTEL "GenuineIntel"
#define AMD "AuthenticAMD"
#define ARM "0x41"
#define ONLY(model)                                                                                \
    {                                                                                              \
        model, model                                                                               \
    }

#define HASWELL_PORTS "Port2 Port3", "Port4 Port7"
#define ICE_LAKE_PORTS "Port2 Port3", "Port4 Port7 Port8 Port9"
#define GOLDEN_COVE_PORTS "Port02 Port03 Port11", "Port04 Port07 Port08 Port09"
#define ZEN_UNITS "AGU* LSU Load", "Store FPSt FP45"
#define NEOVERSE_UNITS "L*", "D"

/* Where LLVM 19 has no model yet, the prefix is the one that its habits suggest. */
static const row rows[] = {
    {INTEL, 6, {ONLY(0x2a), ONLY(0x2d)}, {"sandybridge", EM_X86_64, "SB", "Port23", "Port4"}},
    {INTEL, 6, {ONLY(0x3a), ONLY(0x3e)}, {"ivybridge", EM_X86_64, "SB", "Port23", "Port4"}},
    {INTEL, 6, {ONLY(0x3c), ONLY(0x3f), {0x45, 0x46}}, {"haswell", EM_X86_64, "HW", HASWELL_PORTS}},
    {INTEL,
     6,
     {ONLY(0x3d), ONLY(0x47), ONLY(0x4f), ONLY(0x56)},
     {"broadwell", EM_X86_64, "BW", HASWELL_PORTS}},
    {INTEL,
     6,
     {ONLY(0x4e), ONLY(0x5e), ONLY(0x8e), ONLY(0x9e), {0xa5, 0xa6}},
     {"skylake", EM_X86_64, "SKL", HASWELL_PORTS}},
    /* Cascade Lake and Cooper Lake are later steppings, which only add instructions. */
    {INTEL, 6, {ONLY(0x55)}, {"cooperlake", EM_X86_64, "SKX", HASWELL_PORTS}},
    {INTEL, 6, {ONLY(0x6a), ONLY(0x6c)}, {"icelake-server", EM_X86_64, "ICX", ICE_LAKE_PORTS}},
    {INTEL,
     6,
     {{0x7d, 0x7e}, {0x8c, 0x8d}, ONLY(0xa7)},
     {"icelake-client", EM_X86_64, "ICX", ICE_LAKE_PORTS}},
    {INTEL,
     6,
     {ONLY(0x97), ONLY(0x9a), ONLY(0xb7), ONLY(0xba), ONLY(0xbf)},
     {"alderlake", EM_X86_64, "ADLP", GOLDEN_COVE_PORTS}},
    {INTEL, 6, {ONLY(0x8f), ONLY(0xcf)}, {"sapphirerapids", EM_X86_64, "SPR", GOLDEN_COVE_PORTS}},
    {INTEL, 6, {{0xad, 0xae}}, {"graniterapids", EM_X86_64, "GNR", GOLDEN_COVE_PORTS}},

    {AMD, 0x17, {{0x00, 0x2f}}, {"znver1", EM_X86_64, "Zn", ZEN_UNITS}},
    {AMD, 0x17, {{0x30, 0xaf}}, {"znver2", EM_X86_64, "Zn2", ZEN_UNITS}},
    {AMD, 0x19, {{0x00, 0x0f}, {0x20, 0x5f}}, {"znver3", EM_X86_64, "Zn3", ZEN_UNITS}},
    {AMD, 0x19, {{0x10, 0x1f}, {0x60, 0xaf}}, {"znver4", EM_X86_64, "Zn4", ZEN_UNITS}},
    {AMD, 0x1a, {{0x00, 0x4f}, {0x60, 0x7f}}, {"znver5", EM_X86_64, "Zn5", ZEN_UNITS}},

    {ARM, 0, {ONLY(0xd03)}, {"cortex-a53", EM_AARCH64, "A53Unit", "LdSt", ""}},
    {ARM, 0, {ONLY(0xd05)}, {"cortex-a55", EM_AARCH64, "CortexA55Unit", "Ld", "St"}},
    {ARM, 0, {ONLY(0xd07)}, {"cortex-a57", EM_AARCH64, "A57Unit", "L", "S"}},
    {ARM, 0, {ONLY(0xd0c)}, {"neoverse-n1", EM_AARCH64, "N1Unit", NEOVERSE_UNITS}},
    {ARM, 0, {ONLY(0xd49)}, {"neoverse-n2", EM_AARCH64, "N2Unit", NEOVERSE_UNITS}},
    {ARM, 0, {ONLY(0xd8e)}, {"neoverse-n3", EM_AARCH64, "N3Unit", NEOVERSE_UNITS}},
    {ARM, 0, {ONLY(0xd40)}, {"neoverse-v1", EM_AARCH64, "V1Unit", NEOVERSE_UNITS}},
    {ARM, 0, {ONLY(0xd4f)}, {"neoverse-v2", EM_AARCH64, "V2Unit", NEOVERSE_UNITS}},
    {ARM, 0, {ONLY(0xd84)}, {"neoverse-v3", EM_AARCH64, "V3Unit", NEOVERSE_UNITS}},
    {"0x43", 0, {ONLY(0x0af)}, {"thunderx2t99", EM_AARCH64, "THX2T99", "P4 P5", ""}},
    {"0x46", 0, {ONLY(0x001)}, {"a64fx", EM_AARCH64, "A64FXIP", "EAGA EAGB", ""}},
    {"0x48", 0, {ONLY(0xd01)}, {"tsv110", EM_AARCH64, "TSV110Unit", "Ld*", ""}},
    {"0xc0", 0, {ONLY(0xac3)}, {"ampere1", EM_AARCH64, "Ampere1Unit", "L", "S"}},
    {"0xc0", 0, {ONLY(0xac4)}, {"ampere1a", EM_AARCH64, "Ampere1Unit", "L", "S"}},
    {"0xc0", 0, {ONLY(0xac5)}, {"ampere1b", EM_AARCH64, "Ampere1BUnit", "L", "S"}},
};

/* hwloc has these from /proc/cpuinfo or from cpuid. */
typedef enum { VENDOR, FAMILY, MODEL, FIELD_COUNT } field;

static const struct {
    const char *name;
    field field;
} infos[] = {
    {"CPUVendor", VENDOR},     {"CPUImplementer", VENDOR}, {"CPUFamilyNumber", FAMILY},
    {"CPUModelNumber", MODEL}, {"CPUPart", MODEL},
};

typedef struct {
    const char *values[FIELD_COUNT]; /* interned */
    gboolean is_mixed;
} identity;

static const char *attribute(const char **names, const char **values, const char *wanted)
{
    for (size_t i = 0; names[i]; i++)
        if (g_str_equal(names[i], wanted))
            return values[i];
    return "";
}

static void read_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *element,
                         const char **names, const char **values, void *data,
                         G_GNUC_UNUSED GError **error)
{
    identity *found = data;
    if (!g_str_equal(element, "info"))
        return;

    for (size_t i = 0; i < G_N_ELEMENTS(infos); i++) {
        if (!g_str_equal(attribute(names, values, "name"), infos[i].name))
            continue;

        const char *value = g_intern_string(attribute(names, values, "value"));
        const char **known = &found->values[infos[i].field];
        found->is_mixed |= *known && *known != value;
        *known = value;
    }
}

static gboolean has_model(const row *candidate, unsigned long model)
{
    for (unsigned i = 0; i < MOST_RANGES && candidate->models[i].last; i++)
        if (candidate->models[i].first <= model && model <= candidate->models[i].last)
            return TRUE;
    return FALSE;
}

const lp_mca_cpu *lp_mca_cpu_of(const char *topology_xml)
{
    static const GMarkupParser parser = {.start_element = read_element};

    identity found = {0};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &found, NULL);
    g_markup_parse_context_parse(context, topology_xml, -1, NULL);
    if (found.is_mixed || !found.values[VENDOR] || !found.values[MODEL])
        return NULL;

    unsigned long family = found.values[FAMILY] ? strtoul(found.values[FAMILY], NULL, 0) : 0;
    unsigned long model = strtoul(found.values[MODEL], NULL, 0);

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (g_str_equal(rows[i].vendor, found.values[VENDOR]) && rows[i].family == family &&
            has_model(&rows[i], model))
            return &rows[i].cpu;
    return NULL;
}
