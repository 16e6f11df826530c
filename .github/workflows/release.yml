name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/tools
      - name: The tag names the version of deno.json
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./deno.json").version')"
      - run: deno task test:jsr
      - run: deno task build:dnt
      - name: Pack what dnt built
        working-directory: npm/dist
        run: |
          # npm's provenance needs the manifest to name the repository that built it.
          npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          mv "$(npm pack --silent)" "$RUNNER_TEMP/package.tgz"
      - name: Test that tarball
        env:
          KUBEFETCH_TARBALL: ${{ runner.temp }}/package.tgz
        run: deno task test:package && deno task test:runtimes
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: ${{ runner.temp }}/package.tgz

  # One job for each registry, so that the one that failed can be run again alone.
  jsr:
    needs: [ci, build]
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - run: deno publish

  npm:
    needs: [ci, build]
    runs-on: ubuntu-latest
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: package
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
      - name: Publish, with a pre-release under the tag `next`
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
          DIST_TAG: ${{ contains(github.ref_name, '-') && 'next' || 'latest' }}
        run: npm publish ./package.tgz --provenance --access public --tag "$DIST_TAG"
