#!/usr/bin/env bash
# archive.sh BUILD           writes BUILD/fvrt-worker.tar.gz: the CUDA worker and all it loads
# archive.sh BUILD FOLDER    writes FOLDER/fvrt-worker/ without libtorch and NVIDIA's libraries,
#                            which are then taken from the PyTorch of the machine that runs it
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
build=$1
thin=${2:-}
programs=("$build/bin/fvrt-worker" "$build/bin/libfvrt-cuda.so")
if [[ ! -f ${programs[1]} ]]; then
    echo "This build is for the CPU only. Build where CUDA 13's nvcc is on the PATH." >&2
    exit 1
fi

parent=${thin:-$build/archive}
stage=$parent/fvrt-worker
rm -rf "$stage"
mkdir -p "$stage"/{bin,lib,glibc}
cp "${programs[@]}" "$stage/bin"
cp "$here/launcher.sh" "$stage/fvrt-worker"
cp "$here/../LICENSES/Apache-2.0.txt" "$stage/LICENSE.txt"
getconf GNU_LIBC_VERSION >"$stage/glibc/version"

needed_by() { ldd "$@" | sed -nE 's/^\t(.* => )?(\/.*) \(0x[0-9a-f]+\)$/\2/p' | sort -u; }
add() { ln -s "$(readlink -f "$1")" "$stage/$2/$(basename "$1")"; }

mapfile -t libraries < <(needed_by "${programs[0]}")
if [[ -z $thin ]]; then
    # cuDNN, NVRTC and libtorch load parts of themselves only when they need them.
    torch=$(dirname "$(needed_by "${programs[0]}" | grep /libtorch_cpu)")
    programs+=("$torch/libcaffe2_nvrtc.so")
    if ldd "${programs[@]}" | grep 'not found' | grep -v libcuda.so.1 >&2; then
        echo "The archive would lack the libraries above." >&2
        exit 1
    fi
    mapfile -t libraries < <(needed_by "${programs[@]}")
    for library in "${libraries[@]}"; do
        [[ $library =~ /lib(cudnn|nvrtc)\.so ]] && libraries+=("${library%%.so*}"[_-]*.so*)
    done
    libraries+=("${programs[2]}")
fi
for library in "${libraries[@]}"; do
    name=$(basename "$library")
    [[ -e $stage/lib/$name || -e $stage/glibc/$name ]] && continue
    case $name in
    libcuda.so* | libnvidia-*) ;; # the driver's own
    ld-linux* | libc.so* | libm.so* | libdl.so* | librt.so* | libpthread.so* | libutil.so*) add "$library" glibc ;;
    libtorch* | libc10* | libgomp* | libcu*) [[ -n $thin ]] || add "$library" lib ;;
    *) add "$library" lib ;;
    esac
done

if [[ -n $thin ]]; then
    find "$stage" -type l -exec sh -c 'cp --remove-destination "$(readlink "$1")" "$1"' sh {} \;
    exit
fi
echo "Packing $(du -shL "$stage" | cut -f1)" >&2
tar -C "$parent" --create --dereference --owner=0 --group=0 fvrt-worker |
    gzip --fast >"$build/fvrt-worker.tar.gz.partial"
mv "$build/fvrt-worker.tar.gz"{.partial,}
rm -r "$parent"
echo "$build/fvrt-worker.tar.gz"
