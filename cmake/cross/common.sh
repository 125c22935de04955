#!/usr/bin/env bash
# What the scripts `windows` and `arm64` share. They source it.
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../..")
system=$(basename "$0")
build=$root/build/$system

# cross_build DEPENDENCIES OPTION...
cross_build() {
  "$here/from-debian" source 7zip >/dev/null
  export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
  cmake -S "$root" -B "$build" -G Ninja --toolchain "$here/$system.cmake" --log-level=WARNING \
    -DCMAKE_FIND_ROOT_PATH="$1" -DCMAKE_PROJECT_Shoal_INCLUDE="$here/precompile.cmake" -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DSHOAL_WERROR=ON "${@:2}" >/dev/null
  cmake --build "$build" --parallel "$(nproc)" >&2
}

# Those that set this build beside the native program, which SHOAL names.
run_cross_tests() {
  cd "$root" && /usr/bin/python3 -m pytest "tests/cross/$system"
}
