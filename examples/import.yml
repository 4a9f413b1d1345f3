---
# Writes a playbook that describes the project's servers as they are, so running it changes nothing.
- name: Import existing servers
  hosts: localhost
  gather_facts: false
  vars:
    output_file: "{{ playbook_dir }}/imported.yml"
  tasks:
    - name: Servers
      stackplan.compute.os_instance_v2_info:
      register: found

    - name: Playbook
      ansible.builtin.copy:
        dest: "{{ output_file }}"
        mode: "0600"
        content: "{{ found.instances | stackplan.compute.to_playbook }}"
