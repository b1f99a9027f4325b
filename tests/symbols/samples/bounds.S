/* For x86-64 and AArch64. A label that starts with "at_" is a place to ask about. */
        .macro function name, binding
        \binding \name
        .type \name, %function
\name:
        .endm

        .text
        function strong, .globl
        function __strong, .globl
        function a_weak, .weak
        function a_local, .local
        nop
at_aliases:
        ret
        .irp name, strong, __strong, a_weak, a_local
        .size \name, . - \name
        .endr

at_gap: nop

        function sizeless, .globl
        .cfi_startproc
        nop
at_sizeless:
        ret
        .cfi_endproc

at_after_frame:
        nop

        function private, .local
        .cfi_startproc
        nop
at_private:
        ret
        .cfi_endproc
        .size private, . - private

        function bare, .globl
        nop
at_bare:
        ret

        function __vdso_time, .globl
#ifdef __aarch64__
        b .Lbody
#else
        jmp .Lbody
#endif
        .size __vdso_time, . - __vdso_time

.Lbody: .cfi_startproc
        nop
at_body:
        ret
        .cfi_endproc

        .section .note.GNU-stack, "", %progbits
