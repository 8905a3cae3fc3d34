#!/usr/bin/env bash
# Installs Settee as a user would, away from the checkout, and runs its main job: from a wheel and
# from a git URL, with no extras and with [all], on the oldest and the newest supported Python.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

python_of() {
    if "python$1" -c "import ensurepip" 2>/dev/null; then
        command -v "python$1"
    else
        micromamba create -q -y -p "$work/python$1" -c conda-forge "python=$1" >&2
        echo "$work/python$1/bin/python"
    fi
}

# check VERSION BARE FULL: install BARE and use it, then add the extras through FULL.
check() {
    local bin="$work/venv$1/bin"
    "$(python_of "$1")" -m venv "$work/venv$1"
    "$bin/pip" install -q -c "$repo/constraints.txt" "settee @ $2"
    "$bin/settee" simulate --homes 20 --days 21 --out "logs$1"
    "$bin/settee" import "logs$1" --out "tidy$1"
    "$bin/settee" fit "tidy$1" --out "model$1"
    local group
    group=$(sed -n '2s/,.*//p' "tidy$1/groups.csv")
    "$bin/settee" recommend "model$1" --group "$group" --at "2025-01-20 20:00" --json | grep -c '"reason"'
    if "$bin/settee" serve 2>refusal; then exit 1; fi
    grep -F 'pip install ".[serve]"' refusal

    "$bin/pip" uninstall -q -y settee
    "$bin/pip" install -q -c "$repo/constraints.txt" "settee[all] @ $3"
    "$bin/settee" evaluate "logs$1" --protocol tv --report "report$1.html" >/dev/null
    grep -c "<svg" "report$1.html"
    "$bin/python" "$repo/.ci/serves.py" "$bin/settee" "model$1" "$group"
    echo "Python $1: both installs work."
}

"$repo/.venv/bin/python" -m build -q --wheel --outdir dist "$repo"
wheel="file://$(echo "$work"/dist/*.whl)"
git="git+file://localhost$repo"
check 3.11 "$wheel" "$git"
check 3.14 "$git" "$wheel"

# The examples that plug in other libraries, which are too heavy for the tests' environment.
venv3.11/bin/pip install -q -c "$repo/benchmarks/requirements.txt" implicit lenskit
for library in implicit lenskit; do
    venv3.11/bin/python "$repo/examples/with_$library.py" | grep -c "The "
done
