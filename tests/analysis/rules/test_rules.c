#include "tests/analysis/rules/cases.h"
#include "tests/unit.h"

#define CLOSE(start) "add rax,0x1; cmp rax,rsi; jne @" #start "; ret"

#define GCC_O2                                                                                     \
    {                                                                                              \
        .language = LP_LANGUAGE_C, .compiler = LP_COMPILER_GCC, .has_flags = TRUE,                 \
        .optimisation = 2                                                                          \
    }
#define GCC_NATIVE                                                                                 \
    {                                                                                              \
        .language = LP_LANGUAGE_C, .compiler = LP_COMPILER_GCC, .has_flags = TRUE,                 \
        .optimisation = 3, .vectorises = TRUE, .is_for_one_cpu = TRUE                              \
    }

static const char column_walk[] =
    "xor ecx,ecx; lea rdx,[rdi+rcx*8]; xor eax,eax;"
    "movsd xmm0,QWORD PTR [rdx]; mulsd xmm0,xmm1; movsd QWORD PTR [rdx],xmm0;"
    "add rdx,r8; add rax,0x1; cmp rax,rsi; jne @3;"
    "add rcx,0x1; cmp rcx,r9; jne @1; ret";
static const char sum[] = "xor eax,eax; addsd xmm0,QWORD PTR [rdi+rax*8];" CLOSE(1);
static const char scale[] = "xor eax,eax; movsd xmm0,QWORD PTR [rdi+rax*8]; mulsd xmm0,xmm1;"
                            "movsd QWORD PTR [rdx+rax*8],xmm0;" CLOSE(1);
static const char vector_scale[] =
    "xor eax,eax; vmulpd ymm0,ymm1,YMMWORD PTR [rdi+rax*1];"
    "vmovupd YMMWORD PTR [rdx+rax*1],ymm0; add rax,0x20; cmp rax,rsi; jne @1; ret";
static const char gather[] =
    "xor eax,eax; movsxd rcx,DWORD PTR [rdx+rax*4]; movsd xmm0,QWORD PTR [rdi+rcx*8];"
    "movsd QWORD PTR [r8+rax*8],xmm0;" CLOSE(1);
static const char selection[] = "xor eax,eax; cmp BYTE PTR [rdi+rax*1],0x0; je @5;"
                                "mov DWORD PTR [rdx+rcx*4],eax; add rcx,0x1;" CLOSE(1);

static void check_verdict(made_up_loop made, const char *rule, unsigned culprit, const char *words)
{
    g_autoptr(studied_loop) s = judged(&made);
    const lp_verdict *verdict = &s->verdict;

    CHECK(g_strcmp0(verdict->rule, rule) == 0, "%s, not %s, for %s", verdict->rule, rule,
          made.code);
    if (!verdict->rule || !rule)
        return;

    g_autofree char *said = g_strconcat(verdict->evidence, ": ", verdict->advice, NULL);
    CHECK_CONTAINS(said, words);
    CHECK_EQUAL(verdict->culprit - s->code->routine.instructions, culprit);
    CHECK(verdict->speedup > 1.4, "%s gains %f", rule, verdict->speedup);
}

static void check_silent(made_up_loop made)
{
    check_verdict(made, NULL, 0, NULL);
}

static void a_column_walk_is_strided_unless_it_stays_in_l1(void)
{
    made_up_loop walk = {column_walk,           .samples = {[3] = 90, [5] = 10},
                         .trips = {2000, 1000}, .stride_bytes = 8000,
                         .strided = 3,          .resident_bytes = 20 * MIB};
    check_verdict(walk, "strided-walk", 3, "steps 8,000 B a turn");
    check_verdict(walk, "strided-walk", 3, "over the last index");

    walk.build.language = LP_LANGUAGE_FORTRAN;
    walk.cycles = 30;
    check_verdict(walk, "strided-walk", 3, "30 cycles a turn");
    check_verdict(walk, "strided-walk", 3, "over the first index");

    check_silent((made_up_loop){column_walk, .samples = {[3] = 90, [5] = 10}, .trips = {40, 40},
                                .stride_bytes = 320, .strided = 3});
}

