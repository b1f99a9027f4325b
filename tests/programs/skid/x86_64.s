# Never run: the tests put made-up samples on its labels. aarch64.s has the same ones.
        .text
        .globl  _start
        .type   _start, @function
_start: mov     $9, %esi
call:   call    walk
after_call:
        ret
        .size   _start, . - _start

        .type   walk, @function
walk:   xor     %eax, %eax
top:    add     $1, %rax
load:   mov     (%rdi), %rdi
spill:  mov     %rax, 8(%rsp)
test:   test    $1, %dil
choice: je      join
then:   add     $3, %rdx
later:  imul    %rdx, %rdx
last:   imul    %rdx, %rdx
join:   add     $7, %rcx
count:  sub     $1, %rsi
latch:  jne     top
done:   mov     %rdx, %rax
        ret
        .size   walk, . - walk

        .type   fill, @function
fill:   mov     $64, %ecx
string: rep stosb
        ret
        .size   fill, . - fill
