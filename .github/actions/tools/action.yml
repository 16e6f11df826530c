name: Tools
description: Installs Node, Deno and micromamba. The project's scripts install the rest.

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v5
      with:
        node-version: 24
    - uses: denoland/setup-deno@v2
      with:
        deno-version: 2.9.6
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
