#!/bin/sh
# Usage: supervise.sh SIGNAL COMMAND...
# Runs COMMAND and prints its pid. Sends it SIGNAL once standard input closes, which the system does
# for a parent that is killed. Must be the leader of its own process group.
signal=$1
shift

"$@" </dev/null >&2 &
server=$!
echo "$server"

# A background job gets no standard input, and any higher number could be one that COMMAND inherits.
exec 1<&0
{
    read -r _ <&1
    kill -s "$signal" "$server"
    kill -s CONT "$server"
    sleep 30
    kill -s KILL "$server"
} &

wait "$server"
kill -s KILL 0
