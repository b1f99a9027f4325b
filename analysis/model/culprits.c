#include "analysis/model/culprits.h"

#include <linux/perf_event.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Events of all vendors have only their names in common. The first row with a word that is part of
 * the name counts. */
static const struct {
    lp_blame rule;
    const char *const *words;
} rules[] = {
    {LP_BLAME_PREVIOUS, WORDS("cycle", "stall", "slots", "frontend", "icache", "l1i", "itlb",
                              "i_tlb", "instruction_cache", "ic_", "_icm", "_ica", "tlb_im")},
    {LP_BLAME_BRANCH, WORDS("branch", "br_", "brn")},
    {LP_BLAME_MEMORY, WORDS("cache", "tlb", "l1", "l2", "l3", "llc", "mem", "load", "store", "dc_",
                            "fills", "offcore", "ocr.", "ocr:", "ld_", "sr_ins", "lst_ins")},
};

static lp_blame rule_of(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name ? name : "", -1);

    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        for (const char *const *word = rules[i].words; *word; word++)
            if (strstr(lower, *word))
                return rules[i].rule;
    return LP_BLAME_PREVIOUS;
}

gboolean lp_event_skids(const lp_part *part, const lp_event_record *event, lp_blame *rule)
{
    const lp_encoding_record *encoding =
        lp_records_find(part->records, LP_ENCODING, &(lp_encoding_record){.event = event->id});
    gboolean is_hardware = encoding && encoding->type != PERF_TYPE_SOFTWARE &&
                           encoding->type != PERF_TYPE_TRACEPOINT &&
                           encoding->type != PERF_TYPE_BREAKPOINT;
    gboolean is_clock = lp_unit_named(event->unit) == LP_UNIT_NS;

    /* The kernel lets a timer be opened as precise, which changes nothing. */
    if (event->source != LP_SAMPLED || !(is_clock || (is_hardware && !encoding->precise)))
        return FALSE;

    *rule = is_clock ? LP_BLAME_PREVIOUS : rule_of(event->name);
    return TRUE;
}

static gboolean address_of(const lp_code *code, uint64_t offset, uint64_t *address)
{
    return code->binary && lp_binary_address(code->binary, offset, address);
}

static lp_culprit find_culprit(lp_code *code, uint64_t offset, lp_blame rule, GError **error)
{
    lp_culprit culprit = {LP_CULPRIT_UNKNOWN, offset};
    uint64_t address = 0;
    if (!address_of(code, offset, &address))
        return culprit;

    const lp_routine *routine = lp_binary_routine(code->binary, address, error);
    const lp_instruction *sampled = routine ? lp_routine_at(routine, address) : NULL;
    if (!sampled)
        return culprit;

    const lp_instruction *found = lp_find_culprit(routine, sampled, rule);
    if (!found && lp_code_starts_function(code, offset))
        culprit.kind = LP_CULPRIT_CALLER;
    else if (!found || lp_binary_offset(code->binary, found->address, &culprit.offset))
        culprit.kind = LP_CULPRIT_FOUND;
    return culprit;
}

lp_decoding *lp_code_decoding(lp_code *code, uint64_t offset)
{
    lp_decoding *known = g_hash_table_lookup(code->decodings, GSIZE_TO_POINTER(offset));
    if (!known) {
        uint64_t address = 0;
        known = g_new0(lp_decoding, 1);
        known->starts_function =
            address_of(code, offset, &address) && lp_binary_starts_function(code->binary, address);
        g_hash_table_insert(code->decodings, GSIZE_TO_POINTER(offset), known);
    }
    return known;
}

lp_culprit lp_code_culprit(lp_code *code, uint64_t offset, lp_blame rule, GError **error)
{
    lp_culprit *all = lp_code_decoding(code, offset)->culprits;

    /* A failure is asked again, so that every table can say why. */
    if (all[rule].kind == LP_CULPRIT_UNKNOWN)
        all[rule] = find_culprit(code, offset, rule, error && !*error ? error : NULL);
    return all[rule];
}

gboolean lp_code_starts_function(lp_code *code, uint64_t offset)
{
    return lp_code_decoding(code, offset)->starts_function;
}

uint64_t lp_code_instruction_start(lp_code *code, uint64_t offset)
{
    enum { LONGEST_BYTES = 15 };
    uint64_t address = 0;
    if (!address_of(code, offset, &address))
        return offset;

    const lp_routine *routine = lp_binary_routine(code->binary, address, NULL);
    for (unsigned back = 0; routine && back < LONGEST_BYTES; back++)
        if (lp_routine_at(routine, address - back))
            return offset - back;
    return offset;
}
