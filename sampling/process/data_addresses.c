#include "sampling/process/data_addresses.h"

#include "counters/plan/trial.h"
#include "recording/intern.h"
#include "sampling/process/memory_levels.h"

#include <inttypes.h>

#define MIB (UINT64_C(1) << 20)

/* The kernel starts the heap at most this far above the program. */
#define FURTHEST_HEAP (1024 * MIB)

/* A few samples for each MiB, at a small part of the cost of the faults themselves. */
enum { FAULT_PERIOD = 7 };

gboolean lp_data_plan(lp_plan *plan, uint64_t period, GError **error)
{
    gboolean is_added = !lp_plan_find_plain(plan, "page-faults");
    unsigned first = plan->events->len;
    lp_event *faults = lp_plan_need(plan, "page-faults", error);
    if (!faults)
        return FALSE;
    if (is_added)
        lp_probe_from(plan, first);
    if (!faults->period && (is_added || !period))
        faults->period = FAULT_PERIOD;
    plan->data_addresses = TRUE;
    return TRUE;
}

uint64_t lp_data_fields(const lp_encoding *encoding)
{
    if (encoding->type == PERF_TYPE_SOFTWARE) {
        gboolean is_fault = encoding->config == PERF_COUNT_SW_PAGE_FAULTS ||
                            encoding->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
                            encoding->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
        return is_fault ? PERF_SAMPLE_ADDR : 0;
    }

    if (!encoding->precise || encoding->detail == LP_TELLS_NOTHING)
        return 0;
    if (encoding->detail == LP_TELLS_LATENCY)
        return PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
    return PERF_SAMPLE_ADDR;
}

static gboolean is_anonymous(const lp_mapping *piece)
{
    return g_str_has_prefix(piece->name, "[anonymous");
}

/* Large ones are numbered among the process's others of their size. */
static const char *anonymous_name(const lp_thread *thread, uint64_t start, uint64_t end)
{
    if (end - start < MIB)
        return "[anonymous]";
    g_autofree char *stem =
        g_strdup_printf("[anonymous %" PRIu64 " MiB #", (end - start + MIB / 2) / MIB);
    uint64_t last = 0;
    const GArray *all = lp_thread_layer(thread, LP_LAYER_DATA);
    for (unsigned i = 0; i < all->len; i++) {
        const lp_mapping *other = &g_array_index(all, lp_mapping, i);
        if ((other->end <= start || other->start >= end) && g_str_has_prefix(other->name, stem))
            last = MAX(last, g_ascii_strtoull(other->name + strlen(stem), NULL, 10));
    }
    g_autofree char *name = g_strdup_printf("%s%" PRIu64 "]", stem, last + 1);
    return lp_intern_text(name);
}

/* The kernel reports the heap's first piece before it knows it as the heap. */
static gboolean begins_heap(const lp_thread *thread, uint64_t start)
{
    const GArray *images = lp_thread_layer(thread, LP_LAYER_IMAGES);
    const lp_mapping *program = lp_layer_from(images, 0);
    if (!program || !program->is_program || start < program->end ||
        start - program->end > FURTHEST_HEAP)
        return FALSE;
    const lp_mapping *next = lp_layer_from(lp_thread_layer(thread, LP_LAYER_DATA), program->end);
    if (next && next->start < program->end) /* the rest of its last page */
        next = lp_layer_from(lp_thread_layer(thread, LP_LAYER_DATA), next->end);
    return !next || next->start >= start;
}

/* The kernel reports a new mapping together with the neighbours that it has merged it with, and
 * never an unmapping. So the new one is what no known one covers, or else a smaller successor of
 * the one that it begins in. */
