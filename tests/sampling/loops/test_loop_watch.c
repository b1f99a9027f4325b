/* Samples with made-up registers, in loops of this very program. */
#include "recording/loop_reading.h"
#include "sampling/loops/gauge_cache.h"
#include "sampling/loops/loop_watch.h"
#include "tests/recording/parts.h"

#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each counts register 1 of asm/perf_regs.h up from 0 to register 2. */
#if defined(__x86_64__)
#define TURN(name)                                                                                 \
    "xor %ebx, %ebx\n" #name "_loop: add $1, %rbx\ncmp %rcx, %rbx\njne " #name "_loop\n"
#else
#define TURN(name) "mov x1, 0\n" #name "_loop: add x1, x1, 1\ncmp x1, x2\nb.ne " #name "_loop\n"
#endif

#define FUNCTION(name)                                                                             \
    __asm__(".text\n.p2align 2\n.type " #name ", %function\n" #name ": " TURN(name) #name          \
            "_after: ret\n.size " #name ", . - " #name);                                           \
    extern const char name##_loop[], name##_after[]

FUNCTION(first);
FUNCTION(second);

enum { PERIOD_NS = 1000000, TRIPS = 3000, ENOUGH = 20 };
#define PATIENCE_NS (100 * SECOND)

typedef struct {
    lp_writer *writer;
    lp_modules *modules;
    const lp_module *module;
    const char *binary, *part;
    uint64_t time_ns;
} fixture;

static int find_offset(struct dl_phdr_info *info, size_t size G_GNUC_UNUSED, void *data)
{
    uint64_t *place = data, address = *place - info->dlpi_addr;
    for (const ElfW(Phdr) *s = info->dlpi_phdr; s < info->dlpi_phdr + info->dlpi_phnum; s++)
        if (s->p_type == PT_LOAD && address - s->p_vaddr < s->p_filesz)
            *place = address - s->p_vaddr + s->p_offset;
    return 1;
}

static uint64_t offset_of(const char *code)
{
    uint64_t place = (uintptr_t)code;
    dl_iterate_phdr(find_offset, &place);
    return place;
}

static fixture begin(void)
{
    fixture f = {.binary = lp_test_scratch("binary"), .part = lp_test_scratch("0.lprec")};
    g_autoptr(GMappedFile) self = g_mapped_file_new("/proc/self/exe", FALSE, NULL);
    write_bytes(f.binary, g_mapped_file_get_contents(self), g_mapped_file_get_length(self));

    struct stat status = {0};
    stat(f.binary, &status);
    f.writer = start_part(f.part, "host", 1 << 30);
    f.modules = lp_modules_new(f.writer, lp_test_scratch("files"));
    f.module =
        lp_modules_mapped(f.modules, &(lp_mapped_file){.path = f.binary, .inode = status.st_ino});
    return f;
}

static void end(fixture *f)
{
    lp_modules_free(f->modules);
    lp_writer_close(f->writer);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fixture, end)

typedef struct {
    uint64_t thread, counter;
    gboolean is_precise;
    const char *interrupted; /* as the chain gives it; or NULL */
} hit;

static void add(fixture *f, lp_loop_watch *watch, hit h)
{
    struct perf_event_attr attr = {.precise_ip = h.is_precise};
    lp_ask_for_registers(&attr, LP_ONLY_GENERAL, h.is_precise);

    const uint64_t values[64] = {0, h.counter, TRIPS};
    const uint64_t chain[] = {PERF_CONTEXT_USER, (uintptr_t)h.interrupted};
    lp_raw_sample raw = {.registers = values, .chain = chain, .chain_length = 2 * !!h.interrupted};
    lp_registers registers;
    gboolean has_any = lp_registers_of_sample(&attr, &raw, (uintptr_t)first_loop, &registers);

    f->time_ns += PERIOD_NS;
    lp_sample sample = {.thread = h.thread,
                        .time_us = f->time_ns / 1000,
                        .module = 1,
                        .offset = offset_of(first_loop),
                        .weight = 1};
    lp_loop_watch_add(watch, &sample, f->time_ns, f->module, has_any ? &registers : NULL);
}

/* By thread and time. Frees the watch. */
static GArray *written(fixture *f, lp_loop_watch *watch)
{
    lp_loop_watch_release(watch, PATIENCE_NS);
    lp_loop_watch_free(watch);
    end_part(f->writer, f->time_ns);

    g_autoptr(lp_part) part = lp_part_open(f->part, NULL);
    return samples_of(part);
}

static uint64_t whole_trips(void)
{
    return lp_pack_extent((lp_loop_extent){0, true, TRIPS});
}

static void each_thread_advances_except_across_a_gap(void)
{
    g_auto(fixture) f = begin();
    lp_loop_watch *watch = lp_loop_watch_new(f.writer, FALSE);

    for (uint64_t i = 0; i < ENOUGH; i++) {
        if (i == ENOUGH / 2)
            lp_loop_watch_note_gap(watch);
        add(&f, watch, (hit){.thread = 1, .counter = 10 * i});
        add(&f, watch, (hit){.thread = 2, .counter = 20 * i});
    }

    g_autoptr(GArray) samples = written(&f, watch);
    REQUIRE(samples->len == 2 * ENOUGH);
    for (unsigned i = 0; i < samples->len; i++) {
        const lp_sample *sample = SAMPLE(samples, i);
        uint64_t advance = lp_pack_advance((lp_loop_advance){0, false, 10 * sample->thread});

        CHECK_EQUAL(sample->loop_extent, whole_trips());
        CHECK_EQUAL(sample->loop_advance, i % (ENOUGH / 2) ? advance : 0);
    }
}

static void precise_sample_needs_its_interrupt_in_the_same_loop(void)
{
    const char *const interrupted[] = {first_loop, first_after, second_loop, NULL};
    g_auto(fixture) f = begin();
    lp_loop_watch *watch = lp_loop_watch_new(f.writer, FALSE);

    for (unsigned i = 0; i < ENOUGH; i++)
        add(&f, watch, (hit){1, i, TRUE, interrupted[i % 4]});

    g_autoptr(GArray) samples = written(&f, watch);
    REQUIRE(samples->len == ENOUGH);
    for (unsigned i = 0; i < samples->len; i++) {
        CHECK_EQUAL(SAMPLE(samples, i)->loop_extent, i % 4 ? 0 : whole_trips());
        CHECK_EQUAL(SAMPLE(samples, i)->loop_advance, 0);
    }
}

static void binary_that_is_cut_costs_only_the_readings(void)
{
    enum { MANY = 3000 };
    g_auto(fixture) f = begin();
    lp_loop_watch *watch = lp_loop_watch_new(f.writer, TRUE);

    CHECK_EQUAL(truncate(f.binary, 4096), 0);
    for (unsigned i = 0; i < MANY; i++)
        add(&f, watch, (hit){.thread = 1, .counter = i});

    g_autoptr(GArray) samples = written(&f, watch);
    REQUIRE(samples->len == MANY);
    for (unsigned i = 0; i < samples->len; i++)
        REQUIRE(!SAMPLE(samples, i)->loop_extent && !SAMPLE(samples, i)->loop_advance);
}

static gboolean has_gauges(const fixture *f, lp_gauge_cache *cache, const char *code)
{
    return lp_gauge_cache_find(cache, f->module, offset_of(code), &(lp_gauged_place){0});
}

static gboolean gets_gauges(fixture *f, lp_gauge_cache *cache, const char *code, unsigned samples)
{
    while (samples--)
        lp_gauge_cache_count(cache, f->module, offset_of(code), f->time_ns += PERIOD_NS);
    lp_gauge_cache_work(cache, PATIENCE_NS);
    return has_gauges(f, cache, code);
}

static void function_must_earn_its_gauges_and_may_lose_them(void)
{
    enum { MANY = 20000 };
    g_auto(fixture) f = begin();
    lp_gauge_allowance for_one = {PATIENCE_NS, 0, 1 << 30, lp_gauge_memory_bytes(32)};
    lp_gauge_cache *cache = lp_gauge_cache_new(&(lp_gauge_budget){for_one, for_one});

    CHECK(!gets_gauges(&f, cache, first_loop, 2), "two samples were enough");
    CHECK(gets_gauges(&f, cache, first_loop, ENOUGH), "the first has none");
    CHECK(gets_gauges(&f, cache, first_loop, 10 * MANY), "the first has lost them");
    CHECK(!gets_gauges(&f, cache, second_loop, 1000), "a colder one has taken the memory");
    CHECK(gets_gauges(&f, cache, second_loop, MANY), "a new phase has not taken the memory");
    CHECK(!has_gauges(&f, cache, first_loop), "both have the memory");

    write_bytes(f.binary, "other", 5);
    CHECK(!gets_gauges(&f, cache, first_loop, MANY), "another file was decoded");
    lp_gauge_cache_free(cache);
}

static void only_hot_code_is_decoded_before_the_time_is_earned(void)
{
    g_auto(fixture) f = begin();
    lp_gauge_budget budget = {{PATIENCE_NS, 0, 1 << 30, 1 << 30}, {0, 1e-6, 1 << 30, 1 << 30}};
    lp_gauge_cache *cache = lp_gauge_cache_new(&budget);

    CHECK(gets_gauges(&f, cache, first_loop, 1000), "the hot one has none");
    CHECK(!gets_gauges(&f, cache, second_loop, ENOUGH), "the warm one has not waited");
    f.time_ns += 1000000 * PATIENCE_NS;
    CHECK(gets_gauges(&f, cache, second_loop, 1), "the time was not earned");
    lp_gauge_cache_free(cache);
}

TEST_MAIN(TEST(each_thread_advances_except_across_a_gap),
          TEST(precise_sample_needs_its_interrupt_in_the_same_loop),
          TEST(binary_that_is_cut_costs_only_the_readings),
          TEST(function_must_earn_its_gauges_and_may_lose_them),
          TEST(only_hot_code_is_decoded_before_the_time_is_earned))
