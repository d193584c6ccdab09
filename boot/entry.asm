; The entries. Those of multiboot and PVH run as 32-bit code wherever the loader put the image, map
; it at its linked address and call boot_main(protocol, information, physical_base) in long mode.
; The EFI program has done all that but for the stack.

%include "arch/function.inc"

extern boot_main, boot_main_efi, kernel_bss_start, kernel_end, pvh_entry_physical

; As enum boot_protocol in boot/main.c.
PROTOCOL_MULTIBOOT2 equ 0
PROTOCOL_PVH        equ 1
PROTOCOL_MULTIBOOT1 equ 2

MULTIBOOT2_MAGIC       equ 0xe85250d6
MULTIBOOT2_LOAD_BASE   equ 21
XEN_NOTE_PHYS32_ENTRY  equ 18
LINKED_PHYSICAL        equ 0x200000
LARGE_PAGE             equ 0x200000
TABLE                  equ 0x03         ; present, writable
LARGE                  equ 0x83
CPUID_LONG_MODE        equ 1 << 29
COM1                   equ 0x3f8
VGA_TEXT               equ 0xb8000

section .note.Xen note alloc align=4
    dd 4, 8, XEN_NOTE_PHYS32_ENTRY
    db "Xen", 0
    dq pvh_entry_physical

section .text.header progbits alloc exec align=16
image_header:                           ; as in boot/handoff.h
    dq efi_entry, image_header, kernel_end

multiboot2_header:
    dd MULTIBOOT2_MAGIC, 0, .end - multiboot2_header
    dd -(MULTIBOOT2_MAGIC + .end - multiboot2_header) & 0xffffffff
    dw 10, 0                            ; relocatable: lowest, highest, alignment, prefer low
    dd 24, LINKED_PHYSICAL, 0xffffffff, LARGE_PAGE, 1
    dw 5, 1                             ; a framebuffer of any shape, optional
    dd 20, 0, 0, 0, 0
    dw 4, 1                             ; text mode will do as well
    dd 12, 2, 0
    dw 6, 0                             ; page-aligned modules
    dd 8
    dw 0, 0
    dd 8
.end:

; Offsets from the start of the image, as constants that 32-bit code can use.
%define offset(label) (label - image_header)

bits 32

; There is no stack yet from which to learn EIP, so the load base comes from the loader's tag.
function multiboot2_entry
    mov ebp, LINKED_PHYSICAL
    lea eax, [ebx + 8]
.next_tag:
    cmp dword [eax], MULTIBOOT2_LOAD_BASE
    cmove ebp, [eax + 8]
    mov ecx, [eax]
    add eax, [eax + 4]
    add eax, 7
    and eax, ~7
    test ecx, ecx
    jnz .next_tag
    mov esi, PROTOCOL_MULTIBOOT2
    jmp enter_long_mode
end_function

; `bareperf image` adds the header for this: QEMU would prefer it to PVH and then refuse ELF64.
function multiboot1_entry
    mov ebp, LINKED_PHYSICAL
    mov esi, PROTOCOL_MULTIBOOT1
    jmp enter_long_mode
end_function

function pvh_entry
    mov ebp, LINKED_PHYSICAL
    mov esi, PROTOCOL_PVH
    jmp enter_long_mode
end_function

; EBP physical base, ESI protocol, EBX the loader's information.
function enter_long_mode
    cld
    mov esp, ebx
    mov eax, 0x80000001
    cpuid
    test edx, CPUID_LONG_MODE
    jz no_long_mode
    mov ebx, esp

    ; The low half of a linked address, plus 2 GiB, wraps round to its offset in the image.
    mov edi, [ebp + offset(layout.bss_start)]
    mov ecx, [ebp + offset(layout.bss_end)]
    sub ecx, edi
    shr ecx, 2
    lea edi, [edi + ebp + 0x80000000]
    xor eax, eax
    rep stosd

    mov edi, [ebp + offset(layout.tables)]
    lea edi, [edi + ebp + 0x80000000]
    lea esp, [edi + early.stack_top]
    push 0                              ; a loader promises nothing of NT, AC and IOPL
    popfd

    ; The first 4 GiB, at address 0 and at the base of the direct map.
    lea eax, [edi + early.low_pdpt + TABLE]
    mov [edi + early.pml4], eax
    mov [edi + early.pml4 + 256 * 8], eax
