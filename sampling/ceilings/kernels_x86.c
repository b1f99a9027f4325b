#include "sampling/ceilings/kernels.h"

#ifdef __x86_64__

/* Two pipes with a latency of five cycles need ten independent operations. */
enum { ACCUMULATORS = 14 };

#define VECTOR_REGISTERS                                                                           \
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",       \
        "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"

/* With these, no value ever becomes subnormal or infinite. */
static const double ones[8] __attribute__((aligned(64))) = {1, 1, 1, 1, 1, 1, 1, 1};

/* clang-format off */
#define FOR_EACH(numbers, instruction) ".irp n," numbers "\n" instruction "\n.endr\n"
#define EVEN "0,2,4,6,8,10,12"
#define ODD "1,3,5,7,9,11,13"

#define COMPUTE(fill, turn, finish)                                                                \
    __asm__ volatile(FOR_EACH(EVEN "," ODD ",14,15", fill)                                         \
                     ".p2align 6\n"                                                                \
                     "1:\n"                                                                        \
                     turn                                                                          \
                     "sub $1, %[turns]\n"                                                          \
                     "jnz 1b\n"                                                                    \
                     finish                                                                        \
                     : [turns] "+r"(turns)                                                         \
                     : [ones] "r"(ones)                                                            \
                     : "cc", "memory", VECTOR_REGISTERS)

#define LOAD(move, kind, bytes, finish)                                                            \
    const char *at;                                                                                \
    __asm__ volatile("1: mov %[start], %[at]\n"                                                    \
                     ".p2align 5\n"                                                                \
                     "2:\n"                                                                        \
                     FOR_EACH("0,1,2,3,4,5,6,7", move " \\n*" bytes "(%[at]), %%" kind "\\n")      \
                     "add $8*" bytes ", %[at]\n"                                                   \
                     "cmp %[end], %[at]\n"                                                         \
                     "jb 2b\n"                                                                     \
                     "sub $1, %[passes]\n"                                                         \
                     "jnz 1b\n"                                                                    \
                     finish                                                                        \
                     : [at] "=&r"(at), [passes] "+&r"(passes)                                      \
                     : [start] "r"(start), [end] "r"(end)                                          \
                     : "cc", "memory", VECTOR_REGISTERS)

static void compute_avx512(uint64_t turns)
{
    COMPUTE("vmovapd (%[ones]), %%zmm\\n",
            FOR_EACH(EVEN "," ODD, "vfmadd231pd %%zmm14, %%zmm15, %%zmm\\n"),
            "vzeroupper");
}

static void compute_fma(uint64_t turns)
{
    COMPUTE("vmovapd (%[ones]), %%ymm\\n",
            FOR_EACH(EVEN "," ODD, "vfmadd231pd %%ymm14, %%ymm15, %%ymm\\n"),
            "vzeroupper");
}

static void compute_avx(uint64_t turns)
{
    COMPUTE("vmovapd (%[ones]), %%ymm\\n",
            FOR_EACH(EVEN, "vmulpd %%ymm14, %%ymm\\n, %%ymm\\n")
            FOR_EACH(ODD, "vaddpd %%ymm15, %%ymm\\n, %%ymm\\n"),
            "vzeroupper");
}

static void compute_sse2(uint64_t turns)
{
    COMPUTE("movapd (%[ones]), %%xmm\\n",
            FOR_EACH(EVEN, "mulpd %%xmm14, %%xmm\\n")
            FOR_EACH(ODD, "addpd %%xmm15, %%xmm\\n"),
            "");
}
/* clang-format on */

static void load_avx512(const char *start, const char *end, uint64_t passes)
{
    LOAD("vmovapd", "zmm", "64", "vzeroupper");
}

static void load_avx(const char *start, const char *end, uint64_t passes)
{
    LOAD("vmovapd", "ymm", "32", "vzeroupper");
}

static void load_sse2(const char *start, const char *end, uint64_t passes)
{
    LOAD("movapd", "xmm", "16", "");
}

/* The compiler's test also asks whether the kernel saves those registers. */
unsigned lp_usable_kernels(lp_kernels usable[LP_MOST_KERNELS])
{
    unsigned count = 0;
    if (__builtin_cpu_supports("avx512f"))
        usable[count++] =
            (lp_kernels){"AVX-512", ACCUMULATORS * 8 * 2, compute_avx512, load_avx512};
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        usable[count++] =
            (lp_kernels){"AVX2 with FMA", ACCUMULATORS * 4 * 2, compute_fma, load_avx};
    if (__builtin_cpu_supports("avx"))
        usable[count++] = (lp_kernels){"AVX", ACCUMULATORS * 4, compute_avx, load_avx};
    usable[count++] = (lp_kernels){"SSE2", ACCUMULATORS * 2, compute_sse2, load_sse2};
    return count;
}

#endif
