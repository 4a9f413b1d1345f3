---
- name: Converge
  hosts: localhost
  gather_facts: false
  vars:
    state: "{{ scenario_state | default('present') }}"
  tasks:
    - name: Servers
      stackplan.compute.os_fleet_v2:
        name: db
        count: 1
        defaults: {image_name: cirros, flavor_name: m1.tiny}
        state: "{{ state }}"

    - name: Role
      ansible.builtin.include_role:
        name: stackplan.compute.data_volumes
      vars:
        data_volumes_state: "{{ state }}"
        data_volumes_server: db-01
        data_volumes_volumes:
          - {name: tables, size: 2, volume_type: ssd, tag: tables}
          - {name: logs, size: 1}
        data_volumes_delete_volumes: true

    - name: A preview and a removal leave nothing
      ansible.builtin.include_tasks: ../common/tasks/empty.yml
      when: ansible_check_mode or state == 'absent'
