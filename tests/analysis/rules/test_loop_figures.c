#include "tests/analysis/rules/cases.h"
#include "tests/unit.h"

static const char sum[] =
    "xor eax,eax; addsd xmm0,QWORD PTR [rdi+rax*8]; add rax,0x1; cmp rax,rsi; jne @1; ret";

static void unrolling_is_divided_out_of_strides(void)
{
    static const struct {
        made_up_loop made;
        double stride_bytes, footprint_bytes, flops, bytes;
    } cases[] = {
        {{sum, .samples = {[1] = 50}, .trips = {1000}}, 8, 8000, 1, 8},
        {{"xor eax,eax; vmovups ymm0,YMMWORD PTR [rdi+rax*1]; vfmadd213pd ymm0,ymm1,ymm2;"
          "vmovups YMMWORD PTR [rdi+rax*1],ymm0; add rax,0x20; cmp rax,rsi; jne @1; ret",
          .samples = {[1] = 50}, .trips = {1000}},
         8,
         32000,
         8,
         64},
        {{"addss xmm0,DWORD PTR [rdi]; addss xmm1,DWORD PTR [rdi+0x400]; add rdi,0x800; cmp "
          "rdi,rsi; jne @0; ret",
          .samples = {50}, .trips = {100}},
         1024,
         12800,
         2,
         8},
        /* Two pointers, and a step that only the run knows. */
        {{"lea rdx,[rdi+r8*1]; lea r9,[r8+r8*1]; addsd xmm0,QWORD PTR [rdi]; addsd xmm1,QWORD PTR "
          "[rdx];"
          "add rdi,r9; add rdx,r9; sub rsi,0x2; jne @2; ret",
          .samples = {[2] = 50}, .trips = {100}, .stride_bytes = 1600, .strided = 2},
         800,
         12800,
         2,
         16},
        /* Two fields, of which one is stored, are no unrolling. */
        {{"movsd xmm0,QWORD PTR [rdi+0x40]; movsd QWORD PTR [rdi],xmm0; add rdi,0x80; cmp rdi,rsi; "
          "jne @0; ret",
          .samples = {50}, .trips = {100}},
         128,
         12800,
         0,
         16},
        /* Nor are the neighbours of a stencil. */
        {{"addsd xmm0,QWORD PTR [rdi-0x1000]; addsd xmm0,QWORD PTR [rdi+0x1000]; add rdi,0x1000;"
          "cmp rdi,rsi; jne @0; ret",
          .samples = {50}, .trips = {1000}},
         4096,
         64128,
         2,
         16},
        {{"ldp d0, d1, [x0], #32; fmadd d2, d0, d1, d2; cmp x0, x1; b.ne @0; ret", EM_AARCH64,
          .samples = {50}, .trips = {1000}},
         32,
         32000,
         2,
         16},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(studied_loop) s = judged(&cases[i].made);

        REQUIRE(s->c.streams->len == 1);
        CHECK_EQUAL(lp_stream_at(&s->c, 0)->stride_bytes, cases[i].stride_bytes);
        CHECK_NEAR(s->c.footprint_bytes, cases[i].footprint_bytes, 64);
        CHECK_EQUAL(s->anatomy->work.flops, cases[i].flops);
        CHECK_EQUAL(s->anatomy->work.bytes, cases[i].bytes);
    }
}

static void work_that_is_conditional_called_or_unknown_has_no_figure(void)
{
    static const char *const codes[] = {
        "test al,al; je @3; addsd xmm0,QWORD PTR [rdi]; add rdi,0x8; cmp rdi,rsi; jne @0; ret",
        "vaddpd zmm0{k1},zmm0,ZMMWORD PTR [rdi]; add rdi,0x40; cmp rdi,rsi; jne @0; ret",
        "addsd xmm0,QWORD PTR [rbx]; call 0x40; add rbx,0x8; cmp rbx,rbp; jne @0; ret",
        "addsd xmm0,QWORD PTR [rbx]; frobnicate rax; add rbx,0x8; cmp rbx,rbp; jne @0; ret",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        g_autoptr(studied_loop) s =
            judged(&(made_up_loop){codes[i], .samples = {50}, .trips = {1000}});

        CHECK(isnan(s->anatomy->work.flops) && isnan(s->c.footprint_bytes), "%s", codes[i]);
    }
}

static double trips_from_left(const unsigned *lengths, unsigned count, double new_starts)
{
    g_autoptr(studied_loop) s = study_made_up(&(made_up_loop){sum, .samples = {[1] = 50}});
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    s->observed.levels[0].forward = readings(50, 1);
    s->observed.levels[0].backward.samples = new_starts;

    /* An entry gets samples in proportion to its length. */
    for (unsigned i = 0; i < count; i++) {
        for (unsigned j = 0; j < lengths[i] / 4; j++) {
            lp_tally one = readings(1, g_rand_int_range(random, 1, (int)lengths[i] + 1));
            lp_tally_join(&s->observed.levels[0].left, &one);
        }
    }
    judge_made_up(s);
    return s->c.trips[0].exact;
}

static void what_is_left_gives_the_trips_only_if_entries_are_alike(void)
{
    CHECK_NEAR(trips_from_left((const unsigned[]){1000}, 1, 50), 1000, 20);
    CHECK(isnan(trips_from_left((const unsigned[]){1000}, 1, 0)), "from the end of one entry");
    CHECK(isnan(trips_from_left((const unsigned[]){100}, 1, 50)), "from 25 readings");
    CHECK(isnan(trips_from_left((const unsigned[]){200, 400, 600, 800, 1000}, 5, 50)),
          "of a triangle");
}

static void long_entries_do_not_outweigh_short_ones(void)
{
    g_autoptr(studied_loop) s = study_made_up(&(made_up_loop){sum, .samples = {[1] = 50}});
    lp_tally shorter = readings(1000, 100), longer = readings(3000, 300);

    lp_tally_join(&s->observed.levels[0].whole, &shorter);
    lp_tally_join(&s->observed.levels[0].whole, &longer);
    judge_made_up(s);
    CHECK_NEAR(s->c.trips[0].exact, 200, 0.01);
}

static double iterations_from(double trips, double advance, double backward)
{
    g_autoptr(studied_loop) s =
        study_made_up(&(made_up_loop){sum, .samples = {[1] = 100}, .trips = {trips}});

    s->observed.levels[0].forward = readings(100, advance);
    s->observed.levels[0].backward.samples = backward;
    judge_made_up(s);
    return s->c.iterations;
}

static void advances_give_iterations_unless_entries_are_too_short(void)
{
    CHECK_NEAR(iterations_from(1e7, 750000, 7), 100 * 750000.0, 1);
    CHECK(isnan(iterations_from(3000, 1000, 100)), "from positions at random");

    /* It runs 750,000 iterations a period, in entries of 730,000. */
    CHECK(isnan(iterations_from(730000, 20000, 3)), "from a counter that only seems to creep");
}

TEST_MAIN(TEST(unrolling_is_divided_out_of_strides),
          TEST(work_that_is_conditional_called_or_unknown_has_no_figure),
          TEST(what_is_left_gives_the_trips_only_if_entries_are_alike),
          TEST(long_entries_do_not_outweigh_short_ones),
          TEST(advances_give_iterations_unless_entries_are_too_short))
