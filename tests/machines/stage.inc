; What firmware may leave switched on. Both macros change EAX, ECX and EDX.

MSR_APIC_BASE equ 0x1b
APIC_X2APIC   equ 3 << 10
CR0_PG_BIT    equ 31
CR4_LA57_BIT  equ 12

%macro enter_x2apic_mode 0
    mov ecx, MSR_APIC_BASE
    rdmsr
    or eax, APIC_X2APIC
    wrmsr
%endmacro

; With paging off.
%macro choose_five_levels 0
    mov eax, cr4
    bts eax, CR4_LA57_BIT
    mov cr4, eax
%endmacro