static void a_stride_that_is_not_known_or_costs_nothing_is_not_blamed(void)
{
    check_silent((made_up_loop){column_walk, .samples = {[3] = 100}, .trips = {2000, 1000}});
    check_silent((made_up_loop){column_walk, .samples = {[3] = 100}, .trips = {2000, 100000},
                                .cycles = 1.6, .stride_bytes = 8000, .strided = 3});
}

static void a_short_walk_at_a_power_of_two_has_conflicts(void)
{
    made_up_loop walk = {column_walk, .samples = {[3] = 100}, .trips = {64, 512},
                         .stride_bytes = 4096, .strided = 3};
    check_verdict(walk, "cache-conflicts", 3, "pad");

    walk.stride_bytes = 4160;
    check_silent(walk);
}

static void more_streams_than_ways_have_conflicts_if_pages_apart(void)
{
    for (unsigned apart = 0x1000; apart <= 0x1040; apart += 0x40) {
        g_autoptr(GString) code = g_string_new("xor eax,eax;");
        made_up_loop streams = {.trips = {64}};

        for (unsigned i = 0; i < 12; i++) {
            g_string_append_printf(code, "vmulpd ymm%u,ymm15,YMMWORD PTR [rdi+rax*1+0x%x];", i,
                                   i * apart);
            streams.samples[1 + i] = i ? 10 : 20;
        }
        streams.code = g_string_append(code, "add rax,0x20; cmp rax,rsi; jne @1; ret")->str;
        check_verdict(streams, apart == 0x1000 ? "cache-conflicts" : NULL, 1, "12 walks");
    }
}

static void a_long_stream_is_bandwidth_and_a_short_one_healthy(void)
{
    made_up_loop stream = {vector_scale, .samples = {[1] = 70, [2] = 30}, .trips = {4e6},
                           .resident_bytes = 260 * MIB};
    check_verdict(stream, "memory-bandwidth", 1, "beyond L3");

    stream.trips[0] = 256;
    check_silent(stream);
}

static void chases_and_slow_gathers_are_latency(void)
{
    check_verdict((made_up_loop){"mov rdi,QWORD PTR [rdi]; test rdi,rdi; jne @0; ret",
                                 .samples = {100}, .resident_bytes = 100 * MIB},
                  "memory-latency", 0, "needs the one before");
    check_verdict((made_up_loop){"ldr x0, [x0]; cbnz x0, @0; ret", EM_AARCH64, .samples = {100},
                                 .resident_bytes = 100 * MIB},
                  "memory-latency", 0, "needs the one before");

    made_up_loop lookups = {gather, .samples = {[1] = 5, [2] = 80, [3] = 15}, .trips = {1e7},
                            .cycles = 40, .resident_bytes = 200 * MIB};
    check_verdict(lookups, "memory-latency", 2, "scattered");

    /* The same spread of samples, at a speed that no miss would allow. */
    lookups.cycles = 3;
    check_silent(lookups);
}

static void an_index_from_one_arm_makes_no_chase_of_the_other(void)
{
    check_verdict(
        (made_up_loop){
            "xor eax,eax; mov ecx,DWORD PTR [rdx+rax*4]; test ecx,ecx; js @6; mov r8d,ecx; jmp @7;"
            "mov r8d,eax; mov r8d,DWORD PTR [rdi+r8*4];" CLOSE(1),
            .samples = {[7] = 100}, .trips = {1e6}, .cycles = 50, .resident_bytes = 130 * MIB},
        "memory-latency", 7, "scattered");
}

static void a_branch_beside_a_miss_is_not_blamed(void)
{
    check_verdict((made_up_loop){"xor eax,eax; imul ecx,ecx,0x15a4e35; test ecx,ecx; js @5;"
                                 "mov DWORD PTR [rdx],0x1; mov r8d,DWORD PTR [rdi+r8*4];" CLOSE(1),
                                 .samples = {[3] = 4, [5] = 96},
                                 .landings = {[4] = 2, [5] = 2, [6] = 96}, .trips = {1e6},
                                 .cycles = 300, .resident_bytes = 130 * MIB},
                  "memory-latency", 5, "needs the one before");
}

