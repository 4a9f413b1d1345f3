---
- name: Reach the servers
  vars:
    stackplan_names: [add_to_inventory, inventory_groups, wait_for_ssh, ssh_host, ssh_port, ssh_user, ssh_timeout]
    stackplan_access: >-
      {{ dict(stackplan_names | zip(query('ansible.builtin.vars',
                                          *(stackplan_names | map('regex_replace', '^', stackplan_role ~ '_'))))) }}
    # A preview leaves out the servers that do not exist yet, so that no later play tries to connect to them.
    stackplan_hosts: >-
      {%- set access = stackplan_access -%}
      {%- set hosts = [] -%}
      {%- for server in stackplan_servers -%}
        {%- set address = access.ssh_host.replace('{name}', server.name) if access.ssh_host else server.address -%}
        {%- set address_is_known = '(known after apply)' not in address | string -%}
        {%- if stackplan_only_places | default(false) or (address_is_known and '(known after apply)' not in server.id) -%}
          {%- set optional = {'groups': access.inventory_groups, 'ansible_port': access.ssh_port | int,
                              'ansible_user': access.ssh_user, 'ansible_host': address_is_known and address} -%}
          {%- set _ = hosts.append(dict(optional.items() | selectattr(1), name=server.name, stackplan_instance=server)) -%}
        {%- endif -%}
      {%- endfor -%}
      {{ hosts }}
  block:
    - name: Refuse a server without an address
      ansible.builtin.fail:
        msg: "There is no address yet at which to reach {{ stackplan_unreachable | join(', ') }}."
      when: stackplan_unreachable | length > 0 and not stackplan_only_places | default(false)
      vars:
        stackplan_unreachable: "{{ stackplan_hosts | rejectattr('ansible_host', 'defined') | map(attribute='name') | list }}"

    # add_host runs for one host of the play, which therefore adds the servers of all the others too.
    - name: Note the hosts to add
      ansible.builtin.set_fact:
        stackplan_new_hosts: "{{ stackplan_hosts if stackplan_access.add_to_inventory | string is match('(?i)(y|yes|t|true|on|1)$') else [] }}"

    - name: Add to the inventory
      ansible.builtin.add_host:
        name: "{{ stackplan_host.name }}"
        groups: "{{ stackplan_host.groups | default(omit) }}"
        ansible_host: "{{ stackplan_host.ansible_host | default(omit) }}"
        ansible_port: "{{ stackplan_host.ansible_port | default(omit) }}"
        ansible_user: "{{ stackplan_host.ansible_user | default(omit) }}"
        stackplan_instance: "{{ stackplan_host.stackplan_instance }}"
      # A lookup's result stays text. An older Ansible would otherwise take the servers' metadata for templates.
      loop: >-
        {{ query('ansible.builtin.list', *(ansible_play_batch | map('extract', hostvars)
                                           | map(attribute='stackplan_new_hosts', default=[]) | flatten(1))) }}
      loop_control:
        loop_var: stackplan_host
        label: "{{ stackplan_host.name }}"
      changed_when: false

    - name: Forget the hosts to add
      ansible.builtin.set_fact:
        stackplan_new_hosts: []

    - name: Wait for SSH
      ansible.builtin.wait_for:
        host: "{{ stackplan_host.ansible_host }}"
        port: "{{ stackplan_host.ansible_port | default(22) }}"
        search_regex: ^SSH-
        timeout: "{{ stackplan_access.ssh_timeout }}"
      loop: >-
        {{ stackplan_hosts if stackplan_access.wait_for_ssh | string is match('(?i)(y|yes|t|true|on|1)$')
           and not (ansible_check_mode or stackplan_only_places | default(false)) else [] }}
      loop_control:
        loop_var: stackplan_host
        label: "{{ stackplan_host.name }}"
      when: stackplan_host.stackplan_instance.power_state == 'active'
