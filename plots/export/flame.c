#include "plots/export/flame.h"

#include "analysis/model/activity.h"
#include "analysis/query/calls.h"
#include "analysis/query/columns.h"
#include "counters/catalog/spec.h"
#include "plots/base/assets.h"
#include "plots/base/label.h"
#include "plots/base/text.h"
#include "plots/export/export.h"
#include "plots/export/flame_index.h"

enum { MOST_DEPTH = 250, NAME_WIDTH = 80, WHOLE_NAME_WIDTH = 400, LEAST_LABELLED_PERCENT = 2 };
enum { WIDTH = 1200, MARGIN = 12, TITLE = 32, HEAD = 72, ROW = 18, SWATCH = 34 };
enum { WIDE_SWATCH = 84 };

/* From bad to good. Red and blue stay apart with colour blindness, and all bear dark text. */
static const char *const scale[] = {"#e4736f", "#f0a3a0", "#f9d3d1",
                                    "#cfe3f0", "#97c6e6", "#5ea7d8"};
static const char *const of_modules[] = {"#9ccbea", "#cfe3f0", "#83bde4", "#b4d7ee"};

/* Tints of the colours that the plots give them. Compute takes those of the modules. */
static const char *const of_activities[LP_ACTIVITIES] = {
    [LP_MPI] = "#f5cf7a",    [LP_OPENMP] = "#e2b5cf",    [LP_GPU_WAIT] = "#c3bfe6",
    [LP_KERNEL] = "#8fd3bd", [LP_POOL_WAIT] = "#ece28a", [LP_OWN_WORK] = "#d9bf9b",
};
enum { STEPS = G_N_ELEMENTS(scale) };
#define UNKNOWN "#dcdcdc"

typedef struct {
    double start, weight, self; /* in units of the event */
    double in_callees;          /* of those that are drawn */
    unsigned depth;
    gboolean drawn;
    lp_activity activity; /* of one that is drawn */
} frame;

typedef struct {
    lp_tree_view view;
    const lp_profile_event *event;
    frame *frames; /* frames[0] is the whole, and frames[row + 1] a call */
    unsigned count, most_drawn, depth;
    const lp_ratio_rule *rule; /* behind the colours, or NULL */
    int ratio;
    double step;
    GPtrArray *modules;
    const lp_swatch *swatches; /* if the tree is painted */
    GString *svg;
} flame;

static frame *caller_of(const flame *f, unsigned i)
{
    return &f->frames[lp_tree_parent(&f->view, i - 1) + 1];
}

static void weigh(const flame *f)
{
    int self = lp_tree_column(f->view.table, f->event, FALSE),
        all = lp_tree_column(f->view.table, f->event, TRUE);
    for (unsigned i = f->count; --i > 0;) {
        frame *call = &f->frames[i];
        call->self = fmax(lp_tree_cell(&f->view, i - 1, self).number, 0);
        call->weight = fmax(lp_tree_cell(&f->view, i - 1, all).number, call->weight + call->self);
        caller_of(f, i)->weight += call->weight;
    }
}

static int heaviest_first(const void *left, const void *right)
{
    const frame *a = *(frame *const *)left, *b = *(frame *const *)right;
    return a->weight != b->weight ? (a->weight < b->weight) - (a->weight > b->weight)
                                  : (a > b) - (a < b);
}

/* What MPI calls is MPI's too, whereas OpenMP calls the program's own code. */
static lp_activity activity_of(const flame *f, unsigned i)
{
    const char *module = lp_tree_cell(&f->view, i - 1, f->view.module).text;
    lp_activity activity = module ? lp_activity_of_module(module) : LP_COMPUTE;
    gboolean is_within_mpi = caller_of(f, i)->activity == LP_MPI && activity != LP_KERNEL;
    return is_within_mpi ? LP_MPI : activity;
}

