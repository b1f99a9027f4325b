#include "analysis/diff/causes.h"

#include "analysis/diff/judged.h"
#include "analysis/diff/match.h"
#include "analysis/query/query.h"
#include "analysis/views/rule_names.h"

/* With less of the samples, a function counts as not being there. */
#define LEAST_PRESENT_PERCENT 0.5

/* The factor by which findings at unlike places may differ in size, and still be taken for one. */
#define MOST_UNLIKE 4

enum { FUNCTION, SOURCE, LINE, LOOP, KEYS };

/* A finding on one side. */
typedef struct cause {
    const lp_finding *finding;
    gboolean is_worthwhile;
    lp_cell place[KEYS]; /* as the matcher calls it on both sides */
    struct cause *partner;
} cause;

typedef struct {
    const lp_judged *judged[LP_SIDES];
    GArray *causes[LP_SIDES];
} comparison;

static cause *cause_at(const comparison *c, lp_side side, unsigned index)
{
    return &g_array_index(c->causes[side], cause, index);
}

static GArray *list_causes(const lp_judged *judged, lp_matcher *matcher)
{
    static const char *const names[KEYS] = {"function", "file", "line", "loop"};
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (unsigned i = 0; i < KEYS; i++)
        g_ptr_array_add(keys, (void *)lp_key_find(names[i], NULL));

    lp_matcher_turn_to(matcher, judged->profile);
    GArray *causes = g_array_new(FALSE, FALSE, sizeof(cause));
    for (unsigned i = 0; i < judged->findings->all->len; i++) {
        const lp_finding *f = judged->findings->all->pdata[i];
        cause added = {f,
                       g_ptr_array_find(judged->findings->worthwhile, f, NULL),
                       {lp_text(f->function), lp_text(f->file), lp_number(f->file ? f->line : NAN),
                        lp_text(f->loop)},
                       NULL};
        lp_matcher_translate(matcher, keys, added.place);
        g_array_append_val(causes, added);
    }
    return causes;
}

static gboolean agree(const cause *a, const cause *b, unsigned key)
{
    lp_cell x = a->place[key], y = b->place[key];
    gboolean have_no_number = isnan(x.number) && isnan(y.number);
    return !lp_cell_is_empty(x) && x.text == y.text && (have_no_number || x.number == y.number);
}

typedef gboolean likeness(const comparison *c, const cause *base, const cause *new);

static gboolean in_same_place(G_GNUC_UNUSED const comparison *c, const cause *base,
                              const cause *new)
{
    return agree(base, new, FUNCTION) &&
           (agree(base, new, LOOP) || (agree(base, new, SOURCE) && agree(base, new, LINE)));
}

static gboolean is_present(const lp_judged *judged, const cause *one)
{
    return lp_judged_cost(judged, one->finding->function).percent >= LEAST_PRESENT_PERCENT;
}

static gboolean is_near_one(double ratio)
{
    return !(ratio > MOST_UNLIKE || ratio < 1.0 / MOST_UNLIKE);
}

/* In share or in amount, as either run may be longer. */
static gboolean are_of_a_size(const comparison *c, const cause *base, const cause *new)
{
    double shares = new->finding->percent / base->finding->percent;
    double runs = c->judged[LP_NEW]->amount / c->judged[LP_BASE]->amount;
    return is_near_one(shares) || is_near_one(shares * runs);
}

/* Without their text, or after a rewrite, loops cannot be told apart. */
static gboolean in_same_function(const comparison *c, const cause *base, const cause *new)
{
    return agree(base, new, FUNCTION) && are_of_a_size(c, base, new);
}

static gboolean is_renamed(const comparison *c, const cause *base, const cause *new)
{
    return are_of_a_size(c, base, new) && !is_present(c->judged[LP_NEW], base) &&
           !is_present(c->judged[LP_BASE], new);
}

/* The finding on a build is at whichever place is hottest. */
static gboolean is_of_whole_run(G_GNUC_UNUSED const comparison *c, const cause *base,
                                G_GNUC_UNUSED const cause *new)
{
    return !lp_rule_named(base->finding->rule).many;
}

static void pair_up(const comparison *c, likeness *are_alike)
{
    for (unsigned i = 0; i < c->causes[LP_BASE]->len; i++) {
        cause *base = cause_at(c, LP_BASE, i);
        for (unsigned j = 0; !base->partner && j < c->causes[LP_NEW]->len; j++) {
            cause *new = cause_at(c, LP_NEW, j);
            if (!new->partner &&new->finding->rule == base->finding->rule &&
                are_alike(c, base, new)) {
                base->partner = new;
                new->partner = base;
            }
        }
    }
}

