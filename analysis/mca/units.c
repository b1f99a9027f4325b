#include "analysis/mca/units.h"

#include "symbols/decode/operation.h"
#include "symbols/decode/words.h"

/* A port serves several purposes, so it is called after the work that takes most of its time. */
typedef enum { INTEGERS, VECTORS, FLOATS, SHUFFLES, BRANCHES, DIVISIONS, WORK_COUNT } work;

static const char *const work_words[WORK_COUNT] = {
    [INTEGERS] = "the integer units",      [VECTORS] = "the vector units",
    [FLOATS] = "the floating-point units", [SHUFFLES] = "the shuffle units",
    [BRANCHES] = "the branch units",       [DIVISIONS] = "the divider",
};

static work work_of(const lp_operation *operation)
{
    if (operation->kind == LP_OP_DIVIDE || operation->kind == LP_OP_SQUARE_ROOT)
        return DIVISIONS;
    if (operation->kind == LP_OP_BRANCH || operation->kind == LP_OP_JUMP)
        return BRANCHES;
    if (operation->kind == LP_OP_SHUFFLE)
        return SHUFFLES;
    if (operation->is_float)
        return FLOATS;
    return operation->vector_bits ? VECTORS : INTEGERS;
}

static const json_t *names_of_units(const json_t *report)
{
    return json_object_get(json_object_get(report, "TargetInfo"), "Resources");
}

/* What follows the CPU's prefix; NULL for a unit of another model. */
static const char *own_name(const json_t *report, const lp_mca_cpu *cpu, size_t unit)
{
    const char *name = json_string_value(json_array_get(names_of_units(report), unit));
    if (!name || !g_str_has_prefix(name, cpu->prefix))
        return NULL;
    return name + strlen(cpu->prefix);
}

gboolean lp_mca_has_units_of(const json_t *report, const lp_mca_cpu *cpu)
{
    size_t count = json_array_size(names_of_units(report));

    for (size_t unit = 0; unit < count; unit++)
        if (!own_name(report, cpu, unit))
            return FALSE;
    return count > 0;
}

/* A unit's cycles for each kind of work. */
typedef struct {
    double cycles[WORK_COUNT];
    double total;
} usage;

static const char *words_for(const char *name, const lp_mca_cpu *cpu, const usage *used)
{
    size_t length = strcspn(name, ".");
    if (lp_starts_with_one_of(name, length, cpu->load_units))
        return "the load units";
    if (lp_starts_with_one_of(name, length, cpu->store_units))
        return "the store units";

    work most = INTEGERS;
    for (work w = INTEGERS; w < WORK_COUNT; w++)
        if (used->cycles[w] > used->cycles[most])
            most = w;
    return work_words[most];
}

lp_mca_unit lp_mca_busiest_unit(const json_t *report, const json_t *region, const lp_mca_cpu *cpu,
                                const GArray *operations)
{
    const json_t *view = json_object_get(region, "ResourcePressureView");
    const json_t *entries = json_object_get(view, "ResourcePressureInfo");
    size_t instruction_count = json_array_size(json_object_get(region, "Instructions"));
    size_t unit_count = json_array_size(names_of_units(report)), busiest = 0;
    g_autofree usage *usages = g_new0(usage, unit_count);

    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        size_t instruction = json_integer_value(json_object_get(entry, "InstructionIndex"));
        size_t unit = json_integer_value(json_object_get(entry, "ResourceIndex"));
        double cycles = json_number_value(json_object_get(entry, "ResourceUsage"));

        /* The last entries have the sums. */
        if (instruction >= instruction_count || unit >= unit_count)
            continue;

        work w = work_of(&g_array_index(operations, lp_operation, instruction % operations->len));
        usages[unit].cycles[w] += cycles;
        usages[unit].total += cycles;
        if (usages[unit].total > usages[busiest].total)
            busiest = unit;
    }

    const usage *used = &usages[busiest];
    return (lp_mca_unit){used->total, words_for(own_name(report, cpu, busiest), cpu, used)};
}
