---
# Writes a playbook that manages a project's servers as they are. It only reads the cloud.
#
#   ansible-playbook stackplan.compute.import_project -e cloud=mycloud -e dest=servers.yml
#
# Also takes region, server_name, server_tags, fleet and overwrite: see docs/migration.md.
- name: Write a playbook for a project's servers
  hosts: localhost
  gather_facts: false
  vars:
    import_cloud: "{{ cloud | default(lookup('ansible.builtin.env', 'OS_CLOUD')) }}"
  tasks:
    - name: Describe the servers
      stackplan.compute.os_instance_v2_info:
        cloud: "{{ cloud | default(omit) }}"
        region: "{{ region | default(lookup('ansible.builtin.env', 'OS_REGION_NAME')) }}"
        name: "{{ omit if server_name | default('') in ['', none, []] else server_name }}"
        tags: "{{ omit if server_tags | default('') in ['', none, []] else server_tags }}"
        fleet: "{{ omit if fleet | default('') in ['', none, []] else fleet }}"
      # A task looks for these beside its playbook, and this playbook is not where the user is. They may be missing.
      environment:
        OS_CLIENT_CONFIG_FILE: "{{ lookup('ansible.builtin.env', 'OS_CLIENT_CONFIG_FILE') or 'clouds.yaml' | realpath }}"
        OS_CLIENT_SECURE_FILE: "{{ lookup('ansible.builtin.env', 'OS_CLIENT_SECURE_FILE') or 'secure.yaml' | realpath }}"
      register: import_found

    - name: Save the playbook
      ansible.builtin.import_tasks: tasks/save_playbook.yml
      vars:
        import_text: "{{ import_found.instances | stackplan.compute.to_playbook(import_cloud) }}"
        import_summary: "Servers found: {{ import_found.instances | length }}."
