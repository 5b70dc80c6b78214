# Copy to .github/workflows/. Replay needs no key, so this also runs on pull requests from forks.
name: Agent evals

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - name: Replay one part of the cases
        run: npx vitest run --project agent-evals --shard="$SHARD/$SHARDS" --reporter=blob --outputFile="blobs/$SHARD.json"
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: blob-${{ matrix.shard }}
          path: blobs
          if-no-files-found: error
          overwrite: true
          retention-days: 1

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - uses: actions/download-artifact@v7
        with:
          pattern: blob-*
          path: blobs
          merge-multiple: true
      - name: Merge the parts into one report and one verdict
        run: npx vitest run --project agent-evals --merge-reports=blobs
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: retread-report
          path: |
            .retread/report.*
            .retread/run-meta.json
          include-hidden-files: true
          overwrite: true
