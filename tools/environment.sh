# Makes and enters the conda-forge environment. Sourced by ./dev, which sets $root.
# shellcheck shell=bash

# As the XDG rules say, a relative path is ignored: the build runs in other folders.
if [[ ${XDG_CACHE_HOME:-} == /* ]]; then cache=$XDG_CACHE_HOME/drumlin; else cache=$HOME/.cache/drumlin; fi
prefix=$cache/env
# The environment and the downloaded packages take 3.6 GB.
needed_gb=4
elsewhere="Set XDG_CACHE_HOME to use another folder."
own_libraries="docs/reference/development.md shows how to build with your own compiler and libraries."

say() { printf '%s\n' "$*" >&2; }

fail() {
  say "error: $1"
  shift
  if (($#)); then printf '  %s\n' "$@" >&2; fi
  exit 1
}

# Holds FILE's lock until the calling subshell ends.
lock() {
  command -v flock >/dev/null || fail "flock is not on PATH. It is in the package util-linux."
  exec 9>"$1"
  if ! flock --nonblock 9; then
    say "Waiting for $2..."
    flock 9
  fi
}

conda_packages() {
  sed -n '/^dependencies:/,$ s/^ *- *\([^ #]*\).*/\1/p' "$root/environment.yml"
}

python_packages() {
  sed -n 's/^\([^ #][^ ]*\).*/\1/p' "$root/requirements.txt"
}

# Succeeds if the last finished run of LIST installed what LIST names now.
is_installed() {
  [[ -f $prefix/.$1 && $(<"$prefix/.$1") == "$("$1")" ]]
}

# Refuses a machine on which the set-up could only fail, minutes later and less clearly.
check_machine() {
  local system processor
  system=$(uname -s) processor=$(uname -m)
  [[ $system == Linux ]] ||
    fail "Drumlin needs Linux, and this is $system. A Linux container or virtual machine will do."
  case $processor in
    x86_64) ;;
    aarch64) say "Drumlin is tested on x86-64 only. Trying aarch64." ;;
    *) fail "./dev sets up x86-64 and aarch64 machines, and this is $processor." "$own_libraries" ;;
  esac
  [[ $(ldd --version 2>&1) != *musl* ]] ||
    fail "conda-forge's toolchain needs glibc, and this system has musl." "$own_libraries"
}

check_cache() {
  # Compiler flags and the first lines of scripts hold this path without quotes.
  [[ $cache != *[[:space:]]* ]] || fail "the toolchain cannot lie in '$cache': it has a space." "$elsewhere"
  mkdir -p "$cache" 2>/dev/null && [[ -w $cache ]] || fail "cannot write to $cache." "$elsewhere"
}

check_room() {
  local free_kb
  { read -r _ && read -r _ _ _ free_kb _; } < <(df -Pk "$cache")
  ((free_kb * 1024 >= needed_gb * 10 ** 9)) ||
    fail "the toolchain needs $needed_gb GB in $cache, which has $((free_kb * 1024 / 10 ** 6)) MB free." \
      "$elsewhere"
}

# Puts py-rattler in FOLDER/packages. Debian's Python may lack pip, venv or both.
fetch_rattler() {
  local pip=(python3 -m pip) micromamba="or put micromamba on PATH, which needs no root."
  command -v python3 >/dev/null ||
    fail "setting up needs Python 3 or a conda tool, and neither is on PATH." \
      "Install the package python3-venv or python3-pip," "$micromamba"
  if python3 -m venv "$1/venv" &>/dev/null; then
    pip=("$1/venv/bin/python" -m pip)
  elif ! python3 -m pip --version &>/dev/null; then
    fail "$(command -v python3) has neither pip nor a venv module that can make one." \
      "Install the package python3-venv or python3-pip," "$micromamba"
  fi
  PIP_ROOT_USER_ACTION=ignore "${pip[@]}" install --quiet --disable-pip-version-check \
    --only-binary :all: --target "$1/packages" py-rattler ||
    fail "pip could not install py-rattler for $(python3 --version)." \
      "Check the network and pip's settings, try a newer Python," "$micromamba"
}

install_with_rattler() {
  local folder=$cache/bootstrap status=0
  rm -rf "$folder"
  (fetch_rattler "$folder") &&
    PYTHONPATH=$folder/packages python3 "$root/tools/create_environment.py" "$prefix" "$@" || status=$?
  rm -rf "$folder"
  return "$status"
}

# ACTION is create or install.
install_conda_packages() {
  local action=$1 packages tool
  mapfile -t packages < <(conda_packages)
  # Shell set-ups often make these tools functions, and export only the program's path.
  for tool in micromamba mamba "${MAMBA_EXE:-}" conda "${CONDA_EXE:-}"; do
    if command -v "$tool" >/dev/null; then
      "$tool" "$action" --quiet --yes --prefix "$prefix" \
        --override-channels --channel conda-forge "${packages[@]}"
      return
    fi
  done
  install_with_rattler "${packages[@]}"
}

# A process holds one libstdc++. A wheel that is imported first would load the system's, which can be
# too old for the environment's libraries. So Python loads the environment's as it starts.
pin_libstdcxx() {
  local folder
  folder=$("$prefix/bin/python" -I -c 'import site; print(site.getsitepackages()[0])')
  echo 'import sys, _ctypes; _ctypes.dlopen(sys.base_prefix + "/lib/libstdc++.so.6")' \
    >"$folder/drumlin_libstdcxx.pth"
}

is_libstdcxx_pinned() {
  compgen -G "$prefix/lib/python3*/site-packages/drumlin_libstdcxx.pth" >/dev/null
}

update_environment() (
  check_machine
  check_cache
  lock "$cache/env.lock" "another set-up"
  # An environment cannot be made elsewhere and moved in, so a marker tells of a half-made one.
  local marker=$cache/env.unfinished action=install
  if [[ -e $marker || ! -x $prefix/bin/python ]]; then
    rm -rf "$prefix"
    action=create
    check_room
  fi
  if ! is_installed conda_packages; then
    say "Installing the toolchain and libraries from conda-forge in $prefix"
    touch "$marker"
    local status=0
    install_conda_packages "$action" || status=$?
    # An update that fails, rather than dies of a signal, leaves the old environment usable.
    if [[ $status == 0 || ($action == install && $status -lt 128) ]]; then rm "$marker"; fi
    if [[ $status != 0 ]]; then
      say "The set-up did not finish. The next run tries again."
      exit "$status"
    fi
    conda_packages >"$prefix/.conda_packages"
    rm -f "$prefix/.python_packages"
  fi
  if ! is_installed python_packages; then
    say "Installing the Python tools"
    "$prefix/bin/python" -m pip install --quiet --root-user-action ignore \
      --requirement "$root/requirements.txt" ||
      fail "pip could not install the tools of requirements.txt. The next run tries again."
    python_packages >"$prefix/.python_packages"
  fi
  pin_libstdcxx
) >&2

ensure_environment() {
  export PYTHONNOUSERSITE=1
  if [[ -e $cache/env.unfinished ]] || ! is_installed conda_packages ||
    ! is_installed python_packages || ! is_libstdcxx_pinned; then
    update_environment
  fi
  export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig
  # With these, checkouts at different paths share their compiled objects.
  export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1
}
