# shellcheck shell=bash
# The set-up that the scripts in ci/ and .ci/run share. Sourced from the project's root.

say() { printf '\n== %s\n' "$*"; }

die() {
  echo "$0: $*" >&2
  exit 3
}

# System packages. A need is "KIND:NAME:APT PACKAGE:DNF PACKAGE".

build_needs=(
  program:cc:gcc:gcc
  program:c++:g++:gcc-c++
  program:make:make:make
  program:cmake:cmake:cmake
  header:yaml.h:libyaml-dev:libyaml-devel
  header:jansson.h:libjansson-dev:jansson-devel
)
test_needs=(
  program:git:git:git
  program:pkg-config:pkg-config:pkgconf-pkg-config
  header:check.h:check:check-devel
)
# Only the dashboard's tests and the two-node test need these.
test_wishes=(
  program:chromium:chromium:chromium
  program:chromedriver:chromium-driver:chromedriver
  program:ip:iproute2:iproute
)

is_there() {
  case $1 in
    program) command -v "$2" ;;
    header) echo "#include <$2>" | "${CC:-cc}" -E - ;;
    fuzzer)
      echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
        "$2" -fsanitize=fuzzer,address -x c -o /dev/null -
      ;;
    module) "$python" -c "import importlib.util as u, sys; sys.exit(not u.find_spec('$2'))" ;;
    *) return 1 ;;
  esac >/dev/null 2>&1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif [[ -t 0 ]]; then
    sudo "$@"
  else
    sudo -n "$@"
  fi
}

apt_install() {
  as_root apt-get -q update || true # one unreachable source does not stop the others
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -q install -y --no-install-recommends "$@"
}

# Installs those of the needs that are missing. Where it cannot, names them and fails.
system_packages() {
  local need kind name apt dnf for_apt=() for_dnf=()
  for need in "$@"; do
    IFS=: read -r kind name apt dnf <<<"$need"
    is_there "$kind" "$name" || for_apt+=("$apt") for_dnf+=("$dnf")
  done
  ((${#for_apt[@]})) || return 0
  say "Installing ${for_apt[*]}"
  if is_there program apt-get; then
    apt_install "${for_apt[@]}" && return
  elif is_there program dnf; then
    as_root dnf install -y "${for_dnf[@]}" && return
  fi
  cat >&2 <<END
$0: could not install these packages. One of these does it:
  sudo apt-get install ${for_apt[*]}
  sudo dnf install ${for_dnf[*]}
END
  return 3
}

# Python. Nothing is ever installed into the active environment.

python=${DEVGAUGE_PYTHON:-python3}
own_environment=$PWD/.cache/python
torch_index=${TORCH_INDEX_URL:-https://download.pytorch.org/whl/cpu}

use_environment() {
  python=$1/bin/python
  PATH=$1/bin:$PATH
}

make_venv() {
  system_packages module:ensurepip:python3-venv:python3-pip
  "$python" -m venv --clear "$1"
}

make_with_micromamba() {
  is_there program micromamba || return
  micromamba create -y -p "$own_environment" -c conda-forge --override-channels \
    python=3.13 pytorch-cpu=2.14.1 numpy pip
}

make_with_pip() {
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
    die "devgauge needs Python 3.10 or later as $python"
  make_venv "$own_environment"
  local pip=("$own_environment/bin/python" -m pip install)
  "${pip[@]}" --retries 1 --index-url "$torch_index" 'torch>=2.8' || "${pip[@]}" 'torch>=2.8'
  "${pip[@]}" numpy
}

# Sets `python` to the active Python if it has torch, else to one in .cache with a CPU torch.
python_with_torch() {
  if ! is_there module torch; then
    if [[ ! -e $own_environment/complete ]]; then
      say "$python has no torch: making an environment in $own_environment"
      rm -rf "$own_environment"
      mkdir -p .cache
      make_with_micromamba || make_with_pip
      touch "$own_environment/complete"
    fi
    use_environment "$own_environment"
  fi
  python=$("$python" -c 'import sys; print(sys.executable)')
  export DEVGAUGE_PYTHON=$python
}

# Installs ci/requirements.txt. Over the user's Python, they go in a venv that sees its packages.
python_tools() {
  if [[ $python != "$PWD"/.cache/* ]]; then
    local overlay
    overlay=$PWD/.cache/tools-$(echo "$python $("$python" -V)" | cksum | cut -d ' ' -f 1)
    if [[ ! -e $overlay/complete ]]; then
      make_venv "$overlay"
      "$python" -c 'import site, sys
for folder in sys.path:
    if folder in (*site.getsitepackages(), site.getusersitepackages()):
        print(f"import site; site.addsitedir({folder!r})")' \
        >"$("$overlay/bin/python" -c 'import site; print(site.getsitepackages()[0])')/active.pth"
      touch "$overlay/complete"
    fi
    use_environment "$overlay"
    export DEVGAUGE_PYTHON=$python
  fi
  "$python" -m pip install --quiet --disable-pip-version-check --requirement ci/requirements.txt "$@"
}

# build PRESET TARGETS [CMAKE OPTION...], where spaces separate the targets
build() {
  say "Building $1"
  cmake --preset "$1" --log-level=WARNING -DPython_EXECUTABLE="$python" "${@:3}" >/dev/null
  # shellcheck disable=SC2086
  cmake --build "build/$1" --target $2 --parallel "$(nproc)" | sed '/^\[/d'
}

set_up_demo() {
  system_packages "${build_needs[@]}"
  python_with_torch
}

# Its arguments are further packages for pip.
set_up_tests() {
  system_packages "${build_needs[@]}" "${test_needs[@]}"
  system_packages "${test_wishes[@]}" || echo "Going on without them." >&2
  python_with_torch
  python_tools "$@"
}
