#include "analysis/sums/skid.h"

#include "analysis/model/culprits.h"
#include "analysis/model/loops.h"
#include "analysis/sums/prefetch.h"
#include "base/search.h"

typedef struct {
    unsigned event; /* its index in the profile */
    lp_blame rule;
} skidding_event;

typedef struct {
    const lp_profile *profile;
    const lp_part *part;
    GHashTable *codes;    /* by the part's module ID */
    const GArray *frames; /* NULL if the caller of a function's first instruction is not known */
    gboolean within_functions, by_instruction; /* how fine the question is */
    lp_skid *skid;
} corrector;

/* Nodes of different kinds may differ in which events are precise. */
static GArray *list_skidding_events(const lp_profile *profile, const lp_part *part)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(skidding_event));
    const GPtrArray *records = lp_records_all(part->records, LP_EVENT);

    for (unsigned i = 0; i < records->len; i++) {
        const lp_event_record *record = records->pdata[i];
        const lp_profile_event *event = lp_profile_column(profile, lp_text(record->column).text);
        skidding_event found = {0};
        if (!event || event->missing || !lp_event_skids(part, record, &found.rule))
            continue;

        found.event = event->index;
        g_array_append_val(events, found);
    }
    return events;
}

gboolean lp_part_skids(const lp_part *part)
{
    const GPtrArray *records = lp_records_all(part->records, LP_EVENT);

    for (unsigned i = 0; i < records->len; i++) {
        const lp_event_record *record = records->pdata[i];
        lp_blame rule;
        if (lp_part_measures(part, record) && lp_event_skids(part, record, &rule))
            return TRUE;
    }
    return FALSE;
}

static lp_code *code_of(const corrector *c, uint64_t module)
{
    return lp_codes_of_id(c->profile->codes, c->part->records, module, c->codes);
}

static gboolean is_before(const void *frame, uint64_t id)
{
    return ((const lp_frame_record *)frame)->id < id;
}

/* The call that led to a site, if it is known and lies in a binary. */
static const lp_frame_record *caller_of(const corrector *c, const lp_sample *at)
{
    if (!c->frames)
        return NULL;

    unsigned index = LP_ARRAY_COUNT_BEFORE(c->frames, lp_frame_record, is_before, at->stack);
    if (index == c->frames->len)
        return NULL;
    const lp_frame_record *frame = &g_array_index(c->frames, lp_frame_record, index);
    return frame->id == at->stack && code_of(c, frame->module)->binary ? frame : NULL;
}

static gboolean may_move(const corrector *c, const lp_sample *at)
{
    if (at->event != LP_SITE_SAMPLED || !code_of(c, at->module)->binary)
        return FALSE;
    return c->within_functions || lp_code_starts_function(code_of(c, at->module), at->offset);
}

/* So that one objdump decodes all that is needed of a binary. */
static void expect_sites(const corrector *c, const lp_distinct *sites, gboolean only_callers)
{
    for (unsigned i = 0; i < lp_distinct_count(sites); i++) {
        const lp_sample *at = lp_distinct_at(sites, i);
        if (!may_move(c, at))
            continue;

        if (!only_callers)
            lp_code_expect(code_of(c, at->module), at->offset);

        const lp_frame_record *caller = c->by_instruction ? caller_of(c, at) : NULL;
        if (caller && lp_code_starts_function(code_of(c, at->module), at->offset))
            lp_code_expect(code_of(c, caller->module), caller->offset);
    }
}

static lp_sample culprit_site(const corrector *c, lp_sample at, lp_blame rule, double samples)
{
    lp_culprit culprit = lp_code_culprit(code_of(c, at.module), at.offset, rule, &c->skid->cause);
    if (culprit.kind == LP_CULPRIT_UNKNOWN)
        c->skid->undecoded += samples;
    if (culprit.kind == LP_CULPRIT_FOUND)
        at.offset = culprit.offset;

    const lp_frame_record *caller = culprit.kind == LP_CULPRIT_CALLER ? caller_of(c, &at) : NULL;
    if (caller) {
        at.module = caller->module;
        at.offset = caller->offset;
        at.stack = caller->caller;
        if (c->by_instruction)
            at.offset = lp_code_instruction_start(code_of(c, at.module), at.offset);
    }
    return at;
}

static gboolean has_samples(const lp_tally *tallies, unsigned events)
{
    for (unsigned i = 0; i < events; i++)
        if (tallies[i].samples)
            return TRUE;
    return FALSE;
}

/* Empties those tallies of the site that skid. */
static void move_site(const corrector *c, const GArray *events, lp_site_sum *from, lp_distinct *to)
{
    gboolean moves = may_move(c, &from->at);

    for (unsigned i = 0; i < events->len; i++) {
        skidding_event event = g_array_index(events, skidding_event, i);
        lp_tally *tally = &from->tallies[event.event];
        c->skid->samples += tally->samples;
        if (!moves || !tally->samples)
            continue;

        lp_sample at = culprit_site(c, from->at, event.rule, tally->samples);
        lp_site_sum *sum = lp_distinct_add(to, &at);
        lp_tally_join(&sum->tallies[event.event], tally);
        *tally = (lp_tally){0};
    }
}

void lp_correct_skid(const lp_profile *profile, const lp_part *part, lp_needs needs,
                     gboolean works_ahead, lp_sums *sums, lp_skid *skid)
{
    /* At a function's first instruction, frame pointers lead to the caller's caller. */
    gboolean knows_callers = g_strcmp0(part->run->unwinding, "dwarf") == 0;
    g_autoptr(GHashTable) codes = g_hash_table_new(NULL, NULL);
    const corrector c = {.profile = profile,
                         .part = part,
                         .codes = codes,
                         .frames = knows_callers ? sums->frames : NULL,
                         .within_functions = (needs & (LP_NEEDS_PLACE | LP_NEEDS_BLOCK)) != 0,
                         .by_instruction = (needs & (LP_NEEDS_LOOP | LP_NEEDS_BLOCK)) != 0,
                         .skid = skid};
    g_autoptr(GArray) events = list_skidding_events(profile, part);
    if (events->len == 0 || !(c.within_functions || c.frames))
        return;

    expect_sites(&c, sums->sites, works_ahead);
    if (works_ahead)
        lp_decode_ahead(profile, part, sums, g_array_index(events, skidding_event, 0).rule);

    /* Into a new set, or a site that has lost all its samples would be a row of zeros. */
    unsigned width = profile->events->len;
    g_autoptr(lp_distinct) sampled = sums->sites;
    sums->sites = lp_distinct_new_like(sampled);
    for (unsigned i = 0; i < lp_distinct_count(sampled); i++) {
        lp_site_sum *from = lp_distinct_at(sampled, i);
        move_site(&c, events, from, sums->sites);
        if (!has_samples(from->tallies, width))
            continue;

        lp_site_sum *rest = lp_distinct_add(sums->sites, &from->at);
        for (unsigned event = 0; event < width; event++)
            lp_tally_join(&rest->tallies[event], &from->tallies[event]);
    }
}
