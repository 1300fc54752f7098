# devgauge on your devices: copy this to .github/workflows/devgauge.yml and edit the marked lines.
#
# Each commit runs a level, and each night runs `standard`. A device runs in shards on its own
# runners. Its shards are merged and gated, against baselines/DEVICE.baseline if there is one. Then
# one dashboard shows the level on all devices.
name: devgauge

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 2 * * *"

permissions:
  contents: read

env:
  # EDIT: where pip gets devgauge (git+URL@TAG). Pin it, so that new cases arrive when you choose.
  DEVGAUGE_SOURCE: ${{ vars.DEVGAUGE_SOURCE }}
  DEVGAUGE_REQUIRE_DEVICE: "1"
  # EDIT: what to run at night, and on each commit: bringup, inference or training.
  SELECTION: >-
    ${{ github.event_name == 'schedule' && '--depth standard --suite core' || '--level inference' }}

defaults:
  run:
    shell: bash

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      # EDIT: profiles, each of which is also a label of the runners that have the device.
      devices: '["acme"]'
      # EDIT: at night, and on each commit. Count from 1.
      shards: ${{ github.event_name == 'schedule' && '[1, 2, 3, 4]' || '[1]' }}
    steps:
      - run: ':'

  wheel:
    strategy:
      matrix:
        # EDIT: drop the second if none of your runners is Arm. The gate needs the first.
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # The wheel runs on systems whose C library is at least as new as this image's: glibc 2.35.
    container: ubuntu:22.04
    steps:
      - name: Build
        run: |
          apt-get update
          DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
            ca-certificates gcc git libc6-dev libjansson-dev libyaml-dev python3-venv
          python3 -m venv venv
          venv/bin/pip wheel --wheel-dir wheel "${DEVGAUGE_SOURCE:?set this variable}"
      - uses: actions/upload-artifact@v7
        with:
          name: wheel.${{ runner.arch }}
          path: wheel
          overwrite: true

  run:
    needs: [plan, wheel]
    strategy:
      fail-fast: false
      matrix:
        device: ${{ fromJSON(needs.plan.outputs.devices) }}
        shard: ${{ fromJSON(needs.plan.outputs.shards) }}
    runs-on: [self-hosted, "${{ matrix.device }}"]
    timeout-minutes: ${{ github.event_name == 'schedule' && 480 || 60 }}
    env:
      DEVICE: ${{ matrix.device }}
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ needs.plan.outputs.shards }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with: {name: "wheel.${{ runner.arch }}", path: wheel}
      # EDIT: build or install your backend here, so that python3 has it and its torch.
      - run: python3 -m pip install --force-reinstall wheel/devgauge-*.whl
      - name: Run one shard
        run: |
          count=$(tr , '\n' <<<"$SHARDS" | wc -l)
          read -ra selection <<<"$SELECTION"
          status=0
          python3 -m devgauge run --device "$DEVICE" "${selection[@]}" \
            --shard "$SHARD/$count" --label "commit=$GITHUB_SHA" --out shard || status=$?
          # Failures (1) and a shard with nothing to attempt (4) are for the gate to judge.
          [[ $status == [014] ]] || exit "$status"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard.${{ matrix.device }}.${{ matrix.shard }}
          path: shard
          overwrite: true

  gate:
    needs: [plan, run]
    # Also after a shard has failed: a missing shard must fail the gate, not skip it.
    if: ${{ !cancelled() }}
    strategy:
      fail-fast: false
      matrix:
        device: ${{ fromJSON(needs.plan.outputs.devices) }}
    runs-on: ubuntu-latest
    env:
      DEVICE: ${{ matrix.device }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with: {name: "wheel.${{ runner.arch }}", path: wheel}
      - uses: actions/download-artifact@v8
        with:
          pattern: shard.${{ matrix.device }}.*
          path: shards
      - run: python3 -m pip install wheel/devgauge-*.whl
      - name: Merge
        run: |
          mapfile -t shards < <(find shards -name run.json -printf '%h\n')
          # With a shard missing (1), the merged run is written as incomplete, and the gate fails it.
          python3 -m devgauge merge "${shards[@]}" --out "runs/$DEVICE" || (($? == 1))
      - uses: actions/upload-artifact@v7
        with:
          name: run.${{ matrix.device }}
          path: runs
          overwrite: true
      - name: Summarise
        run: |
          python3 -m devgauge report "runs/$DEVICE" --format markdown --out summary.md
          cat summary.md >>"$GITHUB_STEP_SUMMARY"
      - name: Gate
        run: |
          options=()
          [[ ! -e baselines/$DEVICE.baseline ]] || options=(--baseline "baselines/$DEVICE.baseline")
          python3 -m devgauge gate "runs/$DEVICE" "${options[@]}"

  publish:
    needs: gate
    if: ${{ !cancelled() && github.event_name == 'push' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    concurrency: pages
    steps:
      - uses: actions/download-artifact@v8
        with: {name: "wheel.${{ runner.arch }}", path: wheel}
      - uses: actions/download-artifact@v8
        with: {pattern: run.*, path: runs, merge-multiple: true}
      - run: python3 -m pip install wheel/devgauge-*.whl
      - run: python3 -m devgauge report runs/* --format html --out site
      - uses: actions/upload-pages-artifact@v5
        with: {path: site}
      - id: deploy
        uses: actions/deploy-pages@v5
