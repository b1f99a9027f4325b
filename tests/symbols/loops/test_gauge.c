#include "symbols/loops/gauge.h"
#include "tests/symbols/loops/assembly.h"
#include "tests/unit.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9 };

static lp_nest_state read_at(unsigned machine, const char *code, unsigned index,
                             const uint64_t registers[32])
{
    g_autoptr(listed_routine) made = assemble(machine, code);
    lp_gauges *gauges = lp_gauges_new(&made->routine);
    lp_nest_state state = {0};

    CHECK(gauges &&
              lp_gauges_read(gauges, &made->routine.instructions[index], registers, 32, &state),
          "no loop in %s", code);
    lp_gauges_free(gauges);
    return state;
}

static void each_way_of_closing_a_loop_gives_its_trips(void)
{
    static const struct {
        const char *code;
        uint64_t registers[32];
        unsigned machine, index, trips, left;
    } cases[] = {
        {"xor eax,eax; addsd xmm0,QWORD PTR [rdi+rax*8]; add rax,0x1; cmp rax,rsi; jne @1; ret",
         {[RAX] = 10, [RSI] = 100},
         EM_X86_64,
         1,
         100,
         90},
        /* After the increment it is still the same iteration. */
        {"xor eax,eax; addsd xmm0,QWORD PTR [rdi+rax*8]; add rax,0x1; cmp rax,rsi; jne @1; ret",
         {[RAX] = 11, [RSI] = 100},
         EM_X86_64,
         3,
         100,
         90},
        /* The pointer's start is gone, but the count is not. */
        {"lea rdx,[rdi+rsi*8]; addsd xmm0,QWORD PTR [rdi]; add rdi,0x8; cmp rdx,rdi; jne @1; ret",
         {[RDI] = 0x7000000050, [RDX] = 0x7000000320, [RSI] = 100},
         EM_X86_64,
         1,
         100,
         90},
        {"addsd xmm0,QWORD PTR [rdi]; add rdi,0x8; cmp rdi,rsi; jb @0; ret",
         {[RDI] = 0x7000000050, [RSI] = 0x7000000320},
         EM_X86_64,
         0,
         0,
         90},
        {"mov ecx,0x3e8; mov rdi,QWORD PTR [rdi]; dec ecx; jne @1; ret",
         {[RCX] = 7},
         EM_X86_64,
         1,
         1000,
         7},
        {"mov rax,0xfffffffffffff000; addsd xmm0,QWORD PTR [rdi+rax*1]; add rax,0x20; jne @1; ret",
         {[RAX] = -64},
         EM_X86_64,
         1,
         128,
         2},
        /* Fortran counts from 1 to n, in 32 bits, whatever lies above them. */
        {"mov eax,0x1; addsd xmm0,xmm1; add eax,0x1; cmp eax,esi; jle @1; ret",
         {[RAX] = 1, [RSI] = 0xabc00000064},
         EM_X86_64,
         1,
         100,
         100},
        {"xor eax,eax; cmp rax,rsi; jge @6; addsd xmm0,xmm1; add rax,0x1; jmp @1; ret",
         {[RAX] = 0, [RSI] = 5},
         EM_X86_64,
         3,
         5,
         5},
        /* The closing test has been copied into both arms. */
        {"xor eax,eax; test BYTE PTR [rdi+rax*1],0x1; je @7; add rax,0x1; cmp rax,rsi; jne @1; ret;"
         "add rax,0x1; cmp rsi,rax; jne @1; ret",
         {[RAX] = 3, [RSI] = 9},
         EM_X86_64,
         1,
         9,
         6},
        /* A search may end sooner. */
        {"xor eax,eax; cmp BYTE PTR [rdi+rax*1],0x0; je @6; add rax,0x1; cmp rax,rsi; jne @1; ret",
         {[RAX] = 3, [RSI] = 9},
         EM_X86_64,
         1,
         0,
         0},
        /* The bound is in memory. */
        {"xor eax,eax; addsd xmm0,xmm1; add rax,0x1; cmp rax,QWORD PTR [rsp+0x8]; jne @1; ret",
         {[RAX] = 3},
         EM_X86_64,
         1,
         0,
         0},
        {"mov x2, #0x0; ldr d1, [x0, x2, lsl #3]; add x2, x2, #0x1; cmp x1, x2; b.ne @1; ret",
         {[1] = 100, [2] = 10},
         EM_AARCH64,
         1,
         100,
         90},
        {"add x2, x0, #0x320; ldr d1, [x0], #8; cmp x0, x2; b.ne @1; ret",
         {[0] = 0x7000000058, [2] = 0x7000000320},
         EM_AARCH64,
         2,
         100,
         90},
        {"mov x1, #0x9; ldr x0, [x0]; sub x1, x1, #0x1; cmn x1, #0x1; b.ne @1; ret",
         {[1] = 4},
         EM_AARCH64,
         1,
         10,
         5},
        {"mov x1, #0x9; ldr x0, [x0]; sub x1, x1, #0x1; cbnz x1, @1; ret",
         {[1] = 4},
         EM_AARCH64,
         1,
         9,
         4},
        /* Four doubles fit its vectors. */
        {"mov x2, #0x0; ld1d {z0.d}, p0/z, [x0, x2, lsl #3]; incd x2; whilelo p0.d, x2, x1; b.ne "
         "@1;"
         "ret",
         {[1] = 102, [2] = 8},
         EM_AARCH64,
         1,
         26,
         24},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        lp_loop_state got =
            read_at(cases[i].machine, cases[i].code, cases[i].index, cases[i].registers).levels[0];
        CHECK(got.trips == cases[i].trips && got.left == cases[i].left, "%u and %u left in %s",
              (unsigned)got.trips, (unsigned)got.left, cases[i].code);
    }
}

