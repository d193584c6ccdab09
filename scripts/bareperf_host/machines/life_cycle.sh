#!/bin/sh
# Takes a QEMU through `check --life-cycle`: a reset, a save and restore, and a live migration.
# The arguments are a scratch folder and QEMU's command line, with its serial port on stdio.
# It is a script because it also runs in the Linux of --on nested-kvm, which has only busybox.
#
# It waits nowhere but in `read`, so a signal always ends it. That is why it opens each FIFO for
# both reading and writing. And it has no children, as busybox's `read` loses text when one ends.

cd "$1" || exit
shift
mkfifo serial stream
: >running
exec 3<>serial 5>&1

# Lines are held back while this may be the boot that only prepares for the reset.
show_held_lines() {
    exec >&5
    [ ! -s held ] || cat held
    : >held
}

end_all() {
    rm -f running
    cat ./*.pid 2>/dev/null | xargs -r kill -KILL 2>/dev/null
    : <>stream
    grep -h '^Error' ./monitor*.out >&2
    show_held_lines
}
trap end_all EXIT
trap exit TERM INT HUP

# The new QEMU has a keyboard and a monitor of its own, and shares the serial line, on which its
# end is announced. Each opens that anew, since QEMU makes its descriptor non-blocking.
start() {
    number=$((number + 1))
    mkfifo keys$number monitor$number.in
    : >monitor$number.out
    (
        {
            "$@" -monitor pipe:monitor$number <>keys$number &
            echo $! >qemu$number.pid
            [ -e running ] || kill -KILL $!
            wait $! 2>/dev/null
            rm -f qemu$number.pid
            printf '\n@ended %s\n' $number 1<>serial
        } 1<>serial 3<&- 5>&- &
    )
}

# The monitor takes `quit` only once the migration is over.
send_away() {
    leaving=$number
    printf 'migrate "exec:cat >%s"\nquit\n' "$1" 1<>monitor$number.in
}

# A key is lost if it comes before the state of the serial port does.
keep_pressing() (
    while [ -e running ]; do
        printf %s "$1"
        sleep 0.2
    done 1<>keys$number 3>&- 5>&- &
)

number=0 leaving='' step='' boots=0 planned_boots=1 key=p
start "$@"
while IFS= read -r line <&3; do
    case $line in
    '') continue ;;
    "@ended $leaving")
        if [ "$step" = restore ]; then
            start "$@" -no-reboot -incoming 'exec:cat state'
            keep_pressing s
        else
            : <>stream
            keep_pressing m
        fi
        continue
        ;;
    '@ended '*) exit 1 ;;
    '{"bareperf":1,"type":"machine",'*)
        [ $((boots += 1)) -le $planned_boots ] || exit 1
        [ $boots -gt 1 ] || exec >>held
        ;;
    esac
    printf '%s\n' "$line"
    case $line in
    '{"bareperf":1,"type":"check",'*'"name":"cpuid.'*) ;;
    '{"bareperf":1,"type":"check",'*'"name":"survey.'*) ;;
    '{"bareperf":1,"type":"check",'*) show_held_lines ;;
    '{"bareperf":1,"type":"awaiting",'*'"step":"start"'*) printf %s $key 1<>keys1 ;;
    '{"bareperf":1,"type":"awaiting",'*'"step":"reset"'*) step=reset ;;
    '{"bareperf":1,"type":"awaiting",'*'"step":"restore"'*)
        step=restore
        show_held_lines
        send_away state
        ;;
    '{"bareperf":1,"type":"awaiting",'*'"step":"migration"'*)
        step=migration
        show_held_lines
        send_away stream
        start "$@" -no-reboot -incoming 'exec:cat stream'
        ;;
    '{"bareperf":1,"type":"end",'*)
        [ "$step" = reset ] || exit 0
        : >held
        show_held_lines
        step='' key=r planned_boots=2
        echo system_reset 1<>monitor1.in
        ;;
    esac
done