/* A caller is no lighter than its callees and comes before them, so it is chosen if they are. */
static void lay_out(flame *f)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (unsigned i = 1; i < f->count; i++) {
        f->frames[i].depth = caller_of(f, i)->depth + 1;
        if (f->frames[i].weight > 0 && f->frames[i].depth <= MOST_DEPTH)
            g_ptr_array_add(order, &f->frames[i]);
    }
    g_ptr_array_sort(order, heaviest_first);
    for (unsigned i = 0; i < MIN(order->len, f->most_drawn); i++) {
        frame *call = order->pdata[i], *caller = caller_of(f, call - f->frames);
        call->drawn = TRUE;
        call->activity = activity_of(f, call - f->frames);
        call->start = caller->start + caller->in_callees;
        if (f->swatches && call->depth == 1) /* the two sides keep their order */
            call->start = call == &f->frames[1] ? 0 : f->frames[1].weight;
        caller->in_callees += call->weight;
        f->depth = MAX(f->depth, call->depth);
    }
}

/* The rate of the event itself if it has one, else the first that was measured. Slivers have wild
 * ratios, so they do not stretch the scale. */
static void choose_colours(flame *f)
{
    for (const lp_ratio_rule *rule = lp_ratio_rules; rule->column; rule++) {
        g_autofree char *name = g_strconcat(rule->column, "_inclusive", NULL);
        g_autofree char *above = lp_column_name(rule->above);
        int column = lp_table_find(f->view.table, name);
        double most = 0;
        for (unsigned i = 1; i < f->count; i++)
            if (f->frames[i].weight >= f->frames[0].weight / 100)
                most = fmax(most, lp_tree_cell(&f->view, i - 1, column).number);
        if (most > 0 && (!f->rule || g_str_equal(above, f->event->column))) {
            f->rule = rule;
            f->ratio = column;
            f->step = ceil(2 * most / STEPS) / 2;
        }
    }
}

static const char *colour_of_step(const flame *f, unsigned step)
{
    return scale[g_str_equal(f->rule->column, "ipc") ? step : STEPS - 1 - step];
}

static const char *colour_of(const flame *f, const frame *call, const char *module, double ratio)
{
    if (f->rule && isnan(ratio))
        return UNKNOWN;
    if (f->rule) {
        uint64_t step = lp_whole(ratio / f->step);
        return colour_of_step(f, step < STEPS ? (unsigned)step : STEPS - 1);
    }

    if (of_activities[call->activity])
        return of_activities[call->activity];
    if (!module)
        return UNKNOWN;

    unsigned index = f->modules->len;
    if (!g_ptr_array_find(f->modules, module, &index))
        g_ptr_array_add(f->modules, (void *)module);
    return of_modules[index % G_N_ELEMENTS(of_modules)];
}

/* Escapes the arguments. */
G_GNUC_PRINTF(2, 3) static void put(GString *svg, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(svg, text);
}

static char *label_of(const char *name, const char *module)
{
    if (!module || !g_str_equal(name, "[unknown]"))
        return lp_shorten_function(name, NAME_WIDTH);
    g_autofree char *file = lp_shorten_path(module, NAME_WIDTH);
    return g_strdup_printf("%s %s", name, file);
}

