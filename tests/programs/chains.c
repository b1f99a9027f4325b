/* chains MILLIONS: loops of known IPC, as every instruction but the loop's two waits for the last.
 */
#include "work.h"

#if defined(__x86_64__)
#define ADD "add %2, %0\n"
#define MULTIPLY "imul %2, %0\n"
#define AGAIN "dec %1; jnz 1b"
#else
#define ADD "add %0, %0, %2\n"
#define MULTIPLY "mul %0, %0, %2\n"
#define AGAIN "subs %1, %1, 1; b.ne 1b"
#endif

#define CHAIN(name, step)                                                                          \
    APART uint64_t name(uint64_t turns, uint64_t operand)                                          \
    {                                                                                              \
        uint64_t value = 1;                                                                        \
        __asm__ volatile("1: .rept 8\n" step ".endr\n" AGAIN                                       \
                         : "+&r"(value), "+&r"(turns)                                              \
                         : "r"(operand)                                                            \
                         : "cc");                                                                  \
        return value;                                                                              \
    }

CHAIN(additions, ADD)            /* 10 instructions in 8 cycles */
CHAIN(multiplications, MULTIPLY) /* 10 in 24, where a multiplication takes 3 */

int main(int argc, char **argv)
{
    uint64_t turns = argument(argc, argv, 1) * 1000000;
    additions(2 * turns, 0x123456789);
    multiplications(turns, 0x123456789);
    return 0;
}
