#include "sampling/process/kallsyms.h"

#include "base/search.h"
#include "counters/pmu/machine.h"
#include "sampling/process/names.h"

/* The list has no sizes. Beyond this an address is in code that it lacks. */
enum { LONGEST_FUNCTION = 128 << 10 };

typedef struct {
    uint64_t address;
    const char *name; /* NULL for data */
    uint64_t offset;  /* 0 until it is used */
} symbol;

struct lp_kernel {
    lp_writer *writer;
    char *text;
    GArray *symbols;
};

static int compare_symbols(const void *left, const void *right)
{
    const symbol *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

lp_kernel *lp_kernel_open(lp_writer *writer)
{
    lp_kernel *kernel = g_new(lp_kernel, 1);
    *kernel = (lp_kernel){writer, NULL, g_array_new(FALSE, FALSE, sizeof(symbol))};
    g_file_get_contents("/proc/kallsyms", &kernel->text, NULL, NULL);
    /* "ffffffff81000000 T name", and a tab before the name of a module. */
    for (char *rest = kernel->text, *line, *at; (line = strsep(&rest, "\n"));) {
        symbol s = {.address = g_ascii_strtoull(line, &at, 16)};
        at[strcspn(at, "\t")] = '\0';
        if (!s.address || strlen(at) <= strlen(" T "))
            continue;
        s.name = strchr("TtWw", at[1]) ? at + strlen(" T ") : NULL;
        g_array_append_val(kernel->symbols, s);
    }
    g_array_sort(kernel->symbols, compare_symbols);
    if (kernel->symbols->len == 0)
        lp_writer_note(
            writer, LP_ON_NAMES, LP_REMARK,
            "Kernel code has no names: /proc/kallsyms shows addresses only with CAP_SYSLOG, or if "
            "kernel.kptr_restrict is 0 (it is %d) and kernel.perf_event_paranoid at most 1.",
            (int)lp_read_number("/proc/sys/kernel/kptr_restrict", 0));
    return kernel;
}

void lp_kernel_close(lp_kernel *kernel)
{
    g_array_unref(kernel->symbols);
    g_free(kernel->text);
    g_free(kernel);
}

static gboolean starts_by(const void *item, uint64_t address)
{
    return ((const symbol *)item)->address <= address;
}

uint64_t lp_kernel_offset(lp_kernel *kernel, uint64_t address)
{
    size_t started = LP_ARRAY_COUNT_BEFORE(kernel->symbols, symbol, starts_by, address);
    symbol *s = started ? &g_array_index(kernel->symbols, symbol, started - 1) : NULL;
    if (!s || !s->name || address - s->address > LONGEST_FUNCTION)
        return 0;
    if (!s->offset)
        s->offset = lp_put_symbol(kernel->writer, (lp_symbol_record){.name = s->name});
    return s->offset;
}