/* An inner <svg> clips its label at whatever width it is given. */
static void put_frame(const flame *f, unsigned i)
{
    const frame *call = &f->frames[i];
    const char *name = i ? lp_tree_cell(&f->view, i - 1, f->view.function).text : NULL,
               *module = i ? lp_tree_cell(&f->view, i - 1, f->view.module).text : NULL;
    name = name ? name : "all";
    double ratio = i && f->rule ? lp_tree_cell(&f->view, i - 1, f->ratio).number : NAN,
           percent = 100 / f->frames[0].weight,
           hidden = percent * (call->weight - call->self - call->in_callees);
    gboolean truncated = g_str_equal(name, LP_TRUNCATED);
    g_autofree char *whole_name = lp_shorten(name, WHOLE_NAME_WIDTH);
    g_autofree char *label = label_of(name, module), *count = lp_count_text(call->weight);
    put(f->svg,
        "<svg x='%.4f%%' y='%u' width='%.4f%%' height='%d' data-span='%.0f %.0f'><title>%s\n",
        percent * call->start, HEAD + ROW * call->depth, percent * call->weight, ROW, call->start,
        call->weight, whole_name);
    if (f->swatches)
        put(f->svg, "%s", i ? lp_table_get(f->view.table, i - 1, "remark").text : "both sides");
    else
        put(f->svg, "%.1f%% (self %.1f%%), %s %s", percent * call->weight, percent * call->self,
            count, f->event->unit ? lp_unit_name(f->event->unit) : f->event->column);
    if (f->rule && !isnan(ratio))
        put(f->svg, ", %s %.2f", f->rule->label, ratio);
    if (hidden >= 0.05 && !f->swatches)
        put(f->svg, ", %.1f%% in calls not drawn", hidden);
    if (module || truncated)
        put(f->svg, ", %s", truncated ? "the outer calls of these stacks are missing" : module);
    g_string_append_printf(
        f->svg, "</title><rect width='100%%' height='%d' rx='3' fill='%s'%s/>", ROW - 1,
        truncated     ? "#fff"
        : i == 0      ? "#ececec"
        : f->swatches ? lp_table_get(f->view.table, i - 1, "colour").text
                      : colour_of(f, call, module, ratio),
        truncated ? " stroke='#c1272d' stroke-width='3' stroke-dasharray='4'" : "");
    put(f->svg, "<text x='4' y='13' opacity='%d'>%s</text></svg>\n",
        percent * call->weight >= LEAST_LABELLED_PERCENT, label);
}

static gboolean draws_activity(const flame *f, lp_activity activity)
{
    for (unsigned i = 1; i < f->count; i++)
        if (f->frames[i].drawn && f->frames[i].activity == activity)
            return TRUE;
    return FALSE;
}

static void put_swatch(const flame *f, unsigned place, lp_swatch swatch)
{
    put(f->svg,
        "<rect x='%u' y='20' width='%d' height='15' fill='%s'/>"
        "<text x='%u' y='32' font-size='10' fill='#1a1a1a'>%s</text>",
        place * WIDE_SWATCH, WIDE_SWATCH, swatch.colour, place * WIDE_SWATCH + 3, swatch.label);
}

static void put_activities(const flame *f)
{
    put_swatch(f, 0, (lp_swatch){of_modules[0], lp_activities[LP_COMPUTE].name});

    unsigned place = 1;
    for (lp_activity activity = LP_COMPUTE + 1; activity < LP_ACTIVITIES; activity++) {
        const lp_activity_kind *kind = &lp_activities[activity];
        if (draws_activity(f, activity))
            put_swatch(
                f, place++,
                (lp_swatch){of_activities[activity], kind->label ? kind->label : kind->name});
    }
}

static void put_legend(const flame *f)
{
    put(f->svg, "<g fill='currentColor'><text y='14'>Width: %s. Colour: %s%s.</text>",
        f->event->column, f->rule ? f->rule->label : "activity and module",
        f->rule ? " with callees, grey where samples are too few" : "");
    if (!f->rule)
        put_activities(f);
    for (unsigned i = 0; f->rule && i < STEPS; i++)
        put(f->svg,
            "<rect x='%u' y='20' width='%d' height='15' fill='%s'/>"
            "<text x='%u' y='32' font-size='10' fill='#1a1a1a'>%g%s</text>",
            i * SWATCH, SWATCH, colour_of_step(f, i), i * SWATCH + 3, i * f->step,
            i + 1 == STEPS ? "+" : "");
    g_string_append(f->svg, "</g>\n");
}

static void put_swatches(const flame *f)
{
    put(f->svg,
        "<g fill='currentColor'><text y='14'>Width: %s. Colour: its change, with callees.</text>",
        f->event->column);
    for (unsigned i = 0; f->swatches[i].colour; i++)
        put_swatch(f, i, f->swatches[i]);
    g_string_append(f->svg, "</g>\n");
}

static void put_index(const flame *f)
{
    g_autofree lp_flame_call *calls = g_new(lp_flame_call, f->count);
    for (unsigned i = 1; i < f->count; i++)
        calls[i - 1] = (lp_flame_call){lp_tree_cell(&f->view, i - 1, f->view.function).text,
                                       f->frames[i].depth, f->frames[i].weight, f->frames[i].drawn};

    g_autofree char *index = lp_flame_index(calls, f->count - 1, f->most_drawn);
    if (index)
        put(f->svg, "<metadata>%s</metadata>\n", index);
}

