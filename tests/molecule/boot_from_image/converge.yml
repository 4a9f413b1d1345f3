---
- name: Converge
  hosts: localhost
  gather_facts: false
  vars:
    state: "{{ scenario_state | default('present') }}"
  tasks:
    - name: Role
      ansible.builtin.include_role:
        name: stackplan.compute.boot_from_image
      vars:
        boot_from_image_state: "{{ state }}"
        boot_from_image_name: web
        boot_from_image_image_name: cirros
        boot_from_image_flavor_name: m1.eph
        boot_from_image_networks: [other-private]
        boot_from_image_floating_ip_pool: public
        boot_from_image_ephemeral_disks: [{size: 2, guest_format: ext4}]
        boot_from_image_swap_size: 1
        boot_from_image_user_data: "#cloud-config\n"
        boot_from_image_data_volumes: [{name: web-data, size: 2, volume_type: ssd}]
        boot_from_image_delete_data_volumes: true
        boot_from_image_options: {description: made by the role}

    - name: A preview and a removal leave nothing
      ansible.builtin.include_tasks: ../common/tasks/empty.yml
      when: ansible_check_mode or state == 'absent'
