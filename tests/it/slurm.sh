# Run beside a Slurm cluster, in a folder that holds e.toml, with the program as its argument.
set -euxo pipefail
submit=(timeout 200 "$1" submit e.toml --shards 3 --out out --wait -- --time=5)

"${submit[@]}" >first.txt &
timeout 100 sh -c 'until [ -s out/.gridreplay-journal/*/1-of-3.arrows ] && [ -s out/.gridreplay-journal/*/slurm-jobs ]; do sleep 0.02; done'
scancel "$(cut -d' ' -f1 out/.gridreplay-journal/*/slurm-jobs)_1"
status=0
wait $! || status=$?
[[ $status == 1 ]]
grep 'did not finish: 1\.' first.txt

"${submit[@]}" >second.txt 2>&1
grep 'Sent shards 1 of 3' second.txt
grep 'Results in' second.txt
grep Resuming out/logs/shard-*-1.out
"${submit[@]}" 2>&1 | grep 'Nothing to send'
"$1" verify out
