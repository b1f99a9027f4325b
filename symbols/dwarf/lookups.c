#include "symbols/dwarf/lookups.h"

#include "symbols/dwarf/dwarf_file.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* Less DWARF than that is unpacked in a few milliseconds. */
enum { LEAST_UNPACKED_BYTES = 1 << 20, MOST_FILE_BYTES = 16 << 20 };

struct lp_lookups {
    lp_search *search;
    lp_symbol_finder *find_symbol;
    void *symbols;   /* its data */
    lp_units *units; /* NULL until they are needed */

    lp_answers *answers; /* NULL unless they are worth keeping */
    char *kept_name;
    unsigned kept_count;
    GPtrArray *given; /* of lp_dwarf_answer: the places that the units have not been asked for */
};

static gboolean decides_answers(const lp_section *section)
{
    return lp_dwarf_file_needs(section->name) || g_str_equal(section->name, ".symtab") ||
           g_str_equal(section->name, ".strtab");
}

/* Of the bytes as they are in the file. A build ID would not do: tools edit DWARF and keep that. */
static uint64_t add_checksum(uint64_t sum, Elf *elf)
{
    lp_cursor file = {0};
    if (elf)
        file.at = (const uint8_t *)elf_rawfile(elf, &file.left);

    for (lp_section section = {0}; file.at && lp_elf_next_section(elf, &section);) {
        if (section.header.sh_type == SHT_NOBITS || !decides_answers(&section))
            continue;

        lp_cursor from = lp_cursor_from(file, section.header.sh_offset);
        lp_cursor bytes = lp_cursor_take(&from, section.header.sh_size);
        sum = lp_answers_checksum(sum, bytes.at, bytes.left);
    }
    return sum;
}

/* Two builds of one version may differ in how they spell a name. */
static char *own_build_id(void)
{
    int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;

    char *id = lp_elf_build_id(fd);
    close(fd);
    return id;
}

static GBytes *read_kept(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return NULL;

    struct stat status;
    GBytes *kept = NULL;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= MOST_FILE_BYTES) {
        void *bytes = g_malloc(status.st_size);
        ssize_t size = read(fd, bytes, status.st_size);
        kept = g_bytes_new_take(bytes, MAX(size, 0));
    }
    close(fd);
    return kept;
}

static void open_answers(lp_lookups *lookups, const char *kept_dir)
{
    Elf *dwarf = lp_search_dwarf(lookups->search);
    if (!dwarf || lp_dwarf_file_unpacked_bytes(dwarf) < LEAST_UNPACKED_BYTES)
        return;
    g_autofree char *reader = own_build_id();
    if (!reader)
        return;

    uint64_t sum = add_checksum(0, dwarf);
    sum = add_checksum(sum, lp_search_dwz(lookups->search, dwarf));
    Elf *named = lp_search_symbols(lookups->search);
    if (named != dwarf)
        sum = add_checksum(sum, named);

    lookups->kept_name = g_strdup_printf(LP_KEPT_LOOKUPS "/%016" PRIx64, sum);
    g_autofree char *path = g_build_filename(kept_dir, lookups->kept_name, NULL);
    g_autofree char *stamp = g_strdup_printf("%s by lastprof %s, libdw %s", lookups->kept_name,
                                             reader, dwfl_version(NULL));
    g_autoptr(GBytes) kept = read_kept(path);
    lookups->answers = lp_answers_new(stamp, kept);
    lookups->kept_count = lp_answers_count(lookups->answers);
}

lp_lookups *lp_lookups_open(lp_search *search, const char *kept_dir, lp_symbol_finder *find_symbol,
                            void *data)
{
    lp_lookups *lookups = g_new(lp_lookups, 1);
    *lookups = (lp_lookups){
        .search = search, .find_symbol = find_symbol, .symbols = data, .given = g_ptr_array_new()};
    if (kept_dir && *kept_dir)
        open_answers(lookups, kept_dir);
    return lookups;
}

void lp_lookups_close(lp_lookups *lookups)
{
    if (!lookups)
        return;
    lp_units_close(lookups->units);
    g_clear_pointer(&lookups->answers, lp_answers_free);
    g_ptr_array_unref(lookups->given);
    g_free(lookups->kept_name);
    g_free(lookups);
}

static lp_dwarf_answer ask_units(lp_units *units, lp_dwarf_question question)
{
    lp_dwarf_answer answer = {.question = question};

    if (question.asks == LP_ASKS_PLACE)
        answer.place = lp_units_place(units, question.address, (unsigned)question.number);
    else if (question.asks == LP_ASKS_DEFINITION)
        answer.verdict = lp_units_definition(units, question.address, question.name);
    else
        answer.verdict = lp_units_is_remnant(units, question.address, question.number);
    return answer;
}

static lp_units *open_units(lp_lookups *lookups)
{
    if (!lookups->units)
        lookups->units = lp_units_open(lookups->search, lookups->find_symbol, lookups->symbols);
    return lookups->units;
}

lp_units *lp_lookups_units(lp_lookups *lookups)
{
    lp_units *units = open_units(lookups);

    /* A source is judged by the units in which places have been found in it. */
    for (unsigned i = 0; i < lookups->given->len; i++)
        ask_units(units, ((const lp_dwarf_answer *)lookups->given->pdata[i])->question);
    g_ptr_array_set_size(lookups->given, 0);
    return units;
}

gboolean lp_lookups_spare_dwarf(const lp_lookups *lookups)
{
    return lookups->kept_count > 0 && !lookups->units;
}

lp_dwarf_answer lp_lookups_ask(lp_lookups *lookups, lp_dwarf_question question)
{
    const lp_dwarf_answer *kept =
        lp_lookups_spare_dwarf(lookups) ? lp_answers_find(lookups->answers, &question) : NULL;
    if (kept) {
        if (question.asks == LP_ASKS_PLACE)
            g_ptr_array_add(lookups->given, (void *)kept);
        return *kept;
    }

    lp_dwarf_answer answer = ask_units(open_units(lookups), question);
    if (lookups->answers)
        lp_answers_add(lookups->answers, &answer);
    return answer;
}

GBytes *lp_lookups_to_keep(const lp_lookups *lookups, const char **kept_name)
{
    /* The stamp does not cover .dwo files, which may come and go. */
    if (!lookups->answers || lp_answers_count(lookups->answers) == lookups->kept_count ||
        lp_search_has_sought_dwo(lookups->search))
        return NULL;

    g_autoptr(GBytes) bytes = lp_answers_encode(lookups->answers);
    *kept_name = lookups->kept_name;
    return g_bytes_get_size(bytes) <= MOST_FILE_BYTES ? g_steal_pointer(&bytes) : NULL;
}