static void map_anonymous(lp_thread *thread, uint64_t start, uint64_t end)
{
    GArray *all = lp_thread_layer(thread, LP_LAYER_DATA);
    lp_mapping fresh = {.start = start, .end = end};
    const lp_mapping *known;
    while (fresh.start < end && (known = lp_layer_at(all, fresh.start)) && is_anonymous(known))
        fresh.start = known->end;
    while (fresh.start < fresh.end && (known = lp_layer_at(all, fresh.end - 1)) &&
           is_anonymous(known))
        fresh.end = known->start;
    if (fresh.start >= fresh.end) {
        known = lp_layer_at(all, start);
        if (start - known->start < MIB / 2) /* the same again, or a stack less its guard */
            return;
        fresh = (lp_mapping){.start = start, .end = MIN(end, known->end)};
    }
    fresh.name = begins_heap(thread, fresh.start) ? "[heap]"
                                                  : anonymous_name(thread, fresh.start, fresh.end);
    lp_layer_put(all, &fresh);
}

/* A binary's code tells where all of it lies, with the .bss that no record ties to the file. */
static void map_image(lp_thread *thread, const lp_mapping *code)
{
    GArray *images = lp_thread_layer(thread, LP_LAYER_IMAGES);
    lp_image found;
    if (!lp_module_image(code->module, code->offset, code->end - code->start, &found))
        return;
    uint64_t bias = code->start - found.mapped_address;
    lp_mapping image = {.start = bias + found.start,
                        .end = bias + found.end,
                        .offset = found.start,
                        .module = code->module,
                        .name = code->name,
                        .code_start = code->start,
                        .is_program = images->len == 0};
    if (image.start < image.end)
        lp_layer_put(images, &image);
}

void lp_data_map(lp_thread *thread, const char *path, const lp_mapping *mapping)
{
    if (!*path || g_str_has_prefix(path, "//anon") || g_str_has_prefix(path, "/anon_hugepage") ||
        g_str_has_prefix(path, "/dev/zero")) {
        map_anonymous(thread, mapping->start, mapping->end);
        return;
    }
    size_t suffix = g_str_has_suffix(path, " (deleted)") ? strlen(" (deleted)") : 0;
    g_autofree char *name = g_strndup(path, strlen(path) - suffix);
    lp_mapping named = *mapping;
    named.name = lp_intern_text(name);
    lp_layer_put(lp_thread_layer(thread, LP_LAYER_DATA), &named);
    if (named.module && *name == '/')
        map_image(thread, &named);
}

/* That of an unloaded library is known by what has taken the place of its code. */
static const lp_mapping *image_at(const lp_thread *thread, uint64_t address)
{
    const lp_mapping *image = lp_layer_at(lp_thread_layer(thread, LP_LAYER_IMAGES), address);
    const lp_mapping *code =
        image ? lp_layer_at(lp_thread_layer(thread, LP_LAYER_DATA), image->code_start) : NULL;
    return code && code->name == image->name ? image : NULL;
}

static const char *mapping_name(const lp_thread *thread, uint64_t address)
{
    if (address >> 63)
        return "[kernel]";
    /* The fault that makes the stack grow comes before the record of its growth. */
    const lp_mapping *next = lp_layer_from(lp_thread_layer(thread, LP_LAYER_DATA), address);
    return next && (next->start <= address || g_str_equal(next->name, "[stack]")) ? next->name
                                                                                  : "[unknown]";
}

gboolean lp_data_in_image(lp_modules *modules, const lp_thread *thread, uint64_t address,
                          lp_sample *sample)
{
    const lp_mapping *image = image_at(thread, address);
    if (image) {
        sample->data_module = lp_modules_use(modules, image->module);
        sample->data_address = address - image->start + image->offset;
    }
    return image != NULL;
}

void lp_data_describe(lp_writer *writer, lp_modules *modules, const lp_thread *thread,
                      const lp_raw_sample *raw, lp_sample *sample)
{
    const char *level = lp_data_source_level(raw->data_source);
    sample->level = level ? lp_writer_label(writer, level) : 0;
    sample->latency = raw->latency;
    if (raw->address && !sample->data && !lp_data_in_image(modules, thread, raw->address, sample))
        sample->data = lp_writer_label(writer, mapping_name(thread, raw->address));
}
