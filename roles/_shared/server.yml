---
# The body of both boot roles. It reads the variables that start with stackplan_role, and takes the role's own
# block_device entries in stackplan_disks and its own objections in stackplan_problems.
- name: Manage the server
  vars:
    stackplan_passed_on:
      [name, state, cloud, region, image_name, flavor_name, key_pair, security_groups, user_data, admin_pass, metadata,
       allow_stopping_for_update, allow_rebuild, allow_replace]
    stackplan_translated: [networks, floating_ip, floating_ip_pool, data_volumes, delete_data_volumes, options]
    # A blank is left out like a null, so that module_defaults apply. Only blank user data is a value.
    stackplan_given: >-
      {%- set names = stackplan_passed_on + stackplan_translated -%}
      {%- set values = query('ansible.builtin.vars', *(names | map('regex_replace', '^', stackplan_role ~ '_'))) -%}
      {%- set given = {} -%}
      {%- for name, value in names | zip(values) if value is not none and (value != '' or name == 'user_data') -%}
        {%- set _ = given.update({name: value}) -%}
      {%- endfor -%}
      {{ given }}
    stackplan_arguments: >-
      {%- set given = stackplan_given -%}
      {%- set options = given.get('options', {}) -%}
      {%- set arguments = dict(options, **dict(given.items() | selectattr(0, 'in', stackplan_passed_on))) -%}

      {%- set nics = [] -%}
      {%- set networks = given.get('networks', []) -%}
      {%- for nic in (networks.split(',') | map('trim') | select if networks is string else networks) -%}
        {%- set key = 'uuid' if nic | string is match('(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$') else 'name' -%}
        {%- set _ = nics.append(dict(nic) if nic is mapping else {key: nic}) -%}
      {%- endfor -%}
      {%- for nic in (nics | selectattr('access_network', 'defined') | selectattr('access_network') | list + nics)[:1] -%}
        {%- set _ = nic.update(given.items() | selectattr(0, 'in', ['floating_ip', 'floating_ip_pool'])) -%}
      {%- endfor -%}
      {%- set _ = arguments.update({'network': nics} if 'networks' in given else {}) -%}

      {%- set disks = stackplan_disks + options.get('block_device', []) -%}
      {%- for volume in given.get('data_volumes', []) -%}
        {%- set _ = disks.append({'source_type': 'blank', 'volume_name': volume.name, 'volume_size': volume.size,
                                  'volume_type': volume.get('volume_type'), 'tag': volume.get('tag')}) -%}
      {%- endfor -%}
      {%- set _ = arguments.update({'block_device': disks} if disks else {}) -%}
      {{ arguments }}
  block:
    - name: Refuse variables that do not fit together
      ansible.builtin.fail:
        msg: "{{ stackplan_objections | join(' ') }}"
      when: stackplan_objections | length > 0
      vars:
        stackplan_objections: >-
          {%- set given, found = stackplan_given, [] + stackplan_problems -%}
          {%- if given is not mapping -%}
            {%- set _ = found.append('This ansible-core cannot pass a date on: quote it.') -%}
            {%- set given = {} -%}
          {%- endif -%}
          {%- set options = given.get('options', {}) -%}
          {%- if options is not mapping -%}
            {%- set _ = found.append(stackplan_role ~ '_options must be a dictionary.') -%}
          {%- endif -%}
          {%- for name in stackplan_passed_on + ['network'] if options is mapping and name in options -%}
            {%- set variable = 'networks' if name == 'network' else name -%}
            {%- if variable in given -%}
              {%- set _ = found.append('%s_options cannot hold %s, which %s_%s sets.'
                                       % (stackplan_role, name, stackplan_role, variable)) -%}
            {%- endif -%}
          {%- endfor -%}
          {%- if ('floating_ip' in given or 'floating_ip_pool' in given) and not given.get('networks') -%}
            {%- set _ = found.append('A floating IP needs a network in %s_networks.' % stackplan_role) -%}
          {%- endif -%}
          {{ found }}

    - name: Apply the arguments
      block:
        - name: Server
          stackplan.compute.os_instance_v2:
            _arguments: "{{ stackplan_arguments }}"
          register: stackplan_server
      always:
        - name: Return the result # noqa: var-naming[no-jinja]
          ansible.builtin.set_fact:
            "{{ stackplan_role }}_result": "{{ stackplan_server }}"

    - name: Delete the data volumes
      ansible.builtin.include_tasks: delete_volumes.yml
      when:
        - stackplan_given.state == 'absent' and stackplan_given.get('delete_data_volumes', false) | bool
        - stackplan_server is success
      vars:
        stackplan_volume_names: "{{ stackplan_given.get('data_volumes', []) | map(attribute='name') | list }}"

    - name: Make the server reachable
      ansible.builtin.import_tasks: reach.yml
      vars:
        stackplan_servers: "{{ [stackplan_server.instance | default(none)] | select | list }}"
