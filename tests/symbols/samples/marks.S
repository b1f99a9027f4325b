/* Functions that do nothing, for x86-64 and AArch64. The samples call them so that objdump shows
 * where the code of a line is. The comment on that line, "in NAME", says which function it is in. */
        .text
        .irp name, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p
        .globl mark_\name, mark_\name\()_
mark_\name:
        ret
mark_\name\()_:
        ret
        .endr
        .section .note.GNU-stack, "", %progbits
