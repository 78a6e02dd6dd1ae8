// The PS-EXE header and the first instructions.

    .set noreorder
    .section .header, "a"
    .ascii "PS-X EXE"
    .word 0, 0, start, 0, image_start, image_size, 0, 0, 0, 0, 0x801fff00, 0

    .section .start, "ax"
    .globl start
start:
#ifndef WITH_KERNEL
    // Interrupts go off, and all memory outside the program is cleared, the kernel's included. So
    // a save state of the program holds nobody else's code.
    li $t0, 0x40000000
    mtc0 $t0, $12
    li $a0, 0x80000000
    la $a1, image_start
    jal clear
    nop
    li $a0, 0x1f800000
    jal clear
    addiu $a1, $a0, 0x400
#endif
    la $a0, image_end
    jal clear
    lui $a1, 0x8020
    li $sp, 0x801fff00
#ifdef WITH_KERNEL
    la $ra, exit
#endif
    j main
    nop

clear:
    addiu $a0, 4
    bne $a0, $a1, clear
    sw $zero, -4($a0)
    jr $ra
    nop

#ifdef WITH_KERNEL
exit:
    move $a0, $v0
    li $t0, 0xa0
    jr $t0
    li $t1, 0x06
#endif
