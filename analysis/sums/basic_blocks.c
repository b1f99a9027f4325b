#include "analysis/sums/basic_blocks.h"

#include "analysis/model/loops.h"

typedef struct {
    const lp_profile *profile;
    const lp_part *part;
    GHashTable *codes; /* by the part's module ID */
} modules;

static lp_code *code_of(const modules *m, uint64_t id)
{
    return lp_codes_of_id(m->profile->codes, m->part->records, id, m->codes);
}

/* The function of a site, and its instruction if one starts there. */
static const lp_routine *decode(const modules *m, const lp_sample *at,
                                const lp_instruction **instruction, GError **error)
{
    lp_binary *binary = code_of(m, at->module)->binary;
    uint64_t address = 0;
    const lp_routine *routine = binary && lp_binary_address(binary, at->offset, &address)
                                    ? lp_binary_routine(binary, address, error)
                                    : NULL;
    *instruction = routine ? lp_routine_at(routine, address) : NULL;
    return routine;
}

gboolean lp_decode_sites(const lp_profile *profile, const lp_part *part, const lp_sums *sums,
                         GError **error)
{
    g_autoptr(GHashTable) codes = g_hash_table_new(NULL, NULL);
    const modules m = {profile, part, codes};
    for (unsigned i = 0; i < lp_distinct_count(sums->sites); i++) {
        const lp_sample *at = lp_distinct_at(sums->sites, i);
        lp_code_expect(code_of(&m, at->module), at->offset);
    }
    g_autoptr(GError) failure = NULL;
    const lp_instruction *instruction;
    for (unsigned i = 0; !failure && i < lp_distinct_count(sums->sites); i++)
        decode(&m, lp_distinct_at(sums->sites, i), &instruction, &failure);
    if (failure)
        g_set_error_literal(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED, failure->message);
    return !failure;
}

static gboolean is_pooled(const lp_profile_event *event, const lp_profile_event *instructions)
{
    return instructions && event->source == LP_SAMPLED &&
           (event == instructions || g_strcmp0(event->twin_of, instructions->column) == 0);
}

gboolean lp_profile_pools(const lp_profile *profile)
{
    const lp_profile_event *instructions = lp_profile_role(profile, "instructions");
    return is_pooled(instructions, instructions);
}

/* One of `n` whole parts of a whole number. */
static double whole_share(double total, unsigned n, unsigned index)
{
    return floor(total / n) + (index < fmod(total, n));
}

/* `turn` moves the remainders on, or with many threads they would pile up on first instructions. */
static void spread(const modules *m, lp_sums *sums, unsigned event, const lp_site_sum *pool,
                   unsigned turn)
{
    const lp_instruction *first = NULL;
    const lp_routine *routine = decode(m, &pool->at, &first, NULL);
    if (!first)
        return;
    unsigned n = 1;
    while (first->block + n < routine->count && first[n].block == first->block)
        n++;
    const lp_tally *all = pool->tallies;
    for (unsigned i = 0; i < n; i++) {
        lp_sample at = pool->at;
        at.offset += first[i].address - first->address;
        unsigned index = (i + turn) % n;
        lp_site_sum *sum = lp_distinct_add(sums->sites, &at);
        lp_tally_join(&sum->tallies[event],
                      &(lp_tally){.samples = whole_share(all->samples, n, index),
                                  .weight = whole_share(all->weight, n, index),
                                  .squares = all->squares / n,
                                  .unscaled = all->unscaled / n,
                                  .peak = all->peak});
    }
}

static void pool_event(const modules *m, lp_sums *sums, unsigned event)
{
    g_autoptr(lp_distinct) pools = lp_distinct_new(sizeof(lp_site_sum) + sizeof(lp_tally));
    for (unsigned i = 0; i < lp_distinct_count(sums->sites); i++) {
        lp_site_sum *sum = lp_distinct_at(sums->sites, i);
        if (sum->tallies[event].samples == 0)
            continue;
        const lp_instruction *instruction;
        const lp_routine *routine = decode(m, &sum->at, &instruction, NULL);
        if (!instruction)
            continue;
        lp_sample start = sum->at;
        start.offset -= instruction->address - routine->instructions[instruction->block].address;
        lp_site_sum *pool = lp_distinct_add(pools, &start);
        lp_tally_join(pool->tallies, &sum->tallies[event]);
        sum->tallies[event] = (lp_tally){0};
    }
    for (unsigned i = 0; i < lp_distinct_count(pools); i++)
        spread(m, sums, event, lp_distinct_at(pools, i), i);
}

void lp_pool_blocks(const lp_profile *profile, const lp_part *part, lp_sums *sums)
{
    g_autoptr(GHashTable) codes = g_hash_table_new(NULL, NULL);
    const lp_profile_event *instructions = lp_profile_role(profile, "instructions");
    for (unsigned i = 0; i < profile->events->len; i++)
        if (is_pooled(profile->events->pdata[i], instructions))
            pool_event(&(modules){profile, part, codes}, sums, i);
}
