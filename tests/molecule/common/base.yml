---
# What all scenarios share. They run in devcloud's project "other", which has a network and nothing else.
prerun: false
driver:
  name: default
  options:
    managed: false
platforms:
  - name: localhost
provisioner:
  name: ansible
  options:
    diff: true
  env:
    OS_CLOUD: other
    OS_CLIENT_CONFIG_FILE: ${DEVCLOUD_CLOUDS_YAML}
    ANSIBLE_COLLECTIONS_PATH: ${ANSIBLE_COLLECTIONS_PATH}
  inventory:
    host_vars:
      localhost:
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
  playbooks:
    cleanup: ../common/cleanup.yml
scenario:
  test_sequence: [check, converge, idempotence, verify, cleanup]
