/* What one instruction does, in the same terms for x86-64 and AArch64. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A whole register: al, eax and rax are one, and so are xmm1 and zmm1, or s1, v1 and z1. AArch64's
 * zero register is the immediate 0. */
typedef unsigned lp_register;

enum {
    LP_NO_REGISTER,
    /* Add the number in the encoding: rax rcx rdx rbx rsp rbp rsi rdi r8 ..., or x0 ... x30 sp. */
    LP_GENERAL_REGISTER,
    LP_VECTOR_REGISTER = LP_GENERAL_REGISTER + 32,
    LP_MASK_REGISTER = LP_VECTOR_REGISTER + 32, /* k0 ... k7, or p0 ... p15 */
    LP_FLAGS_REGISTER = LP_MASK_REGISTER + 16,
    LP_X87_REGISTER,   /* the whole stack, and MMX */
    LP_OTHER_REGISTER, /* segments, tiles and system registers; in no set */
};

typedef unsigned __int128 lp_register_set;

static inline lp_register_set lp_register_bit(lp_register reg)
{
    if (reg == LP_NO_REGISTER || reg == LP_OTHER_REGISTER)
        return 0;
    return (lp_register_set)1 << reg;
}

/* Arithmetic is on integers unless the operation `is_float`. Any kind may also load or store. */
typedef enum {
    LP_OP_UNKNOWN, /* then nothing else in the operation is to be trusted */
    LP_OP_NOP,
    LP_OP_MOVE,    /* also a plain load or store, an extension, a broadcast, and `xor r, r` */
    LP_OP_SELECT,  /* a conditional move or a blend */
    LP_OP_SHUFFLE, /* moves elements within or between vectors */
    LP_OP_ADDRESS, /* lea: its memory operand is neither read nor written */
    LP_OP_ADD,     /* also an increment, which gets an immediate operand */
    LP_OP_SUBTRACT,
    LP_OP_SHIFT_LEFT,
    LP_OP_BITS, /* logic, other shifts, counts of bits, and a change of a float's sign */
    LP_OP_MULTIPLY,
    LP_OP_MULTIPLY_ADD,
    LP_OP_DIVIDE,
    LP_OP_SQUARE_ROOT,
    LP_OP_MIN_MAX,
    LP_OP_ARITHMETIC, /* any other, such as an estimate, or a sum across a vector */
    LP_OP_COMPARE,
    LP_OP_CONVERT, /* also rounding */
    LP_OP_BRANCH,  /* conditional */
    LP_OP_JUMP,
    LP_OP_CALL,
    LP_OP_RETURN,
    LP_OP_ATOMIC, /* also an exclusive load or store */
    LP_OP_FENCE,
    LP_OP_PREFETCH, /* its memory operand is neither read nor written */
    LP_OP_STRING,   /* copies, fills or searches memory, as `rep movs` does */
    LP_OP_PAUSE,    /* the hint of a spinning wait */
    LP_OP_SYSTEM,   /* a system call, or an access to the CPU's own state */
    LP_OP_TRAP,
} lp_operation_kind;

/* How the first operand of a comparison must stand to the second. */
typedef enum {
    LP_NO_CONDITION,
    LP_IF_EQUAL,
    LP_IF_NOT_EQUAL,
    LP_IF_LESS, /* signed */
    LP_IF_LESS_OR_EQUAL,
    LP_IF_GREATER,
    LP_IF_GREATER_OR_EQUAL,
    LP_IF_BELOW, /* unsigned */
    LP_IF_BELOW_OR_EQUAL,
    LP_IF_ABOVE,
    LP_IF_ABOVE_OR_EQUAL,
    LP_IF_NEGATIVE,
    LP_IF_NOT_NEGATIVE,
    LP_IF_OTHER,
} lp_relation;

typedef enum { LP_OPERAND_REGISTER, LP_OPERAND_IMMEDIATE, LP_OPERAND_MEMORY } lp_operand_kind;

/* A register stands for `reg` * `scale`, an immediate for `value`, and memory lies at
 * `reg` + `index` * `scale` + `value`. An address that is relative to the program counter is given
 * as the ELF address that it comes to, in `value` alone. The `bits` of a gather are those of one
 * element. Where a register gives the `advance`, that is 0 and the register is the next operand. */
typedef struct {
    lp_operand_kind kind;
    lp_register reg, index;
    unsigned scale; /* 0 without an index, and for a register that is shifted to the right */
    int64_t value;
    unsigned bits;   /* of the part of the register that is named, or of the whole access */
    int64_t advance; /* what an access adds to `reg`: post-index, pre-index, push and pop */
    gboolean is_read, is_written;
    gboolean is_thread_local; /* the address counts from fs or gs */
    gboolean is_scalable; /* SVE: `bits` and `value` are for 128-bit vectors, and grow with them */
} lp_operand;

enum { LP_MOST_OPERANDS = 6 };

typedef struct {
    lp_operation_kind kind;
    /* In the order of the makers' manuals, so the result is first, except in an AArch64 store.
     * Masks and governing predicates are only in `reads`. */
    lp_operand operands[LP_MOST_OPERANDS];
    unsigned operand_count;
    lp_register_set reads, writes; /* with those of addresses, and those that no operand names */
    gboolean loads, stores;        /* through an operand; a return address does not count */
    gboolean is_gather;            /* or a scatter: it has a vector of addresses */
    gboolean is_masked;            /* by a mask register or a governing predicate */
    gboolean is_float;             /* its elements are floating-point numbers, as far as it shows */
    gboolean is_scalable;          /* SVE: `vector_bits` is the least width, 128 */
    gboolean negates;              /* its only or last source, or its product: neg, cmn, msub */
    gboolean tests_bits;           /* a comparison by `and` rather than by a difference */
    unsigned addend;               /* the index of the operand that a multiply-add adds */
    unsigned vector_bits;          /* 0 if scalar, even in a vector register */
    unsigned element_bits;         /* of a scalar, or of one element; 0 if it does not show */
    lp_relation condition;         /* of a branch, a conditional move, or SVE's `while` */
} lp_operation;

/* The first operand in memory, or NULL. */
static inline const lp_operand *lp_operation_memory(const lp_operation *operation)
{
    for (unsigned i = 0; i < operation->operand_count; i++)
        if (operation->operands[i].kind == LP_OPERAND_MEMORY)
            return &operation->operands[i];
    return NULL;
}