static void counted_page_walks_are_tlb_pressure(void)
{
    made_up_loop lookups = {gather, .samples = {[2] = 100}, .missed = "dtlb-load-walks",
                            .misses = 40};
    check_verdict(lookups, "tlb-pressure", 2, "huge pages");

    lookups.misses = 1;
    check_silent(lookups);
}

static void atomics_and_shared_lines_are_found(void)
{
    check_verdict((made_up_loop){"xor eax,eax; lock add QWORD PTR [rdi],0x1;" CLOSE(1),
                                 .samples = {[1] = 100}},
                  "atomics", 1, "local variables");

    made_up_loop counter = {"xor eax,eax; add QWORD PTR [rdi],0x1;" CLOSE(1),
                            .samples = {[1] = 100}, .trips = {1e8}, .cycles = 60,
                            .has_threads = TRUE};
    check_verdict(counter, "atomics", 1, "one cache line");
}

static void a_sum_may_be_reordered_but_no_flag_helps_a_recurrence(void)
{
    made_up_loop total = {sum, .samples = {[1] = 100}, .trips = {2048}, .build = GCC_NATIVE};
    check_verdict(total, "dependency-chain", 1, "allow reordering");

    total.build.may_reorder = TRUE;
    check_verdict(total, "dependency-chain", 1, "partial results");

    /* The core works on several such short sums at once. */
    total.trips[0] = 8;
    check_silent(total);

    check_verdict((made_up_loop){"xor eax,eax; movsd xmm0,QWORD PTR [rdi+rax*8]; mulsd xmm0,xmm1;"
                                 "movsd QWORD PTR [rdi+rax*8+0x8],xmm0;" CLOSE(1),
                                 .samples = {[1] = 30, [2] = 70}, .trips = {1000}},
                  "dependency-chain", 2, "through memory: no flag vectorises it");
    check_verdict((made_up_loop){"mov x2, #0x0; ldr d1, [x0, x2, lsl #3]; fmadd d0, d0, d2, d1;"
                                 "add x2, x2, #0x1; cmp x2, x1; b.ne @1; ret",
                                 EM_AARCH64, .samples = {[2] = 100}, .trips = {1000}},
                  "dependency-chain", 2, "no flag vectorises it");
}

static void divisions_are_not_memory_however_large_the_array(void)
{
    check_verdict((made_up_loop){"xor eax,eax; movsd xmm0,QWORD PTR [rdi+rax*8]; divsd xmm0,xmm1;"
                                 "movsd QWORD PTR [rdi+rax*8],xmm0;" CLOSE(1),
                                 .samples = {[2] = 90, [3] = 10}, .trips = {1e7}, .cycles = 5,
                                 .resident_bytes = 90 * MIB},
                  "division", 2, "reciprocal");
}

static void time_in_libm_is_the_callers(void)
{
    made_up_loop wave = {"xor ebx,ebx; movsd xmm0,QWORD PTR [rbp+rbx*8]; call 0x40;"
                         "movsd QWORD PTR [r12+rbx*8],xmm0; add rbx,0x1; cmp rbx,r13; jne @1; ret",
                         .samples = {[1] = 5, [2] = 10, [3] = 5}, .math_samples = 180,
                         .build = GCC_NATIVE};
    check_verdict(wave, "math-calls", 2, "90% of its time is in libm");
    check_verdict(wave, "math-calls", 2, "build with -ffast-math,");

    wave.build.may_reorder = TRUE;
    check_verdict(wave, "math-calls", 2, "loop of their own");

    wave.math_samples = 5;
    check_silent(wave);
}

static void a_scalar_loop_is_told_what_prevents_vectors(void)
{
    made_up_loop loop = {scale, .samples = {[1] = 30, [2] = 30, [3] = 40}, .trips = {1000},
                         .build = GCC_O2};
    check_verdict(loop, "scalar-loop", 3, "build with -O3");

    loop.build.optimisation = 3;
    check_verdict(loop, "scalar-loop", 3, "without the flag");

    loop.build = (lp_build_facts)GCC_NATIVE;
    check_verdict(loop, "scalar-loop", 3, "might overlap: declare the pointers restrict");

    /* Its six instructions take 1.1 cycles, and over twice that on a shared core. */
    loop.cycles = 2.6;
    check_verdict(loop, "scalar-loop", 3, "might overlap");

    check_verdict((made_up_loop){"xor eax,eax; add DWORD PTR [rdi+rax*4],0x1; add rax,0x1;"
                                 "cmp DWORD PTR [rsi],eax; jg @1; ret",
                                 .samples = {[1] = 100}, .build = GCC_NATIVE},
                  "scalar-loop", 1, "the bound is loaded again");
    check_silent((made_up_loop){vector_scale, .samples = {[1] = 70, [2] = 30}, .trips = {250},
                                .build = GCC_O2});
}

