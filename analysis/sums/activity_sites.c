#include "analysis/sums/activity_sites.h"

#include "analysis/model/culprits.h"
#include "analysis/model/site.h"

/* The first four numbers tell it from others. */
typedef struct {
    uint64_t thread, module, offset, stack;
    uint64_t first_offset, first_stack;
} entry;

struct lp_activity_sites {
    const lp_profile *profile;
    const lp_part *part;
    GHashTable *frames, *codes;
    GHashTable *by_site;
    GHashTable
        *by_likeness; /* here `offset` is the activity and the name, and `stack` the ending */
};

static guint hash_entry(const void *data)
{
    const entry *e = data;
    uint64_t mixed = ((e->thread * 31 + e->module) * 1000003 + e->stack) * 1000003 + e->offset;
    return (guint)(mixed * 0x9e3779b97f4a7c15 >> 32);
}

static gboolean same_entry(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->offset == b->offset && a->stack == b->stack && a->module == b->module &&
           a->thread == b->thread;
}

lp_activity_sites *lp_activity_sites_new(const lp_profile *profile, const lp_part *part,
                                         GHashTable *frames)
{
    lp_activity_sites *sites = g_new(lp_activity_sites, 1);
    *sites = (lp_activity_sites){
        .profile = profile,
        .part = part,
        .frames = frames,
        .codes = g_hash_table_new(NULL, NULL),
        .by_site = g_hash_table_new_full(hash_entry, same_entry, g_free, NULL),
        .by_likeness = g_hash_table_new_full(hash_entry, same_entry, g_free, NULL)};
    return sites;
}

void lp_activity_sites_free(lp_activity_sites *sites)
{
    g_hash_table_unref(sites->codes);
    g_hash_table_unref(sites->by_site);
    g_hash_table_unref(sites->by_likeness);
    g_free(sites);
}

static const entry *add(GHashTable *set, entry like)
{
    entry *added = g_new(entry, 1);
    *added = like;
    g_hash_table_add(set, added);
    return added;
}

/* NULL for a site that skid may move to its caller, or that is lastprof's own. */
static const entry *first_alike(lp_activity_sites *sites, const entry *own)
{
    const lp_part *part = sites->part;
    lp_code *code = lp_codes_of_id(sites->profile->codes, part->records, own->module, sites->codes);
    const lp_frame *stack = lp_frames_at(sites->profile->frames, sites->frames, own->stack);
    lp_owner owner = lp_owner_at(code, own->offset, stack ? stack->owner : LP_OWNER_PROGRAM);
    if (owner != LP_OWNER_PROGRAM || lp_code_starts_function(code, own->offset))
        return NULL;

    lp_site site = {.part = part,
                    .thread = lp_records_find(part->records, LP_THREAD, &own->thread),
                    .code = code,
                    .offset = own->offset,
                    .stack = stack ? stack->shown : NULL};
    gboolean in_rank = part->run->rank_from_1 || (site.thread && site.thread->rank_from_1);

    entry likeness = *own;
    likeness.offset = 2 * (uint64_t)lp_activity_at(&site, in_rank) +
                      (lp_code_symbol(code, own->offset)->is_named != 0);
    likeness.stack = site.stack ? 1 + site.stack->ending : 0;
    const entry *first = g_hash_table_lookup(sites->by_likeness, &likeness);
    return first ? first : add(sites->by_likeness, likeness);
}

void lp_activity_sites_replace(lp_activity_sites *sites, lp_sample *site)
{
    entry wanted = {site->thread, site->module, site->offset,
                    site->stack,  site->offset, site->stack};
    const entry *known = g_hash_table_lookup(sites->by_site, &wanted);
    if (!known) {
        const entry *first = first_alike(sites, &wanted);
        if (first) {
            wanted.first_offset = first->first_offset;
            wanted.first_stack = first->first_stack;
        }
        known = add(sites->by_site, wanted);
    }

    site->offset = known->first_offset;
    site->stack = known->first_stack;
}

void lp_activity_sites_recall(const lp_activity_sites *sites, lp_sample *site)
{
    entry wanted = {site->thread, site->module, site->offset, site->stack, 0, 0};
    const entry *known = g_hash_table_lookup(sites->by_site, &wanted);
    if (!known)
        return;

    site->offset = known->first_offset;
    site->stack = known->first_stack;
}
