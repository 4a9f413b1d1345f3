---
# Compares the cloud with the lists that resources.yml takes, and fails if anything differs. It never writes.
- name: Look for drift
  hosts: localhost
  connection: local
  gather_facts: false
  check_mode: true
  diff: true
  module_defaults: # With consent, a disruptive difference is listed with the others and does not end the job early.
    stackplan.compute.os_instance_v2:
      allow_replace: true
    stackplan.compute.os_fleet_v2:
      allow_replace: true
  tasks:
    - name: Preview the lists
      ansible.builtin.import_tasks: tasks/resources.yml

    - name: Fail on drift
      ansible.builtin.fail:
        msg: "These differ from their description: {{ stackplan_drifted | join(', ') }}."
      when: stackplan_drifted | length > 0
      vars:
        stackplan_drifted: >-
          {{ (stackplan_volume_results.results + stackplan_instance_results.results
              + stackplan_fleet_results.results | map(attribute='members') | flatten(1)
              + stackplan_attachment_results.results + stackplan_deleted_volume_results.results)
             | select('changed') | map(attribute='resource') | list }}
