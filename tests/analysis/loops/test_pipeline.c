/* The expected cycles follow from the latencies and ports in the makers' optimisation manuals. */
#include "analysis/loops/pipeline.h"
#include "analysis/mca/cpus.h"
#include "analysis/mca/program.h"
#include "tests/recording/parts.h"
#include "tests/symbols/toolchain.h"

#include <math.h>
#include <sys/stat.h>

#define INFO(name, value) "<info name=\"CPU" name "\" value=\"" value "\"/>"
#define MACHINE(infos) "<?xml version=\"1.0\"?><topology><object>" infos "</object></topology>"
#define X86(vendor, family, model)                                                                 \
    MACHINE(INFO("Vendor", vendor) INFO("FamilyNumber", family) INFO("ModelNumber", model))
#define ARM_CORE(part) INFO("Implementer", "0x41") INFO("Part", part)
#define ICE_LAKE X86("GenuineIntel", "6", "106")

static void cpus_are_known_by_their_numbers(void)
{
    static const struct {
        const char *xml, *name;
    } cases[] = {
        {ICE_LAKE, "icelake-server"},
        {X86("GenuineIntel", "6", "207"), "sapphirerapids"},
        {X86("GenuineIntel", "6", "87"), "none"}, /* Knights Landing */
        {X86("AuthenticAMD", "23", "1"), "znver1"},
        {X86("AuthenticAMD", "23", "49"), "znver2"},
        {X86("AuthenticAMD", "25", "1"), "znver3"},
        {X86("AuthenticAMD", "25", "160"), "znver4"},
        {X86("AuthenticAMD", "6", "106"), "none"},
        {MACHINE(ARM_CORE("0xd4f") ARM_CORE("0xd4f")), "neoverse-v2"},
        {MACHINE(ARM_CORE("0xd03") ARM_CORE("0xd07")), "none"},
        {MACHINE(INFO("Implementer", "0x46") INFO("Part", "0x001")), "a64fx"},
        {MACHINE(""), "none"},
        {"<topology><info", "none"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const lp_mca_cpu *cpu = lp_mca_cpu_of(cases[i].xml);
        CHECK_TEXT(cpu ? cpu->name : "none", cases[i].name);
    }
}

static void captured_machines_are_known(void)
{
    static const char *const cases[][2] = {{"topologies/epyc-zen4-2s.xml", "znver4"},
                                           {"topologies/raptorlake-hybrid.xml", "alderlake"},
                                           {"topologies/power9.xml", "none"}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *path = lp_test_shared(cases[i][0]);
        g_autofree char *xml = NULL;
        if (!path)
            return;

        REQUIRE(g_file_get_contents(path, &xml, NULL, NULL));
        const lp_mca_cpu *cpu = lp_mca_cpu_of(xml);
        CHECK_TEXT(cpu ? cpu->name : "none", cases[i][1]);
    }
}

/* A script that tells that version, and else runs `body`. */
static const char *fake_program(const char *name, unsigned version, const char *body)
{
    const char *path = lp_test_scratch(name);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *script = g_strdup_printf(
        "#!/bin/sh\n[ \"$1\" = --version ] && exec echo LLVM version %u.1.0\n%s\n", version, body);

    g_mkdir_with_parents(folder, 0700);
    CHECK(g_file_set_contents(path, script, -1, NULL) && chmod(path, 0700) == 0, "%s", path);
    return path;
}

static void the_newest_program_is_found(void)
{
    g_autofree char *path = g_strjoin(":", lp_test_scratch("a"), "", lp_test_scratch("b"), NULL);
    const char *libraries = lp_test_scratch("lib");
    CHECK(!lp_mca_search(path, libraries).path, "found one among none");

    const char *plain = fake_program("a/llvm-mca", 14, "");
    CHECK_TEXT(lp_mca_search(path, libraries).path, plain);
    CHECK_EQUAL(lp_mca_search(path, libraries).version, 14);

    const char *numbered = fake_program("b/llvm-mca-19", 19, "");
    fake_program("lib/llvm-19/bin/llvm-mca", 19, "");
    fake_program("lib/llvm-21/bin/clang", 21, "");
    CHECK_TEXT(lp_mca_search(path, libraries).path, numbered);

    const char *debians = fake_program("lib/llvm-20/bin/llvm-mca", 20, "");
    CHECK_TEXT(lp_mca_search(path, libraries).path, debians);
}

static void a_program_that_hangs_is_ended(void)
{
    g_autoptr(GError) error = NULL;
    const char *argv[] = {fake_program("hangs", 19, "exec sleep 1000"), NULL};
    g_autofree char *output = lp_mca_run(argv, "nop\n", 50, &error);

    CHECK(!output, "it gave %s", output);
    CHECK_CONTAINS(MESSAGE(error), "too long");
}

typedef struct {
    const char *body; /* it ends in a branch to the label 1 */
    gboolean carries_memory;
    double least_cycles, throughput_cycles; /* the second is not checked if it is 0 */
    const char *limit;
} loop;

/* Assembled loops, each as a case. */
typedef struct {
    lp_code code;
    GPtrArray *paths;
    GArray *cases;
} program;

static void program_free(program *p)
{
    lp_binary_close(p->code.binary);
    g_hash_table_unref(p->code.pipelines);
    g_ptr_array_unref(p->paths);
    g_array_unref(p->cases);
    g_free(p);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(program, program_free)

static void add_case(program *p, unsigned number, gboolean carries_memory)
{
    g_autofree char *name = g_strdup_printf("f%u", number);
    uint64_t address = 0;
    REQUIRE(lp_binary_defines(p->code.binary, (const char *[]){name, NULL}, &address));
    const lp_routine *routine = lp_binary_routine(p->code.binary, address, NULL);
    REQUIRE(routine);

    GPtrArray *path = g_ptr_array_new();
    for (unsigned i = 0; i < routine->count; i++)
        g_ptr_array_add(path, &routine->instructions[i]);
    g_ptr_array_add(p->paths, path);

    lp_pipeline_case added = {
        .code = &p->code, .routine = routine, .path = path, .carries_memory = carries_memory};
    g_array_append_val(p->cases, added);
}

static program *assemble(const char *compiler, const loop *loops, unsigned count)
{
    g_autoptr(GString) script = g_string_new(compiler);
    g_string_append(script, " -shared -nostdlib -o program -xassembler - <<'END'\n");
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(script, ".type f%u, %%function\nf%u:\n1: %s\n.size f%u, .-f%u\n", i,
                               i, loops[i].body, i, i);
    g_string_append(script, "END\n");

    const char *folder = new_folder();
    if (!have(compiler) || !run(folder, script->str))
        return NULL;

    program *p = g_new0(program, 1);
    p->code.binary = open_in(folder, "program");
    p->code.pipelines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    p->paths = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    p->cases = g_array_new(FALSE, FALSE, sizeof(lp_pipeline_case));
    for (unsigned i = 0; i < count; i++)
        add_case(p, i, loops[i].carries_memory);
    return p;
}

/* For a recording from that machine. Returns the first remark, or "". */
static const char *model(program *p, const char *xml)
{
    const char *path = lp_test_scratch("0.lprec");
    g_autoptr(lp_writer) writer = start_part(path, "host", LP_DEFAULT_MAX_BYTES);
    if (xml)
        lp_writer_put(writer, LP_TOPOLOGY, &(lp_topology_record){xml});
    end_part(writer, 2 * SECOND);

    g_autoptr(lp_part) part = lp_part_open(path, NULL);
    g_autoptr(lp_notes) notes = lp_notes_new();
    lp_model_pipelines(part, p->cases, notes);
    return lp_notes_count(notes) ? g_intern_string(lp_notes_at(notes, 0)->sentence) : "";
}

static gboolean have_mca(void)
{
    if (lp_mca_find().version >= LP_LEAST_MCA_VERSION)
        return TRUE;

    lp_test_skip("llvm-mca 19 or later is not installed");
    return FALSE;
}

static gboolean is_near(double got, double wanted)
{
    return isnan(wanted) ? isnan(got) : fabs(got - wanted) <= 0.15 * wanted;
}

static void check_answers(const program *p, const loop *loops, unsigned count)
{
    REQUIRE(p->cases->len == count);

    for (unsigned i = 0; i < count; i++) {
        const lp_pipeline_case *got = &g_array_index(p->cases, lp_pipeline_case, i);
        const loop *wanted = &loops[i];

        CHECK(is_near(got->least_cycles, wanted->least_cycles), "%s: at least %g cycles",
              wanted->body, got->least_cycles);
        CHECK(wanted->throughput_cycles == 0 ||
                  is_near(got->throughput_cycles, wanted->throughput_cycles),
              "%s: %g cycles of throughput", wanted->body, got->throughput_cycles);
        if (wanted->limit)
            CHECK_TEXT(got->limit, wanted->limit);
    }
}

#define X86_COMPILER "x86_64-linux-gnu-gcc"
#define AGAIN "; dec %rcx; jne 1b"
#define FOUR(line) ".rept 4; " line "; .endr"
#define RECURRENCE "movsd (%rax),%xmm0; mulsd %xmm1,%xmm0; movsd %xmm0,8(%rax); add $8,%rax" AGAIN

static const loop x86_loops[] = {
    {FOUR("addsd (%rax),%xmm0") AGAIN, FALSE, 16, 2, NULL},
    {"vdivpd %ymm1,%ymm2,%ymm3" AGAIN, FALSE, 8, 8, "the divider"},
    {FOUR("vmovupd (%rax),%ymm0; vmovupd 1b(%rip),%ymm1") AGAIN, FALSE, 4, 4, "the load units"},
    {FOUR("vpermpd $1,%ymm1,%ymm2") AGAIN, FALSE, 4, 4, "the shuffle units"},
    {FOUR("vmulpd (%rax){1to8},%zmm1,%zmm2{%k1}{z}; vaddpd %zmm1,%zmm1,%zmm3") AGAIN, FALSE, 4, 4,
     "the floating-point units"},
    {RECURRENCE, TRUE, 10, 0, NULL},
    {RECURRENCE, FALSE, 1.2, 0, NULL},
    /* With an inner branch, and the padding of assemblers. */
    {"test %rdx,%rdx; je 2f; .nops 11; 2: .byte 0x2e,0x2e; imul %rax,%rax" AGAIN, FALSE, 3, 0,
     NULL},
    {"call 1b" AGAIN, FALSE, NAN, NAN, NULL},
    {"lock addl $1,(%rax)" AGAIN, FALSE, NAN, NAN, NULL},
    {"idiv %esi" AGAIN, FALSE, NAN, NAN, NULL},
};

static void x86_loops_have_their_bounds(void)
{
    g_autoptr(program) p = assemble(X86_COMPILER, x86_loops, G_N_ELEMENTS(x86_loops));
    if (!p || !have_mca())
        return;

    CHECK_TEXT(model(p, ICE_LAKE), "");
    check_answers(p, x86_loops, G_N_ELEMENTS(x86_loops));

    /* They are remembered, but only for that CPU. */
    g_setenv("LASTPROF_LLVM_MCA", "", TRUE);
    CHECK_TEXT(model(p, ICE_LAKE), "");
    check_answers(p, x86_loops, G_N_ELEMENTS(x86_loops));
    CHECK_CONTAINS(model(p, X86("AuthenticAMD", "25", "1")), "llvm-mca is not on PATH");
    g_unsetenv("LASTPROF_LLVM_MCA");
}

static void arm_loops_have_their_bounds(void)
{
    static const loop loops[] = {
        {"ldr d1,[x0],#8; " FOUR("fmul d0,d0,d1") "; cmp x0,x1; b.ne 1b", FALSE, 12, 2,
         "the floating-point units"},
        /* The Neoverse N1 has no SVE, so that line is an error to llvm-mca. */
        {".arch armv8-a+sve; fadd z0.d,z0.d,z1.d; subs x1,x1,#1; b.ne 1b", FALSE, NAN, NAN, NULL},
        {"adrp x2,1b; ldr d2,1b; tbz w3,#2,2f; 2: " FOUR("fadd v0.2d,v0.2d,v1.2d") "; cbnz x1,1b",
         FALSE, 8, 0, NULL},
    };
    g_autoptr(program) p = assemble("aarch64-linux-gnu-gcc", loops, G_N_ELEMENTS(loops));
    if (!p || !have_mca())
        return;

    CHECK_TEXT(model(p, MACHINE(ARM_CORE("0xd0c"))), "");
    check_answers(p, loops, G_N_ELEMENTS(loops));
}

#define REPORT(unit) "echo '{\"CodeRegions\": [], \"TargetInfo\": {\"Resources\": [" unit "]}}'"

static void without_a_sound_model_there_are_no_figures(void)
{
    static const struct {
        unsigned version;
        const char *body, *xml, *remark;
    } cases[] = {
        {14, "", ICE_LAKE, "is of LLVM 14, which is too old"},
        {19, "exit 1", ICE_LAKE, "failed"},
        {19, "echo '{\"CodeRegions\": [{'; kill -9 $$", ICE_LAKE, "failed"},
        {19, REPORT("\"SKXPort0\""), ICE_LAKE, "has no model of the CPU icelake-server"},
        {19, REPORT("7"), ICE_LAKE, "has no model"},
        {19, REPORT("\"ICXPort0\""), ICE_LAKE, ""},
        {19, "", X86("GenuineIntel", "6", "87"), "no model of the recorded CPU"},
        {19, "", MACHINE(ARM_CORE("0xd0c")), ""},
        {19, "", NULL, ""},
    };
    g_autoptr(program) p = assemble(X86_COMPILER, x86_loops, 1);
    if (!p)
        return;

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_setenv("LASTPROF_LLVM_MCA", fake_program("fake", cases[i].version, cases[i].body), TRUE);
        g_hash_table_remove_all(p->code.pipelines);

        const char *remark = model(p, cases[i].xml);
        CHECK(strstr(remark, cases[i].remark) && !*remark == !*cases[i].remark, "%zu: %s", i,
              remark);
        check_answers(p, &(loop){cases[i].body, FALSE, NAN, NAN, NULL}, 1);
    }
    g_unsetenv("LASTPROF_LLVM_MCA");
}

TEST_MAIN(TEST(cpus_are_known_by_their_numbers), TEST(captured_machines_are_known),
          TEST(the_newest_program_is_found), TEST(a_program_that_hangs_is_ended),
          TEST(x86_loops_have_their_bounds), TEST(arm_loops_have_their_bounds),
          TEST(without_a_sound_model_there_are_no_figures))
