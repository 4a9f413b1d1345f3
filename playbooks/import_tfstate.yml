---
# Writes a playbook that manages the servers, volumes and attachments of a Terraform or OpenTofu state.
#
#   ansible-playbook stackplan.compute.import_tfstate -e tfstate=terraform.tfstate -e dest=servers.yml
#
# Also takes cloud and overwrite: see docs/migration.md.
- name: Write a playbook for a Terraform state
  hosts: localhost
  gather_facts: false
  vars:
    import_cloud: "{{ cloud | default(lookup('ansible.builtin.env', 'OS_CLOUD')) }}"
    import_source: "{{ tfstate | default('terraform.tfstate') | expanduser | realpath }}"
  tasks:
    - name: Find the state
      ansible.builtin.assert:
        that: import_source is file
        fail_msg: There is no file {{ import_source }}. Name the state with -e tfstate=PATH.
        quiet: true

    # The state itself is never put in a variable, where a verbose run would show its secrets.
    - name: Convert the state
      ansible.builtin.set_fact:
        import_text: >-
          {{ lookup('ansible.builtin.file', import_source, rstrip=false) | stackplan.compute.to_playbook(import_cloud) }}

    - name: Save the playbook
      ansible.builtin.import_tasks: tasks/save_playbook.yml
      vars:
        import_summary: The comments at its top say what a state cannot give back.
