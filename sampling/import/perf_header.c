#include "sampling/import/perf_header.h"

#include "counters/catalog/catalog.h"
#include "counters/plan/resolve.h"
#include "sampling/target/program.h"
#include "symbols/elf/elf_file.h"

enum { HOSTNAME = 3, OSRELEASE = 4, ARCH = 6, CPUDESC = 8, CMDLINE = 11, EVENT_DESC = 12 };

enum { STAT = 19, DIR_FORMAT = 24 };

enum { MOST_EVENTS = 4096, MOST_WORDS = 256 };

static void free_event(void *data)
{
    g_free(((lp_perf_event *)data)->name);
    g_free(data);
}

lp_perf_header *lp_perf_header_new(void)
{
    lp_perf_header *header = g_new0(lp_perf_header, 1);
    header->events = g_ptr_array_new_with_free_func(free_event);
    header->by_id = g_hash_table_new(NULL, NULL);
    header->build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return header;
}

void lp_perf_header_free(lp_perf_header *header)
{
    g_ptr_array_unref(header->events);
    g_hash_table_unref(header->by_id);
    g_hash_table_unref(header->build_ids);
    char *texts[] = {header->host, header->release, header->architecture, header->cpu_model,
                     header->command};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(header);
}

void lp_perf_header_add_event(lp_perf_header *header, const struct perf_event_attr *attr,
                              lp_cursor ids)
{
    if (header->events->len == MOST_EVENTS)
        return;
    lp_perf_event *event = g_new(lp_perf_event, 1);
    *event = (lp_perf_event){.attr = *attr, .event = -1};
    g_ptr_array_add(header->events, event);
    for (uint64_t id; lp_cursor_copy(&ids, &id, sizeof id);)
        g_hash_table_insert(header->by_id, GSIZE_TO_POINTER(id), event);
}

static uint32_t take_number(lp_cursor *bytes)
{
    uint32_t number = 0;
    lp_cursor_copy(bytes, &number, sizeof number);
    return number;
}

/* NULL if it is empty or not there. */
static char *take_text(lp_cursor *bytes)
{
    uint32_t size = take_number(bytes);
    const char *text = (const char *)bytes->at;
    return size && lp_cursor_copy(bytes, NULL, size) && *text ? g_strndup(text, size) : NULL;
}

static void take_build_ids(lp_perf_header *header, lp_cursor body)
{
    enum { HAS_SIZE = 1 << 15 };
    struct {
        struct perf_event_header header;
        int32_t pid;
        uint8_t id[20], size, reserved[3];
    } entry;
    while (lp_cursor_copy(&body, &entry, sizeof entry) && entry.header.size > sizeof entry) {
        const char *path = (const char *)body.at;
        if (!lp_cursor_copy(&body, NULL, entry.header.size - sizeof entry))
            return;
        /* Without a size, a shorter ID is padded with zeros. */
        unsigned size = entry.header.misc & HAS_SIZE ? MIN(entry.size, 20) : 20;
        while (!(entry.header.misc & HAS_SIZE) && size > 8 &&
               memcmp(entry.id + size - 4, "\0\0\0", 4) == 0)
            size -= 4;
        g_hash_table_insert(header->build_ids, g_strndup(path, entry.header.size - sizeof entry),
                            lp_hex(entry.id, size));
    }
}

/* The program, if "--" sets it apart from perf's own words. */
static char *take_command(lp_cursor body)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t count = take_number(&body); count > 0 && words->len < MOST_WORDS; count--) {
        char *word = take_text(&body);
        g_ptr_array_add(words, word ? word : g_strdup(""));
    }
    unsigned dashes = 0;
    gboolean apart = g_ptr_array_find_with_equal_func(words, "--", g_str_equal, &dashes);
    g_ptr_array_add(words, NULL);
    return lp_command_text((char **)words->pdata + (apart ? dashes + 1 : 0));
}

static void take_names(lp_perf_header *header, lp_cursor body)
{
    uint32_t count = take_number(&body), attr_bytes = take_number(&body);
    for (unsigned i = 0; i < MIN(count, header->events->len); i++) {
        lp_perf_event *event = header->events->pdata[i];
        if (!lp_cursor_copy(&body, NULL, attr_bytes))
            return;
        uint64_t ids = take_number(&body);
        g_free(event->name);
        event->name = take_text(&body);
        if (!lp_cursor_copy(&body, NULL, 8 * ids))
            return;
    }
}

void lp_perf_header_add_feature(lp_perf_header *header, unsigned number, lp_cursor body)
{
    char **text = number == HOSTNAME    ? &header->host
                  : number == OSRELEASE ? &header->release
                  : number == ARCH      ? &header->architecture
                  : number == CPUDESC   ? &header->cpu_model
                                        : NULL;
    if (text && !*text)
        *text = take_text(&body);
    else if (number == CMDLINE && !header->command)
        header->command = take_command(body);
    else if (number == STAT)
        header->refusal = "it is of 'perf stat', and has no samples";
    else if (number == DIR_FORMAT) /* version 0 is the single file of --kcore */
        header->has_thread_files = take_number(&body) > 0;
    else if (number == EVENT_DESC)
        take_names(header, body);
    else if (number == LP_PERF_FEATURE_BUILD_IDS)
        take_build_ids(header, body);
}

