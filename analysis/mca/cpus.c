#include "analysis/mca/cpus.h"

#include "symbols/decode/operation.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANGES = 6 };

#define HASWELL_PORTS "Port2 Port3", "Port4 Port7"
#define ICE_LAKE_PORTS "Port2 Port3", "Port4 Port7 Port8 Port9"
#define GOLDEN_COVE_PORTS "Port02 Port03 Port11", "Port04 Port07 Port08 Port09"
#define ZEN_UNITS "AGU* LSU Load", "Store FPSt FP45"

#define SLOW_DIVISION LP_MCA_SLOW_INTEGER_DIVISION
#define ONE_WIDE_UNIT LP_MCA_ONE_WIDE_UNIT

/* Where LLVM 19 has no model yet, the prefix is the one that its habits suggest. */
static const lp_mca_cpu cpus[] = {
    {"sandybridge", "SB", "Port23", "Port4", EM_X86_64, 0},
    {"ivybridge", "SB", "Port23", "Port4", EM_X86_64, 0},
    {"haswell", "HW", HASWELL_PORTS, EM_X86_64, SLOW_DIVISION},
    {"broadwell", "BW", HASWELL_PORTS, EM_X86_64, SLOW_DIVISION},
    {"skylake", "SKL", HASWELL_PORTS, EM_X86_64, SLOW_DIVISION},
    {"skylake-avx512", "SKX", HASWELL_PORTS, EM_X86_64, SLOW_DIVISION},
    {"icelake-client", "ICX", ICE_LAKE_PORTS, EM_X86_64, SLOW_DIVISION},
    {"icelake-server", "ICX", ICE_LAKE_PORTS, EM_X86_64, SLOW_DIVISION | ONE_WIDE_UNIT},
    {"alderlake", "ADLP", GOLDEN_COVE_PORTS, EM_X86_64, 0},
    {"sapphirerapids", "SPR", GOLDEN_COVE_PORTS, EM_X86_64, ONE_WIDE_UNIT},
    {"graniterapids", "GNR", GOLDEN_COVE_PORTS, EM_X86_64, 0},
    {"znver1", "Zn", ZEN_UNITS, EM_X86_64, 0},
    {"znver2", "Zn2", ZEN_UNITS, EM_X86_64, 0},
    {"znver3", "Zn3", ZEN_UNITS, EM_X86_64, 0},
    {"znver4", "Zn4", ZEN_UNITS, EM_X86_64, 0},
    {"znver5", "Zn5", ZEN_UNITS, EM_X86_64, 0},
    {"cortex-a53", "A53Unit", "LdSt", "", EM_AARCH64, 0},
    {"cortex-a55", "CortexA55Unit", "Ld", "St", EM_AARCH64, 0},
    {"cortex-a57", "A57Unit", "L", "S", EM_AARCH64, 0},
    {"neoverse-n1", "N1Unit", "L*", "D", EM_AARCH64, 0},
    {"neoverse-n2", "N2Unit", "L*", "D", EM_AARCH64, 0},
    {"neoverse-n3", "N3Unit", "L*", "D", EM_AARCH64, 0},
    {"neoverse-v1", "V1Unit", "L*", "D", EM_AARCH64, 0},
    {"neoverse-v2", "V2Unit", "L*", "D", EM_AARCH64, 0},
    {"neoverse-v3", "V3Unit", "L*", "D", EM_AARCH64, 0},
    {"thunderx2t99", "THX2T99", "P4 P5", "", EM_AARCH64, 0},
    {"a64fx", "A64FXIP", "EAGA EAGB", "", EM_AARCH64, 0},
    {"tsv110", "TSV110Unit", "Ld*", "", EM_AARCH64, 0},
    {"ampere1", "Ampere1Unit", "L", "S", EM_AARCH64, 0},
    {"ampere1a", "Ampere1Unit", "L", "S", EM_AARCH64, 0},
    {"ampere1b", "Ampere1BUnit", "L", "S", EM_AARCH64, 0},
};

typedef struct {
    const char *name;
    const char *vendor; /* for Arm, the implementer */
    unsigned family;
    struct {
        unsigned first, last;
    } models[MOST_RANGES]; /* for Arm, parts */
} row;

#define INTEL "GenuineIntel"
#define AMD "AuthenticAMD"
#define ARM "0x41"
#define ONLY(model)                                                                                \
    {                                                                                              \
        model, model                                                                               \
    }

