name: Jeito
description: Checks, audits and tests the Agent Skills of a repository.
inputs:
  paths:
    description: Folders of skills, separated by spaces. By default, those that the agents find.
    default: ""
  working-directory:
    description: The project's folder.
    default: .
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        echo "hash=$(find Cargo.* crates -type f -print0 | sort -z | xargs -0 cat | git hash-object --stdin)" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/jeito
        key: jeito-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --root "$RUNNER_TEMP/jeito" --path "$GITHUB_ACTION_PATH/crates/jeito"
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SKILL_PATHS: ${{ inputs.paths }}
      run: |
        echo "$RUNNER_TEMP/jeito/bin" >>"$GITHUB_PATH"
        read -ra paths <<<"$SKILL_PATHS"
        PATH="$RUNNER_TEMP/jeito/bin:$PATH" "$GITHUB_ACTION_PATH/tools/gate" "${paths[@]}"
