/* Lays a program out as a PS-EXE file. */
ENTRY(start)
SECTIONS {
    . = 0x80010000 - 0x800;
    .header : { KEEP(*(.header)) . = 0x800; }
    .image : {
        image_start = .;
        KEEP(*(.start)) *(.text*) *(.rodata*) *(.data*)
        . = ALIGN(0x800);
        image_end = .;
    }
    image_size = image_end - image_start;
    .bss (NOLOAD) : { *(.bss*) }
    /DISCARD/ : { *(*) }
}