static void a_branch_must_go_both_ways_and_be_slow(void)
{
    made_up_loop pick = {selection,
                         .samples = {[1] = 15, [2] = 70, [7] = 15},
                         .landings = {[1] = 15, [2] = 15, [3] = 18, [4] = 12, [5] = 28, [6] = 12},
                         .trips = {1e7},
                         .cycles = 12,
                         .resident_bytes = 60 * MIB};
    check_verdict(pick, "unpredictable-branches", 2, "both ways");

    /* So small a loop looks the same when all is foreseen. */
    pick.cycles = 2;
    check_silent(pick);
    pick.cycles = 0;
    check_silent(pick);

    check_silent((made_up_loop){selection, .samples = {[1] = 40, [2] = 60},
                                .landings = {[2] = 40, [5] = 60}, .trips = {1e7}, .cycles = 12,
                                .resident_bytes = 60 * MIB});
}

static void counted_mispredictions_decide_alone(void)
{
    made_up_loop pick = {selection, .samples = {[2] = 100}, .missed = "branch-misses",
                         .misses = 80};
    check_verdict(pick, "unpredictable-branches", 2, "80.0 mispredictions");

    pick.misses = 6;
    check_silent(pick);
}

static void a_ladder_of_conditions_shares_its_foot(void)
{
    check_verdict(
        (made_up_loop){"xor eax,eax; mov ecx,DWORD PTR [rdi+rax*4];"
                       "cmp ecx,0x1; jbe @11; inc edx; cmp ecx,0x2; jbe @11; inc edx; cmp ecx,0x3; "
                       "jbe @11; inc edx;" CLOSE(1),
                       .samples = {[1] = 20, [3] = 20, [6] = 20, [9] = 40},
                       .landings = {[1] = 20, [4] = 6, [7] = 4, [10] = 4, [11] = 36, [12] = 30},
                       .trips = {1e7}, .cycles = 20, .resident_bytes = 60 * MIB},
        "unpredictable-branches", 3, "both ways");
}

static void a_sum_down_a_column_is_told_to_swap_its_loops(void)
{
    check_verdict(
        (made_up_loop){
            "xor ecx,ecx; lea rdx,[rdi+rcx*4]; xor eax,eax; addss xmm0,DWORD PTR [rdx];"
            "add rdx,0x640; add rax,0x1; cmp rax,rsi; jne @3; add rcx,0x1; cmp rcx,r9; jne @1; ret",
            .samples = {[3] = 100}, .trips = {300, 400}},
        "strided-walk", 3, "swap the loops");
}

static void one_integer_in_a_vector_register_is_scalar(void)
{
    check_verdict(
        (made_up_loop){"xor eax,eax; vmovd xmm0,DWORD PTR [rdi+rax*4]; vpminsd xmm0,xmm0,xmm1;"
                       "vmovd DWORD PTR [rdx+rax*4],xmm0;" CLOSE(1),
                       .samples = {[1] = 100}, .trips = {1000}, .build = GCC_NATIVE},
        "scalar-loop", 1, "might overlap");
}

static void an_unoptimised_build_comes_before_all_else(void)
{
    check_verdict((made_up_loop){sum, .samples = {[1] = 100}, .trips = {2048},
                                 .build = {.is_unoptimised = TRUE}},
                  "unoptimised-build", 1, "-O2");
}

static void too_few_samples_give_no_verdict(void)
{
    check_silent((made_up_loop){sum, .samples = {[1] = 4}, .trips = {2048}});
}

/* Its short rows would fit L1, but other loops push them out. At the made-up IPC of 0.5, 2,000 in
 * 1,000 instructions is one in each cycle. */
