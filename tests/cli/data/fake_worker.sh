#!/bin/sh
# Speaks the worker's protocol, to stage what a real worker does rarely or only on a GPU.
# Each test puts a `stage` script beside it, which may redefine the on_* functions.
here=$(dirname "$0")
# The parent is the keeper, and its parent is poolcheck.
read -r _ _ _ program _ </proc/$PPID/stat
idle='"why_no_gpu":"","why_no_times":"","free_host_bytes":0,"free_gpu_bytes":0'
field() { value=${request#*\""$1"\":\"}; value=${value%%\"*}; }
reply() { printf '%s\n' "$1" >&3; }
started() { reply "{\"device\":{\"kind\":\"$1\",\"name\":\"$2\"},\"why_no_counters\":\"$3\",$idle}"; }
result() {
  field op; op=$value; field id
  reply "{\"result\":{\"op\":\"$op\",\"id\":\"$value\",\"workload\":0,\"path\":\"$device\",\"status\":\"$1\"},\"files\":null$2}"
}
on_start() { started cuda Staged; }
on_load() { reply '{}'; }
on_run() { result pass; }
on_warm_up() { reply '{}'; }
on_sample() { reply '{"samples":[],"code":null,"reason":""}'; }
. "$here/stage"

echo $$ >>"$here/pids"
while read -r request <&3; do
  field do
  case $value in
    start) field device; device=$value; on_start ;;
    load) on_load ;;
    run) field label; label=$value; on_run ;;
    warm_up) field label; label=$value; on_warm_up ;;
    sample) field label; label=$value; on_sample ;;
    *) reply '{"error":"not staged","status":1}' ;;
  esac
done