static json_t *draw(const lp_table *tree, const lp_profile_event *event, const lp_swatch *swatches,
                    unsigned most_frames)
{
    g_autofree frame *frames = g_new0(frame, tree->rows->len + 1);
    g_autoptr(GString) svg = g_string_new("<g font-family='Arial,sans-serif' font-size='12'>");
    g_autoptr(GPtrArray) modules = g_ptr_array_new();
    flame f = {.view = lp_tree_view_of(tree),
               .event = event,
               .frames = frames,
               .count = tree->rows->len + 1,
               .most_drawn = most_frames,
               .modules = modules,
               .swatches = swatches,
               .svg = svg};
    weigh(&f);
    lay_out(&f);
    choose_colours(&f);
    (swatches ? put_swatches : put_legend)(&f);
    frames[0].drawn = frames[0].weight > 0;
    if (!frames[0].drawn)
        put(svg, "<text y='%d' fill='currentColor'>No samples.</text>", HEAD);
    put_index(&f);
    g_string_append(svg, "<g class='frames' fill='#1a1a1a'>\n");
    for (unsigned i = 0; i < f.count; i++)
        if (frames[i].drawn)
            put_frame(&f, i);
    g_string_append(svg, "</g></g>");
    return json_pack("{s:f,s:i,s:s}", "total", frames[0].weight, "height",
                     HEAD + ROW * (f.depth + 1), "markup", svg->str);
}

json_t *lp_flame_data(const lp_table *tree, const lp_profile_event *event, unsigned most_frames)
{
    return draw(tree, event, NULL, most_frames);
}

void lp_flame_print(const lp_table *tree, const lp_profile_event *event, const char *title,
                    const lp_swatch *swatches, FILE *out)
{
    json_auto_t *data = draw(tree, event, swatches, LP_MOST_FRAMES);
    int height = (int)json_integer_value(json_object_get(data, "height"));
    g_autofree char *shorter = lp_shorten(title, 120);
    g_autoptr(GString) head = g_string_new(NULL);
    put(head,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' color='#1a1a1a' "
        "onload='drawFlame(this.querySelector(\"svg\"))'>\n"
        "<rect class='paper' width='100%%' height='100%%' fill='#fff'/>\n"
        "<text x='%d' y='24' font-family='Arial,sans-serif' font-size='16' font-weight='bold' "
        "fill='currentColor'>%s</text>\n<svg x='%d' y='%d' width='%d' height='%d'>",
        WIDTH, TITLE + height + MARGIN, MARGIN, shorter, MARGIN, TITLE, WIDTH - 2 * MARGIN, height);
    fprintf(out, "%s%s</svg>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", head->str,
            json_string_value(json_object_get(data, "markup")), lp_asset_text("flame.js"));
}

gboolean lp_export_flamegraph(const lp_export *export, FILE *out, GError **error G_GNUC_UNUSED)
{
    const char *command =
        lp_text(((const lp_part *)export->profile->parts->pdata[0])->run->command).text;
    lp_flame_print(export->tree, export->event, command ? command : "Flame graph", NULL, out);
    return TRUE;
}

gboolean lp_flame_write(const lp_question *question, lp_destination *to, GError **error)
{
    const lp_profile *profile = question->profile;
    lp_export export = {
        .question = question, .profile = profile, .event = lp_tree_event(profile, NULL, NULL)};
    if (!profile->has_stacks || !export.event)
        return TRUE;
    g_autoptr(lp_table) tree = lp_tree_run(question, &(lp_tree_query){0}, error);
    export.tree = tree;
    g_autoptr(GBytes) svg = tree ? lp_export_bytes(lp_export_flamegraph, &export, error) : NULL;
    return svg && lp_destination_put(to, "flamegraph", "svg", g_bytes_get_data(svg, NULL),
                                     g_bytes_get_size(svg), error);
}
