name: playsim
description: Simulate Ansible playbooks, and annotate the tasks that would fail or be skipped by mistake
branding:
  icon: play-circle
  color: blue

inputs:
  playbook:
    description: The playbooks, one a line. By default, those of the scenario or of playsim.toml
  inventory:
    description: The inventories, one a line
  scenario:
    description: A scenario file
  ansible:
    description: The Ansible to imitate, in quotes. By default, the newest that the project allows
  arguments:
    description: Further arguments of `playsim run`, one a line
  working-directory:
    description: Where ansible-playbook would be run
    default: .

runs:
  using: composite
  steps:
    - name: Install playsim
      shell: bash
      # Not in the workspace, whose Cargo configuration could run a pull request's code.
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --quiet --path . --root "$RUNNER_TEMP/playsim"

    - name: Simulate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script as variables, so that the shell never reads them as code.
      env:
        PLAYBOOK: ${{ inputs.playbook }}
        INVENTORY: ${{ inputs.inventory }}
        SCENARIO: ${{ inputs.scenario }}
        ANSIBLE: ${{ inputs.ansible }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        words=(--format=github)
        add() {
          while IFS= read -r line; do
            if [ -n "$line" ]; then words+=("$1$line"); fi
          done <<< "$2"
        }
        add --inventory= "$INVENTORY"
        add --scenario= "$SCENARIO"
        add --ansible= "$ANSIBLE"
        add "" "$ARGUMENTS"
        words+=(--)
        add "" "$PLAYBOOK"
        "$RUNNER_TEMP/playsim/bin/playsim" run "${words[@]}"
