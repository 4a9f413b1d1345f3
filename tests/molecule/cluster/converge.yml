---
- name: Converge
  hosts: localhost
  gather_facts: false
  vars:
    state: "{{ scenario_state | default('present') }}"
  tasks:
    - name: Role
      ansible.builtin.include_role:
        name: stackplan.compute.cluster
      vars:
        cluster_state: "{{ state }}"
        cluster_name: web
        cluster_count: 2
        cluster_defaults: {image_name: cirros, flavor_name: m1.tiny}
        cluster_availability_zones: [az1, az2]
        cluster_data_volumes: [{name: "{name}-data", size: 1}]
        cluster_delete_data_volumes: true

    - name: A preview and a removal leave nothing
      ansible.builtin.include_tasks: ../common/tasks/empty.yml
      when: ansible_check_mode or state == 'absent'
