# shellcheck shell=bash
# Installs what a build needs and is missing. Sourced by ./run.

FVRT_CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/fvrt"
TORCH_VERSION=2.11.0
TORCH_WHEEL="$FVRT_CACHE/torch-$TORCH_VERSION"

BUILD_PACKAGES=(
    ca-certificates ccache cmake fonts-dejavu-core g++ libboost-context-dev libcli11-dev libheif-dev
    libhwy-dev libjpeg62-turbo-dev libopencv-core-dev libopencv-imgproc-dev libqcustomplot-dev
    libsqlite3-dev libturbojpeg0-dev libyaml-cpp-dev ninja-build nlohmann-json3-dev python3-pip
    qt6-base-dev qt6-image-formats-plugins qt6-qpa-plugins qt6-svg-dev
)
CHECK_PACKAGES=(clang-format clang-tidy libomp-dev mypy rsync shellcheck xauth xvfb)

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not a Debian system: install the equivalents of $* yourself." >&2
        return
    fi
    local package missing=() elevate=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "Run this as root first: apt-get install ${missing[*]}" >&2
            return 1
        fi
        elevate=(sudo)
    fi
    "${elevate[@]}" apt-get update -qq >&2
    "${elevate[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() { install_packages "${BUILD_PACKAGES[@]}"; }
install_check_packages() { install_packages "${CHECK_PACKAGES[@]}"; }

has_nvcc() { command -v nvcc >/dev/null || [[ -x /usr/local/cuda/bin/nvcc ]]; }
has_nvidia_driver() { [[ $(PATH=$PATH:/sbin ldconfig -p) == *libcuda.so.1* ]]; }

install_wheels() {
    rm -rf "$1"
    python3 -m pip install --quiet --no-compile --no-cache-dir --only-binary=:all: --target "$@" >&2
}

# Points CMAKE_PREFIX_PATH at a libtorch: the user's own, or else the one in PyTorch's wheel.
# The wheel's CPU library loads two small CUDA libraries; its other CUDA dependencies stay out.
provide_libtorch() {
    local prefix prefixes
    IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
    for prefix in "${prefixes[@]}"; do
        [[ -e $prefix/lib/libtorch_cpu.so ]] && return
    done
    local target=$TORCH_WHEEL
    if [[ ! -d $target ]]; then
        echo "Downloading libtorch $TORCH_VERSION (550 MB) into $target" >&2
        install_wheels "$target.partial" --no-deps "torch==$TORCH_VERSION" \
            nvidia-cuda-runtime==13.0.96 nvidia-cuda-cupti==13.0.85
        mv "$target.partial" "$target"
    fi
    export CMAKE_PREFIX_PATH="$target/torch${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"
}

# Adds the NVIDIA libraries that the wheel requires: `nccl`, whose header a CUDA build needs, or
# `all`, which only running on a GPU needs.
provide_nvidia_libraries() {
    local marker="$TORCH_WHEEL/nvidia/has-$1" pattern='cuda-toolkit|nvidia-' requirements
    [[ $CMAKE_PREFIX_PATH == "$TORCH_WHEEL"/* && ! -e $marker ]] || return 0
    [[ $1 == all ]] || pattern=nvidia-$1
    echo "Downloading NVIDIA's libraries ($1) into $TORCH_WHEEL" >&2
    mapfile -t requirements < <(sed -nE "s/^Requires-Dist: (($pattern)[^;]*).*/\1/p" \
        "$TORCH_WHEEL"/torch-*.dist-info/METADATA)
    install_wheels "$TORCH_WHEEL.partial" "${requirements[@]}"
    cp --archive --link --remove-destination "$TORCH_WHEEL.partial/nvidia" "$TORCH_WHEEL"
    rm -rf "$TORCH_WHEEL.partial"
    touch "$marker" "$TORCH_WHEEL/nvidia/has-nccl"
}
