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
        count: 2
        defaults: {image_name: cirros, flavor_name: m1.tiny}
        state: "{{ state }}"

    - name: Role
      ansible.builtin.include_role:
        name: stackplan.compute.shared_volume
      vars:
        shared_volume_state: "{{ state }}"
        shared_volume_name: quorum
        shared_volume_size: 1
        shared_volume_type: multiattach
        shared_volume_servers: [db-01, db-02]
        shared_volume_delete_volume: true

    - name: A preview and a removal leave nothing
      ansible.builtin.include_tasks: ../common/tasks/empty.yml
      when: ansible_check_mode or state == 'absent'