%assign gib 0
%rep 4
    lea eax, [edi + early.low_pds + gib * 4096 + TABLE]
    mov [edi + early.low_pdpt + gib * 8], eax
%assign gib gib + 1
%endrep
    mov eax, LARGE
    xor ecx, ecx
.map_low:
    mov [edi + early.low_pds + ecx * 8], eax
    inc ecx
    add eax, LARGE_PAGE
    jnc .map_low

    ; 8 MiB of kernel.
    lea eax, [edi + early.kernel_pdpt + TABLE]
    mov [edi + early.pml4 + 511 * 8], eax
    lea eax, [edi + early.kernel_pd + TABLE]
    mov [edi + early.kernel_pdpt + 510 * 8], eax
%assign page 0
%rep 4
    lea eax, [ebp + page * LARGE_PAGE + LARGE]
    mov [edi + early.kernel_pd + page * 8], eax
%assign page page + 1
%endrep

    ; A loader may have left LA57 set. That is kept, as it would have to be in long mode.
    lea eax, [edi + early.pml4 + TABLE]
    mov [edi + early.pml5], eax
    mov [edi + early.pml5 + 511 * 8], eax
    mov eax, cr4
    or eax, CR4_PAE
    mov cr4, eax
    lea ecx, [edi + early.pml4]
    lea edx, [edi + early.pml5]
    test eax, CR4_LA57
    cmovnz ecx, edx
    mov cr3, ecx

    mov ecx, MSR_EFER
    rdmsr
    or eax, EFER_LME
    wrmsr
    mov eax, cr0
    or eax, CR0_PG | CR0_PE
    mov cr0, eax

    lea eax, [ebp + offset(gdt)]
    push eax
    push word gdt.end - gdt - 1
    lgdt [esp]
    lea eax, [ebp + offset(long_mode)]
    push KERNEL_CODE
    push eax
    retf
end_function

; Says so on COM1 and the text screen.
function no_long_mode
    lea esi, [ebp + offset(no_long_mode_message)]
    mov edi, VGA_TEXT
.next:
    mov edx, COM1 + 5
    mov ecx, 10000
.wait:
    in al, dx
    test al, 0x20
    loopz .wait
    lodsb
    test al, al
    jz .halt
    mov edx, COM1
    out dx, al
    mov ah, 0x07
    stosw
    jmp .next
.halt:
    hlt
    jmp .halt
end_function

bits 64

function long_mode
    mov eax, KERNEL_DATA
    mov ds, eax
    mov es, eax
    mov ss, eax
    mov edi, esi
    mov esi, ebx
    mov edx, ebp
    mov rsp, early_memory + early.stack_top
    xor ebp, ebp
    mov rax, boot_main
    call rax
end_function

function efi_entry
    mov rsp, early_memory + early.stack_top
    xor ebp, ebp
    call boot_main_efi
end_function

align 8
layout:
.bss_start: dq kernel_bss_start
.bss_end:   dq kernel_end
.tables:    dq early_memory

gdt:
    dq 0
    dq 0x00af9b000000ffff
    dq 0x00cf93000000ffff
.end:

no_long_mode_message:
    db 13, 10, "bareperf: this CPU has no 64-bit mode; only the library runs on it", 13, 10, 0

struc early
.pml5:        resb 4096
.pml4:        resb 4096
.low_pdpt:    resb 4096
.low_pds:     resb 4 * 4096
.kernel_pdpt: resb 4096
.kernel_pd:   resb 4096
.stack:       resb 128 * 1024
.stack_top:
endstruc

section .bss nobits alloc write align=4096
early_memory: resb early_size