static const row rows[] = {
    {"sandybridge", INTEL, 6, {ONLY(0x2a), ONLY(0x2d)}},
    {"ivybridge", INTEL, 6, {ONLY(0x3a), ONLY(0x3e)}},
    {"haswell", INTEL, 6, {ONLY(0x3c), ONLY(0x3f), {0x45, 0x46}}},
    {"broadwell", INTEL, 6, {ONLY(0x3d), ONLY(0x47), ONLY(0x4f), ONLY(0x56)}},
    {"skylake", INTEL, 6, {ONLY(0x4e), ONLY(0x5e), ONLY(0x8e), ONLY(0x9e), {0xa5, 0xa6}}},
    {"skylake-avx512", INTEL, 6, {ONLY(0x55)}}, /* later steppings only add instructions */
    {"icelake-client", INTEL, 6, {{0x7d, 0x7e}, {0x8c, 0x8d}, ONLY(0xa7)}},
    {"icelake-server", INTEL, 6, {ONLY(0x6a), ONLY(0x6c)}},
    {"alderlake", INTEL, 6, {ONLY(0x97), ONLY(0x9a), ONLY(0xb7), ONLY(0xba), ONLY(0xbf)}},
    {"sapphirerapids", INTEL, 6, {ONLY(0x8f), ONLY(0xcf)}},
    {"graniterapids", INTEL, 6, {{0xad, 0xae}}},
    {"znver1", AMD, 0x17, {{0x00, 0x2f}}},
    {"znver2", AMD, 0x17, {{0x30, 0xaf}}},
    {"znver3", AMD, 0x19, {{0x00, 0x0f}, {0x20, 0x5f}}},
    {"znver4", AMD, 0x19, {{0x10, 0x1f}, {0x60, 0xaf}}},
    {"znver5", AMD, 0x1a, {{0x00, 0x4f}, {0x60, 0x7f}}},
    {"cortex-a53", ARM, 0, {ONLY(0xd03)}},
    {"cortex-a55", ARM, 0, {ONLY(0xd05)}},
    {"cortex-a57", ARM, 0, {ONLY(0xd07)}},
    {"neoverse-n1", ARM, 0, {ONLY(0xd0c)}},
    {"neoverse-n2", ARM, 0, {ONLY(0xd49)}},
    {"neoverse-n3", ARM, 0, {ONLY(0xd8e)}},
    {"neoverse-v1", ARM, 0, {ONLY(0xd40)}},
    {"neoverse-v2", ARM, 0, {ONLY(0xd4f)}},
    {"neoverse-v3", ARM, 0, {ONLY(0xd84)}},
    {"thunderx2t99", "0x43", 0, {ONLY(0x0af)}},
    {"a64fx", "0x46", 0, {ONLY(0x001)}},
    {"tsv110", "0x48", 0, {ONLY(0xd01)}},
    {"ampere1", "0xc0", 0, {ONLY(0xac3)}},
    {"ampere1a", "0xc0", 0, {ONLY(0xac4)}},
    {"ampere1b", "0xc0", 0, {ONLY(0xac5)}},
};

static const lp_mca_cpu *cpu_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++)
        if (g_str_equal(cpus[i].name, name))
            return &cpus[i];
    return NULL;
}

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
    const char *values[FIELD_COUNT];
    GStringChunk *texts; /* which has each once */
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

        const char *value =
            g_string_chunk_insert_const(found->texts, attribute(names, values, "value"));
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

    g_autoptr(GStringChunk) texts = g_string_chunk_new(64);
    identity found = {.texts = texts};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &found, NULL);
    g_markup_parse_context_parse(context, topology_xml, -1, NULL);
    if (found.is_mixed || !found.values[VENDOR] || !found.values[MODEL])
        return NULL;

    unsigned long family = found.values[FAMILY] ? strtoul(found.values[FAMILY], NULL, 0) : 0;
    unsigned long model = strtoul(found.values[MODEL], NULL, 0);

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (g_str_equal(rows[i].vendor, found.values[VENDOR]) && rows[i].family == family &&
            has_model(&rows[i], model))
            return cpu_named(rows[i].name);
    return NULL;
}

const lp_mca_cpu *lp_mca_model_for(const lp_mca_cpu *cpu, const GArray *operations)
{
    gboolean divides_integers = FALSE, has_wide_floats = FALSE;

    for (unsigned i = 0; i < operations->len; i++) {
        const lp_operation *operation = &g_array_index(operations, lp_operation, i);

        divides_integers |= operation->kind == LP_OP_DIVIDE && !operation->is_float;
        has_wide_floats |= operation->is_float && operation->vector_bits == 512;
    }

    /* At that width, Skylake's servers have the same ports as their successors. */
    if (has_wide_floats && cpu->faults & LP_MCA_ONE_WIDE_UNIT)
        cpu = cpu_named("skylake-avx512");
    if (divides_integers && cpu->faults & LP_MCA_SLOW_INTEGER_DIVISION)
        return NULL;
    return cpu;
}