static const char column_walk[] = "lea r8,[rsi*8+0x0]; xor ecx,ecx;"
                                  "lea rdx,[rdi+rcx*8]; xor eax,eax;"
                                  "addsd xmm0,QWORD PTR [rdx]; add rdx,r8; add rax,0x1;"
                                  "cmp rax,rsi; jne @4;"
                                  "add rcx,0x1; cmp rcx,r9; jne @2; ret";

static void a_nest_gives_each_level_and_a_step_that_only_the_run_knows(void)
{
    uint64_t registers[32] = {[RAX] = 5, [RCX] = 7, [RSI] = 1000, [R8] = 8000, [R9] = 30};
    lp_nest_state before = read_at(EM_X86_64, column_walk, 4, registers);

    REQUIRE(before.level_count == 2 && before.step_count == 1);
    CHECK_EQUAL(before.levels[0].trips, 1000);
    CHECK_EQUAL(before.levels[1].trips, 30);
    CHECK_EQUAL(before.levels[1].left, 23);
    CHECK_EQUAL(before.steps[0].access, 4);
    CHECK_EQUAL(before.steps[0].stride_bytes, 8000);

    registers[RCX] = 19;
    lp_loop_state after = read_at(EM_X86_64, column_walk, 6, registers).levels[1];
    CHECK_EQUAL(after.position - before.levels[1].position, 12 * after.step);
}

static void a_callee_may_change_the_counter_unless_it_must_keep_it(void)
{
    const uint64_t registers[32] = {[RCX] = 3, [RBX] = 3};

    CHECK_EQUAL(read_at(EM_X86_64, "mov ebx,0x9; call 0x40; dec ebx; jne @1; ret", 1, registers)
                    .levels[0]
                    .left,
                3);
    CHECK_EQUAL(read_at(EM_X86_64, "mov ecx,0x9; call 0x40; dec ecx; jne @1; ret", 1, registers)
                    .levels[0]
                    .left,
                0);
}

TEST_MAIN(TEST(each_way_of_closing_a_loop_gives_its_trips),
          TEST(a_nest_gives_each_level_and_a_step_that_only_the_run_knows),
          TEST(a_callee_may_change_the_counter_unless_it_must_keep_it))
