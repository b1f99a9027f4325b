// Never run: the tests put made-up samples on its labels. x86_64.s has the same ones.
        .text
        .globl  _start
        .type   _start, %function
_start: mov     x1, #9
call:   bl      walk
after_call:
        ret
        .size   _start, . - _start

        .type   walk, %function
walk:   mov     x2, #0
top:    add     x2, x2, #1
load:   ldr     x0, [x0]
spill:  str     x2, [sp, #8]
test:   tst     x0, #1
choice: b.eq    join
then:   add     x3, x3, #3
later:  mul     x3, x3, x3
last:   mul     x3, x3, x3
join:   add     x4, x4, #7
count:  subs    x1, x1, #1
latch:  b.ne    top
done:   mov     x0, x3
        ret
        .size   walk, . - walk
