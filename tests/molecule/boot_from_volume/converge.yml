---
- name: Converge
  hosts: localhost
  gather_facts: false
  vars:
    state: "{{ scenario_state | default('present') }}"
  tasks:
    - name: Role
      ansible.builtin.include_role:
        name: stackplan.compute.boot_from_volume
      vars:
        boot_from_volume_state: "{{ state }}"
        boot_from_volume_name: db
        boot_from_volume_image_name: debian
        boot_from_volume_size: 3
        boot_from_volume_volume_type: ssd
        boot_from_volume_delete_on_termination: true
        boot_from_volume_flavor_name: m1.small

    - name: A preview and a removal leave nothing
      ansible.builtin.include_tasks: ../common/tasks/empty.yml
      when: ansible_check_mode or state == 'absent'
