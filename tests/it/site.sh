# Run beside the 16-node `fairshare` site, with the program as its argument. Saves the site as `named` and `anonymous`.
set -euxo pipefail
submit() {
    sbatch --chdir=/ --output=/dev/null --uid="user$1" --gid="user$1" "${@:3}" --wrap="sleep $2"
}

# The limit of 80 CPUs a user holds the third job back, and so keeps nobody else waiting.
submit 1 20 --time=2 --nodes=10 --ntasks-per-node=8
submit 1 10 --time=2 --nodes=1
submit 2 20 --time=2 --nodes=2 --ntasks-per-node=8
sleep 2
# The urgent job overtakes the wide one. Each needs most of the nodes.
submit 4 15 --time=2 --nodes=9 --ntasks-per-node=8
submit 5 15 --time=2 --nodes=9 --ntasks-per-node=8 --qos=urgent
# A user may hold 8 GPUs.
submit 7 25 --time=2 --partition=gpu --nodes=2 --gres=gpu:4
submit 7 10 --time=2 --partition=gpu --gres=gpu:1
submit 8 60 --time=2 --partition=gpu --gres=gpu:4 --no-requeue --job-name=struck
sleep 12
node=$(squeue --noheader --name=struck --format=%N)
scontrol update nodename="$node" state=down reason='ECC errors'
sleep 3
scontrol update nodename="$node" state=resume

timeout 120 sh -c 'while [ -n "$(squeue --noheader)" ]; do sleep 1; done'
timeout 60 sh -c 'until [ "$(sacct --allusers --allocations --noheader --starttime=now-1hours | grep -c COMPLETED)" = 7 ]; do sleep 1; done'
"$1" snapshot named --since 40d
"$1" snapshot anonymous --since 1h --anonymise
