# Sourced by the other scripts, which set $root. Installs only what is missing.

venv=$root/.venv
PATH=$PATH:/usr/sbin:/sbin

say() { printf '==> %s\n' "$*" >&2; }

fail() {
  say "$*"
  exit 1
}

# has NAME...: is any of these programs there?
has() {
  for name; do command -v "$name" >/dev/null && return; done
  return 1
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# provide WHAT APT_PACKAGES BREW_ARGUMENTS [SERVICE]
# apt starts the SERVICE that it installs, so it is stopped and disabled. brew starts none.
# shellcheck disable=SC2086
provide() {
  if has apt-get; then
    say "Installing $1 with apt: $2"
    [ -n "${apt_updated:-}" ] || as_root apt-get update -qq >&2 || say "Going on with the old package lists"
    apt_updated=yes
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $2 >/dev/null
    if [ -n "${4:-}" ]; then
      say "Stopping and disabling the system's $4 service: the tests start their own"
      if [ -d /run/systemd/system ]; then
        as_root systemctl disable --now "$4"
      elif [ -e "/etc/init.d/$4" ]; then
        as_root service "$4" stop >/dev/null
        as_root update-rc.d "$4" disable
      fi
    fi
  elif has brew; then
    say "Installing $1 with brew: $3"
    brew install $3 >&2
  else
    fail "$1 is missing, and there is neither apt nor brew. Install it and run this again."
  fi
}

find_python() {
  for python in python3 python3.14 python3.13 python3.12 python3.11; do
    "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
  done
  return 1
}

need_venv() {
  if ! "$venv/bin/python" -c 'import pip' 2>/dev/null; then
    find_python || provide Python "python3 python3-venv" python
    find_python || fail "live needs Python 3.11 or later. Install it and run this again."
    say "Creating the Python environment in $venv"
    "$python" -m venv --clear "$venv"
  fi
}

# need_python [EXTRA]: the virtual environment, with live and the pinned versions of what it needs.
need_python() {
  need_venv
  stamp=$venv/installed${1:+-$1}
  wanted=$(echo "$root" | cat - "$root/pyproject.toml" "$root/constraints.txt" | cksum)
  if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
    say "Installing live and its Python packages${1:+, with the $1 tools}"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
      --constraint "$root/constraints.txt" --editable "$root${1:+[$1]}" >&2
    echo "$wanted" >"$stamp"
  fi
}

# Debian's redis-tools holds the server, as redis-check-rdb, and has no service.
need_redis() {
  has redis-server redis-check-rdb || provide Redis redis-tools redis
}

# There is no package.json, because Heroku would take the project for a Node app. npm removes whatever
# one call does not name, so this is the only place that installs into node_modules.
# shellcheck disable=SC2086
need_node_tools() {
  tools="axe-core@4.14.1 eslint@9.39.5 @eslint/js@9.39.5 globals@17.15.1 typescript@7.1.2 @types/node@20.19.43"
  has npm || provide npm npm node
  if [ "$(cat "$root/node_modules/.installed" 2>/dev/null)" != "$tools" ]; then
    say "Installing with npm: $tools"
    npm install --prefix "$root" --no-save --no-package-lock --no-audit --no-fund --no-update-notifier \
      --ignore-scripts --loglevel error $tools >/dev/null
    echo "$tools" >"$root/node_modules/.installed"
  fi
}
