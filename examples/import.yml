---
# Writes a playbook that describes the project's servers as they are, so running it changes nothing. In it, !unsafe
# keeps Ansible from evaluating text that came from the cloud. Take that off a task once you have read its values.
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
        content: |
          - name: Imported servers
            hosts: localhost
            gather_facts: false
            tasks:
          {% for server in found.instances %}
              - stackplan.compute.os_instance_v2: !unsafe
                  {{ server.arguments | to_nice_yaml(indent=2) | indent(8) }}
          {% for attachment in server.attachments %}
              - stackplan.compute.os_volume_attach_v2: !unsafe
                  {{ attachment | to_nice_yaml(indent=2) | indent(8) }}
          {% endfor %}
          {% endfor %}
