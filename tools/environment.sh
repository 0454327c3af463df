# Makes and enters the conda-forge environment. Sourced by ./dev, which sets $root.
# shellcheck shell=bash

cache=${XDG_CACHE_HOME:-$HOME/.cache}/drumlin
prefix=$cache/env

say() { printf '%s\n' "$*" >&2; }

# Holds FILE's lock until the calling subshell ends.
lock() {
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

install_with_rattler() {
  local venv=$cache/bootstrap status=0
  if ! command -v python3 >/dev/null; then
    say "Setting up needs one of micromamba, mamba, conda and python3."
    return 1
  fi
  rm -rf "$venv"
  # Debian's Python may come with pip, yet be unable to put one in a venv.
  local pip=("$venv/bin/pip")
  if ! python3 -m venv "$venv"; then
    python3 -m venv --without-pip "$venv"
    pip=(python3 -m pip --python "$venv/bin/python")
  fi
  "${pip[@]}" install --quiet py-rattler &&
    "$venv/bin/python" "$root/tools/create_environment.py" "$prefix" "$@" || status=$?
  rm -rf "$venv"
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
  mkdir -p "$cache"
  lock "$cache/env.lock" "another set-up"
  # An environment cannot be made elsewhere and moved in, so a marker tells of a half-made one.
  local marker=$cache/env.unfinished action=install
  if [[ -e $marker || ! -x $prefix/bin/python ]]; then
    rm -rf "$prefix"
    action=create
  fi
  if ! is_installed conda_packages; then
    say "Installing the toolchain and libraries in $prefix"
    touch "$marker"
    local status=0
    install_conda_packages "$action" || status=$?
    # An update that fails, rather than dies of a signal, leaves the old environment usable.
    if [[ $status == 0 || ($action == install && $status -lt 128) ]]; then rm "$marker"; fi
    if [[ $status != 0 ]]; then exit "$status"; fi
    conda_packages >"$prefix/.conda_packages"
    rm -f "$prefix/.python_packages"
  fi
  if ! is_installed python_packages; then
    say "Installing the Python tools"
    "$prefix/bin/python" -m pip install --quiet --root-user-action ignore \
      --requirement "$root/requirements.txt"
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
