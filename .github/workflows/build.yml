name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2022, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - if: runner.os == 'Linux'
        run: |
          sudo "$(command -v python)" packaging/bootstrap.py packages test
          # The tests try bubblewrap, and here it has no AppArmor profile to allow it.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          .ci/run
      - if: runner.os != 'Linux'
        run: |
          python packaging/bootstrap.py test
          python packaging/bootstrap.py wheel

  build:
    if: github.event_name != 'pull_request'
    strategy:
      fail-fast: false
      matrix:
        # The oldest of each that is offered: a Linux build runs on nothing older than its maker.
        os: [ubuntu-22.04, windows-2022, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      CAN_SIGN: ${{ secrets.APPLE_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - name: Install the system's packages
        if: runner.os == 'Linux'
        run: sudo "$(command -v python)" packaging/bootstrap.py packages build
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress
      - name: Import the signing certificate
        if: runner.os == 'macOS' && env.CAN_SIGN == 'true'
        env:
          CERTIFICATE: ${{ secrets.APPLE_CERTIFICATE }}
          PASSWORD: ${{ secrets.APPLE_CERTIFICATE_PASSWORD }}
        run: |
          keychain=$RUNNER_TEMP/signing.keychain-db
          lock=$(uuidgen)
          base64 --decode <<<"$CERTIFICATE" >"$RUNNER_TEMP/signing.p12"
          security create-keychain -p "$lock" "$keychain"
          security set-keychain-settings -t 7200 "$keychain"
          security unlock-keychain -p "$lock" "$keychain"
          security import "$RUNNER_TEMP/signing.p12" -k "$keychain" -P "$PASSWORD" -T /usr/bin/codesign
          security set-key-partition-list -S apple-tool:,apple: -k "$lock" "$keychain" >/dev/null
          security list-keychains -d user -s "$keychain" login.keychain-db
          rm "$RUNNER_TEMP/signing.p12"

      - name: Build
        run: python packaging/bootstrap.py build
        env:
          APPLE_SIGNING_IDENTITY: ${{ runner.os == 'macOS' && secrets.APPLE_SIGNING_IDENTITY || '' }}
          APPLE_ID: ${{ runner.os == 'macOS' && secrets.APPLE_ID || '' }}
          APPLE_TEAM_ID: ${{ runner.os == 'macOS' && secrets.APPLE_TEAM_ID || '' }}
          APPLE_APP_PASSWORD: ${{ runner.os == 'macOS' && secrets.APPLE_APP_PASSWORD || '' }}

      - name: Install it in a clean Debian, and try it
        if: runner.os == 'Linux'
        run: |
          sudo apt-get install --yes debian-archive-keyring
          sudo "$(command -v python)" packaging/bootstrap.py smoke
      - name: Install it, and try it
        if: runner.os != 'Linux'
        run: python packaging/bootstrap.py smoke

      - uses: actions/upload-artifact@v4
        with:
          name: deskhand-${{ runner.os }}
          path: dist/
          compression-level: 0
          if-no-files-found: error
