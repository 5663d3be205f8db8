/* A program is one read-only region. The compiler gives its address as __fabricl_image. */
ENTRY(_start)

SECTIONS {
  .text __fabricl_image : { KEEP(*(.text.user)) *(.text .text.*) }
  .rodata : { *(.rodata .rodata.* .srodata .srodata.* .sdata .sdata.* .data .data.* .sbss .sbss.* .bss .bss.*) }
  /DISCARD/ : { *(.eh_frame) }
}
