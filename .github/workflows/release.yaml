name: Release

# Run by hand, it builds the same files, and drafts no release.
on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # Once, so that every package measures with the very same engine.
  engines:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: deploy/setup/packages.sh build
      - run: wasm/build.sh --out build/paddock-engines
      - run: wasm/build.sh --tuned --out build/paddock-engines-tuned
      - run: tar -czf paddock-engines.tar.gz -C build paddock-engines paddock-engines-tuned
      - uses: actions/upload-artifact@v7
        with:
          name: engines
          path: paddock-engines.tar.gz
          if-no-files-found: error

  packages:
    name: ${{ matrix.system }} on ${{ matrix.runner }}
    needs: engines
    runs-on: ${{ matrix.runner }}
    # A package fits the release that it was built on.
    container: ${{ matrix.system }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        system: ["debian:12", "debian:13", "ubuntu:24.04"]
    env:
      SYSTEM: ${{ matrix.system }}
      DEBIAN_FRONTEND: noninteractive
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: engines
      - name: Build the packages
        run: |
          tar -xzf paddock-engines.tar.gz --no-same-owner
          PADDOCK_ENGINES=$PWD/paddock-engines deploy/package.sh
      - name: Install them, and start the programs
        run: |
          apt-get install --yes --no-install-recommends ./build/packages/*.deb
          paddock --version
          paddock-agent --version
      - name: Name each after its system
        run: |
          for package in build/packages/*.deb; do
            mv "$package" "${package%.deb}_${SYSTEM/:/}.deb"
          done
      - uses: actions/upload-artifact@v7
        with:
          name: packages-${{ strategy.job-index }}
          path: build/packages/*.deb
          if-no-files-found: error

  # No image is published. This shows that the release's Dockerfile works.
  images:
    name: images on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: |
          for target in agent coordinator; do
            docker build -f deploy/docker/Dockerfile --target "$target" -t "paddock-$target" .
            docker run --rm "paddock-$target" --version
          done

  # The only job that can write runs none of the repository's code.
  draft:
    if: github.event_name == 'push'
    needs: packages
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.deb *.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "$GITHUB_REF_NAME" \
            --notes "See CHANGELOG.md." -- *.deb *.tar.gz SHA256SUMS