static void a_prefetched_stream_is_known_by_its_stalls_or_its_traffic(void)
{
    made_up_loop stream = {vector_scale, .samples = {[1] = 70, [2] = 30}, .trips = {256},
                           .cycles = 9,  .missed = "cache-misses",        .misses = 0.01};
    check_silent(stream);

    stream.missed = "memory-reads";
    stream.misses = 2000.0 / 9;
    check_verdict(stream, "memory-bandwidth", 1, "memory-reads 21.3 GB/s");

    stream.missed = "memory-stalls";
    stream.misses = 0.7 * 2000;
    check_verdict(stream, "memory-bandwidth", 1, "memory-stalls 70%");

    stream.missed = NULL;
    stream.shares[0].metric = "memory_bound";
    stream.shares[0].value = "0.8";
    check_verdict(stream, "memory-bandwidth", 1, "memory_bound 80%");
}

static void the_core_is_not_blamed_while_it_waits_for_memory(void)
{
    made_up_loop adding = {sum, .samples = {[1] = 100}, .trips = {1000}, .cycles = 6,
                           .shares = {{"core_bound", "0.7"}, {"memory_bound", "0.02"}}};
    check_verdict(adding, "dependency-chain", 1, "core_bound 70%");

    adding.shares[0].value = "0.1";
    adding.shares[1].value = "0.7";
    check_verdict(adding, "memory-bandwidth", 1, "memory_bound 70%");

    /* At the pace of its chain it can only be waiting for L1. */
    adding.cycles = 4;
    check_verdict(adding, "dependency-chain", 1, "reduction");
}

static void misses_that_stall_nothing_are_not_blamed(void)
{
    made_up_loop lookups = {gather,
                            .samples = {[1] = 5, [2] = 80, [3] = 15},
                            .trips = {1e7},
                            .cycles = 40,
                            .resident_bytes = 200 * MIB,
                            .missed = "cache-misses",
                            .misses = 50,
                            .shares = {{"l1_stall_share", "0.01"},
                                       {"l2_stall_share", "0.01"},
                                       {"l3_stall_share", "0.02"},
                                       {"memory_stall_share", "0.03"},
                                       {"store_stall_share", "0"}}};
    check_silent(lookups);

    lookups.shares[2].value = "0.6";
    check_verdict(lookups, "memory-latency", 2, "l3_stall_share 60%");

    made_up_loop retiring = {vector_scale, .samples = {[1] = 70, [2] = 30}, .trips = {4e6},
                             .resident_bytes = 260 * MIB, .shares = {{"backend_bound", "0.05"}}};
    check_silent(retiring);
}

TEST_MAIN(TEST(a_prefetched_stream_is_known_by_its_stalls_or_its_traffic),
          TEST(the_core_is_not_blamed_while_it_waits_for_memory),
          TEST(misses_that_stall_nothing_are_not_blamed),
          TEST(a_column_walk_is_strided_unless_it_stays_in_l1),
          TEST(a_stride_that_is_not_known_or_costs_nothing_is_not_blamed),
          TEST(a_short_walk_at_a_power_of_two_has_conflicts),
          TEST(more_streams_than_ways_have_conflicts_if_pages_apart),
          TEST(a_long_stream_is_bandwidth_and_a_short_one_healthy),
          TEST(chases_and_slow_gathers_are_latency),
          TEST(an_index_from_one_arm_makes_no_chase_of_the_other),
          TEST(a_branch_beside_a_miss_is_not_blamed), TEST(counted_page_walks_are_tlb_pressure),
          TEST(atomics_and_shared_lines_are_found),
          TEST(a_sum_may_be_reordered_but_no_flag_helps_a_recurrence),
          TEST(divisions_are_not_memory_however_large_the_array), TEST(time_in_libm_is_the_callers),
          TEST(a_scalar_loop_is_told_what_prevents_vectors),
          TEST(a_branch_must_go_both_ways_and_be_slow), TEST(counted_mispredictions_decide_alone),
          TEST(a_ladder_of_conditions_shares_its_foot),
          TEST(a_sum_down_a_column_is_told_to_swap_its_loops),
          TEST(one_integer_in_a_vector_register_is_scalar),
          TEST(an_unoptimised_build_comes_before_all_else), TEST(too_few_samples_give_no_verdict))
