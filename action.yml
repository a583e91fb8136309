name: Decision trail
description: Check the trails that a pull request adds, and keep the verdict in one comment.
branding:
  icon: list
  color: gray-dark

inputs:
  trails:
    description: The trails to report on, one a line. Default is all that the pull request adds to.
    default: ""
  base:
    description: Count only what was added since this ref. Default is the pull request's base.
    default: ""
  fail-on:
    description: The level of finding that fails the step (error, warning or never).
    default: error
  verify:
    description: Run the base's gate on the branch's code, try each change, and count only that run (true or false).
    default: "false"
  base-tests:
    description: Also run the base's tests against the branch's code (true or false). Implies verify.
    default: "false"
  require:
    description: Set to confirmed to fail the step on any other verdict. Only the action's own verify can confirm.
    default: ""
  token:
    description: A token that can write to pull requests.
    default: ${{ github.token }}
  author:
    description: The token's account, as NAME[bot], if the token is a GitHub App's.
    default: ""
  key:
    description: A name for this job's comment and upload, so that the jobs of a matrix each keep their own.
    default: ""
  artifact:
    description: The name under which the HTML report is uploaded. Empty uploads nothing.
    default: decision-trail

outputs:
  report:
    description: The path of the HTML report.
    value: ${{ steps.report.outputs.path }}

# Inputs reach the script through env, never through the text of a command.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install declog
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" install
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
    # A failed gate does not fail this step. Publish fails for it, once the comment is posted.
    - name: Verify
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" verify
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_VERIFY: ${{ inputs.verify }}
        INPUT_BASE_TESTS: ${{ inputs.base-tests }}
        INPUT_REQUIRE: ${{ inputs.require }}
    - name: Write the HTML report
      id: report
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" report
      env:
        INPUT_TRAILS: ${{ inputs.trails }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_KEY: ${{ inputs.key }}
    - name: Upload it
      id: upload
      if: inputs.artifact != ''
      # The comment matters more than the page, and Enterprise Server may lack this kind of artifact.
      continue-on-error: true
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact }}${{ steps.report.outputs.suffix }}
        path: ${{ steps.report.outputs.path }}
        overwrite: true
    - name: Publish
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" publish
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_TRAILS: ${{ inputs.trails }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_REQUIRE: ${{ inputs.require }}
        INPUT_KEY: ${{ inputs.key }}
        INPUT_AUTHOR: ${{ inputs.author }}
        REPORT_URL: ${{ steps.upload.outputs.artifact-url }}
