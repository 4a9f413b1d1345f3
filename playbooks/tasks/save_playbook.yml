---
- name: Save import_text
  vars:
    # realpath starts at the directory that the command was run in.
    import_dest: "{{ dest | default('servers.yml') | expanduser | realpath }}"
  block:
    - name: Keep a file that is already there
      ansible.builtin.assert:
        that: import_dest is not exists or (overwrite | default(false) | bool and import_dest is file)
        fail_msg: "{{ import_dest }} exists. Name another file with -e dest=PATH, or pass -e overwrite=true."
        quiet: true

    - name: Write the playbook
      ansible.builtin.copy:
        content: "{{ import_text }}"
        dest: "{{ import_dest }}"
        mode: "0600" # Metadata sometimes holds secrets.

    - name: Say what comes next
      ansible.builtin.debug:
        msg: "{{ import_summary }} Preview it with: ansible-playbook {{ import_dest | quote }} --check --diff"
