/* SPDX-License-Identifier: MIT */
/* Makes the file PATH the read-only array NAME. */
#ifdef __CET__
#include <cet.h> /* or the linker would drop the mark from the whole library */
#endif

	.section .rodata
	.balign 128
	.globl NAME
	.hidden NAME
	.type NAME, %object
NAME:
	.incbin PATH
	.size NAME, . - NAME

	.section .note.GNU-stack, "", %progbits
