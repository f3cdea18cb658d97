# shellcheck shell=bash
# Dawn's source tree, out of Debian's chromium source package. It needs no root, and leaves the
# system's apt set-up as it is.

DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# Prints a deb-src line for each suite of Debian that this machine installs packages from.
debian_source_lines() {
  local codename uri suite
  codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # shellcheck disable=SC2016
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' \
    'Created-By: Packages' 'Component: main' | sort -u |
    while read -r uri suite; do
      case ${suite%-security} in
        "$codename" | oldstable | stable | testing | unstable | sid)
          echo "deb-src [signed-by=$DEBIAN_KEYRING] $uri $suite main"
          ;;
      esac
    done
}

# Downloads chromium's upstream tarball into the current folder, and prints its version.
download_chromium_source() {
  mkdir -p apt/lists/partial apt/parts
  debian_source_lines >apt/sources.list
  cat >apt/apt.conf <<CONF
Dir::Etc::SourceList "$PWD/apt/sources.list";
Dir::Etc::SourceParts "$PWD/apt/parts";
Dir::State::Lists "$PWD/apt/lists";
Dir::Cache "$PWD/apt";
APT::Sandbox::User "$(id -un)";
#clear APT::Update;
CONF
  apt-get -c apt/apt.conf -qq update >&2 || say "Going on with the apt sources that answered"

  local offered version
  offered=$(apt-cache -c apt/apt.conf showsrc --only-source chromium | sed -n 's/^Version: //p')
  [[ -n $offered ]] || die "this machine's apt sources have no chromium source package"
  # Debian drops old versions. The oldest that is left is the nearest to the pinned one.
  version=$(grep -m1 -F "$CHROMIUM_VERSION-" <<<"$offered" || sort -V <<<"$offered" | sed -n 1p)

  say "Downloading the source of Debian's chromium $version (about 1 GB, deleted afterwards)"
  apt-get -c apt/apt.conf source --download-only --tar-only --only-source "chromium=$version" >&2
  version=${version%-*}
  # apt has checked any version against Debian's signed index.
  if [[ $version == "$CHROMIUM_VERSION" ]]; then
    check_sha256 "chromium_$version.orig.tar.xz" "$CHROMIUM_SHA256"
  fi
  echo "$version"
}

# Leaves the parts of Dawn that emdawnwebgpu is made from in ./dawn, and prints their version.
fetch_debian_dawn() {
  grep -qx 'ID=debian' /etc/os-release 2>/dev/null ||
    die "Dawn's release can't be reached, and only Debian has another source of emdawnwebgpu"
  need xz
  local version
  version=$(download_chromium_source)
  say "Extracting Dawn from it"
  mkdir dawn
  local parts=(generator include src/dawn {src,third_party}/emdawnwebgpu) stop_early=()
  if [[ $version == "$CHROMIUM_VERSION" ]]; then
    # tar stops on reaching the last part. In this archive, tools follows the rest, before half way.
    parts+=(tools) stop_early=(--occurrence)
  fi
  tar -x -C dawn --no-same-owner --strip-components=3 "${stop_early[@]}" \
    "${parts[@]/#/chromium-$version/third_party/dawn/}" \
    < <(xz --decompress --stdout --threads=0 "chromium_$version.orig.tar.xz")
  echo "chromium-$version"
}
