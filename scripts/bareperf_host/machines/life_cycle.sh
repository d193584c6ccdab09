#!/bin/sh
# Takes a QEMU through `check --life-cycle`: a reset, a save and restore, and a live migration.
# The arguments are a scratch folder and QEMU's command line, with its serial port on stdio.
# It is a script because it also runs in the Linux of --on nested-kvm, which has only busybox.

cd "$1" || exit
shift
number=0
trap 'kill $(cat ./*.pid) 2>/dev/null' EXIT
trap exit TERM INT HUP
mkfifo serial stream

# The new QEMU has a keyboard and a monitor of its own, and shares the serial line. Nothing here
# stays a child of this shell, because busybox's `read` loses part of a line when a child ends.
start() {
    number=$((number + 1))
    mkfifo keys$number monitor$number.in
    : >monitor$number.out
    (
        "$@" -monitor pipe:monitor$number <>keys$number >serial 3<&- 5>&- &
        echo $! >qemu$number.pid
    )
}

# The monitor takes `quit` only once the migration is over.
send_away() {
    printf 'migrate "exec:cat >%s"\nquit\n' "$2" >"monitor$1.in"
}

# A key is lost if it comes before the state of the serial port does.
keep_pressing() (
    while printf %s "$1" && sleep 0.2; do :; done <>keys$number >&0 3<&- 5>&- &
    echo $! >typist$number.pid
)

# Lines are held back while this may be the boot that only prepares for the reset.
show_held_lines() {
    exec >&5
    cat held
    : >held
}

start "$@"
exec 3<serial 5>&1 >>held
key=p is_prepared=''
while IFS= read -r line <&3; do
    printf '%s\n' "$line"
    case $line in
    '{"bareperf":1,"type":"awaiting",'*'"step":"start"'*) printf %s $key >keys1 ;;
    '{"bareperf":1,"type":"awaiting",'*'"step":"reset"'*) is_prepared=yes ;;
    '{"bareperf":1,"type":"awaiting",'*'"step":"restore"'*)
        show_held_lines
        send_away $number state
        cat <&3
        rm qemu$number.pid
        start "$@" -incoming 'exec:cat state'
        keep_pressing s
        exec 3<serial
        ;;
    '{"bareperf":1,"type":"awaiting",'*'"step":"migration"'*)
        show_held_lines
        start "$@" -incoming 'exec:cat stream'
        send_away $((number - 1)) stream
        keep_pressing m
        ;;
    '{"bareperf":1,"type":"end",'*)
        [ -n "$is_prepared" ] || break
        : >held
        show_held_lines
        key=r is_prepared=''
        echo system_reset >monitor1.in
        ;;
    esac
done
show_held_lines
