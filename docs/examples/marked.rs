// The markers of regions, in Rust.
macro_rules! marker {
    ($type:literal, $name:literal) => {
        unsafe {
            std::arch::asm!(
                "2: .byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0",
                ".pushsection .note.bareperf, \"a?\", @note",
                ".balign 4",
                concat!(".long 9, 4f - 3f, ", $type),
                ".asciz \"bareperf\"",
                ".balign 4",
                "3: .long 2b - .",
                concat!(".asciz \"", $name, "\""),
                "4: .balign 4",
                ".popsection",
                options(nostack, preserves_flags)
            )
        }
    };
}
macro_rules! begin { ($name:literal) => { marker!(1, $name) } }
macro_rules! end { ($name:literal) => { marker!(2, $name) } }

fn main() {
    let mut numbers: Vec<u32> = (0..1000).map(|i| i * 7919 % 1000).collect();
    begin!("sort");
    numbers.sort();
    end!("sort");
    begin!("nothing");
    end!("nothing");
    println!("{}", numbers[999]);
}