/* A hybrid CPU's PMU is in the upper half of a generic event's config. */
static const lp_portable_event *portable_of(const struct perf_event_attr *attr)
{
    for (const lp_portable_event *event = lp_portable_events; event->name; event++)
        if (event->generic_name && attr->type <= PERF_TYPE_SOFTWARE &&
            event->generic_type == attr->type && event->generic_config == (uint32_t)attr->config)
            return event;
    return NULL;
}

/* perf writes PMU/EVENT,TERMS/MODIFIERS or EVENT:MODIFIERS. */
static char *plain_name(const lp_perf_event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    if (portable_of(attr))
        return g_strdup(portable_of(attr)->name);
    if (attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_CACHE_REFERENCES)
        return g_strdup("cache-references");
    if (!event->name)
        return g_strdup_printf(attr->type == PERF_TYPE_RAW ? "r%llx" : "event-%llx", attr->config);
    g_autoptr(GRegex) trimmings = g_regex_new(
        "^\\w+/|,(?!(umask|cmask)=).*|/\\w*$|(:(\\w+=\\w+|[ukhIGHpPSDWeb]+|m[hg]|pinned))+$",
        G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(trimmings, event->name, -1, 0, "", 0, NULL);
}

static uint64_t modes_of(const struct perf_event_attr *attr)
{
    return (attr->exclude_user ? 0 : LP_MODE_USER) | (attr->exclude_kernel ? 0 : LP_MODE_KERNEL);
}

/* The same event on another kind of core. */
static const lp_perf_event *find_twin(const lp_perf_header *header, const lp_perf_event *event)
{
    const char *inner = event->name ? strchr(event->name, '/') : NULL;
    for (unsigned i = 0; inner && header->events->pdata[i] != event; i++) {
        const lp_perf_event *other = header->events->pdata[i];
        if (other->name && g_str_has_prefix(other->name, "cpu_") &&
            !g_str_equal(other->name, event->name) &&
            g_strcmp0(strchr(other->name, '/'), inner) == 0)
            return other;
    }
    return NULL;
}

static gboolean has_namesake(const lp_perf_header *header, const lp_perf_event *event,
                             const char *name)
{
    for (unsigned i = 0; i < header->events->len; i++) {
        const lp_perf_event *other = header->events->pdata[i];
        g_autofree char *others =
            modes_of(&other->attr) != modes_of(&event->attr) ? plain_name(other) : NULL;
        if (g_strcmp0(others, name) == 0)
            return TRUE;
    }
    return FALSE;
}

static char *column_of(const lp_perf_header *header, const lp_perf_event *event, const char *name,
                       GHashTable *taken)
{
    static const char *const modes[] = {"", ":u", ":k", ":uk"};
    g_autofree char *whole = g_strconcat(
        name, has_namesake(header, event, name) ? modes[modes_of(&event->attr)] : "", NULL);
    g_autofree char *bare = lp_column_name(whole);
    gboolean is_native = event->attr.type >= PERF_TYPE_RAW && !lp_is_raw_code(name);
    g_autofree char *wanted = is_native ? g_ascii_strup(bare, -1) : g_ascii_strdown(bare, -1);
    char *column = g_strdup(wanted);
    for (unsigned number = 2; !*column || g_hash_table_contains(taken, column); number++) {
        g_free(column);
        column = g_strdup_printf("%s_%u", wanted, number);
    }
    g_hash_table_add(taken, column);
    return column;
}

unsigned lp_perf_header_describe(lp_perf_header *header, lp_writer *writer)
{
    g_autoptr(GHashTable) columns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < header->events->len; i++) {
        lp_perf_event *event = header->events->pdata[i];
        const struct perf_event_attr *attr = &event->attr;
        const lp_perf_event *twin = find_twin(header, event);
        event->event = twin ? twin->event : -1;
        if (twin || g_hash_table_size(columns) == LP_MAX_EVENTS ||
            (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY))
            continue;
        event->event = (int)g_hash_table_size(columns);
        g_autofree char *name = plain_name(event);
        const lp_portable_event *portable = portable_of(attr);
        lp_writer_put(
            writer, LP_EVENT,
            &(lp_event_record){
                .id = event->event,
                .name = name,
                .column = column_of(header, event, name, columns),
                .unit = portable ? portable->unit : NULL,
                .aggregation = "sum",
                .missing =
                    attr->sample_period
                        ? NULL
                        : "perf only read it at another event's samples (:S), which misplaces it",
                .period = attr->freq ? 0 : attr->sample_period});
        /* Arm accepts precise_ip and ignores it; perf also sets it for timers. */
        gboolean is_x86 = header->architecture && strstr(header->architecture, "86");
        lp_writer_put(writer, LP_ENCODING,
                      &(lp_encoding_record){.event = event->event,
                                            .native = event->name ? event->name : name,
                                            .type = attr->type,
                                            .config = attr->config,
                                            .config1 = attr->config1,
                                            .config2 = attr->config2,
                                            .modes = modes_of(attr),
                                            .precise = is_x86 && attr->type != PERF_TYPE_SOFTWARE
                                                           ? attr->precise_ip
                                                           : 0});
    }
    return g_hash_table_size(columns);
}
