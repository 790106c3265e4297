#!/bin/sh
# Starts the archived fvrt-worker with the libraries beside it.
set -eu
here=$(dirname "$(readlink -f "$0")")
libraries=$here/lib
if [ ! -e "$here/lib/libtorch_cpu.so" ]; then
    torch=$(python3 -c 'import importlib.util as u; print(u.find_spec("torch").submodule_search_locations[0])' 2>/dev/null) || {
        echo "This copy of the worker needs a python3 that has PyTorch 2.11." >&2
        exit 1
    }
    libraries=$libraries:$torch/lib:$torch/../nvidia/cu13/lib
fi
libraries=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# The machine's C library suits its NVIDIA driver best, so ours is used only if that is too old.
if { cat "$here/glibc/version"; getconf GNU_LIBC_VERSION; } | sort --check=quiet --version-sort; then
    LD_LIBRARY_PATH=$libraries exec "$here/bin/fvrt-worker" "$@"
fi
exec "$here/glibc/ld-linux-x86-64.so.2" --library-path "$here/glibc:$libraries" \
    "$here/bin/fvrt-worker" "$@"