static gboolean is_absent_opposite(const comparison *c, lp_side side, const lp_finding *finding)
{
    const lp_judged *own = c->judged[side], *other = c->judged[!side];
    gboolean has_evidence = lp_has_evidence_of(other, own);
    if (finding->basis == LP_FROM_COUNTS)
        return has_evidence;
    if (finding->basis == LP_FROM_SAMPLES)
        return has_evidence && other->samples >= LP_LEAST_SAMPLES_FOR_ABSENCE;

    const char *function = finding->function;
    if (!other->loops || !lp_costs_compare(other, own) || g_str_has_prefix(function, "[unknown"))
        return FALSE;

    lp_absence absence = {.with = lp_judged_cost(own, function),
                          .without = lp_judged_cost(other, function),
                          .has_as_much_evidence = has_evidence,
                          .is_replaced = lp_has_other_verdict(other, function, finding->rule)};

    /* A finding may span several functions. */
    absence.percent = fmin(finding->percent, absence.with.percent);

    /* Without the verdict, nothing tells whose calls the time in a library is for. */
    if (lp_judged_callees(own, function) >= LEAST_PRESENT_PERCENT)
        absence.without.percent += lp_judged_callees(other, NULL);
    return side == LP_BASE ? lp_shows_absence(&absence) : lp_shows_earlier_absence(&absence);
}

static lp_table *new_table(void)
{
    static const lp_column columns[] = {
        {"change", LP_TEXT, .role = LP_ROLE_KEY},
        {"rule", LP_TEXT, .role = LP_ROLE_KEY},
        {"file", LP_TEXT, .role = LP_ROLE_KEY},
        {"line", LP_INTEGER, .role = LP_ROLE_KEY},
        {"function", LP_TEXT, .role = LP_ROLE_KEY},
        {"saving_percent_est_base", LP_REAL, 1, LP_UNIT_PERCENT, .provenance = LP_BY_MODEL},
        {"saving_percent_est_new", LP_REAL, 1, LP_UNIT_PERCENT, .provenance = LP_BY_MODEL},
    };
    lp_table *table = lp_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        lp_table_add_column(table, columns[i]);
    return table;
}

/* Either finding may be NULL. The place is the newer one. */
static void add_row(lp_table *table, lp_cause_fate fate, const lp_finding *const both[LP_SIDES])
{
    static const char *const fates[] = {"went", "came", "stayed", "unclear"};
    const lp_finding *shown = both[LP_NEW] ? both[LP_NEW] : both[LP_BASE];
    const lp_cell cells[] = {
        {lp_text(fates[fate]).text, fate},
        lp_text(shown->rule),
        lp_text(shown->file),
        lp_number(shown->file ? shown->line : NAN),
        lp_text(shown->function),
        lp_number(both[LP_BASE] ? both[LP_BASE]->saving_percent : NAN),
        lp_number(both[LP_NEW] ? both[LP_NEW]->saving_percent : NAN),
    };
    memcpy(lp_table_add_row(table), cells, sizeof cells);
}

static void add_cause(lp_table *table, const comparison *c, lp_side side, const cause *own)
{
    const lp_finding *both[LP_SIDES] = {0};
    both[side] = own->finding;

    if (own->partner) {
        both[!side] = own->partner->finding;
        gboolean is_listed = side == LP_NEW && own->partner->is_worthwhile;
        if (!is_listed)
            add_row(table, LP_CAUSE_STAYED, both);
    } else if (is_absent_opposite(c, side, own->finding)) {
        add_row(table, side == LP_BASE ? LP_CAUSE_WENT : LP_CAUSE_CAME, both);
    } else {
        add_row(table, LP_CAUSE_UNCLEAR, both);
    }
}

lp_table *lp_compare_causes(const lp_sides *sides, char *const *where)
{
    static likeness *const ways[] = {in_same_place, in_same_function, is_renamed, is_of_whole_run};
    lp_table *table = new_table();
    g_autoptr(lp_judged) base = lp_judge_recording(lp_side_first(sides, LP_BASE), where);
    g_autoptr(lp_judged) new = lp_judge_recording(lp_side_first(sides, LP_NEW), where);
    if (!base || !new)
        return table;

    g_autoptr(lp_matcher) matcher = lp_matcher_new();
    g_autoptr(GArray) base_causes = list_causes(base, matcher);
    g_autoptr(GArray) new_causes = list_causes(new, matcher);
    const comparison c = {{base, new}, {base_causes, new_causes}};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        pair_up(&c, ways[i]);

    for (lp_side side = LP_BASE; side < LP_SIDES; side++)
        for (unsigned i = 0; i < c.causes[side]->len; i++)
            if (cause_at(&c, side, i)->is_worthwhile)
                add_cause(table, &c, side, cause_at(&c, side, i));

    lp_sort_by(table, "change,saving_percent_est_base,saving_percent_est_new", NULL);
    return table;
}

gboolean lp_causes_changed(const lp_table *causes)
{
    return causes->rows->len > 0 && lp_table_get(causes, 0, "change").number <= LP_CAUSE_CAME;
}
