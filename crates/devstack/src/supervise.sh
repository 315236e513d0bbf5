#!/bin/sh
# Usage: supervise.sh SIGNAL COMMAND...
# Runs COMMAND and prints its pid. Sends it SIGNAL once standard input closes, which the system does
# for a parent that is killed. Must be the leader of its own process group.
signal=$1
shift
exec 9<&0

"$@" </dev/null 9<&- >&2 &
server=$!
echo "$server"

{
    read -r _ <&9
    kill -s "$signal" "$server"
    kill -s CONT "$server"
    sleep 30
    kill -s KILL "$server"
} &

wait "$server"
kill -s KILL 0
